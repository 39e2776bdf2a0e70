//! A sweep's CSV: writing its rows, and reading them back however they have been saved since.

use std::fmt::Write;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::input::records::{Record, Records, unguarded};
use crate::input::table;
use crate::kinetics::GROUP;
use crate::measure::Field;
use crate::models::Kind;
use crate::settings::{Schema, plain_key, values};
use crate::simulation::{RunState, Stop};
use crate::sweep::design::{Axis, Design};
use crate::text::csv_field;
use crate::world::species;
use crate::{input, text};

const COLUMNS: [&str; 6] = ["run", "seed", "steps", "stop", "winner", "first_extinction"];

/// Under the ensemble schedule.
const GROUP_COLUMN: &str = "group";

/// In bytes. It leaves room for the other cells in the longest line that is read.
const LONGEST_VALUES: usize = 60_000;

const GROUPED: &str = "seems to have its thousands separated; save the file with plain numbers";

pub fn header(design: &Design, species: &[String], averages: &[String]) -> String {
    let keys = design.axes.iter().map(|axis| csv_field(&format!("vary_{}", axis.key)));
    let counts = species.iter().map(|name| csv_field(&format!("count_{name}")));
    let mut fixed = Vec::from(COLUMNS.map(str::to_owned));
    if design.has_ensembles() {
        fixed.insert(2, GROUP_COLUMN.to_owned());
    }
    Vec::from_iter(keys.chain(fixed).chain(counts).chain(averages.iter().map(|own| csv_field(own))))
        .join(",")
        + "\n"
}

/// The cells that a point's rows begin with.
pub fn prefix(design: &Design, point: usize) -> String {
    // A negative number is no formula.
    let cell =
        |value: &str| value.parse::<f64>().map_or_else(|_| csv_field(value), |_| value.to_owned());
    design.values(point).iter().map(|(_, value)| cell(value) + ",").collect()
}

/// What follows them. The point's `species` may be fewer than the `columns` of counts. There
/// may be no column for the `group`, or one that is blank.
pub fn write_row(
    line: &mut String,
    [replica, seed]: [u64; 2],
    group: Option<Option<u64>>,
    end: &RunState,
    species: &[String],
    columns: usize,
    averages: &[f64],
) -> std::fmt::Result {
    let winner = end.winner().map(|index| csv_field(&species[index])).unwrap_or_default();
    write!(line, "{replica},{seed},")?;
    group.iter().try_for_each(|own| {
        write!(line, "{},", own.map_or_else(String::new, |own| own.to_string()))
    })?;
    write!(line, "{},{},{winner},", end.step, end.stop.map_or("", Stop::name))?;
    end.first_extinction.iter().try_for_each(|step| write!(line, "{step}"))?;
    end.counts.iter().try_for_each(|count| write!(line, ",{count}"))?;
    *line += &",".repeat(columns - end.counts.len());
    averages.iter().try_for_each(|own| {
        if own.is_nan() { write!(line, ",") } else { write!(line, ",{own:?}") }
    })?;
    writeln!(line)
}

pub struct CsvReader {
    pub(super) records: Records<Box<dyn Read>>,
    pub keys: Vec<String>,
    pub species: Vec<String>,
    /// The names of the columns of time averages.
    pub averages: Vec<String>,
    /// The first column that a sweep does not write, but for an index.
    pub foreign: Option<String>,
    columns: Columns,
}

#[derive(Clone)]
struct Columns {
    separator: char,
    keys: Vec<usize>,
    fixed: [usize; 6],
    group: Option<usize>,
    counts: Vec<usize>,
    averages: Vec<usize>,
}

pub struct Row<'a> {
    pub record: &'a Record<'a>,
    columns: &'a Columns,
    pub replica: u64,
    pub end: RunState,
    /// NaN where a cell is blank.
    pub averages: Vec<f64>,
}

impl CsvReader {
    /// `None` if it has no sweep's header.
    pub fn open(path: &Path) -> Result<Option<Self>, String> {
        Self::read(Box::new(File::open(path).map_err(|error| input::unreadable(&error))?))
    }

