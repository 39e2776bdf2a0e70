//! Reading the chunks of a run's snapshots, whether they lie in the run file, in its parts, or in a
//! copy that another program has stored in its own way.

use std::path::Path;

use hdf5::{Dataset, H5Type, Result};
use ndarray::{ArrayD, ArrayViewMutD};

use super::filters::{ChunkEncoder, Filters};
use super::growing::{self, Storage};
use super::metadata::Metadata;
use super::parts_reader::PartsReader;
use crate::schema::{self, Element, Variable};
use crate::store::chunks::{ChunkAddress, Coordinates, Encode};
use crate::text::printable;
use crate::world::World;

pub struct SnapshotReader {
    pub variables: Vec<Variable>,
    /// A dataset for each variable, or none if the snapshots lie in `parts`.
    pub datasets: Vec<Dataset>,
    pub parts: Option<PartsReader>,
    filters: Filters,
    /// Whether the datasets are stored as a run stores them. Their chunks are then inflated here,
    /// which is three times as fast as in HDF5, and notices a chunk that is missing.
    pub is_as_written: bool,
}

impl SnapshotReader {
    /// The `datasets` are those of the run file at `path`.
    pub fn new(path: &Path, metadata: &Metadata, world: World, datasets: Vec<Dataset>) -> Self {
        let variables = schema::snapshots(world).variables;
        let filters = Filters::of_format(metadata.header.format_version);
        let storage = Storage::of_snapshots(metadata.header.format_version);
        let is_as_written = (datasets.iter().zip(&variables))
            .all(|(dataset, variable)| storage.is_used_by(dataset, variable));
        let parts = metadata.parts.as_ref().map(|parts| PartsReader::new(path, parts, world));
        Self { variables, datasets, parts, filters, is_as_written }
    }

    /// Fills `plain`, which has [`Variable::chunk_bytes`], with a chunk as a run would cut it.
    pub fn chunk(&self, snapshot: usize, address: ChunkAddress, plain: &mut [u8]) -> Result<()> {
        let ChunkAddress { variable, offset } = address;
        if let Some(parts) = &self.parts {
            let (part, index) = parts.locate(snapshot, offset)?;
            let read = self.filters.read(&parts.datasets(part)?[variable], index, offset, plain);
            return read.or_else(|_| Err(self.unreadable("a chunk", snapshot, offset)?.into()));
        }
        let (dataset, variable) = (&self.datasets[variable], &self.variables[variable]);
        let chunk = (snapshot, offset);
        match variable.element {
            _ if self.is_as_written => self.filters.read(dataset, snapshot, offset, plain),
            Element::U8 => read_repacked(dataset, variable, chunk, plain, u8::to_ne_bytes),
            Element::U64 => read_repacked(dataset, variable, chunk, plain, u64::to_ne_bytes),
            Element::I64 => read_repacked(dataset, variable, chunk, plain, i64::to_ne_bytes),
            Element::F64 => read_repacked(dataset, variable, chunk, plain, f64::to_ne_bytes),
        }
    }

    /// The message that `what` cannot be read, with the name of any part that holds the chunk at this
    /// `offset` of a `snapshot`. If that part cannot even be opened, the error says why.
    pub fn unreadable(&self, what: &str, snapshot: usize, offset: Coordinates) -> Result<String> {
        let Some(parts) = &self.parts else { return Ok(format!("{what} cannot be read")) };
        let (part, _) = parts.locate(snapshot, offset)?;
        let name = printable(&parts.path(part).to_string_lossy());
        parts.datasets(part).map(|_| format!("{what} cannot be read from its part {name}"))
    }

    /// Hands each chunk of a snapshot to `store`, encoded afresh.
    pub fn copy(
        &self,
        snapshot: usize,
        mut store: impl FnMut(ChunkAddress, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut encoder = ChunkEncoder::new(&self.variables);
        let (mut plain, mut encoded) = (Vec::new(), Vec::new());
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
    let mut chunk = ArrayViewMutD::from_shape(variable.chunk_shape(), plain.as_chunks_mut().0)?;
    let mut inside = chunk.slice_each_axis_mut(|along| (0..values.len_of(along.axis)).into());
    inside.zip_mut_with(&values, |bytes, &value| *bytes = to_bytes(value));
    Ok(())
}
