//! Portable SIMD: a small vector trait, so that each kernel is written once and compiled for every width.
//!
//! The vector types are private. Generic code meets one only through [`Isa::run`], and an [`Isa`]
//! exists only for instructions that the processor has: that is what makes the intrinsics sound.
//!
//! Code generic over [`Vector`] must be `#[inline(always)]` and free of closures that handle
//! vectors. Anything else is compiled without the instructions, and runs many times slower.

use std::ops::{BitAnd, BitOr, BitXor, Not};

pub use self::kernel::Kernel;

/// Defines `detect`, and `Detected::run`, which compiles work for a vector type with its `features`.
macro_rules! instruction_set {
    ($vector:ident, $is_detected:ident, features: $($feature:tt),+) => {
        /// Proof that the processor has the instructions.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub struct Detected(());

        pub fn detect() -> Option<Detected> {
            ($(std::arch::$is_detected!($feature))&&+).then_some(Detected(()))
        }

        impl Detected {
            pub fn run<T>(self, work: impl super::Vectorized<T>) -> T {
                $(#[target_feature(enable = $feature)])+
                fn enabled<T>(work: impl super::Vectorized<T>) -> T {
                    work.run::<$vector>()
                }
                // SAFETY: `self` comes from `detect`.
                unsafe { enabled(work) }
            }
        }
    };
}

/// Defines methods of a vector type that are always inlined, and whose bodies may call intrinsics.
macro_rules! intrinsics {
    ($(fn $name:ident($($parameter:tt)*) $(-> $output:ty)? { $($body:tt)* })*) => {$(
        #[inline(always)]
        fn $name($($parameter)*) $(-> $output)? {
            // SAFETY: the vector type is reached only through `Detected::run`. A load or a store
            // first slices exactly `LANES` words or takes a whole array, and a prefetch changes no memory.
            unsafe { $($body)* }
        }
    )*};
}

/// Defines `multiply` as one `vpmuludq`. With an intrinsic, the compiler hoists the widening of a
/// factor out of the loop, forgets that its high half is 0, and multiplies twice.
#[cfg(target_arch = "x86_64")]
macro_rules! multiplication {
    ($type:ty, $register:ident, $feature:literal) => {
        #[inline]
        #[target_feature(enable = $feature)]
        fn multiply(a: $type, b: $type) -> $type {
            let product;
            // SAFETY: it touches only these registers, and the function has the instruction.
            unsafe {
                std::arch::asm!(
                    "vpmuludq {}, {}, {}",
                    lateout($register) product,
                    in($register) a,
                    in($register) b,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            product
        }
    };
}

/// Implements the bitwise operators of a vector type from three functions on its inner type.
macro_rules! bitwise_operators {
    ($vector:ident, $and:path, $or:path, $xor:path) => {
        bitwise_operators!(@one $vector, BitAnd, bitand, $and);
        bitwise_operators!(@one $vector, BitOr, bitor, $or);
        bitwise_operators!(@one $vector, BitXor, bitxor, $xor);

        impl std::ops::Not for $vector {
            type Output = Self;

            #[inline(always)]
            fn not(self) -> Self {
                self ^ Self::splat(!0)
            }
        }
    };
    (@one $vector:ident, $operator:ident, $method:ident, $intrinsic:path) => {
        impl std::ops::$operator for $vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: the vector type is used only where the processor has its instructions.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod kernel;
pub mod mix;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;

/// The number of lanes in the widest vector.
pub const MAX_LANES: usize = 8;

/// A few 64-bit words, called lanes, on which an operation acts at once.
pub trait Vector:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    const LANES: usize;

    /// Whether any function of three bits is one instruction.
    const HAS_TERNARY_LOGIC: bool = false;

    fn splat(word: u64) -> Self;

    /// Reads the first `LANES` words.
    fn load(words: &[u64]) -> Self;

    /// Writes the first `LANES` words.
    fn store(self, words: &mut [u64]);

    fn shift_left(self, bits: i32) -> Self;

    fn shift_right(self, bits: i32) -> Self;

    /// Shifts each word by its own number of bits. That may be up to 64, which leaves 0.
    fn shift_each_left(self, bits: Self) -> Self;

    fn shift_each_right(self, bits: Self) -> Self;

    /// All ones in each lane where `self` is greater than `other`, and 0 elsewhere. Both must be
    /// below 2^63.
    fn exceeds(self, other: Self) -> Self;

    /// Whether any bit is 1.
    fn any(self) -> bool;

    /// A mask whose bit `n` says whether lane `n` is not 0.
    fn nonzero_lanes(self) -> u64;

    /// In each lane, the 64-bit product of the low halves of `self` and `other`.
    fn multiply_low(self, other: Self) -> Self;

    /// Like [`Vector::multiply_low`], with one `factor` for all lanes that is not a compile-time
    /// constant.
    #[inline(always)]
    fn multiply_by(self, factor: u32) -> Self {
        self.multiply_low(Self::splat(factor.into()))
    }

    /// Exchanges the two 32-bit halves of each word.
    fn swap_halves(self) -> Self;

    /// Adds each 32-bit half on its own, wrapping.
    fn add_halves(self, other: Self) -> Self;

    /// Replaces each byte by the entry of the `table` at that place, or by 0 if it is 16 or more.
    fn look_up_bytes(self, table: &[u8; 16]) -> Self;

    /// Asks for the cache line of something that will be needed soon.
    #[inline(always)]
    fn prefetch(_byte: &u8) {}

    /// Bit by bit, `set` where `self` is 1 and `clear` where it is 0.
    #[inline(always)]
    fn select(self, set: Self, clear: Self) -> Self {
        clear ^ (self & (set ^ clear))
    }

    /// Bit by bit, the sum and the carry of `a + b + c`.
    #[inline(always)]
    fn full_add(a: Self, b: Self, c: Self) -> (Self, Self) {
        (a ^ b ^ c, (a & b) | (c & (a ^ b)))
    }
}

/// The numbers of the bits that are 1 in a `set`, in ascending order.
#[inline]
pub fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let number = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(number)
    })
}

/// Work that can be done with any vector type.
pub trait Vectorized<Output = ()> {
    fn run<V: Vector>(self) -> Output;
}

/// A set of vector instructions that this processor has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Isa(InstructionSet);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum InstructionSet {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Detected),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Detected),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Detected),
}

