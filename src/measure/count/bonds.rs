//! Counting the bonds of a tile one direction at a time, for any neighbourhood and with gaps.
//!
//! The tile is copied into a window, whose margins a halo exchange fills. The bonds of one direction
//! are then each row of the tile beside the same row shifted. A rank counts the bonds that lead
//! forwards from its own cells.

use super::bytes;
use crate::geometry::{Geometry, Graph, Region, Size};
use crate::kinetics::{Frame, Halo, Window};
use crate::parallel::Comm;
use crate::world::Cells;

pub struct BondCounter {
    /// What each forward direction adds to an index in the window.
    steps: Vec<isize>,
    window: Window,
    halo: Halo,
}

impl BondCounter {
    /// A counter for this rank, given the tile of each rank.
    pub fn new(geometry: Geometry, tile_of: impl Fn(usize) -> Region, comm: &Comm) -> Self {
        let offsets = geometry.measured().offsets();
        let reach = |axis: usize| {
            offsets.iter().map(|offset| offset[axis].unsigned_abs()).fold(0, usize::max)
        };
        let frame = Frame { owned: tile_of(comm.rank()), margins: std::array::from_fn(reach) };
        let steps = offsets.iter().step_by(2).map(|&offset| frame.size().step(offset)).collect();
        Self {
            steps,
            window: Window::zeros(frame),
            halo: Halo::among(geometry.lattice, tile_of, frame, [0; 3], comm),
        }
    }

    /// Adds this rank's bonds to the `counters`, like [`bytes::add`].
    ///
    /// # Collective
    pub fn count(&mut self, cells: &dyn Cells, states: usize, counters: &mut [u64], comm: &Comm) {
        // The margins behind walls stay 0. Unlike pairs ignore empty sites, so those may be 0 too.
        // Pairs by states do not, and get 0 as one more state, which is dropped below.
        let (frame, shift) = (self.window.frame, u8::from(counters.len() > 2));
        let rows = frame.owned.pieces(Size::new(frame.owned.size.width, 1));
        for (row, indices) in rows.zip(frame.owned_rows()) {
            let bytes = &mut self.window.cells[indices];
            if shift == 0 {
                cells.read_sites(row, bytes)
            } else {
                cells.read_with_gaps(row, bytes)
            }
            bytes.iter_mut().for_each(|state| *state = state.wrapping_add(shift));
        }
        self.halo.exchange(&mut self.window, &[], comm);
        let side = states + usize::from(shift);
        let mut found = vec![0; if shift == 0 { 2 } else { side * side }];
        for row in frame.owned_rows() {
            for &step in &self.steps {
                let others = &self.window.cells[row.start.wrapping_add_signed(step)..];
                bytes::add(&self.window.cells[row.clone()], &others[..row.len()], side, &mut found);
            }
        }
        let is_of_sites = |index: &usize| shift == 0 || (index / side).min(index % side) > 0;
        for (counter, index) in counters.iter_mut().zip((0..found.len()).filter(is_of_sites)) {
            *counter += found[index];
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
