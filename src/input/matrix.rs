//! Separates a square table's numbers from its title, its header and its row labels.

use super::table::{Table, TableRow, counts_up, is_missing};

pub struct Matrix {
    /// The line that names or numbers the columns, without the corner above the labels.
    pub header: Option<TableRow>,
    /// The first column, if it names or numbers the rows.
    pub labels: Option<Vec<String>>,
    /// The rows of weights, without their labels.
    pub body: Vec<TableRow>,
}

impl Matrix {
    /// Finds the parts of a `table`. The caller checks that the body is square and holds numbers.
    pub fn of(table: &Table) -> Result<Self, String> {
        let is_number = |cell: &String| number(table, cell).is_some();
        let is_name = |cell: &String| !is_blank(cell) && !is_missing(cell) && !is_number(cell);
        let (mut body, last) = (table.rows.clone(), table.rows.last());
        // Where blanks stand for zeros, a species that attacks nobody has a row with no number.
        let is_zero = |cell: &String| number(table, cell) == Some(0.0);
        let has_zeros = body.iter().flat_map(|row| &row.cells).any(is_zero);
        let attacks_nobody = |row: &TableRow, rows_left: usize| {
            let is_like_last = last
                .is_some_and(|last| is_name(&last.cells[0]) && last.cells.len() == row.cells.len());
            !has_zeros
                && is_like_last
                && rows_left < row.cells.len()
                && row.cells[1..].iter().all(|cell| is_blank(cell))
        };
        let is_only_missing = |row: &TableRow| {
            let has_label = last.is_some_and(|last| is_name(&last.cells[0]));
            row.cells[usize::from(has_label)..].iter().all(|cell| !is_name(cell))
                && row.cells.iter().any(|cell| is_missing(cell))
        };
        // A title may contain a number. It then differs from a row of weights by its length or its
        // words.
        let is_above_numbers = |(index, row): &(usize, &TableRow)| {
            let is_unlike_weights = last.is_some_and(|last| row.cells.len() + 1 < last.cells.len())
                || (table.separator == ' ' && row.cells[1..].iter().any(is_name));
            (!row.cells.iter().any(is_number)
                && !is_only_missing(row)
                && !attacks_nobody(row, table.rows.len() - index))
                || (is_name(&row.cells[0]) && is_unlike_weights)
        };
        let lines_above = table.rows.iter().enumerate().take_while(is_above_numbers).count();
        let Some(width) = last.filter(|_| lines_above < body.len()).map(|row| row.cells.len())
        else {
            return Err("it holds no numbers; give a row of weights for each species".to_owned());
        };
        // Above the numbers, the last line with several cells has the names, and the rest is a title.
        let is_header = |row: &TableRow| match table.separator {
            ' ' => {
                (width.max(3) - 1..=width).contains(&row.cells.len())
                    && row.cells.len() + lines_above >= body.len()
            }
            _ => row.cells.iter().filter(|cell| !cell.is_empty()).count() > 1,
        };
        let header_index = body[..lines_above].iter().rposition(is_header);
        let preamble = lines_above.checked_sub(1).map_or(0, |last| body[last].line);
        let blank =
            table.blank_rows.iter().filter(|row| row.line > preamble && row.cells.len() == width);
        let is_blank_needed =
            !has_zeros && body.len() - lines_above + blank.clone().count() == width;
        body.drain(..header_index.unwrap_or(lines_above));
        body.extend(blank.filter(|_| is_blank_needed).cloned());
        body.sort_by_key(|row| row.line);
        trim_margins(&mut body, usize::from(header_index.is_some()));
        let mut header =
            (header_index.is_some() || has_numbered_header(&body)?).then(|| body.remove(0));

        let first_column: Vec<String> = body.iter().map(|row| row.cells[0].clone()).collect();
        let has_labels = (first_column.iter().any(is_name)
            && first_column.iter().all(|cell| is_name(cell) || is_missing(cell)))
            || (header.is_some()
                && body[0].cells.len() == body.len() + 1
                && counts_up(&first_column));
        if has_labels {
            let width = body[0].cells.len();
            if let Some(header) = header.as_mut().filter(|row| row.cells.len() == width) {
                header.cells.remove(0);
            }
            body.iter_mut().for_each(|row| drop(row.cells.remove(0)));
        }
        Ok(Self { header, labels: has_labels.then_some(first_column), body })
    }
}

/// Removes the blank columns that a spreadsheet adds on either side, but keeps those that are
/// needed to make the matrix square. The first `headers` rows are not weights.
fn trim_margins(rows: &mut [TableRow], headers: usize) {
    let needed = |rows: &[TableRow]| {
        let has_names =
            rows[headers..].iter().all(|row| row.cells[0].starts_with(char::is_alphabetic));
        rows.len() - headers + usize::from(has_names)
    };
    for at_end in [false, true] {
        let place = |row: &TableRow| if at_end { row.cells.len() - 1 } else { 0 };
        let is_blank_there = |row: &TableRow| row.cells[place(row)].is_empty();
        while rows.iter().all(|row| row.cells.len() > needed(rows) && is_blank_there(row)) {
            rows.iter_mut().for_each(|row| drop(row.cells.remove(place(row))));
        }
    }
}

/// Whether the first row only numbers the columns, as pandas does, with or without an index.
fn has_numbered_header(rows: &[TableRow]) -> Result<bool, String> {
    let first = &rows[0].cells;
    if rows.len() == first.len() + 1 {
        return Ok(first.len() > 2 && counts_up(first));
    }
    let index: Vec<String> = rows[1..].iter().map(|row| row.cells[0].clone()).collect();
    let has_corner = first[0].parse::<f64>().is_err() && !is_missing(&first[0]);
    if !(has_corner && index.len() > 1 && counts_up(&index) && first[1..] == index) {
        return Ok(false);
    }
    let has_blank_diagonal =
        |(n, row): (usize, &TableRow)| row.cells.get(n).is_some_and(|cell| is_blank(cell));
    match rows.iter().enumerate().all(has_blank_diagonal) {
        true => Err(format!(
            "line {} may number the columns or be the first species; write 0 on the diagonal",
            rows[0].line
        )),
        false => Ok(true),
    }
}

/// Whether a cell is empty or a dash, which stands for a weight of 0.
pub fn is_blank(cell: &str) -> bool {
    matches!(cell, "" | "-" | "–" | "—")
}

/// Parses a weight. `true` is 1 and `false` is 0, in any letter case.
pub fn number(table: &Table, cell: &str) -> Option<f64> {
    let truth = cell.to_lowercase().parse().ok().map(|truth: bool| f64::from(u8::from(truth)));
    truth.or_else(|| table.number(cell))
}
