//! A plain handle on an HDF5 file that is being written, for the system calls that HDF5 does not offer.

use std::path::Path;
use std::{fs, io};

use hdf5::{File, Result};
use rustix::fs::{FallocateFlags, fallocate};
use rustix::io::Errno;

use crate::store::files::has_name;
use crate::text::system_words;

pub struct Disk {
    pub plain: fs::File,
    /// The number of bytes of the file that are known to have room on the disk.
    reserved: u64,
}

impl Disk {
    pub fn under(file: &File, path: &Path) -> Result<Self> {
        let plain = fs::File::options().read(true).write(true).open(path);
        Ok(Self { plain: plain.map_err(|error| system_words(&error))?, reserved: file.size() })
    }

    /// Reserves room for all that HDF5 still holds of the `file`, and then flushes it.
    pub fn commit(&mut self, file: &File) -> Result<()> {
        self.reserve(file)?;
        file.flush().map(|()| self.reserved = file.size())
    }

    /// Preallocates the space of the next flush, where the file system allows that. A disk that
    /// filled up in the middle of a flush would tear the index of the earlier snapshots.
    pub fn reserve(&self, file: &File) -> Result<()> {
        let more = file.size().saturating_sub(self.reserved);
        // On macOS the call asks for as much again as the file has, and would fail too early.
        if more == 0 || cfg!(target_vendor = "apple") {
            return Ok(());
        }
        match fallocate(&self.plain, FallocateFlags::empty(), self.reserved, more) {
            Err(lack @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG)) => {
                Err(system_words(&io::Error::from(lack)).into())
            }
            _ => Ok(()),
        }
    }

    /// Forces what has been flushed onto the disk, so that it survives a crash of the node.
    pub fn sync(&self) -> Result<()> {
        self.plain.sync_all().map_err(|error| system_words(&error).into())
    }

    pub fn has_name(&self, path: &Path) -> bool {
        has_name(&self.plain, path)
    }

    /// Whether another program has made the file shorter than it was at the last flush.
    pub fn is_truncated(&self) -> bool {
        self.plain.metadata().is_ok_and(|file| file.len() < self.reserved)
    }
}
