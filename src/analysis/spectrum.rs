//! The power spectra of a stored run's densities, whether or not the run has measured them.

use std::ops::RangeInclusive;

use crate::error::{Result, refuse};
use crate::measure::spectrum::{self, SHORTEST_WINDOW, Spectra};
use crate::settings::{RecordSettings, Settings};
use crate::statistics::Welch;
use crate::store::StoredRun;

pub struct RunSpectrum {
    /// In cycles per step.
    pub frequencies: Vec<f64>,
    pub by_species: Vec<Vec<f64>>,
}

impl RunSpectrum {
    /// The spectra over some `steps`. By default those are the steps that the run averages, and for a run
    /// without measures, the second half of those that it has.
    pub fn of(stored: &StoredRun, steps: Option<RangeInclusive<u64>>) -> Result<Self> {
        let (header, plan) = (&stored.metadata.header, stored.measures().map(|layout| layout.plan));
        let last = stored.last_row()?.map_or(0, |(step, _)| step);
        let averaged =
            plan.zip(header.step_limit()).map(|(plan, limit)| plan.first_averaged(limit));
        let steps = steps.unwrap_or(averaged.unwrap_or(last / 2)..=last);
        let spacing = Settings(header.settings())
            .fill::<RecordSettings>()
            .map_or(1, |record| record.count_every);
        let rows = stored.rows_of(&steps)?;
        // The last row of a run may lie off the cadence of the others.
        let values =
            rows.len().saturating_sub((steps.contains(&last) && last % spacing != 0).into());
        if values < SHORTEST_WINDOW as usize {
            refuse!(
                "{} has {values} rows from step {} on, and a spectrum needs {SHORTEST_WINDOW}; give `steps` \
                 a longer range, such as 0:",
                stored.paths.name,
                steps.start()
            );
        }
        let window = plan.and_then(|plan| plan.spectrum_window).filter(|&window| window <= values);
        let window = window.unwrap_or(spectrum::default_window(values as u64));
        let mut spectra =
            Spectra::new(window, 0, stored.world.places() as u64, stored.species.len(), 1);
        stored.read_rows(rows.start..rows.start + values, |step, counts| {
            spectra.add(0, step, counts);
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
