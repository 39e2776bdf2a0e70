//! The sweep that an earlier job has left in the output file, and what it means for this job.

use super::design::Design;
use super::files::sidecar::{self, Sidecar};
use super::outcomes::Outcomes;
use super::point_summary::PointSummary;
use crate::error::{Result, refuse};
use crate::store::{RunPaths, means_file};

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
