//! The HDF5 calls that the `hdf5` crate does not wrap.
#![allow(unsafe_code)]

use std::ffi::CStr;

use hdf5::{Dataset, Dataspace, h5check};
use hdf5_sys::h5a::{H5Aclose, H5Acreate2, H5Awrite};
use hdf5_sys::h5d::H5Dwrite_chunk;
use hdf5_sys::h5p::H5P_DEFAULT;
use hdf5_sys::h5t::{H5Tclose, H5Tcopy, H5Tset_size};

/// Stores the chunk that begins at `offset`, its bytes already compressed.
pub fn write_chunk(dataset: &Dataset, offset: &[u64], bytes: &[u8]) -> hdf5::Result<()> {
    assert_eq!(offset.len(), dataset.ndim());
    hdf5::sync::sync(|| {
        // SAFETY: the dataset is open, `offset` has an entry for each of its axes, HDF5 reads
        // only `bytes.len()` bytes, and `sync` holds the library's lock.
        let status = unsafe {
            H5Dwrite_chunk(
                dataset.id(),
                H5P_DEFAULT,
                0,
                offset.as_ptr(),
                bytes.len(),
                bytes.as_ptr().cast(),
            )
        };
        h5check(status).map(drop)
    })
}

/// Adds a null-terminated string attribute. The crate's fixed strings are null-padded, and
/// HDF5 does not recognise a dimension scale that is marked with one of those.
pub fn write_c_string(dataset: &Dataset, name: &CStr, text: &str) -> hdf5::Result<()> {
    let bytes = [text.as_bytes(), &[0]].concat();
    let scalar = Dataspace::try_new(())?;
    // SAFETY: every handle is open until its last use, `name` is terminated, `bytes` is as long
    // as the one string written, and `sync` holds the library's lock.
    hdf5::sync::sync(|| unsafe {
        let string = h5check(H5Tcopy(*hdf5::globals::H5T_C_S1))?;
        h5check(H5Tset_size(string, bytes.len()))?;
        let attribute = h5check(H5Acreate2(
            dataset.id(),
            name.as_ptr(),
            string,
            scalar.id(),
            H5P_DEFAULT,
            H5P_DEFAULT,
        ))?;
        h5check(H5Awrite(attribute, string, bytes.as_ptr().cast()))?;
        h5check(H5Aclose(attribute))?;
        h5check(H5Tclose(string)).map(drop)
    })
}
