//! The `plot` command.

use super::output::OutputFlags;
use crate::error::{Result, refuse};
use crate::geometry::Rectangle;
use crate::render::{Raster, Series, encode, layouts, svg, world};
use crate::settings::selection::{self, Steps};
use crate::settings::values;

/// How many snapshots a range of steps shows, and the most that may be listed.
const A_FEW: usize = 4;
const MOST_SNAPSHOTS: usize = 24;
/// Of a PNG. It takes 7 bytes for each while it is made.
const MOST_PIXELS: u64 = 50_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Panel {
    /// The next three together
    Sheet,
    /// The populations against time
    Curves,
    /// The path of the species' shares
    Triangle,
    /// The world at a few steps
    #[value(alias = "snapshot")]
    Snapshots,
    /// The world at one step and nothing else, a pixel to a cell if that fits, as PNG
    Bare,
}

#[derive(clap::Args)]
pub struct PlotFlags {
    /// The run file
    #[arg(value_name = "RUN.h5")]
    file: String,

    /// What to draw
    #[arg(long, default_value = "sheet", ignore_case = true)]
    panel: Panel,

    /// Snapshots such as 0,500,last, or a range FROM:TO[:EVERY] for the curves too [default: all]
    #[arg(long, visible_alias = "step", value_parser = Steps::parse, default_value = ":", hide_default_value = true)]
    steps: Steps,

    /// Show only this part of the world: its top left corner and its size
    #[arg(long, value_name = "X,Y,W,H", value_parser = selection::crop, allow_hyphen_values = true)]
    crop: Option<Rectangle>,

    /// The picture's width [default: 1800; for a bare one, a pixel to a cell up to 2048]
    #[arg(long, value_name = "PIXELS", value_parser = values::between::<100, 8000>)]
    width: Option<u64>,

    #[command(flatten)]
    output: OutputFlags,
}

pub fn plot(flags: &PlotFlags) -> Result<()> {
    let PlotFlags { file, panel, steps, .. } = flags;
    let formats = if *panel == Panel::Bare { &["png"][..] } else { &["png", "svg"] };
    let (output, archive) = (flags.output.resolve(file, formats)?, super::open(file)?);
    output.check()?;
    let view = selection::view(flags.crop, archive.world)?;
    if *panel == Panel::Triangle && archive.species.len() < 3 {
        refuse!("{file} has too few species for a triangle; use --panel curves");
    }
    let snapshots = chosen_snapshots(flags, &archive.snapshot_steps)?;
    let has_series = !matches!(panel, Panel::Snapshots | Panel::Bare);
    let rows = if has_series { super::some_rows(&archive, steps)? } else { 0..0 };
    let (subject, width) = (super::subject(&archive, view), flags.width.unwrap_or(1800) as usize);

    output.deliver(|out| {
        super::show_progress(&archive, rows.len(), snapshots.len(), view, flags.output.quiet);
        let series = Series::thinned(&archive, rows)?;
        let scene = match panel {
            Panel::Sheet => layouts::sheet(&subject, &series, &snapshots, width)?,
            Panel::Curves => layouts::curves(&subject, &series, width),
            Panel::Triangle => layouts::triangle(&subject, &series, width),
            Panel::Snapshots => layouts::snapshots(&subject, &snapshots, width)?,
            Panel::Bare => world::bare(&subject, snapshots[0], flags.width)?,
        };
        if output.extension == "svg" {
            return Ok(svg::write(&scene, out)?);
        }
        let [across, down] = scene.pixels();
        if u64::from(across) * u64::from(down) > MOST_PIXELS {
            let advice = "is over the limit of 50 million pixels; lower --width";
            return Err(crate::error::Error::Input(format!(
                "a picture of {across}x{down} {advice}"
            ))
            .into());
        }
        Ok(encode::png(&Raster::of(&scene), out)?)
    })
}

fn chosen_snapshots(
    PlotFlags { file, panel, steps, .. }: &PlotFlags,
    stored: &[u64],
) -> Result<Vec<usize>> {
    let all = match panel {
        Panel::Curves | Panel::Triangle if matches!(steps, Steps::Listed(_)) => {
            refuse!("this panel shows no snapshots; give --steps a range, such as 200:800")
        }
        Panel::Curves | Panel::Triangle => return Ok(Vec::new()),
        Panel::Sheet => steps.snapshots(stored, file)?,
        Panel::Snapshots | Panel::Bare => steps.some_snapshots(stored, file)?,
    };
    let most = if *panel == Panel::Bare { 1 } else { MOST_SNAPSHOTS };
    match steps {
        Steps::Between { every: 1, .. } if *panel == Panel::Bare => {
            Ok(all[all.len() - 1..].to_vec())
        }
        Steps::Between { every: 1, .. } if all.len() > A_FEW => {
            Ok((0..A_FEW).map(|n| all[(n * (all.len() - 1) + 1) / (A_FEW - 1)]).collect())
        }
        _ if all.len() > most => {
            refuse!(
                "--steps chooses {} snapshots, and this figure holds {most}; choose fewer, or make a movie",
                all.len()
            )
        }
        _ => Ok(all),
    }
}
