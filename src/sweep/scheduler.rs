//! The sweep's scheduler, on the root. It sends each worker a batch of tasks, and the next batch when
//! all their reports have come back. It polls for reports between the steps of the root's own tasks.
//!
//! A worker waits for the root once a batch, so batches grow until that is a small part of their time.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use super::files::results::{ResultSink, Results};
use super::task::Report;
use super::worker::{STOP, STOP_AFTER_STEP, TaskSource};
use crate::error::Result;
use crate::parallel::{Comm, Mailbox, PendingSend};
use crate::simulation::{Interrupt, Stop};

/// The least time between two polls for reports. The smallest worlds take a step in less time than
/// a poll takes.
const POLL_INTERVAL: Duration = Duration::from_micros(4);

/// How often the scheduler checks for a stop, tends the sink and reports its progress.
const CHECK_INTERVAL: Duration = Duration::from_millis(5);

/// A batch should last at least this long.
const BATCH_TIME: Duration = Duration::from_millis(50);

/// A batch should also last this many times as long as its worker may wait for the next.
const BATCH_IN_WAITS: u32 = 50;

/// The most tasks in a batch.
const LARGEST_BATCH: usize = 4096;

/// The batch that a worker is busy with.
struct SentBatch {
    tasks: usize,
    unreported: usize,
    sent: Instant,
}

pub struct Scheduler<'a> {
    sink: &'a mut dyn ResultSink,
    mailbox: Mailbox<'a>,
    interrupt: &'a Interrupt,
    /// Returns why the sweep must stop, if it must.
    stop_check: &'a dyn Fn() -> Option<Stop>,
    /// Takes the number of runs that are done.
    progress: &'a mut dyn FnMut(usize),
    /// How many runs have been considered. Replica 0 of every point comes first, then replica 1, and
    /// so on, so that an unfinished sweep shows all points.
    turn: usize,
    /// The ranks of the workers that have not been told to stop.
    workers: BTreeSet<usize>,
    stop_messages: Vec<PendingSend>,
    /// The batch of each worker that still owes reports, by its rank.
    awaited: HashMap<usize, SentBatch>,
    /// The longest recent time between two polls, which a worker may have to wait. It fades over a
    /// few batches.
    longest_gap: Duration,
    polled: Instant,
    checked: Instant,
    stop: Option<Stop>,
}

