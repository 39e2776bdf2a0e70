//! Rows of the series, and the blocks in which they are read and written.

use std::ops::Range;

use crate::models::Description;
use crate::schema::{self, BySeries, Series, Timeline};
use crate::settings::Header;

/// The number of rows in an HDF5 chunk of a series.
pub const CHUNK_ROWS: usize = 256;

/// The last step of each series in a file, and that of its last snapshot.
#[derive(Default, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct LastSteps {
    pub rows: BySeries<Option<u64>>,
    pub snapshot: Option<u64>,
}

/// Consecutive rows of a series.
#[derive(Default, PartialEq)]
pub struct Rows {
    pub steps: Vec<u64>,
    /// Row after row: the counts, or the bits of the f64 values of measures and samples.
    pub words: Vec<u64>,
}

impl Series {
    /// The number of rows that are handled at once, and that a record of a checkpoint holds. A row
    /// of measures may be hundreds of times as long as a row of counts.
    pub(super) fn block_rows(self) -> usize {
        if self == Self::Counts { 64 * CHUNK_ROWS } else { CHUNK_ROWS }
    }

    pub(super) fn blocks(self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        pieces(rows, self.block_rows())
    }
}

/// The series of the run with this `header`, as [`schema::series`] lists them.
pub fn series_of(header: &Header, species: &[String]) -> Vec<Timeline> {
    schema::series(header.format_version, species, header.measures(species.len()))
}

pub fn species_names(description: &Description) -> Vec<String> {
    description.species.iter().map(|species| species.name.clone()).collect()
}

/// Cuts a `range` into pieces of `length`, of which the last may be shorter.
pub fn pieces(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(length).map(move |first| first..range.end.min(first + length))
}
