//! Reading snapshots that lie in parts. A part is used only if its attributes show that it is the
//! file that the catalogue means.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hdf5::{Dataset, Result};
use rustix::process::{Resource, getrlimit};

use super::growing::{Storage, length};
use super::{access, attributes, index_keys, part_file, raw, shapes};
use crate::schema::{self, Variable};
use crate::settings::header::FORMAT_VERSION;
use crate::store::chunks::Coordinates;
use crate::store::parts::{Catalogue, ChunkBlock};
use crate::store::system_failure;
use crate::text;
use crate::world::World;

pub const MISSING: &str = "is missing (a folder of parts must keep its name)";

/// The number of parts that may stay open. It leaves most descriptors to MPI and the other files.
fn most_open() -> usize {
    getrlimit(Resource::Nofile).current.map_or(256, |limit| (limit as usize / 4).clamp(1, 256))
}

/// The index of a span in the catalogue, and the index of a part in that span's set.
pub type PartId = (usize, usize);

pub struct PartsReader {
    run_file: PathBuf,
    catalogue: Catalogue,
    variables: Vec<Variable>,
    /// The datasets of the parts that are open.
    open: RefCell<HashMap<PartId, Vec<Dataset>>>,
}

impl PartsReader {
    pub fn new(run_file: &Path, catalogue: &Catalogue, world: World) -> Self {
        let (catalogue, variables) = (catalogue.clone(), schema::snapshots(world).variables);
        Self { run_file: run_file.into(), catalogue, variables, open: RefCell::default() }
    }

    pub fn path(&self, (span, part): PartId) -> PathBuf {
        self.catalogue.spans[span].set.path(part, &self.run_file)
    }

    fn fault(&self, id: PartId, what: &str) -> hdf5::Error {
        format!("its part {} {what}", text::printable(&self.path(id).to_string_lossy())).into()
    }

    /// Opens a part unless it is open, and checks its identity and how its datasets are stored.
    pub fn datasets(&self, id: PartId) -> Result<Vec<Dataset>> {
        let (mut open, path) = (self.open.borrow_mut(), self.path(id));
        if let Some(datasets) = open.get(&id) {
            return Ok(datasets.clone());
        }
        let found = path.metadata().inspect_err(|error| system_failure::note(&path, error));
        if !found.is_ok_and(|found| found.is_file()) {
            return Err(self.fault(id, MISSING));
        }
        let file = access::options().open(&path);
        let file = file.map_err(|_| self.fault(id, "is cut short or cannot be opened"))?;
        let (span, part) = id;
        let identity = part_file::IDENTITY.map(|name| attributes::number(&file, name));
        if identity != [Some(self.catalogue.spans[span].set.id), Some(part as u64)] {
            return Err(self.fault(id, "belongs to another run or writer"));
        }
        let storage = Storage::of_snapshots(FORMAT_VERSION);
        let as_written = |variable: &Variable| {
            let dataset = shapes::with_shape_of(variable, file.dataset(&variable.name).ok()?);
            dataset.ok().filter(|dataset| storage.is_used_by(dataset, variable))
        };
        let datasets: Option<Vec<Dataset>> = self.variables.iter().map(as_written).collect();
        let datasets = datasets.ok_or_else(|| self.fault(id, "is corrupt, or was repacked"))?;
        if open.len() >= most_open() {
            open.clear();
        }
        open.insert(id, datasets.clone());
        Ok(datasets)
    }

    /// The part that has the chunk at this `offset` of one of the run's snapshots, and the index of
    /// that snapshot in the part.
    pub fn locate(&self, snapshot: usize, offset: Coordinates) -> Result<(PartId, usize)> {
        const GAP: &str = "its catalogue of parts has a gap";
        let (span, index) = self.catalogue.locate(snapshot).ok_or(GAP)?;
        let chunk = self.variables[0].chunk_at(offset);
        let (part, _) = self.catalogue.spans[span].set.locate(chunk).ok_or(GAP)?;
        Ok(((span, part), index))
    }

    /// The parts that hold any of the run's first `listed` snapshots, each with the number of
    /// snapshots that it must have for that.
    fn in_use(&self, listed: usize) -> impl Iterator<Item = (PartId, usize)> {
        let spans = self.catalogue.spans(listed).enumerate();
        let spans = spans.filter(|(_, (_, snapshots))| !snapshots.is_empty());
        spans.flat_map(|(index, (span, snapshots))| {
            (0..span.set.files.len()).map(move |part| ((index, part), span.first + snapshots.len()))
        })
    }

    /// Fails with the name of the first part in use that is missing, short or of another run.
    /// Otherwise it returns the size of all parts in use, in bytes.
    pub fn check(&self, listed: usize) -> Result<u64> {
        let mut sizes = HashMap::new();
        for (id, needed) in self.in_use(listed) {
            let datasets = self.datasets(id)?;
            if datasets.iter().any(|dataset| length(dataset) < needed) {
                return Err(self.fault(id, "is short of snapshots"));
            }
            sizes.insert(self.path(id), datasets[0].file()?.size());
        }
        Ok(sizes.values().sum())
    }

    /// Whether a newer HDF5 would refuse a chunk index of any part in use.
    pub fn has_bad_index(&self, listed: usize) -> bool {
        self.in_use(listed).any(|(id, _)| {
            let (Ok(datasets), Ok(bytes)) = (self.datasets(id), std::fs::File::open(self.path(id)))
            else {
                return false;
            };
            let header_of = |dataset: &Dataset| raw::address_of(&dataset.file()?, &dataset.name());
            let mut headers = datasets.iter().flat_map(header_of);
            headers.any(|header| index_keys::has_misaligned_key(&bytes, header))
        })
    }

    /// Whether the parts of the last span end exactly with the last of the `listed` snapshots, so
    /// that a job can add to them.
    pub fn ends_at(&self, listed: usize) -> bool {
        let Some((index, (span, snapshots))) = self.catalogue.spans(listed).enumerate().last()
        else {
            return false;
        };
        let expected = span.first + snapshots.len();
        span.set.bands.iter().enumerate().all(|(part, band)| {
            let chunks = expected * band.iter().map(ChunkBlock::chunks).sum::<usize>();
            let is_exact = |dataset: &Dataset| {
                length(dataset) == expected && dataset.num_chunks() == Some(chunks)
            };
            self.datasets((index, part)).is_ok_and(|datasets| datasets.iter().all(is_exact))
        })
    }
}
