//! `plot` for what changes in time: survival, and the measures of sweeps and of runs.

use ndarray::{ArrayView2, s};

use super::points::{MOST_CURVES, Points, step_noun, widest};
use super::{Panel, PlotFlags};
use crate::analysis::{Share, Tally, student};
use crate::cli::study::selection::Steps;
use crate::error::{Error, Result, refuse};
use crate::measure::{Axis, Every, Field};
use crate::render::lines::{Curve, Lines};
use crate::render::{Scene, Series, Subject, curve_colour};
use crate::settings::{nearest, values};
use crate::store::means_file::{self, Curves, MeansFile};
use crate::store::{self, RunPaths, StoredRun, system_failure};
use crate::sweep::Outcomes;
use crate::world::species;

/// More points than a figure has pixels across.
const MOST_POINTS: usize = 4000;

/// A field, and the one of its `species` that is meant if any, by a `name` such as `mean_density_rock`.
pub fn field_named(name: &str, species: &[String]) -> Result<(&'static Field, Option<usize>)> {
    let bare = name.strip_prefix("mean_").or(name.strip_prefix("sd_")).unwrap_or(name);
    let mut known = Vec::from_iter(Field::all().map(|own| (own.name.to_owned(), (own, None))));
    for field in Field::all().filter(|own| own.axes == [Axis::Species]) {
        known.extend(
            field
                .scalar_names(species)
                .into_iter()
                .zip(0..)
                .map(|(name, own)| (name, (field, Some(own)))),
        );
    }
    let is_alike =
        |own: &&(String, _)| own.0.replace('-', "_").eq_ignore_ascii_case(&bare.replace('-', "_"));
    match known.iter().find(|own| own.0 == bare).or_else(|| known.iter().find(is_alike)) {
        Some(own) => Ok(own.1),
        None => {
            let nearest =
                nearest(bare, known.iter().map(|own| &*own.0).chain(Panel::NAMED.map(|own| own.0)));
            refuse!("there is no --panel {name:?}, and the nearest is {nearest}; see plot --help")
        }
    }
}

/// A run or a point: by step and value, the means and half the widths of their intervals.
struct Measured<'a> {
    label: String,
    steps: &'a [u64],
    means: ArrayView2<'a, f64>,
    errors: Option<(ArrayView2<'a, f64>, f64)>,
    /// The greatest distance that is drawn.
    farthest: usize,
}

/// On a torus, C(r) repeats itself beyond half a side.
fn farthest(settings: &toml::Table) -> usize {
    let text = |key: &str| settings.get(key).map(values::to_text).unwrap_or_default();
    let size = values::size(text("size")).ok().filter(|_| text("boundary") == "periodic");
    size.map_or(
        usize::MAX,
        |own| if text("neighbours") == "2" { own.width } else { own.width.min(own.height) } / 2,
    )
}

impl Measured<'_> {
    fn point(&self, x: f64, at: [usize; 2]) -> [f64; 4] {
        let (mean, half) =
            (self.means[at], self.errors.map_or(f64::NAN, |(own, quantile)| quantile * own[at]));
        [x, mean, mean - half, mean + half]
    }

    fn in_time(&self, value: usize) -> Vec<[f64; 4]> {
        let points =
            self.steps.iter().enumerate().map(|(row, &step)| self.point(step as f64, [row, value]));
        points.step_by(self.steps.len().div_ceil(MOST_POINTS).max(1)).collect()
    }

    /// At the last step that has any value.
    fn in_space(&self) -> Vec<[f64; 4]> {
        let last =
            (0..self.steps.len()).rfind(|&row| self.means.row(row).iter().any(|own| !own.is_nan()));
        last.iter()
            .flat_map(|&row| {
                (0..self.means.ncols().min(self.farthest.max(1)))
                    .map(move |at| self.point(at as f64 + 1.0, [row, at]))
            })
            .collect()
    }
}

