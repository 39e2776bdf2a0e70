//! The ecology's datasets, on any number of ranks, with any kernel and across a resume.

use std::fs;

use crate::job::{Folder, NO_LAUNCHER, RANKS, kernels};

const SPECIES: [&str; 3] = [
    "--species 3",
    "--species 5 --beats 1,3 --replacement 0.3",
    "--species 8 --beats 1,4 --selection 1,0.9,0.8,0.7,0.6,0.5,0.4,0.3",
];

/// On 64 ranks both are cut 3 by 7, and a row ends in a word that is partly used.
const LATTICES: [&str; 2] = ["--size 770x450", "--size 701x449 --boundary walls"];

#[test]
fn the_note_on_long_generations_spells_its_flag() {
    let command = "ecology --size 8 --exchange 1e9 --generations 0 --no-output";
    let job = Folder::new().run(NO_LAUNCHER, command).succeeded();
    assert!(job.stderr.contains("--time-limit waits"), "{}", job.stderr);
}

/// Compares the launches that `wanted` accepts, by the indices of their world, ranks and kernel,
/// with the `yardstick` kernel on no launcher. Each is stopped after a generation, and resumed elsewhere.
fn assert_same_bits(yardstick: &str, wanted: impl Fn(usize, usize, usize) -> bool) {
    for world in 0..12 {
        let (species, lattice, neighbours) =
            (SPECIES[world % 3], LATTICES[world / 6], 4 << (world % 2));
        let folder = Folder::new();
        let command = format!(
            "ecology {species} {lattice} --neighbours {neighbours} --exchange 5.1 --seed 11 \
             --schedule parallel --generations 4 --snapshot-every 3 --json"
        );
        let reference = folder
            .run(NO_LAUNCHER, &format!("{command} --kernel {yardstick} -o reference.h5"))
            .json();
        let datasets = folder.datasets("reference.h5");
        datasets.assert_counts_match_cells();
        for (r, ranks) in RANKS.into_iter().enumerate() {
            for (_, kernel) in
                kernels().into_iter().enumerate().filter(|&(k, _)| wanted(world, r, k))
            {
                let case = format!("{command} on {ranks} ranks with {kernel}");
                let stop = format!("{command} -o run.h5 --force --time-limit 1ms");
                assert_eq!(folder.run(RANKS[(r + 1) % 5], &stop).status, Some(75), "{case}");
                let summary =
                    folder.run(ranks, &format!("resume run.h5 --kernel {kernel} --json")).json();
                assert_eq!(summary["ranks_used"], ranks.min(21), "{case}");
                assert_eq!(summary["digest"], reference["digest"], "{case}");
                assert!(folder.datasets("run.h5") == datasets, "{case}");
            }
        }
    }
}

#[test]
fn every_world_with_the_ranks_and_kernels_in_turn() {
    assert_same_bits("portable", |world, ranks, kernel| {
        ranks == (world + world / 6) % 6 && kernel == 1 + world % (kernels().len() - 1)
    });
}

#[test]
#[ignore = "slow: make validate"]
fn every_world_on_every_number_of_ranks() {
    assert_same_bits("reference", |world, ranks, kernel| {
        (world + ranks) % kernels().len() == kernel
    });
}

/// The lattice has 8 by 8 blocks, and the last of each row and column is ragged.
#[test]
fn the_exact_schedule_has_the_same_bits_on_any_ranks() {
    let folder = Folder::new();
    let command = "ecology --size 2001x1000 --species 5 --beats 1,3 --exchange 0.5 --seed 11 --steps 2 \
                   --measure unlike,correlation --correlation-range 4 --snapshot-every 0 --json";
    let reference = folder.run(NO_LAUNCHER, &format!("{command} -o reference.h5")).json();
    assert_eq!(reference["schedule"], "exact");
    let datasets = folder.datasets("reference.h5");
    datasets.assert_counts_match_cells();
    for (first, then, writers) in [(2, 7, 1), (7, 64, 3)] {
        let stop = format!("{command} -o run.h5 --force --time-limit 1ms --writers {writers}");
        assert_eq!(folder.run(first, &stop).status, Some(75));
        let summary = folder.run(then, "resume run.h5 --json").json();
        assert!(summary["ranks_used"] == then || summary["ranks_used"] == then - 1, "{summary}");
        for key in ["digest", "mean_unlike", "mean_correlation_length"] {
            assert_eq!(summary[key], reference[key], "{key} on {then} ranks");
        }
        assert!(folder.datasets("run.h5") == datasets, "on {then} ranks");
    }
}

