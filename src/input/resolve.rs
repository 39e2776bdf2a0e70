//! Turns settings into a scenario, and reads the files that they name. The root reads each file
//! once, for all ranks and all points of a sweep.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use toml::Value;

use super::dominance::Dominance;
use super::formats::Legend;
use super::habitat::Habitat;
use super::init::{Given, Init, Role, WorldFile, scatter};
use crate::error::{Result, refuse};
use crate::geometry::{Region, Size};
use crate::kinetics::{Ensemble, Transitions};
use crate::models::{Kind, Scenario};
use crate::parallel::Comm;
use crate::settings::{
    FromFiles, HABITAT_KEYS, HabitatSettings, Header, INIT_KEYS, InitSettings, Parameters,
    PlaySettings, RecordSettings, Resolved, RulesParameters, RunSettings, Schema, Settings, values,
};
use crate::simd::Kernel;
use crate::world::{Model, Piece, Species, World};

/// Bytes that stand in for files, such as arrays from Python, by the key of the setting that names
/// the file.
pub type InMemory = BTreeMap<String, Arc<[u8]>>;

/// The user's files that have been read so far.
pub struct Files {
    comm: Comm,
    in_memory: InMemory,
    dominance: Option<Dominance>,
    pub init: Option<Init>,
    pub habitat: Option<Habitat>,
    /// The species and the transitions of the scenario with the most species, among those that
    /// start from a file. They decide the warning about absent species.
    most_species: Option<(Vec<Species>, Transitions)>,
    /// The notes on a user's rules, which are the same at every point of a sweep.
    rule_notes: Option<Vec<String>>,
}

impl Files {
    pub fn new(comm: &Comm) -> Self {
        Self::with(InMemory::new(), comm)
    }

    pub fn with(in_memory: InMemory, comm: &Comm) -> Self {
        let comm = comm.clone();
        Self {
            comm,
            in_memory,
            dominance: None,
            init: None,
            habitat: None,
            most_species: None,
            rule_notes: None,
        }
    }

    /// Builds the scenario of the `settings`, with the size and the counts that their files imply.
    /// `entries` are the parts of settings that a sweep varies, such as `death.rock`, with their
    /// values.
    ///
    /// # Collective
    /// Only a call that reads a file for the first time communicates.
    pub fn resolve(
        &mut self,
        kind: Kind,
        settings: &Settings,
        entries: &[(&str, &str)],
    ) -> Result<Resolved> {
        if !settings.has("init") && INIT_KEYS.iter().any(|key| settings.has(key)) {
            refuse!("`init-step` and `init-checksum` go with a file; add `init` FILE");
        }
        let mut settings = settings.clone();
        self.read_dominance(&mut settings)?;
        let mut parameters = Parameters::from_settings(kind, &settings)?;
        if let (Parameters::Rules(rules), None) = (&parameters, &self.rule_notes) {
            self.rule_notes = Some(rules.parsed()?.notes().collect());
        }
        self.read_start(&parameters, settings.fill()?)?;
        let given = Given { size: settings.has("size"), counts: settings.has("counts") };
        if let Some(init) = &self.init {
            init.fit(&mut parameters, given)?;
        }
        self.read_habitat(&mut parameters, settings.fill()?, given)?;
        let classes = self.habitat.as_ref().map(|habitat| habitat.classes);
        parameters.set_entries(entries, classes)?;
        let kernel = Kernel::named(&settings.fill::<PlaySettings>()?.kernel)?;
        let mut resolved =
            parameters.resolve(kernel, FromFiles { classes, has_start: self.init.is_some() })?;
        if let Some(init) = &self.init {
            resolved.config.extend(Settings::of(&init.settings())?.0);
            let species = resolved.scenario.describe().species;
            let most = self.most_species.as_ref().map_or(0, |(species, _)| species.len());
            if species.len() > most {
                self.most_species = Some((species, resolved.scenario.transitions()));
            }
        }
        if let Some(habitat) = &self.habitat {
            resolved.config.extend(Settings::of(&habitat.settings())?.0);
        }
        Ok(resolved)
    }

