//! A drawing as a list of shapes, which `svg` writes out and `raster` turns into pixels.
//!
//! Lengths are in the page's own units, whatever the number of pixels, and y runs down. A page has a
//! fixed width, and grows downwards as titles, legends, panels and notes are appended.

use ndarray::Array2;

use super::font::text_width;
use crate::text;
use crate::world::species;

pub type Colour = [u8; 3];
pub type Point = [f64; 2];

pub const WHITE: Colour = [255; 3];
pub const INK: Colour = [34; 3];
pub const FAINT: Colour = [224; 3];

/// The widths of a page: one for panels side by side, and one for a single panel.
pub const WIDE: f64 = 900.0;
pub const NARROW: f64 = 600.0;

/// The margin to the left of a panel's frame, for the labels of its y axis.
pub const LEFT: f64 = 78.0;
/// The margin to the right of the last panel in a row.
pub const RIGHT: f64 = 26.0;
/// The margin below a panel's frame, for the labels of its x axis.
pub const BOTTOM: f64 = 46.0;

/// The default font size. It comes to 8 points on a wide page that is printed 18 cm wide.
pub(super) const TEXT_SIZE: f64 = 14.0;

pub(super) const TITLE_HEIGHT: f64 = 30.0;

/// The default font size, or a smaller one if the `text` would be wider than its `room`.
pub fn fitted_text_size(text: &str, room: f64) -> f64 {
    TEXT_SIZE.min(TEXT_SIZE * room / text_width(text, TEXT_SIZE))
}

/// A `text` and its font size, which is the `usual` one unless the text would be wider than its `room`.
/// A text that would become unreadable is cut short instead.
pub(super) fn fitted(text: &str, usual: f64, room: f64) -> (String, f64) {
    const SMALLEST: f64 = 7.0;
    let text = text::printable(text);
    let size = usual.min(usual * room / text_width(&text, usual));
    let most = (text.chars().count() as f64 * size / SMALLEST) as usize;
    (text::shortened(&text, most.max(4)), size.max(SMALLEST))
}

/// The colour of one among several `curves` that do not stand for species. If they are more than
/// colour-blind readers can tell apart by hue, they go from dark to light instead.
pub fn curve_colour(index: usize, curves: usize) -> Colour {
    // Blue comes first, since none of the three classic species has it. Yellow is too faint for a thin line.
    const HUES: [usize; 6] = [5, 6, 4, 2, 0, 1];
    match curves <= HUES.len() {
        true => species::colour(HUES[index % HUES.len()]),
        false => shade(0.9 * index as f64 / (curves - 1) as f64),
    }
}

/// The colour at a `share` from 0 to 1 along viridis. That scale's steps look equal, also in grey and
/// to colour-blind readers.
pub fn shade(share: f64) -> Colour {
    colorous::VIRIDIS.eval_continuous(share).as_array()
}

/// A rectangle on the page.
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

    pub fn centre(self) -> Point {
        [self.left + self.width / 2.0, self.top + self.height / 2.0]
    }

    pub fn outline(self) -> Vec<Point> {
        let [left, top, right, bottom] = [self.left, self.top, self.right(), self.bottom()];
        vec![[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
    }
}

/// Which part of a text lies at its position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// Centred, and rotated to read upwards.
    Upright,
}

/// A text's position `at` is on its baseline. Each pixel of an image is an index into the palette, and
/// is drawn as a sharp rectangle.
pub enum Shape {
    Line { points: Vec<Point>, colour: Colour, width: f64 },
    Dots { centres: Vec<Point>, colour: Colour, radius: f64 },
    Text { text: String, at: Point, anchor: Anchor, size: f64 },
    Image { pixels: Array2<u8>, palette: Vec<Colour>, area: Area },
}

/// What a text is for, if a user can replace it. A label has `room` for a text of this length.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Title,
    XLabel { room: f64 },
    YLabel { room: f64 },
}

pub struct Scene {
    pub width: f64,
    pub height: f64,
    /// Pixels per unit of length.
    pub scale: f64,
    pub shapes: Vec<Shape>,
    /// The texts that a user can replace, each by its index among the shapes.
    pub roles: Vec<(usize, Role)>,
}

