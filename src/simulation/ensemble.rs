//! The run loop's steps for runs that are played together. Each stops by the same rules as one alone.

use super::RunState;
use crate::kinetics::{Ensemble, Transitions};
use crate::measure::{EnsembleCounter, Reading, Sums};
use crate::settings::RunSettings;

pub struct Runs {
    pub ensemble: Box<dyn Ensemble>,
    /// The steps played.
    pub step: u64,
    /// The counts of one that has not stopped tell only which species have none, one, or more.
    pub states: Vec<RunState>,
    census: Option<[[u64; 2]; 16]>,
    pub measuring: Option<Measuring>,
}

pub struct Measuring {
    pub counter: EnsembleCounter,
    pub sums: Sums,
}

impl Runs {
    /// The `states` are those of its first runs, at this `step` or before it has been counted.
    pub fn new(ensemble: Box<dyn Ensemble>, step: u64, states: Vec<RunState>) -> Self {
        Self { ensemble, step, states, census: None, measuring: None }
    }

    /// Returns false if it has undone a long step, since `must_stop` said so.
    pub fn advance_unless(&mut self, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let is_whole = self.ensemble.advance_unless(self.step + 1, must_stop);
        self.step += u64::from(is_whole);
        is_whole
    }

    /// Stops those whose time has come, on a lattice of so many `sites`. Returns those that go on, and
    /// those that it has stopped, a bit for each.
    ///
    /// No rule tells counts above 1 apart. So a run is looked at only when its census changes, and
    /// counted only when it stops.
    pub fn update(
        &mut self,
        transitions: &Transitions,
        settings: &RunSettings,
        sites: u64,
    ) -> (u64, u64) {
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
        let (mut played, mut going, mut counts) = (0u64, 0u64, None);
        for (run, state) in self.states.iter_mut().enumerate().filter(|own| own.1.stop.is_none()) {
            (played, state.step) = (played | 1 << run, self.step);
            if changed >> run & 1 == 1 {
                let up_to_two = |own: &[u64; 2]| (own[0] >> run & 1) + (own[1] >> run & 1);
                let mut few = Vec::from_iter(census[..=state.counts.len()].iter().map(up_to_two));
                let surplus = sites - few.iter().sum::<u64>();
                few.iter_mut().filter(|own| **own == 2).take(1).for_each(|own| *own += surplus);
                state.update(self.step, &few[1..], None, settings, transitions);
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
        (going, played & !going)
    }

    /// Measures the runs that are `going` if that is due, and those that have just `stopped`.
    pub fn measure(&mut self, going: u64, stopped: u64) {
        let Some(Measuring { counter, sums }) = &mut self.measuring else { return };
        let (plan, step) = (sums.layout.plan, self.step);
        let is_sampled =
            step >= plan.first_sample() && plan.samples().is_some_and(|steps| steps.has(step));
        let with_rows =
            stopped | if plan.measure_every.has(step) || is_sampled { going } else { 0 };
        let with_counts = with_rows | if sums.sampler.wants_counts(step) { going } else { 0 };
        match (with_rows, with_counts) {
            (0, 0) => return,
            (0, _) => counter.count_species(&*self.ensemble),
            _ => counter.count(&*self.ensemble),
        }
        let mut values = Vec::new();
        for (run, state) in self.states.iter().enumerate() {
            let has_row = with_rows >> run & 1 == 1;
            if has_row {
                plan.evaluate(counter.of_run(&*self.ensemble, run), &mut values);
            }
            if with_counts >> run & 1 == 1 {
                let (counts, row) = (Some(counter.species_of(run)), has_row.then_some(&*values));
                sums.add(
                    run,
                    Reading { step, counts, row, end: state.final_stillness },
                    state.is_going(),
                );
            }
        }
    }
}
