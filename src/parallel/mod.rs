//! The only user of MPI, but for the duel, whose calls are its lesson.

mod doorbell;
pub mod launch;
mod mailbox;
pub mod memory;
mod team;
mod transfer;

pub use doorbell::Doorbell;
pub use mailbox::Mailbox;
pub use team::Team;

/// Every kind of message has its own, so that none is taken for another.
enum Tag {
    Shift,
    Funnel,
    Trade,
    Deal,
    Feed,
    Doorbell,
    Mailbox,
}
