//! A lattice as a picture, a pixel to a cell.

use std::collections::HashMap;
use std::io::{BufRead, Seek};

use png::{BitDepth, ColorType, Decoder, Limits, Transformations};

use super::legend::hex;
use super::{Legend, Notes, Visit, check_sides};
use crate::species::{EMPTY, MOST};

pub const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// An interlaced picture has no whole row before its end, so it is held in memory.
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
            "it is over the limit of 50 million pixels for an interlaced PNG; save it plain".into(),
        );
    }
    // The decoder stretches these levels to 255, and they are the species' numbers.
    let stretch = match (info.color_type, info.bit_depth) {
        (ColorType::Grayscale, BitDepth::One) => {
            return Err(format!("it has only black and white; paint it in {}", legend.colours()));
        }
        (ColorType::Grayscale, BitDepth::Two) => 85,
        (ColorType::Grayscale, BitDepth::Four) => 17,
        _ => 1,
    };
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (colours, depth) = reader.output_color_type();
    let format = Format { channels: colours.samples(), bytes: depth as usize / 8, stretch };
    let (mut known, mut cells, mut y) = (HashMap::new(), Vec::new(), 0);
    let mut add_row = |row: &[u8]| -> Result<(), String> {
        let mut latest: (&[u8], u8) = (&[], EMPTY);
        cells.clear();
        for (x, pixel) in row.chunks_exact(format.channels * format.bytes).enumerate() {
            if !pixel.iter().eq(latest.0) {
                let cell = format.colour(pixel).map_or(Ok(EMPTY), |colour| {
                    known.entry(colour).or_insert_with(|| legend.colour(colour)).ok_or(colour)
                });
                let refusal = |colour| {
                    format!(
                        "row {}, column {}: {} is no known colour; paint in {}, and white for an \
                         empty cell, with no smoothing",
                        y + 1,
                        x + 1,
                        hex(colour),
                        legend.colours()
                    )
                };
                latest = (pixel, cell.map_err(refusal)?);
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
    Ok(Vec::new())
}

struct Format {
    channels: usize,
    /// Of each channel, the highest first.
    bytes: usize,
    stretch: u8,
}

impl Format {
    /// None if it is more transparent than not.
    fn colour(&self, pixel: &[u8]) -> Option<[u8; 3]> {
        let channel = |n: usize| pixel[n * self.bytes];
        if self.channels.is_multiple_of(2) && channel(self.channels - 1) < 128 {
            return None;
        }
        Some(match (self.channels, pixel) {
            (3.., _) => [0, 1, 2].map(channel),
            (_, &[0, number, ..]) if self.bytes == 2 => [number.min(MOST as u8 + 1); 3],
            _ => [channel(0) / self.stretch; 3],
        })
    }
}
