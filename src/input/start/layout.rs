//! Working out from a text table's first lines how it is laid out.

use std::borrow::Cow;
use std::collections::HashMap;

use super::Legend;
use crate::input::table;

/// How a line falls into cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    /// A space stands for any run of them.
    At(char),
    /// Each character is a cell.
    Together,
}

impl Cut {
    pub fn separator(self) -> char {
        if let Self::At(separator) = self { separator } else { ',' }
    }

    pub fn cells(self, line: &str) -> Vec<Cow<'_, str>> {
        let Self::At(separator) = self else {
            let is_cell = |own: char| !own.is_whitespace() && !matches!(own, '\u{fe0f}' | '"');
            return line.matches(is_cell).map(Cow::from).collect();
        };
        table::cells(line, separator)
    }

    /// A title may hold anything, so it takes most of the last `lines` to decide.
    fn of(lines: &[&str], legend: &Legend) -> Self {
        let late = &lines[lines.len() / 2..];
        let separator = commonest(late.iter().map(|line| table::separator_of(line)));
        let cells = Vec::from_iter(late.iter().flat_map(|line| table::cells(line, separator)));
        // 01 and 1. are two cells each, though they would pass for numbers.
        let is_symbol = |cell: &&Cow<str>| {
            let is_odd = cell.len() > 1
                && cell.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
                && !matches!(cell.parse::<u8>(), Ok(10..) if !cell.starts_with('0'))
                && !cell.trim_end_matches('0').strip_suffix('.').is_some_and(|whole| {
                    cell.ends_with('0')
                        && whole.parse::<u8>().is_ok_and(|own| own.to_string() == whole)
                });
            legend.cell(cell, separator).is_some() && (!is_odd || cells.len() > late.len())
        };
        let known = cells.iter().filter(is_symbol).count();
        // The live view pads its narrow symbols, so spaces among emoji need not part every cell.
        let is_drawing = late.iter().any(|line| !line.is_ascii())
            && (late.iter().flat_map(|line| Self::Together.cells(line)))
                .all(|own| legend.cell(&own, ' ').is_some());
        let has_gaps = cells.len() > late.len() && !is_drawing;
        match separator != ' ' || known == cells.len() || (has_gaps && 2 * known >= cells.len()) {
            true => Self::At(separator),
            false => Self::Together,
        }
    }
}

/// The later of those that tie.
fn commonest<T: Copy + Eq + std::hash::Hash + Default>(items: impl Iterator<Item = T>) -> T {
    let mut seen: HashMap<T, (usize, usize)> = HashMap::new();
    for (place, item) in items.enumerate() {
        let entry = seen.entry(item).or_default();
        *entry = (entry.0 + 1, place);
    }
    seen.into_iter().max_by_key(|&(_, merit)| merit).map(|(item, _)| item).unwrap_or_default()
}

pub struct Layout {
    pub cut: Cut,
    /// Those above it are a title or a header.
    pub first_line: usize,
    /// The cells before the first column: an index, or a margin.
    pub skipped: usize,
    /// The blank ones after the last.
    pub margin: usize,
    /// Whether a line of nothing but separators is a row of empty cells.
    pub has_blank_rows: bool,
    pub notes: Vec<String>,
}

struct Line<'a> {
    number: usize,
    cells: Vec<Cow<'a, str>>,
}

impl Line<'_> {
    fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.is_empty())
    }
}

/// Whether they are 0, 1, 2... or 1, 2, 3...
fn counts_up<'a>(cells: impl Iterator<Item = &'a Cow<'a, str>> + Clone) -> bool {
    [0, 1]
        .into_iter()
        .any(|first| (first..).zip(cells.clone()).all(|(n, cell)| *cell == n.to_string()))
}

impl Layout {
    /// The `sample` has numbered lines that are no comments, and at least one.
    pub fn of(sample: &[(usize, String)], legend: &Legend) -> Self {
        let cut = Cut::of(&Vec::from_iter(sample.iter().map(|(_, text)| &**text)), legend);
        let lines =
            sample.iter().map(|(number, text)| Line { number: *number, cells: cut.cells(text) });
        let lines = Vec::from_iter(lines);
        let width = commonest(lines[lines.len() / 2..].iter().map(|line| line.cells.len()));
        let mut layout = Self {
            cut,
            first_line: 0,
            skipped: 0,
            margin: 0,
            has_blank_rows: true,
            notes: Vec::new(),
        };
        let mut rows = &lines[layout.count_titles(&lines, width, legend)..];
        let above = lines[..lines.len() - rows.len()].last();
        if cut != Cut::Together && !rows.is_empty() {
            rows = layout.pass_labels(above, rows, width, legend);
            layout.trim_blanks(rows, width, legend);
        }
        layout.first_line = rows.first().map_or(usize::MAX, |line| line.number);
        layout
    }

