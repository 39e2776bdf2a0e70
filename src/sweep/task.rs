//! A worker's task: one run, or under the ensemble schedule a group of them.

use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

use super::files::results;
use super::points::{Point, Points};
use crate::error::Result;
use crate::measure::{RowLayout, TaskSums};
use crate::parallel::Comm;
use crate::settings::{Cadence, RunSettings, Settings};
use crate::simulation::{Observer, Poll, Replicas, RunState, Runs, Simulation, Triggers, When};
use crate::statistics::Moments;

/// How often a task is saved, so that a kill costs well under a minute.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);

pub struct Task<'a> {
    pub points: &'a Points,
    pub point: &'a Point,
    /// The replica number of the task's first run.
    pub replica: u64,
    /// The task's runs that the sweep's sums hold already, a bit for each.
    pub known: u64,
}

/// The results of a task. They are empty if the task was cut short.
#[derive(Default)]
pub struct Report {
    /// For each run, its end as [`results::pack`] gives it, and then the bits of its time averages.
    pub ends: Vec<u64>,
    /// The sums of the measures over the task's runs, as [`TaskSums::finish`] gives them.
    pub sums: Vec<Moments>,
    /// Whether the task may have left a checkpoint, in this job or an earlier one.
    pub has_checkpoint: bool,
}

pub type RunRecorder<'a> = Box<dyn Observer + 'a>;

/// The files that a worker writes for its tasks.
pub trait TaskStorage {
    /// The recorder for a task of one run, if the sweep keeps last states. If the run `is_resumed`,
    /// the recorder has been shown step 0 already.
    ///
    /// # Collective
    fn recorder<'a>(
        &self,
        task: &Task<'a>,
        is_resumed: bool,
        comm: &'a Comm,
    ) -> Result<Option<RunRecorder<'a>>>;

    /// Whether an earlier job has left a checkpoint of the task. All ranks get the same answer.
    fn has_checkpoint(&self, task: &Task) -> bool;

    /// Loads the task's checkpoint into empty `runs`, and returns whether it was usable. If it was
    /// not, the runs may have been spoilt.
    ///
    /// # Collective
    fn restore(&self, task: &Task, runs: &mut Runs, comm: &Comm) -> bool;

    /// Writes the task's checkpoint.
    ///
    /// # Collective
    fn save(&self, task: &Task, runs: &mut Runs, comm: &Comm);

    /// Stores the last states of a group's runs that have just ended, if the sweep keeps those.
    fn keep_ended(&self, task: &Task, runs: &mut Runs) -> Result<()>;
}

impl Report {
    fn of(runs: Runs, has_checkpoint: bool) -> Self {
        if runs.is_cut_short() {
            return Self::default();
        }
        let words = |(run, end)| {
            let averages = runs.sums.iter().flat_map(move |sums| sums.averages(run));
            results::pack(end).into_iter().chain(averages.map(f64::to_bits))
        };
        let ends = runs.states.iter().enumerate().flat_map(words).collect();
        Self { ends, sums: runs.sums.map(TaskSums::finish).unwrap_or_default(), has_checkpoint }
    }
}

