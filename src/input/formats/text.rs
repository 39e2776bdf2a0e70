//! Reads a lattice from a text table.
//!
//! The table's layout is inferred from a sample of its first lines. Then the sample and all further
//! lines are turned into rows, one at a time.

use std::io::Read;

use super::esri::EsriHeader;
use super::frames::Comments;
use super::layout::TableLayout;
use super::rows::RowReader;
use super::{LONGEST_SIDE, Legend, Notes, Visit, check_sides};
use crate::input::lines::Lines;
use crate::input::table::{self, SEPARATORS};

/// The limit on a line's bytes. It fits a row of the longest side, as `numpy.savetxt` writes it.
const LONGEST_LINE: usize = 32 * LONGEST_SIDE;

/// The layout is inferred from 400 lines, or 24 if they are long, or fewer if they are very long.
const SAMPLE_LINES: [usize; 2] = [24, 400];
const SAMPLE_BYTES: usize = 1 << 20;
const MOST_SAMPLE_BYTES: usize = 8 << 20;

/// The sample from which the layout is inferred.
#[derive(Default)]
struct FirstLines {
    /// The lines that are not blank, with their numbers and without comments.
    lines: Vec<(usize, String)>,
    /// The comments above each of the lines.
    comments: Vec<Comments>,
    /// The last comment above the first line, where `numpy.savetxt` writes a header.
    comment: String,
    /// Whether the sample reaches the end of the file.
    is_whole: bool,
}

pub fn read(source: impl Read, legend: &Legend, visit: Visit) -> Notes {
    legend.check_names()?;
    let mut lines = Lines::new(source, LONGEST_LINE);
    let mut sample = FirstLines::read(&mut lines)?;
    read_rows(&sample, &mut lines, legend, visit).map_err(|cause| {
        // In a short file, a step count at the end upsets the layout, and a sound row gets the blame.
        let last = sample.lines.pop_if(|(_, text)| sample.is_whole && table::is_step_count(text));
        let is_among_numbers =
            sample.lines.last().is_some_and(|(_, text)| table::is_step_count(text));
        let reads_without_it = || {
            read_rows(&sample, &mut Lines::new(std::io::empty(), 0), legend, &mut |_| ()).is_ok()
        };
        match last.filter(|(_, text)| !is_among_numbers && text.starts_with(char::is_alphanumeric))
        {
            Some((line, text)) if reads_without_it() => table::refuse_step_count(line, &text),
            _ => cause,
        }
    })
}

impl FirstLines {
    fn read(lines: &mut Lines<impl Read>) -> Result<Self, String> {
        let (mut sample, mut bytes, mut comments) = (Self::default(), 0, Comments::default());
        while sample.lines.len() < 2
            || (sample.lines.len() < SAMPLE_LINES[0] && bytes < MOST_SAMPLE_BYTES)
            || (sample.lines.len() < SAMPLE_LINES[1] && bytes < SAMPLE_BYTES)
        {
            let Some(line) = lines.next()? else {
                sample.is_whole = true;
                break;
            };
            if let Some(text) = content(&line.text) {
                bytes += text.len();
                let is_esri =
                    text.len() > LONGEST_SIDE && EsriHeader::find(&sample.lines)?.is_some();
                for piece in pieces(text, is_esri)? {
                    sample.lines.push((line.number, piece.to_owned()));
                    sample.comments.push(std::mem::take(&mut comments));
                }
                continue;
            }
            comments.add(line.number, &line.text);
            let is_header =
                line.text.contains(char::is_alphabetic) && !table::names_a_step(&line.text);
            if sample.lines.is_empty() && is_header {
                sample.comment = line.text.chars().take(200).collect();
            }
        }
        Ok(sample)
    }
}

/// Infers the layout from the `sample`, and visits the rows of the sample and of the remaining
/// `lines`.
fn read_rows(
    sample: &FirstLines,
    lines: &mut Lines<impl Read>,
    legend: &Legend,
    visit: Visit,
) -> Notes {
    let esri = EsriHeader::find(&sample.lines)?;
    let below = &sample.lines[esri.as_ref().map_or(0, |header| header.lines)..];
    check_sides(below.len(), 1)?;
    let with_no_data = esri.as_ref().map(|header| legend.with_no_data(header.no_data));
    let legend = with_no_data.as_ref().unwrap_or(legend);
    let layout = match &esri {
        Some(esri) => TableLayout::of_esri(&sample.lines, esri, legend),
        None => TableLayout::of(below, &sample.comment, legend)?,
    };
    let mut rows = RowReader::new(layout, legend, esri.as_ref(), visit);
    for ((number, text), comments) in sample.lines.iter().zip(&sample.comments) {
        // Comments above a header apply to the row below it.
        if *comments != Comments::default() {
            rows.frames.comments = comments.clone();
        }
        rows.add(*number, text)?;
    }
    while let Some(line) = lines.next()? {
        match content(&line.text) {
            Some(text) => {
                pieces(text, esri.is_some())?.try_for_each(|piece| rows.add(line.number, piece))?
            }
            None => rows.frames.comments.add(line.number, &line.text),
        }
    }
    rows.finish()
}

/// The line without its comment, or `None` if that leaves nothing.
fn content(line: &str) -> Option<&str> {
    let line = table::without_comment(line.split(" #").next().unwrap_or(line));
    Some(line).filter(|line| !line.trim_matches(' ').is_empty())
}

/// The line as pieces that are safe to split into cells, which takes memory for each cell. A line
/// with more cells than a row may have is refused. An ESRI grid may have all its rows in one line,
/// so it is broken at spaces instead.
fn pieces(line: &str, is_esri: bool) -> Result<impl Iterator<Item = &str>, String> {
    let mut rest = Some(line);
    let pieces = std::iter::from_fn(move || {
        let text = rest.take()?;
        let beyond = text.as_bytes().get(LONGEST_SIDE..).filter(|_| is_esri);
        let Some(gap) = beyond.and_then(|bytes| memchr::memchr(b' ', bytes)) else {
            return Some(text);
        };
        let (piece, others) = text.split_at(LONGEST_SIDE + gap);
        rest = Some(others.trim_start_matches(' ')).filter(|others| !others.is_empty());
        Some(piece)
    });
    pieces.clone().try_for_each(check_length).map(|()| pieces)
}

/// Refuses a line with too many cells, by an estimate that needs no splitting.
fn check_length(line: &str) -> Result<(), String> {
    if line.len() <= LONGEST_SIDE {
        return Ok(());
    }
    let gaps = SEPARATORS.map(|gap| memchr::memchr_iter(gap as u8, line.as_bytes()).count());
    let words = line.split_whitespace().count();
    let cells = match gaps.into_iter().max().unwrap_or(0) {
        0 if words == 1 => line.matches(|symbol| symbol != '\u{fe0f}').count(),
        gaps => gaps.max(words).saturating_sub(1),
    };
    check_sides(cells, 1)
}
