//! Starting any spatial model as a command.

use std::time::Instant;

use clap::builder::NonEmptyStringValueParser;

use super::job::{Job, JobFlags, Lifetime, Ready};
use crate::error::Result;
use crate::models::Scenario;
use crate::parallel::Team;
use crate::random;
use crate::run::Standing;
use crate::settings::RunFlags;
use crate::store::{self, Header, Home};
use crate::view::terminal::warn;

#[derive(clap::Args)]
pub struct SpatialFlags {
    #[command(flatten)]
    run: RunFlags,

    /// The HDF5 file to write [default: MODEL-SEED.h5]
    #[arg(short, long, value_name = "FILE", help_heading = "Output", value_parser = NonEmptyStringValueParser::new())]
    output: Option<String>,

    /// Write no file, and so no checkpoint
    #[arg(long, help_heading = "Output", conflicts_with_all = ["output", "checkpoint_every"])]
    no_output: bool,

    /// Replace the file if it exists
    #[arg(long, help_heading = "Output")]
    force: bool,

    #[command(flatten)]
    job: JobFlags,
}

/// Plays `scenario` from its start, and returns the exit status.
///
/// # Collective
pub fn play(
    scenario: &dyn Scenario,
    flags: &SpatialFlags,
    lifetime: &Lifetime,
    world: &Team,
) -> Result<u8> {
    let began = Instant::now();
    let description = &scenario.describe();
    let settings = flags.run.resolve(|| world.share(random::fresh_seed()));
    let default = format!("{}-{}.h5", description.name, settings.seed);
    let output = (!flags.no_output).then(|| flags.output.as_deref().unwrap_or(&default));
    let job =
        Job { scenario, description, settings, output, flags: &flags.job, lifetime, began, world };
    job.run(|job, team| {
        let header =
            Header::new(description.name, settings.seed, settings.config(scenario.config()));
        let create =
            |name| store::create(&Home::of(name), flags.force, &header, description, &warn);
        let recorder = output.map(|name| job.recorder(team, || create(name))).transpose()?;
        job.announce(team, "");
        let standing = Standing::before(0, description.species.len(), None);
        Ok(Ready { model: scenario.start(settings.seed, team), standing, recorder })
    })
}
