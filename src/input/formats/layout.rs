//! Infers a text table's layout from a sample of its first lines.
//!
//! ```text
//! My start      a title
//!  ,0,1,2,      a header, which numbers the columns
//! 0,R,P,S,      an index, which numbers the rows; the cells; a blank margin
//! 1,.,R,R,
//! ```
//!
//! Only the cells are required. [`TableLayout::of`] finds the parts from the outside in: the delimiter,
//! the title, the labels (header and index), and the margins. Each guess leaves a note for the user.

use super::delimiter::{Delimiter, SplitLine, commonest};
use super::esri::EsriHeader;
use super::{Legend, long_format, title};
use crate::input::table::{counts_up, used_width};

/// Lines without comments, each with its number in the file.
type NumberedLines = [(usize, String)];

/// Where the cells of a text table are, and how they are separated.
pub struct TableLayout {
    pub delimiter: Delimiter,
    /// The number of cells that most lines have, with the index and the margins.
    pub width: usize,
    /// The line number of the first row of cells.
    pub first_line: usize,
    /// The lines above the rows. One that comes again marks a second frame.
    titles: Vec<String>,
    /// The line that numbers the columns.
    pub header: Option<String>,
    /// Whether the first column numbers the rows.
    pub has_index: bool,
    /// The number of columns to skip on the left: the index and any blank margin.
    pub skipped: usize,
    /// The number of blank columns to skip on the right.
    pub margin: usize,
    /// Whether a line of nothing but separators is a row of empty cells.
    pub has_blank_rows: bool,
    pub notes: Vec<String>,
}

impl TableLayout {
    /// Infers the layout of a `sample`, which must not be empty. `comment` is the last comment
    /// above the sample, and may be a header.
    pub fn of(sample: &NumberedLines, comment: &str, legend: &Legend) -> Result<Self, String> {
        let (mut layout, lines) = Self::cells_only(sample, legend);
        let (delimiter, width) = (layout.delimiter, layout.width);

        let (titles, mut rows) = lines.split_at(title::count(&lines, delimiter, width, legend));
        let title = titles.last();
        layout.titles = titles.iter().map(|line| line.text.to_owned()).collect();
        layout.notes.extend(title.map(|line| super::title_note(line.number)));
        long_format::check_text(title.map_or(comment, |line| line.text), rows, delimiter, legend)?;

        if delimiter == Delimiter::None {
            layout.note_spaces(rows);
        } else {
            if let Some(header) = layout.find_labels(title, first_frame(rows, legend), legend) {
                layout.header = Some(header.text.to_owned());
                rows = &rows[rows.partition_point(|row| row.number <= header.number)..];
            }
            layout.skipped = usize::from(layout.has_index);
            layout.has_blank_rows = !layout.has_index;
            layout.find_margins(rows, legend);
        }
        layout.first_line = rows.first().map_or(usize::MAX, |line| line.number);
        Ok(layout)
    }

    /// The layout of an ESRI grid, which has no labels. The `sample` begins with its `header`.
    pub fn of_esri(sample: &NumberedLines, header: &EsriHeader, legend: &Legend) -> Self {
        let (above, rows) = sample.split_at(header.lines);
        let (mut layout, lines) = Self::cells_only(rows, legend);
        layout.titles = above.iter().map(|(_, text)| text.clone()).collect();
        layout
            .notes
            .extend(above[..header.titles].last().map(|(line, _)| super::title_note(*line)));
        // The format separates its cells by spaces or tabs. Symbols count as run together only if
        // each line is then a whole row.
        if layout.delimiter == Delimiter::None && layout.width != header.columns {
            let has_tabs = rows.iter().any(|(_, text)| text.trim().contains('\t'));
            layout.delimiter = Delimiter::At(if has_tabs { '\t' } else { ' ' });
        }
        layout.notes.extend(header.note_on_lines(layout.width));
        if layout.delimiter != Delimiter::None {
            layout.find_margins(&lines, legend);
        }
        layout
    }

    /// Whether a line has the same letters as a line of the title. Their numbers may differ.
    pub fn repeats_title(&self, text: &str) -> bool {
        let letters = |text: &str| text.replace(|symbol: char| !symbol.is_alphabetic(), "");
        let wanted = letters(text);
        !wanted.is_empty() && self.titles.iter().any(|title| letters(title) == wanted)
    }

