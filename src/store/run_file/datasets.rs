//! The open datasets of a run file that grow, and the reading and writing of a series' rows.

use std::ops::Range;

use hdf5::{Dataset, File, H5Type, Hyperslab, Result};
use ndarray::{ArrayD, IxDyn};

use super::{growing, shapes, virtual_datasets};
use crate::models::Description;
use crate::schema::{self, Series, Timeline, Variable};
use crate::settings::Header;
use crate::store::rows::{Rows, series_of, species_names};

pub struct Datasets {
    /// The series that the run has, in the order of [`Series::ALL`].
    pub series: Vec<SeriesDatasets>,
    pub snapshot_steps: Dataset,
    /// A dataset for each variable of the snapshots, or none if the snapshots lie in parts.
    pub snapshots: Vec<Dataset>,
}

impl Datasets {
    /// Fails unless the datasets have the shapes that the run's settings give them.
    pub fn open(file: &File, header: &Header, description: &Description) -> Result<Self> {
        let Timeline { steps, mut variables } = schema::snapshots(description.world);
        if virtual_datasets::are_in(file) {
            variables.clear();
        }
        let open =
            |variable: &Variable| shapes::with_shape_of(variable, file.dataset(&variable.name)?);
        Ok(Self {
            series: SeriesDatasets::open_all(file, header, &species_names(description))?,
            snapshot_steps: shapes::checked(file, steps, 1, 0)?,
            snapshots: variables.iter().map(open).collect::<Result<_>>()?,
        })
    }

    pub fn rows(&self, series: Series, rows: Range<usize>) -> Result<Rows> {
        self.series.get(series as usize).ok_or("the run has no such series")?.read(rows)
    }
}

/// The datasets of one series.
pub struct SeriesDatasets {
    pub series: Series,
    pub timeline: Timeline,
    pub steps: Dataset,
    /// A dataset for each variable of the timeline.
    pub values: Vec<Dataset>,
}

impl SeriesDatasets {
    /// Opens each series of a run. A running job lists a step after it has written the values, so a
    /// list is opened before its values, which then have at least as many rows.
    pub fn open_all(file: &File, header: &Header, species: &[String]) -> Result<Vec<Self>> {
        let open_values = |variable: &Variable| shapes::open_variable(file, variable, 0);
        let open = |(series, timeline): (Series, Timeline)| {
            let steps = shapes::checked(file, timeline.steps, 1, 0)?;
            let values = timeline.variables.iter().map(open_values).collect::<Result<_>>()?;
            Ok(Self { series, timeline, steps, values })
        };
        Series::ALL.into_iter().zip(series_of(header, species)).map(open).collect()
    }

    /// The list of steps, and then the datasets of values.
    pub fn all(&self) -> impl Iterator<Item = &Dataset> {
        [&self.steps].into_iter().chain(&self.values)
    }

    pub fn read(&self, rows: Range<usize>) -> Result<Rows> {
        let steps = growing::read_steps(&self.steps, rows.clone())?;
        let mut words = vec![0; rows.len() * self.timeline.width()];
        match self.series {
            Series::Counts => self.read_values::<u64>(rows, &mut words)?,
            _ => self.read_values::<f64>(rows, bytemuck::cast_slice_mut(&mut words))?,
        }
        Ok(Rows { steps, words })
    }

    /// Fills `table`, row after row. HDF5 converts the type of each dataset to `T`.
    fn read_values<T: H5Type + Copy>(&self, rows: Range<usize>, table: &mut [T]) -> Result<()> {
        for ((variable, columns), dataset) in self.timeline.columns().zip(&self.values) {
            growing::check_index(dataset, &rows)?;
            let read = dataset.read_slice::<T, _, IxDyn>(entries(variable, rows.clone()))?;
            let values = read.into_raw_vec_and_offset().0;
            let table_rows = table.chunks_mut(self.timeline.width());
            for (row, entry) in table_rows.zip(values.chunks(columns.len())) {
                row[columns.clone()].copy_from_slice(entry);
            }
        }
        Ok(())
    }

    /// Writes the values of `rows` after the rows whose steps are listed. It does not list the steps.
    pub fn append_values(&self, rows: &Rows) -> Result<()> {
        match self.series {
            _ if rows.steps.is_empty() => Ok(()),
            Series::Counts => self.append_table::<u64>(&rows.words),
            _ => self.append_table::<f64>(bytemuck::cast_slice(&rows.words)),
        }
    }

    fn append_table<T: H5Type + Copy>(&self, table: &[T]) -> Result<()> {
        let table_rows = table.chunks(self.timeline.width());
        let rows = self.steps.size()..self.steps.size() + table_rows.len();
        for ((variable, columns), dataset) in self.timeline.columns().zip(&self.values) {
            growing::set_length(dataset, rows.end)?;
            let values = table_rows.clone().flat_map(|row| &row[columns.clone()]).copied();
            let shape = [vec![rows.len()], variable.shape()].concat();
            let values = ArrayD::from_shape_vec(shape, values.collect())?;
            dataset.write_slice(&values, entries(variable, rows.clone()))?;
        }
        Ok(())
    }
}

/// Selects whole entries of a `variable`.
fn entries(variable: &Variable, rows: Range<usize>) -> Hyperslab {
    growing::slab(rows, variable.dimensions.iter().map(|dimension| 0..dimension.length))
}
