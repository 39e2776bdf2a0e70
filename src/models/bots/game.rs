//! One rank's step: move the bots of each patch, post those near its edges, and convert.

use super::motion::Motion;
use super::post::{Letter, Post};
use super::rule::Rule;
use super::search::Search;
use super::territory::{Address, Territory};
use super::twin;
use crate::herd::Herd;
use crate::model::Model;
use crate::models::Kernel;
use crate::parallel::Team;
use crate::simd::{Vector, Vectorized};
use crate::snapshot::{Piece, Snapshot};

/// Bots that are moved and checked while they are in the L1 cache.
const BATCH: usize = 256;

pub struct Game<'team> {
    rule: Rule,
    seed: u64,
    kernel: Kernel,
    team: &'team Team,
    territory: Territory,
    /// The bots that each patch owns. Only while it is searched do its ghosts follow them.
    patches: Vec<Herd>,
    post: Post,
    search: Search,
}

impl<'team> Game<'team> {
    /// In a patch's arrays with their room to grow, and in a snapshot's index.
    pub const BYTES_PER_BOT: u64 = 50;

    /// An empty world, laid out for so many `bots`.
    pub fn new(rule: Rule, bots: u64, seed: u64, kernel: Kernel, team: &'team Team) -> Self {
        // The twin keeps to one patch a rank, so that it is a check on the patches too.
        let bots = if kernel == Kernel::Reference { 0 } else { bots };
        let territory = Territory::new(&rule, bots, team.rank(), team.size());
        let patches = (0..territory.patches()).map(|_| Herd::default()).collect();
        Self {
            rule,
            seed,
            kernel,
            team,
            territory,
            patches,
            post: Post::new(&territory),
            search: Search::default(),
        }
    }

    /// What a rank needs while `bots` are spread evenly over the world.
    pub fn bytes(territory: &Territory, bots: u64) -> u64 {
        let (held, sent) = territory.shares();
        let a_patch = held * Self::BYTES_PER_BOT as f64 + sent * Post::BYTES_PER_LETTER as f64;
        let searching = held * Search::BYTES_PER_BOT as f64;
        (bots as f64 * (territory.patches() as f64 * a_patch + searching)) as u64
    }

    #[inline(always)]
    fn wander(&mut self, motion: Motion) {
        for (patch, herd) in self.patches.iter_mut().enumerate() {
            let home = Address { rank: self.team.rank(), patch };
            let [[left, right], [top, bottom]] = self.territory.interior(patch);
            let mut leavers = Vec::new();
            for start in (0..herd.len()).step_by(BATCH) {
                let batch = start..herd.len().min(start + BATCH);
                motion.apply(herd, batch.clone());
                let mut near_edge = [0u8; BATCH];
                for ((near_edge, &x), &y) in
                    near_edge.iter_mut().zip(&herd.x[batch.clone()]).zip(&herd.y[batch])
                {
                    *near_edge = u8::from((x <= left) | (x >= right) | (y <= top) | (y >= bottom));
                }
                // Few are, so the flags are looked at eight at a time.
                for (first, &flags) in (start..).step_by(8).zip(near_edge.as_chunks().0) {
                    let mut flags = u64::from_le_bytes(flags);
                    while flags != 0 {
                        let index = first + flags.trailing_zeros() as usize / 8;
                        if self.post.announce(&self.territory, home, herd.get(index)) {
                            leavers.push(index);
                        }
                        flags &= flags - 1;
                    }
                }
            }
            leavers.into_iter().rev().for_each(|index| herd.swap_remove(index));
        }
    }

    fn wander_plainly(&mut self, motion: Motion) {
        let home = Address { rank: self.team.rank(), patch: 0 };
        for bot in std::mem::take(&mut self.patches[0]).bots().map(|bot| motion.moved(bot)) {
            if !self.post.announce(&self.territory, home, bot) {
                self.patches[0].push(bot);
            }
        }
    }

    /// # Collective
    #[inline(always)]
    fn meet(&mut self) {
        self.post.exchange(self.patches.len(), self.team);
        for (patch, herd) in self.patches.iter_mut().enumerate() {
            self.post.letters(patch, false).for_each(|letter| herd.push(letter.bot));
            let owned = herd.len();
            let ghosts = || self.post.letters(patch, true);
            ghosts().for_each(|letter| herd.push(letter.bot));
            if self.kernel == Kernel::Reference {
                twin::convert(&self.rule, herd, owned);
            } else {
                let images = ghosts()
                    .map(|Letter { bot, laps, .. }| self.territory.image([bot.x, bot.y], laps));
                self.search.convert(&self.rule, &self.territory, herd, owned, images);
            }
            herd.truncate(owned);
        }
    }
}

struct FastStep<'a, 'team> {
    game: &'a mut Game<'team>,
    motion: Motion,
}

impl Vectorized for FastStep<'_, '_> {
    /// Needs no vector type: the compiler vectorises the loops for the instructions at hand.
    #[inline(always)]
    fn run<V: Vector>(self) {
        self.game.wander(self.motion);
        self.game.meet();
    }
}

impl Model for Game<'_> {
    fn advance(&mut self, step: u64) {
        let motion = Motion::new(&self.rule, self.seed, step);
        match self.kernel {
            Kernel::Vector(isa) => isa.run(FastStep { game: self, motion }),
            Kernel::Reference => {
                self.wander_plainly(motion);
                self.meet();
            }
        }
    }

    fn count(&self, counts: &mut [u64]) {
        for (species, count) in (1..).zip(counts) {
            // Sums of bytes fit many to a vector.
            let sum = |block: &[u8]| block.iter().map(|&own| u8::from(own == species)).sum::<u8>();
            let blocks = self.patches.iter().flat_map(|herd| herd.species.chunks(128));
            *count = blocks.map(|block| u64::from(sum(block))).sum();
        }
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Bots(&self.patches)
    }

    fn place(&mut self, piece: Piece) {
        let Piece::Bots(bots) = piece else { unreachable!("this world takes bots") };
        let addressed = bots.iter().map(|&bot| {
            let Address { rank, patch } = self.territory.owner([bot.x, bot.y]);
            (rank, Letter { bot, patch, is_ghost: false, laps: [0, 0] }.words())
        });
        for letter in self.team.deal(addressed.collect()).into_iter().map(Letter::from_words) {
            self.patches[letter.patch].push(letter.bot);
        }
    }
}
