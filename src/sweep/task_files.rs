//! The files that each worker writes itself: the checkpoints of ensembles, and the runs' last states.

use super::farm::TaskRunner;
use super::files::checkpoints::Checkpoints;
use super::files::last_states::LastStates;
use super::task::{GroupFiles, Report, Task};
use crate::error::Result;
use crate::models::ReplicaGroups;
use crate::parallel::Comm;
use crate::simulation::{Runs, Triggers, members};
use crate::store::RunPaths;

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
    fn simulate_run(&self, task: &Task, comm: &Comm, triggers: Triggers) -> Result<Report> {
        let Some(last_states) = &self.last_states else {
            return task.simulate_run(comm, triggers, None);
        };
        let (run, description) = ((task.point, task.seeds().start), task.point.scenario.describe());
        let files = &task.points.files;
        let mut recorder =
            last_states.recorder(run, files, &description, &triggers.interrupt, comm)?;
        task.simulate_run(comm, triggers, Some(&mut recorder))
    }

    fn simulate_group(
        &self,
        task: &Task,
        groups: &dyn ReplicaGroups,
        triggers: Triggers,
    ) -> Result<Report> {
        task.simulate_group(groups, triggers, Some(self))
    }
}

impl GroupFiles for TaskFiles {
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
            last_states.keep((task.point, seed), &task.points.files, end, size.view(&cells))
        })
    }
}
