//! The one run loop: agree on which runs stop, call the callbacks that are due, and advance.
//!
//! On several ranks, a step at which no run can stop and no callback needs the model changes that
//! order: the next step is simulated while the reduction travels, and the callbacks come after it.

use std::time::{Duration, Instant};

use super::callback::Callback;
use super::measuring::Measuring;
use super::stopping::Stopping;
use super::{Observer, Replicas, Runs, Stop, Triggers, When, jams};
use crate::error::{Error, Result};
use crate::models::Scenario;
use crate::parallel::Comm;
use crate::settings::RunSettings;

/// From 1 to 64 replicas of a scenario on a communicator, with what stops them and what is done
/// between their steps. The models only advance: stopping, measuring and writing are driven from here.
pub struct Simulation<'a> {
    scenario: &'a dyn Scenario,
    comm: &'a Comm,
    pub runs: Runs<'a>,
    /// The step beyond which no run goes.
    limit: u64,
    /// Without it, nothing is counted between steps and no callback is called.
    stopping: Option<Stopping<'a>>,
    /// The callbacks with their schedules, in the order in which they are called.
    callbacks: Vec<(When, Callback<'a>)>,
    /// Set this to have the steps timed, which reads the clock twice at each.
    pub timings: Option<Timings>,
}

impl<'a> Simulation<'a> {
    /// Simulates the `runs` until their `settings` or the `triggers` stop them. If the settings
    /// have measures, those are the first callback.
    ///
    /// # Collective
    pub fn new(
        scenario: &'a dyn Scenario,
        mut runs: Runs<'a>,
        settings: &'a RunSettings,
        triggers: Triggers<'a>,
        comm: &'a Comm,
    ) -> Self {
        // Restored runs may have ended already.
        let going = runs.states.iter().enumerate().filter(|(_, state)| state.stop.is_none());
        runs.going = going.fold(0, |set, (run, _)| set | 1 << run);
        let measuring = settings
            .measures
            .map(|plan| Measuring::new(plan, scenario, settings.seed, &runs, comm));
        let stopping = Some(Stopping::new(scenario, &runs, settings, triggers));
        let mut simulation =
            Self { stopping, ..Self::unobserved(scenario, runs, settings.steps, comm) };
        if let Some(mut measuring) = measuring {
            simulation.add_callback(When::EveryStep(measuring.looks()), move |runs| {
                measuring.measure(runs)
            });
            simulation.add_callback(When::ReplicaEnds, move |runs| {
                jams::check(runs, scenario, settings.seed, comm)
            });
        }
        simulation
    }

    /// Only advances the `runs` to the step `limit`, whatever dies out. They need no states.
    pub fn unobserved(
        scenario: &'a dyn Scenario,
        runs: Runs<'a>,
        limit: u64,
        comm: &'a Comm,
    ) -> Self {
        Self { scenario, comm, runs, limit, stopping: None, callbacks: Vec::new(), timings: None }
    }

    pub fn add_callback(&mut self, when: When, callback: impl FnMut(&mut Runs) -> Result<()> + 'a) {
        self.callbacks.push((when, Box::new(callback)));
    }

    /// For a simulation of a single replica.
    pub fn add_observer(&mut self, mut observer: impl Observer + 'a) {
        self.add_callback(When::EveryStep(observer.looks()), move |runs| {
            let (state, model) = runs.state_and_model();
            observer.observe(state, model)
        });
    }

    /// Simulates until all runs have stopped. It fails on all ranks if a callback fails on any, and
    /// before a step that has a rate that is negative or not finite. The runs are then at a whole step.
    ///
    /// # Collective
    pub fn run(&mut self) -> Result<()> {
        if let Replicas::Single(model) = &mut self.runs.replicas {
            model.wake()?;
        }
        let result = self.run_awake();
        if let Replicas::Single(model) = &mut self.runs.replicas {
            model.rest();
        }
        result
    }

