//! Reads a lattice from a PNG, with a pixel for each cell.

use std::collections::HashMap;
use std::io::{BufRead, Seek};

use png::{BitDepth, ColorType, Decoder, Limits, Transformations};

use super::legend::hex;
use super::{Legend, Notes, Visit, check_sides};
use crate::world::EMPTY;
use crate::world::species::MOST;

pub const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// The limit on an interlaced picture. It is held in memory, since no row is complete before its
/// end.
const MOST_INTERLACED_PIXELS: usize = 50_000_000;

pub fn read(source: impl BufRead + Seek, legend: &Legend, visit: Visit) -> Notes {
    let damaged =
        |error: png::DecodingError| format!("it is a damaged PNG ({error}); save it again");
    let mut decoder = Decoder::new_with_limits(source, Limits::default());
    decoder.set_transformations(Transformations::EXPAND);
    let info = decoder.read_header_info().map_err(damaged)?;
    let (width, height, is_interlaced) =
        (info.width as usize, info.height as usize, info.interlaced);
    check_sides(width, height)?;
    if is_interlaced && width * height > MOST_INTERLACED_PIXELS {
        return Err(
            "it is over the limit of 50 million pixels for an interlaced PNG; save it without interlacing".into(),
        );
    }
    // The decoder scales greys of 2 or 4 bits up to 255. The original levels, except white, are the
    // species' numbers.
    let stretch = match (info.color_type, info.bit_depth) {
        (ColorType::Grayscale, BitDepth::One) => {
            return Err(format!("it has only black and white; paint it in {}", legend.colours()));
        }
        (ColorType::Grayscale, BitDepth::Two) => 85,
        (ColorType::Grayscale, BitDepth::Four) => 17,
        _ => 1,
    };
    let mut reader = decoder.read_info().map_err(damaged)?;
    if reader.info().animation_control.is_some_and(|animation| animation.num_frames > 1) {
        return Err("it is an animation; save only the frame to start from".to_owned());
    }
    let (colours, depth) = reader.output_color_type();
    let format = PixelFormat { channels: colours.samples(), bytes: depth as usize / 8, stretch };
    let (mut known, mut cells, mut y) = (HashMap::new(), Vec::new(), 0);
    let mut add_row = |row: &[u8]| -> Result<(), String> {
        let mut latest: (&[u8], u8) = (&[], EMPTY);
        cells.clear();
        for (x, pixel) in row.chunks_exact(format.channels * format.bytes).enumerate() {
            if !pixel.iter().eq(latest.0) {
                let cell = match format.colour(pixel) {
                    _ if format.is_transparent(pixel) => Some(legend.missing()),
                    Some(colour) => *known.entry(colour).or_insert_with(|| legend.colour(colour)),
                    None => None,
                };
                let refusal = || {
                    format!("row {}, column {}: {}", y + 1, x + 1, format.refusal(pixel, legend))
                };
                latest = (pixel, cell.ok_or_else(refusal)?);
            }
            cells.push(latest.1);
        }
        y += 1;
        visit(&cells);
        Ok(())
    };
    if is_interlaced {
        let mut frame = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let line = reader.next_frame(&mut frame).map_err(damaged)?.line_size;
        frame.chunks(line).try_for_each(add_row)?;
    } else {
        while let Some(row) = reader.next_row().map_err(damaged)? {
            add_row(row.data())?;
        }
    }
    let white = usize::from(u8::MAX / stretch);
    let note = format!(
        "its grey level {white} is white, and so empty; for species {white}, save it with 8 bits"
    );
    Ok(Vec::from_iter((white <= legend.species.len()).then_some(note)))
}

/// How the decoder lays out a pixel.
struct PixelFormat {
    channels: usize,
    /// The number of bytes in a channel, which is big-endian.
    bytes: usize,
    /// The factor by which the decoder has scaled the grey levels.
    stretch: u8,
}

impl PixelFormat {
    fn is_transparent(&self, pixel: &[u8]) -> bool {
        self.channels.is_multiple_of(2) && pixel[(self.channels - 1) * self.bytes] < 128
    }

    /// The pixel as 8-bit RGB. `None` for a dark 16-bit grey that only rounding would make a
    /// species' number.
    fn colour(&self, pixel: &[u8]) -> Option<[u8; 3]> {
        let is_number = |level: u8| usize::from(level) <= MOST;
        let grey = match *pixel {
            _ if self.channels >= 3 => return Some([0, 1, 2].map(|n| pixel[n * self.bytes])),
            [0, low, ..] if self.bytes == 2 => Some(low).filter(|&low| is_number(low)),
            [high, low, ..] if self.bytes == 2 && is_number(high) => {
                Some(high).filter(|_| low == 0 || low == high)
            }
            [u8::MAX, ..] => Some(u8::MAX),
            _ => Some(pixel[0] / self.stretch),
        };
        grey.map(|level| [level; 3])
    }

    fn refusal(&self, pixel: &[u8], legend: &Legend) -> String {
        let colours = legend.colours();
        let paint = format!("paint in {colours}, and white for an empty cell, with no smoothing");
        match self.colour(pixel).filter(|_| self.channels >= 3) {
            Some(colour) => format!("{} is not a known colour; {paint}", hex(colour)),
            None => {
                let level =
                    pixel[..self.bytes].iter().fold(0, |sum, &byte| sum << 8 | u32::from(byte));
                let level = level / u32::from(self.stretch);
                format!("grey level {level} {}, or {paint}", legend.refuse_number())
            }
        }
    }
}
