//! Spatial statistics of one snapshot, in a single pass and in bounded memory.

use ndarray::{Array2, ArrayView2};

use super::pattern::{Correlations, Pattern};
use super::{Estimate, gathering, wavelength};
use crate::error::Result;
use crate::geometry::{Boundary, Extent, Geometry, Lattice, Rectangle, Region, Size};
use crate::measure::{Length, NeighbourCounter, TOO_FINE};
use crate::store::StoredRun;
use crate::world::World;

/// A lattice of up to so many cells is held whole, in 16 to 32 MB. A larger one is sampled.
const MOST_CELLS: usize = 1 << 26;
/// The longest side of a sample.
const SIDE: usize = 1024;
/// About how many bots enter the nearest-neighbour search.
const MOST_BOTS: f64 = 1e5;

pub struct SnapshotStats {
    pub step: u64,
    pub unlike: Estimate,
    pub correlation_length: Result<Length, &'static str>,
    pub wavelength: Estimate,
    /// For bots.
    pub gathering: Option<Estimate>,
    /// For a lattice: C(r), from r = 1.
    pub correlation: Vec<Estimate>,
}

impl SnapshotStats {
    pub fn of(stored: &StoredRun, snapshot: usize, range: usize) -> Result<Self> {
        let settings = stored.metadata.header.settings();
        let is_torus = settings.get("boundary") == Some(&"periodic".into());
        match stored.world {
            World::Lattice { size, .. } => {
                let boundary = if is_torus { Boundary::Periodic } else { Boundary::Walls };
                let has_columns = settings.get("neighbours") != Some(&2.into());
                let bonds = Geometry {
                    lattice: Lattice { size, boundary },
                    neighbours: if has_columns {
                        crate::geometry::Neighbours::Four
                    } else {
                        crate::geometry::Neighbours::Two
                    },
                };
                of_lattice(stored, snapshot, bonds, range)
            }
            World::Bots { extent, count } => of_bots(stored, snapshot, extent, count, is_torus),
        }
    }
}

/// The correlation length of a sample whose cells lie a `unit` apart.
fn length_of(
    cells: ArrayView2<u8>,
    unit: f64,
    has_columns: bool,
    stored: &StoredRun,
) -> Result<Length, &'static str> {
    let length =
        Pattern::of_sample(cells, has_columns, stored.species.len()).correlations(1).length;
    length.map(|length| Length { cells: length.cells * unit, ..length })
}

/// Every `stride`-th cell of a region, in both directions.
struct Sample {
    region: Region,
    stride: usize,
    cells: Array2<u8>,
}

impl Sample {
    /// An empty sample of the middle of a lattice.
    fn new(size: Size, stride: usize) -> Self {
        let part = Size::new(size.width.min(SIDE * stride), size.height.min(SIDE * stride));
        let (x, y) = ((size.width - part.width) / 2, (size.height - part.height) / 2);
        let cells = Array2::zeros((part.height.div_ceil(stride), part.width.div_ceil(stride)));
        Self { region: Region { x, y, size: part }, stride, cells }
    }

    fn take_from(&mut self, part: Region, cells: ArrayView2<u8>) {
        let (Region { x, y, .. }, stride) = (self.region, self.stride);
        let among = |origin: usize, from: usize, to: usize, most: usize| {
            let index = |cell: usize| cell.saturating_sub(origin).div_ceil(stride).min(most);
            index(from)..index(to)
        };
        for row in among(y, part.y, part.bottom(), self.cells.nrows()) {
            for column in among(x, part.x, part.right(), self.cells.ncols()) {
                self.cells[[row, column]] =
                    cells[[y + row * stride - part.y, x + column * stride - part.x]];
            }
        }
    }
}

