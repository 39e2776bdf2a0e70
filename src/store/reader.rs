//! Reading a run file whose settings are known. Any number of ranks may, each on its own.

use std::ops::Range;
use std::path::Path;

use hdf5::{Dataset, File, Result};

use super::frames::{Address, Element, Frame};
use super::label::Label;
use super::schema::{self, AXIS_CHUNK, Datasets, SERIES_CHUNK};
use super::series::Rows;
use super::{deflate, index_keys, raw};
use crate::models::Description;

pub struct Reader {
    file: File,
    pub datasets: Datasets,
    pub frames: Vec<Frame>,
}

impl Reader {
    /// Fails unless the datasets that grow are laid out as the settings say.
    pub fn open(path: &Path, description: &Description) -> Result<Self> {
        let (file, frames) = (schema::options().open(path)?, Frame::all_of(description.world));
        let datasets = Datasets::open(&file, &frames)?;
        let Datasets { step, counts, snapshot_step, .. } = &datasets;
        let species = description.species.len();
        for (series, row) in [(step, &[][..]), (counts, &[species]), (snapshot_step, &[])] {
            let is_of_type = series.dtype()?.is::<u64>();
            check_layout(series, is_of_type, row, &[&[SERIES_CHUNK], row].concat())?;
            if series.shape()[0] as u64 > file.size() / 8 {
                return Err(
                    format!("{} claims more rows than the file holds", series.name()).into()
                );
            }
        }
        for (frame, dataset) in frames.iter().zip(&datasets.frames) {
            let is_of_type = match frame.element {
                Element::Species => dataset.dtype()?.is::<u8>(),
                Element::Real => dataset.dtype()?.is::<f64>(),
            };
            check_layout(dataset, is_of_type, &frame.shape(), &frame.stored_chunk())?;
        }
        Ok(Self { file, datasets, frames })
    }

    /// Tells apart the files of different runs, and of one run at different times.
    pub fn fingerprint(&self) -> [u64; 3] {
        let checksum = self.file.attr("config_checksum").and_then(|own| own.read_scalar());
        [checksum.unwrap_or(0), self.file.size(), self.datasets.step.size() as u64]
    }

    pub fn rows(&self, rows: Range<usize>) -> Result<Rows> {
        Rows::read(&self.datasets.step, &self.datasets.counts, rows)
    }

    /// A chunk as it is stored.
    pub fn compressed(
        &self,
        snapshot: usize,
        Address { frame, offset }: Address,
    ) -> Result<Vec<u8>> {
        let most = 2 * self.frames[frame].chunk_bytes() + 1024;
        raw::read_chunk(&self.datasets.frames[frame], snapshot, offset, most)
    }

    pub fn chunk(&self, snapshot: usize, address: Address, plain: &mut [u8]) -> Result<()> {
        let is_good = deflate::inflate(&self.compressed(snapshot, address)?, plain);
        if is_good { Ok(()) } else { Err("a chunk's checksum fails".into()) }
    }

    /// Where all the chunks of a snapshot are.
    pub fn addresses(&self) -> impl Iterator<Item = Address> {
        self.frames.iter().enumerate().flat_map(|(number, frame)| {
            (0..frame.chunks()).map(move |n| Address { frame: number, offset: frame.offset_of(n) })
        })
    }

    /// Whether a later HDF5 would refuse an index of this file, which is at `path`.
    pub fn has_stray_keys(&self, path: &Path) -> bool {
        let Ok(bytes) = std::fs::File::open(path) else { return false };
        let scales = self.frames[0].axes.iter().map(|axis| axis.name);
        let names = self.frames.iter().map(|frame| frame.name).chain(scales);
        (names.chain(["step", "counts", "snapshot_step"]))
            .filter_map(|name| raw::address_of(&self.file, name).ok())
            .any(|header| index_keys::has_stray(&bytes, header))
    }

    /// Whether the datasets that label the axes hold what they should.
    pub fn has_good_scales(&self, label: &Label, description: &Description) -> bool {
        let has_labels = |name: &str, expected: Vec<&str>| {
            let found = label.scales.as_ref().and_then(|scales| scales.get(name));
            Ok(found.is_some_and(|found| *found == expected))
        };
        let has_numbers = |name: &str, length: usize| -> Result<bool> {
            let dataset = self.file.dataset(name)?;
            Ok((0..length).step_by(AXIS_CHUNK).all(|start| {
                let end = length.min(start + AXIS_CHUNK);
                let found = dataset.read_slice_1d::<i64, _>(start..end);
                found.is_ok_and(|found| found.into_iter().eq(start as i64..end as i64))
            }))
        };
        let axes = self.frames[0].axes.iter().map(|axis| match axis.labels {
            Some(labels) => has_labels(axis.name, labels.to_vec()),
            None => has_numbers(axis.name, axis.length),
        });
        let names = description.species.iter().map(|species| &*species.name).collect();
        axes.chain([has_labels("species", names)]).all(|good| good.unwrap_or(false))
    }
}

fn check_layout(dataset: &Dataset, is_of_type: bool, row: &[usize], chunk: &[usize]) -> Result<()> {
    let fits = dataset.shape().get(1..) == Some(row) && dataset.chunk().as_deref() == Some(chunk);
    if is_of_type && fits && dataset.is_resizable() {
        return Ok(());
    }
    Err(format!("{} is not laid out as the run's settings say", dataset.name()).into())
}
