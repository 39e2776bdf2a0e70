//! The four models of random graphs. Each takes a time in proportion to its edges.

use std::collections::HashSet;

use crate::geometry::Edge;
use crate::random::Draws;

/// The edges so far, in either direction. It is only asked whether it has one, so its order decides
/// nothing.
struct EdgeSet(HashSet<Edge>);

impl EdgeSet {
    fn with_capacity(edges: usize) -> Self {
        Self(HashSet::with_capacity(edges))
    }

    /// Whether an edge would be neither a loop nor a repeat.
    fn admits(&self, [a, b]: Edge) -> bool {
        a != b && !self.0.contains(&[a.min(b), a.max(b)])
    }

    /// Adds an edge if it [admits](EdgeSet::admits) it, and says whether it has.
    fn add(&mut self, [a, b]: Edge) -> bool {
        a != b && self.0.insert([a.min(b), a.max(b)])
    }

    fn remove(&mut self, [a, b]: Edge) {
        self.0.remove(&[a.min(b), a.max(b)]);
    }
}

/// A random graph in which every node has this `degree`: the pairing model, with switchings.
///
/// The ends of all edges are paired at random. Each pair that is a loop or a repeat then trades ends
/// with a random edge. That is uniform over all such graphs in the limit of many nodes.
pub fn regular(nodes: usize, degree: usize, draws: &mut Draws) -> Vec<Edge> {
    // In a dense graph few trades succeed, so the edges that it lacks are drawn instead.
    if 2 * degree >= nodes {
        let missing = EdgeSet(
            regular(nodes, nodes - 1 - degree, draws)
                .into_iter()
                .map(|[a, b]| [a.min(b), a.max(b)])
                .collect(),
        );
        let pairs = (0..nodes as u32).flat_map(|a| (0..a).map(move |b| [a, b]));
        return pairs.filter(|&pair| missing.admits(pair)).collect();
    }
    // A tiny graph can reach a state in which no trade helps. It then begins again.
    const MOST_TRIES: usize = 1000;
    'pairing: loop {
        let mut ends = Vec::from_iter((0..nodes * degree).map(|end| (end / degree) as u32));
        draws.shuffle(&mut ends);
        let mut present = EdgeSet::with_capacity(ends.len() / 2);
        let (mut edges, spoilt): (Vec<Edge>, Vec<Edge>) =
            ends.as_chunks().0.iter().partition(|&&pair| present.add(pair));
        for [a, b] in spoilt {
            let trade = (0..if edges.is_empty() { 0 } else { MOST_TRIES }).find_map(|_| {
                let end = draws.below(2 * edges.len());
                let (c, d) = (edges[end / 2][end % 2], edges[end / 2][1 - end % 2]);
                let is_new = present.admits([a, c]) && present.admits([b, d]) && [a, c] != [d, b];
                is_new.then_some((end / 2, c, d))
            });
            let Some((place, c, d)) = trade else { continue 'pairing };
            present.remove([c, d]);
            present.add([a, c]);
            present.add([b, d]);
            edges[place] = [a, c];
            edges.push([b, d]);
        }
        return edges;
    }
}

/// Joins each two nodes with this `chance`. The gaps between the pairs that are joined are
/// geometric, so only those pairs are visited (Batagelj and Brandes, 2005).
pub fn erdos_renyi(nodes: usize, chance: f64, draws: &mut Draws) -> Vec<Edge> {
    let (mut edges, scale) = (Vec::new(), libm::log1p(-chance));
    // The pairs are in the order (1, 0), (2, 0), (2, 1), (3, 0)...
    let (mut higher, mut lower) = (1, 0u64);
    loop {
        lower = lower.saturating_add((libm::log1p(-draws.fraction()) / scale) as u64);
        while lower >= higher && higher < nodes as u64 {
            (higher, lower) = (higher + 1, lower - higher);
        }
        if higher == nodes as u64 {
            return edges;
        }
        edges.push([higher as u32, lower as u32]);
        lower += 1;
    }
}

/// A ring in which each node is joined to its `degree` nearest. With this `chance`, an edge's far
/// end then moves to any node that would make no loop and no repeat.
pub fn watts_strogatz(nodes: usize, degree: usize, chance: f64, draws: &mut Draws) -> Vec<Edge> {
    let at_distance =
        |distance| (0..nodes).map(move |node| [node, (node + distance) % nodes].map(|n| n as u32));
    let mut edges = Vec::from_iter((1..=degree / 2).flat_map(at_distance));
    let (mut present, mut degrees) =
        (EdgeSet::with_capacity(edges.len()), vec![degree as u32; nodes]);
    edges.iter().for_each(|&edge| _ = present.add(edge));
    for edge in &mut edges {
        let [near, far] = *edge;
        if draws.fraction() < chance && (degrees[near as usize] as usize) < nodes - 1 {
            while !present.add(*edge) {
                edge[1] = draws.below(nodes) as u32;
            }
            present.remove([near, far]);
            degrees[far as usize] -= 1;
            degrees[edge[1] as usize] += 1;
        }
    }
    edges
}

/// Begins with a star of `links` edges. Each further node joins that many earlier ones, which it
/// picks in proportion to their degrees.
pub fn barabasi_albert(nodes: usize, links: usize, draws: &mut Draws) -> Vec<Edge> {
    let mut edges = Vec::with_capacity((nodes - links) * links);
    edges.extend((1..=links as u32).map(|leaf| [0, leaf]));
    // For each node, the latest node that has joined it.
    let mut joined_by = vec![0; nodes];
    for node in links as u32 + 1..nodes as u32 {
        let earlier = edges.len();
        while edges.len() < earlier + links {
            let target = edges.as_flattened()[draws.below(2 * earlier)];
            if std::mem::replace(&mut joined_by[target as usize], node) != node {
                edges.push([node, target]);
            }
        }
    }
    edges
}
