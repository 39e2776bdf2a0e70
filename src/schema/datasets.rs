//! The datasets of a run file, and when each is present.

use super::variable::{Dimension, Element, Labels, Timeline, Variable};
use crate::geometry::{Extent, Graph, Size};
use crate::measure::{Field, RowLayout, spectrum};
use crate::statistics::Welch;
use crate::world::World;

pub const MEASURE_STEP: &str = "measure_step";
pub const SNAPSHOT_STEP: &str = "snapshot_step";
pub const HABITAT: &str = "habitat";
pub const EDGES: &str = "edges";
/// What a user calls each node of a graph: numbers as i64, or else texts. Its dimension is that of
/// [`site_dimensions`].
pub const NODE_LABEL: &str = "node_label";
/// The second dimension of labels that are texts, which has their bytes.
pub const CHARACTER: &str = "character";
pub const SPECIES: &str = "species";

/// The number of bots in a chunk, unless the world has fewer.
pub const BOTS_PER_CHUNK: usize = 1 << 14;

/// A time series of which a run keeps one row at each of some steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Series {
    /// The population of each species.
    Counts,
    /// The values of all measures.
    Measures,
    /// The measures that get time averages, at the steps that those averages sample.
    Samples,
}

impl Series {
    pub const ALL: [Self; 3] = [Self::Counts, Self::Measures, Self::Samples];
}

/// A value for each of [`Series::ALL`].
pub type BySeries<T> = [T; Series::ALL.len()];

/// The series that a run has, in the order of [`Series::ALL`]: always the counts, then the measures
/// if it has any, and then their samples if it takes any.
pub fn series(
    format_version: u32,
    species: &[String],
    measures: Option<RowLayout>,
) -> Vec<Timeline> {
    // From format 2 on, counts are signed, so that a reader's differences do not wrap around.
    let count = if format_version >= 2 { Element::I64 } else { Element::U64 };
    let counts = Variable::new("counts", count, vec![species_dimension(species)]);
    let mut series = vec![Timeline { steps: "step", variables: vec![counts] }];
    let Some(layout) = measures else { return series };

    let variable = |prefix: &str, field: &Field| {
        let element = if field.fraction_bits == 0 { Element::I64 } else { Element::F64 };
        let dimensions = field_dimensions(field, &layout, species);
        Variable::new(format!("{prefix}{}", field.name), element, dimensions)
    };
    let fields = || layout.fields().map(|(field, _)| field);
    let variables = fields().map(|field| variable("", field)).collect();
    series.push(Timeline { steps: MEASURE_STEP, variables });
    if layout.plan.samples().is_some() {
        let averaged = fields().filter(|field| field.is_averaged());
        let variables = averaged.map(|field| variable("sample_", field)).collect();
        series.push(Timeline { steps: "sample_step", variables });
    }
    series
}

/// The power spectrum of each species, if the `layout` has one. It has no steps.
pub fn spectrum(layout: RowLayout, species: &[String]) -> Option<Variable> {
    let labels = Labels::Reals(Welch::frequencies(layout.plan.spectrum_window?).collect());
    let length = layout.frequencies();
    let frequency = Dimension { name: spectrum::FREQUENCY, length, chunk: length, labels };
    Some(Variable::new(spectrum::NAME, Element::F64, vec![species_dimension(species), frequency]))
}

/// The datasets that hold the snapshots of a `world`. All are cut into chunks in the same way.
pub fn snapshots(world: World) -> Timeline {
    let variables = match world {
        World::Lattice { .. } => vec![Variable::new("cells", Element::U8, site_dimensions(world))],
        World::Bots { count, .. } => {
            let bot = || Dimension::indexed("bot", count, BOTS_PER_CHUNK);
            let axis = Dimension::of_texts("axis", vec!["x".into(), "y".into()]);
            vec![
                Variable::new("position", Element::F64, vec![bot(), axis]),
                Variable::new("heading", Element::F64, vec![bot()]),
                Variable::new("bot_species", Element::U8, vec![bot()]),
            ]
        }
    };
    Timeline { steps: SNAPSHOT_STEP, variables }
}

/// The class of each site. Only a lattice can have one, and only a run that was given one has it.
pub fn habitat(world: World) -> Option<Variable> {
    world.size().map(|_| Variable::new(HABITAT, Element::U8, site_dimensions(world)))
}

/// The numbers of the two nodes of each edge. HDF5 has no chunks of length 0, so a `graph` without
/// edges has no such dataset.
pub fn edges(graph: &Graph) -> Option<Variable> {
    const EDGES_PER_CHUNK: usize = 1 << 16;
    let edge = Dimension::indexed("edge", graph.edge_count(), EDGES_PER_CHUNK);
    let dimensions = vec![edge, Dimension::of_numbers("end", vec![0, 1])];
    (graph.edge_count() > 0).then(|| Variable::new(EDGES, Element::I64, dimensions))
}

/// The smallest world of each kind: a flat lattice, a cubic one, a graph and bots. A reader that
/// does not know a file's world yet gets from these the names of the datasets to look for.
pub fn example_worlds() -> [World; 4] {
    let lattice = |depth, is_graph| {
        let size = Size::cubic(1, 1, depth);
        World::Lattice { size, chunk: size, sites: depth, is_graph }
    };
    let bots = World::Bots { extent: Extent { width: 1.0, height: 1.0 }, count: 1 };
    [lattice(1, false), lattice(2, false), lattice(1, true), bots]
}

fn species_dimension(species: &[String]) -> Dimension {
    Dimension::of_texts(SPECIES, species.to_vec())
}

/// The dimensions of one entry of a measure's `field`.
pub fn field_dimensions(field: &Field, layout: &RowLayout, species: &[String]) -> Vec<Dimension> {
    let dimensions = field.axes.iter().map(|&axis| match layout.axis_numbers(axis) {
        Some(numbers) => Dimension::of_numbers(axis.name(), numbers.to_vec()),
        None => species_dimension(species),
    });
    dimensions.collect()
}

/// The dimensions of a value for each cell or node of a `world`.
pub fn site_dimensions(world: World) -> Vec<Dimension> {
    let World::Lattice { size, chunk, .. } = world else { return Vec::new() };
    let sides = world.along_axes(size.sides()).into_iter().zip(world.along_axes(chunk.sides()));
    let axes = world.axis_names().iter().zip(sides);
    axes.map(|(name, (length, chunk))| Dimension::indexed(name, length, chunk)).collect()
}
