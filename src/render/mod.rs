//! Figures, movies and exported tables of stored runs and sweeps. `docs/figures.md` describes them.
//!
//! A front end fills a [`PlotRequest`], and [`Figure`] opens its files and writes the picture.
//! `run/` and `sweep/` choose what a panel shows, and lay it out as a scene: a list of lines, dots,
//! texts and images. `drawing/` turns a scene into SVG or pixels.

mod drawing;
pub mod export;
mod figure;
mod lines;
mod measures;
mod quantity;
mod request;
mod run;
pub mod selection;
mod sweep;

pub use self::drawing::{Wording, WriteError, encode};
pub use self::figure::Figure;
pub use self::request::{Panel, Part, PlotRequest};
pub use self::run::{Movie, RunView, step_noun, title};
pub use self::sweep::{CUT_SHORT, EARLIER_DEFAULTS, sweep_title};
