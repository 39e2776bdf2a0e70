//! Checking a run file's datasets before their shapes decide how much memory is taken.

use hdf5::{Dataset, File};

use crate::geometry::{Extent, Size};
use crate::lattice::chunk_size;
use crate::world::World;

/// Deflate can shrink nothing by more than this.
const BEST_RATIO: f64 = 1100.0;
const LARGEST_CHUNK_BYTES: f64 = 1e8;

pub fn world_of(
    file: &File,
    listed: usize,
    extent: Option<Extent>,
) -> hdf5::Result<(World, Vec<Dataset>)> {
    if file.link_exists("cells") {
        let cells = checked(file, "cells", 3, listed)?;
        let size = Size::new(cells.shape()[2], cells.shape()[1]);
        let default = Size::new(size.width.min(4096), size.height.min(256));
        let chunk = cells.chunk().map_or(default, |own| Size::new(own[2], own[1]));
        return Ok((World::Lattice { size, chunk }, vec![cells]));
    }
    let frames = [("position", 3), ("heading", 2), ("bot_species", 2)];
    let frames = frames.map(|(name, axes)| checked(file, name, axes, listed));
    let frames: Vec<Dataset> = frames.into_iter().collect::<hdf5::Result<_>>()?;
    let count = frames[0].shape()[1];
    if frames[0].shape()[2] != 2 || frames.iter().any(|own| own.shape()[1] != count) {
        return Err("the shapes of its datasets do not fit together".into());
    }
    Ok((World::Bots { extent: extent.ok_or("its settings give no size")?, count }, frames))
}

/// A dataset with so many `axes` that the file is large enough to hold it. Only its last entry may
/// be missing, unless that is `listed`.
pub fn checked(file: &File, name: &str, axes: usize, listed: usize) -> hdf5::Result<Dataset> {
    let dataset = file.dataset(name).map_err(|_| format!("its dataset {name} cannot be opened"))?;
    let (shape, element) = (dataset.shape(), dataset.dtype()?.size() as f64);
    let bytes = |shape: &[usize]| shape.iter().map(|&side| side as f64).product::<f64>() * element;
    let is_credible = shape.len() == axes
        && shape[1..].iter().all(|side| (1..=u32::MAX as usize).contains(side))
        && bytes(&shape[1..]) * listed.max(shape[0].saturating_sub(1)) as f64
            <= file.size() as f64 * BEST_RATIO
        && dataset.chunk().is_none_or(|chunk| bytes(&chunk) <= LARGEST_CHUNK_BYTES)
        && (name != "snapshot_step" || bytes(&shape) <= file.size() as f64);
    if is_credible {
        Ok(dataset)
    } else {
        Err(format!("its dataset {name} claims the shape {shape:?}, which it cannot have").into())
    }
}

/// The same for a file whose snapshots lie in parts, by the datasets that label its axes.
pub fn world_of_parts(file: &File, extent: Option<Extent>) -> hdf5::Result<World> {
    let length = |name| -> hdf5::Result<usize> {
        Some(checked(file, name, 1, 0)?.size())
            .filter(|&own| own > 0)
            .ok_or("an axis is empty".into())
    };
    if !file.link_exists("cells") {
        return Ok(World::Bots {
            extent: extent.ok_or("its settings give no size")?,
            count: length("bot")?,
        });
    }
    let size = Size::new(length("x")?, length("y")?);
    let chunk = chunk_size(size);
    Ok(World::Lattice {
        size,
        chunk: Size::new(chunk.width.min(size.width), chunk.height.min(size.height)),
    })
}
