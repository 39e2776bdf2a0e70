//! The schedules on cubic and triangular lattices, at a radius, with gaps and on graphs.

use proptest::strategy::ValueTree;

use super::master_equation::{assert_follows, slowed};
use super::neighbourhoods::assert_group_agrees;
use super::*;
use crate::geometry::{Adjacency, Graph, NodeLabels};
use crate::graphs::Generator;
use crate::testing::{assert_passes_on_ranks, process_of_rules, random_rules, seeded};

use Boundary::{Periodic, Walls};
use Neighbours::{Eight, Four, Six, TwentySix, Two};
use Schedule::{Ensemble, Exact, Gillespie};

type World = (Geometry, Option<Arc<Graph>>);

/// A hub, a triangle, a leaf, a separate pair and a node without neighbours.
pub fn irregular_graph() -> Arc<Graph> {
    let edges = vec![[0, 1], [0, 2], [0, 3], [0, 5], [1, 2], [3, 5], [5, 6], [7, 8]];
    Graph::new(NodeLabels::Indices(9), edges).into()
}

fn of_graph(graph: Arc<Graph>) -> World {
    (Geometry::of_graph(graph.nodes(), graph.degrees), Some(graph))
}

fn at_radius(radius: usize, geometry: Geometry) -> Geometry {
    Geometry { radius, ..geometry }
}

/// Each kind of lattice, at about this number of `sides` if it is flat and of `edges` if it is cubic.
fn lattices([width, height]: [usize; 2], edges: [usize; 3]) -> Vec<Geometry> {
    let kinds = BOUNDARIES.into_iter().flat_map(|boundary| {
        let flat = |neighbours| geometry(width, height, boundary, neighbours);
        let wide = [(2, Four), (2, Six), (3, Two), (2, Eight)]
            .map(|(radius, neighbours)| at_radius(radius, flat(neighbours)));
        let cubes = [Six, TwentySix].map(|neighbours| cubic(edges, boundary, neighbours));
        [flat(Six), at_radius(2, cubes[0]), with_gaps(flat(Four))]
            .into_iter()
            .chain(wide)
            .chain(cubes)
    });
    kinds.flat_map(|geometry| [geometry, with_gaps(geometry)]).collect()
}

/// Small worlds of all kinds, and the `more` lattices.
fn any_world(more: Vec<Geometry>) -> impl Strategy<Value = World> {
    let drawn = ["regular:60,3", "random:200,2", "scale-free:300,2", "small-world:99,4,0.2"];
    let graphs = drawn.map(|name| Generator::parse(name).unwrap().unwrap().draw(1).into());
    let graphs = Vec::from_iter(graphs.into_iter().chain([irregular_graph()]).map(of_graph));
    let lattices = [lattices([7, 5], [5, 6, 7]), more].concat();
    prop_oneof![3 => prop::sample::select(lattices).prop_map(|geometry| (geometry, None)), 1 => prop::sample::select(graphs)]
}

fn any_tables() -> impl Strategy<Value = Vec<EventTable>> {
    prop_oneof![random_tables(2..=4, 1..4usize), random_tables(5..=16, 1..3usize)]
}

fn any_rules(update: Update) -> impl Strategy<Value = Vec<String>> {
    let more = prop::sample::select(vec![&[][..], &[], &["k"], &["share(A)"]]);
    (0..=2usize, more).prop_flat_map(move |(reach, more)| random_rules(reach, more, update))
}

fn with_rules(
    schedule: Schedule,
    rules: &[String],
    (geometry, graph): &World,
    exchange: f64,
    update: Update,
) -> Case {
    Case::new(schedule, process_of_rules(rules, *geometry, exchange, update).unwrap(), *geometry)
        .on(graph.as_ref())
}

fn assert_agrees(case: &Case, seed: u64) {
    if case.schedule == Ensemble {
        assert_group_agrees(case, seed)
    } else {
        case.assert_kernels_agree(seed, 2)
    }
}

/// Checks that a model which is built anew from its cells goes on as the old one does.
fn assert_resumes(case: &Case, seed: u64) {
    let mut old = case.placed(seed, &case.random_start(seed), &Comm::single());
    (1..=3).for_each(|generation| old.advance(generation));
    let mut new = case.placed(seed, &cells_of(&*old), &Comm::single());
    for generation in 4..=6 {
        old.advance(generation);
        new.advance(generation);
    }
    case.assert_holds(&*old, &cells_of(&*new));
}

