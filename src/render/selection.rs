//! Which steps of a stored run a command reads.

use std::ops::{Range, RangeInclusive};

use crate::error::{Result, refuse};
use crate::settings::values::{self, step};
use crate::store::StoredRun;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Steps {
    /// The whole series, and these snapshots, which must be stored. `None` is the last snapshot.
    Listed(Vec<Option<u64>>),
    /// The rows in a range of steps, and the snapshots in it whose step is a multiple of `every`.
    Between { range: RangeInclusive<u64>, every: u64 },
}

impl Steps {
    pub const ALL: Self = Self::Between { range: 0..=u64::MAX, every: 1 };

    /// Reads a list such as `0,500,last`, or a range `FROM:TO:EVERY`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let bound = |text: &str, default: u64| match text.trim() {
            "" => Some(default),
            _ => step(text).ok().map(|step| step.unwrap_or(u64::MAX)),
        };
        let between = |from, to, every: &str| {
            let range = bound(from, 0)?..=bound(to, u64::MAX)?;
            let every = if every.trim().is_empty() { 1 } else { values::positive(every).ok()? };
            (!range.is_empty() && *range.start() < u64::MAX)
                .then_some(Self::Between { range, every })
        };
        let steps = match text.split(':').collect::<Vec<_>>()[..] {
            [list] => list.split(',').map(step).collect::<Result<_, _>>().ok().map(Self::Listed),
            [from, to] => between(from, to, ""),
            [from, to, every] => between(from, to, every),
            _ => None,
        };
        let advice = "write steps as 0,500,last, or a rising range as FROM:TO or FROM:TO:EVERY, \
                      any part of which may be left out";
        steps.ok_or_else(|| advice.to_owned())
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Self::Listed(_))
    }

    /// The range, if the user has given one.
    pub fn given_range(&self) -> Option<RangeInclusive<u64>> {
        (!self.is_list() && *self != Self::ALL).then(|| self.range())
    }

    /// Like [`Steps::given_range`], for a spectrum, which can leave out no row.
    pub fn unbroken_range(&self) -> Result<Option<RangeInclusive<u64>>> {
        match self {
            Self::Between { every: 1, .. } => Ok(self.given_range()),
            _ => refuse!(
                "a spectrum is of all the rows in a range; give `steps` as FROM:TO, such as 200:"
            ),
        }
    }

    /// The same steps, or the last snapshot if the user has chosen none.
    pub fn or_last(&self) -> Self {
        if *self == Self::ALL { Self::Listed(vec![None]) } else { self.clone() }
    }

    /// The selected steps of the series.
    pub fn range(&self) -> RangeInclusive<u64> {
        match self {
            Self::Listed(_) => 0..=u64::MAX,
            Self::Between { range, .. } => range.clone(),
        }
    }

    /// The indices of the selected snapshots.
    pub fn snapshots(&self, run: &StoredRun) -> Result<Vec<usize>> {
        let stored = &run.snapshot_steps;
        match self {
            Self::Listed(steps) => steps.iter().map(|&step| run.snapshot_at(step)).collect(),
            Self::Between { range, every } => {
                let is_chosen = |step: u64| range.contains(&step) && step.is_multiple_of(*every);
                Ok((0..stored.len()).filter(|&index| is_chosen(stored[index])).collect())
            }
        }
    }

    /// Like [`Steps::snapshots`], but fails if none is selected.
    pub fn some_snapshots(&self, run: &StoredRun) -> Result<Vec<usize>> {
        let chosen = self.snapshots(run)?;
        if chosen.is_empty() {
            let (name, nearest) = (&run.paths.name, run.nearest_snapshot(*self.range().start())?);
            refuse!("{name} has no snapshot among those `steps`; the nearest is of step {nearest}");
        }
        Ok(chosen)
    }
}

/// The rows of the series that `steps` selects. Fails if it selects none.
pub fn some_rows(stored: &StoredRun, steps: &Steps) -> Result<Range<usize>> {
    let (rows, name) = (stored.rows_of(&steps.range())?, &stored.paths.name);
    match stored.last_row()? {
        None => refuse!("{name} has no step in it yet; wait for its job, or resume it"),
        Some((last, _)) if rows.is_empty() => {
            refuse!("{name} has no row among those `steps`; its series goes from 0 to {last}")
        }
        Some(_) => Ok(rows),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_of_a_range_may_be_left_out() {
        for (from, start) in [("", 0), ("200", 200)] {
            for (to, end) in [("", u64::MAX), ("800", 800)] {
                for (tail, every) in [("", 1), (":", 1), (":50", 50)] {
                    let parsed = Steps::parse(&format!("{from}:{to}{tail}"));
                    assert_eq!(parsed, Ok(Steps::Between { range: start..=end, every }));
                }
            }
        }
        assert!(Steps::parse("::0").is_err() && Steps::parse(":::").is_err());
    }
}
