//! Dimension scales, which give `xarray` and other netCDF readers the names of the axes.
//!
//! A scale is a dataset that labels an axis of other datasets. Four attributes link them, as HDF5's
//! Dimension Scale Specification lays down. The library's calls for those live in `libhdf5_hl`, which
//! the `hdf5` crate does not link.

use std::ops::Range;

use hdf5::filters::Filter;
use hdf5::types::VarLenArray;
use hdf5::{Dataset, File, H5Type, LocationType, ObjectReference1, ReferencedObject, Result};
use ndarray::Array1;

use super::attributes::hdf5_text;
use super::filters::Filters;
use crate::schema::{CHARACTER, Dimension, Labels};
use crate::store::rows::pieces;

/// The number of [`Labels::Indices`] in a chunk of a scale.
const INDICES_PER_CHUNK: usize = 1 << 16;

/// The ranges in which the indices of a `dimension` are written and read.
pub fn index_blocks(dimension: &Dimension) -> impl Iterator<Item = Range<usize>> {
    pieces(0..dimension.length, INDICES_PER_CHUNK)
}

/// Creates the scale of each of the `dimensions` that the file does not have yet.
///
/// If `shuffles_indices`, indices pass through HDF5's shuffle filter, which makes them tiny. The root
/// of a run in parts then writes little besides its own band.
pub fn create_missing(
    file: &File,
    dimensions: &[Dimension],
    filters: Filters,
    shuffles_indices: bool,
) -> Result<()> {
    for dimension in dimensions.iter().filter(|dimension| !file.link_exists(dimension.name)) {
        let Dimension { name, length, .. } = *dimension;
        let create = |chunk: usize, is_shuffled: bool| {
            let shuffle = is_shuffled.then_some(Filter::Shuffle);
            let filters = Vec::from_iter(shuffle.into_iter().chain(filters.compressed()));
            let builder = file.new_dataset::<i64>().shape(length).chunk(chunk);
            builder.obj_track_times(false).set_filters(&filters).create(name)
        };
        match &dimension.labels {
            Labels::Texts(texts) => create_of_texts(file, name, texts)?,
            Labels::Numbers(numbers) => create(length, false)?.write(numbers)?,
            Labels::Reals(reals) => {
                let builder = file.new_dataset_builder().with_data(reals).chunk(length);
                builder.obj_track_times(false).set_filters(&filters.compressed()).create(name)?;
            }
            Labels::Indices => {
                let scale = create(length.min(INDICES_PER_CHUNK), shuffles_indices)?;
                for Range { start, end } in index_blocks(dimension) {
                    scale.write_slice(&Array1::from_iter(start as i64..end as i64), start..end)?;
                }
            }
        }
    }
    Ok(())
}

pub fn create_of_texts(file: &File, name: &str, texts: &[impl AsRef<str>]) -> Result<()> {
    let texts = texts.iter().map(|text| hdf5_text(text.as_ref())).collect::<Result<Vec<_>>>()?;
    file.new_dataset_builder().with_data(&texts).obj_track_times(false).create(name).map(drop)
}

/// An entry of a scale's `REFERENCE_LIST`: a dataset that uses the scale, and for which of its axes.
#[derive(H5Type, Clone, Copy)]
#[repr(C)]
struct ScaleReference {
    dataset: ObjectReference1,
    dimension: i32,
}

/// Links each of the `datasets`, given by its name and the names of its axes, to their scales.
pub fn attach(file: &File, datasets: &[(String, Vec<&str>)]) -> Result<()> {
    let mut uses: Vec<(&str, Vec<ScaleReference>)> = Vec::new();
    for (name, axes) in datasets {
        let mut scales = Vec::new();
        for (dimension, &axis) in (0..).zip(axes) {
            scales.push(VarLenArray::from_slice(&[file.reference::<ObjectReference1>(axis)?]));
            let user = ScaleReference { dataset: file.reference(name)?, dimension };
            match uses.iter_mut().find(|(scale, _)| *scale == axis) {
                Some((_, list)) => list.push(user),
                None => uses.push((axis, vec![user])),
            }
        }
        file.dataset(name)?.new_attr_builder().with_data(&scales).create("DIMENSION_LIST")?;
    }
    for (name, list) in uses {
        let scale = file.dataset(name)?;
        super::raw::write_c_string(&scale, c"CLASS", "DIMENSION_SCALE")?;
        // Readers join characters into texts only along an axis that has no labels.
        let title = if name == CHARACTER {
            "This is a netCDF dimension but not a netCDF variable."
        } else {
            name
        };
        super::raw::write_c_string(&scale, c"NAME", title)?;
        scale.new_attr_builder().with_data(&list).create("REFERENCE_LIST")?;
    }
    Ok(())
}

/// The scale of each axis of each dataset in the `file`. It fails if a link to a scale is broken.
pub fn in_use(file: &File) -> Result<Vec<Dataset>> {
    let mut scales = Vec::new();
    for name in file.member_names()? {
        // A user may have added groups and datasets.
        if file.loc_type_by_name(&name)? != LocationType::Dataset {
            continue;
        }
        let dataset = file.dataset(&name)?;
        if !dataset.attr_names()?.iter().any(|name| name == "DIMENSION_LIST") {
            continue;
        }
        let list = dataset.attr("DIMENSION_LIST")?;
        for axis in list.read_raw::<VarLenArray<ObjectReference1>>()? {
            match file.dereference(axis.first().ok_or("an axis has no scale")?)? {
                ReferencedObject::Dataset(scale) => scales.push(scale),
                _ => return Err("a scale is not a dataset".into()),
            }
        }
    }
    Ok(scales)
}
