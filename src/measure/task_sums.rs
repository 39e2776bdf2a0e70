//! The sums of the measured values over the runs of one task of a sweep. They are in fixed point,
//! so the order of the runs changes no bit.

use super::spectrum::Spectra;
use super::{Reading, RowLayout, Sampler};
use crate::error::{Result, refuse};
use crate::kinetics::Stillness;
use crate::statistics::{Moments, PowerSums, RunningMean, Welch};

/// The largest value of a user's own measure that the sums have room for.
const LARGEST_OWN: f64 = 1e6;

/// What one run, or up to 64 that are simulated together, add to their point of a sweep: the sums
/// at each measured step, and each run's time averages, moments as a survivor, and spectrum.
pub struct TaskSums {
    pub layout: RowLayout,
    sampler: Sampler,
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
    /// The sums of each scalar over the averaged steps before absorption, run after run. It is empty
    /// if the sweep has no survivors.
    survivors: Vec<PowerSums>,
    /// The `survivors` as they were before each run first had its present counts, and those counts.
    before_rest: Vec<PowerSums>,
    counts: Vec<u64>,
    spectra: Option<Spectra>,
}

impl TaskSums {
    /// Empty sums for a number of `runs` of up to `limit` steps. `places` is the number of sites or
    /// bots, and `known` has a bit for each run that the sweep's sums hold already.
    pub fn new(layout: RowLayout, limit: u64, places: u64, runs: usize, known: u64) -> Self {
        let flags =
            Vec::from_iter(layout.scalars().iter().map(|(_, field)| field.marks_lower_bound()));
        let settled_by =
            layout.fields().flat_map(|(field, values)| values.map(|_| field.stillness_needed()));
        let pooled_runs = if layout.plan.has_survivors() { runs } else { 0 };
        let survivors = vec![PowerSums::default(); pooled_runs * flags.len()];
        Self {
            layout,
            sampler: Sampler::new(layout, limit, places),
            limit,
            scales: Self::scales(layout),
            settled_by: settled_by.collect(),
            known,
            rows: vec![Moments::default(); 2 * Self::table_length(layout, limit)],
            averages: vec![RunningMean::default(); runs * flags.len()],
            before_rest: survivors.clone(),
            survivors,
            counts: vec![0; pooled_runs * layout.species],
            spectra: layout.spectra(limit, places, runs),
            flags,
        }
    }

    /// The length of the list that [`TaskSums::finish`] returns.
    pub fn length(layout: RowLayout, limit: u64) -> usize {
        Self::table_length(layout, limit).saturating_add(layout.species * layout.frequencies())
    }

    /// The memory that the spectra of a number of `runs` take.
    pub fn spectrum_bytes(layout: RowLayout, runs: u64) -> u64 {
        let state = layout.plan.spectrum_window.map_or(0, Welch::state_length);
        runs * (layout.species * state * size_of::<f64>()) as u64
    }

    /// The factor by which a spectrum is multiplied before it is rounded. The spectrum of a share is
    /// less than the length of a segment.
    pub fn spectrum_scale(layout: RowLayout) -> f64 {
        2f64.powi(50 - layout.frequencies().max(1).ilog2() as i32)
    }

    /// Whether the counts of this `step` are wanted, even if it has no row.
    pub fn wants_counts(&self, step: u64) -> bool {
        self.sampler.wants_counts(step)
            || self.spectra.as_ref().is_some_and(|spectra| spectra.wants_counts(step))
    }

    /// Refuses a `row` in which a user's own measure is too large.
    pub fn check(&self, row: &[f64]) -> Result<()> {
        for (field, value) in self.layout.plan.measure.own.iter().rev().zip(row.iter().rev()) {
            if value.abs() > LARGEST_OWN {
                refuse!(
                    "`measure` {} has reached {value:.3e}, and the limit in a sweep is {LARGEST_OWN:e}; \
                     divide it by a constant",
                    field.name
                );
            }
        }
        Ok(())
    }

    /// The length of the table of sums at the measured steps.
    pub(super) fn table_length(layout: RowLayout, limit: u64) -> usize {
        let steps = layout.plan.measure_every.before(limit) as usize + 1;
        steps.saturating_mul(layout.width() + 1)
    }

