//! Splits CSV and similar text into cells, and recognises numbers, comments and step counts.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{Cursor, SeekFrom};

use csv::{Position, Reader, ReaderBuilder, StringRecord};

/// The size limit of a table that is read whole.
pub const MOST_BYTES: u64 = 1_000_000;

/// The separators between cells. In a line that has several, the first of this list wins.
pub const SEPARATORS: [char; 4] = [';', '\t', '|', ','];

/// How R, NumPy, pandas and C write a missing value.
pub const MISSING: [&str; 5] = ["NA", "N/A", "<NA>", "nan", "-nan"];

/// The words that simulations use for their time, in the singular.
const STEP_WORDS: [&str; 14] = [
    "t",
    "time",
    "step",
    "timestep",
    "frame",
    "snapshot",
    "generation",
    "gen",
    "round",
    "iteration",
    "iter",
    "tick",
    "sweep",
    "mcs",
];

/// The longest line, in bytes, that may be a step count.
pub const LONGEST_STEP_COUNT: usize = 80;

#[derive(Debug, Clone)]
pub struct TableRow {
    /// The row's line number in the file, from 1.
    pub line: usize,
    pub cells: Vec<String>,
}

/// A small table that is held in memory: a matrix, or a chart's reference data.
pub struct Table {
    /// The rows that are neither comments nor blank.
    pub rows: Vec<TableRow>,
    /// The rows that have only separators.
    pub blank_rows: Vec<TableRow>,
    /// The separator between cells. A space stands for any run of spaces.
    pub separator: char,
}

impl Table {
    pub fn parse(text: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        let lines = (1..).zip(text.split(['\n', '\r']).map(without_comment));
        let lines = Vec::from_iter(lines.filter(|(_, line)| !line.trim_matches(' ').is_empty()));
        // A title may hold anything, so the last line with a number decides.
        let texts = || lines.iter().map(|(_, line)| *line);
        let last = texts().rfind(|line| line.contains(|symbol: char| symbol.is_ascii_digit()));
        let separator = separator_of(last.or(texts().next_back()).unwrap_or_default());
        let owned = |text| cells(text, separator).iter().map(str::to_owned).collect();
        let rows = lines.into_iter().map(|(line, text)| TableRow { line, cells: owned(text) });
        let (blank_rows, rows) = rows.partition(|row| row.cells.iter().all(String::is_empty));
        Self { rows, blank_rows, separator }
    }

    pub fn number(&self, cell: &str) -> Option<f64> {
        number(cell, self.separator)
    }
}

/// The separator that a line has outside quotes, or a space if it has none.
pub fn separator_of(line: &str) -> char {
    let unquoted: String = line.split('"').step_by(2).collect();
    let separator = SEPARATORS.into_iter().find(|&separator| unquoted.trim().contains(separator));
    let has_only_tabs = unquoted.contains('\t') && !unquoted.trim().contains(' ');
    separator.unwrap_or(if has_only_tabs { '\t' } else { ' ' })
}

/// Turns a decimal comma into a point, unless commas are the table's separator.
pub fn with_point(cell: &str, separator: char) -> Cow<'_, str> {
    if separator != ',' && cell.contains(',') { cell.replace(',', ".").into() } else { cell.into() }
}

/// Parses a cell as a number, which may have a decimal comma, underscores or a Unicode minus.
pub fn number(cell: &str, separator: char) -> Option<f64> {
    let tidied = || with_point(cell, separator).replace('_', "").replace('−', "-").parse().ok();
    cell.parse().ok().or_else(tidied)
}

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a line holds one number, alone or with words for a time: `100`, `t = 100`, `100 steps`.
pub fn is_step_count(line: &str) -> bool {
    let line = line.trim_end_matches(SEPARATORS);
    let is_step = |word: &&str| {
        let is_known = |word: &str| STEP_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word));
        is_known(word)
            || word
                .strip_suffix(['s', 'S'])
                .is_some_and(|singular| singular.len() > 1 && is_known(singular))
    };
    let is_number = |word: &str| {
        word.starts_with(|symbol: char| symbol.is_ascii_digit()) && word.parse::<f64>().is_ok()
    };
    let words = line.split(|symbol: char| !symbol.is_alphanumeric() && !".+".contains(symbol));
    let mut others = words.filter(|word| !word.is_empty() && !is_step(word));
    line.len() <= LONGEST_STEP_COUNT
        && others.next().is_some_and(is_number)
        && others.next().is_none()
}

/// Whether a line is a step count with a word for the time, not just a number.
pub fn names_a_step(line: &str) -> bool {
    is_step_count(line)
        && line.contains(|symbol: char| symbol.is_alphabetic() && !"eE".contains(symbol))
}

