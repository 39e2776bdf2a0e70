//! Real runs of the release binary, timed by the clocks in its own `--json`.
//! `RPS_HPC` may name another binary.
#![allow(dead_code, reason = "each benchmark uses a part")]

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// The summary of a command, started in a scratch folder through a `wrapper` on so many ranks.
/// There is none if it was refused, as a kernel that this processor lacks is.
pub fn run(ranks: usize, wrapper: &[&str], flags: &str) -> Option<Value> {
    run_in_folder(ranks, wrapper, flags).map(|(summary, _)| summary)
}

/// The same, with the folder and what was written there.
pub fn run_in_folder(ranks: usize, wrapper: &[&str], flags: &str) -> Option<(Value, TempDir)> {
    let binary = std::env::var("RPS_HPC").unwrap_or(env!("CARGO_BIN_EXE_rps-hpc").to_owned());
    let binary = std::fs::canonicalize(binary).expect("the binary is there");
    let binary = binary.to_str().expect("its path is text");
    let (launcher, count) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/launch.sh"), ranks.to_string());
    let launch = [launcher, &count].into_iter().filter(|_| ranks > 1);
    let mut words =
        launch.chain(wrapper.iter().copied()).chain([binary]).chain(flags.split_whitespace());
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a scratch folder");
    let mut command = Command::new(words.next().expect("there is a program"));
    let job = command.args(words).args(["--seed", "1", "--json"]).current_dir(&folder).output();
    let job = job.expect("the job starts");
    match job.status.code() {
        Some(0 | 75) => {
            Some((serde_json::from_slice(&job.stdout).expect("one JSON object"), folder))
        }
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

/// The median of some `values`, with the lowest and the highest.
pub fn median_and_range<const N: usize>(mut values: [f64; N]) -> String {
    values.sort_by(f64::total_cmp);
    format!("{:.2} ({:.2} to {:.2})", values[N / 2], values[0], values[N - 1])
}

/// Compiles `benches/NAME.c` into a library that ranks can preload.
pub fn library(name: &str) -> PathBuf {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.so"));
    let source = format!("{}/benches/{name}.c", env!("CARGO_MANIFEST_DIR"));
    let mut compiler = Command::new(std::env::var("MPICC").unwrap_or("mpicc".to_owned()));
    compiler.args(["-O2", "-shared", "-fPIC", &source, "-o"]).arg(&library);
    assert!(compiler.status().expect("mpicc runs").success());
    library
}

/// The latency that [`step_over_tcp`] can add, in seconds.
pub const DELAY: f64 = 500e-6;

/// The seconds of a step of two ranks that talk over TCP. `delay` is the library `delay_tcp`, if there
/// is to be a [`DELAY`].
pub fn step_over_tcp(flags: &str, delay: Option<&Path>) -> f64 {
    let mut wrapper = ["env", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo"]
        .map(String::from)
        .to_vec();
    if let Some(library) = delay {
        wrapper.extend([
            format!("LD_PRELOAD={}", library.display()),
            format!("DELAY_US={}", DELAY * 1e6),
        ]);
    }
    let wrapper = Vec::from_iter(wrapper.iter().map(String::as_str));
    let summary =
        run(2, &wrapper, &format!("{flags} --stop never --no-output")).expect("it is accepted");
    let number = |value: &Value| value.as_f64().expect("a number");
    (number(&summary["seconds"]["compute"]) + number(&summary["seconds"]["exchange"]))
        / number(&summary["steps"])
}

/// Writes out the words of some `flags` that stand for a model.
pub fn in_full(flags: &str) -> String {
    let examples = concat!("rules --config ", env!("CARGO_MANIFEST_DIR"), "/examples");
    (flags.replace("DILEMMA", "EXAMPLES/dilemma.toml --param b=1.02 --param self=0"))
        .replace("CONTACT", "EXAMPLES/contact.toml")
        .replace("FIXATION", "EXAMPLES/fixation.toml --size 10 --neighbours 6 --param w=0.025")
        .replace("EXAMPLES", examples)
}
