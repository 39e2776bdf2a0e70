//! A long table with named columns, a row at a time.

use std::borrow::Cow;
use std::io::Read;

use super::lines::Lines;
use super::table::{self, SEPARATORS};
use super::{Place, shown};

const LONGEST_LINE: usize = 1 << 16;

/// Of a title and comments.
const MOST_LINES_BEFORE: usize = 1000;

pub struct Records<R> {
    lines: Lines<R>,
    pub separator: char,
    /// The last line of a title above it.
    pub title: Option<usize>,
    /// The first line that is no title.
    pub header: Record<'static>,
}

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
        let (mut lines, mut title) = (Lines::new(source, LONGEST_LINE), None);
        while let Some(line) = lines.next()?.filter(|line| line.number <= MOST_LINES_BEFORE) {
            // `numpy.savetxt` writes its header as a comment.
            let plain = table::without_comment(&line.text);
            let text =
                if plain.is_empty() { line.text.trim_start_matches(['#', ' ']) } else { plain };
            for separator in SEPARATORS.into_iter().chain([' ']) {
                let cells = table::cells(text, separator);
                let has_number = || cells.iter().any(|own| table::number(own, separator).is_some());
                if is_header(&cells, separator) && !(plain.is_empty() && has_number()) {
                    let cells = cells.into_iter().map(|cell| cell.into_owned().into()).collect();
                    let header = Record { line: line.number, cells, is_ended: line.is_ended };
                    return Ok(Some(Self { lines, separator, title, header }));
                }
            }
            title = plain.contains(char::is_alphanumeric).then_some(line.number).or(title);
        }
        Ok(None)
    }

    /// Visits the rows below the header that have something in them.
    pub fn each<E: From<String>>(
        &mut self,
        mut visit: impl FnMut(&Record) -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(line) = self.lines.next()? {
            let cells = table::cells(table::without_comment(&line.text), self.separator);
            if cells.iter().any(|cell| !cell.is_empty()) {
                visit(&Record { line: line.number, cells, is_ended: line.is_ended })?;
            }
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
        let named = header.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |n| n + 1);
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
