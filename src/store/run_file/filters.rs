//! HDF5's filters, as a run file uses them: deflate and Fletcher-32, which every reader has.

use hdf5::Dataset;
use hdf5::filters::Filter;
use libdeflater::{CompressionLvl, Compressor, Decompressor};

use super::{huffman, raw};
use crate::schema::{Element, Variable};
use crate::store::chunks::{ChunkAddress, Coordinates, Encode};

/// Deflate's fastest level. Snapshots are mostly noise, so higher ones gain little.
const LEVEL: u8 = 1;

const CHECKSUM_BYTES: usize = 4;

/// The filters of one format version.
#[derive(Clone, Copy)]
pub struct Filters {
    has_checksum: bool,
}

impl Filters {
    pub fn of_format(version: u32) -> Self {
        Self { has_checksum: version >= 2 }
    }

    /// The filters of snapshots, of the habitat and of the labels of axes.
    pub fn compressed(self) -> Vec<Filter> {
        let checksum = self.has_checksum.then_some(Filter::Fletcher32);
        [Filter::Deflate(LEVEL)].into_iter().chain(checksum).collect()
    }

    /// The filters of a series, which is not compressed. Otherwise its last chunk would move each
    /// time that it grows, and a kill or a reader could then find the old place overwritten. Deflate
    /// at level 0 only adds zlib's header and checksum. Without those, a chunk that is zeroed whole
    /// would pass, since the Fletcher-32 of zeros is zero.
    pub fn series(self) -> Vec<Filter> {
        if self.has_checksum { vec![Filter::Deflate(0), Filter::Fletcher32] } else { Vec::new() }
    }

    /// The bytes that this format stores of a chunk that [`ChunkEncoder`] has `encoded`.
    pub fn stored(self, encoded: &[u8]) -> &[u8] {
        if self.has_checksum { encoded } else { &encoded[..encoded.len() - CHECKSUM_BYTES] }
    }

    /// Reads a chunk of a snapshot into `plain`, and inflates it here instead of in HDF5.
    pub fn read(
        self,
        dataset: &Dataset,
        snapshot: usize,
        offset: Coordinates,
        plain: &mut [u8],
    ) -> hdf5::Result<()> {
        let stored = raw::read_chunk(dataset, snapshot, offset, plain.len())?;
        if self.decode(&stored, plain) { Ok(()) } else { Err("a chunk's checksum fails".into()) }
    }

    /// Inflates a `stored` chunk. Returns whether its checksums hold and it fills `plain` exactly.
    fn decode(self, stored: &[u8], plain: &mut [u8]) -> bool {
        let stream = match stored.split_last_chunk::<CHECKSUM_BYTES>() {
            _ if !self.has_checksum => stored,
            Some((stream, checksum)) if fletcher32(stream).to_le_bytes() == *checksum => stream,
            _ => return false,
        };
        Decompressor::new().zlib_decompress(stream, plain) == Ok(plain.len())
    }
}

/// The filters of a `dataset`, in the order in which they were applied.
pub fn of(dataset: &Dataset) -> hdf5::Result<Vec<Filter>> {
    dataset.dcpl()?.get_filters()
}

/// Compresses a snapshot's chunks, and adds their checksums.
pub struct ChunkEncoder {
    /// For each variable, whether it is left uncompressed, as real numbers are. Deflate would take
    /// most of the time of the bots' snapshot, to save a twelfth of its size.
    is_stored_plain: Vec<bool>,
    compressing: Compressor,
    /// Deflate at level 0.
    framing: Compressor,
}

impl ChunkEncoder {
    pub fn new(variables: &[Variable]) -> Self {
        let at =
            |level: u8| Compressor::new(CompressionLvl::new(level.into()).expect("a valid level"));
        let is_stored_plain =
            variables.iter().map(|variable| variable.element == Element::F64).collect();
        Self { is_stored_plain, compressing: at(LEVEL), framing: at(0) }
    }
}

