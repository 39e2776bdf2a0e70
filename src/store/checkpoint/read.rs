//! Reading a checkpoint. Nothing in it is used before its checksum has been checked.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::layout::{CHECKSUM_BYTES, SegmentLayout, StateCodec, verified};
use super::{Manifest, SIGNATURE};
use crate::error::{Error, Result, refuse};
use crate::models::Description;
use crate::parallel::Comm;
use crate::schema::Series;
use crate::store::chunks;
use crate::store::fault::{CUT_SHORT, Fault};
use crate::store::parts::PartSet;
use crate::store::rows::Rows;
use crate::text::{printable, system_words};
use crate::world::Model;

pub(super) const BAD_CHECKSUM: &str = "its checksum fails";

pub struct Checkpoint {
    path: PathBuf,
    file: File,
    /// The last segment's manifest, with the rows and snapshots of all segments.
    pub manifest: Manifest,
    segments: Vec<Segment>,
}

struct Segment {
    series_start: u64,
    manifest: Manifest,
    /// The offset at which another segment may follow. In format 1 none does.
    end: Option<u64>,
}

pub fn is_checkpoint(beginning: &[u8]) -> bool {
    beginning.starts_with(SIGNATURE)
}

impl Segment {
    fn read(file: &File, offset: u64) -> Result<Self, Fault> {
        let mut start = [0; SIGNATURE.len() + 8];
        file.read_exact_at(&mut start, offset)?;
        if !is_checkpoint(&start) {
            return Err(Fault::Unrecognised("it does not begin as a checkpoint does".into()));
        }
        let length = u64::from_le_bytes(*start.last_chunk().expect("it has 24 bytes"));
        if length > file.metadata()?.len() {
            return Err(Fault::Damaged(CUT_SHORT.to_owned()));
        }
        let mut head = vec![0; start.len() + length as usize + CHECKSUM_BYTES];
        file.read_exact_at(&mut head, offset)?;
        let json =
            &verified(&head, 0).ok_or(Fault::Damaged(BAD_CHECKSUM.to_owned()))?[start.len()..];
        let garbled = |_| Fault::Damaged("its manifest makes no sense".to_owned());
        let json: serde_json::Value = serde_json::from_slice(json).map_err(garbled)?;
        Fault::check_version(json["format_version"].as_u64().unwrap_or(0))?;
        let series_start = offset + head.len() as u64;
        let end = json["bytes"].as_u64().and_then(|bytes| series_start.checked_add(bytes));
        Ok(Self { series_start, manifest: serde_json::from_value(json).map_err(garbled)?, end })
    }
}

/// Whether the file ends at `offset`, or has just one more segment there, whose manifest was not
/// written to its end. The manifest is written last, so its checksum then still reads as zeros.
fn is_unfinished(mut file: &File, offset: u64) -> std::io::Result<bool> {
    let mut rest = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(&mut rest)?;
    let checksum = || {
        let (length, json) = rest.get(SIGNATURE.len()..)?.split_first_chunk()?;
        json.get(u64::from_le_bytes(*length) as usize..)?.first_chunk::<CHECKSUM_BYTES>()
    };
    Ok(rest.is_empty()
        || (checksum() == Some(&[0; CHECKSUM_BYTES])
            && memchr::memmem::find(&rest[1..], SIGNATURE).is_none()))
}

/// Damage gives an [`Error::Input`], and a failure of the system an [`Error::Failed`].
pub(super) fn read_record(file: &File, offset: u64, length: usize) -> Result<Vec<u8>> {
    let mut record = vec![0; length];
    match file.read_exact_at(&mut record, offset) {
        Ok(()) => Ok(record),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => refuse!("{CUT_SHORT}"),
        Err(error) => Err(Error::failed(system_words(&error))),
    }
}

