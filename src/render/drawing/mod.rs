//! Drawing that knows nothing of runs or sweeps: scenes, axes and line charts, and their output as
//! SVG, PNG and GIF.

mod axes;
pub mod encode;
mod font;
mod line_chart;
mod page;
mod raster;
mod scene;
pub mod svg;

pub use self::axes::{Axes, LogAxes, PlotAxis, Scale, TICK_TEXT_SIZE, round_step, span, tick_text};
pub use self::font::text_width;
pub use self::line_chart::{Curve, CurvePoint, LineChart, bar_shift};
pub use self::page::Wording;
pub use self::raster::Raster;
pub use self::scene::{
    Anchor, Area, BOTTOM, Colour, FAINT, INK, LEFT, NARROW, Point, RIGHT, Scene, Shape, WHITE,
    WIDE, curve_colour, fitted_text_size, shade,
};

/// Why an output file could not be finished.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub enum WriteError {
    /// Writing to the file failed. The caller knows the file's name, and words the message.
    Io(#[from] std::io::Error),
    /// The contents could not be made, as when the run file is damaged.
    Contents(#[from] crate::error::Error),
}
