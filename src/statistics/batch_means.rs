//! The error of the mean of a correlated series, by the method of batch means: the series is cut
//! into batches that are long enough for their means to be nearly independent.

use super::{Estimate, arithmetic_mean, student};

/// A long series is cut into at least this many batches.
const FEWEST_BATCHES: usize = 20;

/// If successive batch means correlate by more than this, the batches are too short to give an error.
const HIGHEST_CORRELATION: f64 = 0.5;

/// [`BlockSums`] halves the number of its blocks when it has this many.
const MOST_BLOCKS: usize = 2048;

pub struct BatchMeans {
    /// The number of batches.
    count: f64,
    /// The sum of the squared deviations of the batch means from their mean.
    squares: f64,
    /// The sum of the products of successive deviations.
    products: f64,
}

impl BatchMeans {
    /// Cuts a series into batches of equal length, each with at least two points.
    pub fn of(points: &[f64]) -> Result<Self, &'static str> {
        let length @ 2.. = points.len() / FEWEST_BATCHES else {
            return Err("the series has too few rows");
        };
        // What is left over makes further batches, so that the end of a short series counts too.
        let count = points.len() / length;
        Ok(Self::exactly(count, &points[..count * length]))
    }

    /// Cuts all the `points` into `count` batches, whose lengths differ by one at most.
    pub fn exactly(count: usize, points: &[f64]) -> Self {
        // Relative to the first point, a constant series has exact zeros.
        let points = Vec::from_iter(points.iter().map(|point| point - points[0]));
        let start = |batch: usize| batch * points.len() / count;
        let batches = (0..count).map(|batch| &points[start(batch)..start(batch + 1)]);
        let means = Vec::from_iter(batches.map(arithmetic_mean));
        let overall = arithmetic_mean(&means);
        let product = |a: f64, b: f64| (a - overall) * (b - overall);
        Self {
            count: count as f64,
            squares: means.iter().map(|&mean| product(mean, mean)).sum(),
            products: means.windows(2).map(|pair| product(pair[0], pair[1])).sum(),
        }
    }

    /// The standard error of the mean, if the batches are taken to be independent.
    pub fn error(&self) -> Estimate {
        if self.products > HIGHEST_CORRELATION * self.squares {
            return Err("the series still drifts, or is short for how slowly it changes");
        }
        Ok((self.squares / (self.count * (self.count - 1.0))).sqrt())
    }

    /// Half the width of the mean's 95% interval, if the batch means are taken to be an AR(1)
    /// process. With the correlation c, n batches are worth n (1 - c) / (1 + c) independent ones.
    pub fn half_width(&self) -> Estimate {
        self.error()?;
        let observed = if self.squares > 0.0 { self.products / self.squares } else { 0.0 };
        // Kendall's correction: in n batches, a correlation c comes out too low by (1 + 3c) / n.
        let correlation = (observed + (1.0 + 3.0 * observed) / self.count).max(0.0);
        let freedom = self.count * (1.0 - correlation) / (1.0 + correlation) - 1.0;
        Ok(student(freedom) * (self.squares / self.count / freedom).sqrt())
    }
}

/// A series of any length in bounded memory, as the sums of blocks of successive values.
#[derive(Default, Clone)]
pub struct BlockSums {
    /// Each is the sum of 2^`doublings` values. The last block may be incomplete.
    blocks: Vec<f64>,
    doublings: u32,
    /// The number of values so far.
    length: usize,
}

impl BlockSums {
    pub fn add(&mut self, value: f64) {
        if self.length >> self.doublings == MOST_BLOCKS {
            self.blocks = self.blocks.chunks(2).map(|pair| pair[0] + pair[1]).collect();
            self.doublings += 1;
        }
        self.blocks.resize((self.length >> self.doublings) + 1, 0.0);
        self.blocks[self.length >> self.doublings] += value;
        self.length += 1;
    }

    /// The [`BatchMeans::half_width`] of the series, from its complete blocks.
    pub fn half_width(&self) -> Estimate {
        let batches = BatchMeans::of(&self.blocks[..self.length >> self.doublings])?;
        Ok(batches.half_width()? / (1u64 << self.doublings) as f64)
    }
}