impl Scene {
    /// An empty page, whose height grows with its contents.
    pub fn new(width: f64, pixels_wide: usize) -> Self {
        Self {
            width,
            height: 0.0,
            scale: pixels_wide as f64 / width,
            shapes: Vec::new(),
            roles: Vec::new(),
        }
    }

    /// The page's width and height in pixels.
    pub fn pixels(&self) -> [u32; 2] {
        [self.width, self.height].map(|side| ((side * self.scale).round() as u32).max(1))
    }

    pub fn line(&mut self, points: impl Into<Vec<Point>>, colour: Colour, width: f64) {
        self.shapes.push(Shape::Line { points: points.into(), colour, width });
    }

    pub fn dots(&mut self, centres: impl Into<Vec<Point>>, colour: Colour, radius: f64) {
        self.shapes.push(Shape::Dots { centres: centres.into(), colour, radius });
    }

    /// Draws a bar from its lower to its upper end, with a cap on each. An open upper end has no cap.
    pub fn error_bar(&mut self, ends: [Point; 2], is_open: bool, colour: Colour) {
        if ends[0] == ends[1] {
            return;
        }
        self.line(ends, colour, 1.2);
        for &[x, y] in &ends[..2 - usize::from(is_open)] {
            self.line([[x - 3.0, y], [x + 3.0, y]], colour, 1.2);
        }
    }

    /// Writes the title at the top of an empty page.
    pub fn title(&mut self, text: &str) {
        let (text, size) = self.fitted_title(text);
        self.roles.push((self.shapes.len(), Role::Title));
        self.sized_text(text, [self.width / 2.0, 24.0], Anchor::Middle, size);
        self.height = TITLE_HEIGHT;
    }

    pub(super) fn fitted_title(&self, text: &str) -> (String, f64) {
        fitted(text, 16.0, self.width - 20.0)
    }

    /// Writes the label of an axis, centred `at` a point.
    pub(super) fn label(&mut self, text: &str, at: Point, role: Role) {
        let (anchor, room) = match role {
            Role::YLabel { room } => (Anchor::Upright, room),
            Role::XLabel { room } => (Anchor::Middle, room),
            Role::Title => unreachable!("a title is no label"),
        };
        let (text, size) = fitted(text, TEXT_SIZE, room);
        self.roles.push((self.shapes.len(), role));
        self.sized_text(text, at, anchor, size);
    }

    /// Writes a heading above a panel's `area`, unless the `text` is empty.
    pub fn heading(&mut self, text: &str, area: Area) {
        if !text.is_empty() {
            self.text(text, [area.centre()[0], area.top - 7.0], Anchor::Middle);
        }
    }

    /// Appends a legend in centred lines. Each entry has a name, a colour, and whether its dot is hollow.
    pub fn legend<'a>(&mut self, entries: impl Iterator<Item = (&'a str, Colour, bool)>) {
        let width = |entries: &[(&str, _, _)]| -> f64 {
            entries.iter().map(|(name, ..)| text_width(name, TEXT_SIZE) + 36.0).sum()
        };
        let mut rest = &Vec::from_iter(entries)[..];
        while !rest.is_empty() {
            let fits = |count: &usize| width(&rest[..*count]) < self.width - 40.0;
            let count = 1 + (2..=rest.len()).take_while(fits).count();
            let (mut x, y) =
                ((self.width - width(&rest[..count])) / 2.0 + 15.0, self.height + 20.0);
            for &entry @ (name, colour, is_hollow) in &rest[..count] {
                self.dots([[x, y - 5.0]], colour, 6.0);
                self.dots([[x, y - 5.0]], if is_hollow { WHITE } else { colour }, 5.0);
                self.text(name, [x + 11.0, y], Anchor::Start);
                x += width(&[entry]);
            }
            (rest, self.height) = (&rest[count..], y);
        }
        self.height += 8.0;
    }

    /// Appends room for a row of panels between the margins, a `gap` further down, and returns
    /// the frame of each of its `columns`.
    pub fn add_row(&mut self, columns: usize, gap: f64, height: f64) -> Vec<Area> {
        let (top, room) = (self.height + gap, (self.width - RIGHT) / columns as f64);
        self.height = top + height + BOTTOM;
        let lefts = (0..columns).map(|column| column as f64 * room + LEFT);
        lefts.map(|left| Area { left, top, width: room - LEFT, height }).collect()
    }

    /// Appends a line of small text.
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
