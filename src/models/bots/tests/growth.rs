//! The search's work, counted in distances, as a world of one size fills with bots.

use super::*;
use crate::particles::metric::DISTANCES;
use crate::testing::assert_passes_on_ranks;

/// Changes one bot of a random start in a world with sides of 1000.
type Arrangement = fn(Bot) -> Bot;

const ARRANGEMENTS: [(&str, Arrangement); 6] = [
    ("mixed", |bot| bot),
    ("stripes", |bot| Bot { species: 1 + (bot.x / 334.0) as u8, ..bot }),
    ("slanted stripes", |bot| Bot { species: 1 + ((bot.x + bot.y) / 400.0) as u8 % 3, ..bot }),
    ("rare paper", |bot| Bot {
        species: if bot.id < 30 { 2 } else { 1 + bot.id as u8 % 2 * 2 },
        ..bot
    }),
    ("a huddle", |bot| Bot { x: bot.x / 1000.0, y: bot.y / 1000.0, ..bot }),
    ("three spots", |bot| Bot { x: 75.0 * f64::from(bot.species), y: 5.0, ..bot }),
];

fn start(rule: BotRule, each: u64, arrange: Arrangement) -> Vec<Bot> {
    let scenario = Bots::new(rule, [each; 3], Pattern::Random, Kernel::Reference).unwrap();
    let batches = 0..scenario.total().div_ceil(START_BATCH);
    batches.flat_map(|batch| scenario.scatter(1, batch)).map(arrange).collect()
}

fn cases() -> impl Iterator<Item = (BotRule, (&'static str, Arrangement))> {
    let variants = ENCOUNTERS
        .into_iter()
        .flat_map(|encounter| BOUNDARIES.map(|boundary| (encounter, boundary)));
    let rules = variants.flat_map(|(encounter, boundary)| {
        let still = BotRule { encounter, boundary, speed: 0.0, ..square(1000.0) };
        [100.0, 400.0].map(|range| BotRule { range, ..still })
    });
    rules.flat_map(|rule| ARRANGEMENTS.map(|arrangement| (rule, arrangement)))
}

#[test]
fn a_crowd_costs_each_bot_a_bounded_number_of_distances() {
    assert_passes_on_ranks(&[1, 3], |comm| {
        for (rule, (name, arrange)) in cases() {
            let start = start(rule, 4000, arrange);
            DISTANCES.set(0);
            played(rule, Kernel::named("auto").unwrap(), 12_000, &start, 1, comm);
            // The cell lists alone would take up to 8,000 distances for each bot.
            let each = DISTANCES.get() / start.len();
            assert!(each < 250, "{name}: {each} for each bot with {rule:?}");
        }
    });
}

#[test]
fn a_crowd_converts_as_in_the_reference() {
    assert_passes_on_ranks(&[1, 3], |comm| {
        for (rule, (name, arrange)) in cases() {
            // On whole coordinates, many bots tie and many are exactly at the range.
            let round = |coordinate: f64| (coordinate / 20.0).round() * 20.0;
            let exact = start(rule, 400, arrange);
            let tied = exact.iter().map(|&bot| Bot { x: round(bot.x), y: round(bot.y), ..bot });
            for start in [tied.collect(), exact] {
                let [reference, fast] = ["reference", "auto"]
                    .map(|kernel| played(rule, Kernel::named(kernel).unwrap(), 1, &start, 2, comm));
                assert!(reference == fast, "{name} with {rule:?}");
            }
        }
    });
}
