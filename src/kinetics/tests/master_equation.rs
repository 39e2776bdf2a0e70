//! Random tables on tiny worlds, against their master equation.

use std::collections::HashMap;

use super::*;
use crate::geometry::Graph;
use crate::testing::{assert_frequencies, seeded};

/// The probability of each state of the world.
pub type Law = HashMap<Vec<u8>, f64>;

/// The neighbours that a `site` may pick, straight from their definition. One behind a wall or with no
/// data is None.
pub fn picks(geometry: Geometry, graph: Option<&Arc<Graph>>, site: usize) -> Vec<Option<usize>> {
    if let Some(graph) = graph {
        let other_end = |[a, b]: [usize; 2]| (a == site).then_some(b).or((b == site).then_some(a));
        let ends = Vec::from_iter(
            graph.edges().filter_map(|edge| other_end(edge.map(|node| node as usize))).map(Some),
        );
        return if ends.is_empty() { vec![None] } else { ends };
    }
    let (Lattice { size, boundary }, radius) = (geometry.lattice, geometry.radius as isize);
    if geometry.neighbours == Neighbours::All {
        return (0..size.cells()).filter(|&other| other != site).map(Some).collect();
    }
    let is_picked = |&[dx, dy, dz]: &[isize; 3]| match geometry.neighbours {
        _ if [dx, dy, dz] == [0; 3] || (dz != 0 && size.depth == 1) => false,
        Neighbours::Two => dy == 0,
        Neighbours::Six if size.depth == 1 => (dx + dy).abs() <= radius,
        Neighbours::Four | Neighbours::Six => dx.abs() + dy.abs() + dz.abs() <= radius,
        _ => true,
    };
    let along = || -radius..=radius;
    let around =
        along().flat_map(|dx| along().flat_map(move |dy| along().map(move |dz| [dx, dy, dz])));
    let beside = |offset: [isize; 3]| {
        let mut other = 0;
        for axis in (0..3).rev() {
            let (at, side) =
                (size.place(site)[axis] as isize + offset[axis], size.sides()[axis] as isize);
            (boundary == Boundary::Periodic || (0..side).contains(&at)).then_some(())?;
            other = other * side + at.rem_euclid(side);
        }
        Some(other as usize).filter(|&other| geometry.gaps == 0 || !is_gap(other))
    };
    around.filter(is_picked).map(beside).collect()
}

/// The law after one more attempt, if each site makes `rate` attempts in a generation.
fn attempted(case: &Case, law: &Law, rate: f64) -> Law {
    let (tables, classes) = (case.system.process.reactions.tables(), case.habitat());
    let graph = case.system.topology.graph(0);
    let picks = Vec::from_iter(
        (0..classes.len()).map(|site| picks(case.system.geometry, graph.as_ref(), site)),
    );
    let mut next = Law::new();
    for (cells, &probability) in law {
        let mut stays = probability;
        for (site, class) in classes.iter().enumerate().filter(|&(_, &class)| class != NO_DATA) {
            for &other in &picks[site] {
                let pair = other.map(|other| [cells[site], cells[other]]);
                let swap = pair.map(|from| Event {
                    transition: Transition::Pair { from, to: [from[1], from[0]] },
                    rate: case.system.process.exchange,
                });
                for event in tables[usize::from(class - 1)].events.iter().chain(&swap) {
                    let changes = match event.transition {
                        Transition::Site { from, to } if from == cells[site] => [(site, to); 2],
                        Transition::Pair { from, to } if Some(from) == pair => {
                            [(site, to[0]), (other.unwrap(), to[1])]
                        }
                        _ => continue,
                    };
                    let (mut after, ways) =
                        (cells.clone(), (cells.len() * picks[site].len()) as f64);
                    changes.into_iter().for_each(|(place, state)| after[place] = state);
                    *next.entry(after).or_default() += probability * event.rate / rate / ways;
                    stays -= probability * event.rate / rate / ways;
                }
            }
        }
        *next.entry(cells.clone()).or_default() += stays;
    }
    // So that the law of 15 species stays small. What is lost counts among the rare states.
    next.retain(|_, probability| *probability > 1e-6);
    next
}

/// Solves the master equation for one generation from the cells of `start`.
fn solution(case: &Case, start: &Array2<u8>) -> Law {
    // Any rate will do that is at least the highest, and this is not the one that the schedules use.
    let rate = 1.1 * case.system.process.attempts() + 1e-9;
    uniformised(start, rate, |law| attempted(case, law, rate))
}

/// The law after one generation from a `start`, if each site makes attempts at this `rate`, and
/// `attempted` gives the law after one more.
pub fn uniformised(start: &Array2<u8>, rate: f64, attempted: impl Fn(&Law) -> Law) -> Law {
    let mean = rate * start.len() as f64;
    let (mut law, mut sum) = (Law::from([(start.iter().copied().collect(), 1.0)]), Law::new());
    let (mut weight, mut missing) = (f64::exp(-mean), 1.0);
    for attempts in 1.. {
        for (cells, probability) in &law {
            *sum.entry(cells.clone()).or_default() += weight * probability;
        }
        (missing, weight) = (missing - weight, weight * mean / f64::from(attempts));
        if missing < 1e-4 {
            break;
        }
        law = attempted(&law);
    }
    sum
}

