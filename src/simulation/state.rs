//! Where a run stands after a step, and whether it is over.

use crate::kinetics::{Stillness, Transitions};
use crate::measure::{Every, Reading};
use crate::settings::{RunSettings, StopRule};

/// Why a run has stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Stop {
    Winner,
    Extinction,
    Absorbed,
    Frozen,
    Steps,
    TimeLimit,
    Signal,
    /// The next step would have a rate that is negative or not finite.
    BadRate,
}

impl Stop {
    /// The stops that a run's own settings bring about. A sweep's checkpoint stores a stop as its
    /// index in this list, so the order is fixed.
    pub const FINAL: [Self; 5] =
        [Self::Winner, Self::Extinction, Self::Absorbed, Self::Steps, Self::Frozen];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the run was cut short, as opposed to ending by its own settings.
    pub fn is_interruption(self) -> bool {
        !Self::FINAL.contains(&self)
    }
}

/// Where one run stands. It is the same on every rank.
#[derive(Debug, Clone, Default)]
pub struct RunState {
    pub step: u64,
    pub counts: Vec<u64>,
    /// The step at which a species first died out. A species that is absent from the start does
    /// not count.
    pub first_extinction: Option<u64>,
    /// Set after the last step only.
    pub stop: Option<Stop>,
    /// What could still have changed, if the run has ended by its own settings.
    pub final_stillness: Option<Stillness>,
    /// Whether the run is measured, and [is a survivor](Transitions::is_survivor).
    pub is_survivor: bool,
    /// Whether a checkpoint is due, or the run has been cut short.
    pub needs_checkpoint: bool,
    /// Whether observers have seen this step before: the next step was begun, and undone for a signal.
    pub is_repeated: bool,
    /// A row of the measures, if they were due at this step.
    pub measured: Option<Vec<f64>>,
    /// A row of the measures, if the time averages take a sample at this step.
    pub sampled: Option<Vec<f64>>,
}

impl RunState {
    /// The state of a run at `step`, before its world has been counted.
    pub fn before(step: u64, species: usize, first_extinction: Option<u64>) -> Self {
        Self { step, counts: vec![0; species], first_extinction, ..Self::default() }
    }

    /// Takes the `counts` of a `step`, and decides whether the run stops there. A run that ends by
    /// its own settings is not cut short by an `interruption`.
    pub fn update(
        &mut self,
        step: u64,
        counts: &[u64],
        interruption: Option<Stop>,
        settings: &RunSettings,
        transitions: &Transitions,
    ) {
        if self.counts.iter().zip(counts).any(|(&before, &now)| before > 0 && now == 0) {
            self.first_extinction.get_or_insert(step);
        }
        self.step = step;
        counts.clone_into(&mut self.counts);

        let is_empty = || counts.iter().all(|&count| count == 0);
        self.is_survivor = settings.measures.is_some() && transitions.is_survivor(counts);
        let is_absorbed = || match self.is_survivor && transitions.has_reactions() {
            true => false,
            false => transitions.is_absorbed(counts),
        };
        // A species that is alone has won only if no other can come back.
        let has_winner =
            || self.winner().is_some() && transitions.arrivals(counts).next().is_none();
        self.stop = match settings.stop {
            StopRule::Extinction if self.first_extinction.is_some() => Some(Stop::Extinction),
            StopRule::Extinction if has_winner() && !transitions.can_decline(counts) => {
                Some(Stop::Winner)
            }
            StopRule::Winner if has_winner() => Some(Stop::Winner),
            StopRule::Absorbed if is_absorbed() => Some(Stop::Absorbed),
            StopRule::Frozen if transitions.stillness(counts) == Stillness::Frozen => {
                Some(Stop::Frozen)
            }
            StopRule::Winner | StopRule::Extinction if is_empty() && is_absorbed() => {
                Some(Stop::Absorbed)
            }
            _ if step >= settings.steps => Some(Stop::Steps),
            _ => interruption,
        };
        self.final_stillness = self.is_finished().then(|| transitions.stillness(counts));
    }

