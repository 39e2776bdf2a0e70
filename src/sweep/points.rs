//! From a design's points to models that are ready to simulate, and the checks before the first run.

use std::collections::HashMap;
use std::rc::Rc;

use super::design::{Design, listed};
use super::point_summary::{FIELDS, PointSummary};
use crate::error::{Error, Result, refuse};
use crate::input::Files;
use crate::kinetics::{GROUP, PART_OF_GROUP};
use crate::measure::{MeanTable, RowLayout, TaskSums};
use crate::models::{Description, Kind, LOOK_AHEAD, Scenario};
use crate::parallel::{Comm, memory};
use crate::settings::{
    MeasureSettings, PlaySettings, Provenance, Resolved, Settings, StopRule, values,
};
use crate::statistics::Moments;
use crate::text;

/// The most points that a rank keeps resolved. The runs visit the points in turn, again and again.
const MOST_KEPT: usize = 4096;

/// The most memory that the tables of the kept points take.
const MOST_TABLE_BYTES: usize = 32 << 20;

/// How many points are checked between two polls for a stop. That takes well under a second.
const POINTS_BETWEEN_POLLS: usize = 256;

/// Up to this number of cells, a sweep of many runs is fastest under the ensemble schedule.
const SMALL_LATTICE: usize = 200 * 200;

/// The limit on a measured sweep's points, times their measured steps, times the values of one step.
const MOST_MEANS: usize = 10_000_000;

/// The memory that the root needs for each mean while it saves them.
const BYTES_PER_MEAN: usize = 400;

/// What the stored settings record about input files. If the key on the left is given, the key on the
/// right is stored with the value that reading the file gave it.
const RESOLVED: [(&str, &str); 11] = [
    ("dominance", "dominance"),
    ("dominance", "names"),
    ("names", "names"),
    ("init", "size"),
    ("init", "init-step"),
    ("init", "init-checksum"),
    ("habitat", "size"),
    ("habitat", "habitat-checksum"),
    ("habitat", "sites"),
    ("graph", "graph-checksum"),
    ("graph", "sites"),
];

/// One combination of the varied values, resolved to a model.
pub struct Point {
    pub scenario: Box<dyn Scenario>,
    pub description: Description,
    /// The resolved settings, as a run file stores them.
    pub config: Settings,
    provenance: Provenance,
    /// Why its runs get no time averages, if that is so.
    aliasing: Option<String>,
    pub steps: u64,
    pub stop: StopRule,
    default_stop: StopRule,
    /// The number of species.
    pub species: usize,
    pub first_seed: u64,
    pub measures: Option<RowLayout>,
}

impl Point {
    /// How many of a group's `ranks` have work. A model that cannot be split runs on the first alone.
    pub fn ranks_used(&self, ranks: usize) -> usize {
        self.scenario.ranks_used(ranks)
    }

    /// How many runs are simulated at a time, if a whole group of an ensemble may take at most `bytes`.
    pub fn at_once(&self, bytes: u64) -> u64 {
        let Some(groups) = self.scenario.replica_groups() else { return 1 };
        if groups.group_bytes(GROUP) <= bytes { GROUP } else { PART_OF_GROUP }
    }

    /// The bytes that the rank at this `place` among a run's `ranks` needs. `bytes` is the limit of
    /// [`Point::at_once`].
    fn memory(&self, place: usize, ranks: usize, bytes: u64) -> u64 {
        let sums = self.measures.map_or(0, |layout| {
            let (sums, cells) =
                (TaskSums::length(layout, self.steps), self.description.world.entries());
            (3 * size_of::<Moments>() * sums.min(MOST_MEANS)) as u64
                + TaskSums::spectrum_bytes(layout, self.at_once(bytes))
                + layout.plan.bytes_per_cell(&*self.scenario)
                    * (cells / self.ranks_used(ranks)) as u64
        });
        sums + match (self.scenario.replica_groups(), self.ranks_used(ranks)) {
            (_, used) if place >= used => 0,
            (Some(groups), _) => groups.group_bytes(self.at_once(bytes)),
            (None, used) => {
                let for_checkpoint = self.description.world.snapshot_bytes() / used as u64;
                self.scenario.memory(place, used) + for_checkpoint
            }
        }
    }
}

