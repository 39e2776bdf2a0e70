//! The observer that fills the run file.

use std::path::Path;
use std::time::{Duration, Instant};

use super::{Observer, Standing};
use crate::error::Result;
use crate::model::Model;
use crate::models::Description;
use crate::parallel::Team;
use crate::settings::RunSettings;
use crate::store::{self, Header, RunFile};

/// A flush costs more than a small world's step, so rows of counts wait this long for company.
const FLUSH_INTERVAL: Duration = Duration::from_millis(500);

pub struct Recorder<'a> {
    team: &'a Team,
    description: &'a Description,
    settings: RunSettings,
    /// The root's alone, until it is closed or has failed.
    file: Option<RunFile>,
    flushed: Instant,
}

impl<'a> Recorder<'a> {
    /// # Collective
    pub fn create(
        path: &Path,
        replace: bool,
        config: &str,
        description: &'a Description,
        settings: RunSettings,
        team: &'a Team,
    ) -> Result<Self> {
        let header = Header {
            model: description.name,
            seed: settings.seed,
            config,
            species: &description.species,
            world: description.world,
        };
        let created = team.is_root().then(|| RunFile::create(path, replace, &header));
        let file = team.agree(created.transpose())?;
        Ok(Self { team, description, settings, file, flushed: Instant::now() })
    }

    fn store_snapshot(&mut self, step: u64, model: &dyn Model) -> Result<()> {
        let mut stored = self.file.as_mut().map_or(Ok(()), RunFile::begin_snapshot);
        // After a failure the root still takes the other ranks' parcels, or they would hang.
        store::send_snapshot(self.description.world, model.snapshot(), self.team, |parcel| {
            if let (Ok(()), Some(file)) = (&stored, &mut self.file) {
                stored = file.store_parcel(parcel);
            }
        });
        stored?;
        self.file.as_mut().map_or(Ok(()), |file| file.end_snapshot(step))
    }

    fn record(&mut self, standing: &Standing, model: &dyn Model) -> Result<()> {
        if let Some(file) = &mut self.file
            && standing.is_due(self.settings.count_every)
        {
            file.push_counts(standing.step, &standing.counts);
        }
        if standing.is_due(self.settings.snapshot_every) {
            self.store_snapshot(standing.step, model)?;
            self.flushed = Instant::now();
        }
        let Some(file) = &mut self.file else { return Ok(()) };
        if standing.first_extinction == Some(standing.step) {
            file.note_first_extinction(standing.step)?;
        }
        if let Some(stop) = standing.stop {
            let winner = standing.winner().map(|index| &*self.description.species[index].name);
            file.note_end(stop.name(), winner)?;
            return self.file.take().map_or(Ok(()), RunFile::close);
        }
        if self.flushed.elapsed() >= FLUSH_INTERVAL {
            file.flush()?;
            self.flushed = Instant::now();
        }
        Ok(())
    }
}

impl Observer for Recorder<'_> {
    fn observe(&mut self, standing: &Standing, model: &dyn Model) -> Result<()> {
        self.record(standing, model).inspect_err(|_| {
            if let Some(file) = self.file.take() {
                file.abandon();
            }
        })
    }
}
