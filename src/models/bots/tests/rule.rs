//! Each line of the rule, on bots placed by hand where ranks and boundaries meet.

use super::*;
use crate::testing::{assert_frequencies, assert_passes_on_ranks};

const ROCK: u8 = 1;
const PAPER: u8 = 2;
const SCISSORS: u8 = 3;

/// The side of the world. On 2, 3, 4, 7 and 64 ranks, their rectangles meet at whole numbers.
const SIDE: f64 = 840.0;

/// A bot's x, y and species, and the species that it becomes with a range of 5 in four variants:
/// `any` between walls, `any` on a torus, `closest` between walls, and `closest` on a torus.
type Case = (f64, f64, u8, [u8; 4]);

#[rustfmt::skip]
const SCENE: &[Case] = &[
    // Two rivals on one spot, where four ranks meet.
    (420.0, 420.0, ROCK, [PAPER; 4]), (420.0, 420.0, PAPER, [PAPER; 4]),
    // At exactly the range from the edges of ranks, in both directions.
    (105.0, 210.0, PAPER, [SCISSORS; 4]), (102.0, 206.0, SCISSORS, [SCISSORS; 4]),
    (280.0, 280.0, ROCK, [ROCK; 4]), (275.0, 280.0, SCISSORS, [ROCK; 4]), (280.0, 275.0, SCISSORS, [ROCK; 4]),
    (120.0, 120.0, ROCK, [PAPER; 4]), (125.0, 120.0, PAPER, [PAPER; 4]), (120.0, 115.0, PAPER, [PAPER; 4]),
    // A hair out of range.
    (420.0, 50.0, ROCK, [ROCK; 4]), (425.0f64.next_up(), 50.0, PAPER, [PAPER; 4]),
    // At exactly the range across the torus's corner.
    (839.0, 838.0, ROCK, [ROCK, PAPER, ROCK, PAPER]), (2.0, 2.0, PAPER, [PAPER; 4]),
    // On the walls.
    (0.0, 600.0, ROCK, [PAPER; 4]), (0.0, 605.0, PAPER, [PAPER; 4]),
    (SIDE, 700.0, SCISSORS, [SCISSORS, ROCK, SCISSORS, ROCK]), (5.0, 700.0, ROCK, [ROCK; 4]),
    (630.0, SIDE, ROCK, [PAPER; 4]), (630.0, 835.0, PAPER, [PAPER; 4]),
    // All at once: the paper converts the rock although it is itself converted.
    (556.0, 560.0, ROCK, [PAPER; 4]), (560.0, 560.0, PAPER, [SCISSORS; 4]), (563.0, 560.0, SCISSORS, [SCISSORS; 4]),
    // Closer prey shields the paper, and its own species does not count.
    (210.0, 735.0, PAPER, [SCISSORS, SCISSORS, PAPER, PAPER]), (208.0, 735.0, ROCK, [PAPER; 4]),
    (214.0, 735.0, SCISSORS, [SCISSORS; 4]), (215.0, 735.0, SCISSORS, [SCISSORS; 4]),
    // Ties go to the lower id: first the prey's, then the predator's.
    (735.0, 315.0, PAPER, [SCISSORS, SCISSORS, PAPER, PAPER]), (739.0, 315.0, ROCK, [PAPER; 4]), (731.0, 315.0, SCISSORS, [SCISSORS; 4]),
    (735.0, 525.0, PAPER, [SCISSORS; 4]), (739.0, 525.0, SCISSORS, [SCISSORS; 4]), (731.0, 525.0, ROCK, [PAPER; 4]),
];

#[test]
fn encounters_on_edges_corners_and_walls_are_the_same_on_any_ranks() {
    assert_passes_on_ranks(&[1, 2, 3, 4, 7, 64], |comm| {
        let bot =
            |(id, &(x, y, species, _)): (u32, &Case)| Bot { id, x, y, heading: id << 29, species };
        let start: Vec<Bot> = (0..).zip(SCENE).map(bot).collect();
        let variants =
            ENCOUNTERS.into_iter().flat_map(|e| BOUNDARIES.map(|boundary| (e, boundary)));
        for (variant, (encounter, boundary)) in variants.enumerate() {
            let still = BotRule { boundary, encounter, speed: 0.0, range: 5.0, ..square(SIDE) };
            let expected: Vec<u8> = SCENE.iter().map(|case| case.3[variant]).collect();
            // With no turn, bots run along the edges and land exactly on others.
            let moving = BotRule { speed: 35.0, turn: 0.0, ..still };
            let alone = played(moving, Kernel::Reference, 0, &start, 9, &Comm::single());
            for kernel in Kernel::available() {
                let end = played(still, kernel, 1 << 20, &start, 1, comm);
                let species = Vec::from_iter(end.iter().map(|bot| bot.species));
                assert_eq!(species, expected, "{still:?}");
                assert_eq!(played(moving, kernel, 1 << 20, &start, 9, comm), alone, "{moving:?}");
            }
        }
    });
}

