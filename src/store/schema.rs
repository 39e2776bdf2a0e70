//! Laying out a run file that has no step in it yet.

use hdf5::types::VarLenUnicode;
use hdf5::{Dataset, Extent, File, H5Type, Result};
use ndarray::Array1;

use super::parcel::{DEFLATE_LEVEL, stored_chunk};
use super::scales;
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
    pub cells: Dataset,
}

pub fn lay_out(file: &File, header: &Header) -> Result<Datasets> {
    set_attribute(file, "format_version", &FORMAT_VERSION)?;
    set_attribute(file, "stream_version", &STREAM_VERSION)?;
    set_attribute(file, "program_version", &text(env!("CARGO_PKG_VERSION"))?)?;
    set_attribute(file, "model", &text(header.model)?)?;
    set_attribute(file, "seed", &header.seed)?;
    set_attribute(file, "config", &text(header.config)?)?;
    set_attribute(file, "status", &text("running")?)?;

    let names = header.species.iter().map(|species| text(&species.name));
    file.new_dataset_builder().with_data(&names.collect::<Result<Vec<_>>>()?).create("species")?;

    let World::Lattice { size, chunk } = header.world;
    let chunk = stored_chunk(size, chunk);
    coordinates(file, "y", size.height)?;
    coordinates(file, "x", size.width)?;
    let cells = (file.new_dataset::<u8>().shape((0.., size.height, size.width)))
        .chunk((1, chunk.height, chunk.width))
        .deflate(DEFLATE_LEVEL);
    let datasets = Datasets {
        step: series(file, "step", &[])?,
        counts: series(file, "counts", &[header.species.len()])?,
        snapshot_step: series(file, "snapshot_step", &[])?,
        cells: cells.create("cells")?,
    };
    scales::attach(
        file,
        &[("counts", &["step", "species"]), ("cells", &["snapshot_step", "y", "x"])],
    )?;
    Ok(datasets)
}

/// Series are not compressed. A compressed chunk moves each time that it grows, and a kill or a
/// reader could then find its old place overwritten.
fn series(file: &File, name: &str, row: &[usize]) -> Result<Dataset> {
    let fixed = row.iter().map(|&length| Extent::fixed(length));
    let shape: Vec<Extent> = [Extent::resizable(0)].into_iter().chain(fixed).collect();
    file.new_dataset::<u64>().shape(shape).chunk([&[SERIES_CHUNK], row].concat()).create(name)
}

/// The numbers from 0 to `length`, written a bounded amount at a time.
fn coordinates(file: &File, name: &str, length: usize) -> Result<()> {
    let piece = length.min(1 << 16);
    let builder = file.new_dataset::<i32>().shape(length).chunk(piece).deflate(DEFLATE_LEVEL);
    let dataset = builder.create(name)?;
    (0..length).step_by(piece).try_for_each(|start| {
        let end = length.min(start + piece);
        dataset.write_slice(&Array1::from_iter(start as i32..end as i32), start..end)
    })
}

pub fn text(text: &str) -> Result<VarLenUnicode> {
    text.parse().map_err(|error| format!("cannot store the text {text:?}: {error}").into())
}

pub fn set_attribute<T: H5Type>(file: &File, name: &str, value: &T) -> Result<()> {
    let attribute = file.attr(name).or_else(|_| file.new_attr::<T>().create(name))?;
    attribute.write_scalar(value)
}
