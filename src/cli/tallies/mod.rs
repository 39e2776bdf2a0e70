//! A sweep's tables, for people. What was measured comes first.

mod layout;
mod notes;

use std::collections::BTreeMap;

use self::layout::{Column, Table};
use super::intervals::{mean, share};
use crate::kinetics::Schedule;
use crate::render::sweep_title;
use crate::simulation::members;
use crate::statistics::Median;
use crate::sweep::{Outcomes, Statistic, Tally};
use crate::text;

/// The most sets of species that get a column. The JSON has them all.
const MOST_SETS: usize = 8;

pub fn text(outcomes: &Outcomes) -> String {
    let title = sweep_title(outcomes);
    if outcomes.points.is_empty() {
        return title + "\n";
    }
    let tables = Tables { outcomes, varied: varied_columns(outcomes) };
    let mut all = vec![tables.averages(), tables.survivors()];
    if !outcomes.is_uneventful() {
        all.extend([tables.ends(), tables.means(), tables.times(), tables.sets_left()]);
    }
    let width = layout::width();
    let blocks = Vec::from_iter(all.iter().flat_map(|table| table.blocks(width)));
    let title = layout::wrapped(&title);
    let curves = layout::wrapped(&notes::on_curves(outcomes));
    format!("{title}{curves}\n{}\n{}", blocks.join("\n"), layout::wrapped(&notes::of(outcomes)))
}

/// The columns that tell the points apart.
fn varied_columns(outcomes: &Outcomes) -> Vec<Column> {
    let Outcomes { keys, points, .. } = outcomes;
    let mut varied = Vec::from_iter(keys.iter().enumerate().map(|(index, key)| {
        let values = points.iter().map(|(values, _)| &*values[index]).collect();
        Column { heading: text::printable(key), cells: layout::readable(values) }
    }));
    let schedules = outcomes.schedules();
    let differ = schedules.iter().any(|&schedule| schedule != schedules[0]);
    if differ && !keys.iter().any(|key| key == "schedule") {
        let names =
            schedules.iter().map(|schedule| schedule.map_or("-", Schedule::name).to_owned());
        varied.push(Column { heading: "schedule".to_owned(), cells: names.collect() });
    }
    varied
}

struct Tables<'a> {
    outcomes: &'a Outcomes,
    varied: Vec<Column>,
}

