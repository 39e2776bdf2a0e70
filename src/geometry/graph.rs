//! An undirected graph without loops or repeated edges, in compressed sparse rows.

use std::fmt;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

pub const MOST_NODES: usize = 100_000_000;
pub const MOST_EDGES: usize = 500_000_000;

/// The numbers of two nodes.
pub type Edge = [u32; 2];

/// The numbers of neighbours that the nodes of a graph have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Degrees {
    pub least: usize,
    pub most: usize,
    /// The mean, rounded up.
    pub mean: usize,
    /// Whether they are those of the graph itself, and not an estimate.
    pub are_known: bool,
}

/// What a user calls the nodes.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum NodeLabels {
    /// The nodes' own numbers, from 0 to one less than this count.
    Indices(usize),
    /// Whole numbers, in ascending order.
    Numbers(Vec<i64>),
    Words(Vec<String>),
}

impl NodeLabels {
    /// The labels for whole `numbers` in ascending order.
    pub fn of_numbers(numbers: Vec<i64>) -> Self {
        match numbers.iter().copied().eq(0..numbers.len() as i64) {
            true => Self::Indices(numbers.len()),
            false => Self::Numbers(numbers),
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Indices(count) => *count,
            Self::Numbers(numbers) => numbers.len(),
            Self::Words(words) => words.len(),
        }
    }

    pub fn text(&self, node: usize) -> String {
        match self {
            Self::Indices(_) => node.to_string(),
            Self::Numbers(numbers) => numbers[node].to_string(),
            Self::Words(words) => words[node].clone(),
        }
    }

    /// The labels as numbers, unless they are words.
    pub fn numbers(&self) -> Option<Vec<i64>> {
        match self {
            Self::Indices(count) => Some((0..*count as i64).collect()),
            Self::Numbers(numbers) => Some(numbers.clone()),
            Self::Words(_) => None,
        }
    }
}

#[derive(PartialEq)]
pub struct Graph {
    /// Where each node's neighbours begin, and then twice where the last end. So the number after
    /// the last node, which stands for a wall, has no neighbours.
    starts: Vec<u32>,
    /// The neighbours of each node in turn, in ascending order.
    neighbours: Vec<u32>,
    pub labels: Arc<NodeLabels>,
    pub degrees: Degrees,
}

impl Graph {
    /// The graph of these `edges`, in any order and direction. Loops and repeats are left out. There
    /// must be a node, and no more than [`MOST_EDGES`] edges.
    pub fn new(labels: NodeLabels, mut edges: Vec<Edge>) -> Self {
        edges.retain(|[a, b]| a != b);
        edges.iter_mut().for_each(|edge| edge.sort_unstable());
        edges.sort_unstable_by_key(|&[a, b]| u64::from(a) << 32 | u64::from(b));
        edges.dedup();
        let nodes = labels.count();
        let mut starts = vec![0; nodes + 2];
        edges.as_flattened().iter().for_each(|&node| starts[node as usize] += 1);
        let each = starts[..nodes].iter().map(|&degree| degree as usize);
        let degrees = Degrees {
            least: each.clone().min().unwrap_or(0),
            most: each.max().unwrap_or(0),
            mean: (2 * edges.len()).div_ceil(nodes),
            are_known: true,
        };
        // Each list is filled from its end, which leaves it sorted and its start in place.
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut neighbours = vec![0; 2 * edges.len()];
        for &[a, b] in edges.iter().rev() {
            for (node, neighbour) in [(a, b), (b, a)] {
                starts[node as usize] -= 1;
                neighbours[starts[node as usize] as usize] = neighbour;
            }
        }
        Self { starts, neighbours, labels: labels.into(), degrees }
    }

    /// Like [`Graph::new`], for numbers that come from a file. It gives None unless they are valid.
    pub fn checked(labels: NodeLabels, edges: Vec<Edge>) -> Option<Self> {
        let is_valid = (1..=MOST_NODES).contains(&labels.count())
            && edges.len() <= MOST_EDGES
            && edges.as_flattened().iter().all(|&node| (node as usize) < labels.count());
        is_valid.then(|| Self::new(labels, edges))
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 2
    }

    pub fn edge_count(&self) -> usize {
        self.neighbours.len() / 2
    }

    #[inline(always)]
    pub fn neighbours(&self, node: usize) -> &[u32] {
        // On a regular graph this saves a read that seldom finds the cache.
        if let Degrees { least, most, .. } = self.degrees
            && least == most
        {
            return self.neighbours.get(node * most..(node + 1) * most).unwrap_or_default();
        }
        &self.neighbours[self.starts[node] as usize..self.starts[node + 1] as usize]
    }

    /// Each edge once, with its lower node first, in ascending order.
    pub fn edges(&self) -> impl Iterator<Item = Edge> {
        (0..self.nodes() as u32).flat_map(|node| {
            let higher = self.neighbours(node as usize).iter().filter(move |&&other| other > node);
            higher.map(move |&other| [node, other])
        })
    }

    /// A hash of the nodes, their labels and the edges, which does not depend on a file's layout.
    pub fn checksum(&self) -> String {
        let mut hash = Xxh3::new();
        hash.update(bytemuck::cast_slice(&self.starts));
        hash.update(bytemuck::cast_slice(&self.neighbours));
        hash.update(&serde_json::to_vec(&*self.labels).expect("they are numbers or texts"));
        format!("{:016x}", hash.digest())
    }

    /// The graph as a message: the number of edges as a u64, their nodes as u32, and the labels as
    /// JSON. The Python package writes its graphs in this form too.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = (self.edge_count() as u64).to_le_bytes().to_vec();
        bytes.extend(self.edges().flatten().flat_map(u32::to_le_bytes));
        serde_json::to_writer(&mut bytes, &*self.labels).expect("they are numbers or texts");
        bytes
    }

    /// The labels and the edges in the result of [`Graph::to_bytes`].
    pub fn parts_of(bytes: &[u8]) -> Option<(NodeLabels, Vec<Edge>)> {
        let (count, rest) = bytes.split_first_chunk()?;
        let (edges, labels) =
            rest.split_at_checked((u64::from_le_bytes(*count) as usize).checked_mul(8)?)?;
        Some((serde_json::from_slice(labels).ok()?, bytemuck::pod_collect_to_vec(edges)))
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Graph of {} nodes and {} edges", self.nodes(), self.edge_count())
    }
}
