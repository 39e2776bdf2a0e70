//! The runs of one group, or of an eighth of a group.

use std::ops::Range;

use super::batch::AttemptBatch;
use super::circuit::Circuit;
use super::kernel::{EpochKernel, StateCounter};
use super::neighbourhood::{NeighbourhoodKernel, Patch};
use super::reference::ReferenceKernel;
use super::site_sampler::SiteSampler;
use super::storage::{GroupCells, RunWord};
use super::{chances, clock};
use crate::error::{Error, Result};
use crate::geometry::Region;
use crate::kinetics::circuits::planes;
use crate::kinetics::epochs::{Epoch, Epochs};
use crate::kinetics::long_steps::{ATTEMPTS_A_SECOND, BATCHES_BETWEEN_POLLS, LongSteps};
use crate::kinetics::plans::Plans;
use crate::kinetics::{Ensemble, GROUP, System};
use crate::parallel::Comm;
use crate::random::{Draws, Purpose, Stream};
use crate::simd::{Isa, Kernel};
use crate::world::{EMPTY, NO_DATA, PlaneWords};

/// What the kernels need for one epoch.
#[derive(Clone)]
struct Plan {
    epoch: Epoch,
    /// The mean number of attempts that a site of one run makes.
    attempts: f64,
    thinning: usize,
    circuit: Circuit,
}

impl Plan {
    fn new(epoch: &Epoch, has_common_start: bool) -> Self {
        let (attempts, thinning) = (epoch.attempts(), clock::thinning(epoch, has_common_start));
        let circuit = Circuit::new(&epoch.tables, epoch.exchange, attempts);
        Self { epoch: epoch.clone(), attempts, thinning, circuit }
    }
}

#[derive(Clone)]
pub struct Group<W> {
    /// The seed of the first run.
    seed: u64,
    /// The set of runs that are still needed.
    wanted: u64,
    pub sampler: SiteSampler,
    kernel: Kernel,
    /// The number of states, including the empty one.
    states: usize,
    epochs: Epochs<Plan>,
    /// Takes the place of the `epochs` and the `batch` if the rates read the cells.
    neighbourhoods: Option<(Plans, Option<Patch>)>,
    /// The invalid rate for which the last step was undone.
    fault: Option<Error>,
    has_common_start: bool,
    pub storage: GroupCells<W>,
    /// Whether the rates tell habitat classes apart.
    has_classes: bool,
    batch: Box<AttemptBatch>,
    long_steps: LongSteps,
}

impl<W: RunWord> Group<W> {
    pub fn new(system: &System, seed: u64) -> Self {
        let System { ref process, geometry, kernel, has_common_start, .. } = *system;
        // An attempt whose rates read the cells takes about as long as a tick for every fourth run.
        let cost = process.reactions.plan().map_or(1.0, |plan| plan.cost * W::RUNS as f64 / 4.0);
        let adjacency = system.adjacency(seed);
        let plans = Plans::on(process, &adjacency);
        let rate = process.attempts().max(plans.as_ref().map_or(0.0, |plans| plans.latest.rate));
        let (cells, attempts) = (geometry.cells(), cost * rate);
        let patch = process.neighbourhood_rules().map(|rules| Patch::new(rules));
        Self {
            seed,
            wanted: !0,
            sampler: SiteSampler::new(adjacency, process.classes),
            kernel,
            states: process.names.len() + 1,
            epochs: Epochs::new(process),
            neighbourhoods: plans.zip(patch),
            fault: None,
            has_common_start,
            storage: GroupCells::empty(cells, planes(process.names.len())),
            has_classes: process.classes > 1,
            batch: Box::new(AttemptBatch::new()),
            long_steps: LongSteps::of(process, cells as f64 * attempts / ATTEMPTS_A_SECOND),
        }
    }

    /// Simulates a `generation` whose rates read the cells, from its `draws`. Before each batch it
    /// asks whether it `continues`, and it returns whether it always did.
    fn simulate_neighbourhoods(
        &mut self,
        generation: u64,
        draws: &mut Draws,
        continues: &mut impl FnMut(u64) -> bool,
    ) -> Result<bool> {
        let Self { seed, ref sampler, wanted, ref mut storage, .. } = *self;
        let (plans, patch) = self.neighbourhoods.as_mut().expect("the rates read the cells");
        let (first_bit, mut result) = ((seed % GROUP) as usize, Ok(()));
        let thinning = clock::thinning_of_neighbourhoods(self.has_common_start);
        let is_whole = plans.for_each(generation, |plan, duration| {
            let (mut is_whole, cost) = (true, (plan.cost * W::RUNS as f64 / 4.0) as u64);
            let mean = (storage.sites * thinning) as f64 * plan.rate * duration;
            let batches = clock::batches(draws, mean).take_while(|_| {
                is_whole = continues(cost);
                is_whole
            });
            let kernel = NeighbourhoodKernel {
                storage,
                patch: patch.as_mut(),
                sampler,
                plan,
                first_bit,
                wanted,
                thinning,
                batches,
            };
            result = match self.kernel {
                Kernel::Vector(isa) => isa.run(kernel),
                Kernel::Reference => kernel.simulate_plainly(),
            };
            is_whole && result.is_ok()
        });
        result.and(is_whole)
    }

