//! Huffman-only deflate: a zlib stream (RFC 1950 and 1951) for a chunk of cells that is mostly noise.
//!
//! A general compressor spends its time on looking for repeats, and in noise it finds none worth
//! having. This encoder looks for none:
//!
//! 1. Sample every 29th cell, to count the states and how often the next cell differs.
//! 2. Leave the chunk to the general compressor unless more than 2 in 5 of those pairs differ.
//! 3. Give each state and the end of the block a code of at most five bits. The lengths differ by at
//!    most one bit, and the commoner states get the shorter codes.
//! 4. Write one block with those codes, translating two or four cells with each table lookup.
//!
//! The input has a byte for each cell. `benches/compression.rs` includes this file to time it, so its
//! tests are in `filters.rs`.

/// The number of states that a cell can have.
pub const VALUES: usize = 16;

/// Appends the stream to `stored` and returns true, unless the chunk has too little noise or a byte
/// that is not a state.
pub fn encode(cells: &[u8], stored: &mut Vec<u8>) -> bool {
    let highest = usize::from(cells.iter().fold(0, |highest, &cell| cell.max(highest)));
    if highest >= VALUES {
        return false;
    }
    // An odd stride samples every column of a whole chunk.
    let (mut seen, mut changes) = ([0; VALUES], 0);
    for pair in cells.windows(2).step_by(29) {
        seen[usize::from(pair[0])] += 1;
        changes += usize::from(pair[0] != pair[1]);
    }
    if 5 * changes <= 2 * seen.iter().sum::<usize>() {
        return false;
    }
    let lengths = code_lengths(&seen[..=highest]);
    let (codes, mut bits) = (codes(&lengths), BitWriter::new(stored, cells.len()));
    write_header(&lengths, &mut bits);
    let rest = match highest {
        ..4 => write_groups::<4>(cells, &codes, &mut bits),
        _ => write_groups::<2>(cells, &codes, &mut bits),
    };
    rest.iter().for_each(|&cell| bits.put(codes[usize::from(cell)]));
    bits.put(codes[highest + 1]);
    let end = bits.end();
    stored.truncate(end);
    stored.extend(libdeflater::adler32(cells).to_be_bytes());
    true
}

/// Some bits, with the first of the stream in the lowest place, and their number.
type Code = (u64, u32);

/// The length of the code of each value, and then of the block's end, given how often each value was
/// `seen`. The lengths are as even as they can be, and the commoner values get the shorter ones.
fn code_lengths(seen: &[usize]) -> Vec<u32> {
    let symbols = seen.len() + 1;
    let mut lengths = vec![symbols.next_power_of_two().ilog2(); symbols];
    let mut order = Vec::from_iter(0..seen.len());
    order.sort_by_key(|&value| std::cmp::Reverse(seen[value]));
    order[..symbols.next_power_of_two() - symbols].iter().for_each(|&value| lengths[value] -= 1);
    lengths
}

/// The canonical Huffman codes with these `lengths`. Deflate numbers the codes by length and then by
/// symbol, and sends each from its highest bit.
fn codes(lengths: &[u32]) -> Vec<Code> {
    let (mut codes, mut next) = (vec![(0, 0); lengths.len().max(VALUES)], 0u64);
    for length in 1..=5 {
        next *= 2;
        for symbol in (0..lengths.len()).filter(|&symbol| lengths[symbol] == length) {
            codes[symbol] = (next.reverse_bits() >> (64 - length), length);
            next += 1;
        }
    }
    codes
}

/// Writes zlib's header, and the header of a final block with dynamic codes of these `lengths`.
fn write_header(lengths: &[u32], bits: &mut BitWriter) {
    /// The symbol for a run of 11 to 138 lengths that are zero.
    const ZEROS: u32 = 18;
    // zlib's two bytes; the block's type; then 257 literal codes, 2 distance codes, and 18 lengths of
    // the code-length code, in which the lengths of those codes are sent.
    let fields = [(0x0178, 16), (0b101, 3), (0, 5), (1, 5), (14, 4)];
    fields.into_iter().for_each(|field| bits.put(field));
    // The code-length code has four bits for each length from 0 to 14, and for a run of zeros.
    (0..18).for_each(|place| bits.put((if place < 2 { 0 } else { 4 }, 3)));
    let symbol = |symbol: u32| (u64::from(symbol.min(15)).reverse_bits() >> 60, 4);
    let (end, values) = lengths.split_last().expect("the end has a code");
    values.iter().for_each(|&length| bits.put(symbol(length)));
    for zeros in [138, 256 - 138 - values.len() as u64] {
        bits.put(symbol(ZEROS));
        bits.put((zeros - 11, 7));
    }
    [*end, 1, 1].into_iter().for_each(|length| bits.put(symbol(length)));
}

/// Writes the cells eight at a time, and returns those that are left over. Each lookup translates a
/// group of `N` cells, which are first packed into one byte at `8 / N` bits each.
fn write_groups<'a, const N: usize>(
    cells: &'a [u8],
    codes: &[Code],
    bits: &mut BitWriter,
) -> &'a [u8] {
    let join = |(bits, count): Code, (more, length): Code| (bits | more << count, count + length);
    let table: [Code; 256] = std::array::from_fn(|group| {
        (0..N).map(|n| codes[group >> (n * 8 / N) & 0xff >> (8 - 8 / N)]).fold((0, 0), join)
    });
    let (eights, rest) = cells.as_chunks::<8>();
    for eight in eights {
        // Each group's cells move together into its first byte.
        let mut word = u64::from_le_bytes(*eight);
        word |= word >> (8 - 8 / N);
        word |= if N == 4 { word >> 12 } else { 0 };
        bits.put(
            (0..8 / N).map(|n| table[usize::from((word >> (8 * N * n)) as u8)]).fold((0, 0), join),
        );
    }
    rest
}

struct BitWriter<'a> {
    bytes: &'a mut [u8],
    /// The index of the first byte that is not full.
    next: usize,
    /// The bits that this byte has so far.
    waiting: Code,
}

impl<'a> BitWriter<'a> {
    fn new(stored: &'a mut Vec<u8>, cells: usize) -> Self {
        let next = stored.len();
        stored.resize(next + 5 * cells / 8 + 64, 0);
        Self { bytes: stored, next, waiting: (0, 0) }
    }

    #[inline(always)]
    fn put(&mut self, (bits, length): Code) {
        let (word, count) = (self.waiting.0 | bits << self.waiting.1, self.waiting.1 + length);
        self.bytes[self.next..][..8].copy_from_slice(&word.to_le_bytes());
        self.next += count as usize / 8;
        self.waiting = (word >> (count & !7), count % 8);
    }

    fn end(self) -> usize {
        self.next + usize::from(self.waiting.1 > 0)
    }
}
