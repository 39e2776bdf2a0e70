//! Migration and ghost exchange between patches, of this rank or another.
//!
//! Migrating bots and ghosts travel in the same messages, so a step takes one exchange.

use super::counting_sort::CountingSort;
use super::domain::{Domain, PatchAddress};
use crate::parallel::Comm;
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

/// The buffers of one rank's exchange.
#[derive(Clone, Default)]
pub struct Migration {
    /// The ranks that this one exchanges bots with, itself included, in ascending order.
    peers: Vec<usize>,
    /// The records for each peer.
    outgoing: Vec<Vec<u64>>,
    /// The records from all peers.
    incoming: Vec<u64>,
    /// The indices of the incoming records, sorted by patch, with each patch's ghosts last.
    order: Vec<u32>,
    buckets: CountingSort,
}

impl Migration {
    /// The memory that a record takes in all the buffers together.
    pub const BYTES_PER_RECORD: usize = 2 * size_of::<BotRecord>() + size_of::<u32>();

    pub fn new(domain: &Domain) -> Self {
        let peers = domain.peers();
        Self { outgoing: vec![Vec::new(); peers.len()], peers, ..Self::default() }
    }

    /// Queues a bot of the patch `origin`, after its move, for every patch that now has it in
    /// range. Returns whether the bot has left `origin`.
    pub fn send(&mut self, domain: &Domain, origin: PatchAddress, bot: Bot) -> bool {
        let owner = domain.owner([bot.x, bot.y]);
        domain.viewers([bot.x, bot.y]).for_each(|(viewer, image_flags)| {
            let is_ghost = viewer != owner || image_flags != [0, 0];
            if is_ghost || owner != origin {
                let peer =
                    self.peers.binary_search(&viewer.rank).expect("a step reaches only peers");
                let record = MigrationRecord { bot, patch: viewer.patch, is_ghost, image_flags };
                self.outgoing[peer].extend(record.words());
            }
        });
        owner != origin
    }

    /// Sends the queued records, and sorts the received ones by patch.
    ///
    /// # Collective
    pub fn exchange(&mut self, patches: usize, comm: &Comm) {
        comm.exchange_with_neighbours(&self.peers, &self.outgoing, &mut self.incoming);
        self.outgoing.iter_mut().for_each(Vec::clear);
        let records =
            self.incoming.as_chunks().0.iter().map(|&words| MigrationRecord::from_words(words));
        self.order.resize(records.len(), 0);
        self.buckets.sort(
            records.enumerate(),
            2 * patches,
            |(_, record)| 2 * record.patch + usize::from(record.is_ghost),
            |(number, _), place| self.order[place] = number as u32,
        );
    }

    /// The records that the last exchange brought a `patch`: its `ghosts`, or else the bots that
    /// have moved into it.
    pub fn records(&self, patch: usize, ghosts: bool) -> impl Iterator<Item = MigrationRecord> {
        let bucket = 2 * patch + usize::from(ghosts);
        let numbers = self.order[self.buckets.places(bucket..bucket + 1)].iter();
        numbers.map(|&number| {
            MigrationRecord::from_words(self.incoming.as_chunks().0[number as usize])
        })
    }
}
