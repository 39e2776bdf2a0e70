//! The sweep's scheduler, on the root: it sends each worker a batch of tasks, and the next when their
//! results have come back. It polls for results while it plays runs of its own.
//!
//! A worker waits for the root once a batch. So batches grow until that is a small part of their time.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use super::files::writer::ResultsWriter;
use super::task::Report;
use super::worker::{STOP, STOP_AFTER_STEP, TaskSource};
use crate::error::Result;
use crate::parallel::{Comm, Mailbox, PendingSend, StopRequest};
use crate::simulation::{Stop, Triggers};
use crate::text;
use crate::view::ProgressBar;

/// The smallest worlds take a step in less time than a poll for messages.
const POLL_INTERVAL: Duration = Duration::from_micros(4);
const CHECK_INTERVAL: Duration = Duration::from_millis(5);

/// A batch should last this long, and so many times as long as its worker may then have to wait.
const BATCH_TIME: Duration = Duration::from_millis(50);
const BATCH_IN_WAITS: u32 = 50;
const LARGEST_BATCH: usize = 4096;

/// What a worker was last sent.
struct Batch {
    tasks: usize,
    unreported: usize,
    sent: Instant,
}

pub struct Scheduler<'a> {
    writer: &'a mut ResultsWriter,
    mailbox: Mailbox<'a>,
    triggers: Triggers<'a>,
    progress: Option<ProgressBar>,
    /// Replica 0 of every point is handed out first, so that an unfinished sweep shows them all.
    turn: usize,
    inherited: usize,
    /// The first ranks of the other groups that have not been told to stop.
    workers: BTreeSet<usize>,
    stop_messages: Vec<PendingSend>,
    /// Of the workers that have yet to report all of theirs.
    awaited: HashMap<usize, Batch>,
    /// The longest time between two polls, which fades over a few batches.
    longest_gap: Duration,
    polled: Instant,
    checked: Instant,
    stop: Option<Stop>,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        writer: &'a mut ResultsWriter,
        world: &'a Comm,
        workers: impl Iterator<Item = usize>,
        triggers: Triggers<'a>,
        progress: Option<ProgressBar>,
    ) -> Self {
        let mut scheduler = Self {
            inherited: writer.results.done,
            writer,
            mailbox: Mailbox(world),
            triggers,
            progress,
            turn: 0,
            workers: workers.collect(),
            stop_messages: Vec::new(),
            awaited: HashMap::new(),
            longest_gap: Duration::ZERO,
            polled: Instant::now(),
            checked: Instant::now(),
            stop: None,
        };
        scheduler.workers.clone().into_iter().for_each(|worker| scheduler.assign(worker, 1));
        scheduler
    }

    /// Waits for the other groups' last runs. Returns why the sweep is unfinished, if it is.
    pub fn close(mut self) -> Result<Option<Stop>> {
        while !self.awaited.is_empty() {
            Mailbox::wait_for(|| self.take_reports().then_some(()));
        }
        self.stop_messages.into_iter().for_each(|wait| wait());
        self.writer.close()?;
        Ok(self
            .stop
            .filter(|_| (0..self.writer.sidecar.design.total()).any(|run| !self.writer.has(run))))
    }

    /// The `worker` is waiting for a task, so a blocking send is safe.
    fn assign(&mut self, worker: usize, tasks: usize) {
        let batch = std::iter::from_fn(|| self.next()).take(tasks);
        let words = Vec::from_iter(batch.flat_map(|(run, known)| [run as u64, known]));
        let tasks @ 1.. = words.len() / 2 else { return self.send_stop(worker) };
        self.awaited.insert(worker, Batch { tasks, unreported: tasks, sent: Instant::now() });
        self.mailbox.send(worker, &words);
    }

    /// Towards the end batches shrink, so that the workers finish together.
    fn tasks_after(&self, last: &Batch) -> usize {
        let wanted = BATCH_TIME.max(self.longest_gap * BATCH_IN_WAITS);
        let growth = wanted.div_duration_f64(last.sent.elapsed()).min(2.0);
        let results = &self.writer.results;
        let at_once = results.summary.at_once[self.turn % results.summary.at_once.len()] as usize;
        let unsent = self.writer.sidecar.design.total() - self.turn.max(results.done);
        let share = unsent / at_once / (4 * (self.workers.len() + 1));
        ((last.tasks as f64 * growth) as usize).min(share).clamp(1, LARGEST_BATCH)
    }

    /// Returns whether there were any.
    fn take_reports(&mut self) -> bool {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.polled, now);
        self.longest_gap = gap.max(self.longest_gap.saturating_sub(gap / BATCH_IN_WAITS / 4));
        // Only so many, or the root's own run might never get a step.
        let (most, mut taken) = (64 * self.awaited.len(), 0);
        while taken < most
            && let Some((worker, words)) = self.mailbox.try_receive()
        {
            taken += 1;
            let (ends, sums) = words[2..].split_at(words[1] as usize);
            let mut batch = self.awaited.remove(&worker).expect("it was sent a batch");
            batch.unreported -= 1;
            match batch.unreported {
                // It was cut short, and drops the rest.
                _ if ends.is_empty() => {}
                0 => self.assign(worker, self.tasks_after(&batch)),
                _ => drop(self.awaited.insert(worker, batch)),
            }
            let report = Report { ends: ends.to_vec(), sums: bytemuck::cast_slice(sums).to_vec() };
            self.report(words[0] as usize, report);
        }
        if now - self.checked >= CHECK_INTERVAL {
            self.checked = now;
            self.check_and_show_progress();
        }
        taken > 0
    }

    /// Without blocking, since the `worker` may itself be blocked in sending its report.
    fn send_stop(&mut self, worker: usize) {
        if self.workers.remove(&worker) {
            let words = if self.stop == Some(Stop::TimeLimit) { STOP_AFTER_STEP } else { STOP };
            self.stop_messages.push(self.mailbox.start_send(worker, words));
        }
    }

    fn halt(&mut self, stop: Stop) {
        if *self.stop.get_or_insert(stop) == Stop::Signal {
            self.triggers.interrupt.raise();
        }
        self.workers.clone().into_iter().for_each(|worker| self.send_stop(worker));
    }

    fn halt_if_failed(&mut self) {
        if self.writer.has_failed() {
            self.halt(Stop::Signal);
        }
    }

    fn check_and_show_progress(&mut self) {
        let Triggers { interrupt, stop_request, deadline, .. } = &self.triggers;
        if interrupt.is_raised() || stop_request.is_some_and(StopRequest::has_arrived) {
            self.halt(Stop::Signal);
        } else if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            self.halt(Stop::TimeLimit);
        }
        self.writer.sync_and_check_if_due();
        self.halt_if_failed();
        let (done, total) = (self.writer.results.done, self.writer.sidecar.design.total());
        let Some(progress) = &mut self.progress else { return };
        progress.show(done as f64 / total as f64, |elapsed| {
            let pace = (done - self.inherited) as f64 / elapsed.as_secs_f64().max(1e-9);
            let left = text::duration((total - done) as f64 / pace);
            let outlook = format!(", {} runs/s, {left} left", text::rate(pace));
            let (done, total) = (text::grouped(done as u64), text::counted(total as u64, "run"));
            format!("{done} of {total}{}", if pace > 0.0 { &outlook } else { "" })
        });
    }
}

impl TaskSource for Scheduler<'_> {
    fn next(&mut self) -> Option<(usize, u64)> {
        let design = &self.writer.sidecar.design;
        let (points, runs) = (design.points(), design.runs as usize);
        while self.stop.is_none() && self.turn < points * runs {
            let (point, replica, results) =
                (self.turn % points, self.turn / points, &self.writer.results);
            self.turn += 1;
            let (run, at_once) = (point * runs + replica, results.summary.at_once[point] as usize);
            if replica % at_once == 0
                && !(run..run + at_once.min(runs - replica)).all(|own| self.writer.has(own))
            {
                return Some((run, self.writer.known(run)));
            }
        }
        None
    }

    fn poll(&mut self) -> bool {
        if self.polled.elapsed() >= POLL_INTERVAL {
            self.take_reports();
        }
        self.stop.is_some()
    }

    fn report(&mut self, run: usize, report: Report) {
        if report.ends.is_empty() {
            return self.halt(Stop::Signal);
        }
        self.writer.add(run, &report.ends, &report.sums);
        self.halt_if_failed();
    }
}
