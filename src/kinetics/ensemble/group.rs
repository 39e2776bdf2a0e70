//! The runs of one group, or of an eighth of a group.

use std::ops::Range;

use ndarray::ArrayView2;

use super::batch::AttemptBatch;
use super::circuit::Circuit;
use super::kernel::{GenerationKernel, StateCounter};
use super::reference::ReferenceKernel;
use super::storage::{GroupCells, RunWord};
use super::{chances, clock};
use crate::kinetics::circuits::planes;
use crate::kinetics::long_steps::{ATTEMPTS_A_SECOND, BATCHES_BETWEEN_POLLS, LongSteps};
use crate::kinetics::process::CurrentTables;
use crate::kinetics::site_sampler::SiteSampler;
use crate::kinetics::{Ensemble, GROUP, System};
use crate::parallel::Comm;
use crate::simd::{Isa, Kernel};
use crate::world::PlaneWords;

#[derive(Clone)]
pub struct Group<W> {
    /// The seed of the first run.
    seed: u64,
    /// The set of runs that are still needed.
    wanted: u64,
    pub sampler: SiteSampler,
    kernel: Kernel,
    exchange: f64,
    tables: CurrentTables,
    /// The [`clock::attempts`] and the [`clock::block`] of the present rates, or None before the
    /// first generation.
    clock: Option<(f64, usize)>,
    has_common_start: bool,
    circuit: Circuit,
    pub storage: GroupCells<W>,
    /// The habitat class of each site, from 0. It is empty unless a rate depends on the class.
    habitat: Vec<u8>,
    batch: Box<AttemptBatch>,
    long_steps: LongSteps,
}

impl<W: RunWord> Group<W> {
    pub fn new(system: &System, seed: u64) -> Self {
        let System { ref process, geometry, kernel, has_common_start, .. } = *system;
        let (cells, tables) = (geometry.sites(), CurrentTables::new(process));
        let attempts = clock::attempts(&tables.by_class, process.exchange);
        Self {
            seed,
            wanted: !0,
            sampler: SiteSampler::new(geometry),
            kernel,
            exchange: process.exchange,
            tables,
            clock: None,
            has_common_start,
            circuit: Circuit::default(),
            storage: GroupCells::empty(cells, planes(process.names.len())),
            habitat: vec![0; if process.classes > 1 { cells } else { 0 }],
            batch: Box::new(AttemptBatch::new()),
            long_steps: LongSteps::new(cells as f64 * attempts / ATTEMPTS_A_SECOND),
        }
    }
}

impl<W: RunWord> Ensemble for Group<W> {
    fn advance_unless(&mut self, generation: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let bytes = size_of_val(&self.storage.words[..]) as u64;
        let before =
            self.long_steps.wants_copy(bytes, &Comm::single()).then(|| self.storage.clone());
        let has_changed = self.tables.update(generation);
        let (attempts, block) = self.clock.filter(|_| !has_changed).unwrap_or_else(|| {
            let attempts = clock::attempts(&self.tables.by_class, self.exchange);
            self.circuit = Circuit::new(&self.tables.by_class, self.exchange, attempts);
            let block = clock::block(&self.tables.by_class, attempts, self.has_common_start);
            self.batch.fit(&self.circuit, block);
            (attempts, block)
        });
        self.clock = Some((attempts, block));
        let Self { seed, sampler, exchange, wanted, ref circuit, ref habitat, .. } = *self;
        let batches =
            clock::batches(seed / GROUP, generation, self.storage.sites as f64 * attempts, block);
        let (mut begun, mut is_whole) = (0, true);
        let batches = batches.take_while(|_| {
            begun += 1;
            is_whole = before.is_none() || begun % BATCHES_BETWEEN_POLLS > 0 || !must_stop();
            is_whole
        });
        let (storage, first_bit) = (&mut self.storage, (seed % GROUP) as usize);
        match self.kernel {
            Kernel::Vector(isa) => {
                isa.run(GenerationKernel {
                    storage,
                    batch: &mut self.batch,
                    sampler,
                    circuit,
                    habitat,
                    first_bit,
                    wanted,
                    batches,
                });
            }
            Kernel::Reference => {
                let of_class = |table| chances::of_events(table, exchange, attempts);
                let events = self.tables.by_class.iter().map(of_class).collect();
                let exchange = chances::of_exchange(exchange, attempts);
                let reference = ReferenceKernel { sampler, events, habitat, exchange, block };
                for batch in batches {
                    for run in (0..W::RUNS).filter(|run| wanted >> run & 1 == 1) {
                        reference.apply(storage, run, first_bit + run, batch);
                    }
                }
            }
        }
        if let Some(before) = before.filter(|_| !is_whole) {
            self.storage = before;
        }
        is_whole
    }

    fn census(&self) -> [[u64; 2]; 16] {
        let mut found = [[0; 2]; 16];
        let isa = if let Kernel::Vector(isa) = self.kernel { isa } else { Isa::widest() };
        isa.run(StateCounter { storage: &self.storage, found: &mut found });
        found
    }

    fn counts(&self) -> Vec<Vec<u64>> {
        let by_state = self.storage.counts(self.tables.by_class[0].states);
        (0..W::RUNS).map(|run| by_state[1..].iter().map(|by_run| by_run[run]).collect()).collect()
    }

    fn read_planes(&self, first: usize, planes: &mut PlaneWords, places: Range<usize>) {
        match self.storage.planes {
            1 => self.storage.read_planes::<1>(first, planes, places),
            2 => self.storage.read_planes::<2>(first, planes, places),
            3 => self.storage.read_planes::<3>(first, planes, places),
            _ => self.storage.read_planes::<4>(first, planes, places),
        }
    }

    fn read_run(&self, run: usize, first: usize, cells: &mut [u8]) {
        (first..).zip(cells).for_each(|(site, cell)| *cell = self.storage.get(site, run));
    }

    fn keep(&mut self, runs: u64) {
        self.wanted = runs;
    }

    fn place(&mut self, run: usize, x: usize, y: usize, cells: ArrayView2<u8>) {
        for (row, line) in cells.rows().into_iter().enumerate() {
            let first = (y + row) * self.sampler.lattice.size.width + x;
            (first..).zip(line).for_each(|(site, &state)| self.storage.set(site, run, state));
        }
    }

    fn place_habitat(&mut self, x: usize, y: usize, classes: ArrayView2<u8>) {
        if !self.habitat.is_empty() {
            let width = self.sampler.lattice.size.width;
            classes.indexed_iter().for_each(|((row, column), class)| {
                self.habitat[(y + row) * width + x + column] = class - 1
            });
        }
    }

    fn state(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.storage.words)
    }
}
