//! The war game's kernel, by multi-spin coding: one vector operation plays up to 512 gestures.
//!
//! # The plain algorithm
//!
//! `reference.rs` has it in full. In each of the 16 phases, every block of 4x4 cells does this:
//!
//! 1. Draw one cell of the phase's quadrant. Stop if it is empty, or if its gesture has moved there
//!    in this round.
//! 2. Count the `n` neighbours that are empty or hold another species, and take the one with the
//!    index `floor((n r + d) / 256)`. Here `r` is a random byte, and `d` the dither in `0..n`.
//! 3. Move into that cell if it is empty. Otherwise give both cells the winner's species.
//!
//! The kernel writes these steps as a Boolean circuit, and evaluates it on a bit of each of many
//! blocks at once.
//!
//! # The layout of the data
//!
//! A cell has a bit in each of three planes: `low` and `high` for its species, and `arrived`, which
//! marks a cell that a gesture has moved into. A plane stores its 16 sublattices (x mod 4, y mod 4)
//! apart, so a word holds the same cell of 64 blocks in a row. A *band* is a run of at most
//! [`BAND`] words of each sublattice, and a *region* is the 4x4 cells in and around a quadrant.
//!
//! | Module | Job |
//! |---|---|
//! | [`wavefront`] | orders the bands and phases so that the work stays in cache |
//! | [`band`] | loads the regions of one band for one phase, and stores the results |
//! | [`turn`], [`pick`] | the rule as a circuit, and its choice of a neighbour |
//! | [`random_bits`] | draws the blocks' random bits for a band |
//! | [`walls`], [`seam`] | hide the cells beyond the window, or join the ends of its rows |
//! | [`single_word`] | plays a table of at most 64 blocks without vectors |

mod band;
mod pick;
mod random_bits;
mod seam;
mod single_word;
mod turn;
mod walls;
mod wavefront;

use self::band::{Band, Deferred};
use self::random_bits::{RandomBits, WORD_UNIT};
use self::seam::Seam;
pub use self::seam::WIDEST as WIDEST_JOINED;
use self::single_word::SingleWordKernel;
use self::walls::Walls;
use self::wavefront::Wavefront;
use super::draws::RandomPlanes;
use super::plan::PhasePlan;
use crate::lattice::{BAND, PERIOD, Stage, Sublattice, Tile, Window};
use crate::simd::{Isa, Vector, Vectorized};

/// The kernel for one window, with its masks and its scratch space.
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

    /// The memory that grows with the window: the walls' masks, which are as long as a row, and the
    /// addresses of the random bits.
    pub fn bytes(window: &Window) -> u64 {
        3 * 8 * window.layout().pitch as u64 + RandomBits::bytes(window)
    }

    /// Plays one `stage` of the phases of `plan`, and calls `meanwhile` between bands. In the end the
    /// cells near the window's edges are out of date, until a halo exchange refreshes them.
    pub fn play(
        &mut self,
        [tile, arrived]: [&mut Tile; 2],
        plan: &PhasePlan,
        stage: Stage,
        meanwhile: &mut dyn FnMut(),
    ) {
        if self.single_word.is_some() {
            return self.isa.run(SingleWord { kernel: self, tile, arrived, plan });
        }
        let unit = self.seam.as_ref().map_or(WORD_UNIT, |seam| seam.unit);
        for wavefront in Wavefront::of_stage(&tile.window, plan, unit, stage) {
            self.isa.run(Phases { kernel: self, tile, arrived, plan, wavefront, meanwhile });
        }
    }
}

/// A round on a table of one word, which has no other rank to wait for.
struct SingleWord<'a> {
    kernel: &'a mut MultispinKernel,
    tile: &'a mut Tile,
    arrived: &'a mut Tile,
    plan: &'a PhasePlan,
}

impl Vectorized for SingleWord<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { kernel: MultispinKernel { single_word, random, .. }, tile, arrived, plan } =
            self;
        let [low, high] = &mut tile.planes[..] else { unreachable!("three species, two planes") };
        let single_word = single_word.as_mut().expect("the table has one word");
        single_word.play::<V>([low, high, &mut arrived.planes[0]], &tile.layout, plan, random);
    }
}

/// One wavefront of [`MultispinKernel::play`], as work for any vector type.
struct Phases<'a> {
    kernel: &'a mut MultispinKernel,
    tile: &'a mut Tile,
    arrived: &'a mut Tile,
    plan: &'a PhasePlan,
    wavefront: Wavefront,
    meanwhile: &'a mut dyn FnMut(),
}

impl Vectorized for Phases<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { kernel, tile, arrived, plan, wavefront, meanwhile } = self;
        let MultispinKernel { random_bits, walls, seam, random, deferred, .. } = kernel;
        let [low, high] = &mut tile.planes[..] else { unreachable!("three species, two planes") };
        let arrived = &mut arrived.planes[0];
        for tick in wavefront.ticks() {
            meanwhile();
            for (number, &phase) in plan.phases.iter().enumerate() {
                // A large tile is read in more streams than a processor prefetches by itself. So
                // each phase prefetches one sublattice's share of the words that the next tick
                // touches first.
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
                let mut band = Band::new([low, high, arrived], &tile.layout, phase, words);
                band.play::<V>(random, open, seam.as_deref(), deferred);
            }
        }
    }
}
