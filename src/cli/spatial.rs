//! The commands `grid`, `bots`, `ecology` and `rules`: a run from its start.

use std::time::Instant;

use clap::Command;

use super::flags::options::{self, JobSettings, OutputSettings};
use super::flags::{self, models};
use super::job::{Job, Ready};
use super::messages::with_flags;
use super::process::{ProcessContext, on_threads};
use super::run_as_start;
use crate::error::{Result, refuse};
use crate::input::Files;
use crate::input::config::{self, Config};
use crate::models::{Kind, LOOK_AHEAD, Scenario};
use crate::parallel::{Comm, launch};
use crate::settings::{Header, Resolved, RunSettings, Settings, entries};
use crate::simulation::RunState;
use crate::store::RunPaths;
use crate::view::terminal::{notice, warn};
use crate::{random, store};

pub fn command(kind: Kind) -> Command {
    let [small, large] = match kind {
        Kind::Grid => ["--size 15 --watch --no-output", "--size 4096 --seed 7 -o war.h5"],
        Kind::Bots => {
            ["--size 100 --counts 100 --watch --no-output", "--speed 2 --seed 7 -o waves.h5"]
        }
        Kind::Ecology => [
            "--size 200 --watch --no-output",
            "--size 1000 --mobility 3e-5 --species 5 --beats 1,3",
        ],
        Kind::Rules => [
            "--rule 'A -> 0 @ 1' --rule 'A 0 -> A A @ birth' --param birth=2 --density 1",
            "--config kerr.toml --param toxin=0.6 --size 2000",
        ],
    };
    let name = kind.name();
    let examples =
        format!("Examples:\n  rps-hpc {name} {small}\n  mpirun -n 4 rps-hpc {name} {large}");
    let command = Command::new(name).about(models::about(kind)).after_help(examples);
    let all_flags = [models::of(kind), options::of_run()].concat();
    flags::with_flags(command, options::run_schema(kind), all_flags)
}

/// The settings of the config file that `--config` names, overridden by the flags that were `given`.
///
/// # Collective
pub fn with_config(kind: Kind, given: Settings, world: &Comm) -> Result<Settings> {
    let Some(name) = given.text("config") else { return Ok(given) };
    let (schema, mut config) = (options::run_schema(kind), Config::read(&name, world)?);
    config.check_model(kind.name())?;
    // A sweep's config replays one of its runs, if the flags give the seed and all that it varies.
    let (runs, vary) = (config.take("runs"), config.take("vary"));
    if let Some(entry) = runs.as_ref().or(vary.as_ref()) {
        ["ranks-per-run", "keep-last", "output", "force"]
            .iter()
            .for_each(|key| drop(config.take(key)));
        let axes = Vec::from_iter(vary.iter().flat_map(config::variations));
        let lacking = |entry: &str| {
            let (name, part) = entries::split(entry);
            let whole = part.map(|_| format!(" (in full, with its {entry})")).unwrap_or_default();
            match schema.key_named(name) {
                _ if given.parameters().contains_key(name) && !schema.is_flag(name) => None,
                Some(key) => (!given.has(key)).then(|| format!("{key}{whole}")),
                None => (kind == Kind::Rules).then(|| format!("param {name}{whole}")),
            }
        };
        let names = axes.iter().map(|axis| axis.name().trim());
        let missing = Vec::from_iter(names.chain(["seed"]).filter_map(lacking));
        if !missing.is_empty() {
            let cause = format!(
                "these are a sweep's settings; use the command sweep, or replay one of its rows \
                 by adding that row's --{}",
                missing.join(" and --")
            );
            return Err(config.refusal(entry, &cause));
        }
    }
    let keys = config.settings(kind, &schema)?;
    given.check_order(&keys, &name, || Files::species_of(kind, &keys, world))?;
    Ok(given.over(keys, kind))
}

/// Refuses an `output` that is one of the run's input files, which even `--force` must not replace.
pub fn check_sources(given: &Settings, output: &str) -> Result<()> {
    for flag in ["init", "habitat", "graph", "dominance", "config"] {
        if given.text(flag).is_some_and(|source| store::is_same_file(source, output)) {
            refuse!("{output} is the file of --{flag} itself; choose another --output");
        }
    }
    Ok(())
}

