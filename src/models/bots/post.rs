//! Bots on their way between patches, of this rank or another.
//!
//! Those that move house and ghosts travel together, so a step takes one exchange.

use super::territory::{Address, Territory};
use crate::buckets::Buckets;
use crate::herd::{Bot, BotRecord};
use crate::parallel::Team;

#[derive(Clone, Copy)]
pub struct Letter {
    pub bot: Bot,
    pub patch: usize,
    /// Whether the patch only sees the bot, and after how many laps of the torus.
    pub is_ghost: bool,
    pub laps: [i8; 2],
}

impl Letter {
    pub fn words(self) -> BotRecord {
        let [across, down] = self.laps.map(|laps| laps as u8);
        let mut words = self.bot.record();
        words[3] |= (self.patch as u64) << 32
            | u64::from(u32::from_le_bytes([0, across, down, self.is_ghost.into()]));
        words
    }

    pub fn from_words(words: BotRecord) -> Self {
        let [_, across, down, is_ghost, ..] = words[3].to_le_bytes();
        let (patch, laps) = ((words[3] >> 32) as usize, [across as i8, down as i8]);
        Self { bot: Bot::from_record(words), patch, is_ghost: is_ghost == 1, laps }
    }
}

pub struct Post {
    peers: Vec<usize>,
    /// The letters for each peer, and those from all of them.
    outgoing: Vec<Vec<u64>>,
    incoming: Vec<u64>,
    /// The numbers of the incoming letters, by patch, with each patch's ghosts last.
    order: Vec<u32>,
    buckets: Buckets,
}

impl Post {
    /// What a letter takes, in all the buffers together.
    pub const BYTES_PER_LETTER: usize = 2 * size_of::<BotRecord>() + size_of::<u32>();

    pub fn new(territory: &Territory) -> Self {
        let peers = territory.peers();
        let outgoing = vec![Vec::new(); peers.len()];
        Self {
            peers,
            outgoing,
            incoming: Vec::new(),
            order: Vec::new(),
            buckets: Buckets::default(),
        }
    }

    /// Sends a bot that has moved from `home` to all who can now see it. Returns whether it has left.
    pub fn announce(&mut self, territory: &Territory, home: Address, bot: Bot) -> bool {
        let owner = territory.owner([bot.x, bot.y]);
        territory.viewers([bot.x, bot.y]).for_each(|(viewer, laps)| {
            let is_ghost = viewer != owner || laps != [0, 0];
            if is_ghost || owner != home {
                let peer =
                    self.peers.binary_search(&viewer.rank).expect("a step reaches only peers");
                self.outgoing[peer]
                    .extend(Letter { bot, patch: viewer.patch, is_ghost, laps }.words());
            }
        });
        owner != home
    }

    /// # Collective
    pub fn exchange(&mut self, patches: usize, team: &Team) {
        team.trade(&self.peers, &self.outgoing, &mut self.incoming);
        self.outgoing.iter_mut().for_each(Vec::clear);
        let letters = self.incoming.as_chunks().0.iter().map(|&words| Letter::from_words(words));
        self.order.resize(letters.len(), 0);
        self.buckets.sort(
            letters.enumerate(),
            2 * patches,
            |(_, letter)| 2 * letter.patch + usize::from(letter.is_ghost),
            |(number, _), place| self.order[place] = number as u32,
        );
    }

    /// What the last exchange brought a patch: its ghosts, or else the bots that it now owns.
    pub fn letters(&self, patch: usize, ghosts: bool) -> impl Iterator<Item = Letter> {
        let bucket = 2 * patch + usize::from(ghosts);
        let numbers = self.order[self.buckets.places(bucket..bucket + 1)].iter();
        numbers.map(|&number| Letter::from_words(self.incoming.as_chunks().0[number as usize]))
    }
}
