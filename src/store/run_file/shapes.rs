//! Finding a run file's world from the shapes of its datasets, and checking those shapes before they
//! decide how much memory is taken.

use hdf5::{Dataset, File, Result};

use crate::geometry::Size;
use crate::lattice::{NODES_IN_CHUNK, chunk_size};
use crate::schema::attributes::StoredSettings;
use crate::schema::{self, Labels, NODE_LABEL, SNAPSHOT_STEP, Variable};
use crate::world::World;

/// Deflate cannot shrink any data by more than this factor.
const BEST_RATIO: f64 = 1100.0;
const LARGEST_CHUNK_BYTES: f64 = 1e8;

/// The piece in which a lattice is read if another program has stored it without chunks.
const UNCHUNKED_PIECE: Size = Size::new(4096, 256);

/// Opens a dataset, if it has this number of `axes` and the file is large enough to hold it. The
/// file must hold all entries but the last, which may not be written yet, and at least `listed` ones.
pub fn checked(file: &File, name: &str, axes: usize, listed: usize) -> Result<Dataset> {
    let dataset = file.dataset(name).map_err(|_| format!("its dataset {name} cannot be opened"))?;
    let (shape, element) = (dataset.shape(), dataset.dtype()?.size() as f64);
    let bytes = |shape: &[usize]| shape.iter().map(|&side| side as f64).product::<f64>() * element;
    let is_credible = shape.len() == axes
        && shape[1..].iter().all(|side| (1..=u32::MAX as usize).contains(side))
        && bytes(&shape[1..]) * listed.max(shape[0].saturating_sub(1)) as f64
            <= file.size() as f64 * BEST_RATIO
        && dataset.chunk().is_none_or(|chunk| bytes(&chunk) <= LARGEST_CHUNK_BYTES)
        // This list is read whole, so it gets no allowance for compression.
        && (name != SNAPSHOT_STEP || bytes(&shape) <= file.size() as f64);
    if is_credible {
        Ok(dataset)
    } else {
        Err(format!("its dataset {name} claims the shape {shape:?}, which it cannot have").into())
    }
}

/// Returns the `dataset` if its entries have the shape that the schema gives the `variable`.
pub fn with_shape_of(variable: &Variable, dataset: Dataset) -> Result<Dataset> {
    if dataset.shape().get(1..) == Some(&variable.shape()) {
        return Ok(dataset);
    }
    Err(format!("its dataset {} has a shape that does not fit the run", variable.name).into())
}

/// Opens the dataset of a `variable` that grows, after [`checked`] and [`with_shape_of`].
pub fn open_variable(file: &File, variable: &Variable, listed: usize) -> Result<Dataset> {
    with_shape_of(variable, checked(file, &variable.name, 1 + variable.dimensions.len(), listed)?)
}

/// The world of a run file that lists this number of `snapshots`. Its `settings` give what no
/// dataset's shape does.
///
/// Asking for the shape of a virtual dataset would open every part. So if the snapshots are
/// `in_parts`, the shape is taken from the datasets that label the dimensions.
pub fn world_of(
    file: &File,
    in_parts: bool,
    snapshots: usize,
    settings: &StoredSettings,
) -> Result<World> {
    let first_variable = |world| (world, schema::snapshots(world).variables.swap_remove(0));
    let mut kinds = Vec::from(schema::example_worlds().map(first_variable));
    kinds.retain(|(world, variable)| {
        file.link_exists(&variable.name) && world.is_graph() == file.link_exists(NODE_LABEL)
    });
    let has_axes = |variable: &Variable| match in_parts {
        true => variable.dimensions.iter().all(|dimension| file.link_exists(dimension.name)),
        false => file
            .dataset(&variable.name)
            .is_ok_and(|dataset| dataset.ndim() == 1 + variable.dimensions.len()),
    };
    // A cubic lattice has the axes of a flat one too, and comes after it.
    let (kind, variable) =
        (kinds.iter().rfind(|(_, variable)| has_axes(variable)).or(kinds.first()))
            .ok_or("the datasets of its snapshots cannot be opened")?;
    let (shape, stored_chunk) = if in_parts {
        let dimensions = variable.dimensions.iter();
        let indexed = dimensions.filter(|dimension| matches!(dimension.labels, Labels::Indices));
        let lengths = indexed.map(|dimension| Ok(checked(file, dimension.name, 1, 0)?.size()));
        (lengths.collect::<Result<Vec<_>>>()?, None)
    } else {
        let dataset = checked(file, &variable.name, 1 + variable.dimensions.len(), snapshots)?;
        (dataset.shape().split_off(1), dataset.chunk())
    };
    if shape.contains(&0) {
        return Err("an axis is empty".into());
    }
    if let World::Bots { .. } = kind {
        let extent = settings.size.ok_or("its settings give no size")?;
        return Ok(World::Bots { extent, count: shape[0] });
    }
    let (size, is_graph) = (World::size_of_shape(&shape), kind.is_graph());
    if size.is_cubic() != (shape.len() == 3) {
        return Err("its cells have the shape of no lattice".into());
    }
    let chunk = match stored_chunk {
        Some(chunk) => World::size_of_shape(&chunk[1..]),
        None if is_graph => NODES_IN_CHUNK,
        None if in_parts => chunk_size(size),
        None => UNCHUNKED_PIECE,
    };
    let sites = settings.sites.filter(|_| file.link_exists(schema::HABITAT)).unwrap_or(usize::MAX);
    Ok(World::Lattice {
        size,
        chunk: chunk.clamped_to(size),
        sites: sites.clamp(1, size.cells()),
        is_graph,
    })
}