impl Task<'_> {
    /// How many runs a whole task of this point has.
    fn at_once(&self) -> u64 {
        self.point.at_once(self.points.group_bytes)
    }

    pub fn seeds(&self) -> Range<u64> {
        let first = self.point.first_seed + self.replica;
        first..first + self.at_once().min(self.points.design.runs - self.replica)
    }

    fn settings(&self) -> RunSettings {
        let (Point { steps, stop, scenario, .. }, seed) = (self.point, self.seeds().start);
        let measures = self.point.measures.map(|layout| {
            layout
                .plan
                .of_run(seed, scenario.replica_groups().is_some(), 1)
                .for_averages_alone(*steps)
        });
        RunSettings { measures, ..RunSettings::unrecorded(*steps, *stop, seed) }
    }

    /// All that decides the task's report, as text. It ties a checkpoint to its task. An input file
    /// is identified by its checksum and not by its name.
    pub fn name(&self) -> String {
        let mut config = Settings(self.settings().config(&self.point.config));
        config.drop_file_names();
        let known = self.known & !0 >> (64 - self.at_once());
        format!("{:?} of {} but {known}: {}", self.seeds(), self.at_once(), config.0)
    }

    /// The task's runs at step 0, which these `replicas` hold.
    fn runs<'r>(&self, replicas: Replicas<'r>, settings: &RunSettings) -> Runs<'r> {
        let (species, count) = (self.point.species, self.seeds().count());
        let mut runs = Runs::new(replicas, 0, vec![RunState::before(0, species, None); count]);
        runs.functions.clone_from(&self.points.files.functions);
        runs.sums = settings.measures.map(|plan| {
            let places = self.point.description.world.places() as u64;
            TaskSums::new(RowLayout { plan, species }, settings.steps, places, count, self.known)
        });
        runs
    }

    /// Simulates the task, from its checkpoint if it has a usable one. A group takes one rank.
    /// The task is cut short when the `poll` of any rank asks for that.
    ///
    /// # Collective
    pub fn simulate(
        &self,
        comm: &Comm,
        poll: &dyn Fn(Poll) -> bool,
        storage: Option<&dyn TaskStorage>,
    ) -> Result<Report> {
        let has_checkpoint = storage.is_some_and(|storage| storage.has_checkpoint(self));
        if has_checkpoint && let Some(report) = self.attempt(true, comm, poll, storage)? {
            return Ok(report);
        }
        // Any spoilt world has been dropped by now, since two worlds may not fit in memory.
        let report =
            self.attempt(false, comm, poll, storage)?.expect("a start needs no checkpoint");
        Ok(Report { has_checkpoint: has_checkpoint || report.has_checkpoint, ..report })
    }

    /// Simulates the task from its checkpoint if it `is_resumed`, and otherwise from step 0.
    /// Returns `None` if the checkpoint is unusable.
    ///
    /// # Collective
    fn attempt(
        &self,
        is_resumed: bool,
        comm: &Comm,
        poll: &dyn Fn(Poll) -> bool,
        storage: Option<&dyn TaskStorage>,
    ) -> Result<Option<Report>> {
        let (scenario, settings, seeds) = (&*self.point.scenario, self.settings(), self.seeds());
        let (files, groups) = (&self.points.files, scenario.replica_groups());
        let recorder = match storage.filter(|_| groups.is_none()) {
            Some(storage) => storage.recorder(self, is_resumed, comm)?,
            None => None,
        };
        let (mut ensemble, mut model);
        let replicas = if let Some(groups) = groups {
            ensemble = groups.empty_runs(seeds.start, self.at_once());
            if !is_resumed {
                let size = scenario.geometry().expect("a group is of lattices").lattice.size;
                files.start_runs(scenario, &mut *ensemble, seeds, size)?;
            }
            Replicas::Group(&mut *ensemble)
        } else {
            model = match is_resumed {
                true => scenario.empty(seeds.start, comm),
                false => files.start(scenario, seeds.start, comm)?,
            };
            Replicas::Single(&mut *model)
        };
        let mut runs = self.runs(replicas, &settings);
        if let Some(storage) = storage.filter(|_| is_resumed) {
            if !storage.restore(self, &mut runs, comm) {
                return Ok(None);
            }
            // A task is saved after its step has been measured.
            runs.is_repeated = true;
            files.habitat.iter().try_for_each(|habitat| match &mut runs.replicas {
                Replicas::Single(model) => habitat.scatter(*model, comm),
                Replicas::Group(ensemble) => habitat.give_to(*ensemble),
            })?;
        }

        let (first_step, has_checkpoint) = (runs.step, &Cell::new(is_resumed));
        let checkpoints = Some(Cadence::Time(CHECKPOINT_INTERVAL));
        let triggers = Triggers { poll: Some(poll), checkpoints, ..Triggers::default() };
        let mut simulation = Simulation::new(scenario, runs, &settings, triggers, comm);
        if let Some(mut recorder) = recorder {
            simulation.add_callback(When::EveryStep(recorder.looks()), move |runs| {
                // The task's checkpoint serves the run, so the run file needs none of its own.
                runs.states[0].needs_checkpoint = false;
                let (state, model) = runs.state_and_model();
                recorder.observe(state, model)
            });
        }
        if let Some(storage) = storage {
            if groups.is_some() {
                simulation.add_callback(When::ReplicaEnds, |runs| storage.keep_ended(self, runs));
            }
            simulation.add_callback(When::Checkpoint, move |runs| {
                if runs.step > first_step {
                    storage.save(self, runs, comm);
                    has_checkpoint.set(true);
                }
                Ok(())
            });
        }
        simulation.run().map(|()| Some(Report::of(simulation.runs, has_checkpoint.get())))
    }
}
