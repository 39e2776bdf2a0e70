//! Spatial statistics of one snapshot, in a single pass and in bounded memory.

use ndarray::{Array2, ArrayView2};

use super::packed::{PackedLattice, species_counts, without_gaps};
use super::{gathering, wavelength};
use crate::error::Result;
use crate::geometry::{
    Boundary, Extent, Geometry, LONGEST_RADIUS, Lattice, Neighbours, Rectangle, Region, Size,
};
use crate::kinetics::{Frame, Window};
use crate::measure::{
    CorrelationLength, Needs, NeighbourCounter, TOO_FINE, TileCounter, correlation,
};
use crate::parallel::Comm;
use crate::settings::fields::settings;
use crate::settings::{Settings, values};
use crate::statistics::Estimate;
use crate::store::{self, StoredRun};
use crate::world::{Snapshot, World};

/// A lattice of up to this many cells is held whole, in 16 to 32 MB. A larger one is sampled.
const MOST_CELLS: usize = 1 << 26;
/// The longest side of a sample.
const SIDE: usize = 1024;
/// About how many bots enter the nearest-neighbour search.
const MOST_BOTS: f64 = 1e5;

pub struct SnapshotStats {
    pub step: u64,
    /// The share of the neighbouring pairs, or of the bots and their nearest neighbours, that differ.
    pub unlike: Estimate,
    pub correlation_length: Result<CorrelationLength, &'static str>,
    pub wavelength: Estimate,
    /// The segregation of bots, or `None` for a lattice.
    pub gathering: Option<Estimate>,
    /// C(r) from r = 1, which is empty for bots.
    pub correlation: Vec<Estimate>,
}

settings! {
    /// The stored settings that say which sites or bots are near each other. A file that was made
    /// by hand need not have them, and is then taken to have walls and four neighbours.
    pub(super) struct Adjacency {
        pub boundary: Boundary = Boundary::Walls, read by values::choice::<Boundary>;
        pub neighbours: Neighbours = Neighbours::Four, read by values::neighbours;
        radius: u64 = 1, read by values::between::<1, LONGEST_RADIUS>;
    }
}

impl Adjacency {
    pub fn of(stored: &StoredRun) -> Self {
        Settings(stored.metadata.header.settings()).fill().unwrap_or_default()
    }
}

/// A `whole` lattice, or as much of its middle as has at most this many `cells`.
pub(super) fn middle_of(whole: Size, cells: usize) -> Region {
    let mut part = whole.sides();
    while part.iter().product::<usize>() > cells {
        part[Size::of_sides(part).longest_axis()] /= 2;
    }
    Region::at(
        std::array::from_fn(|axis| (whole.sides()[axis] - part[axis]) / 2),
        Size::of_sides(part),
    )
}

impl SnapshotStats {
    /// Analyses the `snapshot` with this number, with C(r) up to the `range`.
    pub fn of(stored: &StoredRun, snapshot: usize, range: usize) -> Result<Self> {
        let Adjacency { boundary, neighbours, radius } = Adjacency::of(stored);
        let World::Lattice { size, is_graph, .. } = stored.world else {
            return of_bots(stored, snapshot, boundary);
        };
        let geometry = Geometry {
            radius: radius as usize,
            ..Geometry::new(Lattice { size, boundary }, neighbours)
        };
        if is_graph || size.is_cubic() || geometry.is_triangular() {
            return by_bonds(stored, snapshot, geometry, range);
        }
        let mut stats = of_lattice(stored, snapshot, geometry, range)?;
        if !geometry.has_axial_bonds() {
            stats.unlike = by_bonds(stored, snapshot, geometry, 0)?.unlike;
        }
        Ok(stats)
    }
}

/// Analyses any world but for its wavelength, with C(r) up to the `range`. Of a lattice that is too
/// large to hold, it takes the middle.
fn by_bonds(
    stored: &StoredRun,
    snapshot: usize,
    mut geometry: Geometry,
    range: usize,
) -> Result<SnapshotStats> {
    let whole = geometry.lattice.size;
    let graph = if stored.world.is_graph() { store::read_graph(&stored.paths.name)? } else { None };
    if let Some(graph) = &graph {
        geometry = Geometry::of_graph(whole.cells(), graph.degrees);
    }
    let middle = middle_of(whole, if graph.is_some() { usize::MAX } else { MOST_CELLS });
    if middle.size != whole {
        geometry.lattice = Lattice { size: middle.size, boundary: Boundary::Walls };
    }
    let states = without_gaps(&stored.read_region(snapshot, middle)?);
    let mut window = Window::empty(Frame { owned: Region::whole(middle.size), margins: [0; 3] });
    window.write(Region::whole(middle.size), &states);
    let unlike_up_to = if graph.is_some() { 0 } else { range };
    let needs = Needs { bonds: true, unlike_up_to, length: unlike_up_to > 0, ..Needs::default() };
    let (cells, graph) =
        (Snapshot::Lattice(&window), graph.filter(|graph| graph.nodes() == states.len()));
    let mut counter = TileCounter::new(
        needs,
        Some(geometry),
        graph.map(Into::into),
        states.len() as u64,
        cells,
        &Comm::single(),
    );
    let counts = counter.count(cells, &species_counts(states.into_iter()));
    Ok(SnapshotStats {
        step: stored.snapshot_steps[snapshot],
        unlike: counts.bonds.share(),
        correlation_length: counts.length.unwrap_or(Err("a graph has no lengths")),
        wavelength: Err("a wavelength is measured only on a square lattice"),
        gathering: None,
        correlation: correlation::by_distance(counts).take(unlike_up_to).collect(),
    })
}

