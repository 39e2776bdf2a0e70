//! Reading a checkpoint. Nothing in it is used before its checksum has been checked.

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::layout::{CHECKSUM_BYTES, Layout, unseal};
use super::{Manifest, SIGNATURE};
use crate::error::{Error, Result, refuse};
use crate::model::Model;
use crate::models::Description;
use crate::parallel::Team;
use crate::store::fault::{CUT_SHORT, Fault};
use crate::store::series::{self, Rows};
use crate::store::{frames, words};

const BAD_CHECKSUM: &str = "its checksum fails";

pub struct Checkpoint {
    file: File,
    pub manifest: Manifest,
    head_bytes: u64,
}

pub fn is_checkpoint(beginning: &[u8]) -> bool {
    beginning.starts_with(SIGNATURE)
}

impl Checkpoint {
    /// Reads and checks the manifest alone.
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let (file, mut start) = (File::open(path)?, [0; SIGNATURE.len() + 8]);
        file.read_exact_at(&mut start, 0)?;
        if !is_checkpoint(&start) {
            return Err(Fault::Unrecognised("it does not begin as a checkpoint does".into()));
        }
        let length = u64::from_le_bytes(*start.last_chunk().expect("it has 24 bytes"));
        if length > file.metadata()?.len() {
            return Err(Fault::Damaged(CUT_SHORT.to_owned()));
        }
        let mut head = vec![0; start.len() + length as usize + CHECKSUM_BYTES];
        file.read_exact_at(&mut head, 0)?;
        let json = &unseal(&head, 0).ok_or(Fault::Damaged(BAD_CHECKSUM.to_owned()))?[start.len()..];
        let garbled = |_| Fault::Damaged("its manifest makes no sense".to_owned());
        let json: serde_json::Value = serde_json::from_slice(json).map_err(garbled)?;
        Fault::check_version(json["format_version"].as_u64().unwrap_or(0))?;
        let manifest = serde_json::from_value(json).map_err(garbled)?;
        Ok(Self { file, manifest, head_bytes: head.len() as u64 })
    }

    fn layout(&self, description: &Description) -> Layout {
        Layout::new(self.head_bytes, self.manifest.rows, self.manifest.step, description)
    }

    /// A damaged record is an [`Error::Input`], and one that cannot be read an [`Error::Failed`].
    fn record(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let mut record = vec![0; length];
        match self.file.read_exact_at(&mut record, offset) {
            Ok(()) => Ok(record),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => refuse!("{CUT_SHORT}"),
            Err(error) => Err(Error::Failed(words(&error))),
        }
    }

    /// The series up to the checkpoint's step, in blocks.
    pub fn rows(&self, description: &Description) -> impl Iterator<Item = Result<Rows>> {
        let layout = self.layout(description);
        series::blocks(self.manifest.rows).enumerate().map(move |(number, rows)| {
            let (offset, salt) = layout.block(number);
            let record = self.record(offset, rows.len() * layout.row_bytes + CHECKSUM_BYTES)?;
            let Some(bytes) = unseal(&record, salt) else { refuse!("{BAD_CHECKSUM}") };
            let mut numbers = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
            let steps = numbers.by_ref().take(rows.len()).collect();
            Ok(Rows { steps, counts: numbers.collect() })
        })
    }

    /// Fills an empty `model`, and checks all of the file. Fails as [`Checkpoint::record`] does.
    ///
    /// # Collective
    pub fn load(
        &self,
        description: &Description,
        model: &mut dyn Model,
        team: &Team,
    ) -> Result<()> {
        let layout = self.layout(description);
        let check_series = || {
            if self.file.metadata().is_ok_and(|file| file.len() > layout.length()) {
                refuse!("it is longer than it should be");
            }
            self.rows(description).try_for_each(|rows| rows.map(drop))
        };
        team.agree(if team.is_root() { check_series() } else { Ok(()) })?;
        frames::load(description, model, team, &mut |address, plain| {
            let record =
                self.record(layout.chunk(address), layout.state.record_bytes(address.frame))?;
            if !layout.state.decode(address, &record, plain) {
                refuse!("{BAD_CHECKSUM}");
            }
            Ok(())
        })
    }
}
