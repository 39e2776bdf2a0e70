//! The `sweep` command.

mod report;
mod request;

use std::time::Instant;

use self::report::{JobSummary, announce, summarise};
pub use self::request::{Request, command, command_to_complete};
use super::flags::options::SweepSettings;
use super::messages::{status, with_flags};
use super::process::{ProcessContext, on_threads};
use super::run_as_start;
use crate::error::{Error, Result, refuse};
use crate::input::Files;
use crate::models::Kind;
use crate::parallel::Comm;
use crate::random::{self, STREAM_VERSION};
use crate::settings::Settings;
use crate::store::{self, RunPaths};
use crate::sweep::{
    Design, Farm, Outcomes, Points, ResultSink, ResultsWriter, Sidecar, StoredSweep, TaskFiles,
    sidecar,
};
use crate::view::terminal::{notice, warn};

/// Refuses a sweep's CSV, for a command that needs a run file.
pub fn refuse_sweep(name: &str, advice: &str) -> Result<()> {
    if Outcomes::is_sweep(name) {
        refuse!("{name} is a sweep, not a run file; {advice}");
    }
    Ok(())
}

/// Begins a sweep or resumes it, and returns the exit status.
///
/// # Collective
pub fn sweep(request: &Request, process: &ProcessContext, world: &Comm) -> Result<u8> {
    let settings = request.settings(world)?;
    on_threads(&settings.1, world, |world| sweep_on(&settings, process, world))
}

/// # Collective
fn sweep_on(
    (kind, given, options): &(Kind, Settings, SweepSettings),
    process: &ProcessContext,
    world: &Comm,
) -> Result<u8> {
    let (kind, mut given) = (*kind, given.clone());
    let Some(runs) = options.runs else {
        refuse!("say how many runs each point gets, with --runs N")
    };
    let Some(output) = &options.output else {
        refuse!("name the file for the runs, with --output RUNS.csv");
    };
    let (paths, ranks_per_run, ranks) = (RunPaths::of(output), options.group_size(), world.size());
    if ranks_per_run > ranks {
        let more = if world.has_threads() { "--threads" } else { "mpirun -n" };
        refuse!(
            "--ranks-per-run {ranks_per_run} needs that many ranks, and the job has {ranks}; lower \
             it, or start more with {more} {ranks_per_run}"
        );
    }
    if world.is_root() {
        paths.refresh_folder();
    }
    // A sweep that is resumed keeps its seed and some settings, unless others are given.
    let stored = (world.is_root() && !options.force).then(|| StoredSweep::find(&paths)).flatten();
    let (seed, settings) = world.on_root(|| {
        let seed = options.seed.or(stored.as_ref().map(|stored| stored.sidecar.design.seed));
        stored.iter().for_each(|stored| stored.sidecar.add_kept_settings(&mut given));
        (seed.unwrap_or_else(random::fresh_seed), given.to_string())
    });
    let given = Settings(settings.parse().expect("they were TOML"));
    let mut design = Design::new(kind, &given, &options.vary, runs, seed)?;
    design.keeps_last = options.keep_last;
    design.has_survivors =
        !world.on_root(|| stored.as_ref().is_some_and(StoredSweep::lacks_survivors));
    let mut points = Points::new(design, Files::new(world), world)?;
    let is_stopped = || process.interrupt.is_raised();
    let summary = match points.check(ranks_per_run, world, &is_stopped) {
        Err(Error::Failed(_)) if world.on_root(is_stopped) => {
            world.on_root(|| report::stopped_before_runs(output, options, ranks))?;
            return Ok(status::INTERRUPTED);
        }
        checked => checked?,
    };
    let is_closed = world.on_root(|| {
        let Some(stored) = &stored else { return Ok(false) };
        let Some(done) = stored.rows_if_closed(&points.design, &summary)? else { return Ok(false) };
        let job = JobSummary { done, ranks, noun: world.noun(), ..JobSummary::default() };
        summarise(output, &stored.sidecar.design, job, options).map(|()| true)
    })?;
    if is_closed {
        return Ok(status::DONE);
    }
    // Whichever stream version its seed was recorded for, a new sweep is of the current one.
    if world.on_root(|| stored.is_none()) {
        points.design.fixed.set("stream-version", STREAM_VERSION);
    }
    // Workers write last states and checkpoints themselves, so all ranks must see the folder. Only
    // single runs that keep no last states go on without that, and then have no checkpoints.
    let shared = if ranks > 1 { store::check_shared(&paths, world) } else { Ok(()) };
    if options.keep_last || points.design.has_ensembles() {
        shared.clone()?;
    }
    let writer = world.is_root().then(|| {
        super::spatial::check_sources(&given, output)?;
        check_sidecar(&given, &paths)?;
        let first = points.get(0)?;
        let config_file = given.config_file().filter(|_| kind == Kind::Rules);
        let writer =
            ResultsWriter::open(&paths, &points.design, summary, config_file, options.force)?;
        points.files.notes().for_each(|note| notice(&note));
        writer.results.summary.outdated_seed.iter().for_each(|warning| warn(&with_flags(warning)));
        super::spatial::name_invader(&*first.scenario, options.quiet);
        let mut set = given.clone();
        points.design.values(0).into_iter().for_each(|(key, value)| set.set(key, value));
        run_as_start::check(kind, &first.config, &set, None, &points.files);
        announce(&writer, options, world);
        if let Err(cause) = &shared {
            warn(&format!("{cause}, or else the runs in flight start over after a stop"));
        }
        Ok::<_, Error>(writer)
    });
    let mut writer = world.agree(writer.transpose())?;

    let (began, inherited) =
        (Instant::now(), writer.as_ref().map_or(0, |writer| writer.results.done));
    let task_files =
        TaskFiles::of(&paths, shared.is_ok(), options.keep_last, &process.interrupt, world);
    let farm = Farm {
        world,
        ranks_per_run,
        interrupt: &process.interrupt,
        deadline: process.deadline(options.time_limit),
        storage: Some(&task_files),
    };
    let sink = writer.as_mut().map(|writer| writer as &mut dyn ResultSink);
    let is_shown = world.is_root() && !options.quiet;
    let mut progress = report::progress(inherited..points.design.total(), is_shown);
    let as_failure = |error: Error| error.after_change(true);
    let stop = farm.run(&mut points, sink, &mut progress).map_err(as_failure)?;
    // This clears the bar's line.
    drop(progress);
    let has_checkpoints = task_files.confirm_saved(world);
    let summary = writer.map(|writer| {
        let done = writer.results.done;
        let (added, time) = (done - inherited, began.elapsed());
        let job =
            JobSummary { stop, has_checkpoints, added, done, ranks, noun: world.noun(), time };
        // Reading the rows back needs the memory that the results hold.
        drop(writer.results);
        summarise(output, &writer.sidecar.design, job, options).map_err(as_failure)
    });
    world.agree(summary.transpose())?;
    Ok(world.broadcast(if stop.is_some() { status::INTERRUPTED } else { status::DONE }))
}

/// Refuses to write the sweep's settings over one of its input files, even with `--force`, unless
/// that file is itself a sweep's settings.
fn check_sidecar(given: &Settings, paths: &RunPaths) -> Result<()> {
    let path = sidecar::path(paths).to_string_lossy().into_owned();
    super::spatial::check_sources(given, &path)
        .or_else(|refusal| Sidecar::read(paths).map(drop).or(Err(refusal)))
}
