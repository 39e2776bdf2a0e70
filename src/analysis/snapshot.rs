//! Spatial statistics of one snapshot, in a single pass and in bounded memory.

use ndarray::{Array2, ArrayView2, s};

use super::{Estimate, gathering, pattern, wavelength};
use crate::error::Result;
use crate::measure::UnlikePairs;
use crate::measure::correlation::{TOO_COARSE, TOO_FINE};
use crate::store::StoredRun;
use crate::world::{Extent, Rectangle, Region, Size, World};

/// The longest side of the sample on which lengths are measured.
const SIDE: usize = 1024;
/// About how many bots enter the nearest-neighbour search.
const MOST_BOTS: f64 = 1e5;

pub struct SnapshotStats {
    pub step: u64,
    pub unlike: Estimate,
    pub correlation_length: Estimate,
    pub wavelength: Estimate,
    /// For bots.
    pub gathering: Option<Estimate>,
    /// For a lattice: C(r), from r = 1.
    pub correlation: Vec<Estimate>,
}

impl SnapshotStats {
    pub fn of(stored: &StoredRun, snapshot: usize, is_torus: bool, range: usize) -> Result<Self> {
        let mut correlation = Vec::new();
        let has_rings = stored.metadata.header.settings().get("neighbours") == Some(&2.into());
        let (unlike, gathering, [correlation_length, wavelength]) = match stored.world {
            World::Lattice { size, .. } if has_rings && size.height > 1 => {
                of_rings(stored, snapshot)?
            }
            World::Lattice { size, .. } => {
                let (estimates, middle) = of_lattice(stored, snapshot, size, is_torus)?;
                correlation = pattern::correlation(middle.view(), range);
                estimates
            }
            World::Bots { extent, count } => of_bots(stored, snapshot, extent, count, is_torus)?,
        };
        let step = stored.snapshot_steps[snapshot];
        Ok(Self { step, unlike, correlation_length, wavelength, gathering, correlation })
    }
}

/// The share of unlike neighbours, the gathering, and the correlation length and the wavelength.
type Estimates = (Estimate, Option<Estimate>, [Estimate; 2]);

fn lengths(cells: ArrayView2<u8>, unit: f64, is_torus: bool) -> [Estimate; 2] {
    let lengths = [pattern::correlation_length(cells), wavelength::dominant(cells, is_torus)];
    lengths.map(|length| length.map(|cells| cells * unit))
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

/// A large lattice is sampled at several strides, and its lengths come from the finest sample that
/// is many times as wide as the correlation length. The finest sample is returned too.
fn of_lattice(
    stored: &StoredRun,
    snapshot: usize,
    size: Size,
    is_torus: bool,
) -> Result<(Estimates, Array2<u8>)> {
    let widest = size.width.max(size.height).div_ceil(SIDE);
    let strides =
        std::iter::successors(Some(1), |&own| (own < widest).then(|| widest.min(8 * own)));
    let mut samples = Vec::from_iter(strides.map(|stride| Sample::new(size, stride)));
    let (mut pairs, mut above, mut beside) = (UnlikePairs::default(), Vec::new(), Vec::new());
    stored.read_cells(snapshot, Region::whole(size), |part, cells| {
        samples.iter_mut().for_each(|sample| sample.take_from(part, cells));
        pattern::add_within(&mut pairs, cells, 1);
        // The pairs that join this part to those to its left and above it.
        if part.x > 0 {
            pairs.add(&beside, &cells.column(0).to_vec());
        }
        beside = cells.slice(s![.., -1]).to_vec();
        if part.y > 0 {
            pairs.add(&above[part.x..part.right()], &cells.row(0).to_vec());
        }
        if part.bottom() < size.height {
            above.resize(size.width, 0);
            above[part.x..part.right()].copy_from_slice(&cells.slice(s![-1, ..]).to_vec());
        }
    })?;

    let mut found = [Err(TOO_COARSE); 2];
    for Sample { stride, cells, .. } in &samples {
        let is_whole = *stride == widest;
        let wraps =
            is_torus && is_whole && [size.width, size.height].iter().all(|side| side % stride == 0);
        found = lengths(cells.view(), *stride as f64, wraps);
        let is_small =
            |length: &Estimate| length.is_ok_and(|own| own < (SIDE * stride / 40) as f64);
        if is_small(&found[0]) || found[0] == Err(TOO_FINE) {
            break;
        }
    }
    Ok(((pairs.share(), None, found), samples.swap_remove(0).cells))
}

/// Only cells of one row are neighbours.
fn of_rings(stored: &StoredRun, snapshot: usize) -> Result<Estimates> {
    let mut pairs = UnlikePairs::default();
    stored.read_lines(snapshot, |row| {
        pairs.add(row, &row[1..]);
        Ok::<(), crate::error::Error>(())
    })?;
    Ok((pairs.share(), None, [Err("lengths are measured only on a single ring"); 2]))
}

/// To measure lengths, bots are binned on a lattice whose cells are half their mean spacing.
fn of_bots(
    stored: &StoredRun,
    snapshot: usize,
    extent: Extent,
    count: usize,
    is_torus: bool,
) -> Result<Estimates> {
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
    let (unlike, gathering) = gathering::of(in_middle);
    Ok((unlike, Some(gathering), lengths(cells.view(), unit, is_torus)))
}
