//! How a run file shows snapshots that lie in parts: as virtual datasets, beside a catalogue.
//!
//! The virtual datasets are for other programs. Asking for their shape opens every part, and a
//! missing part reads as the fill value without an error, so this program uses the catalogue alone.

use hdf5::dataset::Layout;
use hdf5::{Datatype, File, Result};

use super::filters::Filters;
use super::growing;
use super::raw::{self, Mapping};
use crate::schema::{self, Element, Variable};
use crate::store::parts::Catalogue;

/// The catalogue is in a group of its own, because readers of netCDF pass over groups.
const GROUP: &str = "parts";
const CATALOGUE: &str = "parts/catalogue";
const MOST_CATALOGUE_BYTES: usize = 100_000_000;

/// Creates the virtual dataset of a `variable`, with a mapping for each block of chunks in each part.
pub fn create(file: &File, variable: &Variable, catalogue: &Catalogue) -> Result<()> {
    let mut mappings = Vec::new();
    for (span, snapshots) in catalogue.spans(0) {
        for (name, band) in span.set.files.iter().zip(&span.set.bands) {
            mappings.extend(band.iter().map(|block| {
                let axes = variable.dimensions.iter().zip(block.ranges());
                let ranges = axes.map(|(along, chunks)| {
                    chunks.start * along.chunk..along.length.min(chunks.end * along.chunk)
                });
                Mapping {
                    // HDF5 reads the name as a printf pattern.
                    file: name.replace('%', "%%"),
                    first_in_source: span.first,
                    first_in_target: snapshots.start,
                    count: span.count,
                    ranges: ranges.collect(),
                }
            }));
        }
    }
    // No snapshot has these values, so a reader can tell that a part is missing.
    let fill = if variable.element == Element::F64 { f64::NAN } else { 255.0 };
    let element = Datatype::from_descriptor(&growing::element_type(variable))?;
    raw::create_virtual(file, &variable.name, &element, &variable.shape(), fill, &mappings)
}

pub fn write_catalogue(file: &File, catalogue: &Catalogue, filters: Filters) -> Result<()> {
    let json = serde_json::to_vec(catalogue).map_err(|error| error.to_string())?;
    let builder = file.new_dataset_builder().with_data(&json).chunk(json.len());
    builder.set_filters(&filters.compressed()).create(CATALOGUE).map(drop)
}

/// Whether the snapshots of this `file` are virtual datasets. A copy that another program has made
/// may hold the snapshots themselves, beside a catalogue that no longer applies.
pub fn are_in(file: &File) -> bool {
    let is_virtual = |world| {
        let dataset = file.dataset(&schema::snapshots(world).variables[0].name);
        dataset.is_ok_and(|dataset| dataset.layout() == Layout::Virtual)
    };
    file.link_exists(GROUP) && schema::example_worlds().into_iter().any(is_virtual)
}

/// Returns `None` if the catalogue cannot be read, or is not consistent.
pub fn read_catalogue(file: &File) -> Option<Catalogue> {
    let dataset =
        file.dataset(CATALOGUE).ok().filter(|json| json.size() <= MOST_CATALOGUE_BYTES)?;
    let catalogue: Catalogue = serde_json::from_slice(&dataset.read_raw().ok()?).ok()?;
    let is_whole = catalogue.spans.iter().all(|span| span.set.files.len() == span.set.bands.len());
    (is_whole && catalogue.spans.last()?.count.is_none()).then_some(catalogue)
}