/// The wavelength comes from the finest of several samples that is many times as wide as the
/// correlation length. So does that length, on a lattice that is too large to hold.
fn of_lattice(
    stored: &StoredRun,
    snapshot: usize,
    bonds: Geometry,
    range: usize,
) -> Result<SnapshotStats> {
    let has_columns = bonds.has_columns();
    let (Geometry { lattice: Lattice { size, boundary }, .. }, species) =
        (bonds, stored.species.len());
    let widest = size.width.max(size.height).div_ceil(SIDE);
    let strides =
        std::iter::successors(Some(1), |&stride| (stride < widest).then(|| widest.min(8 * stride)));
    let mut samples = Vec::from_iter(strides.map(|stride| Sample::new(size, stride)));
    // A row takes whole words, however narrow it is.
    let fits = size.width.max(SIDE) * size.height <= MOST_CELLS;
    let whole = fits.then(|| Pattern::of_snapshot(stored, snapshot, bonds)).transpose()?;
    let mut neighbours = NeighbourCounter::new(bonds);
    stored.read_cells(snapshot, Region::whole(size), |part, cells| {
        samples.iter_mut().for_each(|sample| sample.take_from(part, cells));
        neighbours.add(part, cells);
    })?;

    let middle = || Pattern::of_sample(samples[0].cells.view(), has_columns, species);
    let Correlations { by_distance, mut length } = whole.unwrap_or_else(middle).correlations(range);
    let mut chosen = &samples[0];
    for coarser in &samples[1..] {
        let is_resolved = |length: Length| {
            !length.is_lower_bound && length.cells < (SIDE * chosen.stride / 40) as f64
        };
        if length.is_ok_and(is_resolved) || length == Err(TOO_FINE) {
            break;
        }
        chosen = coarser;
        if !fits {
            length = length_of(chosen.cells.view(), chosen.stride as f64, has_columns, stored);
        }
    }
    let Sample { stride, cells, .. } = chosen;
    let wraps = boundary == Boundary::Periodic
        && *stride == widest
        && [size.width, size.height].iter().all(|side| side % stride == 0);
    let wavelength = match has_columns || size.height == 1 {
        true => wavelength::dominant(cells.view(), wraps).map(|cells| cells * *stride as f64),
        false => Err("a wavelength is measured only on a single ring"),
    };
    Ok(SnapshotStats {
        step: stored.snapshot_steps[snapshot],
        unlike: neighbours.pairs.share(),
        correlation_length: length,
        wavelength,
        gathering: None,
        correlation: by_distance,
    })
}

/// To measure lengths, bots are binned on a lattice whose cells are half their mean spacing.
fn of_bots(
    stored: &StoredRun,
    snapshot: usize,
    extent: Extent,
    count: usize,
    is_torus: bool,
) -> Result<SnapshotStats> {
    let spacing = (extent.width * extent.height / count as f64).sqrt();
    let unit = (spacing / 2.0).max(extent.width.max(extent.height) / SIDE as f64);
    let [rows, columns] =
        [extent.height, extent.width].map(|side| ((side / unit).ceil() as usize).max(1));
    let share = (MOST_BOTS / count as f64).sqrt().min(1.0);
    let [x, y] = [extent.width, extent.height].map(|side| side * (1.0 - share) / 2.0);
    let [width, height] = [extent.width, extent.height].map(|side| side * share);
    let middle = Rectangle { x, y, extent: Extent { width, height } };

    // A cell shows one of its bots at random, since ids are correlated with species.
    let (mut cells, mut priorities) =
        (Array2::zeros((rows, columns)), Array2::zeros((rows, columns)));
    let mut in_middle = Vec::new();
    stored.read_bots(snapshot, |bot| {
        let cell = [
            ((bot.position[1] / unit) as usize).min(rows - 1),
            ((bot.position[0] / unit) as usize).min(columns - 1),
        ];
        let priority =
            xxhash_rust::xxh3::xxh3_64(bot.position.map(f64::to_le_bytes).as_flattened());
        if priority >= priorities[cell] {
            (cells[cell], priorities[cell]) = (bot.species, priority);
        }
        if middle.contains(bot.position) && in_middle.len() < 10 * MOST_BOTS as usize {
            in_middle.push(bot);
        }
        Ok(())
    })?;
    let (unlike, gathering) =
        gathering::of(in_middle, (is_torus && share == 1.0).then_some(extent));
    Ok(SnapshotStats {
        step: stored.snapshot_steps[snapshot],
        unlike,
        correlation_length: length_of(cells.view(), unit, true, stored),
        wavelength: wavelength::dominant(cells.view(), is_torus).map(|cells| cells * unit),
        gathering: Some(gathering),
        correlation: Vec::new(),
    })
}
