//! Creating the attributes and the empty datasets that the schema lists for a run.

use hdf5::{File, Result};

use super::filters::Filters;
use super::{attributes, dimension_scales, growing, habitat, virtual_datasets};
use crate::models::Description;
use crate::schema::attributes::{RULE_PARAMETERS, RUNNING, STATUS, StoredSettings, of_new_run};
use crate::schema::{self, Variable};
use crate::settings::Header;
use crate::store::parts::Catalogue;
use crate::store::rows::{series_of, species_names};
use crate::world::HabitatRows;

/// Fills an empty `file`. With a catalogue of `parts`, the snapshots' datasets are virtual.
pub fn lay_out(
    file: &File,
    header: &Header,
    description: &Description,
    classes: Option<&dyn HabitatRows>,
    parts: Option<&Catalogue>,
) -> Result<()> {
    let (world, species) = (description.world, species_names(description));
    attributes::set_all(file, of_new_run(header, world, &species))?;
    attributes::set_text(file, STATUS, RUNNING)?;
    if let Some(parameters) = StoredSettings::of(header).param {
        let group = file.create_group(RULE_PARAMETERS)?;
        parameters
            .iter()
            .try_for_each(|(name, value)| attributes::set_toml(&group, name, value))?;
    }

    let filters = Filters::of_format(header.format_version);
    let mut labelled = Vec::new();
    let mut add_scales = |variable: &Variable, steps| {
        labelled.push((variable.name.clone(), variable.dimension_names(steps)));
        dimension_scales::create_missing(file, &variable.dimensions, filters, parts.is_some())
    };
    for timeline in series_of(header, &species) {
        growing::create_series(file, &growing::list_of_steps(timeline.steps), filters)?;
        for variable in &timeline.variables {
            add_scales(variable, Some(timeline.steps))?;
            growing::create_series(file, variable, filters)?;
        }
    }
    let snapshots = schema::snapshots(world);
    growing::create_series(file, &growing::list_of_steps(snapshots.steps), filters)?;
    for variable in &snapshots.variables {
        add_scales(variable, Some(snapshots.steps))?;
        match parts {
            Some(parts) => virtual_datasets::create(file, variable, parts)?,
            None => drop(growing::create_snapshots(file, variable, filters)?),
        }
    }
    if let Some((variable, classes)) = schema::habitat(world).zip(classes) {
        add_scales(&variable, None)?;
        habitat::write(file, &variable, classes, filters)?;
    }
    parts.iter().try_for_each(|parts| virtual_datasets::write_catalogue(file, parts, filters))?;
    dimension_scales::attach(file, &labelled)
}
