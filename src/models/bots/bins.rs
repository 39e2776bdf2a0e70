//! Bins of twice the range a side, folded into a table whose size follows the number of bots.
//!
//! Whatever is in range of a bot lies in a square of 2x2 bins. Bins are numbered row by row,
//! modulo the table's size. In a vast world many therefore share a slot, which costs a few needless
//! distance tests, but neighbouring bins still have neighbouring slots.

use super::motion::ROUNDER;
use super::territory::Territory;

/// Slots in the smallest table, and in one [`Bins::group`].
const GROUP: usize = 16;
/// Leaves a [`Spot`] room for its three other bits.
const MOST_SLOTS: usize = 1 << 29;

/// The slot of the first bin of a bot's square, which of the four bins holds the bot, and a flag.
#[derive(Clone, Copy, Default)]
pub struct Spot(u32);

impl Spot {
    #[inline(always)]
    pub fn flagged_if(self, flag: bool) -> Self {
        Self(self.0 & !(1 << 31) | u32::from(flag) << 31)
    }

    #[inline(always)]
    pub fn is_flagged(self) -> bool {
        self.0 >> 31 == 1
    }
}

#[derive(Clone, Copy)]
pub struct Bins {
    /// Half bins in a unit of length.
    scale: [f64; 2],
    pitch: u32,
    mask: u32,
}

impl Bins {
    pub fn new(territory: &Territory, bots: usize) -> Self {
        let scale = territory.reach().map(f64::recip);
        let [columns, rows] = [0, 1].map(|axis| territory.view()[axis] * scale[axis] / 2.0 + 2.0);
        let slots =
            ((columns * rows) as usize).min(3 * bots).clamp(GROUP, MOST_SLOTS).next_power_of_two();
        // Where bins must share slots, a crowd spreads best over a table that is about square.
        let fits = columns * rows <= 4.0 * slots as f64;
        let square = (slots.isqrt() as f64).max(slots as f64 / rows);
        let pitch = if fits { columns } else { columns.min(square) } as u32 | 1;
        Self { scale, pitch, mask: slots as u32 - 1 }
    }

    pub fn slots(self) -> usize {
        self.mask as usize + 1
    }

    #[inline(always)]
    pub fn spot(self, [x, y]: [f64; 2]) -> Spot {
        // Bots in range of each other differ by at most one in these.
        let across = (x * self.scale[0] + ROUNDER).to_bits() as u32;
        let down = (y * self.scale[1] + ROUNDER).to_bits() as u32;
        let first = (down >> 1).wrapping_mul(self.pitch).wrapping_add(across >> 1);
        Spot((first & self.mask) << 2 | (down & 1) << 1 | across & 1)
    }

    /// The slot of the bin that holds the bot.
    #[inline(always)]
    pub fn own(self, Spot(spot): Spot) -> usize {
        ((spot >> 2).wrapping_add((spot & 1) + (spot >> 1 & 1) * self.pitch) & self.mask) as usize
    }

    /// The first slot in each row of the bot's square. The second is the next, modulo the table.
    #[inline(always)]
    pub fn rows(self, Spot(spot): Spot) -> [usize; 2] {
        [
            (spot >> 2 & self.mask) as usize,
            ((spot >> 2).wrapping_add(self.pitch) & self.mask) as usize,
        ]
    }

    /// The front is sorted by runs of slots, which needs a far smaller index than by single ones.
    #[inline(always)]
    pub fn group(slot: usize) -> usize {
        slot / GROUP
    }

    pub fn groups(self) -> usize {
        Self::group(self.slots())
    }
}
