//! Rates that read the cells: every fast path against the walk over their trees, and tiny worlds
//! against a master equation whose rates are written out in Rust.

use proptest::strategy::ValueTree;

use super::master_equation::{Law, assert_has_law, picks, uniformised};
use super::*;
use crate::testing::{assert_passes_on_ranks, process_of_rules, random_rules, seeded};
use Boundary::{Periodic, Walls};
use Update::{Random, Synchronous};

const DILEMMA: [&str; 4] = [
    "A B -> B B @ adopt",
    "B A -> A A @ adopt",
    "adopt := 1 / (1 + exp((payoff - other(payoff)) / 0.7))",
    "payoff := is(A) * (n(A) + 1) + is(B) * 1.4 * n(A)",
];
const GOODS: [&str; 5] = [
    DILEMMA[0],
    DILEMMA[1],
    DILEMMA[2],
    "payoff := pot + sum(pot) - 5 * is(A)",
    "pot := 4.5 * (n(A) + is(A)) / 5",
];
const DEATH_BIRTH: [&str; 3] = [
    "A -> B @ 1 - sum(f * is(A)) / sum(f)",
    "B -> A @ sum(f * is(A)) / sum(f)",
    "f := (1 - is(0)) * exp(0.8 * n(A) / n(*) - 0.3 * is(A))",
];

fn case(
    schedule: Schedule,
    lines: &[impl AsRef<str>],
    geometry: Geometry,
    exchange: f64,
    update: Update,
) -> Case {
    Case::new(schedule, process_of_rules(lines, geometry, exchange, update).unwrap(), geometry)
}

/// Rules, and a geometry of one of these `sizes`. The reference is slow where rates reach far, so
/// those get few neighbours and the first of the sizes.
fn any_model(
    sizes: &'static [(usize, usize)],
    update: Update,
) -> impl Strategy<Value = (Vec<String>, Geometry)> {
    let more =
        prop::sample::select(vec![&[][..], &[], &[], &["k"], &["floor(2*t)"], &["share(A)"]]);
    let reach = prop::sample::select(vec![0, 1, 1, 1, 2, 2, 2, 3, 4]);
    (reach, more).prop_flat_map(move |(reach, more)| {
        let neighbours = prop::sample::select(&NEIGHBOURS[..if reach > 2 { 2 } else { 4 }]);
        let size = prop::sample::select(&sizes[..if reach > 2 { 3 } else { sizes.len() }]);
        let world = (size, prop::sample::select(&BOUNDARIES[..]), neighbours);
        let world = world.prop_map(|((width, height), boundary, neighbours)| {
            let height = if neighbours == Neighbours::All { height.min(9) } else { height };
            geometry(width, height, boundary, neighbours)
        });
        (random_rules(reach, more, update), world)
    })
}

/// One block that is smaller than the reach, blocks that meet themselves around a torus, and blocks
/// with ragged edges in both directions.
const SIZES: [(usize, usize); 7] =
    [(2, 3), (13, 170), (520, 11), (17, 9), (3, 300), (70, 40), (385, 161)];

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn the_exact_kernels_give_the_bits_of_the_walk(
        seed: u64,
        (rules, geometry) in any_model(&SIZES, Random),
        exchange in prop::sample::select(vec![0.0, 0.0, 0.2]),
    ) {
        case(Schedule::Exact, &rules, geometry, exchange, Random).assert_kernels_agree(seed, 1);
    }

    #[test]
    fn the_synchronous_kernels_give_the_bits_of_the_walk(
        seed: u64,
        (rules, geometry) in any_model(&SIZES[..6], Synchronous),
    ) {
        case(Schedule::Exact, &rules, geometry, 0.0, Synchronous).assert_kernels_agree(seed, 2);
    }

    #[test]
    fn each_run_of_a_group_has_the_bits_of_the_walk(
        seed in 0..u64::MAX / 2,
        (rules, geometry) in any_model(&[(3, 3), (5, 4), (13, 12), (31, 7)], Random),
        exchange in prop::sample::select(vec![0.0, 0.0, 0.2]),
        has_common_start: bool,
    ) {
        let mut case = case(Schedule::Ensemble, &rules, geometry, exchange, Random);
        case.system.has_common_start = has_common_start;
        assert_group_agrees(&case, seed);
    }
}

