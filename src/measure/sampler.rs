//! Which steps of a run enter its time averages, and with what weight.
//!
//! A running job, a sweep and `analyze` all go through here, and so get the same bits.

use super::{Every, RowLayout};
use crate::kinetics::Stillness;

/// What is known of a run at one step.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub step: u64,
    /// The population of each species.
    pub counts: Option<&'a [u64]>,
    /// The values of the measures.
    pub row: Option<&'a [f64]>,
    /// How still the world is, if the run has ended here by its own settings.
    pub end: Option<Stillness>,
}

pub struct Sampler {
    /// The first step that is averaged. It lies beyond the limit if none is.
    first: u64,
    /// The step limit, which is the last step that is averaged.
    limit: u64,
    /// The number of sites or bots, of which a density is a share.
    places: f64,
    /// For each scalar, its index in a row, and how still a world must be for it to stay constant.
    scalars: Vec<(usize, Stillness)>,
    /// The number of leading scalars that are densities and come from the counts of every step.
    counted: usize,
    /// The steps at which the other scalars are taken from rows.
    row_steps: Every,
}

impl Sampler {
    /// The sampler of a run of up to `limit` steps. `places` is the number of sites or bots.
    pub fn new(layout: RowLayout, limit: u64, places: u64) -> Self {
        let (plan, scalars) = (layout.plan, layout.scalars().into_iter());
        Self {
            first: if plan.withholds_averages() { u64::MAX } else { plan.first_averaged(limit) },
            limit,
            places: places as f64,
            scalars: scalars.map(|(index, field)| (index, field.stillness_needed())).collect(),
            counted: if plan.averages_counts() { layout.species } else { 0 },
            row_steps: plan.samples().unwrap_or(plan.measure_every),
        }
    }

    /// Whether the counts of this `step` are wanted.
    pub fn wants_counts(&self, step: u64) -> bool {
        self.counted > 0 && step >= self.first
    }

    /// Whether this `step` is late enough for the time averages.
    pub fn has_begun(&self, step: u64) -> bool {
        step >= self.first
    }

    /// Whether a run has ended before its limit, and a `scalar`'s last value holds for the steps
    /// that were not simulated.
    pub fn stands_in(&self, scalar: usize, Reading { step, end, .. }: Reading) -> bool {
        step < self.limit && end.is_some_and(|stillness| stillness >= self.scalars[scalar].1)
    }

    /// Calls `add` with the number, the value and the weight of each scalar whose average the
    /// `reading` enters. The value may be NaN.
    #[inline]
    pub fn visit(&self, reading: Reading, mut add: impl FnMut(usize, f64, u64)) {
        let Reading { step, counts, row, end } = reading;
        if step < self.first && end.is_none() {
            return;
        }
        let mut offer = |scalar, steps, value: f64| {
            let weight = self.weight(scalar, steps, reading);
            if weight > 0 {
                add(scalar, value, weight);
            }
        };
        for (scalar, &count) in counts.unwrap_or_default().iter().enumerate().take(self.counted) {
            offer(scalar, Every::Steps(1), count as f64 / self.places);
        }
        let Some(row) = row else { return };
        for (scalar, &(index, _)) in self.scalars.iter().enumerate().skip(self.counted) {
            offer(scalar, self.row_steps, row[index]);
        }
    }

    /// The number of the averaged `steps` for which the `reading` of a `scalar` stands.
    #[inline]
    fn weight(&self, scalar: usize, steps: Every, reading: Reading) -> u64 {
        let Reading { step, end, .. } = reading;
        // A regular cadence includes the run's last step. Random samples leave out step 0, and
        // include the last step only if they draw it.
        let is_sampled = matches!(steps, Every::Sampled { .. });
        let first = self.first.max(is_sampled.into());
        let covers_the_rest =
            end.is_some() && (step == self.limit || self.stands_in(scalar, reading));
        if !covers_the_rest {
            // The run goes on, or has been cut short: the reading counts for its own step at most.
            let is_taken = steps.has(step) || (end.is_some() && !is_sampled);
            return (step >= first && is_taken).into();
        }
        // The last state counts for its own step and for all that were still to be taken.
        if self.first > self.limit {
            return 0;
        }
        let taken_from = |step: u64| match is_sampled {
            true => steps.before(self.limit + 1) - steps.before(step),
            false => steps.before(self.limit) + 1 - steps.before(step),
        };
        // A span that is too short to hold a sample is given the last state.
        if taken_from(first) == 0 { 1 } else { taken_from(step.max(first)) }
    }
}
