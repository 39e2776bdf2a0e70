//! The populations or a measure of one or more runs, against time.

use ndarray::Array2;

use super::populations::Populations;
use super::view::{MOST_PANELS, RunView, step_noun};
use crate::error::{Result, refuse};
use crate::measure::FieldAxis;
use crate::render::drawing::{
    Anchor, Area, BOTTOM, Curve, LEFT, LineChart, RIGHT, Scene, WIDE, fitted_text_size,
};
use crate::render::measures::{self, MeasuredSeries, NamedField};
use crate::render::request::{Panel, Part, PlotRequest};
use crate::render::selection::some_rows;
use crate::schema::Series;
use crate::settings::Settings;
use crate::store::StoredRun;
use crate::text::printable;

/// Opens the request's runs, and checks that they can share a figure.
pub fn open(request: &PlotRequest) -> Result<Vec<StoredRun>> {
    let PlotRequest { files, panel, .. } = request;
    let is_of_world = request.part != Part::default() || request.steps.is_list();
    match panel {
        Panel::Measure(name) if is_of_world || name.starts_with("sd_") => refuse!(
            "a run's measure is drawn for the whole world and against time; leave out sd_, `slice` and \
             `crop`, and give `steps` only a range"
        ),
        Panel::Measure(_) => {}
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
    if let Panel::Measure(name) = &request.panel {
        return measure(&runs, name, request);
    }
    let view = |run| {
        Ok(RunView {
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
        let curves = stored.species.iter().enumerate().map(|(index, species)| Curve {
            label: species.name.clone(),
            colour: species.colour,
            points: populations.curve(index).map(|[x, y]| [x, y, f64::NAN, f64::NAN]).collect(),
        });
        (printable(&stored.paths.name), curves.collect())
    };
    let (panels, labels) = (all.iter().map(panel).collect(), all[0].labels().map(str::to_owned));
    measures::draw(&LineChart { panels, labels }, [false; 2], request)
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

/// Draws the measure `name` against time, or the correlation against distance.
fn measure(runs: &[StoredRun], name: &str, request: &PlotRequest) -> Result<Scene> {
    let species = Vec::from_iter(runs[0].species.iter().map(|species| species.name.clone()));
    let wanted @ NamedField { field, .. } = NamedField::find(name, &species)?;
    let mut all = Vec::new();
    for run in runs {
        let found = run.measures().and_then(|layout| {
            layout.fields().find(|&(held, _)| held == field).map(|(_, at)| (layout.plan, at))
        });
        let Some((plan, columns)) = found else {
            let (file, measure) = (&run.paths.name, field.measure().name);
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
            label: if runs.len() > 1 { printable(&run.paths.name) } else { String::new() },
            values: Array2::from_shape_vec((steps.len(), columns.len()), values).expect("it fits"),
            steps,
            cadence: plan.measure_every,
            errors: None,
            farthest: measures::farthest(Settings(run.metadata.header.settings())),
            first_bounded_step: bounded_steps.into_iter().min(),
        });
    }
    let is_against_time = field.axes != [FieldAxis::Distance] || !request.across.is_empty();
    wanted.scene(&all, &species, step_noun(&runs[0]), is_against_time, request)
}
