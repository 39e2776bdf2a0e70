//! Running a sweep and reading one. Both give Python the text of a CSV.

use std::path::PathBuf;

use pyo3::prelude::*;

use super::errors::{exception, warn};
use super::keywords::{self, Arrays, Keywords};
use super::progress::with_progress;
use crate::error::{Error, refuse};
use crate::input::Files;
use crate::measure::Field;
use crate::parallel::Comm;
use crate::random;
use crate::settings::fields::settings;
use crate::settings::{Schema, Variation, values};
use crate::sweep::threads::ThreadedSweep;
use crate::sweep::{CsvReader, Design};

settings! {
    struct SweepKeywords {
        runs: u64 = 0, read by values::positive;
        seed: Option<u64> = None, read by values::whole;
        threads: Option<u64> = None, read by values::between::<1, 4096>;
    }
}

/// Runs a sweep on threads, and returns its CSV and its seed. `show` is Python's progress bar.
#[pyfunction]
pub(super) fn sweep(
    py: Python,
    model: &str,
    keywords: Keywords,
    arrays: Arrays,
    vary: Keywords,
    show: Py<PyAny>,
) -> PyResult<(Vec<u8>, u64)> {
    let kind = keywords::kind(model)?;
    let given =
        keywords::settings(kind, &Schema::of(kind).with::<SweepKeywords>(), "sweep", keywords)?;
    let SweepKeywords { runs, seed, threads } = given.fill().map_err(exception)?;
    let vary =
        Vec::from_iter(vary.into_iter().map(|(key, values)| Variation::new(&key, &values.into())));
    let (seed, in_memory) = (seed.unwrap_or_else(random::fresh_seed), keywords::in_memory(arrays));
    let design = Design::new(kind, &given, &vary, runs, seed).map_err(exception)?;
    check_measures(&design).map_err(exception)?;
    let input_files = || Files::with(in_memory.clone(), &Comm::single());
    let total = design.total() as u64;
    let (sweep, warnings) = with_progress(py, &show, total, |must_stop| {
        ThreadedSweep::new(&design, &input_files, &|| must_stop(0))
    })?;
    warn(py, &warnings)?;
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = threads.map_or_else(cores, |threads| threads as usize);
    let csv = with_progress(py, &show, total, |must_stop| sweep.run(threads, must_stop))?;
    Ok((csv, seed))
}

/// Refuses a measure that has no time average. The rows hold nothing else, so it would be wasted work.
fn check_measures(design: &Design) -> Result<(), Error> {
    let mut measures = design.measures().into_iter().flat_map(|plan| plan.measure.iter());
    match measures.find(|measure| !measure.fields.iter().any(Field::is_averaged)) {
        Some(measure) => refuse!(
            "`measure` {} has no time average, so the rows would hold nothing of it; leave it out, \
             and take it from a world's run or from the command's sweep",
            measure.name
        ),
        None => Ok(()),
    }
}

/// The text of a sweep's CSV, in the form that a sweep writes. `None` if the file is not a sweep's.
#[pyfunction]
pub fn read_sweep(py: Python, path: PathBuf) -> PyResult<Option<String>> {
    let text = py.detach(|| CsvReader::open(&path)?.map(|mut csv| csv.plain_text()).transpose());
    text.map_err(|cause| exception(Error::input(format!("{}: {cause}", path.display()))))
}
