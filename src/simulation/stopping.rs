//! Deciding after each step which runs stop, in the same way on all ranks.
//!
//! One reduction a step carries all that the ranks must agree on:
//!
//! | Words | Sum over the ranks |
//! |---|---|
//! | one for each species | a single replica's counts |
//! | one | the ranks on which a callback has failed |
//! | [`Fired`] | the ranks on which each trigger has fired |
//!
//! A group lies on one rank, and counting all its runs at every step would be slow. But no stop
//! rule tells counts above 1 apart. So a run of a group is judged only when its [`Census`] changes,
//! when it must stop, and for a checkpoint. It is counted only when it ends.

use std::time::Instant;

use super::triggers::Fired;
use super::{Poll, Replicas, Runs, Stop, Triggers, members};
use crate::kinetics::Transitions;
use crate::models::Scenario;
use crate::parallel::Comm;
use crate::settings::RunSettings;

/// For each state, from the empty one on: the runs that have a site in it, and the runs that have two.
type Census = [[u64; 2]; 16];

pub(super) struct Stopping<'a> {
    settings: &'a RunSettings,
    triggers: Triggers<'a>,
    transitions: Transitions,
    species: usize,
    /// The sites of a lattice. Bots have none.
    sites: u64,
    /// The step at which this simulation began.
    first_step: u64,
    /// When the last checkpoint was complete, or else when this simulation began.
    pub checkpointed: Instant,
    /// The words of the reduction.
    totals: Vec<u64>,
    /// A group's census at the step before.
    census: Option<Census>,
}

impl<'a> Stopping<'a> {
    pub fn new(
        scenario: &dyn Scenario,
        runs: &Runs,
        settings: &'a RunSettings,
        triggers: Triggers<'a>,
    ) -> Self {
        let species = runs.states[0].counts.len();
        Self {
            settings,
            triggers,
            transitions: scenario.transitions(),
            species,
            sites: scenario.geometry().map_or(0, |geometry| geometry.sites() as u64),
            first_step: runs.step,
            checkpointed: Instant::now(),
            totals: vec![0; species + 1 + Fired::default().len()],
            census: None,
        }
    }

    /// Whether any rank has been signalled during the long step that follows `step`.
    ///
    /// # Collective
    pub fn is_signalled_in_step(&self, step: u64, comm: &Comm) -> bool {
        let mut ranks = [self.triggers.is_signalled(Poll { step, is_in_step: true }).into()];
        comm.all_reduce(&mut ranks);
        ranks[0] > 0
    }

    /// Makes the step's reduction. Returns whether any rank `has_failed`.
    ///
    /// # Collective
    pub fn reduce(&mut self, runs: &Runs, has_failed: bool, comm: &Comm) -> bool {
        let (counts, flags) = self.totals.split_at_mut(self.species);
        if let Replicas::Single(model) = &runs.replicas {
            model.count(counts);
        }
        flags[0] = has_failed.into();
        let has_advanced = runs.step > self.first_step;
        flags[1..].copy_from_slice(&self.triggers.check(
            runs.step,
            has_advanced,
            self.checkpointed,
        ));
        comm.all_reduce(&mut self.totals);
        self.totals[self.species] > 0
    }

    /// Brings the states of the `runs` up to their step, from the totals of [`Stopping::reduce`].
    /// Runs that would go on are cut short if the next step `has_bad_rate`.
    pub fn judge(&mut self, runs: &mut Runs, has_bad_rate: bool) {
        let fired = *self.totals.last_chunk().expect("the triggers come last");
        let (interruption, is_checkpoint_due) = Triggers::read(fired);
        let interruption = interruption.or(has_bad_rate.then_some(Stop::BadRate));
        let mut judged = runs.going;
        if let Replicas::Group(ensemble) = &runs.replicas {
            let census = ensemble.census();
            let needs_all =
                runs.step >= self.settings.steps || interruption.is_some() || is_checkpoint_due;
            if let Some(before) = self.census.replace(census).filter(|_| !needs_all) {
                let words = before.as_flattened().iter().zip(census.as_flattened());
                judged &= words.fold(0, |changed, (before, after)| changed | (before ^ after));
            }
        }
        (runs.present, runs.ended, runs.needs_checkpoint) = (runs.going, 0, false);
        for run in members(judged) {
            let (state, counts) = (&mut runs.states[run], &mut self.totals[..self.species]);
            if let Some(census) = &self.census {
                counts_from_census(census, run, self.sites, counts);
            }
            state.update(runs.step, counts, interruption, self.settings, &self.transitions);
            state.is_repeated = runs.is_repeated;
            state.needs_checkpoint = state.stop.map_or(is_checkpoint_due, Stop::is_interruption);
            runs.needs_checkpoint |= state.needs_checkpoint;
            runs.ended |= u64::from(state.is_finished()) << run;
            runs.going &= !(u64::from(state.stop.is_some()) << run);
        }
        if let Replicas::Group(ensemble) = &mut runs.replicas {
            let mut exact = None;
            for run in members(runs.ended) {
                let counts = &mut runs.states[run].counts;
                if counts.iter().any(|&count| count > 1) {
                    counts.clone_from(&exact.get_or_insert_with(|| ensemble.counts())[run]);
                }
            }
            ensemble.keep(runs.going);
        }
    }
}

/// Writes `counts` that have the `census` of one `run`, and so lead to the same judgements as its
/// true counts. The first state that has two sites or more takes all the `sites` that are left over.
fn counts_from_census(census: &Census, run: usize, sites: u64, counts: &mut [u64]) {
    let mut by_state = census.map(|[one, two]| (one >> run & 1) + (two >> run & 1));
    let by_state = &mut by_state[..=counts.len()];
    let left_over = sites - by_state.iter().sum::<u64>();
    if let Some(count) = by_state.iter_mut().find(|count| **count == 2) {
        *count += left_over;
    }
    counts.copy_from_slice(&by_state[1..]);
}
