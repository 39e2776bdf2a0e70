//! The quantities that a chart or a heat map can show of each point of a sweep.
//!
//! Their values and intervals all come from the point's [`Tally`].

use crate::statistics::{Mean, Median, Share};
use crate::sweep::{Statistic, Tally, Wins};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    /// The share of the runs that ended with one species.
    OneSpecies,
    /// The share of the runs that lost any species.
    AnyExtinction,
    /// The share of the runs that were still going at the step limit.
    Survival,
    MedianLength,
    MeanLength,
    /// The mean length in continuous time.
    MeanTime,
    /// The share of the runs that the species with this index won.
    Wins(usize),
    /// The mean over the runs of the column of time averages with this index.
    Average(usize),
    /// A statistic over the survivors of the pooled scalar with this index.
    Survivors(usize, Statistic),
    /// The mean time to the first extinction.
    FirstExtinction,
    /// The mean time to the win of the species with this index.
    WinTime(usize),
}

/// A quantity's value at one point of a sweep.
pub struct PointValue {
    pub value: f64,
    /// The ends of the 95% interval.
    pub interval: [f64; 2],
    pub is_lower_bound: bool,
    /// Whether the interval continues beyond its upper end.
    pub is_open: bool,
}

impl Quantity {
    pub fn is_share(self) -> bool {
        matches!(self, Self::OneSpecies | Self::AnyExtinction | Self::Survival | Self::Wins(_))
    }

    pub fn is_length(self) -> bool {
        matches!(
            self,
            Self::MedianLength
                | Self::MeanLength
                | Self::MeanTime
                | Self::FirstExtinction
                | Self::WinTime(_)
        )
    }

    /// Returns `None` if the runs of the point give no value.
    pub fn of(self, tally: &Tally) -> Option<PointValue> {
        let of_share = |Share { share, low, high, .. }, is_lower_bound| {
            share.map(|value| (value, [low, high], is_lower_bound, false))
        };
        let of_mean = |Mean { mean, low, high, is_lower_bound, .. }| {
            let is_bound = is_lower_bound == Some(true);
            (mean, [low, high].map(|end| end.unwrap_or(mean)), is_bound, is_bound)
        };
        let (value, interval, is_lower_bound, is_open) = match self {
            Self::OneSpecies => of_share(tally.one_species(), false)?,
            Self::AnyExtinction => of_share(tally.any_extinction(), false)?,
            Self::Survival => of_share(tally.survival(tally.longest()), false)?,
            Self::Wins(species) => {
                let Wins { share, is_unsettled, .. } = tally.wins_of(species)?;
                of_share(share, is_unsettled)?
            }
            Self::MeanLength => of_mean(tally.mean_steps()),
            Self::MeanTime => of_mean(tally.mean_time()),
            Self::Average(column) => of_mean(tally.average(column)?),
            Self::Survivors(scalar, statistic) => of_mean(tally.survivors(scalar).get(statistic)?),
            Self::FirstExtinction => of_mean(tally.first_extinction()?),
            Self::WinTime(species) => of_mean(tally.win_time(species)?),
            Self::MedianLength => {
                let Median { steps, is_cut_off, interval, is_open } = tally.median();
                (steps, interval, is_cut_off, is_open)
            }
        };
        // One group says nothing of the spread, and its widest possible bars would hide the curves.
        let interval = if tally.groups() == Some(1) { [value; 2] } else { interval };
        Some(PointValue { value, interval, is_lower_bound, is_open })
    }
}
