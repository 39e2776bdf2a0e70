//! Compressed chunks on their way from the rank that made them to the one that writes.

use libdeflater::{CompressionLvl, Compressor};

/// The fastest level. Snapshots are mostly noise, so higher ones gain little.
pub const DEFLATE_LEVEL: u8 = 1;

/// Which of a snapshot's datasets a chunk is for, and where it begins on the axes after the first.
#[derive(Clone, Copy)]
pub struct Address {
    pub dataset: usize,
    pub offset: [usize; 2],
}

/// Fills one parcel after another. A parcel is a series of addresses, lengths and bytes.
pub struct Packer {
    compressor: Compressor,
    packed: Vec<u8>,
    parcel: Vec<u8>,
}

impl Packer {
    pub fn new() -> Self {
        let level = CompressionLvl::new(DEFLATE_LEVEL.into()).expect("a valid level");
        Self { compressor: Compressor::new(level), packed: Vec::new(), parcel: Vec::new() }
    }

    pub fn add(&mut self, Address { dataset, offset }: Address, chunk: &[u8]) {
        self.packed.resize(self.compressor.zlib_compress_bound(chunk.len()), 0);
        let length = self.compressor.zlib_compress(chunk, &mut self.packed).expect("room enough");
        let head = [dataset, offset[0], offset[1], length];
        self.parcel.extend(head.map(|field| (field as u64).to_le_bytes()).as_flattened());
        self.parcel.extend_from_slice(&self.packed[..length]);
    }

    /// The parcel so far, unless it is empty.
    pub fn take(&mut self) -> Option<Vec<u8>> {
        Some(std::mem::take(&mut self.parcel)).filter(|parcel| !parcel.is_empty())
    }
}

pub fn unpack(mut parcel: &[u8]) -> impl Iterator<Item = (Address, &[u8])> {
    std::iter::from_fn(move || {
        let mut field =
            || Some(u64::from_le_bytes(parcel.split_off(..8)?.try_into().ok()?) as usize);
        let (address, length) =
            (Address { dataset: field()?, offset: [field()?, field()?] }, field()?);
        Some((address, parcel.split_off(..length)?))
    })
}
