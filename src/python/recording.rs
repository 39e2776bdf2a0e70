//! Recording a run in memory, as the datasets and attributes that its run file would have.

use ndarray::ArrayD;
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::keywords::Plain;
use super::state::WorldState;
use crate::error::Result;
use crate::geometry::NodeLabels;
use crate::measure::spectrum::Spectra;
use crate::measure::{Every, RowLayout};
use crate::parallel::memory;
use crate::schema::attributes::{AttributeValue, FIRST_EXTINCTION, STATUS, WINNER, of_new_run};
use crate::schema::{self, Dimension, Element, Labels, NODE_LABEL, Series, Timeline, Variable};
use crate::settings::header::FORMAT_VERSION;
use crate::settings::{Header, RunSettings, StopRule};
use crate::simulation::{Observer, RunState};
use crate::world::{Model, Particles, Snapshot, World};

/// The advice in the message that a recording does not fit in memory.
const TO_LOWER: &str = "`steps`, or raise `snapshot-every` and `count-every`";

pub struct Recording {
    settings: RunSettings,
    world: World,
    measures: Option<RowLayout>,
    /// The series that the run has, in the order of [`Series::ALL`].
    series: Vec<RecordedSeries>,
    spectra: Option<Spectra>,
    snapshot_steps: Vec<u64>,
    /// The states of the cells or the species of the bots, snapshot after snapshot.
    states: Vec<u8>,
    positions: Vec<f64>,
    headings: Vec<f64>,
}

struct RecordedSeries {
    timeline: Timeline,
    steps: Vec<u64>,
    /// For each variable, its entries one after another: counts, or the bits of measured values.
    words: Vec<Vec<u64>>,
}

impl RecordedSeries {
    fn new(timeline: Timeline) -> Self {
        Self { words: vec![Vec::new(); timeline.variables.len()], steps: Vec::new(), timeline }
    }

    fn push(&mut self, step: u64, row: &[u64]) -> Result<()> {
        grow(&mut self.steps, 1)?[0] = step;
        for ((_, columns), words) in self.timeline.columns().zip(&mut self.words) {
            grow(words, columns.len())?.copy_from_slice(&row[columns]);
        }
        Ok(())
    }

    fn add_to(self, datasets: &Bound<PyDict>, series: Series) -> PyResult<()> {
        let steps = add_steps(datasets, self.timeline.steps, self.steps)?;
        for (variable, words) in self.timeline.variables.iter().zip(self.words) {
            let whole_number = |word: u64| match series {
                Series::Counts => word as i64,
                _ => f64::from_bits(word) as i64,
            };
            let words = words.into_iter();
            match variable.element {
                Element::F64 => add(datasets, variable, steps, words.map(f64::from_bits).collect()),
                _ => add(datasets, variable, steps, words.map(whole_number).collect()),
            }?;
        }
        Ok(())
    }
}

/// Appends `count` zeros to a `list` if the memory allows it, and returns the new elements.
fn grow<T: Default + Clone>(list: &mut Vec<T>, count: usize) -> Result<&mut [T]> {
    let length = list.len();
    if list.capacity() < length + count {
        memory::check_alone((count.max(length) * size_of::<T>()) as u64, TO_LOWER)?;
    }
    list.resize(length + count, T::default());
    Ok(&mut list[length..])
}

