//! How much of a network's latency the overlap hides: a step of two ranks over TCP with a delay,
//! against the same with none.

mod job;

const TRIES: usize = 5;

/// Each model has a world whose tiles work for about 2 ms between two exchanges, and a larger one. On
/// a torus, both ends of a tile face the other rank.
const WORLDS: [&str; 10] = [
    "grid --size 3072 --steps 300",
    "grid --size 6144 --steps 80",
    "ecology --size 3072 --exchange 60 --steps 40",
    "ecology --size 6144 --exchange 60 --steps 10",
    "ecology --size 1024x768 --exchange 1 --schedule exact --steps 100",
    "ecology --size 2048 --exchange 1 --schedule exact --steps 20",
    "bots --size 3000 --counts 90000 --steps 300",
    "bots --size 5774 --counts 333334 --steps 80",
    "EXAMPLES/nowak-may.toml --size 2048 --counts rest,420000 --steps 250",
    "EXAMPLES/dilemma.toml --size 2048 --steps 8",
];

fn main() {
    let delay = job::library("delay_tcp");
    println!("| `rps-hpc` | A step, in ms | With the latency, times as long |\n|---|---|---|");
    for world in WORLDS {
        let flags = job::in_full(&format!("{world} --boundary periodic"));
        let tries = [(); TRIES]
            .map(|()| [None, Some(&*delay)].map(|delay| job::step_over_tcp(&flags, delay)));
        let step = tries.iter().map(|[plain, _]| 1e3 * plain).fold(f64::MAX, f64::min);
        let ratios = job::median_and_range(tries.map(|[plain, delayed]| delayed / plain));
        println!("| `{world}` | {step:.1} | {ratios} |");
    }
}
