//! Reads a habitat, which gives each cell a class. It comes from a user's file in any format that a
//! start may have, or from a run file.

use std::sync::Arc;

use super::formats::Legend;
use super::init::{Init, Role, WorldFile, scatter};
use crate::error::{Result, refuse};
use crate::geometry::{Region, Size};
use crate::kinetics::Ensemble;
use crate::parallel::Comm;
#[cfg(feature = "hdf5")]
use crate::settings::Settings;
use crate::settings::{HabitatSettings, InitSettings};
use crate::text;
use crate::world::{HabitatRows, Model, species};

pub struct Habitat {
    file: Init,
    pub size: Size,
    /// The highest class in the file. Classes count from 1.
    pub classes: usize,
}

impl Habitat {
    /// Reads the file `name`, or the `bytes` that stand in for it. Refuses a cell without a class,
    /// and a file that does not have the given `checksum`.
    ///
    /// # Collective
    pub fn read(
        name: &str,
        bytes: Option<Arc<[u8]>>,
        checksum: Option<&str>,
        comm: &Comm,
    ) -> Result<Self> {
        let source = WorldFile {
            name: name.to_owned(),
            bytes,
            role: Role::Habitat,
            legend: Legend::for_habitat(),
            step: None,
        };
        let file = Init::read_contents(source, comm)?;
        let (counts, size) = (&file.contents.counts, file.contents.size());
        if let Some((count, [row, column])) = file.contents.no_data {
            refuse!(
                "{name} has {} with no data (NODATA_value, NA or NaN), the first in row {row}, column \
                 {column} of its {size}; every cell needs a class, so give those cells a separate class, \
                 or crop the map",
                text::counted(count, "cell")
            );
        }
        if let Some([row, column]) = file.contents.first_empty {
            refuse!(
                "{name} has {} with no class, the first in row {row}, column {column} of its {size}; give \
                 each a number from 1 to {} (in a picture, that grey level or a species' colour), \
                 delete blank rows and columns, and if the classes are numbered from 0, add 1 to all",
                text::counted(size.cells() as u64 - counts.iter().sum::<u64>(), "cell"),
                species::MOST
            );
        }
        file.check_checksum(checksum)?;
        let classes = counts.iter().rposition(|&count| count > 0).map_or(1, |index| index + 1);
        Ok(Self { file, size, classes })
    }

    /// Reads the habitat of the run file `name`, if its `config` names one. If the stored copy is
    /// damaged, the original file is read instead.
    ///
    /// # Collective
    #[cfg(feature = "hdf5")]
    pub fn of_run(name: &str, config: &Settings, comm: &Comm) -> Result<Option<Self>> {
        let HabitatSettings { habitat, habitat_checksum } = config.fill()?;
        let Some(original) = habitat else { return Ok(None) };
        let read = |name| Self::read(name, None, habitat_checksum.as_deref(), comm);
        let stored = read(name);
        comm.on_root(crate::store::system_failure::check)
            .map_err(|failure| failure.refusal(name))?;
        let Ok(habitat) = stored.or_else(|_| read(&original)) else {
            let original = text::printable(&original);
            refuse!(
                "the habitat in {name} cannot be read; put {original} back as it was, and resume again"
            )
        };
        Ok(Some(habitat))
    }

    /// Whether the habitat was read from the file `name`.
    pub fn is_from(&self, name: &str) -> bool {
        self.file.name() == name
    }

    /// Gives each rank's `model` the classes of the cells that it owns.
    ///
    /// # Collective
    pub fn scatter(&self, model: &mut dyn Model, comm: &Comm) -> Result<()> {
        let owned = model.snapshot().cells().region();
        comm.agree(scatter::cells(&self.file, owned, comm, |band, classes| {
            model.place_habitat(band.x, band.y, band.size.view(classes))
        }))
    }

    /// Gives the whole habitat to an `ensemble`, which lives on one rank.
    pub fn give_to(&self, ensemble: &mut dyn Ensemble) -> Result<()> {
        scatter::cells(&self.file, Region::whole(self.size), &Comm::single(), |band, classes| {
            ensemble.place_habitat(band.x, band.y, band.size.view(classes))
        })
    }

    /// The file's name and checksum, as a run file stores them.
    pub fn settings(&self) -> HabitatSettings {
        let InitSettings { init, init_checksum, .. } = self.file.settings();
        HabitatSettings { habitat: init, habitat_checksum: init_checksum }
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
