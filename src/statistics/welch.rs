//! The power spectrum of a series by Welch's method (IEEE Trans. Audio Electroacoust. 15, 70).
//!
//! The series is cut into segments that overlap by half. Each loses its mean, is multiplied by a Hann
//! window w, and is transformed to X. With one value at each unit of time, the one-sided density is
//!
//! ```text
//! P(k / length) = 2 · mean of |X(k)|² over the segments / Σ w²
//! ```
//!
//! without the factor 2 at the frequencies 0 and 1/2. These are also the defaults of SciPy's `welch`.

use std::f64::consts::TAU;
use std::sync::Arc;

use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlannerScalar};

/// The method for one length of a segment. The caller keeps each series' *state*, a list of numbers
/// that starts as zeros: how many values it has had, its latest segment, and its sums of |X(k)|².
pub struct Welch {
    window: Vec<f64>,
    transform: Arc<dyn Fft<f64>>,
}

impl Welch {
    /// The `length` of a segment is at least 2.
    pub fn new(length: usize) -> Self {
        let weight = |index| 0.5 - 0.5 * libm::cos(TAU * index as f64 / length as f64);
        // The vector planners would round differently from one processor to the next.
        let transform = FftPlannerScalar::new().plan_fft_forward(length);
        Self { window: (0..length).map(weight).collect(), transform }
    }

    /// The frequencies of the spectrum for segments of this `length`, in cycles per value.
    pub fn frequencies(length: usize) -> impl Iterator<Item = f64> {
        (0..=length / 2).map(move |cycles| cycles as f64 / length as f64)
    }

    /// The length of a state, for segments of this `length`.
    pub fn state_length(length: usize) -> usize {
        1 + length + length / 2 + 1
    }

    /// The number of whole segments among this many `values`.
    fn segments(&self, values: usize) -> usize {
        let length = self.window.len();
        values.checked_sub(length).map_or(0, |more| 1 + more / length.div_ceil(2))
    }

    /// Adds the next `value` to the `state` of a series.
    pub fn add(&self, state: &mut [f64], value: f64) {
        let (before, length) = (state[0] as usize, self.window.len());
        state[0] += 1.0;
        let (latest, powers) = state[1..].split_at_mut(length);
        latest[before % length] = value;
        if self.segments(before + 1) == self.segments(before) {
            return;
        }
        // Relative to one of its values, a constant segment has exact zeros.
        let heights = latest.iter().cycle().skip((before + 1) % length).take(length);
        let heights = heights.map(|other| other - value);
        let mean = heights.clone().sum::<f64>() / length as f64;
        let tapered = heights.zip(&self.window).map(|(height, weight)| (height - mean) * weight);
        let mut modes = Vec::from_iter(tapered.map(Complex64::from));
        self.transform.process(&mut modes);
        powers.iter_mut().zip(modes).for_each(|(power, mode)| *power += mode.norm_sqr());
    }

    /// The density at each of the [`Welch::frequencies`]. It is NaN before the first whole segment.
    pub fn density(&self, state: &[f64]) -> impl Iterator<Item = f64> {
        let length = self.window.len();
        let squares: f64 = self.window.iter().map(|weight| weight * weight).sum();
        let divisor = squares * self.segments(state[0] as usize) as f64;
        state[1 + length..].iter().enumerate().map(move |(cycles, power)| {
            let has_mirror_image = cycles > 0 && 2 * cycles < length;
            if has_mirror_image { 2.0 * power / divisor } else { power / divisor }
        })
    }
}
