//! A run's datasets in memory, under the names that a run file has for them.

use std::cell::OnceCell;

use ndarray::{ArrayD, ArrayViewMut2};
use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::keywords::Plain;
use super::state::State;
use crate::error::{Error, Result};
use crate::measure::{Every, Layout, SeriesNames};
use crate::parallel::memory;
use crate::settings::header::species_checksum;
use crate::settings::{Header, RunSettings, StopRule};
use crate::simulation::{Observer, RunState};
use crate::world::{Model, Particles, Snapshot, World};

const TO_LOWER: &str = "`steps`, or raise `snapshot-every` and `count-every`";

pub struct Recording {
    settings: RunSettings,
    world: World,
    steps: Vec<u64>,
    counts: Vec<i64>,
    layout: Option<Layout>,
    measures: Rows,
    samples: Rows,
    snapshot_steps: Vec<u64>,
    /// Of the cells or the bots.
    species: Vec<u8>,
    positions: Vec<f64>,
    headings: Vec<f64>,
}

/// A series of measured values.
#[derive(Default)]
struct Rows {
    steps: Vec<u64>,
    values: Vec<f64>,
}

impl Rows {
    fn add(&mut self, step: u64, values: &[f64]) -> Result<()> {
        grow(&mut self.steps, 1)?[0] = step;
        grow(&mut self.values, values.len()).map(|room| room.copy_from_slice(values))
    }

    /// Adds its datasets to `all`.
    fn add_to(self, all: &Bound<PyDict>, layout: Layout, names: SeriesNames) -> PyResult<()> {
        let first = (names.step, self.steps.len());
        let width = names.fields.last().map_or(1, |(.., places)| places.end);
        add(all, names.step, &[first], self.steps)?;
        for (name, field, places) in names.fields {
            let further = field.axes.iter().map(|&axis| (axis.name(), layout.length(axis)));
            let axes = Vec::from_iter([first].into_iter().chain(further));
            let values = self.values.chunks(width).flat_map(|row| &row[places.clone()]);
            match field.fraction_bits {
                0 => add(all, &name, &axes, values.map(|&value| value as i64).collect())?,
                _ => add(all, &name, &axes, values.copied().collect())?,
            }
            for (&axis, &named) in field.axes.iter().zip(&axes[1..]) {
                if let Some(numbers) = layout.axis_numbers(axis) {
                    add(all, named.0, &[named], numbers.to_vec())?;
                }
            }
        }
        Ok(())
    }
}

/// Fills a recording. An observer's own failure would leave the step of the world unknown, so it
/// notes a lack of memory for the caller to stop on.
pub struct Filling<'a>(pub &'a mut Recording, pub &'a OnceCell<Error>);

impl Observer for Filling<'_> {
    fn observe(&mut self, state: &RunState, model: &dyn Model) -> Result<()> {
        if self.1.get().is_none()
            && let Err(error) = self.0.add(state, model)
        {
            self.1.get_or_init(|| error);
        }
        Ok(())
    }
}

/// Adds so many zeros to a `list`, and returns them.
fn grow<T: Default + Clone>(list: &mut Vec<T>, more: usize) -> Result<&mut [T]> {
    let length = list.len();
    if list.capacity() < length + more {
        memory::check_alone((more.max(length) * size_of::<T>()) as u64, TO_LOWER)?;
    }
    list.resize(length + more, T::default());
    Ok(&mut list[length..])
}

impl Recording {
    /// For a run from the `state`'s step on.
    pub fn new(state: &State, settings: RunSettings) -> Result<Self> {
        let (world, steps) = (state.simulation.world, settings.steps - state.simulation.step);
        if let (StopRule::Never, Every::Steps(every)) = (settings.stop, settings.snapshot_every) {
            let each =
                world.places() as u64 * if matches!(world, World::Bots { .. }) { 25 } else { 1 };
            let snapshots = steps.checked_div(every).unwrap_or(0).saturating_mul(each);
            let row = 8 * (state.simulation.species().len() as u64 + 1);
            let rows = (steps / settings.count_every).saturating_mul(row);
            memory::check_alone(snapshots.saturating_add(rows), TO_LOWER)?;
        }
        Ok(Self {
            settings,
            world,
            steps: Vec::new(),
            counts: Vec::new(),
            layout: settings
                .measures
                .map(|plan| Layout { plan, species: state.simulation.species().len() }),
            measures: Rows::default(),
            samples: Rows::default(),
            snapshot_steps: Vec::new(),
            species: Vec::new(),
            positions: Vec::new(),
            headings: Vec::new(),
        })
    }