    /// For each value of a row, the power of two by which it is multiplied before it is rounded.
    pub fn scales(layout: RowLayout) -> Vec<f64> {
        let bits = layout.fields().flat_map(|(field, values)| values.map(|_| field.fraction_bits));
        bits.map(|bits| 2f64.powi(bits)).collect()
    }

    /// Adds a `reading` of a `run`. A run that has reached the step limit still `is_going`. It
    /// `is_survivor` until it is absorbed, whether or not that stops it.
    #[inline]
    pub fn add(&mut self, run: usize, reading: Reading, [is_going, is_survivor]: [bool; 2]) {
        let first = run * self.flags.len();
        let is_pooled =
            is_survivor && !self.survivors.is_empty() && self.sampler.has_begun(reading.step);
        if let Some(counts) = reading.counts.filter(|_| is_pooled) {
            let earlier = &mut self.counts[run * counts.len()..][..counts.len()];
            if earlier.iter().ne(counts) {
                earlier.copy_from_slice(counts);
                let scalars = first..first + self.flags.len();
                self.before_rest[scalars.clone()].copy_from_slice(&self.survivors[scalars]);
            }
        }
        self.sampler.visit(reading, |scalar, value, weight| {
            self.averages[first + scalar].add(value, weight);
            if is_pooled {
                self.survivors[first + scalar].add(value);
            }
        });
        if let Some((spectra, counts)) =
            self.spectra.as_mut().zip(reading.counts).filter(|_| is_survivor)
        {
            spectra.add(run, reading.step, counts);
        }
        if let Some(values) = reading.row.filter(|_| self.known >> run & 1 == 0) {
            self.add_to_rows(reading, values, is_going);
        }
    }

    /// Takes back a `run`'s samples as a survivor since its counts last changed. It has turned out to be
    /// jammed: its counts allow for events, but its cells lie so that none can happen.
    pub fn note_jam(&mut self, run: usize) {
        let scalars = run * self.flags.len()..(run + 1) * self.flags.len();
        if let Some(earlier) = self.before_rest.get(scalars.clone()) {
            self.survivors[scalars].copy_from_slice(earlier);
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

    /// A run's time averages and its moments as a survivor, in the order of
    /// [`RowLayout::column_names`].
    pub fn averages(&self, run: usize) -> impl Iterator<Item = f64> {
        let averages = self.averages[run * self.flags.len()..].iter().zip(&self.flags);
        let survivors = self.survivors.iter().skip(run * self.flags.len()).zip(&self.flags);
        let survivors = survivors.filter(|&(_, is_flag)| !is_flag);
        averages
            .flat_map(|(average, &is_flag)| match average.mean_and_sd() {
                [share, _] if is_flag => [Some(share.ceil()), None],
                numbers => numbers.map(Some),
            })
            .flatten()
            .chain(survivors.flat_map(|(sums, _)| sums.moments()))
    }

    /// The table of sums, with a line for each measured step. The first entry of a line only counts
    /// the runs that are still going, and the sums of each value of a row follow. The sums of the
    /// spectra come after the table.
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
        if let Some(spectra) = &self.spectra {
            self.rows.resize(Self::length(self.layout, self.limit), Moments::default());
            let (runs, scale) =
                (self.averages.len() / self.flags.len(), Self::spectrum_scale(self.layout));
            for run in (0..runs).filter(|run| self.known >> run & 1 == 0) {
                let sums = self.rows[length..].iter_mut().zip(spectra.of_run(run));
                sums.for_each(|(sum, power)| sum.add_rounded(power * scale));
            }
        }
        self.rows
    }

    /// The bytes of all that has been added, for a checkpoint to save or to restore.
    pub fn state(&mut self) -> [&mut [u8]; 6] {
        let spectra = self.spectra.as_mut().map(|spectra| &mut spectra.states[..]);
        [
            bytemuck::cast_slice_mut(&mut self.rows),
            bytemuck::cast_slice_mut(&mut self.averages),
            bytemuck::cast_slice_mut(&mut self.survivors),
            bytemuck::cast_slice_mut(&mut self.before_rest),
            bytemuck::cast_slice_mut(&mut self.counts),
            bytemuck::cast_slice_mut(spectra.unwrap_or_default()),
        ]
    }
}
