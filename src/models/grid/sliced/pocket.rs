//! A table so small that a whole class of its cells fits one word, as the classic one does.
//!
//! Vectors would be nearly empty there, so a round is played on 16 plain words for each plane.

use super::pick::{Choice, Offsets};
use crate::geometry::Size;
use crate::lattice::noise::address;
use crate::lattice::{Class, PERIOD, Tile, Window};
use crate::models::grid::plan::{Phase, Plan};
use crate::models::grid::rule::DIRECTIONS;
use crate::simd::chacha::{self, BATCH};
use crate::simd::{Vector, Vectorized};

/// A class has at most 64 rows, and a block of random bits serves each.
const MOST_BLOCKS: usize = 64 * Class::COUNT;

/// Where a class's neighbours in one direction are.
#[derive(Clone, Copy)]
struct Side {
    class: usize,
    /// How far a neighbour's bit lies to the left of the gesture's.
    rotation: u32,
    /// The gestures that have a neighbour there.
    open: u64,
}

pub struct Pocket {
    /// Of a class. Its rows follow each other in the word.
    size: Size,
    sides: [[Side; 8]; Class::COUNT],
    /// Class by class, those of its rows' random blocks.
    addresses: Vec<u64>,
    random: Box<[[u64; MOST_BLOCKS]; 8]>,
}

impl Pocket {
    /// There is none for a window with ghosts, whose cells would not be at their own addresses.
    pub fn new(window: &Window) -> Option<Self> {
        let table = Some(window.size).filter(|&size| size == window.owned.size)?;
        let size =
            Some(table.in_units_of(Size::new(PERIOD, PERIOD))).filter(|own| own.cells() <= 64)?;
        let side = |class: Class, (dx, dy): (isize, isize)| {
            let (x, y) = (class.x as isize + dx, class.y as isize + dy);
            let bits = |cells: usize, first: isize, length: usize, step: usize| -> u64 {
                let is_inside =
                    |n: &usize| (0..length as isize).contains(&(first + (PERIOD * n) as isize));
                (0..cells).filter(is_inside).map(|n| 1 << (n * step)).sum()
            };
            let shift = x.div_euclid(4) + y.div_euclid(4) * size.width as isize;
            Side {
                class: Class::of(x.rem_euclid(4) as usize, y.rem_euclid(4) as usize).index(),
                rotation: shift.rem_euclid(64) as u32,
                open: bits(size.width, x, table.width, 1)
                    * bits(size.height, y, table.height, size.width),
            }
        };
        let rows = |class: Class| {
            (0..size.height).map(move |row| address(class.x, class.y + PERIOD * row))
        };
        let mut addresses = Vec::from_iter(Class::all().into_iter().flat_map(rows));
        addresses.resize(addresses.len().next_multiple_of(BATCH), 0);
        Some(Self {
            size,
            sides: Class::all().map(|class| DIRECTIONS.map(|direction| side(class, direction))),
            addresses,
            random: Box::new([[0; MOST_BLOCKS]; 8]),
        })
    }

    /// A class's word, from a word for each of its rows.
    #[inline(always)]
    fn packed(&self, rows: &[u64]) -> u64 {
        let (Size { width, height }, mut word) = (self.size, 0);
        for (row, bits) in rows[..height].iter().enumerate() {
            word |= (bits & !0 >> (64 - width)) << (row * width);
        }
        word
    }

    #[inline(always)]
    fn play(&self, phase: Phase, [low, high, arrived]: &mut [[u64; Class::COUNT]; 3]) {
        let (own, sides) = (phase.class.index(), &self.sides[phase.class.index()]);
        let [mut lows, mut highs, mut available, mut random] = [[0; 8]; 4];
        for (d, &Side { class, rotation, open }) in sides.iter().enumerate() {
            lows[d] = low[class % 16].rotate_right(rotation);
            highs[d] = high[class % 16].rotate_right(rotation);
            available[d] = ((lows[d] ^ low[own]) | (highs[d] ^ high[own])) & open;
            random[d] = self.packed(&self.random[d][own * self.size.height..]);
        }
        let mut choice = Choice::new(&available, &random, &Offsets::new(phase));
        choice.possible &= (low[own] | high[own]) & !arrived[own];
        let (moved, result) = choice.outcome([low[own], high[own]], &lows, &highs);
        (low[own], high[own]) = (result[0] & !moved, result[1] & !moved);
        for (d, &Side { class, rotation, .. }) in sides.iter().enumerate() {
            let (picked, class) = (choice.is(d).rotate_left(rotation), class % 16);
            arrived[class] |= picked & !(low[class] | high[class]);
            low[class] = picked.select(result[0].rotate_left(rotation), low[class]);
            high[class] = picked.select(result[1].rotate_left(rotation), high[class]);
        }
    }
}

pub struct Round<'a> {
    pub pocket: &'a mut Pocket,
    pub tile: &'a mut Tile,
    pub plan: &'a Plan,
}

impl Vectorized for Round<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { pocket, tile: Tile { planes, layout, .. }, plan } = self;
        chacha::blocks::<V, MOST_BLOCKS>(plan.noise, &pocket.addresses, &mut pocket.random);
        let (mut words, Size { width, height }) = ([[0; Class::COUNT]; 3], pocket.size);
        for (words, plane) in words.iter_mut().zip(&*planes) {
            for (word, class) in words.iter_mut().zip(Class::all()) {
                *word = pocket.packed(&plane[layout.start(class)..]);
            }
        }
        for phase in plan.phases {
            pocket.play(phase, &mut words);
        }
        for (words, plane) in words.iter().zip(planes) {
            for (word, class) in words.iter().zip(Class::all()) {
                for (row, bits) in plane[layout.start(class)..][..height].iter_mut().enumerate() {
                    *bits = word >> (row * width) & !0 >> (64 - width);
                }
            }
        }
    }
}
