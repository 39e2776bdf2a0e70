//! The class that the package's worlds wrap.

use std::sync::{Mutex, TryLockError};

use ndarray::{Array1, Array2, ArrayD};
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayDyn, PyReadonlyArray1, PyReadonlyArray2,
    PyReadonlyArrayDyn, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::errors::{exception, warn};
use super::functions::{self, Callables};
use super::keywords::{self, Arrays, Keywords, Plain};
use super::picture;
use super::progress::with_progress;
use super::recording::{self, Recording};
use super::state::{self, WorldState};
use crate::error::{Error, Result};
use crate::geometry::Graph;
use crate::measure::spectrum;
use crate::parallel::memory;
use crate::settings::{
    MeasureSettings, PlaySettings, RecordSettings, RunSettings, Schema, Settings, StopRule,
    entries, invalid, to_text, values,
};
use crate::world::BotState;

/// The bots' positions, headings and species.
type Bots<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<u8>>);

/// A run's datasets and its attributes.
type Run<'py> = (Bound<'py, PyDict>, Vec<(String, Plain)>);

/// What a pickle needs to make an empty world: the settings as TOML, the habitat, and a user's graph.
type Parts = (String, Option<Vec<u8>>, Option<Vec<u8>>);

#[pyclass(frozen, module = "rps_hpc._engine")]
pub(super) struct World(Mutex<WorldState>);

impl World {
    /// Does some `work` on the state, or fails if another call has it. Waiting for the lock could
    /// take for ever, since a signal's handler may have interrupted its holder.
    fn with<T>(&self, work: impl FnOnce(&mut WorldState) -> PyResult<T>) -> PyResult<T> {
        match self.0.try_lock() {
            Ok(mut state) => work(&mut state),
            Err(TryLockError::WouldBlock) => Err(PyRuntimeError::new_err(
                "this world is busy with another call; wait for that, or give each thread a copy",
            )),
            Err(TryLockError::Poisoned(_)) => Err(PyRuntimeError::new_err(
                "an earlier call has failed in this world; make a new one",
            )),
        }
    }

    /// Like [`World::with`], but lets other Python threads run meanwhile.
    fn detached<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut WorldState) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.with(|state| py.detach(|| work(state)).map_err(exception))
    }
}

fn shape_of_cells(state: &WorldState) -> Vec<usize> {
    let world = state.simulation.world;
    world.along_axes(world.size().expect("only lattices are asked").sides())
}

/// The step that the world reaches after this number of further `steps`.
fn step_after(state: &WorldState, steps: u64) -> Result<u64> {
    values::whole((state.simulation.step + steps).to_string())
        .map_err(|_| Error::input("`steps` leads past step 2^63 - 1; lower it"))
}

/// Simulates under the `settings`, and returns the record. Its attributes hold the `stored` settings.
fn record<'py>(
    py: Python<'py>,
    state: &mut WorldState,
    [settings, stored]: [RunSettings; 2],
    callables: Callables,
    show: &Py<PyAny>,
) -> PyResult<Run<'py>> {
    let scenario = &*state.simulation.scenario;
    let (functions, raised) = functions::of(callables);
    settings
        .measures
        .iter()
        .try_for_each(|plan| plan.check(scenario, &functions))
        .map_err(exception)?;
    let mut recording = Recording::new(state, settings).map_err(exception)?;
    let end = raised.or(with_progress(
        py,
        show,
        settings.steps - state.simulation.step,
        |must_stop| state.simulate(&settings, Some(&mut recording), functions, must_stop),
    ))?;
    Ok((recording.datasets(py, state)?, recording::attributes(state, &stored, &end)))
}

#[pymethods]
impl World {
    #[new]
    fn new(py: Python, model: &str, keywords: Keywords, arrays: Arrays) -> PyResult<Self> {
        let (kind, in_memory) = (keywords::kind(model)?, keywords::in_memory(arrays));
        let given = keywords::settings(kind, &state::schema(kind), "a world", keywords)?;
        let (state, notes) =
            py.detach(|| WorldState::new(kind, given, in_memory)).map_err(exception)?;
        warn(py, &notes).map(|()| Self(state.into()))
    }

