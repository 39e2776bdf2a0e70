//! The covariance of two states at a distance along the axes, with 0 for an empty site:
//!
//! ```text
//! C_AB(r) = P(A at x and B at x + r) - ρ_A ρ_B
//! ```
//!
//! A pair counts half in each order, so C_AB = C_BA. At r = 0 the two sites are the same one.

use super::FieldAxis::{Distance, NeighbourState, State};
use super::{Counts, Field, Measure, MeasurePlan, pairs};

const AXES: &[super::FieldAxis] = &[State, NeighbourState, Distance];

pub const MEASURE: Measure = Measure {
    name: "covariance",
    fields: &[Field::number("covariance", "covariance", AXES, 48)],
    require: |needs, range| needs.pairs_up_to = needs.pairs_up_to.max(range),
    evaluate,
};

fn evaluate(counts: &Counts, _plan: &MeasurePlan, row: &mut Vec<f64>) {
    let Counts { places, populations, distant_pairs, .. } = counts;
    let empty = places - populations.iter().sum::<u64>();
    let sites = [empty].into_iter().chain(populations.iter().copied());
    let densities = Vec::from_iter(sites.map(|sites| sites as f64 / *places as f64));
    let states = densities.len();
    let matrices = distant_pairs.chunks(states * states);
    let shares = Vec::from_iter(matrices.flat_map(|matrix| pairs::shares(matrix, states)));
    for (a, b) in (0..states).flat_map(|a| (0..states).map(move |b| (a, b))) {
        let on_one_site = if a == b { densities[a] } else { 0.0 };
        let further = shares.iter().copied().skip(a * states + b).step_by(states * states);
        let by_chance = densities[a] * densities[b];
        row.extend([on_one_site].into_iter().chain(further).map(|share| share - by_chance));
    }
}
