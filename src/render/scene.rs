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

/// Of one of so many `curves` that are no species. More than colour-blind readers can tell apart by
/// hue go from dark to light.
pub fn curve_colour(index: usize, curves: usize) -> Colour {
    // Blue first, which is no species of the classic three. Yellow is too faint for a thin line.
    const HUES: [usize; 6] = [5, 6, 4, 2, 0, 1];
    match curves <= HUES.len() {
        true => species::colour(HUES[index % HUES.len()]),
        false => shade(0.9 * index as f64 / (curves - 1) as f64),
    }
}

/// From 0 to 1 on viridis, a scale whose steps look equal, in grey and to colour-blind readers too.
pub fn shade(share: f64) -> Colour {
    colorous::VIRIDIS.eval_continuous(share).as_array()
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

    /// From its bottom to its top, with `caps` on so many of those ends.
    pub fn error_bar(&mut self, ends: [Point; 2], caps: usize, colour: Colour) {
        self.line(ends, colour, 1.2);
        ends[..caps]
            .iter()
            .for_each(|&[x, y]| self.line([[x - 3.0, y], [x + 3.0, y]], colour, 1.2));
    }

    /// Above a panel, unless it is empty.
    pub fn heading(&mut self, text: &str, area: Area) {
        if !text.is_empty() {
            self.text(text, [area.left + area.width / 2.0, area.top - 7.0], Anchor::Middle);
        }
    }

    /// Adds a small line at the bottom.
    pub fn note(&mut self, text: &str) {
        self.sized_text(text, [self.width / 2.0, self.height + 8.0], Anchor::Middle, 12.0);
        self.height += 18.0;
    }

    pub fn text(&mut self, text: impl Into<String>, at: Point, anchor: Anchor) {
        self.sized_text(text, at, anchor, TEXT_SIZE);
    }

    pub fn sized_text(&mut self, text: impl Into<String>, at: Point, anchor: Anchor, size: f64) {
        self.shapes.push(Shape::Text { text: text.into(), at, anchor, size });
    }
}
