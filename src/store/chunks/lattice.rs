//! The chunks of a lattice's snapshot. Each lies within one rank's tile, so that rank encodes it.

use std::ops::Range;

use super::batch;
use super::grid::{ChunkAddress, Encode, Fetch};
use crate::error::{Result, refuse};
use crate::geometry::{Region, Size};
use crate::parallel::Comm;
use crate::world::{Cells, Model, Piece, World};

/// The number of sites in a batch, unless one chunk has more.
const BATCH_SITES: usize = 1 << 20;

/// The address of the chunk that begins where this `piece` of the lattice does.
pub fn address_of(world: World, piece: Region) -> ChunkAddress {
    let corner = world.along_axes(piece.corner());
    ChunkAddress {
        variable: 0,
        offset: std::array::from_fn(|axis| corner.get(axis).copied().unwrap_or(0)),
    }
}

/// The size of a chunk as it is stored, which is never larger than the lattice.
fn stored_chunk(world: World) -> Size {
    let World::Lattice { size, chunk, .. } = world else {
        unreachable!("only a lattice has cells")
    };
    chunk.clamped_to(size)
}

/// Where the sites of a `piece` lie in its `chunk`. At the far edge of the lattice a piece is smaller
/// than the chunk, and the rest of the chunk is padding.
fn sites_in_chunk(piece: Region, chunk: Size) -> impl Iterator<Item = Range<usize>> {
    Region::whole(piece.size).site_ranges(chunk)
}

/// Encodes this rank's chunks, and streams them to `receive` on the root of `comm`.
///
/// # Collective
pub fn send(
    world: World,
    cells: &dyn Cells,
    comm: &Comm,
    encoder: &mut dyn Encode,
    receive: impl FnMut(&[u8]),
) {
    let chunk = stored_chunk(world);
    let (mut plain, mut unpadded) = (vec![0; chunk.cells()], Vec::new());
    let mut pieces = cells.region().pieces(chunk);
    let batches = std::iter::from_fn(|| {
        let mut batch = Vec::new();
        for piece in pieces.by_ref().take(BATCH_SITES.div_ceil(chunk.cells())) {
            if piece.size == chunk {
                cells.read_sites(piece, &mut plain);
            } else {
                unpadded.resize(piece.size.cells(), 0);
                cells.read_sites(piece, &mut unpadded);
                plain.fill(0);
                let mut rest = &unpadded[..];
                for sites in sites_in_chunk(piece, chunk) {
                    let states = rest.split_off(..sites.len()).expect("each site has a state");
                    plain[sites].copy_from_slice(states);
                }
            }
            batch::add(&mut batch, encoder, address_of(world, piece), &plain);
        }
        (!batch.is_empty()).then_some(batch)
    });
    comm.stream_to_root(batches, receive);
}

/// Fills this rank's tile of a `model` that has this number of `species`.
pub fn load(world: World, model: &mut dyn Model, species: u8, fetch: Fetch) -> Result<()> {
    let chunk = stored_chunk(world);
    let (mut plain, mut states) = (vec![0; chunk.cells()], Vec::new());
    for piece in model.snapshot().cells().region().pieces(chunk) {
        fetch(address_of(world, piece), &mut plain)?;
        if plain.iter().copied().max() > Some(species) {
            refuse!("a cell near column {}, row {} holds no species of this run", piece.x, piece.y);
        }
        states.clear();
        sites_in_chunk(piece, chunk).for_each(|sites| states.extend_from_slice(&plain[sites]));
        model.place(Piece::Cells(piece, &states));
    }
    Ok(())
}
