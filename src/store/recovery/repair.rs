//! Making a run file end at the step that a resume goes on from: in place if it is sound and as a
//! run wrote it, and otherwise as a new file with all that can be saved of it.

use super::integrity::IntegrityCheck;
use super::restored::{Restored, Source};
use crate::error::Result;
use crate::models::Description;
use crate::store::checkpoint::Checkpoint;
use crate::store::chunks::Encode;
use crate::store::fault::cause;
use crate::store::files::{RunPaths, keep_backup, remove_if_present};
use crate::store::header::SAVED;
use crate::store::rows::{Rows, Series};
use crate::store::run_file::{ChunkEncoder, ChunkReader, HabitatRows, Metadata, RunFile};
use crate::store::writer::failure;
use crate::text::{self, system_words};

pub struct Repair<'a> {
    pub paths: &'a RunPaths,
    /// With the settings that the run goes on under.
    pub metadata: &'a Metadata,
    pub description: &'a Description,
    pub habitat: Option<&'a dyn HabitatRows>,
    pub integrity: IntegrityCheck,
    pub restored: &'a Restored,
    pub report: &'a dyn Fn(&str),
}

impl Repair<'_> {
    /// `rejection` says why a checkpoint that is there was passed over. Also returns whether
    /// snapshots that the checkpoint lists are lost.
    pub fn run(mut self, rejection: Option<&str>) -> Result<(RunFile, bool)> {
        let name = &self.paths.name;
        let repaired = self.discard_other_checkpoints(rejection).and_then(|()| self.make_file());
        repaired.map_err(|error| failure(name, &cause(&error)))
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

    fn make_file(&mut self) -> hdf5::Result<(RunFile, bool)> {
        let Restored { source, step, first_extinction, .. } = *self.restored;
        let old = ChunkReader::open(&self.paths.file, self.metadata, self.description).ok();
        self.integrity.snapshots.retain(|&(_, taken)| taken <= step);
        let open =
            || Checkpoint::open(&self.paths.checkpoint()).map_err(|_| "its checkpoint is gone");
        let checkpoint = (source == Source::Checkpoint).then(open).transpose()?;
        let rows = match (&checkpoint, &old) {
            (Some(checkpoint), _) => checkpoint.manifest.row_counts(),
            (None, Some(old)) if source == Source::Snapshot => [
                self.rows_through(old, Series::Counts, step)?,
                self.rows_through(old, Series::Measures, step)?,
            ],
            _ => [0; 2],
        };
        if let Some((checkpoint, old)) = checkpoint.as_ref().zip(old.as_ref()) {
            for (series, rows) in Series::ALL.into_iter().zip(rows) {
                let mut end = 0;
                let is_in_file = |own: Rows| {
                    let start = end;
                    end += own.steps.len();
                    old.datasets.rows(series, start..end).is_ok_and(|found| found == own)
                };
                let mut blocks =
                    checkpoint.rows(series, self.description).map(Result::unwrap_or_default);
                if rows > self.integrity.rows[series as usize]
                    || !blocks.all(is_in_file)
                    || end < rows
                {
                    self.integrity.note_damage("its series is not the one in the checkpoint");
                }
            }
        }
        let has_lost_snapshots = !self.lost(checkpoint.as_ref()).is_empty();
        if has_lost_snapshots {
            self.integrity.note_damage("it is older than its checkpoint");
        }
        let mut file = if self.integrity.is_sound() && !self.integrity.is_repacked {
            // HDF5 will not write to a file that it has open for reading.
            drop(old);
            let mut file =
                RunFile::reopen(&self.paths.file, &self.metadata.header, self.description)?;
            file.rewind(&self.metadata.header, [rows[0], self.integrity.snapshots.len(), rows[1]])?;
            file
        } else {
            self.rebuild(old, checkpoint, rows)?
        };
        file.note_first_extinction(first_extinction)?;
        file.flush()?;
        Ok((file, has_lost_snapshots))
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
        rows: [usize; 2],
    ) -> hdf5::Result<RunFile> {
        let Self { paths, description, integrity, .. } = self;
        let temp_file = paths.temp_file().map_err(|error| system_words(&error))?;
        let _ =
            paths.file.metadata().and_then(|run| temp_file.file.set_permissions(run.permissions()));
        let mut file =
            RunFile::create(&temp_file.path, &self.metadata.header, description, self.habitat)?;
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
        let (mut encoder, mut plain, mut encoded) = (ChunkEncoder::new(), Vec::new(), Vec::new());
        for (old, &(place, step)) in old.iter().cycle().zip(&integrity.snapshots) {
            file.begin_snapshot()?;
            for address in old.addresses() {
                plain.resize(old.frames[address.frame].chunk_bytes(), 0);
                old.chunk(place, address, &mut plain)?;
                encoded.clear();
                encoder.encode(address, &plain, &mut encoded);
                file.store_chunk(address, &encoded)?;
            }
            file.end_snapshot(step)?;
        }
        file.sync()?;
        // The new file has all that a saved world's had.
        if integrity.is_sound() && self.metadata.status.as_deref() == Some(SAVED) {
            temp_file.rename_to(&paths.file).map_err(|error| system_words(&error))?;
            paths.sync_folder();
            return Ok(file);
        }
        let suffix = if integrity.is_sound() { "repacked" } else { "damaged" };
        let backup = keep_backup(&paths.file, suffix).map_err(|error| system_words(&error))?;
        temp_file.rename_to(&paths.file).map_err(|error| system_words(&error))?;
        paths.sync_folder();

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
