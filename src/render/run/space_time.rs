//! The space-time diagram of a lattice of one row, with time running down.

use ndarray::Array2;

use super::view::{RunView, step_noun};
use crate::error::Result;
use crate::geometry::Region;
use crate::render::drawing::{Area, Axes, PlotAxis, Scale, Scene, Shape};

/// Each pixel shows one cell of the snapshot nearest in time. There is no majority vote, so a sparse
/// world stays sparse.
pub fn draw(scene: &mut Scene, run: &RunView, area: Area) -> Result<()> {
    let (stored, window) = (&run.stored, Region::of_rectangle(run.window, 0));
    let steps = Vec::from_iter(run.snapshots.iter().map(|&at| stored.snapshot_steps[at] as f64));
    let (first, last, sites) = (steps[0], steps[steps.len() - 1], window.size.width);
    let [width, height] =
        [area.width, area.height].map(|side| (side * scene.scale).round().max(1.0) as usize);
    let (columns, mut last_read) = (width.min(sites), None);
    let (mut pixels, mut line) = (Array2::zeros((height, columns)), vec![0; columns]);
    for (row, mut pixels) in pixels.rows_mut().into_iter().enumerate() {
        let time = first + (last - first) * (row as f64 + 0.5) / height as f64;
        let after = steps.partition_point(|&step| step < time).clamp(1, steps.len() - 1);
        let nearest = after - usize::from(time < steps[after - 1].midpoint(steps[after]));
        if last_read.replace(nearest) != Some(nearest) {
            stored.read_cells(run.snapshots[nearest], window, |part, cells| {
                let column = |x: usize| ((x - window.x) * columns).div_ceil(sites);
                for column in column(part.x)..column(part.right()) {
                    // No data has the colour after those of the species.
                    line[column] = cells[window.x + column * sites / columns - part.x]
                        .min(stored.species.len() as u8 + 1);
                }
            })?;
        }
        pixels.iter_mut().zip(&line).for_each(|(pixel, &cell)| *pixel = cell);
    }
    scene.shapes.push(Shape::Image { pixels, palette: run.palette(), area });
    let axis = |label, ends| PlotAxis { label, ends, scale: Scale::Whole };
    let x = axis("x", [window.x as f64, window.right() as f64]);
    Axes { area, x, y: axis(step_noun(stored), [first, last]) }.draw(scene, true);
    Ok(())
}
