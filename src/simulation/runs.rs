//! The replicas that a simulation advances together, and where they stand.

use super::RunState;
use crate::error::Error;
use crate::kinetics::Ensemble;
use crate::measure::{Functions, TaskSums};
use crate::world::Model;

/// This rank's cells or bots.
pub enum Replicas<'a> {
    /// One replica, which may be spread over many ranks.
    Single(&'a mut dyn Model),
    /// Up to 64 replicas on one rank, with a replica in each bit of a word.
    Group(&'a mut dyn Ensemble),
}

impl Replicas<'_> {
    /// As [`Model::advance_unless`].
    ///
    /// # Collective
    pub(super) fn advance_unless(
        &mut self,
        step: u64,
        must_stop: &mut dyn FnMut() -> bool,
    ) -> bool {
        match self {
            Self::Single(model) => model.advance_unless(step, must_stop),
            Self::Group(ensemble) => ensemble.advance_unless(step, must_stop),
        }
    }

    /// As [`Model::fault`].
    pub(super) fn fault(&self) -> Option<&Error> {
        match self {
            Self::Single(model) => model.fault(),
            Self::Group(ensemble) => ensemble.fault(),
        }
    }

    /// For a callback that was added to a group.
    pub fn ensemble(&mut self) -> &mut dyn Ensemble {
        let Self::Group(ensemble) = self else { unreachable!("the callback is for a group") };
        *ensemble
    }
}

/// The runs of a simulation, as its callbacks see them. A set of runs is a word with a bit for each.
pub struct Runs<'a> {
    pub replicas: Replicas<'a>,
    /// The number of steps that have been simulated.
    pub step: u64,
    /// Each run's state, which stays as it is once the run has stopped. While a run of a group
    /// goes on, its step may lag, and its counts tell only which species have no site, one, or more.
    pub states: Vec<RunState>,
    /// A sweep's sums and time averages. If there are none, measured rows go to the `states`.
    pub sums: Option<TaskSums>,
    /// The functions that some of the user's own measures stand for.
    pub functions: Functions,
    /// Whether the callbacks have seen this step before. They have if the next step was begun and
    /// undone for a signal or an invalid rate, or if the runs were restored with the `sums` of this step.
    pub is_repeated: bool,
    /// The runs that have reached this step.
    pub(super) present: u64,
    /// The runs that end at this step by their own settings.
    pub ended: u64,
    /// The runs that go on to the next step.
    pub(super) going: u64,
    pub(super) needs_checkpoint: bool,
}

impl<'a> Runs<'a> {
    /// The `replicas` at a `step`, with the `states` that they had before that step was counted.
    pub fn new(replicas: Replicas<'a>, step: u64, states: Vec<RunState>) -> Self {
        Self {
            replicas,
            step,
            states,
            sums: None,
            functions: Functions::new(),
            is_repeated: false,
            present: 0,
            ended: 0,
            going: 0,
            needs_checkpoint: false,
        }
    }

    /// One `model`, which is at the step of its `state`.
    pub fn single(model: &'a mut dyn Model, state: RunState) -> Self {
        Self::new(Replicas::Single(model), state.step, vec![state])
    }

    /// Whether a trigger or a bad rate has stopped runs at this step.
    pub fn is_cut_short(&self) -> bool {
        self.present != self.ended | self.going
    }

    /// For a callback that was added to a single replica.
    pub fn state_and_model(&self) -> (&RunState, &dyn Model) {
        let Replicas::Single(model) = &self.replicas else {
            unreachable!("the callback is for a single replica")
        };
        (&self.states[0], *model)
    }
}
