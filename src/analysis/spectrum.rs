//! The power spectra of a stored run's densities, whether or not the run has measured them.

use std::ops::RangeInclusive;

use crate::error::{Result, refuse};
use crate::input::resolve_stored;
use crate::measure::spectrum::{self, Spectra};
use crate::settings::{RecordSettings, Settings};
use crate::simd::Kernel;
use crate::statistics::Welch;
use crate::store::StoredRun;
use crate::text;

/// The last counts of a run, if it has been absorbed in them.
pub fn absorbed_counts(stored: &StoredRun) -> Result<Option<Vec<u64>>> {
    // A file that was made by hand may not say what its model is.
    let Ok((resolved, _)) = resolve_stored(&stored.metadata.header, Kernel::Reference) else {
        return Ok(None);
    };
    let last = stored.last_row()?.map(|(_, counts)| counts);
    Ok(last.filter(|counts| !resolved.scenario.transitions().is_survivor(counts)))
}

pub struct RunSpectrum {
    /// In cycles per step.
    pub frequencies: Vec<f64>,
    pub by_species: Vec<Vec<f64>>,
}

impl RunSpectrum {
    /// The spectra over some `steps`. By default those are the steps that the run averages, and for a run
    /// without measures, the second half of those that it has. `window` is the length of a segment.
    pub fn of(
        stored: &StoredRun,
        steps: Option<RangeInclusive<u64>>,
        window: Option<usize>,
    ) -> Result<Self> {
        let (header, plan) = (&stored.metadata.header, stored.measures().map(|layout| layout.plan));
        let last = stored.last_row()?.map_or(0, |(step, _)| step);
        let averaged =
            plan.zip(header.step_limit()).map(|(plan, limit)| plan.first_averaged(limit));
        let steps = steps.unwrap_or(averaged.unwrap_or(last / 2)..=last);
        let spacing = Settings(header.settings())
            .fill::<RecordSettings>()
            .map_or(1, |record| record.count_every);
        let (rows, absorbed, mut series) = (stored.rows_of(&steps)?, absorbed_counts(stored)?, 0);
        let is_used = |step: u64, counts: &[u64]| {
            step.is_multiple_of(spacing) && absorbed.as_deref() != Some(counts)
        };
        stored.read_rows(rows.clone(), |step, counts| {
            series += usize::from(is_used(step, counts));
            Ok(())
        })?;
        let measured =
            plan.and_then(|plan| plan.spectrum_window).filter(|&window| window <= series);
        let window = window.or(measured).unwrap_or(spectrum::default_window(series as u64));
        if series < window {
            refuse!(
                "{} has {} from step {} on{}, and a segment of the spectrum needs {window}; give `steps` a \
                 longer range, or store more rows",
                stored.paths.name,
                text::counted(series as u64, "row"),
                steps.start(),
                if absorbed.is_some() { " before it is absorbed" } else { "" }
            );
        }
        let mut spectra =
            Spectra::new(window, 0, stored.world.places() as u64, stored.species.len(), 1);
        stored.read_rows(rows, |step, counts| {
            if is_used(step, counts) {
                spectra.add(0, step, counts);
            }
            Ok(())
        })?;
        let frequencies =
            Vec::from_iter(Welch::frequencies(window).map(|frequency| frequency / spacing as f64));
        let powers = Vec::from_iter(spectra.of_run(0).map(|power| power * spacing as f64));
        Ok(Self {
            by_species: powers.chunks(frequencies.len()).map(Vec::from).collect(),
            frequencies,
        })
    }
}
