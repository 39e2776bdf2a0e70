//! What `--version` prints.

use crate::parallel::mpi;
use crate::simd::Isa;
use crate::store;

pub fn text() -> String {
    let available = Vec::from_iter(Isa::available().map(Isa::name)).join(", ");
    let (version, mpi, hdf5) = (env!("CARGO_PKG_VERSION"), mpi::library(), store::library());
    let widest = Isa::widest().name();
    format!(
        "{version}\nMPI      {mpi}\nHDF5     {hdf5}\nvectors  {widest} (this processor has {available})"
    )
}
