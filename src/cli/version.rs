//! What `--version` prints.

use crate::parallel::launch;
use crate::simd::Isa;
use crate::store;

pub fn text() -> String {
    let available = Vec::from_iter(Isa::available().map(Isa::name)).join(", ");
    format!(
        "{}\nMPI      {}\nHDF5     {}\nvectors  {} (this processor has {available})",
        env!("CARGO_PKG_VERSION"),
        launch::library(),
        store::library(),
        Isa::widest().name()
    )
}
