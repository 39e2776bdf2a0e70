//! The `analyze` command.

use serde_json::{Map, Value, json};

use crate::analysis::{Figure, SeriesFigures, SnapshotFigures};
use crate::cli::tallies;
use crate::error::{Result, refuse};
use crate::geometry::Rectangle;
use crate::settings::selection::Steps;
use crate::store::Archive;
use crate::sweep::outcomes::Outcomes;
use crate::text;

#[derive(clap::Args)]
pub struct AnalyzeFlags {
    /// A run file, or a sweep's CSV
    file: String,

    /// A range FROM:TO[:EVERY], such as 200: to leave out the start; or snapshots such as 0,500,last [default: all]
    #[arg(long, visible_alias = "step", value_parser = Steps::parse, default_value = ":", hide_default_value = true)]
    steps: Steps,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
}

pub fn analyze(AnalyzeFlags { file, steps, json, quiet }: &AnalyzeFlags) -> Result<()> {
    if let Some(sweep) = Outcomes::read(file)? {
        if *steps != Steps::ALL {
            refuse!("{file} is a sweep, which keeps only the ends of its runs; leave --steps out");
        }
        let report =
            if *json { format!("{}\n", tallies::json(&sweep)) } else { tallies::text(&sweep) };
        return super::print(&report);
    }
    let archive = super::open(file)?;
    let (rows, snapshots) =
        (super::some_rows(&archive, steps)?, steps.snapshots(&archive.snapshot_steps, file)?);
    super::show_progress(
        &archive,
        rows.len(),
        snapshots.len(),
        Rectangle::whole(archive.world.extent()),
        *quiet,
    );
    let is_torus = archive.label.header.settings().get("boundary") == Some(&"periodic".into());
    let series = SeriesFigures::of(&archive, rows)?;
    let snapshots =
        snapshots.into_iter().map(|snapshot| SnapshotFigures::of(&archive, snapshot, is_torus));
    let snapshots = snapshots.collect::<Result<Vec<_>>>()?;
    super::print(&if *json {
        as_json(&archive, &series, &snapshots)
    } else {
        as_text(&archive, &series, &snapshots)
    })
}

/// A snapshot's figures, by their names in JSON.
fn named(own: &SnapshotFigures) -> Vec<(&'static str, Figure)> {
    let all = [
        ("unlike", own.unlike),
        ("correlation_length", own.correlation_length),
        ("wavelength", own.wavelength),
    ];
    all.into_iter().chain(own.gathering.map(|figure| ("gathering", figure))).collect()
}

/// Adds each figure to an `object`, or else null and a reason under `unsupported`.
fn with_figures(mut object: Value, figures: &[(&str, Figure)]) -> Value {
    figures.iter().for_each(|(name, figure)| object[name] = figure.ok().into());
    let reasons =
        figures.iter().filter_map(|(name, figure)| Some((name.to_string(), figure.err()?.into())));
    object["unsupported"] = Map::from_iter(reasons).into();
    object
}

fn as_json(archive: &Archive, series: &SeriesFigures, snapshots: &[SnapshotFigures]) -> String {
    let species = archive.species.iter().enumerate().map(|(index, species)| {
        let figures = [("density_error", series.errors[index]), ("phase_lag", series.lags[index])];
        (species.name.clone(), with_figures(json!({"density": series.densities[index]}), &figures))
    });
    let snapshots =
        snapshots.iter().map(|own| with_figures(json!({"step": own.step}), &named(own)));
    let object = json!({
        "file": archive.home.name,
        "model": archive.label.header.model,
        "seed": archive.label.header.seed,
        "first_step": series.steps.start(),
        "last_step": series.steps.end(),
        "rows": series.rows,
        "first_extinction": archive.label.first_extinction,
        "species": Map::from_iter(species),
        "snapshots": Vec::from_iter(snapshots),
    });
    format!("{}\n", with_figures(object, &[("period", series.period)]))
}

/// The reasons why figures are missing, each with a letter.
#[derive(Default)]
struct Notes(Vec<&'static str>);

impl Notes {
    fn cell(&mut self, figure: Figure, show: impl Fn(f64) -> String) -> String {
        let why = match figure {
            Ok(number) => return show(number),
            Err(why) => why,
        };
        if !self.0.contains(&why) {
            self.0.push(why);
        }
        Self::mark(self.0.iter().take_while(|own| **own != why).count())
    }

    fn mark(index: usize) -> String {
        format!("({})", char::from(b'a' + index as u8))
    }
}

fn as_text(archive: &Archive, series: &SeriesFigures, snapshots: &[SnapshotFigures]) -> String {
    let (noun, mut notes) = (super::step_noun(archive), Notes::default());
    let mut species =
        vec![["species", "mean density", "error", "phase lag"].map(str::to_owned).to_vec()];
    for (index, own) in archive.species.iter().enumerate() {
        let error = notes.cell(series.errors[index], |error| format!("{error:.1e}"));
        let lag = notes.cell(series.lags[index], |lag| format!("{lag:.3}"));
        species.push(vec![own.name.clone(), format!("{:.6}", series.densities[index]), error, lag]);
    }
    let period = series
        .period
        .map_or_else(|why| format!("none: {why}"), |own| format!("{} {noun}s", text::rate(own)));
    let extinction =
        archive.label.first_extinction.map(|step| format!("{noun} {}", text::grouped(step)));

    let heading = snapshots
        .first()
        .map(|first| named(first).into_iter().map(|(name, _)| name.replace('_', " ")));
    let mut table =
        Vec::from_iter(heading.map(|names| [noun.to_owned()].into_iter().chain(names).collect()));
    for own in snapshots {
        let figures = named(own).into_iter().map(|(name, figure)| match name {
            "unlike" | "gathering" => notes.cell(figure, |share| format!("{share:.4}")),
            _ => notes.cell(figure, text::rate),
        });
        table.push([text::grouped(own.step)].into_iter().chain(figures).collect());
    }
    let notes = notes
        .0
        .iter()
        .enumerate()
        .map(|(index, why)| format!("{} No figure: {why}.\n", Notes::mark(index)));
    let parts = [
        format!(
            "{}: {}, over {noun}s {} to {}\n",
            archive.home.name,
            super::title(archive),
            text::grouped(*series.steps.start()),
            text::grouped(*series.steps.end())
        ),
        text::table(&species),
        format!(
            "  period            {period}\n  first extinction  {}\n",
            extinction.as_deref().unwrap_or("none")
        ),
        text::table(&table),
        notes.collect(),
    ];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
}
