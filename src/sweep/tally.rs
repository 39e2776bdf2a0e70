//! The ends of all the runs of one point of a sweep, and the estimates that follow from them.
//!
//! Runs that share a clock form a *group* and are correlated. Groups are numbered from 1 in the
//! order in which they turn up, and all independent runs are kept under the number 0. A run's *end
//! values* are its number of steps, and then its last count of each species.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Survivors;
use super::prospects::Prospects;
use crate::kinetics::Stillness;
use crate::measure::{Field, LOWER_BOUND};
use crate::simulation::{RunState, Stop};
use crate::statistics::{
    Lifetime, Mean, Median, Moments, NORMAL_QUANTILE, NOT_NEGATIVE, PowerSums, Share, jackknife,
    mean_event_time,
};

#[derive(Default)]
pub struct Tally {
    /// The sums of each group, by its number.
    by_group: Vec<GroupTally>,
    /// The number of each group, by the name that the rows give it.
    group_numbers: HashMap<u64, usize>,
    /// The sum of the squares of each end value. As integers, they do not depend on the order of the rows.
    squares: Vec<i128>,
    /// The length of each run. [`Tally::finish`] sorts them.
    lengths: Vec<Lifetime>,
    /// The values in each column of time averages, with their groups, until the tally is finished.
    columns: Vec<Vec<(u32, f64)>>,
    /// The mean of each column of time averages, once the tally is finished.
    averages: Vec<Option<Mean>>,
    /// For each [`Stillness`], the number of runs that stopped in it before the step limit.
    stopped_early: [u64; 3],
    /// For each scalar that is pooled, the sums of the runs that gave a sample, with their groups, until
    /// the tally is finished.
    samples: Vec<Vec<(u32, PowerSums)>>,
    survivors: Vec<Survivors>,
    first_extinction: EventTime,
    /// The time of each species' wins.
    win_times: Vec<EventTime>,
}

/// When something happened, in the runs in which it did.
#[derive(Default, Clone)]
struct EventTime {
    /// Its step in each of those runs, until the tally is finished.
    steps: Vec<Lifetime>,
    /// Whether it happened at an unknown step in some run.
    is_unknown: bool,
    /// Whether it could still have happened in some run that was stopped.
    is_pending: bool,
    mean: Option<Mean>,
}

impl EventTime {
    /// Works out the mean. In `continuous` time, an event lies somewhere within its step.
    fn finish(&mut self, groups: usize, is_continuous: bool) {
        let mut steps = std::mem::take(&mut self.steps);
        steps.sort_unstable();
        let mean = match is_continuous {
            _ if steps.is_empty() || self.is_unknown => None,
            true => Some(mean_event_time(&steps, groups)),
            false => {
                Mean::of(steps.iter().map(|time| (time.group, time.steps as f64)).collect(), groups)
            }
        };
        let is_lower_bound = Some(self.is_pending);
        self.mean = mean.map(|mean| Mean { is_lower_bound, ..mean.within(NOT_NEGATIVE) });
    }
}

/// What a tally needs to know beside its rows.
pub struct PointFacts<'a> {
    /// The names of the columns of time averages.
    pub averages: &'a [String],
    /// The names of the scalars that are pooled over the survivors.
    pub pooled: &'a [String],
    pub sites: Option<u64>,
    pub has_continuous_time: bool,
}

#[derive(Default, Clone)]
struct GroupTally {
    runs: u64,
    /// The runs in which a species died out.
    extinctions: u64,
    /// The runs that ended with one species.
    one_species: u64,
    /// For each species, the runs that it has won and the runs that it could still win.
    wins: Vec<[u64; 2]>,
    /// The runs that ended with each set of species, which has a bit for the index of each.
    left: BTreeMap<u16, u64>,
    /// The sum of each end value.
    sums: Vec<i128>,
}

/// The share of all runs that a species has won.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Wins {
    /// The share, whose interval reaches up to include the `undecided` runs.
    #[serde(flatten)]
    pub share: Share,
    /// The runs that the species could still win.
    pub undecided: u64,
    /// Whether the undecided runs widen the interval by more than a half.
    #[serde(skip)]
    pub is_unsettled: bool,
}

