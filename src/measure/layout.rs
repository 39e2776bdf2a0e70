//! Which measures are taken and when, and where their values lie in a row.

use std::ops::Range;

use ndarray::Array1;
use serde::Serialize;

use super::{ALL, Axis, Counts, Every, Field, Measure, Needs};

/// A bit for each of [`ALL`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Measures(u8);

impl Measures {
    pub fn with(self, name: &str) -> Option<Self> {
        let index = ALL.iter().position(|own| own.name().eq_ignore_ascii_case(name))?;
        Some(Self(self.0 | 1 << index))
    }

    pub fn iter(self) -> impl Iterator<Item = &'static dyn Measure> {
        (0..ALL.len()).filter(move |index| self.0 >> index & 1 == 1).map(|index| ALL[index])
    }
}

impl Serialize for Measures {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let names = Vec::from_iter(self.iter().map(Measure::name)).join(",");
        output.serialize_str(if names.is_empty() { "none" } else { &names })
    }
}

/// The settings of measuring, as a run file stores them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Plan {
    pub measure: Measures,
    pub measure_every: Every,
    pub average_from: u64,
    /// Only with the correlation.
    pub correlation_range: Option<usize>,
}

impl Plan {
    pub fn needs(&self) -> Needs {
        let (mut needs, range) = (Needs::default(), self.correlation_range.unwrap_or(0));
        self.measure.iter().for_each(|own| own.require(&mut needs, range));
        needs
    }

    /// Replaces the `values` by a row.
    pub fn evaluate(&self, counts: &Counts, values: &mut Vec<f64>) {
        values.clear();
        self.measure.iter().for_each(|own| own.evaluate(counts, values));
    }
}

/// A row has the values of one step, field after field.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layout {
    pub plan: Plan,
    pub species: usize,
}

impl Layout {
    pub fn length(&self, axis: Axis) -> usize {
        match axis {
            Axis::Species => self.species,
            Axis::State | Axis::NeighbourState => self.species + 1,
            Axis::Distance => self.plan.correlation_range.unwrap_or(0),
        }
    }

    /// The numbers that label an axis, unless the species' names do.
    pub fn axis_numbers(&self, axis: Axis) -> Option<Array1<i64>> {
        let first = i64::from(axis == Axis::Distance);
        (axis != Axis::Species).then(|| (first..).take(self.length(axis)).collect())
    }

    pub fn shape(&self, field: &Field) -> Vec<usize> {
        field.axes.iter().map(|&axis| self.length(axis)).collect()
    }

    pub fn fields(self) -> impl Iterator<Item = (&'static Field, Range<usize>)> {
        self.plan.measure.iter().flat_map(Measure::fields).scan(0, move |end, field| {
            let start = *end;
            *end += field.axes.iter().map(|&axis| self.length(axis)).product::<usize>();
            Some((field, start..*end))
        })
    }

    pub fn width(&self) -> usize {
        self.fields().last().map_or(0, |(_, places)| places.end)
    }

    /// Where each of its values lies in a row of a layout with as many species, or `more`.
    pub fn places_in(&self, more: &Self) -> Vec<usize> {
        let of_field =
            |((field, own), (_, theirs)): ((&Field, Range<usize>), (_, Range<usize>))| {
                let [line, wider] = [self, more].map(|own| own.shape(field).pop().unwrap_or(1));
                (0..own.len()).map(move |at| theirs.start + at / line * wider + at % line)
            };
        self.fields().zip(more.fields()).flat_map(of_field).collect()
    }

    /// The places of the values that get time averages.
    pub fn scalars(&self) -> Vec<usize> {
        self.fields().filter(|own| own.0.is_averaged()).flat_map(|own| own.1).collect()
    }

    /// Their names, given those of the `species`.
    pub fn scalar_names(&self, species: &[impl AsRef<str>]) -> Vec<String> {
        self.fields()
            .filter(|own| own.0.is_averaged())
            .flat_map(|own| own.0.scalar_names(species))
            .collect()
    }
}
