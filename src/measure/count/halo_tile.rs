//! A copy of a rank's tile with a byte for each cell, and with the cells around it in its margins.

use super::Tiling;
use crate::geometry::{Geometry, Region, Size};
use crate::kinetics::{Frame, Halo, Window};
use crate::parallel::Comm;
use crate::world::Cells;

pub struct HaloTile {
    pub window: Window,
    halo: Halo,
}

impl HaloTile {
    /// The margins hold all cells within a number of `steps` to neighbours in the `geometry`. Behind a
    /// wall, they hold the byte `wall`.
    pub fn new(tiling: &Tiling, geometry: Geometry, steps: usize, wall: u8, comm: &Comm) -> Self {
        let offsets = geometry.offsets_within(steps.min(1));
        let reach = |axis: usize| {
            steps * offsets.iter().map(|offset| offset[axis].unsigned_abs()).fold(0, usize::max)
        };
        let frame =
            Frame { owned: tiling.tile_of(comm.rank()), margins: std::array::from_fn(reach) };
        let mut window = Window::zeros(frame);
        window.cells.fill(wall);
        let halo = Halo::among(geometry.lattice, |rank| tiling.tile_of(rank), frame, [0; 3], comm);
        Self { window, halo }
    }

    /// Copies the `cells`, with `NO_DATA` in any gaps, and fills the margins. `convert` may first change
    /// each row of the tile, given the place at which that begins.
    ///
    /// # Collective
    pub fn fill(
        &mut self,
        cells: &dyn Cells,
        mut convert: impl FnMut([usize; 3], &mut [u8]),
        comm: &Comm,
    ) {
        let frame = self.window.frame;
        let rows = frame.owned.pieces(Size::new(frame.owned.size.width, 1));
        for (row, indices) in rows.zip(frame.owned_rows()) {
            let bytes = &mut self.window.cells[indices];
            cells.read_with_gaps(row, bytes);
            convert(Region::corner(row), bytes);
        }
        self.halo.exchange(&mut self.window, &[], comm);
    }
}
