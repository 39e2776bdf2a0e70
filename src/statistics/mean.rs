//! A mean with Student's interval, which the jackknife widens if the values come in groups.

use super::{jackknife, student};

/// The range of a count or a time.
pub const NOT_NEGATIVE: [f64; 2] = [0.0, f64::INFINITY];

/// A mean or another estimate, with its 95% interval if the data give one.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Mean {
    pub mean: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// Whether the true mean may be any higher. It is `None` for a quantity that is never censored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_lower_bound: Option<bool>,
    /// The number of observations that had no value, unless that is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<u64>,
}

pub fn arithmetic_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl Mean {
    /// The mean of some `values`, unless there is none. Each comes with the number of its group,
    /// from 1 to `groups`, or with 0 if it is independent.
    pub fn of(mut values: Vec<(u32, f64)>, groups: usize) -> Option<Self> {
        // Sorting keeps the last digits from depending on the order of the values.
        values.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (count, lowest) = (values.len() as f64, values.first()?.1);
        let mean = lowest + values.iter().map(|(_, value)| value - lowest).sum::<f64>() / count;
        let squares: f64 = values.iter().map(|(_, value)| (value - mean).powi(2)).sum();
        let mut by_group = vec![[0.0; 2]; groups + 1];
        for (group, value) in values {
            let [sum, size] = by_group[group as usize];
            by_group[group as usize] = [sum + (value - mean), size + 1.0];
        }
        let error = (squares / (count - 1.0) / count).sqrt();
        Some(Self::with_error(mean, count, error, (groups > 0).then_some(by_group.into_iter())))
    }

    /// The `mean` of `count` values, which would have the standard `error` if they were independent.
    /// Otherwise `groups` has the sum and the size of each group, and the interval is the wider of
    /// Student's and the jackknife's.
    pub fn with_error(
        mean: f64,
        count: f64,
        error: f64,
        groups: Option<impl Iterator<Item = [f64; 2]>>,
    ) -> Self {
        let independent = (count > 1.0).then(|| student(count - 1.0) * error);
        let half_width = groups
            .map_or(independent, |groups| Some(jackknife::half_width(groups)?.max(independent?)));
        Self::with_half_width(mean, half_width)
    }

    /// A `mean` whose interval reaches the `half_width` to either side.
    pub fn with_half_width(mean: f64, half_width: Option<f64>) -> Self {
        let low = half_width.map(|half| mean - half);
        let high = half_width.map(|half| mean + half);
        Self { mean, low, high, is_lower_bound: None, left_out: None }
    }

    /// Cuts the interval to the range of the possible values.
    pub fn within(self, [floor, ceiling]: [f64; 2]) -> Self {
        let [low, high] = [self.low, self.high].map(|end| Some(end?.clamp(floor, ceiling)));
        Self { low, high, ..self }
    }

    /// Notes how many observations were `left_out`.
    pub fn without(self, left_out: u64) -> Self {
        Self { left_out: (left_out > 0).then_some(left_out), ..self }
    }
}
