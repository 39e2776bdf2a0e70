//! The one run loop: step, count, agree on stopping, tell the observers.

pub mod interrupt;
mod recorder;
mod standing;

use std::time::{Duration, Instant};

pub use recorder::Recorder;
pub use standing::{Standing, Stop};

use self::interrupt::Interrupt;
use crate::error::Result;
use crate::model::Model;
use crate::parallel::Team;
use crate::settings::RunSettings;

/// Something that follows a run: a file, a progress bar, a live view.
pub trait Observer {
    /// Called on every rank after each step, step 0 included. An observer that fails must still
    /// do its part in what the team does during this call; the run then ends on all ranks.
    fn observe(&mut self, standing: &Standing, model: &dyn Model) -> Result<()>;
}

/// How a run ended, and where this rank's time went.
pub struct Outcome {
    pub standing: Standing,
    pub stop: Stop,
    pub compute: Duration,
    pub exchange: Duration,
    pub output: Duration,
}

/// Plays `model`, which has so many `species`, from step 0 until it stops.
///
/// # Collective
pub fn run(
    model: &mut dyn Model,
    species: usize,
    settings: &RunSettings,
    team: &Team,
    interrupt: &Interrupt,
    observers: &mut [Box<dyn Observer + '_>],
) -> Result<Outcome> {
    let mut standing = Standing::default();
    let mut observed = Ok(());
    let [mut compute, mut exchange, mut output] = [Duration::ZERO; 3];
    // The counts, then how many ranks have had a signal and a failure: one reduction carries all.
    let mut tally = vec![0; species + 2];
    let mut step = 0;
    loop {
        let (began, exchanged) = (Instant::now(), team.exchange_time());
        if step > 0 {
            model.advance(step);
        }
        model.count(&mut tally[..species]);
        tally[species] = interrupt.is_raised().into();
        tally[species + 1] = observed.is_err().into();
        team.sum(&mut tally);
        if tally[species + 1] > 0 {
            return Err(team.agree(observed).expect_err("a rank has failed"));
        }
        standing.update(step, &tally[..species], tally[species] > 0, settings);
        let (stepped, talking) = (Instant::now(), team.exchange_time() - exchanged);
        exchange += talking;
        compute += (stepped - began).saturating_sub(talking);

        for observer in &mut *observers {
            observed = observed.and(observer.observe(&standing, model));
        }
        output += stepped.elapsed();
        if let Some(stop) = standing.stop {
            return team.agree(observed).map(|()| Outcome {
                standing,
                stop,
                compute,
                exchange,
                output,
            });
        }
        step += 1;
    }
}

#[cfg(test)]
mod tests {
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
                run(&mut *scenario.start(1, team), 3, &settings, team, interrupt, &mut [observer])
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
