//! The HDF5 calls that the `hdf5` crate does not wrap.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_int};
use std::iter::once;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null;

use hdf5::plist::{DatasetCreate, FileAccess, FileCreate};
use hdf5::types::TypeDescriptor::{FixedAscii, FixedUnicode};
use hdf5::{Attribute, Dataset, Dataspace, Datatype, Extent, File, ObjectReference1, h5check};
use hdf5_sys::h5a::{H5Aclose, H5Acreate2, H5Aread, H5Awrite};
use hdf5_sys::h5d::{H5Dclose, H5Dcreate2, H5Dread, H5Dread_chunk1, H5Dwrite, H5Dwrite_chunk};
use hdf5_sys::h5f::{H5F_ACC_TRUNC, H5Fcreate};
use hdf5_sys::h5i::hid_t;
use hdf5_sys::h5p::{
    H5P_DEFAULT, H5Pset_est_link_info, H5Pset_fill_value, H5Pset_obj_track_times, H5Pset_virtual,
};
use hdf5_sys::h5s::{H5S_ALL, H5S_SELECT_SET, H5S_UNLIMITED, H5Sselect_hyperslab};
use hdf5_sys::h5t::{H5Tclose, H5Tcopy, H5Tset_size};

use crate::store::chunks::{AXES, Coordinates};

// HDF5 has had this since 1.10.2, but the crate's bindings lack it.
unsafe extern "C" {
    fn H5Dget_chunk_storage_size(dataset: hid_t, offset: *const u64, bytes: *mut u64) -> c_int;
}

/// The coordinates at which a chunk begins in its `dataset`, which uses as many as it has axes.
fn coordinates(dataset: &Dataset, entry: usize, offset: Coordinates) -> [u64; 1 + AXES] {
    assert!(dataset.ndim() <= 1 + AXES);
    std::array::from_fn(|axis| if axis == 0 { entry } else { offset[axis - 1] } as u64)
}

/// Stores a chunk of a `snapshot`. Its `bytes` have already passed through the dataset's filters.
pub fn write_chunk(
    dataset: &Dataset,
    snapshot: usize,
    offset: Coordinates,
    bytes: &[u8],
) -> hdf5::Result<()> {
    let (start, data) = (coordinates(dataset, snapshot, offset), bytes.as_ptr().cast());
    // SAFETY: the dataset is open, `start` has an entry for each of its axes, HDF5 reads only
    // `bytes.len()` bytes, and `sync` holds the library's lock.
    hdf5::sync::sync(|| unsafe {
        h5check(H5Dwrite_chunk(dataset.id(), H5P_DEFAULT, 0, start.as_ptr(), bytes.len(), data))
            .map(drop)
    })
}

/// Reads a chunk as it is stored. It begins at `entry` along the first axis, and at `offset` along the
/// others. It fails if the chunk is absent, has skipped a filter, or claims to be far larger than its
/// `plain_bytes`.
pub fn read_chunk(
    dataset: &Dataset,
    entry: usize,
    offset: Coordinates,
    plain_bytes: usize,
) -> hdf5::Result<Vec<u8>> {
    let (id, start) = (dataset.id(), coordinates(dataset, entry, offset));
    let most = 2 * plain_bytes + 1024;
    // SAFETY: the dataset is open, `start` has an entry for each of its axes, `bytes` is as long as
    // HDF5 says that the chunk is, and `sync` holds the library's lock.
    hdf5::sync::sync(|| unsafe {
        let (mut length, mut filters) = (0, 0);
        h5check(H5Dget_chunk_storage_size(id, start.as_ptr(), &mut length))?;
        if !(1..=most as u64).contains(&length) {
            return Err("a chunk is missing".into());
        }
        let mut bytes = vec![0u8; length as usize];
        let buffer = bytes.as_mut_ptr().cast();
        h5check(H5Dread_chunk1(id, H5P_DEFAULT, start.as_ptr(), &mut filters, buffer))?;
        if filters == 0 { Ok(bytes) } else { Err("a chunk is marked as uncompressed".into()) }
    })
}

