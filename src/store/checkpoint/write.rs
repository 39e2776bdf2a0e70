//! Writing a checkpoint: under another name, then sync, then rename.

use std::io::{Result, Write};
use std::os::unix::fs::FileExt;

use super::layout::{Layout, seal};
use super::{Manifest, SIGNATURE};
use crate::models::Description;
use crate::store::header::FORMAT_VERSION;
use crate::store::home::Draft;
use crate::store::series::Rows;
use crate::store::{Home, parcel};

pub struct NewCheckpoint {
    draft: Draft,
    layout: Layout,
}

impl NewCheckpoint {
    pub fn begin(home: &Home, manifest: &Manifest, description: &Description) -> Result<Self> {
        let mut json = serde_json::to_value(manifest)?;
        json["format_version"] = FORMAT_VERSION.into();
        let json = json.to_string();
        let mut head =
            [SIGNATURE, &(json.len() as u64).to_le_bytes()[..], json.as_bytes()].concat();
        seal(&mut head, 0, 0);
        let mut draft = home.draft()?;
        // It shows what the run file shows, so it is as private.
        let _ = home.file.metadata().and_then(|run| draft.file.set_permissions(run.permissions()));
        draft.file.write_all(&head)?;
        let layout = Layout::new(head.len() as u64, manifest.rows, manifest.step, description);
        Ok(Self { draft, layout })
    }

    pub fn store_rows(&mut self, block: usize, rows: &Rows) -> Result<()> {
        let numbers = rows.steps.iter().chain(&rows.counts);
        let mut record: Vec<u8> = numbers.flat_map(|number| number.to_le_bytes()).collect();
        let (offset, salt) = self.layout.block(block);
        seal(&mut record, 0, salt);
        self.draft.file.write_all_at(&record, offset)
    }

    pub fn store_parcel(&mut self, parcel: &[u8]) -> Result<()> {
        parcel::unpack(parcel).try_for_each(|(address, record)| {
            self.draft.file.write_all_at(record, self.layout.chunk(address))
        })
    }

    pub fn put_in_place(self, home: &Home) -> Result<()> {
        self.draft.file.sync_all()?;
        self.draft.rename_to(&home.checkpoint())?;
        home.sync_folder();
        Ok(())
    }
}
