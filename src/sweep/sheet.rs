//! A sweep's CSV: writing its rows, and reading them back however they have been saved since.

use std::fmt::Write;
use std::fs::File;
use std::path::Path;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Axis, Design};
use crate::input::records::{Record, Records, unguarded};
use crate::input::{self, table};
use crate::run::{Standing, Stop};
use crate::settings::values;
use crate::species;
use crate::text::csv_field;

const COLUMNS: [&str; 6] = ["run", "seed", "steps", "stop", "winner", "first_extinction"];

pub fn header(design: &Design, species: &[String]) -> String {
    let flags = design.axes.iter().map(|axis| format!("vary_{}", axis.flag));
    let counts = species.iter().map(|name| csv_field(&format!("count_{name}")));
    Vec::from_iter(flags.chain(COLUMNS.map(str::to_owned)).chain(counts)).join(",") + "\n"
}

/// The cells that a point's rows begin with.
pub fn prefix(design: &Design, point: usize) -> String {
    design.values(point).iter().map(|(_, value)| csv_field(value) + ",").collect()
}

/// What follows them. The point's `species` may be fewer than the `columns` of counts.
pub fn write_row(
    line: &mut String,
    [replica, seed]: [u64; 2],
    end: &Standing,
    species: &[String],
    columns: usize,
) -> std::fmt::Result {
    let winner = end.winner().map(|index| csv_field(&species[index])).unwrap_or_default();
    write!(line, "{replica},{seed},{},{},{winner},", end.step, end.stop.map_or("", Stop::name))?;
    end.first_extinction.iter().try_for_each(|step| write!(line, "{step}"))?;
    end.counts.iter().try_for_each(|count| write!(line, ",{count}"))?;
    writeln!(line, "{}", ",".repeat(columns - end.counts.len()))
}

pub struct Sheet {
    records: Records<File>,
    pub flags: Vec<String>,
    pub species: Vec<String>,
    /// The first column that a sweep does not write, but for an index.
    pub foreign: Option<String>,
    columns: Columns,
}

#[derive(Clone)]
struct Columns {
    separator: char,
    flags: Vec<usize>,
    fixed: [usize; 6],
    counts: Vec<usize>,
}

pub struct Row<'a> {
    pub record: &'a Record<'a>,
    columns: &'a Columns,
    pub replica: u64,
    pub end: Standing,
}

impl Sheet {
    /// `None` if it has no sweep's header.
    pub fn open(path: &Path) -> Result<Option<Self>, String> {
        let file = File::open(path).map_err(|error| input::unreadable(&error))?;
        let found = Records::find(file, |cells, _| {
            let has = |name: &&&str| cells.iter().any(|cell| cell.eq_ignore_ascii_case(name));
            COLUMNS.iter().filter(has).count() > COLUMNS.len() / 2
        })?;
        let Some(records) = found else { return Ok(None) };
        let header = &records.header;
        let lacks = |name| format!("line {} has no column {name}; put it back", header.line);
        let mut fixed = [0; 6];
        for (column, name) in fixed.iter_mut().zip(COLUMNS) {
            *column = header.column_named(&[name]).ok_or_else(|| lacks(name))?;
        }
        let beginning = |prefix: &str| -> (Vec<usize>, Vec<String>) {
            let named = header.cells.iter().enumerate().filter_map(|(column, cell)| {
                let (start, name) = cell.split_at_checked(prefix.len())?;
                start.eq_ignore_ascii_case(prefix).then(|| (column, name.to_owned()))
            });
            named.unzip()
        };
        let ((flag_columns, flags), (counts, species)) = (beginning("vary_"), beginning("count_"));
        if !(1..=species::MOST).contains(&species.len()) {
            return Err(lacks("count_NAME for each species"));
        }
        species::check_names(&species).map_err(|cause| format!("line {}: {cause}", header.line))?;
        let columns = Columns { separator: records.separator, flags: flag_columns, fixed, counts };
        let is_ours =
            |column| [&columns.flags[..], &fixed, &columns.counts].concat().contains(&column);
        let foreign = header.cells.iter().enumerate().find(|&(column, cell)| {
            !(is_ours(column)
                || cell.is_empty()
                || cell.starts_with("Unnamed: ")
                || cell == "index")
        });
        let foreign = foreign.map(|(_, cell)| input::shown(cell));
        let flags = flags.iter().map(|flag| flag.to_lowercase().replace('_', "-")).collect();
        Ok(Some(Self { records, flags, species, foreign, columns }))
    }

    /// Takes its columns in the order of these names, if it has just those.
    pub fn arrange(&mut self, flags: &[String], species: &[String]) -> Option<()> {
        let arranged = |wanted: &[String], names: &[String], columns: &[usize]| {
            let place = |name: &String| {
                names.iter().position(|own| own.to_lowercase() == name.to_lowercase())
            };
            let columns = wanted.iter().map(|name| Some(columns[place(name)?]));
            columns.collect::<Option<Vec<_>>>().filter(|_| wanted.len() == names.len())
        };
        let flag_columns = arranged(flags, &self.flags, &self.columns.flags)?;
        self.columns.counts = arranged(species, &self.species, &self.columns.counts)?;
        (self.columns.flags, self.flags, self.species) =
            (flag_columns, flags.into(), species.into());
        Some(())
    }

