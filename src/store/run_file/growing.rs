//! Datasets that grow along their first dimension, which is that of the steps.

use std::ops::Range;

use hdf5::filters::Filter;
use hdf5::types::TypeDescriptor;
use hdf5::{Dataset, File, H5Type, Hyperslab, Result, SliceOrIndex};

use super::filters::{self, Filters};
use super::raw;
use crate::schema::{Element, Variable};
use crate::settings::header::FORMAT_VERSION;
use crate::store::rows::CHUNK_ROWS;

/// How a run stores a growing dataset: the number of steps in a chunk, and the filters.
pub struct Storage(usize, Vec<Filter>);

impl Storage {
    pub fn of_series(format_version: u32) -> Self {
        Self(CHUNK_ROWS, Filters::of_format(format_version).series())
    }

    pub fn of_snapshots(format_version: u32) -> Self {
        Self(1, Filters::of_format(format_version).compressed())
    }

    fn chunk(&self, variable: &Variable) -> Vec<usize> {
        [vec![self.0], variable.chunk_shape()].concat()
    }

    pub fn create(&self, file: &File, variable: &Variable) -> Result<Dataset> {
        let builder = file.new_dataset_builder().empty_as(element_type(variable));
        let builder = builder.shape(raw::extents(0, &variable.shape())).chunk(self.chunk(variable));
        builder.set_filters(&self.1).create(&*variable.name)
    }

    /// Whether the `dataset` of a `variable` is stored in this way. Another program that copies the
    /// file may change the type, the chunks or the filters.
    pub fn is_used_by(&self, dataset: &Dataset, variable: &Variable) -> bool {
        let expected = hdf5::Datatype::from_descriptor(&element_type(variable));
        dataset.dtype().is_ok_and(|found| expected.is_ok_and(|expected| found == expected))
            && dataset.chunk() == Some(self.chunk(variable))
            && filters::of(dataset).is_ok_and(|found| found == self.1)
    }
}

/// A timeline's list of steps, described as a variable with one value in each entry.
pub fn list_of_steps(name: &str) -> Variable {
    Variable::new(name, Element::U64, Vec::new())
}

pub fn element_type(variable: &Variable) -> TypeDescriptor {
    match variable.element {
        Element::U8 => u8::type_descriptor(),
        Element::U64 => u64::type_descriptor(),
        Element::I64 => i64::type_descriptor(),
        Element::F64 => f64::type_descriptor(),
    }
}

/// The number of entries in a `dataset`.
pub fn length(dataset: &Dataset) -> usize {
    dataset.shape()[0]
}

pub fn set_length(dataset: &Dataset, length: usize) -> Result<()> {
    let mut shape = dataset.shape();
    shape[0] = length;
    dataset.resize(shape)
}

/// Makes room for `count` more entries, and returns the index of the first.
pub fn grow(dataset: &Dataset, count: usize) -> Result<usize> {
    let first = length(dataset);
    set_length(dataset, first + count).map(|()| first)
}

/// Selects these `ranges` of the dimensions that follow the `first`.
pub fn slab(
    first: impl Into<SliceOrIndex>,
    ranges: impl IntoIterator<Item = Range<usize>>,
) -> Hyperslab {
    Vec::from_iter([first.into()].into_iter().chain(ranges.into_iter().map(Into::into))).into()
}

pub fn append_steps(list: &Dataset, steps: &[u64]) -> Result<()> {
    if steps.is_empty() {
        return Ok(());
    }
    let first = grow(list, steps.len())?;
    list.write_slice(steps, first..)
}

pub fn read_steps(list: &Dataset, rows: Range<usize>) -> Result<Vec<u64>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    check_index(list, &rows)?;
    Ok(list.read_slice_1d(rows)?.to_vec())
}

/// Fails unless the chunk index of a `series` has the chunks of these `rows`, and marks none of their
/// filters as skipped.
///
/// The index has no checksum. Where it has lost a chunk, HDF5 returns zeros, and where it marks a
/// filter as skipped, HDF5 returns the stored bytes, both without an error. Only a series that is
/// stored as a run stores it is checked, since another program may leave chunks out.
pub fn check_index(series: &Dataset, rows: &Range<usize>) -> Result<()> {
    let found = filters::of(series).ok();
    let has_filters_of = |version| found == Some(Filters::of_format(version).series());
    let has_our_filters = (1..=FORMAT_VERSION).any(has_filters_of);
    let chunk = series.chunk().filter(|chunk| chunk[0] == CHUNK_ROWS && has_our_filters);
    let Some(chunk) = chunk else { return Ok(()) };
    let bytes = chunk.iter().product::<usize>() * series.dtype()?.size();
    let mut firsts = (rows.start - rows.start % CHUNK_ROWS..rows.end).step_by(CHUNK_ROWS);
    firsts.try_for_each(|first| raw::read_chunk(series, first, Default::default(), bytes).map(drop))
}
