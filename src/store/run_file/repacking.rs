//! Detecting what `h5repack`, `xarray` or another program has changed in copying a run file.

use hdf5::filters::Filter;
use hdf5::types::VarLenUnicode;
use hdf5::{Dataset, File};
use serde::{Deserialize, Serialize};

use super::{filters, growing};
use crate::error::{Result, refuse};
use crate::schema::attributes::{CONFIG, STATUS};
use crate::schema::{self, Element, Variable};
use crate::settings::header::FORMAT_VERSION;

/// The superblock version of HDF5 1.8. An earlier one goes with headers that have no checksums,
/// and a later one keeps readers out of a file that is being written or was killed.
const OUR_SUPERBLOCK: u8 = 2;

/// The changes to a file that decide whether it can be read, resumed, or added to in place.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Repacking {
    /// Whether the superblock, or an attribute that a run changes, is not as a run writes it.
    pub has_other_header: bool,
    /// The number of a filter that this HDF5 lacks.
    missing_filter: Option<i32>,
    /// Whether the bots' positions or headings may have lost digits.
    may_be_lossy: bool,
}

impl Repacking {
    pub fn of(file: &File, superblock_version: u8) -> Self {
        // Every run of a world of some kind has these datasets.
        let timelines = schema::example_worlds().map(schema::snapshots).into_iter();
        let mut variables = Vec::new();
        for timeline in timelines.chain(schema::series(FORMAT_VERSION, &[], None)) {
            variables.push(growing::list_of_steps(timeline.steps));
            variables.extend(timeline.variables);
        }
        let open = |variable: &Variable| file.dataset(&variable.name).ok();
        let reals = variables.iter().filter(|variable| variable.element == Element::F64);
        let filters_of = |dataset: &Dataset| filters::of(dataset).unwrap_or_default();
        let keeps_bits = |filter: &Filter| {
            matches!(
                filter,
                Filter::Deflate(_) | Filter::Shuffle | Filter::Fletcher32 | Filter::SZip(..)
            )
        };
        let mut in_use = variables.iter().filter_map(open).flat_map(|dataset| filters_of(&dataset));
        let mut texts = [STATUS, CONFIG].into_iter().filter_map(|name| file.attr(name).ok());
        let has_netcdf_texts = texts.any(|text| {
            !text.is_scalar() || !text.dtype().is_ok_and(|found| found.is::<VarLenUnicode>())
        });
        Self {
            has_other_header: superblock_version != OUR_SUPERBLOCK || has_netcdf_texts,
            missing_filter: in_use
                .find(|filter| !filter.decode_enabled())
                .map(|filter| filter.id()),
            may_be_lossy: reals.filter_map(open).any(|dataset| {
                dataset.dtype().is_ok_and(|found| found.size() < size_of::<f64>())
                    || !filters_of(&dataset).iter().all(keeps_bits)
            }),
        }
    }

    pub fn check_readable(&self, name: &str) -> Result<()> {
        if let Some(number) = self.missing_filter {
            refuse!(
                "{name} was repacked with filter {number}, which this HDF5 lacks; use the original, \
                 or save it again with gzip or no compression"
            );
        }
        Ok(())
    }

    pub fn check_resumable(&self, name: &str) -> Result<()> {
        self.check_readable(name)?;
        if self.may_be_lossy {
            refuse!(
                "{name} was repacked with a filter or a type that may lose digits, so its run could \
                 not continue with the same bits; resume the original"
            );
        }
        Ok(())
    }
}
