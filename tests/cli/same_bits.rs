//! The grid's bits are the same on any number of ranks, with any kernel, in every release.

use crate::job::{Folder, NO_LAUNCHER, RANKS, kernels};

/// A table, and how many of each number of `RANKS` own a part of it.
const TABLES: [(&str, [u64; 6]); 8] = [
    ("--size 1x30", [1, 1, 1, 1, 1, 1]),
    ("--size 15x15", [1, 1, 1, 1, 1, 1]),
    ("--size 257x131", [1, 2, 2, 2, 2, 2]),
    // 44 tiles are 4 by 11, so they meet at corners.
    ("--size 1001x703", [1, 2, 3, 4, 7, 44]),
    ("--size 4x4 --boundary periodic", [1, 1, 1, 1, 1, 1]),
    ("--size 4x260 --boundary periodic", [1, 2, 3, 4, 4, 4]),
    ("--size 1028x68 --boundary periodic", [1, 2, 3, 4, 4, 4]),
    ("--size 1000x700 --boundary periodic", [1, 2, 3, 4, 7, 44]),
];

/// Compares the launches that `wanted` accepts, by the indices of their table, ranks and kernel,
/// with the reference on no launcher.
fn assert_same_bits(wanted: impl Fn(usize, usize, usize) -> bool) {
    for (t, (table, ranks_used)) in TABLES.into_iter().enumerate() {
        let folder = Folder::new();
        let play = |ranks: usize, kernel: &str| {
            let file = format!("{ranks}-{kernel}.h5");
            let flags =
                "--schedule parallel --seed 11 --steps 24 --stop never --snapshot-every 10 --json";
            let summary = folder
                .run(ranks, &format!("grid {table} {flags} --kernel {kernel} -o {file}"))
                .json();
            assert_eq!(summary["kernel"], kernel);
            (summary, folder.datasets(&file))
        };
        let (expected, datasets) = play(NO_LAUNCHER, "reference");
        assert_eq!(datasets.snapshot_step, [0, 10, 20, 24]);
        datasets.assert_counts_match_cells();
        for (r, (ranks, used)) in RANKS.into_iter().zip(ranks_used).enumerate() {
            for (_, kernel) in kernels().into_iter().enumerate().filter(|&(k, _)| wanted(t, r, k)) {
                let case = format!("{table} on {ranks} ranks with {kernel}");
                let (summary, found) = play(ranks, kernel);
                assert_eq!(summary["ranks"], ranks, "{case}");
                assert_eq!(summary["ranks_used"], used, "{case}");
                assert_eq!(summary["digest"], expected["digest"], "{case}");
                assert_eq!(summary["counts"], expected["counts"], "{case}");
                assert!(found == datasets, "{case}");
            }
        }
    }
}

#[test]
fn every_table_with_the_kernels_in_turn() {
    assert_same_bits(|table, ranks, kernel| {
        // Starting 64 ranks takes seconds. The default grid's test has them between walls.
        (RANKS[ranks] < 64 || table == 7) && (table + ranks) % kernels().len() == kernel
    });
}

#[test]
#[ignore = "slow: make validate"]
fn every_table_on_every_number_of_ranks_with_every_kernel() {
    assert_same_bits(|_, _, _| true);
}

#[test]
fn the_default_grid_keeps_64_ranks_at_work() {
    let folder = Folder::new();
    let command = "grid --seed 3 --steps 100 --no-output --json";
    let (alone, together) =
        (folder.run(NO_LAUNCHER, command).json(), folder.run(64, command).json());
    assert_eq!(together["ranks_used"], 64);
    assert_eq!(together["digest"], alone["digest"]);
}

/// A change to any of these must raise the stream version.
#[test]
fn digests_are_pinned() {
    for (flags, digest) in [
        ("--size 600x200 --steps 0", "1313d4d05c066377"),
        ("--size 600x200 --steps 50", "2bb77caacb90e8e8"),
        ("--size 600x200 --steps 50 --boundary periodic --accuracy 3", "add0b34ced6af78b"),
        ("--size 600x200 --steps 50 --schedule exact", "cc664103fbe93b86"),
    ] {
        let command = format!("grid {flags} --seed 7 --no-output --json");
        assert_eq!(Folder::new().run(NO_LAUNCHER, &command).json()["digest"], digest, "{flags}");
    }
}

#[test]
fn the_default_schedule_is_parallel_from_4096_cells_on() {
    for (size, schedule) in [("15", "exact"), ("63x65", "exact"), ("64", "parallel")] {
        let command = format!("grid --size {size} --steps 5 --seed 7 --no-output --json");
        let job = Folder::new().run(NO_LAUNCHER, &command);
        assert!(job.stderr.contains(&format!("on 1 rank, {schedule} schedule")), "{}", job.stderr);
        let named = Folder::new().run(NO_LAUNCHER, &format!("{command} --schedule {schedule}"));
        let summary = job.json();
        assert_eq!(
            (&summary["schedule"], &summary["digest"]),
            (&schedule.into(), &named.json()["digest"])
        );
    }
}

#[test]
fn a_drawn_seed_is_fresh_and_repeats_the_run() {
    let folder = Folder::new();
    let command = "grid --size 200 --steps 5 --json";
    let (first, second) = (folder.run(3, command).json(), folder.run(3, command).json());
    assert_ne!(first["digest"], second["digest"]);
    let seed = first["seed"].as_u64().unwrap();
    assert!(seed < 1 << 53 && folder.path(&format!("grid-{seed}.h5")).exists());
    let again = folder.run(NO_LAUNCHER, &format!("{command} --seed {seed} --no-output")).json();
    assert_eq!(again["digest"], first["digest"]);
}
