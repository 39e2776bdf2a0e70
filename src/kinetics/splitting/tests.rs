//! The parts of the schedule whose laws can be worked out exactly, and its generator.

use std::collections::HashMap;
use std::io::Write;
use std::process::{Command, Stdio};

use proptest::prelude::*;

use super::bond::Bond;
use super::draws::{ORIENTATION, OUTCOME_DIGITS, SWAP};
use super::exchange;
use super::order::{PassOrder, ReactionLoad};
use super::outcomes::PairOutcomes;
use super::pass::{MOST_TICKS, Pairing, Pass, word_address};
use super::scheme::Scheme;
use crate::kinetics::Transition;
use crate::kinetics::epochs::Epoch;
use crate::kinetics::events::{Event, EventTable, mirrored};
use crate::kinetics::tests::random_tables;
use crate::random::{Purpose, Stream};
use crate::simd::MAX_LANES;
use crate::simd::mix::PlaceDraws;
use crate::testing::seeded;

/// The second moments xx, yy and xy of a lone individual's displacement after two generations.
fn second_moments(order: &PassOrder) -> [f64; 3] {
    // For each parity of its place: the probability, and the means of x and y over that event.
    let (mut cases, mut moments) = ([[[0.25, 0.0, 0.0]; 2]; 2], [0.0; 3]);
    let mut apply = |Pass { pairing: Pairing { parity, dx, dy }, swap, .. }| {
        let chance: f64 = (0..swap.digits())
            .map(|place| (swap.digit(place) & 1) as f64 / 2f64.powi(place as i32 + 1))
            .sum();
        let before = std::mem::take(&mut cases);
        for (x, y) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let sign = if [y, x][dx] == parity { 1.0 } else { -1.0 };
            let ([mass, at_x, at_y], to_x, to_y) =
                (before[x][y], sign * dx as f64, sign * dy as f64);
            let gains = [
                to_x * (2.0 * at_x + mass * to_x),
                to_y * (2.0 * at_y + mass * to_y),
                to_x * at_y + to_y * at_x + mass * to_x * to_y,
            ];
            for (index, moved) in
                [mass, at_x + mass * to_x, at_y + mass * to_y].into_iter().enumerate()
            {
                moments[index] += chance * gains[index];
                cases[x][y][index] += (1.0 - chance) * before[x][y][index];
                cases[x ^ dx][y ^ dy.unsigned_abs()][index] += chance * moved;
            }
        }
        true
    };
    (1..=2).for_each(|generation| order.for_each(generation, &mut apply));
    moments
}

