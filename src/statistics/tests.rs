//! The estimators on synthetic data with known answers, and on noise, for which they must give none.

use super::*;
use crate::random::{Purpose, Stream};
use crate::testing::Sample;

/// AR(1) noise with the coefficient `memory`. Its variance is 1/12 at a memory of 0.
fn noise(seed: u64, length: usize, memory: f64) -> Vec<f64> {
    let (mut draws, mut level) = (Stream::new(seed, Purpose::StartBlock, 0).draws(), 0.0);
    let next = |_| {
        level = memory * level + draws.fraction() - 0.5;
        level
    };
    (0..length).map(next).collect()
}

#[cfg(feature = "cli")]
#[test]
fn sines_give_their_period_and_lags_through_noise_and_drift() {
    for (length, period) in [(1000, 37.3), (1000, 210.0), (100, 4.5), (5000, 11.0)] {
        let series = [(0, 0.0), (1, 0.3), (2, 0.85)].map(|(seed, lag)| {
            let wave = |(t, noise): (usize, f64)| {
                (std::f64::consts::TAU * (t as f64 / period - lag)).sin()
                    + 0.3 * noise
                    + t as f64 / 300.0
            };
            noise(seed, length, 0.0).into_iter().enumerate().map(wave).collect()
        });
        let found = Oscillation::of(&series).unwrap();
        assert!((found.period / period - 1.0).abs() < 0.005, "{} for {period}", found.period);
        for (lag, expected) in found.lags.into_iter().zip([0.0, 0.3, 0.85]) {
            assert!((lag.unwrap() - expected).abs() < 0.01);
        }
    }
}

#[cfg(feature = "cli")]
#[test]
fn noise_drift_and_stillness_have_no_period() {
    for memory in [0.0, 0.9, 0.99, 1.0] {
        for length in [100, 1000] {
            let has_period = |seed: &u64| {
                Oscillation::of(&[0, 1, 2].map(|n| noise(3 * seed + n, length, memory))).is_ok()
            };
            assert!((0..200).filter(has_period).count() <= 2, "{memory} {length}");
        }
    }
    assert!(Oscillation::of(&[vec![0.1; 99], vec![0.0; 99]]).is_err());
}

fn batch_error(points: &[f64]) -> Estimate {
    BatchMeans::of(points)?.error()
}

#[test]
fn an_interval_is_widened_for_batches_that_are_short_for_the_memory() {
    let coverage = |half_width: fn(&BatchMeans) -> Estimate| {
        let covers = (0..2000).filter_map(|seed| {
            // The first points let the noise forget its start.
            let points = &noise(seed, 800, 0.96)[300..];
            let half = half_width(&BatchMeans::of(points).unwrap()).ok()?;
            Some(f64::from((points.iter().sum::<f64>() / 500.0).abs() < half))
        });
        let covers = Vec::from_iter(covers);
        assert!(covers.len() > 1000);
        covers.iter().sum::<f64>() / covers.len() as f64
    };
    assert!(coverage(|batches| Ok(2.093 * batches.error()?)) < 0.87);
    assert!((0.9..0.98).contains(&coverage(BatchMeans::half_width)));
}

#[test]
fn an_error_allows_for_memory_and_is_withheld_from_a_drift() {
    let errors = (0..200).filter_map(|seed| batch_error(&noise(seed, 20_000, 0.9)).ok());
    let expected = (1.0f64 / 12.0 / 20_000.0).sqrt() / (1.0 - 0.9);
    Sample::of(errors).assert_near("error", expected, 0.05 * expected);
    assert!(batch_error(&Vec::from_iter((0..500).map(f64::from))).is_err());
    assert!(batch_error(&[1.0; 39]).is_err());
    let late_jump = Vec::from_iter((0..59).map(|step| if step < 57 { 0.0 } else { 1.0 }));
    assert!(batch_error(&late_jump).unwrap() > 0.01, "the last points count too");
}

/// The expected values are SciPy's.
#[test]
fn students_quantile_is_accurate_for_few_many_and_fractional_degrees_of_freedom() {
    for (freedom, expected) in [
        (1.0, 12.7062047362),
        (1.5, 6.0166631044),
        (2.0, 4.3026527297),
        (3.7, 2.8675207072),
        (7.0, 2.3646242516),
        (30.0, 2.0422724563),
        (999.5, 1.9623402704),
        (1e4, 1.9602012399),
        (2e4, 1.9600826052),
        (1e6, 1.9599663568),
        (5e6, 1.9599644590),
        (2e7, 1.9599641032),
        (1e12, 1.9599639845),
    ] {
        assert!((student(freedom) - expected).abs() < 1e-8, "{freedom}");
    }
    assert!([0.5, 0.0, -1.0, f64::NAN].into_iter().map(student).all(f64::is_nan));
}

#[test]
fn equal_groups_give_the_interval_of_their_means() {
    let groups = [1.0, 2.0, 3.0, 4.0, 5.0].map(|mean| [64.0 * mean, 64.0]);
    let half_width = jackknife::half_width(groups.into_iter()).unwrap();
    assert!((half_width - student(4.0) * 0.5f64.sqrt()).abs() < 1e-12);
    assert_eq!(jackknife::half_width([[3.0, 64.0], [1.0, 2.0]].into_iter()), None);
}

#[test]
fn wilson_intervals_match_newcombes_worked_examples() {
    for (count, trials, expected) in
        [(81, 263, "0.2553 0.3662"), (0, 20, "0.0000 0.1611"), (1, 29, "0.0061 0.1718")]
    {
        let Share { low, high, .. } = Share::wilson(count, trials, NORMAL_QUANTILE);
        assert_eq!(format!("{low:.4} {high:.4}"), expected);
    }
}
