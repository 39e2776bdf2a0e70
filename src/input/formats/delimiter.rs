//! Detects a text table's delimiter, and splits its lines into cells.

use std::collections::HashMap;

use csv::StringRecord;

use super::Legend;
use crate::input::table;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delimiter {
    /// Cells are separated by this character. A space stands for any run of spaces.
    At(char),
    /// Each character is a cell.
    None,
}

/// A line of the file, split into cells.
pub struct SplitLine<'a> {
    pub number: usize,
    pub text: &'a str,
    pub cells: StringRecord,
}

impl SplitLine<'_> {
    /// The cells that are not blank.
    pub fn written(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    pub fn is_blank(&self) -> bool {
        self.written().next().is_none()
    }
}

impl Delimiter {
    /// The separator that decides whether a comma in a cell is a decimal point.
    pub fn separator(self) -> char {
        if let Self::At(separator) = self { separator } else { ',' }
    }

    pub fn cells(self, line: &str) -> StringRecord {
        let Self::At(separator) = self else {
            let is_cell =
                |symbol: char| !symbol.is_whitespace() && !matches!(symbol, '\u{fe0f}' | '"');
            return line.matches(is_cell).collect();
        };
        table::cells(line, separator)
    }

    /// Detects the delimiter of the `lines`. A title may hold anything, so the majority of their
    /// second half decides.
    pub fn of(lines: &[&str], legend: &Legend) -> Self {
        let second_half = &lines[lines.len() / 2..];
        let separator = commonest(second_half.iter().map(|line| table::separator_of(line)));
        let rows = Vec::from_iter(second_half.iter().map(|line| table::cells(line, separator)));
        let cells = Vec::from_iter(rows.iter().flatten());
        // 01 and 1. are two cells each, though they would pass for numbers.
        let is_symbol = |cell: &&str| {
            let is_run_together = cell.len() > 1
                && cell.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
                && !matches!(cell.parse::<u8>(), Ok(10..) if !cell.starts_with('0'))
                && !cell.trim_end_matches('0').strip_suffix('.').is_some_and(|whole| {
                    cell.ends_with('0')
                        && whole.parse::<u8>().is_ok_and(|number| number.to_string() == whole)
                });
            legend.cell(cell, separator).is_some()
                && (!is_run_together || cells.len() > second_half.len())
        };
        let known = cells.iter().copied().filter(is_symbol).count();
        // The live view pads its narrow symbols with spaces, so among emoji a space is not a
        // separator.
        let is_drawing = second_half.iter().any(|line| !line.is_ascii())
            && (second_half.iter().map(|line| Self::None.cells(line)))
                .all(|row| row.iter().all(|symbol| legend.cell(symbol, ' ').is_some()));
        let has_gaps = cells.len() > second_half.len() && !is_drawing;
        // Numbers between spaces are codes, as in a map of land cover, even if none is a species or
        // a few cells are not numbers.
        let is_code = |cell: &&str| {
            table::number(cell, separator).is_some() || legend.cell(cell, separator).is_some()
        };
        let are_codes = cells.len() >= 2 * second_half.len()
            && 2 * cells.iter().copied().filter(is_code).count() > cells.len();
        let are_words = are_codes || 2 * known >= cells.len();
        match separator != ' ' || known == cells.len() || (has_gaps && are_words) {
            true => Self::At(separator),
            false => Self::None,
        }
    }
}

/// The most frequent item. A tie goes to the item that was seen last.
pub fn commonest<T: Copy + Eq + std::hash::Hash + Default>(items: impl Iterator<Item = T>) -> T {
    let mut seen: HashMap<T, (usize, usize)> = HashMap::new();
    for (place, item) in items.enumerate() {
        let entry = seen.entry(item).or_default();
        *entry = (entry.0 + 1, place);
    }
    seen.into_iter().max_by_key(|&(_, score)| score).map(|(item, _)| item).unwrap_or_default()
}
