//! The one run loop, and what is scheduled around its steps.
//!
//! The command, sweeps, the library and Python all advance their models through
//! [`Simulation`], which takes 1 to 64 replicas on any communicator.
//!
//! | File | Job |
//! |---|---|
//! | `run_loop.rs` | the loop, and its list of callbacks |
//! | `runs.rs`, `state.rs` | the replicas that it advances, and where each of them stands |
//! | `stopping.rs`, `interrupt.rs` | the one reduction of a step, which decides what stops |
//! | `callback.rs`, `measuring.rs`, `jams.rs`, `recorder.rs` | the callbacks' schedules, the measures, the runs that are stuck, and the run file |
//! | `library.rs`, `split_model.rs` | the library's interface: a handle that owns one replica and its parameters, on one thread or several |

mod callback;
mod interrupt;
mod jams;
mod library;
mod measuring;
#[cfg(feature = "hdf5")]
mod recorder;
mod run_loop;
mod runs;
mod split_model;
mod state;
mod stopping;

pub use self::callback::{Looks, Observer, When};
pub use self::interrupt::Interrupt;
pub use self::library::OwnedSimulation;
#[cfg(feature = "python")]
pub(crate) use self::library::Setup;
#[cfg(feature = "hdf5")]
pub use self::recorder::Recorder;
pub use self::run_loop::{Simulation, Timings};
pub use self::runs::{Replicas, Runs};
pub(crate) use self::state::{RunState, Stop};
pub use self::stopping::{Poll, Triggers};
pub(crate) use crate::simd::members;
