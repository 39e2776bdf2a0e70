//! A list of numbers below 16, with 1, 2 or 4 bits for each. It keeps habitat classes and saved
//! states small beside the cells.

#[derive(Clone, Default)]
pub struct Packed {
    bits: usize,
    bytes: Vec<u8>,
}

/// The bits that it takes to tell this many `values` apart.
fn bits_for(values: usize) -> usize {
    (values.max(2).next_power_of_two().ilog2() as usize).next_power_of_two()
}

impl Packed {
    /// The bytes of a list of this `length`, whose numbers are below `values`.
    pub fn bytes(length: usize, values: usize) -> usize {
        (length * bits_for(values)).div_ceil(8)
    }

    pub fn zeros(length: usize, values: usize) -> Self {
        Self { bits: bits_for(values), bytes: vec![0; Self::bytes(length, values)] }
    }

    /// An empty list, with room for this `length`.
    pub fn with_capacity(length: usize, values: usize) -> Self {
        Self { bits: bits_for(values), bytes: Vec::with_capacity(Self::bytes(length, values)) }
    }

    /// The first index from this one on that begins a byte.
    pub fn aligned(&self, index: usize) -> usize {
        index.next_multiple_of(8 / self.bits)
    }

    /// Adds `numbers` from the next whole byte on, and returns the index of the first.
    pub fn append(&mut self, numbers: &[u8]) -> usize {
        fn pack<const BITS: usize, const IN_BYTE: usize>(numbers: &[u8], bytes: &mut Vec<u8>) {
            let byte =
                |numbers: &[u8]| numbers.iter().rfold(0, |byte, number| byte << BITS | number);
            let (whole, rest) = numbers.as_chunks::<IN_BYTE>();
            bytes.extend(whole.iter().map(|numbers| byte(numbers)));
            bytes.extend((!rest.is_empty()).then(|| byte(rest)));
        }
        let first = self.bytes.len() * 8 / self.bits;
        match self.bits {
            1 => pack::<1, 8>(numbers, &mut self.bytes),
            2 => pack::<2, 4>(numbers, &mut self.bytes),
            _ => pack::<4, 2>(numbers, &mut self.bytes),
        }
        first
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> u8 {
        let bit = index * self.bits;
        self.bytes[bit / 8] >> (bit % 8) & !(!0 << self.bits)
    }

    pub fn set(&mut self, index: usize, number: u8) {
        let (bit, change) = (index * self.bits, self.get(index) ^ number);
        self.bytes[bit / 8] ^= change << (bit % 8);
    }
}
