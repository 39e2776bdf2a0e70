//! The war game's kernel, by multi-spin coding: one vector operation plays up to 512 gestures.
//!
//! In plain form (`reference.rs`), a phase is: each block draws a cell of the phase's quadrant, and a
//! gesture there that has not yet moved picks a neighbour and plays `rule::play_turn`.
//!
//! Layout: a cell is one bit in each of two planes, and a third marks the cells that were moved
//! into. A plane stores its sublattices (x mod 4, y mod 4) apart, so a bit stands for a block.
//!
//! [`wavefront`] orders the work so that it stays in cache, and [`band`] plays one piece of it. [`turn`]
//! is the rule as a circuit, with [`pick`] choosing each gesture's neighbour and [`walls`] masking
//! those outside the window, or [`seam`] joining the ends of its rows. The smallest tables are played by [`single_word`] instead.

mod band;
mod pick;
mod random_bits;
mod seam;
mod single_word;
mod turn;
mod walls;
mod wavefront;

use self::band::{Band, Deferred};
use self::random_bits::{RandomBits, RandomPlanes, WORD_UNIT};
use self::seam::Seam;
pub use self::seam::WIDEST as WIDEST_JOINED;
use self::single_word::SingleWordKernel;
use self::walls::Walls;
use self::wavefront::Wavefront;
use super::plan::Plan;
use crate::lattice::{BAND, PERIOD, Sublattice, Tile, Window};
use crate::simd::{Isa, Vector, Vectorized};

#[derive(Clone)]
pub struct MultispinKernel {
    pub isa: Isa,
    single_word: Option<SingleWordKernel>,
    random_bits: RandomBits,
    walls: Walls,
    seam: Option<Box<Seam>>,
    random: Box<RandomPlanes>,
    deferred: Box<Deferred>,
}

impl MultispinKernel {
    pub fn new(window: Window, isa: Isa) -> Self {
        Self {
            isa,
            single_word: SingleWordKernel::new(&window),
            random_bits: RandomBits::new(window),
            walls: Walls::new(window.size),
            seam: Seam::of(&window).map(Box::new),
            random: Box::new(RandomPlanes([[0; _]; _])),
            deferred: Box::new(Deferred::new()),
        }
    }

    /// The walls' masks, which are as long as a row, and the addresses of the random bits.
    pub fn bytes(window: &Window) -> u64 {
        3 * 8 * window.layout().pitch as u64 + RandomBits::bytes(window)
    }

    /// Leaves the edges of the window in need of refreshing.
    pub fn play(&mut self, tile: &mut Tile, arrived: &mut Tile, plan: &Plan) {
        self.isa.run(Phases { kernel: self, tile, arrived, plan });
    }
}

struct Phases<'a> {
    kernel: &'a mut MultispinKernel,
    tile: &'a mut Tile,
    arrived: &'a mut Tile,
    plan: &'a Plan,
}

impl Vectorized for Phases<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { kernel, tile, arrived, plan } = self;
        let MultispinKernel { single_word, random_bits, walls, seam, random, deferred, .. } =
            kernel;
        let [low, high] = &mut tile.planes[..] else { unreachable!("three species, two planes") };
        let arrived = &mut arrived.planes[0];
        if let Some(single_word) = single_word {
            return single_word.play::<V>([low, high, arrived], &tile.layout, plan, random);
        }
        let wavefront =
            Wavefront::new(&tile.window, plan, seam.as_ref().map_or(WORD_UNIT, |seam| seam.unit));
        for tick in wavefront.ticks() {
            for (number, &phase) in plan.phases.iter().enumerate() {
                // A large tile is read in more streams than a processor follows by itself, so each
                // phase asks for one sublattice's share of what the next tick touches first.
                let ahead =
                    tile.layout.words(Sublattice::of(number, number / PERIOD), 0..tile.layout.rows);
                let ahead = (ahead.start + (tick + 1) * wavefront.band + tile.layout.pitch
                    ..ahead.end)
                    .step_by(8);
                for word in ahead.take(BAND / 8) {
                    for plane in [&*low, &*high, &*arrived] {
                        V::prefetch(&bytemuck::bytes_of(&plane[word])[0]);
                    }
                }
                let words = wavefront.words(number, tick);
                if words.is_empty() {
                    continue;
                }
                random_bits.fill::<V>(phase.draws, words.clone(), random);
                let open = walls.open_sides(phase.corner, words.start);
                Band::new([low, high, arrived], &tile.layout, phase, words).play::<V>(
                    random,
                    open,
                    seam.as_deref(),
                    deferred,
                );
            }
        }
    }
}
