//! The correlation function C(r) = 1 - unlike(r) / unlike(by chance), and the correlation length,
//! at which C falls to 1/e. `count/length.rs` searches for the length.

use std::f64::consts::E;

use super::{CorrelationLength, Counts, Field, FieldAxis, Measure, unlike_by_chance};
use crate::statistics::Estimate;

const FLAG_NAME: &str = "correlation_length_is_lower_bound";
const FLAG_LABEL: &str = "share of lengths that are lower bounds";

pub const MEASURE: Measure = Measure {
    name: "correlation",
    fields: &[
        Field::number("correlation", "correlation C(r)", &[FieldAxis::Distance], 40),
        Field::number("correlation_length", "correlation length (cells)", &[], 36),
        Field { is_share: true, ..Field::number(FLAG_NAME, FLAG_LABEL, &[], 0) },
    ],
    require: |needs, range| {
        (needs.unlike_up_to, needs.length) = (needs.unlike_up_to.max(range), true)
    },
    evaluate: |counts, plan, row| {
        // A site is never unlike itself.
        let on_one_site = || unlike_by_chance(&counts.populations).map(|_| 1.0);
        let at_zero = plan.distances().contains(&0).then(on_one_site);
        let correlations = at_zero.into_iter().chain(by_distance(counts).take(plan.range()));
        row.extend(correlations.map(|correlation| correlation.unwrap_or(f64::NAN)));
        row.extend(match counts.length {
            Some(Ok(CorrelationLength { cells, is_lower_bound })) => [cells, is_lower_bound.into()],
            _ => [f64::NAN, 0.0],
        });
    },
};

/// C(r) at all the distances that were counted, from 1.
pub fn by_distance(counts: &Counts) -> impl Iterator<Item = Estimate> {
    let by_chance = unlike_by_chance(&counts.populations);
    counts.unlike.iter().map(move |pairs| pairs.correlation(by_chance?))
}

/// The lower bound that some stored `correlations` set on the length, if they never fall to 1/e.
/// Files of formats 1 and 2 have no length beyond their range.
pub fn lower_bound(correlations: &[f64]) -> Option<f64> {
    let stays_above = correlations.iter().all(|&correlation| correlation >= 1.0 / E);
    stays_above.then_some(correlations.len() as f64)
}
