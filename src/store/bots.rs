//! The bots' snapshots: the datasets `position`, `heading` and `bot_species`, indexed by id.
//!
//! A chunk's bots are scattered over all ranks. So the chunks are made in rounds: in each, every
//! rank is sent the bots of one chunk, and compresses it.

use hdf5::File;

use super::parcel::{Address, Packer};
use super::schema::{Frames, coordinates, frames, labels};
use crate::buckets::Buckets;
use crate::herd::{Bot, HEADING_UNIT, Herd};
use crate::parallel::Team;

/// Bots in a chunk, if there are that many.
const CHUNK: usize = 1 << 14;

pub fn lay_out(file: &File, count: usize) -> hdf5::Result<Vec<Frames>> {
    coordinates(file, "bot", count)?;
    labels(file, "axis", ["x", "y"])?;
    let bot = ("bot", count, CHUNK.min(count));
    Ok(vec![
        frames::<f64>(file, "position", &[bot, ("axis", 2, 2)])?,
        frames::<f64>(file, "heading", &[bot])?,
        frames::<u8>(file, "bot_species", &[bot])?,
    ])
}

/// # Collective
pub fn send(herds: &[Herd], count: usize, team: &Team, mut receive: impl FnMut(&[u8])) {
    let chunks = count.div_ceil(CHUNK);
    // Each bot as the number of its herd and its index there.
    let bots = (0..)
        .zip(herds)
        .flat_map(|(number, herd)| (0..herd.len() as u32).map(move |index| [number, index]));
    let mut order = vec![[0u32; 2]; herds.iter().map(Herd::len).sum()];
    let chunk_of =
        |[herd, index]: [u32; 2]| herds[herd as usize].id[index as usize] as usize / CHUNK;
    let mut by_chunk = Buckets::default();
    by_chunk.sort(bots, chunks, chunk_of, |bot, place| order[place] = bot);
    let record = |&[herd, index]: &[u32; 2]| herds[herd as usize].get(index as usize).record();

    let mut packer = Packer::new();
    for first in (0..chunks).step_by(team.size()) {
        let mut outgoing = vec![Vec::new(); team.size()];
        for (chunk, records) in (first..chunks).zip(&mut outgoing) {
            records.extend(order[by_chunk.places(chunk..chunk + 1)].iter().flat_map(record));
        }
        let records = team.deal(&outgoing);
        if first + team.rank() < chunks {
            pack(&records, (first + team.rank()) * CHUNK, count, &mut packer);
        }
        team.funnel(packer.take().into_iter(), &mut receive);
    }
}

/// Packs the chunk of each dataset that begins at `first_id`.
fn pack(records: &[u64], first_id: usize, count: usize, packer: &mut Packer) {
    let (records, length) = (records.as_chunks().0, CHUNK.min(count));
    let (mut position, mut heading) = (vec![[[0; 8]; 2]; length], vec![[0; 8]; length]);
    let mut species = vec![0; length];
    for bot in records.iter().copied().map(Bot::from_record) {
        let place = bot.id as usize - first_id;
        position[place] = [bot.x, bot.y].map(f64::to_ne_bytes);
        heading[place] = (f64::from(bot.heading) * HEADING_UNIT).to_ne_bytes();
        species[place] = bot.species;
    }
    let (expected, filled) = (CHUNK.min(count - first_id), species.iter().filter(|&&own| own > 0));
    assert_eq!((records.len(), filled.count()), (expected, expected), "an id is lost or doubled");
    let chunks = [position.as_flattened().as_flattened(), heading.as_flattened(), &species];
    for (dataset, bytes) in chunks.into_iter().enumerate() {
        packer.add(Address { dataset, offset: [first_id, 0] }, bytes);
    }
}
