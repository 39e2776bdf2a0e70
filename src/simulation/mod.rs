//! The library's interface: a world on one rank, to advance, read and change.

use std::fmt;
use std::sync::Arc;

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::error::{Error, refuse};
use crate::models::{Description, Kernel, Scenario};
use crate::parallel::{Comm, memory};
use crate::settings::{FromFiles, Parameters, RulesParameters};
use crate::simd::Isa;
use crate::world::{Bot, BotState, Model, Particles, Piece, Size, Snapshot, World, species};

/// A running model, on the fastest kernel that this processor has.
///
/// It can be sent to another thread. A step's random numbers depend only on the seed and the step's
/// number, so a clone goes on with the same ones.
#[derive(Clone)]
pub struct Simulation {
    parameters: Parameters,
    seed: u64,
    step: u64,
    species: Vec<String>,
    world: World,
    scenario: Arc<dyn Scenario>,
    habitat: Option<Arc<[u8]>>,
    model: Box<dyn Model>,
}

impl Simulation {
    /// The world at step 0. It fails if a parameter is out of range, if they do not fit together,
    /// or if the world does not fit in memory.
    pub fn new(parameters: impl Into<Parameters>, seed: u64) -> Result<Self, Error> {
        Self::start(parameters.into(), None, seed)
    }

    /// The same for rules whose parameters have a value for each class of a `habitat`. That gives
    /// each cell a class from 1 to 15, laid out as [`Simulation::cells`] gives them.
    pub fn with_habitat(
        parameters: RulesParameters,
        habitat: &[u8],
        seed: u64,
    ) -> Result<Self, Error> {
        check_length(parameters.size, habitat)?;
        if let Some(class) = habitat.iter().find(|&&own| !(1..=species::MOST).contains(&own.into()))
        {
            refuse!(
                "the habitat has a cell of class {class}; number the classes from 1 to {}",
                species::MOST
            );
        }
        Self::start(parameters.into(), Some(habitat.into()), seed)
    }

    fn start(parameters: Parameters, habitat: Option<Arc<[u8]>>, seed: u64) -> Result<Self, Error> {
        let scenario = scenario(&parameters, habitat.as_deref())?;
        let Description { species, world, .. } = scenario.describe();
        let species = species.into_iter().map(|own| own.name).collect();
        let model = scenario.start(seed, &Comm::single());
        let mut new = Self { parameters, seed, step: 0, species, world, scenario, habitat, model };
        new.place_habitat();
        Ok(new)
    }

    fn place_habitat(&mut self) {
        if let Some((size, classes)) = self.lattice_size().zip(self.habitat.as_ref()) {
            let classes = ArrayView2::from_shape((size.height, size.width), classes);
            self.model.place_habitat(0, 0, classes.expect("it has that size"));
        }
    }

    /// Plays so many `steps`, even after a species has died out.
    ///
    /// # Panics
    /// Where [`Simulation::try_advance`] fails, which only rules that depend on `t` can make it.
    pub fn advance(&mut self, steps: u64) {
        self.try_advance(steps).unwrap_or_else(|error| panic!("{error}"));
    }

    /// The same, but it stops with an error before a step in which a rate is negative or not finite.
    pub fn try_advance(&mut self, steps: u64) -> Result<(), Error> {
        for _ in 0..steps {
            self.scenario.check_steps(self.step + 1..=self.step + 1, 0)?;
            self.step += 1;
            self.model.advance(self.step);
        }
        Ok(())
    }

    /// How many steps have been played.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// The names of the species.
    pub fn species(&self) -> &[String] {
        &self.species
    }

    /// How many there are of each species.
    pub fn counts(&self) -> Vec<u64> {
        let mut counts = vec![0; self.species.len()];
        self.model.count(&mut counts);
        counts
    }

    /// A hash of the whole state: the `digest` that the command prints in hexadecimal.
    pub fn digest(&self) -> u64 {
        self.model.snapshot().digest_term()
    }

