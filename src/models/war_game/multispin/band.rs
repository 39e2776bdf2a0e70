//! Plays one phase on one band of blocks: loads the regions, applies `turn.rs`, and stores them.
//!
//! The 4x4 cells of a region lie in 16 different sublattices. Three of its columns belong to the
//! playing block. The fourth, the *edge column*, belongs to the next block or the one before, and
//! so lies one bit along. Its changes can cross into another vector, so they are deferred, and
//! written in a second loop over the band.

use std::ops::Range;

use super::pick::Offsets;
use super::seam::Seam;
use super::turn::{OpenSides, Turn, unrolled};
use super::walls::Mask;
use crate::lattice::{BAND, PERIOD, PlaneLayout, Sublattice};
use crate::models::war_game::draws::{BITS, RandomPlanes};
use crate::models::war_game::plan::Phase;
use crate::simd::{MAX_LANES, Vector};

/// The words on either side of a band, for the bits that a shift carries over its ends.
const PAD: usize = MAX_LANES;

/// The changes that a band's turns make to the edge column. Outside the band, `picked` is zero.
#[derive(Clone)]
#[repr(align(64))]
pub struct Deferred {
    /// For each row of the region, the gestures that picked the edge column's cell in that row.
    picked: [[u64; BAND + 4 * PAD]; 4],
    /// Whether the low and the high bit of each gesture's picked cell flip.
    flips: [[u64; BAND + 4 * PAD]; 2],
}

impl Deferred {
    pub fn new() -> Self {
        Self { picked: [[0; _]; _], flips: [[0; _]; _] }
    }
}

/// One plane's words for each row and column of the region, from `PAD` words before the band on.
type RegionWords<'a> = [[&'a mut [u64; PAD + BAND + PAD]; 4]; 4];

pub struct Band<'a> {
    /// The low bits, the high bits, and the marks of arrival.
    planes: [RegionWords<'a>; 3],
    phase: Phase,
    /// The number of words in the band.
    words: usize,
}

impl<'a> Band<'a> {
    /// Borrows the band's words from the `planes`. The `words` count from the start of a
    /// sublattice.
    #[inline(always)]
    pub fn new(
        planes: [&'a mut [u64]; 3],
        layout: &PlaneLayout,
        phase: Phase,
        words: Range<usize>,
    ) -> Self {
        let Sublattice { x: left, y: top } = phase.corner;
        let runs = |plane: &'a mut [u64]| {
            let (mut rest, mut passed) = (plane, 0);
            let runs: RegionWords = std::array::from_fn(|y| {
                // The region's first row belongs to the block above, or its last row to the block
                // below.
                let first = words.start + usize::from(top == 2 && y == 0) * layout.pitch;
                let back = PAD + usize::from(top == 0 && y == 3) * layout.pitch;
                std::array::from_fn(|x| {
                    let start = layout.start(Sublattice { x, y }) + first - back;
                    let run;
                    (run, rest) = std::mem::take(&mut rest)[start - passed..]
                        .split_first_chunk_mut()
                        .expect("planes have margins");
                    passed = start + PAD + BAND + PAD;
                    run
                })
            });
            let [a, b, c, d] = rotated(runs, top);
            [rotated(a, left), rotated(b, left), rotated(c, left), rotated(d, left)]
        };
        let [low, high, arrived] = planes;
        Self { planes: [runs(low), runs(high), runs(arrived)], phase, words: words.len() }
    }

    #[inline(always)]
    pub fn play<V: Vector>(
        &mut self,
        random: &RandomPlanes,
        open: OpenSides<&Mask>,
        seam: Option<&Seam>,
        deferred: &mut Deferred,
    ) {
        // Each arm has its own copy of the loops, which then have no branch.
        match (self.phase.corner.x, seam) {
            (0, None) => self.play_at::<V, 0, -1>(random, open, None, deferred),
            (_, None) => self.play_at::<V, 3, 1>(random, open, None, deferred),
            (0, Some(seam)) => self.play_at::<V, 0, -1>(random, open, Some(seam), deferred),
            (_, Some(seam)) => self.play_at::<V, 3, 1>(random, open, Some(seam), deferred),
        }
    }

    #[inline(always)]
    fn play_at<V: Vector, const EDGE: usize, const SHIFT: isize>(
        &mut self,
        random: &RandomPlanes,
        open: OpenSides<&Mask>,
        seam: Option<&Seam>,
        deferred: &mut Deferred,
    ) {
        self.decide::<V, EDGE, SHIFT>(random, open, seam, deferred);
        self.deliver::<V, EDGE, SHIFT>(seam, deferred);
    }

