//! Reading a run file whose settings are known. Any number of ranks may, each on its own.

use std::ops::Range;
use std::path::Path;

use hdf5::filters::Filter;
use hdf5::{Dataset, File, H5Type, Hyperslab, Result, SliceOrIndex};
use ndarray::ArrayD;

use super::filters::{ChunkEncoder, Filters};
use super::measures::MeasureDatasets;
use super::metadata::Metadata;
use super::parts_reader::PartsReader;
use super::schema::{AXIS_CHUNK, Datasets};
use super::{filters, index_keys, raw, schema, shapes};
use crate::models::Description;
use crate::store::chunks::{self, Address, Element, Encode, Frame};
use crate::store::rows::{CHUNK_ROWS, pieces};

/// A repacked file may have chunks that are far larger than the pieces in which it is read.
const CHUNK_CACHE_BYTES: usize = 32 << 20;

pub struct ChunkReader {
    file: File,
    pub datasets: Datasets,
    pub frames: Vec<Frame>,
    pub parts: Option<PartsReader>,
    filters: Filters,
    /// Whether another program has changed how the values are stored. Then only HDF5 can read its
    /// chunks, and a run cannot add to it.
    pub is_repacked: bool,
}

impl ChunkReader {
    /// Fails unless the datasets that grow have the shapes that the settings say.
    pub fn open(path: &Path, metadata: &Metadata, description: &Description) -> Result<Self> {
        let mut options = schema::options();
        options.fapl().chunk_cache(101, CHUNK_CACHE_BYTES, 1.0);
        let (file, frames) = (options.open(path)?, chunks::frames(description.world));
        let datasets = Datasets::open(&file, &metadata.header, description)?;
        let Datasets { step, counts, snapshot_step, .. } = &datasets;
        let version = metadata.header.format_version;
        let (filters, species) = (Filters::of_format(version), description.species.len());
        let mut is_ours = !metadata.repacking.has_other_header;
        for (series, row) in [(step, &[][..]), (counts, &[species]), (snapshot_step, &[])] {
            check_shape(series, row)?;
            shapes::checked(&file, &series.name()[1..], 1 + row.len(), 0)?;
            let chunk = [&[CHUNK_ROWS], row].concat();
            is_ours &= match version >= 2 && !row.is_empty() {
                true => is_stored_as::<i64>(series, &chunk, &filters.series()),
                false => is_stored_as::<u64>(series, &chunk, &filters.series()),
            };
        }
        for series in datasets.measures.iter().flat_map(MeasureDatasets::all) {
            let chunk = [&[CHUNK_ROWS], &series.shape()[1..]].concat();
            let forms = [is_stored_as::<f64>, is_stored_as::<i64>, is_stored_as::<u64>];
            is_ours &= forms.iter().any(|is| is(series, &chunk, &filters.series()));
        }
        for (frame, dataset) in frames.iter().zip(&datasets.frames) {
            check_shape(dataset, &frame.shape())?;
            let (chunk, filters) = (frame.stored_chunk(), filters.compressed());
            is_ours &= match frame.element {
                Element::Species => is_stored_as::<u8>(dataset, &chunk, &filters),
                Element::Real => is_stored_as::<f64>(dataset, &chunk, &filters),
            };
        }
        let parts = metadata
            .parts
            .as_ref()
            .map(|own| PartsReader::new(path, own, chunks::frames(description.world)));
        Ok(Self { file, datasets, frames, parts, filters, is_repacked: !is_ours })
    }

    /// Tells apart the files of different runs, and of one run at different times.
    pub fn fingerprint(&self) -> [u64; 3] {
        let checksum = self.file.attr("config_checksum").and_then(|own| own.read_scalar());
        [checksum.unwrap_or(0), self.file.size(), self.datasets.step.size() as u64]
    }

    /// Fills `plain`, which has [`Frame::chunk_bytes`], with a chunk as a run would cut it.
    pub fn chunk(&self, snapshot: usize, address: Address, plain: &mut [u8]) -> Result<()> {
        if let Some(parts) = &self.parts {
            let place = parts.locate(snapshot, address.offset)?;
            let read = self.decode(&place.frames[address.frame], place.snapshot, address, plain);
            return read.map_err(|_| format!("a chunk cannot be read{}", place.named()).into());
        }
        let (frame, dataset) = (&self.frames[address.frame], &self.datasets.frames[address.frame]);
        if self.is_repacked {
            let place = (snapshot, address.offset);
            return match frame.element {
                Element::Species => read_repacked(dataset, frame, place, plain, u8::to_ne_bytes),
                Element::Real => read_repacked(dataset, frame, place, plain, f64::to_ne_bytes),
            };
        }
        self.decode(dataset, snapshot, address, plain)
    }

    fn decode(
        &self,
        dataset: &Dataset,
        snapshot: usize,
        address: Address,
        plain: &mut [u8],
    ) -> Result<()> {
        let stored = raw::read_chunk(dataset, snapshot, address.offset, 2 * plain.len() + 1024)?;
        let is_good = self.filters.decode(&stored, plain);
        if is_good { Ok(()) } else { Err("a chunk's checksum fails".into()) }
    }

