//! 512-bit vectors on x86-64, with only what every AVX-512 server has.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{Vector, Vectorized};

/// Proof that the processor has the instructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Detected(());

pub fn detect() -> Option<Detected> {
    (is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("popcnt"))
    .then_some(Detected(()))
}

impl Detected {
    pub fn run(self, work: impl Vectorized) {
        #[target_feature(enable = "avx512f,avx512bw,popcnt")]
        fn enabled(work: impl Vectorized) {
            work.run::<Avx512>();
        }
        // SAFETY: `self` comes from `detect`.
        unsafe { enabled(work) }
    }
}

/// Reachable only through [`Detected::run`].
#[derive(Clone, Copy)]
struct Avx512(__m512i);

bitwise_operators!(Avx512, _mm512_and_si512, _mm512_or_si512, _mm512_xor_si512);

impl Vector for Avx512 {
    const LANES: usize = 8;

    #[inline(always)]
    fn splat(word: u64) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(_mm512_set1_epi64(word as i64)) }
    }

    #[inline(always)]
    fn load(words: &[u64]) -> Self {
        // SAFETY: the instructions were detected, and the slice is one vector long.
        unsafe { Self(_mm512_loadu_si512(words[..Self::LANES].as_ptr().cast())) }
    }

    #[inline(always)]
    fn store(self, words: &mut [u64]) {
        // SAFETY: the instructions were detected, and the slice is one vector long.
        unsafe { _mm512_storeu_si512(words[..Self::LANES].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn prefetch(word: &u64) {
        // SAFETY: every x86-64 has the instruction, and it changes no memory.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(word).cast()) }
    }

    #[inline(always)]
    fn shift_left(self, bits: i32) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(_mm512_sll_epi64(self.0, _mm_cvtsi32_si128(bits))) }
    }

    #[inline(always)]
    fn shift_right(self, bits: i32) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(_mm512_srl_epi64(self.0, _mm_cvtsi32_si128(bits))) }
    }

    #[inline(always)]
    fn shift_each_left(self, bits: Self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(_mm512_sllv_epi64(self.0, bits.0)) }
    }

    #[inline(always)]
    fn shift_each_right(self, bits: Self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(_mm512_srlv_epi64(self.0, bits.0)) }
    }

    #[inline(always)]
    fn any(self) -> bool {
        // SAFETY: the instructions were detected.
        unsafe { _mm512_test_epi64_mask(self.0, self.0) != 0 }
    }

    #[inline(always)]
    fn multiply_low(self, other: Self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(_mm512_mul_epu32(self.0, other.0)) }
    }

    #[inline(always)]
    fn swap_halves(self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(_mm512_shuffle_epi32::<0b10_11_00_01>(self.0)) }
    }

    #[inline(always)]
    fn add_halves(self, other: Self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(_mm512_add_epi32(self.0, other.0)) }
    }

    #[inline(always)]
    fn rotate_halves(self, bits: i32) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(_mm512_rolv_epi32(self.0, _mm512_set1_epi32(bits))) }
    }

    #[inline(always)]
    fn unzip(a: Self, b: Self) -> (Self, Self) {
        // SAFETY: the instructions were detected.
        unsafe {
            let a = _mm512_shuffle_epi32::<0b11_01_10_00>(a.0);
            let b = _mm512_shuffle_epi32::<0b11_01_10_00>(b.0);
            (Self(_mm512_unpacklo_epi64(a, b)), Self(_mm512_unpackhi_epi64(a, b)))
        }
    }

    #[inline(always)]
    fn zip(low: Self, high: Self) -> (Self, Self) {
        // SAFETY: the instructions were detected.
        unsafe {
            (Self(_mm512_unpacklo_epi32(low.0, high.0)), Self(_mm512_unpackhi_epi32(low.0, high.0)))
        }
    }

    #[inline(always)]
    fn select(self, set: Self, clear: Self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(_mm512_ternarylogic_epi64::<0xca>(self.0, set.0, clear.0)) }
    }

    #[inline(always)]
    fn full_add(a: Self, b: Self, c: Self) -> (Self, Self) {
        // SAFETY: the instructions were detected.
        unsafe {
            (
                Self(_mm512_ternarylogic_epi64::<0x96>(a.0, b.0, c.0)),
                Self(_mm512_ternarylogic_epi64::<0xe8>(a.0, b.0, c.0)),
            )
        }
    }
}
