//! The parameters of any model, and how they are resolved into a scenario that is ready to run.

use super::{
    BotsParameters, EcologyParameters, FromFiles, GridParameters, LATTICE_KEYS, Provenance,
    RulesParameters, Schema, Settings,
};
use crate::error::{Result, refuse};
use crate::geometry::Size;
use crate::kinetics::Schedule;
use crate::measure::Measures;
use crate::models::rules::{Definitions, Rules};
use crate::models::{Kind, Scenario};
use crate::random::STREAM_VERSION;
use crate::simd::Kernel;
use crate::world::{Pattern, Species, species};

/// The parameters of one of the models. Their fields have the names and the defaults of the
/// command's flags, and serde reads them from the same keys as a config file has.
#[derive(Debug, Clone, PartialEq, derive_more::From)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a simulation has only one")]
pub enum Parameters {
    /// The war game.
    Grid(GridParameters),
    /// Bots in continuous space.
    Bots(BotsParameters),
    /// The ecologists' lattice.
    Ecology(EcologyParameters),
    /// A lattice with rules of the user's own.
    Rules(RulesParameters),
}

/// A model whose parameters have been checked together.
pub struct Resolved {
    pub scenario: Box<dyn Scenario>,
    /// The parameters as a run file stores them, including those that were derived from others.
    pub config: Settings,
    pub provenance: Provenance,
}

impl Parameters {
    pub(crate) fn from_settings(kind: Kind, settings: &Settings) -> Result<Self> {
        Ok(match kind {
            Kind::Grid => Self::Grid(settings.fill()?),
            Kind::Bots => Self::Bots(settings.fill()?),
            Kind::Ecology => Self::Ecology(settings.fill()?),
            Kind::Rules => Self::Rules(settings.fill()?),
        })
    }

