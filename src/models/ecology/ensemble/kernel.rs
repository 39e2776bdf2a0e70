//! The ensemble's kernel: each lane of a vector plays one attempt, for all the runs of a group.
//!
//! In plain form (`reference.rs`), the attempts are played one after another. Those that share no
//! site commute, so a vector takes as many in a row as are disjoint, which is nearly always its width.

use super::chances::{Chances, Kind, OWN_DIGITS, SHARED_DIGITS};
use super::clock::{ADDRESSES, AMONG_OTHERS, BATCH, DIGITS, PLACE};
use super::storage::{Storage, Word, gather, scatter};
use crate::models::ecology::multispin::change::any_of;
use crate::models::ecology::multispin::decode;
use crate::models::ecology::multispin::units::Units;
use crate::models::ecology::picks::{Picker, prefetch};
use crate::simd::mix::Draws;
use crate::simd::{MAX_LANES, Vector, Vectorized};

const ROOM: usize = BATCH + MAX_LANES;

/// Calls a method with the number of planes, and that of the states that they can hold.
macro_rules! with_planes {
    ($planes:expr, $work:ident.$method:ident) => {
        match $planes {
            1 => $work.$method::<V, 1, 2>(),
            2 => $work.$method::<V, 2, 4>(),
            3 => $work.$method::<V, 3, 8>(),
            _ => $work.$method::<V, 4, 16>(),
        }
    };
}

/// The attempts of a batch.
#[derive(Clone)]
pub struct Scratch {
    sites: [[u64; ROOM]; 2],
    shared: [u64; ROOM],
    /// The low bits of the sites, after room for attempts before the first.
    hashes: [[u16; MAX_LANES + ROOM]; 2],
    /// Bit d says whether an attempt may share a site with the one d + 1 before it.
    clashes: [u8; ROOM],
}

impl Scratch {
    pub fn new() -> Self {
        Self {
            sites: [[0; ROOM]; 2],
            shared: [0; ROOM],
            hashes: [[0; MAX_LANES + ROOM]; 2],
            clashes: [0; ROOM],
        }
    }

    #[inline(always)]
    fn draw<V: Vector, T: bytemuck::NoUninit>(
        &mut self,
        picker: Picker,
        salt: u64,
        count: usize,
        cells: &[T],
    ) {
        let addresses = &*ADDRESSES;
        for at in (0..count.min(BATCH).div_ceil(V::LANES)).map(|vector| vector * V::LANES) {
            let draws = Draws::new(V::load(&addresses[at..]), salt);
            let [places, words] = draws.words(PLACE);
            let rest = if picker.neighbours.is_none() { draws.word(AMONG_OTHERS) } else { words };
            let [site, other] = picker.pick_all(places, words, rest);
            site.store(&mut self.sites[0][at..]);
            other.store(&mut self.sites[1][at..]);
            words.shift_right(64 - SHARED_DIGITS as i32).store(&mut self.shared[at..]);
            prefetch::<V, T>(cells, [&self.sites[0][at..], &self.sites[1][at..]]);
        }
        if V::LANES == 1 {
            return;
        }
        let count = count.next_multiple_of(32).min(BATCH);
        for (hashes, sites) in self.hashes.iter_mut().zip(&self.sites) {
            for (hash, &site) in hashes[MAX_LANES..].iter_mut().zip(&sites[..count]) {
                *hash = site as u16;
            }
        }
        let [first, second] = &self.hashes;
        for (n, clash) in self.clashes[..count].iter_mut().enumerate() {
            let (own, mut bits) = ([first[MAX_LANES + n], second[MAX_LANES + n]], 0);
            for gap in 1..V::LANES {
                let [a, b] = [first[MAX_LANES + n - gap], second[MAX_LANES + n - gap]];
                bits |= u16::from((own[0] == a) | (own[0] == b) | (own[1] == a) | (own[1] == b))
                    << (gap - 1);
            }
            *clash = bits as u8;
        }
    }

    /// How many attempts from number `at` on share no site, up to a vector's.
    #[inline(always)]
    fn disjoint<V: Vector>(&self, at: usize) -> usize {
        // For each lane, the gaps that stay within the vector.
        const WITHIN: u64 = 0x7f3f_1f0f_0703_0100;
        let clashes = u64::from_le_bytes(*self.clashes[at..].first_chunk().expect("there is room"));
        ((clashes & WITHIN).trailing_zeros() as usize / 8).min(V::LANES)
    }
}

/// A generation to play.
pub struct Generation<'a, W, B> {
    pub storage: &'a mut Storage<W>,
    pub scratch: &'a mut Scratch,
    pub picker: Picker,
    /// By class.
    pub chances: &'a [Chances],
    /// The class of each site, from 0. It is empty if there is only one.
    pub habitat: &'a [u8],
    /// The bit of the group's draws that the first run has.
    pub first_bit: usize,
    pub batches: B,
}

impl<W: Word, B: Iterator<Item = (u64, usize)>> Vectorized for Generation<'_, W, B> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        with_planes!(self.storage.planes, self.play)
    }
}

