//! Reading a run file whose settings are known, chunk by chunk. Any number of ranks may do so at
//! once, each on its own.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use hdf5::{Dataset, File, H5Type, Result};
use ndarray::ArrayD;

use super::datasets::Datasets;
use super::filters::{ChunkEncoder, Filters};
use super::growing::{self, Storage, list_of_steps};
use super::metadata::Metadata;
use super::parts_reader::PartsReader;
use super::{access, dimension_scales, index_keys, raw};
use crate::models::Description;
use crate::schema::attributes::CONFIG_CHECKSUM;
use crate::schema::{self, Dimension, Element, Labels, SNAPSHOT_STEP, Variable};
use crate::store::chunks::{ChunkAddress, Coordinates, Encode};

/// A repacked file may have chunks that are far larger than the pieces in which it is read.
const CHUNK_CACHE_BYTES: usize = 32 << 20;

pub struct ChunkReader {
    file: File,
    pub datasets: Datasets,
    /// The variables of the snapshots.
    pub variables: Vec<Variable>,
    /// The reader of the snapshots, if they lie in parts.
    pub parts: Option<PartsReader>,
    filters: Filters,
    /// Whether another program has changed how the values are stored. Then only HDF5 can decode the
    /// chunks, and a run cannot add to the file.
    pub is_repacked: bool,
}

impl ChunkReader {
    /// Fails unless the datasets that grow have the shapes that the run's settings give them.
    pub fn open(path: &Path, metadata: &Metadata, description: &Description) -> Result<Self> {
        let mut options = access::options();
        options.fapl().chunk_cache(101, CHUNK_CACHE_BYTES, 1.0);
        let (file, world) = (options.open(path)?, description.world);
        let datasets = Datasets::open(&file, &metadata.header, description)?;
        let variables = schema::snapshots(world).variables;
        let filters = Filters::of_format(metadata.header.format_version);
        let is_repacked =
            metadata.repacking.has_other_header || !can_append(&datasets, &variables, filters);
        let parts = metadata.parts.as_ref().map(|parts| PartsReader::new(path, parts, world));
        Ok(Self { file, datasets, variables, parts, filters, is_repacked })
    }

    /// Numbers that tell apart the files of different runs, and of one run at different times.
    pub fn fingerprint(&self) -> [u64; 3] {
        let checksum = self.file.attr(CONFIG_CHECKSUM).and_then(|stored| stored.read_scalar());
        [checksum.unwrap_or(0), self.file.size(), self.datasets.series[0].steps.size() as u64]
    }

    /// Fills `plain`, which has [`Variable::chunk_bytes`], with a chunk as a run would cut it.
    pub fn chunk(&self, snapshot: usize, address: ChunkAddress, plain: &mut [u8]) -> Result<()> {
        let ChunkAddress { variable, offset } = address;
        if let Some(parts) = &self.parts {
            let found = parts.locate(snapshot, offset)?;
            let read = self.filters.read(&found.datasets[variable], found.snapshot, offset, plain);
            return read.map_err(|_| format!("a chunk cannot be read{}", found.in_words()).into());
        }
        let (dataset, variable) = (&self.datasets.snapshots[variable], &self.variables[variable]);
        let chunk = (snapshot, offset);
        match variable.element {
            _ if !self.is_repacked => self.filters.read(dataset, snapshot, offset, plain),
            Element::U8 => read_repacked(dataset, variable, chunk, plain, u8::to_ne_bytes),
            Element::U64 => read_repacked(dataset, variable, chunk, plain, u64::to_ne_bytes),
            Element::I64 => read_repacked(dataset, variable, chunk, plain, i64::to_ne_bytes),
            Element::F64 => read_repacked(dataset, variable, chunk, plain, f64::to_ne_bytes),
        }
    }

