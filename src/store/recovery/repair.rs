//! Making a run file end at the step that a resume continues from.
//!
//! A file that is sound and stored as a run stores it is truncated in place. Any other is rebuilt: a
//! new file gets all that can be saved from the old file and the checkpoint, and then replaces it.

use super::integrity::IntegrityCheck;
use super::{Recovery, Restored, RestoredFrom};
use crate::error::{Error, Result};
use crate::models::Description;
use crate::schema::{BySeries, Series};
use crate::settings::header::SAVED;
use crate::store::checkpoint::Checkpoint;
use crate::store::fault::{Fault, cause, write_failure};
use crate::store::files::{Lock, RunPaths, copy_permissions, keep_backup, remove_if_present};
use crate::store::parts::{Catalogue, ChunkBlock, PartSet, PartsFolder, Span, WriterGroups};
use crate::store::run_file::{self, FileReader, Metadata, PartFile, RunFile};
use crate::store::{Writer, system_failure};
use crate::text::{self, system_words};
use crate::world::HabitatRows;

impl Recovery {
    /// Makes the run file end at the `restored` step, and gives it a new `config`. It tells `report`
    /// of every file that it sets aside. Only the root calls it.
    pub fn reopen(
        self,
        restored: &Restored,
        config: String,
        description: &Description,
        habitat: Option<&dyn HabitatRows>,
        groups: Option<&WriterGroups>,
        report: &dyn Fn(&str),
    ) -> Result<Writer> {
        let Self { paths, found, integrity, lock } = self;
        let lock = lock.expect("the root has tried to take the lock");
        let mut lock = lock.map_err(|error| write_failure(&paths.name, &system_words(&error)))?;
        lock.record_holder();
        let (paths, mut metadata) = (&paths, found.metadata);
        metadata.header.config = config;
        let mut repair =
            Repair { paths, metadata, description, habitat, groups, integrity, restored, report };
        let sources = repair.survey();
        system_failure::check().map_err(|failure| failure.refusal(&paths.name))?;
        let sources = sources?;
        let has_lost_snapshots = !repair.lost_snapshots(sources.checkpoint.as_ref()).is_empty();
        let discarded = repair.discard_other_checkpoints(found.rejection.as_deref());
        let mut writer = discarded.and_then(|()| repair.open(sources, lock)).map_err(|error| {
            // Copying a snapshot reads it again, and that error would not name the system's cause.
            let of_system = system_failure::check().err().map(|failure| failure.cause);
            write_failure(&paths.name, &of_system.unwrap_or_else(|| cause(&error)))
        })?;
        writer.has_stale_checkpoint = has_lost_snapshots;
        Ok(writer)
    }
}

struct Repair<'a> {
    paths: &'a RunPaths,
    /// The old file's metadata, but with the settings that the run continues under.
    metadata: Metadata,
    description: &'a Description,
    habitat: Option<&'a dyn HabitatRows>,
    /// The groups of writers, if the run continues in parts.
    groups: Option<&'a WriterGroups>,
    integrity: IntegrityCheck,
    restored: &'a Restored,
    report: &'a dyn Fn(&str),
}

/// What a repair takes its data from.
struct RepairSources {
    /// The run file, if its datasets can be opened.
    old: Option<FileReader>,
    /// The checkpoint, if the run continues from it.
    checkpoint: Option<Checkpoint>,
    /// The number of rows of each series that stay.
    rows: BySeries<usize>,
}