impl<W: Word, B: Iterator<Item = (u64, usize)>> Generation<'_, W, B> {
    #[inline(always)]
    fn play<V: Vector, const N: usize, const STATES: usize>(self) {
        let Self { storage, scratch, picker, chances, habitat, first_bit, batches } = self;
        let (cells, wall) = (storage.words.as_chunks_mut::<N>().0, V::splat(storage.sites as u64));
        let (addresses, mut units, mut states) =
            (&*ADDRESSES, Units::new(), [[V::splat(0); STATES]; 2]);
        for (salt, count) in batches {
            scratch.draw::<V, [W; N]>(picker, salt, count, cells);
            let mut at = 0;
            while at < count.min(BATCH) {
                let sites =
                    [&scratch.sites[0][at..][..V::LANES], &scratch.sites[1][at..][..V::LANES]];
                let mut zeros =
                    Draws::new(V::load(&addresses[at..]), salt).words::<OWN_DIGITS>(DIGITS);
                if W::RUNS < 64 {
                    for digit in &mut zeros {
                        *digit = digit.shift_right(first_bit as i32);
                    }
                }
                units.set::<OWN_DIGITS>(&zeros);
                let before = [
                    gather(cells, |lane| sites[0][lane] as usize),
                    gather(cells, |lane| sites[1][lane] as usize),
                ];
                let has_partner = wall.exceeds(V::load(sites[1]));
                let (shared, mut after) = (V::load(&scratch.shared[at..]), before);
                decode(&before[1], has_partner, &mut states[1]);

                let (mut classes, mut present) = ([0; MAX_LANES], 1u32);
                if !habitat.is_empty() {
                    present = 0;
                    for (class, &site) in classes.iter_mut().zip(sites[0]) {
                        *class = habitat[site as usize].into();
                        present |= 1 << *class;
                    }
                }
                while present != 0 {
                    let class = present.trailing_zeros() as usize;
                    present &= present - 1;
                    let among = match habitat.is_empty() {
                        true => V::splat(!0),
                        false => V::splat(1).exceeds(V::load(&classes) ^ V::splat(class as u64)),
                    };
                    decode(&before[0], among, &mut states[0]);
                    react(
                        &chances[class],
                        (&units, shared),
                        among & has_partner,
                        &states,
                        &before,
                        &mut after,
                    );
                }

                let lanes = scratch.disjoint::<V>(at).min(count - at);
                // With a constant length, the usual case needs no loop.
                if lanes == V::LANES {
                    scatter(after[0], cells, sites[0], 0..V::LANES);
                    scatter(after[1], cells, sites[1], 0..V::LANES);
                    at += V::LANES;
                } else {
                    scatter(after[0], cells, sites[0], 0..lanes);
                    scatter(after[1], cells, sites[1], 0..lanes);
                    at += lanes;
                }
            }
        }
    }
}

/// Applies the events that the runs' numbers choose, whose digits are their `own` and `shared` ones.
#[inline(always)]
fn react<V: Vector, const N: usize, const STATES: usize>(
    chances: &Chances,
    (own, shared): (&Units<V>, V),
    can_swap: V,
    states: &[[V; STATES]; 2],
    before: &[[V; N]; 2],
    after: &mut [[V; N]; 2],
) {
    let mut swaps = V::splat(0);
    if let Some(end) = &chances.exchange {
        swaps = end.exceeds(own, shared);
        for n in 0..N {
            let difference = (before[0][n] ^ before[1][n]) & swaps & can_swap;
            (after[0][n], after[1][n]) = (after[0][n] ^ difference, after[1][n] ^ difference);
        }
    }
    for Kind { members, events } in &chances.sites {
        let mut open = V::splat(0);
        for &state in members {
            open = open | states[0][usize::from(state) % STATES];
        }
        open = open & !swaps;
        for (end, change) in events {
            let lower = end.exceeds(own, shared);
            change.apply(open & lower, before, after);
            open = open & !lower;
        }
    }
    for Kind { members, events } in &chances.pairs {
        let mut open = any_of(members, states);
        for (start, change) in events {
            let lower = start.exceeds(own, shared);
            change.apply(open & !lower, before, after);
            open = open & lower;
        }
    }
}

/// Finds, for each state, the runs that have a site in it and those that have two.
pub struct Census<'a, W> {
    pub storage: &'a Storage<W>,
    pub found: &'a mut [[u64; 2]; 16],
}

impl<W: Word> Vectorized for Census<'_, W> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        with_planes!(self.storage.planes, self.take)
    }
}

#[inline(always)]
fn tally<V: Vector, const N: usize, const STATES: usize>(
    planes: [V; N],
    seen: &mut [[V; 2]; STATES],
) {
    let mut states = [V::splat(0); STATES];
    decode(&planes, V::splat(!0), &mut states);
    for ([once, twice], state) in seen.iter_mut().zip(states) {
        (*once, *twice) = (*once | state, *twice | (*once & state));
    }
}

impl<W: Word> Census<'_, W> {
    #[inline(always)]
    fn take<V: Vector, const N: usize, const STATES: usize>(self) {
        let vectors =
            self.storage.words.as_chunks::<N>().0[..self.storage.sites].chunks_exact(V::LANES);
        let (mut lanes, mut seen) = ([[V::splat(0); 2]; STATES], [[0; 2]; STATES]);
        vectors.remainder().iter().for_each(|cell| tally(cell.map(W::into), &mut seen));
        for cells in vectors {
            tally(gather::<V, W, N>(cells, |lane| lane), &mut lanes);
        }
        for ((found, [mut once, mut twice]), vectors) in self.found.iter_mut().zip(seen).zip(lanes)
        {
            let mut words = [[0; MAX_LANES]; 2];
            vectors[0].store(&mut words[0]);
            vectors[1].store(&mut words[1]);
            for (one, two) in words[0].into_iter().zip(words[1]) {
                (once, twice) = (once | one, twice | two | (once & one));
            }
            *found = [once, twice];
        }
    }
}
