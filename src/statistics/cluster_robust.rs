//! The cluster-robust standard error of a mean over groups of correlated values.
//!
//! If group g has n_g values with the sum S_g, and all n values have the mean m, then
//!
//! ```text
//! error² = G / (G - 1) · Σ (S_g - m n_g)² / n²,    G = n² / Σ n_g²
//! ```
//!
//! G is the effective number of groups. For groups of one size, this is the standard error of the
//! groups' means. Unlike the jackknife, it needs only three sums, however many groups there are.

use bytemuck::{Pod, Zeroable};

use super::{Moments, student};

/// The sums over the groups of n_g², S_g n_g and S_g². Files store it byte for byte.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C, packed(8))]
pub struct GroupSums {
    count_squared: u64,
    sum_times_count: i128,
    sum_squared: i128,
}

impl GroupSums {
    /// Adds the moments of one whole group.
    pub fn add(&mut self, Moments { count, sum, .. }: Moments) {
        *self = Self {
            count_squared: self.count_squared + count * count,
            sum_times_count: self.sum_times_count + sum * i128::from(count),
            sum_squared: self.sum_squared.wrapping_add(sum.wrapping_mul(sum)),
        };
    }

    /// The standard error of the mean of the groups' `total`. It is NaN if one group has nearly
    /// all the values.
    ///
    /// It is meant for [`super::student_interval`] with `groups` samples. Where that interval would be
    /// narrower than the interval of independent values, the error is raised to match.
    pub fn error(self, total: Moments, groups: u64) -> f64 {
        let (count, count_squared) = (total.count as f64, self.count_squared as f64);
        let effective = count * count / count_squared;
        let Some((quotient, remainder)) = total.split_mean().filter(|_| effective >= 1.5) else {
            return f64::NAN;
        };
        // The sum of squares is first taken in integers, about the whole part of the mean.
        let products = self.sum_times_count - quotient * i128::from(self.count_squared);
        let about_quotient =
            self.sum_squared.wrapping_sub(quotient.wrapping_mul(self.sum_times_count + products));
        let shift = remainder as f64 / count;
        let squares =
            about_quotient as f64 - shift * (2.0 * products as f64 - shift * count_squared);
        let floor = total.error() * student(count - 1.0) / student(groups as f64 - 1.0);
        ((squares.max(0.0) * effective / (effective - 1.0)).sqrt() / count).max(floor)
    }
}
