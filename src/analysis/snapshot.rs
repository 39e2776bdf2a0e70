//! What one snapshot shows, from one reading of it and in bounded memory.

use ndarray::{Array2, ArrayView2, s};

use super::pattern::{self, Pairs, TOO_COARSE};
use super::{Figure, gathering, wavelength};
use crate::error::Result;
use crate::geometry::{Extent, Rectangle, Region, Size};
use crate::snapshot::World;
use crate::store::Archive;

/// The longest side of a lattice that is held for its lengths.
const SIDE: usize = 1024;
/// About how many bots' neighbours are looked for.
const MOST_BOTS: f64 = 1e5;

pub struct SnapshotFigures {
    pub step: u64,
    pub unlike: Figure,
    pub correlation_length: Figure,
    pub wavelength: Figure,
    /// For bots.
    pub gathering: Option<Figure>,
}

impl SnapshotFigures {
    pub fn of(archive: &Archive, snapshot: usize, is_torus: bool) -> Result<Self> {
        let (unlike, gathering, [correlation_length, wavelength]) = match archive.world {
            World::Lattice { size, .. } => of_lattice(archive, snapshot, size, is_torus)?,
            World::Bots { extent, count } => of_bots(archive, snapshot, extent, count, is_torus)?,
        };
        Ok(Self {
            step: archive.snapshot_steps[snapshot],
            unlike,
            correlation_length,
            wavelength,
            gathering,
        })
    }
}

type Findings = (Figure, Option<Figure>, [Figure; 2]);

fn lengths(cells: ArrayView2<u8>, unit: f64, is_torus: bool) -> [Figure; 2] {
    let lengths = [pattern::correlation_length(cells), wavelength::dominant(cells, is_torus)];
    lengths.map(|length| length.map(|cells| cells * unit))
}

/// Every so many cells of a region.
struct Sample {
    region: Region,
    stride: usize,
    cells: Array2<u8>,
}

impl Sample {
    /// From the middle of a lattice.
    fn new(size: Size, stride: usize) -> Self {
        let part = Size::new(size.width.min(SIDE * stride), size.height.min(SIDE * stride));
        let region = Region {
            x: (size.width - part.width) / 2,
            y: (size.height - part.height) / 2,
            size: part,
        };
        let cells = Array2::zeros((part.height.div_ceil(stride), part.width.div_ceil(stride)));
        Self { region, stride, cells }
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
/// holds many of them.
fn of_lattice(archive: &Archive, snapshot: usize, size: Size, is_torus: bool) -> Result<Findings> {
    let widest = size.width.max(size.height).div_ceil(SIDE);
    let strides =
        std::iter::successors(Some(1), |&own| (own < widest).then(|| widest.min(8 * own)));
    let mut samples = Vec::from_iter(strides.map(|stride| Sample::new(size, stride)));
    let (mut pairs, mut above, mut beside) = (Pairs::default(), Vec::new(), Vec::new());
    archive.read_cells(snapshot, Region::whole(size), |part, cells| {
        samples.iter_mut().for_each(|sample| sample.take_from(part, cells));
        pairs.add_within(cells, 1);
        // The pairs across the edges to the parts before it.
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
        let is_small = |length: &Figure| length.is_ok_and(|own| own < (SIDE * stride / 40) as f64);
        if is_small(&found[0]) || found[0] == Err(pattern::TOO_FINE) {
            break;
        }
    }
    Ok((pairs.unlike_share(), None, found))
}

/// For their lengths, bots are put on a lattice whose cells are half their mean spacing.
fn of_bots(
    archive: &Archive,
    snapshot: usize,
    extent: Extent,
    count: usize,
    is_torus: bool,
) -> Result<Findings> {
    let spacing = (extent.width * extent.height / count as f64).sqrt();
    let unit = (spacing / 2.0).max(extent.width.max(extent.height) / SIDE as f64);
    let [rows, columns] =
        [extent.height, extent.width].map(|side| ((side / unit).ceil() as usize).max(1));
    let share = (MOST_BOTS / count as f64).sqrt().min(1.0);
    let [x, y] = [extent.width, extent.height].map(|side| side * (1.0 - share) / 2.0);
    let middle = Rectangle {
        x,
        y,
        extent: Extent { width: extent.width * share, height: extent.height * share },
    };

    // A cell shows one of its bots at random, since their ids tell their first species.
    let (mut cells, mut luck) = (Array2::zeros((rows, columns)), Array2::zeros((rows, columns)));
    let mut in_middle = Vec::new();
    archive.read_bots(snapshot, |bot| {
        let cell = [
            ((bot.position[1] / unit) as usize).min(rows - 1),
            ((bot.position[0] / unit) as usize).min(columns - 1),
        ];
        let lot = xxhash_rust::xxh3::xxh3_64(bot.position.map(f64::to_le_bytes).as_flattened());
        if lot >= luck[cell] {
            (cells[cell], luck[cell]) = (bot.species, lot);
        }
        if middle.contains(bot.position) && in_middle.len() < 10 * MOST_BOTS as usize {
            in_middle.push(bot);
        }
        Ok(())
    })?;
    let (unlike, gathering) = gathering::of(in_middle);
    Ok((unlike, Some(gathering), lengths(cells.view(), unit, is_torus)))
}
