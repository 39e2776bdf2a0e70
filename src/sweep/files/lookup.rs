//! Which point of a sweep a row belongs to, though a spreadsheet may have rounded its values.

use std::collections::HashMap;

use super::row::{CsvRow, is_blank, rounding_error};
use crate::models::Kind;
use crate::settings::{Schema, entries, named_values, values};
use crate::sweep::design::{Axis, Design, UNVARIABLE};

const UNKNOWN: &str = "is no value of this sweep; mend that line, or delete it";

/// Finds the points of rows among the points of a design.
pub struct PointLookup<'a> {
    axes: Vec<AxisIndex<'a>>,
    first_seeds: Vec<u64>,
    /// The matches found so far, by the cells of the varied keys.
    known: HashMap<String, PointMatch>,
}

/// The values of one axis, ready for look-up. A value's place is its position in the axis.
struct AxisIndex<'a> {
    axis: &'a Axis,
    /// By how much the number of a point grows from one value of the axis to the next.
    stride: usize,
    places: HashMap<&'a str, usize>,
    /// The values that are numbers, in order, each with its place.
    numbers: Vec<(f64, usize)>,
}

#[derive(Clone, Copy)]
struct PointMatch {
    point: usize,
    /// An axis whose cell has too few digits to be trusted without the row's seed.
    coarse_axis: Option<usize>,
}

impl<'a> PointLookup<'a> {
    pub fn new(design: &'a Design) -> Self {
        let mut stride = design.points();
        let index = |axis: &'a Axis| {
            stride /= axis.values.len();
            let places = || axis.values.iter().map(String::as_str).zip(0..);
            let numbers =
                places().filter_map(|(value, place)| Some((values::fraction(value)?, place)));
            let mut numbers: Vec<(f64, usize)> = numbers.collect();
            numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
            AxisIndex { axis, stride, places: places().collect(), numbers }
        };
        let axes = design.axes.iter().map(index).collect();
        let first_seeds = (0..design.points()).map(|point| design.first_seed(point)).collect();
        Self { axes, first_seeds, known: HashMap::new() }
    }

    /// The number of the point of a `row` whose columns are in the order of the axes. Its seed need
    /// not be this sweep's, since files may have been joined.
    pub fn point_of(&mut self, row: &CsvRow) -> Result<usize, String> {
        let cells = row.cells();
        let PointMatch { point, coarse_axis } = match self.known.get(&cells) {
            Some(&known) => known,
            None => {
                let found = self.by_values(row)?;
                self.known.insert(cells, found);
                found
            }
        };
        let has_seed_of =
            |point: usize| row.has_seed(self.first_seeds[point].saturating_add(row.replica));
        if has_seed_of(point) {
            return Ok(point);
        }
        // Rounding may have turned one value into another, as 0.54 into 0.5.
        for (number, index) in self.axes.iter().enumerate() {
            let place = point / index.stride % index.axis.values.len();
            let moved = |other: usize| point - place * index.stride + other * index.stride;
            let mut others = index.rounding_to(row, number).iter().map(|&(_, other)| other);
            if let Some(other) = others.find(|&other| has_seed_of(moved(other))) {
                return Err(index.ambiguity(row, number, [place, other]));
            }
        }
        coarse_axis.map_or(Ok(point), |number| Err(row.refusal(number, UNKNOWN)))
    }

    fn by_values(&self, row: &CsvRow) -> Result<PointMatch, String> {
        let mut found = PointMatch { point: 0, coarse_axis: None };
        for (number, index) in self.axes.iter().enumerate() {
            let place = match (index.place(row, number), index.rounding_to(row, number)) {
                (Some(place), _) => place,
                (None, []) => return Err(row.refusal(number, UNKNOWN)),
                (None, &[(_, place)]) => {
                    found.coarse_axis = Some(number);
                    place
                }
                (None, &[(_, a), (_, b), ..]) => return Err(index.ambiguity(row, number, [a, b])),
            };
            found.point += place * index.stride;
        }
        Ok(found)
    }
}

