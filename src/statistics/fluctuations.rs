//! The moments of a quantity that is sampled many times in each of some independent units, which are
//! runs or groups of runs. All samples are pooled, and the jackknife leaves out one unit at a time.

use bytemuck::{Pod, Zeroable};

use super::{Mean, NOT_NEGATIVE, jackknife};

/// The number of samples, and the sums of their first, second and fourth powers. Checkpoints store it
/// byte for byte.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PowerSums([f64; 4]);

impl PowerSums {
    /// Adds a `value`, unless it is NaN.
    #[inline]
    pub fn add(&mut self, value: f64) {
        if !value.is_nan() {
            let square = value * value;
            *self = self.plus(Self([1.0, value, square, square * square]), 1.0);
        }
    }

    fn plus(self, other: Self, factor: f64) -> Self {
        Self(std::array::from_fn(|index| self.0[index] + factor * other.0[index]))
    }

    /// The number of samples, and the means of the three powers, which are NaN if there is no sample.
    pub fn moments(self) -> [f64; 4] {
        let [samples, first, second, fourth] = self.0;
        [samples, first / samples, second / samples, fourth / samples]
    }

    /// The inverse of [`PowerSums::moments`], unless there is no sample or a moment is missing.
    pub fn of_moments([samples, first, second, fourth]: [f64; 4]) -> Option<Self> {
        let sums = [1.0, first, second, fourth].map(|moment| moment * samples);
        (samples > 0.0 && sums.iter().all(|sum| sum.is_finite())).then_some(Self(sums))
    }

    /// The total of some `parts`. It sorts them, so that its last digits do not depend on their order.
    pub fn total(parts: &mut [Self]) -> Self {
        parts.sort_unstable_by(|a, b| a.0.partial_cmp(&b.0).expect("the sums are finite"));
        parts.iter().fold(Self::default(), |total, &part| total.plus(part, 1.0))
    }
}

/// What papers report of an order parameter X. A ratio is `None` where its denominator is 0.
#[derive(Debug, Clone, Copy)]
pub struct Fluctuations {
    /// ⟨X⟩
    pub mean: Mean,
    /// sites · (⟨X²⟩ - ⟨X⟩²), if the number of sites is known.
    pub susceptibility: Option<Mean>,
    /// ⟨X²⟩ / ⟨X⟩²
    pub moment_ratio: Option<Mean>,
    /// 1 - ⟨X⁴⟩ / (3 ⟨X²⟩²)
    pub binder: Option<Mean>,
}

impl Fluctuations {
    /// Pools the sums of the `units`, each of which has a sample, unless there is none. X lies within
    /// a `range`.
    pub fn of(units: &mut [PowerSums], range: [f64; 2], sites: Option<f64>) -> Option<Self> {
        let total = PowerSums::total(units);
        let estimate = |range: [f64; 2], statistic: &dyn Fn([f64; 4]) -> f64| {
            let value = Some(statistic(total.moments())).filter(|value| value.is_finite())?;
            let without =
                |&unit: &PowerSums| [statistic(total.plus(unit, -1.0).moments()), unit.0[0]];
            let half_width = jackknife::half_width_around(value, units.iter().map(without));
            // Rounding can put the value of a constant X just outside its range.
            let value = value.clamp(range[0], range[1]);
            Some(Mean::with_half_width(value, half_width).within(range))
        };
        Some(Self {
            mean: estimate(range, &|[_, first, ..]| first)?,
            susceptibility: sites.and_then(|sites| {
                estimate(NOT_NEGATIVE, &|[_, first, second, _]| sites * (second - first * first))
            }),
            moment_ratio: estimate([1.0, f64::INFINITY], &|[_, first, second, _]| {
                second / (first * first)
            }),
            binder: estimate([f64::NEG_INFINITY, 2.0 / 3.0], &|[.., second, fourth]| {
                1.0 - fourth / (3.0 * second * second)
            }),
        })
    }
}
