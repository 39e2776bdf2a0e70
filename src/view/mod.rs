//! What a person sees while a run goes on.

mod progress;
pub mod terminal;
mod watch;
mod waves;

pub use progress::{Meter, Progress};
pub use watch::Watch;
