//! Reads a graph: from a user's list of edges, from a run file, or from Python.

mod edge_list;
pub(super) mod node_values;
mod rows;

#[cfg(test)]
mod tests;

use std::io::BufRead;
use std::sync::Arc;

use super::formats::foreign;
use crate::error::{Error, Result, refuse};
use crate::geometry::Graph;
use crate::graphs::Generator;
use crate::parallel::Comm;
use crate::settings::header::HDF5_SIGNATURE;
use crate::text;

pub struct GraphFile {
    pub name: String,
    pub graph: Arc<Graph>,
    pub checksum: String,
    notes: Vec<String>,
}

impl GraphFile {
    /// Reads the file `name` on the root, or the `bytes` that stand in for it, which are laid out as
    /// [`Graph::to_bytes`] does. Refuses a graph that does not have the `wanted` checksum.
    ///
    /// # Collective
    pub fn read(
        name: &str,
        bytes: Option<&[u8]>,
        wanted: Option<&str>,
        comm: &Comm,
    ) -> Result<Self> {
        let read = || bytes.map_or_else(|| from_file(name), from_bytes);
        let (graph, notes) = comm.agree(comm.is_root().then(read).transpose())?.unzip();
        let mut message =
            graph.as_ref().filter(|_| comm.size() > 1).map(Graph::to_bytes).unwrap_or_default();
        comm.broadcast_bytes(0, &mut message);
        let graph = graph.map_or_else(|| Ok(from_bytes(&message)?.0), Ok::<_, Error>)?;
        let checksum = graph.checksum();
        if let Some(wanted) = wanted.filter(|wanted| !wanted.eq_ignore_ascii_case(&checksum)) {
            refuse!(
                "{name} has changed: its checksum is {checksum}, not {}; restore it, or give `graph` \
                 {name} to take it as it is",
                wanted.escape_debug()
            );
        }
        Ok(Self {
            name: name.to_owned(),
            graph: graph.into(),
            checksum,
            notes: notes.unwrap_or_default(),
        })
    }

    /// Reads the graph of the run file `name`, if its `header` has one from a file. If the stored
    /// copy is damaged, the original file is read instead.
    ///
    /// # Collective
    #[cfg(feature = "hdf5")]
    pub fn of_run(
        name: &str,
        header: &crate::settings::Header,
        comm: &Comm,
    ) -> Result<Option<Self>> {
        let config = crate::settings::Settings(header.settings());
        let Some((original, checksum)) = config.text("graph").zip(config.text("graph-checksum"))
        else {
            return Ok(None);
        };
        super::stored_or_original(name, &original, "graph", comm, |name| {
            Self::read(name, None, Some(&checksum), comm)
        })
    }

    /// What the reader has left out or guessed, for the user.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.notes.iter().map(|note| format!("note: {}: {note}", self.name))
    }
}

fn from_bytes(bytes: &[u8]) -> Result<(Graph, Vec<String>)> {
    let parts = Graph::parts_of(bytes).ok_or_else(|| "it is no graph".to_owned());
    let graph = parts.and_then(|(labels, edges)| edge_list::graph_of(labels, edges));
    graph.map_err(|cause| Error::input(format!("`graph`: {cause}")))
}

fn from_file(name: &str) -> Result<(Graph, Vec<String>)> {
    let refusal = |cause: String| Error::input(format!("{name}: {cause}"));
    let may_be_generator = name.contains(':') || !name.contains(['.', '/']);
    if may_be_generator && !std::path::Path::new(name).exists() {
        refuse!(
            "{name} does not exist; give `graph` a file of edges, or one of {}",
            Generator::usages()
        );
    }
    let mut file = super::open_plain(name, "graph")?;
    let length = file.get_ref().metadata().map_or(0, |metadata| metadata.len());
    let beginning = file.fill_buf().map_err(|error| super::failed_read(name, &error))?;
    if beginning.starts_with(HDF5_SIGNATURE) {
        return from_run_file(name).map(|graph| (graph, Vec::new()));
    }
    if let Some(cause) = foreign::graph_refusal(beginning) {
        return Err(refusal(cause));
    }
    if length > edge_list::MOST_BYTES {
        return Err(refusal(format!(
            "it is over the limit of {}",
            text::bytes(edge_list::MOST_BYTES)
        )));
    }
    edge_list::read(file).map_err(refusal)
}

#[cfg(feature = "hdf5")]
fn from_run_file(name: &str) -> Result<Graph> {
    crate::store::read_graph(name)?
        .ok_or_else(|| Error::input(format!("{name} has no graph; give `graph` a list of edges")))
}

#[cfg(not(feature = "hdf5"))]
fn from_run_file(name: &str) -> Result<Graph> {
    refuse!(
        "{name} is an HDF5 file; give the run itself instead, as in graph=rps_hpc.open({name:?})"
    )
}
