//! The sums of the measured values over the runs of one task of a sweep. They are in fixed point,
//! so the order of the runs changes no bit.

use super::{Reading, RowLayout, Sampler};
use crate::kinetics::Stillness;
use crate::statistics::{Moments, RunningMean};

/// What one run, or up to 64 that are simulated together, add to their point of a sweep: the sums
/// at each measured step, and each run's time averages.
pub struct TaskSums {
    pub layout: RowLayout,
    pub sampler: Sampler,
    /// The step limit.
    limit: u64,
    /// The [`TaskSums::scales`] of the layout.
    scales: Vec<f64>,
    /// For each value of a row, how still a world must be for it to stay constant.
    settled_by: Vec<Stillness>,
    /// A bit for each run that the sweep's sums hold already, and that must not be added again.
    known: u64,
    /// Two tables of the form of [`TaskSums::finish`]. The first has what was measured at each
    /// step. The second has the last values of the runs that came to rest since the step before,
    /// which count at all later steps too.
    rows: Vec<Moments>,
    /// For each scalar, whether it is a flag.
    flags: Vec<bool>,
    /// The time average of each scalar, run after run.
    averages: Vec<RunningMean>,
}

impl TaskSums {
    /// Empty sums for a number of `runs` of up to `limit` steps. `places` is the number of sites or
    /// bots, and `known` has a bit for each run that the sweep's sums hold already.
    pub fn new(layout: RowLayout, limit: u64, places: u64, runs: usize, known: u64) -> Self {
        let flags =
            Vec::from_iter(layout.scalars().iter().map(|(_, field)| field.marks_lower_bound()));
        let settled_by =
            layout.fields().flat_map(|(field, values)| values.map(|_| field.stillness_needed()));
        Self {
            layout,
            sampler: Sampler::new(layout, limit, places),
            limit,
            scales: Self::scales(layout),
            settled_by: settled_by.collect(),
            known,
            rows: vec![Moments::default(); 2 * Self::length(layout, limit)],
            averages: vec![RunningMean::default(); runs * flags.len()],
            flags,
        }
    }

    /// The length of the table that [`TaskSums::finish`] returns.
    pub fn length(layout: RowLayout, limit: u64) -> usize {
        let steps = layout.plan.measure_every.before(limit) as usize + 1;
        steps.saturating_mul(layout.width() + 1)
    }

    /// For each value of a row, the power of two by which it is multiplied before it is rounded.
    pub fn scales(layout: RowLayout) -> Vec<f64> {
        let bits = layout.fields().flat_map(|(field, values)| values.map(|_| field.fraction_bits));
        bits.map(|bits| 2f64.powi(bits)).collect()
    }

    /// Adds a `reading` of a `run`. A run that has reached the step limit still `is_going`.
    #[inline]
    pub fn add(&mut self, run: usize, reading: Reading, is_going: bool) {
        let averages = &mut self.averages[run * self.flags.len()..];
        self.sampler.visit(reading, |scalar, value, weight| averages[scalar].add(value, weight));
        if let Some(values) = reading.row.filter(|_| self.known >> run & 1 == 0) {
            self.add_to_rows(reading, values, is_going);
        }
    }

    fn add_to_rows(&mut self, Reading { step, end, .. }: Reading, values: &[f64], is_going: bool) {
        let (every, width) = (self.layout.plan.measure_every, values.len() + 1);
        let half = self.rows.len() / 2;
        let (measured, at_rest) = self.rows.split_at_mut(half);
        let mut start = every.before(step) as usize * width;
        if every.has(step) || step == self.limit {
            measured[start].count += u64::from(is_going);
            let sums = measured[start + 1..].iter_mut().zip(&self.scales);
            sums.zip(values).for_each(|((sum, scale), value)| sum.add_rounded(value * scale));
            start += width;
        }
        let Some(stillness) = end.filter(|_| start < half) else { return };
        for index in (0..values.len()).filter(|&index| stillness >= self.settled_by[index]) {
            at_rest[start + 1 + index].add_rounded(values[index] * self.scales[index]);
        }
    }

    /// A run's time averages, in the order of [`RowLayout::columns`].
    pub fn averages(&self, run: usize) -> impl Iterator<Item = f64> {
        let averages = self.averages[run * self.flags.len()..].iter().zip(&self.flags);
        averages
            .flat_map(|(average, &is_flag)| match average.mean_and_sd() {
                [share, _] if is_flag => [Some(share.ceil()), None],
                numbers => numbers.map(Some),
            })
            .flatten()
    }

    /// The table of sums, with a line for each measured step. The first entry of a line only counts
    /// the runs that are still going, and the sums of each value of a row follow.
    pub fn finish(mut self) -> Vec<Moments> {
        let (length, width) = (self.rows.len() / 2, self.scales.len() + 1);
        let (measured, at_rest) = self.rows.split_at_mut(length);
        for (index, sum) in measured.iter_mut().enumerate() {
            if let Some(earlier) = index.checked_sub(width).map(|above| at_rest[above]) {
                at_rest[index] += earlier;
            }
            *sum += at_rest[index];
        }
        self.rows.truncate(length);
        self.rows
    }

    /// The bytes of all that has been added, for a checkpoint to save or to restore.
    pub fn state(&mut self) -> [&mut [u8]; 2] {
        [bytemuck::cast_slice_mut(&mut self.rows), bytemuck::cast_slice_mut(&mut self.averages)]
    }
}
