//! The root's hold on a sweep's files. Rows are added as runs end, and put in order at the close.

use std::collections::hash_map::{Entry, HashMap};
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::sheet::{self, Row, Sheet};
use super::sidecar::{self, Sidecar};
use super::{Design, Roster};
use crate::error::{Error, Result, refuse};
use crate::run::{Standing, Stop};
use crate::store::{Denial, Home, Lock, remove_if_present};
use crate::text::{self, system_words};

/// The words of a run before its counts: why it stopped, or 0 if it has yet to; its steps; and
/// its first extinction, or 0.
pub const FIELDS: usize = 3;

/// A written row outlasts a kill at once, and a crash of the node after this long.
const SYNC_INTERVAL: Duration = Duration::from_secs(10);

pub fn pack(end: &Standing) -> Vec<u64> {
    let stop = Stop::FINAL.iter().position(|&stop| Some(stop) == end.stop).map_or(0, |n| n + 1);
    [&[stop as u64, end.step, end.first_extinction.unwrap_or(0)], &end.counts[..]].concat()
}

fn unpack(words: &[u64], species: usize) -> Option<Standing> {
    Some(Standing {
        stop: Some(Stop::FINAL[(words[0] as usize).checked_sub(1)?]),
        step: words[1],
        first_extinction: Some(words[2]).filter(|&step| step > 0),
        counts: words[FIELDS..][..species].to_vec(),
        needs_checkpoint: false,
    })
}

pub struct Ledger {
    home: Home,
    pub sidecar: Sidecar,
    pub roster: Roster,
    /// Each point's cells and first seed.
    points: Vec<(String, u64)>,
    /// So many for each run.
    stride: usize,
    words: Vec<u64>,
    pub done: usize,
    file: Option<File>,
    synced: Instant,
    pub lock: Lock,
}

impl Ledger {
    /// Carries on the sweep at `home` if it is this one, and otherwise begins it, unless that
    /// would lose something and it is not told to `replace` it.
    pub fn open(home: &Home, design: &Design, roster: Roster, replace: bool) -> Result<Self> {
        let name = &home.name;
        let unwritable = |error: io::Error| {
            let cause = match error.kind() {
                ErrorKind::NotFound => "its folder does not exist".to_owned(),
                _ => system_words(&error),
            };
            Error::Input(format!("cannot write {name}: {cause}; choose another --output"))
        };
        if name.ends_with('/') || fs::metadata(&home.file).is_ok_and(|file| !file.is_file()) {
            refuse!("{name} is a folder or a device; give --output a file's name");
        }
        let lock = Lock::take(home).map_err(|denial| match denial {
            Denial::Held(refusal) => refusal,
            Denial::Unwritable(error) => unwritable(error),
        })?;
        if fs::metadata(&home.file).is_ok_and(|file| file.permissions().readonly()) {
            return Err(unwritable(io::Error::other("the file is read-only")));
        }
        let earlier = if replace { None } else { earlier(home, design)? };
        let stride = FIELDS + roster.widest().len();
        let point = |point| (sheet::prefix(design, point), design.first_seed(point));
        let is_new = earlier.is_none();
        let sidecar = earlier.unwrap_or_else(|| Sidecar::new(design.clone()));
        let mut ledger = Self {
            home: home.clone(),
            sidecar: Sidecar { design: design.clone(), ..sidecar },
            roster,
            points: (0..design.points()).map(point).collect(),
            stride,
            words: vec![0; stride * design.total()],
            done: 0,
            file: None,
            synced: Instant::now(),
            lock,
        };
        if is_new {
            // Or a kill could leave another sweep's rows beside these settings.
            remove_if_present(&home.file).map_err(unwritable)?;
        } else {
            ledger.read_rows().map_err(|cause| Error::Input(format!("{name}: {cause}")))?;
        }
        ledger.lock.sign();
        let settings = ledger.sidecar.text();
        let written =
            ledger.replace(&sidecar::path(home), |out| out.write_all(settings.as_bytes()));
        ledger.file = Some(written.and_then(|_| ledger.rewrite()).map_err(unwritable)?);
        Ok(ledger)
    }

