//! The reference implementation of the ensemble: one attempt of one run at a time.

use super::chances::{NUMBERS, OWN_DIGITS, SHARED_DIGITS, width};
use super::clock::{ADDRESSES, AMONG_OTHERS, DIGITS, EVENT, PLACE};
use super::storage::{Storage, Word};
use crate::models::Transition;
use crate::models::ecology::events::EventTable;
use crate::models::ecology::picks::{Picker, scaled};
use crate::simd::mix::Draws;

pub struct Reference<'a> {
    pub picker: Picker,
    pub tables: &'a [EventTable],
    pub habitat: &'a [u8],
    pub exchange: f64,
    /// Of a site in a generation.
    pub attempts: f64,
}

impl Reference<'_> {
    /// Plays a batch for one `run` of the `storage`, which has this `bit` of the group's draws.
    pub fn play<W: Word>(
        &self,
        storage: &mut Storage<W>,
        run: usize,
        bit: usize,
        (salt, count): (u64, usize),
    ) {
        let size = self.picker.lattice.size;
        for &address in &ADDRESSES[..count] {
            let draws = Draws::new(address, salt);
            let (place, word) = (draws.word(PLACE), draws.word(EVENT));
            let at = [scaled(place, size.width), scaled(place >> 32, size.height)]
                .map(|own| own as usize);
            let [site, other] = self
                .picker
                .pick(at, word, || scaled(draws.word(AMONG_OTHERS), size.cells() - 1) as usize);
            let own: u64 = (0..OWN_DIGITS)
                .map(|place| (!draws.word(DIGITS + place) >> bit & 1) << place)
                .sum();
            let number = own << SHARED_DIGITS | word >> (64 - SHARED_DIGITS);
            let pair =
                (other < size.cells()).then(|| [site, other].map(|own| storage.get(own, run)));
            let table = &self.tables[usize::from(self.habitat.get(site).copied().unwrap_or(0))];
            match self.event(table, storage.get(site, run), pair, number) {
                Some(Transition::Site { to, .. }) => storage.set(site, run, to),
                Some(Transition::Pair { to, .. }) => {
                    storage.set(site, run, to[0]);
                    storage.set(other, run, to[1]);
                }
                None => {}
            }
        }
    }

    fn event(
        &self,
        table: &EventTable,
        state: u8,
        pair: Option<[u8; 2]>,
        number: u64,
    ) -> Option<Transition> {
        let (mut lowest, mut highest) = (width(self.exchange, self.attempts), NUMBERS);
        if number < lowest {
            return pair.map(|[a, b]| Transition::Pair { from: [a, b], to: [b, a] });
        }
        let chosen = table.events.iter().find(|event| {
            match event.transition {
                Transition::Site { from, .. } if from == state => {
                    lowest += width(event.rate, self.attempts)
                }
                Transition::Pair { from, .. } if Some(from) == pair => {
                    highest -= width(event.rate, self.attempts)
                }
                _ => {}
            }
            !(lowest..highest).contains(&number)
        });
        chosen.map(|event| event.transition)
    }
}
