//! A rank's part of a snapshot, as compressed chunks ready for the file.

use libdeflater::{CompressionLvl, Compressor};
use ndarray::{Array2, s};

use crate::geometry::{Region, Size};
use crate::snapshot::{Snapshot, World};

/// The fastest level. Cells are mostly noise, so higher ones gain little.
pub const DEFLATE_LEVEL: u8 = 1;

/// Cells in a parcel, unless one chunk has more.
const PARCEL_CELLS: usize = 1 << 20;

/// The shape of a stored chunk: HDF5 allows none larger than the dataset.
pub fn stored_chunk(size: Size, chunk: Size) -> Size {
    Size::new(chunk.width.min(size.width), chunk.height.min(size.height))
}

/// Makes the parcels one by one. Each is a series of chunks: row, column and length, then the bytes.
pub fn parcels(world: World, snapshot: Snapshot<'_>) -> impl Iterator<Item = Vec<u8>> {
    let (World::Lattice { size, chunk }, Snapshot::Lattice(cells)) = (world, snapshot);
    let chunk = stored_chunk(size, chunk);
    let level = CompressionLvl::new(DEFLATE_LEVEL.into()).expect("a valid level");
    let mut compressor = Compressor::new(level);
    let mut plain = Array2::zeros((chunk.height, chunk.width));
    let mut packed = vec![0; compressor.zlib_compress_bound(chunk.cells())];
    let mut pieces = cells.region().pieces(chunk);
    std::iter::from_fn(move || {
        let mut parcel = Vec::new();
        for Region { x, y, size } in pieces.by_ref().take(PARCEL_CELLS.div_ceil(chunk.cells())) {
            if size != chunk {
                plain.fill(0);
            }
            cells.read(x, y, plain.slice_mut(s![..size.height, ..size.width]));
            let bytes = plain.as_slice().expect("a fresh array is contiguous");
            let length = compressor.zlib_compress(bytes, &mut packed).expect("room for any chunk");
            parcel.extend([y, x, length].map(|field| (field as u64).to_le_bytes()).as_flattened());
            parcel.extend_from_slice(&packed[..length]);
        }
        (!parcel.is_empty()).then_some(parcel)
    })
}

/// The row, the column and the bytes of each chunk in a parcel.
pub fn unpack(mut parcel: &[u8]) -> impl Iterator<Item = (u64, u64, &[u8])> {
    std::iter::from_fn(move || {
        let mut field = || Some(u64::from_le_bytes(parcel.split_off(..8)?.try_into().ok()?));
        let (y, x, length) = (field()?, field()?, field()?);
        Some((y, x, parcel.split_off(..length as usize)?))
    })
}