    /// Finds the delimiter and splits the lines. The layout assumes that all of them are rows.
    fn cells_only<'a>(sample: &'a NumberedLines, legend: &Legend) -> (Self, Vec<SplitLine<'a>>) {
        let texts = Vec::from_iter(sample.iter().map(|(_, text)| &**text));
        let delimiter = Delimiter::of(&texts, legend);
        let split = |number, text| SplitLine { number, text, cells: delimiter.cells(text) };
        let lines = Vec::from_iter(sample.iter().map(|(number, text)| split(*number, text)));
        let layout = Self {
            delimiter,
            width: commonest(lines[lines.len() / 2..].iter().map(|line| line.cells.len())),
            first_line: lines[0].number,
            titles: Vec::new(),
            header: None,
            has_index: false,
            skipped: 0,
            margin: 0,
            has_blank_rows: true,
            notes: Vec::new(),
        };
        (layout, lines)
    }

    /// Adds a note if symbols that are run together have spaces among them, which the user may have
    /// meant as empty cells.
    fn note_spaces(&mut self, rows: &[SplitLine]) {
        let indent = |line: &SplitLine| line.text.len() - line.text.trim_start().len();
        let has_gap = |line: &SplitLine| line.text.is_ascii() && line.text.trim().contains(' ');
        if rows.iter().any(|line| has_gap(line) || indent(line) != indent(&rows[0])) {
            self.notes.push("its spaces are ignored; write . for an empty cell".to_owned());
        }
    }

    /// Looks for the numbered row and column that pandas and R add. Sets `has_index`, and returns
    /// the header if there is one.
    fn find_labels<'a>(
        &mut self,
        title: Option<&SplitLine>,
        rows: &'a [SplitLine<'a>],
        legend: &Legend,
    ) -> Option<&'a SplitLine<'a>> {
        let rows = Vec::from_iter(rows.iter().filter(|row| !row.is_blank()));
        let (&top, below) = rows.split_first()?;
        let columns = rows.iter().map(|row| used_width(&row.cells)).max()?;
        let first_row = Vec::from_iter(top.cells.iter().take(columns));
        let (is_full, separator) = (first_row.len() == columns, self.delimiter.separator());
        let column_counts_up = |rows: &[&SplitLine]| {
            self.width > 1 && !rows.is_empty() && counts_up(&first_column(rows))
        };

        // Both a row and a column count up, from a corner that is blank, missing or a word.
        let corner = first_row[0];
        let has_corner = is_full && (corner.is_empty() || legend.cell(corner, separator).is_none());
        let labels = &first_row[usize::from(has_corner)..];
        if labels.len() + 1 == columns && counts_up(labels) && column_counts_up(below) {
            self.has_index = true;
            self.notes
                .push("its first row and column count up, and are taken for labels".to_owned());
            return Some(top);
        }

        // Otherwise a row or a column that counts up may be cells, so the two are judged
        // separately.
        let may_be_header = !below.is_empty() && is_full && counts_up(&first_row);
        let has_header = may_be_header && are_labels(&first_row, below, 0, separator, legend);
        let body = if has_header { below } else { &rows[..] };
        let may_be_index = column_counts_up(body);
        self.has_index = may_be_index
            && (title.is_some_and(|title| names_all_but_an_index(title, columns))
                || are_labels(&first_column(body), body, 1, separator, legend));
        self.note_labels("row", has_header, may_be_header && columns > 1);
        self.note_labels("column", self.has_index, may_be_index && body.len() > 1);
        has_header.then_some(top)
    }

    /// Adds a note on how the first row or column, named by `what`, was read, if it counts up.
    fn note_labels(&mut self, what: &str, is_labels: bool, may_be_labels: bool) {
        let reading = match (is_labels, may_be_labels) {
            (true, _) => "taken for labels",
            (false, true) => "read as cells; if it is labels, remove it",
            (false, false) => return,
        };
        self.notes.push(format!("its first {what} counts up, and is {reading}"));
    }

    /// Finds the blank rows and columns that a spreadsheet has added around the table.
    ///
    /// A blank is an empty cell, unless the table writes empty cells as `0`, `.` or the like and
    /// has blanks only around its edge. A habitat has no empty cells, so its blanks around the edge
    /// are always a margin.
    fn find_margins(&mut self, rows: &[SplitLine], legend: &Legend) {
        let (first, width) = (self.skipped, self.width);
        let full =
            Vec::from_iter(rows.iter().filter(|row| !row.is_blank() && row.cells.len() == width));
        let is_unused = |column: &usize| full.iter().all(|row| row.cells[*column].is_empty());
        // In a habitat, a blank column with a label in the header is missing data, not a margin.
        let header = self.header.as_deref().filter(|_| legend.is_habitat);
        let labels = header.map(|header| self.delimiter.cells(header)).unwrap_or_default();
        let is_margin = |column: &usize| {
            is_unused(column) && labels.get(*column).is_none_or(|label| label.is_empty())
        };
        let left = (first..width).take_while(is_margin).count();
        let right = (first + left..width).rev().take_while(is_margin).count();
        let inside =
            || full.iter().flat_map(|row| row.cells.iter().take(width - right).skip(first + left));
        // A blank row between two rows of a habitat is missing data too.
        let has_gap = full.first().zip(full.last()).is_some_and(|(top, bottom)| {
            let mut between =
                rows.iter().filter(|row| (top.number..bottom.number).contains(&row.number));
            between.any(|row| row.is_blank() && row.cells.len() == width && width > 1)
        });
        if inside().any(|cell| cell.is_empty()) || (legend.is_habitat && has_gap) {
            return;
        }
        let has_blank_row = self.has_blank_rows && rows.iter().any(SplitLine::is_blank);
        if legend.is_habitat && (left + right > 0 || has_blank_row) {
            self.notes.push("its blank rows and columns are left out".to_owned());
        }
        let separator = self.delimiter.separator();
        if legend.is_habitat || inside().any(|cell| legend.cell(cell, separator) == Some(0)) {
            (self.skipped, self.margin, self.has_blank_rows) = (first + left, right, false);
        } else if left + right > 0 || has_blank_row {
            self.notes.push("its blank rows and columns are read as empty cells".to_owned());
        }
    }
}

