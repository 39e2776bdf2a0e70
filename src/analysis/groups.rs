//! Intervals for runs that come in groups, within which they are correlated.
//!
//! The variance of a mean is the jackknife's over the groups, with Student's quantile. An interval is
//! never narrower than that of as many independent runs.

pub use crate::measure::{QUANTILE, student};

/// With fewer groups, their spread says little, and so the intervals are wide.
pub const ENOUGH_GROUPS: usize = 8;

/// Half the width of the interval of a mean. Each group is given as its sum and its number of runs.
/// There is none if one group has nearly all the runs.
pub fn half_width(groups: impl Iterator<Item = [f64; 2]>) -> Option<f64> {
    // Sorted, so that the last digits do not depend on the order of the rows.
    let mut groups = Vec::from_iter(groups.filter(|own| own[1] > 0.0));
    groups.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let total = |part: &dyn Fn([f64; 2]) -> f64| groups.iter().copied().map(part).sum::<f64>();
    let (sum, runs, count) = (total(&|own| own[0]), total(&|own| own[1]), total(&|_| 1.0));
    // As many equal groups would tell as much.
    let freedom = (runs * runs / total(&|own| own[1] * own[1])).round() - 1.0;
    let squares = total(&|[own, size]| ((sum - own) / (runs - size) - sum / runs).powi(2));
    (freedom >= 1.0).then(|| student(freedom) * (squares * (count - 1.0) / count).sqrt())
}

/// What takes the place of the [`QUANTILE`] for the share of runs that count. Each group is given as
/// how many do, and of how many. If all runs count or none, their groups tell nothing, and it is `otherwise`.
pub fn quantile_of_share(
    groups: impl Iterator<Item = [f64; 2]> + Clone,
    otherwise: impl FnOnce() -> f64,
) -> f64 {
    let [count, runs] =
        groups.clone().fold([0.0; 2], |all, own| [all[0] + own[0], all[1] + own[1]]);
    let error = (count * (runs - count) / runs.powi(3)).sqrt();
    match half_width(groups) {
        Some(half) if error > 0.0 => (half / error).max(QUANTILE),
        Some(_) => otherwise().max(QUANTILE),
        // At worst, all the runs are one.
        None => QUANTILE * runs.max(1.0).sqrt(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_groups_give_the_interval_of_their_means() {
        let groups = [1.0, 2.0, 3.0, 4.0, 5.0].map(|mean| [64.0 * mean, 64.0]);
        assert!(
            (half_width(groups.into_iter()).unwrap() - student(4.0) * 0.5f64.sqrt()).abs() < 1e-12
        );
        assert_eq!(half_width([[3.0, 64.0], [1.0, 2.0]].into_iter()), None);
    }
}
