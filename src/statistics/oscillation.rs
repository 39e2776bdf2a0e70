//! The common period and the phase lags of evenly spaced series, from their spectra.
//!
//! The series' periodograms are summed. The frequency is the centroid of the strongest band, and
//! the lags are the phases of the cross spectra within that band. Frequencies are in cycles per
//! length of the series.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;

use super::Estimate;

const FEWEST_CYCLES: usize = 4;
/// A noisy oscillation spreads over frequencies up to this factor from its centre.
const SPREAD: f64 = 1.3;

pub struct Oscillation {
    /// The period, in points of the series.
    pub period: f64,
    /// How far each series peaks after the first series that oscillates, as a share of the period.
    pub lags: Vec<Estimate>,
}

impl Oscillation {
    pub fn of(series: &[Vec<f64>]) -> Result<Self, &'static str> {
        let length = series[0].len();
        if length < 32 {
            return Err("the series has too few rows");
        }
        let spectra = Vec::from_iter(series.iter().map(|points| spectrum(points)));
        let power = Vec::from_iter(
            (0..=length / 2).map(|k| spectra.iter().map(|modes| modes[k].norm_sqr()).sum::<f64>()),
        );
        if power[1..].iter().all(|&power| power == 0.0) {
            return Err("the populations do not oscillate");
        }
        let mut cumulative = vec![0.0];
        power.iter().for_each(|power| cumulative.push(cumulative[cumulative.len() - 1] + power));
        let power_in = |band: RangeInclusive<usize>| {
            cumulative[(band.end() + 1).min(power.len())] - cumulative[*band.start()]
        };
        let band = |cycles: f64| {
            let first = (cycles / SPREAD).min(cycles - 2.0).round().max(1.0) as usize;
            first..=((cycles * SPREAD).max(cycles + 2.0).round() as usize).min(length / 2)
        };

        let strength = |cycles: &usize| power_in(band(*cycles as f64));
        let strongest = (1..=length / 2).max_by(|a, b| strength(a).total_cmp(&strength(b)));
        let mut cycles = strongest.unwrap_or(1) as f64;
        // The band moves until it is centred on its centroid.
        for _ in 0..10 {
            cycles =
                band(cycles).map(|k| k as f64 * power[k]).sum::<f64>() / power_in(band(cycles));
        }
        let (first, last) = band(cycles).into_inner();
        let peak = power_in(first..=last);
        let cross = |a: &[Complex64], b: &[Complex64]| {
            (first..=last).map(|k| a[k] * b[k].conj()).sum::<Complex64>()
        };
        // Drift has more power below any band than in it, and plain noise has about as much. But
        // neither keeps one series ahead of another, so where that is clear, a broad peak will do.
        let leads = |a: &Vec<Complex64>| {
            spectra.iter().any(|b| cross(a, b).im.powi(2) > 0.5 * cross(a, a).re * cross(b, b).re)
        };
        let is_cyclic =
            last - first >= 5 && spectra.iter().filter(|modes| leads(modes)).count() >= 3;
        let contrast = if is_cyclic { 1.0 } else { 3.0 };
        let sides = [power_in(first / 2..=first - 1), power_in(last + 1..=2 * last)];
        let stands_out =
            peak > 0.3 * power_in(0..=length) && sides.iter().all(|side| peak > contrast * side);
        if !(stands_out && cycles > FEWEST_CYCLES as f64 - 0.1 && cycles < length as f64 / 3.0) {
            return Err("no oscillation of at least 4 cycles stands out");
        }

        let takes_part = |modes: &&Vec<Complex64>| cross(modes, modes).re > 1e-4 * peak;
        let leader = spectra.iter().find(takes_part).expect("some series has the peak");
        let lag = |modes: &Vec<Complex64>| {
            let shared = cross(leader, modes);
            if !takes_part(&modes)
                || shared.norm_sqr() < 0.25 * cross(leader, leader).re * cross(modes, modes).re
            {
                return Err("it does not keep time with the first species that oscillates");
            }
            Ok((shared.arg() / TAU + 1.0) % 1.0)
        };
        Ok(Self { period: length as f64 / cycles, lags: spectra.iter().map(lag).collect() })
    }
}

/// The weight of a point in the Hann window, which reduces spectral leakage from a series' ends.
pub fn hann(index: usize, length: usize) -> f64 {
    0.5 - 0.5 * (TAU * (index as f64 + 0.5) / length as f64).cos()
}

/// The Fourier transform up to the Nyquist frequency, after linear detrending and a Hann window.
fn spectrum(points: &[f64]) -> Vec<Complex64> {
    let length = points.len();
    let centred = || (0..length).map(|index| index as f64 - (length - 1) as f64 / 2.0);
    // Relative to the first point, a constant series has exact zeros.
    let heights = || points.iter().map(|point| point - points[0]);
    let mean = heights().sum::<f64>() / length as f64;
    let slope = centred().zip(heights()).map(|(x, y)| x * y).sum::<f64>()
        / centred().map(|x| x * x).sum::<f64>();
    let residuals = centred().zip(heights()).map(|(x, y)| y - mean - slope * x);
    let mut values =
        Vec::from_iter(residuals.enumerate().map(|(n, y)| Complex64::from(y * hann(n, length))));
    FftPlanner::new().plan_fft_forward(length).process(&mut values);
    values[..=length / 2].to_vec()
}