impl Isa {
    /// Plain words, which every processor has.
    pub const PORTABLE: Isa = Isa(InstructionSet::Portable);

    /// The instruction sets of this processor, from the narrowest to the widest.
    pub fn available() -> impl Iterator<Item = Isa> {
        let sets = [
            Some(InstructionSet::Portable),
            #[cfg(target_arch = "x86_64")]
            avx2::detect().map(InstructionSet::Avx2),
            #[cfg(target_arch = "x86_64")]
            avx512::detect().map(InstructionSet::Avx512),
            #[cfg(target_arch = "aarch64")]
            neon::detect().map(InstructionSet::Neon),
        ];
        sets.into_iter().flatten().map(Isa)
    }

    pub fn widest() -> Isa {
        Self::available().last().unwrap_or(Self::PORTABLE)
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            InstructionSet::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon(_) => "neon",
        }
    }

    /// Runs the version of `work` that was compiled for these instructions.
    pub fn run<T>(self, work: impl Vectorized<T>) -> T {
        match self.0 {
            InstructionSet::Portable => work.run::<u64>(),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2(detected) => detected.run(work),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512(detected) => detected.run(work),
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon(detected) => detected.run(work),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Collects the result of each operation on the same words.
    struct Operations;

    impl Vectorized<Vec<u64>> for Operations {
        fn run<V: Vector>(self) -> Vec<u64> {
            let words = |salt: u64| -> [u64; MAX_LANES] {
                std::array::from_fn(|n| (salt + n as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
            };
            let (mut results, mut lone_bit) = ([[0; MAX_LANES]; 12], [0; MAX_LANES]);
            for at in (0..MAX_LANES).step_by(V::LANES) {
                let [a, b, c] = [1, 20, 40].map(|salt| V::load(&words(salt)[at..]));
                let (bits, (sum, carry)) = (c & V::splat(63), V::full_add(a, b, c));
                let shifts = [
                    a.shift_left(7),
                    a.shift_right(57),
                    a.shift_each_left(bits) ^ b.shift_each_left(V::splat(64)),
                    a.shift_each_right(bits) ^ b.shift_each_right(V::splat(64)),
                ];
                let others = [
                    a.multiply_low(b) ^ c.multiply_by(0x8765_4321),
                    a.swap_halves(),
                    a.shift_right(1).exceeds(b.shift_right(1)) ^ bits.exceeds(bits),
                    a.add_halves(b),
                    a.select(b, !c),
                    (a & V::splat(0x0f1f_ff0f_8f0f_7f0f)).look_up_bytes(b"sixteen  letters"),
                    sum,
                    carry,
                ];
                for (result, stored) in shifts.into_iter().chain(others).zip(&mut results) {
                    result.store(&mut stored[at..]);
                }
            }
            lone_bit[V::LANES - 1] = 1 << 63;
            assert!(V::load(&lone_bit).any() && !V::splat(0).any());
            assert_eq!(V::load(&lone_bit).nonzero_lanes(), 1 << (V::LANES - 1));
            assert_eq!(V::splat(1).nonzero_lanes(), (1 << V::LANES) - 1);
            results.concat()
        }
    }

    #[test]
    fn every_width_works_as_plain_words_do() {
        for isa in Isa::available() {
            assert_eq!(isa.run(Operations), Operations.run::<u64>(), "{isa:?}");
        }
    }
}
