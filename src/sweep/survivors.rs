//! The quasi-stationary averages of one scalar at one point of a sweep.

use crate::measure::Field;
use crate::statistics::{Fluctuations, Mean, PowerSums};

/// What is pooled over the steps at which a run has yet to be absorbed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Statistic {
    Mean,
    Susceptibility,
    MomentRatio,
    Binder,
}

impl Statistic {
    pub const ALL: [Self; 4] = [Self::Mean, Self::Susceptibility, Self::MomentRatio, Self::Binder];

    /// What a scalar's name follows in JSON and in `panel`, with an underscore between them.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Its name in tables and charts.
    pub fn label(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::Susceptibility => "susceptibility",
            Self::MomentRatio => "moment ratio",
            Self::Binder => "Binder cumulant",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Survivors {
    /// The number of runs that gave a sample.
    pub runs: u64,
    fluctuations: Option<Fluctuations>,
}

impl Survivors {
    /// Pools the `runs` that gave a sample of a `scalar`. Each comes with the number of its group, or with 0
    /// if it is independent.
    pub fn of(mut runs: Vec<(u32, PowerSums)>, scalar: &str, sites: Option<u64>) -> Self {
        runs.sort_unstable_by_key(|&(group, _)| group);
        let total = |members: &[(u32, PowerSums)]| {
            PowerSums::total(&mut Vec::from_iter(members.iter().map(|&(_, sums)| sums)))
        };
        let mut units = Vec::from_iter(runs.chunk_by(|a, b| a.0 == b.0 && a.0 > 0).map(total));
        let sites = sites.map(|sites| sites as f64);
        Self {
            runs: runs.len() as u64,
            fluctuations: Fluctuations::of(&mut units, Field::range_of(scalar), sites),
        }
    }

    /// It is `None` if no run gave a sample, or if the statistic is undefined.
    pub fn get(&self, statistic: Statistic) -> Option<Mean> {
        let Fluctuations { mean, susceptibility, moment_ratio, binder } = self.fluctuations?;
        match statistic {
            Statistic::Mean => Some(mean),
            Statistic::Susceptibility => susceptibility,
            Statistic::MomentRatio => moment_ratio,
            Statistic::Binder => binder,
        }
    }
}
