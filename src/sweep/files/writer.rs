//! The root's writer of a sweep's files. Rows are added as runs end, and put in order at the close.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use super::checkpoints::Checkpoints;
use super::csv::{self, CsvReader};
use super::last_states::LastStates;
use super::means::Means;
use super::output::{OutputFiles, failure, unwritable};
use super::results::{ResultSink, Results};
use super::sidecar::{self, Sidecar};
use crate::error::{Error, Result, refuse};
use crate::statistics::Moments;
use crate::store::means_file::{self, MeansFile};
use crate::store::{Lock, RunPaths, metadata_if_present, remove_if_present, system_failure};
use crate::sweep::design::Design;
use crate::sweep::point_summary::PointSummary;
use crate::text;
use crate::view::terminal::notice;

/// How often the CSV is synced. A written row survives a kill at once, and a crash of the node after this.
const SYNC_INTERVAL: Duration = Duration::from_secs(10);

/// How often the writer checks that its files are still in place. Each check may go to a file server.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub struct ResultsWriter {
    paths: RunPaths,
    pub sidecar: Sidecar,
    pub results: Results,
    files: OutputFiles,
    checkpoints: Checkpoints,
    /// The first seeds of the finished tasks whose checkpoints have yet to be removed.
    retired: Vec<u64>,
    /// `None` if nothing is measured.
    means: Option<Means>,
    /// The first write that failed. After it, nothing more is added to the file.
    write_error: Option<io::Error>,
    /// The first change that another program was seen to have made to the files.
    disturbance: Option<String>,
    synced: Instant,
    checked: Instant,
    pub lock: Lock,
}

impl ResultsWriter {
    /// Resumes the sweep at `paths` if that has this `design`, and otherwise begins a new one. It
    /// refuses to overwrite anything, unless it is told to `replace` what is there.
    pub fn open(
        paths: &RunPaths,
        design: &Design,
        summary: PointSummary,
        config_file: Option<String>,
        replace: bool,
    ) -> Result<Self> {
        let name = &paths.name;
        csv::check_readable(design, summary.widest()).map_err(Error::input)?;
        if name.ends_with('/') || fs::metadata(&paths.file).is_ok_and(|file| !file.is_file()) {
            refuse!("{name} is a folder or a device; give `output` a file's name");
        }
        let mut lock = Lock::take(paths)?.map_err(|error| unwritable(name, &error))?;
        if fs::metadata(&paths.file).is_ok_and(|file| file.permissions().readonly()) {
            return Err(unwritable(name, &io::Error::other("the file is read-only")));
        }
        let earlier = if replace { None } else { earlier_sidecar(paths, design)? };
        let mut means = Means::new(design, &summary);
        let (is_new, mut results) = (earlier.is_none(), Results::new(design, summary));
        let sidecar = match earlier {
            Some(earlier) => Sidecar { design: design.clone(), ..earlier },
            None => Sidecar::new(design.clone(), config_file),
        };
        sidecar.check_readable()?;
        if !is_new {
            read_rows(&paths.file, &mut results)
                .map_err(|cause| Error::input(format!("{name}: {cause}")))?;
        }
        let means_paths = means_file::paths(paths);
        let has_means = (is_new || means.is_some()) && MeansFile::open(&means_paths.file).is_some();
        let is_restored =
            !is_new && means.as_mut().is_none_or(|means| means.restore(paths, design).is_some());
        if !replace {
            system_failure::check().map_err(|failure| failure.refusal(&means_paths.name))?;
        }
        if means.is_some() && is_new && !replace && !has_means && means_paths.file.exists() {
            refuse!(
                "{} is in the way of this sweep's means; move it, or add `force`",
                means_paths.name
            );
        }
        let files = OutputFiles::create(paths, &sidecar, &results, is_new)?;
        if is_new && has_means {
            remove_if_present(&means_paths.file)
                .map_err(|error| failure(&means_paths.name, &error))?;
        }
        if !is_restored && results.done > 0 {
            notice(&format!(
                "note: {} is missing or damaged, so the runs are played again for it",
                means_paths.name
            ));
        }
        lock.record_holder();
        let checkpoints = Checkpoints::of(paths);
        if replace {
            checkpoints.clear();
            LastStates::of(paths).clear();
        }
        Ok(Self {
            means,
            paths: paths.clone(),
            sidecar,
            results,
            files,
            checkpoints,
            retired: Vec::new(),
            write_error: None,
            disturbance: None,
            synced: Instant::now(),
            checked: Instant::now(),
            lock,
        })
    }

    /// Saves the means, unless the files beside them are no longer this sweep's.
    fn save_means(&mut self) {
        if self.means.is_some() {
            self.check_files();
        }
        if let (false, Some(means)) = (self.has_failed(), &mut self.means) {
            self.write_error = means.save(&self.paths, &self.sidecar).err();
        }
    }

    /// Removes the checkpoints of finished tasks, once their rows are on the disk. Any means must
    /// have just been saved.
    fn remove_retired(&mut self) {
        if self.retired.is_empty() || self.has_failed() {
            return;
        }
        self.write_error = self.files.sync().err();
        if self.write_error.is_none() {
            self.retired.drain(..).for_each(|seed| self.checkpoints.remove(seed));
        }
    }