/// The correlation length of a sample whose cells lie a `unit` apart.
fn length_of(sample: PackedLattice, unit: f64) -> Result<CorrelationLength, &'static str> {
    let length = sample.count(1).length.expect("it was searched for")?;
    Ok(CorrelationLength { cells: length.cells * unit, ..length })
}

/// Every `stride`-th cell of a region, in both directions.
struct Subsample {
    region: Region,
    stride: usize,
    cells: Array2<u8>,
}

impl Subsample {
    /// An empty sample of the middle of a lattice.
    fn new(size: Size, stride: usize) -> Self {
        let part = size.clamped_to(Size::new(SIDE * stride, SIDE * stride));
        let (x, y) = ((size.width - part.width) / 2, (size.height - part.height) / 2);
        let cells = Array2::zeros((part.height.div_ceil(stride), part.width.div_ceil(stride)));
        Self { region: Region::flat(x, y, part), stride, cells }
    }

    /// Copies the sampled cells out of one `part` of the lattice.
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

/// Analyses a lattice. It takes several ever coarser samples, and measures the wavelength on the
/// first that is 40 times as wide as the correlation length. If the lattice is too large to hold,
/// the correlation length comes from the samples too.
fn of_lattice(
    stored: &StoredRun,
    snapshot: usize,
    geometry: Geometry,
    range: usize,
) -> Result<SnapshotStats> {
    let Lattice { size, boundary } = geometry.lattice;
    let pack = |sample: &Subsample| {
        PackedLattice::of_cells(sample.cells.view(), geometry.neighbours, stored.species.len())
    };
    let widest = size.width.max(size.height).div_ceil(SIDE);
    let strides =
        std::iter::successors(Some(1), |&stride| (stride < widest).then(|| widest.min(8 * stride)));
    let mut samples = Vec::from_iter(strides.map(|stride| Subsample::new(size, stride)));
    // A row takes whole words, however narrow it is.
    let fits = size.width.max(SIDE) * size.height <= MOST_CELLS;
    let whole = fits.then(|| PackedLattice::of_snapshot(stored, snapshot, geometry)).transpose()?;
    let mut neighbours = NeighbourCounter::new(geometry);
    stored.read_cells(snapshot, Region::whole(size), |part, states| {
        let states = without_gaps(states);
        let cells = part.size.view(&states);
        samples.iter_mut().for_each(|sample| sample.take_from(part, cells));
        neighbours.add(part, cells);
    })?;

    let counts = whole.unwrap_or_else(|| pack(&samples[0])).count(range);
    let mut length = counts.length.expect("it was searched for");
    let mut chosen = &samples[0];
    for coarser in &samples[1..] {
        let is_resolved = |length: CorrelationLength| {
            !length.is_lower_bound && length.cells < (SIDE * chosen.stride / 40) as f64
        };
        if length.is_ok_and(is_resolved) || length == Err(TOO_FINE) {
            break;
        }
        chosen = coarser;
        if !fits {
            length = length_of(pack(chosen), chosen.stride as f64);
        }
    }
    let Subsample { stride, cells, .. } = chosen;
    let wraps = boundary == Boundary::Periodic
        && *stride == widest
        && [size.width, size.height].iter().all(|side| side % stride == 0);
    let wavelength = match geometry.has_columns() || geometry.side(1) == 1 {
        true => wavelength::dominant(cells.view(), wraps).map(|cells| cells * *stride as f64),
        false => Err("a wavelength is measured only on a single ring"),
    };
    Ok(SnapshotStats {
        step: stored.snapshot_steps[snapshot],
        unlike: neighbours.pairs.share(),
        correlation_length: length,
        wavelength,
        gathering: None,
        correlation: correlation::by_distance(&counts).collect(),
    })
}

/// Analyses bots. For the lengths, they are binned on a lattice whose cells are half their mean spacing.
fn of_bots(stored: &StoredRun, snapshot: usize, boundary: Boundary) -> Result<SnapshotStats> {
    let (extent, count) = (stored.world.extent(), stored.world.places());
    let is_torus = boundary == Boundary::Periodic;
    let spacing = (extent.width * extent.height / count as f64).sqrt();
    let unit = (spacing / 2.0).max(extent.width.max(extent.height) / SIDE as f64);
    let [rows, columns] =
        [extent.height, extent.width].map(|side| ((side / unit).ceil() as usize).max(1));
    // Nearest neighbours are sought in the middle of the world, within this share of each side.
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
    let binned = PackedLattice::of_cells(cells.view(), Neighbours::Four, stored.species.len());
    Ok(SnapshotStats {
        step: stored.snapshot_steps[snapshot],
        unlike,
        correlation_length: length_of(binned, unit),
        wavelength: wavelength::dominant(cells.view(), is_torus).map(|cells| cells * unit),
        gathering: Some(gathering),
        correlation: Vec::new(),
    })
}
