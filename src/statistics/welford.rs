//! The mean and the standard deviation of a stream of weighted values, by Welford's method.

/// Checkpoints store it byte for byte.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct RunningMean {
    /// The total weight of the values so far.
    pub weight: f64,
    mean: f64,
    /// The weighted sum of the squared deviations from the mean.
    squares: f64,
}

impl RunningMean {
    /// Adds a `value` that counts `weight` times, unless it is NaN.
    #[inline]
    pub fn add(&mut self, value: f64, weight: u64) {
        if value.is_nan() {
            return;
        }
        let (deviation, weight) = (value - self.mean, weight as f64);
        self.weight += weight;
        self.mean += deviation * (weight / self.weight);
        self.squares += deviation * (value - self.mean) * weight;
    }

    /// The mean and the root mean square deviation from it. Both are NaN if there was no value.
    pub fn mean_and_sd(self) -> [f64; 2] {
        if self.weight == 0.0 {
            return [f64::NAN; 2];
        }
        [self.mean, (self.squares.max(0.0) / self.weight).sqrt()]
    }
}
