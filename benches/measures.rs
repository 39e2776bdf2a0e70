//! The time that each measure adds to a run of 1024x1024 at the default cadence.

mod job;

const TRIES: usize = 3;

/// The worlds have three species, so that one expression fits all. Each has 1000 steps or the
/// cadences that those would have.
const WORLDS: [(&str, &str); 3] = [
    ("`ecology`", "ecology --steps 200"),
    (
        "`ecology --exchange 1 --schedule exact`",
        "ecology --exchange 1 --schedule exact --steps 100",
    ),
    ("`grid`", "grid --steps 1000"),
];
const CADENCES: &str = "--measure-every 10 --sample-every 10";

const MEASURES: [&str; 11] = [
    "density",
    "unlike",
    "pairs",
    "correlation",
    "covariance",
    "clusters",
    "cluster_sizes",
    "spectrum",
    "order --let order=abs(share(rock)-share(paper))",
    "gain --let gain=is(rock)*n(scissors)",
    "lead --let gain=is(rock)*n(scissors) --let lead=most(gain)-gain",
];

fn seconds(world: &str, more: &str) -> f64 {
    let flags = format!("{world} --size 1024 --snapshot-every 0 {more}");
    job::seconds(1, flags.trim_end(), &["compute", "output"]).expect("the run is accepted")
}

fn main() {
    let headings = WORLDS.map(|(heading, _)| heading).join(" | ");
    println!("| `--measure` | {headings} |\n|---|---|---|---|");
    for measure in MEASURES {
        let added = WORLDS.map(|(_, world)| {
            let mut ratios = [(); TRIES].map(|()| {
                seconds(world, &format!("--measure {measure} {CADENCES}")) / seconds(world, "")
            });
            ratios.sort_by(f64::total_cmp);
            format!("{:.0}%", 100.0 * (ratios[TRIES / 2] - 1.0))
        });
        println!("| `{measure}` | {} |", added.join(" | "));
    }
}
