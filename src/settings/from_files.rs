//! What a model must know of the files that its settings name.

use std::sync::Arc;

use crate::geometry::Graph;

#[derive(Debug, Clone, Default)]
pub struct FromFiles {
    /// The highest class of the habitat, if there is one.
    pub classes: Option<usize>,
    /// Whether the world starts from a file.
    pub has_start: bool,
    /// The number of sites, if a file decides it: the nodes of a graph, or the cells that have data.
    pub sites: Option<usize>,
    /// The graph of a file. It is missing if a stored run is only being looked at.
    pub graph: Option<Arc<Graph>>,
}
