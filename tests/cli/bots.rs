//! The bots' datasets, on any number of ranks and with any kernel.

use crate::job::{Folder, NO_LAUNCHER, RANKS, kernels};

/// The flags that make a world, given the side of a rank's rectangle.
const WORLDS: [fn(f64) -> String; 6] = [
    |_| "--size 120x90 --counts 300,200,100".to_owned(),
    |_| "--size 120 --counts 200 --boundary periodic --encounter closest --range 3".to_owned(),
    |side| format!("--size 120 --counts 200 --speed {}", 2.5 * side),
    |side| {
        format!(
            "--size 120 --counts 40 --range {} --encounter closest --boundary periodic",
            2.5 * side
        )
    },
    |side| format!("--size 120 --counts 8,1,0 --range {} --speed 7", 2.5 * side),
    // Most ranks have no bot.
    |_| "--size 120 --counts 1 --speed 9 --range 20 --boundary periodic".to_owned(),
];

/// The digest, the series, and the bits of every snapshot.
fn play(folder: &Folder, ranks: usize, flags: &str) -> (String, Vec<Vec<u64>>) {
    let command = format!("bots {flags} --seed 4 --stop never -o run.h5 --force --json");
    let summary = folder.run(ranks, &command).json();
    assert_eq!(summary["ranks_used"], ranks.max(1));
    let file = folder.open("run.h5");
    let bits = |name| {
        file.dataset(name)
            .unwrap()
            .read_raw::<f64>()
            .unwrap()
            .into_iter()
            .map(f64::to_bits)
            .collect()
    };
    let datasets = ["step", "counts", "snapshot_step", "position", "heading", "bot_species"];
    (summary["digest"].as_str().unwrap().to_owned(), datasets.map(bits).into())
}

/// Compares the launches that `wanted` accepts, by the indices of their world, ranks and kernel,
/// with the reference on no launcher.
fn assert_same_bits(wanted: impl Fn(usize, usize, usize) -> bool) {
    let folder = Folder::new();
    for (w, world) in WORLDS.into_iter().enumerate() {
        for (r, (ranks, cuts)) in RANKS.into_iter().zip([1.0, 2.0, 3.0, 2.0, 7.0, 8.0]).enumerate()
        {
            let flags = format!("{} --steps 12 --snapshot-every 5", world(120.0 / cuts));
            let reference = play(&folder, NO_LAUNCHER, &format!("{flags} --kernel reference"));
            for (_, kernel) in kernels().into_iter().enumerate().filter(|&(k, _)| wanted(w, r, k)) {
                let found = play(&folder, ranks, &format!("{flags} --kernel {kernel}"));
                assert!(found == reference, "{flags} on {ranks} ranks with {kernel}");
            }
        }
    }
}

#[test]
fn every_world_with_the_kernels_in_turn() {
    assert_same_bits(|world, ranks, kernel| {
        // Starting 64 ranks takes seconds.
        (RANKS[ranks] < 64 || world % 2 == 1) && (world + ranks) % kernels().len() == kernel
    });
}

#[test]
#[ignore = "slow: make validate"]
fn every_world_on_every_number_of_ranks_with_every_kernel() {
    assert_same_bits(|_, _, _| true);
}

/// Several patches on a rank, and more chunks of ids than ranks. A change to a digest must raise
/// the stream version.
#[test]
fn a_large_world_has_the_same_pinned_bits_on_any_ranks() {
    for (boundary, digest) in [("walls", "3c31ec45f5c9cc6f"), ("periodic", "aec8bea0791e1bb4")] {
        let (folder, flags) = (
            Folder::new(),
            format!(
                "--size 2400x1700 --counts 41000 --boundary {boundary} --steps 30 --snapshot-every 0"
            ),
        );
        let alone = play(&folder, NO_LAUNCHER, &flags);
        assert_eq!(alone.0, digest);
        for ranks in [2, 3, 4] {
            assert!(play(&folder, ranks, &flags) == alone, "{boundary} on {ranks} ranks");
        }
    }
}

#[test]
fn the_manuals_small_world_ends_when_it_says() {
    let page = include_str!("../../docs/bots.md");
    let command = page.lines().find_map(|line| line.strip_prefix("rps-hpc ")).unwrap();
    for speed in [1, 2] {
        let flags = format!("{command} --speed {speed} --delay 0 --json");
        let summary = Folder::new().run(NO_LAUNCHER, &flags).json();
        assert_eq!(summary["stop"], "winner");
        assert!(page.contains(&format!("at step {}.", summary["steps"])), "{summary}");
    }
}