fn any_order() -> impl Strategy<Value = (ReactionLoad, f64, usize, u64)> {
    let rate =
        || prop_oneof![Just(0.0), 1e-6..0.1, 0.1..5.0, (1..70).prop_map(f64::from), 5.0..300.0];
    (
        rate().prop_map(|events| ReactionLoad {
            cycles: 6.0 * events,
            events,
            has_site_events: events < 0.01,
        }),
        rate(),
        prop::sample::select(vec![2, 4, 8]),
        1..4u64,
    )
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn diffusion_is_exact_at_any_rate((load, exchange, neighbours, accuracy) in any_order()) {
        let [xx, yy, xy] = second_moments(&PassOrder::new(load, exchange, neighbours, accuracy));
        let [across, down] = [[2.0, 0.0], [1.0, 1.0], [1.5, 1.5]][neighbours / 4].map(|factor| 2.0 * exchange * factor);
        for error in [xx - across, yy - down, xy] {
            prop_assert!(error.abs() <= 1e-9 * across, "{:?} for {across}", [xx, yy, xy]);
        }
    }

    #[test]
    fn every_bond_reacts_for_one_generation((load, exchange, neighbours, accuracy) in any_order()) {
        let (order, mut times) = (PassOrder::new(load, exchange, neighbours, accuracy), HashMap::new());
        order.for_each(1, &mut |Pass { pairing: Pairing { parity, dx, dy }, ticks, .. }| {
            assert!(ticks <= MOST_TICKS);
            *times.entry((parity, dx, dy)).or_insert(0) += ticks as u64;
            true
        });
        prop_assert_eq!(Vec::from_iter(times.into_values()), vec![order.ticks(); neighbours]);
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    /// Counts the units and bisects the words that give each outcome, for both ways of turning.
    #[test]
    fn the_table_gives_every_outcome_its_exact_chance(tables in random_tables(2..=4, 1..3usize), events in 0.02..0.334) {
        let (bond, time) = (Bond::new(&tables[0], &tables[tables.len() - 1]), events / ReactionLoad::of(&tables, 4).events.max(1e-3));
        let (outcomes, units) = (PairOutcomes::new(&bond, time), 1u32 << OUTCOME_DIGITS);
        for from in tables[0].pairs() {
            let mut chances = HashMap::new();
            for is_turned in [false, outcomes.turns] {
                let turn = |pair| if is_turned { mirrored(pair) } else { pair };
                let mut add = |to, units_held: f64| *chances.entry(turn(to)).or_insert(0.0) += units_held / f64::from(2 * units);
                (outcomes.shared..units).for_each(|unit| add(outcomes.common(turn(from), unit), 1.0));
                let mut start = Some(0);
                while let Some(first) = start {
                    let to = outcomes.rare(turn(from), first);
                    let step = |last: u64, bit: u32| last.checked_add(1 << bit).filter(|&word| outcomes.rare(turn(from), word) == to).unwrap_or(last);
                    let last = (0..64).rev().fold(first, step);
                    add(to, f64::from(outcomes.shared) * (last - first) as f64 / 2f64.powi(64));
                    start = last.checked_add(1);
                }
            }
            chances.remove(&from);
            for (to, chance) in bond.propagate(from, time) {
                *chances.entry(to).or_insert(0.0) -= chance;
            }
            prop_assert!(chances.values().all(|error| error.abs() < 1e-13), "{from:?}: {chances:?}");
        }
    }
}

/// Writes the draws of a lattice 1024 wide and 64 high, in the order of the widest kernel, to the
/// program that `RPS_TEST_BATTERY` names.
#[test]
#[ignore = "needs TestU01: make test-generator"]
fn the_draws_pass_a_standard_battery() {
    let command = std::env::var("RPS_TEST_BATTERY").expect("make test-generator sets it");
    let mut battery =
        Command::new("sh").args(["-c", &command]).stdin(Stdio::piped()).spawn().unwrap();
    let mut input = battery.stdin.take().unwrap();
    let birth = Event { transition: Transition::Pair { from: [1, 0], to: [1, 1] }, rate: 1.0 };
    let scheme =
        Scheme::new(&Epoch { tables: vec![EventTable::new(2, [birth])], exchange: 1.0 }, 4, 1);
    let places = (0..256).map(|word| word_address(word % 8 * 128, word / 8 * 2));
    let places = Vec::from_iter(places);
    for generation in 1.. {
        let mut words = Vec::new();
        let mut draws = Stream::new(1, Purpose::EcologySalts, generation).draws();
        scheme.for_each_pass(&mut draws, generation, &mut |pass| {
            let swaps = SWAP..SWAP + pass.swap.digits().min(exchange::USUAL_DIGITS);
            for salt in pass.salts {
                for numbers in [swaps.clone(), ORIENTATION..ORIENTATION + 1 + OUTCOME_DIGITS] {
                    for vector in places.as_chunks::<MAX_LANES>().0 {
                        let draws = vector.map(|place| PlaceDraws::new(place, salt));
                        numbers
                            .clone()
                            .for_each(|number| words.extend(draws.map(|draws| draws.word(number))));
                    }
                }
            }
            true
        });
        if input.write_all(bytemuck::cast_slice(&words)).is_err() {
            break;
        }
    }
    assert!(battery.wait().unwrap().success());
}
