//! A schedule with a known fault, which shows that the checks of fluctuations can fail.
//!
//! It simulates the May-Leonard model with selection, reproduction and exchange at the rate 1. It is
//! random sequential updating, except that a whole pass of attempts shares one random event and one
//! random direction. Every rate is right on average, but the noise of those choices is shared by the
//! whole lattice, and so does not average out with its size.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rps_hpc::{EcologyParameters, Simulation};

use crate::ecology_figures::SquareWorld;
use crate::support::read;

/// The passes of a generation. Together they make three attempts for each cell.
const PASSES: usize = 12;

pub struct SharedNoise {
    side: usize,
    cells: Vec<u8>,
    random: ChaCha8Rng,
}

impl SharedNoise {
    /// A torus with the ecology's random start. `side` is a power of two.
    pub fn new(side: usize, seed: u64) -> Self {
        let start = Simulation::new(read::<EcologyParameters>(&format!("size={side}")), seed);
        let cells = start.unwrap().cells().unwrap();
        Self { side, cells, random: ChaCha8Rng::seed_from_u64(seed) }
    }

    fn pass(&mut self) {
        let Self { side, ref mut cells, ref mut random } = *self;
        let (event, direction) = (random.next_u32() % 3, random.next_u32() as usize % 4);
        let (dx, dy) = [(1, 0), (side - 1, 0), (0, 1), (0, side - 1)][direction];
        let wrapped = |coordinate: usize| coordinate & (side - 1);
        for _ in 0..3 * cells.len() / PASSES {
            let place = random.next_u32() as usize;
            let (x, y) = (wrapped(place), wrapped(place >> 16));
            let (site, neighbour) = (y * side + x, wrapped(y + dy) * side + wrapped(x + dx));
            let (actor, target) = (cells[site], cells[neighbour]);
            match event {
                0 if target != 0 && actor == target % 3 + 1 => cells[neighbour] = 0,
                1 if target == 0 => cells[neighbour] = actor,
                2 => cells.swap(site, neighbour),
                _ => {}
            }
        }
    }
}

impl SquareWorld for SharedNoise {
    fn advance(&mut self, generations: u64) {
        (0..generations as usize * PASSES).for_each(|_| self.pass());
    }

    fn counts(&self) -> Vec<u64> {
        let count = |species| self.cells.iter().filter(|&&cell| cell == species).count() as u64;
        (1..=3).map(count).collect()
    }

    fn cells(&self) -> Vec<u8> {
        self.cells.clone()
    }
}
