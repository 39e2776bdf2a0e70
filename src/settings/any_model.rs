//! The parameters of any model, and their way to a scenario that is ready to play.

use super::{
    BotsParameters, EcologyParameters, FromFiles, GridParameters, RulesParameters, Schema, Settings,
};
use crate::error::{Result, refuse};
use crate::models::{Kind, Scenario};
use crate::simd::Kernel;
use crate::world::{Species, species};

/// The parameters of one of the models. Their fields have the names and the defaults of the
/// command's flags, and serde reads them from the same keys as a config file has.
#[derive(Debug, Clone, PartialEq)]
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

pub struct Resolved {
    pub scenario: Box<dyn Scenario>,
    /// The parameters as a run file stores them: with all that was worked out from the others.
    pub config: Settings,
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

    /// Fields that were set directly have yet to pass the checks that filling them makes.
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
            Self::Rules(rules) => rules.parsed().map(|own| species::named(own.names)),
        }
    }

    pub(crate) fn resolve(mut self, kernel: Kernel, files: FromFiles) -> Result<Resolved> {
        let scenario: Box<dyn Scenario> = match &mut self {
            Self::Grid(own) => Box::new(own.resolve(kernel)?),
            Self::Bots(own) => Box::new(own.resolve(kernel)?),
            Self::Ecology(own) => Box::new(own.resolve(kernel, files)?),
            Self::Rules(own) => {
                check_names(own)?;
                Box::new(own.resolve(kernel, files)?)
            }
        };
        let mut config = self.settings()?;
        let has_no_accuracy = config.get("schedule").is_some_and(|own| *own != "parallel".into());
        config.retain(|key, value| match key {
            "density" | "mobility" => false,
            "accuracy" => !has_no_accuracy,
            "start" => *value != "random".into(),
            "death" | "mutation" => {
                value.as_array().is_some_and(|own| own.iter().any(|rate| *rate != 0.0.into()))
            }
            "param" => value.as_table().is_some_and(|own| !own.is_empty()),
            _ => true,
        });
        Ok(Resolved { scenario, config })
    }

    fn settings(&self) -> Result<Settings> {
        match self {
            Self::Grid(own) => Settings::of(own),
            Self::Bots(own) => Settings::of(own),
            Self::Ecology(own) => Settings::of(own),
            Self::Rules(own) => Settings::of(own),
        }
    }
}

/// A sweep varies flags and parameters by their names alone, so those must differ.
fn check_names(parameters: &RulesParameters) -> Result<()> {
    let (rules, schema) = (parameters.parsed()?, Schema::of(Kind::Rules));
    let mut names =
        rules.parameters().into_iter().chain(parameters.param.keys().map(String::as_str));
    if let Some(name) = names.find(|name| schema.is_flag(name)) {
        refuse!(
            "the parameter {name} is named like a flag; give it another name, such as {name}_rate, or if the flag is meant, move it above [param]"
        );
    }
    Ok(())
}

impl From<GridParameters> for Parameters {
    fn from(parameters: GridParameters) -> Self {
        Self::Grid(parameters)
    }
}

impl From<BotsParameters> for Parameters {
    fn from(parameters: BotsParameters) -> Self {
        Self::Bots(parameters)
    }
}

impl From<EcologyParameters> for Parameters {
    fn from(parameters: EcologyParameters) -> Self {
        Self::Ecology(parameters)
    }
}

impl From<RulesParameters> for Parameters {
    fn from(parameters: RulesParameters) -> Self {
        Self::Rules(parameters)
    }
}
