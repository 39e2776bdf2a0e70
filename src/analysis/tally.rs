//! The statistics of many runs with the same settings.

use std::collections::HashMap;

use super::groups::{self, ENOUGH_GROUPS, QUANTILE};
use super::{Mean, Prospects, Share};
use crate::kinetics::Stillness;
use crate::measure::{Field, LOWER_BOUND};
use crate::simulation::{RunState, Stop};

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
    /// For each [`Stillness`], the runs that stopped in it before the limit.
    stopped_early: [u64; 3],
}

#[derive(Default, Clone)]
struct Sums {
    runs: u64,
    extinctions: u64,
    one_species: u64,
    /// By species: the runs that it has won, and those that it could still win.
    wins: Vec<[u64; 2]>,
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

/// A species' share of all runs.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Wins {
    /// Its interval reaches up to include the `undecided` runs.
    #[serde(flatten)]
    pub share: Share,
    /// The runs that the species could still win.
    pub undecided: u64,
    /// Whether those make the interval half as wide again.
    #[serde(skip)]
    pub is_unsettled: bool,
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

impl Tally {
    /// Runs that share a clock have the same `group`.
    pub fn add(
        &mut self,
        end: &RunState,
        prospects: Prospects,
        averages: &[f64],
        group: Option<u64>,
    ) {
        let next = self.places.len() + 1;
        let place = group.map_or(0, |group| *self.places.entry(group).or_insert(next));
        self.sums.resize(self.places.len() + 1, Sums::default());
        let (sums, species) = (&mut self.sums[place], end.counts.len());
        sums.wins.resize(sums.wins.len().max(species), [0; 2]);
        sums.values.resize(sums.wins.len() + 1, 0);
        self.squares.resize(self.squares.len().max(species + 1), 0);
        for (index, &value) in [end.step].iter().chain(&end.counts).enumerate() {
            sums.values[index] += u128::from(value);
            self.squares[index] = self.squares[index].saturating_add(u128::from(value).pow(2));
        }
        for (species, [won, open]) in sums.wins.iter_mut().enumerate() {
            *won += u64::from(prospects.winner == Some(species));
            *open += u64::from(prospects.contenders >> species & 1);
        }
        sums.one_species += u64::from(end.winner().is_some());
        self.stopped_early[prospects.stillness as usize] +=
            u64::from(end.stop != Some(Stop::Steps));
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

    /// Call it after the last run has been added, with the `names` of the columns of time averages.
    pub fn finish(&mut self, names: &[String]) {
        self.lengths.sort_unstable();
        let (columns, groups) = (std::mem::take(&mut self.columns), self.places.len());
        let runs = self.runs();
        let mean = |(values, name): (Vec<_>, &String)| {
            let left_out = Some(runs - values.len() as u64).filter(|&blank| blank > 0);
            let scalar = name.split_once('_').map_or("", |(_, scalar)| scalar);
            Some(Mean { left_out, ..Mean::of(values, groups)?.at_most(Field::ceiling(scalar)) })
        };
        self.averages = columns.into_iter().zip(names).map(mean).collect();
        for (column, name) in names.iter().enumerate() {
            let flagged = |other: &String| name.strip_suffix(LOWER_BOUND) == Some(other);
            let is_set = self.averages[column].is_some_and(|flags| flags.mean > 0.0);
            let flagged = names.iter().position(flagged).and_then(|at| self.averages[at].as_mut());
            flagged.into_iter().for_each(|mean| mean.is_lower_bound = Some(is_set));
        }
    }

    /// The runs that stopped before the limit, and before they were as far at rest as is `needed`.
    pub fn cut_short(&self, needed: Stillness) -> u64 {
        self.stopped_early[..needed as usize].iter().sum()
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
        self.share(|own| [own.one_species, own.runs])
    }

    pub fn any_extinction(&self) -> Share {
        self.share(|own| [own.extinctions, own.runs])
    }

    /// Unless the point has fewer species.
    pub fn wins_of(&self, species: usize) -> Option<Wins> {
        let of = |sums: &Sums| sums.wins.get(species).copied().unwrap_or_default();
        let won = self.share(|sums| [of(sums)[0], sums.runs]);
        let at_best = self.share(|sums| [of(sums)[0] + of(sums)[1], sums.runs]);
        (species + 1 < self.squares.len()).then_some(Wins {
            share: Share { high: won.high.max(at_best.high), ..won },
            undecided: at_best.count - won.count,
            is_unsettled: at_best.high - won.high > (won.high - won.low) / 2.0,
        })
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
        Mean { is_lower_bound: Some(self.cut_off() > 0), ..self.mean(0) }
    }

    /// The same in continuous time, in which a run has ended somewhere within its last step.
    ///
    /// It takes the middle of that step, which is right where the lengths spread evenly over many
    /// steps. A peak that holds a share p of the runs can be off by half a step, which moves the mean
    /// by p / 2, and the shares of successive steps then rise and fall by 2p in all. So the interval
    /// is widened by a quarter of all rises and falls, which is at most half a step.
    pub fn mean_time(&self) -> Mean {
        let has_ended = |length: &Length| !length.is_cut_off && length.steps > 0;
        let time = |length: &Length| {
            (length.group, length.steps as f64 - if has_ended(length) { 0.5 } else { 0.0 })
        };
        let times = self.lengths.iter().map(time).collect();
        let mean = Mean::of(times, self.places.len()).expect("a point has a run");
        // Each count rises from 0 and falls to it again, but for what it shares with the step before.
        let (mut variation, mut before) = (0, (0, 0));
        for ties in self.lengths.chunk_by(|a, b| a.steps == b.steps) {
            let (steps, count) = (ties[0].steps, ties.iter().filter(|tie| has_ended(tie)).count());
            let shared = if steps == before.0 + 1 { count.min(before.1) } else { 0 };
            (variation, before) = (variation + 2 * (count - shared), (steps, count));
        }
        let rounding = variation as f64 / self.runs() as f64 / 4.0;
        let half = mean.high.map(|high| high - mean.mean + rounding);
        Mean { is_lower_bound: Some(self.cut_off() > 0), ..Mean::within(mean.mean, half) }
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
    fn groups_of_equal_runs_count_as_one_run_each_even_if_none_wins() {
        for spread in [0, 1] {
            let mut tally = Tally::default();
            for run in 0..640 {
                tally.add(
                    &RunState { counts: vec![5 + spread * (run / 64), 5], ..RunState::default() },
                    Prospects::default(),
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
                    Prospects::default(),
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
