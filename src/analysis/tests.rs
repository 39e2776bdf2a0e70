//! The estimators on synthetic data with known answers, and on noise, for which they must give none.

use std::f64::consts::TAU;

use ndarray::Array2;

use super::oscillation::Oscillation;
use super::{pattern, wavelength};
use crate::geometry::Size;
use crate::measure::{Batches, Estimate};
use crate::random::{Purpose, Stream};
use crate::testing::{Sample, random_cells};

/// AR(1) noise with the coefficient `memory`. Its variance is 1/12 at a memory of 0.
fn noise(seed: u64, length: usize, memory: f64) -> Vec<f64> {
    let (mut draws, mut level) = (Stream::new(seed, Purpose::StartBlock, 0).draws(), 0.0);
    let next = |_| {
        level = memory * level + draws.fraction() - 0.5;
        level
    };
    (0..length).map(next).collect()
}

#[test]
fn sines_give_their_period_and_lags_through_noise_and_drift() {
    for (length, period) in [(1000, 37.3), (1000, 210.0), (100, 4.5), (5000, 11.0)] {
        let series = [(0, 0.0), (1, 0.3), (2, 0.85)].map(|(seed, lag)| {
            let wave = |(t, noise): (usize, f64)| {
                (TAU * (t as f64 / period - lag)).sin() + 0.3 * noise + t as f64 / 300.0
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
    Batches::of(points)?.error()
}

#[test]
fn an_interval_is_widened_for_batches_that_are_short_for_the_memory() {
    let coverage = |half_width: fn(&Batches) -> Estimate| {
        let covers = (0..2000).filter_map(|seed| {
            // The first points let the noise forget its start.
            let points = &noise(seed, 800, 0.96)[300..];
            let half = half_width(&Batches::of(points).unwrap()).ok()?;
            Some(f64::from((points.iter().sum::<f64>() / 500.0).abs() < half))
        });
        let covers = Vec::from_iter(covers);
        assert!(covers.len() > 1000);
        covers.iter().sum::<f64>() / covers.len() as f64
    };
    assert!(coverage(|batches| Ok(2.093 * batches.error()?)) < 0.87);
    assert!((0.9..0.98).contains(&coverage(Batches::half_width)));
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

#[test]
fn stripes_give_their_wavelength_in_any_direction() {
    for (length, degrees) in [(3.0, 0.0), (24.0, 0.0), (17.3, 90.0), (31.0, 35.0), (48.0, 120.0)] {
        let (sine, cosine) = f64::to_radians(degrees).sin_cos();
        let cells = Array2::from_shape_fn((200, 310), |(y, x)| {
            1 + ((x as f64 * cosine + y as f64 * sine + 0.01) / length * 3.0).rem_euclid(3.0) as u8
        });
        let found = wavelength::dominant(cells.view(), false).unwrap();
        assert!((found / length - 1.0).abs() < 0.02, "{found} for {length}");
    }
}

#[test]
fn a_random_mix_has_no_lengths() {
    for (side, seeds) in [(1, 5), (2, 20), (15, 300), (64, 100), (300, 5)] {
        for (seed, is_torus) in (0..seeds).zip([true, false].into_iter().cycle()) {
            let cells = random_cells(Size::new(side, side), seed, &[1; 4]);
            assert!(wavelength::dominant(cells.view(), is_torus).is_err(), "{side} {seed}");
            let pattern = pattern::Pattern::of_sample(cells.view(), true, 3);
            assert!(pattern.correlations(1).length.is_err(), "{side} {seed}");
        }
    }
}