impl Tally {
    /// Adds a run's `end`, its time `averages` and its `moments` as a survivor. Runs that share a clock have the same `group`.
    pub fn add(
        &mut self,
        end: &RunState,
        prospects: Prospects,
        [averages, moments]: [&[f64]; 2],
        group: Option<u64>,
    ) {
        let next = self.group_numbers.len() + 1;
        let number = group.map_or(0, |group| *self.group_numbers.entry(group).or_insert(next));
        self.by_group.resize(self.group_numbers.len() + 1, GroupTally::default());
        let (group, species) = (&mut self.by_group[number], end.counts.len());
        group.wins.resize(group.wins.len().max(species), [0; 2]);
        group.sums.resize(group.wins.len() + 1, 0);
        self.squares.resize(self.squares.len().max(species + 1), 0);
        for (index, &value) in [end.step].iter().chain(&end.counts).enumerate() {
            let value = i128::from(value);
            group.sums[index] += value;
            self.squares[index] = self.squares[index].wrapping_add(value.wrapping_mul(value));
        }
        for (species, [won, undecided]) in group.wins.iter_mut().enumerate() {
            *won += u64::from(prospects.winner == Some(species));
            *undecided += u64::from(prospects.contenders >> species & 1);
        }
        group.runs += 1;
        let set = end.counts.iter().rfold(0, |set, &count| set << 1 | u16::from(count > 0));
        *group.left.entry(set).or_default() += 1;
        group.one_species += u64::from(end.winner().is_some());
        group.extinctions += u64::from(end.first_extinction.is_some());

        let (group, is_cut_off) = (number as u32, end.stop == Some(Stop::Steps));
        self.stopped_early[prospects.stillness as usize] += u64::from(!is_cut_off);
        self.columns.resize(averages.len(), Vec::new());
        let values = self.columns.iter_mut().zip(averages).filter(|(_, value)| !value.is_nan());
        values.for_each(|(column, &value)| column.push((group, value)));
        self.lengths.push(Lifetime { steps: end.step, is_cut_off, group });
        self.samples.resize(moments.len() / 4, Vec::new());
        for (samples, &moments) in self.samples.iter_mut().zip(moments.as_chunks().0) {
            samples.extend(PowerSums::of_moments(moments).map(|sums| (group, sums)));
        }
        self.add_event_times(end, prospects, group);
    }

    fn add_event_times(&mut self, end: &RunState, prospects: Prospects, group: u32) {
        let at = |steps| Lifetime { steps, is_cut_off: false, group };
        self.first_extinction.steps.extend(end.first_extinction.map(at));
        self.first_extinction.is_pending |= end.first_extinction.is_none()
            && end.stop == Some(Stop::Steps)
            && prospects.stillness == Stillness::Reacting;
        self.win_times.resize(self.win_times.len().max(end.counts.len()), EventTime::default());
        for (species, time) in self.win_times.iter_mut().enumerate() {
            time.is_pending |= prospects.contenders >> species & 1 == 1;
            if prospects.winner == Some(species) {
                time.steps.extend(prospects.win_step.map(at));
                time.is_unknown |= prospects.win_step.is_none();
            }
        }
    }

    /// Prepares the estimates after the last run has been added.
    pub fn finish(
        &mut self,
        PointFacts { averages: names, pooled, sites, has_continuous_time }: PointFacts,
    ) {
        self.lengths.sort_unstable();
        for time in self.win_times.iter_mut().chain([&mut self.first_extinction]) {
            time.finish(self.group_numbers.len(), has_continuous_time);
        }
        let samples = std::mem::take(&mut self.samples).into_iter().zip(pooled);
        self.survivors = samples.map(|(runs, scalar)| Survivors::of(runs, scalar, sites)).collect();
        let columns = std::mem::take(&mut self.columns);
        let mean = |(values, name): (Vec<_>, &String)| {
            let left_out = self.runs() - values.len() as u64;
            let scalar = name.split_once('_').map_or("", |(_, scalar)| scalar);
            let mean = Mean::of(values, self.group_numbers.len())?;
            Some(mean.within(Field::range_of(scalar)).without(left_out))
        };
        self.averages = columns.into_iter().zip(names).map(mean).collect();
        // A mean is a lower bound if any run has set its flag.
        for (column, name) in names.iter().enumerate() {
            let is_set = self.averages[column].is_some_and(|flags| flags.mean > 0.0);
            let flagged =
                names.iter().position(|other| name.strip_suffix(LOWER_BOUND) == Some(other));
            if let Some(mean) = flagged.and_then(|flagged| self.averages[flagged].as_mut()) {
                mean.is_lower_bound = Some(is_set);
            }
        }
    }

