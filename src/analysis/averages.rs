//! The time averages of a stored run's measures.

use std::ops::RangeInclusive;

use crate::error::Result;
use crate::measure::Averages;
use crate::run::Stop;
use crate::store::StoredRun;

/// Over some `steps`, or else as the run's own settings say. `None` if it was not measured.
pub fn averages(
    stored: &StoredRun,
    steps: Option<RangeInclusive<u64>>,
) -> Result<Option<Averages>> {
    let Some(mut layout) = stored.measures() else { return Ok(None) };
    layout.plan.average_from = steps.as_ref().map_or(layout.plan.average_from, |own| *own.start());
    let (mut averages, mut rows) = (Averages::new(layout), 0);
    let is_finished =
        Stop::FINAL.iter().any(|own| stored.metadata.status.as_deref() == Some(own.name()));
    let limit = stored.metadata.header.step_limit().filter(|_| is_finished && steps.is_none());
    stored.read_measures(|step, row| {
        rows += 1;
        if steps.as_ref().is_none_or(|own| own.contains(&step)) {
            averages.add(step, row, limit.filter(|_| rows == stored.measured));
        }
        Ok(())
    })?;
    Ok(Some(averages))
}
