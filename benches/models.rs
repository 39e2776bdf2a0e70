//! The models' speed, in turns, generations or bot steps a second, and the grid's set-up, in cells a second.
//!
//! Each sample is a real run of the release binary, timed by the clocks in its own `--json`.

use std::process::Command;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_rps-hpc");
const PLAYING: &[&str] = &["compute", "exchange"];

/// The summary of a run, unless it was refused, as a kernel that this processor lacks is.
fn run(ranks: usize, flags: &str) -> Option<Value> {
    let mut command = Command::new(BINARY);
    if ranks > 1 {
        command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/launch.sh"));
        command.arg(ranks.to_string()).arg(BINARY);
    }
    let flags = format!("{flags} --seed 1 --stop never --no-output --json");
    let job = command.args(flags.split_whitespace()).output().expect("the job starts");
    if job.status.code() == Some(2) {
        return None;
    }
    assert!(job.status.success(), "{}", String::from_utf8_lossy(&job.stderr));
    Some(serde_json::from_slice(&job.stdout).expect("one JSON object"))
}

fn measure(
    criterion: &mut Criterion,
    name: &str,
    ranks: usize,
    flags: &str,
    work: u64,
    clocks: &[&str],
) {
    let (group, name) = name.split_once('/').expect("GROUP/NAME");
    let mut group = criterion.benchmark_group(group);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(work));
    let time = || {
        let summary = run(ranks, flags).expect("the run is accepted");
        let seconds = clocks.iter().map(|&clock| summary["seconds"][clock].as_f64().unwrap());
        Duration::from_secs_f64(seconds.sum())
    };
    group.bench_function(name, |bencher| {
        bencher.iter_custom(|runs| (0..runs).map(|_| time()).sum())
    });
    group.finish();
}

fn turns(criterion: &mut Criterion, name: &str, ranks: usize, side: u64, rounds: u64, flags: &str) {
    let each = side * side * 2 / 9;
    let flags = format!("grid --size {side} --counts {each} --steps {rounds} {flags}");
    measure(criterion, name, ranks, &flags, 3 * each * rounds, PLAYING);
}

fn kernels(criterion: &mut Criterion) {
    for (kernel, rounds) in
        [("avx512", 1000), ("avx2", 1000), ("neon", 500), ("portable", 200), ("reference", 5)]
    {
        let flags = format!("--kernel {kernel}");
        if run(1, &format!("grid --size 15 --steps 0 {flags}")).is_some() {
            turns(criterion, &format!("1024x1024/{kernel}"), 1, 1024, rounds, &flags);
        }
    }
    turns(criterion, "1024x1024/exact schedule", 1, 1024, 10, "--schedule exact");
    turns(criterion, "1024x1024/torus", 1, 1024, 1000, "--boundary periodic");
}

fn scaling(criterion: &mut Criterion) {
    turns(criterion, "8192x8192/one rank", 1, 8192, 50, "");
    turns(criterion, "8192x8192/two ranks", 2, 8192, 50, "");
    measure(
        criterion,
        "8192x8192/set-up",
        1,
        "grid --size 8192 --steps 0",
        8192 * 8192,
        &["setup"],
    );
}

/// In generations a second, at mobility 3e-5.
fn ecology(criterion: &mut Criterion) {
    for (name, ranks, generations, flags) in [
        ("200", 1, 5000, "--size 200"),
        ("1000", 1, 200, "--size 1000"),
        ("1000 avx2", 1, 200, "--size 1000 --kernel avx2"),
        ("1000 portable", 1, 50, "--size 1000 --kernel portable"),
        ("1000 with 8 species", 1, 100, "--size 1000 --species 8 --beats 1,2,3"),
        ("1000 exact schedule", 1, 1, "--size 1000 --schedule exact"),
        ("4096", 1, 1, "--size 4096"),
        ("4096 on two ranks", 2, 2, "--size 4096"),
    ] {
        if run(1, &format!("ecology {flags} --steps 0")).is_some() {
            let flags = format!("ecology {flags} --steps {generations}");
            measure(criterion, &format!("ecology/{name}"), ranks, &flags, generations, PLAYING);
        }
    }
}

/// A job that resumes with no time to spare plays one round and writes one checkpoint.
fn checkpoint(criterion: &mut Criterion) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a scratch folder");
    let stopped = |command: &str| -> Value {
        let words = command.split(' ').chain(["--time-limit", "1ms", "--json"]);
        let job = Command::new(BINARY).args(words).current_dir(&folder).output();
        serde_json::from_slice(&job.expect("the job starts").stdout).expect("one JSON object")
    };
    for (name, clock) in [("round", "compute"), ("checkpoint", "output")] {
        criterion.benchmark_group("16384x16384").sampling_mode(SamplingMode::Flat).bench_function(
            name,
            |bencher| {
                if !folder.path().join("run.h5").exists() {
                    stopped("grid --size 16384 --snapshot-every 0 -o run.h5");
                }
                let seconds = |_| stopped("resume run.h5")["seconds"][clock].as_f64().unwrap();
                bencher.iter_custom(|runs| Duration::from_secs_f64((0..runs).map(seconds).sum()));
            },
        );
    }
}

/// The first 100 steps from a mixed start, at the default density unless the world is vast.
fn bots(criterion: &mut Criterion) {
    for (name, ranks, each, flags) in [
        ("1e6", 1, 333_334, "--size 5774"),
        ("1e6 on two ranks", 2, 333_334, "--size 5774"),
        ("1e6 closest", 1, 333_334, "--size 5774 --encounter closest"),
        ("1e6 in a vast world", 1, 333_334, "--size 1e9"),
        ("1e5", 1, 33_334, "--size 1826"),
        ("1e7", 1, 3_333_334, "--size 18257"),
    ] {
        let flags = format!("bots --counts {each} --steps 100 {flags}");
        measure(criterion, &format!("bots/{name}"), ranks, &flags, 3 * each * 100, PLAYING);
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_secs(1)).measurement_time(Duration::from_secs(12));
    targets = kernels, scaling, checkpoint, ecology, bots
}
criterion_main!(benches);
