//! Real runs of the release binary, timed by the clocks in its own `--json`.

use std::process::Command;

use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_rps-hpc");

/// The summary of a command, started in a scratch folder through a `wrapper` on so many ranks.
/// There is none if it was refused, as a kernel that this processor lacks is.
pub fn run(ranks: usize, wrapper: &[&str], flags: &str) -> Option<Value> {
    let (launcher, count) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/launch.sh"), ranks.to_string());
    let launch = [launcher, &count].into_iter().filter(|_| ranks > 1);
    let mut words =
        launch.chain(wrapper.iter().copied()).chain([BINARY]).chain(flags.split_whitespace());
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a scratch folder");
    let mut command = Command::new(words.next().expect("there is a program"));
    let job = command.args(words).args(["--seed", "1", "--json"]).current_dir(&folder).output();
    let job = job.expect("the job starts");
    match job.status.code() {
        Some(0 | 75) => Some(serde_json::from_slice(&job.stdout).expect("one JSON object")),
        Some(2) if flags.contains("--kernel") => None,
        _ => panic!("{flags}: {}", String::from_utf8_lossy(&job.stderr)),
    }
}

/// The sum of some `clocks` of a run that plays to its limit.
pub fn seconds(ranks: usize, flags: &str, clocks: &[&str]) -> Option<f64> {
    let output = if clocks.contains(&"output") { "" } else { "--no-output" };
    let summary = run(ranks, &[], &format!("{flags} --stop never {output}"))?;
    clocks.iter().map(|&clock| summary["seconds"][clock].as_f64()).sum()
}
