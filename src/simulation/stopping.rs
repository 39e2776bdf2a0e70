//! Deciding after each step which runs stop, in the same way on all ranks.
//!
//! One reduction a step carries all that the ranks must agree on:
//!
//! | Words | Sum over the ranks |
//! |---|---|
//! | one for each species | a single replica's counts |
//! | five | the ranks that raise each of the [`Flags`] |
//!
//! # Overlap
//!
//! A run goes on for as long as its census stays the same: which states have no site, one, or more.
//! A rank that has two sites of every state that was common knows this without the sums, and begins
//! the next step at once. Any other rank waits for the sums, and joins it if the census has not changed.
//! So no step is ever simulated in vain, and all ranks take the same way. A trigger that is heard of
//! a step late is obeyed at the next step.
//!
//! # Groups
//!
//! A group lies on one rank, and counting all its runs at every step would be slow. But no stop
//! rule tells counts above 1 apart. So a run of a group is judged only when its [`Census`] changes,
//! when it must stop, and for a checkpoint. It is counted only when it ends.

use std::time::{Duration, Instant};

use super::{Replicas, Runs, Stop, members};
use crate::kinetics::Transitions;
use crate::models::Scenario;
use crate::parallel::{Comm, PendingSums};
use crate::settings::{Cadence, RunSettings};
use crate::world::Snapshot;

/// After a step that took longer, the ranks wait for the reduction. That costs them little, and a
/// signal is then obeyed without a further step.
const SLOW_STEP: Duration = Duration::from_millis(50);

/// What a rank tells the others beside its counts. After a reduction, each is true if it is on any rank.
#[derive(Clone, Copy, Default)]
struct Flags {
    /// Whether a callback has failed.
    has_failed: bool,
    /// Whether the step took longer than [`SLOW_STEP`].
    was_slow: bool,
    requests: Requests,
}

/// What the [`Triggers`] ask for.
#[derive(Clone, Copy, Default, PartialEq)]
struct Requests {
    is_signalled: bool,
    is_out_of_time: bool,
    wants_checkpoint: bool,
}

impl Flags {
    const WORDS: usize = 5;

    fn words(self) -> [u64; Self::WORDS] {
        let Requests { is_signalled, is_out_of_time, wants_checkpoint } = self.requests;
        [self.has_failed, self.was_slow, is_signalled, is_out_of_time, wants_checkpoint]
            .map(u64::from)
    }

