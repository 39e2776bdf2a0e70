//! The description of a measure's dataset, from which files, tables and charts take all they need.

use super::{ALL, Measure, Needs};
use crate::kinetics::Stillness;
use crate::statistics::NOT_NEGATIVE;

/// The name of the field that time averages take at every step, since the run loop counts it anyway.
pub const DENSITY: &str = "density";

/// The suffix of a *flag*: a field that is 1 where the field before it is only a lower bound.
pub const LOWER_BOUND: &str = "_is_lower_bound";

/// The axes of a field at one step. A single number has none.
type Axes = &'static [FieldAxis];

/// One dataset of a measure.
#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    /// The dataset's name. It must not begin with `density_`, or the like for another field by
    /// species, since `density_rock` names one value of `density`.
    pub name: &'static str,
    /// The label of a chart's axis, with the unit. Keep it short, since a sweep's chart puts "time
    /// average of" before it.
    pub label: &'static str,
    pub axes: Axes,
    /// Whether the values lie from 0 to 1.
    pub is_share: bool,
    /// The binary digits after the point that a sweep's sums keep.
    pub fraction_bits: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum FieldAxis {
    Species,
    /// The state of a site: empty, and then each species.
    State,
    /// The state of the other site of a pair.
    NeighbourState,
    /// The distances up to the correlation range: from 0 if the covariance is measured, and else from 1.
    Distance,
    /// The sizes of clusters, in bins that begin at the powers of two.
    Size,
}

impl FieldAxis {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Field {
    /// A field whose values lie from 0 to 1.
    pub const fn share(name: &'static str, label: &'static str, axes: Axes) -> Self {
        Self { name, label, axes, is_share: true, fraction_bits: 48 }
    }

    /// A field of any other numbers. With 0 `fraction_bits` they must be whole and never NaN, and
    /// files store them as integers. A sweep's sums have room for any number of runs if the values
    /// stay below 2^(48 - `fraction_bits`).
    pub const fn number(
        name: &'static str,
        label: &'static str,
        axes: Axes,
        fraction_bits: i32,
    ) -> Self {
        Self { name, label, axes, is_share: false, fraction_bits }
    }

    /// The fields of all built-in measures.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ALL.iter().flat_map(|measure| measure.fields)
    }

    /// The built-in measure that has this field, unless it is a user's own.
    fn measure(&self) -> Option<&'static Measure> {
        ALL.iter().copied().find(|measure| measure.fields.contains(self))
    }

    /// The word in the setting `measure` that asks for this field.
    pub fn measure_name(&self) -> &'static str {
        self.measure().map_or(self.name, |measure| measure.name)
    }

    /// Whether this field marks the lower bounds of another. See [`LOWER_BOUND`].
    pub fn marks_lower_bound(&self) -> bool {
        self.name.ends_with(LOWER_BOUND)
    }

    /// The flag that marks this field's lower bounds, if it can have any.
    pub fn flag(&self) -> Option<&'static Self> {
        Self::all().find(|field| field.name.strip_suffix(LOWER_BOUND) == Some(self.name))
    }

    pub fn is_density(&self) -> bool {
        self.name == DENSITY
    }

    /// How still a world must be for the field's last value to hold at all later steps. A
    /// measure of the populations alone is settled once those are.
    pub fn stillness_needed(&self) -> Stillness {
        let Some(measure) = self.measure() else { return Stillness::Frozen };
        let mut needs = Needs::default();
        (measure.require)(&mut needs, 1);
        if needs == Needs::default() { Stillness::Absorbed } else { Stillness::Frozen }
    }

    /// Whether the field gets time averages, as it does if it has one value, or one for each species.
    pub fn is_averaged(&self) -> bool {
        matches!(self.axes, [] | [FieldAxis::Species])
    }

    /// The prefixes of the columns of time averages that each of the field's values has, in sorted
    /// order. A flag's one column is 1 if the flag was ever set, and otherwise 0.
    pub(super) fn statistics(&self) -> &'static [&'static str] {
        match self.is_averaged() {
            true if self.marks_lower_bound() => &["mean"],
            true => &["mean", "sd"],
            false => &[],
        }
    }

    /// The names of the values of a field that is averaged, such as `unlike` or `density_rock`.
    pub fn scalar_names(&self, species: &[impl AsRef<str>]) -> Vec<String> {
        match self.axes {
            [] => vec![self.name.to_owned()],
            _ => species.iter().map(|name| format!("{}_{}", self.name, name.as_ref())).collect(),
        }
    }

    /// The names of the field's columns of time averages, such as `mean_unlike` or `sd_density_rock`.
    pub fn column_names(&self, species: &[impl AsRef<str>]) -> Vec<String> {
        let columns_of = |scalar: String| {
            self.statistics().iter().map(move |statistic| format!("{statistic}_{scalar}"))
        };
        self.scalar_names(species).into_iter().flat_map(columns_of).collect()
    }

    /// The built-in field that has a `scalar`, by its name from [`Field::scalar_names`].
    pub fn of_scalar(scalar: &str) -> Option<&'static Self> {
        Self::all().find(|field| match (field.axes, scalar.strip_prefix(field.name)) {
            ([], Some("")) => true,
            ([FieldAxis::Species], Some(rest)) => rest.starts_with('_'),
            _ => false,
        })
    }

    /// The lowest and the highest value that a `scalar` can have. A user's own may have any.
    pub fn range_of(scalar: &str) -> [f64; 2] {
        match Self::of_scalar(scalar) {
            Some(field) if field.is_share => [0.0, 1.0],
            Some(_) => NOT_NEGATIVE,
            None => [f64::NEG_INFINITY, f64::INFINITY],
        }
    }
}
