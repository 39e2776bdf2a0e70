//! Copying a run into one ordinary run file, which also holds the snapshots that lay in parts.

use std::path::Path;

use super::fault::cause;
use super::run_file::{self, FileReader, StoredRun};
use crate::error::{Error, Result};
use crate::models::Description;
use crate::schema::Series;
use crate::world::HabitatRows;

/// Writes the complete rows and snapshots of a `stored` run to `path`. Messages call that file `name`.
pub fn join(
    stored: &StoredRun,
    description: &Description,
    habitat: Option<&dyn HabitatRows>,
    is_absorbed: bool,
    (path, name): (&Path, &str),
) -> Result<()> {
    let failure =
        |error: hdf5::Error| Error::failed(format!("cannot write {name}: {}", cause(&error)));
    let metadata = &stored.metadata;
    let reader =
        stored.attempt(0, || FileReader::open(&stored.paths.file, metadata, description))?;
    let mut file =
        run_file::create(path, &metadata.header, description, habitat, None).map_err(failure)?;
    for series in Series::ALL {
        for block in series.blocks(0..stored.row_count(series)) {
            let rows = stored.attempt(0, || reader.datasets.rows(series, block))?;
            file.append_rows(series, &rows).map_err(failure)?;
        }
    }
    for (snapshot, &step) in stored.snapshot_steps.iter().enumerate() {
        // A failed write is kept out of `attempt`, which would report it as a failed read.
        let mut written = file.begin_snapshot();
        stored.attempt(stored.world.entries(), || {
            reader.snapshots.copy(snapshot, |address, bytes| {
                if written.is_ok() {
                    written = file.store_chunk(address, bytes);
                }
                Ok(())
            })
        })?;
        written.and_then(|()| file.end_snapshot(step)).map_err(failure)?;
    }
    file.note_first_extinction(metadata.first_extinction).map_err(failure)?;
    file.update_spectrum(&metadata.header, is_absorbed).map_err(failure)?;
    if let Some(status) = &metadata.status {
        file.note_end(status, metadata.winner.as_deref()).map_err(failure)?;
    }
    file.flush().and_then(|()| file.close()).map(drop).map_err(failure)
}
