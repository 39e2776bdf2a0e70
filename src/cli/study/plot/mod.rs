//! The `plot` command.

mod in_time;
mod points;
mod sweeps;

use std::io::Write;

use super::output::{Failure, Output, OutputFlags};
use super::selection::{self, Steps};
use crate::error::{Error, Result, refuse};
use crate::geometry::Rectangle;
use crate::render::{Log, Raster, Scene, Series, Subject, encode, layouts, svg, world};
use crate::settings::values;
use crate::store::StoredRun;
use crate::sweep::Outcomes;
use crate::world::World;

/// How many snapshots a range of steps shows, and the most that may be listed.
const DEFAULT_SNAPSHOTS: usize = 4;
const MOST_SNAPSHOTS: usize = 24;
/// The limit for a PNG, which takes 7 bytes a pixel while it is made.
const MOST_PIXELS: u64 = 50_000_000;

const PANELS: &str = "What to draw

Of a run:
  sheet           the next three together
  curves          the populations against time
  triangle        the path of the species' shares
  snapshots       the world at a few steps, or a single row against time
  bare            the world at one step and nothing else, a pixel to a cell if that fits, as PNG
  unlike, ...     a measure against time, or the correlation against distance
Of a sweep:
  sheet           the panels that suit it
  one-species     the share of runs that ended with one species
  any-extinction  the share of runs that lost any species
  length          the median length; mean_steps is the mean, and mean_time that in continuous time
  wins            the share of runs that each species won
  survival        the share of runs that are still going, against time
  mean_X, sd_X    a column of time averages; density gives all species'
  unlike, ...     with --across step, a measure against time";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd)]
enum Panel {
    Sheet,
    Curves,
    Triangle,
    Snapshots,
    Bare,
    OneSpecies,
    AnyExtinction,
    Length,
    MeanLength,
    MeanTime,
    Wins,
    Survival,
    /// Its name may have a species' in it, and so is checked against the file.
    Measured(String),
}

impl Panel {
    const NAMED: [(&str, Self); 13] = [
        ("sheet", Self::Sheet),
        ("curves", Self::Curves),
        ("triangle", Self::Triangle),
        ("snapshots", Self::Snapshots),
        ("snapshot", Self::Snapshots),
        ("bare", Self::Bare),
        ("one-species", Self::OneSpecies),
        ("any-extinction", Self::AnyExtinction),
        ("length", Self::Length),
        ("mean-steps", Self::MeanLength),
        ("mean-time", Self::MeanTime),
        ("wins", Self::Wins),
        ("survival", Self::Survival),
    ];

    fn parse(text: &str) -> Result<Self> {
        let named = Self::NAMED.into_iter().find(|own| own.0 == crate::settings::plain_key(text));
        Ok(named.map_or_else(|| Self::Measured(text.to_owned()), |own| own.1))
    }
}

#[derive(clap::Args)]
pub struct PlotFlags {
    /// A run file, or several for their curves side by side; or the CSV files of one or more sweeps
    #[arg(value_name = "FILE", required = true)]
    files: Vec<String>,

    /// What to draw
    #[arg(long, default_value = "sheet", value_parser = Panel::parse, long_help = PANELS)]
    panel: Panel,

    /// Snapshots such as 0,500,last, or a range FROM:TO[:EVERY] for the curves too [default: all]
    #[arg(long, visible_alias = "step", value_parser = Steps::parse, default_value = ":", hide_default_value = true)]
    steps: Steps,

    /// Show only this part of the world: its top left corner and its size
    #[arg(long, value_name = "X,Y,W,H", value_parser = selection::crop, allow_hyphen_values = true)]
    crop: Option<Rectangle>,

    /// Of a sweep: the flag along the bottom, or step for time, or two flags for a heat map [default: the numeric one with the most values]
    #[arg(long, value_name = "FLAG[,FLAG]")]
    across: Option<String>,

    /// The axes of a chart that are logarithmic [default: those whose values suit that]
    #[arg(long, value_name = "AXES", value_parser = ["x", "y", "xy", "none"], ignore_case = true)]
    log: Option<String>,

