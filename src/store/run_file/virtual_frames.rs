//! How a run file shows snapshots that lie in parts: as virtual datasets, beside a catalogue.
//!
//! Those datasets are for other programs. Asking for their shape opens every part, and a missing
//! one reads as the fill value without an error, so this program goes by the catalogue alone.

use hdf5::dataset::Layout;
use hdf5::{Datatype, File, Result};

use super::filters::Filters;
use super::raw::{self, Mapping};
use super::series;
use crate::store::chunks::{Element, Frame};
use crate::store::parts::Catalogue;

const CATALOGUE: &str = "parts/catalogue";
const LARGEST_CATALOGUE: usize = 100_000_000;

pub fn create(file: &File, frame: &Frame, catalogue: &Catalogue) -> Result<()> {
    let mut mappings = Vec::new();
    for (span, snapshots) in catalogue.spans(0) {
        for (name, band) in span.set.files.iter().zip(&span.set.bands) {
            mappings.extend(band.iter().map(|block| {
                let ranges = frame.axes.iter().zip([&block.rows, &block.columns]);
                let ranges = ranges.map(|(axis, own)| {
                    own.start * axis.chunk..axis.length.min(own.end * axis.chunk)
                });
                Mapping {
                    // HDF5 takes the name for a pattern.
                    file: name.replace('%', "%%"),
                    firsts: [span.first, snapshots.start],
                    count: span.count,
                    ranges: ranges.collect(),
                }
            }));
        }
    }
    // No state has these values.
    let fill = if frame.element == Element::Real { f64::NAN } else { 255.0 };
    let element = Datatype::from_descriptor(&series::element_type(frame))?;
    raw::create_virtual(file, frame.name, &element, &frame.shape(), fill, &mappings)
}

/// In a group, which readers of netCDF pass over.
pub fn write_catalogue(file: &File, catalogue: &Catalogue, filters: Filters) -> Result<()> {
    let json = serde_json::to_vec(catalogue).map_err(|error| error.to_string())?;
    let builder = file.new_dataset_builder().with_data(&json).chunk(json.len());
    builder.set_filters(&filters.compressed()).create(CATALOGUE).map(drop)
}

/// A copy by another program may have the snapshots themselves, beside a catalogue that no longer counts.
pub fn are_in(file: &File) -> bool {
    let is_virtual =
        |name: &&str| file.dataset(name).is_ok_and(|own| own.layout() == Layout::Virtual);
    file.link_exists("parts") && ["cells", "position"].iter().any(is_virtual)
}

pub fn read_catalogue(file: &File) -> Option<Catalogue> {
    let dataset = file.dataset(CATALOGUE).ok().filter(|own| own.size() <= LARGEST_CATALOGUE)?;
    let catalogue: Catalogue = serde_json::from_slice(&dataset.read_raw().ok()?).ok()?;
    let is_whole = catalogue.spans.iter().all(|own| own.set.files.len() == own.set.bands.len());
    (is_whole && catalogue.spans.last()?.count.is_none()).then_some(catalogue)
}