    /// Plays the turns, and writes all columns of the region but the `EDGE` column, which lies
    /// `SHIFT` bits along. The changes to that column go to `deferred`.
    #[inline(always)]
    fn decide<V: Vector, const EDGE: usize, const SHIFT: isize>(
        &mut self,
        random: &RandomPlanes,
        open: OpenSides<&Mask>,
        seam: Option<&Seam>,
        deferred: &mut Deferred,
    ) {
        let (offsets, words) = (Offsets::new(self.phase.dither), self.words.min(BAND));
        for at in (0..words / V::LANES).map(|vector| vector * V::LANES) {
            let (mut regions, mut arrived) = ([[[V::splat(0); 4]; 4]; 2], [[V::splat(0); 2]; 2]);
            unrolled!(y in [0, 1, 2, 3] {
                unrolled!(x in [0, 1, 2, 3] {
                    unrolled!(n in [0, 1] {
                        let words = &self.planes[n][y][x][..];
                        regions[n][y][x] = match seam {
                            _ if x != EDGE => V::load(&words[PAD + at..]),
                            Some(seam) => seam.shifted(words, [PAD, at], SHIFT),
                            None => shifted(words, PAD + at, SHIFT),
                        };
                    });
                });
            });
            unrolled!(y in [0, 1] {
                unrolled!(x in [0, 1] {
                    arrived[y][x] = V::load(&self.planes[2][y + 1][x + 1][PAD + at..]);
                });
            });
            let mut bits = [V::splat(0); BITS];
            for (bit, plane) in bits.iter_mut().zip(&random.0) {
                *bit = V::load(&plane[at..]);
            }
            let (mut left, mut right) = ([V::splat(!0); 2], [V::splat(!0); 2]);
            let (above, below) = (load_both(open.above, at), load_both(open.below, at));
            if seam.is_none() {
                (left, right) = (load_both(open.left, at), load_both(open.right, at));
            }
            let sides = OpenSides { left, right, above, below };
            let turn = Turn::new(&regions, arrived, &sides, &bits, &offsets);

            let [low, high, arrived] = &mut self.planes;
            unrolled!(y in [0, 1, 2, 3] {
                (turn.rows[y] & turn.columns[EDGE]).store(&mut deferred.picked[y][2 * PAD + at..]);
                unrolled!(x in [0, 1, 2, 3] {
                    if x != EDGE {
                        let runs = [&mut low[y][x][PAD + at..], &mut high[y][x][PAD + at..], &mut arrived[y][x][PAD + at..]];
                        let cell = turn.apply(y, x, [V::load(runs[0]), V::load(runs[1]), V::load(runs[2])]);
                        unrolled!(n in [0, 1, 2] {
                            cell[n].store(runs[n]);
                        });
                    }
                });
            });
            unrolled!(n in [0, 1] {
                let flips = match seam {
                    Some(seam) => turn.flips[n] & V::load(&seam.blocks[at..]),
                    None => turn.flips[n],
                };
                flips.store(&mut deferred.flips[n][2 * PAD + at..]);
            });
        }
        for picked in &mut deferred.picked {
            V::splat(0).store(&mut picked[2 * PAD + words..]);
        }
    }

    /// Writes the `deferred` changes to the `EDGE` column.
    #[inline(always)]
    fn deliver<V: Vector, const EDGE: usize, const SHIFT: isize>(
        &mut self,
        seam: Option<&Seam>,
        deferred: &Deferred,
    ) {
        let (vectors, Deferred { picked, flips }) = (self.words.min(BAND) / V::LANES, deferred);
        let Some(seam) = seam else {
            // The shifted bits spill into one more vector, before the band or after it.
            let first = if SHIFT < 0 { PAD - V::LANES } else { PAD };
            for at in (0..vectors + 1).map(|vector| first + vector * V::LANES) {
                let flips_here =
                    [shifted(&flips[0], PAD + at, -SHIFT), shifted(&flips[1], PAD + at, -SHIFT)];
                unrolled!(y in [0, 1, 2, 3] {
                    self.write::<V>([y, EDGE, at], shifted(&picked[y], PAD + at, -SHIFT), flips_here);
                });
            }
            return;
        };
        for at in (0..vectors).map(|vector| vector * V::LANES) {
            let place = [2 * PAD, at];
            let flips_here =
                [seam.shifted(&flips[0], place, -SHIFT), seam.shifted(&flips[1], place, -SHIFT)];
            unrolled!(y in [0, 1, 2, 3] {
                let picked = V::load(&seam.blocks[at..]) & seam.shifted(&picked[y], place, -SHIFT);
                self.write::<V>([y, EDGE, PAD + at], picked, flips_here);
            });
        }
    }

    /// Flips the low and high bits of the `picked` cells of one row and column of the region,
    /// and marks the ones that were empty as arrived.
    #[inline(always)]
    fn write<V: Vector>(&mut self, [y, x, at]: [usize; 3], picked: V, flips: [V; 2]) {
        let [low, high, arrived] = &mut self.planes;
        let (low, high, arrived) =
            (&mut low[y][x][at..], &mut high[y][x][at..], &mut arrived[y][x][at..]);
        let (old_low, old_high) = (V::load(low), V::load(high));
        (old_low ^ (picked & flips[0])).store(low);
        (old_high ^ (picked & flips[1])).store(high);
        (V::load(arrived) | (picked & !(old_low | old_high))).store(arrived);
    }
}

/// Reorders four rows or columns from the order of the sublattices to that of a region, which
/// begins one cell before the quadrant's `corner`.
#[inline(always)]
fn rotated<T>([a, b, c, d]: [T; PERIOD], corner: usize) -> [T; PERIOD] {
    if corner == 0 { [d, a, b, c] } else { [b, c, d, a] }
}

#[inline(always)]
fn load_both<V: Vector>([first, second]: [&Mask; 2], at: usize) -> [V; 2] {
    [V::load(&first[at..]), V::load(&second[at..])]
}

/// Loads the vector at word `at`, with each bit replaced by the bit `shift` (-1 or 1) places after
/// it.
#[inline(always)]
fn shifted<V: Vector>(words: &[u64], at: usize, shift: isize) -> V {
    let here = V::load(&words[at..]);
    match shift {
        1 => here.shift_right(1) | V::load(&words[at + 1..]).shift_left(63),
        _ => here.shift_left(1) | V::load(&words[at - 1..]).shift_right(63),
    }
}
