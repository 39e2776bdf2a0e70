//! The datasets of the measures: a second series, along `measure_step`.

use std::ops::Range;

use hdf5::{Dataset, File, Hyperslab, Result, SliceOrIndex};
use ndarray::{Array2, ArrayD, ArrayView2, s};

use super::filters::Filters;
use super::{series, shapes};
use crate::measure::{Field, Layout};
use crate::store::rows::Rows;

pub const STEP: &str = "measure_step";

/// In their [`Rows`], the counts are the bits of the values.
pub struct MeasureDatasets {
    pub layout: Layout,
    pub step: Dataset,
    /// One for each field.
    pub fields: Vec<Dataset>,
}

/// Adds the datasets that label a `field`'s own axes, if the file lacks them.
pub fn add_scales(file: &File, layout: &Layout, field: &Field, filters: Filters) -> Result<()> {
    for &axis in field.axes.iter().filter(|own| !file.link_exists(own.name())) {
        if let Some(numbers) = layout.axis_numbers(axis) {
            let builder = file.new_dataset_builder().with_data(&numbers).chunk(numbers.len());
            builder
                .obj_track_times(false)
                .set_filters(&filters.compressed())
                .create(axis.name())?;
        }
    }
    Ok(())
}

impl MeasureDatasets {
    /// Returns each dataset's name, and those of its axes.
    pub fn lay_out(
        file: &File,
        layout: Layout,
        filters: Filters,
    ) -> Result<Vec<(&'static str, Vec<&'static str>)>> {
        series::create::<u64>(file, STEP, &[], filters)?;
        let add = |(field, _): (&Field, _)| {
            add_scales(file, &layout, field, filters)?;
            match field.fraction_bits {
                0 => series::create::<i64>(file, field.name, &layout.shape(field), filters)?,
                _ => series::create::<f64>(file, field.name, &layout.shape(field), filters)?,
            }
            Ok((
                field.name,
                [STEP].into_iter().chain(field.axes.iter().map(|own| own.name())).collect(),
            ))
        };
        layout.fields().map(add).collect()
    }

    pub fn open(file: &File, layout: Layout) -> Result<Self> {
        let open = |(field, _): (&Field, _)| {
            let dataset = shapes::checked(file, field.name, 1 + field.axes.len(), 0)?;
            match dataset.shape()[1..] == layout.shape(field) {
                true => Ok(dataset),
                false => {
                    Err(format!("{} has another shape than the run's settings say", field.name)
                        .into())
                }
            }
        };
        let step = shapes::checked(file, STEP, 1, 0)?;
        Ok(Self { layout, step, fields: layout.fields().map(open).collect::<Result<_>>()? })
    }

    pub fn all(&self) -> impl Iterator<Item = &Dataset> {
        [&self.step].into_iter().chain(&self.fields)
    }

    pub fn read(&self, rows: Range<usize>) -> Result<Rows> {
        let steps = series::read_steps(&self.step, rows.clone())?;
        let mut values = Array2::zeros((rows.len(), self.layout.width()));
        for ((_, places), dataset) in self.layout.fields().zip(&self.fields) {
            series::check_index(dataset, &rows)?;
            let read: ArrayD<f64> = dataset.read_slice(slab(dataset, rows.clone()))?;
            values
                .slice_mut(s![.., places])
                .iter_mut()
                .zip(read)
                .for_each(|(own, value)| *own = value.to_bits());
        }
        Ok(Rows { steps, counts: values.into_raw_vec_and_offset().0 })
    }

    /// Writes the values of `rows` from the `first` on. The datasets are long enough.
    pub fn write_values(&self, first: usize, rows: &Rows) -> Result<()> {
        let (count, values) = (rows.steps.len(), bytemuck::cast_slice::<_, f64>(&rows.counts));
        let values = ArrayView2::from_shape((count, self.layout.width()), values)?;
        self.layout.fields().zip(&self.fields).try_for_each(|((field, places), dataset)| {
            let own = values.slice(s![.., places]).iter().copied().collect();
            let own =
                ArrayD::from_shape_vec([vec![count], self.layout.shape(field)].concat(), own)?;
            dataset.write_slice(&own, slab(dataset, first..first + count))
        })
    }
}

fn slab(dataset: &Dataset, rows: Range<usize>) -> Hyperslab {
    let rest = (1..dataset.ndim()).map(|_| SliceOrIndex::from(..));
    Vec::from_iter([rows.into()].into_iter().chain(rest)).into()
}
