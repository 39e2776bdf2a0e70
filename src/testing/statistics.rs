//! Statistical assertions, for the unit tests and for `tests/library`.

/// A chi-squared test at about four standard deviations. A weight of 0 forbids its outcome.
#[track_caller]
pub fn assert_frequencies(seen: &[u64], weights: &[f64]) {
    let scale = seen.iter().sum::<u64>() as f64 / weights.iter().sum::<f64>();
    let deviation = |(&seen, &weight): (&u64, &f64)| match (seen, weight * scale) {
        (0, 0.0) => 0.0,
        (_, expected) => (seen as f64 - expected).powi(2) / expected,
    };
    let chi_squared: f64 = seen.iter().zip(weights).map(deviation).sum();
    let freedom = (weights.iter().filter(|&&weight| weight > 0.0).count() as f64 - 1.0).max(1.0);
    // Wilson and Hilferty's approximation of the quantile.
    let spread = 2.0 / (9.0 * freedom);
    let limit = freedom * (1.0 - spread + 4.0 * spread.sqrt()).powi(3);
    assert!(chi_squared <= limit, "{seen:?} is not like {weights:?}: {chi_squared} > {limit}");
}

/// A mean and its standard error.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub mean: f64,
    pub error: f64,
}

impl Sample {
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let variance =
            values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
        Self { mean, error: (variance / count).sqrt() }
    }

    /// Asserts that the mean is within `tolerance` of `expected`. The tolerance is fixed beforehand,
    /// and must be at least three standard errors, so a noisy sample fails whatever its mean.
    #[track_caller]
    pub fn assert_near(self, what: &str, expected: f64, tolerance: f64) {
        let Self { mean, error } = self;
        let report =
            format!("{what}: {mean:.4} ± {error:.4}, expected {expected} within {tolerance:.4}");
        println!("{report}");
        assert!(3.0 * error <= tolerance, "the sample is too small to tell: {report}");
        assert!((mean - expected).abs() <= tolerance, "{report}");
    }
}
