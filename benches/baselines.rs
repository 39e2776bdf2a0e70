//! rps-hpc against the plain sequential C programs in `baseline/`, on one core.

mod job;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::job::in_full;

/// Each program is timed so often, in turn with the other, so that both meet the same load.
const PAIRS: usize = 5;

/// The flags of rps-hpc, and the baseline's command, which ends with its steps and its runs.
type Pair = (&'static str, &'static str);

const KERR: &str = "rules 1024 1024 8 262144,262144,262144 20 1 10:11@1 20:22@1 30:33@1 \
                    1:0@0.33333333 2:0@0.3125 3:0@0.25 13:10@0.75";

/// A baseline plays fewer steps of a large world, and fewer runs of a sweep.
const TIMED: [Pair; 11] = [
    ("grid --size 1024 --steps 4000", "grid 1024 233016 20 1"),
    ("ecology --size 1000 --steps 200", "ecology 1000 3e-5 1 1"),
    (
        "ecology --size 1024 --exchange 1 --schedule exact --steps 60",
        "ecology 1024 4.76837e-7 20 1",
    ),
    ("ecology --size 4096 --exchange 1 --schedule exact --steps 6", "ecology 4096 2.98023e-8 2 1"),
    ("EXAMPLES/kerr.toml --size 1024 --schedule parallel --steps 200", KERR),
    ("bots --size 5774 --counts 333334 --steps 100", "bots 5774 333334 333334 333334 2 1"),
    ("sweep --runs 2000 grid --size 15 --steps 100000", "grid 15 50 100000 2000"),
    ("sweep --runs 100 ecology --size 40 --mobility 1e-4 --steps 1600", "ecology 40 1e-4 1600 10"),
    ("sweep --runs 2 ecology --size 100 --mobility 1e-4 --steps 10000", "ecology 100 1e-4 2000 1"),
    (
        "sweep --runs 2048 ecology --size 40 --mobility 1e-4 --steps 1600 --schedule ensemble",
        "ecology 40 1e-4 1600 10",
    ),
    (
        "sweep --runs 64 ecology --size 100 --mobility 1e-4 --steps 10000 --schedule ensemble",
        "ecology 100 1e-4 2000 1",
    ),
];

/// The games whose rates read the cells, in the short form that [`in_full`] reads.
const TIMED_GAMES: [Pair; 8] = [
    ("DILEMMA --size 1024 --steps 20", "games dilemma 1024 1.02 0.1 20 1"),
    ("DILEMMA --size 4096 --steps 3", "games dilemma 4096 1.02 0.1 3 1"),
    ("EXAMPLES/goods.toml --size 1024 --steps 20", "games goods 1024 4.5 0.5 20 1"),
    (
        "sweep --runs 64 DILEMMA --size 128 --schedule ensemble --steps 400",
        "games dilemma 128 1.02 0.1 400 3",
    ),
    (
        "sweep --runs 64 EXAMPLES/goods.toml --schedule ensemble --steps 400",
        "games goods 128 4.5 0.5 400 3",
    ),
    (
        "sweep --runs 64 EXAMPLES/loners.toml --size 128 --schedule ensemble --steps 400",
        "games loners 128 1.4 0.1 400 3",
    ),
    ("EXAMPLES/life.toml --size 1024 --steps 1000", "games life 1024 0 0 100 1"),
    (
        "EXAMPLES/nowak-may.toml --size 1024 --counts rest,104858 --steps 200",
        "games nowak-may 1024 1.9 0 50 1",
    ),
];

/// Other worlds than the square lattice. A run of the fixation has as many steps as in C, so the
/// ratio is also one of runs a second.
const TIMED_WORLDS: [Pair; 6] = [
    ("CONTACT --size 256x256x256 --steps 10", "worlds cube 256 2 10 1"),
    ("CONTACT --graph regular:10000,4 --steps 2000", "worlds graph 10000 2 2000 1"),
    (
        "sweep --runs 64 CONTACT --graph regular:10000,4 --schedule ensemble --steps 2000",
        "worlds graph 10000 2 2000 1",
    ),
    ("sweep --runs 20000 FIXATION", "worlds fixation 10 7 100000 20000"),
    ("sweep --runs 20000 FIXATION --schedule ensemble", "worlds fixation 10 7 100000 20000"),
    ("sweep --runs 20000 FIXATION --schedule gillespie", "worlds fixation 10 7 100000 20000"),
];

/// What is compared, the columns whose sum it is, and the games. The bots start unequal, so that
/// the counts show the conversions.
const CHECKED: [(&str, &[&str], Pair); 11] = [
    ("individuals", FIRST, ("CONTACT --size 32x32x32 --steps 5", "worlds cube 32 2 5 40")),
    (
        "individuals",
        FIRST,
        ("CONTACT --graph regular:10000,4 --steps 5", "worlds graph 10000 2 5 40"),
    ),
    ("cooperators", FIRST, ("FIXATION --steps 100000", "worlds fixation 10 7 100000 40000")),
    (
        "rounds of a game",
        &["steps"],
        ("grid --size 15 --steps 100000 --schedule exact", "grid 15 50 100000 4000"),
    ),
    (
        "individuals",
        &["count_rock", "count_paper", "count_scissors"],
        (
            "ecology --size 100 --mobility 1e-4 --steps 30 --schedule exact",
            "ecology 100 1e-4 30 40",
        ),
    ),
    (
        "papers",
        &["count_paper"],
        ("bots --size 500 --counts 5000,1500,1000 --steps 20", "bots 500 5000 1500 1000 20 60"),
    ),
    ("cooperators", FIRST, ("DILEMMA --size 128 --steps 30", "games dilemma 128 1.02 0.1 30 40")),
    ("cooperators", FIRST, ("EXAMPLES/goods.toml --steps 30", "games goods 128 4.5 0.5 30 40")),
    (
        "cooperators",
        FIRST,
        ("EXAMPLES/loners.toml --size 128 --steps 30", "games loners 128 1.4 0.1 30 40"),
    ),
    (
        "cooperators",
        FIRST,
        ("EXAMPLES/nowak-may.toml --steps 60", "games nowak-may 256 1.9 0 60 40"),
    ),
    ("live cells", FIRST, ("EXAMPLES/life.toml --steps 30", "games life 128 0 0 30 40")),
];

