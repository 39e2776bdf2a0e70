//! The turns of a vector of blocks, as a circuit on the 4x4 cells around each block's quadrant.
//!
//! A species is two bits: rock is low, paper is high, scissors is both.

use super::pick::{Choice, Offsets};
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

/// By row and column, from the cell above and to the left of the quadrant.
pub type Region<V> = [[V; 4]; 4];

/// Which of the quadrant's two columns have a neighbour to the left and to the right, and which of
/// its rows have one above and below.
pub struct OpenSides<T> {
    pub left: [T; 2],
    pub right: [T; 2],
    pub above: [T; 2],
    pub below: [T; 2],
}

pub struct Turn<V> {
    /// The picked cell is where its row meets its column.
    pub rows: [V; 4],
    pub columns: [V; 4],
    /// What it becomes: its low and its high bit.
    pub result: [V; 2],
    moves: V,
    /// The same for the gesture's own cell, within the quadrant.
    own_rows: [V; 2],
    own_columns: [V; 2],
    own_result: [V; 2],
}

impl<V: Vector> Turn<V> {
    /// `arrived` is for the quadrant alone.
    #[inline(always)]
    pub fn new(
        [low, high]: &[Region<V>; 2],
        arrived: [[V; 2]; 2],
        open: &OpenSides<V>,
        bits: &[V; BITS],
        offsets: &Offsets,
    ) -> Self {
        let [pick @ .., _, _, _] = bits;
        let (is_right, is_lower) = (bits[IS_RIGHT], bits[IS_LOWER]);
        let (low, high) = (around(low, is_right, is_lower), around(high, is_right, is_lower));
        let own = [low[1][1], high[1][1]];
        let across = [either(open.left, is_right), V::splat(!0), either(open.right, is_right)];
        let down = [either(open.above, is_lower), V::splat(!0), either(open.below, is_lower)];
        let [mut lows, mut highs, mut available] = [[V::splat(0); 8]; 3];
        unrolled!(d in [0, 1, 2, 3, 4, 5, 6, 7] {
            let (x, y) = ((DIRECTIONS[d].0 + 1) as usize, (DIRECTIONS[d].1 + 1) as usize);
            (lows[d], highs[d]) = (low[y][x], high[y][x]);
            available[d] = ((lows[d] ^ own[0]) | (highs[d] ^ own[1])) & across[x] & down[y];
        });

        let mut choice = Choice::new(&available, pick, offsets);
        let has_moved =
            either([either(arrived[0], is_right), either(arrived[1], is_right)], is_lower);
        choice.possible = choice.possible & (own[0] | own[1]) & bits[PLAYS] & !has_moved;
        let (moves, result) = choice.outcome(own, &lows, &highs);
        let [rows, columns] = choice.rows_and_columns();
        Self {
            rows: moved_on(rows, is_lower),
            columns: moved_on(columns, is_right),
            result,
            moves,
            own_rows: [!is_lower, is_lower],
            own_columns: [!is_right, is_right],
            own_result: [result[0] & !moves, result[1] & !moves],
        }
    }

    /// What becomes of one cell of the region: its low bit, its high bit, and its mark of arrival.
    #[inline(always)]
    pub fn apply(&self, row: usize, column: usize, [low, high, arrived]: [V; 3]) -> [V; 3] {
        let picked = self.rows[row] & self.columns[column];
        let mut cell = [picked.select(self.result[0], low), picked.select(self.result[1], high)];
        if (1..3).contains(&row) && (1..3).contains(&column) {
            let is_own = self.own_rows[row - 1] & self.own_columns[column - 1];
            cell = [
                is_own.select(self.own_result[0], cell[0]),
                is_own.select(self.own_result[1], cell[1]),
            ];
        }
        [cell[0], cell[1], arrived | (picked & self.moves)]
    }
}

#[inline(always)]
fn either<V: Vector>([first, second]: [V; 2], is_second: V) -> V {
    is_second.select(second, first)
}

/// The 3x3 cells around the one that plays.
#[inline(always)]
fn around<V: Vector>(region: &Region<V>, is_right: V, is_lower: V) -> [[V; 3]; 3] {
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

/// From the three rows or columns around a cell to the four of the region.
#[inline(always)]
fn moved_on<V: Vector>([a, b, c]: [V; 3], by_one: V) -> [V; 4] {
    [a & !by_one, by_one.select(a, b), by_one.select(b, c), c & by_one]
}