impl Repair<'_> {
    /// Removes the checkpoint unless the run continues from it. A rejected one is kept as a backup.
    fn discard_other_checkpoints(&self, rejection: Option<&str>) -> hdf5::Result<()> {
        let path = self.paths.checkpoint();
        self.paths.remove_temp_file();
        if let Some(rejection) = rejection {
            let backup = keep_backup(&path, "unused").map_err(|error| system_words(&error))?;
            let backup = backup.display();
            (self.report)(&format!("{rejection}, so it is not used; it is kept as {backup}"));
        }
        if self.restored.source != RestoredFrom::Checkpoint {
            remove_if_present(&path).map_err(|error| system_words(&error))?;
        }
        Ok(())
    }

    /// Compares the run file with the state that was restored, and changes no file.
    fn survey(&mut self) -> Result<RepairSources> {
        let Restored { source, step, .. } = *self.restored;
        let old = FileReader::open(&self.paths.file, &self.metadata, self.description).ok();
        self.integrity.snapshots.retain(|&(_, taken)| taken <= step);
        let path = self.paths.checkpoint();
        let open =
            || Checkpoint::open(&path).map_err(|fault| fault.refusal(&path.to_string_lossy()));
        let checkpoint = (source == RestoredFrom::Checkpoint).then(open).transpose()?;
        let mut rows =
            checkpoint.as_ref().map(|found| found.manifest.row_counts()).unwrap_or_default();
        if let Some(old) = old.as_ref().filter(|_| source == RestoredFrom::Snapshot) {
            let damage = |error| Fault::Damaged(cause(&error)).refusal(&self.paths.name);
            for series in Series::ALL {
                rows[series as usize] = self.rows_through(old, series, step).map_err(damage)?;
            }
        }
        if let Some((checkpoint, old)) = checkpoint.as_ref().zip(old.as_ref()) {
            for (series, rows) in Series::ALL.into_iter().zip(rows) {
                let (mut end, mut is_same) = (0, rows <= self.integrity.rows[series as usize]);
                for block in checkpoint.rows(series, self.description) {
                    // The checkpoint was sound when the state was loaded, so this is not damage.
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
        if !self.lost_snapshots(checkpoint.as_ref()).is_empty() {
            self.integrity.note_damage("it is older than its checkpoint");
        }
        Ok(RepairSources { old, checkpoint, rows })
    }

    /// Truncates the file in place if that is safe, and otherwise rebuilds it.
    fn open(&self, sources: RepairSources, lock: Lock) -> hdf5::Result<Writer> {
        let (header, kept) = (&self.metadata.header, self.kept_parts());
        let is_safe = self.integrity.is_sound() && !self.integrity.is_repacked;
        let (mut file, parts) = if is_safe && kept.is_some() == self.groups.is_some() {
            // HDF5 will not write to a file that it has open for reading.
            drop(sources.old);
            let mut file = RunFile::reopen(&self.paths.file, header, self.description)?;
            file.rewind(header, sources.rows, self.integrity.snapshots.len())?;
            (file, kept.map(|set| (set, true)))
        } else {
            let old = sources.old.as_ref();
            let parts = self.groups.map(|groups| self.catalogue(groups, old)).transpose()?;
            let last_span = parts.as_ref().and_then(|parts| parts.spans.last());
            let new = last_span.map(|span| (span.set.clone(), false));
            (self.rebuild(sources, parts.as_ref())?, new)
        };
        file.note_first_extinction(self.restored.first_extinction)?;
        file.flush()?;
        let mut writer = Writer::new(self.paths, header, file, lock);
        writer.parts = parts;
        Ok(writer)
    }

    /// The last job's parts, if this job has the same bands and continues from where they end.
    fn kept_parts(&self) -> Option<PartSet> {
        let (groups, catalogue) = self.groups.zip(self.metadata.parts.as_ref())?;
        let set = &catalogue.spans.last()?.set;
        let is_kept = (groups.writers, &groups.bands) == (catalogue.writers, &set.bands)
            && self.integrity.parts_end_at == Some(self.integrity.snapshots.len())
            && PartsFolder::of(self.paths).holds(set);
        is_kept.then(|| set.clone())
    }

    /// The catalogue of the snapshots that stay, followed by a new set of parts. Earlier parts are
    /// never changed. Snapshots are copied to a part only if they lie in none, or behind a bad index.
    fn catalogue(
        &self,
        groups: &WriterGroups,
        old: Option<&FileReader>,
    ) -> hdf5::Result<Catalogue> {
        let (folder, snapshots) = (PartsFolder::of(self.paths), &self.integrity.snapshots);
        folder.make().map_err(|error| system_words(&error))?;
        // The name of a part that is missing is not given to another, since the part may come back.
        let old_spans = self.metadata.parts.iter().flat_map(|parts| &parts.spans);
        let named = old_spans.flat_map(|span| &span.set.files);
        let job = || folder.next_job(named.clone());
        let mut spans = match (&self.metadata.parts, old) {
            (Some(parts), _) if !self.integrity.has_bad_index => {
                parts.select(snapshots.iter().map(|&(index, _)| index))
            }
            (_, Some(old)) if !snapshots.is_empty() => {
                let whole = ChunkBlock::whole(&old.snapshots.variables[0]);
                let set = folder.for_snapshots(job(), &[vec![whole]]);
                let (path, world) = (set.path(0, &self.paths.file), self.description.world);
                let mut part = PartFile::open(&path, [set.id, 0], world, false)?;
                for &(index, _) in snapshots {
                    part.begin_snapshot()?;
                    old.snapshots.copy(index, |address, bytes| part.store_chunk(address, bytes))?;
                    part.end_snapshot()?;
                }
                part.disk.sync().and_then(|()| part.close())?;
                folder.sync().map_err(|error| system_words(&error))?;
                vec![Span { set, first: 0, count: Some(snapshots.len()) }]
            }
            _ => Vec::new(),
        };
        spans.push(Span { set: folder.for_snapshots(job(), &groups.bands), first: 0, count: None });
        Ok(Catalogue { writers: groups.writers, spans })
    }

    /// The steps of the snapshots that the checkpoint lists and the file lacks. A snapshot of the
    /// restored step is not lost, since it is taken again.
    fn lost_snapshots(&self, checkpoint: Option<&Checkpoint>) -> Vec<u64> {
        let is_kept = |step: &u64| {
            self.integrity.snapshots.binary_search_by_key(step, |&(_, taken)| taken).is_ok()
        };
        let promised =
            checkpoint.iter().flat_map(|checkpoint| &checkpoint.manifest.snapshot_steps).copied();
        promised.filter(|step| *step < self.restored.step && !is_kept(step)).collect()
    }

    /// The number of good rows of a `series` whose step is at most `last`.
    fn rows_through(&self, old: &FileReader, series: Series, last: u64) -> hdf5::Result<usize> {
        let steps = |block| old.datasets.rows(series, block).map(|rows| rows.steps);
        let blocks = series.blocks(0..self.integrity.rows[series as usize]);
        blocks.map(|block| Ok(steps(block)?.partition_point(|&step| step <= last))).sum()
    }

    /// Writes a new run file, with the rows of the checkpoint or else of the old file, and with the old
    /// file's good snapshots. A damaged or repacked file is kept as a backup, and the user is told what
    /// was lost.
    fn rebuild(&self, sources: RepairSources, parts: Option<&Catalogue>) -> hdf5::Result<RunFile> {
        let RepairSources { old, checkpoint, rows } = sources;
        let Self { paths, description, integrity, habitat, metadata, .. } = self;
        let temp_file = paths.temp_file().map_err(|error| system_words(&error))?;
        copy_permissions(&paths.file, &temp_file.path);
        let mut file =
            run_file::create(&temp_file.path, &metadata.header, description, *habitat, parts)?;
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
        for (old, &(index, step)) in old.iter().cycle().zip(&integrity.snapshots) {
            if parts.is_none() {
                file.begin_snapshot()?;
                old.snapshots.copy(index, |address, bytes| file.store_chunk(address, bytes))?;
            }
            file.end_snapshot(step)?;
        }
        file.disk.sync()?;
        // No backup is needed of a file that Python has saved, or of one that only gets other parts.
        let is_a_copy = integrity.is_repacked && metadata.status.as_deref() != Some(SAVED);
        let suffix = if integrity.is_sound() { "repacked" } else { "damaged" };
        let backup = (is_a_copy || !integrity.is_sound()).then(|| keep_backup(&paths.file, suffix));
        let backup = backup.transpose().map_err(|error| system_words(&error))?;
        let renamed = temp_file.rename_to(&paths.file).and_then(|()| paths.sync_folder());
        renamed.map_err(|error| system_words(&error))?;
        let Some(backup) = backup else { return Ok(file) };

        let lost = self.lost_snapshots(checkpoint.as_ref());
        (self.report)(&format!(
            "{} was {suffix}: {}. It is kept as {} and has been rebuilt; {}",
            paths.name,
            integrity.damage.as_deref().unwrap_or(match integrity.has_bad_index {
                _ if integrity.is_sound() =>
                    "another program has saved it in a form that no run adds to",
                true => "an index is corrupt",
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
