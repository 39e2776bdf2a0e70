//! The files that each worker writes itself: the checkpoints of ensembles, and the runs' last states.

use std::time::{Duration, Instant};

use ndarray::ArrayView2;

use super::farm::TaskRunner;
use super::files::checkpoints::Checkpoints;
use super::files::last_states::LastStates;
use super::task::{GroupObserver, Report, Task};
use crate::error::Result;
use crate::models::ReplicaGroups;
use crate::parallel::Comm;
use crate::simulation::{Interrupt, Observer, RunState, Runs};
use crate::store::RunPaths;

/// How often an ensemble is saved, so that a kill costs well under a minute.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);

pub struct TaskFiles {
    checkpoints: Checkpoints,
    /// `None` unless the sweep keeps last states.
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

impl TaskRunner for TaskFiles {
    fn simulate_run(
        &self,
        task: &Task,
        comm: &Comm,
        interrupt: &Interrupt,
        polling: Box<dyn Observer + '_>,
    ) -> Result<Report> {
        let Some(last_states) = &self.last_states else {
            return task.play_run(comm, interrupt, vec![polling]);
        };
        let (run, description) = ((task.point, task.seeds().start), task.point.scenario.describe());
        let recorder =
            last_states.recorder(run, &task.points.files, &description, interrupt, comm)?;
        task.play_run(comm, interrupt, vec![polling, Box::new(recorder)])
    }

    fn simulate_ensemble(
        &self,
        task: &Task,
        groups: &dyn ReplicaGroups,
        polling: &mut dyn GroupObserver,
    ) -> Result<Report> {
        let mut saver = EnsembleSaver { files: self, task, polling, saved: (0, Instant::now()) };
        task.play_group(groups, &mut saver)
    }
}

/// Restores an ensemble from its checkpoint, and saves it between its steps.
struct EnsembleSaver<'a> {
    files: &'a TaskFiles,
    task: &'a Task<'a>,
    polling: &'a mut dyn GroupObserver,
    /// The step and the time at which the ensemble was begun or last saved.
    saved: (u64, Instant),
}

impl GroupObserver for EnsembleSaver<'_> {
    fn restore(&mut self, runs: &mut Runs) -> Option<bool> {
        let (checkpoints, seed) = (&self.files.checkpoints, self.task.seeds().start);
        let restored =
            checkpoints.has(seed).then(|| checkpoints.restore(seed, &self.task.name(), runs));
        self.saved = (runs.step, Instant::now());
        restored
    }

    fn must_stop(&mut self, is_in_step: bool) -> bool {
        self.polling.must_stop(is_in_step)
    }

    fn save(&mut self, runs: &mut Runs, is_stopped: bool) {
        let (step, time) = self.saved;
        if runs.step > step && (is_stopped || time.elapsed() >= CHECKPOINT_INTERVAL) {
            self.files.checkpoints.save_or_warn(self.task.seeds().start, &self.task.name(), runs);
            self.saved = (runs.step, Instant::now());
        }
    }

    fn keeps_last(&self) -> bool {
        self.files.last_states.is_some()
    }

    fn keep(&mut self, seed: u64, end: &RunState, cells: ArrayView2<u8>) -> Result<()> {
        let Some(last_states) = &self.files.last_states else { return Ok(()) };
        last_states.keep((self.task.point, seed), &self.task.points.files, end, cells)
    }
}
