//! Telling a starting file's format by its first bytes, and reading it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Cursor, ErrorKind, Seek};
use std::sync::Arc;

use crate::error::{Error, Result, refuse};
use crate::geometry::Extent;
use crate::input;
use crate::input::NOT_TEXT;
use crate::input::formats::bots::BotRow;
use crate::input::formats::{Legend, Visit, bots, foreign, npy, png, text};
use crate::settings::header::HDF5_SIGNATURE;
use crate::settings::values;
use crate::world::Pattern;

#[derive(Clone, Copy)]
pub enum Want {
    Cells,
    /// Cells as well, but of a run file its habitat, if it has one.
    Habitat,
    /// In a world of this size, unless the file has its own.
    Bots(Extent),
}

pub struct Source {
    pub name: String,
    /// If they are in memory, and the name is only for messages.
    pub bytes: Option<Arc<[u8]>>,
    pub want: Want,
    pub legend: Legend,
    /// Of a run file. By default, its last.
    pub step: Option<u64>,
}

#[derive(Default)]
pub struct Found {
    pub step: Option<u64>,
    pub extent: Option<Extent>,
    pub notes: Vec<String>,
}

impl Source {
    /// Visits a lattice's rows, or the bots' records.
    pub fn read(&self, visit: Visit) -> Result<Found> {
        match &self.bytes {
            Some(bytes) => self.read_from(Cursor::new(&**bytes), visit),
            None => self.read_from(self.open()?, visit),
        }
    }

    fn read_from(&self, mut file: impl BufRead + Seek, visit: Visit) -> Result<Found> {
        let (name, legend) = (&self.name, &self.legend);
        let refusal = |cause: String| Error::input(format!("{name}: {cause}"));
        let beginning = file.fill_buf().map_err(|error| self.unreadable(&error))?;
        if let Some(cause) = foreign::refusal(beginning) {
            return Err(refusal(cause.to_owned()));
        }
        let [is_run, is_png, is_npy] = [HDF5_SIGNATURE, png::SIGNATURE, npy::SIGNATURE]
            .map(|signature| beginning.starts_with(signature));
        if is_run {
            return self.read_run_file(visit);
        }
        let notes = match self.want {
            _ if self.step.is_some() => Err("it is no run file, so leave `init-step` out".into()),
            Want::Bots(_) if is_png || is_npy => {
                Err("bots start from a CSV of x, y and species, or from a run file".to_owned())
            }
            Want::Bots(extent) => bots::read(file, legend, extent, visit),
            _ if is_png => png::read(file, legend, visit),
            _ if is_npy => npy::read(file, legend, visit),
            _ => text::read(file, legend, visit).map_err(|cause| match &*cause {
                NOT_TEXT => format!("{cause}, PNG or .npy"),
                _ => cause,
            }),
        };
        let extent = if let Want::Bots(extent) = self.want { Some(extent) } else { None };
        Ok(Found { step: None, extent, notes: notes.map_err(refusal)? })
    }

    /// The setting that names this file, for messages.
    pub fn key(&self) -> &'static str {
        if matches!(self.want, Want::Habitat) { "habitat" } else { "init" }
    }

    fn open(&self) -> Result<BufReader<File>> {
        let (name, key, is_start) = (&self.name, self.key(), !matches!(self.want, Want::Habitat));
        // Opening a pipe could wait for ever, and it could not be read twice.
        let open = |own: fs::Metadata| own.is_file().then(|| File::open(name)).transpose();
        match fs::metadata(name).and_then(open) {
            Ok(Some(file)) => Ok(BufReader::with_capacity(1 << 16, file)),
            Ok(None) => {
                refuse!("{name} is a folder, a pipe or a device; give `{key}` a plain file")
            }
            Err(_) if is_start && values::choice::<Pattern>(name.as_str().into()).is_ok() => {
                refuse!("{name} is no file; for the built-in start, write `start` {name}")
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                refuse!("{name} does not exist; check the name and the folder")
            }
            Err(error) => Err(self.unreadable(&error)),
        }
    }

    /// It may be a run file, which a resume must then not take for damaged.
    fn unreadable(&self, error: &std::io::Error) -> Error {
        #[cfg(feature = "hdf5")]
        crate::store::system_failure::note(self.name.as_ref(), error);
        Error::input(format!("{}: {}", self.name, input::unreadable(error)))
    }

    #[cfg(not(feature = "hdf5"))]
    fn read_run_file(&self, _: Visit) -> Result<Found> {
        refuse!(
            "{0} is an HDF5 file; give an array of it instead, such as rps_hpc.open({0:?}).cells[-1]",
            self.name
        )
    }

    pub fn species_in<'a>(&self, row: &'a [u8]) -> &'a [u8] {
        if let Want::Bots(_) = self.want { &row[BotRow::BYTES - 1..] } else { row }
    }
}
