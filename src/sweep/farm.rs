//! The driver of a sweep: a task farm on any communicator.
//!
//! The ranks form groups of equal size, and any that are left over stay idle. A group simulates one
//! task at a time. Its first rank gets the tasks from the scheduler, and broadcasts each to the
//! group. The scheduler runs on the root, between the steps of the first group's own tasks.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Instant;

use super::files::results::ResultSink;
use super::points::Points;
use super::scheduler::Scheduler;
use super::task::{Task, TaskStorage};
use super::worker::{TaskSource, Worker};
use crate::error::Result;
use crate::parallel::{Comm, StopRequest};
use crate::simulation::{Interrupt, Poll, Stop};

/// How one job simulates its share of a sweep.
pub struct Farm<'a> {
    pub world: &'a Comm,
    /// The size of a group.
    pub ranks_per_run: usize,
    /// Raising it on any rank stops the sweep.
    pub interrupt: &'a Interrupt,
    pub deadline: Option<Instant>,
    /// `None` if the workers write no files.
    pub storage: Option<&'a dyn TaskStorage>,
}

impl Farm<'_> {
    /// Simulates the runs that the `sink` lacks, and closes it. Only the root has a sink. It calls
    /// `progress` now and then with the number of runs that are done, and it alone is told why the
    /// sweep is unfinished, if it is. A failure stops the sweep, and is returned on all ranks.
    ///
    /// # Collective
    pub fn run(
        &self,
        points: &mut Points,
        sink: Option<&mut dyn ResultSink>,
        progress: &mut dyn FnMut(usize),
    ) -> Result<Option<Stop>> {
        let &Self { world, ranks_per_run, interrupt, deadline, .. } = self;
        let (groups, stop_request) = (world.size() / ranks_per_run, StopRequest::new(world));
        let group = world.split(Some(world.rank() / ranks_per_run).filter(|&group| group < groups));
        let result = match (&group, sink) {
            (Some(group), Some(sink)) => {
                let stop_check = || match interrupt.is_raised() || stop_request.has_arrived() {
                    true => Some(Stop::Signal),
                    false => deadline.filter(|&end| Instant::now() >= end).map(|_| Stop::TimeLimit),
                };
                let workers = (1..groups).map(|group| group * ranks_per_run);
                let mut scheduler =
                    Scheduler::new(sink, world, workers, interrupt, &stop_check, progress);
                self.run_tasks(points, group, Some(&mut scheduler), &stop_request)
                    .and(scheduler.close())
            }
            (Some(group), None) => {
                let mut worker = Worker::new(world, interrupt);
                let source = group.is_root().then_some(&mut worker as &mut dyn TaskSource);
                self.run_tasks(points, group, source, &stop_request).map(|()| None)
            }
            (None, _) => Ok(None),
        };
        world.barrier_with(|| stop_request.send_if(interrupt.is_raised()));
        stop_request.complete();
        world.agree(result)
    }

    /// Simulates tasks until the `source` has no more. Only the `group`'s first rank has a source.
    ///
    /// # Collective
    fn run_tasks(
        &self,
        points: &mut Points,
        group: &Comm,
        mut source: Option<&mut dyn TaskSource>,
        stop_request: &StopRequest,
    ) -> Result<()> {
        let Self { interrupt, storage, .. } = *self;
        // A point may have work for only the first ranks of a group. These are their communicators.
        let mut comms_by_size = HashMap::new();
        let (mut verdict, has_stepped) = (Ok(()), Cell::new(false));
        while let Some((run, known)) =
            group.broadcast(source.as_mut().and_then(|source| source.next()))
        {
            let (number, replica) = points.design.locate(run);
            let point = points.get(number).expect("the root has checked it");
            let task = Task { points, point: &point, replica, known };
            let used = point.ranks_used(group.size());
            let polled = RefCell::new(source.as_deref_mut());
            // A time limit waits for the end of a step, and lets a job take its first. Otherwise a
            // short job would never save any progress.
            let poll = |moment: Poll| {
                let now = || moment.now.unwrap_or_else(Instant::now);
                let is_stopped =
                    polled.borrow_mut().as_mut().is_some_and(|source| source.poll(now()));
                let is_between_steps = !moment.is_in_step && has_stepped.replace(true);
                (is_stopped && is_between_steps) || interrupt.is_raised()
            };
            let comm = comms_by_size.entry(used).or_insert_with(|| group.first_ranks(used));
            let simulated = comm.as_ref().map(|comm| task.simulate(comm, &poll, storage));
            let report = simulated.transpose().unwrap_or_else(|failure| {
                verdict = Err(points.error_at(number, failure));
                None
            });
            if let Some(source) = &mut source {
                source.report(run, report.unwrap_or_default());
            }
            if used < group.size() {
                group.barrier_with(|| stop_request.send_if(interrupt.is_raised()));
            }
        }
        verdict
    }
}
