//! The library's interface: a handle that owns one replica on one rank, with its parameters.
//!
//! The run loop borrows its replicas and its callbacks for the length of one run. This handle
//! outlasts runs, can be cloned and sent, and lends its replica to the loop for each `advance`.

use std::fmt;
use std::sync::Arc;

use super::split_model::SplitModel;
use super::{Replicas, Runs, Simulation};
use crate::error::library::Error;
use crate::error::{Result, refuse};
use crate::geometry::{Graph, Region, Size};
use crate::models::{Description, Scenario};
use crate::parallel::{Comm, memory};
use crate::settings::{FromFiles, Parameters, Resolved, Settings, ThreadSettings};
use crate::simd::{Isa, Kernel};
use crate::world::{Bot, BotState, Model, NO_DATA, Particles, Piece, Snapshot, World, species};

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
    /// The most threads that the world is split over.
    pub threads: usize,
    /// Whether the world at step 0 came from a file.
    pub has_start: bool,
    /// The class of each cell, from 1, or [`NO_DATA`].
    pub habitat: Option<Arc<[u8]>>,
    /// The graph, if it is a user's own.
    pub graph: Option<Arc<Graph>>,
}

impl Setup {
    fn of(seed: u64) -> Self {
        Self {
            seed,
            kernel: Kernel::Vector(Isa::widest()),
            threads: 1,
            has_start: false,
            habitat: None,
            graph: None,
        }
    }

    /// What a model must know of it.
    pub fn facts(&self) -> FromFiles {
        let classes = || {
            self.habitat
                .iter()
                .flat_map(|classes| classes.iter())
                .filter(|&&class| class != NO_DATA)
        };
        let with_data = self
            .habitat
            .as_ref()
            .and_then(|all| Some(classes().count()).filter(|&sites| sites < all.len()));
        FromFiles {
            classes: classes().max().map(|&class| class.into()),
            has_start: self.has_start,
            sites: self.graph.as_ref().map(|graph| graph.nodes()).or(with_data),
            graph: self.graph.clone(),
        }
    }

    /// The `model` of a `world`, once it has the habitat.
    pub fn with_habitat(&self, mut model: Box<dyn Model>, world: World) -> Result<Box<dyn Model>> {
        if let Some((size, classes)) = world.size().zip(self.habitat.as_ref()) {
            check_length(size, classes)?;
            match model.snapshot().cells().region() {
                tile if tile.size == size => model.place_habitat(tile, classes),
                tile => model.place_habitat(tile, &tile.cut_from(Region::whole(size), classes)),
            }
        }
        Ok(model)
    }
}

impl OwnedSimulation {
    /// The world at step 0. It fails if a parameter is out of range, if they do not fit together,
    /// or if the world does not fit in memory.
    pub fn new(parameters: impl Into<Parameters>, seed: u64) -> Result<Self, Error> {
        Self::start(parameters.into(), Setup::of(seed))
    }

    /// The world at step 0, with a `habitat` that is laid out as [`Self::cells`] gives them. It gives
    /// each cell [`NO_DATA`], or a class from 1 to 15, for which the parameters of rules have a value.
    pub fn with_habitat(
        parameters: impl Into<Parameters>,
        habitat: &[u8],
        seed: u64,
    ) -> Result<Self, Error> {
        let mut parameters = parameters.into();
        check_habitat(&mut parameters, habitat)?;
        Self::start(parameters, Setup { habitat: Some(habitat.into()), ..Setup::of(seed) })
    }

    fn start(parameters: Parameters, setup: Setup) -> Result<Self, Error> {
        let start = |scenario: &dyn Scenario, setup: &Setup| {
            let (seed, comm) = (setup.seed, Comm::single());
            let mut model =
                setup.with_habitat(scenario.empty(seed, &comm), scenario.describe().world)?;
            scenario.fill(&mut *model, seed, &comm);
            Ok(model)
        };
        Ok(Self::with_model(parameters, setup, start)?)
    }

    /// The world at step 0, with the cells or bots that `model` makes from the checked parameters.
    /// It must give the model its habitat.
    pub(crate) fn with_model(
        parameters: Parameters,
        setup: Setup,
        model: impl FnOnce(&dyn Scenario, &Setup) -> Result<Box<dyn Model>>,
    ) -> Result<Self> {
        let Resolved { scenario, config, .. } =
            parameters.checked()?.resolve(setup.kernel, setup.facts())?;
        let Description { species, world, memory_settings, .. } = scenario.describe();
        memory::check_alone(scenario.memory(0, 1), memory_settings)?;
        let model = model(&*scenario, &setup)?;
        let species = species.into_iter().map(|species| species.name).collect();
        let scenario = scenario.into();
        Self { parameters, config, setup, step: 0, species, world, scenario, model }.split()
    }

    /// Spreads a model that is whole over the threads of the setup.
    fn split(self) -> Result<Self> {
        let threads = self.scenario.ranks_used(self.setup.threads);
        if threads == 1 {
            return Ok(self);
        }
        let bytes = (0..threads)
            .map(|rank| self.scenario.memory(rank, threads))
            .fold(0, u64::saturating_add);
        memory::check_alone(bytes, self.scenario.describe().memory_settings)?;
        let (scenario, setup, world) = (self.scenario.clone(), self.setup.clone(), self.world);
        let make_part = move |comm: &Comm| {
            setup
                .with_habitat(scenario.empty(setup.seed, comm), world)
                .expect("it fitted the whole model")
        };
        let model =
            SplitModel::new(&*self.model, self.species.len(), threads, Arc::new(make_part))?;
        Ok(Self { model: Box::new(model), ..self })
    }

