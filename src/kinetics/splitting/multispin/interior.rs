//! The rows that each pass of a batch updates while the ghost rows travel, and after they have come.
//!
//! A pair that touches a ghost row has to wait, and so has every later pair that shares a row with
//! one that waits. So the interior loses a row at each end with every pass whose pairs join two rows.

use std::ops::Range;

use crate::kinetics::splitting::pass::Pairing;
use crate::lattice::{Stage, Window};

#[derive(Clone, Copy)]
enum Side {
    Above,
    Interior,
    Below,
}

/// The interior of a batch or one of its rims, from the batch's next pass on.
#[derive(Clone)]
pub struct Zone {
    side: Side,
    /// The rows that no waiting pair has touched so far.
    untouched: Range<usize>,
    /// Whether there is a rim above, and one below.
    has_rims: [bool; 2],
    /// A range that has the rows of all passes.
    pub bounds: Range<usize>,
}

impl Zone {
    /// The zones of one `stage` of a batch with these `pairings`.
    pub fn of_stage(
        window: Window<2>,
        pairings: impl Iterator<Item = Pairing>,
        stage: Stage,
    ) -> impl Iterator<Item = Self> {
        let (owned, height) = (window.interior().range(1), window.size.height);
        let depth = match stage {
            Stage::Whole => height,
            _ => pairings.filter(|pairing| pairing.dy != 0).count(),
        };
        let has_rims = [owned.start > 0, owned.end < height];
        let zone = |side, bounds| Some(Self { side, untouched: owned.clone(), has_rims, bounds });
        let whole = Self {
            side: Side::Interior,
            untouched: 0..height,
            has_rims: [false; 2],
            bounds: 0..height,
        };
        // In a thin tile the two rims would meet.
        let zones = match (stage, 2 * depth < owned.len()) {
            (Stage::Interior, false) => [None, None],
            (_, false) => [Some(whole), None],
            (Stage::Interior, true) => [zone(Side::Interior, owned.clone()), None],
            (_, true) => [
                zone(Side::Above, 0..owned.start + depth).filter(|_| has_rims[0]),
                zone(Side::Below, owned.end - depth..height).filter(|_| has_rims[1]),
            ],
        };
        zones.into_iter().flatten()
    }

    /// The rows of the first cells of the next pass's pairs.
    #[inline(always)]
    pub fn next_rows(&mut self, Pairing { dy, .. }: Pairing) -> Range<usize> {
        let (Range { start, end }, [above, below]) = (self.untouched.clone(), self.has_rims);
        let interior = start + usize::from(above && dy < 0)..end - usize::from(below && dy > 0);
        self.untouched = start + usize::from(above && dy != 0)..end - usize::from(below && dy != 0);
        match self.side {
            Side::Above => self.bounds.start..interior.start,
            Side::Interior => interior,
            Side::Below => interior.end..self.bounds.end,
        }
    }
}
