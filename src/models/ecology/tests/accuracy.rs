//! The parallel schedule against the exact one, away from the usual rates.

use super::*;
use crate::testing::{Sample, cells_of, empty_share, in_parallel, unlike};

const VARIANTS: [&str; 9] = [
    "--exchange 0.25",
    "--exchange 1",
    "--exchange 4",
    "--exchange 0.6 --selection 1,0.7,1.4 --reproduction 0.8,1.3,1",
    "--exchange 0.6 --dominance [[0,0.2,1],[0.8,0,0],[0.1,1.3,0]] --replacement 0.3",
    "--exchange 0.6 --selection 0 --reproduction 0 --replacement 1 --density 1",
    "--exchange 0 --selection 0 --reproduction 0 --replacement 1 --density 1",
    "--exchange 0.6 --neighbours 8",
    "--exchange 0.6 --boundary walls",
];

const FIGURES: [&str; 6] = ["empty", "rock", "paper", "scissors", "unlike at 1", "unlike at 4"];

/// Each figure's mean over the generations from 60 to `last`.
fn measure(flags: &str, last: u64, runs: u64) -> [Sample; 6] {
    let ecology = ecology(flags);
    let means = in_parallel(runs, |seed| {
        let (team, mut sums) = (Team::solo(), [0.0; 6]);
        let mut habitat = ecology.start(seed, &team).unwrap();
        for generation in 1..=last {
            habitat.advance(generation);
            if generation > 60 && generation % 10 == 0 {
                let (cells, mut counts) = (cells_of(&*habitat), [0; 3]);
                habitat.count(&mut counts);
                let [a, b, c] = counts.map(|count| count as f64 / cells.len() as f64);
                let figures = [empty_share(&cells), a, b, c, unlike(&cells, 1), unlike(&cells, 4)];
                sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure);
            }
        }
        sums.map(|sum| sum / ((last - 60) / 10) as f64)
    });
    std::array::from_fn(|figure| Sample::of(means.iter().map(|mean| mean[figure])))
}

/// The deviation of each figure, as a share of the exact one.
fn deviations(
    found: [Sample; 6],
    exact: [Sample; 6],
) -> impl Iterator<Item = (&'static str, Sample)> {
    let deviation = |(found, exact): (Sample, Sample)| {
        let scale = exact.mean.max(0.01);
        Sample {
            mean: (found.mean - exact.mean) / scale,
            error: found.error.hypot(exact.error) / scale,
        }
    };
    FIGURES.into_iter().zip(found.into_iter().zip(exact).map(deviation))
}

#[test]
fn the_schedules_agree() {
    for variant in &VARIANTS[3..] {
        let [parallel, exact] =
            SCHEDULES.map(|own| measure(&format!("--size 96 {variant} {own}"), 260, 4));
        for (name, deviation) in deviations(parallel, exact) {
            deviation.assert_near(&format!("{variant}, {name}"), 0.0, 0.0, 0.03);
        }
    }
}

/// With so many runs, no allowance is made for chance.
#[test]
#[ignore = "slow: make validate"]
fn the_schedules_agree_closely() {
    for variant in VARIANTS {
        let flags = format!("--size 256 {variant}");
        let exact = measure(&format!("{flags} --schedule exact"), 460, 20);
        let deviations = Vec::from_iter(deviations(measure(&flags, 460, 60), exact));
        let percent = |(name, Sample { mean, error }): &(&str, Sample)| {
            format!("{name} {:+.1} ± {:.1}%", 100.0 * mean, 100.0 * error)
        };
        println!("{variant}: {}", Vec::from_iter(deviations.iter().map(percent)).join(", "));
        assert!(deviations.iter().all(|(_, deviation)| deviation.mean.abs() <= 0.03));
    }
}

/// Replacement alone has the least noise, so the trend is plain to see.
#[test]
#[ignore = "slow: make validate"]
fn the_steady_states_error_shrinks_with_the_accuracy() {
    let flags = format!("--size 256 {}", VARIANTS[5]);
    let unlike_at_1 = |more: &str| measure(&format!("{flags} {more}"), 460, 30)[4].mean;
    let exact = unlike_at_1("--schedule exact");
    let errors = [1, 2, 4].map(|n| 100.0 * (unlike_at_1(&format!("--accuracy {n}")) / exact - 1.0));
    println!("unlike at 1, with --accuracy 1, 2 and 4: {errors:+.2?}%");
    assert!(errors[1].abs() < 0.7 * errors[0].abs() && errors[2].abs() < 0.7 * errors[1].abs());
}
