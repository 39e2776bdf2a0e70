//! A worker's task: one run, or under the ensemble schedule a group of them.

use std::ops::Range;
use std::time::Duration;

use super::files::results;
use super::points::{Point, Points};
use crate::error::Result;
use crate::kinetics::System;
use crate::measure::{RowLayout, TaskSums};
use crate::parallel::Comm;
use crate::settings::{Cadence, RunSettings};
use crate::simulation::{Observer, Replicas, RunState, Runs, Simulation, Triggers, When};
use crate::statistics::Moments;

/// How often a group is saved, so that a kill costs well under a minute.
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
}

pub type RunRecorder<'a> = Box<dyn Observer + 'a>;

/// The files that a worker writes for its tasks.
pub trait TaskStorage {
    /// The recorder for a task of one run, if the sweep keeps last states.
    ///
    /// # Collective
    fn recorder<'a>(&self, task: &Task<'a>, comm: &'a Comm) -> Result<Option<RunRecorder<'a>>>;

    /// Loads the group's checkpoint into the `runs`. Returns None if there is no checkpoint, and
    /// false if it is unusable, in which case the runs may have been spoilt.
    fn restore(&self, task: &Task, runs: &mut Runs) -> Option<bool>;

    /// Writes the group's checkpoint.
    fn save(&self, task: &Task, runs: &mut Runs);

    /// Stores the last states of the runs that have just ended, if the sweep keeps those.
    fn keep_ended(&self, task: &Task, runs: &mut Runs) -> Result<()>;
}

impl Report {
    fn of(runs: Runs) -> Self {
        if runs.is_cut_short() {
            return Self::default();
        }
        let words = |(run, end)| {
            let averages = runs.sums.iter().flat_map(move |sums| sums.averages(run));
            results::pack(end).into_iter().chain(averages.map(f64::to_bits))
        };
        let ends = runs.states.iter().enumerate().flat_map(words).collect();
        Self { ends, sums: runs.sums.map(TaskSums::finish).unwrap_or_default() }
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
        let mut config = self.settings().config(&self.point.config);
        config.retain(|key, _| !["init", "habitat"].contains(&key));
        let known = self.known & !0 >> (64 - self.at_once());
        format!("{:?} of {} but {known}: {config}", self.seeds(), self.at_once())
    }

    /// The task's runs at step 0, which these `replicas` hold.
    fn runs<'r>(&self, replicas: Replicas<'r>, settings: &RunSettings) -> Runs<'r> {
        let (species, count) = (self.point.species, self.seeds().count());
        let mut runs = Runs::new(replicas, 0, vec![RunState::before(0, species, None); count]);
        runs.sums = settings.measures.map(|plan| {
            let places = self.point.description.world.places() as u64;
            TaskSums::new(RowLayout { plan, species }, settings.steps, places, count, self.known)
        });
        runs
    }

    /// Simulates a task of one run.
    ///
    /// # Collective
    pub fn simulate_run(
        &self,
        comm: &Comm,
        triggers: Triggers,
        storage: Option<&dyn TaskStorage>,
    ) -> Result<Report> {
        let (scenario, settings) = (&*self.point.scenario, self.settings());
        let recorder = storage.map_or(Ok(None), |storage| storage.recorder(self, comm))?;
        let mut model = self.points.files.start(scenario, settings.seed, comm)?;
        let runs = self.runs(Replicas::Single(&mut *model), &settings);
        let mut simulation = Simulation::new(scenario, runs, &settings, triggers, comm);
        if let Some(mut recorder) = recorder {
            simulation.add_callback(When::EveryStep, move |runs| {
                let (state, model) = runs.state_and_model();
                recorder.observe(state, model)
            });
        }
        simulation.run().map(|()| Report::of(simulation.runs))
    }

    /// Simulates a task of several runs as one group on this rank, from its checkpoint if it has one.
    pub fn simulate_group(
        &self,
        groups: &System,
        triggers: Triggers,
        storage: Option<&dyn TaskStorage>,
    ) -> Result<Report> {
        let (scenario, settings, seeds) = (&*self.point.scenario, self.settings(), self.seeds());
        let size = scenario.geometry().expect("a group is of lattices").lattice.size;
        let (files, comm) = (&self.points.files, Comm::single());
        let mut ensemble = groups.empty_runs(seeds.start, self.at_once());
        let mut runs = self.runs(Replicas::Group(&mut *ensemble), &settings);
        let restored = storage.and_then(|storage| storage.restore(self, &mut runs));
        if restored == Some(false) {
            // The spoilt group goes first, since two groups may not fit in memory.
            drop(runs);
            drop(ensemble);
            ensemble = groups.empty_runs(seeds.start, self.at_once());
            runs = self.runs(Replicas::Group(&mut *ensemble), &settings);
        }
        // A group is saved after its step has been measured.
        runs.is_repeated = restored == Some(true);
        let ensemble = runs.replicas.ensemble();
        match runs.is_repeated {
            true => files.habitat.iter().try_for_each(|habitat| habitat.give_to(ensemble))?,
            false => files.start_runs(scenario, ensemble, seeds.clone(), size)?,
        }

        let first_step = runs.step;
        let triggers =
            Triggers { checkpoints: Some(Cadence::Time(CHECKPOINT_INTERVAL)), ..triggers };
        let mut simulation = Simulation::new(scenario, runs, &settings, triggers, &comm);
        if let Some(storage) = storage {
            simulation.add_callback(When::ReplicaEnds, |runs| storage.keep_ended(self, runs));
            simulation.add_callback(When::Checkpoint, move |runs| {
                if runs.step > first_step {
                    storage.save(self, runs);
                }
                Ok(())
            });
        }
        simulation.run().map(|()| Report::of(simulation.runs))
    }
}
