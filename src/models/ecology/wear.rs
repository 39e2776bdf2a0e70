//! How far the error at a window's rim has eaten into its ghosts.
//!
//! A pass spoils one more column or row only if its pairs straddle the edge of the spoilt part.
//! That depends on the passes alone, so all ranks come to exchange halos at the same pass.

use super::plan::Pairing;
use crate::lattice::{HALO, Window};

#[derive(Debug, Clone, Copy, Default)]
pub struct Wear {
    columns: usize,
    pub rows: usize,
}

impl Wear {
    /// That of ghosts which have never been filled.
    pub const TOTAL: Self = Self { columns: HALO + 1, rows: HALO + 1 };

    /// The wear after a pass, unless that would reach the cells that `window` owns.
    pub fn after(self, Pairing { parity, dx, dy }: Pairing, window: &Window<2>) -> Option<Self> {
        // A window begins and ends at even places, so both of its rims are alike.
        let straddles = |spoilt: usize| (spoilt + 1) % 2 == parity;
        let has_columns = window.owned.size.width < window.lattice.size.width;
        let columns = self.columns + usize::from(dx != 0 && straddles(self.columns));
        let rows = self.rows + usize::from(dy != 0 && (dx != 0 || straddles(self.rows)));
        let after = Self {
            columns: if has_columns { columns } else { 0 },
            rows: if window.depth() > 0 { rows } else { 0 },
        };
        (after.columns <= HALO && after.rows <= window.depth()).then_some(after)
    }
}
