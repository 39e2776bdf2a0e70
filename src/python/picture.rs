//! A world as a PNG, for a notebook.

use crate::geometry::{Geometry, Size};
use crate::simulation::OwnedSimulation;
use crate::world::{Canvas, NO_DATA_COLOUR, World};

const LONGEST_SIDE: usize = 512;

/// A thinner picture is stretched to this many pixels, so that a ring can be seen.
const SHORTEST_SIDE: usize = 16;

/// A graph has no picture. Of a cubic lattice it shows the middle layer.
pub fn png(simulation: &OwnedSimulation) -> Result<Option<Vec<u8>>, png::EncodingError> {
    let species = simulation.scenario.describe().species;
    let room = match simulation.world {
        World::Lattice { is_graph: true, .. } => return Ok(None),
        World::Lattice { .. } => LONGEST_SIDE,
        // About a bot to a pixel.
        World::Bots { count, .. } => count.isqrt().clamp(64, LONGEST_SIDE),
    };
    let canvas = Canvas::fit(simulation.world, Size::new(room, room));
    let mut pixels = canvas.votes(simulation.model.snapshot(), species.len()).winners();
    let is_sheared = simulation.scenario.geometry().is_some_and(Geometry::is_triangular);
    if is_sheared {
        // The shear doubles the columns, so the rows are doubled too.
        let sheared = canvas.sheared(&pixels, species.len() as u8 + 1);
        pixels = sheared
            .select(ndarray::Axis(0), &Vec::from_iter((0..2 * sheared.nrows()).map(|row| row / 2)));
    }
    let zoom = (LONGEST_SIDE / pixels.nrows().max(pixels.ncols())).max(1);
    let [down, across] =
        [pixels.nrows(), pixels.ncols()].map(|side| zoom.max(SHORTEST_SIDE.div_ceil(side)));
    let shape = (pixels.nrows() * down, pixels.ncols() * across);
    let zoomed = ndarray::Array2::from_shape_fn(shape, |(y, x)| pixels[[y / down, x / across]]);

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, shape.1 as u32, shape.0 as u32);
    encoder.set_color(png::ColorType::Indexed);
    let colours = [[255; 3]].into_iter().chain(species.iter().map(|species| species.colour));
    encoder.set_palette(Vec::from_iter(colours.chain([NO_DATA_COLOUR]).flatten()));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(zoomed.as_slice().expect("a fresh array is contiguous"))?;
    writer.finish()?;
    Ok(Some(bytes))
}
