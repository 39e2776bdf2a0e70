//! Bad input gets one message with the cause and the fix, status 2, and no file touched.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::job::{Folder, NO_LAUNCHER};

const GRID_REFUSALS: &[(&str, &[&str])] = &[
    ("--size 0", &["--size", "at least 1"]),
    ("--size 10x0", &["at least 1"]),
    ("--size 10x", &["'10x'", "WIDTHxHEIGHT"]),
    ("--size -5", &["'-5'", "WIDTHxHEIGHT"]),
    ("--size 2x3x4", &["flat", "three dimensions"]),
    ("--size 2x3x4x5", &["WIDTHxHEIGHT"]),
    ("--size 1e10", &["at most 1000000000"]),
    ("--size 15 --counts 100,100,26", &["226 gestures", "225 cells", "--counts"]),
    ("--counts 9e18", &["27000000000000000000 gestures do not fit"]),
    ("--counts 0", &["no gestures", "--counts"]),
    ("--size 2", &["no gestures", "--density"]),
    ("--counts 1,2", &["ROCK,PAPER,SCISSORS"]),
    ("--counts 5 --density 0.5", &["--counts", "--density"]),
    ("--density 1.5", &["0 to 1"]),
    ("--density nan", &["0 to 1"]),
    ("--size 15 --boundary periodic --schedule parallel", &["12x12 or 16x16", "--schedule exact"]),
    ("--size 2x8 --boundary periodic --schedule exact", &["at least 3", "3x8"]),
    ("--steps -1", &["--steps", "whole number"]),
    ("--count-every 0", &["--count-every", "from 1"]),
    ("--watch --delay -1", &["--delay", "seconds"]),
    ("--time-limit 90", &["--time-limit", "with its unit"]),
    ("--time-limit -1h", &["--time-limit", "above 0"]),
    ("--checkpoint-every often", &["--checkpoint-every", "steps, or a time"]),
    ("--checkpoint-every 5 --no-output", &["--checkpoint-every", "--no-output"]),
    ("--kernel fast", &["'fast'", "reference"]),
    (
        if cfg!(target_arch = "aarch64") { "--kernel avx2" } else { "--kernel neon" },
        &["cannot run", "auto"],
    ),
    ("--size 1e7 --force -o old.h5", &["needs 38.3 TB", "--size"]),
    ("-o old.h5", &["old.h5 already exists", "--force"]),
    ("-o locked.h5 --force", &["locked.h5", "read-only"]),
    ("-o nowhere/new.h5", &["nowhere/new.h5", "folder does not exist"]),
    ("-o old.h5/new.h5", &["old.h5/new.h5", "Not a directory"]),
    ("-o folder --force", &["is a folder"]),
    ("-o new.h5 --no-output", &["--no-output"]),
];

const BOTS_REFUSALS: &[(&str, &[&str])] = &[
    ("--size -1", &["--size", "above 0"]),
    ("--size 5xinf", &["--size", "above 0"]),
    ("--size 0", &["--size", "above 0"]),
    ("--speed -1", &["--speed", "from 0"]),
    ("--speed -inf", &["--speed", "from 0"]),
    ("--speed nan", &["--speed", "from 0"]),
    ("--range 0", &["--range", "above 0"]),
    ("--range inf", &["--range", "above 0"]),
    ("--turn NaN", &["--turn", "0 to 360"]),
    ("--turn -3", &["--turn", "0 to 360"]),
    ("--counts 0", &["no bots", "--counts"]),
    ("--counts -4", &["--counts", "whole numbers"]),
    ("--counts 1e12", &["138.0 TB", "lower --counts"]),
    ("--counts 6148914691236517206", &["at least 18.4 EB"]),
    ("--size 1e18", &["precision", "--size", "--range"]),
    ("--speed 1e-12", &["precision", "--size", "--speed"]),
    ("--speed 1e20", &["precision", "--speed"]),
    ("-o old.h5", &["already exists"]),
];

