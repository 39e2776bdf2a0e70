//! Starting the program in a scratch folder, and reading what it left.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use hdf5::types::VarLenUnicode;
use ndarray::{Array2, Array3};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

pub const BINARY: &str = env!("CARGO_BIN_EXE_rps-hpc");

/// As a number of ranks.
pub const NO_LAUNCHER: usize = 0;

/// The numbers of ranks on which results must be the same.
pub const RANKS: [usize; 6] = [1, 2, 3, 4, 7, 64];

/// Those that this processor has.
pub fn kernels() -> Vec<&'static str> {
    let mut kernels = vec!["reference", "portable"];
    #[cfg(target_arch = "x86_64")]
    {
        kernels.extend(is_x86_feature_detected!("avx2").then_some("avx2"));
        kernels.extend(is_x86_feature_detected!("avx512bw").then_some("avx512"));
    }
    kernels.extend(cfg!(target_arch = "aarch64").then_some("neon"));
    kernels
}

pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Job {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Debug, PartialEq)]
pub struct Datasets {
    pub step: Vec<u64>,
    pub counts: Array2<u64>,
    pub snapshot_step: Vec<u64>,
    pub cells: Array3<u8>,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn run(&self, ranks: usize, arguments: &str) -> Job {
        self.run_with_input(ranks, arguments, b"")
    }

    pub fn run_with_input(&self, ranks: usize, arguments: &str, input: &[u8]) -> Job {
        self.launch(ranks, [BINARY].into_iter().chain(arguments.split_whitespace()), input)
    }

    /// Has each rank run a shell `script`, in which `$0` is the program.
    pub fn run_script(&self, ranks: usize, script: &str) -> Job {
        self.launch(ranks, ["sh", "-c", script, BINARY], b"")
    }

    /// Asserts that every rank exits with status 2, having finalized MPI: otherwise the launcher
    /// would fail. Each notes its own status, since a launcher reports only the first.
    #[track_caller]
    pub fn run_refused(&self, ranks: usize, arguments: &str, input: &[u8]) -> Job {
        let statuses = NamedTempFile::new().unwrap();
        let script = format!("\"$0\" {arguments}; echo $? >> {}", statuses.path().display());
        let job = self.launch(ranks, ["sh", "-c", &script, BINARY], input).succeeded();
        assert_eq!(
            fs::read_to_string(statuses).unwrap(),
            "2\n".repeat(ranks.max(1)),
            "{arguments}"
        );
        job
    }

    fn launch<'a>(
        &self,
        ranks: usize,
        command: impl IntoIterator<Item = &'a str>,
        input: &[u8],
    ) -> Job {
        let (stdin, mut pipe) = std::io::pipe().unwrap();
        pipe.write_all(input).unwrap();
        drop(pipe);
        let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/launch.sh"))
            .arg(ranks.to_string())
            .args(command)
            .current_dir(self.0.path())
            .stdin(stdin)
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Job {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Every entry's name, with its bytes if it is a file.
    pub fn contents(&self) -> BTreeMap<String, Option<Vec<u8>>> {
        let entries = fs::read_dir(self.0.path()).unwrap().map(Result::unwrap);
        entries.map(|e| (e.file_name().into_string().unwrap(), fs::read(e.path()).ok())).collect()
    }

    pub fn open(&self, name: &str) -> hdf5::File {
        // A lock would pass to the jobs that other tests start meanwhile.
        let mut options = hdf5::File::with_options();
        options.with_fapl(|access| access.file_locking(false)).open(self.path(name)).unwrap()
    }

    pub fn datasets(&self, name: &str) -> Datasets {
        let file = self.open(name);
        let dataset = |name| file.dataset(name).unwrap();
        Datasets {
            step: dataset("step").read_raw().unwrap(),
            counts: dataset("counts").read().unwrap(),
            snapshot_step: dataset("snapshot_step").read_raw().unwrap(),
            cells: dataset("cells").read().unwrap(),
        }
    }

    pub fn text_attribute(&self, name: &str, attribute: &str) -> Option<String> {
        let file = self.open(name);
        Some(file.attr(attribute).ok()?.read_scalar::<VarLenUnicode>().unwrap().to_string())
    }
}

impl Job {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "{self:?}");
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.succeeded().stdout).unwrap()
    }

    #[track_caller]
    pub fn failed(self, status: i32, phrases: &[&str]) {
        assert_eq!(self.status, Some(status), "{self:?}");
        self.assert_one_error(phrases);
    }

    /// Asserts that the job printed just one message, which has all the `phrases`.
    #[track_caller]
    pub fn assert_one_error(self, phrases: &[&str]) {
        assert_eq!(self.stdout, "", "{self:?}");
        assert!(self.stderr.starts_with("error: "), "{self:?}");
        assert_eq!(self.stderr.matches("error:").count(), 1, "{self:?}");
        assert!(phrases.iter().all(|phrase| self.stderr.contains(phrase)), "{phrases:?}: {self:?}");
    }
}

impl Datasets {
    /// Asserts that each snapshot holds what the series says, wherever that has its step.
    pub fn assert_counts_match_cells(&self) {
        assert_eq!(self.cells.dim().0, self.snapshot_step.len());
        for (step, cells) in self.snapshot_step.iter().zip(self.cells.outer_iter()) {
            let Ok(row) = self.step.binary_search(step) else { continue };
            let count = |own: u8| cells.iter().filter(|&&cell| cell == own).count() as u64;
            let found: Vec<u64> = (1..=self.counts.ncols() as u8).map(count).collect();
            assert_eq!(self.counts.row(row).to_vec(), found, "at step {step}");
        }
    }
}