fn lines(
    all: &[Measured],
    (field, one): (&Field, Option<usize>),
    species: &[String],
    noun: &str,
    is_in_time: bool,
) -> Result<Lines> {
    let by_point = |points: &dyn Fn(&Measured) -> Vec<[f64; 4]>| {
        let curve = |(n, own): (usize, &Measured)| Curve {
            label: own.label.clone(),
            colour: curve_colour(n, all.len()),
            points: points(own),
        };
        vec![(String::new(), all.iter().enumerate().map(curve).collect())]
    };
    // A panel for each point, with a curve for each of these values.
    let by_value = |values: Vec<(String, [u8; 3], usize)>| {
        let curves = |own: &Measured| {
            let held = values.iter().filter(|value| value.2 < own.means.ncols());
            held.map(|(label, colour, value)| Curve {
                label: label.clone(),
                colour: *colour,
                points: own.in_time(*value),
            })
            .collect()
        };
        all.iter().map(|own| (own.label.clone(), curves(own))).collect()
    };
    let coloured = |values: Vec<(String, usize)>| {
        let count = values.len();
        values
            .into_iter()
            .enumerate()
            .map(|(n, own)| (own.0, curve_colour(n, count), own.1))
            .collect()
    };
    let mut labels = [noun.to_owned(), field.label.to_owned()];
    let mut panels: Vec<(String, Vec<Curve>)> =
        match (field.axes, one.or((species.len() == 1).then_some(0))) {
            ([], _) => by_point(&|own| own.in_time(0)),
            ([Axis::Species], Some(one)) => {
                labels[1] += &format!(", {}", species[one]);
                by_point(&|own| own.in_time(one))
            }
            ([Axis::Species], None) => by_value(
                species
                    .iter()
                    .zip(0..)
                    .map(|(name, n)| (name.clone(), species::colour(n), n))
                    .collect(),
            ),
            ([Axis::Distance], _) if !is_in_time => {
                labels = ["distance r (cells)".to_owned(), format!("{} at the end", field.label)];
                by_point(&|own| own.in_space())
            }
            ([Axis::Distance], _) => {
                let distances =
                    (0..).map(|power| 1 << power).take_while(|&own| own <= all[0].means.ncols());
                by_value(coloured(distances.map(|own| (format!("r={own}"), own - 1)).collect()))
            }
            _ if species.len() > 3 => refuse!(
                "{} species make too many kinds of pair to draw; read them in Python",
                species.len()
            ),
            _ => {
                let names =
                    Vec::from_iter(["empty"].into_iter().chain(species.iter().map(String::as_str)));
                let pairs = (0..names.len()).flat_map(|a| (a..names.len()).map(move |b| (a, b)));
                // Pairs have no order, which shades would suggest.
                let curve = |(n, (a, b)): (usize, (usize, usize))| {
                    (format!("{}, {}", names[a], names[b]), species::colour(n), a * names.len() + b)
                };
                by_value(pairs.enumerate().map(curve).collect())
            }
        };
    let curves = panels.iter_mut().flat_map(|own| &mut own.1).filter(|_| field.is_share);
    for [_, _, low, high] in curves.flat_map(|own| &mut own.points) {
        (*low, *high) = (low.clamp(0.0, 1.0), high.clamp(0.0, 1.0));
    }
    Ok(Lines { panels, labels, is_log: [false; 2] })
}

/// The axes that `--log` leaves open are logarithmic as `usual`.
fn draw(lines: Lines, usual: [bool; 2], flags: &PlotFlags) -> Result<Scene> {
    let is_log = [0, 1].map(|axis| flags.log()[axis].unwrap_or(usual[axis]));
    let cause = if is_log.contains(&true) {
        "no value that log axes can show; try --log none"
    } else {
        "no value to show; use another --panel"
    };
    (Lines { is_log, ..lines }.scene(flags.pixels()))
        .ok_or_else(|| Error::input(format!("{} has {cause}", flags.files[0])))
}

