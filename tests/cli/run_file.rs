//! What goes into the run file, and what is left of it when writing fails.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::job::{Folder, NO_LAUNCHER};

#[test]
fn rows_and_snapshots_follow_their_cadences_and_include_the_last_step() {
    for (flags, rows, snapshots) in [
        ("--steps 7 --count-every 3 --snapshot-every 5", &[0, 3, 6, 7][..], &[0, 5, 7][..]),
        ("--rounds 6 --count-every 3 --snapshot-every 0", &[0, 3, 6], &[0, 6]),
        (
            "--steps 25 --count-every 99",
            &[0, 25],
            &[0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 25],
        ),
        ("--steps 2 --schedule exact", &[0, 1, 2], &[0, 1, 2]),
        ("--steps 0", &[0], &[0]),
    ] {
        let folder = Folder::new();
        folder
            .run(
                NO_LAUNCHER,
                &format!("grid --size 300x70 --counts 5000,4000,3000 --seed 1 {flags}"),
            )
            .succeeded();
        let datasets = folder.datasets("grid-1.h5");
        assert_eq!((&*datasets.step, &*datasets.snapshot_step), (rows, snapshots), "{flags}");
        assert_eq!(datasets.counts.row(0).to_vec(), [5000, 4000, 3000]);
        assert_eq!(datasets.cells.dim(), (snapshots.len(), 70, 300));
        datasets.assert_counts_match_cells();
        assert_eq!(folder.contents().len(), 1);
    }
}

#[test]
fn the_end_of_a_game_is_recorded() {
    for stop in ["winner", "extinction"] {
        let folder = Folder::new();
        let summary =
            folder.run(2, &format!("grid --size 15 --seed 2 --stop {stop} --json")).json();
        let datasets = folder.datasets("grid-2.h5");
        let alive = |row: ndarray::ArrayView1<u64>| row.iter().filter(|&&count| count > 0).count();
        let first_with = |n| datasets.counts.outer_iter().position(|row| alive(row) == n).unwrap();
        let end = first_with(if stop == "winner" { 1 } else { 2 }) as u64;
        assert_eq!((&summary["stop"], &summary["steps"]), (&stop.into(), &end.into()));
        assert_eq!((datasets.step.last(), datasets.snapshot_step.last()), (Some(&end), Some(&end)));
        assert_eq!(folder.text_attribute("grid-2.h5", "status").as_deref(), Some(stop));
        assert_eq!(
            folder.text_attribute("grid-2.h5", "winner").as_deref(),
            summary["winner"].as_str()
        );
        let extinction =
            folder.open("grid-2.h5").attr("first_extinction").unwrap().read_scalar::<u64>();
        assert_eq!(extinction.unwrap(), first_with(2) as u64);
    }
}

#[test]
fn the_stored_config_holds_the_flags_that_repeat_the_run() {
    for (model, flags, expected) in [
        (
            "grid",
            "--size 80x64 --density 0.3",
            "accuracy boundary count-every counts schedule seed size snapshot-every steps stop stream-version",
        ),
        (
            "bots",
            "--size 40.1x1e-3 --counts 30 --speed 0.1 --range 0.3 --turn 7 --encounter closest",
            "boundary count-every counts encounter range seed size snapshot-every speed steps stop stream-version turn",
        ),
    ] {
        let folder = Folder::new();
        let digest = |flags: &str| {
            folder.run(NO_LAUNCHER, &format!("{model} {flags} --json")).json()["digest"].take()
        };
        let config =
            |file| folder.text_attribute(file, "config").unwrap().parse::<toml::Table>().unwrap();
        let first = digest(&format!(
            "{flags} --boundary torus --steps 30 --kernel portable --force -o first.h5"
        ));
        assert_eq!(config("first.h5").keys().cloned().collect::<Vec<_>>().join(" "), expected);
        let as_flag = |(key, value): (String, toml::Value)| {
            format!("--{key} {} ", value.to_string().replace(['"', '[', ']', ' '], ""))
        };
        let flags: String = config("first.h5").into_iter().map(as_flag).collect();
        assert_eq!(digest(&format!("{flags} -o second.h5")), first);
        assert_eq!(config("second.h5"), config("first.h5"));
    }
}

#[test]
fn force_replaces_a_file_and_keeps_its_permissions_and_links_to_it() {
    let folder = Folder::new();
    fs::write(folder.path("old.h5"), "stale").unwrap();
    fs::set_permissions(folder.path("old.h5"), fs::Permissions::from_mode(0o600)).unwrap();
    for target in ["old.h5", "absent.h5"] {
        symlink(target, folder.path(&format!("to-{target}"))).unwrap();
        folder
            .run(NO_LAUNCHER, &format!("grid --size 40 --steps 1 -o to-{target} --force"))
            .succeeded();
        assert_eq!(folder.datasets(target).step, [0, 1]);
        assert!(folder.path(&format!("to-{target}")).is_symlink());
    }
    assert_eq!(fs::metadata(folder.path("old.h5")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_failed_write_ends_the_job_and_keeps_the_earlier_snapshots() {
    for ranks in [NO_LAUNCHER, 3] {
        let folder = Folder::new();
        // Over 10 MB, which Open MPI's own shared-memory files stay under.
        let script = "ulimit -f 20000; exec \"$0\" grid --size 2000 --snapshot-every 1 --seed 1 -q";
        folder.run_script(ranks, script).failed(1, &["grid-1.h5", "File too large"]);
        let datasets = folder.datasets("grid-1.h5");
        assert!(datasets.snapshot_step.len() >= 5);
        assert_eq!(datasets.step, datasets.snapshot_step);
        datasets.assert_counts_match_cells();
    }
}
