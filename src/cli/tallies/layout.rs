//! Fitting tables and notes to the width of the terminal.

use std::collections::BTreeSet;

use crate::text;
use crate::view::terminal::{Channel, stated_width};

/// The width of the tables in a file or a pipe, unless the environment gives one.
const WIDTH_IN_A_FILE: usize = 120;

/// The space before each column.
const GAP: usize = 3;

#[derive(Clone)]
pub struct Column {
    pub heading: String,
    pub cells: Vec<String>,
}

impl Column {
    fn width(&self) -> usize {
        GAP + self
            .cells
            .iter()
            .chain([&self.heading])
            .map(|cell| cell.chars().count())
            .fold(0, usize::max)
    }
}

pub struct Table {
    /// The columns that say what each row is of.
    pub keys: Vec<Column>,
    pub columns: Vec<Column>,
}

impl Table {
    /// The table in blocks of at most this `width`, unless the keys and one column are wider. Each block
    /// repeats the keys. A column that has only dashes is left out.
    pub fn blocks(&self, width: usize) -> Vec<String> {
        let room = (width + 1).saturating_sub(self.keys.iter().map(Column::width).sum());
        let (mut blocks, mut used) = (Vec::<Vec<&Column>>::new(), 0);
        for column in
            self.columns.iter().filter(|column| column.cells.iter().any(|cell| cell != "-"))
        {
            used += column.width();
            match blocks.last_mut() {
                Some(block) if used <= room => block.push(column),
                _ => {
                    blocks.push(self.keys.iter().chain([column]).collect());
                    used = column.width();
                }
            }
        }
        let lay_out = |block: Vec<&Column>| {
            let headings = block.iter().map(|column| column.heading.clone()).collect();
            let row = |row: usize| block.iter().map(|column| column.cells[row].clone()).collect();
            text::table(&Vec::from_iter(
                [headings].into_iter().chain((0..block[0].cells.len()).map(row)),
            ))
        };
        blocks.into_iter().map(lay_out).collect()
    }
}

/// The width of the terminal, or the one that the environment gives.
fn known_width() -> Option<usize> {
    Channel::Output.window().map(|window| window.width).or_else(stated_width)
}

pub fn width() -> usize {
    known_width().unwrap_or(WIDTH_IN_A_FILE)
}

/// The lines of a `text`, broken between words if the width is known. Each ends in a line break.
pub fn wrapped(text: &str) -> String {
    let (width, mut result) = (known_width().unwrap_or(usize::MAX), String::new());
    for line in text.lines() {
        let mut used = 0;
        for word in line.split(' ') {
            let length = word.chars().count();
            if used > 0 {
                let fits = used + 1 + length <= width;
                result.push(if fits { ' ' } else { '\n' });
                used = if fits { used + 1 } else { 0 };
            }
            result += word;
            used += length;
        }
        result.push('\n');
    }
    result
}

/// Writes the `values` of a varied key. If any is a long fraction, all are rounded in one notation,
/// to the fewest digits that keep them apart.
pub fn readable(values: Vec<&str>) -> Vec<String> {
    let numbers: Option<Vec<f64>> = values.iter().map(|value| value.parse().ok()).collect();
    let is_long = values.iter().any(|value| value.contains('.') && value.len() > 10);
    let distinct = BTreeSet::from_iter(&values).len();
    let rounded = numbers.filter(|_| is_long).and_then(|numbers| {
        let is_plain = numbers.iter().all(|&number| number == 0.0 || (0.01..1e5).contains(&number));
        let write = |digits: usize, number: &f64| match is_plain {
            true => format!("{number:.*}", digits + 1),
            false => format!("{number:.digits$e}"),
        };
        (3..12)
            .map(|digits| Vec::from_iter(numbers.iter().map(|number| write(digits, number))))
            .find(|texts| BTreeSet::from_iter(texts).len() == distinct)
    });
    rounded.unwrap_or_else(|| values.into_iter().map(text::printable).collect())
}
