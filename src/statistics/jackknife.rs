//! Intervals for values that are correlated within groups, by the jackknife that leaves out one
//! group at a time.
//!
//! If the mean of all G groups is m, and the mean without group g is m_g, then
//!
//! ```text
//! error² = (G - 1) / G · Σ (m_g - m)²
//! ```

use super::{NORMAL_QUANTILE, student};

/// Fewer groups than this say little about their spread, so the intervals are wide.
pub const ENOUGH_GROUPS: usize = 8;

/// Half the width of a mean's interval, from the sum and the size of each group. It is `None` if
/// one group has nearly all the values.
pub fn half_width(groups: impl Iterator<Item = [f64; 2]>) -> Option<f64> {
    // Sorting keeps the last digits from depending on the order of the groups.
    let mut groups = Vec::from_iter(groups.filter(|&[_, size]| size > 0.0));
    groups.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let sum_of = |term: &dyn Fn([f64; 2]) -> f64| groups.iter().copied().map(term).sum::<f64>();
    let (total, values) = (sum_of(&|[sum, _]| sum), sum_of(&|[_, size]| size));
    let without = |&[sum, size]: &[f64; 2]| [(total - sum) / (values - size), size];
    half_width_around(total / values, groups.iter().map(without))
}

/// Half the width of the interval of any statistic that has this `value`. Each of the `groups` is given
/// as the statistic without that group, and the group's size. It is `None` if one group has nearly all
/// the values, or if the statistic is undefined without some group.
pub fn half_width_around(value: f64, groups: impl Iterator<Item = [f64; 2]>) -> Option<f64> {
    let [mut count, mut sizes, mut squared_sizes, mut squares] = [0.0; 4];
    for [without, size] in groups {
        (count, sizes, squared_sizes) = (count + 1.0, sizes + size, squared_sizes + size * size);
        squares += (without - value).powi(2);
    }
    // Unequal groups tell as much as this smaller number of equal ones.
    let effective = f64::round(sizes * sizes / squared_sizes);
    (effective >= 2.0 && squares.is_finite())
        .then(|| student(effective - 1.0) * (squares * (count - 1.0) / count).sqrt())
}

/// The quantile that widens a proportion's binomial interval to the jackknife's, from the successes
/// and the trials of each group. It is never below the [`NORMAL_QUANTILE`].
///
/// If all trials had the same outcome, the correlation within a group cannot be estimated from
/// them, so the `fallback` is used. See [`widest_quantile`].
pub fn quantile_of_share(groups: &[[u64; 2]], fallback: impl FnOnce() -> f64) -> f64 {
    let groups = groups.iter().map(|group| group.map(|number| number as f64));
    let [successes, trials] =
        [0, 1].map(|index| groups.clone().map(|group| group[index]).sum::<f64>());
    let binomial_error = (successes * (trials - successes) / trials.powi(3)).sqrt();
    match half_width(groups) {
        Some(half) if binomial_error > 0.0 => (half / binomial_error).max(NORMAL_QUANTILE),
        Some(_) => fallback().max(NORMAL_QUANTILE),
        // At worst, all the trials together are worth one.
        None => NORMAL_QUANTILE * trials.max(1.0).sqrt(),
    }
}

/// The quantile of the quantity that is most correlated within the groups. Each of the `quantities`
/// is given as the half-width of its mean's interval, and its standard error without groups.
///
/// If no quantity varies, a group of the mean `group_size` is taken to be worth one value.
pub fn widest_quantile(quantities: impl Iterator<Item = [f64; 2]>, group_size: f64) -> f64 {
    let quantiles = quantities.filter(|&[_, error]| error > 0.0).map(|[half, error]| half / error);
    quantiles.reduce(f64::max).unwrap_or(NORMAL_QUANTILE * group_size.sqrt())
}
