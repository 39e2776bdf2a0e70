//! A bot's turn and move: a persistent random walk, written without branches so that the compiler
//! vectorises a loop over it.
//!
//! ```text
//! heading += a uniform angle in [-turn, turn]
//! (x, y)  += speed * (cos heading, sin heading)
//! ```
//!
//! A bot that has left the world is then reflected at the walls, or wrapped around the torus. A
//! heading is a `u32`, in units of 2^-32 of a full turn. The random angle is a Philox hash of the
//! bot's id under the step's key, so it does not depend on where the bot is stored.

use std::ops::Range;

use super::rule::BotRule;
use crate::geometry::{Boundary, Extent};
use crate::particles::cell_list::ROUNDER;
use crate::random::{Purpose, Stream, philox};
use crate::world::{Bot, HEADING_UNIT, Particles};

const HALF_TURN: u32 = 1 << 31;

/// How all bots move in one step.
#[derive(Clone, Copy)]
pub struct Motion {
    extent: Extent,
    boundary: Boundary,
    speed: f64,
    /// The widest turn, in the units of a heading.
    amplitude: u64,
    /// The step's random key, under which the ids are hashed.
    key: u64,
}

impl Motion {
    pub fn new(rule: &BotRule, seed: u64, step: u64) -> Self {
        let BotRule { extent, boundary, speed, turn, .. } = *rule;
        let amplitude = (turn / 360.0 * (1u64 << 32) as f64) as u64;
        let [key, ..] = Stream::new(seed, Purpose::BotTurn, step).block(0);
        Self { extent, boundary, speed, amplitude, key }
    }

    /// Moves one bot.
    pub fn moved(&self, bot: Bot) -> Bot {
        let heading = self.turned(bot.id, bot.heading);
        let (x, y) = self.ahead(bot.x, bot.y, heading);
        let (x, y, heading) = self.confined(x, y, heading);
        Bot { x, y, heading, ..bot }
    }

    /// Moves a few hundred `bots` as [`Motion::moved`] does. Turning, moving and confining each
    /// have a loop of their own, since a processor overlaps short chains of dependent instructions
    /// far better than one long chain.
    #[inline(always)]
    pub fn apply(self, particles: &mut Particles, bots: Range<usize>) {
        let (ids, headings) = (&particles.id[bots.clone()], &mut particles.heading[bots.clone()]);
        let (xs, ys) = (&mut particles.x[bots.clone()], &mut particles.y[bots]);
        for (&id, heading) in ids.iter().zip(&mut *headings) {
            *heading = self.turned(id, *heading);
        }
        let mut any_outside = false;
        for ((x, y), &heading) in xs.iter_mut().zip(&mut *ys).zip(&*headings) {
            (*x, *y) = self.ahead(*x, *y, heading);
            any_outside |=
                (*x <= 0.0) | (*x >= self.extent.width) | (*y <= 0.0) | (*y >= self.extent.height);
        }
        if any_outside {
            for ((x, y), heading) in xs.iter_mut().zip(ys).zip(headings) {
                (*x, *y, *heading) = self.confined(*x, *y, *heading);
            }
        }
    }

    #[inline(always)]
    fn turned(&self, id: u32, heading: u32) -> u32 {
        let [random, _] = philox([id, (self.key >> 32) as u32], self.key as u32);
        let turn = (u64::from(random).wrapping_mul(2 * self.amplitude + 1) >> 32) as u32;
        heading.wrapping_add(turn).wrapping_sub(self.amplitude as u32)
    }

    #[inline(always)]
    fn ahead(&self, x: f64, y: f64, heading: u32) -> (f64, f64) {
        let (cos, sin) = direction(heading);
        (x + self.speed * cos, y + self.speed * sin)
    }

    /// Brings a bot back into the world, from however far outside. A bot inside is left as it is.
    #[inline(always)]
    fn confined(&self, x: f64, y: f64, heading: u32) -> (f64, f64, u32) {
        let Extent { width, height } = self.extent;
        if self.boundary == Boundary::Periodic {
            return (wrapped(x, width), wrapped(y, height), heading);
        }
        // Between walls, a path repeats after twice the side, and is mirrored in every second side.
        let (x, y) = (centred(x, 2.0 * width), centred(y, 2.0 * height));
        let heading = if x < 0.0 { HALF_TURN.wrapping_sub(heading) } else { heading };
        let heading = if y < 0.0 { heading.wrapping_neg() } else { heading };
        (at_most(x.abs(), width), at_most(y.abs(), height), heading)
    }
}

/// Subtracts the nearest multiple of `period` from `position`.
#[inline(always)]
fn centred(position: f64, period: f64) -> f64 {
    position - (position / period + ROUNDER - ROUNDER) * period
}

/// Wraps `position` into `0..side`.
#[inline(always)]
fn wrapped(position: f64, side: f64) -> f64 {
    let position = centred(position, side);
    let position = if position < 0.0 { position + side } else { position };
    if position < side { position } else { 0.0 }
}

#[inline(always)]
fn at_most(position: f64, side: f64) -> f64 {
    if position < side { position } else { side }
}

/// The cosine and the sine of a heading, to 1e-12: Taylor series around the nearest quarter turn.
#[inline(always)]
fn direction(heading: u32) -> (f64, f64) {
    let quarter = heading.wrapping_add(1 << 29) >> 30;
    let angle = f64::from(heading.wrapping_sub(quarter << 30) as i32) * HEADING_UNIT;
    let (cos, sin) = (series(angle * angle, 0), angle * series(angle * angle, 1));
    let (cos, sin) = if quarter & 1 == 0 { (cos, sin) } else { (-sin, cos) };
    if quarter & 2 == 0 { (cos, sin) } else { (-cos, -sin) }
}

/// The sum of (-square)^n / (2n + first)! for n up to 6. The terms are grouped in pairs that the
/// processor can evaluate side by side (Estrin's scheme).
#[inline(always)]
fn series(square: f64, first: usize) -> f64 {
    const INVERSE_FACTORIALS: [f64; 14] = {
        let (mut inverses, mut n) = ([1.0; 14], 1);
        while n < inverses.len() {
            inverses[n] = inverses[n - 1] / n as f64;
            n += 1;
        }
        inverses
    };
    let term = |n: usize| INVERSE_FACTORIALS[2 * n + first];
    let (pair, fourth) = (|n: usize| term(n) - square * term(n + 1), square * square);
    (pair(0) + fourth * pair(2)) + fourth * fourth * (pair(4) + fourth * term(6))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directions_agree_with_the_systems_sine_and_cosine() {
        let eighths = (0..8u32).flat_map(|n| [n << 29, (n << 29).wrapping_sub(1)]);
        for heading in (0..u32::MAX).step_by(99_991).chain(eighths) {
            let ((cos, sin), angle) = (direction(heading), f64::from(heading) * HEADING_UNIT);
            assert!((cos - angle.cos()).hypot(sin - angle.sin()) < 1e-12, "{heading}");
        }
        assert_eq!([0, 1 << 30].map(direction), [(1.0, 0.0), (0.0, 1.0)]);
    }
}
