//! Datasets that grow along their first axis: making them, and reading a bounded number of rows at a time.

use std::ops::Range;

use hdf5::types::TypeDescriptor;
use hdf5::{Dataset, Extent, File, H5Type, Result};
use ndarray::s;

use super::filters::Filters;
use super::{chunk_index, filters};
use crate::store::chunks::{Element, Frame};
use crate::store::header::FORMAT_VERSION;
use crate::store::rows::{CHUNK_ROWS, Rows};

impl Rows {
    pub fn read(step: &Dataset, counts: &Dataset, rows: Range<usize>) -> Result<Self> {
        let steps = read_steps(step, rows.clone())?;
        check_index(counts, &rows)?;
        let counts = counts.read_slice_2d(s![rows, ..])?.into_iter().collect();
        Ok(Self { steps, counts })
    }
}

/// Reads from `step` or `snapshot_step`.
pub fn read_steps(list: &Dataset, rows: Range<usize>) -> Result<Vec<u64>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    check_index(list, &rows)?;
    Ok(list.read_slice_1d(rows)?.to_vec())
}

pub fn check_index(series: &Dataset, rows: &Range<usize>) -> Result<()> {
    let has_filters =
        |version| filters::are_those_of(series, &Filters::of_format(version).series());
    let is_ours = series.chunk().is_some_and(|chunk| chunk[0] == CHUNK_ROWS)
        && (1..=FORMAT_VERSION).any(has_filters);
    if is_ours { chunk_index::check(series, rows.clone(), 0..1) } else { Ok(()) }
}

pub fn growing(fixed: &[usize]) -> Vec<Extent> {
    [Extent::resizable(0)].into_iter().chain(fixed.iter().copied().map(Extent::fixed)).collect()
}

pub fn create<T: H5Type>(file: &File, name: &str, row: &[usize], filters: Filters) -> Result<()> {
    let builder = file.new_dataset::<T>().shape(growing(row)).chunk([&[CHUNK_ROWS], row].concat());
    builder.set_filters(&filters.series()).create(name).map(drop)
}

pub fn set_length(dataset: &Dataset, length: usize) -> Result<()> {
    let mut shape = dataset.shape();
    shape[0] = length;
    dataset.resize(shape)
}

/// Lengthens the first axis, and returns the first new index.
pub fn grow(dataset: &Dataset, rows: usize) -> Result<usize> {
    let first = dataset.shape()[0];
    set_length(dataset, first + rows).map(|()| first)
}

/// The dataset of one `frame` of the snapshots.
pub fn create_frames(file: &File, frame: &Frame, filters: Filters) -> Result<Dataset> {
    let builder =
        file.new_dataset_builder().empty_as(element_type(frame)).shape(growing(&frame.shape()));
    builder.chunk(frame.stored_chunk()).set_filters(&filters.compressed()).create(frame.name)
}

pub fn element_type(frame: &Frame) -> TypeDescriptor {
    match frame.element {
        Element::Species => u8::type_descriptor(),
        Element::Real => f64::type_descriptor(),
    }
}
