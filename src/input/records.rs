//! Reads a long table with named columns, a row at a time: bots, or the CSV of a sweep.

use std::borrow::Cow;
use std::io::Read;

use super::lines::Lines;
use super::table::SEPARATORS;
use super::{Place, shown, table};

const LONGEST_LINE: usize = 1 << 16;

/// The limit on the lines of title and comments above the header.
const MOST_LINES_BEFORE: usize = 1000;

/// A table whose header has been found, and whose rows are yet to be read.
pub struct Records<R> {
    lines: Lines<R>,
    pub separator: char,
    /// The last line of the title above the header.
    pub title: Option<Record<'static>>,
    /// The last comment above the header.
    pub comment: Option<Record<'static>>,
    /// The first line below the title. In a table without names, it is the first row.
    pub header: Record<'static>,
}

/// One line of the table, split into cells.
#[derive(Clone)]
pub struct Record<'a> {
    pub line: usize,
    pub cells: Vec<Cow<'a, str>>,
    /// Whether a line end follows the line.
    pub is_ended: bool,
}

impl<R: Read> Records<R> {
    /// Finds the first line whose cells, split at any of the separators, satisfy `is_header`.
    pub fn find(
        source: R,
        is_header: impl Fn(&[Cow<str>], char) -> bool,
    ) -> Result<Option<Self>, String> {
        let (mut lines, mut title, mut comment) = (Lines::new(source, LONGEST_LINE), None, None);
        while let Some(line) = lines.next()?.filter(|line| line.number <= MOST_LINES_BEFORE) {
            let record = |text: &str, separator: char| {
                let cells = table::cells(text, separator);
                let cells = cells.iter().map(|cell| cell.to_owned().into()).collect();
                Record { line: line.number, cells, is_ended: line.is_ended }
            };
            let text = table::without_comment(&line.text);
            let mut splits = SEPARATORS
                .into_iter()
                .chain([' '])
                .map(|separator| (record(text, separator), separator));
            if let Some((header, separator)) =
                splits.find(|(header, separator)| is_header(&header.cells, *separator))
            {
                return Ok(Some(Self { lines, separator, title, comment, header }));
            }
            let words = line.text.trim_start_matches(['#', ' ']);
            if words.contains(char::is_alphanumeric) {
                *(if text.is_empty() { &mut comment } else { &mut title }) =
                    Some(record(words, table::separator_of(words)));
            }
        }
        Ok(None)
    }

    /// Visits the rows below the header that are not blank.
    pub fn each<E: From<String>>(
        &mut self,
        visit: impl FnMut(&Record) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_with_comments(visit, |_, _| ())
    }

    /// Like [`Records::each`], and passes the line number and the text of each comment or blank
    /// line to `visit_comment`.
    pub fn each_with_comments<E: From<String>>(
        &mut self,
        mut visit: impl FnMut(&Record) -> Result<(), E>,
        mut visit_comment: impl FnMut(usize, &str),
    ) -> Result<(), E> {
        let mut has_index = None;
        while let Some(line) = self.lines.next()? {
            let cells = table::cells(table::without_comment(&line.text), self.separator);
            let mut cells = Vec::from_iter(cells.iter().map(Cow::from));
            if cells.iter().all(|cell| cell.is_empty()) {
                visit_comment(line.number, &line.text);
                continue;
            }
            // In a table with spaces, pandas and R write no header cell above their index.
            if *has_index.get_or_insert_with(|| {
                self.separator == ' '
                    && cells.len() == self.header.cells.len() + 1
                    && matches!(&*cells[0], "0" | "1")
                    && self.header.cells[0].starts_with(char::is_alphabetic)
            }) {
                cells.remove(0);
            }
            visit(&Record { line: line.number, cells, is_ended: line.is_ended })?;
        }
        Ok(())
    }
}

impl Record<'_> {
    /// The index of the first cell that is one of the `names`, in any letter case.
    pub fn column_named(&self, names: &[&str]) -> Option<usize> {
        self.cells.iter().position(|cell| names.iter().any(|name| cell.eq_ignore_ascii_case(name)))
    }

    /// Refuses a row that is not as wide as the `header`. Blank cells at the end are allowed, since
    /// spreadsheets add them.
    pub fn check_width(&self, header: &Record) -> Result<(), String> {
        let named = table::used_width(&header.cells);
        if self.cells.len() >= named && self.cells[named..].iter().all(|cell| cell.is_empty()) {
            return Ok(());
        }
        Err(format!(
            "{}: this row has {} cells, but line {} has {named}",
            Place { line: self.line, column: self.cells.len().min(named) + 1 },
            self.cells.len(),
            header.line
        ))
    }

    /// A message that gives the place and the text of a cell, followed by the `cause`.
    pub fn refusal(&self, column: usize, cause: &str) -> String {
        let at = Place { line: self.line, column: column + 1 };
        format!("{at}: {} {cause}", shown(&self.cells[column]))
    }
}

/// Removes the apostrophe that keeps a spreadsheet from taking a name for a formula.
pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
}
