//! Drawing a snapshot, downsampled by majority vote.

use ndarray::Array2;

use super::Subject;
use super::axes::{Axes, Axis, Scale};
use super::scene::{Anchor, Area, Scene, Shape};
use crate::error::Result;
use crate::geometry::{Extent, Rectangle, Size};
use crate::text;
use crate::world::{Canvas, World};

/// Beyond so many in view, bots are smaller than pixels.
const MOST_DOTS: usize = 40_000;

/// Keeps a panel's votes within 250 MB.
const MOST_PIXELS: f64 = 4.2e6;

const LONGEST_BARE_SIDE: f64 = 2048.0;

/// The width and height of the largest picture of `view` in some room. None is too thin to see.
pub fn fit(view: Rectangle, [width, height]: [f64; 2]) -> [f64; 2] {
    let scale = (width / view.extent.width).min(height / view.extent.height);
    [view.extent.width, view.extent.height].map(|side| (side * scale).max(16.0))
}

/// A canvas with no more pixels than are `wanted`, or than there are cells.
fn canvas(subject: &Subject, wanted: [f64; 2]) -> Canvas {
    let extent = subject.view.extent;
    let shrink = (MOST_PIXELS / (wanted[0] * wanted[1])).sqrt().min(1.0);
    let [width, height] = [0, 1].map(|axis| {
        let cells =
            if subject.is_lattice() { [extent.width, extent.height][axis] } else { f64::MAX };
        ((wanted[axis] * shrink).round().min(cells) as usize).max(1)
    });
    Canvas::over(subject.view, Size::new(width, height))
}

/// The commonest species in each pixel. It also hands the bots in view to `note`.
fn pixels(
    subject: &Subject,
    snapshot: usize,
    wanted: [f64; 2],
    mut note: impl FnMut([f64; 2], u8),
) -> Result<Array2<u8>> {
    let (stored, canvas) = (subject.stored, canvas(subject, wanted));
    let mut votes = canvas.no_votes(stored.species.len());
    match stored.world {
        World::Lattice { .. } => {
            stored.read_cells(snapshot, subject.view.cells(), |part, cells| {
                canvas.sample_cells(part, |x, y| cells[[y - part.y, x - part.x]], &mut votes);
            })?
        }
        World::Bots { .. } => stored.read_bots(snapshot, |bot| {
            if subject.view.contains(bot.position) {
                canvas.sample_bot(bot.position, bot.species, &mut votes);
                note(bot.position, bot.species);
            }
            Ok(())
        })?,
    }
    Ok(votes.winners())
}

fn axes(subject: &Subject, area: Area) -> Axes<'static> {
    let Rectangle { x, y, extent } = subject.view;
    let axis = |label, start, length| Axis {
        label,
        ends: [start, start + length],
        scale: if subject.is_lattice() { Scale::Whole } else { Scale::Real },
    };
    Axes { area, across: axis("x", x, extent.width), down: axis("y", y, extent.height) }
}

fn fill(scene: &mut Scene, subject: &Subject, snapshot: usize, axes: &Axes) -> Result<()> {
    let (area, extent) = (axes.area, subject.view.extent);
    let (mut dots, mut in_view) = (vec![Vec::new(); subject.stored.species.len()], 0);
    let on_page = |from: f64, to: f64| (to * scene.scale).round() - (from * scene.scale).round();
    let wanted = [on_page(area.left, area.right()), on_page(area.top, area.bottom())];
    let pixels = pixels(subject, snapshot, wanted, |position, species| {
        in_view += 1;
        if in_view <= MOST_DOTS {
            dots[usize::from(species) - 1].push(axes.place(position));
        }
    })?;
    if let World::Bots { count, extent: whole } = subject.stored.world
        && in_view <= MOST_DOTS
    {
        // From the mean density, so that it is the same in every frame.
        let expected = count as f64 * (extent.width / whole.width) * (extent.height / whole.height);
        let radius = (0.42 * (area.width * area.height / expected).sqrt())
            .min(area.width.max(area.height) / 90.0);
        for (centres, species) in dots.into_iter().zip(&subject.stored.species) {
            scene.dots(centres, species.colour, radius);
        }
    } else {
        scene.shapes.push(Shape::Image { pixels, palette: subject.palette(), area });
    }
    Ok(())
}

pub fn draw(
    scene: &mut Scene,
    subject: &Subject,
    snapshot: usize,
    area: Area,
    has_y_labels: bool,
) -> Result<()> {
    let axes = axes(subject, area);
    fill(scene, subject, snapshot, &axes)?;
    axes.draw(scene, has_y_labels);
    let title =
        format!("{} {}", subject.step_noun, text::grouped(subject.stored.snapshot_steps[snapshot]));
    scene.text(title, [area.left + area.width / 2.0, area.top - 8.0], Anchor::Middle);
    Ok(())
}

/// The world alone, so many pixels wide. By default a cell is a pixel, unless that is too many.
pub fn bare(subject: &Subject, snapshot: usize, pixels: Option<u64>) -> Result<Scene> {
    let Extent { width, height } = subject.view.extent;
    let fitting = LONGEST_BARE_SIDE / width.max(height);
    let default = if subject.is_lattice() { fitting.min(1.0) } else { fitting };
    let scale = pixels.map_or(default, |pixels| pixels as f64 / width);
    let [width, height] = [width, height].map(|side| (side * scale).round().clamp(1.0, 1e9));
    let mut scene = Scene { height, ..Scene::new(width, width as usize) };
    let axes = axes(subject, Area { left: 0.0, top: 0.0, width, height });
    fill(&mut scene, subject, snapshot, &axes)?;
    Ok(scene)
}
