//! The `sweep` command.

mod report;
mod request;

use std::time::{Duration, Instant};

use self::report::{Job, announce, summarise};
pub use self::request::{Request, command, command_to_complete};
use super::flags::options::SweepSettings;
use super::messages::{status, with_flags};
use super::process::Process;
use super::run_as_start;
use crate::error::{Error, Result, refuse};
use crate::parallel::{Comm, StopRequest};
use crate::settings::Settings;
use crate::simulation::{Stop, Triggers};
use crate::store::{self, RunPaths, means_file};
use crate::sweep::{
    Design, Outcomes, PointSummary, Points, ResultsWriter, Scheduler, Sidecar, TaskFiles,
    TaskSource, Worker, sidecar,
};
use crate::view::ProgressBar;
use crate::view::terminal::{notice, warn};
use crate::{random, sweep};

/// For a command that needs a run file.
pub fn refuse_sweep(name: &str, advice: &str) -> Result<()> {
    if Outcomes::is_sweep(name) {
        refuse!("{name} is a sweep, not a run file; {advice}");
    }
    Ok(())
}

/// # Collective
pub fn sweep(request: &Request, process: &Process, world: &Comm) -> Result<u8> {
    let (kind, mut given, options) = request.settings(world)?;
    let Some(runs) = options.runs else {
        refuse!("say how many runs each point gets, with --runs N")
    };
    let Some(output) = &options.output else {
        refuse!("name the file for the runs, with --output RUNS.csv");
    };
    let (paths, group_size) = (RunPaths::of(output), options.group_size());
    if group_size > world.size() {
        refuse!(
            "--ranks-per-run {group_size} needs that many ranks, and the job has {}; lower it, or \
             start more with mpirun -n {group_size}",
            world.size()
        );
    }
    // A sweep that is carried on keeps its seed and some settings, unless others are given.
    if world.is_root() {
        paths.refresh_folder();
    }
    let is_carried_on = world.is_root() && paths.file.exists() && !options.force;
    let has_settings = is_carried_on && sidecar::is_present(&paths) == Ok(true);
    let stored = has_settings.then(|| Sidecar::read(&paths).ok()).flatten();
    let (seed, settings) = world.on_root(|| {
        let seed = options.seed.or(stored.as_ref().map(|sidecar| sidecar.design.seed));
        stored.iter().for_each(|sidecar| sidecar.add_kept_settings(&mut given));
        (seed.unwrap_or_else(random::fresh_seed), given.to_string())
    });
    let given = Settings(settings.parse().expect("they were TOML"));
    let mut design = Design::new(kind, &given, &options.vary, runs, seed)?;
    design.keeps_last = options.keep_last;
    let mut points = Points::new(design, world)?;
    let is_stopped = || process.interrupt.is_raised();
    let summary = match points.check(group_size, world, &is_stopped) {
        Err(Error::Failed(_)) if world.on_root(is_stopped) => {
            let ranks = world.size();
            world.on_root(|| report::stopped_before_runs(output, &options, ranks))?;
            return Ok(status::INTERRUPTED);
        }
        checked => checked?,
    };
    let is_closed = world.on_root(|| match &stored {
        Some(stored) => report_or_refuse_earlier(stored, &points.design, &summary, &options, world),
        None => Ok(false),
    })?;
    if is_closed {
        return Ok(status::DONE);
    }
    // Workers write those files themselves.
    if (options.keep_last || points.design.has_ensembles()) && world.has_several_nodes() {
        store::check_shared(&paths, world)?;
    }
    let writer = world.is_root().then(|| {
        super::spatial::check_sources(&given, output)?;
        check_sidecar(&given, &paths)?;
        let first = points.get(0)?;
        let writer = ResultsWriter::open(&paths, &points.design, summary, options.force)?;
        points.files.notes().for_each(|note| notice(&note));
        if let (Some(flaw), 0) = (first.scenario.describe().flaw, writer.results.done) {
            warn(&with_flags(flaw));
        }
        super::spatial::name_invader(&*first.scenario, options.quiet);
        let mut set = given.clone();
        points.design.values(0).into_iter().for_each(|(key, value)| set.set(key, value));
        run_as_start::check(kind, &first.config, &set, None, &points.files);
        Ok::<_, Error>(writer)
    });
    let mut writer = world.agree(writer.transpose())?;
    writer.iter().for_each(|writer| announce(writer, &options, world));

    let (began, inherited) =
        (Instant::now(), writer.as_ref().map_or(0, |writer| writer.results.done));
    let as_failure = |error: Error| error.after_change(true);
    let stop = play(
        &mut points,
        writer.as_mut(),
        &TaskFiles::of(&paths, options.keep_last),
        &options,
        process,
        world,
    )
    .map_err(as_failure)?;
    let summary = writer.map(|writer| {
        let (done, ranks) = (writer.results.done, world.size());
        let job = Job { stop, played: done - inherited, done, ranks, time: began.elapsed() };
        // Reading the rows back needs their memory.
        drop(writer.results);
        summarise(output, &writer.sidecar.design, job, &options).map_err(as_failure)
    });
    world.agree(summary.transpose())?;
    Ok(world.broadcast(if stop.is_some() { status::INTERRUPTED } else { status::DONE }))
}

