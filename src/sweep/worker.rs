//! A sweep's worker: a group of ranks that plays the runs that the scheduler assigns to it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::ensemble::Task;
use super::files::checkpoints::Checkpoints;
use super::files::results;
use super::points::Points;
use crate::error::Result;
use crate::parallel::{Comm, Mailbox, StopRequest};
use crate::run::{self, Interrupt, Observer, RunState, Triggers};
use crate::world::Model;

/// Where a group's first rank gets its runs: the scheduler itself on the root, and otherwise a
/// [`Worker`] that sends to it.
pub trait TaskSource {
    /// The number of the group's next run, if there is one.
    fn next(&mut self) -> Option<usize>;

    /// Called between steps. It may raise the interrupt.
    fn poll(&mut self);

    /// The run's end as [`results::pack`] gives it, or those of its ensemble, or nothing if it was cut short.
    fn report(&mut self, run: usize, end: &[u64]);
}

struct Polling<'a>(&'a mut dyn TaskSource);

impl Observer for Polling<'_> {
    fn observe(&mut self, _: &RunState, _: &dyn Model) -> Result<()> {
        self.0.poll();
        Ok(())
    }
}

/// Only the `group`'s first rank has `tasks`.
///
/// # Collective
pub fn play(
    points: &mut Points,
    group: &Comm,
    mut tasks: Option<&mut dyn TaskSource>,
    checkpoints: &Checkpoints,
    interrupt: &Interrupt,
    stop_request: &StopRequest,
) -> Result<()> {
    let triggers = Triggers { interrupt: interrupt.clone(), ..Triggers::default() };
    let (mut comms, mut verdict) = (HashMap::new(), Ok(()));
    while let Some(run) = group.broadcast(tasks.as_mut().and_then(|tasks| tasks.next())) {
        let (number, replica) = points.design.locate(run);
        let point = points.get(number).expect("the root has checked it");
        let used = point.ranks_used(group.size());
        let mut end = Vec::new();
        if let Some(together) = point.scenario.together() {
            let task = Task { points, point: &point, together, replica, checkpoints };
            match tasks.as_mut().map(|tasks| task.play(interrupt, || tasks.poll())).transpose() {
                Ok(ends) => end = ends.unwrap_or_default(),
                Err(failure) => verdict = Err(points.at(number, failure)),
            }
        } else if let Some(comm) = comms.entry(used).or_insert_with(|| group.first_ranks(used)) {
            let settings = point.play.unrecorded(point.first_seed + replica);
            let polling = tasks.as_mut().map(|own| Box::new(Polling(*own)) as Box<_>);
            let mut observers: Vec<Box<dyn Observer>> = polling.into_iter().collect();
            let state = RunState::before(0, point.species, None);
            let played =
                points.files.start(&*point.scenario, settings.seed, comm).and_then(|mut model| {
                    run::run(
                        &*point.scenario,
                        &mut *model,
                        state,
                        &settings,
                        comm,
                        &triggers,
                        &mut observers,
                    )
                });
            match played {
                Ok(outcome) if outcome.stop.is_interruption() => {}
                Ok(outcome) => end = results::pack(&outcome.state),
                Err(failure) => verdict = Err(points.at(number, failure)),
            }
        }
        if let Some(tasks) = &mut tasks {
            tasks.report(run, &end);
        }
        if used < group.size() {
            group.barrier_with(|| stop_request.send_if(interrupt.is_raised()));
        }
    }
    verdict
}

/// How often a worker polls whether the sweep has been stopped.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// It answers each run that it is sent with one report. An empty message tells it to stop.
pub struct Worker<'a> {
    mailbox: Mailbox<'a>,
    interrupt: &'a Interrupt,
    polled: Instant,
    is_stopped: bool,
}

impl<'a> Worker<'a> {
    pub fn new(world: &'a Comm, interrupt: &'a Interrupt) -> Self {
        Self { mailbox: Mailbox(world), interrupt, polled: Instant::now(), is_stopped: false }
    }
}

impl TaskSource for Worker<'_> {
    fn next(&mut self) -> Option<usize> {
        let task = (!self.is_stopped).then(|| Mailbox::wait_for(|| self.mailbox.try_receive()))?;
        task.1.first().map(|&run| run as usize)
    }

    fn poll(&mut self) {
        if self.polled.elapsed() >= POLL_INTERVAL {
            self.polled = Instant::now();
            if self.mailbox.try_receive().is_some() {
                self.is_stopped = true;
                self.interrupt.raise();
            }
        }
    }

    fn report(&mut self, run: usize, end: &[u64]) {
        self.mailbox.send(0, &[&[run as u64], end].concat());
    }
}
