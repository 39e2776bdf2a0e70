//! What a Python world holds: a simulation, and the rest of a run's settings.

use std::sync::Arc;

use crate::error::{Result, refuse};
use crate::geometry::{Graph, Rectangle};
use crate::input::{BotRow, Files, InMemory};
use crate::measure::Functions;
use crate::models::Kind;
use crate::parallel::{Comm, memory};
use crate::random;
use crate::settings::{
    Parameters, PlaySettings, RecordSettings, Resolved, RunSettings, Schema, Settings,
    ThreadSettings, entries, is_of_file, to_text,
};
use crate::simd::Kernel;
use crate::simulation::{
    Observer, OwnedSimulation, Poll, RunState, Runs, Setup, Simulation, Triggers,
};
use crate::world::{Bot, BotState, HabitatRows, World};

/// The keys that decide only the world at step 0, apart from the keys of input files.
const START_KEYS: [&str; 3] = ["counts", "density", "start"];

#[derive(Clone)]
pub struct WorldState {
    pub simulation: OwnedSimulation,
    /// The settings that are not the model's parameters, as they were given.
    run_keys: Settings,
    /// The step at which a species first died out.
    pub first_extinction: Option<u64>,
}

/// The keys that a world of this `kind` takes.
pub fn schema(kind: Kind) -> Schema {
    Schema::of(kind).with::<RecordSettings>().with::<ThreadSettings>()
}

/// A run file stores the schedule that was chosen, and `accuracy` only where that uses it. A world
/// keeps both as they were `given`, so that it chooses again when a rate changes.
fn with_schedule_of(given: &Settings, mut config: Settings) -> Settings {
    for key in ["schedule", "accuracy"] {
        config.remove(key);
        config.extend(given.get(key).map(|value| (key.to_owned(), value.clone())));
    }
    config
}

/// The `settings` without the model's parameters.
fn without_parameters(kind: Kind, mut settings: Settings) -> Settings {
    let parameters = Schema::of_parameters(kind);
    settings.retain(|key, _| parameters.key_named(key).is_none());
    settings
}

fn setup(
    run_keys: &Settings,
    habitat: Option<Arc<[u8]>>,
    graph: Option<Arc<Graph>>,
) -> Result<Setup> {
    Ok(Setup {
        seed: run_keys.fill::<RecordSettings>()?.seed.expect("a seed was drawn"),
        kernel: Kernel::named(&run_keys.fill::<PlaySettings>()?.kernel)?,
        threads: run_keys.fill::<ThreadSettings>()?.threads as usize,
        has_start: run_keys.has("init"),
        habitat,
        graph,
    })
}

impl WorldState {
    /// The world at step 0, and notes on what the user may not expect.
    pub fn new(
        kind: Kind,
        mut given: Settings,
        in_memory: InMemory,
    ) -> Result<(Self, Vec<String>)> {
        given.entry("seed").or_insert_with(|| (random::fresh_seed() as i64).into());
        let (comm, mut classes) = (&Comm::single(), Vec::new());
        let mut files = Files::with(in_memory, comm);
        let Resolved { scenario, config, provenance } = files.resolve(kind, &given, &[])?;
        files.expect_later_measures();
        RunSettings::new(kind, &given, &*scenario, || 0)?;
        if let Some(habitat) = &files.habitat {
            habitat.read_rows(&mut |row| classes.extend_from_slice(row))?;
        }
        let parameters =
            Parameters::from_settings(kind, &with_schedule_of(&given, config.clone()))?;
        given.extend(config.0);
        let run_keys = without_parameters(kind, given);
        let setup =
            setup(&run_keys, files.habitat.is_some().then(|| classes.into()), files.facts().graph)?;
        let simulation = OwnedSimulation::with_model(parameters, setup, |scenario, setup| {
            files.start(scenario, setup.seed, comm)
        })?;
        Ok((
            Self { simulation, run_keys, first_extinction: None },
            files.notes().chain(scenario.warnings()).chain(provenance.warning()).collect(),
        ))
    }

    /// An empty world with the `settings` that [`WorldState::settings`] gave, for a pickle to fill.
    pub fn empty(
        kind: Kind,
        settings: Settings,
        habitat: Option<&[u8]>,
        graph: Option<Graph>,
    ) -> Result<Self> {
        let parameters = Parameters::from_settings(kind, &settings)?;
        let run_keys = without_parameters(kind, settings);
        let setup = setup(&run_keys, habitat.map(Into::into), graph.map(Into::into))?;
        let simulation = OwnedSimulation::with_model(parameters, setup, |scenario, setup| {
            setup.with_habitat(
                scenario.empty(setup.seed, &Comm::single()),
                scenario.describe().world,
            )
        })?;
        Ok(Self { simulation, run_keys, first_extinction: None })
    }

    pub fn kind(&self) -> Kind {
        self.simulation.parameters().kind()
    }

    pub fn settings(&self) -> Settings {
        let given = self.simulation.parameters().settings().expect("they have been checked");
        let mut all = with_schedule_of(&given, self.simulation.config.clone());
        all.extend(self.run_keys.0.clone());
        all
    }

    /// The settings of one run: the world's, overridden by some `changes`.
    pub fn run_settings(&self, changes: &Settings) -> Result<RunSettings> {
        let given = changes.over(self.run_keys.clone(), self.kind());
        RunSettings::new(self.kind(), &given, &*self.simulation.scenario, || 0)
    }

    /// All that a run file stores of a run under these `settings`.
    pub fn config(&self, settings: &RunSettings) -> toml::Table {
        let mut config = self.simulation.config.0.clone();

        config.extend(self.run_keys.0.clone().into_iter().filter(|(key, _)| is_of_file(key)));
        settings.config(&config)
    }

