//! The ticks of one block in one slice of time.
//!
//! Their number is Poisson, and they come in order of time. Given their number, the times of a
//! Poisson process are sums of exponential gaps, scaled so that one more gap would end the slice.
//!
//! A tick has 16 random bits for each [`Field`]. The generator gives a word for each field
//! and place, so a place serves four ticks, and a batch with one salt has [`PLACES`] places. A
//! coordinate is exactly uniform, by Lemire's rejection: a tick that is rejected does nothing, and
//! the block draws correspondingly more.

use std::sync::LazyLock;

use super::outcomes::NUMBER_BITS;
use crate::geometry::{Geometry, Size};
use crate::random::{Draws, Purpose, Stream};
use crate::simd::Vector;
use crate::simd::mix::{self, PlaceDraws};

pub const PLACES: usize = 64;
pub const BATCH: usize = 4 * PLACES;

/// The input of the generator for each place of a batch, beside the salt.
static ADDRESSES: LazyLock<[u64; PLACES]> =
    LazyLock::new(|| std::array::from_fn(|place| mix::place(place as u64)));

/// A batch's gaps are summed in this many lanes at once, each of which has consecutive ticks.
pub const GAP_LANES: usize = 16;

/// The number of each of a place's draws. The draws 4 to 7 complete the ticks' words.
#[derive(Clone, Copy)]
pub enum Field {
    Column,
    Row,
    /// The high byte begins the word that picks the event. On a square lattice, the lowest bits pick
    /// the neighbour.
    Event,
    Gap,
    /// This and the next are not drawn on a square lattice.
    Layer = 8,
    Direction,
}

/// The number of fields that every tick has.
const FIELDS: usize = 4;

/// What the ticks of one block choose among.
#[derive(Clone, Copy)]
pub struct Choices {
    /// The numbers of columns, rows, layers and directions.
    counts: [u16; 4],
    /// For each of those, the `least` of [`coordinate`].
    least: [u16; 4],
    pub is_square: bool,
}

impl Choices {
    /// For a block of this `size`.
    pub fn new(geometry: Geometry, Size { width, height, depth }: Size) -> Self {
        let counts = [width, height, depth, geometry.directions()];
        let least = counts.map(|count| (65536 % count) as u16);
        Self { counts: counts.map(|count| count as u16), least, is_square: geometry.is_square() }
    }

    /// The mean number of ticks that the block draws in a `slice`, rejected ones included.
    pub fn drawn_in<T>(self, slice: Slice<T>) -> f64 {
        let [x, y, z, direction] =
            self.counts.map(|count| 65536.0 / (65536 / u32::from(count)) as f64);
        slice.ticks * x * y * z * direction / f64::from(self.counts[3])
    }

    /// The column, the row, the layer and the direction of a tick whose fields are given by `bits`,
    /// and whether the tick stands. `is_square` is its own, given where the compiler can see it.
    #[inline(always)]
    pub fn of_tick(self, is_square: bool, bits: impl Fn(Field) -> u16) -> ([u16; 4], bool) {
        let draw = |field, n: usize| coordinate(bits(field), self.counts[n], self.least[n]);
        let ((x, has_x), (y, has_y)) = (draw(Field::Column, 0), draw(Field::Row, 1));
        let ((z, has_z), (direction, has_direction)) = match is_square {
            true => ((0, true), (bits(Field::Event) & (self.counts[3] - 1), true)),
            false => (draw(Field::Layer, 2), draw(Field::Direction, 3)),
        };
        ([x, y, z, direction], has_x & has_y & has_z & has_direction)
    }
}

/// One slice of time.
#[derive(Clone, Copy)]
pub struct Slice<Outcomes> {
    /// What tells the outcome of a tick.
    pub outcomes: Outcomes,
    /// The mean number of ticks of a site.
    pub ticks: f64,
    /// The random word that makes its draws differ from those of all other slices.
    pub key: u64,
}

impl<Outcomes> Slice<Outcomes> {
    pub fn with<Others>(self, outcomes: Others) -> Slice<Others> {
        Slice { outcomes, ticks: self.ticks, key: self.key }
    }

    /// The stream of the block with this `number`. It holds the number of ticks, a salt for each
    /// batch, and the gap that ends the slice.
    pub fn draws(self, number: u64) -> Draws {
        Stream::new(self.key, Purpose::BlockTicks, number).draws()
    }
}

/// The salt and the number of ticks of each batch, if there are `mean` ticks on average and a full
/// batch has `most`.
pub fn batches(draws: &mut Draws, mean: f64, most: usize) -> impl Iterator<Item = (u64, usize)> {
    let count = draws.poisson(mean) as usize;
    (0..count).step_by(most).map(move |done| (draws.word(), most.min(count - done)))
}

/// The random words of one batch, for each field and place.
#[derive(Clone)]
pub struct Words(pub [[u64; PLACES]; FIELDS + 2]);

impl Words {
    pub const ZEROS: Self = Self([[0; PLACES]; FIELDS + 2]);

    /// Draws the fields that every tick has.
    #[inline(always)]
    pub fn draw<V: Vector>(&mut self, salt: u64) {
        self.draw_from::<V, FIELDS>(Field::Column, salt);
    }

    /// Draws the fields that ticks with these `choices` need.
    #[inline(always)]
    pub fn draw_for<V: Vector>(&mut self, choices: Choices, salt: u64) {
        self.draw::<V>(salt);
        if !choices.is_square {
            self.draw_from::<V, 2>(Field::Layer, salt);
        }
    }