/// The points of a design, each resolved when it is first needed.
pub struct Points {
    pub design: Design,
    pub files: Files,
    /// The most bytes that a whole group of an ensemble may take.
    pub group_bytes: u64,
    kept: HashMap<usize, Rc<Point>>,
    /// The memory of the tables of the kept points.
    table_bytes: usize,
}

impl Points {
    /// Reads the `files` that the design names, and records their sizes, checksums and the like in it.
    ///
    /// # Collective
    pub fn new(design: Design, files: Files, world: &Comm) -> Result<Self> {
        let mut points =
            Self { design, files, group_bytes: u64::MAX, kept: HashMap::new(), table_bytes: 0 };
        let first = world.agree(points.get(0))?;
        let Design { fixed, axes, .. } = &mut points.design;
        let is_fixed = |key: &str| axes.iter().all(|axis| axis.key != key);
        for (given, key) in RESOLVED.into_iter().filter(|(_, key)| is_fixed(key)) {
            if let Some(value) = first.config.get(key).filter(|_| fixed.has(given)) {
                let size = || values::canonical(&values::to_text(value)).into();
                fixed.set(key, if key == "size" { size() } else { value.clone() });
            }
        }
        Ok(points)
    }

    /// The point with this `number`.
    pub fn get(&mut self, number: usize) -> Result<Rc<Point>> {
        if let Some(point) = self.kept.get(&number) {
            return Ok(Rc::clone(point));
        }
        let point = Rc::new(self.resolve(number).map_err(|cause| self.error_at(number, cause))?);
        if self.kept.len() < MOST_KEPT && self.table_bytes < MOST_TABLE_BYTES {
            self.table_bytes += point.scenario.table_bytes();
            self.kept.insert(number, Rc::clone(&point));
        }
        Ok(point)
    }

    fn resolve(&mut self, number: usize) -> Result<Point> {
        let settings = self.design.settings(number);
        let Resolved { scenario, config, provenance } =
            self.files.resolve(self.design.kind, &settings, &self.design.entries(number))?;
        let description = scenario.describe();
        let (species, first_seed) = (description.species.len(), self.design.first_seed(number));
        let PlaySettings { steps, stop, .. } = settings.fill()?;
        let plan = settings.fill::<MeasureSettings>()?.plan(steps)?;
        plan.iter().try_for_each(|plan| plan.check_steps(steps))?;
        let aliasing = plan.and_then(|plan| plan.aliasing(&*scenario, steps));
        let plan = plan.map(|plan| plan.withholding_averages(aliasing.is_some()));
        let plan = plan.map(|plan| plan.with_survivors(self.design.has_survivors));
        let measures = plan.map(|plan| RowLayout { plan, species });
        let default_stop =
            StopRule::default_of(self.design.kind, &scenario.transitions(), plan.as_ref());
        let stop = stop.unwrap_or(default_stop);
        Ok(Point {
            scenario,
            description,
            config,
            provenance,
            aliasing,
            steps,
            stop,
            default_stop,
            species,
            first_seed,
            measures,
        })
    }

    /// Adds the values of the point with this `number` to an error.
    pub(super) fn error_at(&self, number: usize, cause: Error) -> Error {
        match listed(&self.design.values(number)) {
            values if values.is_empty() => cause,
            values => cause.within(&format!("at {values}")),
        }
    }

