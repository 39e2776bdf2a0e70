//! A drawing as a list of shapes, which `svg` and `raster` both show. y runs down.

use ndarray::Array2;

use crate::world::species;

pub type Colour = [u8; 3];
pub type Point = [f64; 2];

pub const WHITE: Colour = [255; 3];
pub const INK: Colour = [34; 3];
pub const FAINT: Colour = [224; 3];

/// The default size. A sheet that is printed 18 cm wide has it at 8 points.
pub const TEXT_SIZE: f64 = 14.0;

/// Of a curve that is no species.
pub fn curve_colour(index: usize) -> Colour {
    // Blue first, which is no species of the classic three. Yellow is too faint for a thin line.
    species::colour([5, 6, 4, 2, 0, 1, 8, 7, 9, 10, 11, 12][index % 12])
}

#[derive(Debug, Clone, Copy)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }

    pub fn outline(self) -> Vec<Point> {
        let [left, top, right, bottom] = [self.left, self.top, self.right(), self.bottom()];
        vec![[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// Centred, and rotated to read upwards.
    Upright,
}

pub enum Shape {
    Line {
        points: Vec<Point>,
        colour: Colour,
        width: f64,
    },
    Dots {
        centres: Vec<Point>,
        colour: Colour,
        radius: f64,
    },
    /// `at` is on the baseline.
    Text {
        text: String,
        at: Point,
        anchor: Anchor,
        size: f64,
    },
    /// Each pixel is an index of the palette, and is drawn as a sharp rectangle.
    Image {
        pixels: Array2<u8>,
        palette: Vec<Colour>,
        area: Area,
    },
}

pub struct Scene {
    pub width: f64,
    pub height: f64,
    /// Pixels per unit of length.
    pub scale: f64,
    pub shapes: Vec<Shape>,
}

impl Scene {
    /// Its height is set once its contents are known.
    pub fn new(width: f64, pixels_wide: usize) -> Self {
        Self { width, height: 0.0, scale: pixels_wide as f64 / width, shapes: Vec::new() }
    }

    /// Its width and height in pixels.
    pub fn pixels(&self) -> [u32; 2] {
        [self.width, self.height].map(|side| ((side * self.scale).round() as u32).max(1))
    }

    pub fn line(&mut self, points: impl Into<Vec<Point>>, colour: Colour, width: f64) {
        self.shapes.push(Shape::Line { points: points.into(), colour, width });
    }

    pub fn dots(&mut self, centres: impl Into<Vec<Point>>, colour: Colour, radius: f64) {
        self.shapes.push(Shape::Dots { centres: centres.into(), colour, radius });
    }

    pub fn text(&mut self, text: impl Into<String>, at: Point, anchor: Anchor) {
        self.sized_text(text, at, anchor, TEXT_SIZE);
    }

    pub fn sized_text(&mut self, text: impl Into<String>, at: Point, anchor: Anchor, size: f64) {
        self.shapes.push(Shape::Text { text: text.into(), at, anchor, size });
    }
}