    /// The flags at the end of a reduction's `totals`.
    fn of(totals: &[u64]) -> Self {
        let words = totals.last_chunk().expect("the flags come last");
        let [has_failed, was_slow, is_signalled, is_out_of_time, wants_checkpoint] =
            words.map(|ranks| ranks > 0);
        Self {
            has_failed,
            was_slow,
            requests: Requests { is_signalled, is_out_of_time, wants_checkpoint },
        }
    }
}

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
    /// The cells of a lattice that have no data.
    gaps: u64,
    /// The step at which this simulation began.
    first_step: u64,
    /// When the last checkpoint was complete, or else when this simulation began.
    checkpointed: Instant,
    /// The words of the reduction.
    totals: Vec<u64>,
    /// The flags that the ranks have agreed on for the present step.
    flags: Flags,
    /// The requests of a reduction that ended a step late, which count at the next step.
    postponed: Requests,
    /// When the last reduction began, on several ranks.
    reduced_at: Instant,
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
            gaps: scenario.geometry().map_or(0, |geometry| geometry.gaps as u64),
            flags: Flags::default(),
            postponed: Requests::default(),
            reduced_at: Instant::now(),
            first_step: runs.step,
            checkpointed: Instant::now(),
            totals: vec![0; species + Flags::WORDS],
            census: None,
        }
    }

    /// Notes that a checkpoint is complete. It counts as a slow step, so that a signal that came
    /// while it was written is not heard of late.
    pub fn note_checkpoint(&mut self) {
        (self.checkpointed, self.flags.was_slow) = (Instant::now(), true);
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

    /// Makes the step's reduction, which tells the other ranks if this one `has_failed`. If the caller
    /// `may_lag` and the run is sure to go on, it returns the sums, perhaps still under way. The caller
    /// must then simulate the next step, and give them to [`Stopping::take_late_sums`].
    ///
    /// # Collective
    pub fn reduce(
        &mut self,
        runs: &Runs,
        has_failed: bool,
        may_lag: impl FnOnce() -> bool,
        comm: &Comm,
    ) -> Option<PendingSums> {
        if let Replicas::Single(model) = &runs.replicas {
            model.count(&mut self.totals[..self.species]);
        }
        let is_out_of_time =
            self.triggers.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let mut now = None;
        let wants_checkpoint = self.triggers.checkpoints.is_some_and(|cadence| match cadence {
            Cadence::Steps(steps) => runs.step.is_multiple_of(steps),
            Cadence::Time(time) => *now.insert(Instant::now()) - self.checkpointed >= time,
        });
        let is_signalled = self.is_signalled(Poll { step: runs.step, is_in_step: false, now });
        // A job simulates one step before its time is up, or a short limit would requeue it for ever.
        let has_advanced = runs.step > self.first_step;
        let was_slow = comm.size() > 1 && {
            let now = now.unwrap_or_else(Instant::now);
            now - std::mem::replace(&mut self.reduced_at, now) > SLOW_STEP
        };
        let postponed = std::mem::take(&mut self.postponed);
        let requests = Requests {
            is_signalled: is_signalled || postponed.is_signalled,
            is_out_of_time: (is_out_of_time && has_advanced) || postponed.is_out_of_time,
            wants_checkpoint: (wants_checkpoint && has_advanced) || postponed.wants_checkpoint,
        };
        self.totals[self.species..]
            .copy_from_slice(&Flags { has_failed, was_slow, requests }.words());
        // All ranks know these alike.
        let is_ordinary = comm.size() > 1
            && has_advanced
            && !self.flags.was_slow
            && postponed == Requests::default()
            && !runs.is_repeated
            && runs.step < self.settings.steps
            && !(wants_checkpoint && matches!(self.triggers.checkpoints, Some(Cadence::Steps(_))));
        if !(is_ordinary && may_lag()) {
            comm.all_reduce(&mut self.totals);
            self.flags = Flags::of(&self.totals);
            return None;
        }
        let wait = comm.start_all_reduce(&self.totals);
        if self.is_sure_to_go_on(runs) {
            return Some(wait);
        }
        let sums = wait();
        (self.flags, self.totals) = (Flags::of(&sums), sums.clone());
        self.has_same_census(runs).then(|| Box::new(|| sums) as PendingSums)
    }

    /// Whether this rank's own counts, which are in the totals, show that the census has not changed.
    fn is_sure_to_go_on(&self, runs: &Runs) -> bool {
        let ((state, model), counts) = (runs.state_and_model(), &self.totals[..self.species]);
        let sites = match model.snapshot() {
            Snapshot::Lattice(cells) => {
                (cells.region().size.cells() as u64).saturating_sub(self.gaps)
            }
            Snapshot::Bots(_) => u64::MAX,
        };
        self.transitions.keeps_census(
            &state.counts,
            counts,
            sites.saturating_sub(counts.iter().sum()),
        )
    }

    fn has_same_census(&self, runs: &Runs) -> bool {
        let [before, now] = [&runs.states[0].counts, &self.totals[..self.species]];
        self.transitions.census(before) == self.transitions.census(now)
    }

    /// Completes a reduction after the next step has been simulated. Its requests count at that step.
    pub fn take_late_sums(&mut self, wait: PendingSums, runs: &Runs) {
        self.totals = wait();
        assert!(
            self.has_same_census(runs),
            "a step was simulated after the run could have stopped"
        );
        self.flags = Flags::of(&self.totals);
        self.postponed = std::mem::take(&mut self.flags.requests);
    }

    /// Whether the last reduction has told of a failure.
    pub fn has_any_failed(&self) -> bool {
        self.flags.has_failed
    }

    /// Brings the states of the `runs` up to their step, from the totals of [`Stopping::reduce`].
    /// Runs that would go on are cut short if the next step `has_bad_rate`.
    pub fn judge(&mut self, runs: &mut Runs, has_bad_rate: bool) {
        let Requests { is_signalled, is_out_of_time, wants_checkpoint: is_checkpoint_due } =
            self.flags.requests;
        let interruption = (is_signalled.then_some(Stop::Signal))
            .or(is_out_of_time.then_some(Stop::TimeLimit))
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
