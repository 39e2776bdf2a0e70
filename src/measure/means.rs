//! The means over the runs of each point of a sweep, at each measured step.

use std::collections::{BTreeMap, BTreeSet};

use bytemuck::Pod;
use ndarray::{Array2, Array3};

use super::{RowLayout, TaskSums};
use crate::kinetics::GROUP;
use crate::statistics::{GroupSums, Moments};

/// The sums over the runs of one point so far. Its tables have the form of [`TaskSums::finish`].
pub struct PointSums {
    layout: RowLayout,
    /// The step limit.
    limit: u64,
    /// A bit for each run that has been added, and so a word for each group of runs.
    added: Vec<u64>,
    /// The table of all those runs.
    totals: Vec<Moments>,
    /// The table of the groups that are complete. It is empty if the runs are independent.
    closed: Vec<GroupSums>,
    /// A table for each group of which only some runs have been added.
    open: BTreeMap<u64, Vec<Moments>>,
}

fn add_to(totals: &mut [Moments], more: &[Moments]) {
    totals.iter_mut().zip(more).for_each(|(total, &more)| *total += more);
}

/// Takes `count` values off the front of some `words`.
fn take<T: Pod>(words: &mut &[u64], count: usize) -> Option<Vec<T>> {
    Some(bytemuck::cast_slice(words.split_off(..count.checked_mul(size_of::<T>() / 8)?)?).to_vec())
}

impl PointSums {
    /// Empty sums for a number of `runs` of up to `limit` steps, which are correlated within their
    /// groups if the point `has_groups`.
    pub fn new(layout: RowLayout, limit: u64, runs: u64, has_groups: bool) -> Self {
        let length = TaskSums::length(layout, limit);
        Self {
            layout,
            limit,
            added: vec![0; runs.div_ceil(GROUP) as usize],
            totals: vec![Moments::default(); length],
            closed: vec![GroupSums::default(); if has_groups { length } else { 0 }],
            open: BTreeMap::new(),
        }
    }

    /// A bit for each run from the `first` to the end of its group, set if the run has been added.
    pub fn known(&self, first: u64) -> u64 {
        self.added[(first / GROUP) as usize] >> (first % GROUP)
    }

    /// Adds the `sums` of a number of `runs` of one group, from the `first` on. The sums must leave
    /// out the runs that are [`PointSums::known`].
    pub fn add(&mut self, first: u64, runs: u64, sums: &[Moments]) {
        let (group, added) = (first / GROUP, &mut self.added[(first / GROUP) as usize]);
        let before = *added;
        *added |= !0 >> (GROUP - runs) << (first % GROUP);
        add_to(&mut self.totals, sums);
        if self.closed.is_empty() || *added == before {
            return;
        }
        let mut table = sums.to_vec();
        self.open.remove(&group).into_iter().for_each(|earlier| add_to(&mut table, &earlier));
        if *added == !0 {
            self.closed.iter_mut().zip(table).for_each(|(closed, moments)| closed.add(moments));
        } else {
            self.open.insert(group, table);
        }
    }

    /// Appends the sums to the `words` of a sweep's file.
    pub fn save(&self, words: &mut Vec<u64>) {
        words.extend([self.added.len() as u64, self.open.len() as u64]);
        words.extend(&self.added);
        words.extend(bytemuck::cast_slice::<_, u64>(&self.totals));
        words.extend(bytemuck::cast_slice::<_, u64>(&self.closed));
        for (&group, table) in &self.open {
            words.push(group);
            words.extend(bytemuck::cast_slice::<_, u64>(table));
        }
    }

    /// Takes what [`PointSums::save`] wrote for this point off the front of the `words`. It fails
    /// if they are too few, or hold a run beyond the point's number of `runs`.
    pub fn restored(&self, words: &mut &[u64], runs: u64) -> Option<Self> {
        let [groups, open] = take::<u64>(words, 2)?.try_into().ok()?;
        let mut added: Vec<u64> = take(words, groups as usize)?;
        let last = added.iter().rposition(|&group| group != 0);
        if last.is_some_and(|last| last as u64 * GROUP + u64::from(added[last].ilog2()) >= runs) {
            return None;
        }
        added.resize(self.added.len(), 0);
        let (totals, closed) = (take(words, self.totals.len())?, take(words, self.closed.len())?);
        let open =
            (0..open).map(|_| Some((*words.split_off_first()?, take(words, self.totals.len())?)));
        Some(Self { added, totals, closed, open: open.collect::<Option<_>>()?, ..*self })
    }

    fn runs(&self) -> u64 {
        self.added.iter().map(|group| u64::from(group.count_ones())).sum()
    }

