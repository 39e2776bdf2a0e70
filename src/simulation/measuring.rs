//! The callback that takes the measures of all runs, at the steps of their plan.

use super::{Replicas, Runs, members};
use crate::measure::{EnsembleCounter, Every, MeasurePlan, Reading, TileCounter};
use crate::models::{Description, Scenario};
use crate::parallel::Comm;

/// Counts the pairs and clusters that the measures need, in the memory layout of the [`Replicas`].
#[allow(clippy::large_enum_variant, reason = "a simulation has only one")]
enum Counter {
    Single(TileCounter),
    Group(EnsembleCounter),
}

pub(super) struct Measuring {
    plan: MeasurePlan,
    /// The steps at which the time averages take a sample, if they take any.
    samples: Option<Every>,
    counter: Counter,
    /// The values of the measures for one run at one step.
    row: Vec<f64>,
}

impl Measuring {
    /// The `seed` is that of any of the `runs`.
    ///
    /// # Collective
    pub fn new(
        plan: MeasurePlan,
        scenario: &dyn Scenario,
        seed: u64,
        runs: &Runs,
        comm: &Comm,
    ) -> Self {
        let Description { world, topology, .. } = scenario.describe();
        let graph = topology.graph(seed);
        let (needs, geometry) = (plan.needs(), scenario.geometry());
        let counter = match &runs.replicas {
            Replicas::Single(model) => Counter::Single(TileCounter::new(
                needs,
                geometry,
                graph,
                world.places() as u64,
                model.snapshot(),
                comm,
            )),
            Replicas::Group(_) => {
                let geometry = geometry.expect("a group is of lattices");
                Counter::Group(EnsembleCounter::new(
                    needs,
                    geometry,
                    graph,
                    runs.states[0].counts.len(),
                ))
            }
        };
        Self { plan, samples: plan.samples(), counter, row: Vec::new() }
    }

    /// Measures all runs if the plan has this step, and otherwise the runs that end at it. The rows
    /// go to the runs' sums if they have any, and otherwise to their states.
    ///
    /// # Collective
    pub fn measure(&mut self, runs: &mut Runs) {
        let (Self { plan, samples, counter, row }, step) = (self, runs.step);
        let samples = samples.filter(|_| step >= plan.first_sample());
        let is_due = plan.measure_every.has(step) || samples.is_some_and(|steps| steps.has(step));
        // The time averages of the densities take the counts of steps that have no row, too.
        let wants_counts = runs.sums.as_ref().is_some_and(|sums| sums.sampler.wants_counts(step));
        let unseen = if runs.is_repeated { 0 } else { runs.present };
        let with_rows = if is_due { unseen } else { runs.ended };
        let with_counts = if wants_counts { unseen } else { with_rows };
        if runs.sums.is_none() {
            runs.states.iter_mut().for_each(|state| (state.measured, state.sampled) = (None, None));
        }
        if let (Counter::Group(counter), Replicas::Group(ensemble)) =
            (&mut *counter, &runs.replicas)
        {
            match (with_rows, with_counts) {
                (0, 0) => {}
                (0, _) => counter.count_species(*ensemble),
                _ => counter.count(*ensemble),
            }
        }
        for run in members(with_counts) {
            let (state, has_row) = (&mut runs.states[run], with_rows >> run & 1 == 1);
            let counts = match (&mut *counter, &runs.replicas) {
                (Counter::Single(counter), Replicas::Single(model)) => {
                    if has_row {
                        plan.evaluate(counter.count(model.snapshot(), &state.counts), row);
                    }
                    &state.counts
                }
                (Counter::Group(counter), Replicas::Group(ensemble)) => {
                    if has_row {
                        plan.evaluate(counter.of_run(*ensemble, run), row);
                    }
                    counter.species_of(run)
                }
                _ => unreachable!("the counter was made for these replicas"),
            };
            if let Some(sums) = &mut runs.sums {
                let (counts, row) = (Some(counts), has_row.then_some(&row[..]));
                let reading = Reading { step, counts, row, end: state.final_stillness };
                sums.add(run, reading, state.is_going());
            } else {
                let has_ended = state.is_finished();
                let row_at = |steps: Every| (has_ended || steps.has(step)).then(|| row.clone());
                (state.measured, state.sampled) =
                    (row_at(plan.measure_every), samples.and_then(row_at));
            }
        }
    }
}
