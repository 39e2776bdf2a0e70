//! A curve for each point of a sweep: its survival or a measure against time, or its correlation
//! against distance.

use ndarray::s;

use super::points::{Layer, MOST_CURVES, SweepPoints};
use crate::error::{Error, Result, refuse};
use crate::measure::{Every, Field};
use crate::render::drawing::{Curve, LineChart, Scene};
use crate::render::measures::{self, MeasuredSeries, NamedField};
use crate::render::quantity::Quantity;
use crate::render::request::{Panel, PlotRequest};
use crate::settings::MeasureSettings;
use crate::statistics::Share;
use crate::store::means_file::{self, Curves, MeansFile};
use crate::store::{RunPaths, system_failure};
use crate::sweep::{Design, Outcomes};

/// The correlation is drawn against distance, unless the user `wants_time` along the bottom.
pub fn scene(points: &SweepPoints, request: &PlotRequest, wants_time: bool) -> Result<Scene> {
    let (sweeps, species, noun) = (points.sweeps, points.species(), points.step_noun());
    let Some(layers) = points.layers([]) else {
        let advice = "plot a copy with fewer rows";
        refuse!("this would draw over {MOST_CURVES} curves, one for each point; {advice}")
    };
    let name = match &request.panel {
        Panel::Outcome(Quantity::Survival) => return survival(layers, points, request),
        Panel::Measure(name) if !name.starts_with("sd_") => name,
        _ => {
            refuse!("against time, a sweep has `panel` survival and its measures, such as density")
        }
    };
    if sweeps.iter().any(|sweep| sweep.species != species) {
        refuse!("these sweeps have different species; plot each alone");
    }
    let wanted @ NamedField { field, .. } = NamedField::find(name, species)?;
    let (mut all, mut labels) = (Vec::new(), layers.into_iter().map(|(label, _)| label));
    for sweep in sweeps {
        let (design, cadence, Curves { steps, groups, means, errors }) = read_means(sweep, field)?;
        let first_bounded_step = field.flag().and_then(|flag| {
            let (.., flags) = read_means(sweep, flag).ok()?;
            let bounded = flags.means.indexed_iter().filter(|&(_, &share)| share > 0.0);
            bounded.map(|((_, row, _), _)| flags.steps[row]).min()
        });
        all.extend(sweep.numbers.iter().zip(&mut labels).map(|(&point, label)| MeasuredSeries {
            label,
            steps: steps.clone(),
            cadence,
            values: means.slice(s![point, .., ..]).to_owned(),
            errors: Some((errors.slice(s![point, .., ..]).to_owned(), groups[point])),
            farthest: measures::farthest(design.settings(point)),
            first_bounded_step,
        }));
    }
    wanted.scene(&all, species, noun, wants_time, request)
}

/// Reads the means of a `field` from the file beside the sweep. It also returns the sweep's design,
/// and how often its runs were measured.
fn read_means<'a>(sweep: &'a Outcomes, field: &Field) -> Result<(&'a Design, Every, Curves)> {
    let (name, paths) = (&sweep.name, means_file::paths(&RunPaths::of(&sweep.name)));
    let Some(design) = sweep.sidecar.as_ref().map(|sidecar| &sidecar.design) else {
        refuse!("to draw {name} against time, keep its .toml and its .h5 beside it")
    };
    // The number of steps decides neither the fields nor whether the cadence is logarithmic.
    let plan = design.fixed.fill::<MeasureSettings>()?.plan(0)?;
    let Some(plan) = plan.filter(|plan| plan.fields().any(|held| held == field)) else {
        refuse!("{name} has no {}; sweep with `measure` {}", field.name, field.measure().name);
    };
    let file = MeansFile::open(&paths.file).filter(|file| file.identity == design.identity());
    let curves = file.and_then(|file| file.curves(field));
    system_failure::check().map_err(|failure| failure.refusal(&paths.name))?;
    let fault = "is missing, damaged or of another sweep; the sweep's own command makes it again";
    let curves = curves.filter(|curves| curves.groups.len() == design.points());
    Ok((design, plan.measure_every, curves.ok_or(Error::input(format!("{} {fault}", paths.name)))?))
}

/// The share of each point's runs that are still going, against time. Each layer is one point.
fn survival(layers: Vec<Layer<0>>, points: &SweepPoints, request: &PlotRequest) -> Result<Scene> {
    const INTERVALS: u32 = 100;
    let longest = points.tallies().map(|tally| tally.longest()).max().unwrap_or(0) as f64;
    if longest == 0.0 {
        let file = &request.files[0];
        refuse!("no run of {file} took a step, so there is no curve; use another `panel`");
    }
    // Times that are evenly spaced on a logarithmic axis, and times that are so on a linear one.
    let fractions = (0..=INTERVALS).map(|index| f64::from(index) / f64::from(INTERVALS));
    let times = fractions.flat_map(|fraction| [longest.powf(fraction), longest * fraction]);
    let times = std::collections::BTreeSet::from_iter(times.map(|time| time.round() as u64));
    let curves = layers.into_iter().zip(points.tallies()).map(|((label, _), tally)| {
        let point = |&time: &u64| {
            let Share { share, low, high, .. } = tally.survival(time);
            Some([time as f64, share?, low, high])
        };
        (label, times.range(..=tally.longest()).filter_map(point).collect())
    });
    let panels = vec![(String::new(), Curve::in_turn(curves.collect()))];
    let labels = [points.step_noun(), "share of runs still going"].map(str::to_owned);
    measures::draw(&LineChart { panels, labels }, [true; 2], request)
}