impl Encode for ChunkEncoder {
    fn encode(&mut self, address: ChunkAddress, plain: &[u8], stored: &mut Vec<u8>) {
        let (start, is_plain) = (stored.len(), self.is_stored_plain[address.variable]);
        if is_plain || !huffman::encode(plain, stored) {
            let zlib = if is_plain { &mut self.framing } else { &mut self.compressing };
            stored.resize(start + zlib.zlib_compress_bound(plain.len()), 0);
            let length = zlib.zlib_compress(plain, &mut stored[start..]).expect("room enough");
            stored.truncate(start + length);
        }
        stored.extend(fletcher32(&stored[start..]).to_le_bytes());
    }
}

/// HDF5's variant of Fletcher-32: it sums big-endian words, and has 0xffff for a sum that is a
/// nonzero multiple of 0xffff.
fn fletcher32(bytes: &[u8]) -> u32 {
    /// The weighted sum of this many words fits in 32 bits, which lets the loop be vectorised.
    const BLOCK_WORDS: usize = 256;
    let reduced = |sum: u64| if sum == 0 { 0 } else { (sum - 1) % 0xffff + 1 };
    let (words, odd) = bytes.as_chunks::<2>();
    let last = odd.first().map(|&byte| [byte, 0]);
    let (mut sum, mut sum_of_sums) = (0, 0);
    for block in words.chunks(BLOCK_WORDS).chain([last.as_slice()]) {
        let (mut plain, mut weighted) = (0u32, 0u32);
        for (index, &word) in block.iter().enumerate() {
            let word = u32::from(u16::from_be_bytes(word));
            plain += word;
            weighted += (block.len() - index) as u32 * word;
        }
        sum_of_sums = reduced(sum_of_sums + block.len() as u64 * sum + u64::from(weighted));
        sum = reduced(sum + u64::from(plain));
    }
    (sum_of_sums << 16 | sum) as u32
}

#[cfg(test)]
mod tests {
    use proptest::{prop_assert, prop_assert_eq, proptest};
    use rand::prelude::*;

    use super::huffman::{VALUES, encode};
    use super::*;
    use crate::geometry::Size;
    use crate::testing::{random_cells, seeded};

    #[test]
    fn the_checksum_is_that_of_hdf5() {
        let folder = tempfile::tempdir().unwrap();
        let file = hdf5::File::create(folder.path().join("sums.h5")).unwrap();
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for length in [1, 2, 3, 511, 512, 513, 70_001] {
            let noise = Vec::from_iter((0..length).map(|_| rng.random::<u8>()));
            for bytes in [noise, vec![0; length], vec![0xff; length]] {
                let builder = file.new_dataset_builder().chunk(length).fletcher32();
                let dataset = builder.with_data(&bytes).create(None).unwrap();
                let stored = raw::read_chunk(&dataset, 0, Default::default(), length).unwrap();
                assert_eq!(stored[length..], fletcher32(&bytes).to_le_bytes(), "{length}");
            }
        }
    }

    fn inflate(stream: &[u8], plain: &mut [u8]) -> bool {
        Filters::of_format(1).decode(stream, plain)
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn libdeflate_reads_our_stream_back(seed: u64, length in 4000..4100usize, values in 3..=VALUES) {
            let weights = Vec::from_iter((0..values).map(|value| 2 + (seed as usize >> value) % 2));
            let cells = random_cells(Size::new(length, 1), seed, &weights).into_raw_vec_and_offset().0;
            let (mut stored, mut read) = (vec![7], vec![0; length]);
            prop_assert!(encode(&cells, &mut stored) && inflate(&stored[1..], &mut read));
            prop_assert_eq!(read, cells);
        }
    }

    #[test]
    fn two_values_need_a_code_of_one_bit() {
        let (cells, mut stored, mut read) = ([0, 1].repeat(50), Vec::new(), [9; 100]);
        assert!(encode(&cells, &mut stored) && inflate(&stored, &mut read));
        assert_eq!(read[..], cells);
    }

    #[test]
    fn smooth_chunks_and_other_bytes_are_left_to_the_library() {
        let stripes = Vec::from_iter((0..4096).map(|cell| (cell / 20 % 4) as u8));
        assert!(!encode(&stripes, &mut Vec::new()) && !encode(&[0, 16, 1], &mut Vec::new()));
    }
}
