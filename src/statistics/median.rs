//! The median of some lifetimes, with an interval from order statistics by Woodruff's method: the
//! interval of the proportion below the median gives the ranks of the interval's ends.

use super::Lifetime;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Median {
    pub steps: f64,
    /// Whether the median rests on a censored lifetime, so that the true one is higher.
    pub is_cut_off: bool,
    /// A confidence interval of about 95%.
    pub interval: [f64; 2],
    /// Whether the interval's upper end is a censored lifetime.
    pub is_open: bool,
}

impl Median {
    /// The median of at least one lifetime, in `sorted` order. `quantile_of` gives the quantile for
    /// the proportion that some of the lifetimes make up, which is wider if they come in groups.
    pub fn of(sorted: &[Lifetime], quantile_of: impl Fn(&[Lifetime]) -> f64) -> Self {
        let (count, last) = (sorted.len() as f64, sorted.len() - 1);
        let (lower, upper) = (sorted[last / 2], sorted[last.div_ceil(2)]);
        // Ties with the median may count to either side, so the wider interval is taken.
        let [without_ties, with_ties] = [
            sorted.partition_point(|lifetime| lifetime.steps < lower.steps),
            sorted.partition_point(|lifetime| lifetime.steps <= lower.steps),
        ];
        let quantile = quantile_of(&sorted[..without_ties]).max(quantile_of(&sorted[..with_ties]));
        let rank = ((count - quantile * count.sqrt()) / 2.0 - 0.5).max(0.0) as usize;
        Self {
            steps: (lower.steps as f64).midpoint(upper.steps as f64),
            is_cut_off: lower.is_cut_off || upper.is_cut_off,
            interval: [rank, last - rank].map(|rank| sorted[rank].steps as f64),
            is_open: sorted[last - rank].is_cut_off,
        }
    }
}
