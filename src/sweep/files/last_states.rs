//! `RUNS.csv.last/`: a run file for each run, with its first and its last state.

use std::fs;
use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::input::Files;
use crate::parallel::Comm;
use crate::settings::{Header, RunSettings};
use crate::simulation::{Interrupt, Observer, Recorder, RunState};
use crate::store::{self, RunPaths, WriterGroups};
use crate::sweep::points::Point;
use crate::text::system_words;
use crate::world::{Model, Piece};

pub struct LastStates(PathBuf);

impl LastStates {
    pub fn of(sweep: &RunPaths) -> Self {
        Self(sweep.beside("last"))
    }

    /// Removes the files that are named like run files of this folder, and the folder if that empties it.
    pub fn clear(&self) {
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.split_once(".h5").is_some_and(|(seed, suffix)| {
                seed.parse::<u64>().is_ok() && ["", ".checkpoint"].contains(&suffix)
            }) {
                let _ = fs::remove_file(entry.path());
            }
        }
        let _ = fs::remove_dir(&self.0);
    }

    /// The recorder for the run of a `point` that has this `seed`.
    ///
    /// # Collective
    pub fn recorder<'a>(
        &self,
        (point, files): (&'a Point, &Files),
        seed: u64,
        interrupt: &Interrupt,
        comm: &'a Comm,
    ) -> Result<Recorder<'a>> {
        let description = &point.description;
        let settings = RunSettings::unrecorded(point.steps, point.stop, seed);
        let create = |_: Option<&WriterGroups>| {
            // The parent folders are not made: if they are gone, the sweep is about to stop.
            let made = fs::create_dir(&self.0)
                .or_else(|error| if self.0.is_dir() { Ok(()) } else { Err(error) });
            made.map_err(|error| {
                let (folder, cause) = (self.0.display(), system_words(&error));
                Error::failed(format!("cannot make {folder}: {cause}; `keep-last` needs a folder that all ranks can write in"))
            })?;
            let header = Header::new(description.name, seed, &settings.config(&point.config));
            let paths = RunPaths::of(&self.0.join(format!("{seed}.h5")).to_string_lossy());
            let habitat = files.habitat.as_ref().map(|habitat| habitat as _);
            store::create(&paths, true, &header, description, habitat, None, &|_| {})
        };
        Recorder::new(create, None, description, settings, interrupt.clone(), comm)
    }

    /// The recorder for a run that goes on from a checkpoint. The file is begun afresh, with a first
    /// state that is made again from the seed and dropped before the checkpoint is loaded.
    ///
    /// # Collective
    pub fn resumed_recorder<'a>(
        &self,
        (point, files): (&'a Point, &Files),
        seed: u64,
        interrupt: &Interrupt,
        comm: &'a Comm,
    ) -> Result<Recorder<'a>> {
        let mut recorder = self.recorder((point, files), seed, interrupt, comm)?;
        let model = files.start(&*point.scenario, seed, comm)?;
        record_start(&mut recorder, point, &*model, comm).map(|()| recorder)
    }

    /// Writes the file of one run of a group, which has come to this `end` with these `cells`. Its
    /// first state is made again from the seed.
    pub fn keep(
        &self,
        (point, files): (&Point, &Files),
        seed: u64,
        end: &RunState,
        cells: Piece,
    ) -> Result<()> {
        let comm = Comm::single();
        let mut model = files.start(&*point.scenario, seed, &comm)?;
        let mut recorder = self.recorder((point, files), seed, &Interrupt::default(), &comm)?;
        if end.step > 0 {
            record_start(&mut recorder, point, &*model, &comm)?;
        }
        model.place(cells);
        recorder.observe(end, &*model)
    }
}

/// Records the `model` as step 0 of a run that did not end there.
///
/// # Collective
fn record_start(
    recorder: &mut Recorder,
    point: &Point,
    model: &dyn Model,
    comm: &Comm,
) -> Result<()> {
    let mut start = RunState::before(0, point.species, None);
    model.count(&mut start.counts);
    comm.all_reduce(&mut start.counts);
    comm.agree(recorder.observe(&start, model))
}
