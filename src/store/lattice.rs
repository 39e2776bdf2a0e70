//! A lattice's snapshots: the dataset `cells`. Each chunk lies within one rank's tile.

use hdf5::File;
use ndarray::{Array2, s};

use super::parcel::{Address, Packer};
use super::schema::{Frames, coordinates, frames};
use crate::geometry::{Region, Size};
use crate::parallel::Team;
use crate::snapshot::Cells;

/// Cells in a parcel, unless one chunk has more.
const PARCEL_CELLS: usize = 1 << 20;

/// HDF5 allows no chunk larger than the dataset.
fn stored_chunk(size: Size, chunk: Size) -> Size {
    Size::new(chunk.width.min(size.width), chunk.height.min(size.height))
}

pub fn lay_out(file: &File, size: Size, chunk: Size) -> hdf5::Result<Vec<Frames>> {
    let chunk = stored_chunk(size, chunk);
    coordinates(file, "y", size.height)?;
    coordinates(file, "x", size.width)?;
    let axes = [("y", size.height, chunk.height), ("x", size.width, chunk.width)];
    Ok(vec![frames::<u8>(file, "cells", &axes)?])
}

/// # Collective
pub fn send(cells: &dyn Cells, size: Size, chunk: Size, team: &Team, receive: impl FnMut(&[u8])) {
    let chunk = stored_chunk(size, chunk);
    let (mut packer, mut plain) = (Packer::new(), Array2::zeros((chunk.height, chunk.width)));
    let mut pieces = cells.region().pieces(chunk);
    let parcels = std::iter::from_fn(|| {
        for Region { x, y, size } in pieces.by_ref().take(PARCEL_CELLS.div_ceil(chunk.cells())) {
            if size != chunk {
                plain.fill(0);
            }
            cells.read(x, y, plain.slice_mut(s![..size.height, ..size.width]));
            let bytes = plain.as_slice().expect("a fresh array is contiguous");
            packer.add(Address { dataset: 0, offset: [y, x] }, bytes);
        }
        packer.take()
    });
    team.funnel(parcels, receive);
}
