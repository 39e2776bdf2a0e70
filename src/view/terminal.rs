//! Writing to the user, and finding out whether a terminal is listening.

use std::env;
use std::fs::File;
use std::io::{self, Write};

use rustix::termios::tcgetwinsize;

use crate::error::{Error, Result};
use crate::geometry::Size;
use crate::parallel::launch;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    Output,
    Error,
}

impl Channel {
    /// Writes `text`. A reader that has gone, as `head` does once it has enough, is no failure of the work.
    pub fn write(self, text: &str) -> Result<()> {
        self.try_write(text).map(drop)
    }

    /// Writes `text` in one piece, so that a launcher does not mix it with other output. Returns
    /// whether anybody is still reading.
    pub fn try_write(self, text: &str) -> Result<bool> {
        let (name, written) = match self {
            Self::Output => ("output", io::stdout().write_all(text.as_bytes())),
            Self::Error => ("error", io::stderr().write_all(text.as_bytes())),
        };
        match written {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
            Err(error) => Err(Error::failed(format!("cannot write to standard {name}: {error}"))),
        }
    }

    /// Like [`Channel::try_write`], for transient output such as progress. On a terminal it goes around Open
    /// MPI's `mpirun`, which after Ctrl-C stops forwarding in the middle of a line.
    pub fn draw(self, text: &str) -> Result<bool> {
        let direct = launch::under_open_mpi() && self.measure().is_some();
        let write_direct =
            || File::options().write(true).open("/dev/tty")?.write_all(text.as_bytes());
        if direct && write_direct().is_ok() { Ok(true) } else { self.try_write(text) }
    }

    /// The columns and rows of the terminal that shows this channel, if one does.
    pub fn window(self) -> Option<Size> {
        if env::var_os("TERM").is_some_and(|term| term == "dumb") {
            return None;
        }
        match self.measure() {
            Some(size) if size.cells() > 0 => Some(size),
            Some(_) => Some(assumed_window()),
            None => is_set("CLICOLOR_FORCE").then(assumed_window),
        }
    }

    /// The size that the terminal reports, which may be 0x0, or None if this is no terminal.
    fn measure(self) -> Option<Size> {
        // Open MPI's standard output is always a terminal and its standard error never is, but
        // its standard output has a size only if the user's standard output is a terminal.
        let forwarded = || tcgetwinsize(io::stdout()).ok().filter(|window| window.ws_col > 0);
        let window = match (self, launch::under_open_mpi()) {
            (Self::Output, false) => tcgetwinsize(io::stdout()).ok(),
            (Self::Error, false) => tcgetwinsize(io::stderr()).ok(),
            (Self::Output, true) => forwarded(),
            (Self::Error, true) => match launchers_errors_reach_terminal() {
                Some(true) => File::open("/dev/tty").ok().and_then(|tty| tcgetwinsize(tty).ok()),
                Some(false) => None,
                None => forwarded(),
            },
        };
        window.map(|window| Size::new(window.ws_col.into(), window.ws_row.into()))
    }
}

/// Prints a line on standard error. A failure to do so is not worth ending a run for.
pub fn notice(text: &str) {
    let _ = Channel::Error.draw(&format!("{text}\n"));
}

pub fn warn(text: &str) {
    notice(&format!("warning: {text}"));
}

/// The size to draw for where none can be measured.
pub fn assumed_window() -> Size {
    Size::new(stated_width().unwrap_or(80), stated_side("LINES").unwrap_or(24))
}

/// The width that the environment gives.
pub fn stated_width() -> Option<usize> {
    stated_side("COLUMNS")
}

fn stated_side(name: &str) -> Option<usize> {
    env::var(name).ok()?.parse().ok().filter(|side| (1..=2000).contains(side))
}

pub fn allows_colour() -> bool {
    !is_set("NO_COLOR")
}

fn is_set(name: &str) -> bool {
    env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0")
}

/// Whether `mpirun`'s own standard error is a terminal, on a system that shows it.
fn launchers_errors_reach_terminal() -> Option<bool> {
    let link = format!("/proc/{}/fd/2", std::os::unix::process::parent_id());
    let target = std::fs::read_link(link).ok()?;
    Some(["/dev/pts/", "/dev/tty"].iter().any(|tty| target.to_string_lossy().starts_with(tty)))
}