/// Checks one run of a whole group, and its replay alone, against the reference.
pub fn assert_group_agrees(case: &Case, seed: u64) {
    case.assert_kernels_agree(seed, 2);
    let expected = case.with_kernel(Kernel::Reference).simulated(seed, &case.random_start(seed), 2);
    let (run, mut cells) = ((seed % GROUP) as usize, vec![0; expected.len()]);
    for kernel in Kernel::available().skip(1) {
        let mut group = case.with_kernel(kernel).system.empty_runs(seed - run as u64, GROUP);
        let runs = [1, 17, 18, 40, 63, run];
        group.keep(runs.iter().fold(0, |set, run| set | 1 << run));
        group.place_habitat(case.whole(), states_of(&case.habitat()));
        for placed in runs {
            group.place(
                placed,
                case.whole(),
                states_of(&case.random_start(seed - run as u64 + placed as u64)),
            );
        }
        (1..=2).for_each(|generation| assert!(group.advance_unless(generation, &mut || false)));
        group.read_run(run, 0, &mut cells);
        assert!(expected.iter().eq(&cells));
    }
}

#[test]
fn the_usual_games_get_tables_for_vectors_and_a_clock_of_one_half() {
    for (lines, boundary) in
        [(&DILEMMA[..], Periodic), (&DILEMMA, Walls), (&GOODS, Periodic), (&GOODS, Walls)]
    {
        let case = case(
            Schedule::Ensemble,
            lines,
            geometry(12, 11, boundary, Neighbours::Four),
            0.0,
            Random,
        );
        let plan = case.system.process.reactions.plan().unwrap();
        assert!(plan.byte_levels.is_some() && !plan.may_fail && (plan.rate - 0.5).abs() < 1e-12);
        assert_group_agrees(&case, 70);
    }
}

/// These leave no choice, so their new cells come straight from a table: one of bytes, and one of words.
#[test]
fn certain_synchronous_rules_give_the_bits_of_the_walk_on_any_ranks() {
    let life = ["A -> 0 @ (n(A) < 2) + (n(A) > 3)", "0 -> A @ n(A) == 3"];
    let best = [
        "A -> B @ most(is(B) * 1.9 * n(A)) > most(is(A) * (n(A) + 1))",
        "* -> A @ is(0) * (k < 1)",
    ];
    for (lines, boundary) in [(&life, Periodic), (&life, Walls), (&best, Periodic), (&best, Walls)]
    {
        let case = case(
            Schedule::Exact,
            lines,
            geometry(581, 200, boundary, Neighbours::Eight),
            0.0,
            Synchronous,
        );
        case.assert_kernels_agree(1, 1);
        assert_passes_on_ranks(&[4], |world| {
            case.assert_tiles_match_the_whole(3, world);
        });
    }
}

#[test]
fn tiles_simulate_any_rules_like_the_whole() {
    let mut runner = proptest::test_runner::TestRunner::new(seeded(1));
    let worlds = [(641, 260, Periodic), (520, 300, Walls), (6, 600, Periodic), (1100, 3, Periodic)];
    let worlds = worlds.into_iter().flat_map(|world| (0..=4).map(move |reach| (world, reach)));
    let cases = Vec::from_iter(worlds.enumerate().flat_map(
        |(number, ((width, height, boundary), reach))| {
            let neighbours =
                NEIGHBOURS[if reach > 2 { usize::from(width * height < 9999) } else { number % 3 }];
            [(Random, 0.3), (Synchronous, 0.0)].map(|(update, exchange)| {
                let more = if update == Synchronous { &["k", "share(B)"][..] } else { &["k"] };
                let rules =
                    random_rules(reach, more, update).new_tree(&mut runner).unwrap().current();
                case(
                    Schedule::Exact,
                    &rules,
                    geometry(width, height, boundary, neighbours),
                    exchange,
                    update,
                )
            })
        },
    ));
    assert_passes_on_ranks(&[4], |world| {
        for case in &cases {
            case.assert_tiles_match_the_whole(1, world);
        }
    });
}

