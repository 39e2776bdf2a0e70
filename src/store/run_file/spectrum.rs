//! The dataset `spectrum`. It is made anew from the file's counts whenever a job closes the file, so it
//! needs no place in a checkpoint, and does not depend on where the run was stopped.

use hdf5::{File, Result};

use super::datasets::SeriesDatasets;
use super::filters::Filters;
use crate::measure::spectrum::NAME;
use crate::schema::{Series, Variable};
use crate::settings::Header;

/// Creates the dataset, full of NaN. It is not compressed, so that writing it again moves nothing.
pub fn create(file: &File, variable: &Variable, filters: Filters) -> Result<()> {
    let builder = file.new_dataset::<f64>().shape(variable.shape()).chunk(variable.shape());
    let dataset = builder.obj_track_times(false).set_filters(&filters.series()).create(NAME)?;
    dataset.write_raw(&vec![f64::NAN; variable.values()])
}

/// Overwrites the dataset with the spectrum of the `counts`, if the run has one. `places` is the number
/// of its sites or bots. If the run `is_absorbed`, the rows that equal its last are left out.
pub fn update(
    file: &File,
    header: &Header,
    counts: &SeriesDatasets,
    places: usize,
    is_absorbed: bool,
) -> Result<()> {
    let species = counts.timeline.width();
    let settings = header.measures(species).zip(header.step_limit());
    let spectra = settings.and_then(|(layout, limit)| layout.spectra(limit, places as u64, 1));
    // A user may have deleted the dataset.
    let Some(mut spectra) = spectra.filter(|_| file.link_exists(NAME)) else { return Ok(()) };
    let length = counts.steps.size();
    let last = length.checked_sub(1).filter(|_| is_absorbed).map(|last| counts.read(last..length));
    let absorbed = last.transpose()?.map(|row| row.words).unwrap_or_default();
    for block in Series::Counts.blocks(0..length) {
        let rows = counts.read(block)?;
        for (&step, counts) in rows.steps.iter().zip(rows.words.chunks(species)) {
            if counts != absorbed {
                spectra.add(0, step, counts);
            }
        }
    }
    file.dataset(NAME)?.write_raw(&Vec::from_iter(spectra.of_run(0)))
}
