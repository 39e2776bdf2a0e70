//! Encoded chunks on their way from the rank that made them to the rank that writes them.
//!
//! A batch is one message. For each chunk it has, as little-endian u64, the index of the variable,
//! the coordinates of the offset and the length in bytes, and then the encoded chunk.

use super::grid::{AXES, ChunkAddress, Encode};

/// Encodes chunks into one batch after another.
pub struct ChunkBatch<'a> {
    encoder: &'a mut dyn Encode,
    bytes: Vec<u8>,
}

impl<'a> ChunkBatch<'a> {
    pub fn new(encoder: &'a mut dyn Encode) -> Self {
        Self { encoder, bytes: Vec::new() }
    }

    pub fn add(&mut self, address: ChunkAddress, plain: &[u8]) {
        // The last field is the length, which is filled in below.
        let fields = [address.variable].into_iter().chain(address.offset).chain([0]);
        self.bytes.extend(fields.flat_map(|field| (field as u64).to_le_bytes()));
        let start = self.bytes.len();
        self.encoder.encode(address, plain, &mut self.bytes);
        let length = (self.bytes.len() - start) as u64;
        self.bytes[start - 8..start].copy_from_slice(&length.to_le_bytes());
    }

    /// Returns the batch, unless it is empty, and begins the next.
    pub fn take(&mut self) -> Option<Vec<u8>> {
        Some(std::mem::take(&mut self.bytes)).filter(|batch| !batch.is_empty())
    }
}

/// The encoded chunks in a `batch`.
pub fn unpack(mut batch: &[u8]) -> impl Iterator<Item = (ChunkAddress, &[u8])> {
    std::iter::from_fn(move || {
        let fields = batch.split_off(..8 * (AXES + 2))?.as_chunks().0;
        let field = |index: usize| u64::from_le_bytes(fields[index]) as usize;
        let offset = std::array::from_fn(|axis| field(1 + axis));
        Some((ChunkAddress { variable: field(0), offset }, batch.split_off(..field(1 + AXES))?))
    })
}