impl<'a> Scheduler<'a> {
    /// Sends each of the `workers` its first task.
    pub fn new(
        sink: &'a mut dyn ResultSink,
        world: &'a Comm,
        workers: impl Iterator<Item = usize>,
        interrupt: &'a Interrupt,
        stop_check: &'a dyn Fn() -> Option<Stop>,
        progress: &'a mut dyn FnMut(usize),
    ) -> Self {
        let mut scheduler = Self {
            sink,
            mailbox: Mailbox(world),
            interrupt,
            stop_check,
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

    /// Waits for the workers' last reports, and closes the sink. Returns why the sweep is
    /// unfinished, if it is.
    pub fn close(mut self) -> Result<Option<Stop>> {
        while !self.awaited.is_empty() {
            Mailbox::wait_for(|| self.take_reports().then_some(()));
        }
        self.stop_messages.into_iter().for_each(|wait| wait());
        self.sink.close()?;
        Ok(self.stop.filter(|_| !self.sink.is_complete()))
    }

    /// Sends a `worker` up to this many `tasks`, or a stop if none is left. The worker is waiting for
    /// a task, so a blocking send is safe.
    fn assign(&mut self, worker: usize, tasks: usize) {
        let batch = std::iter::from_fn(|| self.next()).take(tasks);
        let words = Vec::from_iter(batch.flat_map(|(run, known)| [run as u64, known]));
        let tasks @ 1.. = words.len() / 2 else { return self.send_stop(worker) };
        self.awaited.insert(worker, SentBatch { tasks, unreported: tasks, sent: Instant::now() });
        self.mailbox.send(worker, &words);
    }

    /// The size of the batch that follows the `last`. It at most doubles. It also stays under a
    /// quarter of a group's share of the remaining tasks, so that the workers finish together.
    fn next_batch_size(&self, last: &SentBatch) -> usize {
        let wanted = BATCH_TIME.max(self.longest_gap * BATCH_IN_WAITS);
        let growth = wanted.div_duration_f64(last.sent.elapsed()).min(2.0);
        let Results { design, summary, done, .. } = self.sink.results();
        let at_once = summary.at_once[self.turn % summary.at_once.len()] as usize;
        let unsent = design.total() - self.turn.max(*done);
        let share = unsent / at_once / (4 * (self.workers.len() + 1));
        ((last.tasks as f64 * growth) as usize).min(share).clamp(1, LARGEST_BATCH)
    }

    /// Takes the reports that have arrived, and returns whether there were any.
    fn take_reports(&mut self) -> bool {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.polled, now);
        self.longest_gap = gap.max(self.longest_gap.saturating_sub(gap / BATCH_IN_WAITS / 4));
        // Without a limit, the root's own run might never get a step.
        let (most, mut taken) = (64 * self.awaited.len(), 0);
        while taken < most
            && let Some((worker, words)) = self.mailbox.try_receive()
        {
            taken += 1;
            let (ends, sums) = words[3..].split_at(words[1] as usize);
            let mut batch = self.awaited.remove(&worker).expect("it was sent a batch");
            batch.unreported -= 1;
            match batch.unreported {
                // The task was cut short, and the worker drops the rest of its batch.
                _ if ends.is_empty() => {}
                0 => self.assign(worker, self.next_batch_size(&batch)),
                _ => drop(self.awaited.insert(worker, batch)),
            }
            let (ends, sums) = (ends.to_vec(), bytemuck::cast_slice(sums).to_vec());
            self.report(words[0] as usize, Report { ends, sums, has_checkpoint: words[2] != 0 });
        }
        if now - self.checked >= CHECK_INTERVAL {
            self.checked = now;
            if let Some(stop) = (self.stop_check)() {
                self.halt(stop);
            }
            self.sink.tend();
            self.halt_if_failed();
            (self.progress)(self.sink.results().done);
        }
        taken > 0
    }

    /// Tells a `worker` to stop, unless it has been told. The send is nonblocking, because the worker
    /// may itself be blocked in sending a report.
    fn send_stop(&mut self, worker: usize) {
        if self.workers.remove(&worker) {
            let words = if self.stop == Some(Stop::TimeLimit) { STOP_AFTER_STEP } else { STOP };
            self.stop_messages.push(self.mailbox.start_send(worker, words));
        }
    }

    /// Stops the sweep. Only the first reason counts. A signal undoes long steps, and a time limit
    /// lets them end. Either way, each worker saves its task before it reports.
    fn halt(&mut self, stop: Stop) {
        if *self.stop.get_or_insert(stop) == Stop::Signal {
            self.interrupt.raise();
        }
        self.workers.clone().into_iter().for_each(|worker| self.send_stop(worker));
    }

    fn halt_if_failed(&mut self) {
        if self.sink.has_failed() {
            self.halt(Stop::Signal);
        }
    }
}

impl TaskSource for Scheduler<'_> {
    fn next(&mut self) -> Option<(usize, u64)> {
        let Results { design, summary, .. } = self.sink.results();
        let (points, runs) = (design.points(), design.runs as usize);
        while self.stop.is_none() && self.turn < points * runs {
            let (point, replica) = (self.turn % points, self.turn / points);
            self.turn += 1;
            let (first, at_once) = (point * runs + replica, summary.at_once[point] as usize);
            let mut task = first..first + at_once.min(runs - replica);
            if replica % at_once == 0 && !task.all(|run| self.sink.has(run)) {
                return Some((first, self.sink.known(first)));
            }
        }
        None
    }

    fn poll(&mut self, now: Instant) -> bool {
        if now - self.polled >= POLL_INTERVAL {
            self.take_reports();
        }
        self.stop.is_some()
    }

    fn report(&mut self, run: usize, report: Report) {
        if report.ends.is_empty() {
            return self.halt(Stop::Signal);
        }
        self.sink.add(run, &report.ends, &report.sums);
        if report.has_checkpoint {
            self.sink.retire_checkpoint(run);
        }
        self.halt_if_failed();
    }
}