/// A world and its neighbours, for rates that are written out by hand.
struct Plain<'a> {
    cells: &'a [u8],
    around: &'a [Vec<usize>],
    sites: f64,
}

impl Plain<'_> {
    fn is(&self, site: usize, state: u8) -> f64 {
        f64::from(self.cells[site] == state)
    }

    fn sum(&self, site: usize, value: impl Fn(usize) -> f64) -> f64 {
        self.around[site].iter().map(|&neighbour| value(neighbour)).sum()
    }

    fn n(&self, site: usize, state: u8) -> f64 {
        self.sum(site, |neighbour| self.is(neighbour, state))
    }

    /// The rate at which a `site` of A or B copies an `other` of the two, by Fermi's rule.
    fn adoption(&self, [site, other]: [usize; 2], payoff: impl Fn(usize) -> f64) -> f64 {
        f64::from(self.cells[site] + self.cells[other] == 3)
            / (1.0 + f64::exp((payoff(site) - payoff(other)) / 0.7))
    }
}

/// The rate at which a site turns from A to B or back, when it picks a neighbour or a wall.
type FlipRate = fn(&Plain, usize, Option<usize>) -> f64;

const BY_HAND: [(&[&str], FlipRate); 4] = [
    (&DILEMMA, |world, site, other| {
        let payoff =
            |at| world.is(at, 1) * (world.n(at, 1) + 1.0) + world.is(at, 2) * 1.4 * world.n(at, 1);
        other.map_or(0.0, |other| world.adoption([site, other], payoff))
    }),
    (&GOODS, |world, site, other| {
        let pot = |at| 0.9 * (world.n(at, 1) + world.is(at, 1));
        let payoff = |at| pot(at) + world.sum(at, pot) - 5.0 * world.is(at, 1);
        other.map_or(0.0, |other| world.adoption([site, other], payoff))
    }),
    (&DEATH_BIRTH, |world, site, _| {
        let exponent = |at: usize| {
            0.8 * world.n(at, 1) / world.around[at].len() as f64 - 0.3 * world.is(at, 1)
        };
        let fitness = |at| (1.0 - world.is(at, 0)) * f64::exp(exponent(at));
        let rivals = world.sum(site, |at| fitness(at) * world.is(at, 3 - world.cells[site]));
        rivals / world.sum(site, fitness)
    }),
    (&["A -> B @ share(B) * (most(n(B)) > 1)", "B -> A @ share(A)^2"], |world, site, _| {
        let share = |state| (0..9).map(|at| world.is(at, state)).sum::<f64>() / world.sites;
        let is_crowded = world.around[site].iter().any(|&at| world.n(at, 2) > 1.0);
        if world.cells[site] == 1 { share(2) * f64::from(is_crowded) } else { share(1).powi(2) }
    }),
];