impl Recording {
    /// An empty recording, for a run from the `state`'s step on. If the length of the run is known,
    /// it fails at once unless the counts and the snapshots will fit in memory.
    pub fn new(state: &WorldState, settings: RunSettings) -> Result<Self> {
        let (world, steps) = (state.simulation.world, settings.steps - state.simulation.step);
        let species = state.simulation.species();
        if let (StopRule::Never, Every::Steps(every)) = (settings.stop, settings.snapshot_every) {
            let bytes = |variable: &Variable| (variable.values() * variable.element.bytes()) as u64;
            let snapshot_bytes = schema::snapshots(world).variables.iter().map(bytes).sum();
            let snapshots = steps.checked_div(every).unwrap_or(0).saturating_mul(snapshot_bytes);
            let row_bytes = 8 * (species.len() as u64 + 1);
            let rows = (steps / settings.count_every).saturating_mul(row_bytes);
            memory::check_alone(snapshots.saturating_add(rows), TO_LOWER)?;
        }
        let measures = settings.measures.map(|plan| RowLayout { plan, species: species.len() });
        let series = schema::series(FORMAT_VERSION, species, measures);
        Ok(Self {
            settings,
            world,
            measures,
            series: series.into_iter().map(RecordedSeries::new).collect(),
            spectra: measures
                .and_then(|layout| layout.spectra(settings.steps, world.places() as u64, 1)),
            snapshot_steps: Vec::new(),
            states: Vec::new(),
            positions: Vec::new(),
            headings: Vec::new(),
        })
    }

    /// The datasets by name, each as the names of its dimensions and its array, which is how xarray
    /// takes them. Labels that only count up from 0 are left for the Python side to add.
    pub fn datasets<'py>(
        self,
        py: Python<'py>,
        state: &WorldState,
    ) -> PyResult<Bound<'py, PyDict>> {
        let datasets = PyDict::new(py);
        for (series, recorded) in Series::ALL.into_iter().zip(self.series) {
            recorded.add_to(&datasets, series)?;
        }
        let spectrum =
            self.measures.and_then(|layout| schema::spectrum(layout, state.simulation.species()));
        if let Some((variable, spectra)) = spectrum.zip(self.spectra) {
            add(&datasets, &variable, None, spectra.of_run(0).collect())?;
        }
        let snapshots = schema::snapshots(self.world);
        let steps = add_steps(&datasets, snapshots.steps, self.snapshot_steps)?;
        match &snapshots.variables[..] {
            [cells] => add(&datasets, cells, steps, self.states)?,
            [position, heading, species] => {
                add(&datasets, position, steps, self.positions)?;
                add(&datasets, heading, steps, self.headings)?;
                add(&datasets, species, steps, self.states)?;
            }
            _ => unreachable!("a snapshot is of cells or of bots"),
        }
        let classes = state.simulation.setup.habitat.as_ref();
        if let Some((habitat, classes)) = schema::habitat(self.world).zip(classes) {
            add(&datasets, &habitat, None, classes.to_vec())?;
        }
        if let Some(graph) = state.simulation.graph() {
            let node = self.world.axis_names();
            match &*graph.labels {
                NodeLabels::Words(words) => datasets.set_item(NODE_LABEL, (node, words))?,
                labels => datasets.set_item(
                    NODE_LABEL,
                    (node, labels.numbers().unwrap_or_default().into_pyarray(py)),
                )?,
            }
            let ends = || graph.edges().flatten().map(i64::from).collect();
            schema::edges(&graph)
                .iter()
                .try_for_each(|edges| add(&datasets, edges, None, ends()))?;
        }
        Ok(datasets)
    }
}