    /// Of a sweep: a CSV of shares to draw as rings, with the flag's values in its first column
    #[arg(long, value_name = "FILE")]
    reference: Option<String>,

    /// The picture's width [default: 1800; for a bare one, a pixel to a cell up to 2048]
    #[arg(long, value_name = "PIXELS", value_parser = |text: &str| values::between::<100, 8000>(text.into()))]
    width: Option<u64>,

    #[command(flatten)]
    output: OutputFlags,
}

impl PlotFlags {
    fn log(&self) -> Log {
        let axes = self.log.as_deref().unwrap_or_default().to_lowercase();
        ['x', 'y'].map(|axis| (axes == "none" || axes.contains(axis)).then_some(axes != "none"))
    }

    fn pixels(&self) -> usize {
        self.width.unwrap_or(1800) as usize
    }
}

pub fn plot(flags: &PlotFlags) -> Result<()> {
    let (PlotFlags { files, panel, steps, .. }, file) = (flags, &flags.files[0]);
    let sweeps = files.iter().map(|file| Outcomes::read(file)).collect::<Result<Vec<_>>>()?;
    let has_sweep = sweeps.iter().any(Option::is_some);
    if let Some(other) = sweeps.iter().position(Option::is_none).filter(|_| has_sweep) {
        refuse!(
            "{} is no sweep, so it cannot be drawn together with one; plot it alone",
            files[other]
        );
    }
    if let Some(sweeps) = sweeps.into_iter().collect::<Option<Vec<_>>>() {
        return plot_sweeps(&sweeps, flags);
    }
    let is_measure = matches!(panel, Panel::Measured(_));
    let has_flag = flags.across.as_ref().is_some_and(|own| !is_measure || own != "step");
    if (*panel > Panel::Bare && !is_measure) || has_flag || flags.reference.is_some() {
        super::open(file)?;
        refuse!("{file} is a single run; that --panel, --across and --reference are for sweeps");
    }
    if flags.log.is_some() && *panel != Panel::Curves && !is_measure {
        refuse!("--log is for a chart; add --panel curves, or name a measure");
    }
    if files.len() > 1 || is_measure || flags.log.is_some() {
        return plot_runs(flags);
    }
    let formats = if *panel == Panel::Bare { &["png"][..] } else { &["png", "svg"] };
    let (output, stored) = (flags.output.resolve(file, formats)?, super::open(file)?);
    output.check()?;
    let view = selection::view(flags.crop, stored.world)?;
    if *panel == Panel::Triangle && stored.species.len() < 3 {
        refuse!("{file} has too few species for a triangle; use --panel curves");
    }
    let is_row = matches!(stored.world, World::Lattice { size, .. } if size.height == 1);
    let is_against_time = is_row
        && matches!((panel, steps), (Panel::Sheet | Panel::Snapshots, Steps::Between { .. }))
        && steps.snapshots(&stored)?.len() > 1;
    let snapshots = if is_against_time {
        steps.snapshots(&stored)?
    } else {
        chosen_snapshots(panel, steps, &stored)?
    };
    let has_series = !matches!(panel, Panel::Snapshots | Panel::Bare);
    let rows = if has_series { super::some_rows(&stored, steps)? } else { 0..0 };
    let subject = Subject { is_against_time, ..super::subject(&stored, view) };
    let width = flags.pixels();

    output.save(|out| {
        super::show_progress(&stored, rows.len(), snapshots.len(), view, flags.output.quiet);
        let series = Series::decimated(&stored, rows)?;
        let scene = match panel {
            Panel::Curves => layouts::curves(&subject, &series, width),
            Panel::Triangle => layouts::triangle(&subject, &series, width),
            Panel::Snapshots => layouts::snapshots(&subject, &snapshots, width)?,
            Panel::Bare => world::bare(&subject, snapshots[0], flags.width)?,
            _ => layouts::sheet(&subject, &series, &snapshots, width)?,
        };
        write(&scene, &output, out)
    })
}