/// With `is_in_time`, the user has asked for time along the bottom.
pub fn of_sweeps(
    sweeps: &[Outcomes],
    points: &Points,
    flags: &PlotFlags,
    is_in_time: bool,
) -> Result<Scene> {
    let Some(points) = points.layers([]) else {
        refuse!(
            "this would draw over {MOST_CURVES} curves, one for each point; plot a copy with fewer rows"
        )
    };
    let (noun, species) = (step_noun(sweeps), &widest(sweeps).species);
    let name = match &flags.panel {
        Panel::Survival => {
            return survival(
                Vec::from_iter(points.into_iter().map(|own| (own.0, own.1[0].1))),
                noun,
                flags,
            );
        }
        Panel::Measured(name) if !name.starts_with("sd_") => name,
        _ => refuse!(
            "against time, a sweep has --panel survival and its measures, such as --panel density"
        ),
    };
    if sweeps.iter().any(|own| own.species != *species) {
        refuse!("these sweeps have different species; plot each alone");
    }
    let wanted = field_named(name, species)?;
    let stored =
        sweeps.iter().map(|own| stored_curves(own, wanted.0)).collect::<Result<Vec<_>>>()?;
    let numbered = sweeps
        .iter()
        .zip(&stored)
        .flat_map(|(own, stored)| own.numbers.iter().map(move |&number| (own, stored, number)));
    let all = Vec::from_iter(numbered.zip(points).map(|((sweep, own, point), (label, _))| {
        let errors = (own.errors.slice(s![point, .., ..]), student(own.groups[point] as f64 - 1.0));
        Measured {
            label,
            steps: &own.steps,
            means: own.means.slice(s![point, .., ..]),
            errors: Some(errors),
            farthest: sweep
                .sidecar
                .as_ref()
                .map_or(usize::MAX, |own| farthest(&own.design.settings(point))),
        }
    }));
    let is_log = |own: &Outcomes| {
        own.sidecar.as_ref().and_then(|own| own.design.fixed.text("measure-every")).as_deref()
            == Some("log")
    };
    let usual = [is_in_time && sweeps.iter().all(is_log), false];
    let scene = draw(lines(&all, wanted, species, noun, is_in_time)?, usual, flags)?;
    let bounded = sweeps.iter().filter_map(|sweep| {
        let Curves { steps, means, .. } = stored_curves(sweep, wanted.0.flag()?).ok()?;
        means
            .indexed_iter()
            .filter(|(_, share)| **share > 0.0)
            .map(|((_, row, _), _)| steps[row])
            .min()
    });
    Ok(with_bounds(scene, bounded.min(), noun))
}

/// Says where the `first` value is that rests on a lower bound, if there is one.
fn with_bounds(mut scene: Scene, first: Option<u64>, noun: &str) -> Scene {
    if let Some(step) = first {
        scene.note(&format!(
            "Lengths that are longer than the world can show count as a lower bound. The first is at {noun} {step}."
        ));
    }
    scene
}

fn stored_curves(sweep: &Outcomes, field: &Field) -> Result<Curves> {
    let (name, paths) = (&sweep.name, means_file::paths(&RunPaths::of(&sweep.name)));
    let Some(design) = sweep.sidecar.as_ref().map(|own| &own.design) else {
        refuse!("to draw {name} against time, keep its .toml and its .h5 beside it")
    };
    if !design
        .fixed
        .text("measure")
        .is_some_and(|own| own.split(',').any(|own| own == field.measure()))
    {
        refuse!("{name} has no {}; sweep with --measure {}", field.name, field.measure());
    }
    let file = MeansFile::open(&paths.file).filter(|own| own.identity == design.identity());
    let curves =
        file.and_then(|own| own.curves(field)).filter(|own| own.groups.len() == design.points());
    system_failure::check().map_err(|failure| failure.refusal(&paths.name))?;
    curves.ok_or_else(|| {
        Error::input(format!(
            "{} is missing, spoilt or of another sweep; the sweep's own command makes it again",
            paths.name
        ))
    })
}

