//! The callback that takes the measures of all runs, at the steps of their plan.

use std::sync::Arc;

use super::{Looks, Replicas, Runs, members};
use crate::error::Result;
use crate::geometry::{Graph, Size};
use crate::measure::{
    EnsembleCounter, Every, MeasurePlan, Needs, OwnMeasures, Reading, RunCells, TileCounter,
};
use crate::models::{Description, Scenario};
use crate::parallel::Comm;
use crate::world::Cells;

/// Counts the pairs and clusters that the measures need, in the memory layout of the [`Replicas`].
#[allow(clippy::large_enum_variant, reason = "a simulation has two at most")]
enum Counter {
    Single(TileCounter),
    Group(EnsembleCounter),
}

pub(super) struct Measuring {
    plan: MeasurePlan,
    /// The steps at which the time averages take a sample, if they take any.
    samples: Option<Every>,
    counter: Counter,
    /// Takes the counter's place at a step that is only sampled, if a sample needs less than a row.
    sample_counter: Option<Counter>,
    /// The user's own measures, with the size of the lattice.
    own: Option<(OwnMeasures, Size)>,
    /// The values of the measures for one run at one step.
    row: Vec<f64>,
}

impl Counter {
    /// # Collective
    fn new(
        needs: Needs,
        (scenario, graph): (&dyn Scenario, Option<Arc<Graph>>),
        places: u64,
        runs: &Runs,
        comm: &Comm,
    ) -> Self {
        let (geometry, species) = (scenario.geometry(), runs.states[0].counts.len());
        match &runs.replicas {
            Replicas::Single(model) => Self::Single(TileCounter::new(
                needs,
                geometry,
                graph,
                places,
                model.snapshot(),
                comm,
            )),
            Replicas::Group(_) => {
                let geometry = geometry.expect("a group is of lattices");
                Self::Group(EnsembleCounter::new(needs, geometry, graph, species))
            }
        }
    }
}

/// Calls `visit` with this rank's cells of one `run` on a lattice of this `size`, and with the function
/// that gives the class of the habitat at a place.
pub(super) fn with_cells<T>(
    replicas: &Replicas,
    (run, size): (usize, Size),
    visit: impl FnOnce((&dyn Cells, &dyn Fn([usize; 3]) -> u8)) -> T,
) -> T {
    match replicas {
        Replicas::Single(model) => {
            visit((model.snapshot().cells(), &|place| model.class_at(place)))
        }
        Replicas::Group(ensemble) => {
            let cells = RunCells { ensemble: *ensemble, run, size };
            visit((&cells, &|place| cells.class_at(place)))
        }
    }
}

/// Whether a `step` gets a row of the `plan`, or is one of its `samples`.
fn has_row(plan: &MeasurePlan, samples: Option<Every>, step: u64) -> bool {
    plan.measure_every.has(step)
        || samples.is_some_and(|steps| step >= plan.first_sample() && steps.has(step))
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
        let (graph, places) = (topology.graph(seed), world.places() as u64);
        let counter = |needs| Counter::new(needs, (scenario, graph.clone()), places, runs, comm);
        let (samples, needs, for_samples) = (plan.samples(), plan.needs(), plan.needs_of_samples());
        let own = world.size().filter(|_| !plan.measure.own.is_empty()).map(|size| {
            let own = with_cells(&runs.replicas, (0, size), |(cells, _)| {
                OwnMeasures::new(
                    plan.measure.own,
                    (scenario, &runs.functions),
                    graph.clone(),
                    cells,
                    comm,
                )
            });
            (own, size)
        });
        Self {
            plan,
            samples,
            counter: counter(needs),
            sample_counter: (samples.is_some() && for_samples != needs)
                .then(|| counter(for_samples)),
            own,
            row: Vec::new(),
        }
    }

    /// The steps at which the cells are measured.
    pub fn looks(&self) -> Looks {
        let Self { plan, samples, .. } = *self;
        Box::new(move |step| has_row(&plan, samples, step))
    }

    /// Measures all runs if the plan has this step, and otherwise the runs that end at it. The rows
    /// go to the runs' sums if they have any, and otherwise to their states.
    ///
    /// # Collective
    pub fn measure(&mut self, runs: &mut Runs) -> Result<()> {
        let (Self { plan, samples, counter, sample_counter, own, row }, step) = (self, runs.step);
        let is_due = has_row(plan, *samples, step);
        let samples = samples.filter(|_| step >= plan.first_sample());
        let is_sample = !plan.measure_every.has(step) && runs.ended == 0;
        let counter = sample_counter.as_mut().filter(|_| is_sample).unwrap_or(counter);
        // The time averages of the densities and the spectra take the counts of steps that have no row.
        let wants_counts = runs.sums.as_ref().is_some_and(|sums| sums.wants_counts(step));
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
                        plan.evaluate(
                            counter.count(model.snapshot(), &state.counts),
                            is_sample,
                            row,
                        );
                    }
                    &state.counts
                }
                (Counter::Group(counter), Replicas::Group(ensemble)) => {
                    if has_row {
                        plan.evaluate(counter.of_run(*ensemble, run), is_sample, row);
                    }
                    counter.species_of(run)
                }
                _ => unreachable!("the counter was made for these replicas"),
            };
            if let Some((own, size)) = own.as_mut().filter(|_| has_row) {
                with_cells(&runs.replicas, (run, *size), |cells| own.evaluate(cells, counts, row))?;
                runs.sums.iter().try_for_each(|sums| sums.check(row))?;
            }
            if let Some(sums) = &mut runs.sums {
                let (counts, row) = (Some(counts), has_row.then_some(&row[..]));
                let reading = Reading { step, counts, row, end: state.final_stillness };
                sums.add(run, reading, [state.is_going(), state.is_survivor]);
            } else {
                let has_ended = state.is_finished();
                let row_at = |steps: Every| (has_ended || steps.has(step)).then(|| row.clone());
                (state.measured, state.sampled) =
                    (row_at(plan.measure_every), samples.and_then(row_at));
            }
        }
        Ok(())
    }
}
