//! Communication between ranks, which are the processes of an MPI job or the threads of one process.
//!
//! The rest of the crate sees only a [`Comm`]. Behind it is one of two transports: `mpi.rs`, which
//! makes every MPI call except the duel's, or `threads.rs`.
//!
//! MPI may block a standard send until it is received, however short it is. So a blocking send goes
//! only to a rank that will receive it without first waiting for the sender.
//!
//! MPI promises that a nonblocking call completes once it is waited for, but not that anything moves
//! before. Over TCP or shared memory, a long message or a reduction moves only during MPI calls. So
//! work that overlaps with messages makes a cheap call now and then: see [`Progress`].

mod comm;
#[cfg(feature = "mpi")]
pub mod launch;
mod mailbox;
pub mod memory;
#[cfg(feature = "mpi")]
pub mod mpi;
mod stop_request;
pub mod team;
#[cfg(test)]
mod tests;
pub mod threads;
mod transfer;
mod transport;

pub use self::comm::Comm;
pub use self::mailbox::Mailbox;
pub use self::stop_request::StopRequest;
pub use self::transport::{PendingSend, PendingSums, Progress};
