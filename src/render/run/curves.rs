//! The charts that one or more runs can share: their populations, measures, spectra and portraits.

use ndarray::Array2;

use super::populations::Populations;
use super::view::{MOST_PANELS, RunView, step_noun};
use crate::analysis::{RunSpectrum, StructureFactor};
use crate::error::{Result, refuse};
use crate::render::drawing::{
    Anchor, Area, BOTTOM, Curve, LEFT, LineChart, RIGHT, Scene, WIDE, fitted_text_size,
};
use crate::render::lines::{self, Line, without_bars};
use crate::render::measures::{self, MeasuredSeries, NamedField};
use crate::render::request::{Panel, Part, PlotRequest};
use crate::render::selection::{Steps, some_rows};
use crate::schema::Series;
use crate::settings::Settings;
use crate::store::StoredRun;
use crate::sweep::Statistic;
use crate::text::printable;

/// The most points of a phase portrait. A longer series is thinned.
const LONGEST_PATH: usize = 100_000;

/// Opens the request's runs, and checks that they can share a figure.
pub fn open(request: &PlotRequest) -> Result<Vec<StoredRun>> {
    let PlotRequest { files, panel, .. } = request;
    let is_of_world = request.part != Part::default() || request.steps.is_list();
    match panel {
        Panel::Measure(name) if is_of_world || name.starts_with("sd_") => refuse!(
            "a run's measure is drawn for the whole world and against time; leave out sd_, `slice` and \
             `crop`, and give `steps` only a range"
        ),
        Panel::StructureFactor if request.part != Part::default() => {
            refuse!("the structure factor is of the whole world; leave out `slice` and `crop`")
        }
        Panel::Spectrum | Panel::Portrait if is_of_world => refuse!(
            "this panel shows the densities of the whole world; leave out `slice` and `crop`, and give `steps` only a range"
        ),
        Panel::Measure(_) => {}
        _ if panel.is_measured() && !request.across.is_empty() => {
            refuse!("this panel has no time axis; leave `across` out")
        }
        _ if panel.is_measured() => {}
        Panel::Sheet | Panel::Curves if !is_of_world => {}
        _ => refuse!("of several runs only the curves are drawn; plot each alone for other panels"),
    }
    if files.len() > MOST_PANELS {
        refuse!("a figure holds {MOST_PANELS} runs, not {}; choose fewer", files.len());
    }
    let runs = files.iter().map(|file| StoredRun::open(file)).collect::<Result<Vec<_>>>()?;
    if let Some(other) = runs.iter().find(|run| run.species != runs[0].species) {
        refuse!("{} has other species than {}; plot it alone", other.paths.name, files[0]);
    }
    Ok(runs)
}

pub fn scene(runs: Vec<StoredRun>, request: &PlotRequest) -> Result<Scene> {
    let species = Vec::from_iter(runs[0].species.iter().map(|species| species.name.clone()));
    if request.panel.is_measured() {
        return measured(&runs, &species, request);
    }
    let view = |run| {
        Ok(RunView {
            species: request.shown(&species)?,
            rows: some_rows(&run, &request.steps)?,
            ..RunView::new(run, Default::default())?
        })
    };
    let runs = runs.into_iter().map(view).collect::<Result<Vec<_>>>()?;
    let all = runs.iter().map(Populations::read).collect::<Result<Vec<_>>>()?;
    if !request.has_scale() {
        return Ok(side_by_side(&all, request.pixels()));
    }
    let panel = |populations: &Populations| {
        let stored = &populations.run.stored;
        let curves = populations.run.species.iter().map(|&index| Curve {
            label: species[index].clone(),
            colour: stored.species[index].colour,
            points: populations.curve(index).map(|[x, y]| [x, y, f64::NAN, f64::NAN]).collect(),
        });
        (printable(&stored.paths.name), curves.collect())
    };
    let (panels, labels) = (all.iter().map(panel).collect(), all[0].labels().map(str::to_owned));
    lines::draw(&LineChart { panels, labels }, [false; 2], request)
}

/// Draws the populations of `all` the runs in rows of two, on one linear scale of density.
fn side_by_side(all: &[Populations], pixels: usize) -> Scene {
    let mut scene = Scene::new(WIDE, pixels);
    all[0].run.add_legend(&mut scene, false);
    let widen = |[top, bottom]: [f64; 2], [high, low]: [f64; 2]| [top.max(high), bottom.min(low)];
    let y_ends = all.iter().map(Populations::y_ends).fold([f64::MIN, f64::MAX], widen);
    for row in all.chunks(2) {
        let (top, width, height) = (scene.height + 28.0, WIDE / 2.0 - LEFT - RIGHT, 250.0);
        for (populations, left) in row.iter().zip([LEFT, LEFT + WIDE / 2.0]) {
            populations.draw(&mut scene, Area { left, top, width, height }, y_ends);
            let name = printable(&populations.run.stored.paths.name);
            let size = fitted_text_size(&name, width);
            scene.sized_text(name, [left + width / 2.0, top - 8.0], Anchor::Middle, size);
        }
        scene.height = top + height + BOTTOM;
    }
    scene
}

