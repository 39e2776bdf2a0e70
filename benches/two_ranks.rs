//! Two ranks and two threads against one, beside what the machine gives two runs that exchange nothing.

mod job;

const TRIES: usize = 5;

/// A world, and half of it.
const WORLDS: [[&str; 2]; 6] = [
    ["grid --size 2048 --steps 400", "grid --size 2048x1024 --steps 400"],
    [
        "rules --rule A->0@1 --rule A+0->A+A@2 --density 1 --size 256x256x256 --steps 10",
        "rules --rule A->0@1 --rule A+0->A+A@2 --density 1 --size 256x256x128 --steps 10",
    ],
    ["grid --size 8192 --steps 20", "grid --size 8192x4096 --steps 20"],
    [
        "ecology --size 4096 --exchange 60 --steps 6",
        "ecology --size 4096x2048 --exchange 60 --steps 6",
    ],
    [
        "ecology --size 4096 --exchange 1 --schedule exact --steps 8",
        "ecology --size 4096x2048 --exchange 1 --schedule exact --steps 8",
    ],
    [
        "bots --size 10000 --counts 1000000 --steps 10",
        "bots --size 10000x5000 --counts 500000 --steps 10",
    ],
];

fn seconds(ranks: usize, flags: &str) -> f64 {
    job::seconds(ranks, flags, &["compute", "exchange"]).expect("the run is accepted")
}

/// Until the slower of two runs has ended.
fn side_by_side(flags: &str) -> f64 {
    std::thread::scope(|scope| {
        let other = scope.spawn(|| seconds(1, flags));
        seconds(1, flags).max(other.join().expect("the run ends"))
    })
}

fn main() {
    println!(
        "| `rps-hpc` | Two ranks | Two threads | Two halves side by side |\n|---|---|---|---|"
    );
    for [whole, half] in WORLDS {
        let tries = [(); TRIES].map(|()| {
            let (ranks, alone) = (seconds(2, whole), seconds(1, whole));
            let threads = seconds(1, &format!("{whole} --threads 2"));
            [ranks, threads, side_by_side(half)].map(|together| alone / together)
        });
        let columns =
            [0, 1, 2].map(|column| job::median_and_range(tries.map(|ratios| ratios[column])));
        println!("| `{whole}` | {} |", columns.join(" | "));
    }
}
