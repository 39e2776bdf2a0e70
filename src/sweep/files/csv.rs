//! A sweep's CSV: writing its rows, and reading them back however they have been saved since.

use std::borrow::Cow;
use std::fmt::Write;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use super::row::{ColumnIndices, CsvRow, GROUPED};
use crate::input::records::Records;
use crate::measure::{Field, SURVIVOR_COLUMNS};
use crate::models::Kind;
use crate::settings::{Schema, plain_key};
use crate::simulation::{RunState, Stop};
use crate::sweep::design::{Axis, Design};
use crate::text::csv_field;
use crate::world::species;
use crate::{input, text};

/// The columns that every sweep has.
const COLUMNS: [&str; 6] = ["run", "seed", "steps", "stop", "winner", "first_extinction"];

/// The column that a sweep has only under the ensemble schedule.
const GROUP_COLUMN: &str = "group";

/// The most bytes for the values of one point. It leaves room for the other cells in the longest
/// line that is read.
const LONGEST_VALUES: usize = 60_000;

/// The first line of the CSV.
pub fn header(design: &Design, species: &[String], averages: &[String]) -> String {
    let keys = design.axes.iter().map(|axis| csv_field(&format!("vary_{}", axis.key)));
    let counts = species.iter().map(|name| csv_field(&format!("count_{name}")));
    let mut fixed = Vec::from(COLUMNS.map(str::to_owned));
    if design.has_ensembles() {
        fixed.insert(2, GROUP_COLUMN.to_owned());
    }
    let averages = averages.iter().map(|name| csv_field(name));
    Vec::from_iter(keys.chain(fixed).chain(counts).chain(averages)).join(",") + "\n"
}

/// The cells that a point's rows begin with: its varied values, each followed by a comma.
pub fn prefix(design: &Design, point: usize) -> String {
    // A negative number needs no guard against being taken for a formula.
    let cell =
        |value: &str| value.parse::<f64>().map_or_else(|_| csv_field(value), |_| value.to_owned());
    design.values(point).iter().map(|(_, value)| cell(value) + ",").collect()
}

/// Appends the rest of a row to its [`prefix`]. The point's `species` may be fewer than the `columns`
/// of counts. `group` is `None` if there is no such column, and `Some(None)` if its cell is blank.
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
    group.iter().try_for_each(|group| {
        write!(line, "{},", group.map_or_else(String::new, |number| number.to_string()))
    })?;
    write!(line, "{},{},{winner},", end.step, end.stop.map_or("", Stop::name))?;
    end.first_extinction.iter().try_for_each(|step| write!(line, "{step}"))?;
    end.counts.iter().try_for_each(|count| write!(line, ",{count}"))?;
    *line += &",".repeat(columns - end.counts.len());
    averages.iter().try_for_each(|average| {
        if average.is_nan() { write!(line, ",") } else { write!(line, ",{average:?}") }
    })?;
    writeln!(line)
}

/// Reads a sweep's CSV, whose columns may be in any order.
pub struct CsvReader {
    pub(super) records: Records<Box<dyn Read>>,
    /// The varied settings.
    pub keys: Vec<String>,
    pub species: Vec<String>,
    /// The names of the columns of time averages, and then those of the survivors' moments.
    pub averages: Vec<String>,
    /// The first column that a sweep does not write. An index does not count.
    pub foreign: Option<String>,
    columns: ColumnIndices,
}

impl CsvReader {
    /// `None` if the file has no sweep's header.
    pub fn open(path: &Path) -> Result<Option<Self>, String> {
        Self::read(Box::new(File::open(path).map_err(|error| input::unreadable(&error))?))
    }

    pub fn read(source: Box<dyn Read>) -> Result<Option<Self>, String> {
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
        let (average_columns, averages) =
            average_columns(&header.cells, &species).into_iter().unzip();
        let columns = ColumnIndices {
            separator: records.separator,
            keys: key_columns,
            fixed,
            group,
            counts,
            averages: average_columns,
        };
        let is_ours = |column| {
            [&columns.keys[..], &fixed, group.as_slice(), &columns.counts, &columns.averages]
                .concat()
                .contains(&column)
        };
        let mut cells = header.cells.iter().enumerate();
        let foreign = cells.find(|&(column, cell)| !is_ours(column) && !is_index(cell));
        let foreign = foreign.map(|(_, cell)| input::shown(cell));
        // A setting's key may be spelt in several ways, but a parameter of rules in only one.
        let schemas = Kind::ALL.map(Schema::of);
        let flag =
            |key: &str| schemas.iter().find_map(|schema| schema.key_named(key)).map(str::to_owned);
        let keys = keys
            .into_iter()
            .map(|key| flag(&key).filter(|flag| *flag == plain_key(&key)).unwrap_or(key))
            .collect();
        Ok(Some(Self { records, keys, species, averages, foreign, columns }))
    }

