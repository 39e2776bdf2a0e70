//! Detects a table in long format, which has a line of coordinates and a state for each cell.
//!
//! Such a table is refused, since it says neither which way its axes run nor how large its world
//! is.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::Legend;
use super::delimiter::{Delimiter, SplitLine};
use crate::input::table;

/// The widths of a table in long format: two coordinates and a state, and perhaps an index and a
/// time.
pub const COLUMNS: RangeInclusive<usize> = 3..=5;

/// A header that names the axes identifies the format with up to this many columns.
const MOST_NAMED_COLUMNS: usize = 7;

/// The usual names of a pair of coordinates, in lower case.
const AXES: [[&str; 2]; 7] = [
    ["x", "y"],
    ["i", "j"],
    ["row", "col"],
    ["row", "column"],
    ["ix", "iy"],
    ["var1", "var2"],
    ["level_0", "level_1"],
];

fn refusal(evidence: &str) -> String {
    format!(
        "it looks like a list with a line for each cell, since {evidence}; pivot it to a line for \
         each row of the world"
    )
}

/// Whether a header names two axes, and has a name for each of `width` columns or for all but an
/// index.
fn names_axes(header: &str, width: usize) -> bool {
    let header = header.trim_start_matches(['#', ' ']);
    let separator = table::separator_of(header);
    let cells = table::cells(header, separator);
    let names = Vec::from_iter(
        cells.iter().filter(|cell| !cell.is_empty()).map(|cell| cell.to_lowercase()),
    );
    // Between spaces, two names that are not adjacent are more likely words of a title.
    let mut groups = names.windows(if separator == ' ' { 2 } else { names.len().max(1) });
    let has_axes = |group: &[String]| {
        AXES.iter().any(|axes| axes.iter().all(|name| group.iter().any(|cell| cell == name)))
    };
    (width.max(4) - 1..=width).contains(&names.len()) && groups.any(has_axes)
}

/// Refuses a text table whose `header` or whose `rows` show the long format.
pub fn check_text(
    header: &str,
    rows: &[SplitLine],
    delimiter: Delimiter,
    legend: &Legend,
) -> Result<(), String> {
    // Numbers beyond the species may have passed for symbols that are run together.
    let separator = if let Delimiter::At(separator) = delimiter { separator } else { ' ' };
    let mut split_rows = Vec::new();
    for row in rows.iter().filter(|row| !row.is_blank()) {
        let mut cells = table::cells(row.text, separator);
        cells.truncate(table::used_width(&cells));
        if cells.len() > MOST_NAMED_COLUMNS {
            return Ok(());
        }
        split_rows.push(cells);
    }
    let width = split_rows.iter().map(|cells| cells.len()).max().unwrap_or(0);
    let Some(top) = split_rows.first().filter(|_| width >= *COLUMNS.start()) else { return Ok(()) };
    // A header with a known symbol in it has been taken for a row.
    let has_words = top.iter().any(|cell| legend.cell(cell, separator).is_none());
    if names_axes(header, width) || (has_words && names_axes(&Vec::from_iter(top).join(","), width))
    {
        return Err(refusal("its header names two coordinates"));
    }
    let labels = Vec::from_iter(top.iter().filter(|cell| !cell.is_empty()));
    let is_numbered = table::counts_up(&labels);
    let numbers = split_rows[usize::from(is_numbered)..].iter().map(|cells| {
        (0..width).map(|n| coordinate(table::number(cells.get(n)?, separator)?)).collect()
    });
    // A header has no number above an index.
    let index = split_rows[usize::from(is_numbered && labels.len() < width)..].iter();
    let index = Vec::from_iter(index.map(|cells| cells.get(0).unwrap_or_default()));
    check(&Vec::from_iter(numbers), table::counts_up(&index))
}

/// The number as a coordinate, if it is whole and not negative.
pub fn coordinate(number: f64) -> Option<u32> {
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}

/// Refuses `rows` in which two neighbouring columns are coordinates. A cell is `None` if it is not
/// a whole number.
pub fn check(rows: &[Vec<Option<u32>>], has_index: bool) -> Result<(), String> {
    let width = rows.first().map_or(0, Vec::len);
    if !COLUMNS.contains(&width) {
        return Ok(());
    }
    let first = usize::from(has_index);
    for column in (first..width - 1).filter(|_| width - first >= 3) {
        let pairs = rows.iter().map(|row| Some([row[column]?, row[column + 1]?]));
        let pairs: Option<Vec<_>> = pairs.collect();
        if pairs.is_some_and(|pairs| are_coordinates(&pairs, width - first)) {
            let refusal =
                refusal(&format!("columns {} and {} run like coordinates", column + 1, column + 2));
            return Err(format!(
                "{refusal}, or if it is a narrow world, write it as text with its species' names"
            ));
        }
    }
    Ok(())
}

/// Whether the `pairs` are distinct, and either sorted or a complete grid. The fewer the rows, the
/// more order it takes to tell them from a narrow world.
fn are_coordinates(pairs: &[[u32; 2]], width: usize) -> bool {
    let values = |axis: usize| HashSet::<u32>::from_iter(pairs.iter().map(|pair| pair[axis])).len();
    let are_distinct = HashSet::<&[u32; 2]>::from_iter(pairs).len() == pairs.len();
    let is_complete = values(0) * values(1) == pairs.len() && values(0).min(values(1)) > 1;
    let is_sorted = pairs.is_sorted() || pairs.is_sorted_by_key(|&[a, b]| [b, a]);
    let least_rows = match (is_sorted, is_complete) {
        (true, true) if width == 3 => 4,
        (true, false) if width == 3 => 6,
        (false, false) => return false,
        _ => 9,
    };
    are_distinct && pairs.len() >= least_rows
}