    fn read(source: Box<dyn Read>) -> Result<Option<Self>, String> {
        let found = Records::find(source, |cells, _| {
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
        let ((key_columns, keys), (counts, species)) = (beginning("vary_"), beginning("count_"));
        if !(1..=species::MOST).contains(&species.len()) {
            return Err(lacks("count_NAME for each species"));
        }
        species::check_names(&species).map_err(|cause| format!("line {}: {cause}", header.line))?;
        let group = header.column_named(&[GROUP_COLUMN]);
        let named = header
            .cells
            .iter()
            .enumerate()
            .filter_map(|(column, cell)| Some((column, average_named(cell, &species)?)));
        let (of_averages, averages) = named.unzip();
        let columns = Columns {
            separator: records.separator,
            keys: key_columns,
            fixed,
            group,
            counts,
            averages: of_averages,
        };
        let is_ours = |column| {
            [&columns.keys[..], &fixed, group.as_slice(), &columns.counts, &columns.averages]
                .concat()
                .contains(&column)
        };
        let mut cells = header.cells.iter().enumerate();
        let foreign = cells.find(|&(column, cell)| !is_ours(column) && !is_index(cell));
        let foreign = foreign.map(|(_, cell)| input::shown(cell));
        // A flag has many spellings, and a parameter only its own.
        let schemas = Kind::ALL.map(Schema::of);
        let flag = |key: &str| schemas.iter().find_map(|own| own.key_named(key)).map(str::to_owned);
        let keys = keys
            .into_iter()
            .map(|key| flag(&key).filter(|own| *own == plain_key(&key)).unwrap_or(key))
            .collect();
        Ok(Some(Self { records, keys, species, averages, foreign, columns }))
    }

    /// For a sweep that has no groups, a column of that name is the user's own.
    pub fn disown_groups(&mut self) {
        if self.columns.group.take().is_some() {
            self.foreign.get_or_insert(input::shown(GROUP_COLUMN));
        }
    }

    /// The same for one that is not measured.
    pub fn disown_averages(&mut self) {
        if let Some(first) = std::mem::take(&mut self.averages).first() {
            self.foreign.get_or_insert(input::shown(first));
        }
        self.columns.averages.clear();
    }

    /// Puts the species back in the order of these `names`, if its columns have just those. The
    /// means and the colours go by that order.
    pub fn order_species(&mut self, names: &[String]) {
        let places = Vec::from_iter(0..self.species.len());
        if let Some(places) = arranged(names, &self.species, &places) {
            self.columns.counts = places.iter().map(|&place| self.columns.counts[place]).collect();
            self.species = places.iter().map(|&place| self.species[place].clone()).collect();
        }
    }

    /// As [`CsvReader::arrange`].
    pub fn arrange_averages(&mut self, names: &[String]) -> Option<()> {
        self.columns.averages = arranged(names, &self.averages, &self.columns.averages)?;
        self.averages = names.into();
        Some(())
    }

    /// Takes its columns in the order of these names, if it has just those.
    pub fn arrange(&mut self, keys: &[String], species: &[String]) -> Option<()> {
        let key_columns = arranged(keys, &self.keys, &self.columns.keys)?;
        self.columns.counts = arranged(species, &self.species, &self.columns.counts)?;
        (self.columns.keys, self.keys, self.species) = (key_columns, keys.into(), species.into());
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
                Err(cause) if cause.ends_with(GROUPED) => Err(cause),
                Err(cause) => Err(format!("{cause}; mend that line, or delete it")),
            }
        })
    }
}

/// Whether a column of this name is one that pandas or R adds.
pub fn is_index(name: &str) -> bool {
    name.is_empty() || name.starts_with("Unnamed: ") || name == "index"
}

/// The `columns` that have these `names`, in the order of the `wanted` ones, if those are the same.
fn arranged(wanted: &[String], names: &[String], columns: &[usize]) -> Option<Vec<usize>> {
    let place = |name: &String| {
        let is_alike = |own: &String| own.to_lowercase() == name.trim_end().to_lowercase();
        names.iter().position(|own| own == name).or_else(|| names.iter().position(is_alike))
    };
    let columns = wanted.iter().map(|name| Some(columns[place(name)?]));
    columns.collect::<Option<Vec<_>>>().filter(|_| wanted.len() == names.len())
}

/// The name that a sweep of these `species` gives a column of time averages, if the `cell` is one.
fn average_named(cell: &str, species: &[String]) -> Option<String> {
    let names = Vec::from_iter(Field::all().flat_map(|field| field.column_names(species)));
    let is_alike = |own: &&String| own.to_lowercase() == cell.to_lowercase();
    names.iter().find(|own| *own == cell).or_else(|| names.iter().find(is_alike)).cloned()
}

impl<'a> Row<'a> {
    fn read(record: &'a Record, columns: &'a Columns, species: &[String]) -> Result<Self, String> {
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
        let named = |own: &Stop| record.cells[stop].eq_ignore_ascii_case(own.name());
        let reason = Stop::FINAL.into_iter().find(named);
        let counts = columns.counts.iter().map_while(|&own| optional(own));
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
                // An apostrophe may be a name's own, or keep a spreadsheet from running it.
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
        let average = |&column: &usize| match &record.cells[column] {
            cell if is_blank(cell) => Ok(f64::NAN),
            cell => (table::number(cell, columns.separator)
                .filter(|own| (0.0..1e100).contains(own)))
            .ok_or_else(|| record.refusal(column, "is no number from 0 up")),
        };
        let averages = columns.averages.iter().map(average).collect::<Result<_, _>>()?;
        Ok(Self { record, columns, replica: whole(run)?, end, averages })
    }

