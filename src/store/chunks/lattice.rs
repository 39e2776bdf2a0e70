//! A lattice's snapshots: the dataset `cells`. Each chunk lies within one rank's tile.

use ndarray::{Array2, s};

use super::batch::ChunkBatch;
use super::layout::{Address, Axis, Element, Encode, Fetch, Frame};
use crate::error::{Result, refuse};
use crate::geometry::{Region, Size};
use crate::parallel::Comm;
use crate::world::{Cells, Model, Piece};

/// Cells in a batch, unless one chunk has more.
const BATCH_CELLS: usize = 1 << 20;

pub fn frames(size: Size, chunk: Size) -> Vec<Frame> {
    let y = Axis::numbered("y", size.height, chunk.height);
    let x = Axis::numbered("x", size.width, chunk.width);
    vec![Frame { name: "cells", element: Element::Species, axes: vec![y, x] }]
}

/// A chunk's size as it is stored, and room for its cells.
fn blank_chunk(size: Size, chunk: Size) -> (Size, Array2<u8>) {
    let chunk = Size::new(chunk.width.min(size.width), chunk.height.min(size.height));
    (chunk, Array2::zeros((chunk.height, chunk.width)))
}

/// # Collective
pub fn send(
    cells: &dyn Cells,
    size: Size,
    chunk: Size,
    comm: &Comm,
    encoder: &mut dyn Encode,
    receive: impl FnMut(&[u8]),
) {
    let (chunk, mut plain) = blank_chunk(size, chunk);
    let (mut batch, mut pieces) = (ChunkBatch::new(encoder), cells.region().pieces(chunk));
    let batches = std::iter::from_fn(|| {
        for Region { x, y, size } in pieces.by_ref().take(BATCH_CELLS.div_ceil(chunk.cells())) {
            if size != chunk {
                plain.fill(0);
            }
            cells.read(x, y, plain.slice_mut(s![..size.height, ..size.width]));
            let bytes = plain.as_slice().expect("a fresh array is contiguous");
            batch.add(Address { frame: 0, offset: [y, x] }, bytes);
        }
        batch.take()
    });
    comm.stream_to_root(batches, receive);
}

pub fn load(
    model: &mut dyn Model,
    size: Size,
    chunk: Size,
    species: u8,
    fetch: Fetch,
) -> Result<()> {
    let (chunk, mut plain) = blank_chunk(size, chunk);
    for Region { x, y, size } in model.snapshot().cells().region().pieces(chunk) {
        let bytes = plain.as_slice_mut().expect("a fresh array is contiguous");
        fetch(Address { frame: 0, offset: [y, x] }, bytes)?;
        if bytes.iter().copied().max() > Some(species) {
            refuse!("a cell near column {x}, row {y} holds no species of this run");
        }
        model.place(Piece::Cells { x, y, cells: plain.slice(s![..size.height, ..size.width]) });
    }
    Ok(())
}
