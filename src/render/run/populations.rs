//! A run's populations against time.

use super::view::{RunView, step_noun};
use crate::error::Result;
use crate::render::drawing::{Area, Axes, PlotAxis, Point, Scale, Scene};

/// The number of bins for a long series, which is more than a figure has pixels across.
const BINS: usize = 2000;

/// The rows of a run's series that are drawn.
pub struct Populations<'a> {
    pub run: &'a RunView,
    /// Each row has a step, and the count of each species.
    pub rows: Vec<(u64, Vec<u64>)>,
}

impl<'a> Populations<'a> {
    /// Reads the view's rows. A long series is thinned by min-max decimation: each bin keeps the rows
    /// in which some species is at its lowest or its highest. The first and the last row always stay.
    pub fn read(run: &'a RunView) -> Result<Self> {
        let (total, mut index) = (run.rows.len(), 0);
        let bin = if total <= 4 * BINS { 1 } else { total.div_ceil(BINS) };
        // For each species in turn, the bin's row with its lowest count and the row with its highest.
        let mut extremes = vec![(0, Vec::new()); 2 * run.stored.species.len()];
        let mut rows = Vec::new();
        run.stored.read_rows(run.rows.clone(), |step, counts| {
            for (slot, (extreme_step, extreme)) in extremes.iter_mut().enumerate() {
                let (species, count) = (slot / 2, counts[slot / 2]);
                let beats = |&best: &u64| if slot % 2 == 0 { count < best } else { count > best };
                if index % bin == 0 || extreme.get(species).is_some_and(beats) {
                    *extreme_step = step;
                    counts.clone_into(extreme);
                }
            }
            index += 1;
            if index == 1 || index == total {
                rows.push((step, counts.to_vec()));
            }
            if index % bin == 0 || index == total {
                rows.extend_from_slice(&extremes);
            }
            Ok(())
        })?;
        rows.sort_unstable();
        rows.dedup();
        Ok(Self { run, rows })
    }

    fn density(&self, count: u64) -> f64 {
        count as f64 / self.run.stored.world.places() as f64
    }

    /// The step and the density of one `species`, in each row.
    pub fn curve(&self, species: usize) -> impl Iterator<Item = Point> {
        self.rows.iter().map(move |(step, counts)| [*step as f64, self.density(counts[species])])
    }

    /// The labels of the x and the y axis.
    pub fn labels(&self) -> [&'static str; 2] {
        let density = match self.run.stored.world {
            world if world.is_graph() => "share of the nodes",
            world if world.has_gaps() => "share of the cells with data",
            _ if self.run.is_lattice() => "share of the cells",
            _ => "share of the bots",
        };
        [step_noun(&self.run.stored), density]
    }

    /// The densities at the top and at the bottom of a frame that holds all the curves.
    pub fn y_ends(&self) -> [f64; 2] {
        let counts = || {
            self.rows
                .iter()
                .flat_map(|(_, counts)| self.run.species.iter().map(|&index| counts[index]))
        };
        let [low, high] =
            [counts().min(), counts().max()].map(|end| self.density(end.unwrap_or(0)));
        let margin = if high > low { 0.05 * (high - low) } else { 0.05 };
        [high + margin, low - margin]
    }

    /// Draws the curves in an `area`, with the densities `y_ends` at its top and its bottom.
    pub fn draw(&self, scene: &mut Scene, area: Area, y_ends: [f64; 2]) -> Axes<'static> {
        let [first, last] =
            [self.rows.first(), self.rows.last()].map(|row| row.map_or(0.0, |row| row.0 as f64));
        let ([time, density], ends) = (self.labels(), [first, last.max(first + 1.0)]);
        let x = PlotAxis { label: time, ends, scale: Scale::Whole };
        let axes =
            Axes { area, x, y: PlotAxis { label: density, ends: y_ends, scale: Scale::Real } };
        for &index in &self.run.species {
            let species = &self.run.stored.species[index];
            let points = Vec::from_iter(self.curve(index).map(|point| axes.place(point)));
            if points.len() <= 30 {
                scene.dots(points.clone(), species.colour, 2.5);
            }
            scene.line(points, species.colour, if self.rows.len() > 2500 { 0.9 } else { 1.5 });
        }
        axes.draw(scene, true);
        axes
    }
}
