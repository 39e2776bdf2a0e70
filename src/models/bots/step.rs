//! One rank's step of the bots, by spatial decomposition with ghost particles.
//!
//! # The algorithm
//!
//! 1. Move every bot (`motion.rs`).
//! 2. Send each bot that has left its patch to its new owner, and a ghost copy of each bot to every
//!    other patch that has it in range. One exchange of messages carries both.
//! 3. In each patch, convert the owned bots that have met a predator (`search.rs`), and then drop
//!    the ghosts.
//!
//! The patches at the rank's edge are moved first and searched last. The others are moved and searched
//! while the messages travel.
//!
//! # The layout of the data
//!
//! A rank's rectangle is cut into patches that fit in cache (`particles/domain.rs`). Each patch
//! stores its bots as a structure of arrays, [`Particles`], in no particular order.

use std::mem::take;
use std::time::{Duration, Instant};

use super::long_steps::{LongSearches, Polls};
use super::motion::Motion;
use super::reference;
use super::rule::BotRule;
use super::search::Search;
use crate::kinetics::long_steps::LONG_STEP;
use crate::parallel::{Comm, Progress};
use crate::particles::domain::{Domain, PatchAddress};
use crate::particles::migration::{Migration, MigrationRecord};
use crate::simd::{Kernel, Vector, Vectorized};
use crate::world::{Model, Particles, Piece, Snapshot};

/// The number of bots that are moved and checked at a time, so that they stay in the L1 cache.
const BATCH: usize = 256;

/// One rank's share of the bots.
#[derive(Clone)]
pub struct BotsModel {
    rule: BotRule,
    /// The number of bots on all ranks together.
    total: u64,
    seed: u64,
    kernel: Kernel,
    comm: Comm,
    domain: Domain,
    /// The bots that each patch owns. While a patch is searched, its ghosts are appended to them.
    patches: Vec<Particles>,
    /// The numbers of the patches that exchange bots with other ranks, and of those that do not.
    at_edge: Vec<usize>,
    inner: Vec<usize>,
    migration: Migration,
    search: Search,
    long_searches: LongSearches,
}

impl BotsModel {
    /// The memory of a bot in a patch's arrays, with their room to grow.
    pub const BYTES_PER_BOT: u64 = 38;

    /// An empty world, laid out for a `total` of bots.
    pub fn new(rule: BotRule, total: u64, seed: u64, kernel: Kernel, comm: &Comm) -> Self {
        // The reference keeps one patch on each rank, so that it also checks the cut into patches.
        let bots = if kernel == Kernel::Reference { 0 } else { total };
        let domain = Domain::new(rule.space(), bots, comm.rank(), comm.size());
        let patches = (0..domain.patches()).map(|_| Particles::default()).collect();
        let (migration, search) = (Migration::new(&domain, comm.rank()), Search::default());
        let (at_edge, inner) = (0..domain.patches()).partition(|&patch| domain.is_at_edge(patch));
        let (comm, long_searches) = (comm.clone(), LongSearches::default());
        Self {
            rule,
            total,
            seed,
            kernel,
            comm,
            domain,
            patches,
            at_edge,
            inner,
            migration,
            search,
            long_searches,
        }
    }

    /// The memory that a rank needs while the `bots` are spread evenly over the world.
    pub fn bytes(domain: &Domain, bots: u64) -> u64 {
        let (held, sent) = domain.shares();
        let per_patch =
            held * Self::BYTES_PER_BOT as f64 + sent * Migration::BYTES_PER_RECORD as f64;
        let searching = held * Search::BYTES_PER_BOT as f64;
        (bots as f64 * (domain.patches() as f64 * per_patch + searching)) as u64
    }

    /// Whether the next step may take so long that it should begin with a copy of the bots.
    ///
    /// # Collective
    fn wants_copy(&mut self) -> bool {
        let outlook = || {
            let sizes = || self.patches.iter().map(Particles::len);
            let seconds = sizes().map(|bots| match self.kernel {
                Kernel::Reference => (bots as f64).powi(2) * reference::SECONDS_A_PAIR,
                _ if self.domain.is_crowded(bots, self.total) => {
                    bots as f64 * Search::SECONDS_A_BOT
                }
                _ => 0.0,
            });
            // These sums count each bot once, which here stands for its copy. They also count the
            // buffers, which may not be allocated yet.
            let uneven = sizes().sum::<usize>() as u64 * Self::BYTES_PER_BOT
                + (sizes().max().unwrap_or(0) * Search::BYTES_PER_BOT) as u64;
            (seconds.sum(), Self::bytes(&self.domain, self.total).max(uneven))
        };
        self.long_searches.wants_copy(outlook, &self.comm)
    }

