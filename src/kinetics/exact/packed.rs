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

    /// Packs `numbers` that are all below `values`.
    pub fn of(numbers: &[u8], values: usize) -> Self {
        fn pack<const BITS: usize, const IN_BYTE: usize>(numbers: &[u8]) -> Vec<u8> {
            let byte =
                |numbers: &[u8]| numbers.iter().rfold(0, |byte, number| byte << BITS | number);
            let (whole, rest) = numbers.as_chunks::<IN_BYTE>();
            whole.iter().map(|numbers| byte(numbers)).chain([byte(rest)]).collect()
        }
        let bits = bits_for(values);
        let bytes = match bits {
            1 => pack::<1, 8>(numbers),
            2 => pack::<2, 4>(numbers),
            _ => pack::<4, 2>(numbers),
        };
        Self { bits, bytes }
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
