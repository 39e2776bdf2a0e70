//! Finding the runs of a sweep that end in a jam, and so have not been survivors for a while.
//!
//! A run is judged absorbed by its counts alone. But isolated individuals under a rule for pairs, or
//! smooth domains under a majority rule, can never change either. Looking at the cells in every step would
//! be slow, so that is done once, at a run's end. The jam then began when the counts last changed.

use super::measuring::with_cells;
use super::{Runs, members};
use crate::error::Result;
use crate::measure::OwnMeasures;
use crate::models::Scenario;
use crate::parallel::Comm;

/// Checks the `runs` that end at this step, after they have been measured. The `seed` is that of any of them.
///
/// # Collective
pub(super) fn check(
    runs: &mut Runs,
    scenario: &dyn Scenario,
    seed: u64,
    comm: &Comm,
) -> Result<()> {
    let mut survivors = members(runs.ended).filter(|&run| runs.states[run].is_survivor).peekable();
    let Some((sums, geometry)) = runs.sums.as_mut().zip(scenario.geometry()) else { return Ok(()) };
    let Some(activity) = survivors.peek().and_then(|_| scenario.activity()) else { return Ok(()) };
    let (mut measures, mut mean) = (None, Vec::new());
    for run in survivors {
        with_cells(&runs.replicas, (run, geometry.lattice.size), |cells| {
            let measures = measures.get_or_insert_with(|| {
                let graph = geometry.graph.and_then(|_| scenario.describe().topology.graph(seed));
                OwnMeasures::of_expression(activity.clone(), (geometry, graph), cells.0, comm)
            });
            measures.evaluate(cells, &runs.states[run].counts, &mut mean)
        })?;
        if mean.pop() == Some(0.0) {
            sums.note_jam(run);
        }
    }
    Ok(())
}