    /// Like [`Group::simulate_neighbourhoods`], for rates that depend on two cells alone.
    fn simulate_pairs(
        &mut self,
        generation: u64,
        draws: &mut Draws,
        continues: &mut impl FnMut(u64) -> bool,
    ) -> bool {
        let Self { seed, ref sampler, wanted, has_common_start, .. } = *self;
        let (storage, batch, first_bit) =
            (&mut self.storage, &mut self.batch, (seed % GROUP) as usize);
        let compile = |epoch: &_| Plan::new(epoch, has_common_start);
        self.epochs.for_each(generation, compile, |plan| {
            let Plan { ref epoch, attempts, thinning, ref circuit } = *plan;
            let mut is_whole = true;
            let mean = (storage.sites * thinning) as f64 * attempts;
            let batches = clock::batches(draws, mean).take_while(|_| {
                is_whole = continues(1);
                is_whole
            });
            if let Kernel::Vector(isa) = self.kernel {
                batch.fit(circuit, thinning);
                isa.run(EpochKernel {
                    storage,
                    batch,
                    sampler,
                    circuit,
                    first_bit,
                    wanted,
                    batches,
                });
                return is_whole;
            }
            let of_class = |table| chances::of_events(table, epoch.exchange, attempts);
            let events = epoch.tables.iter().map(of_class).collect();
            let exchange = chances::of_exchange(epoch.exchange, attempts);
            let reference = ReferenceKernel { sampler, events, exchange, thinning };
            for batch in batches {
                for run in (0..W::RUNS).filter(|run| wanted >> run & 1 == 1) {
                    reference.apply(storage, run, first_bit + run, batch);
                }
            }
            is_whole
        })
    }
}

impl<W: RunWord> Ensemble for Group<W> {
    fn advance_unless(&mut self, generation: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let bytes = size_of_val(&self.storage.words[..]) as u64;
        let may_fail = self.neighbourhoods.as_ref().is_some_and(|(plans, _)| plans.may_fail());
        let wants_copy = may_fail || self.long_steps.wants_copy(bytes, &Comm::single());
        let before = wants_copy.then(|| self.storage.clone());
        let draws = &mut Stream::new(self.seed / GROUP, Purpose::EnsembleSalts, generation).draws();
        // The work since the last poll, in batches of pair rules.
        let mut unpolled = 0;
        let continues = &mut |cost: u64| {
            unpolled += cost;
            let is_due = wants_copy && unpolled >= BATCHES_BETWEEN_POLLS;
            if is_due {
                unpolled = 0;
            }
            !(is_due && must_stop())
        };
        let result = match self.neighbourhoods {
            Some(_) => self.simulate_neighbourhoods(generation, draws, continues),
            None => Ok(self.simulate_pairs(generation, draws, continues)),
        };
        let is_whole = result == Ok(true);
        self.fault = result.err();
        if let Some(before) = before.filter(|_| !is_whole) {
            self.storage = before;
        }
        is_whole
    }

    fn fault(&self) -> Option<&Error> {
        self.fault.as_ref()
    }

    fn census(&self) -> [[u64; 2]; 16] {
        let mut found = [[0; 2]; 16];
        let isa = if let Kernel::Vector(isa) = self.kernel { isa } else { Isa::widest() };
        isa.run(StateCounter { storage: &self.storage, found: &mut found });
        // Cells with no data are stored as empty, but are no empty sites.
        if self.sampler.adjacency.geometry.gaps > 0 {
            let cells = self.storage.words.chunks(self.storage.planes).zip(&self.sampler.habitat);
            found[0] = cells.filter(|(_, class)| **class != NO_DATA).fold(
                [0; 2],
                |[once, twice], (planes, _)| {
                    let empty = !planes.iter().fold(0, |all, &word| all | word.into());
                    [once | empty, twice | (once & empty)]
                },
            );
        }
        found
    }

    fn counts(&self) -> Vec<Vec<u64>> {
        let by_state = self.storage.counts(self.states);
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

    fn place(&mut self, run: usize, region: Region, states: &[u8]) {
        for (site, &state) in region.site_ranges(self.sampler.lattice.size).flatten().zip(states) {
            self.storage.set(
                site,
                run,
                if self.sampler.class(site).is_some() { state } else { EMPTY },
            );
        }
    }

    fn place_habitat(&mut self, region: Region, classes: &[u8]) {
        for (site, &class) in region.site_ranges(self.sampler.lattice.size).flatten().zip(classes) {
            if class == NO_DATA {
                self.sampler.habitat[site] = NO_DATA;
                (0..W::RUNS).for_each(|run| self.storage.set(site, run, EMPTY));
            } else if self.has_classes {
                self.sampler.habitat[site] = class - 1;
            }
        }
    }

    fn habitat(&self) -> &[u8] {
        &self.sampler.habitat
    }

    fn state(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.storage.words)
    }
}
