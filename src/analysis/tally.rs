//! The statistics of many runs with the same settings.

use std::collections::HashMap;

use super::groups::{self, ENOUGH_GROUPS, QUANTILE};
use crate::run::{RunState, Stop};

#[derive(Default)]
pub struct Tally {
    /// Those of the independent runs, and then of each group.
    sums: Vec<Sums>,
    /// Where each group is among the `sums`.
    places: HashMap<u64, usize>,
    /// The sums of the squares of the steps, and then of each count. As integers, they do not depend on the order of the rows.
    squares: Vec<u128>,
    lengths: Vec<Length>,
    /// For each column of time averages, its numbers with the places of their groups, until it is finished.
    columns: Vec<Vec<(u32, f64)>>,
    averages: Vec<Option<Mean>>,
}

#[derive(Default, Clone)]
struct Sums {
    runs: u64,
    extinctions: u64,
    /// By species.
    wins: Vec<u64>,
    /// Of the steps, and then of each count.
    values: Vec<u128>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Length {
    steps: u64,
    is_cut_off: bool,
    /// Its place among the [`Tally::sums`].
    group: u32,
}

/// With its 95% interval, if the runs can tell it.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Mean {
    pub mean: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// A binomial proportion, with its Wilson score interval.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Share {
    pub count: u64,
    /// `None` if the total is 0.
    pub share: Option<f64>,
    pub low: f64,
    pub high: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Median {
    pub steps: f64,
    /// Whether it rests on a run that was cut off, so that the true one is higher.
    pub is_cut_off: bool,
    /// A confidence interval of about 95%, from order statistics.
    pub interval: [f64; 2],
    /// Whether the interval's upper end is a run that was cut off.
    pub is_open: bool,
}

impl Mean {
    /// Of values with the places of their `groups`, of which independent runs have none.
    fn of(mut values: Vec<(u32, f64)>, groups: usize) -> Option<Self> {
        // Sorted, so that the last digits do not depend on the order of the rows.
        values.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (runs, lowest) = (values.len() as f64, values.first()?.1);
        let mean = lowest + values.iter().map(|own| own.1 - lowest).sum::<f64>() / runs;
        let squares: f64 = values.iter().map(|own| (own.1 - mean).powi(2)).sum();
        let mut sums = vec![[0.0; 2]; groups + 1];
        for (group, value) in values {
            sums[group as usize] =
                [sums[group as usize][0] + (value - mean), sums[group as usize][1] + 1.0];
        }
        let error = (squares / (runs - 1.0) / runs).sqrt();
        Some(Self::around(mean, runs, error, (groups > 0).then_some(sums.into_iter())))
    }

    /// The `error` is that of independent runs. Each of any `groups` is given as its sum and its runs.
    fn around(
        mean: f64,
        runs: f64,
        error: f64,
        groups: Option<impl Iterator<Item = [f64; 2]>>,
    ) -> Self {
        let independent = (runs > 1.0).then(|| groups::student(runs - 1.0) * error);
        let half = match groups {
            Some(groups) => {
                groups::half_width(groups).zip(independent).map(|(own, least)| own.max(least))
            }
            None => independent,
        };
        Self::within(mean, half)
    }

    /// Of something that is never negative.
    pub fn within(mean: f64, half: Option<f64>) -> Self {
        Self { mean, low: half.map(|own| (mean - own).max(0.0)), high: half.map(|own| mean + own) }
    }

    pub fn at_most(self, ceiling: f64) -> Self {
        Self { high: self.high.map(|own| own.min(ceiling)), ..self }
    }
}

impl Share {
    fn of(count: u64, total: u64, quantile: f64) -> Self {
        let (k, n, square) = (count as f64, total.max(1) as f64, quantile * quantile);
        let centre = (k + square / 2.0) / (n + square);
        let reach = quantile * (k * (n - k) / n + square / 4.0).sqrt() / (n + square);
        let low = if count == 0 { 0.0 } else { centre - reach };
        let high = if count == total { 1.0 } else { centre + reach };
        Self { count, share: (total > 0).then(|| k / n), low, high }
    }
}

impl Tally {
    /// Runs that share a clock have the same `group`.
    pub fn add(&mut self, end: &RunState, averages: &[f64], group: Option<u64>) {
        let next = self.places.len() + 1;
        let place = group.map_or(0, |group| *self.places.entry(group).or_insert(next));
        self.sums.resize(self.places.len() + 1, Sums::default());
        let (sums, species) = (&mut self.sums[place], end.counts.len());
        sums.wins.resize(sums.wins.len().max(species), 0);
        sums.values.resize(sums.wins.len() + 1, 0);
        self.squares.resize(self.squares.len().max(species + 1), 0);
        for (index, &value) in [end.step].iter().chain(&end.counts).enumerate() {
            sums.values[index] += u128::from(value);
            self.squares[index] = self.squares[index].saturating_add(u128::from(value).pow(2));
        }
        end.winner().into_iter().for_each(|winner| sums.wins[winner] += 1);
        (sums.runs, sums.extinctions) =
            (sums.runs + 1, sums.extinctions + u64::from(end.first_extinction.is_some()));
        self.columns.resize(averages.len(), Vec::new());
        let numbers = self.columns.iter_mut().zip(averages).filter(|own| !own.1.is_nan());
        numbers.for_each(|(column, &value)| column.push((place as u32, value)));
        self.lengths.push(Length {
            steps: end.step,
            is_cut_off: end.stop == Some(Stop::Steps),
            group: place as u32,
        });
    }