    /// As they were last given.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// A copy of a lattice's cells, row by row from the top: 0 if empty, or else the species, from
    /// 1. Bots have none.
    pub fn cells(&self) -> Option<Vec<u8>> {
        let Size { width, height } = self.lattice_size()?;
        let mut cells = vec![0; width * height];
        let view = ArrayViewMut2::from_shape((height, width), &mut cells);
        self.model.snapshot().cells().read(0, 0, view.expect("it has that size"));
        Some(cells)
    }

    /// A copy of the bots, each at the same place in the list at every step. A lattice has none.
    pub fn bots(&self) -> Option<Vec<BotState>> {
        let mut bots = self.unordered_bots()?;
        bots.sort_unstable_by_key(|bot| bot.id);
        Some(bots.into_iter().map(Bot::state).collect())
    }

    /// Replaces all the cells of a lattice, which are laid out as [`Simulation::cells`] gives them.
    /// A failure changes nothing.
    pub fn set_cells(&mut self, cells: &[u8]) -> Result<(), Error> {
        let Some(size) = self.lattice_size() else { refuse!("bots have no cells to set") };
        check_length(size, cells)?;
        let (highest, species) = (cells.iter().fold(0, |a, &b| a.max(b)), self.species.len());
        if usize::from(highest) > species {
            refuse!("a cell holds {highest}; write 0 for empty, or a species from 1 to {species}");
        }
        let cells = ArrayView2::from_shape((size.height, size.width), cells);
        self.model.place(Piece::Cells { x: 0, y: 0, cells: cells.expect("it has that size") });
        Ok(())
    }

    /// Goes on from the present state and step with other rates, or other parameters of any kind
    /// but the model, its size and its number of species. Those of the start must still be valid,
    /// and have no effect. A failure changes nothing.
    pub fn set_parameters(&mut self, parameters: impl Into<Parameters>) -> Result<(), Error> {
        let parameters = parameters.into();
        let scenario = scenario(&parameters, self.habitat.as_deref())?;
        let description = scenario.describe();
        if parameters.kind() != self.parameters.kind()
            || description.world.extent() != self.world.extent()
            || description.species.len() != self.species.len()
        {
            refuse!(
                "the model, its `size` and its number of species cannot change; start a new simulation"
            );
        }
        let (cells, bots) = (self.cells(), self.unordered_bots());
        self.model = scenario.empty(self.seed, &Comm::single());
        (self.parameters, self.scenario) = (parameters, scenario);
        self.place_habitat();
        self.species = description.species.into_iter().map(|own| own.name).collect();
        bots.iter().for_each(|bots| self.model.place(Piece::Bots(bots)));
        cells.map_or(Ok(()), |cells| self.set_cells(&cells))
    }

    fn lattice_size(&self) -> Option<Size> {
        if let World::Lattice { size, .. } = self.world { Some(size) } else { None }
    }

    fn unordered_bots(&self) -> Option<Vec<Bot>> {
        let Snapshot::Bots(patches) = self.model.snapshot() else { return None };
        Some(patches.iter().flat_map(Particles::bots).collect())
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (formatter.debug_struct("Simulation").field("parameters", &self.parameters))
            .field("seed", &self.seed)
            .field("step", &self.step)
            .finish_non_exhaustive()
    }
}

fn check_length(size: Size, cells: &[u8]) -> Result<(), Error> {
    let (wanted, given) = (size.width.saturating_mul(size.height), cells.len());
    if given != wanted {
        refuse!("a {size} lattice has {wanted} cells, not {given}; give them all");
    }
    Ok(())
}

fn scenario(parameters: &Parameters, habitat: Option<&[u8]>) -> Result<Arc<dyn Scenario>, Error> {
    let classes = habitat.and_then(|classes| classes.iter().max()).map(|&own| own.into());
    let scenario = parameters
        .checked()?
        .resolve(Kernel::Vector(Isa::widest()), FromFiles { classes, has_start: false })?
        .scenario;
    // Asking the system takes longer than starting a small world.
    if let bytes @ 1_000_000.. = scenario.memory(0, 1) {
        memory::check(&Comm::single(), bytes, scenario.describe().memory_settings)?;
    }
    Ok(scenario.into())
}
