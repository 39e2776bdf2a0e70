//! Drawing a snapshot. Where a pixel covers several cells or bots, it shows the commonest species.

use super::view::{RunView, step_noun};
use crate::error::Result;
use crate::geometry::{Extent, Rectangle, Size};
use crate::render::drawing::{Anchor, Area, Axes, PlotAxis, Scale, Scene, Shape};
use crate::text;
use crate::world::{Canvas, World};

/// The most bots that are drawn as dots. With more in view, a dot would be smaller than a pixel.
const MOST_DOTS: usize = 40_000;

/// The most pixels in a panel, which keeps their counts of votes within 250 MB.
const MOST_PIXELS: f64 = 4.2e6;

/// The longest side that a bare snapshot gets by default, in pixels.
const LONGEST_BARE_SIDE: f64 = 2048.0;

/// The width and the height of the largest picture of the run's window that fits in this room.
/// A side that would be too thin to see is stretched.
pub fn fit(run: &RunView, [width, height]: [f64; 2]) -> [f64; 2] {
    let extent = run.drawn_extent();
    let scale = (width / extent.width).min(height / extent.height);
    [extent.width, extent.height].map(|side| (side * scale).max(16.0))
}

/// A canvas with at most the `wanted` pixels along each side, and at most one pixel to a cell.
fn canvas(run: &RunView, wanted: [f64; 2]) -> Canvas {
    let Extent { width, height } = run.window.extent;
    let cells = if run.is_lattice() { [width, height] } else { [f64::MAX; 2] };
    let shrink = (MOST_PIXELS / (wanted[0] * wanted[1])).sqrt().min(1.0);
    let side = |axis: usize| ((wanted[axis] * shrink).round().min(cells[axis]) as usize).max(1);
    Canvas::over(run.window, run.layer, Size::new(side(0), side(1)))
}

/// Fills an `area` with the snapshot that has this `index`, and returns the axes of the area.
fn fill(scene: &mut Scene, run: &RunView, index: usize, area: Area) -> Result<Axes<'static>> {
    let (stored, window @ Rectangle { x, y, extent }) = (&run.stored, run.window);
    let scale = if run.is_lattice() { Scale::Whole } else { Scale::Real };
    let axis = |label, start, length| PlotAxis { label, ends: [start, start + length], scale };
    let across = if run.is_sheared {
        axis("x + y/2", x + y / 2.0, run.drawn_extent().width)
    } else {
        axis("x", x, extent.width)
    };
    let axes = Axes { area, x: across, y: axis("y", y, extent.height) };
    let pixels = |from: f64, to: f64| (to * scene.scale).round() - (from * scene.scale).round();
    let canvas = canvas(run, [pixels(area.left, area.right()), pixels(area.top, area.bottom())]);
    let mut votes = canvas.no_votes(stored.species.len());
    if let World::Bots { count, extent: whole } = stored.world {
        let (mut dots, mut in_view) = (vec![Vec::new(); stored.species.len()], 0);
        stored.read_bots(index, |bot| {
            if window.contains(bot.position) {
                canvas.sample_bot(bot.position, bot.species, &mut votes);
                in_view += 1;
                if in_view <= MOST_DOTS {
                    dots[usize::from(bot.species) - 1].push(axes.place(bot.position));
                }
            }
            Ok(())
        })?;
        if in_view <= MOST_DOTS {
            // The radius follows from the mean density, so that it is the same in every frame.
            let mean = count as f64 * (extent.width / whole.width) * (extent.height / whole.height);
            let spacing = (area.width * area.height / mean).sqrt();
            let radius = (0.42 * spacing).min(area.width.max(area.height) / 90.0);
            for (centres, species) in dots.into_iter().zip(&stored.species) {
                scene.dots(centres, species.colour, radius);
            }
            return Ok(axes);
        }
    } else {
        stored.read_cells(index, canvas.region(), |part, states| {
            let cells = part.size.view(states);
            canvas.sample_cells(part, |x, y| cells[[y - part.y, x - part.x]], &mut votes);
        })?;
    }
    let (pixels, palette) = (votes.winners(), run.palette());
    let pixels =
        if run.is_sheared { canvas.sheared(&pixels, palette.len() as u8 - 1) } else { pixels };
    scene.shapes.push(Shape::Image { pixels, palette, area });
    Ok(axes)
}

/// Draws the snapshot that has this `index`, with axes, and with its step as the heading.
pub fn draw(
    scene: &mut Scene,
    run: &RunView,
    index: usize,
    area: Area,
    has_y_labels: bool,
) -> Result<()> {
    fill(scene, run, index, area)?.draw(scene, has_y_labels);
    let (noun, step) = (step_noun(&run.stored), text::grouped(run.stored.snapshot_steps[index]));
    let is_cubic = run.stored.world.size().is_some_and(Size::is_cubic);
    let layer = if is_cubic { format!(", z = {}", run.layer) } else { String::new() };
    scene.text(format!("{noun} {step}{layer}"), [area.centre()[0], area.top - 8.0], Anchor::Middle);
    Ok(())
}

/// The view's one snapshot and nothing else, `pixels` wide. By default a cell is a pixel, or two if it is sheared, unless a
/// side would then be longer than [`LONGEST_BARE_SIDE`].
pub fn bare(run: &RunView, pixels: Option<usize>) -> Result<Scene> {
    let Extent { width, height } = run.drawn_extent();
    let fitting = LONGEST_BARE_SIDE / width.max(height);
    let default = if run.is_lattice() {
        fitting.min(if run.is_sheared { 2.0 } else { 1.0 })
    } else {
        fitting
    };
    let scale = pixels.map_or(default, |pixels| pixels as f64 / width);
    let [width, height] = [width, height].map(|side| (side * scale).round().clamp(1.0, 1e9));
    let mut scene = Scene { height, ..Scene::new(width, width as usize) };
    fill(&mut scene, run, run.snapshots[0], Area { left: 0.0, top: 0.0, width, height })?;
    Ok(scene)
}
