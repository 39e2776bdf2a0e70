//! A model's state alone, as the records of a checkpoint, within a file that has a head of its own.
//! A sweep saves its runs in flight in this way.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::layout::StateCodec;
use super::read::{BAD_CHECKSUM, read_record};
use crate::error::{Result, refuse};
use crate::models::Description;
use crate::parallel::Comm;
use crate::store::chunks::{self, batch};
use crate::world::{Model, Snapshot};

/// Where a state lies in a file. Its bytes do not depend on the number of ranks.
pub struct StateRecords<'a> {
    pub description: &'a Description,
    /// The offset of the first record.
    pub start: u64,
    /// It enters each record's checksum, so that the records of another state fail theirs.
    pub id: u64,
}

impl StateRecords<'_> {
    /// Streams each rank's `snapshot` to the root, which writes it to the `file`. A root that has
    /// no file discards it.
    ///
    /// # Collective
    pub fn write(&self, file: Option<&File>, snapshot: Snapshot, comm: &Comm) -> io::Result<()> {
        let codec = StateCodec::new(self.description, self.id);
        chunks::send(self.description.world, snapshot, [comm; 2], &mut codec.clone(), |batch| {
            let Some(file) = file else { return Ok(()) };
            batch::unpack(batch).try_for_each(|(address, record)| {
                file.write_all_at(record, self.start + codec.offset_in_state(address))
            })
        })
    }

    /// Fills an empty `model`, each rank from its own records. It fails as [`read_record`] does.
    ///
    /// # Collective
    pub fn read(&self, file: &File, model: &mut dyn Model, comm: &Comm) -> Result<()> {
        let codec = StateCodec::new(self.description, self.id);
        chunks::load(self.description, model, comm, &mut |address, plain| {
            let offset = self.start + codec.offset_in_state(address);
            let record = read_record(file, offset, codec.record_bytes(address.variable))?;
            if !codec.decode(address, &record, plain) {
                refuse!("{BAD_CHECKSUM}");
            }
            Ok(())
        })
    }
}
