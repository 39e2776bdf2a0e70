//! Reduces a world to the pixels of a screen or a figure. Each sampled cell or bot casts a vote for
//! its species in its pixel. A picture shows one layer of a cubic lattice.

use std::ops::Range;

use ndarray::{Array2, Array3};

use super::{EMPTY, NO_DATA, Particles, Snapshot, World};
use crate::geometry::{Rectangle, Region, Size};

/// A pixel looks at no more than this many cells a side, so a picture's cost follows its pixels.
const SAMPLE_SIDE: usize = 4;

/// The colour of a place where no site is.
pub const NO_DATA_COLOUR: [u8; 3] = [205, 208, 214];

/// The pixels that show a part of a world.
#[derive(Clone, Copy)]
pub struct Canvas {
    view: Rectangle,
    /// The z of the cells that are shown.
    pub layer: usize,
    pub pixels: Size,
    /// The width and the height of a pixel, in cells or in the world's lengths.
    scale: [f64; 2],
}

/// How often each species has been seen in each pixel, indexed by row, column and species. The
/// cells with no data count as one more species.
pub struct Votes(pub Array3<u32>);

impl Canvas {
    /// The largest picture of the whole `world` that fits in `room`, with square pixels that split
    /// no cell. It shows the middle layer.
    pub fn fit(world: World, room: Size) -> Self {
        let (view, extent) = (Rectangle::whole(world.extent()), world.extent());
        let exact = (extent.width / room.width as f64).max(extent.height / room.height as f64);
        let (scale, round): (f64, fn(f64) -> f64) = match world {
            World::Lattice { .. } => (exact.ceil(), f64::ceil),
            World::Bots { .. } => (exact, f64::round),
        };
        let side = |length: f64| (round(length / scale) as usize).max(1);
        let pixels = Size::new(side(extent.width), side(extent.height));
        Self { view, layer: world.middle_layer(), pixels, scale: [scale; 2] }
    }

    /// A picture of `view` with exactly these `pixels`. On a lattice, there must be no more pixels
    /// than cells.
    pub fn over(view: Rectangle, layer: usize, pixels: Size) -> Self {
        let scale =
            [view.extent.width / pixels.width as f64, view.extent.height / pixels.height as f64];
        Self { view, layer, pixels, scale }
    }

    /// The cells that it shows.
    pub fn region(self) -> Region {
        Region::of_rectangle(self.view, self.layer)
    }

    /// Shifts the rows of its `picture` of a triangular lattice, so that a site's six neighbours
    /// surround it: each row by half a cell. The result has two pixels for each, and is padded with the
    /// value `outside`.
    pub fn sheared(self, picture: &Array2<u8>, outside: u8) -> Array2<u8> {
        let shift = |row: usize| (row as f64 * self.scale[1] / self.scale[0]).round() as usize;
        let (rows, columns) = picture.dim();
        Array2::from_shape_fn((rows, 2 * columns + shift(rows - 1)), |(row, column)| {
            *column
                .checked_sub(shift(row))
                .and_then(|column| picture.get([row, column / 2]))
                .unwrap_or(&outside)
        })
    }

    /// The width of a pixel.
    pub fn scale(self) -> f64 {
        self.scale[0]
    }

    pub fn no_votes(self, species: usize) -> Votes {
        Votes(Array3::zeros((self.pixels.height, self.pixels.width, species + 1)))
    }

    /// The votes of one rank's `snapshot`, in a world with this number of `species`.
    pub fn votes(self, snapshot: Snapshot, species: usize) -> Votes {
        let mut votes = self.no_votes(species);
        match snapshot {
            Snapshot::Lattice(cells) if !cells.region().range(2).contains(&self.layer) => {}
            Snapshot::Lattice(cells) => {
                self.sample_cells(cells.region(), |x, y| cells.cell([x, y, self.layer]), &mut votes)
            }
            Snapshot::Bots(patches) => (patches.iter().flat_map(Particles::bots))
                .for_each(|bot| self.sample_bot([bot.x, bot.y], bot.species, &mut votes)),
        }
        votes
    }

    /// Adds a vote for each cell in the middle of a pixel, as far as those cells lie in `part`.
    pub fn sample_cells(self, part: Region, cell: impl Fn(usize, usize) -> u8, votes: &mut Votes) {
        let columns: Vec<_> = self.samples(0, part.x..part.right()).collect();
        let last = votes.0.dim().2 - 1;
        for (row, y) in self.samples(1, part.y..part.bottom()) {
            for &(column, x) in &columns {
                match cell(x, y) {
                    EMPTY => {}
                    NO_DATA => votes.0[[row, column, last]] += 1,
                    species => votes.0[[row, column, usize::from(species) - 1]] += 1,
                }
            }
        }
    }

    /// Lists the `cells` along one axis that are sampled, each as a pair of its pixel and the cell.
    fn samples(self, axis: usize, cells: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let Region { x, y, size, .. } = self.region();
        let (first, length) = [(x, size.width), (y, size.height)][axis];
        let (scale, pixels) = (self.scale[axis], [self.pixels.width, self.pixels.height][axis]);
        let edge = move |pixel: usize| first + length.min((pixel as f64 * scale).round() as usize);
        let pixel = |cell: usize| (cell.saturating_sub(first) as f64 / scale) as usize;
        let near = pixel(cells.start).saturating_sub(1)..pixels.min(pixel(cells.end) + 2);
        near.flat_map(move |pixel| {
            let length = edge(pixel + 1) - edge(pixel);
            let start = edge(pixel) + length.saturating_sub(SAMPLE_SIDE) / 2;
            let end = start + length.min(SAMPLE_SIDE);
            (start.max(cells.start)..end.min(cells.end)).map(move |cell| (pixel, cell))
        })
    }

    pub fn sample_bot(self, [x, y]: [f64; 2], species: u8, votes: &mut Votes) {
        if self.view.contains([x, y]) {
            let column = (((x - self.view.x) / self.scale[0]) as usize).min(self.pixels.width - 1);
            let row = (((y - self.view.y) / self.scale[1]) as usize).min(self.pixels.height - 1);
            votes.0[[row, column, usize::from(species) - 1]] += 1;
        }
    }
}

impl Votes {
    /// The commonest species in each pixel. The number after the last species stands for no data.
    pub fn winners(&self) -> Array2<u8> {
        let (height, width, with_gaps) = self.0.dim();
        let species = with_gaps - 1;
        Array2::from_shape_fn((height, width), |(row, column)| {
            let votes = |&index: &usize| self.0[[row, column, index]];
            // Ties go to a different species from pixel to pixel, so that none looks stronger.
            let first = (row + column) % species;
            (first..species)
                .chain(0..first)
                .chain([species])
                .filter(|index| votes(index) > 0)
                .max_by_key(votes)
                .map_or(EMPTY, |index| index as u8 + 1)
        })
    }
}
