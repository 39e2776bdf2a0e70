//! Many runs as one job: a task farm. The root's `scheduler` hands one run at a time to each
//! `worker`, and saves the rows that come back. `docs/sweeps.md` defines the files.

mod design;
mod files;
mod outcomes;
mod points;
mod scheduler;
mod task;
mod worker;

pub use self::design::{Design, listed};
pub use self::files::sidecar::{self, Sidecar};
pub use self::files::writer::ResultsWriter;
pub use self::outcomes::Outcomes;
pub use self::points::Points;
pub use self::scheduler::Scheduler;
pub use self::worker::{TaskFiles, TaskSource, Worker, play};