    #[inline(always)]
    fn draw_from<V: Vector, const COUNT: usize>(&mut self, first: Field, salt: u64) {
        let addresses = &*ADDRESSES;
        for place in (0..PLACES / V::LANES).map(|vector| vector * V::LANES) {
            let words =
                PlaceDraws::new(V::load(&addresses[place..]), salt).words::<COUNT>(first as usize);
            for (word, stored) in words.into_iter().zip(&mut self.0[Self::row(first)..]) {
                word.store(&mut stored[place..]);
            }
        }
    }

    #[inline(always)]
    fn row(field: Field) -> usize {
        (field as usize).checked_sub(FIELDS).unwrap_or(field as usize)
    }

    /// A `field` of every tick.
    #[inline(always)]
    pub fn field(&self, field: Field) -> &[u16; BATCH] {
        bytemuck::cast_ref(&self.0[Self::row(field)])
    }
}

/// A `field` of one `tick` of a batch. This is the definition that [`Words`] must match.
pub fn field(salt: u64, field: Field, tick: usize) -> u16 {
    let word = PlaceDraws::new(ADDRESSES[tick / 4], salt).word(field as usize);
    (word >> (16 * (tick % 4))) as u16
}

/// The word that picks the event of a `tick`, which has this [`Field::Event`]. The bits below its
/// uniform number are 0.
#[inline]
pub fn event_word(salt: u64, tick: usize, event: u16) -> u64 {
    let rest = PlaceDraws::new(ADDRESSES[tick / 4 % PLACES], salt).word(FIELDS + tick % 4);
    (u64::from(event >> 8) << 56 | rest >> 8) & !0 << (64 - NUMBER_BITS)
}

/// Maps random `bits` to a coordinate below `side`, and says whether the draw stands. It does not
/// if the product's low half is below `least`, which is 2^16 modulo the side.
#[inline(always)]
pub fn coordinate(bits: u16, side: u16, least: u16) -> (u16, bool) {
    (((u32::from(bits) * u32::from(side)) >> 16) as u16, bits.wrapping_mul(side) >= least)
}

/// The tick of a batch whose [`Field::Gap`] is the gap before this `tick`.
#[inline(always)]
pub fn gap_source(tick: usize) -> usize {
    const PER_LANE: usize = BATCH / GAP_LANES;
    tick % PER_LANE * GAP_LANES + tick / PER_LANE % GAP_LANES
}

/// An exponential gap: minus 4096 times the binary logarithm of the uniform number that these `bits`
/// stand for. It is rounded to a whole number, so that gaps can be added in any order. It is at
/// least 1, so that no two ticks of a block have the same time, even among a torus's images.
///
/// The gaps decide only how the ticks of two blocks interleave, and are right to 1e-4 of their mean.
#[inline(always)]
pub fn gap(bits: u16) -> u32 {
    /// A fit of (log2(1 + f) - f) / (f (1 - f)) for f from 0 to 1, with the lowest power first.
    const FIT: [f32; 4] = [0.441_740_3, -0.266_029_9, 0.146_314_34, -0.044_004_69];
    const MANTISSA: u32 = (1 << 23) - 1;
    let odd = ((2 * i32::from(bits) + 1) as f32).to_bits();
    let fraction = f32::from_bits(odd & MANTISSA | 1f32.to_bits()) - 1.0;
    let fit = FIT[0] + fraction * (FIT[1] + fraction * (FIT[2] + fraction * FIT[3]));
    // From 2048 on, a float counts in units of 1/4096.
    let part = (2048.0 + (1.0 - fraction) * (1.0 - fraction * fit)).to_bits() & MANTISSA;
    (127u32 + 16).wrapping_sub(odd >> 23).wrapping_mul(4096).wrapping_add(part).max(1)
}

/// Sorts the ticks of one block among those of all others: by time, and then by block.
pub struct Order {
    /// Scales a sum of gaps to a time below 2^32.
    scale: f64,
    block: u32,
}

impl Order {
    /// `gaps` is the sum of the gaps before all the ticks that the `block` has taken from its `draws`.
    pub fn new(block: u64, gaps: u64, draws: &mut Draws) -> Self {
        let whole = gaps + u64::from(gap(draws.word() as u16)) + 1;
        Self { scale: f64::from(u32::MAX) / whole as f64, block: block as u32 }
    }

    /// The key of a tick, given the sum of the `gaps` before it.
    #[inline]
    pub fn key(&self, gaps: u64) -> u64 {
        u64::from((gaps as i64 as f64 * self.scale) as u32) << 32 | u64::from(self.block)
    }
}

/// The running sums of a batch's gaps.
pub struct GapSums {
    /// The sums within each lane, at the place of the tick's [`gap_source`].
    within: [u32; BATCH],
    /// For each lane, the sum of the lanes before it.
    before: [u32; GAP_LANES],
}

impl GapSums {
    #[inline(always)]
    pub fn of(words: &Words) -> Self {
        let (mut within, mut sums) = ([0; BATCH], [0u32; GAP_LANES]);
        for (sum, &bits) in within.iter_mut().zip(words.field(Field::Gap)) {
            *sum = gap(bits);
        }
        for row in within.as_chunks_mut::<GAP_LANES>().0 {
            sums.iter_mut().zip(&*row).for_each(|(sum, &gap)| *sum = sum.wrapping_add(gap));
            *row = sums;
        }
        let mut before = [0; GAP_LANES];
        (1..GAP_LANES).for_each(|lane| before[lane] = before[lane - 1] + sums[lane - 1]);
        Self { within, before }
    }

    /// The sum of all the batch's gaps before this `tick`.
    #[inline(always)]
    pub fn up_to(&self, tick: usize) -> u64 {
        let source = gap_source(tick);
        (self.before[source % GAP_LANES] + self.within[source]).into()
    }
}
