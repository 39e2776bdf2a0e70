//! The run loop's steps for runs that are played together. Each stops by the same rules as one alone.

use super::RunState;
use crate::models::{Ensemble, Scenario};
use crate::settings::RunSettings;

pub struct Runs {
    pub ensemble: Box<dyn Ensemble>,
    /// The steps played.
    pub step: u64,
    /// The counts of one that has not stopped tell only which species have none, one, or more.
    pub states: Vec<RunState>,
    census: Option<[[u64; 2]; 16]>,
}

impl Runs {
    /// The `states` are those of its first runs, at this `step` or before it has been counted.
    pub fn new(ensemble: Box<dyn Ensemble>, step: u64, states: Vec<RunState>) -> Self {
        Self { ensemble, step, states, census: None }
    }

    pub fn advance(&mut self) {
        self.step += 1;
        self.ensemble.advance(self.step);
    }

    /// Stops those whose time has come, on a lattice of so many `sites`. Returns whether any go on.
    ///
    /// No rule tells counts above 1 apart. So a run is looked at only when its census changes, and
    /// counted only when it stops.
    pub fn update(&mut self, scenario: &dyn Scenario, settings: &RunSettings, sites: u64) -> bool {
        let census = self.ensemble.census();
        let differences = |before: [[u64; 2]; 16]| {
            before
                .as_flattened()
                .iter()
                .zip(census.as_flattened())
                .fold(0, |runs, (a, b)| runs | (a ^ b))
        };
        let changed = self
            .census
            .replace(census)
            .filter(|_| self.step < settings.steps)
            .map_or(!0, differences);
        let (mut going, mut counts) = (0u64, None);
        for (run, state) in self.states.iter_mut().enumerate().filter(|own| own.1.stop.is_none()) {
            if changed >> run & 1 == 1 {
                let up_to_two = |own: &[u64; 2]| (own[0] >> run & 1) + (own[1] >> run & 1);
                let mut few = Vec::from_iter(census[..=state.counts.len()].iter().map(up_to_two));
                let surplus = sites - few.iter().sum::<u64>();
                few.iter_mut().filter(|own| **own == 2).take(1).for_each(|own| *own += surplus);
                state.update(self.step, &few[1..], None, settings, scenario.transitions());
            }
            match state.stop {
                None => going |= 1 << run,
                Some(_) if state.counts.iter().all(|&own| own < 2) => {}
                Some(_) => state
                    .counts
                    .clone_from(&counts.get_or_insert_with(|| self.ensemble.counts())[run]),
            }
        }
        self.ensemble.keep(going);
        going != 0
    }
}
