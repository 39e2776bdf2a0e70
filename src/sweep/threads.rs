//! A sweep on the threads of one process, with its rows in memory.

use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::design::Design;
use super::files::results::Results;
use super::points::Points;
use super::task::{GroupObserver, Report, Task};
use crate::error::{Error, Result};
use crate::input::{Files, InMemory};
use crate::parallel::{Comm, memory};
use crate::simulation::Interrupt;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A sweep whose points have all been checked.
pub struct Sweep {
    design: Design,
    in_memory: InMemory,
    group_bytes: u64,
    results: Results,
    /// What the user may not expect.
    pub notes: Vec<String>,
}

impl GroupObserver for Interrupt {
    fn must_stop(&mut self, _: bool) -> bool {
        self.is_raised()
    }
}

fn points(design: &Design, in_memory: &InMemory) -> Result<Points> {
    let comm = &Comm::single();
    Points::with_files(design.clone(), Files::with(in_memory.clone(), comm), comm)
}

impl Sweep {
    pub fn new(design: &Design, in_memory: InMemory, must_stop: &dyn Fn() -> bool) -> Result<Self> {
        let mut points = points(design, &in_memory)?;
        let summary = points.check(1, &Comm::single(), must_stop)?;
        let warnings = points.get(0)?.scenario.warnings();
        let cut_short = summary.may_cut_short.then(|| {
            "this `stop` can end a run while its measures still change, and its missing steps are then \
             left out of its time averages; leave `stop` out to average them all"
                .to_owned()
        });
        let notes = points.files.notes().chain(warnings).chain(cut_short).collect();
        let Points { design, group_bytes, .. } = points;
        Ok(Self { results: Results::new(&design, summary), design, in_memory, group_bytes, notes })
    }

    /// Returns the CSV. It uses fewer `threads` if memory is short. The calling thread only asks
    /// `goes_on` now and then, with the number of runs that have ended.
    pub fn play(mut self, threads: usize, mut goes_on: impl FnMut(u64) -> bool) -> Result<Vec<u8>> {
        let (runs, summary) = (self.design.runs, &self.results.summary);
        let at_once = summary.at_once.clone();
        let tasks = at_once.iter().map(|&own| runs.div_ceil(own) as usize).sum();
        let fits = |threads: &usize| {
            memory::check(&Comm::single(), summary.bytes.saturating_mul(*threads as u64), "")
                .is_ok()
        };
        let threads = (2..=threads.min(tasks)).rfind(fits).unwrap_or(1);
        let tasks = Mutex::new(at_once.into_iter().enumerate().flat_map(|(point, at_once)| {
            (0..runs).step_by(at_once as usize).map(move |replica| (point, replica))
        }));
        let (interrupt, (sender, ends)) = (&Interrupt::default(), mpsc::channel());
        let (design, in_memory, group_bytes) = (&self.design, &self.in_memory, self.group_bytes);
        let results = Mutex::new(&mut self.results);
        let work = || {
            let mut points = points(design, in_memory)?;
            points.group_bytes = group_bytes;
            let next = || tasks.lock().ok()?.next().filter(|_| !interrupt.is_raised());
            while let Some((point, replica)) = next() {
                let Report { ends, .. } = play(&mut points, point, replica, interrupt)?;
                let first = point * runs as usize + replica as usize;
                results.lock().expect("no thread panics").add(first, &ends);
            }
            Ok(())
        };
        let mut verdict = Ok(());
        thread::scope(|scope| {
            let spawn = |sender: mpsc::Sender<Result<()>>| {
                thread::Builder::new().spawn_scoped(scope, move || drop(sender.send(work())))
            };
            if (0..threads).map_while(|_| spawn(sender.clone()).ok()).count() == 0 {
                verdict = Err(Error::failed("the system allows no further thread".to_owned()));
            }
            drop(sender);
            loop {
                let is_well = match ends.recv_timeout(POLL_INTERVAL) {
                    Err(RecvTimeoutError::Disconnected) => return,
                    Err(RecvTimeoutError::Timeout) => {
                        let done = results.lock().expect("no thread panics").done;
                        goes_on(done as u64)
                    }
                    Ok(end) => {
                        verdict = verdict.clone().and(end);
                        verdict.is_ok()
                    }
                };
                if !is_well {
                    interrupt.raise();
                }
            }
        });
        let mut csv = Vec::new();
        self.results.write(&mut csv).expect("memory takes any text");
        verdict.map(|()| csv)
    }
}

fn play(points: &mut Points, number: usize, replica: u64, interrupt: &Interrupt) -> Result<Report> {
    let point = points.get(number)?;
    let task = Task { points, point: &point, replica, known: 0 };
    let report = match point.scenario.together() {
        Some(together) => task.play_group(together, &mut interrupt.clone()),
        None => task.play_run(&Comm::single(), interrupt, Vec::new()),
    };
    report.map_err(|cause| points.at(number, cause))
}
