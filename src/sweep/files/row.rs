//! Making sense of one row of a sweep's CSV, whose numbers another program may have rewritten.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::input::records::{Record, unguarded};
use crate::input::table;
use crate::kinetics::GROUP;
use crate::settings::values;
use crate::simulation::{RunState, Stop};

/// The keys whose values are lists of whole numbers. A comma in those is never a decimal comma.
pub const LIST_KEYS: [&str; 2] = ["counts", "beats"];

pub const GROUPED: &str = "seems to have its thousands separated; save the file with plain numbers";

/// Where a CSV has each of a sweep's columns.
pub struct ColumnIndices {
    pub separator: char,
    pub keys: Vec<usize>,
    /// The columns `run`, `seed`, `steps`, `stop`, `winner` and `first_extinction`.
    pub fixed: [usize; 6],
    pub group: Option<usize>,
    pub counts: Vec<usize>,
    pub averages: Vec<usize>,
}

/// One run's row.
pub struct CsvRow<'a> {
    pub record: &'a Record<'a>,
    columns: &'a ColumnIndices,
    pub replica: u64,
    pub end: RunState,
    /// The time averages, with NaN where a cell is blank.
    pub averages: Vec<f64>,
}

impl<'a> CsvRow<'a> {
    /// Parses a `record`, and checks that its winner agrees with its counts. Each time average has a
    /// `lowest` value.
    pub fn read(
        record: &'a Record,
        columns: &'a ColumnIndices,
        species: &[String],
        lowest: &[f64],
    ) -> Result<Self, String> {
        let [run, seed, steps, stop, winner, first_extinction] = columns.fixed;
        let whole = |column: usize| {
            let cell = &record.cells[column];
            cell.parse().or_else(|_| {
                // `1.000` is 1 as pandas writes a column that has blanks, and `steps` has none.
                let may_be_thousands = is_grouped(&record.cells[seed])
                    || (column == steps && !record.cells[run].contains(['.', ',']));
                let number = values::whole(&*table::with_point(cell, columns.separator));
                match (number, is_grouped(cell)) {
                    (Ok(number), is_grouped) if !(is_grouped && may_be_thousands) => Ok(number),
                    (_, true) => Err(record.refusal(column, GROUPED)),
                    (_, false) => Err(record.refusal(column, "is no whole number")),
                }
            })
        };
        let optional = |column: usize| (!is_blank(&record.cells[column])).then(|| whole(column));
        let named = |reason: &Stop| record.cells[stop].eq_ignore_ascii_case(reason.name());
        let reason = Stop::FINAL.into_iter().find(named);
        let counts = columns.counts.iter().map_while(|&column| optional(column));
        let end = RunState {
            step: whole(steps)?,
            counts: counts.collect::<Result<_, _>>()?,
            first_extinction: optional(first_extinction).transpose()?,
            stop: Some(reason.ok_or_else(|| record.refusal(stop, "is no reason to stop"))?),
            ..RunState::default()
        };
        // Points with fewer species than the header have other names for them.
        let name = record.cells[winner].to_lowercase();
        let fits = match end.winner() {
            Some(index) if end.counts.len() == species.len() => {
                // An apostrophe may belong to the name, or keep a spreadsheet from running it.
                let plain = |name: &str| {
                    let name = values::canonical(name.trim().trim_start_matches('\'').trim());
                    name.trim_end_matches('s').to_owned()
                };
                name == species[index] || plain(&species[index]) == plain(&name)
            }
            Some(_) => !name.is_empty(),
            None => is_blank(&name) && reason != Some(Stop::Winner),
        };
        if !fits {
            return Err(record.refusal(winner, "is not the winner that the counts show"));
        }
        let average = |(&column, &lowest): (&usize, &f64)| match &record.cells[column] {
            cell if is_blank(cell) => Ok(f64::NAN),
            cell => (table::number(cell, columns.separator))
                .filter(|&average| average >= lowest && average.abs() < 1e100)
                .ok_or_else(|| {
                    record.refusal(
                        column,
                        if lowest < 0.0 { "is no number" } else { "is no number from 0 up" },
                    )
                }),
        };
        let averages =
            columns.averages.iter().zip(lowest).map(average).collect::<Result<_, _>>()?;
        Ok(Self { record, columns, replica: whole(run)?, end, averages })
    }