    /// Call it after the last run has been added, with the most that each time average can be.
    pub fn finish(&mut self, ceilings: &[f64]) {
        self.lengths.sort_unstable();
        let (columns, groups) = (std::mem::take(&mut self.columns), self.places.len());
        self.averages = (columns.into_iter().zip(ceilings))
            .map(|(own, &ceiling)| Some(Mean::of(own, groups)?.at_most(ceiling)))
            .collect();
    }

    /// The mean over the runs of a column of time averages, unless that is blank.
    pub fn average(&self, column: usize) -> Option<Mean> {
        self.averages[column]
    }

    pub fn runs(&self) -> u64 {
        self.lengths.len() as u64
    }

    /// How many its runs are in, unless they are independent.
    pub fn groups(&self) -> Option<usize> {
        Some(self.places.len()).filter(|&count| count > 0)
    }

    pub fn has_too_few_groups(&self) -> bool {
        self.groups().is_some_and(|count| count < ENOUGH_GROUPS)
    }

    pub fn cut_off(&self) -> u64 {
        self.lengths.iter().filter(|own| own.is_cut_off).count() as u64
    }

    /// Each part is a count and a total, for one of the [`Tally::sums`].
    fn quantile(&self, parts: &[[u64; 2]]) -> f64 {
        let parts = parts.iter().map(|own| own.map(|number| number as f64));
        self.groups()
            .map_or(QUANTILE, |_| groups::quantile_of_share(parts, || self.widest_quantile()))
    }

    /// That of the mean in which the runs of a group are most alike. If all ends are the same, a group may be one run.
    fn widest_quantile(&self) -> f64 {
        let of_mean = |index| {
            let (mean, error) = (self.mean(index), self.independent_error(index));
            Some((mean.high? - mean.mean) / error).filter(|_| error > 0.0)
        };
        let at_worst = QUANTILE * (self.runs() as f64 / self.places.len() as f64).sqrt();
        (0..self.squares.len()).filter_map(of_mean).reduce(f64::max).unwrap_or(at_worst)
    }

    fn share_of_parts(&self, parts: &[[u64; 2]]) -> Share {
        let [count, total] = [0, 1].map(|index| parts.iter().map(|own| own[index]).sum());
        Share::of(count, total, self.quantile(parts))
    }

    fn share(&self, part: impl Fn(&Sums) -> [u64; 2]) -> Share {
        self.share_of_parts(&Vec::from_iter(self.sums.iter().map(part)))
    }

    /// For each of the [`Tally::sums`], how many of some `lengths` are its own, and all its runs.
    fn parts<'a>(&self, lengths: impl IntoIterator<Item = &'a Length>) -> Vec<[u64; 2]> {
        let mut parts = Vec::from_iter(self.sums.iter().map(|own| [0, own.runs]));
        lengths.into_iter().for_each(|own| parts[own.group as usize][0] += 1);
        parts
    }

    pub fn one_species(&self) -> Share {
        self.share(|own| [own.wins.iter().sum(), own.runs])
    }

    pub fn any_extinction(&self) -> Share {
        self.share(|own| [own.extinctions, own.runs])
    }

    /// A species' share of the runs that had a winner.
    pub fn wins_of(&self, species: usize) -> Option<Share> {
        let part =
            |own: &Sums| [own.wins.get(species).copied().unwrap_or(0), own.wins.iter().sum()];
        (species + 1 < self.squares.len()).then(|| self.share(part))
    }

    /// The steps of the longest run.
    pub fn longest(&self) -> u64 {
        self.lengths.last().map_or(0, |own| own.steps)
    }

