//! A world reduced to as many pixels as a screen has.

use ndarray::Array2;

use crate::geometry::Size;
use crate::parallel::Team;
use crate::snapshot::Snapshot;
use crate::species::EMPTY;

/// A pixel looks at no more than this many cells a side, so a frame's cost follows the screen.
const SAMPLE_SIDE: usize = 4;

/// The least number of cells a side for each pixel that fits `world` into `pixels`.
pub fn scale_to_fit(world: Size, pixels: Size) -> usize {
    let Size { width, height } = world.in_units_of(pixels);
    width.max(height)
}

/// The commonest species in the middle of each square of `scale` cells a side.
///
/// # Collective
pub fn reduce(
    snapshot: Snapshot,
    world: Size,
    scale: usize,
    species: usize,
    team: &Team,
) -> Array2<u8> {
    let Snapshot::Lattice(cells) = snapshot;
    let (pixels, owned) = (world.in_units_of(Size::new(scale, scale)), cells.region());
    let sample = |pixel: usize, side: usize| {
        let length = scale.min(side - pixel * scale);
        let first = pixel * scale + length.saturating_sub(SAMPLE_SIDE) / 2;
        first..first + length.min(SAMPLE_SIDE)
    };
    let mut votes = vec![0; pixels.cells() * species];
    for (pixel, votes) in votes.chunks_mut(species).enumerate() {
        for y in sample(pixel / pixels.width, world.height) {
            for x in sample(pixel % pixels.width, world.width).filter(|&x| owned.contains(x, y)) {
                match cells.cell(x, y) {
                    EMPTY => {}
                    cell => votes[usize::from(cell) - 1] += 1,
                }
            }
        }
    }
    team.sum(&mut votes);
    Array2::from_shape_fn((pixels.height, pixels.width), |(row, column)| {
        let votes = &votes[(row * pixels.width + column) * species..][..species];
        // Ties go to a different species from pixel to pixel, so that none looks stronger.
        let order = (0..species).map(|index| (index + row + column) % species);
        let commonest = order.filter(|&index| votes[index] > 0).max_by_key(|&index| votes[index]);
        commonest.map_or(EMPTY, |index| index as u8 + 1)
    })
}
