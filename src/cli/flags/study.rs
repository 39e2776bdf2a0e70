//! The flags of `plot`, `movie` and `export`.

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};

use crate::geometry::{Extent, Rectangle};
use crate::measure::spectrum::{LONGEST_WINDOW, SHORTEST_WINDOW};
use crate::render::Part;
use crate::render::export::RunCurve;
use crate::render::selection::Steps;
use crate::settings::values;

const PANELS: &str = "What to draw. Several panels, with commas between them, share a page

For a run:
  sheet             the next three together
  curves            the populations against time
  triangle          the path of the species' shares
  snapshots         the world at a few steps, or a lattice of one row against time
  bare              the world at one step as a PNG, with no axes or legend
  unlike, ...       a measure against time, or against distance or size if it has those
  spectrum          the power spectrum of each density
  structure-factor  the structure factor of the last snapshot, or its mean over --steps
  portrait          the density of one species against that of another

For a sweep:
  sheet             the panels that suit the sweep
  one-species       the share of runs that ended with one species
  any-extinction    the share of runs that lost any species
  length            the median length of a run
  mean_steps        the mean length of a run; mean_time gives it in continuous time
  wins              the share of runs that each species won
  win-time          the mean time to each species' win
  first-extinction  the mean time to the first extinction
  survival          the share of runs that are still going, against time
  mean_X, sd_X      a column of time averages; density draws one for every species
  survivors         the next four for every measure; each pools the steps before absorption
  survivors.mean_X, susceptibility_X, moment_ratio_X, binder_X
  unlike, ...       with --across step, a measure against time
  correlation, covariance, cluster_sizes, spectrum, portrait
                    a mean curve for each point";

#[derive(clap::Args)]
pub struct PlotFlags {
    /// A run file, or several to compare their curves, or the CSV files of one or more sweeps
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<String>,

    /// What to draw. Several panels, with commas between them, share a page
    #[arg(long, default_value = "sheet", long_help = PANELS)]
    pub panel: String,

    /// The snapshots to draw, such as 0,500,last, or a range FROM:TO[:EVERY], which limits the curves too [default: all]
    #[arg(long, visible_alias = "step", value_parser = Steps::parse, default_value = ":", hide_default_value = true)]
    pub steps: Steps,

    #[command(flatten)]
    pub part: PartFlags,

    /// For a sweep: the varied flag to put on the x axis, or step for time, or two flags for a heat map [default: the numeric flag with the most values]
    #[arg(long, value_name = "FLAG[,FLAG]")]
    pub across: Option<String>,

    /// For a sweep: draw only the points with these values, given as a list A,B or a range A:B. Repeat the flag for each varied flag
    #[arg(long = "where", value_name = "FLAG=VALUES")]
    pub conditions: Vec<String>,
    /// The species whose curves are drawn [default: all, or the first two in a portrait]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    pub species: Vec<String>,
    #[command(flatten)]
    pub window: WindowFlag,
    /// The figure's title
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub title: Option<String>,
    /// The label of each x axis
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub xlabel: Option<String>,
    /// The label of each y axis
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub ylabel: Option<String>,
    /// Which axes of a chart are logarithmic [default: chosen to suit the values]
    #[arg(long, value_name = "AXES", value_parser = ["x", "y", "xy", "none"], ignore_case = true)]
    pub log: Option<String>,

    /// For a sweep: a CSV file of shares to compare with, drawn as rings. Its first column holds the varied flag's values
    #[arg(long, value_name = "FILE")]
    pub reference: Option<String>,

    /// The picture's width [default: 1800; with --panel bare, one pixel per cell, up to 2048 a side]
    #[arg(long, value_name = "PIXELS", value_parser = width::<8000>)]
    pub width: Option<usize>,

    #[command(flatten)]
    pub output: OutputFlags,
}

#[derive(clap::Args)]
pub struct MovieFlags {
    /// The run file. Each of its snapshots becomes a frame
    #[arg(value_name = "RUN.h5")]
    pub file: String,

    /// The snapshots to show, such as 0,500,last, or a range FROM:TO[:EVERY] [default: all]
    #[arg(long, value_parser = Steps::parse, default_value = ":", hide_default_value = true)]
    pub steps: Steps,