impl Checkpoint {
    /// Reads and checks the manifests alone. A last segment that a kill cut off does not count.
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let file = File::open(path)?;
        let mut segments = vec![Segment::read(&file, 0)?];
        let mut manifest = segments[0].manifest.clone();
        while let Some(offset) = segments[segments.len() - 1].end {
            let segment = match Segment::read(&file, offset) {
                Err(_) if is_unfinished(&file, offset)? => break,
                Err(fault) if fault.damage().is_some() => {
                    let what = "it is longer than its sound segments, so a later one is corrupt";
                    return Err(Fault::Damaged(what.to_owned()));
                }
                read => read?,
            };
            let added = &segment.manifest;
            manifest.snapshot_steps.extend(&added.snapshot_steps);
            manifest.rows += added.rows;
            manifest.measured += added.measured;
            manifest.sampled += added.sampled;
            (manifest.step, manifest.first_extinction) = (added.step, added.first_extinction);
            manifest.parts = added.parts.clone();
            segments.push(segment);
        }
        Ok(Self { path: path.into(), file, manifest, segments })
    }

    /// The rows of a `series` up to the checkpoint's step, in blocks.
    pub fn rows(
        &self,
        series: Series,
        description: &Description,
    ) -> impl Iterator<Item = Result<Rows>> {
        self.segments.iter().flat_map(move |segment| {
            let layout = SegmentLayout::new(segment.series_start, &segment.manifest, description);
            let blocks =
                series.blocks(0..segment.manifest.row_counts()[series as usize]).enumerate();
            blocks.map(move |(number, rows)| {
                let (offset, salt) = layout.block(series, number);
                let length = rows.len() * layout.row_bytes[series as usize] + CHECKSUM_BYTES;
                let record = read_record(&self.file, offset, length)?;
                let Some(bytes) = verified(&record, salt) else { refuse!("{BAD_CHECKSUM}") };
                let mut numbers = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
                let steps = numbers.by_ref().take(rows.len()).collect();
                Ok(Rows { steps, words: numbers.collect() })
            })
        })
    }

    /// Fills an empty `model` with the last state, and checks the series too. It fails as
    /// [`read_record`] does.
    ///
    /// # Collective
    pub fn load(
        &self,
        description: &Description,
        model: &mut dyn Model,
        comm: &Comm,
    ) -> Result<()> {
        let last = &self.segments[self.segments.len() - 1];
        let layout = SegmentLayout::new(last.series_start, &last.manifest, description);
        let check_series = || {
            if last.end.is_none() && read_record(&self.file, layout.end(true), 1).is_ok() {
                refuse!("it is longer than it should be");
            }
            let mut blocks =
                Series::ALL.into_iter().flat_map(|series| self.rows(series, description));
            blocks.try_for_each(|rows| rows.map(drop))
        };
        comm.agree(if comm.is_root() { check_series() } else { Ok(()) })?;
        if let Some(set) = &self.manifest.parts {
            return self.load_parts(set, description, model, comm);
        }
        chunks::load(description, model, comm, &mut |address, plain| {
            let length = layout.state.record_bytes(address.variable);
            let record = read_record(&self.file, layout.chunk(address), length)?;
            if !layout.state.decode(address, &record, plain) {
                refuse!("{BAD_CHECKSUM}");
            }
            Ok(())
        })
    }

    /// Fills an empty `model` with a state that lies in a `set` of parts.
    ///
    /// # Collective
    fn load_parts(
        &self,
        set: &PartSet,
        description: &Description,
        model: &mut dyn Model,
        comm: &Comm,
    ) -> Result<()> {
        let codec = StateCodec::of_parts(description, set);
        // Consecutive chunks mostly lie in one part, so the last part stays open.
        let mut last_opened: Option<(usize, File)> = None;
        chunks::load(description, model, comm, &mut |address, plain| {
            let Some((part, index)) = set.locate(codec.chunk_at(address)) else {
                refuse!("its list of parts has a gap")
            };
            let path = set.path(part, &self.path);
            let name = || printable(&path.to_string_lossy());
            let still_open = last_opened.take().filter(|(opened, _)| *opened == part);
            let file = match still_open.map_or_else(|| File::open(&path), |(_, file)| Ok(file)) {
                Ok(file) => &last_opened.insert((part, file)).1,
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    refuse!("its part {} is missing", name())
                }
                Err(error) => {
                    return Err(Error::failed(format!("{}: {}", name(), system_words(&error))));
                }
            };
            let offset = codec.offset_in_part(address, index);
            match read_record(file, offset, codec.record_bytes(address.variable)) {
                Ok(record) if codec.decode(address, &record, plain) => Ok(()),
                Ok(_) => refuse!("its part {} is corrupt, or from another checkpoint", name()),
                Err(Error::Input(_)) => refuse!("its part {} is cut short", name()),
                Err(cause) => Err(Error::failed(format!("{}: {cause}", name()))),
            }
        })
    }
}
