//! Tests that span the schedules, and the helpers of all the engine's tests.

mod kernels;
mod master_equation;
mod neighbourhoods;
mod worlds;

use std::ops::RangeInclusive;
use std::sync::Arc;

use ndarray::{Array2, s};
use proptest::prelude::*;

use super::*;
use crate::geometry::{Boundary, Geometry, Lattice, Neighbours, Region, Size};
use crate::graphs::{GraphSource, Topology};
use crate::parallel::Comm;
use crate::simd::{Isa, Kernel};
use crate::testing::{cells_of, part_of, random_cells, states_of};
use crate::world::{EMPTY, Model, NO_DATA, Piece, species};

pub use self::kernels::any_lattice;
pub use self::master_equation::picks;

impl Reactions for Vec<EventTable> {
    fn tables(&self) -> Vec<EventTable> {
        self.clone()
    }

    fn transitions(&self) -> Vec<Transition> {
        self.iter().flat_map(|table| &table.events).map(|event| event.transition).collect()
    }
}

/// Tables in which any state may act and either site may change, at common rates and rare ones.
pub fn random_tables(
    states: RangeInclusive<u8>,
    classes: impl Strategy<Value = usize>,
) -> impl Strategy<Value = Vec<EventTable>> {
    (states, classes).prop_flat_map(|(states, classes)| {
        let rate = prop::sample::select(vec![1.0, 1.0, 0.3, 0.071, 0.004, 1e-7]);
        let transition = prop_oneof![
            2 => ([0..states, 0..states], [0..states, 0..states]).prop_map(|(from, to)| Transition::Pair { from, to }),
            1 => (0..states, 0..states).prop_map(|(from, to)| Transition::Site { from, to }),
        ];
        let event = (transition, rate).prop_map(|(transition, rate)| Event { transition, rate });
        let events = prop::collection::vec(event, 0..3 * usize::from(states));
        prop::collection::vec(events.prop_map(move |events| EventTable::new(states.into(), events)), classes)
    })
}

/// A process that has one of the `tables` for each habitat class.
pub fn process_of(tables: Vec<EventTable>, exchange: f64) -> Process {
    let (names, classes) = (species::default_names(tables[0].states - 1), tables.len());
    Process { names, classes, exchange, reactions: Arc::new(tables) }
}

pub fn geometry(
    width: usize,
    height: usize,
    boundary: Boundary,
    neighbours: Neighbours,
) -> Geometry {
    cubic([width, height, 1], boundary, neighbours)
}

pub fn cubic(sides: [usize; 3], boundary: Boundary, neighbours: Neighbours) -> Geometry {
    Geometry::new(Lattice { size: Size::of_sides(sides), boundary }, neighbours)
}

/// Whether a `cell` has no data, in a world that has any such cells. About one in five has none.
pub fn is_gap(cell: usize) -> bool {
    crate::simd::mix::place(cell as u64 + 1).is_multiple_of(5)
}

/// The `geometry` without the cells for which [`is_gap`].
pub fn with_gaps(geometry: Geometry) -> Geometry {
    Geometry { gaps: (0..geometry.cells()).filter(|&cell| is_gap(cell)).count(), ..geometry }
}

pub const BOUNDARIES: [Boundary; 2] = [Boundary::Periodic, Boundary::Walls];

/// The first three are the neighbourhoods that the parallel schedule supports.
pub const NEIGHBOURS: [Neighbours; 4] =
    [Neighbours::Two, Neighbours::Four, Neighbours::Eight, Neighbours::All];

/// A system and the schedule that simulates it.
#[derive(Clone)]
pub struct Case {
    pub schedule: Schedule,
    pub system: System,
}

impl Case {
    pub fn new(schedule: Schedule, process: Process, geometry: Geometry) -> Self {
        let kernel = Kernel::Vector(Isa::widest());
        let system = System {
            process,
            geometry,
            topology: Topology::default(),
            accuracy: 1,
            kernel,
            has_common_start: false,
        };
        Self { schedule, system }
    }

    /// Gives it its `graph`, if its geometry has one.
    pub fn on(mut self, graph: Option<&Arc<crate::geometry::Graph>>) -> Self {
        self.system.topology =
            graph.cloned().map(GraphSource::Given).map(Topology::of).unwrap_or_default();
        self
    }

    pub fn whole(&self) -> Region {
        Region::whole(self.size())
    }

