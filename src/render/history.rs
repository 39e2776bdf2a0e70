//! Drawing a single row against time: a space-time diagram, with time running down.

use ndarray::Array2;

use super::Subject;
use super::axes::{Axes, Axis, Scale};
use super::scene::{Area, Scene, Shape};
use crate::error::Result;

/// A pixel shows one cell of the nearest of the `snapshots`, so a sparse world stays sparse.
pub fn draw(scene: &mut Scene, subject: &Subject, snapshots: &[usize], area: Area) -> Result<()> {
    let (stored, view) = (subject.stored, subject.view.cells());
    let steps = Vec::from_iter(snapshots.iter().map(|&own| stored.snapshot_steps[own] as f64));
    let (first, last) = (steps[0], steps[steps.len() - 1]);
    let [width, height] =
        [area.width, area.height].map(|side| (side * scene.scale).round().max(1.0) as usize);
    let mut pixels = Array2::zeros((height, width.min(view.size.width)));
    let (columns, mut shown) = (pixels.ncols(), None);
    let mut line = vec![0; columns];
    for (row, mut pixels) in pixels.rows_mut().into_iter().enumerate() {
        let time = first + (last - first) * (row as f64 + 0.5) / height as f64;
        let after = steps.partition_point(|&step| step < time).clamp(1, steps.len() - 1);
        let nearest = after - usize::from(time < steps[after - 1].midpoint(steps[after]));
        if shown.replace(nearest) != Some(nearest) {
            stored.read_cells(snapshots[nearest], view, |part, cells| {
                let column = |x: usize| ((x - view.x) * columns).div_ceil(view.size.width);
                for column in column(part.x)..column(part.right()) {
                    line[column] = cells[[0, view.x + column * view.size.width / columns - part.x]];
                }
            })?;
        }
        pixels.iter_mut().zip(&line).for_each(|(pixel, &cell)| *pixel = cell);
    }
    scene.shapes.push(Shape::Image { pixels, palette: subject.palette(), area });
    let across = Axis {
        label: "x",
        ends: [view.x, view.right()].map(|own| own as f64),
        scale: Scale::Whole,
    };
    let down = Axis { label: subject.step_noun, ends: [first, last], scale: Scale::Whole };
    Axes { area, across, down }.draw(scene, true);
    Ok(())
}
