//! NEON: 128-bit vectors on 64-bit Arm.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

use super::Vector;

/// Reachable only through [`Detected::run`].
#[derive(Clone, Copy)]
struct Neon(uint64x2_t);

instruction_set!(Neon, is_aarch64_feature_detected, features: "neon");
bitwise_operators!(Neon, vandq_u64, vorrq_u64, veorq_u64);

impl Vector for Neon {
    const LANES: usize = 2;

    intrinsics! {
        fn splat(word: u64) -> Self {
            Self(vdupq_n_u64(word))
        }

        fn load(words: &[u64]) -> Self {
            Self(vld1q_u64(words[..Self::LANES].as_ptr()))
        }

        fn store(self, words: &mut [u64]) {
            vst1q_u64(words[..Self::LANES].as_mut_ptr(), self.0)
        }

        fn shift_left(self, bits: i32) -> Self {
            Self(vshlq_u64(self.0, vdupq_n_s64(bits.into())))
        }

        fn shift_right(self, bits: i32) -> Self {
            Self(vshlq_u64(self.0, vdupq_n_s64((-bits).into())))
        }

        fn shift_each_left(self, bits: Self) -> Self {
            Self(vshlq_u64(self.0, vreinterpretq_s64_u64(bits.0)))
        }

        fn shift_each_right(self, bits: Self) -> Self {
            Self(vshlq_u64(self.0, vnegq_s64(vreinterpretq_s64_u64(bits.0))))
        }

        fn exceeds(self, other: Self) -> Self {
            Self(vcgtq_u64(self.0, other.0))
        }

        fn any(self) -> bool {
            vmaxvq_u32(vreinterpretq_u32_u64(self.0)) != 0
        }

        fn nonzero_lanes(self) -> u64 {
            let is_nonzero = vtstq_u64(self.0, self.0);
            (vgetq_lane_u64::<0>(is_nonzero) & 1) | (vgetq_lane_u64::<1>(is_nonzero) & 2)
        }

        fn multiply_low(self, other: Self) -> Self {
            Self(vmull_u32(vmovn_u64(self.0), vmovn_u64(other.0)))
        }

        fn swap_halves(self) -> Self {
            Self(vreinterpretq_u64_u32(vrev64q_u32(vreinterpretq_u32_u64(self.0))))
        }

        fn look_up_bytes(self, table: &[u8; 16]) -> Self {
            Self(vreinterpretq_u64_u8(vqtbl1q_u8(vld1q_u8(table.as_ptr()), vreinterpretq_u8_u64(self.0))))
        }

        fn add_halves(self, other: Self) -> Self {
            Self(vreinterpretq_u64_u32(vaddq_u32(
                vreinterpretq_u32_u64(self.0),
                vreinterpretq_u32_u64(other.0),
            )))
        }

        fn select(self, set: Self, clear: Self) -> Self {
            Self(vbslq_u64(self.0, set.0, clear.0))
        }
    }
}

/// `make test-neon` asks for this test by name.
#[test]
fn neon_is_available() {
    assert!(super::Isa::available().any(|isa| isa.name() == "neon"));
}
