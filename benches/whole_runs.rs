//! One table of whole runs' rates, beside the exact schedule and the bare random generator.

mod job;

use std::hint::black_box;
use std::time::Instant;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The table is gone through so often, and each row's best is kept, since other work only slows a run.
const PASSES: usize = 5;

const MILLION_BOTS: &str = "bots --size 5774 --counts 333334";
const MANY_BOTS: &str = "bots --size 18257 --counts 3333334";
const MEASURES: &str = "--measure density,unlike,pairs --measure-every 10";

struct Row {
    ranks: usize,
    command: String,
    work: f64,
    unit: &'static str,
    /// The row that it is compared with, by its command, on one rank.
    yardstick: Option<String>,
}

fn rows() -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    let mut add = |ranks, flags: &str, steps: u32, (work, unit): (f64, _), like: Option<&str>| {
        let command = format!("{flags} --steps {steps}");
        let is_like = |row: &&Row| {
            like.is_some_and(|like| row.command.starts_with(&format!("{like} --steps")))
        };
        let yardstick = rows.iter().find(is_like).map(|row| row.command.clone());
        rows.push(Row { ranks, command, work: work * f64::from(steps), unit, yardstick });
    };
    let turns = |side: f64| (side * side * 2.0 / 3.0, "turns");
    let (exact, grid) = ("grid --size 1024 --schedule exact", "grid --size 1024");
    add(1, exact, 20, turns(1024.0), None);
    add(1, grid, 4000, turns(1024.0), Some(exact));
    add(1, "grid --size 1024 --boundary periodic", 2000, turns(1024.0), Some(grid));
    add(1, "grid --size 16384", 20, turns(16384.0), Some(grid));
    add(2, "grid --size 16384", 40, turns(16384.0), Some("grid --size 16384"));
    add(1, "grid --size 4096", 300, turns(4096.0), None);
    add(1, "grid --size 4096 --snapshot-every 100", 300, turns(4096.0), Some("grid --size 4096"));

    let attempts = |side: f64| (side * side * (1.0 + 6e-5 * side * side), "attempts");
    let (exact, ecology) = ("ecology --size 1000 --schedule exact", "ecology --size 1000");
    add(1, exact, 1, attempts(1000.0), None);
    add(1, ecology, 200, attempts(1000.0), Some(exact));
    add(
        1,
        "ecology --size 1000 --species 8 --beats 1,2,3 --schedule parallel",
        100,
        attempts(1000.0),
        Some(ecology),
    );
    add(1, "ecology --size 200", 5000, attempts(200.0), Some(ecology));
    add(1, "ecology --size 3200", 4, attempts(3200.0), Some(ecology));
    add(2, "ecology --size 3200", 8, attempts(3200.0), Some("ecology --size 3200"));

    let steps = |bots: f64| (bots, "bot steps");
    add(1, MILLION_BOTS, 100, steps(1e6), None);
    add(1, &format!("{MILLION_BOTS} --encounter closest"), 100, steps(1e6), Some(MILLION_BOTS));
    add(1, MANY_BOTS, 20, steps(1e7), Some(MILLION_BOTS));
    add(2, MANY_BOTS, 20, steps(1e7), Some(MANY_BOTS));

    for (flags, runs, steps) in [
        ("grid --size 15", 12_000, 100_000),
        ("ecology --size 40 --mobility 1e-4", 100, 1600),
        ("ecology --size 100 --mobility 1e-4", 4, 10_000),
        ("ecology --size 40 --mobility 1e-4 --schedule ensemble", 2048, 1600),
    ] {
        let command = format!("sweep --runs {runs} -o runs.csv {flags} --steps {steps}");
        for ranks in [1, 2] {
            let yardstick = (ranks > 1).then(|| command.clone());
            rows.push(Row {
                ranks,
                command: command.clone(),
                work: runs.into(),
                unit: "runs",
                yardstick,
            });
        }
    }
    // With the benchmarks' seed, the one individual has descendants until the end.
    let command = "rules --rule A->0@1 --rule A+0->A+A@2 --size 4096 --counts 1 --steps 200";
    let (command, unit) = (command.to_owned(), "generations");
    rows.push(Row { ranks: 1, command, work: 200.0, unit, yardstick: None });
    for plain in ["grid --size 4096 --steps", "--schedule ensemble"] {
        let plain = rows.iter().find(|row| row.command.contains(plain)).expect("a row to measure");
        let command = format!("{} {MEASURES}", plain.command);
        rows.push(Row { command, yardstick: Some(plain.command.clone()), ..*plain });
    }
    rows
}

impl Row {
    fn rate(&self) -> f64 {
        let has_output = self.command.contains("snapshot") || self.command.contains(MEASURES);
        let clocks = &["compute", "exchange", "output"][..2 + usize::from(has_output)];
        let seconds = match self.command.starts_with("sweep") {
            true => job::run(self.ranks, &[], &self.command)
                .and_then(|summary| summary["seconds"].as_f64()),
            false => job::seconds(self.ranks, &self.command, clocks),
        };
        self.work / seconds.expect("the run is accepted")
    }
}

fn random_bytes_a_second() -> f64 {
    const FILLS: usize = 200_000;
    let (mut generator, mut bytes, began) =
        (ChaCha8Rng::seed_from_u64(1), [0; 4096], Instant::now());
    (0..FILLS).for_each(|_| generator.fill_bytes(black_box(&mut bytes)));
    (FILLS * bytes.len()) as f64 / began.elapsed().as_secs_f64()
}

fn main() {
    let rows = rows();
    let (mut rates, mut random) = (vec![0.0f64; rows.len()], 0.0f64);
    for pass in 1..=PASSES {
        eprintln!("pass {pass} of {PASSES}");
        rows.iter().zip(&mut rates).for_each(|(row, best)| *best = best.max(row.rate()));
        random = random.max(random_bytes_a_second());
    }
    println!("| | `rps-hpc` | Ranks | A second | Ratio |\n|---|---|---|---|---|");
    for (index, (Row { ranks, command, unit, yardstick, .. }, rate)) in
        rows.iter().zip(&rates).enumerate()
    {
        let other = rows.iter().position(|row| Some(&row.command) == yardstick.as_ref());
        let ratio = other.map(|other| format!("{:.2} × row {}", rate / rates[other], other + 1));
        let rate = if *rate < 1e5 { format!("{rate:.1}") } else { format!("{rate:.2e}") };
        println!(
            "| {} | `{command}` | {ranks} | {rate} {unit} | {} |",
            index + 1,
            ratio.unwrap_or_default()
        );
    }
    println!("| | bare ChaCha8, from `rand_chacha` | 1 | {random:.2e} bytes | |");
}
