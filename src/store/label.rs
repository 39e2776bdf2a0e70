//! Finding out whether a file is a run file, and of which run.

use std::fs;
use std::io::Read;
use std::path::Path;

use hdf5::types::VarLenUnicode;
use hdf5::{File, H5Type};
use serde::{Deserialize, Serialize};

use super::fault::{CUT_SHORT, Fault};
use super::schema::{self, RUNNING};
use super::{Header, checkpoint};

const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";

/// A run file's attributes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Label {
    pub header: Header,
    /// Unknown if a kill tore its writing.
    pub status: Option<String>,
    pub first_extinction: Option<u64>,
}

impl Label {
    pub fn read(path: &Path) -> Result<Self, Fault> {
        check_beginning(path)?;
        let file = schema::options().open(path).map_err(|error| {
            let is_short = error
                .stack()
                .is_some_and(|stack| stack.iter().any(|f| f.desc().contains("truncated")));
            Fault::Damaged(if is_short { CUT_SHORT } else { "HDF5 cannot open it" }.to_owned())
        })?;
        let garbled = || Fault::Damaged("its settings cannot be read".to_owned());
        let names = file.attr_names().map_err(|_| garbled())?;
        let has = |name: &str| names.iter().any(|own| own == name);
        let version = attribute(&file, "format_version").filter(|_| has("stream_version"));
        Fault::check_version(version.ok_or(Fault::Foreign("it is another program's HDF5 file"))?)?;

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
        Ok(Self {
            header: header().filter(|header| header.settings().is_some()).ok_or_else(garbled)?,
            status: text("status").filter(|status| !status.is_empty()),
            first_extinction: attribute(&file, "first_extinction"),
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
        return Err(Fault::Foreign("it is a folder or a device"));
    }
    let mut beginning = Vec::new();
    fs::File::open(path)?.take(64).read_to_end(&mut beginning)?;
    match &beginning[..] {
        [] => Err(Fault::Unrecognised("it is empty")),
        bytes if bytes.starts_with(HDF5_SIGNATURE) => Ok(()),
        bytes if checkpoint::is_checkpoint(bytes) => {
            Err(Fault::Foreign("it is a checkpoint, which is found beside its run file"))
        }
        _ => Err(Fault::Unrecognised("it does not begin as an HDF5 file does")),
    }
}

fn attribute<T: H5Type>(file: &File, name: &str) -> Option<T> {
    file.attr(name).ok()?.read_scalar().ok()
}

/// The crate takes a stored text for UTF-8 without looking.
pub fn valid_text(text: VarLenUnicode) -> Option<String> {
    String::from_utf8(text.as_bytes().to_vec()).ok()
}
