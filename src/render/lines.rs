//! Charts that have the same lines for each of several runs or points, and the charts of this kind that
//! belong to no measured step: spectra and phase portraits.

use super::drawing::{Colour, Curve, CurvePoint, LineChart, Scene};
use super::request::PlotRequest;
use crate::error::{Error, Result, refuse};
use crate::text;
use crate::world::species;

/// One of the lines that each run or point has, such as that of a species.
pub struct Line {
    pub label: String,
    pub colour: Colour,
    /// Which line it is, to whoever gives its points.
    pub index: usize,
}

impl Line {
    /// A line for each of the `species` with these `indices`.
    pub fn of_species(species: &[String], indices: Vec<usize>) -> Vec<Self> {
        let line = |index: usize| Self {
            label: species[index].clone(),
            colour: species::colour(index),
            index,
        };
        indices.into_iter().map(line).collect()
    }
}

/// The chart of the runs or points with these `names`. `points` takes the index of a name and that of a line.
///
/// If there is one line, all share a panel, and the y label names the line. Otherwise each has a panel.
pub fn chart(
    names: &[&str],
    lines: &[Line],
    mut labels: [String; 2],
    points: impl Fn(usize, usize) -> Vec<CurvePoint>,
) -> LineChart {
    let each = names.iter().map(|&name| name.to_owned()).enumerate();
    let panels = if let [Line { label, index, .. }] = lines {
        labels[1] += &if label.is_empty() { String::new() } else { format!(", {label}") };
        vec![(
            String::new(),
            Curve::in_turn(each.map(|(nth, name)| (name, points(nth, *index))).collect()),
        )]
    } else {
        let curve = |nth, line: &Line| Curve {
            label: line.label.clone(),
            colour: line.colour,
            points: points(nth, line.index),
        };
        each.map(|(nth, name)| (name, lines.iter().map(|line| curve(nth, line)).collect()))
            .collect()
    };
    LineChart { panels, labels }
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

/// The points of a curve that has no error bars.
pub fn without_bars(x: &[f64], y: &[f64]) -> Vec<CurvePoint> {
    x.iter().zip(y).map(|(&x, &y)| [x, y, f64::NAN, f64::NAN]).collect()
}

/// The power spectra of the runs or points with these `names`. `points` takes the index of a name and that
/// of one of the `species`.
pub fn spectra(
    names: &[&str],
    (species, step_noun): (&[String], &str),
    request: &PlotRequest,
    points: impl Fn(usize, usize) -> Vec<CurvePoint>,
) -> Result<Scene> {
    let lines = Line::of_species(species, request.shown(species)?);
    let labels =
        [format!("frequency (cycles per {step_noun})"), "power spectrum of the density".to_owned()];
    let mut scene = draw(&chart(names, &lines, labels, &points), [true; 2], request)?;
    if names.len() == 1 {
        let curve = points(0, lines[0].index);
        let highest = (1..curve.len()).max_by(|&a, &b| curve[a][1].total_cmp(&curve[b][1]));
        // Removing each segment's mean lowers the lowest frequency, which would feign a peak at the next.
        scene.note(&match highest.filter(|&cycles| cycles > 2).map(|cycles| curve[cycles][0]) {
            Some(frequency) => {
                let [frequency, period] = [frequency, 1.0 / frequency].map(|number| text::significant(number, 3));
                format!("For {}, the highest point is at {frequency}: a period of {period} {step_noun}s.", lines[0].label)
            }
            None => "No peak is resolved. A slow one needs a longer spectrum window.".to_owned(),
        });
    }
    Ok(scene)
}

/// The phase portrait of the runs or points with these `names`. `path` takes the index of a name and those
/// of two of the `species`, and gives their densities in the course of time.
pub fn portrait(
    names: &[&str],
    species: &[String],
    request: &PlotRequest,
    path: impl Fn(usize, [usize; 2]) -> Result<Vec<[f64; 2]>>,
) -> Result<Scene> {
    let pair = match request.shown(species)?[..] {
        [first, second] => [first, second],
        [first, second, ..] if request.species.is_empty() => [first, second],
        _ if species.len() == 1 => refuse!(
            "{} has one species, and a portrait needs two; use `panel` density",
            request.files[0]
        ),
        _ => refuse!("a portrait is of two species; give `species` two names"),
    };
    let curve = |(nth, name): (usize, &&str)| {
        Ok((
            name.to_string(),
            path(nth, pair)?.into_iter().map(|[x, y]| [x, y, f64::NAN, f64::NAN]).collect(),
        ))
    };
    let curves = Curve::in_turn(names.iter().enumerate().map(curve).collect::<Result<_>>()?);
    let labels = pair.map(|index| format!("density of {}", species[index]));
    draw(&LineChart { panels: vec![(String::new(), curves)], labels }, [false; 2], request)
}
