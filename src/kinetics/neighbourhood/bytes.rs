//! The indices of `site_table.rs` for many sites at once, with a byte for each site.
//!
//! The sites lie in arrays, in which each direction is a fixed step. They may be cells of a lattice,
//! or the same cell in different runs. A level takes two passes over chunks of the arrays:
//!
//! ```text
//! look up each digit's part, from the index in the level below
//! add the neighbours' parts, or take the highest, and add the digits up
//! ```

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::rule_set::RuleSet;
use super::site_table::{Digit, Level};
use crate::simd::{MAX_LANES, Vector};

/// The number of sites that are worked on at a time, which is the size of the widest vector.
pub const CHUNK: usize = 8 * MAX_LANES;

type Chunk = [u8; CHUNK];

#[inline(always)]
fn chunk(bytes: &[u8], at: usize) -> &Chunk {
    bytes[at..at + CHUNK].try_into().expect("it has the length of a chunk")
}

/// A table of up to 256 bytes, which vectors look up in pages of 16.
#[derive(Debug, Clone)]
pub struct ByteTable {
    bytes: Box<[u8; 256]>,
    pages: usize,
}

impl ByteTable {
    /// The table of these `entries`, if they are few and small enough.
    pub fn new(entries: impl Iterator<Item = usize>) -> Option<Self> {
        let (mut bytes, mut pages) = (Box::new([0; 256]), 0);
        for (place, entry) in entries.enumerate() {
            *bytes.get_mut(place)? = entry.try_into().ok()?;
            pages = if entry > 0 { place / 16 + 1 } else { pages };
        }
        Some(Self { bytes, pages })
    }

    /// The entry at each of the `places`, or 0 where there is none.
    #[inline(always)]
    pub fn look_up<V: Vector>(&self, places: &Chunk) -> Chunk {
        if V::LANES == 1 {
            return std::array::from_fn(|site| self.bytes[usize::from(places[site])]);
        }
        let (places, mut entries) =
            (bytemuck::cast::<_, [u64; MAX_LANES]>(*places), [0; MAX_LANES]);
        for (number, page) in (0..).zip(&self.bytes.as_chunks().0[..self.pages]) {
            for at in (0..MAX_LANES / V::LANES).map(|vector| vector * V::LANES) {
                let in_page = V::load(&places[at..]) ^ V::splat(number * 0x1010_1010_1010_1010);
                (V::load(&entries[at..]) | in_page.look_up_bytes(page)).store(&mut entries[at..]);
            }
        }
        bytemuck::cast(entries)
    }
}

#[derive(Debug)]
struct ByteDigit {
    parts: ByteTable,
    is_sum: bool,
    /// What its parts must still be multiplied by.
    scale: u16,
}

#[derive(Debug)]
struct ByteLevel {
    per_kind: u16,
    /// Each kind times `per_kind`, if all indices fit a byte. The parts are then scaled too.
    first_indices: Option<ByteTable>,
    digits: Vec<ByteDigit>,
}

#[derive(Debug)]
pub struct ByteLevels(Vec<ByteLevel>);

impl ByteLevels {
    /// These `levels`, unless a digit, or an index below the last level, does not fit a byte.
    pub fn of(levels: &[Level], rules: &RuleSet) -> Option<Self> {
        let convert = |level: &Level| {
            let is_small = rules.kinds() * level.per_kind <= 256;
            let digit = |(digit, is_sum): (&Digit, bool)| {
                let scale = if is_small { 1 } else { digit.scale };
                let parts = digit.parts.iter().map(|&part| usize::from(part) / scale);
                let parts = ByteTable::new(parts)?;
                (digit.range <= 256).then_some(ByteDigit { parts, is_sum, scale: scale as u16 })
            };
            let digits =
                level.extremes.iter().map(|digit| (digit, false)).chain([(&level.key, true)]);
            let first_indices = (0..rules.kinds()).map(|kind| kind * level.per_kind);
            Some(ByteLevel {
                per_kind: level.per_kind as u16,
                first_indices: ByteTable::new(first_indices).filter(|_| is_small),
                digits: digits
                    .filter(|(digit, _)| digit.range > 1)
                    .map(digit)
                    .collect::<Option<_>>()?,
            })
        };
        levels.iter().map(convert).collect::<Option<_>>().map(Self)
    }
}

/// A chunk that fills one cache line. Vectors that straddle two are slow to store and load again.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line(Chunk);

/// An array of numbers that begins with a cache line.
#[derive(Clone)]
pub struct Aligned<T>(Vec<Line>, PhantomData<T>);

impl<T> Aligned<T> {
    fn zeros(length: usize) -> Self {
        Self(vec![Line([0; CHUNK]); (length * size_of::<T>()).div_ceil(CHUNK)], PhantomData)
    }
}

impl<T: bytemuck::Pod> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }
}