    /// The world at step 0: from the starting file if there is one, and otherwise the `scenario`'s
    /// built-in start.
    ///
    /// # Collective
    pub fn start(&self, scenario: &dyn Scenario, seed: u64, comm: &Comm) -> Result<Box<dyn Model>> {
        let mut model = if self.init.is_some() {
            scenario.empty(seed, comm)
        } else {
            scenario.start(seed, comm)
        };
        if let Some(init) = &self.init {
            comm.agree(match scenario.describe().world {
                World::Lattice { .. } => {
                    let owned = model.snapshot().cells().region();
                    scatter::cells(init, owned, comm, |band, states| {
                        model.place(Piece::of_sites(band, states))
                    })
                }
                World::Bots { .. } => scatter::bots(init, seed, &mut *model, comm),
            })?;
        }
        self.habitat.iter().try_for_each(|habitat| habitat.scatter(&mut *model, comm))?;
        Ok(model)
    }

    /// Puts the world at step 0 into an `ensemble`: a replica for each of the `seeds`, on a lattice
    /// of this `size`.
    pub fn start_runs(
        &self,
        scenario: &dyn Scenario,
        ensemble: &mut dyn Ensemble,
        seeds: Range<u64>,
        size: Size,
    ) -> Result<()> {
        match &self.init {
            Some(init) => {
                scatter::cells(init, Region::whole(size), &Comm::single(), |band, states| {
                    for run in 0..seeds.clone().count() {
                        ensemble.place(run, band.x, band.y, band.size.view(states));
                    }
                })?
            }
            None => {
                seeds.enumerate().for_each(|(run, seed)| scenario.start_run(ensemble, run, seed))
            }
        }
        self.habitat.iter().try_for_each(|habitat| habitat.give_to(ensemble))
    }

    /// Reads the habitat, and gives the `parameters` its size. That must agree with the size of a
    /// starting file, and with a given `size`.
    ///
    /// # Collective
    fn read_habitat(
        &mut self,
        parameters: &mut Parameters,
        settings: HabitatSettings,
        given: Given,
    ) -> Result<()> {
        let Parameters::Rules(rules) = parameters else { return Ok(()) };
        let HabitatSettings { habitat, habitat_checksum } = settings;
        let name = match habitat {
            None if habitat_checksum.is_some() => {
                refuse!("`habitat-checksum` goes with a file; add `habitat` FILE")
            }
            None => return Ok(()),
            Some(name) => name,
        };
        let bytes = self.in_memory.get("habitat").cloned();
        let read = || Habitat::read(&name, bytes, habitat_checksum.as_deref(), &self.comm);
        let habitat = self.habitat.take().map_or_else(read, Ok)?;
        let (size, found) = (rules.size, self.habitat.insert(habitat).size);
        match self.init.as_ref().map(Init::name) {
            _ if size == found => {}
            Some(start) => refuse!("{start} is {size}, and {name} is {found}; give them one size"),
            None if given.size => {
                refuse!("`size` {size} contradicts {name}, which is {found}; leave `size` out")
            }
            None => rules.size = found,
        }
        Ok(())
    }

    /// The names of the species that the `settings` imply. The list is empty if the settings are
    /// invalid.
    ///
    /// # Collective
    pub fn species_of(kind: Kind, settings: &Settings, comm: &Comm) -> Vec<String> {
        let mut settings = settings.clone();
        let species = (Self::new(comm).read_dominance(&mut settings))
            .and_then(|()| Parameters::from_settings(kind, &settings)?.species());
        species.unwrap_or_default().into_iter().map(|species| species.name).collect()
    }

