//! Recognises a starting file's format by its first bytes, and calls the reader for it.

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

/// What a file is read for.
#[derive(Clone, Copy)]
pub enum Role {
    /// The start of a lattice.
    Lattice,
    /// The classes of a lattice's cells. A run file gives its habitat, if it has one.
    Habitat,
    /// The start of bots, in a world of this size unless the file is a run file.
    Bots(Extent),
}

/// A file of cells or bots, and how to read it.
pub struct WorldFile {
    pub name: String,
    /// The file's contents, if they are in memory. The name is then only for messages.
    pub bytes: Option<Arc<[u8]>>,
    pub role: Role,
    pub legend: Legend,
    /// The snapshot to take from a run file. `None` is the last.
    pub step: Option<u64>,
}

/// What a reader has learnt of a file, apart from its rows.
#[derive(Default)]
pub struct FileInfo {
    pub step: Option<u64>,
    /// The size of the world, if the file holds bots.
    pub extent: Option<Extent>,
    pub notes: Vec<String>,
}

impl WorldFile {
    /// Visits a lattice's rows, or the bots' records.
    pub fn read(&self, visit: Visit) -> Result<FileInfo> {
        match &self.bytes {
            Some(bytes) => self.read_from(Cursor::new(&**bytes), visit),
            None => self.read_from(self.open()?, visit),
        }
    }

    fn read_from(&self, mut file: impl BufRead + Seek, visit: Visit) -> Result<FileInfo> {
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
        let notes = match self.role {
            _ if self.step.is_some() => {
                Err("it is not a run file, so leave `init-step` out".into())
            }
            Role::Bots(_) if is_png || is_npy => {
                Err("bots start from a CSV of x, y and species, or from a run file".to_owned())
            }
            Role::Bots(extent) => bots::read(file, legend, extent, visit),
            _ if is_png => png::read(file, legend, visit),
            _ if is_npy => npy::read(file, legend, visit),
            _ => text::read(file, legend, visit).map_err(|cause| match &*cause {
                NOT_TEXT => format!("{cause}, PNG or .npy"),
                _ => cause,
            }),
        };
        let extent = if let Role::Bots(extent) = self.role { Some(extent) } else { None };
        Ok(FileInfo { step: None, extent, notes: notes.map_err(refusal)? })
    }

    /// The setting that names this file, for messages.
    pub fn key(&self) -> &'static str {
        if matches!(self.role, Role::Habitat) { "habitat" } else { "init" }
    }

    fn open(&self) -> Result<BufReader<File>> {
        let (name, key, is_start) = (&self.name, self.key(), !matches!(self.role, Role::Habitat));
        // Opening a pipe could wait for ever, and it could not be read twice.
        let open =
            |metadata: fs::Metadata| metadata.is_file().then(|| File::open(name)).transpose();
        match fs::metadata(name).and_then(open) {
            Ok(Some(file)) => Ok(BufReader::with_capacity(1 << 16, file)),
            Ok(None) => {
                refuse!("{name} is a folder, a pipe or a device; give `{key}` a plain file")
            }
            Err(_) if is_start && values::choice::<Pattern>(name.as_str().into()).is_ok() => {
                refuse!("{name} is not a file; for the built-in start, write `start` {name}")
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                refuse!("{name} does not exist; check the name and the folder")
            }
            Err(error) => Err(self.unreadable(&error)),
        }
    }

    /// The error for a failed read. The failure is recorded too, so that a resume does not take a
    /// run file for damaged.
    fn unreadable(&self, error: &std::io::Error) -> Error {
        #[cfg(feature = "hdf5")]
        crate::store::system_failure::note(self.name.as_ref(), error);
        Error::input(format!("{}: {}", self.name, input::unreadable(error)))
    }

    #[cfg(not(feature = "hdf5"))]
    fn read_run_file(&self, _: Visit) -> Result<FileInfo> {
        refuse!(
            "{0} is an HDF5 file; give an array of it instead, such as rps_hpc.open({0:?}).cells[-1]",
            self.name
        )
    }

    /// The bytes of a row that are species: all of a lattice's row, or the last of a bot's record.
    pub fn species_in<'a>(&self, row: &'a [u8]) -> &'a [u8] {
        if let Role::Bots(_) = self.role { &row[BotRow::BYTES - 1..] } else { row }
    }
}