/// Says who invades whom. If the roles could have been the reverse, it says so even if `quiet`.
pub fn name_invader(scenario: &dyn Scenario, quiet: bool) {
    if let Some((note, _)) = scenario.invasion().filter(|&(_, is_mutual)| is_mutual || !quiet) {
        notice(&with_flags(&note));
    }
}

/// Simulates a model from its start, and returns the exit status. A job that `may_be_requeued` is
/// refused if its run could not be resumed on the same nodes.
///
/// # Collective
pub fn simulate(
    kind: Kind,
    given: &Settings,
    may_be_requeued: bool,
    process: &ProcessContext,
    world: &Comm,
) -> Result<u8> {
    on_threads(given, world, |world| simulate_on(kind, given, may_be_requeued, process, world))
}

/// # Collective
fn simulate_on(
    kind: Kind,
    given: &Settings,
    may_be_requeued: bool,
    process: &ProcessContext,
    world: &Comm,
) -> Result<u8> {
    let began = Instant::now();
    let (options, OutputSettings { output, no_output, force }) =
        (&given.fill::<JobSettings>()?, given.fill()?);
    let mut files = Files::new(world);
    let Resolved { scenario, config, provenance } = world.agree(files.resolve(kind, given, &[]))?;
    let (scenario, description) = (&*scenario, &scenario.describe());
    let draw_seed = || world.broadcast(random::fresh_seed());
    let settings = RunSettings::new(kind, given, scenario, draw_seed)?;
    settings.measures.iter().try_for_each(|plan| plan.check_steps(settings.steps))?;
    scenario.check_steps(1..=settings.steps, LOOK_AHEAD)?;
    let output = output.unwrap_or_else(|| format!("{}-{}.h5", description.name, settings.seed));
    let output = (!no_output).then_some(&*output);
    world.on_root(|| output.map_or(Ok(()), |output| check_sources(given, output)))?;
    let writers = options.several_writers().filter(|_| output.is_some());
    if let Some(name) = output.filter(|_| writers.is_some() || world.has_several_nodes()) {
        // One writer needs no folder that all nodes share, but a resume on the same nodes does.
        match store::check_shared(&RunPaths::of(name), world) {
            Err(refusal) if writers.is_some() || may_be_requeued => return Err(refusal),
            Err(cause) if world.is_root() => {
                warn(&format!("{cause}, or it cannot be resumed on these nodes"))
            }
            _ => {}
        }
    }
    let job = Job { scenario, description, settings, output, options, process, began, world };
    job.run(|job, comm| {
        let start = || files.start(scenario, settings.seed, comm);
        // The world is made before the run file if that can still fail, so that a refusal leaves
        // nothing behind, and also if its tiles decide how the file is cut into parts.
        let starts_before_file =
            files.init.is_some() || files.habitat.is_some() || writers.is_some()
            // The file then gets the world's graph, which need not be drawn a second time.
            || description.world.is_graph();
        let loaded = starts_before_file.then(start).transpose()?;
        let header = Header::new(description.name, settings.seed, &settings.config(&config));
        let config_file = given.config_file().filter(|_| kind == Kind::Rules);
        let header = Header { slurm_job_id: launch::slurm_job_id(), config_file, ..header };
        let habitat = files.habitat.as_ref().map(|habitat| habitat as _);
        let record = |name| {
            job.recorder(comm, loaded.as_deref().zip(writers), |groups| {
                store::create(
                    &RunPaths::of(name),
                    force,
                    &header,
                    description,
                    habitat,
                    groups,
                    &warn,
                )
            })
        };
        let recorder = output.map(record).transpose()?;
        job.announce(comm, &files.init.as_ref().map_or_else(String::new, |init| init.origin()));
        if comm.is_root() {
            files.notes().for_each(|note| notice(&note));
            provenance.warning().iter().for_each(|warning| warn(&with_flags(warning)));
            if super::messages::asks_for_accuracy(given) {
                super::messages::warn_if_accuracy_is_idle(description.schedule.as_slice());
            }
            name_invader(scenario, options.quiet);
            run_as_start::check(kind, &config, given, Some(settings.seed), &files);
        }
        let state = RunState::before(0, description.species.len(), None);
        Ok(Ready { model: loaded.map_or_else(start, Ok)?, state, recorder })
    })
}
