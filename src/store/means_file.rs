//! `RUNS.csv.h5`: a sweep's measures against time, as means over its runs.
//! `docs/measures.md` defines it.
//!
//! Only numbers are read back, since HDF5 can crash on a damaged text.

use std::mem::ManuallyDrop;
use std::path::Path;
use std::{fs, io};

use hdf5::{File, Group, H5Type, Result};
use ndarray::{Array3, ArrayD, ArrayView, Dimension};

use super::fault::cause;
use super::files::RunPaths;
use super::run_file::{Filters, access, attributes, dimension_scales, shapes};
use super::system_failure;
use crate::measure::{Field, MeanTable, spectrum};
use crate::schema::MEASURE_STEP;
use crate::schema::attributes::{CONFIG, FORMAT_VERSION};
use crate::schema::means::{self, GROUPS, MeansDataset, Values, error_name};
use crate::settings::header;

/// The group with the sums that a job needs to resume the sweep. It keeps them out of the way of
/// users who read the means.
const SUMS: &str = "sums";
const IDENTITY: &str = "sweep_checksum";

/// The most values in an HDF5 chunk.
const CHUNK_VALUES: usize = 1 << 17;

/// All that is written to the file.
pub struct MeansContents<'a> {
    pub table: &'a MeanTable,
    pub species: &'a [String],
    /// Each varied key, with its value at each point.
    pub varied: Vec<(String, Vec<&'a str>)>,
    pub format_version: u64,
    pub config: String,
    /// A checksum that tells this sweep from any other.
    pub identity: u64,
    pub sums: &'a [u64],
}

/// The paths of the file that belongs to the sweep with this CSV.
pub fn paths(sweep: &RunPaths) -> RunPaths {
    RunPaths::of(&sweep.beside("h5").to_string_lossy())
}

/// Replaces the file whole, or not at all.
pub fn write(paths: &RunPaths, contents: &MeansContents) -> io::Result<()> {
    let temp_file = paths.temp_file()?;
    let write = || {
        let mut options = access::options();
        options.fcpl().obj_track_times(false);
        // HDF5 cannot close a file that it has failed to write.
        let file = ManuallyDrop::new(options.create(&temp_file.path)?);
        fill(&file, contents).and_then(|()| file.flush())?;
        ManuallyDrop::into_inner(file).close()
    };
    write().map_err(|error| io::Error::other(cause(&error)))?;
    temp_file.file.sync_all()?;
    temp_file.rename_to(&paths.file).and_then(|()| paths.sync_folder())
}

fn filters() -> Filters {
    Filters::of_format(header::FORMAT_VERSION)
}

/// Adds a compressed dataset.
fn add<T: H5Type + Clone, D: Dimension>(
    group: &Group,
    name: &str,
    values: ArrayView<T, D>,
) -> Result<()> {
    let mut chunk = values.shape().to_vec();
    for axis in 0..chunk.len() {
        chunk[axis] =
            chunk[axis].min(CHUNK_VALUES / chunk[axis + 1..].iter().product::<usize>()).max(1);
    }
    let values = values.as_standard_layout();
    let builder =
        group.new_dataset_builder().with_data(values.view()).chunk(chunk).obj_track_times(false);
    builder.set_filters(&filters().compressed()).create(name).map(drop)
}

fn fill(file: &File, contents: &MeansContents) -> Result<()> {
    let MeansContents { table, species, varied, sums, .. } = contents;
    attributes::set(file, FORMAT_VERSION, &contents.format_version)?;
    attributes::set(file, IDENTITY, &contents.identity)?;
    attributes::set_text(file, CONFIG, &contents.config)?;
    let mut labelled = Vec::new();
    for MeansDataset { name, axes, dimensions, values } in means::datasets(table, species, varied) {
        dimension_scales::create_missing(file, &dimensions, filters(), false)?;
        match values {
            Values::Counts(values) => add(file, &name, values.view())?,
            Values::Whole(values) => add(file, &name, values.view())?,
            Values::Reals(values) => add(file, &name, values.view())?,
            Values::Texts(texts) => dimension_scales::create_of_texts(file, &name, &texts)?,
        }
        if axes != [&name] {
            labelled.push((name, axes));
        }
    }
    let coordinates = Vec::from_iter(varied.iter().map(|(key, _)| means::varied_name(key)));
    if !coordinates.is_empty() {
        attributes::set_text(file, "coordinates", &coordinates.join(" "))?;
    }
    dimension_scales::attach(file, &labelled)?;
    let group = file.create_group_builder().obj_track_times(false).create(SUMS)?;
    add(&group, "words", ArrayView::from(sums))
}

pub struct MeansFile {
    file: File,
    pub identity: u64,
}

/// A field's means and their errors, by point, measured step and value.
pub struct Curves {
    pub steps: Vec<u64>,
    /// For each point, the number of independent samples that its errors rest on.
    pub groups: Vec<u64>,
    pub means: Array3<f64>,
    pub errors: Array3<f64>,
}

impl MeansFile {
    /// Returns `None` unless the `path` leads to a readable file of means.
    pub fn open(path: &Path) -> Option<Self> {
        // Opening a pipe would wait for ever.
        let found = fs::metadata(path).inspect_err(|error| system_failure::note(path, error));
        found.ok().filter(fs::Metadata::is_file)?;
        let file = access::options().open(path).ok()?;
        Some(Self { identity: attributes::number(&file, IDENTITY)?, file })
    }

    /// Returns `None` if the sums cannot be read.
    pub fn sums(&self) -> Option<Vec<u64>> {
        self.list(&format!("{SUMS}/words"))
    }

    fn list(&self, name: &str) -> Option<Vec<u64>> {
        shapes::checked(&self.file, name, 1, 0).ok()?.read_raw().ok()
    }

    /// Returns `None` if the `field`'s datasets cannot be read.
    pub fn curves(&self, field: &Field) -> Option<Curves> {
        let curves = self.read(field.name, 2 + field.axes.len())?;
        (curves.means.dim().1 == curves.steps.len()).then_some(curves)
    }

    /// The spectra, by point, species and frequency, unless they cannot be read.
    pub fn spectra(&self) -> Option<Curves> {
        let (curves, runs) = (self.read(spectrum::NAME, 3)?, self.list(means::SPECTRUM_RUNS)?);
        Some(Curves {
            groups: curves
                .groups
                .iter()
                .zip(runs)
                .map(|(&groups, runs)| groups.min(runs))
                .collect(),
            ..curves
        })
    }

    /// Reads the dataset `name`, which has this number of `axes`, and its errors.
    fn read(&self, name: &str, axes: usize) -> Option<Curves> {
        let (steps, groups) = (self.list(MEASURE_STEP)?, self.list(GROUPS)?);
        let read = |name: &str| {
            let all: ArrayD<f64> =
                shapes::checked(&self.file, name, axes, 0).ok()?.read_dyn().ok()?;
            let shape = (groups.len(), all.shape()[1], all.shape()[2..].iter().product());
            all.into_shape_with_order(shape).ok()
        };
        let (means, errors) = (read(name)?, read(&error_name(name))?);
        (means.dim() == errors.dim()).then_some(Curves { steps, groups, means, errors })
    }
}
