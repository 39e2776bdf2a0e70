//! The time averages of a stored run's measures.

use std::ops::RangeInclusive;

use crate::error::Result;
use crate::input::resolve_stored;
use crate::kinetics::Stillness;
use crate::measure::{Reading, RowLayout, TimeAverages, correlation};
use crate::schema::Series;
use crate::settings::header::FORMAT_VERSION;
use crate::simd::Kernel;
use crate::simulation::Stop;
use crate::store::StoredRun;

/// Averages a run over some `steps`, or else over the steps that its settings name. The result is
/// `None` if the run was not measured.
pub fn averages(
    stored: &StoredRun,
    steps: Option<RangeInclusive<u64>>,
) -> Result<Option<TimeAverages>> {
    let limit = stored.metadata.header.step_limit();
    let Some((as_stored, mut limit)) = stored.measures().zip(limit) else { return Ok(None) };
    let mut layout = RowLayout { plan: as_stored.plan.in_format(FORMAT_VERSION), ..as_stored };
    if let Some(steps) = steps {
        (layout.plan.average_from, limit) = (Some(*steps.start()), limit.min(*steps.end()));
    }
    let aliasing = aliasing(stored, layout.plan.first_averaged(limit)..=limit);
    let mut averages = TimeAverages::new(layout, limit, stored.world.places() as u64, aliasing);
    let ending = ending(stored)?;
    let end_at =
        |step: u64| ending.filter(|&(last, _)| last == step).map(|(_, stillness)| stillness);

    let series = if layout.plan.samples().is_some() { Series::Samples } else { Series::Measures };
    let (scalars, mut row) = (layout.scalars(), vec![f64::NAN; layout.width()]);
    stored.read_measures(series, |step, values| {
        match series {
            Series::Samples => {
                scalars.iter().zip(values).for_each(|(&(index, _), &value)| row[index] = value)
            }
            _ => add_flag(values, as_stored, layout, &mut row),
        }
        if step <= limit {
            averages.add(Reading { step, counts: None, row: Some(&row), end: end_at(step) });
        }
        Ok(())
    })?;
    // Where the counts are not averaged, the last of them still tells how far the run has got.
    let mut rows = stored.rows_of(&(layout.plan.first_averaged(limit)..=limit))?;
    if !layout.plan.averages_counts() || rows.is_empty() {
        rows.start = rows.end.saturating_sub(1);
    }
    stored.read_rows(rows, |step, counts| {
        averages.add(Reading { step, counts: Some(counts), row: None, end: end_at(step) });
        Ok(())
    })?;
    Ok(Some(averages))
}

/// Why a mean over these `steps` of a stored run is no mean over time, if that is so. Up to stream
/// version 2, rates changed only at whole steps.
pub fn aliasing(stored: &StoredRun, steps: RangeInclusive<u64>) -> Option<String> {
    let header = &stored.metadata.header;
    let (resolved, _) = resolve_stored(header, Kernel::Reference).ok()?;
    let is_current = header.outdated_version(*steps.end(), resolved.provenance).is_none();
    is_current.then(|| resolved.scenario.aliasing(steps)).flatten()
}

/// The last step of a finished run, and how still its world was then.
fn ending(stored: &StoredRun) -> Result<Option<(u64, Stillness)>> {
    let status = stored.metadata.status.as_deref();
    let is_finished = Stop::FINAL.iter().any(|stop| status == Some(stop.name()));
    let Some((step, counts)) = stored.last_row()?.filter(|_| is_finished) else { return Ok(None) };
    // A file that was made by hand may not say what its model is.
    let resolved = resolve_stored(&stored.metadata.header, Kernel::Reference);
    let stillness =
        resolved.map(|(resolved, _)| resolved.scenario.transitions().stillness(&counts));
    Ok(Some((step, stillness.unwrap_or_default())))
}

/// Copies `values` to a `row` of the current format's `layout`. Formats 1 and 2 have no flag after the correlation
/// length, and NaN for a length beyond their range.
fn add_flag(values: &[f64], as_stored: RowLayout, layout: RowLayout, row: &mut Vec<f64>) {
    values.clone_into(row);
    let flag = layout.fields().find(|(field, _)| field.marks_lower_bound());
    let Some((_, flag)) = flag.filter(|_| as_stored.width() < layout.width()) else { return };
    let (length, range) = (flag.start - 1, layout.plan.range());
    let bound = correlation::lower_bound(&values[length - range..length]);
    let bound = bound.filter(|_| values[length].is_nan());
    row[length] = bound.unwrap_or(values[length]);
    row.insert(flag.start, u8::from(bound.is_some()).into());
}
