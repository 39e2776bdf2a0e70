//! How long some usual studies take on one core, and what some options cost.

mod job;

const TRIES: usize = 3;

/// What is studied, the flags, and the steps: those that are timed, and those of the study.
const WORLDS: [(&str, &str, [u32; 2]); 13] = [
    ("the war game", "grid --size 1024", [2000, 10_000]),
    ("a huge war game", "grid --size 16384", [8, 1000]),
    ("spirals", "ecology --size 1000", [150, 10_000]),
    ("spirals, exactly", "ecology --size 1000 --schedule exact", [2, 10_000]),
    ("small spirals", "ecology --size 200", [5000, 10_000]),
    ("a million bots", "bots --size 5774 --counts 333334", [50, 1000]),
    ("ten million bots", "bots --size 18257 --counts 3333334", [5, 1000]),
    ("the contact process", "CONTACT --size 1024", [80, 10_000]),
    ("the contact process in a cube", "CONTACT --size 256x256x256", [3, 1000]),
    ("an epidemic on a network", "CONTACT --graph regular:1000000,4", [20, 1000]),
    ("the prisoner's dilemma", "DILEMMA --size 1024", [30, 10_000]),
    ("Life", "EXAMPLES/life.toml --size 1024", [2000, 10_000]),
    ("Kerr's strains", "EXAMPLES/kerr.toml --size 1024", [100, 10_000]),
];

/// The same for sweeps, with their runs.
const SWEEPS: [(&str, &str, [u32; 2]); 5] = [
    ("the classic game, to its end", "grid --size 15 --steps 100000", [3000, 100_000]),
    ("extinction", "ecology --size 40 --mobility 1e-4 --steps 1600", [100, 10_000]),
    (
        "extinction",
        "ecology --size 40 --mobility 1e-4 --steps 1600 --schedule ensemble",
        [1024, 10_000],
    ),
    ("the prisoner's dilemma", "DILEMMA --size 128 --steps 1000 --schedule ensemble", [64, 1000]),
    ("the fixation of one mutant", "FIXATION", [10_000, 1_000_000]),
];

/// A run, and the flags that are added to it.
const OPTIONS: [(&str, &str); 6] = [
    ("grid --size 1024 --steps 1500", "--boundary periodic"),
    ("grid --size 256 --steps 15000", "--boundary periodic"),
    ("grid --size 4096 --steps 100", "--snapshot-every 50"),
    ("ecology --size 1000 --schedule parallel --steps 60", "--species 8 --beats 1,2,3"),
    ("bots --size 5774 --counts 333334 --steps 30", "--encounter closest"),
    ("bots --size 5774 --counts 333334 --steps 50", "--snapshot-every 50"),
];

/// The seconds of a run's steps, and of its file if it asks for snapshots.
fn seconds(flags: &str) -> f64 {
    let clocks = &["compute", "exchange", "output"][..2 + usize::from(flags.contains("snapshot"))];
    job::seconds(1, &job::in_full(flags), clocks).expect("the run is accepted")
}

fn readable(seconds: f64) -> String {
    let units = [(3600.0, "h"), (60.0, "min"), (1.0, "s"), (1e-3, "ms")];
    let (unit, name) = units.into_iter().find(|&(unit, _)| seconds >= unit).unwrap_or((1e-6, "µs"));
    format!("{:.*} {name}", usize::from(seconds < 10.0 * unit), seconds / unit)
}

/// Prints a row from the best time of `timed`, since other work only slows a run.
fn print_row(
    (study, flags, [part, whole]): (&str, &str, [u32; 2]),
    unit: &str,
    timed: impl Fn(u32) -> f64,
) {
    let each = (0..TRIES).map(|_| timed(part)).fold(f64::MAX, f64::min) / f64::from(part);
    let [each, all] = [each, each * f64::from(whole)].map(readable);
    println!("| {study} | `{flags}` | {each} | {whole} {unit} | {all} |");
}

fn main() {
    println!("| Study | `rps-hpc` | A step or a run | Length | Takes |\n|---|---|---|---|---|");
    for world in WORLDS {
        print_row(world, "steps", |steps| seconds(&format!("{} --steps {steps}", world.1)));
    }
    for sweep in SWEEPS {
        print_row(sweep, "runs", |runs| {
            let flags = job::in_full(&format!("sweep --runs {runs} -o runs.csv {}", sweep.1));
            job::run(1, &[], &flags)
                .and_then(|summary| summary["seconds"].as_f64())
                .expect("it has a clock")
        });
    }
    println!("\n| `rps-hpc` | With | Its speed |\n|---|---|---|");
    for (flags, option) in OPTIONS {
        let ratios = [(); 5].map(|()| seconds(flags) / seconds(&format!("{flags} {option}")));
        println!("| `{flags}` | `{option}` | {} |", job::median_and_range(ratios));
    }
}
