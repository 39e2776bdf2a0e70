//! Reading a long table with named columns, a row at a time.

use std::borrow::Cow;
use std::io::Read;

use super::lines::Lines;
use super::table::SEPARATORS;
use super::{Place, shown, table};

const LONGEST_LINE: usize = 1 << 16;

/// The limit on the lines of title and comments above the header.
const MOST_LINES_BEFORE: usize = 1000;

pub struct Records<R> {
    lines: Lines<R>,
    pub separator: char,
    /// The last line of a title above the header, and the last comment there.
    pub title: Option<Record<'static>>,
    pub comment: Option<Record<'static>>,
    /// The first line that is no title.
    pub header: Record<'static>,
}

#[derive(Clone)]
pub struct Record<'a> {
    pub line: usize,
    pub cells: Vec<Cow<'a, str>>,
    pub is_ended: bool,
}

impl<R: Read> Records<R> {
    /// Finds the first line that, cut at some separator, `is_header`.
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
            let mut cuts = SEPARATORS.into_iter().chain([' ']).map(|own| (record(text, own), own));
            if let Some((header, separator)) =
                cuts.find(|(own, separator)| is_header(&own.cells, *separator))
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

    /// Visits the rows below the header that have something in them.
    pub fn each<E: From<String>>(
        &mut self,
        visit: impl FnMut(&Record) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_and_others(visit, |_, _| ())
    }

    /// Like [`Records::each`], and gives `other` the number and the text of each comment and blank line.
    pub fn each_and_others<E: From<String>>(
        &mut self,
        mut visit: impl FnMut(&Record) -> Result<(), E>,
        mut other: impl FnMut(usize, &str),
    ) -> Result<(), E> {
        let mut has_index = None;
        while let Some(line) = self.lines.next()? {
            let cells = table::cells(table::without_comment(&line.text), self.separator);
            let mut cells = Vec::from_iter(cells.iter().map(Cow::from));
            if cells.iter().all(|cell| cell.is_empty()) {
                other(line.number, &line.text);
                continue;
            }
            // Between spaces, pandas and R leave out the blank above their index.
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
    pub fn column_named(&self, names: &[&str]) -> Option<usize> {
        self.cells.iter().position(|cell| names.iter().any(|name| cell.eq_ignore_ascii_case(name)))
    }

    /// A spreadsheet may add blank cells at the end.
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

    pub fn refusal(&self, column: usize, cause: &str) -> String {
        let at = Place { line: self.line, column: column + 1 };
        format!("{at}: {} {cause}", shown(&self.cells[column]))
    }
}

/// Without the apostrophe that keeps a spreadsheet from taking a name for a formula.
pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
}
