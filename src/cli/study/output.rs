//! A command's output file. It is written atomically, and replaces another only if forced to.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::cli::flags::study::OutputFlags;
use crate::error::{Error, Result, refuse};
use crate::render::WriteError;
use crate::store::{self, RunPaths};
use crate::text::system_words;

type Written = Result<(), WriteError>;

pub struct Output {
    pub name: String,
    pub extension: &'static str,
    force: bool,
    /// The file that the command reads, which it must never replace.
    source: PathBuf,
}

impl Output {
    /// The output of a command that reads the file `source`. The first of the `extensions` is the default.
    pub fn new(flags: &OutputFlags, source: &str, extensions: &[&'static str]) -> Result<Self> {
        let default = Path::new(source).with_extension(extensions[0]);
        let name = flags.output.clone().unwrap_or_else(|| default.to_string_lossy().into_owned());
        let given = Path::new(&name).extension().unwrap_or_default();
        let Some(&extension) = extensions.iter().find(|known| given.eq_ignore_ascii_case(known))
        else {
            let known = extensions.join(" or .");
            refuse!("cannot tell the format of {name}; end --output in .{known}");
        };
        Ok(Self { name, extension, force: flags.force, source: source.into() })
    }

    /// An output with another `name`, and otherwise like this one.
    pub fn renamed(&self, name: String) -> Self {
        Self { name, source: self.source.clone(), ..*self }
    }

    /// The folder of the source's parts, which a run with several writers has.
    fn parts(&self) -> PathBuf {
        RunPaths::of(&self.source.to_string_lossy()).beside("parts")
    }

    /// Refuses a name that must not be written to.
    pub fn check(&self) -> Result<()> {
        let name = &self.name;
        match fs::metadata(name) {
            Ok(_) if store::is_same_file(name, &self.source) => {
                refuse!("{name} is the run file itself; choose another --output")
            }
            Ok(_) if store::is_same_file(Path::new(name).with_file_name("."), self.parts()) => {
                refuse!("{name} is a part of the run itself; choose another --output")
            }
            Ok(file) if !file.is_file() => {
                refuse!("{name} is a folder or a device; give --output a file's name")
            }
            Ok(_) if !self.force => {
                refuse!(
                    "{name} already exists; add --force to replace it, or choose another --output"
                )
            }
            _ => Ok(()),
        }
    }

    /// Writes the file, and prints nothing.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> Written) -> Result<()> {
        self.put_in_place(|draft| {
            let mut out = BufWriter::with_capacity(1 << 16, draft.as_file());
            fill(&mut out).and_then(|()| Ok(out.flush()?))
        })
    }

    /// Has `fill` write a temporary file in the target's folder, and then renames that file.
    fn put_in_place(&self, fill: impl FnOnce(&NamedTempFile) -> Written) -> Result<()> {
        self.check()?;
        let (name, target) = (&self.name, RunPaths::of(&self.name));
        let unwritable = |error: io::Error| match error.kind() {
            ErrorKind::NotFound => {
                format!("cannot write {name}: its folder does not exist; make it first")
            }
            _ => format!("cannot write {name}: {}; choose another --output", system_words(&error)),
        };
        let mut builder = tempfile::Builder::new();
        builder.prefix(".rps-hpc-").permissions(Permissions::from_mode(0o666));
        let draft = builder.tempfile_in(target.file.parent().unwrap_or(Path::new(".")));
        let draft = draft.map_err(|error| Error::input(unwritable(error)))?;
        match fill(&draft).and_then(|()| Ok(commit(draft, &target)?)) {
            Ok(()) => Ok(()),
            Err(WriteError::Io(error)) => Err(Error::failed(unwritable(error))),
            Err(WriteError::Contents(error)) => Err(error),
        }
    }

    /// Writes the file, and prints its name.
    pub fn save(&self, fill: impl FnOnce(&mut dyn Write) -> Written) -> Result<()> {
        self.write(fill).and_then(|()| self.announce())
    }

    /// Like [`Output::save`], for a library that writes to a path.
    pub fn save_at(&self, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        self.put_in_place(|draft| Ok(fill(draft.path())?)).and_then(|()| self.announce())
    }

    fn announce(&self) -> Result<()> {
        super::print(&format!("Wrote {}\n", self.name))
    }
}

/// Gives the `draft` its name once it is on the disk, since the user may then delete what it was made
/// from. A network file system may report a full disk only at the sync or the close.
fn commit(draft: NamedTempFile, target: &RunPaths) -> io::Result<()> {
    let (file, path) = draft.into_parts();
    file.sync_all()?;
    close(file)?;
    path.persist(&target.file)?;
    target.sync_folder()
}

/// Closes a file and reports any error, which dropping the file would ignore.
#[allow(unsafe_code)]
fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is open, and the file has given it up.
    match unsafe { libc::close(file.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
