//! Users' own files, as people and their programs really save them.

mod dominance;
mod table;

pub use dominance::Dominance;
