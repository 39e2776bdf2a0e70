//! The library's interface: a handle that owns one replica on one rank, with its parameters.
//!
//! The run loop borrows its replicas and its callbacks for the length of one run. This handle
//! outlasts runs, can be cloned and sent, and lends its replica to the loop for each `advance`.

use std::fmt;
use std::sync::Arc;

use super::{Replicas, Runs, Simulation};
use crate::error::library::Error;
use crate::error::{Result, refuse};
use crate::geometry::{Region, Size};
use crate::models::{Description, Scenario};
use crate::parallel::{Comm, memory};
use crate::settings::{FromFiles, Parameters, Resolved, RulesParameters, Settings};
use crate::simd::{Isa, Kernel};
use crate::world::{Bot, BotState, Model, Particles, Piece, Snapshot, World, species};

/// A running model, on the fastest kernel that this processor has.
///
/// It can be sent to another thread. A step's random numbers depend only on the seed and the step's
/// number, so a clone goes on with the same ones.
#[derive(Clone)]
pub struct OwnedSimulation {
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
    /// Whether the world at step 0 came from a file.
    pub has_start: bool,
    /// The class of each cell, from 1.
    pub habitat: Option<Arc<[u8]>>,
}

impl Setup {
    fn of(seed: u64) -> Self {
        Self { seed, kernel: Kernel::Vector(Isa::widest()), has_start: false, habitat: None }
    }

    /// The highest class of the habitat, if there is one.
    pub fn classes(&self) -> Option<usize> {
        self.habitat.as_ref()?.iter().max().map(|&class| class.into())
    }
}

impl OwnedSimulation {
    /// The world at step 0. It fails if a parameter is out of range, if they do not fit together,
    /// or if the world does not fit in memory.
    pub fn new(parameters: impl Into<Parameters>, seed: u64) -> Result<Self, Error> {
        Self::start(parameters.into(), Setup::of(seed))
    }

    /// The world at step 0, for rules whose parameters have a value for each class of a `habitat`.
    /// The habitat gives each cell a class from 1 to 15, laid out as [`Self::cells`] gives them.
    pub fn with_habitat(
        parameters: RulesParameters,
        habitat: &[u8],
        seed: u64,
    ) -> Result<Self, Error> {
        check_habitat(parameters.size, habitat)?;
        Self::start(parameters.into(), Setup { habitat: Some(habitat.into()), ..Setup::of(seed) })
    }

    fn start(parameters: Parameters, setup: Setup) -> Result<Self, Error> {
        let seed = setup.seed;
        let start = |scenario: &dyn Scenario| Ok(scenario.start(seed, &Comm::single()));
        Ok(Self::with_model(parameters, setup, start)?)
    }

    /// The world at step 0, with the cells or bots that `model` makes from the checked parameters.
    pub(crate) fn with_model(
        parameters: Parameters,
        setup: Setup,
        model: impl FnOnce(&dyn Scenario) -> Result<Box<dyn Model>>,
    ) -> Result<Self> {
        let files = FromFiles { classes: setup.classes(), has_start: setup.has_start };
        let Resolved { scenario, config, .. } =
            parameters.checked()?.resolve(setup.kernel, files)?;
        let Description { species, world, memory_settings, .. } = scenario.describe();
        memory::check_alone(scenario.memory(0, 1), memory_settings)?;
        let mut model = model(&*scenario)?;
        if let (World::Lattice { size, .. }, Some(classes)) = (world, &setup.habitat) {
            check_length(size, classes)?;
            model.place_habitat(0, 0, size.view(classes));
        }
        let species = species.into_iter().map(|species| species.name).collect();
        let scenario = scenario.into();
        Ok(Self { parameters, config, setup, step: 0, species, world, scenario, model })
    }

    /// Simulates this number of `steps`, even after a species has died out.
    ///
    /// # Panics
    /// Where [`Self::try_advance`] fails, which only rates that depend on `t` or on the cells can make it.
    pub fn advance(&mut self, steps: u64) {
        self.try_advance(steps).unwrap_or_else(|error| panic!("{error}"));
    }

    /// Like [`Self::advance`], but it stops with an error before a step in which a rate is
    /// negative or not finite.
    pub fn try_advance(&mut self, steps: u64) -> Result<(), Error> {
        let (comm, limit) = (Comm::single(), self.step.saturating_add(steps));
        let runs = Runs::new(Replicas::Single(&mut *self.model), self.step, Vec::new());
        let mut simulation = Simulation::unobserved(&*self.scenario, runs, limit, &comm);
        let result = simulation.run();
        self.step = simulation.runs.step;
        Ok(result?)
    }

