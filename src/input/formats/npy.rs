//! Reads a lattice from a NumPy `.npy` file, a row at a time.
//!
//! The crate `npyz` parses the header. The elements are decoded here, since they may have any
//! numeric type, and an array in Fortran order must be transposed in bounded memory.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::foreign::{self, NPY_SIGNATURE};
use super::{Legend, Visit, check_sides, long_format};
use crate::geometry::{MOST_NODES, Region, Size};
use crate::input::{shown, unreadable};
use crate::text;

/// The limit on a header's bytes. NumPy writes about a hundred for a plain array.
const LONGEST_HEADER: usize = 1 << 16;

/// An array in Fortran order is transposed in bands of at most this many cells.
const BAND_CELLS: usize = 1 << 26;

/// The number of rows of a narrow array that are checked for the long format.
const SAMPLE_ROWS: usize = 400;

const DAMAGED: &str = "its NumPy header is damaged; write it again with numpy.save";

const ADVICE_ON_TYPE: &str = "save it with .astype(\"u1\")";

struct ArrayHeader {
    element: Element,
    /// Whether the array is in Fortran order.
    is_by_columns: bool,
    size: Size,
}

/// The numeric type of an array's elements.
#[derive(Clone, Copy)]
struct Element {
    kind: TypeChar,
    bytes: usize,
    is_big_endian: bool,
}

impl Element {
    /// Decodes one element.
    #[inline]
    fn value(self, bytes: &[u8]) -> f64 {
        let append = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
        let word = if self.is_big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rfold(0, append)
        };
        let unused = 64 - 8 * self.bytes;
        match (self.kind, self.bytes) {
            (TypeChar::Float, 4) => f32::from_bits(word as u32).into(),
            (TypeChar::Float, _) => f64::from_bits(word),
            (TypeChar::Int, _) => ((word << unused) as i64 >> unused) as f64,
            _ => word as f64,
        }
    }
}

impl ArrayHeader {
    /// An array `is_of_nodes` if it has a value for each node of a graph.
    fn read(source: &mut impl Read, is_of_nodes: bool) -> Result<Self, String> {
        let header = NpyHeader::from_reader(&*bounded_header(source)?).map_err(|error| {
            // After its arrow, the parser quotes the whole header.
            let cause =
                text::printable(error.to_string().split(":  -->").next().unwrap_or_default());
            format!("its NumPy header is damaged ({cause}); write it again with numpy.save")
        })?;
        let element = match header.dtype() {
            _ if header.uses_pickled_array() => return Err(foreign::PICKLE.to_owned()),
            DType::Plain(dtype) => match (dtype.type_char(), dtype.size_field() as usize) {
                (kind @ (TypeChar::Int | TypeChar::Uint | TypeChar::Bool), bytes)
                | (kind @ TypeChar::Float, bytes @ (4 | 8)) => {
                    Element { kind, bytes, is_big_endian: dtype.endianness() == Endianness::Big }
                }
                _ => {
                    return Err(format!(
                        "its type is {}; {ADVICE_ON_TYPE}",
                        shown(&dtype.to_string())
                    ));
                }
            },
            _ => return Err(DAMAGED.to_owned()),
        };
        let size = match *header.shape() {
            [nodes] if is_of_nodes => Size::new(nodes as usize, 1),
            [height, width] => Size::new(width as usize, height as usize),
            [depth, height, width] => Size::cubic(width as usize, height as usize, depth as usize),
            ref shape => {
                let sides = Vec::from_iter(shape.iter().map(u64::to_string)).join(",");
                let comma = if shape.len() == 1 { "," } else { "" };
                return Err(format!(
                    "its shape is ({sides}{comma}); save an array of rows and columns, or of layers of those"
                ));
            }
        };
        if !(is_of_nodes && (1..=MOST_NODES).contains(&size.cells())) {
            check_sides(size.width, size.height).and(check_sides(size.depth, 1))?;
        }
        Ok(Self { element, is_by_columns: header.order() == Order::Fortran, size })
    }
}

/// Reads the bytes of the header, and refuses what `npyz` is not safe against. It allocates
/// whatever length a file claims, takes exponential time over nested brackets and quadratic time
/// over escapes, and multiplies the sides without a check for overflow.
fn bounded_header(source: &mut impl Read) -> Result<Vec<u8>, String> {
    let mut take = |length: usize| {
        let mut bytes = vec![0; length];
        source.read_exact(&mut bytes).map(|()| bytes).map_err(|_| DAMAGED)
    };
    let magic = take(NPY_SIGNATURE.len() + 2)?;
    let length_field = take(if magic[NPY_SIGNATURE.len()] == 1 { 2 } else { 4 })?;
    let length = length_field.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let mut text = take(Some(length).filter(|&length| length <= LONGEST_HEADER).ok_or(DAMAGED)?)?;
    let count = |symbols: &[u8]| text.iter().filter(|byte| symbols.contains(byte)).count();
    // A plain array's header has two brackets: `{'descr': '<i8', ..., 'shape': (3, 4), }`.
    if count(b"{[(") > 2 {
        return Err(format!("its type is nested, or no plain number; {ADVICE_ON_TYPE}"));
    }
    // Sides with at most 19 decimal digits in all have a product that fits 64 bits.
    if count(b"0123456789") > 19 {
        return Err(super::too_large());
    }
    if count(b"\\xX") > 0 {
        return Err(DAMAGED.to_owned());
    }
    // Python 2 wrote a side as `3L`, and other writers pad with zeros or give the order as native.
    for byte in &mut text {
        match byte {
            b'L' | ..b' ' => *byte = b' ',
            b'=' => *byte = b'<',
            _ => {}
        }
    }
    Ok([magic, length_field, text].concat())
}

