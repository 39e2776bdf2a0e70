//! A batch of attempts, with everything that does not depend on the cells. Each array has an entry
//! for each attempt.

use super::chances::{RUN_DIGITS, SHARED_DIGITS};
use super::circuit::{Bound, Circuit, GIVEN_BOUNDS, Interval, Mask};
use super::clock::{ADDRESSES, AMONG_OTHERS, BATCH, CHOICE, DIGITS, PLACE};
use super::site_sampler::{SiteSampler, is_cached, prefetch};
use super::storage::RunWord;
use crate::kinetics::circuits::units::Units;
use crate::simd::mix::PlaceDraws;
use crate::simd::{MAX_LANES, Vector};

/// The length of the arrays, with padding so that a vector can begin at any attempt.
pub const ROOM: usize = BATCH + MAX_LANES;

/// The size of the hash table of sites that may have been filled within a batch.
const MARKS: usize = 4096;

#[derive(Clone)]
pub struct AttemptBatch {
    /// The sites that act, and the neighbours that they pick.
    pub sites: [[u64; ROOM]; 2],
    /// The runs in each of the circuit's masks.
    pub masks: Vec<[u64; ROOM]>,
    /// The runs whose numbers are below each bound.
    below: Vec<[u64; ROOM]>,
    /// The state of the generator, from which the further draws of each attempt are made.
    draws: [u64; ROOM],
    /// The [`EVENT`](super::clock::EVENT) word, which all runs share.
    shared: [u64; ROOM],
    /// The habitat class of the site that acts.
    classes: [u64; ROOM],
    /// The [`thinning`](super::clock::thinning).
    thinning: usize,
    /// The runs that take the attempt.
    takers: [u64; ROOM],
    /// The low bits of the sites, after padding that stands for attempts before the first.
    hashes: [[u16; MAX_LANES + ROOM]; 2],
    /// Bit d says whether an attempt may share a site with the one d + 1 before it.
    clashes: [u8; ROOM],
    /// By the low bits of a site, the `stamp` of the last batch that may have filled it.
    marks: [u8; MARKS],
    stamp: u8,
}

/// The first attempt of each vector, among `count` attempts.
#[inline(always)]
fn vectors<V: Vector>(count: usize) -> impl Iterator<Item = usize> {
    (0..count.min(BATCH).div_ceil(V::LANES)).map(|vector| vector * V::LANES % BATCH)
}

impl AttemptBatch {
    pub fn new() -> Self {
        let (hashes, clashes) = ([[0; MAX_LANES + ROOM]; 2], [0; ROOM]);
        Self {
            sites: [[0; ROOM]; 2],
            masks: Vec::new(),
            below: vec![[0; ROOM], [!0; ROOM]],
            draws: [0; ROOM],
            shared: [0; ROOM],
            marks: [0; MARKS],
            stamp: 0,
            classes: [0; ROOM],
            thinning: 1,
            takers: [0; ROOM],
            hashes,
            clashes,
        }
    }

    /// Makes room for the masks and bounds of a `circuit`, and sets the `thinning`.
    pub fn fit(&mut self, circuit: &Circuit, thinning: usize) {
        self.thinning = thinning;
        self.masks.resize(circuit.masks.len(), [0; ROOM]);
        self.below.resize(GIVEN_BOUNDS + circuit.bounds.len(), [0; ROOM]);
    }

    /// Draws the sites of `count` attempts, and prefetches their `cells`. `each` is the number of
    /// bytes of a site.
    #[inline(always)]
    pub fn pick<V: Vector>(
        &mut self,
        sampler: &SiteSampler,
        (salt, count): (u64, usize),
        cells: &[u8],
        each: usize,
    ) {
        let addresses = &*ADDRESSES;
        // In loops of their own, the constants stay in registers.
        for at in vectors::<V>(count) {
            let draws = PlaceDraws::new(V::load(&addresses[at..]), salt);
            let [places, words] = draws.words(PLACE);
            draws.0.store(&mut self.draws[at..]);
            places.store(&mut self.sites[0][at..]);
            words.store(&mut self.shared[at..]);
        }
        match sampler.is_plain() {
            true => self.locate::<V, true>(sampler, count),
            false if sampler.has_vectors => self.locate::<V, false>(sampler, count),
            false => self.locate_each::<V>(sampler, count),
        }
        if sampler.adjacency.geometry.gaps > 0 {
            self.sites[1][..count]
                .iter_mut()
                .for_each(|other| *other = sampler.or_wall(*other as usize) as u64);
        }
        for at in vectors::<V>(if is_cached(cells) { 0 } else { count }) {
            prefetch::<V>(cells, each, [&self.sites[0][at..], &self.sites[1][at..]]);
        }
    }