    #[command(flatten)]
    pub part: PartFlags,

    /// The width of a frame
    #[arg(long, value_name = "PIXELS", default_value = "1080", value_parser = width::<4000>)]
    pub width: usize,

    /// Frames per second
    #[arg(long, value_name = "N", default_value = "10", value_parser = values::frame_rate)]
    pub fps: f64,

    #[command(flatten)]
    pub output: OutputFlags,
}

#[derive(clap::Args)]
pub struct PartFlags {
    /// Show only a part of the world, given by its top left corner and its size
    #[arg(long, value_name = "X,Y,W,H", value_parser = crop, allow_hyphen_values = true)]
    crop: Option<Rectangle>,
    /// The layer of a cubic lattice to show, counted from 0 [default: the middle one]
    #[arg(long, value_name = "Z", value_parser = |text: &str| values::whole(text), allow_hyphen_values = true)]
    slice: Option<u64>,
}

#[derive(clap::Args)]
pub struct WindowFlag {
    /// For a run's spectrum: the number of rows in a segment. Longer ones give finer frequencies and more noise [default: the run's own, or a power of two up to a quarter of the rows]
    #[arg(long, value_name = "N", value_parser = |text: &str| values::between::<SHORTEST_WINDOW, LONGEST_WINDOW>(text.into()).map(|rows| rows as usize))]
    pub spectrum_window: Option<usize>,
}

impl PartFlags {
    pub fn part(&self) -> Part {
        Part { crop: self.crop, slice: self.slice }
    }
}

#[derive(clap::Args)]
pub struct ExportFlags {
    /// The run file
    #[arg(value_name = "RUN.h5")]
    pub file: String,

    /// Write the snapshot of this step instead of the populations. N may also be first or last
    #[arg(long, visible_alias = "snapshot", value_name = "N", value_parser = |text: &str| values::step(text).map(|step| Steps::Listed(vec![step])))]
    pub step: Option<Steps>,
    /// Write a curve for each species instead: the power spectrum of its density, or its structure factor
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = curve_parser())]
    pub curve: Option<RunCurve>,
    /// The steps that --curve averages over: a range FROM:TO, or snapshots such as 500,last [default: the averaged steps or the second half for the spectrum, and the last snapshot for the structure factor]
    #[arg(long, value_parser = Steps::parse, requires = "curve", conflicts_with = "step")]
    pub steps: Option<Steps>,
    #[command(flatten)]
    pub window: WindowFlag,

    #[command(flatten)]
    pub output: OutputFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The file to write. Its extension chooses the format [default: named after the input file]
    #[arg(short, long, value_name = "FILE", value_parser = NonEmptyStringValueParser::new())]
    pub output: Option<String>,

    /// Replace the file if it exists
    #[arg(long)]
    pub force: bool,

    /// Show no progress
    #[arg(short, long)]
    pub quiet: bool,
}

fn curve_parser() -> impl TypedValueParser<Value = RunCurve> {
    let structure_factor =
        clap::builder::PossibleValue::new("structure-factor").alias("structure_factor");
    PossibleValuesParser::new(["spectrum".into(), structure_factor]).map(|name| {
        match name.eq_ignore_ascii_case("spectrum") {
            true => RunCurve::Spectrum,
            false => RunCurve::StructureFactor,
        }
    })
}

fn width<const MOST: u64>(text: &str) -> Result<usize, String> {
    values::between::<100, MOST>(text.into()).map(|pixels| pixels as usize)
}

/// A side must not be so short that rounding loses it beside the corner's coordinate.
fn crop(text: &str) -> Result<Rectangle, String> {
    let numbers: Result<Vec<f64>, _> = text.split(',').map(values::length_or_zero).collect();
    match numbers.as_deref() {
        Ok(&[x, y, width, height]) if width > 1e-9 * x + 1e-100 && height > 1e-9 * y + 1e-100 => {
            Ok(Rectangle { x, y, extent: Extent { width, height } })
        }
        _ => Err("write the top left corner and the size as X,Y,WIDTH,HEIGHT, such as 0,0,200,100"
            .to_owned()),
    }
}
