//! 128-bit vectors on 64-bit Arm.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

use super::{Vector, Vectorized};

/// Proof that the processor has the instructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Detected(());

pub fn detect() -> Option<Detected> {
    (std::arch::is_aarch64_feature_detected!("neon")).then_some(Detected(()))
}

impl Detected {
    pub fn run(self, work: impl Vectorized) {
        #[target_feature(enable = "neon")]
        fn enabled(work: impl Vectorized) {
            work.run::<Neon>();
        }
        // SAFETY: `self` comes from `detect`.
        unsafe { enabled(work) }
    }
}

/// Reachable only through [`Detected::run`].
#[derive(Clone, Copy)]
struct Neon(uint64x2_t);

bitwise_operators!(Neon, vandq_u64, vorrq_u64, veorq_u64);

impl Vector for Neon {
    const LANES: usize = 2;

    #[inline(always)]
    fn splat(word: u64) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(vdupq_n_u64(word)) }
    }

    #[inline(always)]
    fn load(words: &[u64]) -> Self {
        // SAFETY: the instructions were detected, and the slice is one vector long.
        unsafe { Self(vld1q_u64(words[..Self::LANES].as_ptr())) }
    }

    #[inline(always)]
    fn store(self, words: &mut [u64]) {
        // SAFETY: the instructions were detected, and the slice is one vector long.
        unsafe { vst1q_u64(words[..Self::LANES].as_mut_ptr(), self.0) }
    }

    #[inline(always)]
    fn shift_left(self, bits: i32) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(vshlq_u64(self.0, vdupq_n_s64(bits.into()))) }
    }

    #[inline(always)]
    fn shift_right(self, bits: i32) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(vshlq_u64(self.0, vdupq_n_s64((-bits).into()))) }
    }

    #[inline(always)]
    fn shift_each_left(self, bits: Self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(vshlq_u64(self.0, vreinterpretq_s64_u64(bits.0))) }
    }

    #[inline(always)]
    fn shift_each_right(self, bits: Self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(vshlq_u64(self.0, vnegq_s64(vreinterpretq_s64_u64(bits.0)))) }
    }

    #[inline(always)]
    fn any(self) -> bool {
        // SAFETY: the instructions were detected.
        unsafe { vmaxvq_u32(vreinterpretq_u32_u64(self.0)) != 0 }
    }

    #[inline(always)]
    fn multiply_low(self, other: Self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(vmull_u32(vmovn_u64(self.0), vmovn_u64(other.0))) }
    }

    #[inline(always)]
    fn swap_halves(self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(vreinterpretq_u64_u32(vrev64q_u32(vreinterpretq_u32_u64(self.0)))) }
    }

    #[inline(always)]
    fn add_halves(self, other: Self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe {
            Self(vreinterpretq_u64_u32(vaddq_u32(
                vreinterpretq_u32_u64(self.0),
                vreinterpretq_u32_u64(other.0),
            )))
        }
    }

    #[inline(always)]
    fn rotate_halves(self, bits: i32) -> Self {
        // SAFETY: the instructions were detected.
        unsafe {
            let halves = vreinterpretq_u32_u64(self.0);
            let left = vshlq_u32(halves, vdupq_n_s32(bits));
            Self(vreinterpretq_u64_u32(vorrq_u32(left, vshlq_u32(halves, vdupq_n_s32(bits - 32)))))
        }
    }

    #[inline(always)]
    fn unzip(a: Self, b: Self) -> (Self, Self) {
        // SAFETY: the instructions were detected.
        unsafe {
            let (a, b) = (vreinterpretq_u32_u64(a.0), vreinterpretq_u32_u64(b.0));
            (
                Self(vreinterpretq_u64_u32(vuzp1q_u32(a, b))),
                Self(vreinterpretq_u64_u32(vuzp2q_u32(a, b))),
            )
        }
    }

    #[inline(always)]
    fn zip(low: Self, high: Self) -> (Self, Self) {
        // SAFETY: the instructions were detected.
        unsafe {
            let (low, high) = (vreinterpretq_u32_u64(low.0), vreinterpretq_u32_u64(high.0));
            (
                Self(vreinterpretq_u64_u32(vzip1q_u32(low, high))),
                Self(vreinterpretq_u64_u32(vzip2q_u32(low, high))),
            )
        }
    }

    #[inline(always)]
    fn select(self, set: Self, clear: Self) -> Self {
        // SAFETY: the instructions were detected.
        unsafe { Self(vbslq_u64(self.0, set.0, clear.0)) }
    }
}
