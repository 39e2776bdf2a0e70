//! Turns settings into a scenario, and reads the files that they name. The root reads each file
//! once, for all ranks and all points of a sweep.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use toml::Value;

use super::dominance::Dominance;
use super::formats::Legend;
use super::graph::GraphFile;
use super::habitat::Habitat;
use super::init::{Given, Init, Role, WorldFile, scatter};
use crate::error::{Result, refuse};
use crate::geometry::{Graph, NodeLabels, Region, Size};
use crate::kinetics::{Ensemble, Transitions};
use crate::measure::Functions;
use crate::models::{Kind, Scenario};
use crate::parallel::Comm;
use crate::settings::{
    FromFiles, Header, INIT_KEYS, InitSettings, MapSettings, MeasureSettings, Parameters,
    PlaySettings, RecordSettings, Resolved, RulesParameters, RunSettings, Schema, Settings,
    is_of_file, sites, values,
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
    pub graph: Option<GraphFile>,
    /// The species and the transitions of the scenario with the most species, among those that
    /// start from a file. They decide the warning about absent species.
    most_species: Option<(Vec<Species>, Transitions)>,
    /// The notes on a user's rules or on the ecology, which are the same at every point of a sweep.
    rule_notes: Option<Vec<String>>,
    /// The notes on names of `let` that nothing uses, which are the same at every point too.
    name_notes: Option<Vec<String>>,
    /// The functions that a caller has given for its own measures.
    pub functions: Functions,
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
            graph: None,
            most_species: None,
            rule_notes: None,
            name_notes: None,
            functions: Functions::new(),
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
        settings.check_graph()?;
        let mut settings = settings.clone();
        self.read_dominance(&mut settings)?;
        let mut parameters = Parameters::from_settings(kind, &settings)?;
        if let (Parameters::Rules(rules), None) = (&parameters, &self.rule_notes) {
            self.rule_notes = Some(rules.parsed()?.notes().collect());
        }
        let maps: MapSettings = settings.fill()?;
        let (plan, given) = (
            settings.fill::<MeasureSettings>()?.plan(0)?,
            self.name_notes.is_none().then(|| parameters.clone()),
        );
        let nodes = self.read_graph(&mut parameters, maps.graph_checksum.as_deref())?;
        self.read_start(&parameters, nodes.clone(), settings.fill()?)?;
        self.read_habitat(nodes, &maps)?;
        if let Some(habitat) =
            self.habitat.as_ref().filter(|habitat| kind == Kind::Ecology && habitat.classes > 1)
        {
            let note =
                "its classes are all alike to the ecology, which uses only its cells with no data";
            self.rule_notes = Some(vec![format!("note: {}: {note}", habitat.name())]);
        }
        self.fit(
            &mut parameters,
            Given { size: settings.has("size"), counts: settings.has("counts") },
        )?;
        let files = self.facts();
        if let Some((wanted, found)) =
            maps.sites.zip(files.sites).filter(|&(wanted, found)| wanted != found as u64)
        {
            refuse!("`sites` {wanted} contradicts the {found} of the files; leave `sites` out");
        }
        parameters.set_entries(entries, &files)?;
        let kernel = Kernel::named(&settings.fill::<PlaySettings>()?.kernel)?;
        let sites = files.sites.map(|sites| sites as u64);
        let mut resolved = parameters.resolve(kernel, files)?;
        self.check_nodes(&*resolved.scenario)?;
        plan.iter().try_for_each(|plan| plan.check(&*resolved.scenario, &self.functions))?;
        if let Some(parameters) = given {
            let measures = plan.map(|plan| plan.measure).unwrap_or_default();
            self.name_notes = Some(parameters.notes_on_unused_names(measures)?);
        }
        if let Some(init) = &self.init {
            resolved.config.extend(Settings::of(&init.settings())?.0);
            let species = resolved.scenario.describe().species;
            let most = self.most_species.as_ref().map_or(0, |(species, _)| species.len());
            if species.len() > most {
                self.most_species = Some((species, resolved.scenario.transitions()));
            }
        }
        let maps = MapSettings {
            habitat: self.habitat.as_ref().map(|habitat| habitat.name().to_owned()),
            habitat_checksum: self.habitat.as_ref().map(|habitat| habitat.checksum().to_owned()),
            graph_checksum: self.graph.as_ref().map(|file| file.checksum.clone()),
            sites,
        };
        resolved.config.extend(Settings::of(&maps)?.0);
        Ok(resolved)
    }

    /// What a model must know of the files that have been read.
    pub fn facts(&self) -> FromFiles {
        let (habitat, graph) =
            (self.habitat.as_ref(), self.graph.as_ref().map(|file| Arc::clone(&file.graph)));
        let with_data = habitat.filter(|map| map.gaps > 0).map(|map| map.size.cells() - map.gaps);
        let sites = graph.as_ref().map(|graph| graph.nodes()).or(with_data);
        FromFiles {
            classes: habitat.map(|map| map.classes),
            has_start: self.init.is_some(),
            sites,
            graph,
        }
    }

    /// Refuses a start or a habitat that does not have the size of a `scenario`. That can happen only
    /// where a sweep varies the nodes of a graph.
    fn check_nodes(&self, scenario: &dyn Scenario) -> Result<()> {
        let Some(nodes) = scenario
            .geometry()
            .filter(|geometry| geometry.graph.is_some())
            .map(|graph| graph.sites())
        else {
            return Ok(());
        };
        let start = self.init.iter().map(|init| (init.name(), init.contents.size()));
        let mut files = start.chain(self.habitat.iter().map(|map| (map.name(), map.size)));
        match files.find(|(_, size)| size.cells() != nodes) {
            Some((name, size)) => refuse!(
                "{name} has {} values for {nodes} nodes; give one for each node",
                size.cells()
            ),
            None => Ok(()),
        }
    }

    /// The world at step 0: from the starting file if there is one, and otherwise the `scenario`'s
    /// built-in start.
    ///
    /// # Collective
    pub fn start(&self, scenario: &dyn Scenario, seed: u64, comm: &Comm) -> Result<Box<dyn Model>> {
        let mut model = scenario.empty(seed, comm);
        self.habitat.iter().try_for_each(|habitat| habitat.scatter(&mut *model, comm))?;
        let Some(init) = &self.init else {
            scenario.fill(&mut *model, seed, comm);
            return Ok(model);
        };
        let description = scenario.describe();
        comm.agree(match description.world {
            World::Lattice { .. } => {
                let owned = model.snapshot().cells().region();
                scatter::cells(init, owned, comm, |band, states| {
                    model.place(Piece::Cells(band, states))
                })
            }
            World::Bots { .. } => scatter::bots(init, seed, &mut *model, comm),
        })?;
        if description.world.has_gaps() {
            let mut counts = vec![0; description.species.len()];
            model.count(&mut counts);
            comm.all_reduce(&mut counts);
            self.check_all_placed(init, &counts)?;
        }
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
        self.habitat.iter().try_for_each(|habitat| habitat.give_to(ensemble))?;
        let Some(init) = &self.init else {
            scenario.fill_runs(ensemble, seeds);
            return Ok(());
        };
        scatter::cells(init, Region::whole(size), &Comm::single(), |band, states| {
            (0..seeds.clone().count()).for_each(|run| ensemble.place(run, band, states));
        })?;
        match self.habitat.as_ref().is_some_and(|habitat| habitat.gaps > 0) {
            true => self.check_all_placed(init, &ensemble.counts()[0]),
            false => Ok(()),
        }
    }

    /// Refuses a start that has more individuals than the `counts` of the world that it has filled.
    fn check_all_placed(&self, init: &Init, counts: &[u64]) -> Result<()> {
        let has_lost = init.contents.counts.iter().sum::<u64>() > counts.iter().sum();
        if let Some(habitat) = self.habitat.as_ref().filter(|_| has_lost) {
            refuse!(
                "{} has individuals where {} has no data; leave those cells empty",
                init.name(),
                habitat.name()
            );
        }
        Ok(())
    }

    /// Reads the graph's file, if the `parameters` name one that has this `checksum`. Returns the
    /// nodes of any graph.
    ///
    /// # Collective
    fn read_graph(
        &mut self,
        parameters: &mut Parameters,
        checksum: Option<&str>,
    ) -> Result<Option<Arc<NodeLabels>>> {
        let name = parameters.graph_mut().and_then(|(graph, _)| graph.as_deref());
        let generator = name.and_then(sites::generator);
        let Some(name) = name.filter(|_| generator.is_none()) else {
            if checksum.is_some() {
                refuse!("`graph-checksum` goes with a file; add `graph` FILE");
            }
            return Ok(generator.map(|generator| {
                NodeLabels::Indices(generator.nodes().min(crate::geometry::MOST_NODES)).into()
            }));
        };
        let read = || {
            GraphFile::read(
                name,
                self.in_memory.get("graph").map(|bytes| &**bytes),
                checksum,
                &self.comm,
            )
        };
        let file = self.graph.take().map_or_else(read, Ok)?;
        Ok(Some(Arc::clone(&self.graph.insert(file).graph.labels)))
    }

    /// Reads the habitat, if the settings of the `maps` name one. On a graph it has a class for each of the `nodes`.
    ///
    /// # Collective
    fn read_habitat(&mut self, nodes: Option<Arc<NodeLabels>>, maps: &MapSettings) -> Result<()> {
        let checksum = maps.habitat_checksum.as_deref();
        match &maps.habitat {
            None if checksum.is_some() => {
                refuse!("`habitat-checksum` goes with a file; add `habitat` FILE")
            }
            Some(name) if self.habitat.is_none() => {
                let bytes = self.in_memory.get("habitat").cloned();
                self.habitat = Some(Habitat::read(name, bytes, nodes, checksum, &self.comm)?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives the `parameters` the size and the counts of the start, and the size of the habitat.
    /// Those must agree with each other, and with what was `given`.
    fn fit(&self, parameters: &mut Parameters, given: Given) -> Result<()> {
        if let Some((init, habitat)) = self.init.as_ref().zip(self.habitat.as_ref())
            && init.contents.size() != habitat.size
        {
            let (start, name) = (init.name(), habitat.name());
            refuse!(
                "{start} is {}, and {name} is {}; give them one size",
                init.contents.size(),
                habitat.size
            );
        }
        let gaps = self.habitat.as_ref().map_or(0, |habitat| habitat.gaps);
        if let Some((init, sites)) = self.init.as_ref().zip(self.facts().sites) {
            // Where the individuals stand is known only once they are placed.
            self.check_all_placed(init, &[sites as u64])?;
        }
        self.init.iter().try_for_each(|init| init.fit(parameters, given, gaps))?;
        if let Some((habitat, size)) = self.habitat.as_ref().zip(parameters.size_mut()) {
            if given.size && *size != habitat.size {
                refuse!(
                    "`size` {size} contradicts {}, which is {}; leave `size` out",
                    habitat.name(),
                    habitat.size
                );
            }
            *size = habitat.size;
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
    fn read_start(
        &mut self,
        parameters: &Parameters,
        nodes: Option<Arc<NodeLabels>>,
        settings: InitSettings,
    ) -> Result<()> {
        let InitSettings { init, init_step: step, init_checksum } = settings;
        let Some(name) = init else { return Ok(()) };
        let species = parameters.species()?;
        let role = match parameters {
            Parameters::Bots(bots) => Role::Bots(bots.size),
            _ => Role::Lattice,
        };
        let bytes = self.in_memory.get("init").cloned();
        let source = || WorldFile {
            name: name.clone(),
            bytes,
            role,
            legend: Legend::new(species),
            nodes,
            step,
        };
        let read = || Init::read_contents(source(), &self.comm);
        let init = self.init.take().map_or_else(read, Ok)?;
        self.init.insert(init).check_checksum(init_checksum.as_deref())
    }

    /// Drops the notes on unused names, for a world that may be given its measures later.
    #[cfg(feature = "python")]
    pub fn expect_later_measures(&mut self) {
        self.name_notes = Some(Vec::new());
    }

    /// Notes and warnings for the user, on how the files and the rules were understood.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let start = self.init.iter().zip(&self.most_species);
        let start = start.flat_map(|(init, (species, transitions))| {
            init.notes().chain(init.absence(species, transitions))
        });
        let of_rules = self.rule_notes.iter().chain(&self.name_notes).flatten().cloned();
        let of_graph = self.graph.iter().flat_map(GraphFile::notes);
        of_graph.chain(start).chain(self.habitat.iter().flat_map(Habitat::notes)).chain(of_rules)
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
    resolve_on(None, kind, settings, entries, kernel)
}

/// Like [`resolve_without_files`], with the `graph` of a file if that is at hand.
fn resolve_on(
    graph: Option<Arc<Graph>>,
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
    let sites = settings.fill::<MapSettings>()?.sites.map(|sites| sites as usize);
    let files = FromFiles { classes, has_start: settings.has("init"), sites, graph };
    parameters.set_entries(entries, &files)?;
    if let Parameters::Rules(rules @ RulesParameters { stream_version: ..3, .. }) = &mut parameters
    {
        rules.rule = rules.parsed()?.with_whole_times();
    }
    parameters.resolve(kernel, files)
}

/// Builds the scenario and the run settings of a stored run, without reading any of the user's
/// files.
pub fn resolve_stored(header: &Header, kernel: Kernel) -> Result<(Resolved, RunSettings)> {
    resolve_stored_on(None, header, kernel)
}

/// Like [`resolve_stored`], for a run that is to be simulated or copied, and so needs the `graph` of its file.
pub fn resolve_stored_on(
    graph: Option<&GraphFile>,
    header: &Header,
    kernel: Kernel,
) -> Result<(Resolved, RunSettings)> {
    let Some(kind) = Kind::named(&header.model) else {
        refuse!("there is no model {:?}", header.model)
    };
    let (settings, schema) =
        (Settings(header.settings()), Schema::of(kind).with::<RecordSettings>());
    if let Some(key) = settings.keys().find(|&key| schema.keys().all(|known| known != key)) {
        refuse!("there is no setting {key:?}");
    }
    let mut resolved =
        resolve_on(graph.map(|file| Arc::clone(&file.graph)), kind, &settings, &[], kernel)?;
    resolved.config.extend(settings.0.clone().into_iter().filter(|(key, _)| is_of_file(key)));
    let mut run = RunSettings::new(kind, &settings, &*resolved.scenario, || 0)?;
    run.measures = run.measures.map(|plan| plan.in_format(header.format_version));
    Ok((resolved, run))
}
