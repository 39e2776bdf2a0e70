//! The offsets, bit packing and checksums of a checkpoint's records.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Manifest;
use crate::models::Description;
use crate::schema::{self, BySeries, Element, Series, Timeline, Variable};
use crate::store::chunks::{ChunkAddress, Coordinates, Encode};
use crate::store::parts::PartSet;
use crate::store::rows::{series_of, species_names};

pub const CHECKSUM_BYTES: usize = 8;

/// The seed of a record's checksum, so that a record at the wrong step or offset fails it.
pub fn salt(step: u64, offset: u64) -> u64 {
    step.rotate_left(40) ^ offset
}

/// Appends the checksum of the record that begins at `start`.
pub fn append_checksum(bytes: &mut Vec<u8>, start: usize, salt: u64) {
    bytes.extend(xxh3_64_with_seed(&bytes[start..], salt).to_le_bytes());
}

/// The record without its checksum, or `None` if the checksum fails.
pub fn verified(bytes: &[u8], salt: u64) -> Option<&[u8]> {
    let (record, checksum) = bytes.split_last_chunk()?;
    (xxh3_64_with_seed(record, salt).to_le_bytes() == *checksum).then_some(record)
}

/// Turns the chunks of the state into records, and back. States are packed into 2 or 4 bits each.
/// Deflate would take ten times as long, and save little more.
#[derive(Clone)]
pub struct StateCodec {
    variables: Vec<Variable>,
    /// 2 for up to three species, otherwise 4.
    state_bits: usize,
    /// What goes into the checksums' [`salt`]: the step, or the id of a state or of a set of parts.
    step: u64,
}

impl StateCodec {
    pub fn new(description: &Description, step: u64) -> Self {
        let state_bits = if description.species.len() <= 3 { 2 } else { 4 };
        Self { variables: schema::snapshots(description.world).variables, state_bits, step }
    }

    /// The codec for the records in a `set` of parts, whose checksums then fit no other set.
    pub fn of_parts(description: &Description, set: &PartSet) -> Self {
        Self::new(description, set.id)
    }

    /// The offset of a record in a part, if its chunk has this `index` among the part's chunks. A
    /// part keeps the records of all variables together for each chunk.
    pub fn offset_in_part(&self, address: ChunkAddress, index: usize) -> u64 {
        let bytes_before =
            |end| (0..end).map(|variable| self.record_bytes(variable)).sum::<usize>();
        (index * bytes_before(self.variables.len()) + bytes_before(address.variable)) as u64
    }

    /// The position of a chunk in the grid of chunks.
    pub fn chunk_at(&self, address: ChunkAddress) -> Coordinates {
        self.variables[0].chunk_at(address.offset)
    }

    /// The number of bits that are kept of each plain byte of a `variable`.
    fn bits(&self, variable: usize) -> usize {
        if self.variables[variable].element == Element::U8 { self.state_bits } else { 8 }
    }

    pub fn record_bytes(&self, variable: usize) -> usize {
        (self.variables[variable].chunk_bytes() * self.bits(variable)).div_ceil(8) + CHECKSUM_BYTES
    }

    /// The size of all the records of the first `count` variables.
    fn bytes_of_variables(&self, count: usize) -> u64 {
        let bytes =
            |variable: usize| self.variables[variable].chunks() * self.record_bytes(variable);
        (0..count).map(bytes).sum::<usize>() as u64
    }

    /// The offset of a record from the beginning of the state in a segment.
    pub fn offset_in_state(&self, ChunkAddress { variable, offset }: ChunkAddress) -> u64 {
        let within = self.variables[variable].chunk_number(offset) * self.record_bytes(variable);
        self.bytes_of_variables(variable) + within as u64
    }

    /// Unpacks a `record` into `plain`. Returns false if its checksum fails.
    pub fn decode(&self, address: ChunkAddress, record: &[u8], plain: &mut [u8]) -> bool {
        let Some(packed) = verified(record, salt(self.step, self.offset_in_state(address))) else {
            return false;
        };
        let bits = self.bits(address.variable);
        for (shift, fraction) in (0..8).step_by(bits).zip(plain.chunks_mut(packed.len())) {
            for (value, byte) in fraction.iter_mut().zip(packed) {
                *value = byte >> shift & 0xff >> (8 - bits);
            }
        }
        true
    }
}

impl Encode for StateCodec {
    /// Byte `i` packs element `i` of each quarter of the chunk at 2 bits, or of each half at 4.
    fn encode(&mut self, address: ChunkAddress, plain: &[u8], stored: &mut Vec<u8>) {
        let (start, length) = (stored.len(), self.record_bytes(address.variable) - CHECKSUM_BYTES);
        stored.resize(start + length, 0);
        for (shift, fraction) in
            (0..8).step_by(self.bits(address.variable)).zip(plain.chunks(length))
        {
            for (byte, value) in stored[start..].iter_mut().zip(fraction) {
                *byte |= value << shift;
            }
        }
        append_checksum(stored, start, salt(self.step, self.offset_in_state(address)));
    }
}

/// The offsets of a segment's records in the file.
pub struct SegmentLayout {
    pub state: StateCodec,
    /// The size of a row of each series, with its step.
    pub row_bytes: BySeries<usize>,
    series_start: u64,
    series_bytes: BySeries<u64>,
    state_start: u64,
}

impl SegmentLayout {
    pub fn new(series_start: u64, manifest: &Manifest, description: &Description) -> Self {
        let timelines = series_of(&manifest.header, &species_names(description));
        let width = |series: Series| timelines.get(series as usize).map_or(0, Timeline::width);
        let row_bytes = Series::ALL.map(|series| 8 * (1 + width(series)));
        let series_bytes = Series::ALL.map(|series| {
            let (rows, each) = (manifest.row_counts()[series as usize], row_bytes[series as usize]);
            (rows * each + rows.div_ceil(series.block_rows()) * CHECKSUM_BYTES) as u64
        });
        let state_start = series_start + series_bytes.iter().sum::<u64>();
        let state = StateCodec::new(description, manifest.step);
        Self { state, row_bytes, series_start, series_bytes, state_start }
    }

    /// The offset of a block of a series' rows, and the salt of its checksum.
    pub fn block(&self, series: Series, number: usize) -> (u64, u64) {
        let each = series.block_rows() * self.row_bytes[series as usize] + CHECKSUM_BYTES;
        let earlier_series: u64 = self.series_bytes[..series as usize].iter().sum();
        let offset = earlier_series + (number * each) as u64;
        (self.series_start + offset, salt(self.state.step, offset))
    }

    /// The offset of a chunk's record.
    pub fn chunk(&self, address: ChunkAddress) -> u64 {
        self.state_start + self.state.offset_in_state(address)
    }

    /// The offset at which the segment ends. It has no state if that lies in parts.
    pub fn end(&self, has_state: bool) -> u64 {
        let variables = if has_state { self.state.variables.len() } else { 0 };
        self.state_start + self.state.bytes_of_variables(variables)
    }
}
