//! The `analyze` command.

use serde_json::{Map, Value, json};

use super::selection::Steps;
use crate::analysis::{self, MeanWavelength, SeriesStats, SnapshotStats};
use crate::cli::{averages, tallies};
use crate::error::{Result, refuse};
use crate::measure::TimeAverages;
use crate::render::EARLIER_DEFAULTS;
use crate::settings::measures::{DEFAULT_RANGE, LONGEST_RANGE};
use crate::settings::values;
use crate::statistics::Estimate;
use crate::store::StoredRun;
use crate::sweep::Outcomes;
use crate::text;

#[derive(clap::Args)]
pub struct AnalyzeFlags {
    /// A run file, or a sweep's CSV
    file: String,

    /// A range FROM:TO[:EVERY], such as 200: to leave out the start; or snapshots such as 0,500,last [default: all]
    #[arg(long, visible_alias = "step", value_parser = Steps::parse, default_value = ":", hide_default_value = true)]
    steps: Steps,

    /// The longest distance of the snapshots' correlation, in cells
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RANGE as u64, value_parser = |text: &str| values::between::<1, LONGEST_RANGE>(text.into()))]
    correlation_range: u64,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
}

pub fn analyze(
    AnalyzeFlags { file, steps, correlation_range, json, quiet }: &AnalyzeFlags,
) -> Result<()> {
    if let Some(sweep) = Outcomes::read(file)? {
        if *steps != Steps::ALL {
            refuse!("{file} is a sweep, which keeps only the ends of its runs; leave --steps out");
        }
        let report = if *json { format!("{}\n", sweep.json()) } else { tallies::text(&sweep) };
        return super::print(&report);
    }
    let stored = super::open(file)?;
    let (rows, snapshots) = (super::some_rows(&stored, steps)?, steps.snapshots(&stored)?);
    super::show_progress(&stored, rows.len(), snapshots.len(), None, *quiet);
    let series = SeriesStats::of(&stored, rows)?;
    let measure = |snapshot| SnapshotStats::of(&stored, snapshot, *correlation_range as usize);
    let snapshots = snapshots.into_iter().map(measure).collect::<Result<Vec<_>>>()?;
    let wavelength = MeanWavelength::of(snapshots.iter().map(|snapshot| snapshot.wavelength));
    let averages = analysis::averages(&stored, steps.given_range())?;
    let report = RunReport { stored, series, snapshots, wavelength, averages };
    super::print(&if *json { as_json(&report) } else { as_text(&report) })
}

/// All that has been measured of a run.
struct RunReport {
    stored: StoredRun,
    series: SeriesStats,
    snapshots: Vec<SnapshotStats>,
    wavelength: MeanWavelength,
    averages: Option<TimeAverages>,
}

/// A snapshot's estimates, by their names in JSON.
fn named(snapshot: &SnapshotStats) -> Vec<(&'static str, Estimate)> {
    let all = [
        ("unlike", snapshot.unlike),
        ("correlation_length", snapshot.correlation_length.map(|length| length.cells)),
        ("wavelength", snapshot.wavelength),
    ];
    all.into_iter().chain(snapshot.gathering.map(|estimate| ("gathering", estimate))).collect()
}

fn has_lower_bound(snapshot: &SnapshotStats) -> bool {
    snapshot.correlation_length.is_ok_and(|length| length.is_lower_bound)
}

/// Adds each estimate to an `object`, or else null and a reason under `unsupported`.
fn with_estimates(mut object: Value, estimates: &[(&str, Estimate)]) -> Value {
    let mut reasons = Map::new();
    for &(name, estimate) in estimates {
        object[name] = estimate.ok().into();
        reasons.extend(estimate.err().map(|why| (name.to_owned(), Value::from(why))));
    }
    object["unsupported"] = reasons.into();
    object
}

fn as_json(RunReport { stored, series, snapshots, wavelength, averages }: &RunReport) -> String {
    let species = stored.species.iter().enumerate().map(|(index, species)| {
        let estimates = [
            ("density", series.densities[index]),
            ("density_error", series.errors[index]),
            ("phase_lag", series.lags[index]),
        ];
        let object = with_estimates(json!({}), &estimates);
        (species.name.clone(), object)
    });
    let snapshots = snapshots.iter().map(|snapshot| {
        let mut object = with_estimates(json!({"step": snapshot.step}), &named(snapshot));
        object["correlation_length_is_lower_bound"] = has_lower_bound(snapshot).into();
        if !snapshot.correlation.is_empty() {
            object["correlation"] =
                snapshot.correlation.iter().map(|correlation| correlation.ok()).collect();
        }
        object
    });
    let mut object = json!({
        "file": stored.paths.name,
        "model": stored.metadata.header.model,
        "seed": stored.metadata.header.seed,
        "first_step": series.steps.start(),
        "last_step": series.steps.end(),
        "rows": series.rows,
        "first_extinction": stored.metadata.first_extinction,
        "species": Map::from_iter(species),
        "snapshots": Vec::from_iter(snapshots),
        "wavelength_is_lower_bound": wavelength.is_lower_bound,
    });
    if let Some(averages) = averages {
        averages::add_to_json(averages, &stored.species, &mut object);
    }
    let estimates = [
        ("period", series.period),
        ("wavelength", wavelength.mean),
        ("wavelength_error", wavelength.error),
    ];
    format!("{}\n", with_estimates(object, &estimates))
}

