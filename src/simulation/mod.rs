//! The library's interface: a world on one rank, to advance, read and change.

mod ensemble;
mod interrupt;
mod observer;
#[cfg(feature = "hdf5")]
mod recorder;
mod run_loop;
mod state;
mod triggers;

pub use self::ensemble::{Measuring, Runs};
pub use self::interrupt::Interrupt;
pub use self::observer::{Observer, OnState, Polling};
#[cfg(feature = "hdf5")]
pub use self::recorder::Recorder;
pub use self::run_loop::{Outcome, run};
pub use self::state::{RunState, Stop};
pub use self::triggers::Triggers;

use std::fmt;
use std::sync::Arc;

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::error::library::Error;

use crate::geometry::Size;
use crate::models::{Description, Scenario};
use crate::parallel::{Comm, memory};
use crate::settings::{FromFiles, Parameters, Resolved, RulesParameters, Settings};
use crate::simd::{Isa, Kernel};
use crate::world::{Bot, BotState, Model, Particles, Piece, Snapshot, World, species};

macro_rules! refuse {
    ($($message:tt)*) => { return Err(Error::Input(format!($($message)*))) };
}

/// A running model, on the fastest kernel that this processor has.
///
/// It can be sent to another thread. A step's random numbers depend only on the seed and the step's
/// number, so a clone goes on with the same ones.
#[derive(Clone)]
pub struct Simulation {
    parameters: Parameters,
    /// The parameters as a run file stores them.
    #[cfg_attr(not(feature = "python"), allow(dead_code))]
    pub(crate) config: Settings,
    pub(crate) setup: Setup,
    pub(crate) step: u64,
    species: Vec<String>,
    pub(crate) world: World,
    pub(crate) scenario: Arc<dyn Scenario>,
    pub(crate) model: Box<dyn Model>,
}

/// What a simulation has beside its parameters.
#[derive(Clone)]
pub(crate) struct Setup {
    pub seed: u64,
    pub kernel: Kernel,
    /// Whether it began from a file.
    pub has_start: bool,
    pub habitat: Option<Arc<[u8]>>,
}

impl Setup {
    fn of(seed: u64) -> Self {
        Self { seed, kernel: Kernel::Vector(Isa::widest()), has_start: false, habitat: None }
    }
}

impl Simulation {
    /// The world at step 0. It fails if a parameter is out of range, if they do not fit together,
    /// or if the world does not fit in memory.
    pub fn new(parameters: impl Into<Parameters>, seed: u64) -> Result<Self, Error> {
        Self::start(parameters.into(), Setup::of(seed))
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
        Self::start(parameters.into(), Setup { habitat: Some(habitat.into()), ..Setup::of(seed) })
    }

    fn start(parameters: Parameters, setup: Setup) -> Result<Self, Error> {
        let seed = setup.seed;
        Self::with_model(parameters, setup, |scenario| Ok(scenario.start(seed, &Comm::single())))
    }

    /// With nobody in it.
    #[cfg(feature = "python")]
    pub(crate) fn empty(parameters: Parameters, setup: Setup) -> Result<Self, Error> {
        let seed = setup.seed;
        Self::with_model(parameters, setup, |scenario| Ok(scenario.empty(seed, &Comm::single())))
    }

    pub(crate) fn with_model(
        parameters: Parameters,
        setup: Setup,
        model: impl FnOnce(&dyn Scenario) -> crate::error::Result<Box<dyn Model>>,
    ) -> Result<Self, Error> {
        let classes =
            setup.habitat.as_ref().and_then(|own| own.iter().max()).map(|&own| own.into());
        let files = FromFiles { classes, has_start: setup.has_start };
        let Resolved { scenario, config, .. } =
            parameters.checked()?.resolve(setup.kernel, files)?;
        let Description { species, world, memory_settings, .. } = scenario.describe();
        memory::check_alone(scenario.memory(0, 1), memory_settings)?;
        let mut model = model(&*scenario)?;
        if let (World::Lattice { size, .. }, Some(classes)) = (world, &setup.habitat) {
            check_length(size, classes)?;
            let classes = ArrayView2::from_shape((size.height, size.width), classes);
            model.place_habitat(0, 0, classes.expect("it has that size"));
        }
        let species = species.into_iter().map(|own| own.name).collect();
        Ok(Self {
            parameters,
            config,
            setup,
            step: 0,
            species,
            world,
            scenario: scenario.into(),
            model,
        })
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
        self.change(parameters.into(), self.setup.clone())
    }

    pub(crate) fn change(&mut self, parameters: Parameters, setup: Setup) -> Result<(), Error> {
        let (seed, is_same_model) = (setup.seed, parameters.kind() == self.parameters.kind());
        let mut new = Self::with_model(parameters, setup, |scenario| {
            let Description { world, species, .. } = scenario.describe();
            if !is_same_model
                || world.extent() != self.world.extent()
                || species.len() != self.species.len()
            {
                crate::error::refuse!(
                    "the model, its `size` and its number of species cannot change; start a new simulation"
                );
            }
            Ok(scenario.empty(seed, &Comm::single()))
        })?;
        (new.step, new.world) = (self.step, self.world);
        self.unordered_bots().iter().for_each(|bots| new.model.place(Piece::Bots(bots)));
        self.cells().map_or(Ok(()), |cells| new.set_cells(&cells))?;
        *self = new;
        Ok(())
    }

    /// Replaces all the bots by some that lie in the world.
    #[cfg(feature = "python")]
    pub(crate) fn set_bots(&mut self, bots: &[Bot]) {
        self.model = self.scenario.empty(self.setup.seed, &Comm::single());
        self.model.place(Piece::Bots(bots));
    }

    pub(crate) fn lattice_size(&self) -> Option<Size> {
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
            .field("seed", &self.setup.seed)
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
