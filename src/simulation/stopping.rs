//! Deciding after each step which runs stop, in the same way on all ranks.
//!
//! One reduction a step carries all that the ranks must agree on:
//!
//! | Words | Sum over the ranks |
//! |---|---|
//! | one for each species | a single replica's counts |
//! | one | the ranks on which a callback has failed |
//! | three | the ranks that have a signal, are at the time limit, and want a checkpoint |
//!
//! A group lies on one rank, and counting all its runs at every step would be slow. But no stop
//! rule tells counts above 1 apart. So a run of a group is judged only when its [`Census`] changes,
//! when it must stop, and for a checkpoint. It is counted only when it ends.

use std::time::Instant;

use super::{Replicas, Runs, Stop, members};
use crate::kinetics::Transitions;
use crate::models::Scenario;
use crate::parallel::Comm;
use crate::settings::{Cadence, RunSettings};

/// The moment at which [`Triggers::poll`] is asked.
#[derive(Clone, Copy)]
pub struct Poll {
    /// The last whole step.
    #[cfg_attr(not(feature = "python"), allow(dead_code))]
    pub step: u64,
    /// Whether a long step is under way, which a stop would undo.
    pub is_in_step: bool,
    /// The time, if the loop has just read the clock. Reading it again would slow the smallest worlds.
    #[cfg_attr(not(any(feature = "cli", feature = "python")), allow(dead_code))]
    pub now: Option<Instant>,
}

/// What cuts into a run from outside. By default, no trigger ever fires.
#[derive(Default)]
pub struct Triggers<'a> {
    /// Asked between steps, and during long ones, whether this rank wants to stop. Once it has
    /// said yes during a step, it must go on saying so.
    pub poll: Option<&'a dyn Fn(Poll) -> bool>,
    pub deadline: Option<Instant>,
    pub checkpoints: Option<Cadence>,
}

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
            totals: vec![0; species + 1 + 3],
            census: None,
        }
    }

    /// Whether this rank has been asked to stop.
    fn is_signalled(&self, moment: Poll) -> bool {
        self.triggers.poll.is_some_and(|poll| poll(moment))
    }

    /// Whether any rank has been signalled during the long step that follows `step`.
    ///
    /// # Collective
    pub fn is_signalled_in_step(&self, step: u64, comm: &Comm) -> bool {
        let mut ranks = [self.is_signalled(Poll { step, is_in_step: true, now: None }).into()];
        comm.all_reduce(&mut ranks);
        ranks[0] > 0
    }

    /// Makes the step's reduction. Returns whether any rank `has_failed`.
    ///
    /// # Collective
    pub fn reduce(&mut self, runs: &Runs, has_failed: bool, comm: &Comm) -> bool {
        if let Replicas::Single(model) = &runs.replicas {
            model.count(&mut self.totals[..self.species]);
        }
        let is_late = self.triggers.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let mut now = None;
        let wants_checkpoint = self.triggers.checkpoints.is_some_and(|cadence| match cadence {
            Cadence::Steps(steps) => runs.step.is_multiple_of(steps),
            Cadence::Time(time) => *now.insert(Instant::now()) - self.checkpointed >= time,
        });
        let is_signalled = self.is_signalled(Poll { step: runs.step, is_in_step: false, now });
        // A job simulates one step before its time is up, or a short limit would requeue it for ever.
        let has_advanced = runs.step > self.first_step;
        let flags =
            [has_failed, is_signalled, is_late && has_advanced, wants_checkpoint && has_advanced];
        self.totals[self.species..].copy_from_slice(&flags.map(u64::from));
        comm.all_reduce(&mut self.totals);
        self.totals[self.species] > 0
    }

    /// Brings the states of the `runs` up to their step, from the totals of [`Stopping::reduce`].
    /// Runs that would go on are cut short if the next step `has_bad_rate`.
    pub fn judge(&mut self, runs: &mut Runs, has_bad_rate: bool) {
        let triggers: [u64; 3] = *self.totals.last_chunk().expect("the triggers come last");
        let [is_signalled, is_late, is_checkpoint_due] = triggers.map(|ranks| ranks > 0);
        let interruption = (is_signalled.then_some(Stop::Signal))
            .or(is_late.then_some(Stop::TimeLimit))
            .or(has_bad_rate.then_some(Stop::BadRate));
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
