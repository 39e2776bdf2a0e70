//! Running a sweep and reading one. Both give Python the text of a CSV.

use std::path::PathBuf;

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::errors::{exception, warn};
use super::functions::{self, Callables};
use super::keywords::{self, Arrays, Keywords};
use super::progress::with_progress;
use super::recording::add_labels;
use crate::error::{Error, refuse};
use crate::input::Files;

use crate::parallel::Comm;
use crate::random;
use crate::schema::means::{MeansDataset, Values};
use crate::settings::fields::settings;
use crate::settings::{Schema, Variation, values};
use crate::sweep::threads::{Swept, ThreadedSweep};
use crate::sweep::{CsvReader, Design};

settings! {
    struct SweepKeywords {
        runs: u64 = 0, read by values::positive;
        seed: Option<u64> = None, read by values::whole;
        threads: Option<u64> = None, read by values::between::<1, 4096>;
        full: bool = false, read by values::switch;
    }
}

/// The summary of a sweep's points as JSON, and the datasets of its means in the form that xarray takes.
type Summary<'py> = (String, Bound<'py, PyDict>);

/// Runs a sweep on threads. Returns its CSV, its seed, and with the keyword `full` its summary. `show` is
/// Python's progress bar.
#[pyfunction]
pub(super) fn sweep<'py>(
    py: Python<'py>,
    model: &str,
    keywords: Keywords,
    arrays: Arrays,
    callables: Callables,
    vary: Keywords,
    show: Py<PyAny>,
) -> PyResult<(Vec<u8>, u64, Option<Summary<'py>>)> {
    let kind = keywords::kind(model)?;
    let given =
        keywords::settings(kind, &Schema::of(kind).with::<SweepKeywords>(), "sweep", keywords)?;
    let SweepKeywords { runs, seed, threads, full } = given.fill().map_err(exception)?;
    let vary =
        Vec::from_iter(vary.into_iter().map(|(key, values)| Variation::new(&key, &values.into())));
    let (seed, in_memory) = (seed.unwrap_or_else(random::fresh_seed), keywords::in_memory(arrays));
    let design = Design::new(kind, &given, &vary, runs, seed).map_err(exception)?;
    if !full {
        check_measures(&design).map_err(exception)?;
    }
    let (functions, raised) = functions::of(callables);
    let input_files = || {
        let mut files = Files::with(in_memory.clone(), &Comm::single());
        files.functions.clone_from(&functions);
        files
    };
    let total = design.total() as u64;
    let (sweep, warnings) = with_progress(py, &show, total, |must_stop| {
        ThreadedSweep::new(&design, &input_files, &|| must_stop(0))
    })?;
    warn(py, &warnings)?;
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = threads.map_or_else(cores, |threads| threads as usize);
    let swept =
        raised.or(with_progress(py, &show, total, |must_stop| sweep.run(threads, must_stop)))?;
    Ok((swept.csv(), seed, full.then(|| summary(py, &swept)).transpose()?))
}

fn summary<'py>(py: Python<'py>, swept: &Swept) -> PyResult<Summary<'py>> {
    let (outcomes, means) = py.detach(|| (swept.outcomes().map(|all| all.json()), swept.means()));
    let points = outcomes.map_err(|cause| exception(Error::input(cause)))?["points"].to_string();
    let datasets = PyDict::new(py);
    for MeansDataset { name, axes, dimensions, values } in means {
        add_labels(&datasets, &dimensions)?;
        match values {
            Values::Counts(values) => datasets.set_item(name, (axes, values.into_pyarray(py))),
            Values::Whole(values) => datasets.set_item(name, (axes, values.into_pyarray(py))),
            Values::Reals(values) => datasets.set_item(name, (axes, values.into_pyarray(py))),
            Values::Texts(texts) => datasets.set_item(name, (axes, texts)),
        }?;
    }
    Ok((points, datasets))
}

/// Refuses a measure that has no time average. The rows hold nothing else, so it would be wasted work.
fn check_measures(design: &Design) -> Result<(), Error> {
    let mut measures = design.measures().into_iter().flat_map(|plan| plan.measure.built_in());
    match measures.find(|measure| !measure.is_averaged()) {
        Some(measure) => refuse!(
            "`measure` {} has no time average, so the rows would hold nothing of it; add full=True, \
             which also returns its means",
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
