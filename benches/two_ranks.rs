//! Two ranks against one, beside what the machine gives two runs that exchange nothing.

mod job;

const TRIES: usize = 5;

/// A world, and half of it.
const WORLDS: [[&str; 2]; 5] = [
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
    println!("| `rps-hpc` | Two ranks | Two halves side by side |\n|---|---|---|");
    for [whole, half] in WORLDS {
        let tries = [(); TRIES].map(|()| {
            let (ranks, alone, halves) = (seconds(2, whole), seconds(1, whole), side_by_side(half));
            [alone / ranks, alone / halves]
        });
        let [ranks, halves] = [0, 1].map(|column| {
            let mut ratios = tries.map(|ratios| ratios[column]);
            ratios.sort_by(f64::total_cmp);
            format!("{:.2} ({:.2} to {:.2})", ratios[TRIES / 2], ratios[0], ratios[TRIES - 1])
        });
        println!("| `{whole}` | {ranks} | {halves} |");
    }
}
