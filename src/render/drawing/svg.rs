//! Writing a scene as SVG. Text stays text, and snapshots and heat maps are embedded as PNG.

use std::io::{Result, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ndarray::Array2;

use super::encode;
use super::scene::{Anchor, Area, Colour, INK, Scene, Shape};
use crate::text::xml_escaped;

pub fn write(scene: &Scene, out: &mut dyn Write) -> Result<()> {
    let Scene { width, height, .. } = *scene;
    writeln!(
        out,
        r#"<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="'DejaVu Sans', Verdana, sans-serif" stroke-linejoin="round">
<rect width="100%" height="100%" fill="white"/>"#
    )?;
    scene.shapes.iter().try_for_each(|shape| write_shape(shape, out))?;
    writeln!(out, "</svg>")
}

fn write_shape(shape: &Shape, out: &mut dyn Write) -> Result<()> {
    match shape {
        Shape::Line { points, colour, width } => {
            let points =
                Vec::from_iter(points.iter().map(|[x, y]| format!("{x:.2},{y:.2}"))).join(" ");
            let colour = hex(*colour);
            writeln!(
                out,
                r#"<polyline fill="none" stroke="{colour}" stroke-width="{width}" points="{points}"/>"#
            )
        }
        Shape::Dots { centres, colour, radius } => {
            writeln!(out, r#"<g fill="{}">"#, hex(*colour))?;
            for [x, y] in centres {
                writeln!(out, r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius:.2}"/>"#)?;
            }
            writeln!(out, "</g>")
        }
        Shape::Text { text, at: [x, y], anchor, size } => {
            let (anchor, angle) = match anchor {
                Anchor::Start => ("start", 0),
                Anchor::Middle => ("middle", 0),
                Anchor::End => ("end", 0),
                Anchor::Upright => ("middle", -90),
            };
            writeln!(
                out,
                r#"<text transform="translate({x:.2} {y:.2}) rotate({angle})" text-anchor="{anchor}" font-size="{size:.1}" fill="{}">{}</text>"#,
                hex(INK),
                xml_escaped(text)
            )
        }
        Shape::Image { pixels, palette, area: Area { left, top, width, height } } => {
            // Many viewers smooth an image whatever they are told, so a small image is enlarged first.
            let zoom = (800 / pixels.nrows().max(pixels.ncols())).max(1);
            let shape = (pixels.nrows() * zoom, pixels.ncols() * zoom);
            let enlarged = Array2::from_shape_fn(shape, |(y, x)| pixels[[y / zoom, x / zoom]]);
            let mut png = Vec::new();
            encode::indexed_png(&enlarged, palette, &mut png)?;
            writeln!(
                out,
                r#"<image x="{left:.2}" y="{top:.2}" width="{width:.2}" height="{height:.2}" preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" xlink:href="data:image/png;base64,{}"/>"#,
                BASE64_STANDARD.encode(png)
            )
        }
    }
}

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
