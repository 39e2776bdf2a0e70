//! The chunks of the bots' snapshot, in which the bots are in the order of their ids.
//!
//! The bots of one chunk are scattered over all ranks. So the chunks are made in rounds: in each
//! round, every rank is sent the bots of one chunk, and encodes that chunk.

use std::ops::Range;

use super::batch;
use super::grid::{ChunkAddress, Encode, Fetch, along_first_axis};
use crate::error::{Result, refuse};
use crate::geometry::Extent;
use crate::parallel::Comm;
use crate::particles::counting_sort::CountingSort;
use crate::schema::BOTS_PER_CHUNK as CHUNK;
use crate::world::{Bot, BotRecord, BotState, HEADING_UNIT, Model, Particles, Piece};

/// The chunk of each of the snapshot's variables, for one range of ids.
pub struct BotChunks {
    position: Vec<[[u8; 8]; 2]>,
    heading: Vec<[u8; 8]>,
    species: Vec<u8>,
}

impl BotChunks {
    pub fn blank(count: usize) -> Self {
        let length = CHUNK.min(count);
        let (position, heading) = (vec![[[0; 8]; 2]; length], vec![[0; 8]; length]);
        Self { position, heading, species: vec![0; length] }
    }

    /// The chunks with their addresses, in the order of [`crate::schema::snapshots`].
    pub fn bytes(&mut self, first_id: usize) -> impl Iterator<Item = (ChunkAddress, &mut [u8])> {
        let position = self.position.as_flattened_mut().as_flattened_mut();
        let chunks = [position, self.heading.as_flattened_mut(), &mut self.species];
        let offset = along_first_axis(first_id);
        (0..).map(move |variable| ChunkAddress { variable, offset }).zip(chunks)
    }

    /// The bots in the order of their ids, followed by any padding.
    pub fn states(&self) -> impl Iterator<Item = BotState> {
        (0..self.species.len()).map(|index| BotState {
            position: self.position[index].map(f64::from_ne_bytes),
            heading: f64::from_ne_bytes(self.heading[index]),
            species: self.species[index],
        })
    }
}

/// The numbers of the chunks that a `rank` encodes, in a world of `count` bots.
pub fn share(count: usize, rank: usize, ranks: usize) -> Range<usize> {
    let edge = |rank: usize| (count.div_ceil(CHUNK) * rank).div_ceil(ranks);
    edge(rank)..edge(rank + 1)
}

/// Encodes this rank's [`share`] of the chunks, and streams it to `receive` on the root of `group`.
///
/// # Collective
pub fn send(
    patches: &[Particles],
    count: usize,
    [comm, group]: [&Comm; 2],
    encoder: &mut dyn Encode,
    mut receive: impl FnMut(&[u8]),
) {
    // For each chunk, the round in which it is made and the rank that makes it.
    let of_rank = |rank: usize| {
        (0..share(count, rank, comm.size()).len() as u32).map(move |round| (round, rank as u32))
    };
    let makers = Vec::from_iter((0..comm.size()).flat_map(of_rank));
    let rounds = makers.len().div_ceil(comm.size());
    // A bot is known by the number of its patch and its index there. They are sorted by round.
    let bots = (0..).zip(patches).flat_map(|(number, particles)| {
        (0..particles.len() as u32).map(move |index| [number, index])
    });
    let mut order = vec![[0u32; 2]; patches.iter().map(Particles::len).sum()];
    let maker_of = |[patch, index]: [u32; 2]| {
        makers[patches[patch as usize].id[index as usize] as usize / CHUNK]
    };
    let mut by_round = CountingSort::default();
    by_round.sort(bots, rounds, |bot| maker_of(bot).0 as usize, |bot, place| order[place] = bot);
    let record = |[patch, index]: [u32; 2]| patches[patch as usize].get(index as usize).record();

    let mut to_encode = share(count, comm.rank(), comm.size());
    for round in 0..rounds {
        let bots = order[by_round.places(round..round + 1)].iter();
        let records =
            comm.all_to_all(bots.map(|&bot| (maker_of(bot).1 as usize, record(bot))).collect());
        let batch = to_encode.next().map(|chunk| pack(&records, chunk * CHUNK, count, encoder));
        group.stream_to_root(batch.into_iter(), &mut receive);
    }
}

/// Puts the bots from `first_id` on in the order of their ids, and encodes their chunks as a batch.
fn pack(records: &[BotRecord], first_id: usize, count: usize, encoder: &mut dyn Encode) -> Vec<u8> {
    let mut chunks = BotChunks::blank(count);
    for bot in records.iter().copied().map(Bot::from_record) {
        let place = bot.id as usize - first_id;
        chunks.position[place] = [bot.x, bot.y].map(f64::to_ne_bytes);
        chunks.heading[place] = bot.state().heading.to_ne_bytes();
        chunks.species[place] = bot.species;
    }
    let expected = CHUNK.min(count - first_id);
    let filled = chunks.species.iter().filter(|&&species| species > 0).count();
    assert_eq!((records.len(), filled), (expected, expected), "an id is lost or doubled");
    let mut batch = Vec::new();
    for (address, plain) in chunks.bytes(first_id) {
        batch::add(&mut batch, encoder, address, plain);
    }
    batch
}

/// The inverse of [`send`]: in each round, every rank reads one chunk and sends its bots to their
/// owners.
///
/// # Collective
pub fn load(
    model: &mut dyn Model,
    extent: Extent,
    count: usize,
    species_count: u8,
    comm: &Comm,
    fetch: Fetch,
) -> Result<()> {
    let mut chunks = BotChunks::blank(count);
    let mut read = |first_id: usize| -> Result<Vec<Bot>> {
        chunks.bytes(first_id).try_for_each(|(address, bytes)| fetch(address, bytes))?;
        let bot = |(id, BotState { position: [x, y], heading, species })| {
            let is_inside = (0.0..=extent.width).contains(&x) && (0.0..=extent.height).contains(&y);
            if !is_inside || !(1..=species_count).contains(&species) {
                refuse!("bot {id} is outside the world, or of no species");
            }
            // A heading is a whole number of units, and the quotient is within a millionth of that.
            Ok(Bot { id: id as u32, x, y, heading: (heading / HEADING_UNIT + 0.5) as u32, species })
        };
        (first_id..count).zip(chunks.states()).map(bot).collect()
    };
    let mut result = Ok(());
    for round in (0..count).step_by(CHUNK * comm.size()) {
        let first_id = round + CHUNK * comm.rank();
        // A rank that has failed still takes part in the rounds.
        let mut bots = Vec::new();
        if first_id < count && result.is_ok() {
            result = read(first_id).map(|read| bots = read);
        }
        model.place(Piece::Bots(&bots));
    }
    result
}
