//! The plans of a process as time goes on. They take the place of its epochs if its rates read the
//! cells.

use std::sync::Arc;

use super::neighbourhood::Plan;
use super::process::{Moment, Process, Reactions};
use crate::error::{Error, Result};
use crate::geometry::Adjacency;

#[derive(Clone)]
pub struct Plans {
    reactions: Arc<dyn Reactions>,
    pub latest: Arc<Plan>,
    /// Why the rules have no plan on the run's graph, if that is so. Every step then fails.
    failure: Option<Error>,
}

impl Plans {
    /// The plans of a `process`, if it has any.
    pub fn of(process: &Process) -> Option<Self> {
        let latest = Arc::clone(process.reactions.plan()?);
        Some(Self { reactions: Arc::clone(&process.reactions), latest, failure: None })
    }

    /// Like [`Plans::of`], for a run with this `adjacency`. A graph that has been drawn may have
    /// other degrees than the process was made for, and so other bounds on its rates.
    pub fn on(process: &Process, adjacency: &Adjacency) -> Option<Self> {
        let mut plans = Self::of(process)?;
        if plans.latest.rules.geometry != adjacency.geometry {
            match plans
                .latest
                .rules
                .on(adjacency.geometry)
                .and_then(|rules| Plan::new(rules.into()))
            {
                Ok(plan) => plans.latest = plan.into(),
                Err(error) => plans.failure = Some(error),
            }
        }
        Some(plans)
    }

    /// The plan at time 0.
    pub fn first(self) -> Result<Arc<Plan>> {
        self.failure.map_or(Ok(self.latest), Err)
    }

    /// Whether a step may fail, so that it must be possible to undo it.
    pub fn may_fail(&self) -> bool {
        self.failure.is_some() || self.latest.may_fail || self.latest.rules.depends_on_time
    }

    /// The plan at a `time`. A `tally` of the kinds, if there is one, holds for as long as the plan.
    /// Rates like those of the latest plan are not compiled again.
    pub fn at(&mut self, time: f64, tally: &[u64]) -> Result<&Plan> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let rules = &self.latest.rules;
        if rules.depends_on_time || !tally.is_empty() {
            let rates = Plan::rates_at(rules, time, tally);
            if rates != self.latest.rates {
                self.latest = Arc::new(Plan::with_rates(Arc::clone(rules), rates)?);
            }
        }
        Ok(&self.latest)
    }

    /// Gives the plan and the duration of each part of a `generation` to `simulate`, until that
    /// returns false. Returns whether it never did.
    pub fn for_each(
        &mut self,
        generation: u64,
        mut simulate: impl FnMut(&Plan, f64) -> bool,
    ) -> Result<bool> {
        if !self.latest.rules.depends_on_time {
            return Ok(simulate(self.at(0.0, &[])?, 1.0));
        }
        for Moment { duration, time } in self.reactions.moments(generation - 1) {
            if !simulate(self.at(time, &[])?, duration) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
