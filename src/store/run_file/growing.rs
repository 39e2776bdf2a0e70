//! Datasets that grow along their first dimension, which is that of the steps.

use std::ops::Range;

use hdf5::filters::Filter;
use hdf5::types::TypeDescriptor;
use hdf5::{Dataset, Extent, File, H5Type, Hyperslab, Result, SliceOrIndex};

use super::filters::Filters;
use super::{chunk_index, filters};
use crate::schema::{Element, Variable};
use crate::settings::header::FORMAT_VERSION;
use crate::store::rows::CHUNK_ROWS;

/// How a run stores a growing dataset: the number of steps in a chunk, and the filters.
pub struct Storage(usize, Vec<Filter>);

impl Storage {
    pub fn of_series(filters: Filters) -> Self {
        Self(CHUNK_ROWS, filters.series())
    }

    pub fn of_snapshots(filters: Filters) -> Self {
        Self(1, filters.compressed())
    }

    fn chunk(&self, variable: &Variable) -> Vec<usize> {
        [vec![self.0], variable.chunk_shape()].concat()
    }

    fn create(&self, file: &File, variable: &Variable) -> Result<Dataset> {
        let builder = file.new_dataset_builder().empty_as(element_type(variable));
        let builder = builder.shape(extents(0, &variable.shape())).chunk(self.chunk(variable));
        builder.set_filters(&self.1).create(&*variable.name)
    }

    /// Whether the `dataset` of a `variable` is stored in this way. Another program that copies the
    /// file may change the type, the chunks or the filters.
    pub fn is_used_by(&self, dataset: &Dataset, variable: &Variable) -> bool {
        let expected = hdf5::Datatype::from_descriptor(&element_type(variable));
        dataset.dtype().is_ok_and(|found| expected.is_ok_and(|expected| found == expected))
            && dataset.chunk() == Some(self.chunk(variable))
            && filters::are_those_of(dataset, &self.1)
    }
}

/// A timeline's list of steps, described as a variable with one value in each entry.
pub fn list_of_steps(name: &str) -> Variable {
    Variable::new(name, Element::U64, Vec::new())
}

pub fn create_series(file: &File, variable: &Variable, filters: Filters) -> Result<()> {
    Storage::of_series(filters).create(file, variable).map(drop)
}

pub fn create_snapshots(file: &File, variable: &Variable, filters: Filters) -> Result<Dataset> {
    Storage::of_snapshots(filters).create(file, variable)
}

pub fn element_type(variable: &Variable) -> TypeDescriptor {
    match variable.element {
        Element::U8 => u8::type_descriptor(),
        Element::U64 => u64::type_descriptor(),
        Element::I64 => i64::type_descriptor(),
        Element::F64 => f64::type_descriptor(),
    }
}

/// The extents of a dataset that has `length` entries of a fixed `shape`, and can get more.
pub fn extents(length: usize, shape: &[usize]) -> Vec<Extent> {
    [Extent::resizable(length)]
        .into_iter()
        .chain(shape.iter().copied().map(Extent::fixed))
        .collect()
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

/// Applies [`chunk_index::check`] to some `rows` of a `series`, if it is stored as a run stores it.
pub fn check_index(series: &Dataset, rows: &Range<usize>) -> Result<()> {
    let has_filters_of =
        |version| filters::are_those_of(series, &Filters::of_format(version).series());
    let is_as_written = series.chunk().is_some_and(|chunk| chunk[0] == CHUNK_ROWS)
        && (1..=FORMAT_VERSION).any(has_filters_of);
    if is_as_written { chunk_index::check(series, rows.clone(), 0..1) } else { Ok(()) }
}
