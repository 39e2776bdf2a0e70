//! The states that blocks had before a step, so that the step can be undone. A block that sleeps
//! through the step is not copied.

use super::blocks::{Blocks, each_of, place_in};
use super::packed::Packed;
use super::tile::Tile;
use super::window::Window;
use crate::geometry::Region;
use crate::world::{self, Cells};

pub struct SavedBlocks {
    blocks: Blocks,
    /// The blocks of the tile.
    span: Region,
    /// For each block that has been saved, the place of its first state.
    starts: Vec<Option<usize>>,
    states: Packed,
}

/// The parts in which a block's `cells` are copied. A world of one block may be of any size.
fn parts(cells: Region) -> impl Iterator<Item = Region> {
    cells.pieces(world::block_of(cells.size))
}

impl SavedBlocks {
    /// For a `tile` whose cells have this many `states`.
    pub fn new(tile: &Tile, states: usize) -> Self {
        let Tile { blocks, span, .. } = *tile;
        let states = Packed::with_capacity(tile.window.region().size.cells(), states);
        Self { blocks, span, starts: vec![None; span.size.cells()], states }
    }

    /// Saves the `cells` of a block, unless they have been saved.
    pub fn add(&mut self, window: &Window, cells: Region) {
        let start = &mut self.starts[place_in(self.span, self.blocks.span(cells))];
        if start.is_some() {
            return;
        }
        for part in parts(cells) {
            let mut states = vec![0; part.size.cells()];
            window.read_sites(part, &mut states);
            start.get_or_insert(self.states.append(&states));
        }
    }

    pub fn restore(self, tile: &mut Tile) {
        // Even a rank that has saved nothing must fill its halo again with the others.
        tile.forget_derived();
        for (block, start) in each_of(self.span).zip(self.starts) {
            let Some(mut next) = start else { continue };
            for part in parts(self.blocks.cells(block)) {
                let places = next..next + part.size.cells();
                next = self.states.aligned(places.end);
                let states = Vec::from_iter(places.map(|place| self.states.get(place)));
                tile.write(part, &states);
            }
        }
    }
}
