//! A binomial proportion with Wilson's score interval.

#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Share {
    /// The number of successes.
    pub count: u64,
    /// The proportion, or `None` if there was no trial.
    pub share: Option<f64>,
    pub low: f64,
    pub high: f64,
}

impl Share {
    /// The proportion of `count` successes in `trials`. The `quantile` is the normal one for
    /// independent trials, and [`super::jackknife::quantile_of_share`] for groups of them.
    pub fn wilson(count: u64, trials: u64, quantile: f64) -> Self {
        let (k, n, square) = (count as f64, trials.max(1) as f64, quantile * quantile);
        let centre = (k + square / 2.0) / (n + square);
        let half_width = quantile * (k * (n - k) / n + square / 4.0).sqrt() / (n + square);
        let low = if count == 0 { 0.0 } else { (centre - half_width).max(0.0) };
        let high = if count == trials { 1.0 } else { (centre + half_width).min(1.0) };
        Self { count, share: (trials > 0).then(|| k / n), low, high }
    }
}