    /// Turns the random words of the attempts into the numbers of their two sites.
    #[inline(always)]
    fn locate<V: Vector, const IS_PLAIN: bool>(&mut self, sampler: &SiteSampler, count: usize) {
        for at in vectors::<V>(count) {
            let (places, words) = (V::load(&self.sites[0][at..]), V::load(&self.shared[at..]));
            let rest = match sampler.neighbours {
                None if !IS_PLAIN => PlaceDraws(V::load(&self.draws[at..])).word(AMONG_OTHERS),
                _ => words,
            };
            let [site, other] = sampler.pick_all::<V, IS_PLAIN>(places, words, rest);
            site.store(&mut self.sites[0][at..]);
            other.store(&mut self.sites[1][at..]);
        }
    }

    /// Like [`AttemptBatch::locate`], where only the words are drawn in vectors.
    #[inline(always)]
    fn locate_each<V: Vector>(&mut self, sampler: &SiteSampler, count: usize) {
        let ([sites, others], mut pairs) = (&mut self.sites, [[0; 2]; BATCH]);
        for at in vectors::<V>(count) {
            PlaceDraws(V::load(&self.draws[at..])).word(AMONG_OTHERS).store(&mut others[at..]);
        }
        // The last vector must hold sites in all its lanes.
        let pairs = &mut pairs[..count.next_multiple_of(V::LANES).min(BATCH)];
        sampler.adjacency.pick_all([sites, others], pairs);
        for (n, &[site, other]) in pairs.iter().enumerate() {
            (sites[n], others[n]) = (site as u64, other as u64);
        }
    }

    /// Draws the runs that take each attempt. Run 0 has the `first_bit` of the group's draws.
    #[inline(always)]
    pub fn thin<V: Vector>(&mut self, first_bit: i32, count: usize) {
        for at in vectors::<V>(if self.thinning > 1 { count } else { 0 }) {
            let draws = PlaceDraws(V::load(&self.draws[at..]));
            let mut takers = draws.word(CHOICE);
            if self.thinning == 4 {
                takers = takers & draws.word(CHOICE + 1);
            }
            takers.shift_right(first_bit).store(&mut self.takers[at..]);
        }
    }

    /// Leaves out the attempts of sites that are sure to be empty in all the `runs`, and returns
    /// how many attempts are left. This is valid only for a process in which an empty site does
    /// nothing.
    pub fn skip_empty<W: RunWord, const N: usize>(
        &mut self,
        words: &[W],
        runs: u64,
        count: usize,
    ) -> usize {
        let cells = words.as_chunks::<N>().0;
        self.stamp = self.stamp.wrapping_add(1);
        let (stamp, mut kept, mut left) = (self.stamp, [0; BATCH], 0);
        for (number, (&site, &other)) in
            (0..).zip(self.sites[0][..count].iter().zip(&self.sites[1]))
        {
            let occupied =
                cells[site as usize].into_iter().fold(0, |all, word| all | word.into()) & runs;
            let may_act = (occupied != 0) | (self.marks[site as usize % MARKS] == stamp);
            let mark = &mut self.marks[other as usize % MARKS];
            *mark = std::hint::select_unpredictable(may_act, stamp, *mark);
            kept[left % BATCH] = number;
            left += usize::from(may_act);
        }
        for (to, from) in
            kept[..left].iter().map(|&number: &u8| usize::from(number) % BATCH).enumerate()
        {
            let [sites, others] = &mut self.sites;
            for list in [sites, others, &mut self.draws, &mut self.shared, &mut self.takers] {
                list[to] = list[from];
            }
        }
        left
    }

