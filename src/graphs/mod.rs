//! Where a run's graph comes from: a user's edges, or a generator and a seed.

mod generator;
mod models;

#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, OnceLock, Weak};

pub use self::generator::Generator;
use crate::geometry::{Adjacency, Geometry, Graph, NodeLabels};

#[derive(Debug, Clone)]
pub enum GraphSource {
    Given(Arc<Graph>),
    Drawn {
        generator: Generator,
        /// The seed of the graph, unless each run draws its own.
        seed: Option<u64>,
        /// This many runs with consecutive seeds share a graph, which is that of the first.
        sharers: u64,
    },
}

/// Gives each run the neighbours of its sites. Clones share what has been worked out.
#[derive(Debug, Clone, Default)]
pub struct Topology {
    /// It is None for a lattice, and for a graph in a file that has not been read.
    pub source: Option<GraphSource>,
    /// The neighbours, if they are the same for all runs.
    common: Arc<OnceLock<Adjacency>>,
    /// The latest graph that a run has drawn for itself and its seed, for as long as it is in use.
    latest: Arc<Mutex<(u64, Weak<Graph>)>>,
}

impl Topology {
    pub fn of(source: GraphSource) -> Self {
        Self { source: Some(source), ..Self::default() }
    }

    /// The seed from which the graph of the run with this `seed` is drawn, if it is drawn.
    pub fn graph_seed(&self, run_seed: u64) -> Option<u64> {
        let GraphSource::Drawn { seed, sharers, .. } = self.source.as_ref()? else { return None };
        Some(seed.unwrap_or(run_seed - run_seed % sharers))
    }

    /// The graph of the run with this `seed`, if there is one.
    pub fn graph(&self, seed: u64) -> Option<Arc<Graph>> {
        let (generator, is_common) = match self.source.as_ref()? {
            GraphSource::Given(graph) => return Some(Arc::clone(graph)),
            GraphSource::Drawn { generator, seed, .. } => (generator, seed.is_some()),
        };
        let seed = self.graph_seed(seed)?;
        let draw = || Arc::new(generator.draw(seed));
        if is_common {
            return self.common.get_or_init(|| Adjacency::of_graph(draw())).graph().cloned();
        }
        let mut latest = self.latest.lock().expect("no thread panics while it has the lock");
        let graph = latest.1.upgrade().filter(|_| latest.0 == seed).unwrap_or_else(draw);
        *latest = (seed, Arc::downgrade(&graph));
        Some(graph)
    }

    /// The labels of the nodes, which are the same in every run.
    pub fn labels(&self) -> Option<Arc<NodeLabels>> {
        Some(match self.source.as_ref()? {
            GraphSource::Given(graph) => Arc::clone(&graph.labels),
            GraphSource::Drawn { generator, .. } => NodeLabels::Indices(generator.nodes()).into(),
        })
    }

    /// The neighbours in the run with this `seed`, which has this `geometry`.
    pub fn adjacency(&self, geometry: Geometry, seed: u64) -> Adjacency {
        if geometry.graph.is_some() {
            return Adjacency::of_graph(self.graph(seed).expect("a run's graph has been read"));
        }
        self.common.get_or_init(|| Adjacency::of_lattice(geometry).with_table()).clone()
    }

    /// The most memory that a run takes to draw its graph and to hold it.
    pub fn bytes(&self) -> u64 {
        match &self.source {
            Some(GraphSource::Drawn { generator, .. }) => generator.bytes(),
            _ => 0,
        }
    }

    /// The most memory that it keeps between runs on a `geometry`.
    pub fn kept_bytes(&self, geometry: Geometry) -> usize {
        match &self.source {
            Some(GraphSource::Drawn { seed: Some(_), generator, .. }) => generator.bytes() as usize,
            Some(_) => 0,
            None => geometry.cells().saturating_mul(4 * geometry.directions()).min(1 << 19),
        }
    }
}
