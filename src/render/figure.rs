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
    /// A figure of sweeps, or one of several panels, which is already drawn.
    Drawn(Scene),
}

impl Figure {
    /// The figure that shows each of several `panels` as the `request` would show it alone.
    pub fn of_several(request: &PlotRequest, panels: &[Panel]) -> Result<Self> {
        if panels.contains(&Panel::Bare) {
            refuse!("a bare picture stands alone; give `panel` snapshots beside other panels");
        }
        let scene = |panel: &Panel| {
            let request = &PlotRequest { panel: panel.clone(), ..request.clone() };
            Self::new(request)?.scene(request)
        };
        let scenes = panels.iter().map(scene).collect::<Result<_>>()?;
        Ok(Self::Drawn(Scene::of_several(scenes, request.pixels())))
    }

    pub fn new(request: &PlotRequest) -> Result<Self> {
        let PlotRequest { files, panel, across, .. } = request;
        let sweeps = files.iter().map(|file| Outcomes::read(file)).collect::<Result<Vec<_>>>()?;
        if sweeps.iter().any(Option::is_some) {
            if let Some(other) = sweeps.iter().position(Option::is_none).map(|at| &files[at]) {
                refuse!("{other} is no sweep, so it cannot be drawn with one; plot it alone");
            }
            let sweeps = Vec::from_iter(sweeps.into_iter().flatten());
            return sweep::scene(sweeps, request).map(Self::Drawn);
        }
        let (file, is_measure) = (&files[0], panel.is_measured());
        let has_varied_axis = !(across.is_empty() || is_measure && across == &["step"]);
        let is_of_sweeps =
            matches!(panel, Panel::Outcome(_) | Panel::Wins | Panel::WinTimes | Panel::Survivors);
        let for_sweeps = [
            (is_of_sweeps, "that `panel`"),
            (has_varied_axis, "that `across`"),
            (request.reference.is_some(), "`reference`"),
            (!request.conditions.is_empty(), "`where`"),
        ];
        if let Some((_, flag)) = for_sweeps.iter().find(|(is_given, _)| *is_given) {
            StoredRun::open(file)?;
            refuse!("{file} is a single run, and {flag} is for sweeps; leave it out");
        }
        if request.has_scale() && *panel != Panel::Curves && !is_measure {
            refuse!("`log` is for a chart; add `panel` curves, or name a measure");
        }
        if *panel == Panel::Bare && request.wording != Default::default() {
            refuse!(
                "a bare picture has no text; leave out `title`, `xlabel` and `ylabel`, or use `panel` snapshots"
            );
        }
        if files.len() > 1 || is_measure || request.has_scale() {
            return run::curves::open(request).map(Self::Curves);
        }
        RunView::for_figure(StoredRun::open(file)?, request).map(Self::Run)
    }

    fn scene(self, request: &PlotRequest) -> Result<Scene> {
        match self {
            Self::Run(run) => run::layouts::scene(&run, request),
            Self::Curves(runs) => run::curves::scene(runs, request),
            Self::Drawn(scene) => Ok(scene),
        }
    }

    /// Draws the figure, and writes it as SVG or else as PNG.
    pub fn write(
        self,
        request: &PlotRequest,
        is_svg: bool,
        out: &mut dyn Write,
    ) -> Result<(), WriteError> {
        let mut scene = self.scene(request)?;
        scene.reword(&request.wording);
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
