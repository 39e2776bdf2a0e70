//! The header of an ESRI ASCII grid, as GIS programs write it above the cells.
//!
//! `ncols` alone says where a row ends, so the cells may be broken into lines anywhere.

use crate::input::table::{self, SEPARATORS};

const KEYS: [&str; 10] = [
    "ncols",
    "nrows",
    "nodata_value",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
];

/// The format's default for `NODATA_value`.
const NO_DATA: f64 = -9999.0;

pub struct EsriHeader {
    /// The number of title lines above the header.
    pub titles: usize,
    /// The number of lines down to the end of the header, with the title.
    pub lines: usize,
    pub no_data: f64,
    pub columns: usize,
    rows: usize,
}

/// The key and the value of a line of the header.
fn entry(line: &str) -> Option<(&'static str, &str)> {
    let is_gap = |symbol: char| SEPARATORS.contains(&symbol) || " \":=".contains(symbol);
    let (word, value) = line.trim_matches(is_gap).split_once(is_gap)?;
    let key = KEYS.into_iter().find(|key| key.eq_ignore_ascii_case(word))?;
    Some((key, value.trim_matches(is_gap)))
}

impl EsriHeader {
    /// Looks for a header in the `sample`, which has a file's first lines with their numbers.
    pub fn find(sample: &[(usize, String)]) -> Result<Option<Self>, String> {
        let titles = sample.iter().take_while(|(_, text)| entry(text).is_none()).count();
        let entries = Vec::from_iter(
            sample[titles..].iter().map_while(|(line, text)| Some((line, entry(text)?))),
        );
        let find = |wanted| entries.iter().find(|(_, (key, _))| *key == wanted);
        let (Some(columns), Some(rows)) = (find("ncols"), find("nrows")) else { return Ok(None) };
        let number = |&(line, (key, value)): &(&usize, (&str, &str))| {
            let missing = || table::is_missing(value).then_some(f64::NAN);
            table::number(value, ' ').or_else(missing).ok_or_else(|| {
                format!("line {line}: its {key} is {}; write a number", crate::input::shown(value))
            })
        };
        let side = |entry: &(&usize, (&str, &str))| {
            let (line, (key, _)) = entry;
            match number(entry)? {
                side if side >= 1.0 && side.fract() == 0.0 => Ok(side as usize),
                side => {
                    Err(format!("line {line}: its {key} is {side}; write a whole number from 1"))
                }
            }
        };
        let (columns, rows) = (side(columns)?, side(rows)?);
        super::check_sides(columns, rows)?;
        Ok(Some(Self {
            titles,
            lines: titles + entries.len(),
            no_data: find("nodata_value").map_or(Ok(NO_DATA), number)?,
            columns,
            rows,
        }))
    }

    /// A note, if lines with this number of `cells` suggest that `ncols` and `nrows` were swapped.
    pub fn note_on_lines(&self, cells: usize) -> Option<String> {
        (cells == self.rows && cells != self.columns).then(|| {
            format!(
                "its lines have {cells} cells, and are read as rows of {}; if each is a row, swap \
                 ncols and nrows",
                self.columns
            )
        })
    }

    /// Refuses a grid of the wrong size, given the number of whole `rows` read and the `rest` of
    /// the cells.
    pub fn check_size(&self, rows: usize, rest: usize) -> Result<(), String> {
        let fix = "correct that, or write the grid again";
        match rest {
            0 if rows == self.rows => Ok(()),
            0 => Err(format!("it has {rows} rows, but its nrows is {}; {fix}", self.rows)),
            _ => Err(format!(
                "it has {} cells, but its ncols {} and nrows {} make {}; {fix}",
                rows * self.columns + rest,
                self.columns,
                self.rows,
                self.columns * self.rows
            )),
        }
    }
}
