//! Making a run file end at the step that a resume goes on from: in place if it is sound, and
//! otherwise as a new file with all that can be saved of it.

use super::checkpoint::Checkpoint;
use super::home::{keep_aside, remove_if_present};
use super::reader::Reader;
use super::recovery::{Restored, Source};
use super::run_file::RunFile;
use super::survey::Survey;
use super::writer::failure;
use super::{Header, Home, cause, series, words};
use crate::error::Result;
use crate::models::Description;
use crate::text;

pub struct Repair<'a> {
    pub home: &'a Home,
    pub header: &'a Header,
    pub description: &'a Description,
    pub survey: Survey,
    pub restored: &'a Restored<'a>,
    pub report: &'a dyn Fn(&str),
}

impl Repair<'_> {
    /// `rejection` says why a checkpoint that is there was passed over.
    pub fn carry_out(mut self, rejection: Option<&str>) -> Result<RunFile> {
        let name = &self.home.name;
        let repaired = self.clear_the_way(rejection).and_then(|()| self.make_file());
        repaired.map_err(|error| failure(name, &cause(&error)))
    }

    /// Leaves no checkpoint but the one that the run goes on from.
    fn clear_the_way(&self, rejection: Option<&str>) -> hdf5::Result<()> {
        let path = self.home.checkpoint();
        self.home.discard_draft();
        if let Some(rejection) = rejection {
            let aside = keep_aside(&path, "unused").map_err(|error| words(&error))?;
            (self.report)(&format!(
                "{rejection}, so it is not used; it is kept as {}",
                aside.display()
            ));
        }
        if self.restored.source != Source::Checkpoint {
            remove_if_present(&path).map_err(|error| words(&error))?;
        }
        Ok(())
    }

    fn make_file(&mut self) -> hdf5::Result<RunFile> {
        let Restored { source, step, first_extinction, .. } = *self.restored;
        let old = Reader::open(&self.home.file, self.description).ok();
        self.survey.snapshots.retain(|&(_, taken)| taken <= step);
        let checkpoint = (source == Source::Checkpoint)
            .then(|| {
                Checkpoint::open(&self.home.checkpoint()).map_err(|_| "its checkpoint is gone")
            })
            .transpose()?;
        let rows = match (&checkpoint, &old) {
            (Some(checkpoint), _) => checkpoint.manifest.rows,
            (None, Some(old)) if source == Source::Snapshot => self.rows_through(old, step)?,
            _ => 0,
        };
        if let Some((checkpoint, old)) = checkpoint.as_ref().zip(old.as_ref()) {
            let mut blocks = checkpoint.rows(self.description).zip(series::blocks(rows));
            if rows > self.survey.rows || blocks.any(|(own, at)| own.ok() != old.rows(at).ok()) {
                self.survey.note_damage("its series is not the one in the checkpoint");
            }
        }
        if !self.lost(checkpoint.as_ref()).is_empty() {
            self.survey.note_damage("it is older than its checkpoint");
        }
        let mut file = if self.survey.is_sound() {
            // HDF5 will not write to a file that it has open for reading.
            drop(old);
            let mut file = RunFile::reopen(&self.home.file, self.description)?;
            file.rewind(self.header, rows, self.survey.snapshots.len())?;
            file
        } else {
            self.rebuild(old, checkpoint, rows)?
        };
        file.note_first_extinction(first_extinction)?;
        file.flush()?;
        Ok(file)
    }

    /// The snapshots that the checkpoint knows of and the file lacks. One of the restored step is
    /// taken again.
    fn lost(&self, checkpoint: Option<&Checkpoint>) -> Vec<u64> {
        let is_kept =
            |step: &u64| self.survey.snapshots.binary_search_by_key(step, |own| own.1).is_ok();
        let promised = checkpoint.iter().flat_map(|own| &own.manifest.snapshot_steps).copied();
        promised.filter(|step| *step < self.restored.step && !is_kept(step)).collect()
    }

    /// How many rows have a step up to `last`.
    fn rows_through(&self, old: &Reader, last: u64) -> hdf5::Result<usize> {
        series::blocks(self.survey.rows)
            .map(|block| Ok(old.rows(block)?.steps.partition_point(|&step| step <= last)))
            .sum()
    }

    fn rebuild(
        &self,
        old: Option<Reader>,
        checkpoint: Option<Checkpoint>,
        rows: usize,
    ) -> hdf5::Result<RunFile> {
        let Self { home, description, survey, .. } = self;
        let draft = home.draft().map_err(|error| words(&error))?;
        let _ = home.file.metadata().and_then(|run| draft.file.set_permissions(run.permissions()));
        let mut file = RunFile::create(&draft.path, self.header, description)?;
        file.note_first_extinction(self.restored.first_extinction)?;
        if let Some(checkpoint) = &checkpoint {
            for rows in checkpoint.rows(description) {
                file.append_rows(&rows.map_err(|error| error.to_string())?)?;
            }
        } else if let Some(old) = &old {
            series::blocks(rows).try_for_each(|block| file.append_rows(&old.rows(block)?))?;
        }
        for (old, &(place, step)) in old.iter().cycle().zip(&survey.snapshots) {
            file.begin_snapshot()?;
            old.addresses().try_for_each(|at| file.store_chunk(at, &old.compressed(place, at)?))?;
            file.end_snapshot(step)?;
        }
        file.sync()?;
        let aside = keep_aside(&home.file, "damaged").map_err(|error| words(&error))?;
        draft.rename_to(&home.file).map_err(|error| words(&error))?;
        home.sync_folder();

        let lost = self.lost(checkpoint.as_ref());
        (self.report)(&format!(
            "{} was damaged: {}. It is kept as {} and has been rebuilt; {}",
            home.name,
            survey.damage.as_deref().unwrap_or(match survey.has_stray_keys {
                true => "an index is spoilt",
                false => "its last write was cut off",
            }),
            aside.display(),
            match lost[..] {
                [] => "no snapshot was lost".to_owned(),
                [step] => format!("the snapshot of step {step} was lost"),
                _ => format!("the snapshots of steps {} were lost", text::numbers(&lost)),
            }
        ));
        Ok(file)
    }
}
