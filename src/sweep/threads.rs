//! A sweep for Python: the farm's ranks are threads of this process, and the rows stay in memory.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::design::Design;
use super::farm::Farm;
#[cfg(feature = "python")]
use super::files::csv::CsvReader;
use super::files::results::{ResultSink, Results};
#[cfg(feature = "python")]
use super::outcomes::Outcomes;
use super::points::Points;
use crate::error::Result;
use crate::input::Files;
use crate::measure::PointSums;
use crate::parallel::{Comm, memory, threads};
#[cfg(feature = "python")]
use crate::{
    measure::MeanTable,
    schema::means::{self, MeansDataset},
};

use crate::simulation::Interrupt;
use crate::statistics::Moments;

/// The results of a sweep in memory.
pub struct Swept {
    results: Results,
    /// The sums of each point's measures, if there are any.
    sums: Vec<PointSums>,
}

impl ResultSink for Swept {
    fn results(&self) -> &Results {
        &self.results
    }

    fn add(&mut self, first: usize, ends: &[u64], sums: &[Moments]) {
        let ((runs, _), (point, replica)) =
            (self.results.add_ends(first, ends), self.results.design.locate(first));
        self.sums.get_mut(point).into_iter().for_each(|point| point.add(replica, runs, sums));
    }
}

impl Swept {
    pub fn csv(&self) -> Vec<u8> {
        let mut csv = Vec::new();
        self.results.write(&mut csv).expect("memory takes any text");
        csv
    }

    /// The tallies of the points, which are read from the rows just as the command reads them.
    #[cfg(feature = "python")]
    pub fn outcomes(&self) -> Result<Outcomes, String> {
        let (design, species) = (&self.results.design, self.results.summary.widest());
        let mut csv = CsvReader::read(Box::new(std::io::Cursor::new(self.csv())))?;
        csv.take_if(|csv| csv.arrange(&design.varied(), species).is_none());
        let mut csv =
            csv.ok_or("a name would not read back from the rows; give it a plainer one")?;
        Outcomes::of("", &mut csv, Some(design.clone()))
    }

    /// The datasets of the means against time. There are none if nothing is measured.
    #[cfg(feature = "python")]
    pub fn means(&self) -> Vec<MeansDataset> {
        let Results { design, summary, .. } = &self.results;
        match self.sums.is_empty() {
            true => Vec::new(),
            false => means::datasets(
                &MeanTable::new(&self.sums),
                summary.widest(),
                &design.varied_values(),
            ),
        }
    }
}

/// A sweep whose points have all been checked.
pub struct ThreadedSweep<'a> {
    /// Makes a reader of the sweep's input files for one thread.
    input_files: &'a (dyn Fn() -> Files + Sync),
    /// The limit that checking the points has put on an ensemble's memory.
    group_bytes: u64,
    results: Results,
}

impl<'a> ThreadedSweep<'a> {
    /// Checks the points on the calling thread, and fails if it finds that it `must_stop`. Beside the
    /// sweep, it returns any warnings about the settings.
    pub fn new(
        design: &Design,
        input_files: &'a (dyn Fn() -> Files + Sync),
        must_stop: &dyn Fn() -> bool,
    ) -> Result<(Self, Vec<String>)> {
        let mut points = Points::new(design.clone(), input_files(), &Comm::single())?;
        let summary = points.check(1, &Comm::single(), must_stop)?;
        let mut warnings = Vec::from_iter(points.files.notes());
        #[cfg(feature = "python")]
        warnings.extend(points.get(0)?.scenario.warnings());
        warnings.extend(summary.outdated_seed.iter().chain(&summary.aliasing).cloned());
        warnings.extend(summary.may_cut_short.then(|| {
            "this `stop` can end a run while its measures still change, and its missing steps are then \
             left out of its time averages; leave `stop` out to average them all"
                .to_owned()
        }));
        let results = Results::new(&points.design, summary);
        Ok((Self { input_files, group_bytes: points.group_bytes, results }, warnings))
    }

    /// Simulates the runs. It uses fewer `threads` if memory or tasks are short.
    ///
    /// The calling thread only asks `must_stop` now and then, with the number of runs that have
    /// ended. After a stop, the result has only those runs.
    pub fn run(self, threads: usize, must_stop: impl Fn(u64) -> bool) -> Result<Swept> {
        let fits = |threads: &usize| {
            let bytes = self.results.summary.bytes.saturating_mul(*threads as u64);
            memory::check(&Comm::single(), bytes, "").is_ok()
        };
        let threads = (2..=threads.min(self.results.tasks())).rfind(fits).unwrap_or(1);
        let design = self.results.design.clone();
        let mut swept =
            Swept { sums: self.results.summary.empty_sums(&design), results: self.results };
        let results = Mutex::new(&mut swept);
        let (interrupt, done) = (&Interrupt::default(), AtomicUsize::new(0));
        let work = |world: &Comm| {
            let points = Points::new(design.clone(), (self.input_files)(), &Comm::single());
            let mut points = world.agree(points)?;
            points.group_bytes = self.group_bytes;
            let mut results = world.is_root().then(|| results.lock().expect("only the root locks"));
            let sink = results.as_deref_mut().map(|results| *results as &mut dyn ResultSink);
            let farm = Farm { world, ranks_per_run: 1, interrupt, deadline: None, storage: None };
            farm.run(&mut points, sink, &mut |runs| done.store(runs, Ordering::Relaxed))
        };
        let watch = || {
            if must_stop(done.load(Ordering::Relaxed) as u64) {
                interrupt.raise();
            }
        };
        // All ranks return the same failure, if any.
        threads::with_world(threads, work, watch)?.swap_remove(0)?;
        Ok(swept)
    }
}
