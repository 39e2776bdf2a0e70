//! Laying out a run file that has no step in it yet.

use hdf5::types::VarLenUnicode;
use hdf5::{Dataset, Extent, File, H5Type, Result};
use ndarray::Array1;

use super::parcel::DEFLATE_LEVEL;
use super::{bots, lattice, scales};
use crate::random::STREAM_VERSION;
use crate::snapshot::World;
use crate::species::Species;

const FORMAT_VERSION: u32 = 1;

/// Rows in a chunk of a series.
const SERIES_CHUNK: usize = 256;

/// What is known of a run before it starts.
pub struct Header<'a> {
    pub model: &'a str,
    pub seed: u64,
    pub config: &'a str,
    pub species: &'a [Species],
    pub world: World,
}

/// The datasets that grow, each along its first axis.
pub struct Datasets {
    pub step: Dataset,
    pub counts: Dataset,
    pub snapshot_step: Dataset,
    pub frames: Vec<Frames>,
}

/// One of the datasets that hold the snapshots.
pub struct Frames {
    pub dataset: Dataset,
    name: &'static str,
    axes: Vec<&'static str>,
}

pub fn lay_out(file: &File, header: &Header) -> Result<Datasets> {
    set_attribute(file, "format_version", &FORMAT_VERSION)?;
    set_attribute(file, "stream_version", &STREAM_VERSION)?;
    set_attribute(file, "program_version", &text(env!("CARGO_PKG_VERSION"))?)?;
    set_attribute(file, "model", &text(header.model)?)?;
    set_attribute(file, "seed", &header.seed)?;
    set_attribute(file, "config", &text(header.config)?)?;
    set_attribute(file, "status", &text("running")?)?;

    labels(file, "species", header.species.iter().map(|species| &*species.name))?;
    let frames = match header.world {
        World::Lattice { size, chunk } => lattice::lay_out(file, size, chunk)?,
        World::Bots { count, .. } => bots::lay_out(file, count)?,
    };
    let datasets = Datasets {
        step: series(file, "step", &[])?,
        counts: series(file, "counts", &[header.species.len()])?,
        snapshot_step: series(file, "snapshot_step", &[])?,
        frames,
    };
    let mut labelled = vec![("counts", &["step", "species"][..])];
    labelled.extend(datasets.frames.iter().map(|frames| (frames.name, &*frames.axes)));
    scales::attach(file, &labelled)?;
    Ok(datasets)
}

/// A compressed dataset with one frame for each snapshot. Each of the frame's `axes` has the name
/// of its scale, its length, and a chunk's length.
pub fn frames<T: H5Type>(
    file: &File,
    name: &'static str,
    axes: &[(&'static str, usize, usize)],
) -> Result<Frames> {
    let shape = growing(axes.iter().map(|axis| axis.1));
    let chunk: Vec<usize> = [1].into_iter().chain(axes.iter().map(|axis| axis.2)).collect();
    let dataset =
        file.new_dataset::<T>().shape(shape).chunk(chunk).deflate(DEFLATE_LEVEL).create(name)?;
    let axes = ["snapshot_step"].into_iter().chain(axes.iter().map(|axis| axis.0)).collect();
    Ok(Frames { dataset, name, axes })
}

fn growing(fixed: impl Iterator<Item = usize>) -> Vec<Extent> {
    [Extent::resizable(0)].into_iter().chain(fixed.map(Extent::fixed)).collect()
}

pub fn labels<'a>(
    file: &File,
    name: &str,
    labels: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    let labels = labels.into_iter().map(text).collect::<Result<Vec<_>>>()?;
    file.new_dataset_builder().with_data(&labels).create(name).map(drop)
}

/// Series are not compressed. A compressed chunk moves each time that it grows, and a kill or a
/// reader could then find its old place overwritten.
fn series(file: &File, name: &str, row: &[usize]) -> Result<Dataset> {
    let shape = growing(row.iter().copied());
    file.new_dataset::<u64>().shape(shape).chunk([&[SERIES_CHUNK], row].concat()).create(name)
}

/// The numbers from 0 to `length`, written a bounded amount at a time.
pub fn coordinates(file: &File, name: &str, length: usize) -> Result<()> {
    let piece = length.min(1 << 16);
    let builder = file.new_dataset::<i64>().shape(length).chunk(piece).deflate(DEFLATE_LEVEL);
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