impl AxisIndex<'_> {
    /// The place of the value in the row's cell for axis `number`, or else of the only value that
    /// agrees with that cell to five digits.
    fn place(&self, row: &CsvRow, number: usize) -> Option<usize> {
        // A comma may be a list's or a decimal one.
        let (listed, plain) =
            (values::canonical(row.cell(number)), row.value(number, &self.axis.key));
        let exact = self.places.get(&*listed).or_else(|| self.places.get(&*plain));
        exact.copied().or_else(|| {
            let value = values::fraction(&plain)?;
            let &[(_, place)] = self.within(value, 1e-5 * value) else { return None };
            Some(place)
        })
    }

    /// The values that give the cell when they are rounded to its digits.
    fn rounding_to(&self, row: &CsvRow, number: usize) -> &[(f64, usize)] {
        let text = Some(row.value(number, &self.axis.key)).filter(|text| !text.contains('/'));
        let value = text.and_then(|text| values::fraction(&text));
        value.map_or(&[], |value| self.within(value, rounding_error(row.cell(number))))
    }

    fn within(&self, centre: f64, distance: f64) -> &[(f64, usize)] {
        let rest =
            &self.numbers[self.numbers.partition_point(|&(value, _)| value < centre - distance)..];
        &rest[..rest.partition_point(|&(value, _)| value <= centre + distance)]
    }

    /// The refusal of a cell that could stand for the value at either of two `places`.
    fn ambiguity(&self, row: &CsvRow, number: usize, places: [usize; 2]) -> String {
        let [a, b] = places.map(|place| &self.axis.values[place]);
        let cause = format!(
            "has been rounded, and could stand for {a} or {b}; use the original file, or save \
             that column with all its digits"
        );
        row.refusal(number, &cause)
    }
}

/// The points of a CSV that has no settings beside it, numbered as they come.
pub struct UnlistedPoints<'a> {
    keys: &'a [String],
    schemas: [Schema; Kind::ALL.len()],
    by_cells: HashMap<String, usize>,
    by_values: HashMap<Vec<String>, usize>,
    /// For each key that is no flag, what its cells have held so far.
    contents: Vec<ColumnContents>,
}

/// What the cells of a column have held. A parameter of rules has only numbers, and a column that the
/// user has added may have only labels. A mixture is refused.
#[derive(Clone, Default)]
struct ColumnContents {
    has_number: bool,
    /// The refusal of the column's first cell that is not a number.
    refusal: Option<String>,
}

impl<'a> UnlistedPoints<'a> {
    pub fn new(keys: &'a [String]) -> Self {
        let schemas = Kind::ALL.map(Schema::of);
        let contents = vec![ColumnContents::default(); keys.len()];
        Self { keys, schemas, by_cells: HashMap::new(), by_values: HashMap::new(), contents }
    }

    pub fn values(&self, row: &CsvRow) -> Vec<String> {
        self.keys.iter().enumerate().map(|(axis, key)| row.value(axis, key)).collect()
    }

    pub fn point_of(&mut self, row: &CsvRow) -> Result<usize, String> {
        let cells = row.cells();
        if let Some(&point) = self.by_cells.get(&cells) {
            return Ok(point);
        }
        let values = self.values(row);
        // Joining two sweeps leaves blanks.
        for (axis, value) in values.iter().enumerate().filter(|(_, value)| !is_blank(value)) {
            self.check(row, axis, value)?;
        }
        let next = self.by_values.len();
        let point = *self.by_values.entry(values).or_insert(next);
        self.by_cells.insert(cells, point);
        Ok(point)
    }

    /// Refuses a `value` that no sweep can have written for the key of this `axis`.
    fn check(&mut self, row: &CsvRow, axis: usize, value: &str) -> Result<(), String> {
        let key = &self.keys[axis];
        let is_number = named_values::numbers(&row.cell(axis).into()).is_ok();
        let refusal =
            |cause: &str| row.refusal(axis, &format!("{cause}; mend that line, or delete it"));
        let verdicts = Vec::from_iter(self.schemas.iter().filter_map(|schema| {
            Some(schema.check(schema.key_named(key)?, &value.into()).is_ok())
        }));
        if verdicts.is_empty() {
            let column = &mut self.contents[axis];
            // An entry such as `replacement.rock` is never a column that the user has added.
            column.has_number |= is_number || entries::key_named(Kind::Ecology, key).is_some();
            if !is_number && column.refusal.is_none() {
                column.refusal =
                    Some(refusal(&format!("is no number, as the values of {key} are")));
            }
            return column.refusal.clone().filter(|_| column.has_number).map_or(Ok(()), Err);
        }
        // A parameter may be negative, and named like a flag of another model.
        let is_free = UNVARIABLE.contains(&&**key) || (is_number && value.starts_with('-'));
        match is_free || verdicts.contains(&true) {
            true => Ok(()),
            false => Err(refusal(&format!("is no value of `{key}`"))),
        }
    }
}