const ECOLOGY_REFUSALS: &[(&str, &[&str])] = &[
    ("--dominance ragged.csv", &["ragged.csv", "row 2 (line 2) has 2 entries"]),
    ("--dominance absent.csv", &["absent.csv", "No such file"]),
    ("--dominance /dev/zero", &["limit of 1.0 MB"]),
    ("--dominance [[0,1,0],[0,0,1]]", &["2 by 3", "square"]),
    ("--dominance [[0,1],[0,2]]", &["row 2, column 2", "diagonal"]),
    ("--dominance [[0,1],[0,0]] --species 3", &["--species 3", "2 species"]),
    ("--dominance [[0,1e9],[0,0]] --selection 2", &["row 1, column 2", "limit"]),
    ("--dominance [[0,1],[0,0]] --beats 1", &["--dominance", "--beats"]),
    ("--selection -1", &["'-1'", "--selection", "from 0"]),
    ("--reproduction 1,nan,1", &["nan", "--reproduction"]),
    ("--replacement 1,2", &["--replacement has 2 values for 3 species"]),
    ("--exchange inf", &["--exchange", "from 0"]),
    ("--mobility 1e5", &["--mobility 1e5", "limit"]),
    ("--mobility 1e-5 --exchange 1", &["--mobility", "--exchange"]),
    ("--selection 0 --reproduction 0 --mobility 0", &["all rates are 0"]),
    ("--species 16", &["'16'", "2 to 15"]),
    ("--species 1", &["2 to 15"]),
    ("--beats 3", &["--beats 3", "1 to 2"]),
    ("--names a,b", &["2 names for 3 species"]),
    ("--names a,b,A", &["twice"]),
    ("--counts 1,2", &["--counts has 2 values"]),
    ("--size 10 --counts 34", &["102 individuals", "100 cells"]),
    ("--density 0", &["no individuals"]),
    ("--neighbours 5", &["'5'", "4", "8"]),
    ("--accuracy 0", &["--accuracy", "1 to 1024"]),
    ("--size 1x50", &["at least 2", "2x50"]),
    ("--size 101x50 --schedule parallel", &["even", "100x50 or 102x50", "--schedule exact"]),
    ("--size 1e7 --exchange 1", &["TB of memory", "--size"]),
];

fn assert_refused(ranks: usize, model: &str, refusals: &[(&str, &[&str])]) {
    let folder = Folder::new();
    fs::write(folder.path("old.h5"), "precious").unwrap();
    fs::write(folder.path("locked.h5"), "precious").unwrap();
    fs::set_permissions(folder.path("locked.h5"), fs::Permissions::from_mode(0o444)).unwrap();
    fs::write(folder.path("ragged.csv"), "0,0,1\n1,0\n0,1,0\n").unwrap();
    fs::create_dir(folder.path("folder")).unwrap();
    let before = folder.contents();
    for (flags, phrases) in refusals {
        folder.run_refused(ranks, &format!("{model} {flags}"), b"").assert_one_error(phrases);
        assert_eq!(folder.contents(), before, "{flags}");
    }
}

#[test]
fn without_a_launcher() {
    assert_refused(NO_LAUNCHER, "grid", GRID_REFUSALS);
    assert_refused(NO_LAUNCHER, "bots", BOTS_REFUSALS);
    assert_refused(NO_LAUNCHER, "ecology", ECOLOGY_REFUSALS);
}

#[test]
fn on_three_ranks() {
    assert_refused(3, "grid", GRID_REFUSALS);
    assert_refused(3, "bots", &BOTS_REFUSALS[10..]);
    assert_refused(3, "ecology", &ECOLOGY_REFUSALS[..2]);
    assert_refused(
        3,
        "grid",
        &[
            // Two of the ranks are idle.
            ("--size 15 -o old.h5", &["already exists"]),
        ],
    );
}

#[test]
fn a_memory_limit_on_one_rank_is_found_before_any_work() {
    // The figures include the program, whose size varies, so both lie midway between two roundings.
    let script =
        "[ $OMPI_COMM_WORLD_RANK = 0 ] || ulimit -v 1000000; exec \"$0\" grid --size 83000";
    Folder::new()
        .run_script(2, script)
        .failed(2, &["needs 2.8 GB", "1.4 GB of it on one rank", "ulimit"]);
}

#[test]
fn more_bots_than_memory_holds_are_refused() {
    let script = "ulimit -v 2000000; exec \"$0\" bots --size 1e5 --counts 1e8";
    Folder::new().run_script(NO_LAUNCHER, script).failed(2, &["GB of memory", "lower --counts"]);
}

#[test]
fn a_flat_table_that_fits_is_not_refused() {
    let script = "ulimit -v 1500000; exec \"$0\" grid --size 1e8x1 --steps 1 --no-output --json";
    assert_eq!(Folder::new().run_script(NO_LAUNCHER, script).json()["steps"], 1);
}

#[test]
fn help_and_version_print_once() {
    for ranks in [NO_LAUNCHER, 3] {
        for (arguments, phrase) in
            [("--help", "Usage:"), ("grid --help", "Usage:"), ("--version", "rps-hpc")]
        {
            let job = Folder::new().run(ranks, arguments).succeeded();
            assert_eq!((job.stdout.matches(phrase).count(), &*job.stderr), (1, ""), "{job:?}");
            assert!(!job.stdout.contains('\x1b'));
        }
    }
}
