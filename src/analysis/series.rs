//! Statistics of the population series: mean densities, their errors, the period and the phase lags.

use std::ops::{Range, RangeInclusive};

use super::averages::aliasing;
use crate::error::Result;
use crate::statistics::{BatchMeans, Estimate, Oscillation};
use crate::store::StoredRun;

/// A longer series is averaged down to this many points for its spectrum.
const MOST_POINTS: usize = 1 << 20;

const ALIASED: &str = "whole generations misrepresent a rate that changes in time; to stretch the \
    time, write t/10 for t, and divide all rates by 10";

pub struct SeriesStats {
    /// The steps of the first and the last row that were used.
    pub steps: RangeInclusive<u64>,
    /// The number of rows that were used.
    pub rows: usize,
    /// The mean density of each species.
    pub densities: Vec<Estimate>,
    /// The standard error of each mean density.
    pub errors: Vec<Estimate>,
    /// The phase lag of each species, as a share of the period.
    pub lags: Vec<Estimate>,
    /// The period, in steps.
    pub period: Estimate,
}

impl SeriesStats {
    /// Analyses some `rows` of counts, of which there must be at least one. A last row that is off
    /// their regular spacing is left out.
    pub fn of(stored: &StoredRun, rows: Range<usize>) -> Result<Self> {
        let mut first_steps = Vec::new();
        stored.read_rows(rows.start..rows.end.min(rows.start + 8), |step, _| {
            first_steps.push(step);
            Ok(())
        })?;
        let gaps = || first_steps.windows(2).map(|pair| (pair[1] - pair[0], pair[0]));
        let (spacing, on_cadence) = gaps().max().unwrap_or((1, 0));

        let (block, places) = (rows.len().div_ceil(MOST_POINTS), stored.world.places() as f64);
        let mut points = vec![Vec::new(); stored.species.len()];
        let (mut totals, mut used, mut steps) = (vec![0u128; points.len()], 0, (u64::MAX, 0));
        stored.read_rows(rows, |step, counts| {
            if step.abs_diff(on_cadence).is_multiple_of(spacing) {
                for ((points, total), &count) in points.iter_mut().zip(&mut totals).zip(counts) {
                    points.resize(used / block + 1, 0.0);
                    points[used / block] += count as f64 / places / block as f64;
                    *total += u128::from(count);
                }
                (used, steps) = (used + 1, (steps.0.min(step), step));
            }
            Ok(())
        })?;
        points.iter_mut().for_each(|points| points.truncate(used / block));

        let fair = aliasing(stored, steps.0..=steps.1).map_or(Ok(()), |_| Err(ALIASED));
        let oscillation = Oscillation::of(&points);
        let lag = |species: usize| oscillation.as_ref().map_err(|why| *why)?.lags[species];
        Ok(Self {
            steps: steps.0..=steps.1,
            rows: used,
            densities: totals
                .iter()
                .map(|&total| fair.map(|()| total as f64 / used as f64 / places))
                .collect(),
            errors: points.iter().map(|points| fair.and(BatchMeans::of(points))?.error()).collect(),
            lags: (0..points.len()).map(lag).collect(),
            period: oscillation.map(|found| found.period * block as f64 * spacing as f64),
        })
    }
}