    /// If `dominance` names a file, replaces the name by the matrix, whose labels become the
    /// default of `names`.
    ///
    /// # Collective
    fn read_dominance(&mut self, settings: &mut Settings) -> Result<()> {
        let source =
            settings.get("dominance").filter(|&value| values::matrix(value.clone()).is_err());
        let Some(source) = source.map(values::to_text) else { return Ok(()) };
        let read = || self.comm.on_root(|| Dominance::read(&source));
        let read = self.dominance.take().map_or_else(read, Ok)?;
        let matrix = self.dominance.insert(read);
        let weights = matrix.weights_for(&settings.names())?;
        settings.set("dominance", weights);
        if let Some(names) = matrix.names.clone() {
            settings.entry("names").or_insert(Value::from(names));
        }
        Ok(())
    }

    /// Reads the starting file, if the `settings` name one, and checks its checksum.
    ///
    /// # Collective
    fn read_start(&mut self, parameters: &Parameters, settings: InitSettings) -> Result<()> {
        let InitSettings { init, init_step: step, init_checksum } = settings;
        let Some(name) = init else { return Ok(()) };
        let species = parameters.species()?;
        let role = match parameters {
            Parameters::Bots(bots) => Role::Bots(bots.size),
            _ => Role::Lattice,
        };
        let bytes = self.in_memory.get("init").cloned();
        let source =
            || WorldFile { name: name.clone(), bytes, role, legend: Legend::new(species), step };
        let read = || Init::read_contents(source(), &self.comm);
        let init = self.init.take().map_or_else(read, Ok)?;
        self.init.insert(init).check_checksum(init_checksum.as_deref())
    }

    /// Notes and warnings for the user, on how the files and the rules were understood.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let start = self.init.iter().zip(&self.most_species);
        let start = start.flat_map(|(init, (species, transitions))| {
            init.notes().chain(init.absence(species, transitions))
        });
        let of_rules = self.rule_notes.iter().flatten().cloned();
        start.chain(self.habitat.iter().flat_map(Habitat::notes)).chain(of_rules)
    }
}

/// Builds the scenario of `settings` that have been resolved before. It reads no file, since the
/// files may be gone.
pub fn resolve_without_files(
    kind: Kind,
    settings: &Settings,
    entries: &[(&str, &str)],
    kernel: Kernel,
) -> Result<Resolved> {
    // The lists were checked against the habitat then, so the longest gives the number of classes.
    let lengths =
        settings.parameters().into_iter().filter_map(|(_, value)| Some(value.as_array()?.len()));
    let varied = entries.iter().map(|(_, text)| text.split(',').count());
    let classes = lengths.chain(varied).max().filter(|_| settings.has("habitat"));
    let mut parameters = Parameters::from_settings(kind, settings)?;
    parameters.set_entries(entries, classes)?;
    if let Parameters::Rules(rules @ RulesParameters { stream_version: ..3, .. }) = &mut parameters
    {
        rules.rule = rules.parsed()?.with_whole_times();
    }
    parameters.resolve(kernel, FromFiles { classes, has_start: settings.has("init") })
}

/// Builds the scenario and the run settings of a stored run, without reading any of the user's
/// files.
pub fn resolve_stored(header: &Header, kernel: Kernel) -> Result<(Resolved, RunSettings)> {
    let Some(kind) = Kind::named(&header.model) else {
        refuse!("there is no model {:?}", header.model)
    };
    let (settings, schema) =
        (Settings(header.settings()), Schema::of(kind).with::<RecordSettings>());
    if let Some(key) = settings.keys().find(|&key| schema.keys().all(|known| known != key)) {
        refuse!("there is no setting {key:?}");
    }
    let mut resolved = resolve_without_files(kind, &settings, &[], kernel)?;
    let is_of_file = |key: &str| INIT_KEYS.contains(&key) || HABITAT_KEYS.contains(&key);
    resolved.config.extend(settings.0.clone().into_iter().filter(|(key, _)| is_of_file(key)));
    let mut run = RunSettings::new(kind, &settings, &*resolved.scenario, || 0)?;
    run.measures = run.measures.map(|plan| plan.in_format(header.format_version));
    Ok((resolved, run))
}
