//! Encoding pixels as PNG, animated PNG and GIF.

use std::collections::HashMap;
use std::io::{Error, Result, Write};

use ndarray::Array2;

use super::raster::Raster;
use super::scene::{Colour, INK, WHITE};

/// Writes a PNG in which each of the `pixels` is an index into the `palette`.
pub fn indexed_png(pixels: &Array2<u8>, palette: &[Colour], out: &mut dyn Write) -> Result<()> {
    let mut encoder = png::Encoder::new(out, pixels.ncols() as u32, pixels.nrows() as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.as_flattened());
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_slice().expect("a fresh array is contiguous"))?;
    Ok(writer.finish()?)
}

pub fn png(raster: &Raster, out: &mut dyn Write) -> Result<()> {
    let mut movie = MovieEncoder::Png(png_encoder(raster.size(), out).write_header()?);
    movie.add(raster)?;
    movie.finish()
}

fn png_encoder(size: [u32; 2], out: &mut dyn Write) -> png::Encoder<'static, &mut dyn Write> {
    let mut encoder = png::Encoder::new(out, size[0], size[1]);
    encoder.set_color(png::ColorType::Rgb);
    // Flat colours repeat exactly, which a filter would only hide.
    encoder.set_filter(png::Filter::NoFilter);
    encoder
}

/// Writes a movie frame by frame. The movie plays in an endless loop.
pub enum MovieEncoder<'a> {
    Png(png::Writer<&'a mut dyn Write>),
    Gif { encoder: gif::Encoder<&'a mut dyn Write>, palette: GifPalette, fps: f64, frames: u32 },
}

impl<'a> MovieEncoder<'a> {
    pub fn animated_png(
        size: [u32; 2],
        frames: usize,
        fps: f64,
        out: &'a mut dyn Write,
    ) -> Result<Self> {
        let mut encoder = png_encoder(size, out);
        encoder.set_animated(frames as u32, 0)?;
        // The delay is a fraction of a second. Its denominator fits 16 bits even at the highest rate.
        encoder.set_frame_delay(1000, (1000.0 * fps).round() as u16)?;
        Ok(Self::Png(encoder.write_header()?))
    }

    /// Begins a GIF whose palette holds these `colours` exactly.
    pub fn gif(
        [width, height]: [u32; 2],
        colours: &[Colour],
        fps: f64,
        out: &'a mut dyn Write,
    ) -> Result<Self> {
        let palette = GifPalette::around(colours);
        let encoder =
            gif::Encoder::new(out, width as u16, height as u16, palette.colours.as_flattened());
        let mut encoder = encoder.map_err(from_gif)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(from_gif)?;
        Ok(Self::Gif { encoder, palette, fps, frames: 0 })
    }

    pub fn add(&mut self, raster: &Raster) -> Result<()> {
        match self {
            Self::Png(writer) => {
                Ok(writer.write_image_data(Vec::from_iter(raster.colours()).as_flattened())?)
            }
            Self::Gif { encoder, palette, fps, frames } => {
                // A GIF counts in hundredths of a second, so each frame ends at the nearest one.
                let end = |frames: u32| (100.0 * f64::from(frames) / *fps).round();
                let delay = (end(*frames + 1) - end(*frames)) as u16;
                *frames += 1;
                let [width, height] = raster.size().map(|side| side as u16);
                let frame =
                    gif::Frame::from_indexed_pixels(width, height, palette.indices(raster), None);
                encoder.write_frame(&gif::Frame { delay, ..frame }).map_err(from_gif)
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Png(writer) => Ok(writer.finish()?),
            Self::Gif { encoder, .. } => encoder.into_inner().map(drop).map_err(from_gif),
        }
    }
}

fn from_gif(error: gif::EncodingError) -> Error {
    match error {
        gif::EncodingError::Io(error) => error,
        _ => Error::other(error),
    }
}

/// A GIF's palette. It is the same for every frame, so that nothing flickers.
pub struct GifPalette {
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
