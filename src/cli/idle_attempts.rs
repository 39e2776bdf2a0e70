//! Tells the user of a long run, once, if nearly all its attempts change nothing.

use std::time::{Duration, Instant};

use super::messages::with_flags;
use crate::error::Result;
use crate::models::{Description, FEWER_REJECTIONS};
use crate::parallel::Comm;
use crate::simulation::{Observer, RunState};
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
    /// The number of steps that this job has seen, or `None` once there is nothing more to say.
    steps_seen: Option<u64>,
}

impl<'a> IdleAttempts<'a> {
    pub fn new(description: &Description, comm: &'a Comm) -> Self {
        Self {
            comm,
            began: Instant::now(),
            has_long_steps: description.work_per_step > LONG_STEP,
            steps_seen: Some(0),
        }
    }
}

impl Observer for IdleAttempts<'_> {
    /// It looks each time that the number of steps has doubled, so its cost does not grow with them.
    fn observe(&mut self, state: &RunState, model: &dyn Model) -> Result<()> {
        self.steps_seen = self.steps_seen.map(|steps| steps + 1);
        let is_due = self.steps_seen.is_some_and(u64::is_power_of_two) && state.stop.is_none();
        if !is_due
            || !(self.has_long_steps || self.comm.broadcast(self.began.elapsed() > LONG_TIME))
        {
            return Ok(());
        }
        // The ranks add up whole numbers, which are millionths. A tile without sites adds 0.
        let Some(mut sum) = model.useful_share().map(|share| [(share * 1e6) as u64]) else {
            self.steps_seen = None;
            return Ok(());
        };
        self.comm.all_reduce(&mut sum);
        if (sum[0] as f64) < USEFUL_SHARE * 1e6 * self.comm.size() as f64 {
            self.steps_seen = None;
            if self.comm.is_root() {
                notice(&with_flags(FEWER_REJECTIONS));
            }
        }
        Ok(())
    }
}
