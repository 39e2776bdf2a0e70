//! Turns a text table's lines into rows of cells, once its layout is known.

use super::delimiter::Delimiter;
use super::esri::EsriHeader;
use super::frames::{Frames, second_frame};
use super::layout::TableLayout;
use super::{Legend, Notes, Visit, check_sides};
use crate::input::{Place, shown, table};

/// Takes a table's lines one at a time, and visits each row of the lattice.
pub struct RowReader<'a> {
    layout: TableLayout,
    legend: &'a Legend,
    esri: Option<&'a EsriHeader>,
    visit: Visit<'a>,
    pub frames: Frames,
    /// The first row's line number and width.
    first: Option<(usize, usize)>,
    /// The number of rows visited so far.
    height: usize,
    /// The states of the latest line.
    cells: Vec<u8>,
    /// The cells of an ESRI grid that do not fill a row yet.
    pending: Vec<u8>,
    /// The latest number in the index column.
    label: Option<u32>,
    /// The line of a step count or a repeated title below the rows, and the error to give if the
    /// file ends there. If another row follows, the line began a second frame.
    caption: Option<(usize, String)>,
    /// Whether any short row so far has had a digit.
    has_digits: bool,
    /// The line and the text of the latest row, if it is a bare number and the first row with a
    /// digit. It may be a step count.
    number: Option<(usize, String)>,
}

impl<'a> RowReader<'a> {
    pub fn new(
        layout: TableLayout,
        legend: &'a Legend,
        esri: Option<&'a EsriHeader>,
        visit: Visit<'a>,
    ) -> Self {
        Self {
            layout,
            legend,
            esri,
            visit,
            frames: Frames::default(),
            first: None,
            height: 0,
            cells: Vec::new(),
            pending: Vec::new(),
            label: None,
            caption: None,
            has_digits: false,
            number: None,
        }
    }

    /// Takes the next line, which has no comment and is not empty.
    pub fn add(&mut self, line: usize, text: &str) -> Result<(), String> {
        if line < self.layout.first_line {
            return Ok(());
        }
        if let Some((caption, _)) = self.caption {
            let is_blank = self.layout.delimiter.cells(text).iter().all(|cell| cell.is_empty());
            return if is_blank { Ok(()) } else { Err(second_frame(caption)) };
        }
        if self.layout.header.as_deref() == Some(text) {
            return Err(second_frame(line));
        }
        let Err(refusal) = self.take(line, text) else { return Ok(()) };
        let is_count = self.is_step_count(text);
        match &self.number {
            Some((first, number))
                if self.height == 1
                    && !is_count
                    && self.first.is_some_and(|(_, width)| width == 1) =>
            {
                return Err(table::refuse_step_count(*first, number));
            }
            _ if is_count && self.height == 0 => return Err(table::refuse_step_count(line, text)),
            _ if is_count => self.caption = Some((line, table::refuse_step_count(line, text))),
            _ if self.height > 0 && self.layout.repeats_title(text) => {
                self.caption = Some((line, refusal))
            }
            _ => return Err(refusal),
        }
        Ok(())
    }

    /// Makes the checks that need the whole table, and returns the notes.
    pub fn finish(mut self) -> Notes {
        if let Some((_, refusal)) = self.caption {
            return Err(refusal);
        }
        if let Some(header) = self.esri {
            return header.check_size(self.height, self.pending.len()).map(|()| self.layout.notes);
        }
        check_sides(self.height, 1)?;
        let (height, width) = (self.height, self.first.map_or(0, |(_, width)| width));
        if let Some(blocks) = self.frames.even_blocks() {
            let is_whole = height.is_multiple_of(blocks.height);
            let may_be_frames = match blocks.is_same_heading {
                Some(true) => true,
                // Blocks that are wider than tall, each with a different heading, are the bands of
                // one drawing.
                Some(false) => blocks.height >= width,
                // Stacked frames make a tall world. In a wide world, the gap is more likely a stray
                // line.
                None => height > width,
            };
            if is_whole && may_be_frames {
                return Err(blocks.refusal());
            }
            let is_doubtful = is_whole || blocks.height == width || height > 2 * blocks.height;
            self.layout.notes.extend(is_doubtful.then(|| blocks.note()));
        }
        let is_two_dimensional = |_: &_| height > 1 && width > 1;
        self.layout.notes.extend(self.number.filter(is_two_dimensional).map(|(line, _)| {
            format!("line {line} alone has digits, and is read as a row; if it is a step count, remove it")
        }));
        Ok(self.layout.notes)
    }

    /// Whether a line that failed as a row is a step count. Among digits that are run together, a
    /// number is as likely a mistyped row.
    fn is_step_count(&self, text: &str) -> bool {
        let is_like_rows = match self.layout.delimiter {
            Delimiter::None => {
                let could_be_row = self.first.is_some_and(|(_, width)| text.len() == width)
                    || text.bytes().all(|byte| self.legend.byte(byte).is_some());
                (self.has_digits && could_be_row) || self.height == 0
            }
            Delimiter::At(separator) => self.layout.width == 1 || text.starts_with(separator),
        };
        table::names_a_step(text) || (table::is_step_count(text) && !is_like_rows)
    }