    /// The cells of the varied keys, as one text.
    pub fn cells(&self) -> String {
        self.columns.keys.iter().flat_map(|&column| [&*self.record.cells[column], "\n"]).collect()
    }

    /// The cell of the varied key of this `axis`.
    pub fn cell(&self, axis: usize) -> &str {
        unguarded(&self.record.cells[self.columns.keys[axis]])
    }

    pub fn refusal(&self, axis: usize, cause: &str) -> String {
        self.record.refusal(self.columns.keys[axis], cause)
    }

    /// The canonical form of the value of a varied `key`, judged by its cell alone.
    pub fn value(&self, axis: usize, key: &str) -> String {
        let cell = self.cell(axis);
        match LIST_KEYS.contains(&key) || cell.matches(',').count() > 1 {
            true => values::canonical(cell),
            false => values::canonical(&table::with_point(cell, self.columns.separator)),
        }
    }

    /// A number that tells the row's group from others, if it has a group. A cell that has been rounded
    /// is hashed together with the group's position in its point.
    pub fn group(&self) -> Option<u64> {
        let cell = &self.record.cells[self.columns.group?];
        let hash = |_| xxh3_64_with_seed(cell.as_bytes(), self.replica / GROUP);
        (!is_blank(cell)).then(|| cell.parse().unwrap_or_else(hash))
    }

    /// A hash that two rows of a point share only if they are the same run.
    pub fn fingerprint(&self) -> u64 {
        let words =
            [self.replica, self.end.step].into_iter().chain(self.end.counts.iter().copied());
        let seed = xxh3_64(self.record.cells[self.columns.fixed[1]].as_bytes());
        words.fold(seed, |hash, word| xxh3_64_with_seed(&word.to_le_bytes(), hash))
    }

    /// Whether the row has this `seed`, allowing for a spreadsheet that kept only its first digits.
    pub fn has_seed(&self, seed: u64) -> bool {
        let cell = &self.record.cells[self.columns.fixed[1]];
        let tolerance = match cell.contains(['e', 'E']) {
            true => (1e-4 * seed as f64).max(rounding_error(cell)),
            false => f64::from(u8::from(cell.ends_with('0'))) * 9.0,
        };
        table::number(cell, self.columns.separator)
            .is_some_and(|found| (found - seed as f64).abs() <= tolerance)
    }

    pub fn check_seed(&self, seed: u64) -> Result<(), String> {
        let column = self.columns.fixed[1];
        match (self.has_seed(seed), is_grouped(&self.record.cells[column])) {
            (true, _) => Ok(()),
            (_, true) => Err(self.record.refusal(column, GROUPED)),
            _ => Err(self.record.refusal(column, "is not the seed that this sweep gives that run")),
        }
    }
}

/// Half a unit of a number's last digit: `5e-7` for `1.43E-04`.
pub fn rounding_error(cell: &str) -> f64 {
    let (digits, exponent) = cell.split_once(['e', 'E']).unwrap_or((cell, "0"));
    let decimals = digits.split_once(['.', ',']).map_or(0, |(_, decimals)| decimals.len());
    // A little more, so that a tie is within it however the arithmetic rounds.
    exponent.parse().map_or(0.0, |exponent: f64| 0.500_001 * 10f64.powf(exponent - decimals as f64))
}

/// Whether a number has its thousands separated, as in `1,000`, `1.000` or `12 345 678`.
fn is_grouped(cell: &str) -> bool {
    let mut groups = cell.split([',', '.', '\'', ' ', '\u{a0}', '\u{202f}']);
    let first = groups.next().filter(|first| first.len() < cell.len() && !first.starts_with('0'));
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    first.is_some_and(|first| (1..=3).contains(&first.len()) && is_digits(first))
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// Whether a cell has no value. R writes `NA` for a missing number, and other programs `NaN`.
pub fn is_blank(cell: &str) -> bool {
    ["", "na", "nan"].iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}
