//! The lengths of synthetic patterns with known answers, and of noise, which must have none.

use ndarray::Array2;

use super::packed::PackedLattice;
use super::wavelength;
use crate::geometry::{Neighbours, Size};
use crate::testing::random_cells;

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
            let lattice = PackedLattice::of_cells(cells.view(), Neighbours::Four, 3);
            assert!(lattice.count(1).length.unwrap().is_err(), "{side} {seed}");
        }
    }
}
