//! Recognises a starting file's format by its first bytes, and calls the reader for it.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result, refuse};
use crate::geometry::{Extent, NodeLabels};
use crate::input;
use crate::input::NOT_TEXT;
use crate::input::formats::bots::BotRow;
use crate::input::formats::{Legend, Visit, bots, foreign, npy, png, text};
use crate::input::graph::node_values;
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
    /// The nodes, if the file has a value for each node of a graph.
    pub nodes: Option<Arc<NodeLabels>>,
    /// The snapshot to take from a run file. `None` is the last.
    pub step: Option<u64>,
}

/// What a reader has learnt of a file, apart from its rows.
#[derive(Default)]
pub struct FileInfo {
    pub step: Option<u64>,
    /// The size of the world, if the file holds bots.
    pub extent: Option<Extent>,
    /// The number of layers, if the file holds a cubic lattice.
    pub depth: Option<usize>,
    pub notes: Vec<String>,
    /// The labels of the nodes, if the file is a run on a graph.
    pub labels: Option<Arc<NodeLabels>>,
}

impl WorldFile {
    /// Visits a lattice's rows, or the bots' records. The values of a graph's nodes are one row.
    pub fn read(&self, visit: Visit) -> Result<FileInfo> {
        let Some(nodes) = self.nodes.as_ref().map(|labels| labels.count()) else {
            return self.read_rows(visit);
        };
        let (mut values, mut count) = (Vec::new(), 0);
        let found = self.read_rows(&mut |row| {
            count += row.len();
            values.extend_from_slice(if count <= nodes { row } else { &[] });
        })?;
        if count != nodes {
            let (name, values) = (&self.name, crate::text::counted(count as u64, "value"));
            refuse!(
                "{name} has {values} for {nodes} nodes; give one for each node, with # before a header that is a number"
            );
        }
        if let Some((stored, wanted)) =
            found.labels.as_ref().zip(self.nodes.as_ref()).filter(|(a, b)| a != b)
        {
            let by_label = std::collections::HashMap::<_, _>::from_iter(
                (0..nodes).map(|node| stored.text(node)).zip(values),
            );
            let value = |node| match by_label.get(&wanted.text(node)) {
                Some(&value) => Ok(value),
                None => refuse!(
                    "{0} has no node {1}; give `graph` the same nodes, or {0} itself",
                    self.name,
                    input::shown(&wanted.text(node))
                ),
            };
            values = (0..nodes).map(value).collect::<Result<_>>()?;
        }
        visit(&values);
        Ok(FileInfo { depth: None, ..found })
    }

    fn read_rows(&self, visit: Visit) -> Result<FileInfo> {
        match &self.bytes {
            Some(bytes) => self.read_from(Cursor::new(&**bytes), visit),
            None => self.read_from(self.open()?, visit),
        }
    }

    fn read_from(&self, mut file: impl BufRead + Seek, visit: Visit) -> Result<FileInfo> {
        let (name, legend) = (&self.name, &self.legend);
        let refusal = |cause: String| Error::input(format!("{name}: {cause}"));
        let beginning = file.fill_buf().map_err(|error| input::failed_read(name, &error))?;
        if let Some(cause) = foreign::refusal(beginning) {
            return Err(refusal(cause.to_owned()));
        }
        let [is_run, is_png, is_npy] = [HDF5_SIGNATURE, png::SIGNATURE, foreign::NPY_SIGNATURE]
            .map(|signature| beginning.starts_with(signature));
        if is_run {
            return self.read_run_file(visit);
        }
        let mut depth = None;
        let notes = match self.role {
            _ if self.step.is_some() => {
                Err("it is not a run file, so leave `init-step` out".into())
            }
            Role::Bots(_) if is_png || is_npy => {
                Err("bots start from a CSV of x, y and species, or from a run file".to_owned())
            }
            Role::Bots(extent) => bots::read(file, legend, extent, visit),
            _ if is_png => png::read(file, legend, visit),
            _ if is_npy => npy::read(file, legend, self.nodes.is_some(), visit).map(|layers| {
                depth = Some(layers);
                Vec::new()
            }),
            _ if self.nodes.is_some() => {
                node_values::read(file, self.nodes.as_deref().expect("it has nodes"), legend, visit)
            }
            _ => text::read(file, legend, visit).map_err(|cause| match &*cause {
                NOT_TEXT => format!("{cause}, PNG or .npy"),
                _ => cause,
            }),
        };
        let extent = if let Role::Bots(extent) = self.role { Some(extent) } else { None };
        Ok(FileInfo { extent, depth, notes: notes.map_err(refusal)?, ..FileInfo::default() })
    }

    /// The setting that names this file, for messages.
    pub fn key(&self) -> &'static str {
        if matches!(self.role, Role::Habitat) { "habitat" } else { "init" }
    }

    fn open(&self) -> Result<BufReader<File>> {
        let (name, is_start) = (&self.name, !matches!(self.role, Role::Habitat));
        if is_start
            && values::choice::<Pattern>(name.as_str().into()).is_ok()
            && !Path::new(name).exists()
        {
            refuse!("{name} is not a file; for the built-in start, write `start` {name}")
        }
        input::open_plain(name, self.key())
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
