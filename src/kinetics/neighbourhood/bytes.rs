//! The indices of `site_table.rs` for many sites at once, with a byte for each site.
//!
//! The sites lie in arrays, in which each direction is a fixed step. They may be cells of a lattice,
//! or the same cell in different runs. A level takes two passes over chunks of the arrays:
//!
//! ```text
//! look up each digit's part, from the index in the level below
//! add the neighbours' parts, or take the highest, and add the digits up
//! ```

use super::plan::Plan;
use super::rule_set::RuleSet;
use super::site_table::{Digit, Level};
use crate::simd::{MAX_LANES, Vector};

/// The number of sites that are worked on at a time, which is the size of the widest vector.
pub const CHUNK: usize = 8 * MAX_LANES;

type Chunk = [u8; CHUNK];

#[inline(always)]
fn chunk(bytes: &[u8], at: usize) -> &Chunk {
    bytes[at..].first_chunk().expect("the arrays have room for a whole chunk")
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
            let digit = |digit: &Digit| {
                let scale = if is_small { 1 } else { digit.scale };
                let parts = digit.parts.iter().map(|&part| usize::from(part) / scale);
                let (parts, is_sum) = (ByteTable::new(parts)?, std::ptr::eq(digit, &level.key));
                (digit.range <= 256).then_some(ByteDigit { parts, is_sum, scale: scale as u16 })
            };
            let digits = std::iter::once(&level.key).chain(&level.extremes);
            let first_indices = (0..rules.kinds()).map(|kind| kind * level.per_kind);
            Some(ByteLevel {
                per_kind: level.per_kind as u16,
                first_indices: ByteTable::new(first_indices).filter(|_| is_small),
                digits: digits.filter(|digit| digit.range > 1).map(digit).collect::<Option<_>>()?,
            })
        };
        levels.iter().map(convert).collect::<Option<_>>().map(Self)
    }
}

/// The arrays, each with an entry for each site.
#[derive(Clone, Default)]
pub struct ByteIndexer {
    /// The kinds, which the caller fills in.
    pub kinds: Vec<u8>,
    /// The indices of the latest level, if they fit a byte.
    narrow: Vec<u8>,
    /// The indices of the last level, if they do not.
    wide: Vec<u16>,
    is_wide: bool,
    /// For each digit, each site's part.
    parts: Vec<Vec<u8>>,
}

impl ByteIndexer {
    /// Makes room for this many `sites`.
    pub fn new(sites: usize) -> Self {
        Self {
            kinds: vec![0; sites],
            narrow: vec![0; sites],
            wide: vec![0; sites],
            ..Self::default()
        }
    }

    /// Finds the indices under a `plan`, and returns false if it does not suit. `chunks` gives the
    /// first site of each chunk that is within some number of steps of those that are wanted.
    #[inline(always)]
    pub fn find<V: Vector, I: Iterator<Item = usize>>(
        &mut self,
        plan: &Plan,
        steps: &[isize],
        chunks: impl Fn(usize) -> I,
    ) -> bool {
        let Some(ByteLevels(levels)) = &plan.byte_levels else { return false };
        let Self { kinds, narrow, wide, parts, is_wide } = self;
        *is_wide = levels.last().is_some_and(|level| level.first_indices.is_none());
        if levels.is_empty() {
            chunks(0).for_each(|at| narrow[at..][..CHUNK].copy_from_slice(chunk(kinds, at)));
        }
        for (number, level) in levels.iter().enumerate() {
            while parts.len() < level.digits.len() {
                parts.push(vec![0; kinds.len()]);
            }
            let below = if number == 0 { &kinds[..] } else { &narrow[..] };
            for (digit, parts) in level.digits.iter().zip(&mut *parts) {
                for at in chunks(levels.len() - number) {
                    parts[at..][..CHUNK]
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
                    narrow[at..][..CHUNK].copy_from_slice(&indices);
                    continue;
                }
                let mut indices = [0; CHUNK];
                add_scaled(&mut indices, chunk(kinds, at), level.per_kind);
                for (digit, parts) in level.digits.iter().zip(&*parts) {
                    add_scaled(&mut indices, &digit.around(parts, at, steps), digit.scale);
                }
                wide[at..][..CHUNK].copy_from_slice(&indices);
            }
        }
        true
    }

    /// The index that has been found for a `site`.
    #[inline(always)]
    pub fn index(&self, site: usize) -> usize {
        if self.is_wide { self.wide[site].into() } else { self.narrow[site].into() }
    }

    /// The indices of the sites from `first` on: as bytes if they fit, and else as words.
    #[inline(always)]
    pub fn indices_from(&self, first: usize) -> Result<&[u8], &[u16]> {
        if self.is_wide { Err(&self.wide[first..]) } else { Ok(&self.narrow[first..]) }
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
        let mut values = [0u8; CHUNK];
        if self.is_sum {
            for &step in steps {
                let parts = chunk(parts, at.wrapping_add_signed(step));
                (0..CHUNK).for_each(|n| values[n] = values[n].wrapping_add(parts[n]));
            }
        } else {
            for &step in steps {
                let parts = chunk(parts, at.wrapping_add_signed(step));
                (0..CHUNK).for_each(|n| values[n] = values[n].max(parts[n]));
            }
        }
        values
    }
}