    /// The share of the runs that had not stopped of themselves after so many `steps`.
    pub fn survival(&self, steps: u64) -> Share {
        let ended = self.lengths.partition_point(|own| (own.steps, own.is_cut_off) < (steps, true));
        self.share_of_parts(&self.parts(&self.lengths[ended..]))
    }

    /// It is only a lower bound if any run was cut off.
    pub fn mean_steps(&self) -> Mean {
        self.mean(0)
    }

    /// At the runs' ends.
    pub fn mean_count(&self, species: usize) -> Option<Mean> {
        (species + 1 < self.squares.len()).then(|| self.mean(species + 1))
    }

    /// For each of the [`Tally::sums`], that of one of their values, and its runs.
    fn values(&self, index: usize) -> impl Iterator<Item = [f64; 2]> + Clone {
        self.sums
            .iter()
            .map(move |own| [own.values.get(index).copied().unwrap_or(0) as f64, own.runs as f64])
    }

    fn total(&self, index: usize) -> u128 {
        self.sums.iter().filter_map(|own| own.values.get(index)).sum()
    }

    /// The standard error of a mean, were the runs independent.
    fn independent_error(&self, index: usize) -> f64 {
        let (total, runs) = (self.total(index), u128::from(self.runs()));
        let (whole, rest, runs) = (total / runs, total % runs, runs as f64);
        let about_whole = self.squares[index].saturating_sub(whole.saturating_mul(total + rest));
        ((about_whole as f64 - (rest * rest) as f64 / runs).max(0.0) / (runs - 1.0) / runs).sqrt()
    }

    fn mean(&self, index: usize) -> Mean {
        let (mean, runs) = (self.total(index) as f64 / self.runs() as f64, self.runs() as f64);
        Mean::around(
            mean,
            runs,
            self.independent_error(index),
            self.groups().map(|_| self.values(index)),
        )
    }

    pub fn median(&self) -> Median {
        let last = self.lengths.len() - 1;
        let (lower, upper) = (self.lengths[last / 2], self.lengths[last.div_ceil(2)]);
        // Woodruff's method: the ranks are those of the interval of a share. Ties may lie to either side.
        let sides = [
            self.lengths.partition_point(|own| own.steps < lower.steps),
            self.lengths.partition_point(|own| own.steps <= lower.steps),
        ];
        let quantile = sides.map(|end| self.quantile(&self.parts(&self.lengths[..end])));
        let runs = self.lengths.len() as f64;
        let outer =
            ((runs - quantile[0].max(quantile[1]) * runs.sqrt()) / 2.0 - 0.5).max(0.0) as usize;
        Median {
            steps: (lower.steps as f64).midpoint(upper.steps as f64),
            is_cut_off: lower.is_cut_off || upper.is_cut_off,
            interval: [outer, last - outer].map(|place| self.lengths[place].steps as f64),
            is_open: self.lengths[last - outer].is_cut_off,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_those_of_newcombes_worked_examples() {
        for (count, total, expected) in
            [(81, 263, "0.2553 0.3662"), (0, 20, "0.0000 0.1611"), (1, 29, "0.0061 0.1718")]
        {
            let Share { low, high, .. } = Share::of(count, total, QUANTILE);
            assert_eq!(format!("{low:.4} {high:.4}"), expected);
        }
    }

    #[test]
    fn groups_of_equal_runs_count_as_one_run_each_even_if_none_wins() {
        for spread in [0, 1] {
            let mut tally = Tally::default();
            for run in 0..640 {
                tally.add(
                    &RunState { counts: vec![5 + spread * (run / 64), 5], ..RunState::default() },
                    &[],
                    Some(run / 64),
                );
            }
            assert!(tally.one_species().high >= Share::of(0, 10, QUANTILE).high - 1e-9);
        }
    }

    #[test]
    fn the_median_of_100_lies_between_the_40th_and_the_61st() {
        let median = |limit: u64| {
            let mut tally = Tally::default();
            for steps in 1..=100 {
                let stop = Some(if steps > limit { Stop::Steps } else { Stop::Winner });
                tally.add(
                    &RunState { step: steps.min(limit), stop, ..RunState::default() },
                    &[],
                    None,
                );
            }
            tally.median()
        };
        assert_eq!(
            median(51),
            Median { steps: 50.5, is_cut_off: false, interval: [40.0, 51.0], is_open: true }
        );
        assert_eq!(median(100).interval, [40.0, 61.0]);
        assert_eq!(
            median(50),
            Median { steps: 50.0, is_cut_off: true, interval: [40.0, 50.0], is_open: true }
        );
    }
}
