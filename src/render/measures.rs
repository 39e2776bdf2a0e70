//! Charts of a measure against time or distance, for single runs and for the points of sweeps.

use ndarray::Array2;

use super::drawing::{Colour, Curve, CurvePoint, LineChart, Scene, curve_colour};
use super::request::{Panel, PlotRequest};
use crate::error::{Error, Result, refuse};
use crate::geometry::{Boundary, Geometry, Lattice};
use crate::measure::{Every, Field, FieldAxis};
use crate::settings::{EcologyParameters, Settings, nearest};
use crate::statistics::student_interval;
use crate::world::species;

/// The most points on a curve, which is more than a figure has pixels across.
const MOST_POINTS: usize = 4000;

/// The field of a measure that a panel's name asks for.
#[derive(Clone, Copy)]
pub struct NamedField {
    pub field: &'static Field,
    /// The index of the one species that the name singles out, if it does.
    pub species: Option<usize>,
}

/// One field of one run, or of one point of a sweep.
pub struct MeasuredSeries {
    pub label: String,
    pub steps: Vec<u64>,
    /// How often the field was measured.
    pub cadence: Every,
    /// The field's values, with a row for each step. A sweep has means over its runs.
    pub values: Array2<f64>,
    /// For a sweep, the standard errors of the values, and the number of samples that they rest on.
    pub errors: Option<(Array2<f64>, u64)>,
    /// The greatest distance that is drawn.
    pub farthest: usize,
    /// The first step whose value rests on a lower bound, if there is such a step.
    pub first_bounded_step: Option<u64>,
}

/// The greatest distance at which to draw the correlation of a run with these `settings`.
/// On a torus, C(r) repeats itself beyond half of the shorter side, or of a row if rows are rings.
pub fn farthest(mut settings: Settings) -> usize {
    // Every lattice model has these keys, and the war game pairs cells as the ecology does by default.
    settings.retain(|key, _| ["size", "boundary", "neighbours"].contains(&key));
    match settings.fill() {
        Ok(EcologyParameters {
            size, boundary: boundary @ Boundary::Periodic, neighbours, ..
        }) if settings.has("size") => {
            let geometry = Geometry::new(Lattice { size, boundary }, neighbours);
            geometry.axes().map(|axis| geometry.side(axis) / 2).min().unwrap_or(0)
        }
        _ => usize::MAX,
    }
}

impl MeasuredSeries {
    fn point(&self, x: f64, index: [usize; 2]) -> CurvePoint {
        let value = self.values[index];
        let Some((errors, samples)) = &self.errors else { return [x, value, f64::NAN, f64::NAN] };
        let [low, high] = student_interval(value, errors[index], *samples);
        [x, value, low, high]
    }

    /// One `column` of the values against time.
    fn against_time(&self, column: usize) -> Vec<CurvePoint> {
        let rows = (0..self.steps.len()).step_by(self.steps.len().div_ceil(MOST_POINTS).max(1));
        rows.map(|row| self.point(self.steps[row] as f64, [row, column])).collect()
    }

    /// The values against distance, at the last step that has any.
    fn against_distance(&self) -> Vec<CurvePoint> {
        let has_value = |&row: &usize| self.values.row(row).iter().any(|value| !value.is_nan());
        let Some(row) = (0..self.steps.len()).rfind(has_value) else { return Vec::new() };
        let distances = 1..=self.values.ncols().min(self.farthest.max(1));
        distances.map(|distance| self.point(distance as f64, [row, distance - 1])).collect()
    }
}

impl NamedField {
    /// Looks up a `name` such as `unlike` or `mean_density_rock`, in a world with these `species`.
    /// An exact match wins over one that differs in letter case, or in hyphens and underscores.
    pub fn find(name: &str, species: &[String]) -> Result<Self> {
        let bare = name.strip_prefix("mean_").or(name.strip_prefix("sd_")).unwrap_or(name);
        let whole = |field: &'static Field| (field.name.to_owned(), Self { field, species: None });
        let mut known = Vec::from_iter(Field::all().map(whole));
        for field in Field::all().filter(|field| field.axes == [FieldAxis::Species]) {
            let choices = (0..).map(|index| Self { field, species: Some(index) });
            known.extend(field.scalar_names(species).into_iter().zip(choices));
        }
        let loosely = |name: &str| name.replace('-', "_").to_ascii_lowercase();
        let exact = known.iter().find(|(name, _)| name == bare);
        let found = exact.or_else(|| known.iter().find(|(name, _)| loosely(name) == loosely(bare)));
        let Some(&(_, found)) = found else {
            let names = known.iter().map(|(name, _)| &**name);
            let nearest = nearest(bare, names.chain(Panel::NAMED.map(|(name, _)| name)));
            refuse!(
                "there is no `panel` {name:?}, and the nearest is {nearest}; see the help of plot"
            )
        };
        Ok(found)
    }

