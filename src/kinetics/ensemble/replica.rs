//! One run of a group, simulated by itself. It has the same cells as it has within its group.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::group::Group;
use super::storage::RunWord;
use crate::error::Error;
use crate::geometry::Region;
use crate::kinetics::{Ensemble, System};
use crate::world::{Cells, Model, Piece, Snapshot};

#[derive(Clone)]
pub struct Replica {
    group: Group<u8>,
    run: usize,
}

impl Replica {
    pub fn new(system: &System, seed: u64) -> Self {
        let run = seed as usize % u8::RUNS;
        let mut group = Group::new(system, seed - run as u64);
        group.keep(1 << run);
        Self { group, run }
    }
}

impl Cells for Replica {
    fn region(&self) -> Region {
        Region::whole(self.group.sampler.lattice.size)
    }

    fn cell(&self, x: usize, y: usize) -> u8 {
        self.group.storage.get(y * self.region().size.width + x, self.run)
    }

    fn read(&self, x: usize, y: usize, mut cells: ArrayViewMut2<u8>) {
        cells
            .indexed_iter_mut()
            .for_each(|((row, column), cell)| *cell = self.cell(x + column, y + row));
    }
}

impl Model for Replica {
    fn advance_unless(&mut self, generation: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        self.group.advance_unless(generation, must_stop)
    }

    fn fault(&self) -> Option<&Error> {
        self.group.fault()
    }

    fn count(&self, counts: &mut [u64]) {
        let (storage, mut all) = (&self.group.storage, [0; 16]);
        (0..storage.sites).for_each(|site| all[usize::from(storage.get(site, self.run))] += 1);
        counts.copy_from_slice(&all[1..=counts.len()]);
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Lattice(self)
    }

    fn place(&mut self, piece: Piece) {
        let (x, y, cells) = piece.cells();
        self.group.place(self.run, x, y, cells);
    }

    fn place_habitat(&mut self, x: usize, y: usize, classes: ArrayView2<u8>) {
        self.group.place_habitat(x, y, classes);
    }
}
