//! Charts of a measure against time, distance or size, for single runs and for the points of sweeps.

use ndarray::Array2;

use super::drawing::{CurvePoint, Scene, curve_colour};
use super::lines::{self, Line};
use super::request::{Panel, PlotRequest};
use crate::error::{Result, refuse};
use crate::geometry::{Boundary, Geometry, Lattice};
use crate::measure::FieldAxis::{Distance, NeighbourState, Size, Species, State};
use crate::measure::{Every, Field, MeasurePlan};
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
    pub plan: MeasurePlan,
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
        // The points of a sweep may be measured at different steps, and then have no value at the others'.
        let rows = rows.filter(|&row| !self.values[[row, column]].is_nan());
        rows.map(|row| self.point(self.steps[row] as f64, [row, column])).collect()
    }

    /// The values from a `column` on against the `xs`, at the last step that has any.
    fn at_the_end(&self, column: usize, xs: impl Iterator<Item = usize>) -> Vec<CurvePoint> {
        let has_value = |&row: &usize| self.values.row(row).iter().any(|value| !value.is_nan());
        let Some(row) = (0..self.steps.len()).rfind(has_value) else { return Vec::new() };
        xs.zip(column..).map(|(x, column)| self.point(x as f64, [row, column])).collect()
    }

    /// The points of the line of a `field` that has this `index` among the field's species, pairs or distances.
    fn line(&self, field: &Field, index: usize, is_against_time: bool) -> Vec<CurvePoint> {
        let (distances, nearest) = (self.plan.distances(), *self.plan.distances().start());
        let drawn = distances.clone().filter(|&distance| distance <= self.farthest.max(1));
        match (field.axes, is_against_time) {
            ([Distance], true) if distances.contains(&index) => self.against_time(index - nearest),
            ([Distance], true) => Vec::new(),
            ([.., Distance], true) => self.against_time(index * distances.count() + 1),
            ([.., Distance], false) => self.at_the_end(index * distances.count(), drawn),
            ([.., Size], _) => {
                let bins = crate::measure::SIZE_BINS;
                let mut points = self.at_the_end(index * bins, (0..bins).map(|bin| 1 << bin));
                points.truncate(
                    points.iter().rposition(|point| point[1] > 0.0).map_or(0, |last| last + 1),
                );
                points
            }
            _ => self.against_time(index),
        }
    }
}

/// A line for each pair of the states that are shown. Only `has_empty` pairs show the empty state unasked.
fn pair_lines(species: &[String], has_empty: bool, request: &PlotRequest) -> Result<Vec<Line>> {
    let names = [&["empty".to_owned()], species].concat();
    let mut shown = request.shown(&names)?;
    shown.retain(|&state| state > 0 || has_empty || !request.species.is_empty());
    if shown.len() > 4 {
        refuse!(
            "over 3 species make too many kinds of pair to draw; choose some with `species`, or read them in Python"
        );
    }
    let pairs =
        shown.iter().enumerate().flat_map(|(nth, &a)| shown[nth..].iter().map(move |&b| (a, b)));
    // Shades from dark to light would suggest an order, and pairs have none.
    let line = |(nth, (a, b)): (usize, (usize, usize))| Line {
        label: format!("{}, {}", names[a], names[b]),
        colour: species::colour(nth),
        index: a * names.len() + b,
    };
    Ok(pairs.enumerate().map(line).collect())
}

