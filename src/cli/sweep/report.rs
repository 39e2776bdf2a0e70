//! What a sweep says at its beginning and its end.

use std::time::Duration;

use serde_json::json;

use crate::cli::flags::options::SweepSettings;
use crate::cli::tallies;
use crate::error::{Error, Result};
use crate::kinetics::PART_OF_GROUP;
use crate::parallel::Comm;
use crate::simulation::Stop;
use crate::sweep::{Design, Outcomes, ResultsWriter};
use crate::text;
use crate::view::terminal::{Channel, notice, warn};

pub fn announce(writer: &ResultsWriter, options: &SweepSettings, world: &Comm) {
    let (design, size) = (&writer.sidecar.design, options.group_size());
    let ranks = |count: usize| text::counted(count as u64, "rank");
    if !options.quiet {
        let done = format!(", of which {} are done", text::grouped(writer.results.done as u64));
        notice(&format!(
            "{} with seed {} on {}: {} of {}{}",
            design.kind.name(),
            design.seed,
            ranks(world.size()),
            text::counted(design.points() as u64, "point"),
            text::counted(design.runs, "run"),
            if writer.results.done > 0 { &done } else { "" }
        ));
    }
    let summary = &writer.results.summary;
    if summary.suits_ensemble && writer.results.done == 0 && !options.quiet {
        notice(
            "note: for many runs of a small lattice, --schedule ensemble is exact and far faster",
        );
    }
    if summary.at_once.contains(&PART_OF_GROUP) {
        notice(&format!(
            "note: to fit in memory, the largest worlds are played {PART_OF_GROUP} at a time, which is slower"
        ));
    }
    let tasks: u64 = summary.at_once.iter().map(|&own| design.runs.div_ceil(own)).sum();
    if design.has_ensembles() && tasks < (world.size() / size) as u64 {
        notice(&format!(
            "note: a rank plays a whole group of runs, so there is work for only {}",
            ranks(tasks as usize)
        ));
    }
    if let left @ 1.. = world.size() % size {
        notice(&format!("note: groups of {size} leave {} idle", ranks(left)));
    }
    if writer.results.summary.fewest_ranks < size {
        let used = ranks(writer.results.summary.fewest_ranks);
        notice(&format!("note: some runs have work for only {used} of their {size}"));
    }
    if !writer.lock.is_enforced {
        warn("this file system has no locks, so start no second job on this sweep");
    }
}

/// For a signal that came while the points were checked.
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
#[derive(Clone, Copy)]
pub struct Job {
    pub stop: Option<Stop>,
    pub played: usize,
    /// With those of earlier jobs.
    pub done: usize,
    pub ranks: usize,
    pub time: Duration,
}

/// From the file, so that it is what `analyze` shows.
pub fn summarise(name: &str, design: &Design, job: Job, options: &SweepSettings) -> Result<()> {
    let gone = "was changed or removed just as the sweep ended; put it back, or start again";
    let outcomes = Outcomes::read(name)?.filter(|own| own.rows() == job.done as u64);
    let outcomes = outcomes.ok_or_else(|| Error::failed(format!("{name} {gone}")))?;
    let (seconds, Job { stop, played, ranks, .. }) = (job.time.as_secs_f64(), job);
    if stop.is_some() && played == 0 && !(0..design.points()).all(|point| design.is_ensemble(point))
    {
        warn("no run has ended in this job, and those in flight start over; allow more time");
    }
    if options.json {
        let mut object = tallies::json(&outcomes);
        let of_job = json!({"stop": stop.map_or("done", Stop::name), "played": played, "ranks": ranks, "output": name, "seconds": seconds});
        of_job.as_object().into_iter().flatten().for_each(|(key, own)| object[key] = own.clone());
        return Channel::Output.write(&format!("{object}\n"));
    }
    let total = text::counted(design.total() as u64, "run");
    let verdict = match stop {
        Some(stop) => format!(
            "Stopped {} with {} of {total} saved{}. The same command{} carries on.",
            if stop == Stop::Signal { "by a signal" } else { "at the time limit" },
            text::grouped(outcomes.rows()),
            if design.has_ensembles() { ", and the groups in flight" } else { "" },
            if options.force { " without --force" } else { "" }
        ),
        None if played == 0 => format!("The file already held its {total}."),
        None => format!(
            "Played {} in {}, {} a second on {}.",
            text::counted(played as u64, "run"),
            text::duration(seconds),
            text::rate(played as f64 / seconds.max(1e-9)),
            text::counted(ranks as u64, "rank")
        ),
    };
    Channel::Output.write(&format!("{}\n{verdict}\n", tallies::text(&outcomes)))
}