/// Compares the states after one generation with the solution of the master equation.
pub fn assert_follows(case: &Case, seed: u64, runs: u64) {
    let start = case.random_start(seed);
    assert_has_law(case, &start, solution(case, &start), runs);
}

/// Compares the states that this many `runs` have one generation after a `start` with a `law`.
pub fn assert_has_law(case: &Case, start: &Array2<u8>, law: Law, runs: u64) {
    let mut common =
        Vec::from_iter(law.into_iter().filter(|(_, probability)| probability * runs as f64 > 10.0));
    common.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    // The rarest of these joins the rare states, so that those are frequent enough to count.
    common.pop();
    let mut seen = vec![0; common.len() + 1];
    // Each run is in a different group, so that the runs are independent.
    for run in 0..runs {
        let end = case.simulated(run * (GROUP + 1), start, 1);
        seen[common.iter().take_while(|(cells, _)| !end.iter().eq(cells)).count()] += 1;
    }
    let mut weights = Vec::from_iter(common.iter().map(|&(_, probability)| probability));
    assert!(
        weights.is_empty() || weights.iter().sum::<f64>() > 0.3,
        "most states are too rare to tell"
    );
    weights.push(1.0 - weights.iter().sum::<f64>());
    assert_frequencies(&seen, &weights);
}

/// Scales the rates so that a site makes this many `attempts`, and the states that can be reached
/// stay few.
pub fn slowed(mut tables: Vec<EventTable>, attempts: f64) -> Vec<EventTable> {
    let factor = attempts / events::highest_total_rate(&tables);
    tables.iter_mut().flat_map(|table| &mut table.events).for_each(|event| event.rate *= factor);
    tables
}

fn any_tables() -> impl Strategy<Value = Vec<EventTable>> {
    prop_oneof![random_tables(2..=3, 1..3usize), random_tables(4..=16, 1..3usize)]
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_exact_schedules_follow_the_master_equation(
        schedule in prop::sample::select(vec![Schedule::Exact, Schedule::Ensemble, Schedule::Gillespie]),
        seed: u64,
        tables in any_tables(),
        neighbours in prop::sample::select(&NEIGHBOURS[..]),
        boundary in prop::sample::select(&BOUNDARIES[..]),
        exchange in prop::sample::select(vec![0.0, 0.07]),
    ) {
        let process = process_of(slowed(tables, 0.35), exchange);
        let mut case = Case::new(schedule, process, geometry(3, 3, boundary, neighbours));
        case.system.has_common_start = seed % 2 == 0;
        assert_follows(&case, seed, 6000);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    /// Every cell is beside a wall.
    #[test]
    fn the_parallel_schedule_comes_close_to_continuous_time(
        seed: u64,
        tables in random_tables(2..=3, 1..3usize),
        neighbours in prop::sample::select(&NEIGHBOURS[..3]),
    ) {
        let (process, geometry) = (process_of(slowed(tables, 0.8), 0.2), geometry(2, 2, Boundary::Walls, neighbours));
        assert_follows(&Case::new(Schedule::Parallel, process, geometry), seed, 3000);
    }
}

/// Four cells at the corner where four blocks meet, among empty cells that nothing enters. Their
/// ticks come from four streams, so this tests how those are interleaved.
#[test]
fn the_cells_at_a_corner_of_blocks_follow_the_master_equation() {
    let invasion = |from: [u8; 2], rate| Event {
        transition: Transition::Pair { from, to: [from[0]; 2] },
        rate,
    };
    let cycle =
        EventTable::new(4, [invasion([1, 2], 2.0), invasion([2, 3], 1.5), invasion([3, 1], 1.0)]);
    let case = |width, height| {
        let geometry = geometry(width, height, Boundary::Walls, Neighbours::Four);
        Case::new(Schedule::Exact, process_of(vec![cycle.clone()], 0.0), geometry)
    };
    let corner = ndarray::array![[1, 2], [2, 3]];
    let law = Vec::from_iter(
        solution(&case(2, 2), &corner).into_iter().collect::<std::collections::BTreeMap<_, _>>(),
    );
    let (large, mut start, mut seen) =
        (case(384, 160), Array2::zeros((160, 384)), vec![0; law.len()]);
    start.slice_mut(s![127..129, 255..257]).assign(&corner);
    for seed in 0..4000 {
        let end = large.simulated(seed, &start, 1);
        let is_end =
            |(cells, _): &(Vec<u8>, f64)| end.slice(s![127..129, 255..257]).iter().eq(cells);
        seen[law.iter().position(is_end).unwrap()] += 1;
    }
    assert_frequencies(&seen, &Vec::from_iter(law.iter().map(|&(_, probability)| probability)));
}
