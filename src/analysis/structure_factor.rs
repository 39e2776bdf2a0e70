//! The structure factor of each species, as a mean over rings of wavenumbers and over snapshots:
//!
//! ```text
//! S(k) = |Σ_x w(x) (n(x) - ρ) exp(-i k x)|² / Σ_x w(x)²
//! ```
//!
//! n(x) is 1 where the site has the species, and ρ is the mean of n. The weight w is 0 where there is no
//! data, 1 on a whole torus, and otherwise a Hann window. A random mix has S = ρ (1 - ρ) at every k.

use std::f64::consts::TAU;

use ndarray::{Array3, Zip};
use rustfft::num_complex::Complex32;

use super::fourier::{self, Ring};
use super::snapshot::{Adjacency, middle_of};
use crate::error::{Result, refuse};
use crate::geometry::{Boundary, Neighbours};
use crate::store::StoredRun;
use crate::world::{NO_DATA, World};

/// Of a larger lattice, the middle is taken. A cell needs 30 bytes.
const MOST_CELLS: usize = 1 << 24;

/// Bots are counted in cells that are half their mean spacing wide, but at most this many to a side.
const MOST_BINS: f64 = 2048.0;

pub struct StructureFactor {
    /// The mean wavenumber of each ring, in radians per cell, or per unit of length for bots.
    pub wavenumbers: Vec<f64>,
    /// The number of Fourier modes in each ring.
    pub modes: Vec<f64>,
    pub by_species: Vec<Vec<f64>>,
}

/// A snapshot on a grid, with the axes z, y and x.
struct Sample {
    /// The number of the individuals of a species in each cell, given the species' index.
    counts: Box<dyn Fn(usize) -> Array3<f32>>,
    /// 1 for a site, and 0 for a cell with no data.
    sites: Array3<f32>,
    sides: [f64; 3],
    is_whole: bool,
    /// The number of bots for each cell, by which their power is divided too. It is 1 for a lattice.
    per_cell: f64,
}

impl Sample {
    fn of(stored: &StoredRun, snapshot: usize) -> Result<Self> {
        let (extent, count) = match stored.world {
            World::Bots { extent, count } => (extent, count as f64),
            World::Lattice { is_graph: true, .. } => {
                refuse!(
                    "{} is on a graph, which has no wavenumbers; use its cluster_sizes",
                    stored.paths.name
                )
            }
            World::Lattice { size, .. } => {
                let part = middle_of(size, MOST_CELLS);
                let shape = [part.size.depth, part.size.height, part.size.width];
                let cells = Array3::from_shape_vec(shape, stored.read_region(snapshot, part)?);
                let cells = cells.expect("each cell has a state");
                return Ok(Self {
                    sites: cells.mapv(|state| f32::from(state != NO_DATA)),
                    counts: Box::new(move |index| {
                        cells.mapv(|state| f32::from(usize::from(state) == index + 1))
                    }),
                    sides: shape.map(|side| side as f64),
                    is_whole: part.size == size,
                    per_cell: 1.0,
                });
            }
        };
        let sides = [extent.height, extent.width];
        let unit =
            ((sides[0] * sides[1] / count).sqrt() / 2.0).max(sides[0].max(sides[1]) / MOST_BINS);
        let bins = sides.map(|side| ((side / unit).round() as usize).max(1));
        let sites = Array3::from_elem((1, bins[0], bins[1]), 1.0);
        let mut counts = vec![Array3::zeros(sites.dim()); stored.species.len()];
        stored.read_bots(snapshot, |bot| {
            let bin = |axis: usize| {
                ((bot.position[1 - axis] / sides[axis] * bins[axis] as f64) as usize)
                    .min(bins[axis] - 1)
            };
            counts[usize::from(bot.species) - 1][[0, bin(0), bin(1)]] += 1.0;
            Ok(())
        })?;
        Ok(Self {
            counts: Box::new(move |index| counts[index].clone()),
            sides: [unit.min(sides[0]), sides[0], sides[1]],
            is_whole: true,
            per_cell: count / sites.len() as f64,
            sites,
        })
    }

    /// The rings of the species with this `index`, whose power is normalised.
    fn rings(&self, index: usize, is_torus: bool, is_triangular: bool) -> Vec<Ring> {
        let total = |field: &Array3<f32>| field.iter().copied().map(f64::from).sum::<f64>();
        let counts = (self.counts)(index);
        let mean = (total(&counts) / total(&self.sites)) as f32;
        let [deep, down, across] =
            [0, 1, 2].map(|axis| fourier::taper(counts.shape()[axis], is_torus && self.is_whole));
        let mut squares = 0.0;
        let field = Zip::indexed(&counts).and(&self.sites).map_collect(|(z, y, x), count, site| {
            let weight = site * deep[z] * down[y] * across[x];
            squares += f64::from(weight).powi(2);
            Complex32::from(weight * (count - mean))
        });
        let mut power = Array3::zeros(field.dim());
        fourier::add_power(field.as_standard_layout().into_owned(), &mut power);
        let mut rings = fourier::rings(&power, self.sides, is_triangular);
        // Beyond two cells for a wave, only the diagonal directions are left.
        rings.truncate(rings.len().div_ceil(2));
        rings.iter_mut().for_each(|ring| ring.power /= squares * self.per_cell);
        rings.retain(|ring| ring.modes > 0.0);
        rings
    }
}

impl StructureFactor {
    /// The mean over some `snapshots`, of which there must be at least one.
    pub fn of(stored: &StoredRun, snapshots: &[usize]) -> Result<Self> {
        let Adjacency { boundary, neighbours, .. } = Adjacency::of(stored);
        let is_flat = stored.world.size().is_some_and(|size| !size.is_cubic());
        let (is_torus, is_triangular) =
            (boundary == Boundary::Periodic, is_flat && neighbours == Neighbours::Six);
        let mut factor = Self {
            wavenumbers: Vec::new(),
            modes: Vec::new(),
            by_species: vec![Vec::new(); stored.species.len()],
        };
        for &snapshot in snapshots {
            let sample = Sample::of(stored, snapshot)?;
            let longest = sample.sides.into_iter().fold(0.0, f64::max);
            for (index, means) in factor.by_species.iter_mut().enumerate() {
                let rings = sample.rings(index, is_torus, is_triangular);
                factor.wavenumbers =
                    rings.iter().map(|ring| TAU * ring.waves / ring.modes / longest).collect();
                factor.modes = rings.iter().map(|ring| ring.modes).collect();
                means.resize(rings.len(), 0.0);
                for (mean, ring) in means.iter_mut().zip(rings) {
                    *mean += ring.power / ring.modes / snapshots.len() as f64;
                }
            }
        }
        Ok(factor)
    }
}
