//! The properties with which HDF5 files are opened and created.

use hdf5::{File, FileBuilder};

use crate::store::system_failure;

/// The options for opening any of our HDF5 files. It also starts [`system_failure::watch`].
pub fn options() -> FileBuilder {
    system_failure::watch();
    let mut options = File::with_options();
    // HDF5's lock would keep readers out until the run is over. Without a chunk cache, a flush needs
    // no disk space that HDF5 has not allocated yet. From the format of 1.8 on, headers have checksums.
    options.fapl().file_locking(false).chunk_cache(1, 0, 1.0).libver_v18();
    options
}
