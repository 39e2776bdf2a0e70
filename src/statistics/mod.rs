//! Every estimator and confidence interval, each in one file. They take numbers and give numbers,
//! and know nothing of models or files. All intervals are for 95% confidence.
//!
//! | To estimate | From | Use |
//! |---|---|---|
//! | a mean and its interval | independent values, or groups of correlated ones | [`Mean`] |
//! | an interval | a stored mean and its error | [`student_interval`] |
//! | a proportion and its interval | counts | [`Share`] |
//! | a mean and its error, whatever the order of addition | a stream of values | [`Moments`], [`GroupSums`] |
//! | a mean and a standard deviation | a stream of weighted values | [`RunningMean`] |
//! | the error of a mean | one correlated series | [`BatchMeans`], [`BlockSums`] |
//! | a median and a mean duration | [`Lifetime`]s, some of them censored | [`Median`], [`mean_event_time`] |
//! | a susceptibility, a moment ratio and a Binder cumulant | the [`PowerSums`] of runs or groups | [`Fluctuations`] |
//! | a power spectrum | an evenly spaced stream of values | [`Welch`] |
//! | a period and phase lags | evenly spaced series | `Oscillation` |

mod batch_means;
mod cluster_robust;
mod event_time;
mod fluctuations;
pub mod jackknife;
mod mean;
mod median;
mod moments;
#[cfg(feature = "cli")]
mod oscillation;
mod quantiles;
mod share;
mod welch;
mod welford;

#[cfg(test)]
mod tests;

pub use self::batch_means::{BatchMeans, BlockSums};
pub use self::cluster_robust::GroupSums;
pub use self::event_time::mean_event_time;
pub use self::fluctuations::{Fluctuations, PowerSums};
pub use self::mean::{Mean, NOT_NEGATIVE, arithmetic_mean};
pub use self::median::Median;
pub use self::moments::Moments;
#[cfg(feature = "cli")]
pub use self::oscillation::{Oscillation, hann};
use self::quantiles::student;
pub use self::quantiles::{NORMAL_QUANTILE, student_interval};
pub use self::share::Share;
pub use self::welch::Welch;
pub use self::welford::RunningMean;

/// A number, or the reason why the data cannot support one.
pub type Estimate = Result<f64, &'static str>;

/// An observed duration. In sorted order, a censored one follows the others of its length.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lifetime {
    pub steps: u64,
    /// Whether the observation ended first, so that the true duration is longer (right censoring).
    pub is_cut_off: bool,
    /// The number of its group of correlated observations, from 1, or 0 if it is independent.
    pub group: u32,
}
