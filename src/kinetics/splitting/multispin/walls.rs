//! The cells that a wall leaves without a partner in a pass. Their single-site events still happen,
//! and are applied one cell at a time.

use std::ops::Range;

use crate::geometry::Boundary;
use crate::kinetics::splitting::pass::{DrawAddress, Pass};
use crate::kinetics::splitting::scheme::Scheme;
use crate::lattice::{PAIR_SPAN, Tile, Window};

#[derive(Clone)]
pub struct Walls {
    /// The columns beside a wall, by their numbers in the window and in the lattice.
    edges: Vec<(usize, usize)>,
}

/// For each word of a row, its first column in the window and the lattice's columns that it holds.
fn columns(window: &Window<2>) -> impl Iterator<Item = (usize, Range<usize>)> + use<> {
    (0..).step_by(PAIR_SPAN).zip(window.columns())
}

impl Walls {
    /// Returns None on a torus.
    pub fn new(window: &Window<2>) -> Option<Self> {
        let last = window.lattice.size.width - 1;
        let mut edges = Vec::new();
        for (first, shown) in columns(window) {
            let beside_walls = [0, last].into_iter().filter(|x| shown.contains(x));
            edges.extend(beside_walls.map(|x| (first + x - shown.start, x)));
        }
        edges.dedup();
        (window.lattice.boundary == Boundary::Walls).then_some(Self { edges })
    }

    /// Updates the cells without a partner in the window's rows `ys`.
    pub fn apply(
        &self,
        tile: &mut Tile<2>,
        habitat: Option<&Tile<2>>,
        addresses: &[u64],
        scheme: &Scheme,
        pass @ Pass { pairing, .. }: &Pass,
        ys: Range<usize>,
    ) {
        let (window, pitch) = (tile.window, tile.layout.pitch);
        for y in ys {
            let global_y = window.owned.y + y - window.top;
            let mut apply = |(x, global_x): (usize, usize)| {
                if pairing.leaves_unpaired(window.lattice, global_x, global_y) {
                    let address = addresses[y / 2 * pitch + x / PAIR_SPAN];
                    let site = DrawAddress::unpaired(address, global_x, global_y);
                    let (class, state) =
                        (habitat.map_or(0, |classes| classes.get(x, y)), tile.get(x, y));
                    match scheme.update_unpaired(pass, site, class, state) {
                        same if same == state => {}
                        other => tile.set(x, y, other),
                    }
                }
            };
            if pairing.dy != 0 && [0, window.lattice.size.height - 1].contains(&global_y) {
                columns(&window).flat_map(|(first, shown)| (first..).zip(shown)).for_each(apply);
            } else if pairing.dx != 0 {
                self.edges.iter().for_each(|&column| apply(column));
            }
        }
    }
}
