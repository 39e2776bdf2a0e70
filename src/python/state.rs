//! What a Python world holds: a simulation, and the rest of a run's settings.

use std::cell::Cell;
use std::sync::Arc;

use crate::error::{Error, Result, refuse};
use crate::geometry::Rectangle;
use crate::input::{BotRow, Files, InMemory};
use crate::models::Kind;
use crate::parallel::{Comm, memory};
use crate::random;
use crate::settings::{
    HABITAT_KEYS, INIT_KEYS, Parameters, PlaySettings, RecordSettings, Resolved, RunSettings,
    Schema, Settings, entries, to_text,
};
use crate::simd::Kernel;
use crate::simulation::{self, Observer, OnState, RunState, Setup, Simulation, Triggers};
use crate::world::{Bot, BotState, HabitatRows, World};

/// Beside those of files, the keys that decide only the world at step 0.
const START_KEYS: [&str; 3] = ["counts", "density", "start"];

#[derive(Clone)]
pub struct State {
    pub simulation: Simulation,
    /// Those that are not the model's parameters, as they were given.
    others: Settings,
    pub first_extinction: Option<u64>,
}

pub fn schema(kind: Kind) -> Schema {
    Schema::of(kind).with::<RecordSettings>()
}

/// Those of the `settings` that are not the model's parameters.
fn others(kind: Kind, mut settings: Settings) -> Settings {
    let parameters = Schema::of_parameters(kind);
    settings.retain(|key, _| parameters.key_named(key).is_none());
    settings
}

fn setup(others: &Settings, habitat: Option<Arc<[u8]>>) -> Result<Setup> {
    Ok(Setup {
        seed: others.fill::<RecordSettings>()?.seed.expect("one was drawn"),
        kernel: Kernel::named(&others.fill::<PlaySettings>()?.kernel)?,
        has_start: others.has("init"),
        habitat,
    })
}

impl State {
    /// Also returns what the user may not expect.
    pub fn new(
        kind: Kind,
        mut given: Settings,
        in_memory: InMemory,
    ) -> Result<(Self, Vec<String>)> {
        given.entry("seed").or_insert_with(|| (random::fresh_seed() as i64).into());
        let (comm, mut classes) = (&Comm::single(), Vec::new());
        let mut files = Files::with(in_memory, comm);
        let Resolved { scenario, config, .. } = files.resolve(kind, &given, &[])?;
        RunSettings::new(kind, &given, &*scenario, || 0)?;
        if let Some(habitat) = &files.habitat {
            habitat.read_rows(&mut |row| classes.extend_from_slice(row))?;
        }
        let parameters = Parameters::from_settings(kind, &config)?;
        given.extend(config.0);
        let others = others(kind, given);
        let setup = setup(&others, files.habitat.is_some().then(|| classes.into()))?;
        let seed = setup.seed;
        let simulation =
            Simulation::with_model(parameters, setup, |own| files.start(own, seed, comm))?;
        Ok((
            Self { simulation, others, first_extinction: None },
            files.notes().chain(scenario.warnings()).collect(),
        ))
    }

    /// With nobody in it, from what [`State::settings`] gave.
    pub fn empty(kind: Kind, settings: Settings, habitat: Option<&[u8]>) -> Result<Self> {
        let parameters = Parameters::from_settings(kind, &settings)?;
        let others = others(kind, settings);
        let simulation = Simulation::empty(parameters, setup(&others, habitat.map(Into::into))?)?;
        Ok(Self { simulation, others, first_extinction: None })
    }

    pub fn kind(&self) -> Kind {
        self.simulation.parameters().kind()
    }

    pub fn settings(&self) -> Settings {
        let mut all = self.simulation.config.clone();
        all.extend(self.others.0.clone());
        all
    }

    /// With some `changes`, which count for one run alone.
    pub fn run_settings(&self, changes: &Settings) -> Result<RunSettings> {
        let given = changes.over(self.others.clone(), self.kind());
        let Simulation { scenario, config, .. } = &self.simulation;
        RunSettings::new(self.kind(), &given, &**scenario, || 0)
    }

    /// All that a run file stores of a run under these `settings`.
    pub fn config(&self, settings: &RunSettings) -> toml::Table {
        let mut config = self.simulation.config.0.clone();
        let is_of_file = |key: &str| INIT_KEYS.contains(&key) || HABITAT_KEYS.contains(&key);
        config.extend(self.others.0.clone().into_iter().filter(|own| is_of_file(&own.0)));
        settings.config(&config)
    }

