//! Encoded chunks on their way from the rank that made them to the rank that writes them.
//!
//! A batch is one message. For each chunk it has, as little-endian u64, the index of the variable,
//! the coordinates of the offset and the length in bytes, and then the encoded chunk.

use super::grid::{AXES, ChunkAddress, Encode};

/// Encodes a chunk, and adds it to the `batch`.
pub fn add(batch: &mut Vec<u8>, encoder: &mut dyn Encode, address: ChunkAddress, plain: &[u8]) {
    // The last field is the length, which is filled in below.
    let fields = [address.variable].into_iter().chain(address.offset).chain([0]);
    batch.extend(fields.flat_map(|field| (field as u64).to_le_bytes()));
    let start = batch.len();
    encoder.encode(address, plain, batch);
    let length = (batch.len() - start) as u64;
    batch[start - 8..start].copy_from_slice(&length.to_le_bytes());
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