    fn run_awake(&mut self) -> Result<()> {
        let Self { scenario, comm, runs, limit, stopping, callbacks, timings } = self;
        // The first failure of a callback on this rank. The next reduction tells the other ranks.
        let mut called = Ok(());
        // An invalid rate that the next step has met, for which it has been undone.
        let mut fault = None;
        loop {
            let step = runs.step;
            let rates = match fault.take() {
                Some(error) => Err(error),
                None if step < *limit => scenario.check_steps(step + 1..=step + 1, 0),
                None => Ok(()),
            };
            // Whether the next step is whole, if that has been simulated during the reduction.
            let mut advanced = None;
            if let Some(stopping) = stopping {
                let may_lag =
                    || rates.is_ok() && !callbacks.iter().any(|(when, _)| when.looks_at(step));
                if let Some(sums) = stopping.reduce(runs, called.is_err(), may_lag, comm) {
                    advanced = Some(advance(runs, Some(stopping), comm));
                    stopping.take_late_sums(sums, runs);
                }
                if stopping.has_any_failed() {
                    return comm.agree(called);
                }
                stopping.judge(runs, rates.is_err());
                timings.iter_mut().for_each(|timings| timings.note_step(comm));
                for (when, callback) in callbacks.iter_mut() {
                    if when.is_due(runs) {
                        called = called.and(callback(runs));
                    }
                    // A lone rank has nobody to keep in step with. It ends at once, so that no
                    // checkpoint lists a run as ended whose last state could not be kept.
                    if called.is_err() && comm.size() == 1 {
                        return called;
                    }
                }
                if runs.needs_checkpoint && runs.going != 0 {
                    // The other ranks' clocks must not run while the root is still syncing.
                    comm.barrier();
                    stopping.note_checkpoint();
                }
                timings.iter_mut().for_each(|timings| timings.note_callbacks(comm));
                if runs.going == 0 {
                    comm.agree(called)?;
                    let has_met_bad_rate =
                        runs.states.iter().any(|state| state.stop == Some(Stop::BadRate));
                    return if has_met_bad_rate {
                        rates.map_err(|error| error.after_change(true))
                    } else {
                        Ok(())
                    };
                }
            } else if step >= *limit || rates.is_err() {
                return rates;
            }
            let is_whole = advanced.unwrap_or_else(|| advance(runs, stopping.as_ref(), comm));
            let in_step = |error: &Error| error.clone().within(&format!("in step {}", step + 1));
            fault = runs.replicas.fault().map(in_step);
            (runs.step, runs.is_repeated) = (step + u64::from(is_whole), !is_whole);
        }
    }
}

/// Simulates the step after that of the `runs`. Returns false if it has been undone.
///
/// # Collective
fn advance(runs: &mut Runs, stopping: Option<&Stopping>, comm: &Comm) -> bool {
    let step = runs.step;
    match (stopping, &mut runs.replicas) {
        // Nothing can stop this step, so it needs no copy of the state to undo it with.
        (None, Replicas::Single(model)) => {
            model.advance(step + 1);
            model.fault().is_none()
        }
        (_, replicas) => replicas.advance_unless(step + 1, &mut || {
            stopping.is_some_and(|stopping| stopping.is_signalled_in_step(step, comm))
        }),
    }
}

/// Where this rank's time has gone.
#[derive(Clone, Copy)]
pub struct Timings {
    /// Advancing and counting, without the exchanges.
    pub compute: Duration,
    /// The steps' halo exchanges and reductions, waiting included.
    pub exchange: Duration,
    /// The callbacks.
    pub output: Duration,
    /// The clock and the communicator's exchange time when they were last read.
    lap_start: (Instant, Duration),
}

impl Timings {
    pub fn start(comm: &Comm) -> Self {
        let [compute, exchange, output] = [Duration::ZERO; 3];
        Self { compute, exchange, output, lap_start: (Instant::now(), comm.exchange_time()) }
    }

    /// The time since the last lap, and the part of it that went to exchanges.
    fn lap(&mut self, comm: &Comm) -> (Duration, Duration) {
        let now = (Instant::now(), comm.exchange_time());
        let before = std::mem::replace(&mut self.lap_start, now);
        (now.0 - before.0, now.1 - before.1)
    }