    /// Its own, with a limit that it has not passed.
    pub fn stored_settings(&self) -> Result<RunSettings> {
        let mut changes = Settings::default();
        let limit = self.others.fill::<PlaySettings>()?.steps.max(self.simulation.step);
        changes.set("steps", limit as i64);
        self.run_settings(&changes)
    }

    /// A failure changes nothing. The `entries` are parts of settings, as a sweep varies them.
    pub fn set(&mut self, mut changes: Settings, entries: &[(String, toml::Value)]) -> Result<()> {
        let (kind, current) = (self.kind(), self.settings());
        let names = changes.keys().chain(entries.iter().map(|own| &own.0));
        let is_of_start =
            |key: &str| [&START_KEYS[..], &INIT_KEYS, &HABITAT_KEYS].concat().contains(&key);
        if let Some(key) = names.map(|own| entries::split(own).0).find(|own| is_of_start(own)) {
            refuse!(
                "`{key}` is for a world's start; make a new world, or assign its cells or its bots"
            );
        }
        if changes
            .text("species")
            .is_some_and(|own| own != self.simulation.species().len().to_string())
        {
            refuse!("the number of `species` cannot change; make a new world");
        }
        if let Some(name) = crate::world::species::first_moved(&changes.names(), &current.names()) {
            refuse!("`names` would move {name} to the cells of another species; keep the order");
        }
        if changes.has("beats") {
            changes.entry("species").or_insert((self.simulation.species().len() as i64).into());
        }
        let all = changes.over(current, kind);
        let mut parameters = Parameters::from_settings(kind, &all)?;
        let texts = Vec::from_iter(entries.iter().map(|own| to_text(&own.1)));
        let entries =
            Vec::from_iter(entries.iter().zip(&texts).map(|(own, text)| (&*own.0, &**text)));
        let habitat = self.simulation.setup.habitat.clone();
        let classes = habitat.as_ref().and_then(|own| own.iter().max()).map(|&own| own.into());
        let as_set = |error: Error| Error::input(error.to_string().replace("`vary` ", ""));
        parameters.set_entries(&entries, classes).map_err(as_set)?;
        let others = others(kind, all);
        RunSettings::new(kind, &others, &*self.simulation.scenario, || 0)?;
        self.check_room_for_state()?;
        self.simulation.change(parameters, setup(&others, habitat)?)?;
        self.others = others;
        Ok(())
    }

    /// Whether a copy of the cells or the bots fits in memory.
    pub fn check_room_for_state(&self) -> Result<()> {
        let world = self.simulation.world;
        let bytes = if matches!(world, World::Lattice { .. }) { 1 } else { 2 * size_of::<Bot>() };
        // Below this, asking would take as long as copying.
        match (world.places() * bytes) as u64 {
            ..100_000_000 => Ok(()),
            bytes => {
                memory::check_alone(bytes, self.simulation.scenario.describe().memory_settings)
            }
        }
    }

    /// A species may have been brought back, so no extinction is remembered.
    pub fn set_cells(&mut self, cells: &[u8]) -> Result<()> {
        Ok(self.simulation.set_cells(cells).map(|()| self.first_extinction = None)?)
    }

    /// The same for as many bots as it has. A failure changes nothing.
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
        self.simulation.set_bots(&checked.collect::<Result<Vec<_>>>()?);
        self.first_extinction = None;
        Ok(())
    }

    /// Plays until the `settings` end the run, or `must_stop` does, which is told the steps played.
    pub fn play(
        &mut self,
        settings: &RunSettings,
        observer: Option<Box<dyn Observer + '_>>,
        must_stop: impl Fn(u64) -> bool,
    ) -> Result<RunState> {
        let (first, species) = (self.simulation.step, self.simulation.species().len());
        let Simulation { scenario, model, .. } = &mut self.simulation;
        let reached = Cell::new((first, self.first_extinction));
        let noting = OnState(|state: &RunState| reached.set((state.step, state.first_extinction)));
        let mut observers: Vec<Box<dyn Observer>> = vec![Box::new(noting)];
        observers.extend(observer.map(|own| own as Box<dyn Observer>));
        let poll = || must_stop(reached.get().0 - first);
        let triggers = Triggers { poll: Some(&poll), ..Triggers::default() };
        let state = RunState::before(first, species, self.first_extinction);
        let outcome = simulation::run(
            &**scenario,
            &mut **model,
            state,
            settings,
            &Comm::single(),
            &triggers,
            &mut observers,
        );
        (self.simulation.step, self.first_extinction) = reached.get();
        outcome.map(|own| own.state)
    }
}