    /// The index of the only species left.
    pub fn winner(&self) -> Option<usize> {
        let mut alive = (0..self.counts.len()).filter(|&species| self.counts[species] > 0);
        alive.next().filter(|_| alive.next().is_none())
    }

    /// Whether an output is due that is taken at the steps of `every`, and at the end of the run.
    pub fn is_due(&self, every: Every) -> bool {
        !self.is_repeated && (every.has(self.step) || self.is_finished())
    }

    /// Whether the run has ended by its own settings.
    pub fn is_finished(&self) -> bool {
        self.stop.is_some_and(|stop| !stop.is_interruption())
    }

    /// Whether the run's stop rule has yet to hold. A run at its step limit counts as going.
    pub fn is_going(&self) -> bool {
        !self.is_finished() || self.stop == Some(Stop::Steps)
    }

    /// What this step adds to the time averages, or None if the step is repeated.
    pub fn reading(&self) -> Option<Reading<'_>> {
        let row = self.measured.as_deref().or(self.sampled.as_deref());
        let reading =
            Reading { step: self.step, counts: Some(&self.counts), row, end: self.final_stillness };
        (!self.is_repeated).then_some(reading)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinetics::Transition;
    use crate::testing::settings;

    /// The step and the reason at which a run with this history stops, and its first extinction.
    fn end(history: &[[u64; 3]], stop: StopRule) -> (u64, Option<Stop>, Option<u64>) {
        let conversion = |actor| Transition::Pair { from: [actor, actor % 3 + 1], to: [actor; 2] };
        end_under(&[1, 2, 3].map(conversion), history, stop)
    }

    fn end_under(
        rules: &[Transition],
        history: &[[u64; 3]],
        stop: StopRule,
    ) -> (u64, Option<Stop>, Option<u64>) {
        let transitions = Transitions::new(6, rules.iter().copied());
        let (settings, mut state) = (settings(3, stop), RunState::default());
        for (step, counts) in (0..).zip(history) {
            if state.stop.is_none() {
                state.update(step, counts, None, &settings, &transitions);
            }
        }
        (state.step, state.stop, state.first_extinction)
    }

    #[test]
    fn each_rule_stops_at_its_own_step() {
        let history = [[2, 2, 2], [4, 2, 0], [0, 6, 0], [0, 6, 0], [0, 6, 0]];
        assert_eq!(end(&history, StopRule::Extinction), (1, Some(Stop::Extinction), Some(1)));
        assert_eq!(end(&history, StopRule::Winner), (2, Some(Stop::Winner), Some(1)));
        assert_eq!(end(&history, StopRule::Never), (3, Some(Stop::Steps), Some(1)));
    }

    #[test]
    fn a_lone_species_has_not_won_while_another_can_come_or_it_can_die() {
        let [mutation, death] = [2, 0].map(|to| [Transition::Site { from: 1, to }]);
        let history = [[6, 0, 0], [3, 3, 0], [0, 6, 0], [0, 6, 0]];
        assert_eq!(
            end_under(&mutation, &history, StopRule::Winner),
            (2, Some(Stop::Winner), Some(2))
        );
        let history = [[6, 0, 0], [3, 0, 0], [0, 0, 0], [0, 0, 0]];
        assert_eq!(
            end_under(&death, &history, StopRule::Extinction),
            (2, Some(Stop::Extinction), Some(2))
        );
        assert_eq!(
            end_under(&death, &history, StopRule::Absorbed),
            (2, Some(Stop::Absorbed), Some(2))
        );
        assert_eq!(
            end_under(&death, &[[1, 1, 0], [0; 3]], StopRule::Winner),
            (1, Some(Stop::Absorbed), Some(1))
        );
    }

    #[test]
    fn a_species_absent_from_the_start_is_not_lost() {
        let history = [[3, 3, 0], [2, 4, 0], [1, 5, 0], [0, 6, 0]];
        assert_eq!(end(&history, StopRule::Extinction), (3, Some(Stop::Extinction), Some(3)));
        assert_eq!(end(&history, StopRule::Winner), (3, Some(Stop::Winner), Some(3)));
        assert_eq!(end(&[[0, 0, 1]; 4], StopRule::Extinction), (0, Some(Stop::Winner), None));
    }
}