    /// The cells of the varied keys, as one text.
    pub fn cells(&self) -> String {
        self.columns.keys.iter().flat_map(|&column| [&*self.record.cells[column], "\n"]).collect()
    }

    pub fn cell(&self, axis: usize) -> &str {
        unguarded(&self.record.cells[self.columns.keys[axis]])
    }

    pub fn refusal(&self, axis: usize, cause: &str) -> String {
        self.record.refusal(self.columns.keys[axis], cause)
    }

    /// The canonical value of a key, by the cell alone.
    pub fn value(&self, axis: usize, key: &str) -> String {
        let cell = self.cell(axis);
        match ["counts", "beats"].contains(&key) || cell.matches(',').count() > 1 {
            true => values::canonical(cell),
            false => values::canonical(&table::with_point(cell, self.columns.separator)),
        }
    }

    /// What tells its group from others, if it names one. Its number may have been rounded.
    pub fn group(&self) -> Option<u64> {
        let cell = self
            .columns
            .group
            .map(|column| &self.record.cells[column])
            .filter(|own| !is_blank(own))?;
        Some(
            cell.parse()
                .unwrap_or_else(|_| xxh3_64_with_seed(cell.as_bytes(), self.replica / GROUP)),
        )
    }

    /// The same only for a row that is there twice.
    pub fn fingerprint(&self) -> u64 {
        let words =
            [self.replica, self.end.step].into_iter().chain(self.end.counts.iter().copied());
        let seed = xxh3_64(self.record.cells[self.columns.fixed[1]].as_bytes());
        words.fold(seed, |hash, word| xxh3_64_with_seed(&word.to_le_bytes(), hash))
    }

    /// A spreadsheet keeps only the first digits of a long number.
    pub fn has_seed(&self, seed: u64) -> bool {
        let cell = &self.record.cells[self.columns.fixed[1]];
        let tolerance = match cell.contains(['e', 'E']) {
            true => (1e-4 * seed as f64).max(rounding_error(cell)),
            false => f64::from(u8::from(cell.ends_with('0'))) * 9.0,
        };
        table::number(cell, self.columns.separator)
            .is_some_and(|own| (own - seed as f64).abs() <= tolerance)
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

/// Refuses what would be written in a form that does not read back.
pub fn check_readable(design: &Design, species: &[String]) -> Result<(), String> {
    let longest = |axis: &Axis| axis.values.iter().map(String::len).max().unwrap_or(0);
    if design.axes.iter().map(longest).sum::<usize>() > LONGEST_VALUES {
        let limit = text::bytes(LONGEST_VALUES as u64);
        return Err(format!("the values of a point are over the limit of {limit}; shorten them"));
    }
    let reads_back = |species: &[String]| {
        let (mut text, mut rows) = (header(design, species, &[]), 0);
        for winner in 0..species.len() {
            let mut end = RunState::before(0, species.len(), None);
            (end.counts[winner], end.stop) = (1, Some(Stop::Winner));
            text += &prefix(design, 0);
            write_row(
                &mut text,
                [0, 0],
                design.has_ensembles().then_some(None),
                &end,
                species,
                species.len(),
                &[],
            )
            .ok()?;
        }
        let mut csv = CsvReader::read(Box::new(Cursor::new(text))).ok()??;
        csv.arrange(&design.varied(), species)?;
        csv.each(|_| {
            rows += 1;
            Ok(())
        })
        .ok()
        .filter(|()| rows == species.len())
    };
    match (1..=species.len()).rfind(|&count| reads_back(&species[..count]).is_some()) {
        Some(count) if count == species.len() => Ok(()),
        count => Err(format!(
            "the name {:?} would not read back from a CSV file; give that species a plainer one with \
             `names`",
            species[count.unwrap_or(0)]
        )),
    }
}

/// As `1,000`, `1.000` or `12 345 678`.
fn is_grouped(cell: &str) -> bool {
    let mut groups = cell.split([',', '.', '\'', ' ', '\u{a0}', '\u{202f}']);
    let first = groups.next().filter(|own| own.len() < cell.len() && !own.starts_with('0'));
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    first.is_some_and(|own| (1..=3).contains(&own.len()) && is_digits(own))
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// R writes `NA` for a missing number, and other programs `NaN`.
pub fn is_blank(cell: &str) -> bool {
    ["", "na", "nan"].iter().any(|own| cell.eq_ignore_ascii_case(own))
}
