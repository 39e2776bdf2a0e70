//! A world reduced to as many pixels as a screen has.

use ndarray::{Array2, Array3, Axis};

use crate::geometry::Size;
use crate::herd::{Bot, Herd};
use crate::parallel::Team;
use crate::snapshot::{Cells, Snapshot, World};
use crate::species::EMPTY;

/// A pixel looks at no more than this many cells a side, so a frame's cost follows the screen.
const SAMPLE_SIDE: usize = 4;

/// The largest picture of a world, with square pixels, that fits some room.
#[derive(Clone, Copy)]
pub struct Canvas {
    world: World,
    pub pixels: Size,
    /// The cells, or the length, along a pixel's side. Cells are never split.
    scale: f64,
}

impl Canvas {
    pub fn fit(world: World, room: Size) -> Self {
        match world {
            World::Lattice { size, .. } => {
                let Size { width, height } = size.in_units_of(room);
                let scale = width.max(height);
                Self {
                    world,
                    pixels: size.in_units_of(Size::new(scale, scale)),
                    scale: scale as f64,
                }
            }
            World::Bots { extent, .. } => {
                let scale =
                    (extent.width / room.width as f64).max(extent.height / room.height as f64);
                let side = |length: f64| ((length / scale).round() as usize).max(1);
                Self { world, pixels: Size::new(side(extent.width), side(extent.height)), scale }
            }
        }
    }

    /// The cells along a pixel's side, on a lattice.
    pub fn cells_a_pixel(self) -> Option<usize> {
        matches!(self.world, World::Lattice { .. }).then_some(self.scale as usize)
    }

    /// The commonest of so many `species` in each pixel.
    ///
    /// # Collective
    pub fn paint(self, snapshot: Snapshot, species: usize, team: &Team) -> Array2<u8> {
        let mut votes = Array3::zeros((self.pixels.height, self.pixels.width, species));
        match snapshot {
            Snapshot::Lattice(cells) => self.poll_cells(cells, &mut votes),
            Snapshot::Bots(herds) => self.poll_bots(herds, &mut votes),
        }
        team.sum(votes.as_slice_mut().expect("a fresh array is contiguous"));
        Array2::from_shape_fn((self.pixels.height, self.pixels.width), |(row, column)| {
            let votes = |&index: &usize| votes[[row, column, index]];
            // Ties go to a different species from pixel to pixel, so that none looks stronger.
            let order = (0..species).map(|index| (index + row + column) % species);
            order
                .filter(|index| votes(index) > 0)
                .max_by_key(votes)
                .map_or(EMPTY, |index| index as u8 + 1)
        })
    }

    /// Samples the middle of each pixel.
    fn poll_cells(self, cells: &dyn Cells, votes: &mut Array3<u64>) {
        let (scale, owned, extent) = (self.scale as usize, cells.region(), self.world.extent());
        let sample = |pixel: usize, side: f64| {
            let length = scale.min(side as usize - pixel * scale);
            let first = pixel * scale + length.saturating_sub(SAMPLE_SIDE) / 2;
            first..first + length.min(SAMPLE_SIDE)
        };
        for (pixel, mut votes) in votes.lanes_mut(Axis(2)).into_iter().enumerate() {
            for y in sample(pixel / self.pixels.width, extent.height) {
                for x in sample(pixel % self.pixels.width, extent.width)
                    .filter(|&x| owned.contains(x, y))
                {
                    match cells.cell(x, y) {
                        EMPTY => {}
                        cell => votes[usize::from(cell) - 1] += 1,
                    }
                }
            }
        }
    }

    fn poll_bots(self, herds: &[Herd], votes: &mut Array3<u64>) {
        let pixel =
            |position: f64, pixels: usize| ((position / self.scale) as usize).min(pixels - 1);
        for Bot { x, y, species, .. } in herds.iter().flat_map(Herd::bots) {
            let (row, column) = (pixel(y, self.pixels.height), pixel(x, self.pixels.width));
            votes[[row, column, usize::from(species) - 1]] += 1;
        }
    }
}