/// Draws a panel that [is measured](Panel::is_measured).
fn measured(runs: &[StoredRun], species: &[String], request: &PlotRequest) -> Result<Scene> {
    let name_of =
        |run: &StoredRun| if runs.len() > 1 { printable(&run.paths.name) } else { String::new() };
    let names = Vec::from_iter(runs.iter().map(name_of));
    let (names, steps) = (&Vec::from_iter(names.iter().map(String::as_str)), &request.steps);
    match &request.panel {
        Panel::Measure(name) => measure(runs, names, (species, name), request),
        Panel::Spectrum => {
            let of_run =
                |run| RunSpectrum::of(run, steps.unbroken_range()?, request.spectrum_window);
            let all = runs.iter().map(of_run).collect::<Result<Vec<_>>>()?;
            let points = |nth: usize, index: usize| {
                without_bars(&all[nth].frequencies, &all[nth].by_species[index])
            };
            lines::spectra(names, (species, step_noun(&runs[0])), request, points)
        }
        Panel::StructureFactor => {
            let of_run =
                |run| StructureFactor::of(run, &Steps::or_last(steps).some_snapshots(run)?);
            let all = runs.iter().map(of_run).collect::<Result<Vec<_>>>()?;
            let unit = if runs[0].world.size().is_some() { "cell" } else { "unit of length" };
            let labels =
                [format!("wavenumber k (radians per {unit})"), "structure factor S(k)".to_owned()];
            let points = |nth: usize, index: usize| {
                without_bars(&all[nth].wavenumbers, &all[nth].by_species[index])
            };
            let shown = Line::of_species(species, request.shown(species)?);
            lines::draw(&lines::chart(names, &shown, labels, points), [true; 2], request)
        }
        _ => {
            lines::portrait(names, species, request, |nth, pair| {
                let (run, mut path, mut row) = (&runs[nth], Vec::new(), 0);
                let rows = some_rows(run, steps)?;
                let stride = rows.len().div_ceil(LONGEST_PATH);
                run.read_rows(rows, |_, counts| {
                    path.extend((row % stride == 0).then(|| {
                        pair.map(|index| counts[index] as f64 / run.world.places() as f64)
                    }));
                    row += 1;
                    Ok(())
                })?;
                Ok(path)
            })
        }
    }
}

/// Draws the measure `name` of the `runs`, which have these `names` and `species`.
fn measure(
    runs: &[StoredRun],
    names: &[&str],
    (species, name): (&[String], &str),
    request: &PlotRequest,
) -> Result<Scene> {
    let own = runs[0].measures().map_or(&[][..], |layout| layout.plan.measure.own);
    let is_pooled = Statistic::ALL[1..]
        .iter()
        .map(|statistic| statistic.name())
        .chain(["survivors"])
        .any(|word| name.starts_with(word));
    let wanted @ NamedField { field, .. } = match NamedField::find(name, species, own) {
        Err(_) if is_pooled => {
            refuse!("{} is a single run, and `panel` {name:?} is for sweeps", request.files[0])
        }
        found => found?,
    };
    let mut all = Vec::new();
    for (run, &label) in runs.iter().zip(names) {
        let found = run.measures().and_then(|layout| {
            layout.fields().find(|&(held, _)| held == field).map(|(_, at)| (layout.plan, at))
        });
        let Some((plan, columns)) = found else {
            let (file, measure) = (&run.paths.name, field.measure_name());
            refuse!("{file} has no {}; run with `measure` {measure}", field.name)
        };
        // The flag that marks a lower bound is in the column after its field.
        let has_flag = plan.fields().any(|held| Some(held) == field.flag());
        let (mut steps, mut values, mut bounded_steps) = (Vec::new(), Vec::new(), Vec::new());
        run.read_measures(Series::Measures, |step, row| {
            if request.steps.range().contains(&step) {
                steps.push(step);
                values.extend_from_slice(&row[columns.clone()]);
                bounded_steps.extend((has_flag && row[columns.end] > 0.0).then_some(step));
            }
            Ok(())
        })?;
        all.push(MeasuredSeries {
            label: label.to_owned(),
            values: Array2::from_shape_vec((steps.len(), columns.len()), values).expect("it fits"),
            steps,
            plan,
            errors: None,
            farthest: measures::farthest(Settings(run.metadata.header.settings())),
            first_bounded_step: bounded_steps.into_iter().min(),
        });
    }
    wanted.scene(&all, (species, step_noun(&runs[0])), !request.across.is_empty(), request)
}