    /// A last row with no line end may have been cut off. It is visited only if it makes sense,
    /// and even then its last count may be short of digits.
    pub fn each(&mut self, mut visit: impl FnMut(Row) -> Result<(), String>) -> Result<(), String> {
        let Self { records, species, columns, .. } = self;
        let header = records.header.clone();
        records.each(|record| {
            match record.check_width(&header).and_then(|()| Row::read(record, columns, species)) {
                Ok(row) => visit(row),
                Err(_) if !record.is_ended => Ok(()),
                Err(cause) => Err(format!("{cause}; mend that line, or delete it")),
            }
        })
    }
}

impl<'a> Row<'a> {
    fn read(record: &'a Record, columns: &'a Columns, species: &[String]) -> Result<Self, String> {
        let [run, _, steps, stop, winner, first_extinction] = columns.fixed;
        let whole = |column: usize| {
            let cell = &record.cells[column];
            let lenient = |_| values::whole(&table::with_point(cell, columns.separator));
            cell.parse().or_else(lenient).map_err(|_| record.refusal(column, "is no whole number"))
        };
        let optional = |column: usize| (!is_blank(&record.cells[column])).then(|| whole(column));
        let named = |own: &Stop| record.cells[stop].eq_ignore_ascii_case(own.name());
        let reason = Stop::FINAL.into_iter().find(named);
        let end = Standing {
            step: whole(steps)?,
            counts: columns
                .counts
                .iter()
                .map_while(|&own| optional(own))
                .collect::<Result<_, _>>()?,
            first_extinction: optional(first_extinction).transpose()?,
            stop: Some(reason.ok_or_else(|| record.refusal(stop, "is no reason to stop"))?),
            needs_checkpoint: false,
        };
        // Points with fewer species than the header have other names for them.
        let name = unguarded(&record.cells[winner]).to_lowercase();
        let fits = match end.winner() {
            Some(index) if end.counts.len() == species.len() => {
                let plain = |name: &str| values::canonical(name).trim_end_matches('s').to_owned();
                name == species[index] || plain(&species[index]) == plain(&name)
            }
            Some(_) => !name.is_empty(),
            None => is_blank(&name) && reason != Some(Stop::Winner),
        };
        if !fits {
            return Err(record.refusal(winner, "is not the winner that the counts show"));
        }
        Ok(Self { record, columns, replica: whole(run)?, end })
    }

    /// The cells of the varied flags, as one text.
    pub fn cells(&self) -> String {
        self.columns.flags.iter().flat_map(|&column| [&*self.record.cells[column], "\n"]).collect()
    }

    /// The canonical value of a flag, by the cell alone.
    pub fn value(&self, axis: usize, flag: &str) -> String {
        let cell = &self.record.cells[self.columns.flags[axis]];
        match ["counts", "beats"].contains(&flag) || cell.matches(',').count() > 1 {
            true => values::canonical(cell),
            false => values::canonical(&table::with_point(cell, self.columns.separator)),
        }
    }

    /// Which of the values of the axis with this `number` it has. A comma may be a list's or a
    /// decimal one, and a spreadsheet may have rounded it.
    pub fn place(&self, number: usize, axis: &Axis) -> Result<usize, String> {
        let column = self.columns.flags[number];
        let (listed, plain) =
            (values::canonical(&self.record.cells[column]), self.value(number, &axis.flag));
        let place = |value: &String| axis.values.iter().position(|own| own == value);
        place(&listed).or_else(|| place(&plain)).or_else(|| axis.only_near(&plain)).ok_or_else(
            || {
                self.record
                    .refusal(column, "is no value of this sweep; mend that line, or delete it")
            },
        )
    }

    /// The same only for a row that is there twice.
    pub fn fingerprint(&self) -> u64 {
        let words =
            [self.replica, self.end.step].into_iter().chain(self.end.counts.iter().copied());
        let seed = xxh3_64(self.record.cells[self.columns.fixed[1]].as_bytes());
        words.fold(seed, |hash, word| xxh3_64_with_seed(&word.to_le_bytes(), hash))
    }

    /// A spreadsheet keeps as few as six digits of a long number.
    pub fn check_seed(&self, seed: u64) -> Result<(), String> {
        let column = self.columns.fixed[1];
        let cell = &self.record.cells[column];
        let tolerance = match cell.contains(['e', 'E']) {
            true => 1e-4 * seed as f64,
            false => f64::from(u8::from(cell.ends_with('0'))) * 9.0,
        };
        match table::number(cell, self.columns.separator) {
            Some(own) if (own - seed as f64).abs() <= tolerance => Ok(()),
            _ => Err(self.record.refusal(column, "is not the seed that this sweep gives that run")),
        }
    }
}

/// R writes `NA` for a missing number, and other programs `NaN`.
fn is_blank(cell: &str) -> bool {
    ["", "na", "nan"].iter().any(|own| cell.eq_ignore_ascii_case(own))
}
