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
        let is_content =
            |(_, line): &(usize, &str)| !matches!(line.trim().chars().next(), None | Some('#'));
        let lines: Vec<(usize, &str)> =
            (1..).zip(text.split(['\n', '\r'])).filter(is_content).collect();
        // A title may hold anything, so the last line decides. Its numbers may have decimal commas.
        let last = lines.last().map_or("", |(_, line)| line);
        let unquoted: String = last.split('"').step_by(2).collect();
        let separator =
            [';', '\t', '|', ','].into_iter().find(|&own| unquoted.trim().contains(own));
        let separator = separator.unwrap_or(' ');
        let rows =
            lines.into_iter().map(|(line, text)| Row { line, cells: cells(text, separator) });
        let rows = rows.filter(|row| row.cells.iter().any(|cell| !cell.is_empty())).collect();
        Self { rows, separator }
    }

    /// Beside any separator but the comma, a comma is a decimal point.
    pub fn number(&self, cell: &str) -> Option<f64> {
        let cell = if self.separator == ',' { cell.to_owned() } else { cell.replace(',', ".") };
        cell.replace('_', "").replace('−', "-").parse().ok()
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
