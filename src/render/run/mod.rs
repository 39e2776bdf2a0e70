//! Figures and movies of single runs.

pub mod curves;
pub mod layouts;
mod movie;
mod populations;
mod snapshot;
mod space_time;
mod triangle;
mod view;

pub use self::movie::Movie;
pub use self::view::{RunView, step_noun, title, with_parameters};