/// The offset in the file of the header of the object with this `name`.
pub fn address_of(file: &File, name: &str) -> hdf5::Result<u64> {
    let reference = file.reference::<ObjectReference1>(name)?;
    // SAFETY: a reference of this kind wraps that address and nothing else, and any bits are a u64.
    Ok(unsafe { std::mem::transmute::<ObjectReference1, u64>(reference) })
}

/// Creates an empty run file, whose root group has a header of nearly 4 kB, by announcing eight
/// members with long names. The header has room for all attributes to come, so a single write adds or
/// changes one. It ends within the first page, so a kill cannot cut that write in two.
pub fn create_with_large_header(path: &Path, access: &FileAccess) -> hdf5::Result<File> {
    let creation = FileCreate::build().attr_phase_change(64, 64).obj_track_times(false).finish()?;
    let name = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: the property lists are open, `name` is terminated, the new handle has no other
    // owner, and `sync` holds the library's lock.
    hdf5::sync::sync(|| unsafe {
        h5check(H5Pset_est_link_info(creation.id(), 8, 440))?;
        hdf5::from_id(h5check(H5Fcreate(name.as_ptr(), H5F_ACC_TRUNC, creation.id(), access.id()))?)
    })
}

/// Reads a string attribute of any fixed length. The crate needs to know the length at compile time.
pub fn read_fixed_string(attribute: &Attribute) -> hdf5::Result<Vec<u8>> {
    let string = attribute.dtype()?;
    if attribute.size() != 1 || !matches!(string.to_descriptor()?, FixedAscii(_) | FixedUnicode(_))
    {
        return Err("it is not one string".into());
    }
    let mut bytes = vec![0u8; string.size()];
    // SAFETY: both handles are open, `bytes` is as long as the one string, which is read in its own
    // type, and `sync` holds the library's lock.
    hdf5::sync::sync(|| unsafe {
        h5check(H5Aread(attribute.id(), string.id(), bytes.as_mut_ptr().cast()))
    })?;
    Ok(bytes.into_iter().take_while(|&byte| byte != 0).collect())
}

/// Writes a whole `dataset` of characters from their `bytes`. The crate would allow only ASCII.
pub fn write_bytes(dataset: &Dataset, bytes: &[u8]) -> hdf5::Result<()> {
    let string = dataset.dtype()?;
    assert_eq!(bytes.len(), dataset.size() * string.size());
    // SAFETY: both handles are open, `bytes` is as long as the dataset in its own type, and `sync`
    // holds the library's lock.
    hdf5::sync::sync(|| unsafe {
        h5check(H5Dwrite(
            dataset.id(),
            string.id(),
            H5S_ALL,
            H5S_ALL,
            H5P_DEFAULT,
            bytes.as_ptr().cast(),
        ))
        .map(drop)
    })
}

/// The inverse of [`write_bytes`].
pub fn read_bytes(dataset: &Dataset) -> hdf5::Result<Vec<u8>> {
    let string = dataset.dtype()?;
    let mut bytes = vec![0u8; dataset.size() * string.size()];
    // SAFETY: as in `write_bytes`.
    hdf5::sync::sync(|| unsafe {
        h5check(H5Dread(
            dataset.id(),
            string.id(),
            H5S_ALL,
            H5S_ALL,
            H5P_DEFAULT,
            bytes.as_mut_ptr().cast(),
        ))
    })?;
    Ok(bytes)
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
        let (owner, name, space) = (dataset.id(), name.as_ptr(), scalar.id());
        let attribute = h5check(H5Acreate2(owner, name, string, space, H5P_DEFAULT, H5P_DEFAULT))?;
        h5check(H5Awrite(attribute, string, bytes.as_ptr().cast()))?;
        h5check(H5Aclose(attribute))?;
        h5check(H5Tclose(string)).map(drop)
    })
}

