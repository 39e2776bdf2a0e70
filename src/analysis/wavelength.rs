//! The dominant wavelength of a pattern, from its radially summed power spectrum.
//!
//! The modes are binned in rings, and the power of a random mix is subtracted. The search starts at
//! the highest ring, and moves a band of ±25% until it is centred on the centroid of its power.

use ndarray::{Array3, ArrayView2};
use rustfft::num_complex::Complex32;

use super::fourier::{self, Ring};
use super::packed::species_counts;
use crate::measure::unlike_by_chance;
use crate::statistics::{BatchMeans, Estimate, arithmetic_mean};

const TOO_COARSE: &str = "the pattern is as large as the world";

/// The wavelength in cells. Unless the lattice is a whole torus, a Hann window is applied.
pub fn dominant(cells: ArrayView2<u8>, is_torus: bool) -> Estimate {
    let (power, (height, width)) = (power_spectrum(cells, is_torus)?, cells.dim());
    let side = height.max(width);
    let rings = fourier::rings(&power, [1, height, width].map(|side| side as f64), false);
    let sum = |rings: &[Ring], part: fn(&Ring) -> f64| rings.iter().map(part).sum::<f64>();
    // The noise floor: a random mix has this power in every mode.
    let level = sum(&rings, |ring| ring.power) / sum(&rings, |ring| ring.modes);
    let excess =
        |rings: &[Ring]| sum(rings, |ring| ring.power) - level * sum(rings, |ring| ring.modes);
    let around = |waves: f64, spread: f64| {
        let reach = (spread * waves).max(if is_torus { 1.0 } else { 2.0 });
        &rings
            [(waves - reach).round().max(1.0) as usize..=side.min((waves + reach).round() as usize)]
    };

    let height_at = |waves: &usize| {
        let near = around(*waves as f64, 0.05);
        excess(near) / near.len().max(3) as f64
    };
    let mut waves =
        (1..=side).max_by(|a, b| height_at(a).total_cmp(&height_at(b))).unwrap_or(1) as f64;
    for _ in 0..50 {
        let band = around(waves, 0.25);
        // The second bound is five standard deviations of a random mix, with the window's effect.
        let modes = sum(band, |ring| ring.modes);
        if !(level > 0.0 && excess(band) > level * modes.max(10.0 * modes.sqrt())) {
            return Err("no wavelength stands out from a random mix");
        }
        let centre =
            (sum(band, |ring| ring.moment) - level * sum(band, |ring| ring.waves)) / excess(band);
        waves = centre.clamp(1.0, side as f64);
    }
    if waves < 1.9 { Err(TOO_COARSE) } else { Ok(side as f64 / waves) }
}

/// The mean of the wavelengths of successive snapshots.
pub struct MeanWavelength {
    pub mean: Estimate,
    /// The standard error. Successive snapshots may be correlated, so it is from the means of up to
    /// ten batches.
    pub error: Estimate,
    /// Whether the mean leaves out wavelengths that were too long for the world.
    pub is_lower_bound: bool,
}

impl MeanWavelength {
    pub fn of(estimates: impl Iterator<Item = Estimate> + Clone) -> Self {
        let wavelengths = Vec::from_iter(estimates.clone().flatten());
        let (count, mean) = (wavelengths.len(), Ok(arithmetic_mean(&wavelengths)));
        let [mean, error] = match count {
            0 => [Err("no snapshot has a wavelength"); 2],
            1 | 2 => [mean, Err("fewer than three snapshots have a wavelength")],
            _ => [mean, BatchMeans::exactly(count.min(10), &wavelengths).error()],
        };
        let has_longer = estimates.into_iter().any(|estimate| estimate == Err(TOO_COARSE));
        Self { mean, error, is_lower_bound: count > 0 && has_longer }
    }
}

/// The power of each Fourier mode, summed over the species. Empty cells count as the average
/// individual, so that they add no noise.
fn power_spectrum(cells: ArrayView2<u8>, is_torus: bool) -> Result<Array3<f32>, &'static str> {
    let counts = species_counts(cells.iter().copied());
    unlike_by_chance(&counts)?;
    let total = counts.iter().sum::<u64>() as f32;
    let [down, across] =
        [cells.nrows(), cells.ncols()].map(|length| fourier::taper(length, is_torus));
    let present = Vec::from_iter((1..).zip(counts).filter(|&(_, count)| count > 0));
    let mut power = Array3::zeros((1, cells.nrows(), cells.ncols()));
    // Two species share a transform. Their cross terms cancel between opposite modes of a ring.
    for pair in present.chunks(2) {
        let mut values = [Complex32::ZERO; 16];
        for (&(species, count), unit) in pair.iter().zip([Complex32::ONE, Complex32::I]) {
            values[1..].iter_mut().for_each(|value| *value -= unit * (count as f32 / total));
            values[species] += unit;
        }
        let value = |(_, y, x)| values[usize::from(cells[[y, x]])] * (down[y] * across[x]);
        fourier::add_power(Array3::from_shape_fn(power.dim(), value), &mut power);
    }
    Ok(power)
}
