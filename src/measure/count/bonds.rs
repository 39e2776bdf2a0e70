//! Counting the bonds of a tile one direction at a time, for any neighbourhood and with gaps.
//!
//! The bonds of one direction are each row of the tile beside the same row shifted. A rank counts the
//! bonds that lead forwards from its own cells.

use super::bytes;
use crate::geometry::{Geometry, Graph};
use crate::kinetics::Window;

/// Adds this rank's bonds in a `geometry` to the `counters`, like [`bytes::add`]. The margins of the
/// `window` hold the neighbours of its tile.
pub fn count_bonds(geometry: Geometry, window: &Window, states: usize, counters: &mut [u64]) {
    let forwards = geometry.measured().offsets().into_iter().step_by(2);
    let steps = Vec::from_iter(forwards.map(|offset| window.frame.size().step(offset)));
    for row in window.frame.owned_rows() {
        for &step in &steps {
            let others = &window.cells[row.start.wrapping_add_signed(step)..];
            bytes::add(&window.cells[row.clone()], &others[..row.len()], states, counters);
        }
    }
}

/// Adds the edges of a `graph` whose nodes are in these `cells` to the `counters`, like [`bytes::add`].
pub fn count_edges(graph: &Graph, cells: &[u8], states: usize, counters: &mut [u64]) {
    let mut ends = [Vec::new(), Vec::new()];
    let mut edges = graph.edges().peekable();
    while edges.peek().is_some() {
        ends.iter_mut().for_each(Vec::clear);
        for edge in edges.by_ref().take(4096) {
            ends.iter_mut().zip(edge).for_each(|(list, node)| list.push(cells[node as usize]));
        }
        bytes::add(&ends[0], &ends[1], states, counters);
    }
}
