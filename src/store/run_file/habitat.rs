//! The dataset of the habitat, which is written once, when the file is created.

use std::ops::Range;

use hdf5::{Dataset, File};
use ndarray::{ArrayViewD, IxDyn};

use super::filters::Filters;
use super::growing::slab;
use super::shapes::checked;
use crate::geometry::Region;
use crate::schema::{HABITAT, Variable};
use crate::store::rows::pieces;
use crate::world::{HabitatRows, NO_DATA, World, species};

/// Writes the `classes` one band of chunks at a time, so that they are never all in memory.
pub fn write(
    file: &File,
    variable: &Variable,
    classes: &dyn HabitatRows,
    filters: Filters,
    has_gaps: bool,
) -> hdf5::Result<()> {
    let (shape, chunk) = (variable.shape(), variable.chunk_shape());
    let builder = file.new_dataset::<u8>().shape(&*shape).chunk(&*chunk);
    let dataset = builder.set_filters(&filters.compressed()).create(HABITAT)?;
    if has_gaps {
        // Readers of netCDF show a cell with this value as NaN.
        dataset.new_attr_builder().with_data(&[NO_DATA]).create("_FillValue")?;
    }
    let mut bands = pieces(0..shape[0], chunk[0]).peekable();
    let layer_sites: usize = shape[1..].iter().product();
    let (mut gathered, mut written) = (Vec::new(), Ok(()));
    let read = classes.read_rows(&mut |row| {
        gathered.extend_from_slice(row);
        let mut rest = &gathered[..];
        while let Some(band) =
            bands.next_if(|band: &Range<usize>| rest.len() >= band.len() * layer_sites)
        {
            let band_shape = [&[band.len()], &shape[1..]].concat();
            let sites = rest.split_off(..band.len() * layer_sites).expect("the band is full");
            let sites = ArrayViewD::from_shape(band_shape, sites).expect("the band is full");
            let band = slab(band, shape[1..].iter().map(|&side| 0..side));
            written = written.clone().and_then(|()| dataset.write_slice(sites, band));
        }
        gathered.drain(..gathered.len() - rest.len());
    });
    read.map_err(|error| error.to_string())?;
    written
}

/// Visits each row of the habitat. Returns its number of layers, if the file has a habitat.
pub fn read(file: &File, visit: &mut dyn FnMut(&[u8])) -> hdf5::Result<Option<usize>> {
    if !file.link_exists(HABITAT) {
        return Ok(None);
    }
    let dataset = checked(file, HABITAT, file.dataset(HABITAT)?.ndim().clamp(1, 3), 0)?;
    let (shape, band_length) = (dataset.shape(), dataset.chunk().map_or(64, |chunk| chunk[0]));
    let size = World::size_of_shape(&shape);
    for band in pieces(0..shape[0], band_length) {
        let band = slab(band, shape[1..].iter().map(|&side| 0..side));
        let classes = dataset.read_slice::<u8, _, IxDyn>(band)?.into_raw_vec_and_offset().0;
        if classes.iter().any(|&class| usize::from(class) > species::MOST && class != NO_DATA) {
            return Err("a class is too high".into());
        }
        classes.chunks(size.width).for_each(&mut *visit);
    }
    Ok(Some(size.depth))
}

/// Gives [`NO_DATA`] to those `states` of a `region` that have it in the `habitat` of a `world`.
pub fn mark_gaps(
    habitat: &Dataset,
    world: World,
    region: Region,
    states: &mut [u8],
) -> hdf5::Result<()> {
    let mut ranges = world.along_axes(std::array::from_fn(|axis| region.range(axis)));
    let classes = habitat.read_slice::<u8, _, IxDyn>(slab(ranges.remove(0), ranges))?;
    for (state, _) in states.iter_mut().zip(&classes).filter(|&(_, &class)| class == NO_DATA) {
        *state = NO_DATA;
    }
    Ok(())
}