    /// Copies the bots and plays a step, asking `must_stop` after each `interval` of its search. If
    /// that returns true, this restores the copy and returns false.
    ///
    /// # Collective
    pub fn play_or_undo(
        &mut self,
        step: u64,
        interval: Duration,
        must_stop: &mut dyn FnMut() -> bool,
    ) -> bool {
        let (before, comm) = (self.patches.clone(), self.comm.clone());
        let mut polls = Polls::new(must_stop, interval, &comm);
        self.play(step, Some(&mut || polls.must_stop()));
        let is_whole = polls.finish();
        if !is_whole {
            (self.patches, self.long_searches) = (before, LongSearches::default());
        }
        is_whole
    }

    /// Plays a step. If `must_stop` returns true, the bots are left in an undefined state.
    ///
    /// # Collective
    fn play(&mut self, step: u64, must_stop: Option<&mut dyn FnMut() -> bool>) {
        let (motion, comm) = (Motion::new(&self.rule, self.seed, step), self.comm.clone());
        let (at_edge, inner) = (take(&mut self.at_edge), take(&mut self.inner));
        let mut search_time = Duration::ZERO;
        let mut convert = |model: &mut Self, patches, must_stop: &mut dyn FnMut() -> bool| {
            let began = model.long_searches.is_timed().then(Instant::now);
            model.run(patches, Task::Convert(must_stop));
            search_time += began.map_or(Duration::ZERO, |began| began.elapsed());
        };
        self.migration.begin_step();
        self.run(&at_edge, Task::Move(motion, &mut || comm.progress()));
        let mut messages = take(&mut self.migration.messages);
        messages.exchange_while(&comm, |progress| {
            self.run(&inner, Task::Move(motion, progress));
            self.migration.sort_local();
            // A search that can be stopped waits for the other ranks, which it must not do here.
            if must_stop.is_none() {
                convert(self, &inner, &mut || {
                    progress();
                    false
                });
            }
        });
        self.migration.messages = messages;
        self.migration.sort_remote();
        match must_stop {
            Some(must_stop) => {
                [&inner, &at_edge].into_iter().for_each(|patches| convert(self, patches, must_stop))
            }
            None => convert(self, &at_edge, &mut || false),
        }
        if self.long_searches.is_timed() {
            self.long_searches.record(search_time, self.patches.iter().map(Particles::len).sum());
        }
        (self.at_edge, self.inner) = (at_edge, inner);
    }

    /// Does a `task` on some `patches`, with the model's kernel.
    fn run(&mut self, patches: &[usize], task: Task) {
        match (self.kernel, task) {
            _ if patches.is_empty() => {}
            (Kernel::Vector(isa), task) => isa.run(FastTask { model: self, patches, task }),
            (Kernel::Reference, Task::Move(motion, _)) => self.move_bots_reference(motion),
            (Kernel::Reference, Task::Convert(must_stop)) => self.convert(patches, must_stop),
        }
    }

    /// Moves the bots of some `patches`, and queues each bot that is near the edge of its patch for the
    /// exchange. It calls `meanwhile` between patches.
    #[inline(always)]
    fn move_bots(&mut self, patches: &[usize], motion: Motion, meanwhile: Progress) {
        for &patch in patches {
            meanwhile();
            let (particles, origin) =
                (&mut self.patches[patch], PatchAddress { rank: self.comm.rank(), patch });
            let [[left, right], [top, bottom]] = self.domain.interior(patch);
            let mut leavers = Vec::new();
            for start in (0..particles.len()).step_by(BATCH) {
                let batch = start..particles.len().min(start + BATCH);
                motion.apply(particles, batch.clone());
                let mut near_edge = [0u8; BATCH];
                for ((near_edge, &x), &y) in
                    near_edge.iter_mut().zip(&particles.x[batch.clone()]).zip(&particles.y[batch])
                {
                    *near_edge = u8::from((x <= left) | (x >= right) | (y <= top) | (y >= bottom));
                }
                // Few bots are near an edge, so their flags are tested eight at a time.
                for (first, &flags) in (start..).step_by(8).zip(near_edge.as_chunks().0) {
                    let mut flags = u64::from_le_bytes(flags);
                    while flags != 0 {
                        let index = first + flags.trailing_zeros() as usize / 8;
                        if self.migration.send(&self.domain, origin, particles.get(index)) {
                            leavers.push(index);
                        }
                        flags &= flags - 1;
                    }
                }
            }
            leavers.into_iter().rev().for_each(|index| particles.swap_remove(index));
        }
    }