    /// Gives `store` each chunk of a snapshot, encoded afresh.
    pub fn copy(
        &self,
        snapshot: usize,
        mut store: impl FnMut(Address, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (mut encoder, mut plain, mut encoded) =
            (ChunkEncoder::new(&self.frames), Vec::new(), Vec::new());
        self.addresses().try_for_each(|address| {
            plain.resize(self.frames[address.frame].chunk_bytes(), 0);
            self.chunk(snapshot, address, &mut plain)?;
            encoded.clear();
            encoder.encode(address, &plain, &mut encoded);
            store(address, &encoded)
        })
    }

    /// Where all the chunks of a snapshot are.
    pub fn addresses(&self) -> impl Iterator<Item = Address> {
        self.frames.iter().enumerate().flat_map(|(number, frame)| {
            (0..frame.chunks()).map(move |n| Address { frame: number, offset: frame.offset_of(n) })
        })
    }

    /// Whether a later HDF5 would refuse an index of this file, which is at `path`, or that of its texts.
    pub fn has_bad_index(&self, path: &Path, metadata: &Metadata) -> bool {
        let Ok(bytes) = std::fs::File::open(path) else { return false };
        let has_wrong_lengths = |(name, texts): (&String, &Vec<String>)| {
            let start = self.file.dataset(name).ok().and_then(|own| own.offset());
            start.is_some_and(|start| index_keys::has_wrong_lengths(&bytes, start, texts))
        };
        if metadata.axis_labels.iter().flatten().any(has_wrong_lengths) {
            return true;
        }
        let axes = self.frames[0].axes.iter().map(|axis| axis.name);
        let names = self.frames.iter().map(|frame| frame.name).chain(axes);
        let measures =
            self.datasets.measures.iter().flat_map(MeasureDatasets::all).map(|own| own.name());
        (names.chain(["step", "counts", "snapshot_step"]).map(str::to_owned).chain(measures))
            .filter_map(|name| raw::address_of(&self.file, &name).ok())
            .any(|header| index_keys::has_misaligned_key(&bytes, header))
    }

    /// Whether the datasets that label the axes hold what they should.
    pub fn has_good_scales(&self, metadata: &Metadata, description: &Description) -> bool {
        let has_labels = |name: &str, expected: Vec<&str>| {
            let found = metadata.axis_labels.as_ref().and_then(|labels| labels.get(name));
            Ok(found.is_some_and(|found| *found == expected))
        };
        let has_numbers = |name: &str, length: usize| -> Result<bool> {
            let dataset = self.file.dataset(name)?;
            Ok(pieces(0..length, AXIS_CHUNK).all(|Range { start, end }| {
                let found = dataset.read_slice_1d::<i64, _>(start..end);
                found.is_ok_and(|found| found.into_iter().eq(start as i64..end as i64))
            }))
        };
        let axes = self.frames[0].axes.iter().map(|axis| match axis.labels {
            Some(labels) => has_labels(axis.name, labels.to_vec()),
            None => has_numbers(axis.name, axis.length),
        });
        let names = description.species.iter().map(|species| &*species.name).collect();
        let of_measures =
            self.datasets.measures.iter().flat_map(|MeasureDatasets { layout, .. }| {
                layout.fields().flat_map(|(field, _)| field.axes).filter_map(|&axis| {
                    let expected = layout.axis_numbers(axis)?;
                    Some(
                        self.file
                            .dataset(axis.name())
                            .and_then(|own| Ok(own.read_1d::<i64>()? == expected)),
                    )
                })
            });
        axes.chain(of_measures)
            .chain([has_labels("species", names)])
            .all(|good| good.unwrap_or(false))
    }
}

fn check_shape(dataset: &Dataset, row: &[usize]) -> Result<()> {
    if dataset.shape().get(1..) == Some(row) {
        return Ok(());
    }
    Err(format!("{} has another shape than the run's settings say", dataset.name()).into())
}

fn is_stored_as<T: H5Type>(dataset: &Dataset, chunk: &[usize], filters: &[Filter]) -> bool {
    dataset.dtype().is_ok_and(|own| own.is::<T>())
        && dataset.chunk().as_deref() == Some(chunk)
        && dataset.is_resizable()
        && filters::are_those_of(dataset, filters)
}

fn read_repacked<T: H5Type + Copy, const BYTES: usize>(
    dataset: &Dataset,
    frame: &Frame,
    (snapshot, offset): (usize, [usize; 2]),
    plain: &mut [u8],
    to_bytes: fn(T) -> [u8; BYTES],
) -> Result<()> {
    let ranges = frame.axes.iter().zip(offset);
    let ranges = ranges.map(|(axis, start)| (start..axis.length.min(start + axis.chunk)).into());
    let slab = Vec::from_iter([SliceOrIndex::Index(snapshot)].into_iter().chain(ranges));
    let values: ArrayD<T> = dataset.read_slice(Hyperslab::from(slab))?;
    plain.fill(0);
    let rows = plain.as_chunks_mut().0.chunks_mut(frame.axes[frame.axes.len() - 1].chunk);
    for (row, values) in rows.zip(values.rows()) {
        row.iter_mut().zip(values).for_each(|(bytes, &value)| *bytes = to_bytes(value));
    }
    Ok(())
}
