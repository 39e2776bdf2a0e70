//! What a sweep prints: its announcement, its progress and its summary.

use std::ops::Range;
use std::time::Duration;

use serde_json::json;

use crate::cli::flags::options::SweepSettings;
use crate::cli::messages::{
    asks_for_accuracy, named_schedules, warn_if_accuracy_is_idle, with_flags,
};
use crate::cli::tallies;
use crate::error::{Error, Result};
use crate::kinetics::PART_OF_GROUP;
use crate::models::FASTER_SCHEDULE;
use crate::parallel::Comm;
use crate::simulation::Stop;
use crate::sweep::{Design, Outcomes, ResultsWriter};
use crate::text;
use crate::view::ProgressBar;
use crate::view::terminal::{Channel, notice, warn};

/// Says what the job is about to do, and notes anything that makes it slower or less safe.
pub fn announce(writer: &ResultsWriter, options: &SweepSettings, world: &Comm) {
    let (design, size) = (&writer.sidecar.design, options.group_size());
    let ranks = |count: usize| text::counted(count as u64, world.noun());
    let summary = &writer.results.summary;
    if !options.quiet {
        let done = format!(", of which {} are done", text::grouped(writer.results.done as u64));
        notice(&format!(
            "{} with seed {} on {}{}: {} of {}{}",
            design.kind.name(),
            design.seed,
            ranks(world.size()),
            named_schedules(&summary.schedules),
            text::counted(design.points() as u64, "point"),
            text::counted(design.runs, "run"),
            if writer.results.done > 0 { &done } else { "" }
        ));
    }
    let varies_accuracy = design.axes.iter().any(|axis| axis.key == "accuracy");
    if varies_accuracy || asks_for_accuracy(&design.fixed) {
        warn_if_accuracy_is_idle(&summary.schedules);
    }
    if summary.suits_ensemble && writer.results.done == 0 && !options.quiet {
        notice(
            "note: for many runs of a small lattice, --schedule ensemble is exact and far faster",
        );
    } else if summary.could_be_faster && writer.results.done == 0 && !options.quiet {
        notice(&with_flags(FASTER_SCHEDULE));
    }
    summary.aliasing.iter().for_each(|cause| warn(&with_flags(cause)));
    if summary.at_once.contains(&PART_OF_GROUP) {
        notice(&format!(
            "note: to fit in memory, the largest worlds are simulated {PART_OF_GROUP} at a time, which is slower"
        ));
    }
    let tasks = writer.results.tasks();
    if design.has_ensembles() && tasks < world.size() / size {
        notice(&format!(
            "note: a rank simulates a whole group of runs, so there is work for only {}",
            ranks(tasks)
        ));
    }
    if let left @ 1.. = world.size() % size {
        notice(&format!("note: groups of {size} leave {} idle", ranks(left)));
    }
    if summary.fewest_ranks < size {
        let used = ranks(summary.fewest_ranks);
        notice(&format!("note: some runs have work for only {used} of their {size}"));
    }
    if !writer.lock.is_enforced {
        warn("this file system has no locks, so start no second job on this sweep");
    }
}

/// Returns a function that takes the number of runs that are done, and shows it if the progress
/// `is_shown`. This job is to take that number from the start of `runs` to its end.
pub fn progress(runs: Range<usize>, is_shown: bool) -> impl FnMut(usize) {
    let mut bar = is_shown.then(ProgressBar::new);
    move |done| {
        let Some(bar) = &mut bar else { return };
        bar.show(done as f64 / runs.end as f64, |elapsed| {
            let pace = (done - runs.start) as f64 / elapsed.as_secs_f64().max(1e-9);
            let left = text::duration((runs.end - done) as f64 / pace);
            let outlook = format!(", {} runs/s, {left} left", text::rate(pace));
            let (done, total) = (text::grouped(done as u64), text::counted(runs.end as u64, "run"));
            format!("{done} of {total}{}", if pace > 0.0 { &outlook } else { "" })
        });
    }
}

/// Reports a signal that came while the points were checked.
pub fn stopped_before_runs(name: &str, options: &SweepSettings, ranks: usize) -> Result<()> {
    let line = match options.json {
        true => json!({"stop": Stop::Signal.name(), "played": 0, "ranks": ranks, "output": name})
            .to_string(),
        false => {
            "Stopped by a signal while the points were checked. No file has changed.".to_owned()
        }
    };
    Channel::Output.write(&format!("{line}\n"))
}

/// What this job did.
#[derive(Clone, Copy, Default)]
pub struct JobSummary {
    /// Why the sweep is unfinished, if it is.
    pub stop: Option<Stop>,
    /// Whether the runs that the stop cut short have been saved.
    pub has_checkpoints: bool,
    /// The number of rows that this job has added.
    pub added: usize,
    /// The number of rows in all, including the rows of earlier jobs.
    pub done: usize,
    pub ranks: usize,
    /// What a user calls a rank.
    pub noun: &'static str,
    pub time: Duration,
}

/// Prints the closing table or its JSON. It is read from the file, so that it is what `analyze` shows.
pub fn summarise(
    name: &str,
    design: &Design,
    job: JobSummary,
    options: &SweepSettings,
) -> Result<()> {
    let gone = "was changed or removed just as the sweep ended; put it back, or start again";
    let outcomes = Outcomes::read(name)?.filter(|outcomes| outcomes.rows() == job.done as u64);
    let outcomes = outcomes.ok_or_else(|| Error::failed(format!("{name} {gone}")))?;
    let (seconds, JobSummary { stop, added, ranks, .. }) = (job.time.as_secs_f64(), job);
    if stop.is_some() && added == 0 && !job.has_checkpoints {
        warn("no run has ended in this job, and those in flight were not saved; allow more time");
    }
    if options.json {
        let mut object = outcomes.json();
        let job_fields = json!({"stop": stop.map_or("done", Stop::name), "played": added, "ranks": ranks, "output": name, "seconds": seconds});
        for (key, value) in job_fields.as_object().into_iter().flatten() {
            object[key] = value.clone();
        }
        return Channel::Output.write(&format!("{object}\n"));
    }
    let total = text::counted(design.total() as u64, "run");
    let verdict = match stop {
        Some(stop) => format!(
            "Stopped {} with {} of {total} saved{}. The same command{} resumes it.",
            if stop == Stop::Signal { "by a signal" } else { "at the time limit" },
            text::grouped(outcomes.rows()),
            if job.has_checkpoints { ", and those in flight" } else { "" },
            if options.force { " without --force" } else { "" }
        ),
        None if added == 0 => format!("The file already held its {total}."),
        None => format!(
            "Finished {} in {}, {} a second on {}.",
            text::counted(added as u64, "run"),
            text::duration(seconds),
            text::rate(added as f64 / seconds.max(1e-9)),
            text::counted(ranks as u64, job.noun)
        ),
    };
    Channel::Output.write(&format!("{}\n{verdict}\n", tallies::text(&outcomes)))
}
