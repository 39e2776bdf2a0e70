//! Tells the user of a long run, once, if nearly all its attempts change nothing.

use std::time::{Duration, Instant};

use super::messages::with_flags;
use crate::error::Result;
use crate::models::{Description, FEWER_REJECTIONS};
use crate::parallel::Comm;
use crate::simulation::{Looks, Observer, RunState};
use crate::view::terminal::notice;
use crate::world::Model;

/// A run is long once it has taken this time.
const LONG_TIME: Duration = Duration::from_secs(5);
/// A run is long from its start if a step has this many attempts.
const LONG_STEP: f64 = 1e9;
const USEFUL_SHARE: f64 = 0.01;

pub struct IdleAttempts<'a> {
    comm: &'a Comm,
    began: Instant,
    has_long_steps: bool,
    /// The step at which this job began.
    first_step: u64,
    /// Whether there is nothing more to say.
    is_done: bool,
}

impl<'a> IdleAttempts<'a> {
    pub fn new(description: &Description, first_step: u64, comm: &'a Comm) -> Self {
        Self {
            comm,
            began: Instant::now(),
            has_long_steps: description.work_per_step > LONG_STEP,
            first_step,
            is_done: false,
        }
    }
}

/// It looks each time that the job's `steps` have doubled, so its cost does not grow with them.
fn is_looked_at(steps: u64) -> bool {
    (steps + 1).is_power_of_two()
}

impl Observer for IdleAttempts<'_> {
    fn looks(&self) -> Looks {
        let first_step = self.first_step;
        Box::new(move |step| is_looked_at(step - first_step))
    }

    fn observe(&mut self, state: &RunState, model: &dyn Model) -> Result<()> {
        let is_due =
            !self.is_done && state.stop.is_none() && is_looked_at(state.step - self.first_step);
        if !is_due
            || !(self.has_long_steps || self.comm.broadcast(self.began.elapsed() > LONG_TIME))
        {
            return Ok(());
        }
        // The ranks add up whole numbers, which are millionths. A tile without sites adds 0.
        let Some(mut sum) = model.useful_share().map(|share| [(share * 1e6) as u64]) else {
            self.is_done = true;
            return Ok(());
        };
        self.comm.all_reduce(&mut sum);
        if (sum[0] as f64) < USEFUL_SHARE * 1e6 * self.comm.size() as f64 {
            self.is_done = true;
            if self.comm.is_root() {
                notice(&with_flags(FEWER_REJECTIONS));
            }
        }
        Ok(())
    }
}
