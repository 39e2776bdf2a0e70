//! Thresholds and exponents, on the exact schedules. The literature's values are in
//! `docs/validation.md`.

use rps_hpc::{RulesParameters, Simulation};

use crate::statistics::Sample;
use crate::support::{at_times, density, excess, runs};

/// The critical birth rate of the contact process on the square lattice.
const THRESHOLD: f64 = 1.64877;

/// The exponent of a power law through two figures a decade apart. Its error is on the high side,
/// since the figures are from the same runs.
fn exponent([early, late]: [Sample; 2]) -> Sample {
    let Sample { mean, error } = excess(late, early);
    Sample { mean: (1.0 + mean).log10(), error: error / (1.0 + mean) / std::f64::consts::LN_10 }
}

macro_rules! on_exact_schedules {
    ($($name:ident),*) => {$(
        mod $name {
            #[test]
            #[ignore = "slow: make validate"]
            fn exact() {
                super::$name("schedule=exact");
            }

            #[test]
            #[ignore = "slow: make validate"]
            fn ensemble() {
                super::$name("schedule=ensemble");
            }
        }
    )*};
}

on_exact_schedules!(
    the_critical_contact_process_decays_as_directed_percolation,
    an_epidemic_percolates_from_its_threshold_on,
    domains_on_a_ring_grow_or_freeze_by_the_number_of_species
);

fn contact(birth: f64, more: &str) -> String {
    format!("example=contact param={{birth={birth}}} {more}")
}

fn the_critical_contact_process_decays_as_directed_percolation(schedule: &str) {
    let plane = at_times(&contact(THRESHOLD, schedule), 60, [50, 500], density);
    plane[0].assert_near("density after 50", 0.1059, 0.0022);
    plane[1].assert_near("density after 500", 0.0383, 0.0037);
    exponent(plane).assert_near("the exponent on a plane", -0.4505, 0.03);
    let [below, above] = [0.99, 1.01].map(|factor| {
        exponent(at_times(&contact(factor * THRESHOLD, schedule), 10, [50, 500], density))
    });
    assert!(
        below.mean + 3.0 * below.error < -0.4505 && above.mean - 3.0 * above.error > -0.4505,
        "{below:?} {above:?}"
    );

    let ring = at_times(
        &contact(3.29785, &format!("neighbours=2 size=20000x1 {schedule}")),
        30,
        [100, 1000],
        density,
    );
    ring[0].assert_near("density after 100", 0.3255, 0.007);
    ring[1].assert_near("density after 1000", 0.234, 0.012);
    exponent(ring).assert_near("the exponent on a ring", -0.1595, 0.03);
}

/// The parallel schedule's threshold is taken as the birth rate at which its density after 300
/// generations is that of the critical process.
#[test]
#[ignore = "slow: make validate"]
fn the_parallel_schedule_moves_the_threshold_little() {
    let after = |birth, more, count| at_times(&contact(birth, more), count, [300], density)[0];
    let exact = after(THRESHOLD, "size=512 schedule=exact", 24);
    let [at, above] =
        [1.0, 1.005].map(|factor| after(factor * THRESHOLD, "size=1024 schedule=parallel", 12));
    let slope = (above.mean / at.mean).ln() / 0.005;
    let Sample { mean, error } = excess(exact, at);
    Sample { mean: mean.ln_1p() / slope, error: error / slope }.assert_near(
        "the threshold's shift",
        0.0,
        0.005,
    );
}

/// At its threshold, an epidemic from one side of a square reaches the other half the time.
fn an_epidemic_percolates_from_its_threshold_on(schedule: &str) {
    const SIDE: usize = 64;
    let crossings = |infection: f64| {
        let settings = format!(
            "example=sir param={{infection={infection}}} size={SIDE} counts=1 boundary=walls {schedule}"
        );
        let has_crossed = |world: &Simulation| {
            world.cells().unwrap()[SIDE * (SIDE - 1)..].iter().any(|&cell| cell != 1)
        };
        let ends = runs::<RulesParameters, _>(&settings, 4000, |mut world| {
            world.set_cells(&[vec![2; SIDE], vec![1; SIDE * (SIDE - 1)]].concat()).unwrap();
            while world.counts()[1] > 0 && !has_crossed(&world) {
                world.advance(4);
            }
            f64::from(has_crossed(&world))
        });
        Sample::of(ends.into_iter())
    };
    let [below, above] = [0.99, 1.01].map(|factor| crossings(factor * 4.66571));
    println!("{below:?} and {above:?}");
    assert!(below.mean + 3.0 * below.error < 0.5 && above.mean - 3.0 * above.error > 0.5);
}

/// The number of domain walls for each cell of a ring, on which a cycle of `species` species
/// replace each other.
fn domain_walls<const N: usize>(
    schedule: &str,
    species: usize,
    cells: u32,
    times: [u64; N],
) -> [Sample; N] {
    let rules = (0..species)
        .map(|actor| format!("\"S{actor}+S{}->S{actor}+S{actor}@1\"", (actor + 1) % species));
    let settings = format!(
        "rule=[{}] size={cells}x1 density=1 neighbours=2 {schedule}",
        Vec::from_iter(rules).join(",")
    );
    at_times(&settings, 40, times, |world| {
        world.cells().unwrap().chunk_by(PartialEq::eq).count() as f64 / f64::from(cells)
    })
}

fn domains_on_a_ring_grow_or_freeze_by_the_number_of_species(schedule: &str) {
    // The slopes near their limits, -3/4 and -1/3, only at times beyond reach. These are the
    // figures of benches/baseline/rules.c, as tests/python/test_baseline.py runs it.
    let three = domain_walls(schedule, 3, 40_000, [100, 1000]);
    three[0].assert_near("walls after 100", 0.01818, 0.0005);
    three[1].assert_near("walls after 1000", 0.00282, 0.0002);
    exponent(three).assert_near("3 species", -0.809, 0.03);
    exponent(domain_walls(schedule, 4, 8000, [400, 4000])).assert_near("4 species", -0.420, 0.05);
    exponent(domain_walls(schedule, 5, 1000, [400, 4000])).assert_near("5 species", 0.0, 0.03);
}
