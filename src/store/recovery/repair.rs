//! Making a run file end at the step that a resume goes on from: in place if it is sound and as a
//! run wrote it, and otherwise as a new file with all that can be saved of it.

use super::integrity::IntegrityCheck;
use super::restored::{Restored, Source};
use crate::error::{Error, Result};
use crate::models::Description;
use crate::store::checkpoint::Checkpoint;
use crate::store::fault::{Fault, cause, failure};
use crate::store::files::{RunPaths, keep_backup, remove_if_present};
use crate::store::header::SAVED;
use crate::store::parts::{Block, Catalogue, Cut, PartSet, PartsFolder, Span};
use crate::store::rows::{BySeries, Series};
use crate::store::run_file::{ChunkReader, HabitatRows, Metadata, PartFile, RunFile};
use crate::store::system_failure;
use crate::text::{self, system_words};

pub struct Repair<'a> {
    pub paths: &'a RunPaths,
    /// With the settings that the run goes on under.
    pub metadata: &'a Metadata,
    pub description: &'a Description,
    pub habitat: Option<&'a dyn HabitatRows>,
    /// If the run goes on in parts. A repair then chooses their files, and says whether they are kept.
    pub cut: Option<&'a Cut>,
    pub parts: Option<(PartSet, bool)>,
    pub integrity: IntegrityCheck,
    pub restored: &'a Restored,
    pub report: &'a dyn Fn(&str),
}

/// What a repair takes its data from.
struct Survey {
    /// The run file, if its datasets can be opened.
    old: Option<ChunkReader>,
    /// If the run goes on from it.
    checkpoint: Option<Checkpoint>,
    /// How many rows of each series stay.
    rows: BySeries<usize>,
}

