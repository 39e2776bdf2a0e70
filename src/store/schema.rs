//! Laying out a run file that has no step in it yet.

use std::path::Path;

use hdf5::plist::FileCreate;
use hdf5::types::VarLenUnicode;
use hdf5::{Dataset, Extent, File, FileBuilder, H5Type, Result};
use ndarray::Array1;

use super::frames::{Axis, Element, Frame};
use super::header::{FORMAT_VERSION, Header};
use super::{deflate, raw, scales};
use crate::models::Description;

/// The `status` of a run that has not said why it stopped.
pub const RUNNING: &str = "running";

/// Rows in a chunk of a series.
pub const SERIES_CHUNK: usize = 256;

/// Numbers in a chunk of an axis.
pub const AXIS_CHUNK: usize = 1 << 16;

/// How every run file is opened.
pub fn options() -> FileBuilder {
    let mut options = File::with_options();
    // HDF5's lock would keep readers out until the run is over. Without a chunk cache, a flush
    // needs no room that has not been asked for. From 1.8 on, headers have checksums.
    options.fapl().file_locking(false).chunk_cache(1, 0, 1.0).libver_v18();
    options
}

/// The root's header has room for all attributes to come, so a single write adds or changes one.
pub fn create(path: &Path) -> Result<File> {
    let properties =
        FileCreate::build().attr_phase_change(64, 64).obj_track_times(false).finish()?;
    raw::create_roomy(path, &properties, &options().fapl().finish()?)
}

/// The datasets that grow, each along its first axis.
pub struct Datasets {
    pub step: Dataset,
    pub counts: Dataset,
    pub snapshot_step: Dataset,
    pub frames: Vec<Dataset>,
}

impl Datasets {
    pub fn open(file: &File, frames: &[Frame]) -> Result<Self> {
        Ok(Self {
            step: file.dataset("step")?,
            counts: file.dataset("counts")?,
            snapshot_step: file.dataset("snapshot_step")?,
            frames: frames.iter().map(|frame| file.dataset(frame.name)).collect::<Result<_>>()?,
        })
    }
}

pub fn lay_out(file: &File, header: &Header, description: &Description) -> Result<Datasets> {
    set_attribute(file, "format_version", &FORMAT_VERSION)?;
    set_attribute(file, "stream_version", &header.stream_version)?;
    set_attribute(file, "program_version", &text(&header.program_version)?)?;
    set_attribute(file, "model", &text(&header.model)?)?;
    set_attribute(file, "seed", &header.seed)?;
    set_attribute(file, "config", &text(&header.config)?)?;
    set_attribute(file, "config_checksum", &header.checksum())?;
    set_attribute(file, "status", &text(RUNNING)?)?;

    labels(file, "species", description.species.iter().map(|species| &*species.name))?;
    series(file, "step", &[])?;
    series(file, "counts", &[description.species.len()])?;
    series(file, "snapshot_step", &[])?;
    let frames = Frame::all_of(description.world);
    let mut labelled = vec![("counts", vec!["step", "species"])];
    for frame in &frames {
        frame.axes.iter().try_for_each(|axis| scale(file, axis))?;
        match frame.element {
            Element::Species => snapshots::<u8>(file, frame)?,
            Element::Real => snapshots::<f64>(file, frame)?,
        }
        let axes = frame.axes.iter().map(|axis| axis.name);
        labelled.push((frame.name, ["snapshot_step"].into_iter().chain(axes).collect()));
    }
    scales::attach(file, &labelled)?;
    Datasets::open(file, &frames)
}

fn snapshots<T: H5Type>(file: &File, frame: &Frame) -> Result<()> {
    let builder = file.new_dataset::<T>().shape(growing(&frame.shape()));
    let builder = builder.chunk(frame.stored_chunk()).deflate(deflate::LEVEL);
    builder.create(frame.name).map(drop)
}

fn growing(fixed: &[usize]) -> Vec<Extent> {
    [Extent::resizable(0)].into_iter().chain(fixed.iter().copied().map(Extent::fixed)).collect()
}

fn labels<'a>(file: &File, name: &str, labels: impl Iterator<Item = &'a str>) -> Result<()> {
    let labels = labels.map(text).collect::<Result<Vec<_>>>()?;
    file.new_dataset_builder().with_data(&labels).create(name).map(drop)
}

/// Series are not compressed. A compressed chunk moves each time that it grows, and a kill or a
/// reader could then find its old place overwritten.
fn series(file: &File, name: &str, row: &[usize]) -> Result<()> {
    let (shape, chunk) = (growing(row), [&[SERIES_CHUNK], row].concat());
    file.new_dataset::<u64>().shape(shape).chunk(chunk).create(name).map(drop)
}

/// The dataset that labels an axis, written a bounded amount at a time. Frames may share it.
fn scale(file: &File, &Axis { name, length, labels: names, .. }: &Axis) -> Result<()> {
    if file.link_exists(name) {
        return Ok(());
    }
    if let Some(names) = names {
        return labels(file, name, names.iter().copied());
    }
    let piece = length.min(AXIS_CHUNK);
    let builder = file.new_dataset::<i64>().shape(length).chunk(piece).deflate(deflate::LEVEL);
    let dataset = builder.create(name)?;
    (0..length).step_by(piece).try_for_each(|start| {
        let end = length.min(start + piece);
        dataset.write_slice(&Array1::from_iter(start as i64..end as i64), start..end)
    })
}

pub fn text(text: &str) -> Result<VarLenUnicode> {
    text.parse().map_err(|error| format!("cannot store the text {text:?}: {error}").into())
}

pub fn set_attribute<T: H5Type>(file: &File, name: &str, value: &T) -> Result<()> {
    let attribute = file.attr(name).or_else(|_| file.new_attr::<T>().create(name))?;
    attribute.write_scalar(value)
}
