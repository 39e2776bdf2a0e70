//! From a request to a picture: opens the files, tells runs from sweeps, and writes the scene.

use std::io::Write;

use super::drawing::{Raster, Scene, WriteError, encode, svg};
use super::request::{Panel, PlotRequest};
use super::run::{self, RunView};
use super::sweep;
use crate::error::{Error, Result, refuse};
use crate::store::StoredRun;
use crate::sweep::Outcomes;

/// The most pixels in a PNG. Each takes 7 bytes while the picture is made.
const MOST_PIXELS: u64 = 50_000_000;

/// A figure whose files are open, and whose request suits them.
#[allow(clippy::large_enum_variant, reason = "a command has only one")]
pub enum Figure {
    /// A sheet or a panel of one run. Drawing it reads the run's snapshots, which can take long.
    Run(RunView),
    /// The populations or a measure of one or more runs, against time.
    Curves(Vec<StoredRun>),
    /// A figure of sweeps, which is already drawn.
    Sweeps(Scene),
}

impl Figure {
    pub fn new(request: &PlotRequest) -> Result<Self> {
        let PlotRequest { files, panel, across, .. } = request;
        let sweeps = files.iter().map(|file| Outcomes::read(file)).collect::<Result<Vec<_>>>()?;
        if sweeps.iter().any(Option::is_some) {
            if let Some(other) = sweeps.iter().position(Option::is_none).map(|at| &files[at]) {
                refuse!("{other} is no sweep, so it cannot be drawn with one; plot it alone");
            }
            let sweeps = Vec::from_iter(sweeps.into_iter().flatten());
            return sweep::scene(&sweeps, request).map(Self::Sweeps);
        }
        let (file, is_measure) = (&files[0], matches!(panel, Panel::Measure(_)));
        let has_varied_axis = !(across.is_empty() || is_measure && across == &["step"]);
        let is_of_sweeps = matches!(panel, Panel::Outcome(_) | Panel::Wins);
        if is_of_sweeps || has_varied_axis || request.reference.is_some() {
            StoredRun::open(file)?;
            refuse!(
                "{file} is a single run; that `panel`, `across` and `reference` are for sweeps"
            );
        }
        if request.has_scale() && *panel != Panel::Curves && !is_measure {
            refuse!("`log` is for a chart; add `panel` curves, or name a measure");
        }
        if files.len() > 1 || is_measure || request.has_scale() {
            return run::curves::open(request).map(Self::Curves);
        }
        RunView::for_figure(StoredRun::open(file)?, request).map(Self::Run)
    }

    /// Draws the figure, and writes it as SVG or else as PNG.
    pub fn write(
        self,
        request: &PlotRequest,
        is_svg: bool,
        out: &mut dyn Write,
    ) -> Result<(), WriteError> {
        let scene = match self {
            Self::Run(run) => run::layouts::scene(&run, request)?,
            Self::Curves(runs) => run::curves::scene(runs, request)?,
            Self::Sweeps(scene) => scene,
        };
        if is_svg {
            return Ok(svg::write(&scene, out)?);
        }
        let [width, height] = scene.pixels();
        if u64::from(width) * u64::from(height) > MOST_PIXELS {
            let advice = "is over the limit of 50 million pixels; lower `width`";
            return Err(Error::input(format!("a picture of {width}x{height} {advice}")).into());
        }
        encode::png(&Raster::of(&scene), out)
    }
}
