//! Rasterising a scene, with anti-aliasing, by the crate `tiny-skia`.

use tiny_skia::{Color, FillRule, LineJoin, Paint, PathBuilder, Pixmap, Stroke, Transform};

use super::font::{outline, text_width};
use super::scene::{Anchor, Area, Colour, INK, Scene, Shape};

#[derive(Clone)]
pub struct Raster(Pixmap);

impl Raster {
    /// Draws a scene on a white background.
    pub fn of(scene: &Scene) -> Self {
        let [width, height] = scene.pixels();
        let mut paper = Pixmap::new(width, height).expect("its size has been limited");
        paper.fill(Color::WHITE);
        Self(paper).with(scene)
    }

    /// Draws a scene of the same size over these pixels.
    pub fn with(mut self, scene: &Scene) -> Self {
        scene.shapes.iter().for_each(|shape| self.draw(shape, scene.scale));
        self
    }

    pub fn size(&self) -> [u32; 2] {
        [self.0.width(), self.0.height()]
    }

    /// The pixels, row by row.
    pub fn colours(&self) -> impl Iterator<Item = Colour> {
        self.0.data().as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue])
    }

    fn draw(&mut self, shape: &Shape, scale: f64) {
        let transform = Transform::from_scale(scale as f32, scale as f32);
        match shape {
            Shape::Line { points, colour, width } => {
                let width = *width as f32;
                let stroke = Stroke { width, line_join: LineJoin::Round, ..Stroke::default() };
                // A long line is drawn in overlapping pieces, since one long, tangled outline would take
                // quadratic time to fill.
                for first in (0..points.len()).step_by(64) {
                    let mut path = PathBuilder::new();
                    for &[x, y] in points[first.saturating_sub(2)..].iter().take(66) {
                        match path.is_empty() {
                            true => path.move_to(x as f32, y as f32),
                            false => path.line_to(x as f32, y as f32),
                        }
                    }
                    if let Some(path) = path.finish() {
                        self.0.stroke_path(&path, &paint(*colour), &stroke, transform, None);
                    }
                }
            }
            Shape::Dots { centres, colour, radius } => {
                let Some(dot) = PathBuilder::from_circle(0.0, 0.0, *radius as f32) else { return };
                let paint = paint(*colour);
                for &[x, y] in centres {
                    let transform = transform.pre_translate(x as f32, y as f32);
                    self.0.fill_path(&dot, &paint, FillRule::Winding, transform, None);
                }
            }
            Shape::Text { text, at: [x, y], anchor, size } => {
                let (share_before, angle) = match anchor {
                    Anchor::Start => (0.0, 0.0),
                    Anchor::Middle => (0.5, 0.0),
                    Anchor::End => (1.0, 0.0),
                    Anchor::Upright => (0.5, -90.0),
                };
                let transform = (transform.pre_translate(*x as f32, *y as f32).pre_rotate(angle))
                    .pre_translate((-share_before * text_width(text, *size)) as f32, 0.0)
                    .pre_scale(*size as f32, *size as f32);
                if let Some(path) = outline(text) {
                    self.0.fill_path(&path, &paint(INK), FillRule::Winding, transform, None);
                }
            }
            Shape::Image { pixels, palette, area } => self.blit(pixels, palette, *area, scale),
        }
    }

    /// Stretches an image over an `area`, by nearest-neighbour sampling.
    fn blit(&mut self, pixels: &ndarray::Array2<u8>, palette: &[Colour], area: Area, scale: f64) {
        let [left, top, right, bottom] = [area.left, area.top, area.right(), area.bottom()]
            .map(|edge| (edge * scale).round() as usize);
        let source =
            |at: usize, length: usize, sources: usize| (2 * at + 1) * sources / (2 * length);
        let columns =
            Vec::from_iter((0..right - left).map(|x| source(x, right - left, pixels.ncols())));
        let width = self.0.width() as usize;
        let lines = self.0.data_mut().as_chunks_mut::<4>().0.chunks_mut(width);
        for (y, line) in lines.skip(top).take(bottom - top).enumerate() {
            let row = pixels.row(source(y, bottom - top, pixels.nrows()));
            for (pixel, &column) in line[left..].iter_mut().zip(&columns) {
                pixel[..3].copy_from_slice(&palette[usize::from(row[column])]);
            }
        }
    }
}

fn paint([red, green, blue]: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, 255);
    paint
}
