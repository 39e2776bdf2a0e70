//! The population series, a bounded number of rows at a time.

use std::ops::Range;

use hdf5::Dataset;
use ndarray::s;

use super::schema::SERIES_CHUNK;

pub const BLOCK_ROWS: usize = 64 * SERIES_CHUNK;

#[derive(Default, PartialEq)]
pub struct Rows {
    pub steps: Vec<u64>,
    /// Row after row.
    pub counts: Vec<u64>,
}

/// The first `rows` rows, in blocks.
pub fn blocks(rows: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows).step_by(BLOCK_ROWS).map(move |first| first..rows.min(first + BLOCK_ROWS))
}

impl Rows {
    pub fn read(step: &Dataset, counts: &Dataset, rows: Range<usize>) -> hdf5::Result<Self> {
        let steps = step.read_slice_1d(rows.clone())?.to_vec();
        let counts = counts.read_slice_2d(s![rows, ..])?.into_iter().collect();
        Ok(Self { steps, counts })
    }
}