    fn read_rows(&mut self) -> Result<(), String> {
        let Some(mut sheet) = Sheet::open(&self.home.file)? else {
            return match fs::metadata(&self.home.file).is_ok_and(|file| file.len() > 4096) {
                false if is_beginning_of(&self.home.file, &self.header()) => Ok(()),
                _ => Err("it has no sweep's header; put it back, or add --force".to_owned()),
            };
        };
        if let Some(column) = &sheet.foreign {
            return Err(format!("its column {column} would be lost; keep that in a copy instead"));
        }
        let design = self.sidecar.design.clone();
        (sheet.arrange(&design.varied(), self.roster.widest())).ok_or(
            "its columns are not this sweep's; put their names back, or choose another --output",
        )?;
        let mut known = HashMap::new();
        sheet.each(|row| {
            if !row.record.is_ended {
                return Ok(());
            }
            let point = match known.entry(row.cells()) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => *entry.insert(design.point_of(&row)?),
            };
            self.take(point, &row)
        })
    }

    fn take(&mut self, point: usize, row: &Row) -> Result<(), String> {
        let (Row { replica, end, record, .. }, runs) = (row, self.sidecar.design.runs);
        row.check_seed(self.points[point].1.saturating_add(*replica))?;
        if *replica >= runs {
            return Err(format!(
                "it holds more than {} of a point; give --runs as before, or more",
                text::counted(runs, "run")
            ));
        }
        let (run, words) = (point * runs as usize + *replica as usize, pack(end));
        if end.counts.len() != self.roster.species[point].len()
            || (self.has(run) && !self.words[run * self.stride..].starts_with(&words))
        {
            let line = record.line;
            return Err(format!("line {line} lacks a count or contradicts another; delete it"));
        }
        self.note(run, &words);
        Ok(())
    }

    pub fn has(&self, run: usize) -> bool {
        self.words[run * self.stride] != 0
    }

    fn note(&mut self, run: usize, words: &[u64]) {
        self.done += usize::from(!self.has(run));
        self.words[run * self.stride..][..words.len()].copy_from_slice(words);
    }

    /// Saves a run's end, as [`pack`] gives it. After a failure, nothing more is added to the file.
    pub fn add(&mut self, run: usize, words: &[u64]) -> Result<()> {
        self.note(run, words);
        let Some(mut file) = self.file.take() else { return Ok(()) };
        file.write_all(self.row(run).as_bytes()).map_err(|error| self.failure(&error))?;
        self.file = Some(file);
        Ok(())
    }

    pub fn sync_if_due(&mut self) -> Result<()> {
        if let Some(file) = self.file.as_ref().filter(|_| self.synced.elapsed() >= SYNC_INTERVAL) {
            file.sync_data().map_err(|error| self.failure(&error))?;
            self.synced = Instant::now();
        }
        Ok(())
    }

    pub fn close(&mut self) -> Result<()> {
        self.file = None;
        self.rewrite().map(drop).map_err(|error| self.failure(&error))
    }

    fn header(&self) -> String {
        sheet::header(&self.sidecar.design, self.roster.widest())
    }

    /// Empty if the run has not ended.
    fn row(&self, run: usize) -> String {
        let (point, replica) = self.sidecar.design.locate(run);
        let (species, (prefix, first_seed)) = (&self.roster.species[point], &self.points[point]);
        let Some(end) = unpack(&self.words[run * self.stride..], species.len()) else {
            return String::new();
        };
        let (mut line, columns) = (prefix.clone(), self.stride - FIELDS);
        sheet::write_row(&mut line, [replica, first_seed + replica], &end, species, columns)
            .expect("a string takes any text");
        line
    }

    fn rewrite(&self) -> io::Result<File> {
        self.replace(&self.home.file, |out| {
            out.write_all(self.header().as_bytes())?;
            (0..self.sidecar.design.total())
                .try_for_each(|run| out.write_all(self.row(run).as_bytes()))
        })
    }

    /// Whole or not at all. Returns the file, open at its end.
    fn replace(
        &self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<File> {
        let draft = self.home.draft()?;
        let _ = fs::metadata(path).and_then(|old| draft.file.set_permissions(old.permissions()));
        let mut out = BufWriter::with_capacity(1 << 16, draft.file.try_clone()?);
        fill(&mut out)?;
        let file = out.into_inner()?;
        file.sync_all()?;
        draft.rename_to(path)?;
        self.home.sync_folder();
        Ok(file)
    }

    fn failure(&self, error: &io::Error) -> Error {
        Error::Failed(format!(
            "cannot write {}: {}; once the disk has room and can be written, the same command \
             carries the sweep on",
            self.home.name,
            system_words(error)
        ))
    }
}

/// The settings of the sweep that is there, which must be the `design`'s.
fn earlier(home: &Home, design: &Design) -> Result<Option<Sidecar>> {
    let (name, beside) = (&home.name, sidecar::path(home));
    let has_rows = fs::metadata(&home.file).is_ok_and(|file| file.len() > 0);
    let remedy = "choose another --output, or add --force to replace it";
    match (has_rows, beside.exists().then(|| Sidecar::read(home))) {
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
