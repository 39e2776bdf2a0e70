//! The ChaCha8 generator, vectorised. It gives the same bits as [`Stream::draws`], with the vector
//! instructions of the kernel that reads them.
//!
//! # The plain algorithm
//!
//! A block's input is 16 words of 32 bits: four constants, the key, the block's address and the
//! stream's number. Four double rounds of additions, XORs and rotations scramble a copy of it, and
//! the block is that copy plus the input.
//!
//! # The layout of the data
//!
//! The state is 16 vectors, and each 32-bit half of a lane belongs to another block. So a vector
//! computes `2 * LANES` blocks at once. They come out as 8 planes, where plane `w` has the 64-bit
//! word `w` of every block, and are then transposed into the order of the stream.

use super::{MAX_LANES, Vector};
use crate::random::Stream;

/// The most blocks that a [`Sequence`] reads at a time.
const MOST_BLOCKS: usize = 8 * MAX_LANES;

/// The buffers for reading a stream in order, many blocks at a time.
#[derive(Clone)]
pub struct Sequence {
    planes: [[u64; MOST_BLOCKS]; 8],
    blocks: [[[u32; 2]; 8]; MOST_BLOCKS],
}

impl Sequence {
    pub fn new() -> Self {
        Self { planes: [[0; MOST_BLOCKS]; 8], blocks: [[[0; 2]; 8]; MOST_BLOCKS] }
    }

    /// Returns `length` half words of the `stream`, at most 1009, from a `position` on.
    #[inline(always)]
    pub fn read<V: Vector>(&mut self, stream: Stream, position: u64, length: usize) -> &[u32] {
        let (first, skipped) = (position / 16, position as usize % 16);
        let count = (skipped + length).div_ceil(16);
        let addresses: [u64; MOST_BLOCKS] = std::array::from_fn(|n| first + n as u64);
        blocks::<V>(stream, &addresses[..count.next_multiple_of(2 * V::LANES)], &mut self.planes);
        for (number, block) in self.blocks[..count].iter_mut().enumerate() {
            for (halves, plane) in block.iter_mut().zip(&self.planes) {
                *halves = [plane[number] as u32, (plane[number] >> 32) as u32];
            }
        }
        &self.blocks.as_flattened().as_flattened()[skipped..][..length]
    }
}

/// Sets `planes[w][i]` to word `w` of the block at `addresses[i]`. The number of addresses must be
/// a multiple of `2 * V::LANES`.
#[inline(always)]
fn blocks<V: Vector>(stream: Stream, addresses: &[u64], planes: &mut [[u64; MOST_BLOCKS]; 8]) {
    let constants = [u64::from_le_bytes(*b"expand 3"), u64::from_le_bytes(*b"2-byte k")];
    let [a, b, c, d] = stream.key();
    let mut input = [V::splat(0); 16];
    for (i, word) in
        [constants[0], constants[1], a, b, c, d, 0, stream.number].into_iter().enumerate()
    {
        (input[2 * i], input[2 * i + 1]) = V::unzip(V::splat(word), V::splat(word));
    }

    for pair in 0..addresses.len().min(MOST_BLOCKS) / (2 * V::LANES) {
        let (first, second) = (2 * pair * V::LANES, (2 * pair + 1) * V::LANES);
        (input[12], input[13]) =
            V::unzip(V::load(&addresses[first..]), V::load(&addresses[second..]));
        let mut state = input;
        for _ in 0..4 {
            double_round(&mut state);
        }
        for (w, plane) in planes.iter_mut().enumerate() {
            let low = state[2 * w].add_halves(input[2 * w]);
            let high = state[2 * w + 1].add_halves(input[2 * w + 1]);
            let words = V::zip(low, high);
            words.0.store(&mut plane[first..]);
            words.1.store(&mut plane[second..]);
        }
    }
}

#[inline(always)]
fn double_round<V: Vector>(state: &mut [V; 16]) {
    quarter_round(state, [0, 4, 8, 12]);
    quarter_round(state, [1, 5, 9, 13]);
    quarter_round(state, [2, 6, 10, 14]);
    quarter_round(state, [3, 7, 11, 15]);
    quarter_round(state, [0, 5, 10, 15]);
    quarter_round(state, [1, 6, 11, 12]);
    quarter_round(state, [2, 7, 8, 13]);
    quarter_round(state, [3, 4, 9, 14]);
}

#[inline(always)]
fn quarter_round<V: Vector>(state: &mut [V; 16], [a, b, c, d]: [usize; 4]) {
    mix(state, [a, b, d], 16);
    mix(state, [c, d, b], 12);
    mix(state, [a, b, d], 8);
    mix(state, [c, d, b], 7);
}

#[inline(always)]
fn mix<V: Vector>(state: &mut [V; 16], [sum, term, target]: [usize; 3], bits: i32) {
    state[sum] = state[sum].add_halves(state[term]);
    state[target] = (state[target] ^ state[sum]).rotate_halves(bits);
}
