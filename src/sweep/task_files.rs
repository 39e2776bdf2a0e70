//! The files that each worker writes itself: the checkpoints of its tasks, and the runs' last states.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;

use super::files::checkpoints::{Checkpoints, Owner};
use super::files::last_states::LastStates;
use super::task::{RunRecorder, Task, TaskStorage};
use crate::error::Result;
use crate::geometry::Region;
use crate::parallel::Comm;
use crate::simulation::{Interrupt, Runs, members};
use crate::store::RunPaths;
use crate::view::terminal::warn;
use crate::world::Piece;

pub struct TaskFiles {
    /// `None` if some rank does not see the sweep's folder. The next job may give a task to any
    /// rank, and only the root removes checkpoints, so they would be left behind unused.
    checkpoints: Option<Checkpoints>,
    /// The first seeds of the tasks that had a checkpoint when this job began. A job begins no task
    /// twice, so with this list a short run need not touch the file system.
    inherited: BTreeSet<u64>,
    has_warned: Cell<bool>,
    /// Why this rank could not save its task when the sweep was stopped.
    failure_at_stop: OnceCell<String>,
    /// `None` unless the sweep keeps last states.
    last_states: Option<LastStates>,
    /// Raised if the file of a run in flight is taken away.
    interrupt: Interrupt,
}

impl TaskFiles {
    /// Checkpoints are kept only if the `sweep`'s folder `is_shared` by all ranks.
    ///
    /// # Collective
    pub fn of(
        sweep: &RunPaths,
        is_shared: bool,
        keeps_last: bool,
        interrupt: &Interrupt,
        world: &Comm,
    ) -> Self {
        let checkpoints = is_shared.then(|| Checkpoints::of(sweep));
        Self {
            inherited: world.on_root(|| checkpoints.iter().flat_map(Checkpoints::list).collect()),
            checkpoints,
            has_warned: Cell::new(false),
            failure_at_stop: OnceCell::new(),
            last_states: keeps_last.then(|| LastStates::of(sweep)),
            interrupt: interrupt.clone(),
        }
    }

    /// Whether all ranks have saved the tasks that a stop cut short. If one has failed to, the root
    /// warns. That waits until now because a sweep that fails, as on a full disk, has its own message.
    ///
    /// # Collective
    pub fn confirm_saved(&self, world: &Comm) -> bool {
        let saved = world.agree(self.failure_at_stop.get().cloned().map_or(Ok(()), Err));
        if let (Err(cause), true) = (&saved, world.is_root()) {
            warn(&format!("{cause}; its runs in flight go back to their last checkpoint, if any"));
        }
        saved.is_ok() && self.checkpoints.is_some()
    }
}

fn owner<'a>(task: &Task<'a>) -> Owner<'a> {
    Owner {
        first_seed: task.seeds().start,
        name: task.name(),
        description: &task.point.description,
    }
}

impl TaskStorage for TaskFiles {
    fn recorder<'a>(
        &self,
        task: &Task<'a>,
        is_resumed: bool,
        comm: &'a Comm,
    ) -> Result<Option<RunRecorder<'a>>> {
        let Some(last_states) = &self.last_states else { return Ok(None) };
        let (inputs, seed) = ((task.point, &task.points.files), task.seeds().start);
        let recorder = match is_resumed {
            true => last_states.resumed_recorder(inputs, seed, &self.interrupt, comm)?,
            false => last_states.recorder(inputs, seed, &self.interrupt, comm)?,
        };
        Ok(Some(Box::new(recorder)))
    }

    fn has_checkpoint(&self, task: &Task) -> bool {
        self.inherited.contains(&task.seeds().start)
    }

    fn restore(&self, task: &Task, runs: &mut Runs, comm: &Comm) -> bool {
        let checkpoints = self.checkpoints.as_ref();
        checkpoints.is_some_and(|checkpoints| checkpoints.restore(&owner(task), runs, comm))
    }

    /// A failure only warns, since the runs can go on without checkpoints.
    fn save(&self, task: &Task, runs: &mut Runs, comm: &Comm) {
        let Some(checkpoints) = &self.checkpoints else { return };
        let Err(cause) = checkpoints.save(&owner(task), runs, comm) else { return };
        if runs.is_cut_short() {
            self.failure_at_stop.get_or_init(|| cause);
        } else if !self.has_warned.replace(true) {
            warn(&format!("{cause}; after a stop, its runs in flight may start over"));
        }
    }

    fn keep_ended(&self, task: &Task, runs: &mut Runs) -> Result<()> {
        let Some(last_states) = &self.last_states else { return Ok(()) };
        let size = task.point.scenario.geometry().expect("a group is of lattices").lattice.size;
        let mut cells = vec![0; size.cells()];
        members(runs.ended).try_for_each(|run| {
            runs.replicas.ensemble().read_run(run, 0, &mut cells);
            let (seed, end) = (task.seeds().start + run as u64, &runs.states[run]);
            last_states.keep(
                (task.point, &task.points.files),
                seed,
                end,
                Piece::Cells(Region::whole(size), &cells),
            )
        })
    }
}