    /// Hands each chunk of a snapshot to `store`, encoded afresh.
    pub fn copy(
        &self,
        snapshot: usize,
        mut store: impl FnMut(ChunkAddress, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (mut encoder, mut plain, mut encoded) =
            (ChunkEncoder::new(&self.variables), Vec::new(), Vec::new());
        self.addresses().try_for_each(|address| {
            plain.resize(self.variables[address.variable].chunk_bytes(), 0);
            self.chunk(snapshot, address, &mut plain)?;
            encoded.clear();
            encoder.encode(address, &plain, &mut encoded);
            store(address, &encoded)
        })
    }

    /// The addresses of all the chunks of a snapshot.
    pub fn addresses(&self) -> impl Iterator<Item = ChunkAddress> {
        self.variables.iter().enumerate().flat_map(|(index, variable)| {
            let offsets = (0..variable.chunks()).map(|number| variable.chunk_offset(number));
            offsets.map(move |offset| ChunkAddress { variable: index, offset })
        })
    }

    /// The variables of the series and of the snapshots.
    fn all_variables(&self) -> impl Iterator<Item = &Variable> {
        let series = self.datasets.series.iter();
        series.flat_map(|series| &series.timeline.variables).chain(&self.variables)
    }

    /// The dimensions of those variables, each once.
    fn dimensions(&self) -> BTreeMap<&str, &Dimension> {
        let dimensions = self.all_variables().flat_map(|variable| &variable.dimensions);
        dimensions.map(|dimension| (dimension.name, dimension)).collect()
    }

    /// Whether a newer HDF5 would refuse a chunk index of this file, which is at `path`, or the
    /// lengths that it gives for its texts.
    pub fn has_bad_index(&self, path: &Path, metadata: &Metadata) -> bool {
        let Ok(bytes) = std::fs::File::open(path) else { return false };
        let has_wrong_lengths = |(name, texts): (&String, &Vec<String>)| {
            let start = self.file.dataset(name).ok().and_then(|dataset| dataset.offset());
            start.is_some_and(|start| index_keys::has_wrong_lengths(&bytes, start, texts))
        };
        if metadata.axis_labels.iter().flatten().any(has_wrong_lengths) {
            return true;
        }
        let lists = self.datasets.series.iter().map(|series| series.timeline.steps);
        let variables = self.all_variables().map(|variable| &*variable.name);
        (variables
            .chain(self.dimensions().into_keys())
            .chain(lists.chain([SNAPSHOT_STEP]).map(|name| name as &str)))
        .filter_map(|name| raw::address_of(&self.file, name).ok())
        .any(|header| index_keys::has_misaligned_key(&bytes, header))
    }

    /// Whether the datasets that label the dimensions hold what the schema says.
    pub fn has_good_scales(&self, metadata: &Metadata) -> bool {
        self.dimensions().into_iter().all(|(name, dimension)| match &dimension.labels {
            // Texts are not read in this process, which damage to them could crash.
            Labels::Texts(expected) => {
                metadata.axis_labels.as_ref().and_then(|labels| labels.get(name)) == Some(expected)
            }
            Labels::Numbers(expected) => (self.file.dataset(name))
                .and_then(|scale| scale.read_1d::<i64>())
                .is_ok_and(|found| found.iter().eq(expected)),
            Labels::Indices => self.file.dataset(name).is_ok_and(|scale| {
                dimension_scales::index_blocks(dimension).all(|Range { start, end }| {
                    let found = scale.read_slice_1d::<i64, _>(start..end);
                    found.is_ok_and(|found| found.into_iter().eq(start as i64..end as i64))
                })
            }),
        })
    }
}

/// Whether all the `datasets` can grow and are stored as a run stores them.
fn can_append(datasets: &Datasets, snapshot_variables: &[Variable], filters: Filters) -> bool {
    let (series, snapshots) = (Storage::of_series(filters), Storage::of_snapshots(filters));
    let fits = |storage: &Storage, (dataset, variable): (&Dataset, &Variable)| {
        dataset.is_resizable() && storage.is_used_by(dataset, variable)
    };
    let list = list_of_steps(SNAPSHOT_STEP);
    let of_series = datasets
        .series
        .iter()
        .flat_map(|series| series.all().zip([&list].into_iter().chain(&series.timeline.variables)));
    of_series.chain([(&datasets.snapshot_steps, &list)]).all(|pair| fits(&series, pair))
        && datasets.snapshots.iter().zip(snapshot_variables).all(|pair| fits(&snapshots, pair))
}

/// Reads the values that a run would have in one chunk through HDF5, whatever chunks, filters and
/// type the `dataset` has. Where the chunk juts out of the dataset, it is padded with zeros.
fn read_repacked<T: H5Type + Copy, const BYTES: usize>(
    dataset: &Dataset,
    variable: &Variable,
    (snapshot, offset): (usize, Coordinates),
    plain: &mut [u8],
    to_bytes: fn(T) -> [u8; BYTES],
) -> Result<()> {
    let axes = variable.dimensions.iter().zip(offset);
    let ranges = axes.map(|(along, start)| start..along.length.min(start + along.chunk));
    let values: ArrayD<T> = dataset.read_slice(growing::slab(snapshot, ranges))?;
    plain.fill(0);
    let elements = plain.as_chunks_mut().0;
    let mut chunk = ndarray::ArrayViewMutD::from_shape(variable.chunk_shape(), elements)?;
    let mut inside = chunk.slice_each_axis_mut(|along| (0..values.len_of(along.axis)).into());
    inside.zip_mut_with(&values, |bytes, &value| *bytes = to_bytes(value));
    Ok(())
}
