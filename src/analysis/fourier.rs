//! The Fourier transform of a field on a lattice, and its power in rings of equal wavenumber.

use ndarray::Array3;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use crate::statistics::hann;

/// The modes whose wavenumbers round to the same number of waves along the longest side.
#[derive(Default, Clone, Copy)]
pub struct Ring {
    pub modes: f64,
    pub power: f64,
    /// The sum of the modes' wavenumbers.
    pub waves: f64,
    /// The sum of their wavenumbers times their powers.
    pub moment: f64,
}

/// The weight of each cell along a side of this `length`: a Hann window, unless the side `is_ring`.
pub fn taper(length: usize, is_ring: bool) -> Vec<f32> {
    let weight = |index| if is_ring || length < 8 { 1.0 } else { hann(index, length) as f32 };
    (0..length).map(weight).collect()
}

/// Adds the squared modulus of each Fourier mode of a `field` to its `power`.
pub fn add_power(mut field: Array3<Complex32>, power: &mut Array3<f32>) {
    let mut planner = FftPlanner::new();
    // Each axis takes its turn as the last, along which the values lie together.
    for _ in 0..3 {
        let transform = planner.plan_fft_forward(field.dim().2);
        transform.process(field.as_slice_mut().expect("a fresh array is contiguous"));
        field = field.permuted_axes([2, 0, 1]).as_standard_layout().into_owned();
    }
    power.zip_mut_with(&field, |power, mode| *power += mode.norm_sqr());
}

/// Bins all modes but the constant one. The `sides` are the lengths of the axes of the `power`. On a
/// triangular lattice, the last two axes meet at 60 degrees.
pub fn rings(power: &Array3<f32>, sides: [f64; 3], is_triangular: bool) -> Vec<Ring> {
    let longest = sides.into_iter().fold(0.0, f64::max);
    let mut rings =
        vec![Ring::default(); power.shape().iter().fold(0, |most, &cells| cells.max(most)) + 1];
    for ((z, y, x), &mode) in power.indexed_iter().skip(1) {
        // On a lattice, a mode is the same as one that has as many waves fewer as there are cells.
        let [across_layers, down, across] = std::array::from_fn(|axis| {
            let waves = [z, y, x][axis] as f64;
            [waves, waves - power.shape()[axis] as f64].map(|waves| waves * longest / sides[axis])
        });
        let in_layer = |p: f64, q: f64| {
            if is_triangular { (p * p + q * q - p * q) / 0.75 } else { p * p + q * q }
        };
        let squares = down.map(|p| in_layer(p, across[0]).min(in_layer(p, across[1])));
        let waves =
            (squares[0].min(squares[1]) + across_layers[0].min(-across_layers[1]).powi(2)).sqrt();
        if let Some(ring) = rings.get_mut(waves.round() as usize) {
            ring.modes += 1.0;
            ring.power += f64::from(mode);
            ring.waves += waves;
            ring.moment += waves * f64::from(mode);
        }
    }
    rings
}
