//! Writing a checkpoint, so that a kill leaves either the old one or the new one.
//!
//! A new file is written under another name, synced and renamed. An appended segment counts only once
//! it has its manifest, so the other records are synced before the manifest is written.

use std::fs::File;
use std::io::Result;
use std::os::unix::fs::FileExt;

use super::layout::{SegmentLayout, append_checksum};
use super::{Manifest, SIGNATURE};
use crate::models::Description;
use crate::schema::{BySeries, Series};
use crate::store::chunks::batch;
use crate::store::files::{RunPaths, TempFile, copy_permissions, has_name};
use crate::store::rows::Rows;

/// A checkpoint that this job has written, with the numbers of rows and snapshots that it covers.
pub struct WrittenCheckpoint {
    file: File,
    length: u64,
    /// The size of the rows of all segments.
    series_bytes: u64,
    pub rows: BySeries<usize>,
    pub snapshots: usize,
}

impl WrittenCheckpoint {
    /// Whether the next checkpoint should be appended to this file as a segment. It is while the
    /// series take at least half of the file, so a new file never costs much more to write than the
    /// segments before it did. Format 1 has only one segment.
    pub fn should_append(&self, paths: &RunPaths, format_version: u32) -> bool {
        format_version >= 2
            && self.length <= 2 * self.series_bytes
            && has_name(&self.file, &paths.checkpoint())
    }
}

/// A segment that is being written. It counts after [`NewCheckpoint::commit`].
pub struct NewCheckpoint {
    /// What the file held before this segment.
    earlier: WrittenCheckpoint,
    /// `None` when appending to an existing file.
    temp_file: Option<TempFile>,
    /// The manifest's record.
    head: Vec<u8>,
    manifest: Manifest,
    layout: SegmentLayout,
}

impl NewCheckpoint {
    /// Begins a new file, or a further segment of an `earlier` checkpoint. The `manifest` has the
    /// rows and snapshots that the earlier checkpoint lacks.
    pub fn begin(
        paths: &RunPaths,
        earlier: Option<WrittenCheckpoint>,
        manifest: Manifest,
        description: &Description,
    ) -> Result<Self> {
        let layout_at = |start| SegmentLayout::new(start, &manifest, description);
        let mut json = serde_json::to_value(&manifest)?;
        if manifest.header.format_version >= 2 {
            json["bytes"] = layout_at(0).end(manifest.parts.is_none()).into();
        }
        let json = json.to_string();
        let mut head =
            [SIGNATURE, &(json.len() as u64).to_le_bytes()[..], json.as_bytes()].concat();
        append_checksum(&mut head, 0, 0);
        let (earlier, temp_file) = match earlier {
            Some(earlier) => (earlier, None),
            None => {
                let temp_file = paths.temp_file()?;
                copy_permissions(&paths.file, &temp_file.path);
                let (file, rows) = (temp_file.file.try_clone()?, Default::default());
                let empty =
                    WrittenCheckpoint { file, length: 0, series_bytes: 0, rows, snapshots: 0 };
                (empty, Some(temp_file))
            }
        };
        let layout = layout_at(earlier.length + head.len() as u64);
        Ok(Self { earlier, temp_file, head, manifest, layout })
    }

    pub fn store_rows(&mut self, series: Series, block: usize, rows: &Rows) -> Result<()> {
        let numbers = rows.steps.iter().chain(&rows.words);
        let mut record: Vec<u8> = numbers.flat_map(|number| number.to_le_bytes()).collect();
        let (offset, salt) = self.layout.block(series, block);
        append_checksum(&mut record, 0, salt);
        self.earlier.file.write_all_at(&record, offset)
    }

    pub fn store_batch(&self, batch: &[u8]) -> Result<()> {
        let Self { earlier: WrittenCheckpoint { file, .. }, layout, .. } = self;
        batch::unpack(batch)
            .try_for_each(|(chunk, record)| file.write_all_at(record, layout.chunk(chunk)))
    }

    pub fn commit(self, paths: &RunPaths) -> Result<WrittenCheckpoint> {
        let Self { earlier, temp_file, head, manifest, layout } = self;
        let file = earlier.file;
        if temp_file.is_none() {
            file.sync_data()?;
        }
        file.write_all_at(&head, earlier.length)?;
        file.sync_all()?;
        if let Some(temp_file) = temp_file {
            temp_file.rename_to(&paths.checkpoint())?;
            paths.sync_folder()?;
        }
        let (added, length) = (manifest.row_counts(), layout.end(manifest.parts.is_none()));
        let rows = std::array::from_fn(|series| earlier.rows[series] + added[series]);
        let snapshots = earlier.snapshots + manifest.snapshot_steps.len();
        let bytes = added.iter().zip(layout.row_bytes).map(|(rows, each)| rows * each);
        let series_bytes = earlier.series_bytes + bytes.sum::<usize>() as u64;
        Ok(WrittenCheckpoint { file, length, series_bytes, rows, snapshots })
    }
}
