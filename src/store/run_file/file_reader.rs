//! Reading a run file whose settings are known, and checking how it is stored. Any number of ranks
//! may do so at once, independently.

use std::collections::BTreeMap;
use std::iter::once;
use std::ops::Range;
use std::path::Path;

use hdf5::{Dataset, File, Result};

use super::datasets::Datasets;
use super::growing::{Storage, list_of_steps};
use super::metadata::Metadata;
use super::snapshot_reader::SnapshotReader;
use super::{access, dimension_scales, index_keys, raw};
use crate::models::Description;
use crate::schema::attributes::CONFIG_CHECKSUM;
use crate::schema::{Dimension, Labels, SNAPSHOT_STEP, Variable};

/// A repacked file may have chunks that are far larger than the pieces in which it is read.
const CHUNK_CACHE_BYTES: usize = 32 << 20;

pub struct FileReader {
    file: File,
    pub datasets: Datasets,
    pub snapshots: SnapshotReader,
    /// Whether another program has changed how the values are stored. Then only HDF5 can decode the
    /// chunks, and a run cannot add to the file.
    pub is_repacked: bool,
}

impl FileReader {
    /// Fails unless the datasets that grow have the shapes that the run's settings give them.
    pub fn open(path: &Path, metadata: &Metadata, description: &Description) -> Result<Self> {
        let mut options = access::options();
        options.fapl().chunk_cache(101, CHUNK_CACHE_BYTES, 1.0);
        let (file, world) = (options.open(path)?, description.world);
        let datasets = Datasets::open(&file, &metadata.header, description)?;
        let mut snapshots = SnapshotReader::new(path, metadata, world, datasets.snapshots.clone());
        let is_repacked = metadata.repacking.has_other_header
            || !has_series_as_written(&datasets, metadata.header.format_version)
            || !(snapshots.is_as_written && datasets.snapshots.iter().all(Dataset::is_resizable));
        snapshots.is_as_written = !is_repacked;
        Ok(Self { file, datasets, snapshots, is_repacked })
    }

    /// Numbers that tell apart the files of different runs, and of one run at different times.
    pub fn fingerprint(&self) -> [u64; 3] {
        let checksum = self.file.attr(CONFIG_CHECKSUM).and_then(|stored| stored.read_scalar());
        [checksum.unwrap_or(0), self.file.size(), self.datasets.series[0].steps.size() as u64]
    }

    /// The variables of the series and of the snapshots.
    fn all_variables(&self) -> impl Iterator<Item = &Variable> {
        let series = self.datasets.series.iter();
        series.flat_map(|series| &series.timeline.variables).chain(&self.snapshots.variables)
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
        let mut names = Vec::from_iter(self.dimensions().into_keys().chain([SNAPSHOT_STEP]));
        names.extend(self.datasets.series.iter().map(|series| series.timeline.steps));
        names.extend(self.all_variables().map(|variable| &*variable.name));
        let mut headers = names.into_iter().flat_map(|name| raw::address_of(&self.file, name));
        headers.any(|header| index_keys::has_misaligned_key(&bytes, header))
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
            Labels::Reals(expected) => (self.file.dataset(name))
                .and_then(|scale| scale.read_raw::<f64>())
                .is_ok_and(|found| found == *expected),
            Labels::Indices => self.file.dataset(name).is_ok_and(|scale| {
                dimension_scales::index_blocks(dimension).all(|Range { start, end }| {
                    let found = scale.read_slice_1d::<i64, _>(start..end);
                    found.is_ok_and(|found| found.into_iter().eq(start as i64..end as i64))
                })
            }),
        })
    }
}

/// Whether the series and the list of snapshots can grow, and are stored as a run stores them.
fn has_series_as_written(datasets: &Datasets, format_version: u32) -> bool {
    let storage = Storage::of_series(format_version);
    let (series, list) = (datasets.series.iter(), list_of_steps(SNAPSHOT_STEP));
    (series.flat_map(|series| series.all().zip(once(&list).chain(&series.timeline.variables))))
        .chain([(&datasets.snapshot_steps, &list)])
        .all(|(dataset, variable)| dataset.is_resizable() && storage.is_used_by(dataset, variable))
}
