//! A mean and its standard error from sums of integers, which do not depend on the order of addition.

use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable};

/// The count, the sum and the sum of squares of some integers. Files store it byte for byte.
///
/// The squares may wrap round: only their sum about the mean is used, and that must fit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C, packed(8))]
pub struct Moments {
    pub count: u64,
    pub sum: i128,
    pub squares: i128,
}

impl Moments {
    /// Adds a `value` that is rounded to the nearest integer, unless it is NaN. To keep a
    /// fraction, scale the value by a power of two first.
    #[inline]
    pub fn add_rounded(&mut self, value: f64) {
        if !value.is_nan() {
            let value = i128::from((value + 0.5f64.copysign(value)) as i64);
            *self += Self { count: 1, sum: value, squares: value * value };
        }
    }

    pub fn mean(self) -> f64 {
        self.sum as f64 / self.count as f64
    }

    /// The quotient and the remainder of the sum by the count, unless there is no value. Squares
    /// about the quotient are exact integers, so a variance loses no digits to cancellation.
    pub(super) fn split_mean(self) -> Option<(i128, i128)> {
        let quotient = self.sum.checked_div(self.count.into())?;
        Some((quotient, self.sum - quotient * i128::from(self.count)))
    }

    /// The standard error of the mean of independent values. It is NaN for fewer than two.
    pub fn error(self) -> f64 {
        let Some((quotient, remainder)) = self.split_mean() else { return f64::NAN };
        let about_quotient = self.squares.wrapping_sub(quotient.wrapping_mul(self.sum + remainder));
        let count = self.count as f64;
        let about_mean = about_quotient as f64 - (remainder * remainder) as f64 / count;
        (about_mean.max(0.0) / (count - 1.0) / count).sqrt()
    }
}

impl AddAssign for Moments {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        let squares = self.squares.wrapping_add(other.squares);
        *self = Self { count: self.count + other.count, sum: self.sum + other.sum, squares };
    }
}
