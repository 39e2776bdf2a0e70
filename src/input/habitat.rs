//! Reads a habitat, which gives each cell a class. It comes from a user's file in any format that a
//! start may have, or from a run file.

use std::sync::Arc;

use super::formats::Legend;
use super::init::{Init, Role, WorldFile, scatter};
use crate::error::{Result, refuse};
use crate::geometry::NodeLabels;
use crate::geometry::{Region, Size};
use crate::kinetics::Ensemble;
use crate::parallel::Comm;
#[cfg(feature = "hdf5")]
use crate::settings::Settings;

use crate::text;
use crate::world::{HabitatRows, Model, species};

pub struct Habitat {
    file: Init,
    pub size: Size,
    /// The highest class in the file. Classes count from 1.
    pub classes: usize,
    /// The number of cells with no data.
    pub gaps: usize,
}

impl Habitat {
    /// Reads the file `name`, or the `bytes` that stand in for it. Refuses a cell without a class,
    /// and a file that does not have the given `checksum`. On a graph, the `nodes` are its cells.
    ///
    /// # Collective
    pub fn read(
        name: &str,
        bytes: Option<Arc<[u8]>>,
        nodes: Option<Arc<NodeLabels>>,
        checksum: Option<&str>,
        comm: &Comm,
    ) -> Result<Self> {
        let is_of_graph = nodes.is_some();
        let source = WorldFile {
            nodes,
            name: name.to_owned(),
            bytes,
            role: Role::Habitat,
            legend: Legend::for_habitat(),
            step: None,
        };
        let file = Init::read_contents(source, comm)?;
        let (counts, size) = (&file.contents.counts, file.contents.size());
        let gaps = file.contents.gaps;
        if gaps == size.cells() {
            refuse!(
                "{name} has no data in any cell; give some cells a class from 1 to {}",
                species::MOST
            );
        }
        if gaps > 0 && is_of_graph {
            refuse!(
                "{name} has {} with no data; give each a class, or take it out of `graph`",
                text::counted(gaps as u64, "node")
            );
        }
        if let Some([row, column]) = file.contents.first_empty {
            refuse!(
                "{name} has {} with no class, the first in row {row}, column {column} of its {size}; give \
                 each a number from 1 to {} (in a picture, that grey level or a species' colour), \
                 write NA where there is no site, delete blank rows and columns, and if the classes are numbered from 0, add 1 to all",
                text::counted((size.cells() - gaps) as u64 - counts.iter().sum::<u64>(), "cell"),
                species::MOST
            );
        }
        file.check_checksum(checksum)?;
        let classes = counts.iter().rposition(|&count| count > 0).map_or(1, |index| index + 1);
        Ok(Self { file, size, classes, gaps })
    }

    /// Reads the habitat of the run file `name`, if its `config` names one. If the stored copy is
    /// damaged, the original file is read instead.
    ///
    /// # Collective
    #[cfg(feature = "hdf5")]
    pub fn of_run(
        name: &str,
        config: &Settings,
        nodes: Option<Arc<NodeLabels>>,
        comm: &Comm,
    ) -> Result<Option<Self>> {
        let Some(original) = config.text("habitat") else { return Ok(None) };
        let checksum = config.text("habitat-checksum");
        super::stored_or_original(name, &original, "habitat", comm, |name| {
            Self::read(name, None, nodes.clone(), checksum.as_deref(), comm)
        })
    }

    /// Gives each rank's `model` the classes of the cells that it owns.
    ///
    /// # Collective
    pub fn scatter(&self, model: &mut dyn Model, comm: &Comm) -> Result<()> {
        let owned = model.snapshot().cells().region();
        comm.agree(scatter::cells(&self.file, owned, comm, |band, classes| {
            model.place_habitat(band, classes)
        }))
    }

    /// Gives the whole habitat to an `ensemble`, which lives on one rank.
    pub fn give_to(&self, ensemble: &mut dyn Ensemble) -> Result<()> {
        scatter::cells(&self.file, Region::whole(self.size), &Comm::single(), |band, classes| {
            ensemble.place_habitat(band, classes)
        })
    }

    pub fn name(&self) -> &str {
        self.file.name()
    }

    pub fn checksum(&self) -> &str {
        &self.file.contents.checksum
    }

    /// The reader's guesses about the file, for the user.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.file.notes()
    }
}

impl HabitatRows for Habitat {
    fn read_rows(&self, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.file.read(self.size.width, visit)
    }
}