    /// The number of groups that have a run. An independent run is a group of its own.
    fn groups(&self) -> u64 {
        let begun = self.added.iter().filter(|&&group| group != 0);
        if self.closed.is_empty() { self.runs() } else { begun.count() as u64 }
    }

    /// The standard error of the mean at an `index` of the table, given the [`PointSums::groups`].
    fn error(&self, index: usize, groups: u64) -> f64 {
        let Some(mut sums) = self.closed.get(index).copied() else {
            return self.totals[index].error();
        };
        self.open.values().for_each(|table| sums.add(table[index]));
        sums.error(self.totals[index], groups)
    }
}

/// The means of all points on common axes. Where a point lacks a step or a species, its means and
/// errors are NaN, and `going` is -1.
pub struct MeanTable {
    /// The layout of a point with the most species.
    pub layout: RowLayout,
    /// The steps at which any point is measured.
    pub steps: Vec<u64>,
    /// The number of runs of each point.
    pub runs: Vec<u64>,
    /// The number of each point's groups of runs. An independent run is a group of its own.
    pub groups: Vec<u64>,
    /// The number of runs that have not stopped, by point and step.
    pub going: Array2<i64>,
    /// The means, by point, step and index in a row.
    pub means: Array3<f64>,
    /// The standard errors of the means.
    pub errors: Array3<f64>,
    /// The mean spectra and their standard errors, by point, species and frequency.
    pub spectra: [Array3<f64>; 2],
    /// The number of each point's runs that have a spectrum.
    pub spectrum_runs: Vec<u64>,
}

impl MeanTable {
    /// The layout and the steps of the table for `points` with these layouts and step limits. It is
    /// `None` if the table would have more than `most_values`.
    pub fn axes(points: &[(RowLayout, u64)], most_values: usize) -> Option<(RowLayout, Vec<u64>)> {
        let widest =
            points.iter().map(|&(layout, _)| layout).max_by_key(|layout| layout.species)?;
        let room =
            (most_values / points.len()).checked_sub(widest.species * widest.frequencies())?;
        let (most, mut steps) = (room / widest.width(), BTreeSet::new());
        for (layout, limit) in points {
            steps.extend(layout.plan.measure_every.through(*limit).take(most.saturating_add(1)));
            if steps.len() > most {
                return None;
            }
        }
        Some((widest, steps.into_iter().collect()))
    }

    pub fn new(points: &[PointSums]) -> Self {
        let layouts = Vec::from_iter(points.iter().map(|sums| (sums.layout, sums.limit)));
        let (layout, steps) = Self::axes(&layouts, usize::MAX).expect("a sweep has a point");
        let mut means = Array3::from_elem((points.len(), steps.len(), layout.width()), f64::NAN);
        let mut errors = means.clone();
        let mut going = Array2::from_elem((points.len(), steps.len()), -1);
        let shape = (points.len(), layout.species, layout.frequencies());
        let mut spectra = [(); 2].map(|()| Array3::from_elem(shape, f64::NAN));
        let runs = points.iter().map(PointSums::runs).collect();
        let groups = Vec::from_iter(points.iter().map(PointSums::groups));
        for (point, sums) in points.iter().enumerate() {
            let (columns, scales) =
                (sums.layout.indices_in(&layout), TaskSums::scales(sums.layout));
            for (line, step) in sums.layout.plan.measure_every.through(sums.limit).enumerate() {
                let (start, row) =
                    (line * (scales.len() + 1), steps.partition_point(|&other| other < step));
                going[[point, row]] = sums.totals[start].count as i64;
                for (index, (&column, scale)) in (start + 1..).zip(columns.iter().zip(&scales)) {
                    means[[point, row, column]] = sums.totals[index].mean() / scale;
                    errors[[point, row, column]] = sums.error(index, groups[point]) / scale;
                }
            }
            let (first, scale) =
                (TaskSums::table_length(sums.layout, sums.limit), TaskSums::spectrum_scale(layout));
            for (offset, index) in (first..sums.totals.len()).enumerate() {
                let place = [point, offset / shape.2, offset % shape.2];
                spectra[0][place] = sums.totals[index].mean() / scale;
                spectra[1][place] = sums.error(index, groups[point]) / scale;
            }
        }
        let with_spectrum = |sums: &PointSums| {
            sums.totals
                .get(TaskSums::table_length(sums.layout, sums.limit))
                .map_or(0, |first| first.count)
        };
        let spectrum_runs = points.iter().map(with_spectrum).collect();
        Self { layout, steps, runs, groups, going, means, errors, spectra, spectrum_runs }
    }
}
