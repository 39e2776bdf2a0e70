//! Text as outlines. The font is DejaVu Sans, which is built in because a cluster may have no fonts.

use std::sync::LazyLock;

use tiny_skia::{Path, PathBuilder};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

static FACE: LazyLock<Face> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is sound"));

/// Each glyph of a `text` with its width, at a font size of 1.
fn glyphs(text: &str) -> impl Iterator<Item = (GlyphId, f32)> {
    let glyphs = text.chars().map(|character| FACE.glyph_index(character).unwrap_or_default());
    glyphs.map(|glyph| (glyph, f32::from(FACE.glyph_hor_advance(glyph).unwrap_or(0)) * unit()))
}

/// The font's unit of length, at a font size of 1.
fn unit() -> f32 {
    1.0 / f32::from(FACE.units_per_em())
}

pub fn text_width(text: &str, size: f64) -> f64 {
    f64::from(glyphs(text).map(|(_, width)| width).sum::<f32>()) * size
}

/// The outline of a `text` at a font size of 1, with its baseline beginning at the origin.
/// Returns `None` if the text has nothing visible.
pub fn outline(text: &str) -> Option<Path> {
    let mut pen = Pen { path: PathBuilder::new(), left: 0.0 };
    for (glyph, width) in glyphs(text) {
        FACE.outline_glyph(glyph, &mut pen);
        pen.left += width;
    }
    pen.path.finish()
}

/// Collects glyphs into one path. It flips them, because a font's y runs up and a scene's runs down.
struct Pen {
    path: PathBuilder,
    /// Where the current glyph begins.
    left: f32,
}

impl Pen {
    fn place(&self, x: f32, y: f32) -> (f32, f32) {
        (self.left + x * unit(), -y * unit())
    }
}

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.place(x, y);
        self.path.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.place(x, y);
        self.path.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let ((x1, y1), (x, y)) = (self.place(x1, y1), self.place(x, y));
        self.path.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let ((x1, y1), (x2, y2), (x, y)) =
            (self.place(x1, y1), self.place(x2, y2), self.place(x, y));
        self.path.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