    /// An empty world at step 0, for a pickle to fill.
    #[staticmethod]
    fn from_parts(model: &str, parts: Parts) -> PyResult<Self> {
        let settings =
            parts.0.parse().map_err(|error| PyValueError::new_err(format!("{error}")))?;
        let graph = parts
            .2
            .as_deref()
            .and_then(Graph::parts_of)
            .and_then(|(labels, edges)| Graph::checked(labels, edges));
        let state = WorldState::empty(
            keywords::kind(model)?,
            Settings(settings),
            parts.1.as_deref(),
            graph,
        );
        Ok(Self(state.map_err(exception)?.into()))
    }

    fn parts(&self) -> PyResult<Parts> {
        self.with(|state| {
            let habitat = state.simulation.setup.habitat.as_deref().map(<[u8]>::to_vec);
            Ok((
                state.settings().to_string(),
                habitat,
                state.simulation.setup.graph.as_deref().map(Graph::to_bytes),
            ))
        })
    }

    fn first_extinction(&self) -> PyResult<Option<u64>> {
        self.with(|state| Ok(state.first_extinction))
    }

    fn set_history(&self, step: u64, first_extinction: Option<u64>) -> PyResult<()> {
        self.with(|state| {
            (state.simulation.step, state.first_extinction) = (step, first_extinction);
            Ok(())
        })
    }

    fn copy(&self, py: Python) -> PyResult<Self> {
        self.detached(py, |state| {
            let scenario = &state.simulation.scenario;
            memory::check_alone(scenario.memory(0, 1), scenario.describe().memory_settings)?;
            Ok(Self(state.clone().into()))
        })
    }

    fn step(&self) -> PyResult<u64> {
        self.with(|state| Ok(state.simulation.step))
    }

    fn seed(&self) -> PyResult<u64> {
        self.with(|state| Ok(state.simulation.setup.seed))
    }

    fn size(&self) -> PyResult<String> {
        self.with(|state| Ok(state.simulation.world.to_string()))
    }

