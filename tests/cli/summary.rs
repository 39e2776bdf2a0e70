//! What a run prints when nothing is a terminal.

use serde_json::json;

use crate::job::{Folder, NO_LAUNCHER};

#[test]
fn json_is_one_object_with_the_promised_fields() {
    let job = Folder::new().run(4, "grid --size 15 --counts 0,150,0 --seed 7 --json");
    assert_eq!(job.stderr.matches("stay idle").count(), 1, "{job:?}");
    let mut summary = job.json();
    let object = summary.as_object_mut().unwrap();
    let seconds = object.remove("seconds").unwrap();
    for clock in ["setup", "compute", "exchange", "output"] {
        assert!(seconds[clock].as_f64().unwrap() >= 0.0);
    }
    let digest = object.remove("digest").unwrap();
    assert_eq!(digest.as_str().unwrap().chars().filter(char::is_ascii_hexdigit).count(), 16);
    let expected = json!({
        "model": "grid", "seed": 7, "steps": 0, "stop": "winner", "winner": "paper",
        "counts": {"rock": 0, "paper": 150, "scissors": 0},
        "ranks": 4, "ranks_used": 1, "schedule": "exact", "kernel": "reference", "output": "grid-7.h5",
    });
    assert_eq!(summary, expected);
}

#[test]
fn the_summary_names_the_winner_or_says_why_there_is_none() {
    for (flags, phrases) in [
        ("--size 15 --counts 50,50,0", &["The winner is paper", "paper 100 "][..]),
        ("--size 15 --steps 1", &["limit of 1 round.", "Raise --steps"]),
        ("--size 100", &["limit of 1,000 rounds", "expected"]),
        ("--size 40 --counts 5 --steps 50", &["Raise --steps"]),
        ("--size 1000x1 --steps 50", &["Raise --steps"]),
        (
            "--size 15 --stop never --schedule parallel",
            &["on to the limit of 1,000 rounds. The winner is scissors."],
        ),
        ("--size 15 --stop extinction", &["No winner", "died out"]),
    ] {
        let job =
            Folder::new().run(NO_LAUNCHER, &format!("grid {flags} --seed 2 --quiet")).succeeded();
        assert_eq!(job.stderr, "");
        for phrase in phrases.iter().chain(&["seed    2\n", "turns/s", "grid-2.h5"]) {
            assert!(job.stdout.contains(phrase), "{phrase}: {job:?}");
        }
    }
}

#[test]
fn no_output_leaves_no_file_even_in_a_bare_environment() {
    let folder = Folder::new();
    let script = "exec env -i ${LD_LIBRARY_PATH:+LD_LIBRARY_PATH=$LD_LIBRARY_PATH} \"$0\" grid --size 15 --no-output --json";
    assert_eq!(folder.run_script(NO_LAUNCHER, script).json()["output"], json!(null));
    assert!(folder.contents().is_empty());
}

#[test]
fn a_summary_that_cannot_be_written_is_a_failure() {
    let script = "exec \"$0\" grid --size 15 --no-output --quiet > /dev/full";
    Folder::new().run_script(NO_LAUNCHER, script).failed(1, &["standard output"]);
}

#[test]
fn watching_into_a_pipe_prints_each_table_as_it_is_stored() {
    let folder = Folder::new();
    let flags =
        "--size 6x100 --schedule parallel --steps 2 --seed 1 --watch --delay 0 --json --quiet";
    let job = folder.run_script(2, &format!("LINES=110 exec \"$0\" grid {flags}"));
    let frames: Vec<String> = job.stderr.split_terminator("\n\n").map(str::to_owned).collect();
    assert_eq!((frames.len(), &job.json()["ranks_used"]), (3, &json!(2)));
    let cells = folder.datasets("grid-1.h5").cells;
    for (round, (frame, table)) in frames.iter().zip(cells.outer_iter()).enumerate() {
        let symbol = |&cell: &u8| ["· ", "🪨", "📄", "✂️"][usize::from(cell)];
        let rows: Vec<String> =
            table.outer_iter().map(|row| row.iter().map(symbol).collect()).collect();
        assert!(
            frame.starts_with(&format!("round {round}\n")) && frame.ends_with(&rows.join("\n")),
            "{frame}"
        );
    }
}

#[test]
fn many_runs_without_a_launcher_can_start_side_by_side() {
    let script = "mkdir tmp; seq 400 | TMPDIR=$PWD/tmp xargs -P 4 -n 1 \"$0\" grid --size 9 --no-output -q --json --seed && rmdir tmp";
    assert_eq!(
        Folder::new().run_script(NO_LAUNCHER, script).succeeded().stdout.lines().count(),
        400
    );
}
