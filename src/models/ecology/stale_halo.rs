//! Depth of the halo, in cells, that is out of date since the last exchange.
//!
//! A pass makes one more column or row stale only if its pairs straddle the edge of the stale part.
//! That depends on the passes alone, so all ranks exchange halos before the same pass.

use super::pass::Pairing;
use crate::lattice::{HALO, Window};

#[derive(Debug, Clone, Copy, Default)]
pub struct StaleHaloDepth {
    columns: usize,
    pub rows: usize,
}

impl StaleHaloDepth {
    /// That of ghosts which have never been filled.
    pub const TOTAL: Self = Self { columns: HALO + 1, rows: HALO + 1 };

    /// The depth after a pass, unless it would reach the cells that `window` owns.
    pub fn after(self, Pairing { parity, dx, dy }: Pairing, window: &Window<2>) -> Option<Self> {
        // A window begins and ends at even places, so its opposite edges are alike.
        let straddles = |stale: usize| (stale + 1) % 2 == parity;
        let has_columns = window.owned.size.width < window.lattice.size.width;
        let columns = self.columns + usize::from(dx != 0 && straddles(self.columns));
        let rows = self.rows + usize::from(dy != 0 && (dx != 0 || straddles(self.rows)));
        let rows = if window.depth() > 0 { rows } else { 0 };
        let after = Self { columns: if has_columns { columns } else { 0 }, rows };
        (after.columns <= HALO && after.rows <= window.depth()).then_some(after)
    }
}
