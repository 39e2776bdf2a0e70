//! A world of threads that its owner drives one call at a time, and in which the owner's thread is rank 0.
//!
//! Between two calls, the owner holds every rank's data and may read it. For a call, the data of the
//! other ranks goes to their threads, and then comes back.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use super::comm::Comm;
use super::threads::{Aborted, Rank, next_on};
use crate::error::{Error, Result};

type Work<T> = Arc<dyn Fn(&Comm, &mut T) + Send + Sync>;

/// A rank with its data.
type Member<T> = (Rank, T);

struct Worker<T> {
    jobs: Sender<(Member<T>, Work<T>)>,
    results: Receiver<thread::Result<Member<T>>>,
    thread: JoinHandle<()>,
}

pub struct Team<T> {
    members: Vec<Member<T>>,
    /// The threads of the ranks from 1 on, or none while the team rests.
    workers: Vec<Worker<T>>,
}

impl<T: Send + 'static> Team<T> {
    /// A resting team of `size` ranks, each with the default data.
    pub fn new(size: usize) -> Self
    where
        T: Default,
    {
        let members = Rank::all(size).into_iter().map(|rank| (rank, T::default())).collect();
        Self { members, workers: Vec::new() }
    }

    /// Each rank's data.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.members.iter().map(|(_, data)| data)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.members.iter_mut().map(|(_, data)| data)
    }

    /// Starts the threads that are missing.
    pub fn wake(&mut self) -> Result<()> {
        for rank in self.workers.len() + 1..self.members.len() {
            let ((jobs, inbox), (outbox, results)) = (mpsc::channel(), mpsc::channel());
            let serve = move || {
                while let Some(((rank, mut data), work)) = next_on::<(Member<T>, Work<T>)>(&inbox) {
                    let act = AssertUnwindSafe(|| rank.act(|comm| work(comm, &mut data)));
                    let result = catch_unwind(act);
                    let _ = outbox.send(result.map(|()| (rank, data)));
                }
            };
            let thread = thread::Builder::new().name(format!("rank {rank}")).spawn(serve);
            let thread = thread.map_err(|error| {
                Error::input(format!(
                    "the system refuses a further thread ({error}); lower `threads`"
                ))
            })?;
            self.workers.push(Worker { jobs, results, thread });
        }
        Ok(())
    }

    /// Ends the threads. A process that forks must have none, since its child would wait for them in vain.
    pub fn rest(&mut self) {
        let threads = Vec::from_iter(self.workers.drain(..).map(|worker| worker.thread));
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }

    /// Does some work on all ranks at once: `on_root` on this thread, and `on_others` on theirs.
    ///
    /// # Panics
    /// If the team rests, and with the panic of any rank. The team is then useless.
    pub fn work<R>(
        &mut self,
        on_root: impl FnOnce(&Comm, &mut T) -> R,
        on_others: impl Fn(&Comm, &mut T) + Send + Sync + 'static,
    ) -> R {
        assert_eq!(self.workers.len() + 1, self.members.len(), "the team must be awake");
        let on_others: Work<T> = Arc::new(on_others);
        for (worker, member) in self.workers.iter().zip(self.members.drain(1..)) {
            worker.jobs.send((member, on_others.clone())).expect("its thread waits for work");
        }
        let (rank, data) = &mut self.members[0];
        let mut result = catch_unwind(AssertUnwindSafe(|| rank.act(|comm| on_root(comm, data))));
        for worker in &self.workers {
            match next_on(&worker.results).expect("its thread answers") {
                Ok(member) => self.members.push(member),
                // The rank that caused the abort has the panic to pass on.
                Err(panic) if panic.is::<Aborted>() => {}
                Err(panic) => result = Err(panic),
            }
        }
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }
}
