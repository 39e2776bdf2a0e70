//! Checking a dataset's index before HDF5 reads through it.
//!
//! The index has no checksum. Where it has lost a chunk, HDF5 returns zeros, and where it marks a
//! filter as skipped, HDF5 returns the stored bytes, both without an error.

use std::ops::Range;

use hdf5::{Dataset, Result};

use super::raw;
use crate::store::chunks::along_first_axis;

/// Fails unless the index has the chunks that hold these ranges of the `first` and `second` axes, and
/// marks none of their filters as skipped. It is only for datasets that are stored as a run stores
/// them, since another program may leave chunks out.
pub fn check(dataset: &Dataset, first: Range<usize>, second: Range<usize>) -> Result<()> {
    let chunk = dataset.chunk().ok_or("it is not in chunks")?;
    let chunk_bytes = chunk.iter().product::<usize>() * dataset.dtype()?.size();
    let starts = |range: &Range<usize>, axis: usize| {
        let side = chunk.get(axis).copied().unwrap_or(1);
        let start = if range.is_empty() { range.end } else { range.start - range.start % side };
        (start..range.end).step_by(side)
    };
    starts(&first, 0).try_for_each(|entry| {
        let mut offsets = starts(&second, 1).map(along_first_axis);
        offsets
            .try_for_each(|offset| raw::read_chunk(dataset, entry, offset, chunk_bytes).map(drop))
    })
}
