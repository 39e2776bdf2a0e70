//! The observer that fills the run file and keeps the checkpoint.

use std::time::{Duration, Instant};

use super::{Interrupt, Looks, Observer, RunState};
use crate::error::Result;
use crate::measure::{Every, RowLayout};
use crate::models::Description;
use crate::parallel::Comm;
use crate::schema::Series;
use crate::settings::RunSettings;
use crate::store::{LastSteps, PartWriter, RunPaths, Writer, WriterGroups};
use crate::world::Model;

/// A flush costs more than a small world's step, so rows of counts are buffered for this long.
const FLUSH_INTERVAL: Duration = Duration::from_millis(500);

pub struct Recorder<'a> {
    comm: &'a Comm,
    description: &'a Description,
    settings: RunSettings,
    /// Only the root has the writer, and only until it is closed or has failed.
    writer: Option<Writer>,
    /// This rank's share in writing the parts, if there are several writers.
    band: Option<PartWriter>,
    /// The last steps that a resumed file holds already, which must not be written again.
    inherited: LastSteps,
    flushed: Instant,
    /// Whether the checkpoint beside a resumed file must be replaced at once.
    has_stale_checkpoint: bool,
    /// Raised if the run file is taken away, to have all ranks stop with a checkpoint.
    interrupt: Interrupt,
}

impl<'a> Recorder<'a> {
    /// Opens the root's `writer`, and fails on all ranks if that fails. With `groups`, the snapshots
    /// of the run at the given paths are written in parts.
    ///
    /// # Collective
    pub fn new(
        writer: impl FnOnce(Option<&WriterGroups>) -> Result<Writer>,
        groups: Option<(WriterGroups, RunPaths)>,
        description: &'a Description,
        settings: RunSettings,
        interrupt: Interrupt,
        comm: &'a Comm,
    ) -> Result<Self> {
        let opened = comm.is_root().then(|| {
            let mut writer = writer(groups.as_ref().map(|(groups, _)| groups))?;
            Result::<_>::Ok((
                (writer.last_steps()?, writer.has_stale_checkpoint, writer.parts.clone()),
                writer,
            ))
        });
        let (inherited, writer) = comm.agree(opened.transpose())?.unzip();
        let (inherited, has_stale_checkpoint, parts) =
            comm.broadcast(inherited.unwrap_or_default());
        let band = groups.zip(parts).map(|((groups, paths), parts)| {
            PartWriter::open(groups, &paths, parts, description, comm)
        });
        let band = band.transpose()?;
        let flushed = Instant::now();
        Ok(Self {
            comm,
            description,
            settings,
            writer,
            band,
            inherited,
            flushed,
            has_stale_checkpoint,
            interrupt,
        })
    }

    /// Calls `write` with this rank's writer of the run file and its writer of parts. A writer that fails is dropped.
    fn write(
        &mut self,
        write: impl FnOnce(Option<&mut Writer>, Option<&mut PartWriter>) -> Result<()>,
    ) -> Result<()> {
        write(self.writer.as_mut(), self.band.as_mut()).inspect_err(|_| self.writer = None)
    }

    fn note_rows(&mut self, state: &RunState) -> Result<()> {
        let is_due = state.is_due(Every::Steps(self.settings.count_every));
        let is_new = |series: Series| self.inherited.rows[series as usize] != Some(state.step);
        let has_counts = is_due && is_new(Series::Counts);
        let species = self.description.species.len();
        let layout = self.settings.measures.map(|plan| RowLayout { plan, species });
        let measured = layout.and(state.measured.as_ref()).filter(|_| is_new(Series::Measures));
        let sampled = layout.zip(state.sampled.as_ref()).filter(|_| is_new(Series::Samples));
        self.write(|writer, _| {
            let Some(writer) = writer else { return Ok(()) };
            if let Some(row) = measured {
                writer.push_row(Series::Measures, state.step, bytemuck::cast_slice(row));
            }
            if let Some(sample) = sampled.map(|(layout, row)| layout.sample_of(row)) {
                writer.push_row(Series::Samples, state.step, bytemuck::cast_slice(&sample));
            }
            if has_counts {
                writer.push_row(Series::Counts, state.step, &state.counts);
            }
            match state.first_extinction {
                Some(step) if step == state.step || state.is_finished() => {
                    writer.note_first_extinction(step)
                }
                _ => Ok(()),
            }
        })
    }

    fn close_or_flush(&mut self, state: &RunState) -> Result<()> {
        if let Some(stop) = state.stop {
            self.band
                .take()
                .map_or(Ok(()), |band| band.close(self.comm))
                .inspect_err(|_| self.writer = None)?;
            if self.settings.measures.is_some_and(|plan| plan.spectrum_window.is_some()) {
                self.write(|writer, _| {
                    writer.map_or(Ok(()), |writer| writer.update_spectrum(!state.is_survivor))
                })?;
            }
            let winner = state.winner().map(|index| &*self.description.species[index].name);
            let close = |writer: Writer| writer.close(stop.name(), winner, !stop.is_interruption());
            return self.writer.take().map_or(Ok(()), close);
        }
        if self.writer.is_some() && self.flushed.elapsed() >= FLUSH_INTERVAL {
            self.write(|writer, _| writer.map_or(Ok(()), Writer::flush))?;
            self.flushed = Instant::now();
        }
        if self.writer.as_ref().is_some_and(Writer::must_stop) {
            self.interrupt.raise();
        }
        Ok(())
    }
}

impl Observer for Recorder<'_> {
    fn looks(&self) -> Looks {
        let snapshots = self.settings.snapshot_every;
        Box::new(move |step| snapshots.has(step))
    }

    fn observe(&mut self, state: &RunState, model: &dyn Model) -> Result<()> {
        let (description, comm, step) = (self.description, self.comm, state.step);
        let mut result = self.note_rows(state);
        if state.is_due(self.settings.snapshot_every) && self.inherited.snapshot != Some(step) {
            result = result.and(self.write(|writer, band| {
                Writer::store_snapshot(writer, band, step, model.snapshot(), description, comm)
            }));
            self.flushed = Instant::now();
        }
        if state.needs_checkpoint | std::mem::take(&mut self.has_stale_checkpoint) {
            let moment = (step, state.first_extinction);
            result = result.and(self.write(|writer, band| {
                Writer::store_checkpoint(writer, band, moment, model.snapshot(), description, comm)
            }));
        }
        result.and(self.close_or_flush(state))
    }
}
