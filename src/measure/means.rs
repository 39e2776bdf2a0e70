//! Means over the runs of a sweep's points, at each measured step.

use std::collections::{BTreeMap, BTreeSet};

use bytemuck::Pod;
use ndarray::{Array2, Array3};

use super::{GroupSums, Layout, Moments, Sums};
use crate::kinetics::GROUP;

/// Of all the runs of one point so far.
pub struct PointSums {
    layout: Layout,
    limit: u64,
    /// A bit for each run that has been added, and so a word for each group.
    added: Vec<u64>,
    /// As [`Sums::finish`] gives them.
    totals: Vec<Moments>,
    /// Of the groups that are complete. It is empty if the runs are independent.
    closed: Vec<GroupSums>,
    /// The totals of each group of which only some runs have been added.
    open: BTreeMap<u64, Vec<Moments>>,
}

fn add_to(totals: &mut [Moments], more: &[Moments]) {
    totals.iter_mut().zip(more).for_each(|(own, &more)| *own += more);
}

fn take<T: Pod>(words: &mut &[u64], count: usize) -> Option<Vec<T>> {
    Some(bytemuck::cast_slice(words.split_off(..count.checked_mul(size_of::<T>() / 8)?)?).to_vec())
}

impl PointSums {
    /// For so many `runs` of up to `limit` steps.
    pub fn new(layout: Layout, limit: u64, runs: u64, has_groups: bool) -> Self {
        let length = Sums::length(layout, limit);
        Self {
            layout,
            limit,
            added: vec![0; runs.div_ceil(GROUP) as usize],
            totals: vec![Moments::default(); length],
            closed: vec![GroupSums::default(); if has_groups { length } else { 0 }],
            open: BTreeMap::new(),
        }
    }

    /// Those that it has of the runs from the `first` to the end of its group, a bit for each.
    pub fn known(&self, first: u64) -> u64 {
        self.added[(first / GROUP) as usize] >> (first % GROUP)
    }

    /// Takes the `sums` of so many `runs` of one group from the `first` on, without those that it has.
    pub fn add(&mut self, first: u64, runs: u64, sums: &[Moments]) {
        let (group, added) = (first / GROUP, &mut self.added[(first / GROUP) as usize]);
        let before = *added;
        *added |= !0 >> (GROUP - runs) << (first % GROUP);
        add_to(&mut self.totals, sums);
        if self.closed.is_empty() || *added == before {
            return;
        }
        let mut own = sums.to_vec();
        self.open.remove(&group).into_iter().for_each(|earlier| add_to(&mut own, &earlier));
        if *added == !0 {
            self.closed.iter_mut().zip(own).for_each(|(closed, own)| closed.add(own));
        } else {
            self.open.insert(group, own);
        }
    }

    pub fn save(&self, words: &mut Vec<u64>) {
        words.extend([self.added.len() as u64, self.open.len() as u64]);
        words.extend(&self.added);
        words.extend(bytemuck::cast_slice::<_, u64>(&self.totals));
        words.extend(bytemuck::cast_slice::<_, u64>(&self.closed));
        for (&group, own) in &self.open {
            words.push(group);
            words.extend(bytemuck::cast_slice::<_, u64>(own));
        }
    }

    /// The way back, from the beginning of `words`. It fails if they have more than so many `runs`.
    pub fn restored(&self, words: &mut &[u64], runs: u64) -> Option<Self> {
        let [groups, open] = take::<u64>(words, 2)?.try_into().ok()?;
        let mut added: Vec<u64> = take(words, groups as usize)?;
        let last = added.iter().rposition(|&own| own != 0);
        if last.is_some_and(|last| last as u64 * GROUP + u64::from(added[last].ilog2()) >= runs) {
            return None;
        }
        added.resize(self.added.len(), 0);
        let (totals, closed) = (take(words, self.totals.len())?, take(words, self.closed.len())?);
        let open =
            (0..open).map(|_| Some((*words.split_off_first()?, take(words, self.totals.len())?)));
        Some(Self { added, totals, closed, open: open.collect::<Option<_>>()?, ..*self })
    }

    fn error(&self, place: usize, all_groups: u64) -> f64 {
        let Some(mut groups) = self.closed.get(place).copied() else {
            return self.totals[place].error();
        };
        self.open.values().for_each(|own| groups.add(own[place]));
        groups.error(self.totals[place], all_groups)
    }
}

/// Where a point lacks a step or a species, its values are NaN and its runs that are going -1.
pub struct MeanTable {
    /// That of a point with most species.
    pub layout: Layout,
    /// Those of any point.
    pub steps: Vec<u64>,
    pub runs: Vec<u64>,
    /// Of runs that share a clock. An independent run is a group of its own.
    pub groups: Vec<u64>,
    /// By point and step.
    pub going: Array2<i64>,
    /// By point, step and place in a row.
    pub means: Array3<f64>,
    pub errors: Array3<f64>,
}

impl MeanTable {
    /// The layout and the steps of one for points that have these layouts and limits. `None` if it
    /// would have more than the `most` values.
    pub fn axes(points: &[(Layout, u64)], most: usize) -> Option<(Layout, Vec<u64>)> {
        let layout = points.iter().map(|own| own.0).max_by_key(|own| own.species)?;
        let (most, mut steps) = (most / points.len() / layout.width(), BTreeSet::new());
        for (own, limit) in points {
            steps.extend(own.plan.measure_every.through(*limit).take(most.saturating_add(1)));
            if steps.len() > most {
                return None;
            }
        }
        Some((layout, steps.into_iter().collect()))
    }

    pub fn new(points: &[PointSums]) -> Self {
        let plans = Vec::from_iter(points.iter().map(|own| (own.layout, own.limit)));
        let (layout, steps) = Self::axes(&plans, usize::MAX).expect("a sweep has a point");
        let mut means = Array3::from_elem((points.len(), steps.len(), layout.width()), f64::NAN);
        let (mut errors, mut going) =
            (means.clone(), Array2::from_elem((points.len(), steps.len()), -1));
        let count = |own: &PointSums, of: fn(&u64) -> u64| own.added.iter().map(of).sum();
        let runs = |own: &PointSums| count(own, |own| own.count_ones().into());
        let groups = |own: &PointSums| {
            if own.closed.is_empty() { runs(own) } else { count(own, |&own| own.min(1)) }
        };
        let (runs, groups): (_, Vec<u64>) =
            (points.iter().map(runs).collect(), points.iter().map(groups).collect());
        for (point, own) in points.iter().enumerate() {
            let (places, scales) = (own.layout.places_in(&layout), Sums::scales(own.layout));
            for (row, step) in own.layout.plan.measure_every.through(own.limit).enumerate() {
                let (start, step) =
                    (row * (scales.len() + 1), steps.partition_point(|&own| own < step));
                going[[point, step]] = own.totals[start].runs as i64;
                for (at, (&place, scale)) in (start + 1..).zip(places.iter().zip(&scales)) {
                    means[[point, step, place]] = own.totals[at].mean() / scale;
                    errors[[point, step, place]] = own.error(at, groups[point]) / scale;
                }
            }
        }
        Self { layout, steps, runs, groups, going, means, errors }
    }
}