#[test]
fn tiny_worlds_follow_the_master_equation() {
    let lattices = [
        geometry(3, 3, Periodic, Neighbours::Four),
        geometry(3, 3, Walls, Neighbours::Four),
        geometry(3, 3, Walls, Neighbours::Eight),
        geometry(3, 3, Periodic, Neighbours::All),
        with_gaps(geometry(3, 3, Walls, Neighbours::Six)),
    ];
    let graph = super::worlds::irregular_graph();
    let on_graph = (Geometry::of_graph(9, graph.degrees), Some(&graph));
    let worlds = lattices.map(|geometry| (geometry, None)).into_iter().chain([on_graph]);
    for ((lines, rate), (geometry, graph)) in
        BY_HAND.into_iter().flat_map(|game| worlds.clone().map(move |world| (game, world)))
    {
        let case = |schedule, update| case(schedule, lines, geometry, 0.0, update).on(graph);
        let start = geometry.lattice.size.view(&[1, 2, 1, 1, 0, 2, 2, 1, 2]).to_owned();
        let start = case(Schedule::Exact, Random).fill_gaps(start, EMPTY);
        let picks = Vec::from_iter((0..9).map(|site| picks(geometry, graph, site)));
        let around =
            Vec::from_iter(picks.iter().map(|all| all.iter().flatten().copied().collect()));
        // The chance that a site flips in one attempt of its own.
        let chance = |cells: &[u8], site: usize| {
            let rates = picks[site].iter().map(|&other| {
                rate(&Plain { cells, around: &around, sites: geometry.sites() as f64 }, site, other)
            });
            if cells[site] == 0 { 0.0 } else { rates.sum::<f64>() / picks[site].len() as f64 }
        };
        // The law after a `site` has flipped with a chance that depends on the cells.
        let add_flips =
            |law: &Law, next: &mut Law, site: usize, weight: f64, chance: &dyn Fn(&[u8]) -> f64| {
                for (cells, probability) in law {
                    let (mut flipped, chance) = (cells.clone(), chance(cells));
                    flipped[site] = (3 - flipped[site]) % 3;
                    *next.entry(flipped).or_default() += weight * probability * chance;
                    *next.entry(cells.clone()).or_default() +=
                        weight * probability * (1.0 - chance);
                }
            };
        let in_time = uniformised(&start, 1.0, |law| {
            let mut next = Law::new();
            (0..9).for_each(|site| {
                add_flips(law, &mut next, site, 1.0 / 9.0, &|cells| chance(cells, site))
            });
            next
        });
        for schedule in [Schedule::Exact, Schedule::Ensemble, Schedule::Gillespie] {
            assert_has_law(&case(schedule, Random), &start, in_time.clone(), 6000);
        }
        let first = Vec::from_iter(start.iter().copied());
        let at_once = (0..9).fold(Law::from([(first.clone(), 1.0)]), |law, site| {
            let mut next = Law::new();
            add_flips(&law, &mut next, site, 1.0, &|_| chance(&first, site));
            next
        });
        assert_has_law(&case(Schedule::Exact, Synchronous), &start, at_once, 6000);
    }
}

#[test]
fn a_world_is_absorbed_when_the_states_that_are_left_give_no_rate() {
    let is_absorbed = |lines: &[&str], boundary, counts: &[u64]| {
        let process =
            process_of_rules(lines, geometry(4, 4, boundary, Neighbours::Four), 0.0, Random)
                .unwrap();
        let conditions = process.neighbourhood_rules().map(|rules| Arc::clone(rules) as _);
        Transitions::new(16, process.reactions.transitions())
            .with_conditions(conditions)
            .is_absorbed(counts)
    };
    for boundary in BOUNDARIES {
        let voter = ["A -> B @ 1 - n(A) / n(*)", "B -> A @ share(A)"];
        let with_time = ["A -> B @ n(B) * t", "B -> A @ (1 - share(B)) * (2 + sin(t))"];
        for lines in [&DEATH_BIRTH[..], &GOODS, &voter, &with_time] {
            assert!(
                is_absorbed(lines, boundary, &[16, 0]) && is_absorbed(lines, boundary, &[0, 16]),
                "{lines:?}"
            );
            assert!(!is_absorbed(lines, boundary, &[15, 1]));
        }
        assert!(!is_absorbed(&["A -> B @ 1 / (1 + exp(9 * n(A)))"], boundary, &[16, 0]));
        assert!(!is_absorbed(&voter, boundary, &[15, 0]));
        assert!(!is_absorbed(&["A -> B @ (n(A) - 4)^(2 * n(B) + 2) / 1e6"], boundary, &[8, 8]));
        assert!(is_absorbed(&["0 -> A @ n(A) == 3", "A -> 0 @ n(A) != 2"], boundary, &[0]));
    }
    assert!(is_absorbed(&["A -> 0 @ n(A) < 4"], Periodic, &[16]));
    assert!(!is_absorbed(&["A -> 0 @ n(A) < 4"], Walls, &[16]));
}

#[test]
fn the_bound_knows_the_neighbour_of_the_last_of_fifteen_species() {
    let mut lines = Vec::from_iter((1..=15).map(|number| format!("S{number} -> 0 @ 0")));
    lines.push("S15 S1 -> S1 S1 @ 5 * other(is(S1)) * share(S1)".to_owned());
    let case =
        case(Schedule::Exact, &lines, geometry(9, 9, Periodic, Neighbours::Four), 0.0, Random);
    assert_eq!(case.system.process.reactions.plan().unwrap().rate, 5.0);
}

