//! The final states of a sweep's runs in the root's memory, and their rows of CSV.
//!
//! Every run has the same number of words: those of [`pack`], zeros for any species that its point
//! lacks, and the bits of its time averages. A first word of 0 means that the run has not ended.

use std::collections::HashMap;
use std::io::{self, Write};

use super::csv::{self, CsvReader};
use super::lookup::PointLookup;
use super::row::CsvRow;
use crate::error::Result;
use crate::kinetics::GROUP;
use crate::simulation::{RunState, Stop};
use crate::statistics::Moments;
use crate::sweep::design::Design;
use crate::sweep::point_summary::{FIELDS, PointSummary};
use crate::text;

/// Where the scheduler puts the results of tasks. The defaults suit a sink that keeps only rows.
pub trait ResultSink {
    fn results(&self) -> &Results;

    /// Takes the `ends` and `sums` of the report of a task that begins with the run `first`.
    fn add(&mut self, first: usize, ends: &[u64], sums: &[Moments]);

    /// Notes that the checkpoint of the task that was just added, from the run `first` on, can go.
    fn retire_checkpoint(&mut self, _first: usize) {}

    /// Whether the sink has all that it needs of this run.
    fn has(&self, run: usize) -> bool {
        self.results().has(run)
    }

    fn is_complete(&self) -> bool {
        (0..self.results().design.total()).all(|run| self.has(run))
    }

    /// A bit for each run of a group, from the `first` on, whose measures are already in the sums.
    fn known(&self, _first: usize) -> u64 {
        0
    }

    /// Does any periodic work that is due. It is called every few milliseconds.
    fn tend(&mut self) {}

    /// Whether the sweep must stop. [`ResultSink::close`] then says why.
    fn has_failed(&self) -> bool {
        false
    }