    /// The world's run settings, with the step limit raised to the present step if that lies beyond it.
    pub fn stored_settings(&self) -> Result<RunSettings> {
        let mut changes = Settings::default();
        let limit = self.run_keys.fill::<PlaySettings>()?.steps.max(self.simulation.step);
        changes.set("steps", limit as i64);
        self.run_settings(&changes)
    }

    /// Changes settings from the next step on. The `entries` are parts of settings, such as
    /// `replacement.rock`, as a sweep varies them. A failure changes nothing.
    pub fn set(&mut self, mut changes: Settings, entries: &[(String, toml::Value)]) -> Result<()> {
        let (kind, current) = (self.kind(), self.settings());
        let names = changes.keys().chain(entries.iter().map(|(key, _)| key));
        let is_of_start =
            |key: &str| START_KEYS.contains(&key) || is_of_file(key) || key == "graph";
        if let Some(key) = names.map(|name| entries::split(name).0).find(|key| is_of_start(key)) {
            refuse!(
                "`{key}` is for a world's start; make a new world, or assign its cells or its bots"
            );
        }
        let species = self.simulation.species().len();
        if changes.text("species").is_some_and(|given| given != species.to_string()) {
            refuse!("the number of `species` cannot change; make a new world");
        }
        if let Some(name) = crate::world::species::first_moved(&changes.names(), &current.names()) {
            refuse!("`names` would move {name} to the cells of another species; keep the order");
        }
        if changes.has("beats") {
            changes.entry("species").or_insert((species as i64).into());
        }
        let all = changes.over(current, kind);
        all.check_graph()?;
        let mut parameters = Parameters::from_settings(kind, &all)?;
        let texts = Vec::from_iter(entries.iter().map(|(_, value)| to_text(value)));
        let entries =
            Vec::from_iter(entries.iter().zip(&texts).map(|((key, _), text)| (&**key, &**text)));
        parameters.set_entries(&entries, &self.simulation.setup.facts())?;
        let run_keys = without_parameters(kind, all);
        RunSettings::new(kind, &run_keys, &*self.simulation.scenario, || 0)?;
        self.check_room_for_state()?;
        let setup = setup(
            &run_keys,
            self.simulation.setup.habitat.clone(),
            self.simulation.setup.graph.clone(),
        )?;
        self.simulation.change(parameters, setup)?;
        self.run_keys = run_keys;
        Ok(())
    }

    /// Fails unless a copy of the cells or the bots fits in memory.
    pub fn check_room_for_state(&self) -> Result<()> {
        let world = self.simulation.world;
        let bytes = if matches!(world, World::Lattice { .. }) { 1 } else { 2 * size_of::<Bot>() };
        // Below 100 MB, asking the system would take as long as copying.
        match (world.entries() * bytes) as u64 {
            ..100_000_000 => Ok(()),
            bytes => {
                memory::check_alone(bytes, self.simulation.scenario.describe().memory_settings)
            }
        }
    }

    /// Replaces all cells. That may bring a species back, so the first extinction is forgotten.
    pub fn set_cells(&mut self, cells: &[u8]) -> Result<()> {
        self.simulation.replace_cells(cells).map(|()| self.first_extinction = None)
    }

    /// Replaces all bots by as many others, and forgets the first extinction. A failure changes nothing.
    pub fn set_bots(&mut self, bots: impl Iterator<Item = BotState>) -> Result<()> {
        let (extent, species) = (self.simulation.world.extent(), self.simulation.species().len());
        let checked = bots.zip(0..).map(|(bot, id)| {
            if !Rectangle::whole(extent).contains(bot.position) {
                refuse!(
                    "the position {:?} of bot {id} is outside the {extent} world",
                    bot.position
                );
            }
            if !bot.heading.is_finite() {
                refuse!("the heading of bot {id} is {}; write a number of radians", bot.heading);
            }
            if !(1..=species).contains(&bot.species.into()) {
                refuse!(
                    "bot_species is {} for bot {id}; write a species from 1 to {species}",
                    bot.species
                );
            }
            let radians = bot.heading % std::f64::consts::TAU;
            let BotRow { position: [x, y], heading, species } =
                BotRow::new(bot.position, Some(radians), bot.species);
            Ok(Bot { id, x, y, heading: heading.unwrap_or(0), species })
        });
        self.simulation.set_bots(&checked.collect::<Result<Vec<_>>>()?)?;
        self.first_extinction = None;
        Ok(())
    }

    /// Simulates until the `settings` end the run, or until `must_stop` does, which is told how many
    /// steps this call has simulated. After a failure too, the world is at a whole step.
    pub fn simulate(
        &mut self,
        settings: &RunSettings,
        observer: Option<impl Observer>,
        functions: Functions,
        must_stop: impl Fn(u64) -> bool,
    ) -> Result<RunState> {
        let (first_step, species) = (self.simulation.step, self.simulation.species().len());
        let OwnedSimulation { scenario, model, step, .. } = &mut self.simulation;
        let (comm, poll) = (Comm::single(), |moment: Poll| must_stop(moment.step - first_step));
        let triggers = Triggers { poll: Some(&poll), ..Triggers::default() };
        let start = RunState::before(first_step, species, self.first_extinction);
        let mut runs = Runs::single(&mut **model, start);
        runs.functions = functions;
        let mut simulation = Simulation::new(&**scenario, runs, settings, triggers, &comm);
        observer.into_iter().for_each(|observer| simulation.add_observer(observer));
        let result = simulation.run();
        let end = simulation.runs.states.remove(0);
        (*step, self.first_extinction) = (end.step, end.first_extinction);
        result.map(|()| end)
    }
}
