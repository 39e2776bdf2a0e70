//! Sums of measured values over runs. They are in fixed point, so the order of the runs changes no bit.

use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable};

use super::quantiles::student;
use super::{Average, Layout, Reading, Sampler};
use crate::kinetics::Stillness;

/// Of one value at one step. NaN is left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C, packed(8))]
pub struct Moments {
    pub runs: u64,
    pub sum: i128,
    pub squares: i128,
}

impl Moments {
    /// The `value` is in the units that the sums keep.
    #[inline]
    fn add_value(&mut self, value: f64) {
        if !value.is_nan() {
            let value = i128::from((value + 0.5f64.copysign(value)) as i64);
            *self += Self { runs: 1, sum: value, squares: value * value };
        }
    }

    pub fn mean(self) -> f64 {
        self.sum as f64 / self.runs as f64
    }

    /// The whole part of the mean, about which squares are small enough to be exact, and the rest of the sum.
    fn split(self) -> Option<(i128, i128)> {
        let whole = self.sum.checked_div(self.runs.into())?;
        Some((whole, self.sum - whole * i128::from(self.runs)))
    }

    /// The standard error of the mean, were the runs independent.
    pub fn error(self) -> f64 {
        let Some((whole, rest)) = self.split() else { return f64::NAN };
        let about_whole = self.squares.wrapping_sub(whole.wrapping_mul(self.sum + rest));
        let runs = self.runs as f64;
        ((about_whole as f64 - (rest * rest) as f64 / runs).max(0.0) / (runs - 1.0) / runs).sqrt()
    }
}

impl AddAssign for Moments {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        let squares = self.squares.wrapping_add(other.squares);
        *self = Self { runs: self.runs + other.runs, sum: self.sum + other.sum, squares };
    }
}

/// Sums over groups of correlated runs, of products of a group's [`Moments`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C, packed(8))]
pub struct GroupSums {
    runs_squared: u64,
    sum_by_runs: i128,
    sum_squared: i128,
}

impl GroupSums {
    pub fn add(&mut self, Moments { runs, sum, .. }: Moments) {
        *self = Self {
            runs_squared: self.runs_squared + runs * runs,
            sum_by_runs: self.sum_by_runs + sum * i128::from(runs),
            sum_squared: self.sum_squared.wrapping_add(sum.wrapping_mul(sum)),
        };
    }

    /// The cluster-robust standard error of the mean of `all` their runs, which for equal groups is that
    /// of the groups' means. It is NaN if one group has nearly all runs, and is raised where its interval, by the
    /// quantile for so many `all_groups`, would be narrower than that of independent runs.
    pub fn error(self, all: Moments, all_groups: u64) -> f64 {
        let (runs, squared) = (all.runs as f64, self.runs_squared as f64);
        // As many equal groups would tell as much.
        let groups = runs * runs / squared;
        let Some((whole, rest)) = all.split().filter(|_| groups >= 1.5) else { return f64::NAN };
        let products = self.sum_by_runs - whole * i128::from(self.runs_squared);
        let about_whole =
            self.sum_squared.wrapping_sub(whole.wrapping_mul(self.sum_by_runs + products));
        let shift = rest as f64 / runs;
        let squares = about_whole as f64 - shift * (2.0 * products as f64 - shift * squared);
        let least = all.error() * student(runs - 1.0) / student(all_groups as f64 - 1.0);
        ((squares.max(0.0) * groups / (groups - 1.0)).sqrt() / runs).max(least)
    }
}

/// What some runs of one point, played together, add to a sweep: their sums at each measured step, and
/// their own time averages.
pub struct Sums {
    pub layout: Layout,
    pub sampler: Sampler,
    limit: u64,
    /// For each value of a row, the units of the sums in 1.
    scales: Vec<f64>,
    /// For each value of a row, how far a world must be at rest for it to stay.
    settled_by: Vec<Stillness>,
    /// The runs, a bit for each, that the sweep's sums have already.
    known: u64,
    /// A row for each measured step: the runs that are going, and then each value. The same again follows
    /// for the runs that have come to rest since the row before, which count in all later rows too.
    rows: Vec<Moments>,
    /// For each scalar, whether it is a flag.
    flags: Vec<bool>,
    /// Of each scalar, run after run.
    averages: Vec<Average>,
}

impl Sums {
    /// For so many `runs`, of up to `limit` steps in a world of so many `places`.
    pub fn new(layout: Layout, limit: u64, places: u64, runs: usize, known: u64) -> Self {
        let flags = Vec::from_iter(layout.scalars().iter().map(|(_, field)| field.is_flag()));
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
            averages: vec![Average::default(); runs * flags.len()],
            flags,
        }
    }

    /// That of [`Sums::finish`].
    pub fn length(layout: Layout, limit: u64) -> usize {
        let steps = layout.plan.measure_every.before(limit) as usize + 1;
        steps.saturating_mul(layout.width() + 1)
    }

    pub fn scales(layout: Layout) -> Vec<f64> {
        let of_fields = layout.fields().map(|(own, places)| (own.fraction_bits, places));
        of_fields.flat_map(|(bits, places)| places.map(move |_| 2f64.powi(bits))).collect()
    }

    /// Takes a `reading` of a `run`. One that has reached the limit `is_going` all the same.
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
            measured[start].runs += u64::from(is_going);
            let sums = measured[start + 1..].iter_mut().zip(&self.scales);
            sums.zip(values).for_each(|((sum, scale), value)| sum.add_value(value * scale));
            start += width;
        }
        let Some(stillness) = end.filter(|_| start < half) else { return };
        for place in (0..values.len()).filter(|&place| stillness >= self.settled_by[place]) {
            at_rest[start + 1 + place].add_value(values[place] * self.scales[place]);
        }
    }

    /// A run's numbers for the [`Layout::columns`].
    pub fn averages(&self, run: usize) -> impl Iterator<Item = f64> {
        let averages = self.averages[run * self.flags.len()..].iter().zip(&self.flags);
        averages
            .flat_map(|(average, &is_flag)| match average.mean_and_sd() {
                [share, _] if is_flag => [Some(share.ceil()), None],
                numbers => numbers.map(Some),
            })
            .flatten()
    }

    /// A row for each measured step: the runs that are going, and then each value.
    pub fn finish(mut self) -> Vec<Moments> {
        let (length, width) = (self.rows.len() / 2, self.scales.len() + 1);
        let (measured, at_rest) = self.rows.split_at_mut(length);
        for (place, sum) in measured.iter_mut().enumerate() {
            if let Some(above) = place.checked_sub(width).map(|above| at_rest[above]) {
                at_rest[place] += above;
            }
            *sum += at_rest[place];
        }
        self.rows.truncate(length);
        self.rows
    }

    /// All that it has gathered, to save or to restore.
    pub fn state(&mut self) -> [&mut [u8]; 2] {
        [bytemuck::cast_slice_mut(&mut self.rows), bytemuck::cast_slice_mut(&mut self.averages)]
    }
}
