//! The fast kernels against the reference, on generated worlds.

use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

/// Numbers from `least` to `most`, spread evenly in their logarithm.
fn between(least: f64, most: f64) -> impl Strategy<Value = f64> {
    (least.ln()..most.ln()).prop_map(f64::exp)
}

fn rule() -> impl Strategy<Value = BotRule> {
    let side = || prop_oneof![4 => between(0.5, 600.0), 1 => between(1e3, 1e11)];
    let speed = prop_oneof![1 => Just(0.0), 6 => between(0.1, 3.0), 2 => between(3.0, 2000.0)];
    let range = prop_oneof![4 => between(0.2, 4.0), 1 => between(4.0, 2000.0)];
    (side(), side(), speed, range, 0.0..360.0, 0..2usize, 0..2usize).prop_map(
        |(width, height, speed, range, turn, boundary, encounter)| BotRule {
            extent: Extent { width, height },
            boundary: BOUNDARIES[boundary],
            encounter: ENCOUNTERS[encounter],
            speed,
            range,
            turn,
        },
    )
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_kernel_equals_the_reference(
        rule in rule(),
        seed: u64,
        counts in [1..250u64, 0..250, 0..250],
        crowd in between(5.0, 500.0),
        planned in prop_oneof![Just(1u64), Just(2_000_000)],
    ) {
        // In a vast world the bots crowd around the corners, or they would never meet.
        let crowded = |position: f64, side: f64| {
            let offset = (position / side - 0.5) * crowd.min(side);
            if offset < 0.0 { side + offset } else { offset }
        };
        let scenario = Bots::new(rule, counts, Pattern::Random, Kernel::Reference).unwrap();
        let start: Vec<Bot> = (scenario.scatter(seed, 0))
            .map(|bot| Bot { x: crowded(bot.x, rule.extent.width), y: crowded(bot.y, rule.extent.height), ..bot })
            .collect();
        let mut ends = Kernel::available().map(|kernel| played(rule, kernel, planned, &start, 3, &Comm::single()));
        let reference = ends.next().unwrap();
        prop_assert!(reference.iter().all(|bot| (0.0..=rule.extent.width).contains(&bot.x)));
        prop_assert!(reference.iter().all(|bot| (0.0..=rule.extent.height).contains(&bot.y)));
        prop_assert!(ends.all(|end| end == reference));
    }
}
