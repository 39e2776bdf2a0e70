//! A worker's task under the ensemble schedule: a group of runs, from its start or its checkpoint.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::files::checkpoints::Checkpoints;
use super::files::results;
use super::points::{Point, Points};
use crate::error::Result;
use crate::models::Together;
use crate::run::{Interrupt, RunState, Runs};
use crate::world::World;

/// So a kill costs well under a minute.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);

pub struct Task<'a> {
    pub points: &'a Points,
    pub point: &'a Point,
    pub together: &'a dyn Together,
    /// That of its first run.
    pub replica: u64,
    pub checkpoints: &'a Checkpoints,
}

impl Task<'_> {
    fn at_once(&self) -> u64 {
        self.point.at_once(self.points.group_bytes)
    }

    fn seeds(&self) -> Range<u64> {
        let first = self.point.first_seed + self.replica;
        first..first + self.at_once().min(self.points.design.runs - self.replica)
    }

    /// All that decides its runs. A file is known by its checksum.
    fn name(&self) -> String {
        let mut config = self.point.play.unrecorded(self.seeds().start).config(&self.point.config);
        config.retain(|key, _| !["init", "habitat"].contains(&key));
        format!("{:?} of {}: {config}", self.seeds(), self.at_once())
    }

    fn begin(&self, world: World) -> Result<Runs> {
        let World::Lattice { size, .. } = world else { unreachable!("an ensemble is of lattices") };
        let (seeds, files) = (self.seeds(), &self.points.files);
        let empty = || {
            let states = seeds.clone().map(|_| RunState::before(0, self.point.species, None));
            Runs::new(self.together.empty_runs(seeds.start, self.at_once()), 0, states.collect())
        };
        if self.checkpoints.has(seeds.start) {
            let mut runs = empty();
            if self.checkpoints.restore(seeds.start, &self.name(), &mut runs) {
                files.habitat.iter().try_for_each(|own| own.give_to(&mut *runs.ensemble))?;
                return Ok(runs);
            }
        }
        let mut runs = empty();
        files.start_runs(self.together, &mut *runs.ensemble, seeds.clone(), size)?;
        Ok(runs)
    }

    /// Returns the ends of the runs, or nothing if they were cut short. `poll` is called between steps.
    pub fn play(&self, interrupt: &Interrupt, mut poll: impl FnMut()) -> Result<Vec<u64>> {
        let (scenario, seed) = (&*self.point.scenario, self.seeds().start);
        let (world, settings) = (scenario.describe().world, self.point.play.unrecorded(seed));
        let (mut runs, mut saved) = (self.begin(world)?, Instant::now());
        let first_step = runs.step;
        while runs.update(scenario, &settings, world.places() as u64) {
            poll();
            let is_stopped = interrupt.is_raised();
            if runs.step > first_step && (is_stopped || saved.elapsed() >= CHECKPOINT_INTERVAL) {
                self.checkpoints.save_or_warn(seed, &self.name(), &mut runs);
                saved = Instant::now();
            }
            if is_stopped {
                return Ok(Vec::new());
            }
            scenario.check_steps(runs.step + 1..=runs.step + 1, 0)?;
            runs.advance();
        }
        Ok(runs.states.iter().flat_map(results::pack).collect())
    }
}
