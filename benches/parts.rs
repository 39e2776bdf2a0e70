//! The parts of a run: each kernel, the halo exchange, the start and the writers.

mod job;

use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};

/// A name, the ranks, the flags, and the work that they ask for.
type Case<'a> = (&'a str, usize, &'a str, u64);

fn measure(criterion: &mut Criterion, group: &str, clock: &str, cases: &[Case]) {
    let mut group = criterion.benchmark_group(group);
    for &(name, ranks, flags, work) in cases {
        let seconds = |_| job::seconds(ranks, flags, &[clock]).expect("the kernel is there");
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(work));
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|runs| Duration::from_secs_f64((0..runs).map(seconds).sum()))
        });
    }
    group.finish();
}

/// In turns, attempts and bot steps a second.
fn kernels(criterion: &mut Criterion) {
    // Each kernel's steps make a sample of about the same length.
    let kernels =
        [("avx512", 200), ("avx2", 200), ("neon", 100), ("portable", 50), ("reference", 1)];
    for (model, flags, work, steps_each) in [
        ("grid", "--size 1024 --counts 233016", 3 * 233_016, 4),
        ("ecology", "--size 256 --exchange 60", 256 * 256 * 61, 2),
        ("bots", "--size 500 --counts 2500", 3 * 2500, 5),
    ] {
        for (kernel, steps) in kernels.map(|(kernel, steps)| (kernel, steps * steps_each)) {
            let flags = format!("{model} {flags} --kernel {kernel}");
            if job::seconds(1, &format!("{flags} --steps 0"), &[]).is_some() {
                let case = (kernel, 1, &*format!("{flags} --steps {steps}"), work * steps);
                measure(criterion, &format!("kernel/{model}"), "compute", &[case]);
            }
        }
    }
}

/// In bot steps a second, with thousands of bots in range of each.
fn crowd(criterion: &mut Criterion) {
    let cases = [
        ("closest 3e4", 1, "bots --counts 1e4 --range 100 --encounter closest --steps 10", 300_000),
        ("closest 3e5", 1, "bots --counts 1e5 --range 100 --encounter closest --steps 1", 300_000),
        ("stripes 3e5", 1, "bots --counts 1e5 --range 100 --start stripes --steps 1", 300_000),
    ];
    measure(criterion, "crowd", "compute", &cases);
}

/// In steps a second, if the exchange were all. It includes the reduction and the waiting.
fn halo(criterion: &mut Criterion) {
    let cases = [
        ("grid 1024", 2, "grid --size 1024 --steps 1000", 1000),
        ("ecology 1024", 2, "ecology --size 1024 --steps 50", 50),
        ("bots 1e5", 2, "bots --size 1826 --counts 33334 --steps 200", 200),
    ];
    measure(criterion, "halo", "exchange", &cases);
}

/// In cells or bots a second.
fn start(criterion: &mut Criterion) {
    let cases = [
        ("grid", 1, "grid --size 8192 --steps 0", 8192 * 8192),
        ("bots", 1, "bots --size 5774 --counts 333334 --steps 0", 1_000_002),
    ];
    measure(criterion, "start", "setup", &cases);
}

/// In cells or bots a second. Every run writes a first and a last snapshot.
fn writers(criterion: &mut Criterion) {
    let cases = [
        ("grid", 1, "grid --size 4096 --steps 4 --snapshot-every 1", 5 * 4096 * 4096),
        ("bots", 1, "bots --size 1826 --counts 33334 --steps 4 --snapshot-every 1", 5 * 100_002),
    ];
    measure(criterion, "snapshot", "output", &cases);
    let flags = "grid --size 4096 --steps 21 --snapshot-every 0 --checkpoint-every 1";
    measure(criterion, "checkpoint", "output", &[("grid", 1, flags, 22 * 4096 * 4096)]);
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(1)).measurement_time(Duration::from_secs(1));
    targets = kernels, crowd, halo, start, writers
}
criterion_main!(benches);
