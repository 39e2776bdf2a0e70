//! The turns of a vector of blocks, as a circuit on each block's region.
//!
//! A region is the 4x4 cells made of the quadrant and the ring around it, so it holds the
//! neighbours of whichever cell of the quadrant plays. That cell is called the player. A species is
//! two bits: rock sets the low one, paper the high one, and scissors both.

use super::pick::{NeighbourChoice, Offsets};
use crate::models::war_game::draws::{BITS, IS_LOWER, IS_RIGHT, PLAYS};
use crate::models::war_game::rule::DIRECTIONS;
use crate::simd::Vector;

/// A loop that is sure to be unrolled, so that its arrays of vectors live in registers.
macro_rules! unrolled {
    ($name:ident in [$($value:literal),*] $body:block) => {
        $({
            let $name: usize = $value;
            $body
        })*
    };
}
pub(super) use unrolled;

/// One plane's bits of a region, by row and column, from the cell above and left of the quadrant.
pub type RegionBits<V> = [[V; 4]; 4];

/// Masks of the blocks in which each of the quadrant's two columns has a neighbour to the left and
/// to the right, and each of its two rows has a neighbour above and below.
pub struct OpenSides<T> {
    pub left: [T; 2],
    pub right: [T; 2],
    pub above: [T; 2],
    pub below: [T; 2],
}

/// What one turn in each block does to the block's region.
pub struct Turn<V> {
    /// Masks of the region's rows and columns. The picked cell is where its row meets its column.
    pub rows: [V; 4],
    pub columns: [V; 4],
    /// Whether the low and the high bit of the picked cell flip.
    pub flips: [V; 2],
    /// The players that move into the picked cell.
    moves: V,
    /// Masks of the quadrant's rows and columns, which meet in the player's cell.
    player_rows: [V; 2],
    player_columns: [V; 2],
    /// Whether the bits of the player's cell flip.
    player_flips: [V; 2],
}

impl<V: Vector> Turn<V> {
    /// Decides the turns from the regions' species and the blocks' random `bits`. `arrived` covers
    /// only the quadrant's four cells.
    #[inline(always)]
    pub fn new(
        [low, high]: &[RegionBits<V>; 2],
        arrived: [[V; 2]; 2],
        open: &OpenSides<V>,
        bits: &[V; BITS],
        offsets: &Offsets,
    ) -> Self {
        let [pick @ .., _, _, _] = bits;
        let (is_right, is_lower) = (bits[IS_RIGHT], bits[IS_LOWER]);
        let (low, high) = (around(low, is_right, is_lower), around(high, is_right, is_lower));
        let player = [low[1][1], high[1][1]];
        let across = [either(open.left, is_right), V::splat(!0), either(open.right, is_right)];
        let down = [either(open.above, is_lower), V::splat(!0), either(open.below, is_lower)];
        // These are the bits in which each neighbour differs from the player.
        let [mut lows, mut highs, mut available] = [[V::splat(0); 8]; 3];
        unrolled!(d in [0, 1, 2, 3, 4, 5, 6, 7] {
            let (x, y) = ((DIRECTIONS[d].0 + 1) as usize, (DIRECTIONS[d].1 + 1) as usize);
            (lows[d], highs[d]) = (low[y][x] ^ player[0], high[y][x] ^ player[1]);
            available[d] = (lows[d] | highs[d]) & across[x] & down[y];
        });

        let mut choice = NeighbourChoice::new(&available, pick, offsets);
        let has_moved =
            either([either(arrived[0], is_right), either(arrived[1], is_right)], is_lower);
        choice.possible = choice.possible & (player[0] | player[1]) & bits[PLAYS] & !has_moved;
        let (moves, [flips, player_flips]) = choice.outcome(player, &lows, &highs);
        let [rows, columns] = choice.rows_and_columns();
        Self {
            rows: shifted_into_region(rows, is_lower),
            columns: shifted_into_region(columns, is_right),
            flips,
            moves,
            player_rows: [!is_lower, is_lower],
            player_columns: [!is_right, is_right],
            player_flips,
        }
    }

    /// Returns the new state of one cell of the region: its low bit, its high bit and its mark of
    /// arrival.
    #[inline(always)]
    pub fn apply(&self, row: usize, column: usize, [low, high, arrived]: [V; 3]) -> [V; 3] {
        let picked = self.rows[row] & self.columns[column];
        let mut cell = [low ^ (picked & self.flips[0]), high ^ (picked & self.flips[1])];
        if (1..3).contains(&row) && (1..3).contains(&column) {
            let is_player = self.player_rows[row - 1] & self.player_columns[column - 1];
            cell = [
                cell[0] ^ (is_player & self.player_flips[0]),
                cell[1] ^ (is_player & self.player_flips[1]),
            ];
        }
        [cell[0], cell[1], arrived | (picked & self.moves)]
    }
}

#[inline(always)]
fn either<V: Vector>([first, second]: [V; 2], is_second: V) -> V {
    is_second.select(second, first)
}

/// The 3x3 cells of the region that are centred on the player.
#[inline(always)]
fn around<V: Vector>(region: &RegionBits<V>, is_right: V, is_lower: V) -> [[V; 3]; 3] {
    let mut cells = [[V::splat(0); 3]; 3];
    unrolled!(x in [0, 1, 2] {
        let mut column = [V::splat(0); 4];
        unrolled!(y in [0, 1, 2, 3] {
            column[y] = is_right.select(region[y][x + 1], region[y][x]);
        });
        unrolled!(y in [0, 1, 2] {
            cells[y][x] = is_lower.select(column[y + 1], column[y]);
        });
    });
    cells
}

/// Turns masks of the three rows or columns around the player into masks of the region's four. They
/// lie one further on where `by_one` is set.
#[inline(always)]
fn shifted_into_region<V: Vector>([a, b, c]: [V; 3], by_one: V) -> [V; 4] {
    [a & !by_one, by_one.select(a, b), by_one.select(b, c), c & by_one]
}
