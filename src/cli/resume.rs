//! The `resume` command: continuing a stopped run, or extending a finished one.

use std::fs::{self, File};
use std::time::Instant;

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, Command};

use super::flags::options::{self, JobSettings};
use super::flags::{self, flag, models};
use super::job::{Job, Ready};
use super::messages::status;
use super::process::{ProcessContext, on_threads};
use crate::error::{Error, Result, refuse};
use crate::input::{GraphFile, Habitat, resolve_stored_on};
use crate::models::{Description, LOOK_AHEAD};
use crate::parallel::Comm;
use crate::random::STREAM_VERSION;
use crate::settings::{PlaySettings, Resolved, RunSettings, Schema, Settings, ThreadSettings};
use crate::simd::Kernel;
use crate::simulation::{RunState, Stop};
use crate::store::{self, Recovery, Restored, RestoredFrom, RunPaths, StoredRun};
use crate::text;
use crate::view::terminal::{Channel, notice, warn};

pub fn command() -> Command {
    let file = Arg::new("file").value_name("RUN.h5").required(true);
    let file = file.help("The run file. Its checkpoint is found beside it");
    let command = Command::new("resume")
        .about("Continue a stopped run, or extend a finished one, on any number of ranks")
        .after_help(
            "Examples:\n  \
             mpirun -n 4 rps-hpc resume war.h5\n  \
             rps-hpc resume war.h5 --steps 5000 --stop never",
        )
        .arg(file.value_parser(NonEmptyStringValueParser::new()));
    let steps = flag("steps", "TOTAL", "A new limit, counted from step 0 [default: the run's own]");
    let ending = vec![
        steps.visible_aliases(["rounds", "generations"]),
        models::stop("A new rule for stopping before that [default: the run's own]"),
        models::kernel(),
    ];
    let schema =
        Schema::default().with::<PlaySettings>().with::<JobSettings>().with::<ThreadSettings>();
    flags::with_flags(command, schema, [ending, options::of_job()].concat())
}

/// Resumes the run in the file `name`, and returns the exit status. Of the `given` settings, it uses
/// only those that this command has flags for.
///
/// # Collective
pub fn resume(name: &str, given: &Settings, process: &ProcessContext, world: &Comm) -> Result<u8> {
    on_threads(given, world, |world| resume_on(name, given, process, world))
}

/// # Collective
fn resume_on(name: &str, given: &Settings, process: &ProcessContext, world: &Comm) -> Result<u8> {
    let began = Instant::now();
    let (play, options) = (given.fill::<PlaySettings>()?, &given.fill::<JobSettings>()?);
    let kernel = world.agree(Kernel::named(&play.kernel))?;
    let advice = "its own command resumes it, as does sweep --config with the .toml beside it and this --output";
    world.on_root(|| super::sweep::refuse_sweep(name, advice))?;
    let mut recovery = Recovery::begin(&RunPaths::of(name), world)?;
    let header = recovery.header().clone();
    let graph = GraphFile::of_run(name, &header, world)?;
    let (Resolved { scenario, config, provenance }, stored) =
        resolve_stored_on(graph.as_ref(), &header, kernel).map_err(|cause| {
            let release = header.program_version.escape_debug();
            Error::input(format!(
                "this release cannot use the settings in {name} ({cause}); use the one that wrote \
             them, rps-hpc {release}"
            ))
        })?;
    let steps = if given.has("steps") { play.steps } else { stored.steps };
    let stop = play.stop.unwrap_or(stored.stop);
    let (scenario, settings) = (&*scenario, RunSettings { steps, stop, ..stored });
    settings.measures.iter().try_for_each(|plan| plan.check(scenario, &Default::default()))?;
    let description = &scenario.describe();
    let writers = recovery
        .writers()
        .map(|stored| options.writers.unwrap_or(stored))
        .or(options.several_writers());
    if writers.is_some() && header.format_version < 2 {
        refuse!("{name} has format version 1, which has no parts; leave `writers` out");
    }
    if writers.is_some() || world.has_several_nodes() {
        store::check_shared(&RunPaths::of(name), world)?;
    }
    recovery.check_integrity(description, settings.count_every, world)?;

    let mut nothing_to_do = None;
    if let Some((status, step, counts, first_extinction)) = recovery.ending()
        && Stop::FINAL.iter().any(|stop| stop.name() == status)
    {
        check_limit(name, step, steps, description.step_noun)?;
        let mut state = RunState::before(step, counts.len(), first_extinction);
        state.update(step, counts, None, &settings, &scenario.transitions());
        nothing_to_do = finished(name, &state, steps, description.step_noun);
        recovery.disregard_checkpoint();
    }
    // The JSON summary has a digest, for which even a finished run must be loaded.
    if let Some(message) = nothing_to_do.as_ref().filter(|_| !options.json) {
        recovery.tidy_up();
        let said =
            if world.is_root() { Channel::Output.write(&format!("{message}\n")) } else { Ok(()) };
        return world.agree(said).map(|()| status::DONE);
    }

    let habitat = Habitat::of_run(name, &config, description.topology.labels(), world)?;
    if habitat.as_ref().is_some_and(|habitat| habitat.name() != name) {
        recovery.note_damage("its habitat cannot be read");
    }
    if graph.is_some_and(|graph| graph.name != name) {
        recovery.note_damage("its graph cannot be read");
    }
    let output = Some(name);
    let job = Job { scenario, description, settings, output, options, process, began, world };
    job.run(|job, comm| {
        let mut restored = recovery.restore(scenario, comm)?;
        habitat.iter().try_for_each(|habitat| habitat.scatter(&mut *restored.model, comm))?;
        if let RestoredFrom::Seed = restored.source {
            scenario.fill(&mut *restored.model, header.seed, comm);
        }
        check_limit(name, restored.step, steps, description.step_noun)?;
        let recorder = if let Some(message) = &nothing_to_do {
            if comm.is_root() {
                notice(message);
            }
            recovery.tidy_up();
            None
        } else {
            scenario.check_steps(restored.step + 1..=steps, LOOK_AHEAD)?;
            let config = header.resumed_config(restored.step, steps, stop, provenance);
            let habitat = habitat.as_ref().map(|habitat| habitat as _);
            let outdated = header.outdated_version(restored.step, provenance);
            let copy = outdated.map(|_| comm.on_root(|| copy_if_ahead_of(name, restored.step)));
            let copy = copy.transpose()?.flatten();
            let recorder = job.recorder(comm, Some(&*restored.model).zip(writers), |groups| {
                recovery.reopen(&restored, config, description, habitat, groups, &warn)
            })?;
            job.announce(comm, &origin(&restored, description));
            if let Some(version) = outdated.filter(|_| comm.is_root()) {
                let later_rows = copy.map(|copy| format!(", and {copy} keeps its later rows"));
                warn(&format!(
                    "{name} was simulated in stream version {version} up to {} {}, and goes on in \
                     version {STREAM_VERSION}, so it will differ from an unbroken run; the file \
                     records that step{}",
                    description.step_noun,
                    text::grouped(restored.step),
                    later_rows.unwrap_or_default()
                ));
            }
            Some(recorder)
        };
        let Restored { model, step, first_extinction, .. } = restored;
        let state = RunState::before(step, description.species.len(), first_extinction);
        Ok(Ready { model, state, recorder })
    })
}