/// Footnotes, marked with letters, that say why estimates are missing.
#[derive(Default)]
struct Footnotes(Vec<&'static str>);

impl Footnotes {
    /// A table's cell: the `estimate` as `show` writes it, or else the mark of its footnote.
    fn cell(&mut self, estimate: Estimate, show: impl Fn(f64) -> String) -> String {
        let why = match estimate {
            Ok(number) => return show(number),
            Err(why) => why,
        };
        if !self.0.contains(&why) {
            self.0.push(why);
        }
        Self::mark(self.0.iter().take_while(|earlier| **earlier != why).count())
    }

    fn mark(index: usize) -> String {
        format!("({})", char::from(b'a' + index as u8))
    }
}

fn as_text(RunReport { stored, series, snapshots, wavelength, averages }: &RunReport) -> String {
    let (noun, mut notes) = (super::step_noun(stored), Footnotes::default());
    let mut densities =
        vec![["species", "mean density", "error", "phase lag"].map(str::to_owned).to_vec()];
    for (index, species) in stored.species.iter().enumerate() {
        let density = notes.cell(series.densities[index], |density| format!("{density:.6}"));
        let error = notes.cell(series.errors[index], |error| format!("{error:.1e}"));
        let lag = notes.cell(series.lags[index], |lag| format!("{lag:.3}"));
        densities.push(vec![species.name.clone(), density, error, lag]);
    }
    let in_steps = |period| format!("{} {noun}s", text::rate(period));
    let period = series.period.map_or_else(|why| format!("none: {why}"), in_steps);
    let in_step = |step| format!("{noun} {}", text::grouped(step));
    let extinction = stored.metadata.first_extinction.map_or("none".to_owned(), in_step);

    let mut table: Vec<Vec<String>> = Vec::new();
    for snapshot in snapshots {
        let (mut headings, mut row) = (vec![noun.to_owned()], vec![text::grouped(snapshot.step)]);
        let bound = if has_lower_bound(snapshot) { "> " } else { "" };
        for (name, estimate) in named(snapshot) {
            headings.push(name.replace('_', " "));
            row.push(notes.cell(estimate, |value| match name {
                "unlike" | "gathering" => format!("{value:.4}"),
                "correlation_length" => format!("{bound}{}", text::rate(value)),
                _ => text::rate(value),
            }));
        }
        // The table shows C(r) at the powers of 4. The JSON has every distance.
        let powers = (0..).map(|power| 4usize.pow(power));
        for distance in powers.take_while(|&distance| distance <= snapshot.correlation.len()) {
            headings.push(format!("C({distance})"));
            row.push(notes.cell(snapshot.correlation[distance - 1], |value| format!("{value:.3}")));
        }
        if table.is_empty() {
            table.push(headings);
        }
        table.push(row);
    }
    // A ring has hundreds of snapshots, so the middle of a long table is left out.
    if table.len() > 40 {
        let gap = table[0].iter().map(|_| "...".to_owned()).collect();
        table.splice(21..table.len() - 10, [gap]);
    }
    let MeanWavelength { mean, error, is_lower_bound } = *wavelength;
    let wavelength = match [mean, error] {
        [Ok(mean), Ok(error)] => format!(
            "{} ± {}, the snapshots' mean and its standard error",
            text::rate(mean),
            text::significant(error, 2)
        ),
        [Ok(mean), Err(why)] => format!("{}, with no error: {why}", text::rate(mean)),
        [Err(why), _] => format!("none: {why}"),
    };
    let bound = if is_lower_bound { "> " } else { "" };
    let footnote = |(index, why)| format!("{} No figure: {why}.\n", Footnotes::mark(index));
    let mut remarks: String = notes.0.iter().enumerate().map(footnote).collect();
    if is_lower_bound || snapshots.iter().any(has_lower_bound) {
        remarks += &format!("{}\n", averages::LOWER_BOUND);
    }
    if averages.is_some() && stored.metadata.header.format_version < 3 {
        remarks += &format!("{EARLIER_DEFAULTS}\n");
    }
    let [first, last] = [*series.steps.start(), *series.steps.end()].map(text::grouped);
    let (name, title) = (&stored.paths.name, super::title(stored));
    let parts = [
        format!("{name}: {title}, over {noun}s {first} to {last}\n"),
        text::table(&densities),
        format!(
            "  period            {period}\n  wavelength        {bound}{wavelength}\n  first extinction  {extinction}\n"
        ),
        averages.iter().map(|averages| averages::text(averages, &stored.species, noun)).collect(),
        text::table(&table),
        remarks,
    ];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
}