    fn note_step(&mut self, comm: &Comm) {
        let (whole, exchange) = self.lap(comm);
        self.compute += whole.saturating_sub(exchange);
        self.exchange += exchange;
    }

    fn note_callbacks(&mut self, comm: &Comm) {
        let (whole, _) = self.lap(comm);
        self.output += whole;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::geometry::Size;
    use crate::settings::{Cadence, EcologyParameters, GridParameters, Parameters, StopRule};
    use crate::simd::Kernel;
    use crate::simulation::{Poll, RunState, members};
    use crate::testing::{assert_passes_on_ranks, settings};

    fn scenario(parameters: impl Into<Parameters>) -> Box<dyn Scenario> {
        let kernel = Kernel::named("auto").unwrap();
        parameters.into().resolve(kernel, Default::default()).unwrap().scenario
    }

    /// A lattice so small that its runs end within a few dozen steps, each at a step of its own.
    fn small_ensemble() -> Box<dyn Scenario> {
        let (size, schedule) = (Size::new(5, 5), crate::Schedule::Ensemble);
        scenario(EcologyParameters { size, schedule, ..Default::default() })
    }

    /// Simulates the 64 runs from seed 0 on as a group.
    fn run_group(
        settings: &RunSettings,
        triggers: Triggers,
        callbacks: Vec<(When, Callback)>,
    ) -> (Result<()>, Vec<RunState>) {
        let (scenario, comm) = (small_ensemble(), Comm::single());
        let groups = scenario.replica_groups().unwrap();
        let mut ensemble = groups.empty_runs(0, 64);
        scenario.fill_runs(&mut *ensemble, 0..64);
        let states = vec![RunState::before(0, 3, None); 64];
        let runs = Runs::new(Replicas::Group(&mut *ensemble), 0, states);
        let mut simulation = Simulation::new(&*scenario, runs, settings, triggers, &comm);
        callbacks.into_iter().for_each(|(when, callback)| simulation.add_callback(when, callback));
        (simulation.run(), simulation.runs.states)
    }

    #[test]
    fn a_run_of_a_group_ends_as_it_does_alone() {
        let (scenario, comm) = (small_ensemble(), Comm::single());
        let end = |state: &RunState| {
            (state.step, state.stop, state.first_extinction, state.counts.clone())
        };
        for rule in [StopRule::Extinction, StopRule::Winner, StopRule::Absorbed, StopRule::Never] {
            let (settings, mut announced) = (settings(30, rule), Vec::new());
            let announce = Box::new(|runs: &mut Runs| {
                announced.extend(members(runs.ended).map(|run| (run, runs.step)));
                Ok(())
            });
            let (result, states) =
                run_group(&settings, Triggers::default(), vec![(When::ReplicaEnds, announce)]);
            result.unwrap();
            announced.sort_unstable();
            assert_eq!(
                announced,
                Vec::from_iter(states.iter().map(|state| state.step).enumerate())
            );
            for (seed, state) in (0..).zip(&states) {
                let mut model = scenario.start(seed, &comm);
                let runs = Runs::single(&mut *model, RunState::before(0, 3, None));
                let mut alone =
                    Simulation::new(&*scenario, runs, &settings, Triggers::default(), &comm);
                alone.run().unwrap();
                assert_eq!(end(&alone.runs.states[0]), end(state), "{rule:?}, seed {seed}");
            }
        }
    }

    #[test]
    fn checkpoints_come_at_their_cadence_and_at_a_signal_but_not_after_a_failure() {
        for (failing_step, expected) in [(None, &[3, 6, 7][..]), (Some(6), &[3])] {
            let saved = RefCell::new(Vec::new());
            let fail = Box::new(|runs: &mut Runs| match Some(runs.step) == failing_step {
                true => Err(Error::failed("no room")),
                false => Ok(()),
            });
            let save = Box::new(|runs: &mut Runs| {
                saved.borrow_mut().push(runs.step);
                Ok(())
            });
            let poll = |poll: Poll| poll.step == 7;
            let checkpoints = Some(Cadence::Steps(3));
            let triggers = Triggers { poll: Some(&poll), checkpoints, ..Triggers::default() };
            let callbacks = vec![
                (When::every_step_without_model(), fail as Callback),
                (When::Checkpoint, save),
            ];
            let (result, _) = run_group(&settings(30, StopRule::Never), triggers, callbacks);
            assert_eq!(result.is_err(), failing_step.is_some());
            assert_eq!(*saved.borrow(), expected);
        }
    }

    /// The species die out at different steps, and for a while only some ranks have any of one.
    #[test]
    fn a_reduction_that_overlaps_the_next_step_changes_no_count_and_no_end() {
        let (size, counts) = (Size::new(24, 192), Some(vec![2000, 300, 30]));
        let scenario = &*scenario(GridParameters { size, counts, ..Default::default() });
        // Each step's counts, the digests that a callback asks for, and the number of late calls.
        let history = |rule, comm: &Comm| {
            let (settings, mut model) = (settings(5000, rule), scenario.start(1, comm));
            let (mut counts, mut digests, mut late) = (Vec::new(), Vec::new(), 0);
            let runs = Runs::single(&mut *model, RunState::before(0, 3, None));
            let mut simulation =
                Simulation::new(scenario, runs, &settings, Triggers::default(), comm);
            simulation.add_callback(When::EveryStep(Box::new(|step| step % 7 == 0)), |runs| {
                let ((state, model), mut held) = (runs.state_and_model(), [0; 3]);
                counts.push((state.step, state.counts.clone(), state.first_extinction, state.stop));
                if state.step % 7 == 0 || state.stop.is_some() {
                    digests.push(comm.all_reduce_wrapping(model.snapshot().digest_term()));
                }
                model.count(&mut held);
                comm.all_reduce(&mut held);
                late += usize::from(held[..] != state.counts);
                Ok(())
            });
            simulation.run().unwrap();
            drop(simulation);
            (counts, digests, late)
        };
        for rule in [StopRule::Winner, StopRule::Extinction] {
            let (counts, digests, _) = history(rule, &Comm::single());
            assert!(counts.len() > 4 && counts.len() < 5000, "{}", counts.len());
            assert_passes_on_ranks(&[3], |comm| {
                let (on_ranks, digests_on_ranks, late) = history(rule, comm);
                assert!(on_ranks == counts && digests_on_ranks == digests && late > 0);
            });
        }
    }

    #[test]
    fn a_failure_or_a_signal_on_one_rank_stops_them_all() {
        assert_passes_on_ranks(&[3], |comm| {
            let (size, counts) = (Size::new(64, 192), Some(vec![999]));
            let scenario = scenario(GridParameters { size, counts, ..Default::default() });
            let settings = settings(9, StopRule::Never);
            let simulate = |failing_step: Option<u64>, signalled_rank: Option<usize>| {
                let poll = |_: Poll| Some(comm.rank()) == signalled_rank;
                let triggers = Triggers { poll: Some(&poll), ..Triggers::default() };
                let mut model = scenario.start(1, comm);
                let runs = Runs::single(&mut *model, RunState::before(0, 3, None));
                let mut simulation = Simulation::new(&*scenario, runs, &settings, triggers, comm);
                simulation.add_callback(When::every_step_without_model(), |runs| {
                    match Some(runs.step) == failing_step && comm.rank() == 2 {
                        true => Err(Error::failed(format!("at step {}", runs.step))),
                        false => Ok(()),
                    }
                });
                simulation.run().map(|()| simulation.runs.states[0].stop)
            };
            for step in [0, 5, 9] {
                let error = simulate(Some(step), None).err();
                assert_eq!(error, Some(Error::failed(format!("at step {step}"))));
            }
            assert_eq!(simulate(None, Some(1)), Ok(Some(Stop::Signal)));
        });
    }
}