    fn add(&mut self, state: &RunState, model: &dyn Model) -> Result<()> {
        let is_first = self.steps.is_empty();
        if is_first || state.is_due(Every::Steps(self.settings.count_every)) {
            grow(&mut self.steps, 1)?[0] = state.step;
            grow(&mut self.counts, state.counts.len())?
                .copy_from_slice(bytemuck::cast_slice(&state.counts));
        }
        if let Some(values) = &state.measured {
            self.measures.add(state.step, values)?;
        }
        if let Some((layout, values)) = self.layout.zip(state.sampled.as_ref()) {
            self.samples.add(state.step, &layout.sample_of(values))?;
        }
        if !(is_first || state.is_due(self.settings.snapshot_every)) {
            return Ok(());
        }
        grow(&mut self.snapshot_steps, 1)?[0] = state.step;
        let species = grow(&mut self.species, self.world.places())?;
        match model.snapshot() {
            Snapshot::Lattice(cells) => {
                let size = cells.region().size;
                let view = ArrayViewMut2::from_shape((size.height, size.width), species);
                cells.read(0, 0, view.expect("it has that size"));
            }
            Snapshot::Bots(patches) => {
                let positions = grow(&mut self.positions, 2 * species.len())?.as_chunks_mut().0;
                let headings = grow(&mut self.headings, species.len())?;
                for bot in patches.iter().flat_map(Particles::bots) {
                    let (id, own) = (bot.id as usize, bot.state());
                    (positions[id], headings[id], species[id]) =
                        (own.position, own.heading, own.species);
                }
            }
        }
        Ok(())
    }

    /// Each as the names of its axes and its array. The axes that only count up are left out.
    pub fn datasets<'py>(self, py: Python<'py>, state: &State) -> PyResult<Bound<'py, PyDict>> {
        let (all, names) = (PyDict::new(py), state.simulation.species());
        let (rows, snapshots) = (self.steps.len(), self.snapshot_steps.len());
        all.set_item("species", (["species"], names))?;
        add(&all, "step", &[("step", rows)], self.steps)?;
        add(&all, "counts", &[("step", rows), ("species", names.len())], self.counts)?;
        let first = ("snapshot_step", snapshots);
        add(&all, "snapshot_step", &[first], self.snapshot_steps)?;
        match self.world {
            World::Lattice { size, .. } => {
                let axes = [first, ("y", size.height), ("x", size.width)];
                add(&all, "cells", &axes, self.species)?;
                let habitat = state.simulation.setup.habitat.as_ref();
                habitat
                    .iter()
                    .try_for_each(|own| add(&all, "habitat", &axes[1..], own.to_vec()))?;
            }
            World::Bots { count, .. } => {
                let axes = [first, ("bot", count), ("axis", 2)];
                all.set_item("axis", (["axis"], ["x", "y"]))?;
                add(&all, "position", &axes, self.positions)?;
                add(&all, "heading", &axes[..2], self.headings)?;
                add(&all, "bot_species", &axes[..2], self.species)?;
            }
        }
        let Some(layout) = self.layout else { return Ok(all) };
        self.measures.add_to(&all, layout, layout.measure_names())?;
        if layout.plan.samples().is_some() {
            self.samples.add_to(&all, layout, layout.sample_names())?;
        }
        Ok(all)
    }
}

fn add<T: Element>(
    all: &Bound<PyDict>,
    name: &str,
    axes: &[(&str, usize)],
    values: Vec<T>,
) -> PyResult<()> {
    let (names, shape): (Vec<&str>, Vec<usize>) = axes.iter().copied().unzip();
    let array = ArrayD::from_shape_vec(shape, values).expect("it has that shape");
    all.set_item(name, (names, array.into_pyarray(all.py())))
}

/// Those of a run file with these `settings`, whose run has come to this `end`.
pub(super) fn attributes(
    state: &State,
    settings: &RunSettings,
    end: &RunState,
) -> Vec<(String, Plain)> {
    let header = Header::new(state.kind().name(), settings.seed, &state.config(settings));
    let (names, world) = (state.simulation.species(), state.simulation.world);
    let side = |side: f64| {
        if matches!(world, World::Bots { .. }) { side.into() } else { (side as i64).into() }
    };
    let own: [(&str, Option<toml::Value>); 13] = [
        ("format_version", Some(header.format_version.into())),
        ("stream_version", Some(header.stream_version.into())),
        ("program_version", Some(header.program_version.clone().into())),
        ("model", Some(header.model.clone().into())),
        ("seed", Some((header.seed as i64).into())),
        ("config", Some(header.config.clone().into())),
        ("config_checksum", Some(header.checksum().into())),
        ("species_checksum", Some(species_checksum(names).into())),
        ("width", Some(side(world.extent().width))),
        ("height", Some(side(world.extent().height))),
        ("status", end.stop.map(|own| own.name().into())),
        ("winner", end.winner().map(|own| names[own].clone().into())),
        ("first_extinction", end.first_extinction.map(|own| (own as i64).into())),
    ];
    let own = own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    own.chain(header.parameters()).map(|(name, value)| (name, value.into())).collect()
}
