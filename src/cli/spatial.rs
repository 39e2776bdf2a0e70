//! Running any spatial model as a command.

use std::path::Path;
use std::time::{Duration, Instant};

use clap::builder::NonEmptyStringValueParser;

use super::summary::Summary;
use crate::error::{Result, status};
use crate::models::{Description, Scenario};
use crate::parallel::{Team, memory};
use crate::run::interrupt::Interrupt;
use crate::run::{self, Observer, Recorder};
use crate::settings::{RunFlags, RunSettings, values};
use crate::view::terminal::{Channel, notice};
use crate::view::{Progress, Watch};
use crate::{random, text};

#[derive(clap::Args)]
pub struct SpatialFlags {
    #[command(flatten)]
    run: RunFlags,

    /// The HDF5 file to write [default: MODEL-SEED.h5]
    #[arg(short, long, value_name = "FILE", help_heading = "Output", value_parser = NonEmptyStringValueParser::new())]
    output: Option<String>,

    /// Write no file
    #[arg(long, help_heading = "Output", conflicts_with = "output")]
    no_output: bool,

    /// Replace the file if it exists
    #[arg(long, help_heading = "Output")]
    force: bool,

    /// Draw every step in the terminal
    #[arg(long, help_heading = "Output")]
    watch: bool,

    /// The pause after each step that --watch draws
    #[arg(long, value_name = "SECONDS", help_heading = "Output", default_value = "0.1", value_parser = values::seconds)]
    delay: Duration,

    /// Show no progress
    #[arg(short, long, help_heading = "Output")]
    quiet: bool,

    /// Print the summary as one JSON object
    #[arg(long, help_heading = "Output")]
    json: bool,
}

/// A run as it was asked for.
struct Job<'a> {
    scenario: &'a dyn Scenario,
    description: Description,
    settings: RunSettings,
    flags: &'a SpatialFlags,
    /// Those that were started, idle ones included.
    ranks: usize,
}

/// Plays `scenario` on as many ranks of `world` as it can use, and returns the exit status.
///
/// # Collective
pub fn play(scenario: &dyn Scenario, flags: &SpatialFlags, world: &Team) -> Result<u8> {
    let ranks_used = scenario.ranks_used(world.size())?;
    let settings = flags.run.resolve(|| world.share(random::fresh_seed()));
    let job =
        Job { scenario, description: scenario.describe(), settings, flags, ranks: world.size() };
    // Idle ranks catch signals too, or their death would take the others along.
    let interrupt = Interrupt::on_signals();
    let result =
        world.first(ranks_used).map_or(Ok(status::DONE), |team| job.run(&team, &interrupt));
    world.rest_until_all_arrive();
    world.agree(result).map(|status| world.share(status))
}

impl Job<'_> {
    /// # Collective
    fn run(&self, team: &Team, interrupt: &Interrupt) -> Result<u8> {
        let Self { scenario, description, settings, flags, .. } = self;
        let began = Instant::now();
        memory::check(team, scenario.memory(team.rank(), team.size()), description.memory_flags)?;
        let output = self.output();
        let mut observers: Vec<Box<dyn Observer>> = Vec::new();
        if let Some(path) = output.as_deref().map(Path::new) {
            let config = settings.config(scenario.config());
            let recorder =
                Recorder::create(path, flags.force, &config, description, *settings, team);
            observers.push(Box::new(recorder?));
        }
        if team.is_root() {
            self.announce(team.size());
        }
        let mut model = scenario.start(settings.seed, team);
        // Waiting for the slowest rank's start is set-up too, not a step's exchange.
        team.sum(&mut [0]);
        let setup = began.elapsed();

        if flags.watch {
            let channel = if flags.json { Channel::Error } else { Channel::Output };
            let watch = Watch::new(description, team, channel, flags.delay, interrupt.clone());
            observers.push(Box::new(watch));
        } else if team.is_root() && !flags.quiet {
            observers.push(Box::new(Progress::new(description, settings.steps)));
        }
        let species = description.species.len();
        let outcome = run::run(&mut *model, species, settings, team, interrupt, &mut observers)?;
        drop(observers);

        let summary = Summary {
            description,
            seed: settings.seed,
            outcome: &outcome,
            digest: team.wrapping_sum(model.snapshot().digest_term()),
            ranks: self.ranks,
            ranks_used: team.size(),
            output: output.as_deref(),
            setup,
        };
        if team.is_root() {
            Channel::Output.write(&if flags.json { summary.json() } else { summary.text() })?;
        }
        Ok(if outcome.stop.is_interruption() { status::INTERRUPTED } else { status::DONE })
    }

    fn output(&self) -> Option<String> {
        let default = || format!("{}-{}.h5", self.description.name, self.settings.seed);
        (!self.flags.no_output).then(|| self.flags.output.clone().unwrap_or_else(default))
    }

    /// Names the seed at once, so that even a job that is killed can be repeated.
    fn announce(&self, ranks_used: usize) {
        let (name, size) = (self.description.name, self.description.world.extent());
        let used = text::counted(ranks_used as u64, "rank");
        if !self.flags.quiet {
            notice(&format!("{name} {size} with seed {} on {used}", self.settings.seed));
        }
        if ranks_used < self.ranks {
            let most = self.scenario.ranks_used(i32::MAX as usize).unwrap_or(ranks_used);
            let reason = match most > ranks_used {
                true => {
                    format!("its blocks divide no better among them, though it can feed {most}")
                }
                false => "it can feed no more".to_owned(),
            };
            let ranks = self.ranks;
            notice(&format!(
                "note: this {size} world uses {used} of {ranks}, and the rest stay idle: {reason}"
            ));
        }
    }
}
