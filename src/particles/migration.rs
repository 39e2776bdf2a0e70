//! Migration and ghost exchange between patches, of this rank or another.
//!
//! Migrating bots and ghosts travel in the same messages, so a step takes one exchange.
//! The records for this rank's own patches are kept apart, so that they can be used while the others travel.

use super::counting_sort::CountingSort;
use super::domain::{Domain, PatchAddress};
use crate::parallel::{Comm, Progress};
use crate::world::{Bot, BotRecord};

/// A bot on its way to a patch.
#[derive(Clone, Copy)]
pub struct MigrationRecord {
    pub bot: Bot,
    pub patch: usize,
    /// Whether the patch gets only a ghost copy, rather than the bot itself.
    pub is_ghost: bool,
    /// The periodic image in which the patch sees a ghost.
    pub image_flags: [i8; 2],
}

impl MigrationRecord {
    /// Packs the record into the spare bytes of its bot's words.
    pub fn words(self) -> BotRecord {
        let [across, down] = self.image_flags.map(|flag| flag as u8);
        let mut words = self.bot.record();
        words[3] |= (self.patch as u64) << 32
            | u64::from(u32::from_le_bytes([0, across, down, self.is_ghost.into()]));
        words
    }

    pub fn from_words(words: BotRecord) -> Self {
        let [_, across, down, is_ghost, ..] = words[3].to_le_bytes();
        let (patch, image_flags) = ((words[3] >> 32) as usize, [across as i8, down as i8]);
        Self { bot: Bot::from_record(words), patch, is_ghost: is_ghost == 1, image_flags }
    }
}

/// Records for this rank's patches.
#[derive(Clone, Default)]
struct Arrivals {
    words: Vec<u64>,
    /// The indices of the records, sorted by patch, with each patch's ghosts last.
    order: Vec<u32>,
    buckets: CountingSort,
}

impl Arrivals {
    fn sort(&mut self, patches: usize) {
        let records =
            self.words.as_chunks().0.iter().map(|&words| MigrationRecord::from_words(words));
        self.order.resize(records.len(), 0);
        self.buckets.sort(
            records.enumerate(),
            2 * patches,
            |(_, record)| 2 * record.patch + usize::from(record.is_ghost),
            |(number, _), place| self.order[place] = number as u32,
        );
    }

    fn records(&self, patch: usize, ghosts: bool) -> impl Iterator<Item = MigrationRecord> {
        let bucket = 2 * patch + usize::from(ghosts);
        let numbers = self.order[self.buckets.places(bucket..bucket + 1)].iter();
        numbers
            .map(|&number| MigrationRecord::from_words(self.words.as_chunks().0[number as usize]))
    }
}

/// The messages of one rank's exchange.
#[derive(Clone, Default)]
pub struct Messages {
    /// The other ranks that this one exchanges bots with, in ascending order.
    peers: Vec<usize>,
    /// The records for each peer, and from each.
    outgoing: Vec<Vec<u64>>,
    incoming: Vec<Vec<u64>>,
}

impl Messages {
    /// Exchanges the queued records, and does some work `meanwhile`.
    ///
    /// # Collective
    pub fn exchange_while(&mut self, comm: &Comm, meanwhile: impl FnOnce(Progress)) {
        comm.exchange_with_neighbours(&self.peers, &self.outgoing, &mut self.incoming, meanwhile);
        self.outgoing.iter_mut().for_each(Vec::clear);
    }
}

/// The records of one step.
#[derive(Clone)]
pub struct Migration {
    rank: usize,
    patches: usize,
    pub messages: Messages,
    /// The records from this rank's patches, and from other ranks'.
    local: Arrivals,
    remote: Arrivals,
}

impl Migration {
    /// The most memory that a record takes in all the buffers together.
    pub const BYTES_PER_RECORD: usize = 3 * size_of::<BotRecord>() + size_of::<u32>();

    pub fn new(domain: &Domain, rank: usize) -> Self {
        let peers = Vec::from_iter(domain.peers().into_iter().filter(|&peer| peer != rank));
        let buffers = || vec![Vec::new(); peers.len()];
        let messages = Messages { outgoing: buffers(), incoming: buffers(), peers };
        let (local, remote) = Default::default();
        Self { rank, patches: domain.patches(), messages, local, remote }
    }

    /// Forgets the records of the last step.
    pub fn begin_step(&mut self) {
        self.local.words.clear();
        self.remote.words.clear();
        self.remote.sort(self.patches);
    }

    /// Queues a bot of the patch `origin`, after its move, for every patch that now has it in
    /// range. Returns whether the bot has left `origin`.
    pub fn send(&mut self, domain: &Domain, origin: PatchAddress, bot: Bot) -> bool {
        let owner = domain.owner([bot.x, bot.y]);
        domain.viewers([bot.x, bot.y]).for_each(|(viewer, image_flags)| {
            let is_ghost = viewer != owner || image_flags != [0, 0];
            if is_ghost || owner != origin {
                let Messages { peers, outgoing, .. } = &mut self.messages;
                let queue = match viewer.rank == self.rank {
                    true => &mut self.local.words,
                    false => {
                        &mut outgoing
                            [peers.binary_search(&viewer.rank).expect("a step reaches only peers")]
                    }
                };
                queue.extend(
                    MigrationRecord { bot, patch: viewer.patch, is_ghost, image_flags }.words(),
                );
            }
        });
        owner != origin
    }

    /// Sorts the records from this rank's patches, once all of those have moved.
    pub fn sort_local(&mut self) {
        self.local.sort(self.patches);
    }

    /// Sorts the records that the messages have brought.
    pub fn sort_remote(&mut self) {
        self.messages.incoming.iter().for_each(|words| self.remote.words.extend_from_slice(words));
        self.remote.sort(self.patches);
    }

    /// The sorted records for a `patch`: its `ghosts`, or else the bots that have moved into it.
    pub fn records(&self, patch: usize, ghosts: bool) -> impl Iterator<Item = MigrationRecord> {
        self.local.records(patch, ghosts).chain(self.remote.records(patch, ghosts))
    }
}