/// A block of a virtual dataset, which is the target. Its source is the dataset with the same name and
/// the same shape of an entry in another file.
pub struct Mapping {
    pub file: String,
    /// The index of the block's first entry in the source.
    pub first_in_source: usize,
    /// The index of the block's first entry in the target.
    pub first_in_target: usize,
    /// The number of entries, or `None` if the block grows with its source.
    pub count: Option<usize>,
    /// The block's range along each of the other axes, which is the same in both datasets.
    pub ranges: Vec<Range<usize>>,
}

/// The extents of a dataset that has `length` entries of a fixed `shape`, and can get more.
pub fn extents(length: usize, shape: &[usize]) -> Vec<Extent> {
    once(Extent::resizable(length)).chain(shape.iter().copied().map(Extent::fixed)).collect()
}

/// The dataspace of `length` entries of a `shape`, in which the block of a `mapping` is selected from
/// entry `first` on.
fn selected(
    length: usize,
    shape: &[usize],
    mapping: &Mapping,
    first: usize,
) -> hdf5::Result<Dataspace> {
    let space = Dataspace::try_new(extents(length, shape))?;
    assert_eq!(mapping.ranges.len(), shape.len());
    let list = |first: u64, each: fn(&Range<usize>) -> usize| {
        Vec::from_iter(once(first).chain(mapping.ranges.iter().map(|range| each(range) as u64)))
    };
    let counts = list(mapping.count.map_or(H5S_UNLIMITED, |count| count as u64), |_| 1);
    let lists = [list(first as u64, |range| range.start), counts, list(1, Range::len)];
    let [start, counts, block] = lists.each_ref().map(|list| list.as_ptr());
    // SAFETY: the space is open, each list has an entry for each of its axes, and `sync` holds the
    // library's lock.
    hdf5::sync::sync(|| unsafe {
        h5check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, start, null(), counts, block))
    })?;
    Ok(space)
}

/// Creates a virtual dataset whose first axis grows, and whose others have the `fixed` lengths. The
/// crate cannot, since it demands chunks for any dataset that grows.
pub fn create_virtual(
    file: &File,
    name: &str,
    element: &Datatype,
    fixed: &[usize],
    fill: f64,
    mappings: &[Mapping],
) -> hdf5::Result<()> {
    let text = |text: &str| CString::new(text).map_err(|error| error.to_string());
    let ends = mappings.iter().map(|block| block.first_in_target + block.count.unwrap_or(0));
    let length = ends.max().unwrap_or(0);
    let (name, properties) = (text(name)?, DatasetCreate::try_new()?);
    let whole = Dataspace::try_new(extents(length, fixed))?;
    let (name, list, default) = (name.as_ptr(), properties.id(), H5P_DEFAULT);
    // SAFETY: every handle is open and every text alive until its last use, the texts are terminated,
    // `fill` has the type named, and `sync` holds the library's lock.
    hdf5::sync::sync(|| unsafe {
        for block @ Mapping { first_in_source, count, .. } in mappings {
            let source_length = first_in_source + count.unwrap_or(0);
            let source = selected(source_length, fixed, block, *first_in_source)?;
            let target = selected(length, fixed, block, block.first_in_target)?;
            let part = text(&block.file)?;
            h5check(H5Pset_virtual(list, target.id(), part.as_ptr(), name, source.id()))?;
        }
        let double = *hdf5::globals::H5T_NATIVE_DOUBLE;
        h5check(H5Pset_fill_value(list, double, (&raw const fill).cast()))?;
        h5check(H5Pset_obj_track_times(list, 0))?;
        let dataset = H5Dcreate2(file.id(), name, element.id(), whole.id(), default, list, default);
        h5check(H5Dclose(h5check(dataset)?)).map(drop)
    })
}