    /// Parses a line as a row, checks its width, and visits it.
    fn take(&mut self, line: usize, text: &str) -> Result<(), String> {
        if !(self.take_bytes(text) || self.take_cells(line, text)?) {
            return Ok(());
        }
        if let Some(header) = self.esri {
            return self.take_wrapped(line, header.columns);
        }
        let (found, skipped) = (self.cells.len(), self.layout.skipped);
        let (first, width) = *self.first.get_or_insert((line, found));
        if found != width {
            let or = if table::is_step_count(text) { "a title or a step count" } else { "a title" };
            return Err(format!(
                "{}: this row has {found} cells, but line {first} has {width}; make all rows \
                 equally long, with . for an empty cell and # before {or}",
                Place { line, column: skipped + found.min(width) + 1 }
            ));
        }
        self.frames.row(line)?;
        self.height += 1;
        check_sides(width, self.height)?;
        self.number = None;
        if !self.has_digits && text.len() <= table::LONGEST_STEP_COUNT {
            self.has_digits = text.contains(|symbol: char| symbol.is_ascii_digit());
            self.number = text.trim().parse::<u64>().is_ok().then(|| (line, text.to_owned()));
        }
        (self.visit)(&self.cells);
        Ok(())
    }

    /// Appends a line's cells to the pending cells of an ESRI grid, and visits the rows that are
    /// complete.
    fn take_wrapped(&mut self, line: usize, width: usize) -> Result<(), String> {
        self.frames.row(line)?;
        self.first.get_or_insert((line, width));
        self.pending.append(&mut self.cells);
        let rows = self.pending.len() / width;
        self.pending.chunks_exact(width).for_each(&mut *self.visit);
        self.pending.drain(..rows * width);
        self.height += rows;
        Ok(())
    }

    /// Refuses an index that does not rise. The layout has checked only the lines of the sample.
    fn check_label(&mut self, line: usize, label: u32) -> Result<(), String> {
        match self.label.replace(label) {
            Some(above) if label <= above => Err(format!(
                "line {line}: its first column goes from {above} to {label}, as in a second frame \
                 or a list with a line for each cell; keep one frame, with a line for each row"
            )),
            _ => Ok(()),
        }
    }

    /// The fast path, which fills `cells` from a line whose symbols are all one byte long. Returns
    /// false for any other line.
    fn take_bytes(&mut self, text: &str) -> bool {
        let (TableLayout { delimiter, skipped, margin, .. }, bytes) =
            (&self.layout, text.as_bytes());
        let is_regular = match *delimiter {
            Delimiter::None => true,
            Delimiter::At(separator) => {
                bytes.len() % 2 == 1 && bytes.chunks_exact(2).all(|pair| pair[1] == separator as u8)
            }
        };
        if !is_regular || skipped + margin > 0 {
            return false;
        }
        let symbols = bytes.iter().step_by(if *delimiter == Delimiter::None { 1 } else { 2 });
        self.cells.clear();
        const UNKNOWN: u8 = 128;
        self.cells.extend(symbols.map(|&byte| self.legend.byte(byte).unwrap_or(UNKNOWN)));
        !self.cells.contains(&UNKNOWN)
    }

    /// Whether a number between spaces would also pass for several cells.
    fn may_be_run_together(&self, number: &str) -> bool {
        let is_cell = |byte: u8| byte.is_ascii_digit() && self.legend.byte(byte).is_some();
        self.layout.delimiter == Delimiter::At(' ')
            && self.esri.is_none()
            && number.bytes().all(is_cell)
    }

    /// The general path, which splits the line and fills `cells`. Returns false for a blank line
    /// that is not a row.
    fn take_cells(&mut self, line: usize, text: &str) -> Result<bool, String> {
        let TableLayout { delimiter, skipped, margin, has_blank_rows, .. } = self.layout;
        let mut cells = delimiter.cells(text);
        let is_blank = cells.iter().all(|cell| cell.is_empty());
        let is_as_wide = self.first.is_none_or(|(_, width)| cells.len() == skipped + width);
        if is_blank && !(has_blank_rows && is_as_wide && cells.len() > 1) {
            return Ok(false);
        }
        cells.truncate(table::used_width(&cells).max(cells.len().saturating_sub(margin)));
        let label = cells.get(0).filter(|_| self.layout.has_index);
        if let Some(label) = label.and_then(|cell| cell.parse().ok()) {
            self.check_label(line, label)?;
        }
        self.cells.clear();
        for (index, cell) in cells.iter().enumerate() {
            let is_label = index == 0 && cell.parse::<u32>().is_ok();
            match self.legend.cell(cell, delimiter.separator()) {
                _ if index < skipped && (cell.is_empty() || is_label) => {}
                Some(species) => self.cells.push(species),
                None => {
                    let cause = match table::number(cell, delimiter.separator()) {
                        Some(_) if self.may_be_run_together(cell) => format!(
                            "{}; if each digit is a cell, remove the spaces",
                            self.legend.refuse_number()
                        ),
                        Some(_) => self.legend.refuse_number(),
                        None => format!(
                            "is not a known symbol; {}{}",
                            self.legend.advice(),
                            self.legend.advice_on_empty_cells()
                        ),
                    };
                    let at = Place { line, column: index + 1 };
                    return Err(format!("{at}: {} {cause}", shown(cell)));
                }
            }
        }
        Ok(true)
    }
}