    /// Checks every point, and that all workers have the memory to simulate the largest at once. Where
    /// whole groups of an ensemble do not fit, it lowers `group_bytes` so that they go in parts. It
    /// fails if the root finds that it `must_stop`.
    ///
    /// # Collective
    pub fn check(
        &mut self,
        ranks_per_run: usize,
        world: &Comm,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<PointSummary> {
        loop {
            let mut summary =
                PointSummary { fewest_ranks: ranks_per_run, ..PointSummary::default() };
            let largest =
                world.on_root(|| self.summarise(ranks_per_run, &mut summary, must_stop))?;
            let (point, place) = (self.get(largest)?, world.rank() % ranks_per_run);
            let is_in_group = world.rank() - place + ranks_per_run <= world.size();
            let bytes =
                if is_in_group { point.memory(place, ranks_per_run, self.group_bytes) } else { 0 }
                    + self.bookkeeping_bytes(&summary, world.is_root());
            match memory::check(world, bytes, point.description.memory_settings) {
                Ok(()) => return Ok(summary),
                Err(_) if point.at_once(self.group_bytes) == GROUP => {
                    self.group_bytes = point.memory(0, 1, self.group_bytes) / 2;
                }
                Err(Error::NoMemory { message, on_cluster })
                    if point.scenario.replica_groups().is_none() =>
                {
                    let on_cluster = format!(", raise `ranks-per-run`{on_cluster}");
                    return Err(self.error_at(largest, Error::no_memory(message, &on_cluster)));
                }
                Err(cause) => return Err(self.error_at(largest, cause)),
            }
        }
    }

    /// Checks every point and fills in the `summary`. Returns the point that takes most memory.
    fn summarise(
        &mut self,
        ranks_per_run: usize,
        summary: &mut PointSummary,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<usize> {
        self.design.check_seeds()?;
        let (mut largest, design) = ((0, 0), &self.design);
        let has_table =
            matches!(design.kind, Kind::Ecology | Kind::Rules) && !design.has_synchronous_points();
        summary.suits_ensemble = has_table && design.runs >= GROUP / 4 && !design.has_ensembles();
        let mut common_default = Some(self.get(0)?.stop);
        for number in 0..self.design.points() {
            if (number + 1).is_multiple_of(POINTS_BETWEEN_POLLS) && must_stop() {
                return Err(Error::failed("stopped while the points were checked".to_owned()));
            }
            let (point, effort) = (self.get(number)?, LOOK_AHEAD / self.design.points() as u64);
            let checked = point.scenario.check_steps(1..=point.steps, effort);
            checked.map_err(|cause| self.error_at(number, cause))?;
            summary.measures.extend(point.measures.map(|layout| (layout, point.steps)));
            if let [(first, _), .., (last, _)] = &summary.measures[..]
                && first.frequencies() != last.frequencies()
            {
                refuse!(
                    "the points' `steps` would give their spectra other frequencies; add `spectrum-window`"
                );
            }
            common_default.take_if(|&mut stop| stop != point.stop || stop != point.default_stop);
            summary.may_cut_short |= point.measures.is_some_and(|layout| {
                point.stop.may_cut_short(&point.scenario.transitions(), layout)
            });
            summary.outdated_seed = summary.outdated_seed.take().or(point.provenance.warning());
            if let (None, Some(cause)) = (&summary.aliasing, &point.aliasing) {
                summary.aliasing =
                    Some(self.error_at(number, Error::input(cause.clone())).to_string());
            }
            let steps = point.steps as f64 * self.design.total() as f64;
            summary.could_be_faster |= point.description.should_suggest_parallel(steps);
            let Description { species, world, schedule, .. } = &point.description;
            summary.schedules.extend(schedule.filter(|new| !summary.schedules.contains(new)));
            summary.add_species(species.iter().map(|species| species.name.clone()).collect());
            summary.fewest_ranks = summary.fewest_ranks.min(point.ranks_used(ranks_per_run));
            summary.at_once.push(point.at_once(self.group_bytes));
            summary.suits_ensemble &= world.places() <= SMALL_LATTICE;
            largest = largest.max((point.memory(0, ranks_per_run, self.group_bytes), number));
        }
        common_default.into_iter().for_each(|stop| self.design.note_default_stop(stop));
        if !summary.measures.is_empty() {
            let Some((layout, steps)) = MeanTable::axes(&summary.measures, MOST_MEANS) else {
                refuse!(
                    "the points, times the measured steps, times the values of a step are over the limit \
                     of {}; raise `measure-every`, or measure less",
                    text::grouped(MOST_MEANS as u64)
                );
            };
            let of_spectra = layout.species * layout.frequencies();
            summary.means =
                self.design.points() * (steps.len() * (layout.width() + 1) + of_spectra);
        }
        summary.bytes = largest.0;
        Ok(largest.1)
    }

    /// The memory that a rank will need beside its model: the root for the results and the closing
    /// table, and the others for their resolved points.
    fn bookkeeping_bytes(&self, summary: &PointSummary, is_root: bool) -> u64 {
        const TABLE_BYTES_PER_RUN: usize = 128;
        const BYTES_PER_POINT: usize = 6000;
        let per_run = 8 * (FIELDS + summary.widest().len())
            + 16 * summary.averages().len()
            + TABLE_BYTES_PER_RUN;
        let bytes = match is_root {
            true => {
                BYTES_PER_MEAN * summary.means
                    + per_run * self.design.total()
                    + BYTES_PER_POINT * self.design.points()
            }
            false => BYTES_PER_POINT * self.design.points().min(MOST_KEPT),
        };
        bytes as u64
    }
}