impl Repair<'_> {
    /// `rejection` says why a checkpoint that is there was passed over. Also returns whether
    /// snapshots that the checkpoint lists are lost.
    pub fn run(&mut self, rejection: Option<&str>) -> Result<(RunFile, bool)> {
        let name = &self.paths.name;
        let survey = self.survey();
        system_failure::check().map_err(|failure| failure.refusal(name))?;
        let survey = survey?;
        let has_lost_snapshots = !self.lost(survey.checkpoint.as_ref()).is_empty();
        let file = self.discard_other_checkpoints(rejection).and_then(|()| self.make_file(survey));
        let file = file.map_err(|error| {
            // Copying a snapshot reads it again, and its own error would not name the system's cause.
            let of_system = system_failure::check().err().map(|failure| failure.cause);
            failure(name, &of_system.unwrap_or_else(|| cause(&error)))
        })?;
        Ok((file, has_lost_snapshots))
    }

    /// Leaves no checkpoint but the one that the run goes on from.
    fn discard_other_checkpoints(&self, rejection: Option<&str>) -> hdf5::Result<()> {
        let path = self.paths.checkpoint();
        self.paths.remove_temp_file();
        if let Some(rejection) = rejection {
            let backup = keep_backup(&path, "unused").map_err(|error| system_words(&error))?;
            let backup = backup.display();
            (self.report)(&format!("{rejection}, so it is not used; it is kept as {backup}"));
        }
        if self.restored.source != Source::Checkpoint {
            remove_if_present(&path).map_err(|error| system_words(&error))?;
        }
        Ok(())
    }

    /// Compares the run file with the state that was restored, and changes no file.
    fn survey(&mut self) -> Result<Survey> {
        let Restored { source, step, .. } = *self.restored;
        let old = ChunkReader::open(&self.paths.file, self.metadata, self.description).ok();
        self.integrity.snapshots.retain(|&(_, taken)| taken <= step);
        let path = self.paths.checkpoint();
        let open =
            || Checkpoint::open(&path).map_err(|fault| fault.refusal(&path.to_string_lossy()));
        let checkpoint = (source == Source::Checkpoint).then(open).transpose()?;
        let rows_through = |old, series| {
            let rows = self.rows_through(old, series, step);
            rows.map_err(|error| Fault::Damaged(cause(&error)).refusal(&self.paths.name))
        };
        let rows = match (&checkpoint, &old) {
            (Some(checkpoint), _) => checkpoint.manifest.row_counts(),
            (None, Some(old)) if source == Source::Snapshot => [
                rows_through(old, Series::Counts)?,
                rows_through(old, Series::Measures)?,
                rows_through(old, Series::Samples)?,
            ],
            _ => Default::default(),
        };
        if let Some((checkpoint, old)) = checkpoint.as_ref().zip(old.as_ref()) {
            for (series, rows) in Series::ALL.into_iter().zip(rows) {
                let (mut end, mut is_same) = (0, rows <= self.integrity.rows[series as usize]);
                for block in checkpoint.rows(series, self.description) {
                    // It was found sound when the state was loaded.
                    let block = block.map_err(|cause| {
                        Error::input(format!("cannot read {}: {cause}", path.display()))
                    })?;
                    let range = end..end + block.steps.len();
                    end = range.end;
                    is_same = is_same
                        && old.datasets.rows(series, range).is_ok_and(|found| found == block);
                }
                if !is_same || end < rows {
                    self.integrity.note_damage("its series is not the one in the checkpoint");
                }
            }
        }
        if !self.lost(checkpoint.as_ref()).is_empty() {
            self.integrity.note_damage("it is older than its checkpoint");
        }
        Ok(Survey { old, checkpoint, rows })
    }

    fn make_file(&mut self, Survey { old, checkpoint, rows }: Survey) -> hdf5::Result<RunFile> {
        self.parts = self.kept_parts().map(|own| (own, true));
        let mut file = if self.integrity.is_sound()
            && !self.integrity.is_repacked
            && self.parts.is_some() == self.cut.is_some()
        {
            // HDF5 will not write to a file that it has open for reading.
            drop(old);
            let mut file =
                RunFile::reopen(&self.paths.file, &self.metadata.header, self.description)?;
            file.rewind(&self.metadata.header, rows, self.integrity.snapshots.len())?;
            file
        } else {
            let catalogue = self.cut.map(|cut| self.catalogue(cut, old.as_ref())).transpose()?;
            self.parts =
                catalogue.as_ref().and_then(|own| Some((own.spans.last()?.set.clone(), false)));
            self.rebuild(old, checkpoint, rows, catalogue.as_ref())?
        };
        file.note_first_extinction(self.restored.first_extinction)?;
        file.flush()?;
        Ok(file)
    }

    /// The last job's parts, if this one cuts the world alike and goes on from where they end.
    fn kept_parts(&self) -> Option<PartSet> {
        let (cut, catalogue) = self.cut.zip(self.metadata.parts.as_ref())?;
        let set = &catalogue.spans.last()?.set;
        let is_kept = (cut.writers, &cut.bands) == (catalogue.writers, &set.bands)
            && self.integrity.parts_end_at == Some(self.integrity.snapshots.len())
            && PartsFolder::of(self.paths).holds(set);
        is_kept.then(|| set.clone())
    }

    /// Of the snapshots that stay, and of a new set of parts. Earlier parts are never changed, and only
    /// snapshots that are in none, or behind a bad index, are copied.
    fn catalogue(&self, cut: &Cut, old: Option<&ChunkReader>) -> hdf5::Result<Catalogue> {
        let (folder, snapshots) = (PartsFolder::of(self.paths), &self.integrity.snapshots);
        folder.make().map_err(|error| system_words(&error))?;
        // A part that is missing for now keeps its name.
        let named =
            self.metadata.parts.iter().flat_map(|own| &own.spans).flat_map(|own| &own.set.files);
        let job = || folder.next_job(named.clone());
        let mut spans = match (&self.metadata.parts, old) {
            (Some(parts), _) if !self.integrity.has_bad_index => {
                parts.select(snapshots.iter().map(|own| own.0))
            }
            (_, Some(old)) if !snapshots.is_empty() => {
                let set = folder.for_snapshots(job(), &[vec![Block::whole(&old.frames[0])]]);
                let mut part =
                    PartFile::open(&set.path(0, &self.paths.file), (&set, 0), &old.frames, false)?;
                for &(place, _) in snapshots {
                    part.begin_snapshot()?;
                    old.copy(place, |address, bytes| part.store_chunk(address, bytes))?;
                    part.end_snapshot()?;
                }
                part.disk.sync().and_then(|()| part.close())?;
                folder.sync().map_err(|error| system_words(&error))?;
                vec![Span { set, first: 0, count: Some(snapshots.len()) }]
            }
            _ => Vec::new(),
        };
        spans.push(Span { set: folder.for_snapshots(job(), &cut.bands), first: 0, count: None });
        Ok(Catalogue { writers: cut.writers, spans })
    }

    /// The snapshots that the checkpoint knows of and the file lacks. One of the restored step is
    /// taken again.
    fn lost(&self, checkpoint: Option<&Checkpoint>) -> Vec<u64> {
        let is_kept =
            |step: &u64| self.integrity.snapshots.binary_search_by_key(step, |own| own.1).is_ok();
        let promised = checkpoint.iter().flat_map(|own| &own.manifest.snapshot_steps).copied();
        promised.filter(|step| *step < self.restored.step && !is_kept(step)).collect()
    }

    /// How many rows have a step up to `last`.
    fn rows_through(&self, old: &ChunkReader, series: Series, last: u64) -> hdf5::Result<usize> {
        series
            .blocks(0..self.integrity.rows[series as usize])
            .map(|block| {
                Ok(old.datasets.rows(series, block)?.steps.partition_point(|&step| step <= last))
            })
            .sum()
    }

    fn rebuild(
        &self,
        old: Option<ChunkReader>,
        checkpoint: Option<Checkpoint>,
        rows: BySeries<usize>,
        parts: Option<&Catalogue>,
    ) -> hdf5::Result<RunFile> {
        let Self { paths, description, integrity, .. } = self;
        let temp_file = paths.temp_file().map_err(|error| system_words(&error))?;
        let _ =
            paths.file.metadata().and_then(|run| temp_file.file.set_permissions(run.permissions()));
        let mut file = RunFile::create(
            &temp_file.path,
            &self.metadata.header,
            description,
            self.habitat,
            parts,
        )?;
        file.note_first_extinction(self.restored.first_extinction)?;
        for (series, rows) in Series::ALL.into_iter().zip(rows) {
            if let Some(checkpoint) = &checkpoint {
                for rows in checkpoint.rows(series, description) {
                    file.append_rows(series, &rows.map_err(|error| error.to_string())?)?;
                }
            } else if let Some(old) = &old {
                for block in series.blocks(0..rows) {
                    file.append_rows(series, &old.datasets.rows(series, block)?)?;
                }
            }
        }
        for (old, &(place, step)) in old.iter().cycle().zip(&integrity.snapshots) {
            if parts.is_none() {
                file.begin_snapshot()?;
                old.copy(place, |address, bytes| file.store_chunk(address, bytes))?;
            }
            file.end_snapshot(step)?;
        }
        file.disk.sync()?;
        let put_in_place = || {
            let renamed = temp_file.rename_to(&paths.file).and_then(|()| paths.sync_folder());
            renamed.map_err(|error| system_words(&error))
        };
        // A saved world's file, or one that only gets other parts, is replaced by its equal.
        if integrity.is_sound()
            && (!integrity.is_repacked || self.metadata.status.as_deref() == Some(SAVED))
        {
            put_in_place()?;
            return Ok(file);
        }
        let suffix = if integrity.is_sound() { "repacked" } else { "damaged" };
        let backup = keep_backup(&paths.file, suffix).map_err(|error| system_words(&error))?;
        put_in_place()?;

        let lost = self.lost(checkpoint.as_ref());
        (self.report)(&format!(
            "{} was {suffix}: {}. It is kept as {} and has been rebuilt; {}",
            paths.name,
            integrity.damage.as_deref().unwrap_or(match integrity.has_bad_index {
                _ if integrity.is_sound() =>
                    "another program has saved it in a form that no run adds to",
                true => "an index is spoilt",
                false => "its last write was cut off",
            }),
            backup.display(),
            match lost[..] {
                [] => "no snapshot was lost".to_owned(),
                [step] => format!("the snapshot of step {step} was lost"),
                _ => format!("the snapshots of steps {} were lost", text::numbers(&lost)),
            }
        ));
        Ok(file)
    }
}
