//! A worker's task: one run, or under the ensemble schedule a group of them.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use super::files::results;
use super::points::{Point, Points};
use crate::error::Result;
use crate::measure::{EnsembleCounter, Layout, Moments, Sums};
use crate::models::ReplicaGroups;
use crate::parallel::Comm;
use crate::settings::RunSettings;
use crate::simulation::{self, Interrupt, Measuring, Observer, OnState, RunState, Runs, Triggers};

pub struct Task<'a> {
    pub points: &'a Points,
    pub point: &'a Point,
    /// That of its first run.
    pub replica: u64,
    /// Those of its runs that the sweep's sums have already, a bit for each.
    pub known: u64,
}

/// What a task came to. It is empty if that was cut short.
#[derive(Default)]
pub struct Report {
    /// For each run, its end as [`results::pack`] gives it, and then the bits of its time averages.
    pub ends: Vec<u64>,
    pub sums: Vec<Moments>,
}

/// What is done beside the steps of a group.
pub trait GroupObserver {
    /// If it has a saved state: whether that has moved the `runs` on. If not, it may have spoilt them.
    fn restore(&mut self, _runs: &mut Runs) -> Option<bool> {
        None
    }

    /// Asked between steps, and during long ones.
    fn must_stop(&mut self, is_in_step: bool) -> bool;

    /// Between steps, and for the last time if the group `is_stopped`.
    fn save(&mut self, _runs: &mut Runs, _is_stopped: bool) {}

    fn keeps_last(&self) -> bool {
        false
    }

    fn keep(&mut self, _seed: u64, _end: &RunState, _cells: ArrayView2<u8>) -> Result<()> {
        Ok(())
    }
}

impl Report {
    fn of(ends: &[RunState], sums: Option<Sums>) -> Self {
        let words = |(run, end)| {
            let averages = sums.iter().flat_map(move |own| own.averages(run)).map(f64::to_bits);
            results::pack(end).into_iter().chain(averages)
        };
        let ends = ends.iter().enumerate().flat_map(words).collect();
        Self { ends, sums: sums.map(Sums::finish).unwrap_or_default() }
    }
}

impl Task<'_> {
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
            layout.plan.of_run(seed, scenario.together().is_some(), 1).for_averages_alone(*steps)
        });
        RunSettings { measures, ..RunSettings::unrecorded(*steps, *stop, seed) }
    }

    fn sums(&self, settings: &RunSettings) -> Option<Sums> {
        let layout = Layout { plan: settings.measures?, species: self.point.species };
        let places = self.point.scenario.describe().world.places() as u64;
        Some(Sums::new(layout, settings.steps, places, self.seeds().count(), self.known))
    }

    /// All that decides its report. A file is known by its checksum.
    pub fn name(&self) -> String {
        let mut config = self.settings().config(&self.point.config);
        config.retain(|key, _| !["init", "habitat"].contains(&key));
        let known = self.known & !0 >> (64 - self.at_once());
        format!("{:?} of {} but {known}: {config}", self.seeds(), self.at_once())
    }

    /// # Collective
    pub fn play_run(
        &self,
        comm: &Comm,
        interrupt: &Interrupt,
        observers: Vec<Box<dyn Observer + '_>>,
    ) -> Result<Report> {
        let (scenario, settings) = (&*self.point.scenario, self.settings());
        let mut sums = self.sums(&settings);
        let mut observers: Vec<Box<dyn Observer>> = observers;
        observers.push(Box::new(OnState(|state: &RunState| {
            if let Some((sums, reading)) = sums.as_mut().zip(state.reading()) {
                sums.add(0, reading, state.is_going());
            }
        })) as Box<dyn Observer>);
        let mut model = self.points.files.start(scenario, settings.seed, comm)?;
        let state = RunState::before(0, self.point.species, None);
        let triggers = Triggers { interrupt: interrupt.clone(), ..Triggers::default() };
        let outcome = simulation::run(
            scenario,
            &mut *model,
            state,
            &settings,
            comm,
            &triggers,
            &mut observers,
        )?;
        drop(observers);
        Ok(if outcome.stop.is_interruption() {
            Report::default()
        } else {
            Report::of(&[outcome.state], sums)
        })
    }

    pub fn play_group(
        &self,
        together: &dyn ReplicaGroups,
        observer: &mut dyn GroupObserver,
    ) -> Result<Report> {
        let (scenario, settings, seeds) = (&*self.point.scenario, self.settings(), self.seeds());
        let (bonds, files) =
            (scenario.geometry().expect("an ensemble is of lattices"), &self.points.files);
        let (size, transitions) = (bonds.lattice.size, scenario.transitions());
        let empty = || {
            let states = seeds.clone().map(|_| RunState::before(0, self.point.species, None));
            let mut runs =
                Runs::new(together.empty_runs(seeds.start, self.at_once()), 0, states.collect());
            runs.measuring = self.sums(&settings).map(|sums| Measuring {
                counter: EnsembleCounter::new(sums.layout.plan.needs(), bonds, self.point.species),
                sums,
            });
            runs
        };
        let mut runs = empty();
        let restored = observer.restore(&mut runs);
        if restored == Some(false) {
            drop(runs);
            runs = empty();
        }
        match restored {
            Some(true) => {
                files.habitat.iter().try_for_each(|own| own.give_to(&mut *runs.ensemble))?
            }
            _ => files.start_runs(together, &mut *runs.ensemble, seeds.clone(), size)?,
        }
        // A group is saved after its step has been measured.
        let measured = restored.filter(|&own| own).map(|_| runs.step);
        loop {
            let (going, stopped) = runs.update(&transitions, &settings, size.cells() as u64);
            if measured != Some(runs.step) {
                runs.measure(going, stopped);
            }
            if stopped != 0 && observer.keeps_last() {
                let mut cells = Array2::zeros((size.height, size.width));
                for (run, seed) in seeds.clone().enumerate().filter(|own| stopped >> own.0 & 1 == 1)
                {
                    runs.ensemble.read_run(
                        run,
                        0,
                        cells.as_slice_mut().expect("a fresh array is contiguous"),
                    );
                    observer.keep(seed, &runs.states[run], cells.view())?;
                }
            }
            if going == 0 {
                return Ok(Report::of(&runs.states, runs.measuring.map(|own| own.sums)));
            }
            if observer.must_stop(false) {
                break;
            }
            observer.save(&mut runs, false);
            scenario.check_steps(runs.step + 1..=runs.step + 1, 0)?;
            if !runs.advance_unless(&mut || observer.must_stop(true)) {
                break;
            }
        }
        observer.save(&mut runs, true);
        Ok(Report::default())
    }
}
