//! A worker: the first rank of a group, which gets tasks from the scheduler and reports their results.
//!
//! | Message | Its words |
//! |---|---|
//! | a batch, to a worker | for each task, the number of its first run and its `Task::known` |
//! | a stop, to a worker | [`STOP`] or [`STOP_AFTER_STEP`] |
//! | a report, to the root | the number of the first run, the length of `ends`, `has_checkpoint`, `ends`, and `sums` |

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::task::Report;
use crate::parallel::{Comm, Mailbox};
use crate::simulation::Interrupt;

/// How often a worker polls whether the sweep has been stopped.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The messages that stop a worker. Neither can be taken for a task, which has two words.
pub const STOP: &[u64] = &[];
pub const STOP_AFTER_STEP: &[u64] = &[0];

/// Where a group's first rank gets its tasks: from the scheduler itself on the root, and otherwise
/// from a [`Worker`] that exchanges messages with it.
pub trait TaskSource {
    /// The next task, if there is one: the number of its first run, and its `Task::known`.
    fn next(&mut self) -> Option<(usize, u64)>;

    /// Called with the time `now` between steps, and during long ones. Returns whether the sweep has
    /// been stopped, and raises the interrupt unless that was by its time limit.
    fn poll(&mut self, now: Instant) -> bool;

    /// Hands in the result of the task that begins with this `run`.
    fn report(&mut self, run: usize, report: Report);
}

/// A worker answers each task with one report. After a task that is cut short, it drops the rest of
/// its batch.
pub struct Worker<'a> {
    mailbox: Mailbox<'a>,
    interrupt: &'a Interrupt,
    polled: Instant,
    is_stopped: bool,
    batch: VecDeque<(usize, u64)>,
}

impl<'a> Worker<'a> {
    pub fn new(world: &'a Comm, interrupt: &'a Interrupt) -> Self {
        let (mailbox, polled) = (Mailbox(world), Instant::now());
        Self { mailbox, interrupt, polled, is_stopped: false, batch: VecDeque::new() }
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

    fn poll(&mut self, now: Instant) -> bool {
        if now - self.polled >= POLL_INTERVAL {
            self.polled = now;
            // A worker that has tasks is sent nothing but a stop.
            if let Some((_, words)) = self.mailbox.try_receive() {
                self.is_stopped = true;
                if words == STOP {
                    self.interrupt.raise();
                }
            }
        }
        self.is_stopped
    }

    fn report(&mut self, run: usize, Report { ends, sums, has_checkpoint }: Report) {
        if ends.is_empty() {
            self.batch.clear();
        }
        let head = [run as u64, ends.len() as u64, has_checkpoint.into()];
        self.mailbox.send(0, &[&head[..], &ends, bytemuck::cast_slice(&sums)].concat());
    }
}