/// Copies the run file if it has rows after `step`, and returns the copy's name. A resume replaces
/// those rows, and in another stream version they would not come back.
fn copy_if_ahead_of(name: &str, step: u64) -> Result<Option<String>> {
    // A file that cannot be read is set aside when it is repaired.
    let last_row = StoredRun::open(name).and_then(|stored| stored.last_row()).unwrap_or_default();
    let Some((last, _)) = last_row.filter(|&(last, _)| last > step) else { return Ok(None) };
    let copy = format!("{name}.until-{last}");
    if let Err(error) = fs::copy(name, &copy).and_then(|_| File::open(&copy)?.sync_all()) {
        refuse!("cannot copy {name} to {copy}: {}; make room for it", text::system_words(&error));
    }
    Ok(Some(copy))
}

/// Refuses a `limit` that lies before the `step` that the run has reached.
fn check_limit(name: &str, step: u64, limit: u64, step_noun: &str) -> Result<()> {
    if limit < step {
        refuse!(
            "{name} has run for {} already, which is past --steps {limit}; give the total, counted \
             from the run's start",
            text::counted(step, step_noun)
        );
    }
    Ok(())
}

/// The message for a run that its settings have already ended, or None if it can go on.
fn finished(name: &str, state: &RunState, limit: u64, step_noun: &str) -> Option<String> {
    let (how, rule) = match (state.stop?, state.winner()) {
        (Stop::Steps, _) => ("it has reached its limit", None),
        (Stop::Absorbed, _) => ("no count can change any more", Some("--stop never")),
        (Stop::Frozen, _) => ("no cell can change any more", Some("--stop never")),
        (Stop::Winner, _) | (_, Some(_)) => ("it has a winner", Some("--stop never")),
        (_, None) => ("a species has died out", Some("--stop winner")),
    };
    let limit = (state.step >= limit).then_some("a larger --steps");
    Some(format!(
        "{name} is finished: {how}, after {}. To go on, resume it with {}.",
        text::counted(state.step, step_noun),
        Vec::from_iter(rule.into_iter().chain(limit)).join(" and ")
    ))
}

/// The end of the opening line, which says where the state came from.
fn origin(restored: &Restored, description: &Description) -> String {
    let step = format!("{} {}", description.step_noun, text::grouped(restored.step));
    match restored.source {
        RestoredFrom::Checkpoint => format!(", from the checkpoint of {step}"),
        RestoredFrom::Snapshot => format!(", from the snapshot of {step}"),
        RestoredFrom::Seed => ", from the start".to_owned(),
    }
}