    pub fn runs(&self) -> u64 {
        self.lengths.len() as u64
    }

    /// The number of groups, or `None` if the runs are independent.
    pub fn groups(&self) -> Option<usize> {
        Some(self.group_numbers.len()).filter(|&count| count > 0)
    }

    pub fn has_too_few_groups(&self) -> bool {
        self.groups().is_some_and(|count| count < jackknife::ENOUGH_GROUPS)
    }

    /// The number of runs that reached the step limit.
    pub fn cut_off(&self) -> u64 {
        self.runs() - self.stopped_early()
    }

    /// The number of runs that a stop rule ended.
    pub fn stopped_early(&self) -> u64 {
        self.stopped_early.iter().sum()
    }

    /// The number of runs that a stop rule ended before they were as still as is `needed`.
    pub fn cut_short(&self, needed: Stillness) -> u64 {
        self.stopped_early[..needed as usize].iter().sum()
    }

    /// The steps of the longest run.
    pub fn longest(&self) -> u64 {
        self.lengths.last().map_or(0, |length| length.steps)
    }

    /// The mean over the runs of a column of time averages, unless the column is blank.
    pub fn average(&self, column: usize) -> Option<Mean> {
        self.averages[column]
    }

    /// The averages over the survivors of the pooled scalar with this `index`.
    pub fn survivors(&self, index: usize) -> Survivors {
        self.survivors[index]
    }

    /// The mean time to a `species`' win, over the runs that it won: its conditional fixation time.
    pub fn win_time(&self, species: usize) -> Option<Mean> {
        self.win_times.get(species)?.mean
    }

    /// Whether some run went on after its win, and does not tell when that was.
    pub fn has_untimed_wins(&self) -> bool {
        self.win_times.iter().any(|time| time.is_unknown)
    }

    /// The mean time to the first extinction, over the runs that had one.
    pub fn first_extinction(&self) -> Option<Mean> {
        let without = self.runs() - self.any_extinction().count;
        self.first_extinction.mean.map(|mean| mean.without(without))
    }

    /// The sets of species that some run ended with. Each has a bit for the index of each species.
    pub fn sets_left(&self) -> BTreeSet<u16> {
        self.by_group.iter().flat_map(|group| group.left.keys().copied()).collect()
    }

    /// The share of the runs that ended with just this `set` of species.
    pub fn left_with(&self, set: u16) -> Share {
        self.share(self.by_group.iter().map(|group| group.left.get(&set).copied().unwrap_or(0)))
    }

    /// The share of the runs that ended with one species.
    pub fn one_species(&self) -> Share {
        self.share(self.by_group.iter().map(|group| group.one_species))
    }

    /// The share of the runs in which a species died out.
    pub fn any_extinction(&self) -> Share {
        self.share(self.by_group.iter().map(|group| group.extinctions))
    }

    /// The wins of a `species`, unless the point has fewer species.
    pub fn wins_of(&self, species: usize) -> Option<Wins> {
        let wins = || self.by_group.iter().map(|group| *group.wins.get(species).unwrap_or(&[0; 2]));
        let won = self.share(wins().map(|[won, _]| won));
        let at_best = self.share(wins().map(|[won, undecided]| won + undecided));
        (species + 1 < self.squares.len()).then_some(Wins {
            share: Share { high: won.high.max(at_best.high), ..won },
            undecided: at_best.count - won.count,
            is_unsettled: at_best.high - won.high > (won.high - won.low) / 2.0,
        })
    }

    /// The share of the runs that no stop rule had ended after a number of `steps`.
    pub fn survival(&self, steps: u64) -> Share {
        let has_ended = |length: &Lifetime| (length.steps, length.is_cut_off) < (steps, true);
        self.share(self.count_by_group(&self.lengths[self.lengths.partition_point(has_ended)..]))
    }

