//! The exact schedule: random sequential updating, on one rank.
//!
//! ```text
//! repeat sites * R times, where R is the exchange rate plus a bound on a site's reactions:
//!     draw a site, one of its neighbours, and a uniform number       attempts.rs
//!     let the number choose an event, with the chance rate / R       outcomes.rs
//!     if the two cells have the event's states, apply it
//! ```
//!
//! Layout: one byte for each cell, row by row.

mod attempts;
mod outcomes;

use ndarray::{Array2, ArrayView2, s};

use self::attempts::Attempts;
use self::outcomes::{OutcomeTable, WALL};
use super::long_steps::{ATTEMPTS_A_SECOND, BATCHES_BETWEEN_POLLS, LongSteps};
use super::process::{CurrentTables, Process};
use super::site_sampler::SiteSampler;
use super::solver::{Solver, System, check_distinct_neighbours};
use crate::error::{Result, refuse};
use crate::geometry::{Geometry, Neighbours};
use crate::lattice::DenseLattice;
use crate::parallel::Comm;
use crate::random::{Purpose, Stream};
use crate::simd::{Isa, Kernel};
use crate::world::{Model, Piece, Snapshot};

pub struct ExactSolver;

impl Solver for ExactSolver {
    /// The attempts are applied one at a time, so there is no vector kernel to choose.
    fn kernel(&self, _: Kernel) -> Kernel {
        Kernel::Reference
    }

    fn check_geometry(&self, geometry: Geometry, _: usize) -> Result<()> {
        check_distinct_neighbours(geometry)
    }

    fn check_ranks(&self, ranks: usize) -> Result<()> {
        if ranks > 1 {
            refuse!(
                "`schedule` exact updates one cell at a time, so it runs on one rank, not {ranks}; \
                 start it without a launcher, or use `schedule` parallel"
            );
        }
        Ok(())
    }

    fn remark(&self, system: &System) -> Option<&'static str> {
        let is_well_mixed = system.geometry.neighbours == Neighbours::All;
        is_well_mixed.then_some("; well mixed, so the schedule is exact")
    }

    /// A site has a byte for its state, and another for its class if there is a habitat.
    fn memory(&self, system: &System, _: usize, _: usize) -> u64 {
        (system.geometry.sites() * system.process.classes.min(2)) as u64
    }

    fn empty(&self, system: &System, seed: u64, _: &Comm) -> Box<dyn Model> {
        Box::new(ExactModel::new(system, seed))
    }
}

#[derive(Clone)]
struct ExactModel {
    attempts: Box<Attempts>,
    seed: u64,
    exchange: f64,
    tables: CurrentTables,
    outcomes: OutcomeTable,
    cells: DenseLattice,
    /// The habitat class of each site, from 0. It is empty unless a rate depends on the class.
    habitat: Array2<u8>,
    long_steps: LongSteps,
}

impl ExactModel {
    fn new(System { process, geometry, .. }: &System, seed: u64) -> Self {
        let Process { exchange, classes, .. } = *process;
        let (tables, cells) =
            (CurrentTables::new(process), DenseLattice::empty(geometry.lattice.size));
        let habitat = Array2::zeros(if classes > 1 { cells.0.dim() } else { (0, 0) });
        let attempts = Box::new(Attempts::new(SiteSampler::new(*geometry), Isa::widest()));
        let outcomes = OutcomeTable::new(&tables, exchange);
        let long_steps = LongSteps::new(cells.0.len() as f64 * outcomes.rate / ATTEMPTS_A_SECOND);
        Self { attempts, seed, exchange, tables, outcomes, cells, habitat, long_steps }
    }
}

/// Applies the first `count` of the `attempts`. `class` gives the habitat class of a site.
#[inline(never)]
fn apply(
    attempts: &Attempts,
    count: usize,
    outcomes: &OutcomeTable,
    class: impl Fn(usize) -> u8,
    cells: &mut [u8],
) {
    let Attempts { sites, others, words, .. } = attempts;
    for ((&site, &other), &word) in sites[..count].iter().zip(others).zip(words) {
        let (site, other) = (site as usize, other as usize);
        let pair = [cells[site], cells.get(other).copied().unwrap_or(WALL)];
        let after = outcomes.of(class(site), pair, word);
        cells[site] = after[0];
        if let Some(cell) = cells.get_mut(other) {
            *cell = after[1];
        }
    }
}

impl Model for ExactModel {
    fn advance_unless(&mut self, generation: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let is_long = self.long_steps.wants_copy(self.cells.0.len() as u64, &Comm::single());
        let mut before = is_long.then(|| self.cells.clone());
        if self.tables.update(generation) {
            self.outcomes = OutcomeTable::new(&self.tables, self.exchange);
        }
        let cells = self.cells.0.as_slice_mut().expect("it is contiguous");
        let habitat = self.habitat.as_slice().expect("it is contiguous");
        let stream = Stream::new(self.seed, Purpose::EcologyExact, generation);
        let mut draws = stream.draws();
        // Rounded at random, so that the clock is right on average and nothing is carried over.
        let mut left = (cells.len() as f64 * self.outcomes.rate + draws.fraction()) as u64;
        let mut position = draws.position();
        for batch in 1.. {
            if left == 0 {
                break;
            }
            if let Some(before) =
                before.take_if(|_| batch % BATCHES_BETWEEN_POLLS == 0 && must_stop())
            {
                self.cells = before;
                return false;
            }
            let count = self.attempts.draw(stream, &mut position, left, cells);
            match habitat {
                [] => apply(&self.attempts, count, &self.outcomes, |_| 0, cells),
                _ => apply(&self.attempts, count, &self.outcomes, |site| habitat[site], cells),
            }
            left -= count as u64;
        }
        true
    }

    fn count(&self, counts: &mut [u64]) {
        self.cells.count(counts);
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Lattice(&self.cells)
    }

    fn place(&mut self, piece: Piece) {
        self.cells.place(piece);
    }

    fn place_habitat(&mut self, x: usize, y: usize, classes: ArrayView2<u8>) {
        if !self.habitat.is_empty() {
            let mut part =
                self.habitat.slice_mut(s![y..y + classes.nrows(), x..x + classes.ncols()]);
            part.zip_mut_with(&classes, |stored, class| *stored = class - 1);
        }
    }
}
