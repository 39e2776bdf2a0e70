//! Figures of sweeps: a chart against one varied setting, heat maps against two, or curves against time.

mod against_time;
mod chart;
mod conditions;
mod heat_map;
mod panels;
mod points;
mod varied_axis;

use self::chart::SweepChart;
use self::heat_map::HeatMaps;
use self::points::{MOST_CURVES, SweepPoints};
use super::drawing::Scene;
use super::quantity::Quantity::{AnyExtinction, OneSpecies, Survival};
use super::request::{Panel, Part, PlotRequest};
use super::run::with_parameters;
use super::selection::Steps;
use crate::error::{Result, refuse};
use crate::input::Reference;
use crate::models::Kind;
use crate::settings::{plain_key, values};
use crate::sweep::Outcomes;
use crate::text;

/// The note for runs that stopped while a measure could still change.
pub const CUT_SHORT: &str = "The stop rule ended some runs before their worlds had come to rest, so their missing steps are left out.";

/// The note for a file that has the defaults of an earlier release.
pub const EARLIER_DEFAULTS: &str = "This file has the defaults of a release before 0.3.0, whose changelog says which results to redo.";

/// A sweep's title, such as `runs.csv: a sweep of grid, seed 7, with 90 of 200 runs`
pub fn sweep_title(outcomes: &Outcomes) -> String {
    let (name, rows) = (&outcomes.name, outcomes.rows());
    let Some(design) = outcomes.design() else {
        return format!("{name}: a sweep with {}", text::counted(rows, "run"));
    };
    let part =
        if rows == design.total() as u64 { String::new() } else { text::grouped(rows) + " of " };
    let total = text::counted(design.total() as u64, "run");
    format!("{name}: a sweep of {}, seed {}, with {part}{total}", design.kind.name(), design.seed)
}

/// The title of a figure of one sweep. A model of rules is called by its config file and its parameters.
fn figure_title(sweep: &Outcomes) -> String {
    let Some(design) = sweep.design().filter(|design| design.kind == Kind::Rules) else {
        return sweep_title(sweep);
    };
    let model = with_parameters(sweep.config_file.as_deref().unwrap_or("rules"), &design.fixed);
    format!(
        "{}: a sweep of {model}, seed {}, with {}",
        sweep.name,
        design.seed,
        text::counted(sweep.rows(), "run")
    )
}

/// Keeps the chart of a stopped sweep from passing for a finished one.
fn note_if_unfinished(sweep: &Outcomes) -> Option<String> {
    let (name, rows, total) = (text::printable(&sweep.name), sweep.rows(), sweep.design()?.total());
    (rows < total as u64).then(|| format!("{name} has only {rows} of its {total} runs."))
}

pub fn scene(mut sweeps: Vec<Outcomes>, request: &PlotRequest) -> Result<Scene> {
    if request.steps != Steps::ALL || request.part != Part::default() {
        let advice = "which keeps only the ends of its runs; leave `steps`, `slice` and `crop` out";
        refuse!("{} is a sweep, {advice}", sweeps[0].name);
    }
    let title = match &sweeps[..] {
        [sweep] => figure_title(sweep),
        _ => Vec::from_iter(sweeps.iter().map(|sweep| &*sweep.name)).join(", "),
    };
    let unfinished = Vec::from_iter(sweeps.iter().filter_map(note_if_unfinished));
    SweepPoints::of(&sweeps)?;
    request
        .conditions
        .iter()
        .try_for_each(|condition| conditions::apply(&mut sweeps, condition))?;
    let points = SweepPoints::of(&sweeps)?;
    let mut scene = draw(&points, request, text::printable(&title))?;
    unfinished.iter().for_each(|note| scene.note(note));
    if points.tallies().any(|tally| tally.groups() == Some(1)) {
        scene.note(
            "Too few groups of runs: one group gives no bars. For those, use 512 runs or more.",
        );
    } else if points.tallies().any(|tally| tally.has_too_few_groups()) {
        scene.note("Too few groups of runs to tell how alike they are, so the intervals are wide.");
    }
    let has_averages = matches!(request.panel, Panel::Sheet | Panel::Measure(_) | Panel::Survivors);
    if has_averages && sweeps.iter().any(Outcomes::has_runs_cut_short) {
        scene.note(CUT_SHORT);
    }
    if sweeps.iter().any(Outcomes::may_need_redoing) {
        scene.note(EARLIER_DEFAULTS);
    }
    Ok(scene)
}

