//! Handing a start from the root, as it reads it, to the ranks that own its parts.

use ndarray::ArrayView2;

use super::Init;
use crate::error::Result;
use crate::geometry::{Region, Size};
use crate::herd::Bot;
use crate::input::start::bots::Recruit;
use crate::model::Model;
use crate::parallel::Team;
use crate::random::{Purpose, Stream};
use crate::snapshot::Piece;

/// What the root holds at a time, unless one row has more.
const BAND_CELLS: usize = 1 << 22;
const BATCH_BOTS: usize = 1 << 16;

/// Only the root can fail.
///
/// # Collective
pub fn cells(init: &Init, size: Size, model: &mut dyn Model, team: &Team) -> Result<()> {
    let own = model.snapshot().cells().region();
    let regions = team.gather([own.x, own.y, own.size.width, own.size.height]);
    let mut next_row = own.y;
    let mut place = |cells: &[u8]| {
        let shape = (cells.len() / own.size.width, own.size.width);
        let cells = ArrayView2::from_shape(shape, cells).expect("they are whole rows");
        model.place(Piece::Cells { x: own.x, y: next_row, cells });
        next_row += shape.0;
    };
    if !team.is_root() {
        std::iter::from_fn(|| team.be_fed()).for_each(|cells| place(&cells));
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
                _ => team.feed(rank, &part),
            }
        }
        band.clear();
        top = bottom;
    });
    (1..team.size()).for_each(|rank| team.feed(rank, &[]));
    read
}

/// Their ids follow the file. Those without a heading get one from the `seed`.
///
/// # Collective
pub fn bots(
    init: &Init,
    count: usize,
    seed: u64,
    model: &mut dyn Model,
    team: &Team,
) -> Result<()> {
    let (mut rounds, mut read) = (count.div_ceil(BATCH_BOTS), Ok(()));
    if team.is_root() {
        let mut headings = Stream::new(seed, Purpose::BotHeading, 0).draws();
        let (mut batch, mut id) = (Vec::new(), 0);
        read = init.read(Recruit::BYTES, &mut |record| {
            let Some(record) = record.first_chunk().filter(|_| id < count) else { return };
            let Recruit { position: [x, y], heading, species } = Recruit::from_bytes(record);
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
