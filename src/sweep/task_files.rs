//! The files that each worker writes itself: the checkpoints of ensembles, and the runs' last states.

use super::files::checkpoints::Checkpoints;
use super::files::last_states::LastStates;
use super::task::{RunRecorder, Task, TaskStorage};
use crate::error::Result;
use crate::parallel::Comm;
use crate::simulation::{Interrupt, Runs, members};
use crate::store::RunPaths;

pub struct TaskFiles {
    checkpoints: Checkpoints,
    /// `None` unless the sweep keeps last states.
    last_states: Option<LastStates>,
    /// Raised if the file of a run in flight is taken away.
    interrupt: Interrupt,
}

impl TaskFiles {
    pub fn of(sweep: &RunPaths, keeps_last: bool, interrupt: &Interrupt) -> Self {
        let last_states = keeps_last.then(|| LastStates::of(sweep));
        Self { checkpoints: Checkpoints::of(sweep), last_states, interrupt: interrupt.clone() }
    }
}

impl TaskStorage for TaskFiles {
    fn recorder<'a>(&self, task: &Task<'a>, comm: &'a Comm) -> Result<Option<RunRecorder<'a>>> {
        let Some(last_states) = &self.last_states else { return Ok(None) };
        let inputs = (task.point, &task.points.files);
        let recorder = last_states.recorder(inputs, task.seeds().start, &self.interrupt, comm)?;
        Ok(Some(Box::new(recorder)))
    }

    fn restore(&self, task: &Task, runs: &mut Runs) -> Option<bool> {
        let seed = task.seeds().start;
        self.checkpoints.has(seed).then(|| self.checkpoints.restore(seed, &task.name(), runs))
    }

    fn save(&self, task: &Task, runs: &mut Runs) {
        self.checkpoints.save_or_warn(task.seeds().start, &task.name(), runs);
    }

    fn keep_ended(&self, task: &Task, runs: &mut Runs) -> Result<()> {
        let Some(last_states) = &self.last_states else { return Ok(()) };
        let size = task.point.scenario.geometry().expect("a group is of lattices").lattice.size;
        let mut cells = vec![0; size.cells()];
        members(runs.ended).try_for_each(|run| {
            runs.replicas.ensemble().read_run(run, 0, &mut cells);
            let (seed, end) = (task.seeds().start + run as u64, &runs.states[run]);
            last_states.keep((task.point, &task.points.files), seed, end, size.view(&cells))
        })
    }
}
