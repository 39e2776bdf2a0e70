//! AVX2: 256-bit vectors on x86-64.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::Vector;

/// Reachable only through [`Detected::run`].
#[derive(Clone, Copy)]
struct Avx2(__m256i);

instruction_set!(Avx2, is_x86_feature_detected, features: "avx2", "popcnt");
bitwise_operators!(Avx2, _mm256_and_si256, _mm256_or_si256, _mm256_xor_si256);
multiplication!(__m256i, ymm_reg, "avx2");

impl Vector for Avx2 {
    const LANES: usize = 4;

    intrinsics! {
        fn splat(word: u64) -> Self {
            Self(_mm256_set1_epi64x(word as i64))
        }

        fn load(words: &[u64]) -> Self {
            Self(_mm256_loadu_si256(words[..Self::LANES].as_ptr().cast()))
        }

        fn store(self, words: &mut [u64]) {
            _mm256_storeu_si256(words[..Self::LANES].as_mut_ptr().cast(), self.0)
        }

        fn prefetch(byte: &u8) {
            _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(byte).cast())
        }

        fn shift_left(self, bits: i32) -> Self {
            Self(_mm256_sll_epi64(self.0, _mm_cvtsi32_si128(bits)))
        }

        fn shift_right(self, bits: i32) -> Self {
            Self(_mm256_srl_epi64(self.0, _mm_cvtsi32_si128(bits)))
        }

        fn shift_each_left(self, bits: Self) -> Self {
            Self(_mm256_sllv_epi64(self.0, bits.0))
        }

        fn shift_each_right(self, bits: Self) -> Self {
            Self(_mm256_srlv_epi64(self.0, bits.0))
        }

        fn exceeds(self, other: Self) -> Self {
            Self(_mm256_cmpgt_epi64(self.0, other.0))
        }

        fn any(self) -> bool {
            _mm256_testz_si256(self.0, self.0) == 0
        }

        fn nonzero_lanes(self) -> u64 {
            let is_zero = _mm256_cmpeq_epi64(self.0, _mm256_setzero_si256());
            _mm256_movemask_pd(_mm256_castsi256_pd(is_zero)) as u64 ^ 0b1111
        }

        fn multiply_low(self, other: Self) -> Self {
            Self(_mm256_mul_epu32(self.0, other.0))
        }

        fn multiply_by(self, factor: u32) -> Self {
            Self(multiply(self.0, Self::splat(factor.into()).0))
        }

        fn swap_halves(self) -> Self {
            Self(_mm256_shuffle_epi32::<0b10_11_00_01>(self.0))
        }

        fn look_up_bytes(self, table: &[u8; 16]) -> Self {
            // From 16 on, the sum has its highest bit set, for which the shuffle gives 0.
            let table = _mm256_broadcastsi128_si256(_mm_loadu_si128(table.as_ptr().cast()));
            Self(_mm256_shuffle_epi8(table, _mm256_adds_epu8(self.0, _mm256_set1_epi8(0x70))))
        }

        fn add_halves(self, other: Self) -> Self {
            Self(_mm256_add_epi32(self.0, other.0))
        }
    }
}
