//! Detecting a text table's delimiter, and splitting its lines into cells.

use std::collections::HashMap;

use csv::StringRecord;

use super::Legend;
use crate::input::table;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delimiter {
    /// A space stands for any run of them.
    At(char),
    /// Each character is a cell.
    None,
}

/// A line of the file, split into cells.
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    pub cells: StringRecord,
}

impl Line<'_> {
    /// The cells that are not blank.
    pub fn written(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    pub fn is_blank(&self) -> bool {
        self.written().next().is_none()
    }
}

impl Delimiter {
    pub fn separator(self) -> char {
        if let Self::At(separator) = self { separator } else { ',' }
    }

    pub fn cells(self, line: &str) -> StringRecord {
        let Self::At(separator) = self else {
            let is_cell = |own: char| !own.is_whitespace() && !matches!(own, '\u{fe0f}' | '"');
            return line.matches(is_cell).collect();
        };
        table::cells(line, separator)
    }

    /// A title may hold anything, so the majority of the second half of the `lines` decides.
    pub fn of(lines: &[&str], legend: &Legend) -> Self {
        let late = &lines[lines.len() / 2..];
        let separator = commonest(late.iter().map(|line| table::separator_of(line)));
        let rows = Vec::from_iter(late.iter().map(|line| table::cells(line, separator)));
        let cells = Vec::from_iter(rows.iter().flatten());
        // 01 and 1. are two cells each, though they would pass for numbers.
        let is_symbol = |cell: &&str| {
            let is_odd = cell.len() > 1
                && cell.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
                && !matches!(cell.parse::<u8>(), Ok(10..) if !cell.starts_with('0'))
                && !cell.trim_end_matches('0').strip_suffix('.').is_some_and(|whole| {
                    cell.ends_with('0')
                        && whole.parse::<u8>().is_ok_and(|own| own.to_string() == whole)
                });
            legend.cell(cell, separator).is_some() && (!is_odd || cells.len() > late.len())
        };
        let known = cells.iter().copied().filter(is_symbol).count();
        // The live view pads its narrow symbols, so spaces among emoji need not part every cell.
        let is_drawing = late.iter().any(|line| !line.is_ascii())
            && (late.iter().map(|line| Self::None.cells(line)))
                .all(|row| row.iter().all(|symbol| legend.cell(symbol, ' ').is_some()));
        let has_gaps = cells.len() > late.len() && !is_drawing;
        // Numbers between spaces are codes, as in a map of land cover, even if none is a species,
        // and even if a few cells are something else.
        let is_code = |cell: &&str| {
            table::number(cell, separator).is_some() || legend.cell(cell, separator).is_some()
        };
        let are_codes =
            cells.len() >= 2 * late.len() && 2 * cells.iter().copied().filter(is_code).count() > cells.len();
        let are_words = are_codes || 2 * known >= cells.len();
        match separator != ' ' || known == cells.len() || (has_gaps && are_words) {
            true => Self::At(separator),
            false => Self::None,
        }
    }
}

/// The most frequent item. A tie goes to the one that was seen last.
pub fn commonest<T: Copy + Eq + std::hash::Hash + Default>(items: impl Iterator<Item = T>) -> T {
    let mut seen: HashMap<T, (usize, usize)> = HashMap::new();
    for (place, item) in items.enumerate() {
        let entry = seen.entry(item).or_default();
        *entry = (entry.0 + 1, place);
    }
    seen.into_iter().max_by_key(|&(_, score)| score).map(|(item, _)| item).unwrap_or_default()
}
