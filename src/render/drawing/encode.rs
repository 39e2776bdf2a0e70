//! Encoding pixels as PNG, animated PNG and GIF.

use std::collections::HashMap;
use std::io::{self, Write};

use ndarray::Array2;

use super::WriteError;
use super::raster::Raster;
use super::scene::{Colour, INK, WHITE};
use crate::error::Result;

/// Writes a PNG in which each of the `pixels` is an index into the `palette`.
pub fn indexed_png(pixels: &Array2<u8>, palette: &[Colour], out: &mut dyn Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, pixels.ncols() as u32, pixels.nrows() as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.as_flattened());
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_slice().expect("a fresh array is contiguous"))?;
    Ok(writer.finish()?)
}

pub fn png(raster: &Raster, out: &mut dyn Write) -> Result<(), WriteError> {
    let mut writer = png_encoder(raster.size(), out).write_header()?;
    writer.write_image_data(Vec::from_iter(raster.colours()).as_flattened())?;
    Ok(writer.finish()?)
}

fn png_encoder(size: [u32; 2], out: &mut dyn Write) -> png::Encoder<'static, &mut dyn Write> {
    let mut encoder = png::Encoder::new(out, size[0], size[1]);
    encoder.set_color(png::ColorType::Rgb);
    // Flat colours repeat exactly, which a filter would only hide.
    encoder.set_filter(png::Filter::NoFilter);
    encoder
}

/// Writes `frames` of one `size` as a PNG that plays in an endless loop, at `fps` frames a second.
pub fn animated_png(
    frames: impl ExactSizeIterator<Item = Result<Raster>>,
    size: [u32; 2],
    fps: f64,
    out: &mut dyn Write,
) -> Result<(), WriteError> {
    let mut encoder = png_encoder(size, out);
    encoder.set_animated(frames.len() as u32, 0)?;
    // The delay is a fraction of a second. Its denominator fits 16 bits even at the highest rate.
    encoder.set_frame_delay(1000, (1000.0 * fps).round() as u16)?;
    let mut writer = encoder.write_header()?;
    for raster in frames {
        let raster = raster?;
        writer.write_image_data(Vec::from_iter(raster.colours()).as_flattened())?;
    }
    Ok(writer.finish()?)
}

/// Like [`animated_png`], for a GIF whose palette holds these `colours` exactly.
pub fn gif(
    frames: impl Iterator<Item = Result<Raster>>,
    size: [u32; 2],
    colours: &[Colour],
    fps: f64,
    out: &mut dyn Write,
) -> Result<(), WriteError> {
    let mut palette = GifPalette::around(colours);
    let [width, height] = size.map(|side| side as u16);
    let mut encoder = gif::Encoder::new(out, width, height, palette.colours.as_flattened())?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    // A GIF counts in hundredths of a second, so each frame begins at the nearest one.
    let start = |number: usize| (100.0 * number as f64 / fps).round();
    for (number, raster) in frames.enumerate() {
        let frame = gif::Frame::from_indexed_pixels(width, height, palette.indices(&raster?), None);
        let delay = (start(number + 1) - start(number)) as u16;
        encoder.write_frame(&gif::Frame { delay, ..frame })?;
    }
    Ok(encoder.into_inner().map(drop)?)
}

impl From<png::EncodingError> for WriteError {
    fn from(error: png::EncodingError) -> Self {
        Self::Io(error.into())
    }
}

impl From<gif::EncodingError> for WriteError {
    fn from(error: gif::EncodingError) -> Self {
        match error {
            gif::EncodingError::Io(error) => Self::Io(error),
            _ => Self::Io(io::Error::other(error)),
        }
    }
}

/// A GIF's palette. It is the same for every frame, so that nothing flickers.
struct GifPalette {
    colours: Vec<Colour>,
    /// The index of the nearest entry, for each colour that has been looked up.
    nearest: HashMap<Colour, u8>,
}

impl GifPalette {
    /// A palette of white, and of the `colours` and the ink, each in the shades that anti-aliasing
    /// against white gives it.
    fn around(colours: &[Colour]) -> Self {
        let shades = 255 / (colours.len() + 1);
        let shades_of = |&colour: &Colour| {
            let mix =
                move |shade, level: u8| (255 - usize::from(255 - level) * shade / shades) as u8;
            (1..=shades).map(move |shade: usize| colour.map(|level| mix(shade, level)))
        };
        let colours = [WHITE].into_iter().chain(colours.iter().chain(&[INK]).flat_map(shades_of));
        Self { colours: colours.collect(), nearest: HashMap::new() }
    }

    /// The nearest entry for each pixel. Most pixels have the colour of the one before them.
    fn indices(&mut self, raster: &Raster) -> Vec<u8> {
        let mut latest = (WHITE, 0);
        let index = |colour: Colour| {
            if colour != latest.0 {
                let distance = |entry: &Colour| -> u32 {
                    (0..3).map(|rgb| u32::from(entry[rgb].abs_diff(colour[rgb])).pow(2)).sum()
                };
                let search = || {
                    let entries = (0..=255).zip(&self.colours);
                    entries.min_by_key(|(_, entry)| distance(entry)).map_or(0, |(index, _)| index)
                };
                latest = (colour, *self.nearest.entry(colour).or_insert_with(search));
            }
            latest.1
        };
        raster.colours().map(index).collect()
    }
}