    fn counts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.with(|WorldState { simulation, .. }| {
            let counts = PyDict::new(py);
            let mut each = simulation.species().iter().zip(simulation.counts());
            each.try_for_each(|(name, count)| counts.set_item(name, count)).map(|()| counts)
        })
    }

    fn digest(&self, py: Python) -> PyResult<String> {
        self.detached(py, |state| Ok(format!("{:016x}", state.simulation.digest())))
    }

    fn config(&self) -> PyResult<String> {
        self.with(|state| {
            let config = state.config(&state.stored_settings().map_err(exception)?);
            Ok(format!("model = \"{}\"\n{config}", state.kind().name()))
        })
    }

    fn cells<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArrayDyn<u8>>> {
        let cells = self.detached(py, |state| {
            state.check_room_for_state()?;
            let cells = state.simulation.cells().unwrap_or_default();
            Ok(ArrayD::from_shape_vec(shape_of_cells(state), cells).expect("each site has a state"))
        })?;
        Ok(cells.into_pyarray(py))
    }

    /// It keeps the GIL, so that no other thread changes the array after it was checked.
    fn set_cells(&self, cells: PyReadonlyArrayDyn<u8>) -> PyResult<()> {
        self.with(|state| {
            let shape = shape_of_cells(state);
            // The package gives a single row or a graph's nodes two axes.
            if shape != cells.shape() && [&[1], &*shape].concat() != cells.shape() {
                let [wanted, given] = [&*shape, cells.shape()]
                    .map(|shape| Vec::from_iter(shape.iter().map(usize::to_string)).join(", "));
                let message = format!("cells has the shape ({wanted}), not ({given})");
                return Err(PyValueError::new_err(message));
            }
            let as_keyword = |error| PyValueError::new_err(format!("cells: {error}"));
            state.set_cells(cells.as_slice()?).map_err(as_keyword)
        })
    }

    fn edges<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyArray2<i64>>>> {
        let edges = self.detached(py, |state| Ok(state.simulation.edges()))?;
        Ok(edges.map(|edges| Array2::from(edges).mapv(i64::from).into_pyarray(py)))
    }

    fn bots<'py>(&self, py: Python<'py>) -> PyResult<Bots<'py>> {
        let bots = self.detached(py, |state| {
            state.check_room_for_state().map(|()| state.simulation.bots().unwrap_or_default())
        })?;
        Ok((
            Array2::from_shape_fn((bots.len(), 2), |(bot, axis)| bots[bot].position[axis])
                .into_pyarray(py),
            Array1::from_iter(bots.iter().map(|bot| bot.heading)).into_pyarray(py),
            Array1::from_iter(bots.iter().map(|bot| bot.species)).into_pyarray(py),
        ))
    }

    /// The arrays have the shapes that `bots` gives.
    fn set_bots(
        &self,
        position: PyReadonlyArray2<f64>,
        heading: PyReadonlyArray1<f64>,
        species: PyReadonlyArray1<u8>,
    ) -> PyResult<()> {
        let positions = position.as_slice()?.as_chunks().0;
        let each = positions.iter().zip(heading.as_slice()?).zip(species.as_slice()?);
        let bots =
            each.map(|((&position, &heading), &species)| BotState { position, heading, species });
        self.with(|state| state.set_bots(bots).map_err(exception))
    }

    fn set(&self, py: Python, keywords: Keywords) -> PyResult<()> {
        let (kind, settings) = self.with(|state| Ok((state.kind(), state.settings())))?;
        let flags = Schema::beside_parameters(kind, &settings);
        let (mut whole, mut parts) = (Keywords::new(), Vec::new());
        for (name, value) in keywords {
            // A parameter of rules may be called `threads` too.
            let is_threads = name == "threads" && !settings.parameters().contains_key(&name);
            let entry = entries::key_named(kind, &name)
                .filter(|_| flags.key_named(&name).is_none() && !is_threads);
            let Some(key) = entry else {
                whole.push((name, value));
                continue;
            };
            let value = toml::Value::from(value);
            entries::check(kind, &key, &to_text(&value))
                .map_err(|advice| PyValueError::new_err(invalid(&key, &value, &advice)))?;
            parts.push((key, value));
        }
        let changes = keywords::settings(kind, &state::schema(kind), "set", whole)?;
        self.detached(py, |state| state.set(changes, &parts))
    }

    fn advance(&self, py: Python, steps: Plain, show: Py<PyAny>) -> PyResult<()> {
        let steps = toml::Value::from(steps);
        let steps = values::whole(steps.clone())
            .map_err(|advice| PyValueError::new_err(invalid("steps", &steps, &advice)))?;
        self.with(|state| {
            let end = step_after(state, steps).map_err(exception)?;
            let settings =
                RunSettings::unrecorded(end, StopRule::Never, state.simulation.setup.seed);
            with_progress(py, &show, steps, |must_stop| {
                state
                    .simulate(&settings, None::<&mut Recording>, Default::default(), must_stop)
                    .map(drop)
            })
        })
    }

    fn run<'py>(
        &self,
        py: Python<'py>,
        keywords: Keywords,
        callables: Callables,
        show: Py<PyAny>,
    ) -> PyResult<Run<'py>> {
        self.with(|state| {
            let schema = Schema::default().with::<PlaySettings>().with::<RecordSettings>();
            let schema = schema.with::<MeasureSettings>().without(&["seed", "kernel"]);
            let mut changes = keywords::settings(state.kind(), &schema, "run", keywords)?;
            if !changes.has("steps") {
                let left =
                    state.stored_settings().map_err(exception)?.steps - state.simulation.step;
                changes.set("steps", left as i64);
            }
            // The cadences that were not given follow the length of this run.
            let mut settings = state.run_settings(&changes).map_err(exception)?;
            let steps = settings.steps;
            settings.steps = step_after(state, steps).map_err(exception)?;
            if let Some(plan) = settings.measures.as_mut().filter(|_| settings.steps > steps) {
                plan.average_from.get_or_insert(settings.steps - steps.div_ceil(2));
                let first = plan.first_averaged(settings.steps).max(state.simulation.step);
                let has_window =
                    changes.has("spectrum-window") || state.settings().has("spectrum-window");
                if let Some(window) = plan.spectrum_window.as_mut().filter(|_| !has_window) {
                    *window = spectrum::default_window((settings.steps + 1).saturating_sub(first));
                }
            }
            record(py, state, [settings; 2], callables, &show)
        })
    }

    /// The present step alone, as a run that the command can resume.
    fn moment<'py>(&self, py: Python<'py>, show: Py<PyAny>) -> PyResult<Run<'py>> {
        self.with(|state| {
            let stored = state.stored_settings().map_err(exception)?;
            let no_steps = RunSettings { steps: state.simulation.step, ..stored };
            record(py, state, [no_steps, stored], Callables::new(), &show)
        })
    }

    fn picture(&self, py: Python) -> PyResult<Option<Vec<u8>>> {
        self.detached(py, |state| {
            picture::png(&state.simulation).map_err(|error| Error::failed(error.to_string()))
        })
    }
}
