//! A sweep that has been left in files: its outcomes, and what it means for a job with the same output.

use super::design::Design;
use super::files::csv::CsvReader;
use super::files::sidecar::{self, Sidecar};
use super::outcomes::Outcomes;
use super::point_summary::PointSummary;
use crate::error::{Error, Result, refuse};
use crate::input::NOT_TEXT;
use crate::store::{RunPaths, means_file};
use crate::view::terminal::notice;

impl Outcomes {
    pub fn is_sweep(name: &str) -> bool {
        let paths = RunPaths::of(name);
        paths.file.is_file() && matches!(CsvReader::open(&paths.file), Ok(Some(_)))
    }

    /// Reads the CSV with this `name` and the settings beside it, unless the file is not a sweep's.
    pub fn read(name: &str) -> Result<Option<Self>> {
        let paths = RunPaths::of(name);
        let refusal = |cause| Error::input(format!("{name}: {cause}"));
        let mut csv = match paths.file.is_file().then(|| CsvReader::open(&paths.file)) {
            Some(Ok(Some(csv))) => csv,
            Some(Err(cause)) if name.to_lowercase().ends_with(".csv") && cause != NOT_TEXT => {
                return Err(refusal(cause));
            }
            _ => return Ok(None),
        };
        let sidecar = sidecar::path(&paths).exists().then(|| Sidecar::read(&paths)).transpose()?;
        sidecar.iter().for_each(|sidecar| csv.order_species(&sidecar.species()));
        let species = csv.species.clone();
        // A file that has been given other columns of keys is no longer the sweep beside it.
        let sidecar =
            sidecar.filter(|sidecar| csv.arrange(&sidecar.design.varied(), &species).is_some());
        let has_earlier_defaults = sidecar.as_ref().is_some_and(Sidecar::has_earlier_defaults);
        let (design, config_file) =
            sidecar.map(|sidecar| (sidecar.design, sidecar.config_file)).unzip();
        let outcomes = Self::of(name, &mut csv, design).map_err(refusal)?;
        if let Some(column) = &csv.foreign {
            notice(&format!(
                "note: {name}: its column {column} is not used; only vary_ columns tell points apart"
            ));
        }
        Ok(Some(Self { has_earlier_defaults, config_file: config_file.flatten(), ..outcomes }))
    }
}

pub struct StoredSweep<'a> {
    paths: &'a RunPaths,
    pub sidecar: Sidecar,
}

impl<'a> StoredSweep<'a> {
    /// `None` unless there is a CSV with readable settings. Opening the writer reports any fault.
    pub fn find(paths: &'a RunPaths) -> Option<Self> {
        let is_present = paths.file.exists() && sidecar::is_present(paths) == Ok(true);
        Some(Self { paths, sidecar: is_present.then(|| Sidecar::read(paths))?.ok()? })
    }

    /// Whether its rows have time averages and no columns for the survivors, as in formats 1 and 2. New
    /// rows then get none either.
    pub fn lacks_survivors(&self) -> bool {
        let csv =
            self.paths.file.is_file().then(|| CsvReader::open(&self.paths.file).ok()?).flatten();
        csv.is_some_and(|csv| !csv.averages.is_empty() && csv.pooled().is_empty())
    }

    /// Deals with a sweep of an earlier release, to which this release can add no matching rows. If
    /// it already has every run of the `design`, this returns the number of its rows, and otherwise
    /// it refuses. For any other sweep it returns `None`.
    pub fn rows_if_closed(&self, design: &Design, summary: &PointSummary) -> Result<Option<usize>> {
        let (name, is_same) = (&self.paths.name, design.difference(&self.sidecar.design).is_none());
        let Some(cause) = self.sidecar.incompatibility(summary).filter(|_| is_same) else {
            return Ok(None);
        };
        let rows = Outcomes::read(name)?.map_or(0, |outcomes| outcomes.rows() as usize);
        let lacks_means = summary.means > 0 && !means_file::paths(self.paths).file.exists();
        if rows < design.total() || lacks_means {
            refuse!(
                "{name} was begun by an earlier release, and new rows would not match its own: \
                 {cause}; begin it again from its flags, with another `output` or with `force`"
            );
        }
        Ok(Some(rows))
    }
}
