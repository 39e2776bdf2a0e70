//! The one run loop: step, count, agree on stopping, measure, tell the observers.

use std::time::{Duration, Instant};

use super::triggers::Fired;
use super::{Observer, RunState, Stop, Triggers};
use crate::error::Result;
use crate::measure::TileCounter;
use crate::models::Scenario;
use crate::parallel::Comm;
use crate::settings::RunSettings;
use crate::world::Model;

/// How a run ended, and where this rank's time went.
pub struct Outcome {
    pub state: RunState,
    pub stop: Stop,
    /// The steps that this job added.
    pub played: u64,
    pub compute: Duration,
    pub exchange: Duration,
    pub output: Duration,
}

/// Plays a `model` of the `scenario`, which is at the step of `state`, until it stops.
///
/// # Collective
pub fn run(
    scenario: &dyn Scenario,
    model: &mut dyn Model,
    mut state: RunState,
    settings: &RunSettings,
    comm: &Comm,
    triggers: &Triggers,
    observers: &mut [Box<dyn Observer + '_>],
) -> Result<Outcome> {
    let (first, species) = (state.step, state.counts.len());
    let (mut observed, mut checkpointed) = (Ok(()), Instant::now());
    let [mut compute, mut exchange, mut output] = [Duration::ZERO; 3];
    // The counts, how many ranks have had a failure, and their triggers: one reduction carries all.
    let mut sums = vec![0; species + 1 + Fired::default().len()];
    let (mut step, transitions) = (first, scenario.transitions());
    let mut measuring = settings.measures.map(|plan| {
        let places = scenario.describe().world.places() as u64;
        let counter =
            TileCounter::new(plan.needs(), scenario.geometry(), places, model.snapshot(), comm);
        (plan, plan.samples(), counter)
    });
    loop {
        let (began, exchanged) = (Instant::now(), comm.exchange_time());
        let mut is_signalled = || {
            observers.iter_mut().for_each(|own| own.poll());
            let mut ranks = [triggers.is_signalled().into()];
            comm.all_reduce(&mut ranks);
            ranks[0] > 0
        };
        if step > first && !model.advance_unless(step, &mut is_signalled) {
            (step, state.is_repeated) = (step - 1, true);
        }
        model.count(&mut sums[..species]);
        sums[species] = observed.is_err().into();
        sums[species + 1..].copy_from_slice(&triggers.check(step, step > first, checkpointed));
        comm.all_reduce(&mut sums);
        if sums[species] > 0 {
            return Err(comm.agree(observed).expect_err("a rank has failed"));
        }
        let (interruption, is_due) = Triggers::read(*sums.last_chunk().expect("they come last"));
        state.update(step, &sums[..species], interruption, settings, &transitions);
        let next = if state.stop.is_none() {
            scenario.check_steps(step + 1..=step + 1, 0)
        } else {
            Ok(())
        };
        state.stop = state.stop.or(next.is_err().then_some(Stop::BadRate));
        state.needs_checkpoint = state.stop.map_or(is_due, Stop::is_interruption);
        let (stepped, exchanging) = (Instant::now(), comm.exchange_time() - exchanged);
        exchange += exchanging;
        compute += (stepped - began).saturating_sub(exchanging);

        if let Some((plan, samples, counter)) = &mut measuring {
            let is_measured = state.is_due(plan.measure_every);
            let is_sampled =
                step >= plan.first_sample() && samples.is_some_and(|steps| state.is_due(steps));
            let mut row = Vec::new();
            if is_measured || is_sampled {
                plan.evaluate(counter.count(model.snapshot(), &state.counts), &mut row);
            }
            state.sampled = is_sampled.then(|| row.clone());
            state.measured = is_measured.then_some(row);
        }
        for observer in &mut *observers {
            observed = observed.and(observer.observe(&state, model));
        }
        output += stepped.elapsed();
        if let Some(stop) = state.stop {
            let outcome = Outcome { state, stop, played: step - first, compute, exchange, output };
            return comm
                .agree(observed)
                .and(next.map_err(|error| error.after_change(true)))
                .map(|()| outcome);
        }
        if is_due {
            // The other ranks' clocks must not run while the root is still syncing.
            comm.barrier();
            checkpointed = Instant::now();
        }
        step += 1;
    }
}

#[cfg(all(test, feature = "mpi"))]
mod tests {
    use super::*;
    use crate::error::Error;
    use crate::geometry::Size;
    use crate::settings::{GridParameters, Parameters, StopRule};
    use crate::simd::Kernel;
    use crate::simulation::Interrupt;
    use crate::testing::{assert_passes_on_ranks, settings};

    struct FailsAt(Option<u64>);

    impl Observer for FailsAt {
        fn observe(&mut self, state: &RunState, _: &dyn Model) -> Result<()> {
            match Some(state.step) == self.0 {
                true => Err(Error::failed(format!("at step {}", state.step))),
                false => Ok(()),
            }
        }
    }

    #[test]
    fn a_failure_or_a_signal_on_one_rank_stops_them_all() {
        assert_passes_on_ranks(&[3], |comm| {
            let (size, counts) = (Size::new(64, 192), Some(vec![999]));
            let grid = Parameters::Grid(GridParameters { size, counts, ..Default::default() });
            let scenario =
                grid.resolve(Kernel::named("auto").unwrap(), Default::default()).unwrap().scenario;
            let settings = settings(9, StopRule::Never);
            let play = |failure: Option<u64>, interrupt: &Interrupt| {
                let observer = Box::new(FailsAt(failure.filter(|_| comm.rank() == 2)));
                let triggers = Triggers { interrupt: interrupt.clone(), ..Triggers::default() };
                let (mut model, state) = (scenario.start(1, comm), RunState::before(0, 3, None));
                run(&*scenario, &mut *model, state, &settings, comm, &triggers, &mut [observer])
            };
            for step in [0, 5, 9] {
                let error = play(Some(step), &Interrupt::default()).err();
                assert_eq!(error, Some(Error::failed(format!("at step {step}"))));
            }
            let interrupt = Interrupt::default();
            if comm.rank() == 1 {
                interrupt.raise();
            }
            assert_eq!(play(None, &interrupt).unwrap().stop, Stop::Signal);
        });
    }
}