    /// Checks each field. A caller of the library sets them directly, past the checks of reading them.
    pub(crate) fn checked(&self) -> Result<Self> {
        Self::from_settings(self.kind(), &self.settings()?)
    }

    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Grid(_) => Kind::Grid,
            Self::Bots(_) => Kind::Bots,
            Self::Ecology(_) => Kind::Ecology,
            Self::Rules(_) => Kind::Rules,
        }
    }

    pub(crate) fn species(&self) -> Result<Vec<Species>> {
        match self {
            Self::Grid(_) | Self::Bots(_) => Ok(species::rock_paper_scissors()),
            Self::Ecology(ecology) => ecology.species_names().map(species::named),
            Self::Rules(rules) => rules.parsed().map(|parsed| species::named(parsed.names)),
        }
    }

    /// Checks the parameters together, and builds the model's scenario.
    pub(crate) fn resolve(self, kernel: Kernel, files: FromFiles) -> Result<Resolved> {
        let mut resolved = self.clone();
        let scenario: Box<dyn Scenario> = match &mut resolved {
            Self::Grid(grid) => Box::new(grid.resolve(kernel)?),
            Self::Bots(bots) => Box::new(bots.resolve(kernel)?),
            Self::Ecology(ecology) => Box::new(ecology.resolve(kernel, &files)?),
            Self::Rules(rules) => {
                check_names(rules)?;
                Box::new(rules.resolve(kernel, &files)?)
            }
        };
        let provenance = self.provenance(&resolved, &*scenario);
        Ok(Resolved { scenario, config: resolved.stored_config()?, provenance })
    }

    /// Which stream version last changed the run of these parameters, which are `resolved` to a
    /// `scenario`. Beside the steps themselves, version 2 fills the cells that `density` 1 used to
    /// leave over, and up to version 2 the default schedule was the parallel one.
    fn provenance(&self, resolved: &Self, scenario: &dyn Scenario) -> Provenance {
        let species = scenario.describe().species.len();
        let (recorded_version, has_new_start) = match self {
            Self::Bots(bots) => (bots.stream_version, false),
            Self::Grid(GridParameters { stream_version, size, density, start, counts, .. })
            | Self::Ecology(EcologyParameters {
                stream_version,
                size,
                density,
                start,
                counts,
                ..
            })
            | Self::Rules(RulesParameters {
                stream_version, size, density, start, counts, ..
            }) => {
                let is_full = density.numerator == density.denominator && counts.is_none();
                let is_uneven = *start == Pattern::Random && size.cells() % species > 0;
                (*stream_version, is_full && is_uneven)
            }
        };
        let has_new_default = self.has_automatic_schedule() && !resolved.has_time_step();
        let by_settings = if has_new_default { 3 } else { 1 + u32::from(has_new_start) };
        let unchanged_since = scenario.unchanged_since().max(by_settings);
        Provenance { recorded_version: recorded_version as u32, unchanged_since }
    }

    /// Notes on the names of `let` that neither a rule nor one of the `measures` uses. It refuses a name
    /// that looks like a mistake, since the run would then not be the one that was meant.
    pub(crate) fn notes_on_unused_names(&self, measures: Measures) -> Result<Vec<String>> {
        let (texts, rules) = match self {
            Self::Grid(GridParameters { r#let, .. })
            | Self::Ecology(EcologyParameters { r#let, .. }) => (r#let, None),
            Self::Rules(rules) if !rules.r#let.is_empty() => (&rules.r#let, Some(rules.parsed()?)),
            _ => return Ok(Vec::new()),
        };
        let (definitions, own) =
            (Definitions::parse(texts)?, measures.own.iter().map(|field| field.name));
        let unused = definitions.unused(rules.iter().flat_map(Rules::names_in_rules).chain(own));
        let note = |&name: &&str| {
            let is_alike = |other: &&String| {
                name.chars().count() > 3
                    && !name.ends_with(|last: char| last.is_ascii_digit())
                    && strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase()) < 2
            };
            let mut used = texts.keys().filter(|other| !unused.contains(&other.as_str()));
            match used.find(is_alike) {
                _ if measures.has(name) => {
                    refuse!("`let` {name} is named like a built-in measure; give it another name")
                }
                Some(meant) => refuse!(
                    "no rule uses the name {name} of `let`; if {meant} is meant, mend it, and otherwise leave it out"
                ),
                None => Ok(format!("note: no rule or measure uses the name {name} of `let`")),
            }
        };
        unused.iter().map(note).collect()
    }

    /// The schedule of a lattice.
    fn schedule(&self) -> Option<Schedule> {
        match self {
            Self::Bots(_) => None,
            Self::Grid(GridParameters { schedule, .. })
            | Self::Ecology(EcologyParameters { schedule, .. })
            | Self::Rules(RulesParameters { schedule, .. }) => Some(*schedule),
        }
    }

    /// The settings `graph` and `graph-seed` of a model that can have them.
    pub(crate) fn graph_mut(&mut self) -> Option<(&mut Option<String>, &mut Option<u64>)> {
        match self {
            Self::Ecology(EcologyParameters { graph, graph_seed, .. })
            | Self::Rules(RulesParameters { graph, graph_seed, .. }) => Some((graph, graph_seed)),
            Self::Grid(_) | Self::Bots(_) => None,
        }
    }

    /// The setting `size` of a lattice.
    pub(crate) fn size_mut(&mut self) -> Option<&mut Size> {
        match self {
            Self::Bots(_) => None,
            Self::Grid(GridParameters { size, .. })
            | Self::Ecology(EcologyParameters { size, .. })
            | Self::Rules(RulesParameters { size, .. }) => Some(size),
        }
    }

    fn has_automatic_schedule(&self) -> bool {
        self.schedule().is_some_and(Schedule::is_automatic)
    }

    fn has_time_step(&self) -> bool {
        self.schedule().is_some_and(|schedule| schedule.solver().has_time_step())
    }

    /// The resolved parameters, without those that another implies or that have no effect.
    fn stored_config(&self) -> Result<Settings> {
        let mut config = self.settings()?;
        let is_graph = config.has("graph");
        config.retain(|key, value| match key {
            _ if is_graph && LATTICE_KEYS.contains(&key) => false,
            "density" | "mobility" => false,
            "accuracy" => self.has_time_step(),
            "start" => *value != "random".into(),
            "death" | "mutation" => {
                value.as_array().is_some_and(|rates| rates.iter().any(|rate| *rate != 0.0.into()))
            }
            "param" => value.as_table().is_some_and(|named| !named.is_empty()),
            _ => true,
        });
        config.drop_idle_keys();
        // Whichever version the seed was recorded for, the run is one of this release.
        config.set("stream-version", STREAM_VERSION);
        Ok(config)
    }

    pub(crate) fn settings(&self) -> Result<Settings> {
        match self {
            Self::Grid(grid) => Settings::of(grid),
            Self::Bots(bots) => Settings::of(bots),
            Self::Ecology(ecology) => Settings::of(ecology),
            Self::Rules(rules) => Settings::of(rules),
        }
    }
}

/// A sweep varies flags and parameters by their names alone, so those must differ.
fn check_names(parameters: &RulesParameters) -> Result<()> {
    let (rules, schema) = (parameters.parsed()?, Schema::of(Kind::Rules));
    let mut names =
        rules.parameters().into_iter().chain(parameters.param.keys().map(String::as_str));
    if let Some(name) = names.find(|name| schema.is_flag(name)) {
        if name == "habitat" && !parameters.param.contains_key(name) {
            refuse!(
                "a formula has no term for the habitat; use a parameter with a value for each class, such as rural=0,1"
            );
        }
        refuse!(
            "the parameter {name} is named like a flag; give it another name, such as {name}_rate, or if the flag is meant, move it above [param]"
        );
    }
    Ok(())
}
