//! Where the values of the measures lie in a row.

use std::ops::Range;

use ndarray::Array1;

use super::count::SIZE_BINS;
use super::spectrum::Spectra;
use super::{Counts, Field, FieldAxis, MeasurePlan};

/// The prefixes of a scalar's columns for the survivors: the number of a run's samples, and the means of
/// their first, second and fourth powers.
pub const SURVIVOR_COLUMNS: [&str; 4] =
    ["survivor_n_", "survivor_m1_", "survivor_m2_", "survivor_m4_"];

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
            FieldAxis::Distance => self.plan.distances().count(),
            FieldAxis::Size => SIZE_BINS,
        }
    }

    /// The numbers that label an `axis`. The species are labelled by their names instead.
    pub fn axis_numbers(&self, axis: FieldAxis) -> Option<Array1<i64>> {
        let indices = 0..self.length(axis) as i64;
        match axis {
            FieldAxis::Species => None,
            FieldAxis::State | FieldAxis::NeighbourState => Some(indices.collect()),
            FieldAxis::Distance => Some(self.plan.distances().map(|cells| cells as i64).collect()),
            FieldAxis::Size => Some(indices.map(|bin| 1 << bin).collect()),
        }
    }

    /// The number of a `field`'s values at one step.
    pub fn values(&self, field: &Field) -> usize {
        field.axes.iter().map(|&axis| self.length(axis)).product()
    }

    /// The number of frequencies in the spectrum of each species, or 0 if that is not measured.
    pub fn frequencies(&self) -> usize {
        self.plan.spectrum_window.map_or(0, |window| window / 2 + 1)
    }

    /// Empty spectra for a number of `runs` of up to `limit` steps, if the spectrum is measured.
    pub fn spectra(self, limit: u64, places: u64, runs: usize) -> Option<Spectra> {
        let Self { plan, species } = self;
        Some(Spectra::new(plan.spectrum_window?, plan.first_averaged(limit), places, species, runs))
    }

    /// Each field, with the indices of its values in a row.
    pub fn fields(self) -> impl Iterator<Item = (&'static Field, Range<usize>)> {
        self.plan.fields().scan(0, move |end, field| {
            let start = *end;
            *end += self.values(field);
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
        for ((field, _), (_, target)) in self.fields().zip(wider.fields()) {
            let mut offsets = vec![0];
            for &axis in field.axes {
                let along =
                    |offset| (0..self.length(axis)).map(move |at| offset * wider.length(axis) + at);
                offsets = offsets.into_iter().flat_map(along).collect();
            }
            result.extend(offsets.into_iter().map(|offset| target.start + offset));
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

    /// The names of a sweep's columns, given the names of the `species`: those of the time averages,
    /// and then those of the survivors.
    pub fn column_names(&self, species: &[impl AsRef<str>]) -> Vec<String> {
        let averages = self.plan.fields().flat_map(|field| field.column_names(species));
        let pooled = self.plan.fields().filter(|field| self.pools(field));
        let scalars = pooled.flat_map(|field| field.scalar_names(species));
        let survivors =
            scalars.flat_map(|scalar| SURVIVOR_COLUMNS.map(|prefix| prefix.to_owned() + &scalar));
        averages.chain(survivors).collect()
    }

    /// Whether a sweep pools a `field` over the survivors.
    pub(super) fn pools(&self, field: &Field) -> bool {
        self.plan.has_survivors() && field.is_averaged() && !field.marks_lower_bound()
    }
}

impl MeasurePlan {
    /// Overwrites the `row` with the values of the built-in measures, which follow from the `counts`.
    /// If those are only for a sample, the measures that have no time average are NaN.
    pub fn evaluate(&self, counts: &Counts, is_sample: bool, row: &mut Vec<f64>) {
        row.clear();
        for measure in self.measure.built_in() {
            if is_sample && !measure.is_averaged() {
                let layout = RowLayout { plan: *self, species: counts.populations.len() };
                let values: usize = measure.fields.iter().map(|field| layout.values(field)).sum();
                row.resize(row.len() + values, f64::NAN);
                continue;
            }
            (measure.evaluate)(counts, self, row);
            let ends_in_flag = measure.fields.last().is_some_and(Field::marks_lower_bound);
            // A bound that cannot be marked must not pass for a value.
            if ends_in_flag && self.context.lacks_flags && row.pop() == Some(1.0) {
                *row.last_mut().expect("a flag follows its value") = f64::NAN;
            }
        }
    }
}
