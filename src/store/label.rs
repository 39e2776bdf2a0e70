//! Finding out whether a file is a run file, and of which run.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::Path;

use hdf5::types::VarLenUnicode;
use hdf5::{File, H5Type};
use serde::{Deserialize, Serialize};

use super::fault::{CUT_SHORT, Fault};
use super::schema::{self, RUNNING};
use super::{Header, checkpoint, scales};

const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";

pub const GARBLED: &str = "its settings cannot be read";

/// A run file's attributes and texts.
#[derive(Clone, Serialize, Deserialize)]
pub struct Label {
    pub header: Header,
    /// Unknown if a kill tore its writing.
    pub status: Option<String>,
    pub first_extinction: Option<u64>,
    /// The labels of each axis that has texts for labels, unless a link to an axis is broken.
    pub scales: Option<BTreeMap<String, Vec<String>>>,
}

impl Label {
    /// Only for `probe`, which knows why.
    pub fn read(path: &Path) -> Result<Self, Fault> {
        check_beginning(path)?;
        let file = schema::options().open(path).map_err(|error| {
            let is_short = error
                .stack()
                .is_some_and(|stack| stack.iter().any(|f| f.desc().contains("truncated")));
            Fault::Damaged(if is_short { CUT_SHORT } else { "HDF5 cannot open it" }.to_owned())
        })?;
        let garbled = || Fault::Damaged(GARBLED.to_owned());
        let names = file.attr_names().map_err(|_| garbled())?;
        let has = |name: &str| names.iter().any(|own| own == name);
        let version = attribute(&file, "format_version").filter(|_| has("stream_version"));
        Fault::check_version(
            version.ok_or(Fault::Foreign("it is another program's HDF5 file".into()))?,
        )?;

        let text = |name| attribute::<VarLenUnicode>(&file, name).and_then(valid_text);
        let header = || {
            Some(Header {
                model: text("model")?,
                seed: attribute(&file, "seed")?,
                config: text("config")?,
                stream_version: attribute(&file, "stream_version")?,
                program_version: text("program_version")?,
            })
        };
        let checksum = attribute(&file, "config_checksum");
        let is_intact = |header: &Header| Some(header.checksum()) == checksum;
        Ok(Self {
            header: header().filter(is_intact).ok_or_else(garbled)?,
            status: text("status").filter(|status| !status.is_empty()),
            first_extinction: attribute(&file, "first_extinction"),
            scales: text_scales(&file),
        })
    }

    /// Whether the job died, or is still at work.
    pub fn is_unclosed(&self) -> bool {
        self.status.as_deref().is_none_or(|status| status == RUNNING)
    }
}

fn check_beginning(path: &Path) -> Result<(), Fault> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(Fault::Foreign("it is a folder or a device".into()));
    }
    let mut beginning = Vec::new();
    fs::File::open(path)?.take(64).read_to_end(&mut beginning)?;
    match &beginning[..] {
        [] => Err(Fault::Unrecognised("it is empty".into())),
        bytes if bytes.starts_with(HDF5_SIGNATURE) => Ok(()),
        bytes if checkpoint::is_checkpoint(bytes) => {
            Err(Fault::Foreign("it is a checkpoint, which is found beside its run file".into()))
        }
        _ => Err(Fault::Unrecognised("it does not begin as an HDF5 file does".into())),
    }
}

fn text_scales(file: &File) -> Option<BTreeMap<String, Vec<String>>> {
    let mut texts = BTreeMap::new();
    for scale in scales::in_use(file).ok()? {
        if scale.dtype().ok()?.is::<VarLenUnicode>() && scale.size() <= u8::MAX.into() {
            let labels = scale.read_raw().ok()?.into_iter().map(valid_text).collect::<Option<_>>();
            texts.insert(scale.name().trim_start_matches('/').to_owned(), labels?);
        }
    }
    Some(texts)
}

fn attribute<T: H5Type>(file: &File, name: &str) -> Option<T> {
    file.attr(name).ok()?.read_scalar().ok()
}

/// The crate takes a stored text for UTF-8 without looking.
fn valid_text(text: VarLenUnicode) -> Option<String> {
    String::from_utf8(text.as_bytes().to_vec()).ok()
}
