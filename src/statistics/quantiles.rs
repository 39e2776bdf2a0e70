//! The quantiles by which a standard error is multiplied to give half of a 95% interval.

use std::cell::RefCell;
use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The 0.975 quantile of the standard normal distribution.
pub const NORMAL_QUANTILE: f64 = 1.959_963_984_540_054;

/// Up to these degrees of freedom, the quantile of statrs 0.19 has a relative error below 1e-11.
/// The error is 4e-4 at a million and 70% at five million, and at 15 million the call never returns.
const MOST_FREEDOM: f64 = 1e4;

thread_local! {
    /// The quantiles that have been computed, by the bits of their degrees of freedom. Each takes
    /// about 2 µs, and a table of means asks for the same few millions of times.
    static KNOWN: RefCell<BTreeMap<u64, f64>> = const { RefCell::new(BTreeMap::new()) };
}

/// The ends of the interval of a `mean` whose standard `error` rests on a number of independent
/// `samples`. Both ends are NaN for fewer than two samples.
pub fn student_interval(mean: f64, error: f64, samples: u64) -> [f64; 2] {
    let half_width = student(samples as f64 - 1.0) * error;
    [mean - half_width, mean + half_width]
}

/// The 0.975 quantile of Student's t distribution. The degrees of `freedom` may be fractional, and
/// the quantile is NaN if they are below 1.
pub fn student(freedom: f64) -> f64 {
    if freedom > MOST_FREEDOM {
        // Interpolation in 1 / freedom, as between the last rows of a printed table, is good to 1e-8.
        let excess = student(MOST_FREEDOM) - NORMAL_QUANTILE;
        return NORMAL_QUANTILE + excess * (MOST_FREEDOM / freedom);
    }
    match StudentsT::new(0.0, 1.0, freedom) {
        Ok(distribution) if freedom >= 1.0 => KNOWN.with_borrow_mut(|known| {
            *known.entry(freedom.to_bits()).or_insert_with(|| distribution.inverse_cdf(0.975))
        }),
        _ => f64::NAN,
    }
}
