//! Sends a start from the root to the ranks that own its parts, while the root reads it. No rank
//! holds the whole of a large world.

use super::contents::Init;
use crate::error::Result;
use crate::geometry::{Region, Size};
use crate::input::formats::bots::BotRow;
use crate::parallel::Comm;
use crate::random::{Purpose, Stream};
use crate::world::{Bot, Model, Piece};

/// The root buffers whole rows until it has this many cells, and then sends them.
const BAND_CELLS: usize = 1 << 22;
/// The root places this many bots at a time.
const BATCH_BOTS: usize = 1 << 16;

/// Passes this rank's `owned` region to `take`, from the top, as bands of rows with their states.
/// A band lies within one layer.
/// Only the root can fail, so the caller must share the result.
///
/// # Collective
pub fn cells(
    init: &Init,
    owned: Region,
    comm: &Comm,
    mut take: impl FnMut(Region, &[u8]),
) -> Result<()> {
    let size = init.contents.size();
    let ([x, y, z], [width, height, depth]) = (owned.corner(), owned.size.sides());
    let regions = comm.gather([x, y, z, width, height, depth]);
    let regions = Vec::from_iter(regions.iter().map(|&[x, y, z, width, height, depth]| {
        Region::at([x, y, z], Size::cubic(width, height, depth))
    }));
    let mut rows_done = 0;
    let mut place = |mut states: &[u8]| {
        while !states.is_empty() {
            let (row, layer) = (rows_done % height, rows_done / height);
            let band = Size::new(width, (height - row).min(states.len() / width));
            take(
                Region::at([x, y + row, z + layer], band),
                states.split_off(..band.cells()).unwrap_or_default(),
            );
            rows_done += band.height;
        }
    };
    if !comm.is_root() {
        std::iter::from_fn(|| comm.receive_from_root()).for_each(|cells| place(&cells));
        return Ok(());
    }
    let (mut band, mut top, mut part) = (Vec::new(), 0, Vec::new());
    let read = init.read(size.width, &mut |row| {
        band.extend_from_slice(row);
        let bottom = top + band.len() / size.width;
        if band.len() < BAND_CELLS && bottom < size.height * size.depth {
            return;
        }
        for (rank, region) in regions.iter().enumerate() {
            part.clear();
            // The rows of all layers are numbered through.
            for layer in
                region.z.max(top / size.height)..region.ends()[2].min(bottom.div_ceil(size.height))
            {
                let first = layer * size.height;
                for row in top.max(first + region.y)..bottom.min(first + region.bottom()) {
                    part.extend_from_slice(&band[(row - top) * size.width..][region.range(0)]);
                }
            }
            match rank {
                _ if part.is_empty() => {}
                0 => place(&part),
                _ => comm.send_from_root(rank, &part),
            }
        }
        band.clear();
        top = bottom;
    });
    // An empty message tells a rank that no more rows follow.
    (1..comm.size()).for_each(|rank| comm.send_from_root(rank, &[]));
    read
}

/// Places the file's bots in the `model`, with ids in the order of the file. A bot without a
/// heading gets one from the `seed`. Only the root can fail.
///
/// # Collective
pub fn bots(init: &Init, seed: u64, model: &mut dyn Model, comm: &Comm) -> Result<()> {
    let count = init.contents.counts.iter().sum::<u64>() as usize;
    let (mut rounds, mut read) = (count.div_ceil(BATCH_BOTS), Ok(()));
    if comm.is_root() {
        let mut headings = Stream::new(seed, Purpose::BotHeading, 0).draws();
        let (mut batch, mut id) = (Vec::new(), 0);
        read = init.read(BotRow::BYTES, &mut |record| {
            let Some(record) = record.first_chunk().filter(|_| id < count) else { return };
            let BotRow { position: [x, y], heading, species } = BotRow::from_bytes(record);
            let heading = heading.unwrap_or(headings.word() as u32);
            batch.push(Bot { id: id as u32, x, y, heading, species });
            id += 1;
            if batch.len() == BATCH_BOTS || id == count {
                model.place(Piece::Bots(&std::mem::take(&mut batch)));
                rounds -= 1;
            }
        });
    }
    // Placing bots is collective, so every rank makes all the calls, even if the reading has failed.
    (0..rounds).for_each(|_| model.place(Piece::Bots(&[])));
    read
}
