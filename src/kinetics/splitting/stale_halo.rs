//! How many columns and rows at the edges of a window are out of date since they were last exchanged.
//!
//! A pass makes one more column or row stale only if its pairs straddle the edge of the stale part.
//! That depends on the passes alone, so all ranks exchange halos before the same pass.

use super::pass::Pairing;
use crate::lattice::Window;

#[derive(Debug, Clone, Copy, Default)]
pub struct StaleHaloDepth {
    pub columns: usize,
    pub rows: usize,
}

impl StaleHaloDepth {
    /// The depth after a pass with this pairing.
    pub fn after(self, Pairing { parity, dx, dy }: Pairing, window: &Window<2>) -> Self {
        // A window begins and ends at even coordinates, so its opposite edges go stale alike.
        let straddles = |stale: usize| (stale + 1) % 2 == parity;
        let has_columns = window.owned.size.width < window.lattice.size.width;
        let has_rows = window.depth() > 0;
        Self {
            columns: self.columns + usize::from(has_columns && dx != 0 && straddles(self.columns)),
            rows: self.rows + usize::from(has_rows && dy != 0 && (dx != 0 || straddles(self.rows))),
        }
    }
}
