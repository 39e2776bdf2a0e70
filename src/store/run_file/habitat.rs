//! The dataset of the habitat, which is written once, when the file is created.

use std::ops::Range;

use hdf5::File;
use ndarray::{ArrayViewD, IxDyn};

use super::filters::Filters;
use super::growing::slab;
use super::shapes::checked;
use crate::schema::{self, HABITAT, Variable};
use crate::store::rows::pieces;
use crate::world::{HabitatRows, species};

/// Writes the `classes` one band of chunks at a time, so that they are never all in memory.
pub fn write(
    file: &File,
    variable: &Variable,
    classes: &dyn HabitatRows,
    filters: Filters,
) -> hdf5::Result<()> {
    let (shape, chunk) = (variable.shape(), variable.chunk_shape());
    let builder = file.new_dataset::<u8>().shape(&*shape).chunk(&*chunk);
    let dataset = builder.set_filters(&filters.compressed()).create(HABITAT)?;
    let mut bands = pieces(0..shape[0], chunk[0]).peekable();
    let layer_sites: usize = shape[1..].iter().product();
    let (mut gathered, mut written) = (Vec::new(), Ok(()));
    let read = classes.read_rows(&mut |row| {
        gathered.extend_from_slice(row);
        let is_full = |band: &Range<usize>| gathered.len() == band.len() * layer_sites;
        if let Some(band) = bands.next_if(is_full) {
            let band_shape = [&[band.len()], &shape[1..]].concat();
            let sites = ArrayViewD::from_shape(band_shape, &gathered).expect("the band is full");
            let band = slab(band, shape[1..].iter().map(|&side| 0..side));
            written = written.clone().and_then(|()| dataset.write_slice(sites, band));
            gathered.clear();
        }
    });
    read.map_err(|error| error.to_string())?;
    written
}

/// Visits each row of the habitat. Returns whether the file has a habitat.
pub fn read(file: &File, visit: &mut dyn FnMut(&[u8])) -> hdf5::Result<bool> {
    let variable = schema::example_worlds().into_iter().find_map(schema::habitat);
    let Some(variable) = variable.filter(|_| file.link_exists(HABITAT)) else { return Ok(false) };
    let dataset = checked(file, HABITAT, variable.dimensions.len(), 0)?;
    let (shape, band_length) = (dataset.shape(), dataset.chunk().map_or(64, |chunk| chunk[0]));
    for band in pieces(0..shape[0], band_length) {
        let band = slab(band, shape[1..].iter().map(|&side| 0..side));
        let classes = dataset.read_slice::<u8, _, IxDyn>(band)?.into_raw_vec_and_offset().0;
        if classes.iter().any(|&class| usize::from(class) > species::MOST) {
            return Err("a class is too high".into());
        }
        classes.chunks(shape[shape.len() - 1]).for_each(&mut *visit);
    }
    Ok(true)
}