impl Tables<'_> {
    fn column(&self, heading: &str, cell: impl Fn(&Tally) -> String) -> Column {
        Column {
            heading: text::printable(heading),
            cells: self.outcomes.tallies().map(cell).collect(),
        }
    }

    /// A column of counts, unless they are all 0.
    fn counts(&self, heading: &str, count: impl Fn(&Tally) -> u64) -> Option<Column> {
        let has_any = self.outcomes.tallies().any(|tally| count(tally) > 0);
        has_any.then(|| self.column(heading, |tally| text::grouped(count(tally))))
    }

    fn table(&self, columns: impl IntoIterator<Item = Column>) -> Table {
        Table { keys: self.varied.clone(), columns: columns.into_iter().collect() }
    }

    /// The species that can win. One that is alone has nobody to beat.
    fn rivals(&self) -> impl Iterator<Item = (usize, &String)> {
        self.outcomes.species.iter().enumerate().filter(|_| self.outcomes.species.len() > 1)
    }

    /// The time averages.
    fn averages(&self) -> Table {
        let mut columns = Vec::from_iter(self.outcomes.scalars().map(|(index, scalar)| {
            self.column(&format!("mean_{scalar}"), |tally| mean(tally.average(index)))
        }));
        if !columns.is_empty() {
            columns
                .extend(self.counts("runs", Tally::runs).filter(|_| self.outcomes.is_uneventful()));
            columns.extend(self.counts("stopped early", Tally::stopped_early));
        }
        self.table(columns)
    }

    /// The moments over the survivors, with a row for each scalar at each point that has any.
    fn survivors(&self) -> Table {
        let pooled = &self.outcomes.pooled;
        let points = || self.outcomes.tallies().enumerate();
        let rows = (0..pooled.len())
            .flat_map(|index| points().map(move |(point, tally)| (index, point, tally)));
        let rows =
            Vec::from_iter(rows.filter(|(index, _, tally)| tally.survivors(*index).runs > 0));
        let stacked = |heading: &str, cell: &dyn Fn(usize, &Tally) -> String| Column {
            heading: heading.to_owned(),
            cells: rows.iter().map(|&(index, _, tally)| cell(index, tally)).collect(),
        };
        let mut keys = vec![stacked("survivors", &|index, _| text::printable(&pooled[index]))];
        keys.extend(self.varied.iter().map(|Column { heading, cells }| Column {
            heading: heading.clone(),
            cells: rows.iter().map(|&(_, point, _)| cells[point].clone()).collect(),
        }));
        let runs = stacked("runs", &|index, tally| text::grouped(tally.survivors(index).runs));

        // If no run was absorbed, the number of runs and the mean are those of the time averages.
        let is_plain = self.outcomes.is_uneventful()
            && rows.iter().all(|&(index, _, tally)| tally.survivors(index).runs == tally.runs());
        let statistics = Statistic::ALL.into_iter().skip(is_plain.into()).map(|statistic| {
            stacked(statistic.label(), &|index, tally| mean(tally.survivors(index).get(statistic)))
        });
        let columns = Some(runs).filter(|_| !is_plain).into_iter().chain(statistics);
        Table { keys, columns: columns.collect() }
    }

    /// How the runs have ended.
    fn ends(&self) -> Table {
        let outcomes = self.outcomes;
        let alone = if outcomes.species.len() > 1 { "one species" } else { "survived" };
        let mut columns = vec![self.column("runs", |tally| text::grouped(tally.runs()))];
        columns.push(self.column(alone, |tally| share(tally.one_species())));
        if outcomes.has_telling_extinctions() {
            columns.push(self.column("any extinction", |tally| share(tally.any_extinction())));
        }
        for (species, name) in self.rivals().filter(|_| outcomes.has_wins()) {
            let cell = |tally: &Tally| {
                tally.wins_of(species).map_or("-".to_owned(), |wins| share(wins.share))
            };
            columns.push(self.column(&format!("{name} wins"), cell));
        }
        columns.extend(self.counts("cut off", Tally::cut_off));
        columns.push(self.column(&format!("median {}s", outcomes.step_noun()), |tally| {
            let Median { steps, is_cut_off, .. } = tally.median();
            let half = if steps.fract() > 0.0 { ".5" } else { "" };
            format!("{}{}{half}", if is_cut_off { "> " } else { "" }, text::grouped(steps as u64))
        }));
        self.table(columns)
    }

    /// The mean length of the runs, and their mean counts at the end.
    fn means(&self) -> Table {
        let length = match self.outcomes.has_continuous_time() {
            true => self.column("mean time", |tally| mean(Some(tally.mean_time()))),
            false => self.column(&format!("mean {}s", self.outcomes.step_noun()), |tally| {
                mean(Some(tally.mean_steps()))
            }),
        };
        let has_ends = self.outcomes.tallies().any(|tally| tally.stopped_early() > 0);
        let counts = self.outcomes.species.iter().enumerate().map(|(species, name)| {
            self.column(&format!("mean {name}"), |tally| mean(tally.mean_count(species)))
        });
        self.table(has_ends.then_some(length).into_iter().chain(counts))
    }

    /// The mean times to the first extinction and to each species' win.
    fn times(&self) -> Table {
        let first = self.column("first extinction at", |tally| mean(tally.first_extinction()));
        let wins = self.rivals().map(|(species, name)| {
            self.column(&format!("{name} won at"), |tally| mean(tally.win_time(species)))
        });
        self.table([first].into_iter().chain(wins))
    }

    /// The numbers of the runs that ended with each set of species, unless the wins tell that.
    fn sets_left(&self) -> Table {
        let (species, mut runs) = (&self.outcomes.species, BTreeMap::<u16, u64>::new());
        for tally in self.outcomes.tallies() {
            tally
                .sets_left()
                .into_iter()
                .for_each(|set| *runs.entry(set).or_default() += tally.left_with(set).count);
        }
        let is_telling = |set: &u16| {
            species.len() > 1 && ![1, species.len()].contains(&(set.count_ones() as usize))
        };
        let mut sets = Vec::from_iter(runs.keys().copied());
        if !sets.iter().any(is_telling) {
            sets.clear();
        }
        sets.sort_by_key(|set| std::cmp::Reverse(runs[set]));
        self.table(sets.into_iter().take(MOST_SETS).filter_map(|set| {
            let names = match set.count_ones() as usize {
                0 => "none".to_owned(),
                all if all == species.len() => "all".to_owned(),
                _ => Vec::from_iter(members(set.into()).map(|index| &*species[index])).join("+"),
            };
            self.counts(&format!("{names} left"), |tally| tally.left_with(set).count)
        }))
    }
}
