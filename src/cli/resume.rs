//! The `resume` command: carrying a stopped run on, or extending a finished one.

use std::time::Instant;

use clap::builder::NonEmptyStringValueParser;

use super::job::{Job, JobFlags, Lifetime, Ready};
use crate::error::{Error, Result, refuse, status};
use crate::models::Description;
use crate::parallel::Team;
use crate::random::STREAM_VERSION;
use crate::run::{Standing, Stop};
use crate::settings::{self, KernelFlag, RunSettings, StopRule, values};
use crate::store::{Home, Recovery, Restored, Source};
use crate::text;
use crate::view::terminal::{Channel, notice, warn};

#[derive(clap::Args)]
pub struct ResumeFlags {
    /// The run file. Its checkpoint is found beside it
    #[arg(value_name = "RUN.h5", value_parser = NonEmptyStringValueParser::new())]
    file: String,

    /// A new limit, counted from step 0 [default: the run's own]
    #[arg(long, value_name = "TOTAL", visible_aliases = ["rounds", "generations"], value_parser = values::whole)]
    steps: Option<u64>,

    /// A new rule for stopping before that [default: the run's own]
    #[arg(long, value_name = "WHEN", ignore_case = true)]
    stop: Option<StopRule>,

    #[command(flatten)]
    kernel: KernelFlag,

    #[command(flatten)]
    job: JobFlags,
}

/// # Collective
pub fn resume(flags: &ResumeFlags, lifetime: &Lifetime, world: &Team) -> Result<u8> {
    let began = Instant::now();
    let (name, kernel) = (&*flags.file, world.agree(flags.kernel.resolve())?);
    let advice = "its own command carries it on, as does sweep --config with the .toml beside it";
    world.ask_root(|| super::sweep::refuse_sweep(name, advice))?;
    let mut recovery = Recovery::begin(&Home::of(name), world)?;
    let header = recovery.header().clone();
    let stored = settings::from_config(&header.model, &header.settings(), kernel);
    let (scenario, stored) = stored.map_err(|cause| {
        Error::Input(format!(
            "this release cannot use the settings in {name} ({cause}); use the one that wrote \
             them, rps-hpc {}",
            header.program_version.escape_debug()
        ))
    })?;
    let (steps, stop) = (flags.steps.unwrap_or(stored.steps), flags.stop.unwrap_or(stored.stop));
    let (scenario, settings) = (&*scenario, RunSettings { steps, stop, ..stored });
    let description = &scenario.describe();
    recovery.survey(description, settings.count_every, world)?;

    let mut nothing_to_do = None;
    if let Some((status, step, counts, first_extinction)) = recovery.ending()
        && Stop::FINAL.iter().any(|stop| stop.name() == status)
    {
        check_limit(name, step, &settings, description)?;
        let mut standing = Standing::before(step, counts.len(), first_extinction);
        standing.update(step, counts, None, &settings);
        nothing_to_do = finished(name, &standing, &settings, description);
        recovery.disregard_checkpoint();
    }
    // The JSON summary has a digest, for which even a finished run must be loaded.
    if let Some(message) = nothing_to_do.as_ref().filter(|_| !flags.job.json) {
        recovery.tidy_up();
        let said =
            if world.is_root() { Channel::Output.write(&format!("{message}\n")) } else { Ok(()) };
        return world.agree(said).map(|()| status::DONE);
    }

    let output = Some(name);
    let job =
        Job { scenario, description, settings, output, flags: &flags.job, lifetime, began, world };
    job.run(|job, team| {
        let restored = recovery.restore(scenario, team)?;
        check_limit(name, restored.step, &settings, description)?;
        let recorder = if let Some(message) = &nothing_to_do {
            if team.is_root() {
                notice(message);
            }
            recovery.tidy_up();
            None
        } else {
            let config = settings.config(scenario.config());
            let recorder =
                job.recorder(team, || recovery.reopen(&restored, config, description, &warn))?;
            if team.is_root() && header.stream_version != STREAM_VERSION {
                warn(&format!(
                    "{name} was begun with version {} of the random streams, and this release has \
                     version {STREAM_VERSION}, so the bits will differ from an unbroken run's",
                    header.stream_version
                ));
            }
            job.announce(team, &origin(&restored, description));
            Some(recorder)
        };
        let Restored { model, step, first_extinction, .. } = restored;
        let standing = Standing::before(step, description.species.len(), first_extinction);
        Ok(Ready { model, standing, recorder })
    })
}

fn check_limit(
    name: &str,
    step: u64,
    settings: &RunSettings,
    description: &Description,
) -> Result<()> {
    if settings.steps < step {
        refuse!(
            "{name} has played {} already, which is past --steps {}; give the total, counted \
             from the run's start",
            text::counted(step, description.step_noun),
            settings.steps
        );
    }
    Ok(())
}

/// What to say if the settings leave nothing to play.
fn finished(
    name: &str,
    standing: &Standing,
    settings: &RunSettings,
    description: &Description,
) -> Option<String> {
    let (how, rule) = match (standing.stop?, standing.winner()) {
        (Stop::Steps, _) => ("it has reached its limit", None),
        (_, Some(_)) => ("it has a winner", Some("--stop never")),
        (_, None) => ("a species has died out", Some("--stop winner")),
    };
    let limit = (standing.step >= settings.steps).then_some("a larger --steps");
    Some(format!(
        "{name} is finished: {how}, after {}. To play on, resume it with {}.",
        text::counted(standing.step, description.step_noun),
        Vec::from_iter(rule.into_iter().chain(limit)).join(" and ")
    ))
}

fn origin(restored: &Restored, description: &Description) -> String {
    let step = format!("{} {}", description.step_noun, text::grouped(restored.step));
    match restored.source {
        Source::Checkpoint => format!(", from the checkpoint of {step}"),
        Source::Snapshot => format!(", from the snapshot of {step}"),
        Source::Seed => ", from the start".to_owned(),
    }
}
