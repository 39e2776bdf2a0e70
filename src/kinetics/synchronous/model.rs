//! One rank's tile under synchronous updating, with its old cells and its new ones.

use super::kernel::{PieceKernel, Scratch, Step, piece_of};
use crate::error::{Error, Result};
use crate::geometry::{Adjacency, Region};
use crate::kinetics::System;
use crate::kinetics::exact::{Blocks, Classes, Frame, Halo, Stencil, Window};
use crate::kinetics::plans::Plans;
use crate::parallel::Comm;
use crate::random::{Purpose, Stream};
use crate::simd::Kernel;
use crate::world::{Model, Piece, Snapshot};

/// The ranks ask whether to stop after about as much work as this many ticks of pair rules each.
const CELLS_BETWEEN_POLLS: f64 = 2e8;

#[derive(Clone)]
pub struct SynchronousModel {
    seed: u64,
    comm: Comm,
    kernel: Kernel,
    plans: Plans,
    blocks: Blocks,
    adjacency: Adjacency,
    stencil: Stencil,
    cells: Window,
    /// Room for the cells after a step. A step that is not finished thus changes nothing.
    next: Window,
    classes: Classes,
    halo: Halo,
    scratch: Scratch,
    /// The invalid probability that the last step has met.
    fault: Option<Error>,
}

fn frame_of(blocks: Blocks, rank: usize, ranks: usize) -> Frame {
    Frame { owned: blocks.decomposition(ranks).region(rank), margins: blocks.border() }
}

impl SynchronousModel {
    /// An empty world.
    pub fn new(system: &System, seed: u64, comm: &Comm) -> Self {
        let (blocks, adjacency) = (Blocks::of(system), system.adjacency(seed));
        let frame = frame_of(blocks, comm.rank(), comm.size());
        Self {
            seed,
            comm: comm.clone(),
            kernel: system.kernel,
            plans: Plans::on(&system.process, &adjacency).expect("a synchronous process has plans"),
            blocks,
            adjacency,
            stencil: Stencil::new(blocks, frame),
            cells: Window::empty(frame),
            next: Window::empty(frame),
            classes: Classes::new(&system.process, frame),
            halo: Halo::new(blocks, frame, comm),
            scratch: Scratch::new(),
            fault: None,
        }
    }

    /// The memory that `rank` needs.
    pub fn bytes(system: &System, rank: usize, ranks: usize) -> u64 {
        let windows = 2 + u64::from(system.process.classes > 1);
        windows * frame_of(Blocks::of(system), rank, ranks).size().cells() as u64
    }

    /// The number of sites of each kind in the whole world, if the rules need that.
    ///
    /// # Collective
    fn tally(&self) -> Vec<u64> {
        let rules = &self.plans.latest.rules;
        if !rules.needs_tally {
            return Vec::new();
        }
        let mut tally = self.cells.tally(self.classes.bytes(), rules.kinds());
        self.comm.all_reduce(&mut tally);
        tally
    }

    /// Writes the cells after a `step` to the next window. Returns false if it `must_stop` before
    /// the end.
    ///
    /// # Collective
    fn simulate(&mut self, step: u64, must_stop: &mut dyn FnMut() -> bool) -> Result<bool> {
        self.halo.exchange(&mut self.cells, &[], &self.comm);
        self.classes.fill_margins(&mut self.halo, &self.comm);
        let tally = &self.tally();
        let plan = self.plans.at((step - 1) as f64, tally)?;
        self.scratch.prepare(plan, self.cells.frame);
        let key = Stream::new(self.seed, Purpose::SynchronousKeys, step).draws().word();
        let (cells, classes) = (&self.cells, self.classes.bytes());
        let (adjacency, steps) = (&self.adjacency, &self.stencil.steps[..]);
        let step = Step { plan, tally, key, cells, classes, adjacency, steps };

        let pieces = Vec::from_iter(cells.frame.owned.pieces(piece_of(cells.frame)));
        let work = plan.cost * self.blocks.geometry.cells() as f64 / self.comm.size() as f64;
        let (parts, mut result) = ((work / CELLS_BETWEEN_POLLS).ceil() as usize, Ok(true));
        for part in 0..parts {
            if part > 0 && must_stop() {
                return Ok(false);
            }
            for &piece in &pieces[part * pieces.len() / parts..(part + 1) * pieces.len() / parts] {
                let (next, scratch) = (&mut self.next, &mut self.scratch);
                result = result.and(match self.kernel {
                    Kernel::Vector(isa) => {
                        isa.run(PieceKernel { step, piece, next, scratch }).map(|()| true)
                    }
                    Kernel::Reference => step.simulate_plainly(piece, next).map(|()| true),
                });
            }
        }
        if plan.may_fail { self.comm.agree(result) } else { result }
    }
}

impl Model for SynchronousModel {
    fn advance_unless(&mut self, step: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let result = self.simulate(step, must_stop);
        let is_whole = result == Ok(true);
        self.fault = result.err();
        if is_whole {
            std::mem::swap(&mut self.cells, &mut self.next);
        }
        is_whole
    }

    fn fault(&self) -> Option<&Error> {
        self.fault.as_ref()
    }

    fn count(&self, counts: &mut [u64]) {
        counts.fill(0);
        self.cells.add_counts(self.cells.frame.owned, counts);
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Lattice(&self.cells)
    }

    fn place(&mut self, piece: Piece) {
        let (region, states) = piece.sites();
        self.cells.write(region, states);
    }

    fn place_habitat(&mut self, region: Region, classes: &[u8]) {
        self.cells.write_gaps(region, classes);
        self.classes.write(region, classes);
    }

    fn class_at(&self, place: [usize; 3]) -> u8 {
        self.classes.at(place).unwrap_or(0)
    }
}