    fn move_bots_reference(&mut self, motion: Motion) {
        let origin = PatchAddress { rank: self.comm.rank(), patch: 0 };
        for bot in take(&mut self.patches[0]).bots().map(|bot| motion.moved(bot)) {
            if !self.migration.send(&self.domain, origin, bot) {
                self.patches[0].push(bot);
            }
        }
    }

    /// Gives some `patches` their migrating bots and their ghosts, and searches them.
    #[inline(always)]
    fn convert(&mut self, patches: &[usize], must_stop: &mut dyn FnMut() -> bool) {
        for &patch in patches {
            let particles = &mut self.patches[patch];
            if must_stop() {
                return;
            }
            self.migration.records(patch, false).for_each(|record| particles.push(record.bot));
            let owned = particles.len();
            let ghosts = || self.migration.records(patch, true);
            ghosts().for_each(|record| particles.push(record.bot));
            if self.kernel == Kernel::Reference {
                reference::convert(&self.rule, particles, owned, must_stop);
            } else {
                let images = ghosts().map(|MigrationRecord { bot, image_flags, .. }| {
                    self.domain.image([bot.x, bot.y], image_flags)
                });
                self.search.convert(&self.rule, &self.domain, particles, owned, images, must_stop);
            }
            particles.truncate(owned);
        }
    }
}

/// The two halves of a step.
enum Task<'a> {
    Move(Motion, Progress<'a>),
    /// It has the function that tells whether the search must stop.
    Convert(&'a mut dyn FnMut() -> bool),
}

/// A task, as work that is compiled for each instruction set.
struct FastTask<'a, 'task> {
    model: &'a mut BotsModel,
    patches: &'a [usize],
    task: Task<'task>,
}

impl Vectorized for FastTask<'_, '_> {
    /// Needs no vector type: the compiler vectorises the loops for the instructions at hand.
    #[inline(always)]
    fn run<V: Vector>(self) {
        match self.task {
            Task::Move(motion, meanwhile) => self.model.move_bots(self.patches, motion, meanwhile),
            Task::Convert(must_stop) => self.model.convert(self.patches, must_stop),
        }
    }
}

impl Model for BotsModel {
    fn advance(&mut self, step: u64) {
        self.play(step, None);
    }

    fn advance_unless(&mut self, step: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        if self.wants_copy() {
            return self.play_or_undo(step, LONG_STEP, must_stop);
        }
        self.advance(step);
        true
    }

    fn count(&self, counts: &mut [u64]) {
        for (species, count) in (1..).zip(counts) {
            // A block's count fits in a byte, and sums of bytes make the most of a vector.
            let sum =
                |block: &[u8]| block.iter().map(|&held| u8::from(held == species)).sum::<u8>();
            let blocks = self.patches.iter().flat_map(|particles| particles.species.chunks(128));
            *count = blocks.map(|block| u64::from(sum(block))).sum();
        }
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Bots(&self.patches)
    }

    fn place(&mut self, piece: Piece) {
        let Piece::Bots(bots) = piece else { unreachable!("this world takes bots") };
        self.long_searches = LongSearches::default();
        let addressed = bots.iter().map(|&bot| {
            let PatchAddress { rank, patch } = self.domain.owner([bot.x, bot.y]);
            (rank, MigrationRecord { bot, patch, is_ghost: false, image_flags: [0, 0] }.words())
        });
        for words in self.comm.all_to_all(addressed.collect()) {
            let record = MigrationRecord::from_words(words);
            self.patches[record.patch].push(record.bot);
        }
    }
}