impl NamedField {
    /// Looks up a `name` such as `unlike` or `mean_density_rock`, in a world with these `species` and a user's `own` measures.
    /// An exact match wins over one that differs in letter case, or in hyphens and underscores.
    pub fn find(name: &str, species: &[String], own: &'static [Field]) -> Result<Self> {
        let bare = name.strip_prefix("mean_").or(name.strip_prefix("sd_")).unwrap_or(name);
        let whole = |field: &'static Field| (field.name.to_owned(), Self { field, species: None });
        let mut known = Vec::from_iter(Field::all().chain(own).map(whole));
        for field in Field::all().filter(|field| field.axes == [Species]) {
            let choices = (0..).map(|index| Self { field, species: Some(index) });
            known.extend(field.scalar_names(species).into_iter().zip(choices));
        }
        let loosely = |name: &str| name.replace('-', "_").to_ascii_lowercase();
        let exact = known.iter().find(|(name, _)| name == bare);
        let found = exact.or_else(|| known.iter().find(|(name, _)| loosely(name) == loosely(bare)));
        let Some(&(_, found)) = found else {
            let prefixes = ["", "mean_", "sd_", "binder_", "moment_ratio_", "susceptibility_"];
            let names = Vec::from_iter(
                known.iter().flat_map(|(name, _)| prefixes.map(|prefix| format!("{prefix}{name}"))),
            );
            let nearest = nearest(
                name,
                names.iter().map(String::as_str).chain(Panel::NAMED.map(|(name, _)| name)),
            );
            refuse!(
                "there is no `panel` {name:?}, and the nearest is {nearest}; see the help of plot"
            )
        };
        Ok(found)
    }

    /// Whether the field is drawn against distance or size, unless the user asks for time.
    pub fn has_own_axis(self) -> bool {
        matches!(self.field.axes, [.., Distance | Size])
    }

    /// The indices of the species to draw, among these `names`.
    pub fn shown(self, names: &[String], request: &PlotRequest) -> Result<Vec<usize>> {
        self.species.map_or_else(|| request.shown(names), |chosen| Ok(vec![chosen]))
    }

    /// The chart of this field for `all` the runs or points, with a line for each species, distance or
    /// kind of pair.
    pub fn scene(
        self,
        all: &[MeasuredSeries],
        (species, step_noun): (&[String], &str),
        wants_time: bool,
        request: &PlotRequest,
    ) -> Result<Scene> {
        let (field, is_against_time) = (self.field, wants_time || !self.has_own_axis());
        let lines = match field.axes {
            [.., Size] if wants_time => {
                refuse!("the sizes are drawn at the end; against time, use `panel` clusters")
            }
            [Species, ..] => Line::of_species(species, self.shown(species, request)?),
            [State, NeighbourState, further @ ..] => {
                pair_lines(species, further.is_empty(), request)?
            }
            [Distance] if wants_time => {
                request.refuse_species()?;
                let count = all[0].plan.range().ilog2() as usize + 1;
                let line = |power| Line {
                    label: format!("r={}", 1 << power),
                    colour: curve_colour(power, count),
                    index: 1 << power,
                };
                (0..count).map(line).collect()
            }
            _ => request
                .refuse_species()
                .map(|()| vec![Line { label: String::new(), colour: [0; 3], index: 0 }])?,
        };
        let labels = match field.axes {
            [_, _, Distance] if wants_time => {
                [step_noun.to_owned(), format!("{} at r=1", field.label)]
            }
            _ if is_against_time => [step_noun, field.label].map(str::to_owned),
            [.., Size] => [
                "cluster size (the bin from s to 2s - 1)".to_owned(),
                format!("{} at the end", field.label),
            ],
            _ => ["distance r (cells)".to_owned(), format!("{} at the end", field.label)],
        };
        let names = Vec::from_iter(all.iter().map(|series| &*series.label));
        let mut chart = lines::chart(&names, &lines, labels, |nth, index| {
            all[nth].line(field, index, is_against_time)
        });
        // The bars of a share end at 0 and 1.
        let curves =
            chart.panels.iter_mut().flat_map(|(_, curves)| curves).filter(|_| field.is_share);
        for [_, _, low, high] in curves.flat_map(|curve| &mut curve.points) {
            (*low, *high) = (low.clamp(0.0, 1.0), high.clamp(0.0, 1.0));
        }
        let is_log =
            is_against_time && all.iter().all(|series| series.plan.measure_every == Every::Log);
        let is_of_sizes = field.axes.contains(&Size);
        let mut scene = lines::draw(&chart, [is_log || is_of_sizes, is_of_sizes], request)?;
        if let Some(step) = all.iter().filter_map(|series| series.first_bounded_step).min() {
            let note = "Lengths that are longer than the world can show count as a lower bound.";
            scene.note(&format!("{note} The first is at {step_noun} {step}."));
        }
        Ok(scene)
    }
}