#[test]
fn quotients_that_have_no_table_get_tight_bounds() {
    let fitness = "f := (1 - is(0)) * exp(3 * n(A) / n(*) - n(B) / 7) / 5";
    for (rate, bound) in [
        ("sum(f * is(A)) / sum(f)", 1.0),
        ("3 * k * sum(is(A) * f) / (2 * sum(f))", 3.0),
        ("f / (f + sum(f))", 1.0),
        ("4 * other(f) / sum(f)", 4.0),
        ("most(f * is(B)) / most(f)", 1.0),
        ("2 * f / other(sum(f))", 2.0),
        ("share(A) / (share(A) + share(B))", 1.0),
        ("share(B) * n(A) / (n(A) + n(B))", 1.0),
        ("share(B) * n(B) / (n(A) + n(0) + 2 * n(B))", 0.5),
        ("1 / (1 + exp((f - sum(f)) / 0.001))", 1.0),
    ] {
        let lines = [&format!("A B -> B B @ {rate}"), "B -> A @ 0 * f * share(A)", fitness];
        for (boundary, neighbours) in [(Walls, Neighbours::Eight), (Periodic, Neighbours::All)] {
            let process =
                process_of_rules(&lines, geometry(5, 5, boundary, neighbours), 0.0, Random);
            let found = process.unwrap().reactions.plan().unwrap().rate;
            assert!(found <= bound * (1.0 + 1e-12), "{rate}: {found}");
        }
    }
}

/// A plan without the sample of neighbourhoods that would find its invalid rate ahead of the step.
#[derive(Debug)]
struct Unchecked(Arc<neighbourhood::Plan>);

impl Reactions for Unchecked {
    fn tables(&self) -> Vec<EventTable> {
        vec![EventTable::new(self.0.rules.states(), [])]
    }

    fn transitions(&self) -> Vec<Transition> {
        Vec::new()
    }

    fn plan(&self) -> Option<&Arc<neighbourhood::Plan>> {
        Some(&self.0)
    }
}

#[test]
fn a_step_that_meets_an_invalid_rate_is_undone_on_all_ranks() {
    let world = geometry(520, 170, Periodic, Neighbours::Four);
    let mut start = Array2::from_elem((170, 520), 0);
    start.slice_mut(s![150..160, 400..410]).fill(1);
    start.slice_mut(s![153..157;3, 403..407;3]).fill(2);
    for (schedule, update) in
        [(Schedule::Exact, Random), (Schedule::Ensemble, Random), (Schedule::Exact, Synchronous)]
    {
        let lines = [
            "0 -> B @ 0.3",
            "A -> 0 @ 0.01 * (1 - 2 * (sum(n(B)) == 12) * (n(B) == 4) * (t >= 1))",
        ];
        let mut case = case(schedule, &lines, world, 0.0, update);
        case.system.process.reactions =
            Arc::new(Unchecked(Arc::clone(case.system.process.reactions.plan().unwrap())));
        assert_passes_on_ranks(&[1, 4], |world| {
            let ranks =
                schedule.solver_of(&case.system.process).ranks_used(&case.system, world.size());
            let Some(comm) = world.first_ranks(ranks) else { return };
            let mut model = case.placed(1, &start, &comm);
            let failing = (1..999).find(|&step| {
                let before = cells_of(&*model);
                let is_whole = model.advance_unless(step, &mut || false);
                assert_eq!(is_whole, model.fault().is_none());
                assert!(is_whole || cells_of(&*model) == before);
                !is_whole
            });
            let message = model.fault().expect("it fails").to_string();
            let phrases = ["rule 2", "negative (-0.01)", "in state A with n(B) = 4, sum(...) = 12"];
            assert!(
                failing > Some(1) && phrases.iter().all(|phrase| message.contains(phrase)),
                "{message}"
            );
        });
    }
}
