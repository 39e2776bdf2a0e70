//! Telling a starting file's format by its first bytes, and reading it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind};

use crate::error::{Error, Result, refuse};
use crate::input::NOT_TEXT;
use crate::input::formats::bots::BotRow;
use crate::input::formats::{Legend, Visit, bots, npy, png, text};
use crate::settings::values;
use crate::store::StoredRun;
use crate::world::{Extent, Pattern, Rectangle, Species, World, species};
use crate::{input, store};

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
        let (name, legend) = (&self.name, &self.legend);
        let refusal = |cause: String| Error::Input(format!("{name}: {cause}"));
        let mut file = self.open()?;
        let beginning = file.fill_buf().map_err(|error| refusal(input::unreadable(&error)))?;
        let [is_run, is_png, is_npy, is_zip] =
            [store::HDF5_SIGNATURE, png::SIGNATURE, npy::SIGNATURE, b"PK\x03\x04"]
                .map(|signature| beginning.starts_with(signature));
        if is_run {
            if matches!(self.want, Want::Habitat) && store::read_habitat(name, visit)? {
                return Ok(Found::default());
            }
            let mut found = self.read_snapshot(visit)?;
            if matches!(self.want, Want::Habitat) {
                found.notes = vec![
                    "it has no habitat, so the species of its last snapshot are the classes"
                        .to_owned(),
                ];
            }
            return Ok(found);
        }
        let notes = match self.want {
            _ if self.step.is_some() => Err("it is no run file, so leave `init-step` out".into()),
            _ if is_zip => {
                Err("it is a workbook or an archive; save the one table as CSV or .npy".to_owned())
            }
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

    fn open(&self) -> Result<BufReader<File>> {
        let (name, is_start) = (&self.name, !matches!(self.want, Want::Habitat));
        let key = if is_start { "init" } else { "habitat" };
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
            Err(error) => refuse!("{name}: {}", input::unreadable(&error)),
        }
    }

    fn read_snapshot(&self, visit: Visit) -> Result<Found> {
        let (name, stored) = (&self.name, StoredRun::open(&self.name)?);
        let snapshot = stored.snapshot_at(self.step)?;
        let step = Some(stored.snapshot_steps[snapshot]);
        let mut found = Found { step, ..Found::default() };
        let numbers = self.renumbering(&stored.species, &mut found.notes)?;
        let mut cells = Vec::new();
        match (self.want, stored.world) {
            (Want::Cells | Want::Habitat, World::Lattice { .. }) => {
                stored.read_lines(snapshot, |row| {
                    cells.clear();
                    cells.extend(row.iter().map(|&cell| numbers[usize::from(cell)]));
                    visit(&cells);
                    Ok::<(), Error>(())
                })?
            }
            (Want::Bots(_), World::Bots { extent, .. }) => {
                found.extent = Some(extent);
                stored.read_bots(snapshot, |bot| {
                    if !Rectangle::whole(extent).contains(bot.position) {
                        refuse!("{name} has a bot outside its {extent} world");
                    }
                    let species = numbers[usize::from(bot.species)];
                    let row = BotRow::new(bot.position, Some(bot.heading), species);
                    visit(row.bytes().as_flattened());
                    Ok(())
                })?
            }
            (Want::Cells | Want::Habitat, _) => {
                refuse!("{name} is a run of bots, which cannot start a lattice")
            }
            (Want::Bots(_), _) => refuse!("{name} is a run on a lattice, which cannot start bots"),
        }
        Ok(found)
    }

    /// This run's value for each of a run file's: by name if it has them all, or else the same.
    fn renumbering(&self, theirs: &[Species], notes: &mut Vec<String>) -> Result<Vec<u8>> {
        let (ours, count) = (&self.legend.species, theirs.len());
        if count > ours.len() {
            refuse!(
                "{} has {count} species, and this run has {}; play the ecology with `species` \
                 {count} or its `dominance`, or rules with as many `names`",
                self.name,
                ours.len()
            );
        }
        let namesake = |their: &Species| {
            ours.iter().position(|own| species::is_same_name(&own.name, &their.name))
        };
        let places = theirs.iter().map(namesake).collect::<Option<Vec<_>>>().unwrap_or_else(|| {
            let note = "its species have other names than this run's, and are taken in order";
            notes.push(note.to_owned());
            (0..count).collect()
        });
        Ok([0].into_iter().chain(places.into_iter().map(|place| place as u8 + 1)).collect())
    }

    pub fn species_in<'a>(&self, row: &'a [u8]) -> &'a [u8] {
        if let Want::Bots(_) = self.want { &row[BotRow::BYTES - 1..] } else { row }
    }
}
