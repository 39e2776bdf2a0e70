//! The built-in starts. A pattern gives the species of an individual from the place where it
//! stands.

use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};

/// Where the species stand at the start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Pattern {
    /// All the species, mixed.
    #[default]
    Random,
    /// An upright stripe of each species, from left to right.
    Stripes,
    /// A sector of each species, all meeting in the middle.
    Sectors,
    /// One predator in the middle of a sea of its prey.
    Invader,
}

/// A pattern, with what it needs to know of one model's species.
#[derive(Debug, Clone, Copy)]
pub struct Start {
    pub pattern: Pattern,
    /// The number of species.
    pub species: usize,
    /// The species of the single individual in [`Pattern::Invader`].
    pub invader: u8,
    /// The species that surrounds the invader.
    pub prey: u8,
}

impl Pattern {
    /// Refuses unequal `counts`, unless the start is random. Other patterns use only their total.
    pub(crate) fn check(self, counts: &[u64]) -> Result<()> {
        let (least, most) = (counts.iter().min().unwrap_or(&0), counts.iter().max().unwrap_or(&0));
        if self != Self::Random && most - least > 1 {
            refuse!("this `start` decides the species' shares; give `counts` a single number");
        }
        Ok(())
    }

    /// The pattern for rock, paper and scissors, where paper invades rock.
    pub(crate) fn of_gestures(self) -> Start {
        Start { pattern: self, species: 3, invader: 2, prey: 1 }
    }
}

impl Start {
    /// The species at a place, which is given as fractions of the world's sides. `None` if the
    /// start is random. The lone invader is left to the caller.
    pub fn species_at(self, [x, y]: [f64; 2]) -> Option<u8> {
        let share = match self.pattern {
            Pattern::Random => return None,
            Pattern::Invader => return Some(self.prey),
            Pattern::Stripes => x,
            Pattern::Sectors => perimeter_fraction(x - 0.5, y - 0.5),
        };
        Some(1 + ((share * self.species as f64) as usize).min(self.species - 1) as u8)
    }

    /// The species of the one individual in the middle, if the pattern has one.
    pub fn lone_invader(self) -> Option<u8> {
        (self.pattern == Pattern::Invader).then_some(self.invader)
    }
}

/// The direction of (`x`, `y`) from the centre, from 0 to 1 clockwise from the top. It is measured
/// along the world's perimeter, so that equal sectors have equal areas, and no `atan2` decides a
/// bit.
fn perimeter_fraction(x: f64, y: f64) -> f64 {
    let eighths = match (x.abs() > y.abs(), x > 0.0, y > 0.0) {
        _ if x == 0.0 && y == 0.0 => 0.0,
        (true, true, _) => 2.0 + y / x,
        (true, false, _) => 6.0 + y / x,
        (false, _, true) => 4.0 - x / y,
        (false, true, false) => -x / y,
        (false, false, false) => 8.0 - x / y,
    };
    eighths / 8.0
}
