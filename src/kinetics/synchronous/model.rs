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
        self.classes.fill_margins(&mut self.halo, &self.comm);
        let tally = &self.tally();
        let plan = self.plans.at((step - 1) as f64, tally)?;
        self.scratch.prepare(plan, self.cells.frame);
        let key = Stream::new(self.seed, Purpose::SynchronousKeys, step).draws().word();
        let Self {
            blocks,
            ref comm,
            ref mut cells,
            ref mut halo,
            ref mut next,
            ref mut scratch,
            ..
        } = *self;
        let (classes, adjacency, steps) =
            (self.classes.bytes(), &self.adjacency, &self.stencil.steps[..]);
        let mut result = Ok(true);
        let mut update = |cells: &Window, piece: Region| {
            let step = Step { plan, tally, key, cells, classes, adjacency, steps };
            let updated = match self.kernel {
                Kernel::Vector(isa) => isa.run(PieceKernel { step, piece, next, scratch }),
                Kernel::Reference => step.simulate_plainly(piece, next),
            };
            if let (Ok(_), Err(error)) = (&result, updated) {
                result = Err(error);
            }
        };

        let work = plan.cost * blocks.geometry.cells() as f64 / comm.size() as f64;
        let (parts, frame) = ((work / CELLS_BETWEEN_POLLS).ceil() as usize, cells.frame);
        // The pieces that read no other rank's cells are updated while those travel. A step that can be
        // stopped, or can fail, keeps its order.
        let is_early = |piece: &Region| {
            let is_clear = |axis: usize| {
                let (tile, piece, border) =
                    (frame.owned.range(axis), piece.range(axis), frame.margins[axis]);
                tile.len() == blocks.geometry.side(axis)
                    || (tile.start + border <= piece.start && piece.end + border <= tile.end)
            };
            parts == 1 && !plan.may_fail && (0..3).all(is_clear)
        };
        let (early, pieces): (Vec<_>, Vec<_>) =
            frame.owned.pieces(piece_of(frame)).partition(is_early);
        halo.pack_for_peers(cells, &[]);
        halo.copy_images(cells, &[]);
        halo.transfer_while(comm, |progress| {
            for piece in early {
                progress();
                update(cells, piece);
            }
        });
        halo.unpack(cells);
        for part in 0..parts {
            if part > 0 && must_stop() {
                return Ok(false);
            }
            let pieces = &pieces[part * pieces.len() / parts..(part + 1) * pieces.len() / parts];
            pieces.iter().for_each(|&piece| update(cells, piece));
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
