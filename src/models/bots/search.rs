//! The fast neighbour search.
//!
//! Like bots gather, so most have no rival anywhere near. One byte for each bin says which species
//! it holds, and settles those bots with two loads. Only the rest, the front, are sorted and measured.

use super::bins::{Bins, Spot};
use super::front::Front;
use super::rule::{Encounter, Rule};
use super::territory::Territory;
use crate::herd::Herd;
use crate::species::{predator_of, prey_of};

#[derive(Default)]
pub struct Search {
    spots: Vec<Spot>,
    /// Bit `n` of a slot says that species `n` is there. The first slot is repeated at the end.
    present: Vec<u8>,
    /// The bots with a rival in their square, whose spots are flagged if that may be a predator.
    near_rivals: Vec<(u32, Spot)>,
    front: Front,
}

impl Search {
    /// The most that the search takes for each bot of the largest patch.
    pub const BYTES_PER_BOT: usize = 48;

    /// Converts the first `owned` bots of `herd`, all at once. The others are ghosts, which the
    /// patch sees at the `images`.
    #[inline(always)]
    pub fn convert(
        &mut self,
        rule: &Rule,
        territory: &Territory,
        herd: &mut Herd,
        owned: usize,
        images: impl Iterator<Item = [f64; 2]>,
    ) {
        let bins = Bins::new(territory, herd.len());
        self.spots.resize(owned, Spot::default());
        for ((spot, &x), &y) in self.spots.iter_mut().zip(&herd.x).zip(&herd.y) {
            *spot = bins.spot([x, y]);
        }
        self.spots.extend(images.map(|image| bins.spot(image)));
        self.mark(bins, &herd.species);
        let count = self.sift(bins, &herd.species);
        self.front.fill(bins, herd, &self.near_rivals[..count]);
        let (front, metric) = (&self.front, rule.metric());
        for own in 1..=3 {
            let (predator, prey) = (predator_of(own), prey_of(own));
            let mut hunted = [0; 256];
            let members = front.members(bins, own);
            for start in members.clone().step_by(hunted.len()) {
                let mut count = 0;
                for member in start..members.end.min(start + hunted.len()) {
                    hunted[count] = member;
                    count += usize::from(
                        front.spot(member).is_flagged() & (front.index(member) < owned),
                    );
                }
                for &member in &hunted[..count] {
                    let caught = front.has_in_range(bins, metric, member, predator);
                    let converts = match rule.encounter {
                        Encounter::Any => caught,
                        Encounter::Closest => {
                            let closest =
                                |species| front.closest(bins, metric, &herd.id, member, species);
                            caught && closest(predator) < closest(prey)
                        }
                    };
                    herd.species[front.index(member)] = if converts { predator } else { own };
                }
            }
        }
    }

    #[inline(always)]
    fn mark(&mut self, bins: Bins, species: &[u8]) {
        self.present.clear();
        self.present.resize(bins.slots() + 1, 0);
        let present = &mut self.present[..];
        for (&spot, &species) in self.spots.iter().zip(species) {
            present[bins.own(spot)] |= 1 << (species & 3);
        }
        present[bins.slots()] = present[0];
    }

    /// Lists the bots near rivals, and returns how many there are.
    #[inline(always)]
    fn sift(&mut self, bins: Bins, species: &[u8]) -> usize {
        // A species' bit in both bytes of a pair of slots.
        let in_pair = |species: u8| 0x0101u16 << species;
        let predators = [0, 1, 2, 3].map(|own| in_pair(predator_of(own)));
        let rivals = [0, 1, 2, 3].map(|own| !in_pair(own));
        self.near_rivals.resize(species.len(), (0, Spot::default()));
        let (present, list, mut count) = (&self.present[..], &mut self.near_rivals[..], 0);
        let pair = |slot: usize| u16::from_le_bytes([present[slot], present[slot + 1]]);
        for (index, (&spot, &species)) in self.spots.iter().zip(species).enumerate() {
            let [upper, lower] = bins.rows(spot);
            let (near, own) = (pair(upper) | pair(lower), usize::from(species & 3));
            // Always writing, and seldom keeping, saves a branch that cannot be predicted.
            list[count] = (index as u32, spot.flagged_if(near & predators[own] != 0));
            count += usize::from(near & rivals[own] != 0);
        }
        count
    }
}
