//! From a design's points to models that are ready to play.

use std::collections::HashMap;
use std::rc::Rc;

use super::design::{Design, listed};
use super::point_summary::{FIELDS, PointSummary};
use crate::error::{Error, Result, refuse};
use crate::input::Files;
use crate::kinetics::{GROUP, PART_OF_GROUP};
use crate::measure::{Layout, MeanTable, Moments, Sums};
use crate::models::{Kind, LOOK_AHEAD, Scenario};
use crate::parallel::{Comm, memory};
use crate::settings::{MeasureSettings, PlaySettings, Resolved, Settings, StopRule, values};
use crate::text;

/// Points that a rank keeps ready, since the runs take them in turn.
const MOST_KEPT: usize = 4096;

/// So many points are checked in well under a second.
const POINTS_BETWEEN_POLLS: usize = 256;

/// Up to so many cells, a sweep of many runs is fastest under the ensemble schedule.
const SMALL_LATTICE: usize = 200 * 200;

/// Of a measured sweep's points, times their measured steps, times the values of one step.
const MOST_MEANS: usize = 10_000_000;

/// What the root takes for each of those, while it saves them.
const BYTES_PER_MEAN: usize = 400;

/// If the key on the left is given, the one on the right is stored as it was resolved.
const RESOLVED: [(&str, &str); 8] = [
    ("dominance", "dominance"),
    ("dominance", "names"),
    ("names", "names"),
    ("init", "size"),
    ("init", "init-step"),
    ("init", "init-checksum"),
    ("habitat", "size"),
    ("habitat", "habitat-checksum"),
];

pub struct Point {
    pub scenario: Box<dyn Scenario>,
    pub config: Settings,
    pub steps: u64,
    pub stop: StopRule,
    default_stop: StopRule,
    pub species: usize,
    pub first_seed: u64,
    pub measures: Option<Layout>,
}

impl Point {
    /// An exact schedule plays on the first rank of any group.
    pub fn ranks_used(&self, ranks: usize) -> usize {
        self.scenario.ranks_used(ranks).unwrap_or(1)
    }

    /// How many runs are played at a time, if a whole group may take so many `bytes`.
    pub fn at_once(&self, bytes: u64) -> u64 {
        self.scenario
            .together()
            .map_or(1, |own| if own.bytes(GROUP) <= bytes { GROUP } else { PART_OF_GROUP })
    }

    /// What the rank at this `place` in a group of `ranks` needs, under the same limit.
    fn memory(&self, place: usize, ranks: usize, bytes: u64) -> u64 {
        let sums = self.measures.map_or(0, |own| {
            3 * size_of::<Moments>() * Sums::length(own, self.steps).min(MOST_MEANS)
        });
        sums as u64
            + match (self.scenario.together(), self.ranks_used(ranks)) {
                (_, used) if place >= used => 0,
                (Some(own), _) => own.bytes(self.at_once(bytes)),
                (None, used) => self.scenario.memory(place, used),
            }
    }
}

pub struct Points {
    pub design: Design,
    pub files: Files,
    /// The most that a whole group of an ensemble may take.
    pub group_bytes: u64,
    kept: HashMap<usize, Rc<Point>>,
}

impl Points {
    /// Reads the files that the design names, and puts what they held into it.
    ///
    /// # Collective
    pub fn new(design: Design, world: &Comm) -> Result<Self> {
        Self::with_files(design, Files::new(world), world)
    }

