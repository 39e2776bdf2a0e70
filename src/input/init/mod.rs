//! Starting from a user's file, or from a snapshot of a run.
//!
//! The root reads it twice: to check it and learn its size, and again to hand it to the ranks.
//! A small one is kept from the first reading.

mod contents;
#[cfg(feature = "hdf5")]
mod run_file;
pub mod scatter;
mod source;

pub use self::contents::{Given, Init};
pub use self::source::{Source, Want};
