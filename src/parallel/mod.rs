//! The only user of MPI, but for the duel, whose calls are its lesson.

mod doorbell;
pub mod launch;
mod mailbox;
pub mod memory;
mod team;

pub use doorbell::Doorbell;
pub use mailbox::Mailbox;
pub use team::Team;
