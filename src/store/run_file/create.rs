//! Creating a run file, with the attributes and the empty datasets that the schema lists.

use std::path::Path;

use hdf5::Result;

use super::appender::RunFile;
use super::datasets::Datasets;
use super::filters::Filters;
use super::growing::{Storage, list_of_steps};
use super::{
    access, attributes, dimension_scales, graph, habitat, raw, spectrum, virtual_datasets,
};
use crate::models::Description;
use crate::schema::attributes::{RULE_PARAMETERS, RUNNING, STATUS, StoredSettings, of_new_run};
use crate::schema::{self, Variable};
use crate::settings::Header;
use crate::store::parts::Catalogue;
use crate::store::rows::{series_of, species_names};
use crate::world::HabitatRows;

/// Creates a run file that has no rows yet. With a catalogue of `parts`, the snapshots' datasets are
/// virtual.
pub fn create(
    path: &Path,
    header: &Header,
    description: &Description,
    classes: Option<&dyn HabitatRows>,
    parts: Option<&Catalogue>,
) -> Result<RunFile> {
    let file = raw::create_with_large_header(path, &access::options().fapl().finish()?)?;
    let (world, species) = (description.world, species_names(description));
    attributes::set_all(&file, of_new_run(header, world, &species))?;
    attributes::set_text(&file, STATUS, RUNNING)?;
    if let Some(parameters) = StoredSettings::of(header).param {
        let group = file.create_group(RULE_PARAMETERS)?;
        for (name, value) in &parameters {
            attributes::set_toml(&group, name, value)?;
        }
    }

    let filters = Filters::of_format(header.format_version);
    let series = Storage::of_series(header.format_version);
    let mut labelled = Vec::new();
    let mut add_scales = |variable: &Variable, steps| {
        labelled.push((variable.name.clone(), variable.dimension_names(steps)));
        dimension_scales::create_missing(&file, &variable.dimensions, filters, parts.is_some())
    };
    for timeline in series_of(header, &species) {
        series.create(&file, &list_of_steps(timeline.steps))?;
        for variable in &timeline.variables {
            add_scales(variable, Some(timeline.steps))?;
            series.create(&file, variable)?;
        }
    }
    let layout = header.measures(species.len());
    if let Some(variable) = layout.and_then(|layout| schema::spectrum(layout, &species)) {
        add_scales(&variable, None)?;
        spectrum::create(&file, &variable, filters)?;
    }
    let snapshots = schema::snapshots(world);
    series.create(&file, &list_of_steps(snapshots.steps))?;
    for variable in &snapshots.variables {
        add_scales(variable, Some(snapshots.steps))?;
        match parts {
            Some(parts) => virtual_datasets::create(&file, variable, parts)?,
            None => drop(Storage::of_snapshots(header.format_version).create(&file, variable)?),
        }
    }
    if let Some((variable, classes)) = schema::habitat(world).zip(classes) {
        add_scales(&variable, None)?;
        habitat::write(&file, &variable, classes, filters, world.has_gaps())?;
    }
    if let Some(graph) = description.topology.graph(header.seed) {
        labelled.extend(graph::write(&file, world, &graph, filters)?);
    }
    parts.iter().try_for_each(|parts| virtual_datasets::write_catalogue(&file, parts, filters))?;
    dimension_scales::attach(&file, &labelled)?;
    let datasets = Datasets::open(&file, header, description)?;
    file.flush()?;
    RunFile::new(path, header, world, file, datasets)
}
