//! A small table of text cells, from CSV or one of its relatives.

use std::fs::File;
use std::io::Read;

use crate::text;

/// Of a file that is read whole.
const MOST_BYTES: u64 = 1_000_000;

#[derive(Debug, Clone)]
pub struct Row {
    /// In the file, from 1.
    pub line: usize,
    pub cells: Vec<String>,
}

pub struct Table {
    /// Without comments, and without those that have nothing in them.
    pub rows: Vec<Row>,
    /// Those that have only separators.
    pub blank_rows: Vec<Row>,
    /// A space stands for any run of them.
    pub separator: char,
}

/// UTF-8, or what a byte-order mark says.
pub fn read_text(path: &str) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|error| format!("cannot read it: {}", text::system_words(&error)))?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(format!("it is over the limit of {}", text::bytes(MOST_BYTES)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err("it is not text in UTF-8 or UTF-16; save it as CSV (UTF-8)".to_owned()),
    }
}

impl Table {
    pub fn parse(text: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        let lines = (1..).zip(text.split(['\n', '\r']).map(without_comment));
        let lines = Vec::from_iter(lines.filter(|(_, line)| !line.trim_matches(' ').is_empty()));
        // A title may hold anything, so the last line decides. Its numbers may have decimal commas.
        let last = lines.iter().map(|(_, line)| *line).rfind(|line| !line.trim().is_empty());
        let unquoted: String = last.unwrap_or_default().split('"').step_by(2).collect();
        let separator =
            [';', '\t', '|', ','].into_iter().find(|&own| unquoted.trim().contains(own));
        let has_only_tabs = unquoted.contains('\t') && !unquoted.trim().contains(' ');
        let separator = separator.unwrap_or(if has_only_tabs { '\t' } else { ' ' });
        let rows =
            lines.into_iter().map(|(line, text)| Row { line, cells: cells(text, separator) });
        let (blank_rows, rows) = rows.partition(|row| row.cells.iter().all(String::is_empty));
        Self { rows, blank_rows, separator }
    }

    /// Beside any separator but the comma, a comma is a decimal point.
    pub fn number(&self, cell: &str) -> Option<f64> {
        let cell = if self.separator == ',' { cell.to_owned() } else { cell.replace(',', ".") };
        cell.replace('_', "").replace('−', "-").parse().ok()
    }
}

/// A comment takes a whole line, or follows a number and a space.
fn without_comment(line: &str) -> &str {
    let is_comment = |before: &str| {
        before.trim().is_empty()
            || (before.ends_with(' ')
                && before.trim_end().ends_with(|own: char| own.is_ascii_digit()))
    };
    match line.split_once('#') {
        Some((before, _)) if is_comment(before) => before.trim_end(),
        _ => line,
    }
}

fn cells(line: &str, separator: char) -> Vec<String> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).delimiter(separator as u8).trim(csv::Trim::All);
    let record = builder.from_reader(line.as_bytes()).records().next().and_then(Result::ok);
    // A quote that follows a space is not one to the reader.
    let cells = record.iter().flatten().map(|cell| cell.trim_matches('"').to_owned());
    cells.filter(|cell| separator != ' ' || !cell.is_empty()).collect()
}