fn first_column<'a>(rows: &[&'a SplitLine]) -> Vec<&'a str> {
    rows.iter().map(|row| &row.cells[0]).collect()
}

/// Whether `numbers` that count up are labels and not cells. They are labels if one is not a
/// species, or if the `rows` write their species without digits from column `first` on.
///
/// In a habitat, a leading 0 also marks labels, since 0 is not a class. But if the `rows` have
/// zeros too, the classes were more likely numbered from 0.
fn are_labels(
    numbers: &[&str],
    rows: &[&SplitLine],
    first: usize,
    separator: char,
    legend: &Legend,
) -> bool {
    let others = || rows.iter().flat_map(|row| row.cells.iter().skip(first));
    let is_zero = |cell: &str| !cell.is_empty() && legend.cell(cell, separator) == Some(0);
    numbers.iter().any(|cell| legend.cell(cell, separator).is_none())
        || (legend.is_habitat && is_zero(numbers[0]) && !others().any(is_zero))
        || (others().any(|cell| legend.cell(cell, separator) > Some(0))
            && !others().any(|cell| cell.parse::<u8>().is_ok()))
}

/// Whether a `title` has a name for all `columns` but the first, as R's V1, V2 and so on do.
fn names_all_but_an_index(title: &SplitLine, columns: usize) -> bool {
    let is_numbered = |name: &str| name.ends_with(|symbol: char| symbol.is_ascii_digit());
    title.written().count() + 1 == columns
        && (title.cells[0].is_empty() || title.written().all(is_numbered))
}

/// The rows above a second frame, whose labels would break the count. A second frame begins where
/// the header is repeated, or where an index that has passed the number of species starts again.
fn first_frame<'a>(rows: &'a [SplitLine<'a>], legend: &Legend) -> &'a [SplitLine<'a>] {
    let Some(top) = rows.first() else { return rows };
    let has_corner =
        top.cells.get(0).is_some_and(|corner| corner.is_empty() || top.text.starts_with(' '));
    let is_header = has_corner && counts_up(&Vec::from_iter(top.written()));
    let before_header = rows.iter().skip(1).position(|row| is_header && row.text == top.text);
    let index = |row: &SplitLine| row.cells.get(0)?.parse::<usize>().ok();
    let before_restart = rows.windows(2).position(|pair| {
        index(&pair[0]) > Some(legend.species.len())
            && index(&pair[1]).is_none_or(|label| label <= 1)
            && !pair[1].is_blank()
    });
    let last = before_header.filter(|&last| last > 1).into_iter().chain(before_restart).min();
    &rows[..last.map_or(rows.len(), |last| last + 1)]
}
