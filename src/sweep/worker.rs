//! A sweep's worker: a group of ranks that plays the runs that the scheduler assigns to it.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use ndarray::ArrayView2;

use super::files::checkpoints::Checkpoints;
use super::files::last_states::LastStates;
use super::points::Points;
use super::task::{GroupObserver, Report, Task};
use crate::error::Result;
use crate::parallel::{Comm, Mailbox, StopRequest};
use crate::simulation::{Interrupt, Observer, Polling, RunState, Runs};
use crate::store::RunPaths;

/// So a kill costs well under a minute.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);

/// Where a group's first rank gets its runs: the scheduler itself on the root, and otherwise a
/// [`Worker`] that sends to it.
pub trait TaskSource {
    /// The number of the group's next run if there is one, and its [`Task::known`].
    fn next(&mut self) -> Option<(usize, u64)>;

    /// Called between steps, and during long ones. Returns whether the sweep has been stopped, and
    /// raises the interrupt unless that was by its time limit.
    fn poll(&mut self) -> bool;

    fn report(&mut self, run: usize, report: Report);
}

/// What workers write themselves.
pub struct TaskFiles {
    checkpoints: Checkpoints,
    last_states: Option<LastStates>,
}

impl TaskFiles {
    pub fn of(sweep: &RunPaths, keeps_last: bool) -> Self {
        Self {
            checkpoints: Checkpoints::of(sweep),
            last_states: keeps_last.then(|| LastStates::of(sweep)),
        }
    }
}

/// Polls and saves between the steps of an ensemble.
struct InFlight<'a> {
    task: &'a Task<'a>,
    tasks: &'a mut dyn TaskSource,
    files: &'a TaskFiles,
    interrupt: &'a Interrupt,
    /// The step and the time at which it was begun or last saved.
    saved: (u64, Instant),
    /// Whether this job has begun a step of any ensemble.
    has_begun: &'a mut bool,
}

impl GroupObserver for InFlight<'_> {
    fn restore(&mut self, runs: &mut Runs) -> Option<bool> {
        let (checkpoints, seed) = (&self.files.checkpoints, self.task.seeds().start);
        let restored =
            checkpoints.has(seed).then(|| checkpoints.restore(seed, &self.task.name(), runs));
        self.saved = (runs.step, Instant::now());
        restored
    }

    fn must_stop(&mut self, is_in_step: bool) -> bool {
        // A time limit waits for the step, and for a job's first, or a short job would never save any.
        let is_between_steps = !is_in_step && std::mem::replace(self.has_begun, true);
        (self.tasks.poll() && is_between_steps) || self.interrupt.is_raised()
    }

    fn save(&mut self, runs: &mut Runs, is_stopped: bool) {
        if runs.step > self.saved.0 && (is_stopped || self.saved.1.elapsed() >= CHECKPOINT_INTERVAL)
        {
            self.files.checkpoints.save_or_warn(self.task.seeds().start, &self.task.name(), runs);
            self.saved = (runs.step, Instant::now());
        }
    }

    fn keeps_last(&self) -> bool {
        self.files.last_states.is_some()
    }

    fn keep(&mut self, seed: u64, end: &RunState, cells: ArrayView2<u8>) -> Result<()> {
        let Task { point, points, .. } = self.task;
        self.files
            .last_states
            .iter()
            .try_for_each(|own| own.keep((point, seed), &points.files, end, cells))
    }
}

/// Only the `group`'s first rank has `tasks`.
///
/// # Collective
pub fn play(
    points: &mut Points,
    group: &Comm,
    mut tasks: Option<&mut dyn TaskSource>,
    files: &TaskFiles,
    interrupt: &Interrupt,
    stop_request: &StopRequest,
) -> Result<()> {
    let (mut comms, mut verdict, mut has_begun) = (HashMap::new(), Ok(()), false);
    while let Some((run, known)) = group.broadcast(tasks.as_mut().and_then(|tasks| tasks.next())) {
        let (number, replica) = points.design.locate(run);
        let point = points.get(number).expect("the root has checked it");
        let (task, used) =
            (Task { points, point: &point, replica, known }, point.ranks_used(group.size()));
        let played = match point.scenario.together() {
            Some(together) => tasks.as_mut().map(|tasks| {
                let (saved, has_begun) = ((0, Instant::now()), &mut has_begun);
                task.play_group(
                    together,
                    &mut InFlight {
                        task: &task,
                        tasks: *tasks,
                        files,
                        interrupt,
                        saved,
                        has_begun,
                    },
                )
            }),
            None => {
                comms.entry(used).or_insert_with(|| group.first_ranks(used)).as_ref().map(|comm| {
                    let polling = Polling(|| {
                        if tasks.as_mut().is_some_and(|own| own.poll()) {
                            interrupt.raise();
                        }
                    });
                    let kept =
                        files.last_states.as_ref().map(|own| (own, point.scenario.describe()));
                    let mut observers: Vec<Box<dyn Observer>> = vec![Box::new(polling)];
                    if let Some((own, description)) = &kept {
                        let run = (&*point, task.seeds().start);
                        observers.push(Box::new(own.recorder(
                            run,
                            &points.files,
                            description,
                            interrupt,
                            comm,
                        )?));
                    }
                    task.play_run(comm, interrupt, observers)
                })
            }
        };
        let report = played.transpose().unwrap_or_else(|failure| {
            verdict = Err(points.at(number, failure));
            None
        });
        if let Some(tasks) = &mut tasks {
            tasks.report(run, report.unwrap_or_default());
        }
        if used < group.size() {
            group.barrier_with(|| stop_request.send_if(interrupt.is_raised()));
        }
    }
    verdict
}

/// How often a worker polls whether the sweep has been stopped.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The messages that stop a worker. Neither holds a task, which takes two words.
pub const STOP: &[u64] = &[];
pub const STOP_AFTER_STEP: &[u64] = &[0];

/// It answers each task that it is sent with one report, up to one that is cut short.
pub struct Worker<'a> {
    mailbox: Mailbox<'a>,
    interrupt: &'a Interrupt,
    polled: Instant,
    is_stopped: bool,
    batch: VecDeque<(usize, u64)>,
}

impl<'a> Worker<'a> {
    pub fn new(world: &'a Comm, interrupt: &'a Interrupt) -> Self {
        Self {
            mailbox: Mailbox(world),
            interrupt,
            polled: Instant::now(),
            is_stopped: false,
            batch: VecDeque::new(),
        }
    }
}

impl TaskSource for Worker<'_> {
    fn next(&mut self) -> Option<(usize, u64)> {
        if self.batch.is_empty() && !self.is_stopped {
            let (_, words) = Mailbox::wait_for(|| self.mailbox.try_receive());
            self.batch
                .extend(words.as_chunks().0.iter().map(|&[run, known]| (run as usize, known)));
        }
        self.batch.pop_front()
    }

    fn poll(&mut self) -> bool {
        if self.polled.elapsed() >= POLL_INTERVAL {
            self.polled = Instant::now();
            if let Some((_, words)) = self.mailbox.try_receive() {
                self.is_stopped = true;
                if words == STOP {
                    self.interrupt.raise();
                }
            }
        }
        self.is_stopped
    }

    fn report(&mut self, run: usize, Report { ends, sums }: Report) {
        if ends.is_empty() {
            self.batch.clear();
        }
        let head = [run as u64, ends.len() as u64];
        self.mailbox.send(0, &[&head[..], &ends, bytemuck::cast_slice(&sums)].concat());
    }
}
