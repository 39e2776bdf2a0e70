//! From a design's points to models that are ready to play.

use std::collections::HashMap;
use std::rc::Rc;

use super::design::{Design, listed};
use super::files::results::{FIELDS, PointSummary};
use crate::error::{Error, Result};
use crate::input::Files;
use crate::models::{LOOK_AHEAD, Scenario};
use crate::parallel::{Comm, memory};
use crate::settings::{PlaySettings, Resolved, Settings, values};

/// Points that a rank keeps ready, since the runs take them in turn.
const MOST_KEPT: usize = 4096;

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
    pub play: PlaySettings,
    pub species: usize,
    pub first_seed: u64,
}

impl Point {
    /// An exact schedule plays on the first rank of any group.
    pub fn ranks_used(&self, ranks: usize) -> usize {
        self.scenario.ranks_used(ranks).unwrap_or(1)
    }
}

pub struct Points {
    pub design: Design,
    pub files: Files,
    kept: HashMap<usize, Rc<Point>>,
}

impl Points {
    /// Reads the files that the design names, and puts what they held into it.
    ///
    /// # Collective
    pub fn new(design: Design, world: &Comm) -> Result<Self> {
        let mut points = Self { design, files: Files::new(world), kept: HashMap::new() };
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
        let Resolved { scenario, config } =
            self.files.resolve(self.design.kind, &settings, &self.design.entries(number))?;
        let (species, first_seed) =
            (scenario.describe().species.len(), self.design.first_seed(number));
        Ok(Point { scenario, config, play: settings.fill()?, species, first_seed })
    }

    pub(super) fn at(&self, number: usize, cause: Error) -> Error {
        match listed(&self.design.values(number)) {
            values if values.is_empty() => cause,
            values => Error::Input(format!("at {values}: {cause}"))
                .after_change(matches!(cause, Error::Failed(_))),
        }
    }

    /// Checks every point, and that all groups can play the largest at once.
    ///
    /// # Collective
    pub fn check(&mut self, ranks_per_run: usize, world: &Comm) -> Result<PointSummary> {
        let mut summary = PointSummary { species: Vec::new(), fewest_ranks: ranks_per_run };
        let largest = world.on_root(|| -> Result<usize> {
            self.design.check_seeds()?;
            let mut largest = (0, 0);
            for number in 0..self.design.points() {
                let (point, effort) = (self.get(number)?, LOOK_AHEAD / self.design.points() as u64);
                let checked = point.scenario.check_steps(1..=point.play.steps, effort);
                checked.map_err(|cause| self.at(number, cause))?;
                let (species, used) =
                    (point.scenario.describe().species, point.ranks_used(ranks_per_run));
                summary.species.push(species.into_iter().map(|own| own.name).collect());
                summary.fewest_ranks = summary.fewest_ranks.min(used);
                largest = largest.max((point.scenario.memory(0, used), number));
            }
            Ok(largest.1)
        })?;
        let point = self.get(largest)?;
        let (place, used) = (world.rank() % ranks_per_run, point.ranks_used(ranks_per_run));
        let is_playing = place < used && world.rank() - place + ranks_per_run <= world.size();
        let bytes = if is_playing { point.scenario.memory(place, used) } else { 0 }
            + self.bookkeeping_bytes(summary.widest().len(), world.is_root());
        let keys = format!("{}, raise `ranks-per-run`", point.scenario.describe().memory_settings);
        memory::check(world, bytes, &keys).map_err(|cause| self.at(largest, cause))?;
        Ok(summary)
    }

    /// The root has yet to make its results and its closing table, and the others their points.
    fn bookkeeping_bytes(&self, species: usize, is_root: bool) -> u64 {
        const TABLE_BYTES_PER_RUN: usize = 96;
        const BYTES_PER_POINT: usize = 6000;
        let per_run = 8 * (FIELDS + species) + TABLE_BYTES_PER_RUN;
        let bytes = match is_root {
            true => per_run * self.design.total() + BYTES_PER_POINT * self.design.points(),
            false => BYTES_PER_POINT * self.design.points().min(MOST_KEPT),
        };
        bytes as u64
    }
}
