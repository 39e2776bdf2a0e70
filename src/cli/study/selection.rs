//! Which steps and which part of the world a command looks at.

use std::ops::RangeInclusive;

use crate::error::{Result, refuse};
use crate::geometry::{Extent, Rectangle};
use crate::settings::values::{self, step};
use crate::store::StoredRun;
use crate::world::World;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Steps {
    /// Snapshots that must be there. `None` is the last.
    Listed(Vec<Option<u64>>),
    /// Whatever lies in a range, and of its snapshots those whose step is a multiple of `every`.
    Between { range: RangeInclusive<u64>, every: u64 },
}

impl Steps {
    pub const ALL: Self = Self::Between { range: 0..=u64::MAX, every: 1 };

    pub fn parse(text: &str) -> Result<Self, String> {
        let bound = |text: &str, open: u64| match text.trim() {
            "" => Some(open),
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
        steps.ok_or_else(|| {
            "write steps as 0,500,last, or a rising range as FROM:TO or FROM:TO:EVERY, any part of \
             which may be left out"
                .to_owned()
        })
    }

    /// The steps of the series that are selected.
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
                Ok((0..stored.len()).filter(|&place| is_chosen(stored[place])).collect())
            }
        }
    }

    /// Like [`Steps::snapshots`], but fails if there are none.
    pub fn some_snapshots(&self, run: &StoredRun) -> Result<Vec<usize>> {
        let chosen = self.snapshots(run)?;
        if chosen.is_empty() {
            let (name, nearest) = (&run.paths.name, run.nearest_snapshot(*self.range().start())?);
            refuse!("{name} has no snapshot among those --steps; the nearest is of step {nearest}");
        }
        Ok(chosen)
    }
}

pub fn crop(text: &str) -> Result<Rectangle, String> {
    let numbers: Result<Vec<f64>, _> = text.split(',').map(values::length_or_zero).collect();
    match numbers.as_deref() {
        Ok(&[x, y, width, height]) if width > 1e-9 * x + 1e-100 && height > 1e-9 * y + 1e-100 => {
            Ok(Rectangle { x, y, extent: Extent { width, height } })
        }
        _ => Err("write the top left corner and the size as X,Y,WIDTH,HEIGHT, such as 0,0,200,100"
            .to_owned()),
    }
}

/// The part of `world` to show.
pub fn view(crop: Option<Rectangle>, world: World) -> Result<Rectangle> {
    let whole = Rectangle::whole(world.extent());
    let view @ Rectangle { x, y, extent: Extent { width, height } } = crop.unwrap_or(whole);
    if !whole.contains([x + width, y + height]) {
        refuse!(
            "--crop {x},{y},{width},{height} reaches beyond the {} world; keep X + WIDTH and \
             Y + HEIGHT within it",
            whole.extent
        );
    }
    let is_whole = [x, y, width, height].iter().all(|n| n.fract() == 0.0);
    if matches!(world, World::Lattice { .. }) && !is_whole {
        refuse!("--crop {x},{y},{width},{height} splits cells; write whole numbers");
    }
    Ok(view)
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
