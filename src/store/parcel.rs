//! Encoded chunks on their way from the rank that made them to the one that writes.

use super::frames::{Address, Encode};

/// Fills one parcel after another. A parcel is a series of addresses, lengths and bytes.
pub struct Packer<'a> {
    encoder: &'a mut dyn Encode,
    parcel: Vec<u8>,
}

impl<'a> Packer<'a> {
    pub fn new(encoder: &'a mut dyn Encode) -> Self {
        Self { encoder, parcel: Vec::new() }
    }

    pub fn add(&mut self, address: Address, chunk: &[u8]) {
        let head = [address.frame, address.offset[0], address.offset[1], 0];
        self.parcel.extend(head.map(|field| (field as u64).to_le_bytes()).as_flattened());
        let start = self.parcel.len();
        self.encoder.encode(address, chunk, &mut self.parcel);
        let length = (self.parcel.len() - start) as u64;
        self.parcel[start - 8..start].copy_from_slice(&length.to_le_bytes());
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
            (Address { frame: field()?, offset: [field()?, field()?] }, field()?);
        Some((address, parcel.split_off(..length)?))
    })
}