    /// The median length of the runs.
    pub fn median(&self) -> Median {
        Median::of(&self.lengths, |some| self.quantile(&self.with_runs(self.count_by_group(some))))
    }

    /// The mean length of the runs, which is only a lower bound if any was cut off.
    pub fn mean_steps(&self) -> Mean {
        Mean { is_lower_bound: Some(self.cut_off() > 0), ..self.mean(0) }
    }

    /// The mean length in continuous time, in which a run has ended somewhere within its last step.
    pub fn mean_time(&self) -> Mean {
        let mean = mean_event_time(&self.lengths, self.group_numbers.len());
        Mean { is_lower_bound: Some(self.cut_off() > 0), ..mean }
    }

    /// The mean count of a `species` at the ends of the runs, unless the point has fewer species.
    pub fn mean_count(&self, species: usize) -> Option<Mean> {
        (species + 1 < self.squares.len()).then(|| self.mean(species + 1))
    }

    /// The moments of the end value with this `index`, over all the runs.
    fn moments(&self, index: usize) -> Moments {
        let sum = self.by_group.iter().filter_map(|group| group.sums.get(index)).sum();
        Moments { count: self.runs(), sum, squares: self.squares[index] }
    }

    /// The mean of the end value with this `index`.
    fn mean(&self, index: usize) -> Mean {
        let sum_and_size =
            |group: &GroupTally| [*group.sums.get(index).unwrap_or(&0) as f64, group.runs as f64];
        let groups = self.groups().map(|_| self.by_group.iter().map(sum_and_size));
        let moments = self.moments(index);
        Mean::with_error(moments.mean(), self.runs() as f64, moments.error(), groups)
            .within(NOT_NEGATIVE)
    }

    /// How many of these `lengths` each group has.
    fn count_by_group(&self, lengths: &[Lifetime]) -> Vec<u64> {
        let mut counts = vec![0; self.by_group.len()];
        lengths.iter().for_each(|length| counts[length.group as usize] += 1);
        counts
    }

    /// Pairs a count for each group with the number of the group's runs.
    fn with_runs(&self, counts: impl IntoIterator<Item = u64>) -> Vec<[u64; 2]> {
        counts.into_iter().zip(&self.by_group).map(|(count, group)| [count, group.runs]).collect()
    }

    /// The share of the runs that have some property, from their count in each group.
    fn share(&self, counts: impl IntoIterator<Item = u64>) -> Share {
        let groups = self.with_runs(counts);
        let count = groups.iter().map(|[count, _]| count).sum();
        Share::wilson(count, self.runs(), self.quantile(&groups))
    }

    /// The quantile for the interval of a share, from its count and the runs in each of the `groups`.
    fn quantile(&self, groups: &[[u64; 2]]) -> f64 {
        let Some(group_count) = self.groups() else { return NORMAL_QUANTILE };
        // If every run had the same outcome, the correlation of the end values is used instead.
        jackknife::quantile_of_share(groups, || {
            let half_width_and_error = |index| {
                let mean = self.mean(index);
                Some([mean.high? - mean.mean, self.moments(index).error()])
            };
            let end_values = (0..self.squares.len()).filter_map(half_width_and_error);
            jackknife::widest_quantile(end_values, self.runs() as f64 / group_count as f64)
        })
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
                let counts = vec![5 + spread * (run / 64), 5];
                let end = RunState { counts, ..RunState::default() };
                tally.add(&end, Prospects::default(), [&[]; 2], Some(run / 64));
            }
            assert!(tally.one_species().high >= Share::wilson(0, 10, NORMAL_QUANTILE).high - 1e-9);
        }
    }

    #[test]
    fn the_median_of_100_lies_between_the_40th_and_the_61st() {
        let median = |limit: u64| {
            let mut tally = Tally::default();
            for steps in 1..=100 {
                let stop = Some(if steps > limit { Stop::Steps } else { Stop::Winner });
                let end = RunState { step: steps.min(limit), stop, ..RunState::default() };
                tally.add(&end, Prospects::default(), [&[]; 2], None);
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