    /// Gives this `value` to the `cells` that have no data.
    fn fill_gaps(&self, mut cells: Array2<u8>, value: u8) -> Array2<u8> {
        let gaps = cells
            .iter_mut()
            .enumerate()
            .filter(|&(cell, _)| self.system.geometry.gaps > 0 && is_gap(cell));
        gaps.for_each(|(_, cell)| *cell = value);
        cells
    }

    pub fn with_kernel(&self, kernel: Kernel) -> Self {
        Self { system: System { kernel, ..self.system.clone() }, ..*self }
    }

    pub fn size(&self) -> Size {
        self.system.geometry.lattice.size
    }

    /// Random cells, with every state equally likely.
    pub fn random_start(&self, seed: u64) -> Array2<u8> {
        self.fill_gaps(
            random_cells(self.size(), seed, &vec![1; self.system.process.names.len() + 1]),
            EMPTY,
        )
    }

    /// Habitat classes from 1: one large patch on the left, and random classes elsewhere.
    pub fn habitat(&self) -> Array2<u8> {
        let mut classes = random_cells(self.size(), 5, &vec![1; self.system.process.classes]);
        classes.slice_mut(s![.., ..self.size().width / 3]).fill(0);
        self.fill_gaps(classes + 1, NO_DATA)
    }

    /// This rank's part of a world that has the [`Case::habitat`] and the cells of `start`.
    pub fn placed(&self, seed: u64, start: &Array2<u8>, comm: &Comm) -> Box<dyn Model> {
        let mut model =
            self.schedule.solver_of(&self.system.process).empty(&self.system, seed, comm);
        self.fill(&mut *model, start);
        model
    }

    /// Gives this rank's part of a `model` the [`Case::habitat`] and the cells of `start`.
    pub fn fill(&self, model: &mut dyn Model, start: &Array2<u8>) {
        let tile = model.snapshot().cells().region();
        model.place(Piece::Cells(tile, states_of(&part_of(start, self.size(), tile))));
        if self.system.process.classes > 1 || self.system.geometry.gaps > 0 {
            model.place_habitat(tile, states_of(&part_of(&self.habitat(), self.size(), tile)));
        }
    }

    /// The cells after some `generations` from `start`, on one rank.
    pub fn simulated(&self, seed: u64, start: &Array2<u8>, generations: u64) -> Array2<u8> {
        let mut model = self.placed(seed, start, &Comm::single());
        (1..=generations).for_each(|generation| model.advance(generation));
        cells_of(&*model)
    }

    /// Checks that all kernels give the same cells after some `generations`, and count them right.
    pub fn assert_kernels_agree(&self, seed: u64, generations: u64) {
        let start = self.random_start(seed);
        let expected = self.with_kernel(Kernel::Reference).simulated(seed, &start, generations);
        for kernel in Kernel::available().skip(1) {
            let mut model = self.with_kernel(kernel).placed(seed, &start, &Comm::single());
            (1..=generations).for_each(|generation| model.advance(generation));
            self.assert_holds(&*model, &expected);
        }
    }

    /// Checks a `model`'s cells and counts against its part of the `whole` lattice.
    pub fn assert_holds(&self, model: &dyn Model, whole: &Array2<u8>) {
        let expected = part_of(whole, self.size(), model.snapshot().cells().region());
        assert!(cells_of(model) == expected, "{:?}", self.system.geometry);
        let mut counts = vec![0; self.system.process.names.len()];
        model.count(&mut counts);
        let found = |species| expected.iter().filter(|&&cell| cell == species).count() as u64;
        assert!(counts.iter().copied().eq((1..=counts.len() as u8).map(found)));
    }

    /// Checks this rank's cells and counts against a simulation on one rank. Returns whether this
    /// rank has a tile that is narrower than the lattice.
    ///
    /// # Collective
    pub fn assert_tiles_match_the_whole(&self, generations: u64, world: &Comm) -> bool {
        let ranks =
            self.schedule.solver_of(&self.system.process).ranks_used(&self.system, world.size());
        let Some(comm) = world.first_ranks(ranks) else { return false };
        let start = self.random_start(1);
        let mut part = self.placed(1, &start, &comm);
        (1..=generations).for_each(|generation| part.advance(generation));
        let whole = self.simulated(1, &start, generations);
        assert!(whole != start, "{:?}", self.system.geometry);
        self.assert_holds(&*part, &whole);
        part.snapshot().cells().region().size.width < whole.ncols()
    }
}