    /// Called once, after the last report.
    fn close(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A run's state as words: why it stopped, its step, its first extinction, and its counts.
pub fn pack(end: &RunState) -> Vec<u64> {
    let stop = Stop::FINAL.iter().position(|&stop| Some(stop) == end.stop).map_or(0, |n| n + 1);
    [&[stop as u64, end.step, end.first_extinction.unwrap_or(0)], &end.counts[..]].concat()
}

/// The inverse of [`pack`]. The run need not have stopped.
pub fn unpack(words: &[u64]) -> RunState {
    RunState {
        stop: (words[0] as usize).checked_sub(1).map(|index| Stop::FINAL[index]),
        step: words[1],
        first_extinction: Some(words[2]).filter(|&step| step > 0),
        counts: words[FIELDS..].to_vec(),
        ..RunState::default()
    }
}

pub struct Results {
    pub design: Design,
    pub summary: PointSummary,
    /// For each point: the cells that its rows begin with, its first seed, and whether it has groups.
    points: Vec<(String, u64, bool)>,
    /// Whether any point has groups, so that the CSV has a column for them.
    has_groups: bool,
    /// The names of the columns of time averages, which follow the counts.
    averages: Vec<String>,
    /// The numbers of the `averages` that a point fills, by the number of its species.
    columns: HashMap<usize, Vec<usize>>,
    /// The number of words for each run.
    stride: usize,
    words: Vec<u64>,
    /// The number of runs that have ended, in this job or an earlier one.
    pub done: usize,
}

impl Results {
    pub fn new(design: &Design, summary: PointSummary) -> Self {
        let averages = summary.averages();
        let stride = FIELDS + summary.widest().len() + averages.len();
        let point = |point| {
            (csv::prefix(design, point), design.first_seed(point), design.is_ensemble(point))
        };
        let (points, has_groups) =
            ((0..design.points()).map(point).collect(), design.has_ensembles());
        let (words, design) = (vec![0; stride * design.total()], design.clone());
        Self {
            design,
            summary,
            points,
            has_groups,
            averages,
            columns: HashMap::new(),
            stride,
            words,
            done: 0,
        }
    }

    /// The number of tasks in the whole sweep. A task is one run, or one group of an ensemble.
    pub fn tasks(&self) -> usize {
        let tasks_of_point = |&at_once: &u64| self.design.runs.div_ceil(at_once) as usize;
        self.summary.at_once.iter().map(tasks_of_point).sum()
    }

    /// Takes over the rows of an earlier job. A last row with no line end may be torn, and is left out.
    pub fn read(&mut self, mut csv: CsvReader) -> Result<(), String> {
        csv.disown_columns(self.has_groups, self.design.measures().map(|plan| plan.measure.own));
        if let Some(column) = &csv.foreign {
            return Err(format!("its column {column} would be lost; keep that in a copy instead"));
        }
        let design = self.design.clone();
        (csv.arrange(&design.varied(), self.summary.widest())
            .and(csv.arrange_averages(&self.averages)))
        .ok_or(
            "its columns are not this sweep's; put their names back, or choose another `output`",
        )?;
        let mut lookup = PointLookup::new(&design);
        csv.each(|row| match row.record.is_ended {
            true => self.take(lookup.point_of(&row)?, &row),
            false => Ok(()),
        })
    }

    fn take(&mut self, point: usize, row: &CsvRow) -> Result<(), String> {
        let (CsvRow { replica, end, record, .. }, runs) = (row, self.design.runs);
        row.check_seed(self.points[point].1.saturating_add(*replica))?;
        if *replica >= runs {
            let runs = text::counted(runs, "run");
            return Err(format!(
                "it holds more than {runs} of a point; give `runs` as before, or more"
            ));
        }
        let (run, words) = (point * runs as usize + *replica as usize, pack(end));
        if end.counts.len() != self.summary.species[point].len()
            || (self.has(run) && !self.words[run * self.stride..].starts_with(&words))
        {
            let line = record.line;
            return Err(format!("line {line} lacks a count or contradicts another; delete it"));
        }
        self.store(run, &words, row.averages.iter().map(|average| average.to_bits()).enumerate());
        Ok(())
    }

    pub fn seed(&self, run: usize) -> u64 {
        let (point, replica) = self.design.locate(run);
        self.points[point].1 + replica
    }

    /// Whether this run has ended.
    pub fn has(&self, run: usize) -> bool {
        self.words[run * self.stride] != 0
    }

    /// Stores a run's `end` as [`pack`] gives it, and the bits of its `averages` with their columns.
    fn store(&mut self, run: usize, end: &[u64], averages: impl Iterator<Item = (usize, u64)>) {
        self.done += usize::from(!self.has(run));
        let words = &mut self.words[run * self.stride..][..self.stride];
        let (words, average_words) = words.split_at_mut(self.stride - self.averages.len());
        words[..end.len()].copy_from_slice(end);
        average_words.fill(f64::NAN.to_bits());
        averages.for_each(|(column, bits)| average_words[column] = bits);
    }

    /// Stores the `ends` of a task that begins with the run `first`. Returns the number of its runs,
    /// and the rows of those that are new.
    pub fn add_ends(&mut self, first: usize, ends: &[u64]) -> (u64, String) {
        let (point, mut rows) = (self.design.locate(first).0, String::new());
        let species = self.summary.species[point].len();
        let columns =
            self.columns.entry(species).or_insert_with(|| self.summary.averages_of(point));
        let (length, columns) = (FIELDS + species, columns.clone());
        let runs = ends.chunks(length + columns.len());
        for (run, words) in (first..).zip(runs.clone()) {
            if !self.has(run) {
                let (end, averages) = words.split_at(length);
                self.store(run, end, columns.iter().copied().zip(averages.iter().copied()));
                rows += &self.row(run);
            }
        }
        (runs.len() as u64, rows)
    }

    pub fn header(&self) -> String {
        csv::header(&self.design, self.summary.widest(), &self.averages)
    }

    /// The run's line of CSV, or nothing if the run has not ended.
    pub fn row(&self, run: usize) -> String {
        let (point, replica) = self.design.locate(run);
        if !self.has(run) {
            return String::new();
        }
        let (species, (prefix, first_seed, is_ensemble)) =
            (&self.summary.species[point], &self.points[point]);
        let (words, seed) = (&self.words[run * self.stride..][..self.stride], first_seed + replica);
        let end = unpack(&words[..FIELDS + species.len()]);
        let (mut line, columns) = (prefix.clone(), self.summary.widest().len());
        let group = self.has_groups.then_some(is_ensemble.then_some(seed / GROUP));
        let averages = bytemuck::cast_slice(&words[FIELDS + columns..]);
        csv::write_row(&mut line, [replica, seed], group, &end, species, columns, averages)
            .expect("a string takes any text");
        line
    }

    /// Writes the whole CSV, in the order of the runs.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.header().as_bytes())?;
        (0..self.design.total()).try_for_each(|run| out.write_all(self.row(run).as_bytes()))
    }
}
