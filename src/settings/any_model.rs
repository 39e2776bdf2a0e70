//! The parameters of any model, and their way to a scenario that is ready to play.

use super::{BotsParameters, EcologyParameters, GridParameters, Settings};
use crate::error::Result;
use crate::models::{Kernel, Kind, Scenario};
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
        }
    }

    pub(crate) fn species(&self) -> Result<Vec<Species>> {
        match self {
            Self::Grid(_) | Self::Bots(_) => Ok(species::rock_paper_scissors()),
            Self::Ecology(ecology) => ecology.species_names().map(species::named),
        }
    }

    pub(crate) fn resolve(mut self, kernel: Kernel) -> Result<Resolved> {
        let scenario: Box<dyn Scenario> = match &mut self {
            Self::Grid(own) => Box::new(own.resolve(kernel)?),
            Self::Bots(own) => Box::new(own.resolve(kernel)?),
            Self::Ecology(own) => Box::new(own.resolve(kernel)?),
        };
        let mut config = self.settings()?;
        let is_exact = config.get("schedule") == Some(&"exact".into());
        let has_no_accuracy =
            is_exact || matches!(&self, Self::Grid(own) if own.stream_version == 1);
        config.retain(|key, value| match key {
            "density" | "mobility" => false,
            "accuracy" => !has_no_accuracy,
            "start" => *value != "random".into(),
            _ => true,
        });
        Ok(Resolved { scenario, config })
    }

    fn settings(&self) -> Result<Settings> {
        match self {
            Self::Grid(own) => Settings::of(own),
            Self::Bots(own) => Settings::of(own),
            Self::Ecology(own) => Settings::of(own),
        }
    }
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