/// Visits the rows, layer after layer, and returns the number of layers.
pub fn read(
    mut source: impl BufRead + Seek,
    legend: &Legend,
    is_of_nodes: bool,
    visit: Visit,
) -> Result<usize, String> {
    let ArrayHeader { element, is_by_columns, size } = ArrayHeader::read(&mut source, is_of_nodes)?;
    let Size { width, height, depth } = size;
    let failure = |error: io::Error| unreadable(&error);
    let start = source.stream_position().map_err(failure)?;
    let end = start.saturating_add((size.cells() as u64).saturating_mul(element.bytes as u64));
    if source.seek(SeekFrom::End(0)).map_err(failure)? < end {
        return Err(format!("it is cut short of its {size} cells; write it again"));
    }
    source.seek(SeekFrom::Start(end)).map_err(failure)?;
    if source.fill_buf().map_err(failure)?.starts_with(NPY_SIGNATURE) {
        return Err(
            "a second array follows the first; save only the frame to start from".to_owned()
        );
    }
    let offset_of = |[x, y, z]: [usize; 3]| {
        let index =
            if is_by_columns { (x * height + y) * depth + z } else { size.number([x, y, z]) };
        start + (index * element.bytes) as u64
    };
    if long_format::COLUMNS.contains(&width) && !size.is_cubic() && !is_of_nodes {
        let mut whole = |row: usize, column: usize| {
            let mut bytes = [0; 8];
            source.seek(SeekFrom::Start(offset_of([column, row, 0])))?;
            source.read_exact(&mut bytes[..element.bytes])?;
            Ok(long_format::coordinate(element.value(&bytes[..element.bytes])))
        };
        let rows = (0..height.min(SAMPLE_ROWS))
            .map(|row| (0..width).map(|column| whole(row, column)).collect());
        long_format::check(&rows.collect::<io::Result<Vec<_>>>().map_err(failure)?, false)?;
    }
    let (mut position, mut bytes) = (u64::MAX, Vec::new());
    // In Fortran order the elements follow each other along the slowest axis of the rows.
    let slowest = if size.is_cubic() { 2 } else { 1 };
    // Reads `length` elements in the order of the file, starting at a `place`, and gives
    // `put` the position and the state of each.
    let mut fetch = |mut place: [usize; 3], length: usize, put: &mut dyn FnMut(usize, u8)| {
        bytes.resize(length * element.bytes, 0);
        let offset = offset_of(place);
        if std::mem::replace(&mut position, offset + bytes.len() as u64) != offset {
            source.seek(SeekFrom::Start(offset)).map_err(failure)?;
        }
        source.read_exact(&mut bytes).map_err(failure)?;
        for (n, bytes) in bytes.chunks_exact(element.bytes).enumerate() {
            let value = element.value(bytes);
            let Some(cell) = legend.number(value) else {
                place[if is_by_columns { slowest } else { 0 }] += n;
                let ([x, y, z], cause) = (place.map(|at| at + 1), legend.refuse_number());
                let layer = if size.is_cubic() { format!("layer {z}, ") } else { String::new() };
                return Err(format!("{layer}row {y}, column {x}: {value} {cause}"));
            };
            put(n, cell);
        }
        Ok(())
    };
    // A band is one row, or in Fortran order as many rows or layers as may be held.
    let whole = Region::whole(size);
    let across = whole.with_range(slowest, 0..1).size;
    let band_size = match is_by_columns {
        true => whole.with_range(slowest, 0..(BAND_CELLS / across.cells()).max(1)).size,
        false => Size::new(width, 1),
    };
    let mut cells = Vec::new();
    for band in whole.pieces(band_size) {
        cells.resize(band.size.cells(), 0);
        if is_by_columns {
            for (x, y) in (0..width).flat_map(|x| (0..across.height).map(move |y| (x, y))) {
                let mut put = |n, cell| cells[n * across.cells() + y * width + x] = cell;
                fetch([x, band.y + y, band.z], band.range(slowest).len(), &mut put)?;
            }
        } else {
            fetch(band.corner(), width, &mut |x, cell| cells[x] = cell)?;
        }
        cells.chunks(width).for_each(&mut *visit);
    }
    Ok(depth)
}