/// Chooses what lies along the axes, and with that the kind of figure.
fn draw(points: &SweepPoints, request: &PlotRequest, title: String) -> Result<Scene> {
    let (PlotRequest { panel, log, .. }, species) = (request, points.species());
    let read = |name: &String| Reference::read(name, values::canonical);
    let reference = request.reference.as_ref().map(read).transpose()?;
    let has_shares =
        matches!(panel, Panel::Sheet | Panel::Curves | Panel::Outcome(OneSpecies | AnyExtinction));
    if reference.is_some() && !has_shares {
        refuse!("`reference` holds shares of runs; use `panel` one-species or any-extinction");
    }
    let across = match &reference {
        Some(reference) if request.across.is_empty() => vec![reference.flag.clone()],
        _ => request.across.clone(),
    };
    // A parameter of rules may be called `time`, and a varied one wins.
    let is_time = |name: &str| {
        ["step", "time", "generation", "round"].contains(&&*plain_key(name))
            && points.key_named(name).is_err()
    };
    let (keys, is_survival) = (points.keys(), *panel == Panel::Outcome(Survival));
    match (&across[..], panel) {
        ([name], _) if is_time(name) => return against_time::scene(points, request, true),
        ([] | [_], _) if is_survival && (points.layers([]).is_some() || keys.len() < 2) => {
            return against_time::scene(points, request, false);
        }
        ([_, ..], Panel::Spectrum | Panel::Portrait) => {
            refuse!(
                "this `panel` has a curve for each point; leave `across` out, and choose points with `where`"
            )
        }
        (_, Panel::Spectrum | Panel::Portrait) => {
            return against_time::scene(points, request, false);
        }
        ([], Panel::Measure(name)) if panels::named(&points.sweeps[0], name)?.0.has_own_axis() => {
            return against_time::scene(points, request, false);
        }
        _ => {}
    }
    let mut axes = across.iter().map(|name| points.key_named(name)).collect::<Result<Vec<_>>>()?;
    let references = reference.map_or_else(Vec::new, |reference| reference.columns);
    if axes.len() < 2 {
        let key = axes.first().or(keys.first()).map_or("", String::as_str);
        let more_values = references.iter().flat_map(|(_, shares)| shares).map(|(value, _)| value);
        let x = points.axis(key, more_values, log[0]);
        if let Some(curves) = points.layers([&x]).filter(|_| !is_survival) {
            x.check_scale()?;
            let chart = SweepChart { title, x, curves, references, species, log_y: log[1] };
            return Ok(chart.scene(&panels::plotted(points, request)?, request.pixels()));
        }
        // One chart cannot show these points, so heat maps do, unless the user has chosen the axis.
        if axes.is_empty() && references.is_empty() {
            axes.extend(keys.into_iter().take(2));
        }
    }
    let axes = match &axes[..] {
        [] | [_] => refuse!(
            "this would draw over {MOST_CURVES} curves; choose another flag with `across`, or two \
             for a heat map, or fewer points with `where`"
        ),
        _ if !references.is_empty() => {
            refuse!(
                "`reference` draws rings beside curves, not on a heat map; give `across` one flag"
            )
        }
        [x, y] if x != y => [points.axis(x, [], log[0]), points.axis(y, [], log[1])],
        _ => refuse!("`across` takes one flag, or two different ones for a heat map"),
    };
    axes.iter().try_for_each(|axis| axis.check_scale())?;
    let Some(layers) = points.layers(axes.each_ref()) else {
        refuse!(
            "this would draw over {MOST_CURVES} heat maps of each kind; choose other flags with \
             `across`, or fewer points with `where`"
        )
    };
    Ok(HeatMaps { axes, layers, species }
        .scene(&panels::plotted(points, request)?, request.pixels()))
}