/// The message for a step count that stands where a row should.
pub fn refuse_step_count(line: usize, text: &str) -> String {
    format!(
        "line {line} holds only {}, and is not a row; if it is a step count, remove it or put # before it",
        super::shown(text.trim_end_matches(SEPARATORS).trim())
    )
}

/// The number of cells up to the last that is not blank.
pub fn used_width(cells: impl IntoIterator<Item = impl AsRef<str>>) -> usize {
    let written = (1..).zip(cells).filter(|(_, cell)| !cell.as_ref().is_empty());
    written.last().map_or(0, |(column, _)| column)
}

/// Whether the cells are 0, 1, 2... or 1, 2, 3..., like the labels that pandas and R add.
pub fn counts_up(cells: &[impl AsRef<str>]) -> bool {
    let counts_from =
        |first: usize| (first..).zip(cells).all(|(n, cell)| cell.as_ref() == n.to_string());
    counts_from(0) || counts_from(1)
}

/// Removes a `#` comment, which takes a whole line, or follows a digit and a space outside quotes.
pub fn without_comment(line: &str) -> &str {
    let is_comment = |before: &str| {
        before.trim().is_empty()
            || (before.ends_with(' ')
                && before.matches('"').count().is_multiple_of(2)
                && before.trim_end().ends_with(|symbol: char| symbol.is_ascii_digit()))
    };
    // A spreadsheet's error value, such as #REF!, is a wrong cell and not a comment.
    const ERRORS: [&str; 6] = ["N/A", "REF!", "VALUE!", "DIV/0!", "NAME?", "NUM!"];
    let is_error = |rest: &str| ERRORS.iter().any(|error| rest.starts_with(error));
    match line.split_once('#') {
        Some((before, rest)) if is_comment(before) && !is_error(rest) => before.trim_end(),
        _ => line,
    }
}

/// Splits one line into cells, without their quotes and the whitespace around them.
///
/// Each line is a record of its own, so that a stray quote in a title cannot swallow the rows below.
pub fn cells(line: &str, separator: char) -> StringRecord {
    thread_local! {
        /// A reader for each separator. Building one takes far longer than splitting a line.
        static READERS: RefCell<HashMap<char, Reader<Cursor<String>>>> = RefCell::default();
    }
    READERS.with_borrow_mut(|readers| {
        let reader = readers.entry(separator).or_insert_with(|| {
            let mut builder = ReaderBuilder::new();
            builder.delimiter(separator as u8).has_headers(false).flexible(true);
            builder.from_reader(Cursor::default())
        });
        reader.seek_raw(SeekFrom::Start(0), Position::new()).expect("it reads from memory");
        *reader.get_mut() = Cursor::new(without_padding(line, separator));
        let mut cells = StringRecord::with_capacity(line.len(), 16);
        reader.read_record(&mut cells).expect("it reads UTF-8 from memory");
        cells.trim();
        cells
    })
}

/// Removes the spaces before each cell, like Python's `skipinitialspace`, which `csv` lacks. The
/// quotes in `1, "a, b"` then count, and a run of spaces is one separator.
fn without_padding(line: &str, separator: char) -> String {
    let mut text = if separator == ' ' { line.trim_end() } else { line }.to_owned();
    let (mut previous, mut began_with_quote, mut is_quoted) = (separator, false, false);
    text.retain(|symbol| {
        let starts_cell = previous == separator && !is_quoted;
        if starts_cell && (symbol == ' ' || (separator == ' ' && symbol.is_whitespace())) {
            return false;
        }
        if starts_cell {
            began_with_quote = symbol == '"';
        }
        is_quoted ^= began_with_quote && symbol == '"';
        previous = symbol;
        true
    });
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_split_outside_quotes() {
        for (line, separator, expected) in [
            (
                r#"1, "a, b" ,,"say ""hi"", then" "#,
                ',',
                &["1", "a, b", "", r#"say "hi", then"#][..],
            ),
            (r#"  "a  b"   ""  3 "#, ' ', &["a  b", "", "3"]),
            (r#"5"  by 3""  map"#, ' ', &["5\"", "by", "3\"\"", "map"]),
            ("1 \t 2 \t", ' ', &["1", "2"]),
            ("\t1\t \t", '\t', &["", "1", "", ""]),
            // An unclosed quote ends with its line, and does not reach the next call.
            (r#"1;"a;b"#, ';', &["1", "a;b"]),
            ("2;3", ';', &["2", "3"]),
        ] {
            assert_eq!(cells(line, separator), *expected, "{line}");
        }
    }
}