#[test]
fn walls_reflect_and_a_torus_wraps_however_long_the_stride() {
    const RIGHT: u32 = 0;
    const DOWN: u32 = 1 << 30;
    const LEFT: u32 = 2 << 30;
    const UP: u32 = 3 << 30;
    for (start, speed, between_walls, on_a_torus) in [
        ((4.0, 5.0, DOWN), 2.0, (4.0, 7.0, DOWN), (4.0, 7.0, DOWN)),
        ((9.0, 5.0, RIGHT), 3.0, (8.0, 5.0, LEFT), (2.0, 5.0, RIGHT)),
        ((4.0, 1.0, UP), 3.0, (4.0, 2.0, DOWN), (4.0, 8.0, UP)),
        ((7.0, 5.0, RIGHT), 3.0, (10.0, 5.0, RIGHT), (0.0, 5.0, RIGHT)),
        ((0.0, 5.0, LEFT), 3.0, (3.0, 5.0, RIGHT), (7.0, 5.0, LEFT)),
        ((1.0, 5.0, RIGHT), 25.0, (6.0, 5.0, RIGHT), (6.0, 5.0, RIGHT)),
        ((1.0, 5.0, LEFT), 1013.0, (8.0, 5.0, LEFT), (8.0, 5.0, LEFT)),
        ((0.0, 5.0, LEFT), 0.0, (0.0, 5.0, LEFT), (0.0, 5.0, LEFT)),
    ] {
        let bot = |(x, y, heading)| [Bot { id: 0, x, y, heading, species: ROCK }];
        for (boundary, end) in BOUNDARIES.into_iter().zip([between_walls, on_a_torus]) {
            let rule = BotRule { boundary, speed, turn: 0.0, ..square(10.0) };
            for kernel in Kernel::available() {
                let moved = played(rule, kernel, 1, &bot(start), 1, &Comm::single());
                assert_eq!(moved, bot(end), "{rule:?}");
            }
        }
    }
}

#[test]
fn starts_are_uniform_and_turns_are_uniform_and_independent() {
    let (rule, comm) = (BotRule { speed: 0.0, ..square(1e4) }, Comm::single());
    let (counts, kernel) = ([9000, 20_000, 11_000], Kernel::named("auto").unwrap());
    let mut model = Bots::new(rule, counts, Pattern::Random, kernel).unwrap().start(1, &comm);
    let [start, first, second] = [0, 1, 2].map(|step| {
        if step > 0 {
            model.advance(step);
        }
        bots_of(&*model, &comm)
    });
    let species = [vec![1; 9000], vec![2; 20_000], vec![3; 11_000]].concat();
    assert!(start.iter().map(|bot| bot.species).eq(species));
    let turn = |from: &[Bot], to: &[Bot], id: usize| {
        let degrees =
            f64::from(to[id].heading.wrapping_sub(from[id].heading) as i32) * 360.0 / 2f64.powi(32);
        assert!(degrees.abs() <= 30.0);
        ((degrees + 30.0) / 15.0) as usize
    };
    let (mut places, mut turns) = ([0; 64], [0; 64]);
    for (id, bot) in start.iter().enumerate().step_by(2) {
        places[(bot.x / 2500.0) as usize * 16
            + (bot.y / 2500.0) as usize * 4
            + (bot.heading >> 30) as usize] += 1;
        turns[turn(&start, &first, id) * 16
            + turn(&start, &first, id + 1) * 4
            + turn(&first, &second, id)] += 1;
    }
    assert_frequencies(&places, &[1.0; 64]);
    assert_frequencies(&turns, &[1.0; 64]);
}
