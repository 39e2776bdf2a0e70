//! Counting pairs of cells that take a byte each. A cell with no data is in no pair.

use crate::statistics::Estimate;
use crate::world::NO_DATA;

/// The numbers of some pairs of cells.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct UnlikePairs {
    /// The pairs in which both cells are occupied.
    pub occupied: u64,
    /// The occupied pairs whose species differ.
    pub unlike: u64,
}

impl UnlikePairs {
    /// Adds the pairs `first[i]`, `second[i]`.
    pub fn add(&mut self, first: &[u8], second: &[u8]) {
        // Sums of one byte vectorise best, and 255 terms cannot overflow them.
        for (first, second) in first.chunks(255).zip(second.chunks(255)) {
            let (mut occupied, mut unlike) = (0u8, 0u8);
            for (&a, &b) in first.iter().zip(second) {
                // As a signed byte, `NO_DATA` is below an empty cell.
                let is_occupied = a.cast_signed().min(b.cast_signed()) > 0;
                occupied = occupied.wrapping_add(u8::from(is_occupied));
                unlike = unlike.wrapping_add(u8::from(is_occupied & (a != b)));
            }
            self.occupied += u64::from(occupied);
            self.unlike += u64::from(unlike);
        }
    }

    /// C(r) at the pairs' distance, given the share of pairs that would be unlike `by_chance`.
    pub fn correlation(self, by_chance: f64) -> Estimate {
        Ok(1.0 - self.share()? / by_chance)
    }

    /// The share of the occupied pairs that are unlike.
    pub fn share(self) -> Estimate {
        match self.occupied {
            0 => Err("no two individuals are neighbours"),
            _ => Ok(self.unlike as f64 / self.occupied as f64),
        }
    }
}

/// Adds the pairs `first[i]`, `second[i]` to the `counters`. Two counters take the occupied and the
/// unlike pairs, and more take the pairs in each combination of `states`.
pub fn add(first: &[u8], second: &[u8], states: usize, counters: &mut [u64]) {
    if let [occupied, unlike] = counters {
        let mut pairs = UnlikePairs { occupied: *occupied, unlike: *unlike };
        pairs.add(first, second);
        (*occupied, *unlike) = (pairs.occupied, pairs.unlike);
    } else {
        for (&a, &b) in first.iter().zip(second).filter(|&(&a, &b)| a.max(b) != NO_DATA) {
            counters[usize::from(a.min(b)) * states + usize::from(a.max(b))] += 1;
        }
    }
}