    /// Treats a column `group` as one that the user has added unless the sweep `has_groups`. It does so
    /// too with the columns of time averages if the sweep is not measured, and otherwise with those that
    /// are neither built in nor of its `own` measures.
    pub fn disown_columns(&mut self, has_groups: bool, own: Option<&[Field]>) {
        if !has_groups && self.columns.group.take().is_some() {
            self.foreign.get_or_insert(input::shown(GROUP_COLUMN));
        }
        let (names, columns) =
            (std::mem::take(&mut self.averages), std::mem::take(&mut self.columns.averages));
        for (name, column) in names.into_iter().zip(columns) {
            let scalar = scalar_of(&name);
            let spelling = |own: &[Field]| match Field::of_scalar(scalar) {
                Some(_) => Some(scalar),
                None => own
                    .iter()
                    .map(|field| field.name)
                    .find(|name| name.to_lowercase() == scalar.to_lowercase()),
            };
            match own.and_then(spelling) {
                Some(spelling) => {
                    self.averages.push(format!("{}{spelling}", &name[..name.len() - scalar.len()]));
                    self.columns.averages.push(column);
                }
                None => self.foreign = self.foreign.take().or(Some(input::shown(&name))),
            }
        }
    }

    /// The scalars that have columns for the survivors.
    pub fn pooled(&self) -> Vec<String> {
        let scalars =
            self.averages.iter().filter_map(|name| name.strip_prefix(SURVIVOR_COLUMNS[0]));
        scalars.map(str::to_owned).collect()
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

    /// Reads the time averages in the order of these `names`. `None` unless the file has just those.
    pub fn arrange_averages(&mut self, names: &[String]) -> Option<()> {
        self.columns.averages = arranged(names, &self.averages, &self.columns.averages)?;
        self.averages = names.into();
        Some(())
    }

    /// Reads the keys and the species in the order of these names. `None` unless the file has just those.
    pub fn arrange(&mut self, keys: &[String], species: &[String]) -> Option<()> {
        let key_columns = arranged(keys, &self.keys, &self.columns.keys)?;
        self.columns.counts = arranged(species, &self.species, &self.columns.counts)?;
        (self.columns.keys, self.keys, self.species) = (key_columns, keys.into(), species.into());
        Some(())
    }

    /// Visits each row. A last row with no line end may have been cut off. It is visited only if it
    /// makes sense, and even then its last count may be short of digits.
    pub fn each(
        &mut self,
        mut visit: impl FnMut(CsvRow) -> Result<(), String>,
    ) -> Result<(), String> {
        let Self { records, species, columns, averages, .. } = self;
        let lowest =
            Vec::from_iter(averages.iter().map(|name| Field::range_of(scalar_of(name))[0]));
        let header = records.header.clone();
        records.each(|record| {
            match record
                .check_width(&header)
                .and_then(|()| CsvRow::read(record, columns, species, &lowest))
            {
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

/// Reorders `columns`, which have these `names`, to follow the `wanted` names. `None` unless both are
/// the same names. Case counts only where it tells two names apart.
fn arranged(wanted: &[String], names: &[String], columns: &[usize]) -> Option<Vec<usize>> {
    let place = |name: &String| {
        let is_alike = |found: &String| found.to_lowercase() == name.trim_end().to_lowercase();
        names.iter().position(|found| found == name).or_else(|| names.iter().position(is_alike))
    };
    let columns = wanted.iter().map(|name| Some(columns[place(name)?]));
    columns.collect::<Option<Vec<_>>>().filter(|_| wanted.len() == names.len())
}

/// The name of the scalar that a `column` of [`CsvReader::averages`] is of.
fn scalar_of(column: &str) -> &str {
    let mut prefixes = SURVIVOR_COLUMNS.iter().chain(&["mean_", "sd_"]);
    prefixes.find_map(|prefix| column.strip_prefix(prefix)).unwrap_or(column)
}

/// The places and the names of the [`CsvReader::averages`] in a `header`, as a sweep of these `species`
/// spells them. A user's own measure is known by having both a mean and a standard deviation.
fn average_columns(header: &[Cow<str>], species: &[String]) -> Vec<(usize, String)> {
    let lower = Vec::from_iter(header.iter().map(|cell| cell.to_lowercase()));
    let place = |name: &str| {
        let name_in_lower = name.to_lowercase();
        (header.iter().position(|cell| cell == name))
            .or_else(|| lower.iter().position(|cell| *cell == name_in_lower))
    };
    let is_own = |scalar: &&str| {
        Field::of_scalar(&scalar.to_lowercase()).is_none()
            && place(&format!("sd_{scalar}")).is_some()
    };
    let with_mean = header.iter().zip(&lower).filter(|(_, lower)| lower.starts_with("mean_"));
    let own = with_mean.filter_map(|(cell, _)| cell.get("mean_".len()..)).filter(is_own);
    let names = Field::all().flat_map(|field| field.column_names(species));
    let names = names
        .chain(own.flat_map(|scalar| ["mean", "sd"].map(|prefix| format!("{prefix}_{scalar}"))));
    let mut found = Vec::from_iter(names.filter_map(|name| Some((place(&name)?, name))));
    found.sort_unstable();
    found.dedup_by_key(|(column, _)| *column);
    let survivors = found.iter().filter_map(|(_, name)| {
        let scalar = name.strip_prefix("mean_")?;
        let names = SURVIVOR_COLUMNS.map(|prefix| format!("{prefix}{scalar}"));
        Option::<Vec<_>>::from_iter(names.map(|name| Some((place(&name)?, name))))
    });
    [found.clone(), survivors.flatten().collect()].concat()
}

/// Refuses values that are too long, and names of species that would not read back from the CSV.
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
            let group = design.has_ensembles().then_some(None);
            write_row(&mut text, [0, 0], group, &end, species, species.len(), &[]).ok()?;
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