    /// A line as wide as the rows, with any symbol in it, is a row with a mistake and no title.
    fn count_titles(&mut self, lines: &[Line], width: usize, legend: &Legend) -> usize {
        let mut count = 0;
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_blank()) {
            let written = line.cells.iter().filter(|cell| !cell.is_empty());
            let unknown =
                written.clone().filter(|cell| legend.cell(cell, self.cut.separator()).is_none());
            let (written, words) = (
                written.count(),
                unknown.filter(|cell| !cell.starts_with(|c: char| c.is_ascii_digit())).count(),
            );
            let is_title = match line.cells.len() == width {
                true => words == written && self.cut != Cut::Together,
                false => words > 0 && 3 * words >= written,
            };
            if !is_title || index + 1 == lines.len() {
                break;
            }
            count = index + 1;
        }
        if count > 0 {
            self.notes.push(super::title_note(lines[count - 1].number));
        }
        count
    }

    /// Finds the row and the column of numbers that pandas and R add, and returns the rows below.
    fn pass_labels<'a>(
        &mut self,
        above: Option<&Line>,
        rows: &'a [Line<'a>],
        width: usize,
        legend: &Legend,
    ) -> &'a [Line<'a>] {
        let is_index = |rows: &[Line]| {
            width > 1
                && rows.iter().all(|row| !row.cells.is_empty())
                && counts_up(rows.iter().map(|row| &row.cells[0]))
        };
        // Numbers that could all be cells are labels only if the cells are written in another way.
        let are_cells = |labels: &[&Cow<str>], others: &[Line]| {
            let is_digit =
                |cell: &Cow<str>| cell.is_empty() || cell.bytes().all(|own| own.is_ascii_digit());
            labels.iter().all(|cell| legend.cell(cell, ',').is_some())
                && others.iter().all(|row| row.cells.iter().all(is_digit))
        };
        let (top, mut rest) = (&rows[0].cells, &rows[1..]);
        let has_corner = top.len() == width && top[0].is_empty();
        let labels = Vec::from_iter(&top[usize::from(has_corner)..]);
        let is_numbered = !rest.is_empty() && counts_up(labels.iter().copied());
        if is_numbered && labels.len() + 1 == width && is_index(rest) {
            self.skipped = 1;
            return rest;
        }
        let is_numbered = is_numbered && labels.len() == width;
        let mut is_doubtful = is_numbered && width > 1;
        match is_numbered && !are_cells(&labels, rest) {
            true => is_doubtful = false,
            false => rest = rows,
        }
        if is_index(rest) {
            let names =
                above.map_or(0, |line| line.cells.iter().filter(|cell| !cell.is_empty()).count());
            let has_corner = names + 1 == width
                && (names > 1 || above.is_some_and(|line| line.cells[0].is_empty()));
            let index = Vec::from_iter(rest.iter().map(|row| &row.cells[0]));
            self.skipped = usize::from(has_corner || !are_cells(&index, rest));
            is_doubtful |= self.skipped == 0 && rest.len() > 1;
        }
        if is_doubtful {
            let note = "its first row or column counts up, and is read as cells; if those are labels, remove them";
            self.notes.push(note.to_owned());
        }
        rest
    }

    /// Where empty cells are written out, blank rows and columns at the edge are a spreadsheet's litter.
    fn trim_blanks(&mut self, rows: &[Line], width: usize, legend: &Legend) {
        let written =
            Vec::from_iter(rows.iter().filter(|row| !row.is_blank() && row.cells.len() == width));
        let is_unused = |column: &usize| written.iter().all(|row| row.cells[*column].is_empty());
        let left = (self.skipped..width).take_while(is_unused).count();
        let right = (self.skipped + left..width).rev().take_while(is_unused).count();
        let inside =
            || written.iter().flat_map(|row| &row.cells[self.skipped + left..width - right]);
        if inside().any(|cell| cell.is_empty()) {
            return;
        }
        if inside().any(|cell| legend.cell(cell, self.cut.separator()) == Some(0)) {
            (self.skipped, self.margin, self.has_blank_rows) = (self.skipped + left, right, false);
        } else if left + right > 0 || rows.iter().any(Line::is_blank) {
            self.notes.push("its blank rows and columns are read as empty cells".to_owned());
        }
    }
}
