//! The `plot` command.

use std::io::Write;

use super::chart::MOST_CURVES;
use super::output::{Failure, Output, OutputFlags};
use super::selection::{self, Steps};
use crate::error::{Error, Result, refuse};
use crate::input::Reference;
use crate::render::chart::Measure;
use crate::render::{Raster, Scene, Series, Subject, encode, layouts, svg, world};
use crate::settings::values;
use crate::store::StoredRun;
use crate::sweep::Outcomes;
use crate::world::{Rectangle, World};

/// How many snapshots a range of steps shows, and the most that may be listed.
const DEFAULT_SNAPSHOTS: usize = 4;
const MOST_SNAPSHOTS: usize = 24;
/// The limit for a PNG, which takes 7 bytes a pixel while it is made.
const MOST_PIXELS: u64 = 50_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, clap::ValueEnum)]
enum Panel {
    /// The next three together, or a sweep's panels
    Sheet,
    /// The populations against time
    Curves,
    /// The path of the species' shares
    Triangle,
    /// The world at a few steps, or a single row against time
    #[value(alias = "snapshot")]
    Snapshots,
    /// The world at one step and nothing else, a pixel to a cell if that fits, as PNG
    Bare,
    /// Of a sweep: the share of runs that ended with one species
    OneSpecies,
    /// Of a sweep: the share of runs that lost any species
    AnyExtinction,
    /// Of a sweep: the median length
    Length,
    /// Of a sweep: each species' share of the wins
    Wins,
    /// Of a sweep: the share of runs that are still going, against time
    Survival,
}

#[derive(clap::Args)]
pub struct PlotFlags {
    /// A run file, or several for their curves side by side; or the CSV files of one or more sweeps
    #[arg(value_name = "FILE", required = true)]
    files: Vec<String>,

    /// What to draw
    #[arg(long, default_value = "sheet", ignore_case = true)]
    panel: Panel,

    /// Snapshots such as 0,500,last, or a range FROM:TO[:EVERY] for the curves too [default: all]
    #[arg(long, visible_alias = "step", value_parser = Steps::parse, default_value = ":", hide_default_value = true)]
    steps: Steps,

    /// Show only this part of the world: its top left corner and its size
    #[arg(long, value_name = "X,Y,W,H", value_parser = selection::crop, allow_hyphen_values = true)]
    crop: Option<Rectangle>,

    /// Of a sweep: the flag along the bottom [default: the numeric one with the most values]
    #[arg(long, value_name = "FLAG")]
    across: Option<String>,

    /// Of a sweep: a CSV of shares to draw as rings, with the flag's values in its first column
    #[arg(long, value_name = "FILE")]
    reference: Option<String>,

    /// The picture's width [default: 1800; for a bare one, a pixel to a cell up to 2048]
    #[arg(long, value_name = "PIXELS", value_parser = |text: &str| values::between::<100, 8000>(text.into()))]
    width: Option<u64>,

    #[command(flatten)]
    output: OutputFlags,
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
    if *panel > Panel::Bare || flags.across.is_some() || flags.reference.is_some() {
        super::open(file)?;
        refuse!("{file} is a single run; that --panel, --across and --reference are for sweeps");
    }
    if files.len() > 1 {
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
        chosen_snapshots(*panel, steps, &stored)?
    };
    let has_series = !matches!(panel, Panel::Snapshots | Panel::Bare);
    let rows = if has_series { super::some_rows(&stored, steps)? } else { 0..0 };
    let subject = Subject { is_against_time, ..super::subject(&stored, view) };
    let width = flags.width.unwrap_or(1800) as usize;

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
    if *panel > Panel::Curves || flags.crop.is_some() || matches!(steps, Steps::Listed(_)) {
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
        let mut runs = Vec::new();
        for own in &stored {
            let subject = super::subject(own, Rectangle::whole(own.world.extent()));
            let subject = Subject { title: crate::text::printable(&own.paths.name), ..subject };
            runs.push((subject, Series::decimated(own, super::some_rows(own, steps)?)?));
        }
        write(&layouts::runs(&runs, flags.width.unwrap_or(1800) as usize), &output, out)
    })
}