    /// Finds the attempts that may share a site with one of those just before them. It compares
    /// hashes, so it may report a clash that is none, which costs only time.
    #[inline(always)]
    pub fn find_clashes<V: Vector>(&mut self, count: usize) {
        let count = if V::LANES > 1 { count.next_multiple_of(32).min(BATCH) } else { 0 };
        for (hashes, sites) in self.hashes.iter_mut().zip(&self.sites) {
            for (hash, &site) in hashes[MAX_LANES..].iter_mut().zip(&sites[..count]) {
                *hash = site as u16;
            }
        }
        let [first, second] = &self.hashes;
        for (n, clash) in self.clashes[..count].iter_mut().enumerate() {
            let (sites, mut bits) = ([first[MAX_LANES + n], second[MAX_LANES + n]], 0);
            for gap in 1..V::LANES {
                let [a, b] = [first[MAX_LANES + n - gap], second[MAX_LANES + n - gap]];
                bits |= u16::from(
                    (sites[0] == a) | (sites[0] == b) | (sites[1] == a) | (sites[1] == b),
                ) << (gap - 1);
            }
            *clash = bits as u8;
        }
    }

    /// How many consecutive attempts from number `at` on share no site, up to the lanes of a
    /// vector.
    #[inline(always)]
    pub fn disjoint<V: Vector>(&self, at: usize) -> usize {
        // For each lane, the gaps that stay within the vector.
        const WITHIN: u64 = 0x7f3f_1f0f_0703_0100;
        let clashes = u64::from_le_bytes(*self.clashes[at..].first_chunk().expect("there is room"));
        ((clashes & WITHIN).trailing_zeros() as usize / 8).min(V::LANES)
    }

    /// Draws the runs' numbers, and compares them with the `bounds`. Run 0 has the `first_bit` of
    /// the group's draws.
    #[inline(always)]
    pub fn compare<V: Vector>(&mut self, bounds: &[Bound], first_bit: i32, count: usize) {
        let mut units = Units::new();
        for at in vectors::<V>(if bounds.is_empty() { 0 } else { count }) {
            let zeros = PlaceDraws(V::load(&self.draws[at..])).words::<RUN_DIGITS>(DIGITS);
            units.set::<RUN_DIGITS>(&zeros);
            let shared = V::load(&self.shared[at..]).shift_right(64 - SHARED_DIGITS as i32);
            for (bound, below) in bounds.iter().zip(&mut self.below[GIVEN_BOUNDS..]) {
                let lower = units
                    .below::<RUN_DIGITS>(&bound.of_run, V::splat(bound.shared).exceeds(shared));
                lower.shift_right(first_bit).store(&mut below[at..]);
            }
        }
    }

    /// Works out the runs in each of the `masks`. `habitat` has the class of each site, or is empty
    /// if there is one class. `wall` is the number of the site that stands for every place behind a
    /// wall.
    #[inline(always)]
    pub fn mask<V: Vector>(
        &mut self,
        masks: &[Mask],
        habitat: &[u8],
        wall: Option<u64>,
        count: usize,
    ) {
        if !habitat.is_empty() {
            for (class, &site) in self.classes.iter_mut().zip(&self.sites[0][..count]) {
                *class = habitat[site as usize].into();
            }
        }
        for (Mask { intervals, needs_partner }, runs) in masks.iter().zip(&mut self.masks) {
            for (number, &Interval { class, bounds: [start, end] }) in intervals.iter().enumerate()
            {
                let (start, end) = (&self.below[start], &self.below[end]);
                if number == 0 && habitat.is_empty() {
                    for at in vectors::<V>(count) {
                        (V::load(&end[at..]) & !V::load(&start[at..])).store(&mut runs[at..]);
                    }
                    continue;
                }
                let kept = V::splat(if number == 0 { 0 } else { !0 });
                for at in vectors::<V>(count) {
                    let is_of_class =
                        V::splat(1).exceeds(V::load(&self.classes[at..]) ^ V::splat(class.into()));
                    let more = V::load(&end[at..]) & !V::load(&start[at..]) & is_of_class;
                    ((V::load(&runs[at..]) & kept) | more).store(&mut runs[at..]);
                }
            }
            for at in vectors::<V>(if self.thinning > 1 { count } else { 0 }) {
                (V::load(&runs[at..]) & V::load(&self.takers[at..])).store(&mut runs[at..]);
            }
            if let Some(wall) = wall.filter(|_| *needs_partner) {
                for at in vectors::<V>(count) {
                    (V::load(&runs[at..]) & V::splat(wall).exceeds(V::load(&self.sites[1][at..])))
                        .store(&mut runs[at..]);
                }
            }
        }
    }
}