impl Observer for &mut Recording {
    /// Records what is due at this step. The first step always gets counts and a snapshot.
    fn observe(&mut self, state: &RunState, model: &dyn Model) -> Result<()> {
        let is_first = self.snapshot_steps.is_empty();
        if let Some(spectra) =
            self.spectra.as_mut().filter(|_| state.is_survivor && !state.is_repeated)
        {
            spectra.add(0, state.step, &state.counts);
        }
        let mut push =
            |series: Series, row: &[u64]| self.series[series as usize].push(state.step, row);
        if is_first || state.is_due(Every::Steps(self.settings.count_every)) {
            push(Series::Counts, &state.counts)?;
        }
        if let Some((_, row)) = self.measures.zip(state.measured.as_ref()) {
            push(Series::Measures, bytemuck::cast_slice(row))?;
        }
        let sampled = self.measures.filter(|layout| layout.plan.samples().is_some());
        if let Some((layout, row)) = sampled.zip(state.sampled.as_ref()) {
            push(Series::Samples, bytemuck::cast_slice(&layout.sample_of(row)))?;
        }
        if !(is_first || state.is_due(self.settings.snapshot_every)) {
            return Ok(());
        }
        grow(&mut self.snapshot_steps, 1)?[0] = state.step;
        let states = grow(&mut self.states, self.world.entries())?;
        match model.snapshot() {
            Snapshot::Lattice(cells) => cells.read_sites(cells.region(), states),
            Snapshot::Bots(patches) => {
                let positions = grow(&mut self.positions, 2 * states.len())?.as_chunks_mut().0;
                let headings = grow(&mut self.headings, states.len())?;
                for bot in patches.iter().flat_map(Particles::bots) {
                    let (id, bot) = (bot.id as usize, bot.state());
                    (positions[id], headings[id], states[id]) =
                        (bot.position, bot.heading, bot.species);
                }
            }
        }
        Ok(())
    }
}

/// The name and the length of a variable's first dimension, if the variable is in a timeline.
type StepDimension = Option<(&'static str, usize)>;

fn add_steps(
    datasets: &Bound<PyDict>,
    name: &'static str,
    steps: Vec<u64>,
) -> PyResult<StepDimension> {
    let length = steps.len();
    datasets.set_item(name, ([name], steps.into_pyarray(datasets.py())))?;
    Ok(Some((name, length)))
}

/// Adds the labels of some `dimensions`, but for those that only count up from 0.
pub(super) fn add_labels(datasets: &Bound<PyDict>, dimensions: &[Dimension]) -> PyResult<()> {
    let py = datasets.py();
    dimensions.iter().try_for_each(|Dimension { name, labels, .. }| match labels.clone() {
        Labels::Indices => Ok(()),
        Labels::Numbers(numbers) => datasets.set_item(name, ([name], numbers.into_pyarray(py))),
        Labels::Reals(reals) => datasets.set_item(name, ([name], reals.into_pyarray(py))),
        Labels::Texts(texts) => datasets.set_item(name, ([name], texts)),
    })
}

/// Adds a `variable` and the labels of its dimensions.
fn add<T: numpy::Element>(
    datasets: &Bound<PyDict>,
    variable: &Variable,
    steps: StepDimension,
    values: Vec<T>,
) -> PyResult<()> {
    add_labels(datasets, &variable.dimensions)?;
    let (py, (steps, length)) = (datasets.py(), steps.unzip());
    let shape = Vec::from_iter(length.into_iter().chain(variable.shape()));
    let array = ArrayD::from_shape_vec(shape, values).expect("every entry is whole");
    datasets.set_item(&variable.name, (variable.dimension_names(steps), array.into_pyarray(py)))
}

/// The attributes of a run file with these `settings`, whose run has come to this `end`.
pub(super) fn attributes(
    state: &WorldState,
    settings: &RunSettings,
    end: &RunState,
) -> Vec<(String, Plain)> {
    let header = Header::new(state.kind().name(), settings.seed, &state.config(settings));
    let species = state.simulation.species();
    let plain = |(name, value)| match value {
        AttributeValue::U32(number) => (name, toml::Value::from(number).into()),
        AttributeValue::U64(number) => (name, toml::Value::from(number as i64).into()),
        AttributeValue::Toml(value) => (name, value.into()),
    };
    let text = |text: &str| AttributeValue::Toml(text.into());
    let outcome = [
        (STATUS, end.stop.map(|stop| text(stop.name()))),
        (WINNER, end.winner().map(|winner| text(&species[winner]))),
        (FIRST_EXTINCTION, end.first_extinction.map(AttributeValue::U64)),
    ];
    let outcome = outcome.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    let of_start = of_new_run(&header, state.simulation.world, species);
    of_start.into_iter().chain(outcome).map(plain).collect()
}