fn plot_sweeps(sweeps: &[Outcomes], flags: &PlotFlags) -> Result<()> {
    let (file, output) = (&flags.files[0], flags.output.resolve(&flags.files[0], &["png", "svg"])?);
    if flags.steps != Steps::ALL || flags.crop.is_some() {
        refuse!(
            "{file} is a sweep, which keeps only the ends of its runs; leave --steps and --crop out"
        );
    }
    let reference = flags.reference.as_ref().map(|name| Reference::read(name, values::canonical));
    let chart = super::chart::chart(sweeps, flags.across.as_deref(), reference.transpose()?)?;
    let width = flags.width.unwrap_or(1800) as usize;
    if flags.panel == Panel::Survival && flags.reference.is_none() {
        if chart.tallies().count() > MOST_CURVES {
            refuse!(
                "this would draw over {MOST_CURVES} curves, one for each point; plot a copy with fewer rows"
            );
        }
        if chart.tallies().all(|own| own.longest() == 0) {
            refuse!("no run of {file} played a step, so there is no curve; use another --panel");
        }
        return output.save(|out| write(&chart.survival(width), &output, out));
    }
    let has_one_legend = sweeps.iter().all(|own| chart.species.starts_with(&own.species));
    let wins = (0..chart.curves.len())
        .map(Measure::Wins)
        .filter(|_| has_one_legend && chart.species.len() > 1);
    let measures = match flags.panel {
        // Under --stop extinction, no run of three species gets as far as a winner.
        Panel::Sheet if sweeps.iter().all(Outcomes::has_only_extinctions) => {
            vec![Measure::AnyExtinction, Measure::Length]
        }
        Panel::Sheet => {
            let extinctions = sweeps.iter().any(Outcomes::has_telling_extinctions);
            let shares = [Measure::OneSpecies, Measure::AnyExtinction].into_iter();
            shares.take(1 + usize::from(extinctions)).chain([Measure::Length]).chain(wins).collect()
        }
        Panel::Curves | Panel::OneSpecies => vec![Measure::OneSpecies],
        Panel::AnyExtinction => vec![Measure::AnyExtinction],
        Panel::Length | Panel::Wins | Panel::Survival if flags.reference.is_some() => {
            refuse!("--reference holds shares of runs; use --panel one-species or any-extinction")
        }
        Panel::Wins if !has_one_legend => {
            refuse!("these sweeps have different species; plot each alone")
        }
        Panel::Wins if chart.species.len() == 1 => {
            refuse!("{file} has one species, and so no wins; use --panel one-species")
        }
        Panel::Length => vec![Measure::Length],
        Panel::Wins => wins.collect(),
        _ => refuse!(
            "{file} is a sweep; use --panel one-species, any-extinction, length, survival or wins"
        ),
    };
    let scene = chart.scene(&measures, width);
    output.save(|out| write(&scene, &output, out))
}

fn write(scene: &Scene, output: &Output, out: &mut dyn Write) -> Result<(), Failure> {
    if output.extension == "svg" {
        return Ok(svg::write(scene, out)?);
    }
    let [across, down] = scene.pixels();
    if u64::from(across) * u64::from(down) > MOST_PIXELS {
        let advice = "is over the limit of 50 million pixels; lower --width";
        return Err(Error::Input(format!("a picture of {across}x{down} {advice}")).into());
    }
    Ok(encode::png(&Raster::of(scene), out)?)
}

fn chosen_snapshots(panel: Panel, steps: &Steps, stored: &StoredRun) -> Result<Vec<usize>> {
    let all = match panel {
        Panel::Curves | Panel::Triangle if matches!(steps, Steps::Listed(_)) => {
            refuse!("this panel shows no snapshots; give --steps a range, such as 200:800")
        }
        Panel::Curves | Panel::Triangle => return Ok(Vec::new()),
        Panel::Sheet => steps.snapshots(stored)?,
        _ => steps.some_snapshots(stored)?,
    };
    let (most, count) = (if panel == Panel::Bare { 1 } else { MOST_SNAPSHOTS }, all.len());
    let spread = |n| all[(n * (count - 1) + 1) / (DEFAULT_SNAPSHOTS - 1)];
    match steps {
        Steps::Between { every: 1, .. } if panel == Panel::Bare => Ok(vec![all[count - 1]]),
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
