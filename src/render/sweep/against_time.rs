//! A curve for each point of a sweep: its survival, a measure against time, distance or size, its
//! spectrum, or its phase portrait.

use ndarray::s;

use super::panels::{self, Average};
use super::points::{Layer, MOST_CURVES, SweepPoints};
use crate::error::{Error, Result, refuse};
use crate::measure::{Field, MeasurePlan, spectrum};
use crate::render::drawing::{Curve, LineChart, Scene};
use crate::render::lines;
use crate::render::measures::{self, MeasuredSeries, NamedField};
use crate::render::quantity::Quantity;
use crate::render::request::{Panel, PlotRequest};
use crate::settings::MeasureSettings;
use crate::statistics::{Share, Welch, student_interval};
use crate::store::means_file::{self, Curves, MeansFile};
use crate::store::{RunPaths, system_failure};
use crate::sweep::{Design, Outcomes};

/// A measure that has distances is drawn against those, unless the user `wants_time` along the bottom.
pub fn scene(points: &SweepPoints, request: &PlotRequest, wants_time: bool) -> Result<Scene> {
    let (sweeps, species, noun) = (points.sweeps, points.species(), points.step_noun());
    let Some(layers) = points.layers([]) else {
        let advice = "choose fewer with `where`";
        refuse!("this would draw over {MOST_CURVES} curves, one for each point; {advice}")
    };
    if request.panel == Panel::Outcome(Quantity::Survival) {
        request.refuse_species()?;
        return survival(layers, points, request);
    }
    if sweeps.iter().any(|sweep| sweep.species != species) {
        refuse!("these sweeps have different species; plot each alone");
    }
    let names = Vec::from_iter(layers.iter().map(|(label, _)| &**label));
    let wanted = match &request.panel {
        Panel::Spectrum if !wants_time => return spectra(&names, points, request),
        Panel::Portrait if !wants_time => {
            let all = series(&names, sweeps, NamedField::find("density", species, &[])?.field)?;
            let path = |nth: usize, pair: [usize; 2]| {
                Ok(all[nth]
                    .values
                    .rows()
                    .into_iter()
                    .map(|row| pair.map(|index| row[index]))
                    .collect())
            };
            return lines::portrait(&names, species, request, path);
        }
        Panel::Measure(name) => Some(panels::named(&sweeps[0], name)?),
        _ => None,
    };
    let Some((wanted, Average::Mean)) = wanted else {
        refuse!("against time, a sweep has `panel` survival and its measures, such as density")
    };
    wanted.scene(&series(&names, sweeps, wanted.field)?, (species, noun), wants_time, request)
}

/// The means of a `field` at each point of the `sweeps`. The points have these `names`.
fn series(names: &[&str], sweeps: &[Outcomes], field: &Field) -> Result<Vec<MeasuredSeries>> {
    let (mut all, mut names) = (Vec::new(), names.iter());
    for sweep in sweeps {
        let read =
            |field: &Field| read_means(sweep, field.measure_name(), |file| file.curves(field));
        let (design, plan, Curves { steps, groups, means, errors }) = read(field)?;
        let first_bounded_step = field.flag().and_then(|flag| {
            let (.., flags) = read(flag).ok()?;
            let bounded = flags.means.indexed_iter().filter(|&(_, &share)| share > 0.0);
            bounded.map(|((_, row, _), _)| flags.steps[row]).min()
        });
        all.extend(sweep.numbers.iter().zip(&mut names).map(|(&point, &name)| MeasuredSeries {
            label: name.to_owned(),
            steps: steps.clone(),
            plan,
            values: means.slice(s![point, .., ..]).to_owned(),
            errors: Some((errors.slice(s![point, .., ..]).to_owned(), groups[point])),
            farthest: measures::farthest(design.settings(point)),
            first_bounded_step,
        }));
    }
    Ok(all)
}

/// The mean spectra of the `points`, which have these `names`.
fn spectra(names: &[&str], points: &SweepPoints, request: &PlotRequest) -> Result<Scene> {
    if request.spectrum_window.is_some() {
        refuse!(
            "a sweep keeps only the spectra that it has measured; give `spectrum-window` to the sweep itself"
        );
    }
    let mut all = Vec::new();
    for sweep in points.sweeps {
        let (design, _, Curves { groups, means, errors, .. }) =
            read_means(sweep, spectrum::NAME, MeansFile::spectra)?;
        let given = design
            .fixed
            .fill::<MeasureSettings>()?
            .plan(0)?
            .filter(|_| design.fixed.has("spectrum-window"));
        // A window that was not given is a power of two.
        let window = given.and_then(|plan| plan.spectrum_window).unwrap_or(2 * (means.dim().2 - 1));
        for &point in &sweep.numbers {
            let curve = |species: usize| {
                let each = Welch::frequencies(window)
                    .zip(means.slice(s![point, species, ..]))
                    .zip(errors.slice(s![point, species, ..]));
                Vec::from_iter(each.map(|((frequency, &mean), &error)| {
                    let [low, high] = student_interval(mean, error, groups[point]);
                    [frequency, mean, low, high]
                }))
            };
            all.push(Vec::from_iter((0..means.dim().1).map(curve)));
        }
    }
    let points_of = |nth: usize, species: usize| all[nth].get(species).cloned().unwrap_or_default();
    lines::spectra(names, (points.species(), points.step_noun()), request, points_of)
}

/// Has `read` take the means of a `measure` from the file beside the sweep. It also returns the sweep's
/// design, and its plan of measures but for what depends on the number of steps.
fn read_means<'a>(
    sweep: &'a Outcomes,
    measure: &str,
    read: impl FnOnce(&MeansFile) -> Option<Curves>,
) -> Result<(&'a Design, MeasurePlan, Curves)> {
    let (name, paths) = (&sweep.name, means_file::paths(&RunPaths::of(&sweep.name)));
    let Some(design) = sweep.design() else {
        refuse!("to draw {name} against time, keep its .toml and its .h5 beside it")
    };
    let has_it = |plan: &MeasurePlan| {
        plan.measure.has(measure) || plan.measure.own.iter().any(|own| own.name == measure)
    };
    let Some(plan) = design.measures().filter(has_it) else {
        refuse!("{name} has no {measure}; sweep with `measure` {measure}");
    };
    let file = MeansFile::open(&paths.file).filter(|file| file.identity == design.identity());
    let curves = file.as_ref().and_then(read);
    system_failure::check().map_err(|failure| failure.refusal(&paths.name))?;
    let fault = "is missing, damaged or of another sweep; the sweep's own command makes it again";
    let curves = curves.filter(|curves| curves.groups.len() == design.points());
    Ok((design, plan, curves.ok_or(Error::input(format!("{} {fault}", paths.name)))?))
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
            let [low, high] = if tally.groups() == Some(1) { [f64::NAN; 2] } else { [low, high] };
            Some([time as f64, share?, low, high])
        };
        (label, times.range(..=tally.longest()).filter_map(point).collect())
    });
    let panels = vec![(String::new(), Curve::in_turn(curves.collect()))];
    let labels = [points.step_noun(), "share of runs still going"].map(str::to_owned);
    lines::draw(&LineChart { panels, labels }, [true; 2], request)
}