fn plot_runs(flags: &PlotFlags) -> Result<()> {
    let PlotFlags { files, panel, steps, .. } = flags;
    let has_more =
        *panel > Panel::Curves || flags.crop.is_some() || matches!(steps, Steps::Listed(_));
    if has_more && !matches!(panel, Panel::Measured(_)) {
        refuse!("of several runs only the curves are drawn; plot each alone for the other panels");
    }
    if files.len() > MOST_SNAPSHOTS {
        refuse!("a figure holds {MOST_SNAPSHOTS} runs, not {}; choose fewer", files.len());
    }
    let output = flags.output.resolve(&files[0], &["png", "svg"])?;
    let stored = files.iter().map(|file| super::open(file)).collect::<Result<Vec<_>>>()?;
    if let Some(other) = stored.iter().find(|own| own.species != stored[0].species) {
        refuse!("{} has other species than {}; plot it alone", other.paths.name, files[0]);
    }
    output.save(|out| {
        if let Panel::Measured(name) = panel {
            return write(&in_time::of_runs(&stored, name, flags)?, &output, out);
        }
        let mut runs = Vec::new();
        for own in &stored {
            let subject = super::subject(own, Rectangle::whole(own.world.extent()));
            let subject = Subject { title: crate::text::printable(&own.paths.name), ..subject };
            runs.push((subject, Series::decimated(own, super::some_rows(own, steps)?)?));
        }
        let scene = if flags.log.is_some() {
            in_time::of_counts(&runs, flags)?
        } else {
            layouts::runs(&runs, flags.pixels())
        };
        write(&scene, &output, out)
    })
}

fn plot_sweeps(sweeps: &[Outcomes], flags: &PlotFlags) -> Result<()> {
    let (file, output) = (&flags.files[0], flags.output.resolve(&flags.files[0], &["png", "svg"])?);
    if flags.steps != Steps::ALL || flags.crop.is_some() {
        refuse!(
            "{file} is a sweep, which keeps only the ends of its runs; leave --steps and --crop out"
        );
    }
    let scene = sweeps::scene(sweeps, flags)?;
    output.save(|out| write(&scene, &output, out))
}

fn write(scene: &Scene, output: &Output, out: &mut dyn Write) -> Result<(), Failure> {
    if output.extension == "svg" {
        return Ok(svg::write(scene, out)?);
    }
    let [across, down] = scene.pixels();
    if u64::from(across) * u64::from(down) > MOST_PIXELS {
        let advice = "is over the limit of 50 million pixels; lower --width";
        return Err(Error::input(format!("a picture of {across}x{down} {advice}")).into());
    }
    Ok(encode::png(&Raster::of(scene), out)?)
}

fn chosen_snapshots(panel: &Panel, steps: &Steps, stored: &StoredRun) -> Result<Vec<usize>> {
    let all = match panel {
        Panel::Curves | Panel::Triangle if matches!(steps, Steps::Listed(_)) => {
            refuse!("this panel shows no snapshots; give --steps a range, such as 200:800")
        }
        Panel::Curves | Panel::Triangle => return Ok(Vec::new()),
        Panel::Sheet => steps.snapshots(stored)?,
        _ => steps.some_snapshots(stored)?,
    };
    let (most, count) = (if *panel == Panel::Bare { 1 } else { MOST_SNAPSHOTS }, all.len());
    let spread = |n| all[(n * (count - 1) + 1) / (DEFAULT_SNAPSHOTS - 1)];
    match steps {
        Steps::Between { every: 1, .. } if *panel == Panel::Bare => Ok(vec![all[count - 1]]),
        Steps::Between { every: 1, .. } if count > DEFAULT_SNAPSHOTS => {
            Ok((0..DEFAULT_SNAPSHOTS).map(spread).collect())
        }
        _ if count > most => refuse!(
            "--steps chooses {count} snapshots, and this figure holds {most}; choose fewer, or \
             make a movie"
        ),
        _ => Ok(all),
    }
}