    /// The chart of this field for `all` the runs or points.
    ///
    /// A field with one value has one panel, with a curve for each run or point. A field with many
    /// has a panel for each run or point, with a curve for each species, distance or kind of pair.
    pub fn scene(
        self,
        all: &[MeasuredSeries],
        species: &[String],
        step_noun: &str,
        is_against_time: bool,
        request: &PlotRequest,
    ) -> Result<Scene> {
        let one_panel = |points: &dyn Fn(&MeasuredSeries) -> Vec<CurvePoint>| {
            let curves = all.iter().map(|series| (series.label.clone(), points(series)));
            vec![(String::new(), Curve::in_turn(curves.collect()))]
        };
        // Each curve is given by its label and its column.
        let panel_each = |curves: Vec<(String, usize)>, colour: fn(usize, usize) -> Colour| {
            let panel = |series: &MeasuredSeries| {
                let held = (0..).zip(&curves).filter(|(_, curve)| curve.1 < series.values.ncols());
                let held = held.map(|(index, (label, column))| Curve {
                    label: label.clone(),
                    colour: colour(index, curves.len()),
                    points: series.against_time(*column),
                });
                (series.label.clone(), held.collect())
            };
            all.iter().map(panel).collect()
        };
        let (field, by_hue) = (self.field, |index, _| species::colour(index));
        let mut labels = [step_noun, field.label].map(str::to_owned);
        let mut panels = match (field.axes, self.species.or((species.len() == 1).then_some(0))) {
            ([], _) => one_panel(&|series| series.against_time(0)),
            ([FieldAxis::Species], Some(chosen)) => {
                labels[1] += &format!(", {}", species[chosen]);
                one_panel(&|series| series.against_time(chosen))
            }
            ([FieldAxis::Species], None) => {
                panel_each(species.iter().cloned().zip(0..).collect(), by_hue)
            }
            ([FieldAxis::Distance], _) if !is_against_time => {
                labels = ["distance r (cells)".to_owned(), format!("{} at the end", field.label)];
                one_panel(&|series| series.against_distance())
            }
            ([FieldAxis::Distance], _) => {
                let powers = (0..).map(|power| 1 << power);
                let distances = powers.take_while(|&distance| distance <= all[0].values.ncols());
                panel_each(distances.map(|r| (format!("r={r}"), r - 1)).collect(), curve_colour)
            }
            _ if species.len() > 3 => {
                refuse!("over 3 species make too many kinds of pair to draw; read them in Python")
            }
            _ => {
                let names = [&["empty".to_owned()], species].concat();
                let pairs = (0..names.len()).flat_map(|a| (a..names.len()).map(move |b| (a, b)));
                let curve = |(a, b)| (format!("{}, {}", names[a], names[b]), a * names.len() + b);
                // Shades from dark to light would suggest an order, and pairs have none.
                panel_each(pairs.map(curve).collect(), by_hue)
            }
        };
        // The bars of a share end at 0 and 1.
        let curves = panels.iter_mut().flat_map(|(_, curves)| curves).filter(|_| field.is_share);
        for [_, _, low, high] in curves.flat_map(|curve| &mut curve.points) {
            (*low, *high) = (low.clamp(0.0, 1.0), high.clamp(0.0, 1.0));
        }
        let is_log = is_against_time && all.iter().all(|series| series.cadence == Every::Log);
        let mut scene = draw(&LineChart { panels, labels }, [is_log, false], request)?;
        if let Some(step) = all.iter().filter_map(|series| series.first_bounded_step).min() {
            let note = "Lengths that are longer than the world can show count as a lower bound.";
            scene.note(&format!("{note} The first is at {step_noun} {step}."));
        }
        Ok(scene)
    }
}

/// Draws a `chart`. An axis whose scale the request leaves open is logarithmic if `default_log` says so.
pub fn draw(chart: &LineChart, default_log: [bool; 2], request: &PlotRequest) -> Result<Scene> {
    let is_log = [0, 1].map(|axis| request.log[axis].unwrap_or(default_log[axis]));
    let cause = match is_log.contains(&true) {
        true => "no value that log axes can show; try `log` none",
        false => "no value to show; use another `panel`",
    };
    let scene = chart.scene(is_log, request.pixels());
    scene.ok_or_else(|| Error::input(format!("{} has {cause}", request.files[0])))
}