    fn check_files(&mut self) {
        self.disturbance =
            self.disturbance.take().or_else(|| self.files.disturbance(&self.sidecar));
    }
}

impl ResultSink for ResultsWriter {
    fn results(&self) -> &Results {
        &self.results
    }

    /// Whether a run is both in the CSV and in the means.
    fn has(&self, run: usize) -> bool {
        self.results.has(run) && (self.means.is_none() || self.known(run) & 1 == 1)
    }

    fn known(&self, first: usize) -> u64 {
        self.means.as_ref().map_or(0, |means| means.known(self.sidecar.design.locate(first)))
    }

    /// Appends the new rows.
    fn add(&mut self, first: usize, ends: &[u64], sums: &[Moments]) {
        let ((runs, rows), place) =
            (self.results.add_ends(first, ends), self.sidecar.design.locate(first));
        self.means.iter_mut().for_each(|means| means.add(place, runs, sums));
        if self.write_error.is_none() {
            self.write_error = self.files.append(&rows).err();
        }
    }

    /// The removal waits for the next save, so that many long runs do not each cost a save.
    fn retire_checkpoint(&mut self, first: usize) {
        self.retired.push(self.results.seed(first));
    }

    /// Syncs the CSV, checks the files and saves the means, each when it is due.
    fn tend(&mut self) {
        if self.write_error.is_none() && self.synced.elapsed() >= SYNC_INTERVAL {
            self.write_error = self.files.sync().err();
            self.synced = Instant::now();
        }
        if self.checked.elapsed() >= CHECK_INTERVAL {
            self.check_files();
            if self.means.is_none() {
                self.remove_retired();
            }
            self.checked = Instant::now();
        }
        if self.means.as_ref().is_some_and(Means::is_due) {
            self.save_means();
            self.remove_retired();
        }
    }

    fn has_failed(&self) -> bool {
        self.write_error.is_some() || self.disturbance.is_some()
    }

    /// Puts the rows in order and saves the means. If the files were disturbed, it rescues the sweep.
    fn close(&mut self) -> Result<()> {
        self.check_files();
        if !self.has_failed() {
            self.write_error = self.files.rewrite(&self.results).err();
            self.check_files();
        }
        self.save_means();
        self.remove_retired();
        // Another host may have made the checkpoints' folder during this job.
        self.paths.refresh_folder();
        match !self.has_failed() && self.is_complete() {
            true => self.checkpoints.clear(),
            false => self.checkpoints.remove_folder_if_empty(),
        }
        let Some(cause) = &self.disturbance else {
            let error = self.write_error.as_ref();
            return error.map_or(Ok(()), |error| Err(failure(&self.paths.name, error)));
        };
        let runs = text::counted(self.results.done as u64, "run");
        let rescued = self.files.rescue(&self.sidecar, &self.results);
        if let (Ok(path), Some(means)) = (&rescued, &mut self.means) {
            // If the means cannot be saved, a later job repeats the runs for them.
            let _ = means.save(&RunPaths::of(&path.to_string_lossy()), &self.sidecar);
        }
        Err(Error::failed(match rescued {
            Ok(path) => format!(
                "{cause}; {path} now holds its {runs}, so resume it with `output` {path}",
                path = shell_words::quote(&path.to_string_lossy())
            ),
            Err(error) => format!(
                "{cause}, and its {runs} could not be saved elsewhere: {}; start it again",
                text::system_words(&error)
            ),
        }))
    }
}

/// Reads the rows of an earlier job. A file that was cut off within its header has none.
fn read_rows(path: &Path, results: &mut Results) -> Result<(), String> {
    match (CsvReader::open(path)?, fs::metadata(path).is_ok_and(|file| file.len() > 4096)) {
        (Some(csv), _) => results.read(csv),
        (None, false) if is_beginning_of(path, &results.header()) => Ok(()),
        (None, _) => Err("it has no sweep's header; put it back, or add `force`".to_owned()),
    }
}

/// The settings of the sweep that is already at `paths`, if any. It refuses a sweep of another `design`.
fn earlier_sidecar(paths: &RunPaths, design: &Design) -> Result<Option<Sidecar>> {
    let (name, beside) = (&paths.name, sidecar::path(paths));
    let found = metadata_if_present(&paths.file).map_err(|error| unwritable(name, &error))?;
    let has_rows = found.is_some_and(|file| file.len() > 0);
    let remedy = "choose another `output`, or add `force` to replace it";
    match (has_rows, sidecar::is_present(paths)?.then(|| Sidecar::read(paths))) {
        (false, None | Some(Ok(_))) => Ok(None),
        (_, Some(Err(cause))) => refuse!("{cause}; mend that file, {remedy}"),
        (true, None) => refuse!(
            "{name} already exists, with no {} to say which sweep it is; {remedy}",
            beside.display()
        ),
        (true, Some(Ok(earlier))) => match design.difference(&earlier.design) {
            Some(difference) => refuse!("{name} holds a different sweep: {difference}; {remedy}"),
            None => Ok(Some(earlier)),
        },
    }
}

fn is_beginning_of(path: &Path, text: &str) -> bool {
    fs::read(path).is_ok_and(|bytes| text.as_bytes().starts_with(&bytes))
}
