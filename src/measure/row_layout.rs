//! Where the values of the measures lie in a row.

use std::ops::Range;

use ndarray::Array1;

use super::{Field, FieldAxis, MeasurePlan};

/// The layout of a row, which holds the values of one step, field after field.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RowLayout {
    pub plan: MeasurePlan,
    /// The number of species.
    pub species: usize,
}

impl RowLayout {
    /// The number of values along an `axis`.
    pub fn length(&self, axis: FieldAxis) -> usize {
        match axis {
            FieldAxis::Species => self.species,
            FieldAxis::State | FieldAxis::NeighbourState => self.species + 1,
            FieldAxis::Distance => self.plan.range(),
        }
    }

    /// The numbers that label an `axis`. The species are labelled by their names instead.
    pub fn axis_numbers(&self, axis: FieldAxis) -> Option<Array1<i64>> {
        let first = i64::from(axis == FieldAxis::Distance);
        (axis != FieldAxis::Species).then(|| (first..).take(self.length(axis)).collect())
    }

    /// The shape of a `field` at one step.
    pub fn shape(&self, field: &Field) -> Vec<usize> {
        field.axes.iter().map(|&axis| self.length(axis)).collect()
    }

    /// Each field, with the indices of its values in a row.
    pub fn fields(self) -> impl Iterator<Item = (&'static Field, Range<usize>)> {
        self.plan.fields().scan(0, move |end, field| {
            let start = *end;
            *end += field.axes.iter().map(|&axis| self.length(axis)).product::<usize>();
            Some((field, start..*end))
        })
    }

    /// The number of values in a row.
    pub fn width(&self) -> usize {
        self.fields().last().map_or(0, |(_, indices)| indices.end)
    }

    /// For each value of a row, its index in a `wider` row, which has the same fields and at least
    /// as many species.
    pub fn indices_in(&self, wider: &Self) -> Vec<usize> {
        let mut result = Vec::new();
        for ((field, indices), (_, target)) in self.fields().zip(wider.fields()) {
            let [line, wider_line] = [self, wider].map(|row| row.shape(field).pop().unwrap_or(1));
            let offsets = (0..indices.len()).map(|index| index / line * wider_line + index % line);
            result.extend(offsets.map(|offset| target.start + offset));
        }
        result
    }

    /// The index in a row and the field of each scalar, that is, of each value with a time average.
    pub fn scalars(&self) -> Vec<(usize, &'static Field)> {
        let averaged = self.fields().filter(|(field, _)| field.is_averaged());
        averaged.flat_map(|(field, indices)| indices.map(move |index| (index, field))).collect()
    }

    /// The scalars of a whole `row`, as a row of samples holds them.
    pub fn sample_of(&self, row: &[f64]) -> Vec<f64> {
        self.scalars().into_iter().map(|(index, _)| row[index]).collect()
    }

    /// A sweep's columns of time averages, each as its scalar's index in a row and its statistic.
    pub fn columns(&self) -> Vec<(usize, &'static str)> {
        let columns_of = |(index, field): (usize, &Field)| {
            field.statistics().iter().map(move |&statistic| (index, statistic))
        };
        self.scalars().into_iter().flat_map(columns_of).collect()
    }
}