#[test]
fn sites_have_the_neighbours_of_the_definition() {
    for geometry in lattices([7, 8], [5, 6, 7]).into_iter().filter(|geometry| geometry.gaps == 0) {
        for adjacency in
            [Adjacency::of_lattice(geometry), Adjacency::of_lattice(geometry).with_table()]
        {
            for site in 0..geometry.cells() {
                let (picks, mut found) = (picks(geometry, None, site), Vec::new());
                let mut expected = Vec::from_iter(picks.iter().flatten().copied());
                adjacency.for_each_neighbour(site, |other| found.push(other));
                [&mut expected, &mut found].into_iter().for_each(|sites| sites.sort_unstable());
                assert_eq!((found, geometry.directions()), (expected, picks.len()), "{geometry:?}");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]
    #[test]
    fn every_kernel_simulates_any_table_like_the_reference(
        seed in 0..u64::MAX / 2,
        schedule in prop::sample::select(vec![Exact, Ensemble, Gillespie]),
        (geometry, graph) in any_world(lattices([40, 33], [12, 11, 13])),
        exchange in prop::sample::select(vec![0.0, 0.7]),
        tables in any_tables(),
    ) {
        let case = Case::new(schedule, process_of(tables, exchange), geometry).on(graph.as_ref());
        assert_agrees(&case, seed);
        assert_resumes(&case, seed);
    }

    #[test]
    fn every_kernel_simulates_any_rules_like_the_reference(
        seed in 0..u64::MAX / 2,
        schedule in prop::sample::select(vec![Exact, Ensemble, Gillespie]),
        world in any_world(vec![geometry(13, 12, Periodic, Four), geometry(5, 5, Walls, Neighbours::All)]),
        exchange in prop::sample::select(vec![0.0, 0.2]),
        rules in any_rules(Update::Random),
    ) {
        let case = with_rules(schedule, &rules, &world, exchange, Update::Random);
        assert_agrees(&case, seed);
        assert_resumes(&case, seed);
    }

    #[test]
    fn the_synchronous_kernels_simulate_any_rules_like_the_reference(
        seed: u64,
        world in any_world(lattices([40, 9], [33, 6, 7])),
        rules in any_rules(Update::Synchronous),
    ) {
        with_rules(Exact, &rules, &world, 0.0, Update::Synchronous).assert_kernels_agree(seed, 2);
    }
}

/// Every third of the lattices, which leaves each kind with and without gaps.
#[test]
fn blocks_and_tiles_give_the_bits_of_the_reference() {
    let mut runner = proptest::test_runner::TestRunner::new(seeded(1));
    let mut cases = Vec::new();
    for (number, geometry) in lattices([520, 200], [100, 7, 100]).into_iter().step_by(3).enumerate()
    {
        let tables = any_tables().new_tree(&mut runner).unwrap().current();
        cases.push(Case::new(Exact, process_of(slowed(tables, 0.5), 0.5), geometry));
        let update = [Update::Random, Update::Synchronous][number % 2];
        let rules = random_rules(1, &["k"], update).new_tree(&mut runner).unwrap().current();
        cases.push(with_rules(Exact, &rules, &(geometry, None), 0.0, update));
    }
    cases.iter().for_each(|case| case.assert_kernels_agree(1, 1));
    assert_passes_on_ranks(&[4], |world| {
        for case in &cases {
            assert!(case.schedule.solver_of(&case.system.process).ranks_used(&case.system, 4) > 1);
            case.assert_tiles_match_the_whole(1, world);
        }
    });
}

#[test]
fn a_cube_that_is_cut_along_all_axes_has_the_bits_of_the_whole() {
    let cube = cubic([128, 130, 127], Periodic, Six);
    let rules = ["A -> 0 @ 0.1".to_owned(), "0 -> A @ n(A) / 24".to_owned()];
    let cases = [Update::Random, Update::Synchronous]
        .map(|update| with_rules(Exact, &rules, &(cube, None), 0.0, update));
    let expected = cases.each_ref().map(|case| case.simulated(1, &case.random_start(1), 1));
    assert_passes_on_ranks(&[8], |world| {
        for (case, whole) in cases.iter().zip(&expected) {
            let mut part = case.placed(1, &case.random_start(1), world);
            part.advance(1);
            case.assert_holds(&*part, whole);
            assert!(part.snapshot().cells().region().size.sides().iter().all(|&side| side < 70));
        }
    });
}

proptest! {
    #![proptest_config(seeded(4))]
    #[test]
    fn tiny_worlds_follow_the_master_equation(seed: u64, tables in random_tables(2..=3, 1..3usize)) {
        let lattices = [cubic([2, 2, 2], Walls, TwentySix), with_gaps(geometry(3, 3, Periodic, Six)), at_radius(2, geometry(7, 1, Periodic, Two))];
        for (geometry, graph) in [of_graph(irregular_graph()), (lattices[seed as usize % 3], None)] {
            for schedule in [Exact, Ensemble, Gillespie] {
                let process = process_of(slowed(tables.clone(), 0.35), 0.1);
                assert_follows(&Case::new(schedule, process, geometry).on(graph.as_ref()), seed, 6000);
            }
        }
    }
}

#[test]
fn nothing_crosses_cells_with_no_data() {
    let (geometry, comm) =
        (Geometry { gaps: 20, ..geometry(21, 20, Walls, Eight) }, Comm::single());
    let by_columns = |[left, middle, right]: [u8; 3]| {
        Array2::from_shape_fn((20, 21), |(_, x)| {
            [left, middle, right][(x.cmp(&10) as isize + 1) as usize]
        })
    };
    let by_pairs = ["A 0 -> A A @ 2", "A -> 0 @ 0.5", "A * -> * A @ 1"];
    let by_counts = ["0 -> A @ (sum(n(A)) > 0) / 2", "A -> 0 @ 0.5"];
    for (schedule, rules, update) in [Exact, Ensemble, Gillespie]
        .into_iter()
        .flat_map(|schedule| {
            [&by_pairs[..], &by_counts].map(|rules| (schedule, rules, Update::Random))
        })
        .chain([(Exact, &by_counts[..], Update::Synchronous)])
    {
        let exchange = if update == Update::Random { 3.0 } else { 0.0 };
        let case = Case::new(
            schedule,
            process_of_rules(rules, geometry, exchange, update).unwrap(),
            geometry,
        );
        let mut model = schedule.solver_of(&case.system.process).empty(&case.system, 1, &comm);
        model.place_habitat(case.whole(), states_of(&by_columns([1, NO_DATA, 1])));
        model.place(Piece::Cells(case.whole(), states_of(&by_columns([1, EMPTY, EMPTY]))));
        for generation in 1..=50 {
            model.advance(generation);
            let cells = cells_of(&*model);
            assert!(
                cells.column(9).sum() > 0 && cells.slice(s![.., 10..]).sum() == 0,
                "{schedule:?} {rules:?}"
            );
        }
    }
}