fn survival(points: Vec<(String, &Tally)>, noun: &str, flags: &PlotFlags) -> Result<Scene> {
    const POINTS: u32 = 100;
    let longest = points.iter().map(|own| own.1.longest()).max().unwrap_or(0) as f64;
    if longest == 0.0 {
        refuse!(
            "no run of {} played a step, so there is no curve; use another --panel",
            flags.files[0]
        );
    }
    let shares = (0..=POINTS).map(|n| f64::from(n) / f64::from(POINTS));
    let mut times = Vec::from_iter(
        shares.flat_map(|own| [longest.powf(own), longest * own].map(|own| own.round() as u64)),
    );
    times.sort_unstable();
    times.dedup();
    let curve = |(n, (label, tally)): (usize, &(String, &Tally))| {
        let point = |&time: &u64| {
            let Share { share, low, high, .. } = tally.survival(time);
            Some([time as f64, share?, low, high])
        };
        let own = times.iter().filter(|&&own| own <= tally.longest()).filter_map(point);
        Curve { label: label.clone(), colour: curve_colour(n, points.len()), points: own.collect() }
    };
    let panels = vec![(String::new(), points.iter().enumerate().map(curve).collect())];
    draw(
        Lines {
            panels,
            labels: [noun.to_owned(), "share of runs still going".to_owned()],
            is_log: [false; 2],
        },
        [true; 2],
        flags,
    )
}

/// A measure of one run, or of several.
pub fn of_runs(runs: &[StoredRun], name: &str, flags: &PlotFlags) -> Result<Scene> {
    let species = Vec::from_iter(runs[0].species.iter().map(|own| own.name.clone()));
    let (wanted, mut is_log, mut read) = (field_named(name, &species)?, true, Vec::new());
    if name.starts_with("sd_") || matches!(flags.steps, Steps::Listed(_)) || flags.crop.is_some() {
        refuse!(
            "a run's measure is drawn whole and against time; name it plainly, and give --steps only a range"
        );
    }
    let mut bounded = Vec::new();
    for run in runs {
        let found = run
            .measures()
            .and_then(|own| Some((own.plan, own.fields().find(|own| own.0 == wanted.0)?.1)));
        let Some((plan, places)) = found else {
            refuse!(
                "{} has no {}; run with --measure {}",
                run.paths.name,
                wanted.0.name,
                wanted.0.measure()
            )
        };
        let (mut steps, mut values) = (Vec::new(), Vec::new());
        let has_flag = plan.fields().any(|field| Some(field) == wanted.0.flag());
        run.read_measures(store::Series::Measures, |step, row| {
            if flags.steps.range().contains(&step) {
                steps.push(step);
                values.extend_from_slice(&row[places.clone()]);
                bounded.extend((has_flag && row[places.end] > 0.0).then_some(step));
            }
            Ok(())
        })?;
        is_log &= plan.measure_every == Every::Log;
        read.push((steps, values, places.len()));
    }
    let all = Vec::from_iter(runs.iter().zip(&read).map(|(run, (steps, values, width))| {
        let label =
            if runs.len() > 1 { crate::text::printable(&run.paths.name) } else { String::new() };
        Measured {
            label,
            steps,
            means: ArrayView2::from_shape((steps.len(), *width), values).expect("it has that size"),
            errors: None,
            farthest: farthest(&run.metadata.header.settings()),
        }
    }));
    let is_in_time = wanted.0.axes != [Axis::Distance] || flags.across.is_some();
    let noun = crate::cli::study::step_noun(&runs[0]);
    let scene = draw(
        lines(&all, wanted, &species, noun, is_in_time)?,
        [is_log && is_in_time, false],
        flags,
    )?;
    Ok(with_bounds(scene, bounded.into_iter().min(), noun))
}

/// The populations of runs, for axes that `--log` has chosen.
pub fn of_counts(runs: &[(Subject, Series)], flags: &PlotFlags) -> Result<Scene> {
    let panel = |(subject, series): &(Subject, Series)| {
        let curve = |(n, own): (usize, &species::Species)| {
            let point = |(step, counts): &(u64, Vec<u64>)| {
                [*step as f64, subject.density(counts[n]), f64::NAN, f64::NAN]
            };
            Curve {
                label: own.name.clone(),
                colour: own.colour,
                points: series.0.iter().map(point).collect(),
            }
        };
        (subject.title.clone(), subject.stored.species.iter().enumerate().map(curve).collect())
    };
    let labels = [runs[0].0.step_noun, runs[0].0.density_noun()].map(str::to_owned);
    draw(
        Lines { panels: runs.iter().map(panel).collect(), labels, is_log: [false; 2] },
        [false; 2],
        flags,
    )
}