#[test]
fn what_cannot_be_split_runs_on_one_rank_and_says_why() {
    for (model, cause) in [
        ("ecology --size 600 --neighbours all", "no parts"),
        ("ecology --size 600 --schedule exact --kernel reference", "whole lattice"),
        ("ecology --size 600 --schedule ensemble", "groups of a sweep"),
        ("grid --size 15 --boundary periodic", "one turn at a time"),
    ] {
        let command = format!("{model} --steps 1 --seed 1 --no-output --json");
        let command = command.replace("ecology", "ecology --exchange 0");
        let (alone, job) =
            (Folder::new().run(NO_LAUNCHER, &command), Folder::new().run(2, &command));
        assert!(job.stderr.contains(cause), "{}", job.stderr);
        let summary = job.json();
        assert_eq!(
            (&summary["ranks_used"], &summary["digest"]),
            (&1.into(), &alone.json()["digest"])
        );
    }
}

/// A change to any of these must raise the stream version.
#[test]
fn digests_are_pinned() {
    const MANY: &str = "--species 15 --beats 1,2,14 --neighbours 8 --replacement 0.1 --accuracy 3";
    for (flags, digest) in [
        ("", "0e8425364b1b7d2d"),
        ("--exchange 20.5", "12b08fe7b6b6f036"),
        (MANY, "92d0eb35bcd7f692"),
        (&format!("{MANY} --exchange 50"), "11aa53b2a4f7b057"),
        ("--schedule exact", "b623c224c03b299a"),
        ("--schedule exact --size 700x300 --neighbours 8", "1842f46ebc41b398"),
        ("--death 0.2 --mutation 0.01 --boundary walls", "2bc46fc2e1ec279f"),
        ("--neighbours 2 --exchange 9", "a9ce4378961bccec"),
        ("--neighbours all --death 0.2", "cf4d538f2bead874"),
        ("--schedule ensemble --death 0.2", "5afcba7c20290ba1"),
    ] {
        let command = format!(
            "ecology --size 300x70 --steps 20 --seed 7 --schedule parallel {flags} --no-output --json"
        );
        assert_eq!(Folder::new().run(NO_LAUNCHER, &command).json()["digest"], digest, "{flags}");
    }
}

#[test]
fn a_matrix_names_the_species_and_is_not_needed_for_a_resume() {
    let folder = Folder::new();
    let text = "\u{feff};Gräser;\"=1,2\";fox\r\nGräser;0;0;1\r\n\"=1,2\";0,5;0;0\r\nfox;0;2;0\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path("web.csv"), utf16).unwrap();
    for (ranks, schedule) in [(3, "parallel"), (NO_LAUNCHER, "exact")] {
        let command =
            format!("ecology --size 64x200 --seed 1 --schedule {schedule} --force --json");
        folder
            .run(ranks, &format!("{command} --dominance web.csv --steps 4 -o {schedule}.h5"))
            .json();
    }
    fs::remove_file(folder.path("web.csv")).unwrap();
    for schedule in ["parallel", "exact"] {
        let resumed =
            folder.run(NO_LAUNCHER, &format!("resume {schedule}.h5 --steps 9 --json")).json();
        let names: Vec<&String> = resumed["counts"].as_object().unwrap().keys().collect();
        assert_eq!(names, ["Gräser", "=1,2", "fox"]);
        let inline = format!(
            "ecology --size 64x200 --seed 1 --schedule {schedule} --steps 9 --no-output --json \
             --dominance [[0,0,1],[0.5,0,0],[0,2,0]]"
        );
        assert_eq!(folder.run(NO_LAUNCHER, &inline).json()["digest"], resumed["digest"]);
    }
}

#[test]
fn the_defaults_are_stored_resolved() {
    let folder = Folder::new();
    folder.run(NO_LAUNCHER, "ecology --steps 0 --seed 1").succeeded();
    let config = folder.text_attribute("ecology-1.h5", "config").unwrap();
    for line in [
        "size = \"512x512\"",
        "boundary = \"periodic\"",
        "counts = [65536, 65536, 65536]",
        "exchange = 15.72864",
        "schedule = \"parallel\"",
        "accuracy = 1",
        "stream-version = 3",
    ] {
        assert!(config.lines().any(|own| own == line), "{line}: {config}");
    }
    assert!(!config.contains("mobility"));
}