/// The count of a game's first species, under any of its names.
const FIRST: &[&str] = &["count_rock", "count_C", "count_A"];

/// Means may differ by so many standard errors.
const TOLERANCE: f64 = 4.0;

fn program(model: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("baseline-{model}"))
}

fn compile(model: &str) {
    let source = format!("{}/benches/baseline/{model}.c", env!("CARGO_MANIFEST_DIR"));
    let mut compiler = Command::new("cc");
    compiler.args(["-O3", "-march=native", &source, "-lm", "-o"]).arg(program(model));
    assert!(compiler.status().expect("cc runs").success());
}

/// A row of CSV for each run.
fn run_baseline(command: &str) -> String {
    let (model, arguments) = command.split_once(' ').expect("there are arguments");
    let job = Command::new(program(model)).args(arguments.split(' ')).output().expect("it starts");
    assert!(job.status.success(), "{command}: {}", String::from_utf8_lossy(&job.stderr));
    String::from_utf8(job.stdout).expect("text")
}

/// A row of CSV for each run, and the seconds of them all.
fn run_sweep(arguments: &str) -> (String, f64) {
    let flags = in_full(&format!("sweep -o runs.csv {arguments}"));
    let (summary, folder) = job::run_in_folder(1, &[], &flags).expect("it is accepted");
    let rows = fs::read_to_string(folder.path().join("runs.csv")).expect("it is written");
    (rows, summary["seconds"].as_f64().expect("a clock"))
}

/// For each row, the sum of some columns.
fn values(csv: &str, columns: &[&str]) -> Vec<f64> {
    let (header, rows) = csv.split_once('\n').expect("a header");
    let sum = |row: &str| {
        let fields = header.split(',').zip(row.split(','));
        let fields = fields.filter(|(name, _)| columns.contains(name));
        fields.map(|(_, field)| field.parse::<f64>().expect("a number")).sum()
    };
    rows.lines().map(sum).collect()
}

fn total(csv: &str, column: &str) -> f64 {
    values(csv, &[column]).iter().sum()
}

fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (count - 1.0) / count).sqrt())
}

/// A ratio of speeds means nothing unless both programs play the same game.
fn check(figure: &str, columns: &[&str], (flags, command): Pair) {
    let theirs = values(&run_baseline(command), columns);
    let ours = values(&run_sweep(&format!("--runs {} {flags}", theirs.len())).0, columns);
    let [(ours, our_error), (theirs, their_error)] = [&ours, &theirs].map(|v| mean_and_error(v));
    eprintln!("{flags}: {ours:.1} ± {our_error:.1} {figure}, in C {theirs:.1} ± {their_error:.1}");
    let is_alike = (ours - theirs).abs() < TOLERANCE * our_error.hypot(their_error);
    assert!(is_alike, "the baseline `{command}` does not play the game that rps-hpc does");
}

/// Steps a second, not runs, since the length of a game is left to chance.
fn rates((flags, command): Pair) -> [f64; 2] {
    let ours = match flags.strip_prefix("sweep") {
        Some(arguments) => {
            let (rows, seconds) = run_sweep(arguments);
            total(&rows, "steps") / seconds
        }
        None => {
            let steps = flags.rsplit(' ').next().and_then(|steps| steps.parse::<f64>().ok());
            let seconds = job::seconds(1, &in_full(flags), &["compute", "exchange"]);
            steps.expect("the steps come last") / seconds.expect("it is accepted")
        }
    };
    let rows = run_baseline(command);
    [ours, total(&rows, "steps") / total(&rows, "seconds")]
}

fn main() {
    ["grid", "ecology", "bots", "rules", "games", "worlds"].into_iter().for_each(compile);
    CHECKED.into_iter().for_each(|(figure, columns, pair)| check(figure, columns, pair));
    println!("| `rps-hpc` | Steps a second | In plain C | Ratio |\n|---|---|---|---|");
    // An argument chooses the rows whose baseline's command contains it.
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    for pair in TIMED
        .into_iter()
        .chain(TIMED_GAMES)
        .chain(TIMED_WORLDS)
        .filter(|pair| pair.1.contains(&wanted))
    {
        let mut pairs = [pair; PAIRS].map(rates);
        pairs.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
        let [ours, theirs] = pairs[PAIRS / 2];
        println!("| `{}` | {ours:.2e} | {theirs:.2e} | {:.1} |", pair.0, ours / theirs);
    }
}