/// A `stored` sweep to which this release can add no rows is reported if it has all that the `design`
/// asks for, and otherwise refused. Returns whether it has been reported.
fn report_or_refuse_earlier(
    stored: &Sidecar,
    design: &Design,
    summary: &PointSummary,
    options: &SweepSettings,
    world: &Comm,
) -> Result<bool> {
    let is_same = design.difference(&stored.design).is_none();
    let Some((cause, name)) =
        stored.incompatibility(summary).zip(options.output.as_ref()).filter(|_| is_same)
    else {
        return Ok(false);
    };
    let done = Outcomes::read(name)?.map_or(0, |outcomes| outcomes.rows() as usize);
    if done < design.total() || !means_file::paths(&RunPaths::of(name)).file.exists() {
        refuse!(
            "{name} was begun by an earlier release, and new rows would not match its own: {cause}; \
             begin it again from its flags, with another --output or with --force"
        );
    }
    let job = Job { stop: None, played: 0, done, ranks: world.size(), time: Duration::ZERO };
    summarise(name, &stored.design, job, options).map(|()| true)
}

/// Even `--force` does not put the settings in the place of a user's own file that they come from.
fn check_sidecar(given: &Settings, paths: &RunPaths) -> Result<()> {
    let path = sidecar::path(paths).to_string_lossy().into_owned();
    super::spatial::check_sources(given, &path)
        .or_else(|refusal| Sidecar::read(paths).map(drop).or(Err(refusal)))
}

/// Tells the root, which has the `writer`, why the sweep is unfinished if it is.
///
/// # Collective
fn play(
    points: &mut Points,
    writer: Option<&mut ResultsWriter>,
    files: &TaskFiles,
    options: &SweepSettings,
    process: &Process,
    world: &Comm,
) -> Result<Option<Stop>> {
    let (size, interrupt) = (options.group_size(), &process.interrupt);
    let (groups, stop_request) = (world.size() / size, StopRequest::new(world));
    let group = world.split(Some(world.rank() / size).filter(|&group| group < groups));
    let mut play = |group: &Comm, tasks: Option<&mut dyn TaskSource>| {
        sweep::play(points, group, tasks, files, interrupt, &stop_request)
    };
    let result = match (&group, writer) {
        (Some(group), Some(writer)) => {
            let triggers = Triggers {
                interrupt: interrupt.clone(),
                stop_request: Some(&stop_request),
                deadline: process.deadline(options.time_limit),
                ..Triggers::default()
            };
            let (workers, progress) =
                ((1..groups).map(|n| n * size), (!options.quiet).then(ProgressBar::new));
            let mut scheduler = Scheduler::new(writer, world, workers, triggers, progress);
            play(group, Some(&mut scheduler)).and(scheduler.close())
        }
        (Some(group), None) => {
            let mut worker = group.is_root().then(|| Worker::new(world, interrupt));
            play(group, worker.as_mut().map(|own| own as &mut dyn TaskSource)).map(|()| None)
        }
        (None, _) => Ok(None),
    };
    world.barrier_with(|| stop_request.send_if(interrupt.is_raised()));
    stop_request.complete();
    world.agree(result)
}