    /// How many steps have been simulated.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// The names of the species.
    pub fn species(&self) -> &[String] {
        &self.species
    }

    /// The number of individuals of each species.
    pub fn counts(&self) -> Vec<u64> {
        let mut counts = vec![0; self.species.len()];
        self.model.count(&mut counts);
        counts
    }

    /// A hash of the whole state: the `digest` that the command prints in hexadecimal.
    pub fn digest(&self) -> u64 {
        self.model.snapshot().digest_term()
    }

    /// The parameters, as they were last given.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// A copy of a lattice's cells, row by row from the top: 0 if empty, or else the species, from
    /// 1. Bots have none.
    pub fn cells(&self) -> Option<Vec<u8>> {
        let size = self.lattice_size()?;
        let mut cells = vec![0; size.cells()];
        self.model.snapshot().cells().read_sites(Region::whole(size), &mut cells);
        Some(cells)
    }

    /// A copy of the bots, each at the same place in the list at every step. A lattice has none.
    pub fn bots(&self) -> Option<Vec<BotState>> {
        let mut bots = self.unordered_bots()?;
        bots.sort_unstable_by_key(|bot| bot.id);
        Some(bots.into_iter().map(Bot::state).collect())
    }

    /// Replaces all the cells of a lattice, which are laid out as [`Self::cells`] gives them.
    /// A failure changes nothing.
    pub fn set_cells(&mut self, cells: &[u8]) -> Result<(), Error> {
        Ok(self.replace_cells(cells)?)
    }

    /// [`Self::set_cells`], with the error that the crate uses inside.
    pub(crate) fn replace_cells(&mut self, cells: &[u8]) -> Result<()> {
        let Some(size) = self.lattice_size() else { refuse!("bots have no cells to set") };
        check_length(size, cells)?;
        let (highest, species) = (cells.iter().copied().fold(0, u8::max), self.species.len());
        if usize::from(highest) > species {
            refuse!("a cell holds {highest}; write 0 for empty, or a species from 1 to {species}");
        }
        self.model.place(Piece::of_sites(Region::whole(size), cells));
        Ok(())
    }

    /// Goes on from the present state and step with other rates, or other parameters of any kind
    /// but the model, its size and its number of species. The parameters of the start must still
    /// be valid, and have no effect. A failure changes nothing.
    pub fn set_parameters(&mut self, parameters: impl Into<Parameters>) -> Result<(), Error> {
        Ok(self.change(parameters.into(), self.setup.clone())?)
    }

    /// Moves the present cells or bots into a model with other `parameters` and another `setup`.
    pub(crate) fn change(&mut self, parameters: Parameters, setup: Setup) -> Result<()> {
        let (seed, is_same_model) = (setup.seed, parameters.kind() == self.parameters.kind());
        let mut new = Self::with_model(parameters, setup, |scenario| {
            let Description { world, species, .. } = scenario.describe();
            if !is_same_model
                || world.extent() != self.world.extent()
                || species.len() != self.species.len()
            {
                refuse!(
                    "the model, its `size` and its number of species cannot change; start a new simulation"
                );
            }
            Ok(scenario.empty(seed, &Comm::single()))
        })?;
        (new.step, new.world) = (self.step, self.world);
        self.unordered_bots().iter().for_each(|bots| new.model.place(Piece::Bots(bots)));
        self.cells().map_or(Ok(()), |cells| new.replace_cells(&cells))?;
        *self = new;
        Ok(())
    }

    /// Replaces all the bots. The caller has checked that the new `bots` lie in the world.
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

impl fmt::Debug for OwnedSimulation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (formatter.debug_struct("Simulation").field("parameters", &self.parameters))
            .field("seed", &self.setup.seed)
            .field("step", &self.step)
            .finish_non_exhaustive()
    }
}

fn check_length(size: Size, cells: &[u8]) -> Result<()> {
    // The size of a habitat's parameters has not been checked yet, and so may overflow.
    let (wanted, given) = (size.shape().into_iter().fold(1, usize::saturating_mul), cells.len());
    if given != wanted {
        refuse!("a {size} lattice has {wanted} cells, not {given}; give them all");
    }
    Ok(())
}

fn check_habitat(size: Size, classes: &[u8]) -> Result<()> {
    check_length(size, classes)?;
    let most = species::MOST;
    if let Some(class) = classes.iter().find(|&&class| !(1..=most).contains(&class.into())) {
        refuse!("the habitat has a cell of class {class}; number the classes from 1 to {most}");
    }
    Ok(())
}
