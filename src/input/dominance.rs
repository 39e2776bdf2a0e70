//! Reads a dominance matrix, in which row i, column j weights the attacks of species i on species
//! j.

use serde::{Deserialize, Serialize};

use super::matrix::{Matrix, is_blank, number};
use super::table::{self, Table, TableRow, counts_up};
use crate::error::{Error, Result, refuse};
use crate::world::species;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dominance {
    pub weights: Vec<Vec<f64>>,
    /// The species' names, if the matrix has labels or a header.
    pub names: Option<Vec<String>>,
}

impl Dominance {
    /// Reads the file named `source`, or the matrix itself if `source` is like `[[0, 1], [1, 0]]`.
    pub fn read(source: &str) -> Result<Self> {
        let is_inline = source.trim_start().starts_with('[') && source.trim_end().ends_with(']');
        let (what, text) = if is_inline {
            (
                "`dominance`",
                Ok(source.replace(['[', ',', '\n', '\r', '\t'], " ").replace(']', "\n")),
            )
        } else {
            (source, super::read_text(source, table::MOST_BYTES))
        };
        let read = text.and_then(|text| Self::parse(&text));
        read.map_err(|cause| Error::input(format!("{what}: {cause}")))
    }

    /// The weights in the order of the species' `names`. If the names are the matrix's labels, its
    /// rows and columns are reordered. If none is a label, the order stays and the names replace
    /// the labels. A mixture is refused.
    pub fn weights_for(&self, names: &[String]) -> Result<Vec<Vec<f64>>> {
        // A wrong number of names is refused later, with the other settings.
        let labels = self.names.as_deref().filter(|labels| labels.len() == names.len());
        let labels = labels.unwrap_or_default();
        let places = species::places_among(names, labels);
        let matched = Vec::from_iter(places.iter().flatten().copied());
        match places.iter().position(Option::is_none) {
            _ if matched.is_empty() => Ok(self.weights.clone()),
            Some(unmatched) => refuse!(
                "`names` has some labels of the `dominance` matrix, but {:?} is not one; give its labels \
                 {} in any order, or rename the species in the matrix",
                names[unmatched],
                labels.join(", ")
            ),
            None => {
                let row =
                    |&row: &usize| matched.iter().map(|&prey| self.weights[row][prey]).collect();
                Ok(matched.iter().map(row).collect())
            }
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let table = Table::parse(text);
        // The last line decides a table's separator, so a step count there must be caught first.
        if let [_, _, .., TableRow { line, cells }] = &table.rows[..]
            && table.separator == ' '
            && table::is_step_count(&cells.join(" "))
        {
            return Err(table::refuse_step_count(*line, &cells.join(" ")));
        }
        let Matrix { header, labels, body } = Matrix::of(&table)?;
        let (count, width) = (body.len(), body[0].cells.len());
        if let Some((index, row)) =
            body.iter().enumerate().find(|(_, row)| row.cells.len() != width)
        {
            return Err(format!(
                "row {} (line {}) has {} entries, but row 1 has {width}; give every row one for \
                 each species",
                index + 1,
                row.line,
                row.cells.len()
            ));
        }
        let has_names = |column: &usize| {
            let is_name = |cell: &str| {
                cell.starts_with(char::is_alphabetic) && number(&table, cell).is_none()
            };
            body.iter().all(|row| is_name(&row.cells[*column]))
        };
        if let Some(column) = (0..width).find(has_names).filter(|_| width > count) {
            return Err(format!(
                "its column of {} has words; put the species' names first, and only weights after them",
                super::shown(&body[0].cells[column])
            ));
        }
        if count != width {
            return Err(format!(
                "the matrix has {count} by {width} entries, rows by columns; make it square, with \
                 a row and a column for each species"
            ));
        }
        if !(2..=species::MOST).contains(&count) {
            return Err(format!("it has {count} species; give from 2 to {}", species::MOST));
        }
        let (names, columns) = names(header, labels, count)?;
        let weights = |(index, row): (usize, &TableRow)| {
            let weight =
                |&column: &usize| weight(&table, row, index, column, column == columns[index]);
            columns.iter().map(weight).collect()
        };
        let weights = body.iter().enumerate().map(weights).collect::<Result<_, _>>()?;
        Ok(Self { weights, names })
    }
}

/// Parses the cell in a `column` of the `row`, which is the matrix's row `index`.
fn weight(
    table: &Table,
    row: &TableRow,
    index: usize,
    column: usize,
    is_diagonal: bool,
) -> Result<f64, String> {
    let cell = &row.cells[column];
    let advice = match if is_blank(cell) { Some(0.0) } else { number(table, cell) } {
        _ if table::is_missing(cell) && is_diagonal => return Ok(0.0),
        _ if table::is_missing(cell) => {
            "only the diagonal may be missing, so write 0 for no attack"
        }
        Some(0.0) => return Ok(0.0),
        Some(weight) if !(0.0..=1e100).contains(&weight) => "write a weight from 0 to 1e100",
        Some(_) if is_diagonal => "a species cannot attack itself, so write 0 on the diagonal",
        Some(weight) => return Ok(weight),
        None => "write a number, such as 1 or 0.5",
    };
    let (shown, line) = (super::shown(cell), row.line);
    Err(format!("row {}, column {} (line {line}) is {shown}; {advice}", index + 1, column + 1))
}

/// The species' names, and the column of each species. Labels that only count up are not names.
fn names(
    header: Option<TableRow>,
    labels: Option<Vec<String>>,
    count: usize,
) -> Result<(Option<Vec<String>>, Vec<usize>), String> {
    if let Some(TableRow { line, cells }) = header.as_ref().filter(|row| row.cells.len() != count) {
        return Err(format!(
            "line {line} has {} names for {count} species; name them all, or put a # before it",
            cells.len()
        ));
    }
    let [header, labels] =
        [header.map(|row| row.cells), labels].map(|all| all.filter(|all| !counts_up(all)));
    let names = labels.as_ref().or(header.as_ref());
    names.map(|names| species::check_names(names)).transpose()?;
    let columns = match (&header, &labels) {
        (Some(header), Some(labels)) => columns(header, labels)?,
        _ => (0..count).collect(),
    };
    Ok((labels.or(header), columns))
}

/// For each of the rows' `labels`, the index of the column with that name.
fn columns(header: &[String], labels: &[String]) -> Result<Vec<usize>, String> {
    // R calls columns without names V1, V2 and so on.
    let is_unnamed = (1..).zip(header).all(|(number, name)| *name == format!("V{number}"));
    if is_unnamed && !labels.iter().any(|label| header.contains(label)) {
        return Ok((0..header.len()).collect());
    }
    let mut columns = Vec::new();
    for (row, label) in (1..).zip(labels) {
        let is_match = |column: &usize| {
            species::is_same_name(&header[*column], label) && !columns.contains(column)
        };
        columns.push((0..header.len()).find(is_match).ok_or_else(|| {
            format!("row {row} is {label:?}, but no column is; give the rows and the columns the same names")
        })?);
    }
    Ok(columns)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_matrix_reads_the_same_however_it_was_saved() {
        let weights = vec![vec![0.0, 0.0, 1.0], vec![0.5, 0.0, 0.0], vec![0.0, 2.0, 0.0]];
        let unnamed = [
            "0,0,1\n0.5,0,0\n0,2,0",
            "# a web\r\n\r\n0, 0, 1,\r\n.5, 0, 0,\r\n0, 2, 0,\r\n,,,\r\n",
            "0;0;1\r0,5;0;0\r0;2;0",
            "Table 2: my food web for the paper\n0.000e+00  0 1\n 5e-1 0 0\n0 2 0 ",
            "Web,,\n,,1\n0.5,-,\n,2,",
            ",0,1,2\n0,0.0,0.0,1.0\n1,0.5,0.0,0.0\n2,0.0,2.0,0.0",
            "\t\t1\n0.5\t\t\n\t2\t\n",
            "0,0,1 # rock\n0.5,0,0 # paper\n0,2,0",
            "0,1,2\n0,0,1\n0.5,0,0\n0,2,0",
            "NA,0,1\n0.5,NA,0\n0,2,NA",
            "nan 0 1\n0.5 NaN 0\n0 2 <NA>",
            "\"0\"\tFALSE\tTrue\n0,5\t0\t0\n0\t2\t0",
        ];
        let named = [
            "a,b c,d\n0,0,1\n0.5,0,0\n0,2,0",
            "a,0,0,1\nb c,0.5,0,0\nd,0,2,0",
            ",D,a,b c\na,1,0,0\nb c,0,0.5,0\nd,0,0,2",
            "\"b c\" \"a\" \"d\"\n\"a\" 0 NA 1\n\"b c\" NA 0.5 0\n\"d\" 2 0 NA",
            "\"\",\"V1\",\"V2\",\"V3\"\n\"a\",NA,0,1\n\"b c\",0.5,NA,0\n\"d\",0,2,NA",
            "Who eats whom, 2024\n,A,B C,D\na,,,1\nb c,0.5,,\nd,,2,",
            "sep=;\n;eats;a;b c;d;\n;a;0;0;1;\n;b c;0,5;0;0;\n;d;0;2;0;",
            "\"a\" \"b c\" \"d\"\n\"a\" 0 0 1\n\"b c\" 0.5 0 0\n\"d\" 0 2 0",
            "\"\",\"a\",\"b c\",\"d\"\n\"1\",0,0,1\n\"2\",0.5,0,0\n\"3\",0,2,0",
        ];
        for (texts, names) in [(&unnamed[..], None), (&named, Some(["a", "b c", "d"]))] {
            let names = names.map(|names| names.map(str::to_owned).to_vec());
            let expected = Dominance { weights: weights.clone(), names };
            for text in texts {
                assert_eq!(Dominance::parse(text).as_ref(), Ok(&expected), "{text}");
            }
        }
        let continents = Dominance::parse(",EU,NA\nEU,0,1\nNA,2,0").unwrap();
        assert_eq!(continents.names.unwrap(), ["EU", "NA"]);
        for typed in ["[[0,0,1],[0.5,0,0],[0,2,0]]", "[ [0, 0, 1],\n [.5 0 0] [0. 2. 0.] ]"] {
            assert_eq!(Dominance::read(typed).unwrap().weights, weights);
        }
    }

    #[test]
    fn a_row_of_blanks_is_a_species_that_attacks_nobody() {
        for (text, same) in [
            (",1,\n1,,\n,,\n", "0,1,0\n1,0,0\n0,0,0"),
            ("\t\t\n1\t\t\n\t1\t\n", "0,0,0\n1,0,0\n0,1,0"),
            ("a,b,c\n,,1\n1,,\n,,\n", "a,b,c\n0,0,1\n1,0,0\n0,0,0"),
            ("Chain,,,\na,,,\nb,1,,\nc,,1,\n", "a,0,0,0\nb,1,0,0\nc,0,1,0"),
            ("a,-,-,-\nb,1,-,-\nc,-,1,-\n", "a,0,0,0\nb,1,0,0\nc,0,1,0"),
            ("0,1,\n1,0,\n,,\n", "0,1\n1,0"),
            ("NA,,\n1,NA,\n,1,NA", "0,0,0\n1,0,0\n0,1,0"),
            ("a,NA,\nb,1,NA", "a,0,0\nb,1,0"),
            ("NA,1,2\n1,NA,3\n2,3,NA", "0,1,2\n1,0,3\n2,3,0"),
        ] {
            assert_eq!(Dominance::parse(text), Ok(Dominance::parse(same).unwrap()), "{text}");
        }
    }

    #[test]
    fn a_wrong_matrix_is_refused_by_row_and_column() {
        for (text, phrase) in [
            ("", "no numbers"),
            ("0", "1 species"),
            ("0,0,1\n\n1,0\n0,1,0", "row 2 (line 3) has 2 entries"),
            ("0,0,1\n1,0,0", "2 by 3"),
            ("0,1\n1,0\n0,0", "3 by 2"),
            ("0,1\n0,3", "row 2, column 2 (line 2) is \"3\"; a species cannot"),
            (",a,b\na,0,-1\nb,0,0", "row 1, column 2 (line 2) is \"-1\""),
            ("0,1\nnan,0", "row 2, column 1"),
            ("0,l\n1,0", "row 1, column 2 (line 1) is \"l\"; write a number"),
            ("a,b\n0,0,1\n1,0,0\n0,1,0", "2 names for 3 species"),
            (",a,b\nb,0,1\na,0,0", "row 1, column 2 (line 2) is \"1\"; a species cannot"),
            (",a,b\na,0,1\nc,0,0", "row 2 is \"c\", but no column is"),
            (",a,a\na,0,1\nb,0,0", "row 2 is \"b\", but no column is"),
            ("NA,NA\n1,NA", "row 1, column 2 (line 1) is \"NA\"; only the diagonal"),
            ("0,1\n1,0\n100", "line 3 holds only \"100\""),
            ("0 1\n1 0\nstep 7", "if it is a step count"),
            ("b,a,\n1,0,a\n0,1,b", "column of \"a\" has words; put the species' names first"),
            ("a,A\n0,1\n0,0", "twice"),
            (",0,1\n0,,1\n1,0,", "write 0 on the diagonal"),
        ] {
            let refusal = Dominance::parse(text).unwrap_err();
            assert!(refusal.contains(phrase), "{text}: {refusal}");
        }
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn no_text_makes_the_reader_panic(text in "(([012a\" #-]{0,2}[,; \t]?){0,4}\n){0,5}") {
            if let Ok(Dominance { weights, .. }) = Dominance::parse(&text) {
                prop_assert!(weights.iter().all(|row| row.len() == weights.len()));
            }
        }
    }
}
