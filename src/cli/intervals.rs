//! Means and shares with their intervals, as tables show them.

use crate::statistics::{Mean, Share};

/// The number of decimals that shows a `value` with that many significant `digits`.
fn decimals_for(value: f64, digits: u8) -> f64 {
    f64::from(digits) - 1.0 - value.log10().floor()
}

/// Writes a mean, rounded to two digits of its interval's half-width. A lower bound follows a `>`.
pub fn mean(mean: Option<Mean>) -> String {
    let Some(Mean { mean, low, high, is_lower_bound, .. }) = mean else { return "-".to_owned() };
    // An end that was clipped to the possible range may be much nearer than the other end.
    let interval = low.zip(high).filter(|(low, high)| low < high);
    let decimals = match interval {
        Some((low, high)) => decimals_for((high - mean).max(mean - low), 2).clamp(0.0, 9.0),
        None if mean.fract() == 0.0 => 0.0,
        None => decimals_for(mean.abs(), 4).clamp(1.0, 9.0),
    } as usize;
    // A small negative mean must not be written as -0.00.
    let mean = if mean.abs() < 0.5 * 0.1f64.powi(decimals as i32) { 0.0 } else { mean };
    let interval = interval.map(|(low, high)| {
        // Beside a minus sign, a dash would read as another.
        let to = if low < 0.0 { " to " } else { "-" };
        format!(" ({low:.decimals$}{to}{high:.decimals$})")
    });
    let bound = if is_lower_bound == Some(true) { "> " } else { "" };
    format!("{bound}{mean:.decimals$}{}", interval.unwrap_or_default())
}

/// Writes a share with three decimals, or with as many as keep the share and its ends apart from 0 and from 1.
pub fn share(Share { share, low, high, .. }: Share) -> String {
    let Some(share) = share else { return "-".to_owned() };
    let needed = |(value, digits): (f64, u8)| match value.min(1.0 - value) {
        0.0 => 0.0,
        margin => decimals_for(margin, digits),
    };
    // For a share of 0 or 1, the interval's far end is all the information, so it gets two digits.
    let end_digits = if share == 0.0 || share == 1.0 { 2 } else { 1 };
    let each = [(share, 2), (low, end_digits), (high, end_digits)].map(needed);
    let decimals = each.into_iter().fold(3.0, f64::max) as usize;
    format!("{share:.decimals$} ({low:.decimals$}-{high:.decimals$})")
        .replace("(0.", "(.")
        .replace("-0.", "-.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_near_0_or_1_keeps_its_digits() {
        for (value, low, high, expected) in [
            (0.3333, 0.3166, 0.3504, "0.333 (.317-.350)"),
            (7.81e-5, 3.34e-5, 1.83e-4, "0.000078 (.000033-.000183)"),
            (0.0, 0.0, 6.0e-5, "0.000000 (.000000-.000060)"),
            (0.99992, 0.99982, 1.0, "0.999920 (.999820-1.000000)"),
        ] {
            assert_eq!(share(Share { count: 0, share: Some(value), low, high }), expected);
        }
    }
}
