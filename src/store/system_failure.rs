//! Failures that the system causes, and not a file's contents: a permission, a lock, an I/O error,
//! or a lack of descriptors or memory.
//!
//! The code that reads damaged files takes any failed call to mean that a piece of the file is not
//! there. So HDF5 reports every failure to this module, which keeps the first that the system caused,
//! as a C stream keeps its error flag. No file may be called damaged, rebuilt or set aside before
//! [`check`] passes.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_uint, c_void};
use std::io;
use std::path::Path;
use std::sync::OnceLock;

use hdf5_sys::h5::herr_t;
use hdf5_sys::h5e::{H5E_DEFAULT, H5E_WALK_UPWARD, H5E_error2_t, H5Eset_auto2, H5Ewalk2};
use hdf5_sys::h5i::hid_t;
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::text::{printable, system_words};

/// Errors that do not count as the system's. A missing name, or an address that damage has made
/// absurd, says nothing about the system. A full disk concerns only writers, which report it
/// themselves.
const NOT_OF_THE_SYSTEM: [Errno; 7] = [
    Errno::NOENT,
    Errno::NOTDIR,
    Errno::INVAL,
    Errno::OVERFLOW,
    Errno::NOSPC,
    Errno::DQUOT,
    Errno::FBIG,
];

/// This is more than HDF5 allocates at once for a sound file. A damaged length can make it ask for
/// any amount, so memory counts as short only if this much cannot be allocated.
const AMPLE_BYTES: usize = 256 << 20;

static FIRST: OnceLock<SystemFailure> = OnceLock::new();

#[derive(Clone, Serialize, Deserialize)]
pub struct SystemFailure {
    /// The file that failed, if that is known.
    path: Option<String>,
    pub cause: String,
}

impl SystemFailure {
    /// The message for the user. It names the file that failed, which may be a part, or else the
    /// file `name` that was being read.
    pub fn refusal(&self, name: &str) -> Error {
        Error::input(format!(
            "cannot read {}: {}; its contents are not the cause, so try again once that is put right",
            printable(self.path.as_deref().unwrap_or(name)),
            self.cause
        ))
    }

    /// The system's failure that a line of HDF5's error stack describes, if it describes one.
    fn in_description(description: &str) -> Option<Self> {
        let after = |label: &str| Some(description.split_once(label)?.1);
        let path = after("name = '").and_then(|rest| Some(rest.split_once("', ")?.0.to_owned()));
        if description.contains("file is already open for write") {
            let cause =
                "another program has it open for writing, or died so and left it to h5clear";
            return Some(Self { path, cause: cause.to_owned() });
        }
        let is_about_memory = ["allocation failed", "unable to allocate", "can't allocate"]
            .iter()
            .any(|words| description.contains(words));
        let number = match after("errno = ") {
            Some(rest) => rest.split(',').next()?.parse().ok()?,
            None if is_about_memory && lacks_memory() => Errno::NOMEM.raw_os_error(),
            None => return None,
        };
        let error = io::Error::from_raw_os_error(number);
        let cause = lock_words(description).unwrap_or_else(|| system_words(&error));
        is_of_the_system(&error).then_some(Self { path, cause })
    }
}

impl From<&io::Error> for SystemFailure {
    fn from(error: &io::Error) -> Self {
        Self { path: None, cause: system_words(error) }
    }
}

/// Fails if the system has failed any read of this process.
pub fn check() -> Result<(), SystemFailure> {
    FIRST.get().cloned().map_or(Ok(()), Err)
}

/// Records the `error` of a call outside HDF5, if the system caused it.
pub fn note(path: &Path, error: &io::Error) {
    if is_of_the_system(error) {
        let path = Some(path.display().to_string());
        FIRST.get_or_init(|| SystemFailure { path, ..error.into() });
    }
}

/// The description in each line of an `error`'s stack.
pub fn stack_lines(error: &hdf5::Error) -> Vec<String> {
    let stack = error.stack();
    stack.iter().flat_map(|stack| stack.iter()).map(|line| line.desc().to_owned()).collect()
}

/// Like [`note`], for an `error` from listing attributes or members, which HDF5 does not report to
/// [`watch`].
pub fn note_stack(error: &hdf5::Error) {
    stack_lines(error).iter().for_each(|line| note_line(line));
}

/// Records the system's failure that a line of HDF5's error stack describes, if it describes one.
fn note_line(description: &str) {
    if let Some(failure) = SystemFailure::in_description(description) {
        FIRST.get_or_init(|| failure);
    }
}

/// The cause in words, if a line of HDF5's error stack is about HDF5's file lock. Only the
/// environment can turn that lock on.
pub fn lock_words(description: &str) -> Option<String> {
    description.contains("unable to lock file").then(|| {
        "HDF5_USE_FILE_LOCKING asks for a lock, which another program holds or the file system \
         refuses (close the file there, or unset that variable)"
            .to_owned()
    })
}

fn is_of_the_system(error: &io::Error) -> bool {
    let number = error.raw_os_error().filter(|&number| number > 0);
    number.is_some_and(|number| !NOT_OF_THE_SYSTEM.contains(&Errno::from_raw_os_error(number)))
}

fn lacks_memory() -> bool {
    let mut ample = Vec::<u8>::new();
    let is_short = ample.try_reserve_exact(AMPLE_BYTES).is_err();
    // Without this, the compiler may leave the allocation out.
    std::hint::black_box(ample);
    is_short
}

/// Makes HDF5 report this thread's failures to this module from here on.
pub fn watch() {
    unsafe extern "C" fn on_line(_: c_uint, line: *const H5E_error2_t, _: *mut c_void) -> herr_t {
        // SAFETY: HDF5 passes a line of its stack, whose description is null or terminated, and
        // both outlive this call.
        let description =
            unsafe { (!(*line).desc.is_null()).then(|| CStr::from_ptr((*line).desc)) };
        note_line(&description.unwrap_or_default().to_string_lossy());
        0
    }
    unsafe extern "C" fn on_failure(stack: hid_t, _: *mut c_void) -> herr_t {
        // SAFETY: HDF5 passes an open stack and holds its lock, and the walk only reads the stack.
        unsafe { H5Ewalk2(stack, H5E_WALK_UPWARD, Some(on_line), std::ptr::null_mut()) }
    }
    // SAFETY: the callback needs no data, and `sync` holds the library's lock.
    hdf5::sync::sync(|| unsafe {
        H5Eset_auto2(H5E_DEFAULT, Some(on_failure), std::ptr::null_mut())
    });
}