impl<T: bytemuck::Pod> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// The indices of some sites: as bytes if they fit, and else as words.
pub enum Indices<'a> {
    Narrow(&'a [u8]),
    Wide(&'a [u16]),
}

/// The arrays, each with an entry for each site.
#[derive(Clone)]
pub struct ByteIndexer {
    /// The kinds, which the caller fills in.
    pub kinds: Aligned<u8>,
    /// The indices of the latest level, if they fit a byte.
    narrow: Aligned<u8>,
    /// The indices of the last level, if they do not.
    wide: Aligned<u16>,
    is_wide: bool,
    /// For each digit, each site's part.
    parts: Vec<Aligned<u8>>,
}

impl ByteIndexer {
    /// Makes room for this many `sites`.
    pub fn new(sites: usize) -> Self {
        let (kinds, narrow, wide) =
            (Aligned::zeros(sites), Aligned::zeros(sites), Aligned::zeros(sites));
        Self { kinds, narrow, wide, is_wide: false, parts: Vec::new() }
    }

    /// Finds the indices in the last of the `levels`. `chunks` gives the
    /// first site of each chunk that is within some number of steps of those that are wanted.
    #[inline(always)]
    pub fn find<V: Vector, I: Iterator<Item = usize>>(
        &mut self,
        ByteLevels(levels): &ByteLevels,
        steps: &[isize],
        chunks: impl Fn(usize) -> I,
    ) {
        let Self { kinds, narrow, wide, parts, is_wide } = self;
        let (kinds, narrow, wide) = (&kinds[..], &mut narrow[..], &mut wide[..]);
        *is_wide = levels.last().is_some_and(|level| level.first_indices.is_none());
        if levels.is_empty() {
            chunks(0).for_each(|at| narrow[at..at + CHUNK].copy_from_slice(chunk(kinds, at)));
        }
        for (number, level) in levels.iter().enumerate() {
            while parts.len() < level.digits.len() {
                parts.push(Aligned::zeros(kinds.len()));
            }
            let below = if number == 0 { kinds } else { &narrow[..] };
            for (digit, parts) in level.digits.iter().zip(&mut *parts) {
                let parts = &mut parts[..];
                for at in chunks(levels.len() - number) {
                    parts[at..at + CHUNK]
                        .copy_from_slice(&digit.parts.look_up::<V>(chunk(below, at)));
                }
            }
            for at in chunks(levels.len() - number - 1) {
                if let Some(first_indices) = &level.first_indices {
                    let mut indices = first_indices.look_up::<V>(chunk(kinds, at));
                    for (digit, parts) in level.digits.iter().zip(&*parts) {
                        let values = digit.around(parts, at, steps);
                        (0..CHUNK).for_each(|n| indices[n] = indices[n].wrapping_add(values[n]));
                    }
                    narrow[at..at + CHUNK].copy_from_slice(&indices);
                    continue;
                }
                let mut indices = [0; CHUNK];
                add_scaled(&mut indices, chunk(kinds, at), level.per_kind);
                for (digit, parts) in level.digits.iter().zip(&*parts) {
                    add_scaled(&mut indices, &digit.around(parts, at, steps), digit.scale);
                }
                wide[at..at + CHUNK].copy_from_slice(&indices);
            }
        }
    }

    /// The index that has been found for a `site`.
    #[inline(always)]
    pub fn index(&self, site: usize) -> usize {
        if self.is_wide { self.wide[site].into() } else { self.narrow[site].into() }
    }

    /// The indices of the chunk that begins with the site `first`.
    #[inline(always)]
    pub fn chunk_of_indices(&self, first: usize) -> [u16; CHUNK] {
        let mut indices = [0; CHUNK];
        match self.indices_from(first) {
            Indices::Narrow(narrow) => add_scaled(&mut indices, chunk(narrow, 0), 1),
            Indices::Wide(wide) => indices.copy_from_slice(&wide[..CHUNK]),
        }
        indices
    }

    /// The indices of the sites from `first` on.
    #[inline(always)]
    pub fn indices_from(&self, first: usize) -> Indices<'_> {
        if self.is_wide {
            Indices::Wide(&self.wide[first..])
        } else {
            Indices::Narrow(&self.narrow[first..])
        }
    }
}

#[inline(always)]
fn add_scaled(indices: &mut [u16; CHUNK], values: &Chunk, scale: u16) {
    for (index, &value) in indices.iter_mut().zip(values) {
        *index = index.wrapping_add(u16::from(value).wrapping_mul(scale));
    }
}

impl ByteDigit {
    /// The digit of each site of the chunk `at`, from the `parts` of its neighbours.
    #[inline(always)]
    fn around(&self, parts: &[u8], at: usize, steps: &[isize]) -> Chunk {
        // With their number known, the loop over the steps is unrolled.
        match (steps.len(), self.is_sum) {
            (4, true) => joined(parts, at, &steps[..4], true),
            (4, false) => joined(parts, at, &steps[..4], false),
            (8, true) => joined(parts, at, &steps[..8], true),
            (8, false) => joined(parts, at, &steps[..8], false),
            _ => joined(parts, at, steps, self.is_sum),
        }
    }
}

/// The sum or the highest of the `parts` at these `steps` from each site of the chunk `at`.
#[inline(always)]
fn joined(parts: &[u8], at: usize, steps: &[isize], is_sum: bool) -> Chunk {
    let mut values = [0u8; CHUNK];
    for &step in steps {
        for (value, &part) in values.iter_mut().zip(chunk(parts, at.wrapping_add_signed(step))) {
            *value = if is_sum { value.wrapping_add(part) } else { part.max(*value) };
        }
    }
    values
}
