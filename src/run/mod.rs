//! The one run loop: step, count, agree on stopping, tell the observers.

mod alarms;
pub mod interrupt;
mod recorder;
mod standing;

use std::time::{Duration, Instant};

pub use alarms::Alarms;
pub use recorder::Recorder;
pub use standing::{Standing, Stop};

use self::alarms::Rung;
use crate::error::Result;
use crate::model::Model;
use crate::parallel::Team;
use crate::settings::RunSettings;

/// Something that follows a run: a file, a progress bar, a live view.
pub trait Observer {
    /// Called on every rank before the first step and after each. An observer that fails must still
    /// do its part in what the team does during this call; the run then ends on all ranks.
    fn observe(&mut self, standing: &Standing, model: &dyn Model) -> Result<()>;
}

/// How a run ended, and where this rank's time went.
pub struct Outcome {
    pub standing: Standing,
    pub stop: Stop,
    /// The steps that this job added.
    pub played: u64,
    pub compute: Duration,
    pub exchange: Duration,
    pub output: Duration,
}

/// Plays `model`, which is at the step of `standing`, until it stops.
///
/// # Collective
pub fn run(
    model: &mut dyn Model,
    mut standing: Standing,
    settings: &RunSettings,
    team: &Team,
    alarms: &Alarms,
    observers: &mut [Box<dyn Observer + '_>],
) -> Result<Outcome> {
    let (first, species) = (standing.step, standing.counts.len());
    let (mut observed, mut checkpointed) = (Ok(()), Instant::now());
    let [mut compute, mut exchange, mut output] = [Duration::ZERO; 3];
    // The counts, how many ranks have had a failure, and their alarms: one reduction carries all.
    let mut tally = vec![0; species + 1 + Rung::default().len()];
    let mut step = first;
    loop {
        let (began, exchanged) = (Instant::now(), team.exchange_time());
        if step > first {
            model.advance(step);
        }
        model.count(&mut tally[..species]);
        tally[species] = observed.is_err().into();
        tally[species + 1..].copy_from_slice(&alarms.check(step, step > first, checkpointed));
        team.sum(&mut tally);
        if tally[species] > 0 {
            return Err(team.agree(observed).expect_err("a rank has failed"));
        }
        let (interruption, is_due) = Alarms::read(*tally.last_chunk().expect("they come last"));
        standing.update(step, &tally[..species], interruption, settings);
        standing.needs_checkpoint = standing.stop.map_or(is_due, Stop::is_interruption);
        let (stepped, talking) = (Instant::now(), team.exchange_time() - exchanged);
        exchange += talking;
        compute += (stepped - began).saturating_sub(talking);

        for observer in &mut *observers {
            observed = observed.and(observer.observe(&standing, model));
        }
        output += stepped.elapsed();
        if let Some(stop) = standing.stop {
            let outcome =
                Outcome { standing, stop, played: step - first, compute, exchange, output };
            return team.agree(observed).map(|()| outcome);
        }
        if is_due {
            // The other ranks' clocks must not run while the root is still syncing.
            team.rest_until_all_arrive();
            checkpointed = Instant::now();
        }
        step += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::interrupt::Interrupt;
    use super::*;
    use crate::error::Error;
    use crate::geometry::Boundary;
    use crate::models::{Scenario, Schedule};
    use crate::settings::StopRule;
    use crate::testing::{assert_passes_on_ranks, grid, settings};

    struct FailsAt(Option<u64>);

    impl Observer for FailsAt {
        fn observe(&mut self, standing: &Standing, _: &dyn Model) -> Result<()> {
            match Some(standing.step) == self.0 {
                true => Err(Error::Failed(format!("at step {}", standing.step))),
                false => Ok(()),
            }
        }
    }

    #[test]
    fn a_failure_or_a_signal_on_one_rank_stops_them_all() {
        assert_passes_on_ranks(&[3], |team| {
            let scenario = grid(64, 192, [999; 3], Boundary::Walls, Schedule::Parallel);
            let settings = settings(9, StopRule::Never);
            let play = |failure: Option<u64>, interrupt: &Interrupt| {
                let observer = Box::new(FailsAt(failure.filter(|_| team.rank() == 2)));
                let alarms = Alarms { interrupt: interrupt.clone(), ..Alarms::default() };
                let (mut model, standing) =
                    (scenario.start(1, team).unwrap(), Standing::before(0, 3, None));
                run(&mut *model, standing, &settings, team, &alarms, &mut [observer])
            };
            for step in [0, 5, 9] {
                let error = play(Some(step), &Interrupt::default()).err();
                assert_eq!(error, Some(Error::Failed(format!("at step {step}"))));
            }
            let interrupt = Interrupt::on_signals();
            if team.rank() == 1 {
                signal_hook::low_level::raise(signal_hook::consts::SIGTERM).unwrap();
            }
            assert_eq!(play(None, &interrupt).unwrap().stop, Stop::Signal);
        });
    }
}
