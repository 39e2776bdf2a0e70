//! A command's output file. It is written atomically, and replaces another only if forced to.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use clap::builder::NonEmptyStringValueParser;
use tempfile::NamedTempFile;

use crate::error::{Error, Result, refuse};
use crate::store::{self, RunPaths};
use crate::text::system_words;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The file to write; its extension gives the format [default: named after the run file]
    #[arg(short, long, value_name = "FILE", value_parser = NonEmptyStringValueParser::new())]
    output: Option<String>,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,

    /// Show no progress
    #[arg(short, long)]
    pub quiet: bool,
}

pub struct Output {
    pub name: String,
    pub extension: &'static str,
    force: bool,
    source: PathBuf,
}

/// An I/O error on the output, or an error in producing its contents.
pub enum Failure {
    Writing(io::Error),
    Other(Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Writing(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl OutputFlags {
    /// The first of the `extensions` is the default.
    pub fn resolve(&self, source: &str, extensions: &[&'static str]) -> Result<Output> {
        let default = Path::new(source).with_extension(extensions[0]);
        let name = self.output.clone().unwrap_or_else(|| default.to_string_lossy().into_owned());
        let given = Path::new(&name).extension().unwrap_or_default();
        let Some(&extension) = extensions.iter().find(|own| given.eq_ignore_ascii_case(own)) else {
            let known = extensions.join(" or .");
            refuse!("cannot tell the format of {name}; end --output in .{known}");
        };
        Ok(Output { name, extension, force: self.force, source: source.into() })
    }
}

impl Output {
    /// The same options for another file.
    pub fn renamed(&self, name: String) -> Self {
        Self { name, source: self.source.clone(), ..*self }
    }

    fn parts(&self) -> PathBuf {
        RunPaths::of(&self.source.to_string_lossy()).beside("parts")
    }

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

    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<()> {
        self.put_in_place(|draft| {
            let mut out = BufWriter::with_capacity(1 << 16, draft.as_file());
            fill(&mut out).and_then(|()| Ok(out.flush()?))
        })
    }

    fn put_in_place(&self, fill: impl FnOnce(&NamedTempFile) -> Result<(), Failure>) -> Result<()> {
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
            Err(Failure::Writing(error)) => Err(Error::failed(unwritable(error))),
            Err(Failure::Other(error)) => Err(error),
        }
    }

    /// Writes the file, and prints its name.
    pub fn save(&self, fill: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<()> {
        self.write(fill).and_then(|()| self.announce())
    }

    /// The same through a library that wants a path.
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

/// Dropping a file would ignore an error.
#[allow(unsafe_code)]
fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is open, and the file has given it up.
    match unsafe { libc::close(file.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