    /// Splits the world over up to this number of `threads`, from 1 to 1024, which changes no bit of it.
    /// A small world, or a graph, uses fewer. The threads run only during a call that advances it.
    /// A failure changes nothing.
    pub fn set_threads(&mut self, threads: usize) -> Result<(), Error> {
        let mut given = Settings::default();
        given.set("threads", threads.to_string());
        given.fill::<ThreadSettings>()?;
        Ok(self.change(self.parameters.clone(), Setup { threads, ..self.setup.clone() })?)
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

    /// A copy of a lattice's cells, row by row from the top and then layer by layer, or of a graph's
    /// nodes: 0 if empty or without data, or else the species, from 1. Bots have none.
    pub fn cells(&self) -> Option<Vec<u8>> {
        self.world.size().map(|_| self.model.snapshot().cells().states())
    }

    /// The numbers of the two nodes of each edge, if the world is a graph.
    pub fn edges(&self) -> Option<Vec<[u32; 2]>> {
        Some(self.graph()?.edges().collect())
    }

    pub(crate) fn graph(&self) -> Option<Arc<Graph>> {
        self.scenario.describe().topology.graph(self.setup.seed)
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
        let Some(size) = self.world.size() else { refuse!("bots have no cells to set") };
        check_length(size, cells)?;
        let (highest, species) = (cells.iter().copied().fold(0, u8::max), self.species.len());
        if usize::from(highest) > species {
            refuse!("a cell holds {highest}; write 0 for empty, or a species from 1 to {species}");
        }
        let classes = self.setup.habitat.iter().flat_map(|classes| classes.iter());
        if self.world.has_gaps()
            && classes.zip(cells).any(|(&class, &state)| class == NO_DATA && state > 0)
        {
            refuse!("an individual stands where the habitat has no data; leave those cells empty");
        }
        self.model.place(Piece::Cells(Region::whole(size), cells));
        Ok(())
    }

    /// Goes on from the present state and step with other rates, or other parameters of any kind
    /// but the model, its size or graph, and its number of species. The parameters of the start must still
    /// be valid, and have no effect. A failure changes nothing.
    pub fn set_parameters(&mut self, parameters: impl Into<Parameters>) -> Result<(), Error> {
        Ok(self.change(parameters.into(), self.setup.clone())?)
    }

    /// Moves the present cells or bots into a model with other `parameters` and another `setup`.
    pub(crate) fn change(&mut self, mut parameters: Parameters, setup: Setup) -> Result<()> {
        let is_same_model = parameters.kind() == self.parameters.kind();
        // A generated graph stays as it is under another seed or schedule.
        let graph_seed = self.scenario.describe().topology.graph_seed(self.setup.seed);
        if let Some((_, seed @ None)) = parameters.graph_mut() {
            *seed = graph_seed;
        }
        let mut new = Self::with_model(parameters, setup, |scenario, setup| {
            let Description { world, species, topology, .. } = scenario.describe();
            let is_same_world = world.extent() == self.world.extent()
                && world.size() == self.world.size()
                && topology.graph(setup.seed) == self.graph();
            if !is_same_model || !is_same_world || species.len() != self.species.len() {
                refuse!(
                    "the model, its `size` or `graph`, and its number of species cannot change; start a new simulation"
                );
            }
            setup.with_habitat(scenario.empty(setup.seed, &Comm::single()), world)
        })?;
        new.step = self.step;
        if let World::Bots { .. } = self.world {
            new.world = self.world;
        }
        self.unordered_bots().map_or(Ok(()), |bots| place_bots(&mut *new.model, &bots))?;
        self.cells().map_or(Ok(()), |cells| new.replace_cells(&cells))?;
        *self = new;
        Ok(())
    }

    /// Replaces all the bots. The caller has checked that the new `bots` lie in the world.
    #[cfg(feature = "python")]
    pub(crate) fn set_bots(&mut self, bots: &[Bot]) -> Result<()> {
        let new =
            Self::with_model(self.parameters.clone(), self.setup.clone(), |scenario, setup| {
                let mut model = scenario.empty(setup.seed, &Comm::single());
                place_bots(&mut *model, bots).map(|()| model)
            });
        new.map(|new| self.model = new.model)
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

fn place_bots(model: &mut dyn Model, bots: &[Bot]) -> Result<()> {
    model.wake()?;
    model.place(Piece::Bots(bots));
    model.rest();
    Ok(())
}

fn check_length(size: Size, cells: &[u8]) -> Result<()> {
    // The size of a habitat's parameters has not been checked yet, and so may overflow.
    let (wanted, given) = (size.sides().into_iter().fold(1, usize::saturating_mul), cells.len());
    if given != wanted {
        refuse!("a {size} lattice has {wanted} cells, not {given}; give them all");
    }
    Ok(())
}

fn check_habitat(parameters: &mut Parameters, classes: &[u8]) -> Result<()> {
    let Some((graph, _)) = parameters.graph_mut() else {
        refuse!("only the ecology and rules have a habitat")
    };
    let is_graph = graph.is_some();
    if classes.iter().all(|&class| class == NO_DATA) || (is_graph && classes.contains(&NO_DATA)) {
        refuse!(
            "the habitat lacks data; give a class to some cells of a lattice, and to all nodes of a graph"
        );
    }
    parameters
        .size_mut()
        .filter(|_| !is_graph)
        .map_or(Ok(()), |size| check_length(*size, classes))?;
    let most = species::MOST;
    if let Some(class) =
        classes.iter().find(|&&class| !(1..=most).contains(&class.into()) && class != NO_DATA)
    {
        refuse!("the habitat has a cell of class {class}; number the classes from 1 to {most}");
    }
    Ok(())
}
