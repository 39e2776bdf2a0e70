//! What a person sees while a run goes on.

mod picture;
mod progress;
pub mod terminal;
mod watch;
mod waves;

pub use progress::Progress;
pub use watch::Watch;
