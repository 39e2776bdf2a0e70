//! A hashed cell list: bins whose sides are twice the range, in a table that grows with the number
//! of bots.
//!
//! Whatever is in range of a bot lies in a square of 2x2 bins. The bin in `row` and `column` has
//! the slot `(row * pitch + column) mod slots`. In a vast world many bins therefore share a slot,
//! which costs a few needless distance tests, but neighbouring bins still have neighbouring slots.

use super::domain::Domain;

/// Adding this to a number leaves the nearest integer in the low bits of the sum, with no call to
/// `libm`.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// The most slots in a table. The indices of three tables must fit in 32 bits.
const MOST_SLOTS: usize = 1 << 29;

/// The slots of a position, within the table of any one species.
pub struct CellIndex {
    /// The slot of the bin that holds the position.
    pub bin: u32,
    /// The slot of the top left bin of the square that holds everything in range.
    pub first: u32,
}

/// The mapping from positions to slots. The caller keeps the tables themselves.
#[derive(Clone, Copy)]
pub struct CellList {
    /// The number of half bins in a unit of length, along each axis.
    scale: [f64; 2],
    /// The distance between the slots of two bins that lie above each other.
    pitch: u32,
    /// The number of slots, which is a power of two, minus one.
    mask: u32,
}

impl CellList {
    /// Each of the three tables has up to six slots for a bot. Its repeated row is seldom long.
    pub const MOST_BYTES_PER_BOT: usize = 3 * 6 * size_of::<u32>();

    pub fn new(domain: &Domain, bots: usize) -> Self {
        let scale = domain.reach().map(f64::recip);
        let [columns, rows] = [0, 1].map(|axis| domain.view()[axis] * scale[axis] / 2.0 + 2.0);
        let slots =
            ((columns * rows) as usize).min(3 * bots).clamp(2, MOST_SLOTS).next_power_of_two();
        // Where bins must share slots, a crowd spreads best over a table that is about square.
        let fits = columns * rows <= 4.0 * slots as f64;
        let square = (slots.isqrt() as f64).max(slots as f64 / rows);
        let (pitch, mask) =
            (if fits { columns } else { columns.min(square) } as u32 | 1, slots as u32 - 1);
        Self { scale, pitch: pitch & mask, mask }
    }

    #[inline(always)]
    pub fn index_of(self, [x, y]: [f64; 2]) -> CellIndex {
        // These count half bins, so they differ by at most one for bots in range of each other.
        let across = (x * self.scale[0] + ROUNDER).to_bits() as u32;
        let down = (y * self.scale[1] + ROUNDER).to_bits() as u32;
        let first = (down >> 1).wrapping_mul(self.pitch).wrapping_add(across >> 1) & self.mask;
        let below = if down & 1 == 1 { self.pitch } else { 0 };
        CellIndex { bin: (first + (across & 1) + below) & self.mask, first }
    }

    /// The first entry of the table of a `species`. A table's first row is repeated after its end,
    /// so that no square wraps around.
    #[inline(always)]
    pub fn table(self, species: u8) -> u32 {
        (u32::from(species) - 1) * (self.mask + self.pitch + 2)
    }

    /// The number of entries in the three tables together.
    pub fn entries(self) -> usize {
        self.table(4) as usize
    }

    /// Repeats the first row of each table after its end.
    pub fn wrap_tables(self, entries: &mut [u32]) {
        for start in [1, 2, 3].map(|species| self.table(species) as usize) {
            entries
                .copy_within(start..=start + self.pitch as usize, start + self.mask as usize + 1);
        }
    }

    /// The four entries of the square of bins whose top left entry is `corner`.
    #[inline(always)]
    pub fn square(self, entries: &[u32], corner: u32) -> [u32; 4] {
        let rows = &entries[corner as usize..][..self.pitch as usize + 2];
        [rows[0], rows[1], rows[self.pitch as usize], rows[self.pitch as usize + 1]]
    }
}
