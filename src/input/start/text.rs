//! A lattice as a table of text.

use std::io::Read;

use super::cut::Cut;
use super::layout::Layout;
use super::{LONGEST_SIDE, Legend, Notes, Visit, check_sides};
use crate::input::lines::Lines;
use crate::input::table::{self, SEPARATORS};
use crate::input::{Place, shown};

/// Enough for a row of the longest side, as `numpy.savetxt` writes it.
const LONGEST_LINE: usize = 32 * LONGEST_SIDE;

/// The layout is told from so many lines, or from fewer if they are long.
const SAMPLE_LINES: [usize; 2] = [24, 400];
const SAMPLE_BYTES: usize = 1 << 20;
const MOST_SAMPLE_BYTES: usize = 8 << 20;

pub fn read(source: impl Read, legend: &Legend, visit: Visit) -> Notes {
    let (mut lines, mut sample, mut bytes) = (Lines::new(source, LONGEST_LINE), Vec::new(), 0);
    while sample.len() < 2
        || (sample.len() < SAMPLE_LINES[0] && bytes < MOST_SAMPLE_BYTES)
        || (sample.len() < SAMPLE_LINES[1] && bytes < SAMPLE_BYTES)
    {
        let Some(line) = lines.next()? else { break };
        if let Some(text) = content(&line.text)? {
            bytes += text.len();
            sample.push((line.number, text.to_owned()));
        }
    }
    check_sides(sample.len(), 1)?;
    let layout = Layout::of(&sample, legend);
    let mut rows = Rows { layout, legend, first: None, height: 0, cells: Vec::new(), visit };
    sample.into_iter().try_for_each(|(number, text)| rows.add(number, &text))?;
    while let Some(line) = lines.next()? {
        content(&line.text)?.map_or(Ok(()), |text| rows.add(line.number, text))?;
    }
    check_sides(rows.height, 1).map(|()| rows.layout.notes)
}

/// Without its comment, unless that leaves nothing.
fn content(line: &str) -> Result<Option<&str>, String> {
    if line.len() > LONGEST_SIDE {
        // Counted before the line is cut, which takes memory for every cell.
        let gaps = SEPARATORS.map(|own| memchr::memchr_iter(own as u8, line.as_bytes()).count());
        let words = line.split_whitespace().count();
        let cells = match gaps.into_iter().max().unwrap_or(0) {
            0 if words == 1 => line.matches(|own| own != '\u{fe0f}').count(),
            gaps => gaps.max(words).saturating_sub(1),
        };
        check_sides(cells, 1)?;
    }
    let line = table::without_comment(line.split(" #").next().unwrap_or(line));
    Ok(Some(line).filter(|line| !line.trim_matches(' ').is_empty()))
}

struct Rows<'a> {
    layout: Layout,
    legend: &'a Legend,
    /// The first row's line, and its cells.
    first: Option<(usize, usize)>,
    height: usize,
    cells: Vec<u8>,
    visit: Visit<'a>,
}

impl Rows<'_> {
    fn add(&mut self, line: usize, text: &str) -> Result<(), String> {
        if line < self.layout.first_line
            || !(self.take_bytes(text) || self.take_cells(line, text)?)
        {
            return Ok(());
        }
        let (found, skipped) = (self.cells.len(), self.layout.skipped);
        let (first, width) = *self.first.get_or_insert((line, found));
        if found != width {
            return Err(format!(
                "{}: this row has {found} cells, but line {first} has {width}; make all rows as \
                 long, with . for an empty cell and # before a title",
                Place { line, column: skipped + found.min(width) + 1 }
            ));
        }
        self.height += 1;
        check_sides(width, self.height)?;
        (self.visit)(&self.cells);
        Ok(())
    }

    /// The quick way, for a line that has nothing but symbols of one byte.
    fn take_bytes(&mut self, text: &str) -> bool {
        let (Layout { cut, skipped, margin, .. }, bytes) = (&self.layout, text.as_bytes());
        let is_regular = match *cut {
            Cut::Together => true,
            Cut::At(separator) => {
                bytes.len() % 2 == 1 && bytes.chunks_exact(2).all(|pair| pair[1] == separator as u8)
            }
        };
        if !is_regular || skipped + margin > 0 {
            return false;
        }
        let symbols = bytes.iter().step_by(if *cut == Cut::Together { 1 } else { 2 });
        self.cells.clear();
        self.cells.extend(symbols.map(|&byte| self.legend.byte(byte).unwrap_or(u8::MAX)));
        !self.cells.contains(&u8::MAX)
    }

    /// Returns whether the line is a row.
    fn take_cells(&mut self, line: usize, text: &str) -> Result<bool, String> {
        let Layout { cut, skipped, margin, has_blank_rows, .. } = self.layout;
        let mut cells = cut.cells(text);
        let is_blank = cells.iter().all(|cell| cell.is_empty());
        let is_as_wide = self.first.is_none_or(|(_, width)| cells.len() == skipped + width);
        if is_blank && !(has_blank_rows && is_as_wide && cells.len() > 1) {
            return Ok(false);
        }
        (0..margin).for_each(|_| drop(cells.pop_if(|cell| cell.is_empty())));
        self.cells.clear();
        for (index, cell) in cells.iter().enumerate() {
            let is_label = index == 0 && cell.parse::<u32>().is_ok();
            match self.legend.cell(cell, cut.separator()) {
                _ if index < skipped && (cell.is_empty() || is_label) => {}
                Some(species) => self.cells.push(species),
                None => {
                    let cause = match table::number(cell, cut.separator()) {
                        Some(_) => self.legend.refuse_number(),
                        None => format!(
                            "is no known symbol; {}, and . or 0 for an empty cell",
                            self.legend.advice()
                        ),
                    };
                    return Err(format!(
                        "{}: {} {cause}",
                        Place { line, column: index + 1 },
                        shown(cell)
                    ));
                }
            }
        }
        Ok(true)
    }
}