    /// # Collective
    pub fn with_files(design: Design, files: Files, world: &Comm) -> Result<Self> {
        let mut points = Self { design, files, group_bytes: u64::MAX, kept: HashMap::new() };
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

    pub fn get(&mut self, number: usize) -> Result<Rc<Point>> {
        if let Some(point) = self.kept.get(&number) {
            return Ok(Rc::clone(point));
        }
        let point = Rc::new(self.resolve(number).map_err(|cause| self.at(number, cause))?);
        if self.kept.len() < MOST_KEPT {
            self.kept.insert(number, Rc::clone(&point));
        }
        Ok(point)
    }

    fn resolve(&mut self, number: usize) -> Result<Point> {
        let settings = self.design.settings(number);
        let Resolved { scenario, config, .. } =
            self.files.resolve(self.design.kind, &settings, &self.design.entries(number))?;
        let (species, first_seed) =
            (scenario.describe().species.len(), self.design.first_seed(number));
        let PlaySettings { steps, stop, .. } = settings.fill()?;
        let plan = settings.fill::<MeasureSettings>()?.plan(steps)?;
        plan.iter().try_for_each(|own| own.check_steps(steps))?;
        let measures = plan.map(|plan| Layout { plan, species });
        let default_stop =
            StopRule::default_of(self.design.kind, &scenario.transitions(), plan.as_ref());
        let stop = stop.unwrap_or(default_stop);
        Ok(Point { scenario, config, steps, stop, default_stop, species, first_seed, measures })
    }

    pub(super) fn at(&self, number: usize, cause: Error) -> Error {
        match listed(&self.design.values(number)) {
            values if values.is_empty() => cause,
            values => Error::input(format!("at {values}: {cause}"))
                .after_change(matches!(cause, Error::Failed(_))),
        }
    }

    /// Checks every point, and that all workers can play the largest at once. Where whole groups of
    /// an ensemble do not fit, they are played in parts. It fails if the root finds that it `must_stop`.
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
            let is_playing = world.rank() - place + ranks_per_run <= world.size();
            let bytes =
                if is_playing { point.memory(place, ranks_per_run, self.group_bytes) } else { 0 }
                    + self.bookkeeping_bytes(&summary, world.is_root());
            let more =
                if point.scenario.together().is_some() { "" } else { ", raise `ranks-per-run`" };
            let keys = format!("{}{more}", point.scenario.describe().memory_settings);
            match memory::check(world, bytes, &keys) {
                Ok(()) => return Ok(summary),
                Err(_) if point.at_once(self.group_bytes) == GROUP => {
                    self.group_bytes = point.memory(0, 1, self.group_bytes) / 2;
                }
                Err(cause) => return Err(self.at(largest, cause)),
            }
        }
    }

    /// Returns the point that takes most memory.
    fn summarise(
        &mut self,
        ranks_per_run: usize,
        summary: &mut PointSummary,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<usize> {
        self.design.check_seeds()?;
        let (mut largest, design) = ((0, 0), &self.design);
        let has_table = matches!(design.kind, Kind::Ecology | Kind::Rules);
        summary.suits_ensemble = has_table
            && design.fixed.text("stream-version").as_deref() != Some("1")
            && design.runs >= GROUP / 4
            && !design.has_ensembles();
        let mut common_default = Some(self.get(0)?.stop);
        for number in 0..self.design.points() {
            if (number + 1).is_multiple_of(POINTS_BETWEEN_POLLS) && must_stop() {
                return Err(Error::failed("stopped while the points were checked".to_owned()));
            }
            let (point, effort) = (self.get(number)?, LOOK_AHEAD / self.design.points() as u64);
            let checked = point.scenario.check_steps(1..=point.steps, effort);
            let fits =
                |own: Layout| own.plan.check(&*point.scenario, point.ranks_used(ranks_per_run));
            summary.measures.extend(point.measures.map(|own| (own, point.steps)));
            checked
                .and(point.measures.map_or(Ok(()), fits))
                .map_err(|cause| self.at(number, cause))?;
            common_default.take_if(|&mut stop| stop != point.stop || stop != point.default_stop);
            summary.may_cut_short |= point.measures.is_some_and(|layout| {
                point.stop.may_cut_short(&point.scenario.transitions(), layout)
            });
            let description = point.scenario.describe();
            summary.add_species(description.species.into_iter().map(|kind| kind.name).collect());
            summary.fewest_ranks = summary.fewest_ranks.min(point.ranks_used(ranks_per_run));
            summary.at_once.push(point.at_once(self.group_bytes));
            summary.suits_ensemble &= description.world.places() <= SMALL_LATTICE;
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
            summary.means = self.design.points() * steps.len() * (layout.width() + 1);
        }
        summary.bytes = largest.0;
        Ok(largest.1)
    }

    /// The root has yet to make its results and its closing table, and the others their points.
    fn bookkeeping_bytes(&self, summary: &PointSummary, is_root: bool) -> u64 {
        const TABLE_BYTES_PER_RUN: usize = 96;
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
