//! Handing a start from the root, as it reads it, to the ranks that own its parts.

use ndarray::ArrayView2;

use super::contents::Init;
use crate::error::Result;
use crate::geometry::{Region, Size};
use crate::input::formats::bots::BotRow;
use crate::parallel::Comm;
use crate::random::{Purpose, Stream};
use crate::world::{Bot, Model, Piece};

/// What the root holds at a time, unless one row has more.
const BAND_CELLS: usize = 1 << 22;
const BATCH_BOTS: usize = 1 << 16;

/// Gives `take` the rows of this rank's `own` region, in bands, each with the number of its first.
/// Only the root can fail.
///
/// # Collective
pub fn cells(
    init: &Init,
    size: Size,
    own: Region,
    comm: &Comm,
    mut take: impl FnMut(usize, ArrayView2<u8>),
) -> Result<()> {
    let regions = comm.gather([own.x, own.y, own.size.width, own.size.height]);
    let mut next_row = own.y;
    let mut place = |cells: &[u8]| {
        let shape = (cells.len() / own.size.width, own.size.width);
        let cells = ArrayView2::from_shape(shape, cells).expect("they are whole rows");
        take(next_row, cells);
        next_row += shape.0;
    };
    if !comm.is_root() {
        std::iter::from_fn(|| comm.receive_from_root()).for_each(|cells| place(&cells));
        return Ok(());
    }
    let (mut band, mut top, mut part) = (Vec::new(), 0, Vec::new());
    let read = init.read(size.width, &mut |row| {
        band.extend_from_slice(row);
        let bottom = top + band.len() / size.width;
        if band.len() < BAND_CELLS && bottom < size.height {
            return;
        }
        for (rank, &[x, y, width, height]) in regions.iter().enumerate() {
            let region = Region { x, y, size: Size::new(width, height) };
            part.clear();
            for row in region.y.max(top)..region.bottom().min(bottom) {
                part.extend_from_slice(&band[(row - top) * size.width + x..][..width]);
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
    (1..comm.size()).for_each(|rank| comm.send_from_root(rank, &[]));
    read
}

/// Their ids follow the file. Those without a heading get one from the `seed`.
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
    (0..rounds).for_each(|_| model.place(Piece::Bots(&[])));
    read
}
