//! Tells the title or the header above a text table from a first row with a mistake in it.

use std::collections::HashSet;

use super::Legend;
use super::delimiter::{Delimiter, SplitLine};
use crate::input::table;

/// The number of `lines` that are a title or a header, above rows of `width` cells.
pub fn count(lines: &[SplitLine], delimiter: Delimiter, width: usize, legend: &Legend) -> usize {
    let known = |cell: &str| legend.cell(cell, delimiter.separator());
    let is_name =
        |cell: &str| cell.len() > 1 && cell.bytes().all(|byte| byte.is_ascii_alphabetic());
    let mut count = 0;
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_blank()) {
        let is_word = |cell: &&str| {
            known(cell).is_none() && !cell.starts_with(|symbol: char| symbol.is_ascii_digit())
        };
        let (written, words) = (line.written().count(), line.written().filter(is_word).count());
        let rest = &lines[index + 1..];
        let below = || rest.iter().flat_map(SplitLine::written);
        let names_the_game = line.written().map(known).eq(every_species(legend))
            && line.written().all(is_name)
            && below().any(|cell| known(cell) > Some(0))
            && !below().any(|cell| {
                cell.chars().filter(|symbol| symbol.is_alphabetic()).count() > 1
                    && !table::is_missing(cell)
            });
        let is_underline = count > 0
            && line.text.trim().chars().all(|symbol| "-=_".contains(symbol))
            && !below().any(|cell| cell == "-" || cell == "_");
        // A line as wide as the rows, with any symbol in it, is a row.
        let is_wordy = match line.cells.len() == width {
            true => {
                words == written && delimiter != Delimiter::None && !has_unknown_symbols(line, rest)
            }
            false => words > 0 && 3 * words >= written,
        };
        let is_title = is_wordy
            && !is_numbers(line, delimiter)
            && !is_row_with_other_delimiter(line, width, legend);
        if !(is_title || names_the_game || is_underline) || rest.is_empty() {
            break;
        }
        count = index + 1;
    }
    count
}

/// The states of a line that lists each species once and in order, as "Rock paper scissors" does.
fn every_species(legend: &Legend) -> impl Iterator<Item = Option<u8>> {
    (1..=legend.species.len() as u8).map(Some)
}

fn is_numbers(line: &SplitLine, delimiter: Delimiter) -> bool {
    line.written().all(|cell| table::number(cell, delimiter.separator()).is_some())
}

/// Whether a line of unknown words looks like a row. A row's symbols repeat or leave gaps, whereas
/// a header has a different name for each column.
fn has_unknown_symbols(line: &SplitLine, below: &[SplitLine]) -> bool {
    let is_rule = |cell: &str| cell.len() > 1 && cell.chars().all(|symbol| "-=_:".contains(symbol));
    let (written, distinct) =
        (line.written().count(), HashSet::<&str>::from_iter(line.written()).len());
    let fills_a_gap = |row: &SplitLine| {
        let mut pairs = line.cells.iter().zip(&row.cells).skip(1);
        pairs.any(|(cell, under)| cell.is_empty() && !under.is_empty())
    };
    (written > distinct && 2 * distinct <= written + 1 && !line.written().all(is_rule))
        || (line.written().all(|cell| cell.chars().count() == 1) && below.iter().any(fills_a_gap))
}

/// Whether the line would be a row if it were split at another separator than the table's, or into
/// single characters.
fn is_row_with_other_delimiter(line: &SplitLine, width: usize, legend: &Legend) -> bool {
    [Delimiter::At(table::separator_of(line.text)), Delimiter::None].into_iter().any(|delimiter| {
        let cells = delimiter.cells(line.text);
        let species = || cells.iter().map(|cell| legend.cell(cell, delimiter.separator()));
        // RPS, or Rock paper scissors, may well be a title.
        let is_as_wide = cells.len() == width && cells.iter().all(|cell| cell.chars().count() == 1);
        let names_the_game = species().eq(every_species(legend));
        let is_separated = delimiter != Delimiter::None
            && cells.iter().filter(|cell| !cell.is_empty()).count() > 1;
        (is_as_wide || (is_separated && !names_the_game))
            && species().all(|state| state.is_some())
            && species().any(|state| state > Some(0))
    })
}
