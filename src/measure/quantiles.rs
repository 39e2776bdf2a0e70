//! The quantiles of 95% intervals.

/// The normal quantile for 95% confidence intervals.
pub const QUANTILE: f64 = 1.959_963_984_540_054;

/// Student's, for 95% and so many degrees of freedom, from 1 up.
pub fn student(freedom: f64) -> f64 {
    let (z, square) = (QUANTILE, QUANTILE * QUANTILE);
    // Fisher's expansion in one over the freedom.
    let terms = [
        (square + 1.0) / 4.0,
        ((5.0 * square + 16.0) * square + 3.0) / 96.0,
        (((3.0 * square + 19.0) * square + 17.0) * square - 15.0) / 384.0,
        ((((79.0 * square + 776.0) * square + 1482.0) * square - 1920.0) * square - 945.0)
            / 92160.0,
    ];
    match freedom {
        ..2.0 => 12.7062,
        ..3.0 => 4.3027,
        ..4.0 => 3.1824,
        _ => z + z * terms.iter().rev().fold(0.0, |sum, term| (sum + term) / freedom),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn students_quantiles_are_those_of_the_tables() {
        for (freedom, expected) in [(4.0, 2.7764), (7.0, 2.3646), (30.0, 2.0423), (1e9, 1.96)] {
            assert!((student(freedom) - expected).abs() < 1e-3, "{freedom}");
        }
    }
}
