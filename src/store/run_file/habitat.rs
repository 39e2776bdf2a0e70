//! The dataset `habitat`, which is written once, with the file.

use hdf5::File;
use ndarray::{ArrayView2, s};

use super::filters::Filters;
use super::shapes::checked;
use crate::geometry::Size;
use crate::store::rows::pieces;
use crate::world::{HabitatRows, species};

pub const NAME: &str = "habitat";

pub fn write(
    file: &File,
    rows: &dyn HabitatRows,
    size: Size,
    chunk: Size,
    filters: Filters,
) -> hdf5::Result<()> {
    let chunk = [chunk.height.min(size.height), chunk.width.min(size.width)];
    let builder = file.new_dataset::<u8>().shape([size.height, size.width]).chunk(chunk);
    let dataset = builder.set_filters(&filters.compressed()).create(NAME)?;
    let (mut band, mut top, mut written) = (Vec::new(), 0, Ok(()));
    let read = rows.read_rows(&mut |row| {
        band.extend_from_slice(row);
        let height = band.len() / size.width;
        if height == chunk[0] || top + height == size.height {
            let cells =
                ArrayView2::from_shape((height, size.width), &band).expect("they are whole rows");
            written = written
                .clone()
                .and_then(|()| dataset.write_slice(cells, s![top..top + height, ..]));
            top += height;
            band.clear();
        }
    });
    read.map_err(|error| error.to_string())?;
    written
}

/// Visits its rows. Returns whether the file has one.
pub fn read(file: &File, visit: &mut dyn FnMut(&[u8])) -> hdf5::Result<bool> {
    if !file.link_exists(NAME) {
        return Ok(false);
    }
    let dataset = checked(file, NAME, 2, 0)?;
    let height = dataset.chunk().map_or(64, |chunk| chunk[0]);
    for rows in pieces(0..dataset.shape()[0], height) {
        let band = dataset.read_slice_2d::<u8, _>(s![rows, ..])?;
        if band.iter().any(|&class| usize::from(class) > species::MOST) {
            return Err("a class is too high".into());
        }
        band.rows().into_iter().for_each(|row| visit(&row.to_vec()));
    }
    Ok(true)
}
