//! Steps that are interrupted in the middle of their search.

use std::time::Duration;

use super::super::long_steps::LongSearches;
use super::*;
use crate::testing::assert_passes_on_ranks;

#[test]
fn a_step_that_is_left_at_any_poll_is_undone_on_all_ranks() {
    assert_passes_on_ranks(&[1, 3], |comm| {
        for (kernel, each) in [("auto", 1500), ("reference", 100)] {
            let kernel = Kernel::named(kernel).unwrap();
            let rule = BotRule { encounter: Encounter::Closest, range: 200.0, ..square(1000.0) };
            let scenario = Bots::new(rule, [each; 3], Pattern::Random, kernel).unwrap();
            // Of three ranks, one has most of the bots and one has none.
            let start: Vec<Bot> =
                scenario.scatter(1, 0).map(|bot| Bot { y: bot.y * 0.4, ..bot }).collect();
            let mut game = BotsModel::new(rule, 3 * each, 1, kernel, comm);
            game.place(Piece::Bots(if comm.is_root() { &start } else { &[] }));
            let mut undone = 0;
            loop {
                let mut polls = 0;
                let mut must_stop = || {
                    polls += 1;
                    polls > undone
                };
                if game.play_or_undo(1, Duration::ZERO, &mut must_stop) {
                    break;
                }
                assert_eq!(polls, undone + 1);
                assert!(bots_of(&game, comm) == start, "after {polls} polls");
                undone += 1;
            }
            assert!(undone >= 10, "only {undone} polls");
            assert!(bots_of(&game, comm) == played(rule, kernel, 1, &start, 1, comm));
        }
    });
}

#[test]
fn bots_are_copied_only_while_some_rank_has_a_slow_crowd() {
    assert_passes_on_ranks(&[1, 3], |comm| {
        let (mut searches, is_last) = (LongSearches::default(), comm.rank() + 1 == comm.size());
        let crowd = || (if is_last { 60.0 } else { 0.0 }, 0);
        assert!(searches.wants_copy(crowd, comm));
        for (seconds, bots, is_slow) in [(0.1, 1e3, false), (3.0, 1e8, false), (3.0, 1e6, true)] {
            searches.record(Duration::from_secs_f64(seconds), bots as usize);
            assert_eq!(searches.wants_copy(crowd, comm), is_slow);
        }
        assert!(searches.is_timed());
        assert!(!searches.wants_copy(|| (0.0, 0), comm) && !searches.is_timed());
        assert!(!LongSearches::default().wants_copy(|| (60.0, u64::MAX / 8), comm));
    });
}

#[test]
fn a_patch_is_crowded_by_a_long_range_or_by_more_than_its_share() {
    let domain = |rule: BotRule| Domain::new(rule.space(), 1_000_000, 0, 1);
    let is_crowded = |rule: BotRule, shares: usize| {
        domain(rule).is_crowded(shares * 1_000_000 / domain(rule).patches(), 1_000_000)
    };
    assert!(!is_crowded(square(5774.0), 1));
    assert!(!is_crowded(BotRule { speed: 1000.0, ..square(5774.0) }, 1));
    assert!(is_crowded(BotRule { range: 20.0, ..square(5774.0) }, 1));
    assert!(is_crowded(square(1e6), 10));
}
