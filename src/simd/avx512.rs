//! AVX-512: 512-bit vectors on x86-64, using only the subsets that every AVX-512 server has.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::Vector;

/// Reachable only through [`Detected::run`].
#[derive(Clone, Copy)]
struct Avx512(__m512i);

instruction_set!(Avx512, is_x86_feature_detected, features: "avx512f", "avx512bw", "popcnt");
bitwise_operators!(Avx512, _mm512_and_si512, _mm512_or_si512, _mm512_xor_si512);
multiplication!(__m512i, zmm_reg, "avx512f");

impl Vector for Avx512 {
    const LANES: usize = 8;
    const HAS_TERNARY_LOGIC: bool = true;

    intrinsics! {
        fn splat(word: u64) -> Self {
            Self(_mm512_set1_epi64(word as i64))
        }

        fn load(words: &[u64]) -> Self {
            Self(_mm512_loadu_si512(words[..Self::LANES].as_ptr().cast()))
        }

        fn store(self, words: &mut [u64]) {
            _mm512_storeu_si512(words[..Self::LANES].as_mut_ptr().cast(), self.0)
        }

        fn prefetch(byte: &u8) {
            _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(byte).cast())
        }

        fn shift_left(self, bits: i32) -> Self {
            Self(_mm512_sll_epi64(self.0, _mm_cvtsi32_si128(bits)))
        }

        fn shift_right(self, bits: i32) -> Self {
            Self(_mm512_srl_epi64(self.0, _mm_cvtsi32_si128(bits)))
        }

        fn shift_each_left(self, bits: Self) -> Self {
            Self(_mm512_sllv_epi64(self.0, bits.0))
        }

        fn shift_each_right(self, bits: Self) -> Self {
            Self(_mm512_srlv_epi64(self.0, bits.0))
        }

        fn exceeds(self, other: Self) -> Self {
            Self(_mm512_srai_epi64::<63>(_mm512_sub_epi64(other.0, self.0)))
        }

        fn any(self) -> bool {
            _mm512_test_epi64_mask(self.0, self.0) != 0
        }

        fn nonzero_lanes(self) -> u64 {
            _mm512_test_epi64_mask(self.0, self.0).into()
        }

        fn multiply_low(self, other: Self) -> Self {
            Self(_mm512_mul_epu32(self.0, other.0))
        }

        fn multiply_by(self, factor: u32) -> Self {
            Self(multiply(self.0, Self::splat(factor.into()).0))
        }

        fn swap_halves(self) -> Self {
            Self(_mm512_shuffle_epi32::<0b10_11_00_01>(self.0))
        }

        fn look_up_bytes(self, table: &[u8; 16]) -> Self {
            // From 16 on, the sum has its highest bit set, for which the shuffle gives 0.
            let table = _mm512_broadcast_i32x4(_mm_loadu_si128(table.as_ptr().cast()));
            Self(_mm512_shuffle_epi8(table, _mm512_adds_epu8(self.0, _mm512_set1_epi8(0x70))))
        }

        fn add_halves(self, other: Self) -> Self {
            Self(_mm512_add_epi32(self.0, other.0))
        }

        fn select(self, set: Self, clear: Self) -> Self {
            Self(_mm512_ternarylogic_epi64::<0xca>(self.0, set.0, clear.0))
        }

        fn full_add(a: Self, b: Self, c: Self) -> (Self, Self) {
            (
                Self(_mm512_ternarylogic_epi64::<0x96>(a.0, b.0, c.0)),
                Self(_mm512_ternarylogic_epi64::<0xe8>(a.0, b.0, c.0)),
            )
        }
    }
}
