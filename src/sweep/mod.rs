//! Many runs as one job. `docs/sweeps.md` defines the files.
//!
//! A `design` says which runs there are, and `points` turns its points into models. The `farm`
//! simulates them on any communicator: the root's `scheduler` hands batches of tasks to each
//! `worker`, and passes the results to a sink. The command's ranks are MPI processes, and its sink
//! writes `files`. Python's ranks are `threads`, and its sink is memory.
//!
//! Both read the rows back into `outcomes`, which has a `tally` for each point.

mod design;
mod farm;
mod files;
mod outcomes;
mod point_summary;
mod points;
mod prospects;
mod scheduler;
#[cfg(feature = "cli")]
mod stored;
mod summary;
mod survivors;
mod tally;
mod task;
#[cfg(feature = "cli")]
mod task_files;
#[cfg(test)]
mod tests;
#[cfg(any(feature = "python", test))]
pub mod threads;
mod worker;

pub use self::design::{Design, listed};
pub use self::farm::Farm;
#[cfg(feature = "python")]
pub use self::files::csv::CsvReader;
pub use self::files::results::ResultSink;
#[cfg(feature = "cli")]
pub use self::files::sidecar::{self, Sidecar};
#[cfg(feature = "cli")]
pub use self::files::writer::ResultsWriter;
pub use self::outcomes::Outcomes;
pub use self::points::Points;
#[cfg(feature = "cli")]
pub use self::stored::StoredSweep;
pub(crate) use self::survivors::{Statistic, Survivors};
pub use self::tally::{Tally, Wins};
#[cfg(feature = "cli")]
pub use self::task_files::TaskFiles;
