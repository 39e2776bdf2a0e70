//! Working out from a text table's first lines how it is laid out.

use std::borrow::Cow;

use super::Legend;
use super::cut::{Cut, commonest};
use crate::input::table::counts_up;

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
    text: &'a str,
    cells: Vec<Cow<'a, str>>,
}

impl Line<'_> {
    fn written(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(|cell| &**cell).filter(|cell| !cell.is_empty())
    }

    fn is_blank(&self) -> bool {
        self.written().next().is_none()
    }
}

fn first_column<'a>(rows: &[&'a Line]) -> Vec<&'a str> {
    rows.iter().map(|row| &*row.cells[0]).collect()
}

impl Layout {
    /// The `sample` has numbered lines that are no comments, and at least one.
    pub fn of(sample: &[(usize, String)], legend: &Legend) -> Self {
        let cut = Cut::of(&Vec::from_iter(sample.iter().map(|(_, text)| &**text)), legend);
        let lines = sample.iter().map(|(number, text)| Line {
            number: *number,
            text,
            cells: cut.cells(text),
        });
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
        let (titles, mut rows) = lines.split_at(layout.count_titles(&lines, width, legend));
        if cut == Cut::Together {
            layout.note_spaces(rows);
        } else {
            let header = layout.pass_labels(titles.last(), rows, width, legend);
            rows = &rows[rows.partition_point(|row| Some(row.number) <= header)..];
            layout.trim_blanks(rows, width, legend);
        }
        layout.first_line = rows.first().map_or(usize::MAX, |line| line.number);
        layout
    }

    /// A line as wide as the rows, with any symbol in it, is a row with a mistake and no title.
    fn count_titles(&mut self, lines: &[Line], width: usize, legend: &Legend) -> usize {
        let known = |cell: &str| legend.cell(cell, self.cut.separator());
        let is_name =
            |cell: &str| cell.len() > 1 && cell.bytes().all(|own| own.is_ascii_alphabetic());
        let mut count = 0;
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_blank()) {
            let is_word = |cell: &&str| {
                known(cell).is_none() && !cell.starts_with(|own: char| own.is_ascii_digit())
            };
            let (written, words) = (line.written().count(), line.written().filter(is_word).count());
            let below = || lines[index + 1..].iter().flat_map(Line::written);
            let names_the_game =
                line.written().map(known).eq((1..=legend.species.len() as u8).map(Some))
                    && line.written().all(is_name)
                    && below().any(|cell| known(cell) > Some(0))
                    && !below()
                        .any(|cell| cell.chars().filter(|own| own.is_alphabetic()).count() > 1);
            let is_underline = count > 0
                && line.text.trim().chars().all(|own| "-=_".contains(own))
                && !below().any(|cell| cell == "-" || cell == "_");
            let is_wordy = match line.cells.len() == width {
                true => words == written && self.cut != Cut::Together,
                false => words > 0 && 3 * words >= written,
            };
            if !(is_wordy || names_the_game || is_underline) || index + 1 == lines.len() {
                break;
            }
            count = index + 1;
        }
        self.notes.extend(lines[..count].last().map(|line| super::title_note(line.number)));
        count
    }

    fn note_spaces(&mut self, rows: &[Line]) {
        let indent = |line: &Line| line.text.len() - line.text.trim_start().len();
        let has_gap = |line: &Line| line.text.is_ascii() && line.text.trim().contains(' ');
        if rows.iter().any(|line| has_gap(line) || indent(line) != indent(&rows[0])) {
            self.notes.push("its spaces are passed over; write . for an empty cell".to_owned());
        }
    }

    /// Finds the row and the column of numbers that pandas and R add, and returns that row's line.
    fn pass_labels(
        &mut self,
        title: Option<&Line>,
        rows: &[Line],
        width: usize,
        legend: &Legend,
    ) -> Option<usize> {
        let rows = Vec::from_iter(rows.iter().filter(|row| !row.is_blank()));
        let (top, below) = rows.split_first()?;
        let known = |cell: &str| legend.cell(cell, self.cut.separator());
        let is_index =
            |rows: &[&Line]| width > 1 && !rows.is_empty() && counts_up(&first_column(rows));
        // Numbers that could all be cells are labels only if no species is written as a digit.
        let are_labels = |labels: &[&str], rows: &[&Line], from: usize| {
            let others = || rows.iter().flat_map(|row| row.cells.iter().skip(from));
            labels.iter().any(|cell| known(cell).is_none())
                || (others().any(|cell| known(cell) > Some(0))
                    && !others().any(|cell| cell.parse::<u8>().is_ok()))
        };
        let used = rows
            .iter()
            .filter_map(|row| row.cells.iter().rposition(|cell| !cell.is_empty()))
            .max()?
            + 1;
        let cells = Vec::from_iter(top.cells.iter().take(used).map(|cell| &**cell));
        let has_corner = cells.len() == used && (cells[0].is_empty() || known(cells[0]).is_none());
        let labels = &cells[usize::from(has_corner)..];
        if labels.len() + 1 == used && counts_up(labels) && is_index(below) {
            (self.skipped, self.has_blank_rows) = (1, false);
            self.notes
                .push("its first row and column count up, and are taken for labels".to_owned());
            return Some(top.number);
        }
        let is_numbered = !below.is_empty() && cells.len() == used && counts_up(&cells);
        let has_header = is_numbered && are_labels(&cells, below, 0);
        let rows = if has_header { below } else { &rows[..] };
        if is_index(rows) {
            // R names the columns V1, V2 and so on.
            let is_header = |line: &Line| {
                line.written().count() + 1 == used
                    && (line.cells[0].is_empty()
                        || line
                            .written()
                            .all(|cell| cell.ends_with(|own: char| own.is_ascii_digit())))
            };
            self.skipped = usize::from(
                title.is_some_and(is_header) || are_labels(&first_column(rows), rows, 1),
            );
            self.has_blank_rows = self.skipped == 0;
        }
        for (what, counts, is_labels) in [
            ("row", is_numbered && used > 1, has_header),
            ("column", is_index(rows) && rows.len() > 1, self.skipped > 0),
        ] {
            let reading = if is_labels {
                "taken for labels"
            } else {
                "read as cells; if it is labels, remove it"
            };
            self.notes.extend(
                (counts || is_labels)
                    .then(|| format!("its first {what} counts up, and is {reading}")),
            );
        }
        has_header.then_some(top.number)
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
        } else if left + right > 0 || (self.has_blank_rows && rows.iter().any(Line::is_blank)) {
            self.notes.push("its blank rows and columns are read as empty cells".to_owned());
        }
    }
}
