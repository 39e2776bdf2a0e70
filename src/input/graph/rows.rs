//! The rows of a list that has a line for each edge or node.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::Read;

use unicode_normalization::UnicodeNormalization;

use crate::input::lines::Lines;
use crate::input::table;

/// The limit on a line's bytes. It fits the values of ten million nodes.
const LONGEST_LINE: usize = 32 << 20;
/// The layout is inferred from this many rows, or from fewer if they are long.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: usize = 1 << 20;

pub struct Rows<R> {
    lines: Lines<R>,
    /// The first rows that have not been visited, each with the number of its line.
    pub sample: VecDeque<(usize, String)>,
    /// What stands between two cells. A space stands for any white space.
    pub separator: char,
    /// The number of the first line that was skipped as a comment, and could be a row with a hashtag.
    pub doubtful_comment: Option<usize>,
}

/// Whether a `line` that is a comment could be a row whose first label begins with #.
fn may_be_row(line: &str) -> bool {
    let is_hashtag =
        line.strip_prefix('#').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    is_hashtag && cells(line, table::separator_of(line)).len() == 2
}

/// A line without its comment, or None if that leaves no cell. SNAP and NetworkX begin a comment
/// with #, and KONECT does with %.
fn content(line: &str) -> Option<&str> {
    let is_comment = |&(place, _): &(usize, &str)| {
        let before = &line[..place];
        // In a table whose cells may hold spaces, `Room #B` is a label.
        let is_in_label = line.contains([',', ';', '\t'])
            && !before.trim_end().ends_with(|last: char| last.is_ascii_digit() || last == '}')
            && line[place + 1..].starts_with(char::is_alphabetic);
        before.ends_with([' ', '\t'])
            && !is_in_label
            && before.matches('"').count().is_multiple_of(2)
            && line[place + 1..].chars().next().is_none_or(|next| !next.is_ascii_digit())
    };
    let end = line.match_indices('#').find(is_comment).map_or(line.len(), |(place, _)| place);
    let is_gap = |symbol: char| {
        symbol.is_whitespace() || symbol == '"' || table::SEPARATORS.contains(&symbol)
    };
    let start = line.trim_start_matches(['"', ' ', '\t']);
    // A spreadsheet puts quotes around a comment too, but that fills only one cell.
    let is_quoted_label =
        line.trim_start().starts_with('"') && cells(line, table::separator_of(line)).len() > 1;
    let is_remark = !is_quoted_label
        && ["#", "%", "//"].iter().any(|mark| start.starts_with(mark))
        && !begins_with_error(start);
    Some(&line[..end]).filter(|text| !is_remark && !text.chars().all(is_gap))
}

/// Whether a `text` begins as a spreadsheet's cell does whose formula has failed.
pub fn begins_with_error(text: &str) -> bool {
    ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!"]
        .iter()
        .any(|error| text.starts_with(error))
}

/// A `label` in Unicode's form NFC, in which an accent compares equal however it was typed.
pub fn composed(label: &str) -> Cow<'_, str> {
    if label.is_ascii() { label.into() } else { label.nfc().collect() }
}

/// Splits a row into what stands before NetworkX's dictionary of attributes, and that dictionary.
pub fn without_attributes(text: &str) -> (&str, &str) {
    let is_dictionary = |&start: &usize| {
        text.trim_end().ends_with('}')
            && text[..start]
                .ends_with(|last: char| last == ' ' || table::SEPARATORS.contains(&last))
            && (text[start..].starts_with("{}") || text[start..].contains(':'))
    };
    let start = text.match_indices('{').map(|(start, _)| start).find(is_dictionary);
    text.split_at(start.unwrap_or(text.len()))
}

/// The two labels of a row that begins with two of Python's tuples, as `(0, 1) (0, 2)` does, and the rest.
fn tuples(text: &str) -> Option<[&str; 3]> {
    let tuple = |text: &str| text.starts_with('(').then(|| text.find(')')).flatten();
    let is_gap = |symbol: char| symbol.is_whitespace() || table::SEPARATORS.contains(&symbol);
    let (first, rest) = text.split_at(tuple(text)? + 1);
    let rest = rest.trim_start_matches(is_gap);
    let (second, rest) = rest.split_at(tuple(rest)? + 1);
    Some([first, second, rest.trim_matches(is_gap)])
}

/// Splits a row into cells at a `separator`, without the blank cells at its end.
pub fn cells(text: &str, separator: char) -> Vec<Cow<'_, str>> {
    let mut cells: Vec<Cow<str>> = match tuples(text) {
        Some(parts) => parts.map(Cow::from).into(),
        None if text.contains('"') => {
            table::cells(text, separator).iter().map(|cell| cell.to_owned().into()).collect()
        }
        None if separator == ' ' || (separator == '\t' && !text.contains('\t')) => {
            text.split_whitespace().map(Cow::from).collect()
        }
        None => text.split(separator).map(|cell| cell.trim().into()).collect(),
    };
    cells.truncate(table::used_width(&cells));
    cells
}

impl<R: Read> Rows<R> {
    pub fn new(source: R) -> Result<Self, String> {
        let (mut lines, mut sample, mut bytes) =
            (Lines::new(source, LONGEST_LINE), VecDeque::new(), 0);
        let mut doubtful_comment = None;
        while sample.len() < SAMPLE_ROWS && bytes < SAMPLE_BYTES {
            let Some(line) = lines.next()? else { break };
            if let Some(text) = content(&line.text) {
                bytes += text.len();
                sample.push_back((line.number, text.to_owned()));
            } else if may_be_row(&line.text) {
                doubtful_comment.get_or_insert(line.number);
            }
        }
        // A title or a name may hold anything, so the separator that most rows have decides.
        let separator =
            |(_, text): &(usize, String)| table::separator_of(without_attributes(text).0);
        let separators = Vec::from_iter(sample.iter().map(separator));
        let votes =
            |separator: &char| separators.iter().filter(|&other| other == separator).count();
        let separator = separators.iter().copied().max_by_key(votes).unwrap_or(' ');
        Ok(Self { lines, sample, separator, doubtful_comment })
    }

    /// Visits the number of the line and the text of each row that is left.
    pub fn for_each(
        &mut self,
        mut visit: impl FnMut(usize, &str) -> Result<(), String>,
    ) -> Result<(), String> {
        self.sample.iter().try_for_each(|(line, text)| visit(*line, text))?;
        while let Some(line) = self.lines.next()? {
            match content(&line.text) {
                Some(text) => visit(line.number, text)?,
                None if may_be_row(&line.text) => {
                    self.doubtful_comment = self.doubtful_comment.or(Some(line.number))
                }
                None => {}
            }
        }
        Ok(())
    }
}

/// The whole number that a `label` is, if it is one. NumPy writes 7 as `7.0e+00`.
pub fn whole(label: &str) -> Option<i64> {
    const EXACT: f64 = (1u64 << 53) as f64;
    let real =
        || label.parse::<f64>().ok().filter(|number| number.fract() == 0.0 && number.abs() < EXACT);
    // Without a point, a label such as 1e5 or 12E3 is more likely a name.
    label
        .parse()
        .ok()
        .or_else(|| real().filter(|_| label.contains(['.', '+'])).map(|number| number as i64))
}
