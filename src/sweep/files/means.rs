//! The root's sums of a sweep's measures, and their saving in `RUNS.csv.h5`.
//!
//! The sums record which runs they hold. If a kill has left a run in the CSV but not in the sums, the
//! next job repeats that run.

use std::io;
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::sidecar::Sidecar;
use crate::measure::{MeanTable, PointSums};
use crate::statistics::Moments;
use crate::store::RunPaths;
use crate::store::means_file::{self, MeansContents, MeansFile};
use crate::sweep::design::Design;
use crate::sweep::point_summary::PointSummary;

/// Saving takes at most this share of the time, and comes at most once a second.
const SHARE_OF_TIME: f64 = 0.03;

pub struct Means {
    points: Vec<PointSums>,
    species: Vec<String>,
    /// The earliest time for the next save.
    due: Instant,
    /// Whether there is anything new to save.
    has_changed: bool,
}

/// Ties the saved `words` to their sweep, and detects damage.
fn checksum(words: &[u64], design: &Design) -> u64 {
    xxh3_64_with_seed(bytemuck::cast_slice(words), design.identity())
}

impl Means {
    /// `None` if nothing is measured.
    pub fn new(design: &Design, summary: &PointSummary) -> Option<Self> {
        let points = summary.empty_sums(design);
        let (species, due) = (summary.widest().to_vec(), Instant::now() + Duration::from_secs(1));
        (!points.is_empty()).then_some(Self { points, species, due, has_changed: true })
    }

    /// Takes over the sums of an earlier job, if they are there and whole.
    pub fn restore(&mut self, sweep: &RunPaths, design: &Design) -> Option<()> {
        let words = MeansFile::open(&means_file::paths(sweep).file)?.sums()?;
        let (_, mut words) =
            words.split_last().filter(|(stored, rest)| **stored == checksum(rest, design))?;
        self.points = self
            .points
            .iter()
            .map(|point| point.restored(&mut words, design.runs))
            .collect::<Option<_>>()?;
        Some(())
    }

    /// A bit for each replica of a `point`, from the `first` on, that is in the sums.
    pub fn known(&self, (point, first): (usize, u64)) -> u64 {
        self.points[point].known(first)
    }

    /// Adds the `sums` of a task, which has this many `runs` from the replica `first` on.
    pub fn add(&mut self, (point, first): (usize, u64), runs: u64, sums: &[Moments]) {
        self.points[point].add(first, runs, sums);
        self.has_changed = true;
    }

    pub fn is_due(&self) -> bool {
        self.has_changed && Instant::now() >= self.due
    }

    pub fn save(&mut self, sweep: &RunPaths, sidecar: &Sidecar) -> io::Result<()> {
        let (began, design, mut sums) = (Instant::now(), &sidecar.design, Vec::new());
        self.points.iter().for_each(|point| point.save(&mut sums));
        sums.push(checksum(&sums, design));
        let contents = MeansContents {
            table: &MeanTable::new(&self.points),
            species: &self.species,
            varied: design.varied_values(),
            format_version: sidecar.format_version,
            config: sidecar.text(),
            identity: design.identity(),
            sums: &sums,
        };
        means_file::write(&means_file::paths(sweep), &contents)?;
        self.due = began + began.elapsed().div_f64(SHARE_OF_TIME).max(Duration::from_secs(1));
        self.has_changed = false;
        Ok(())
    }
}
