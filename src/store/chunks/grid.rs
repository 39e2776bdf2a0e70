//! How the datasets of a snapshot are cut into a grid of chunks.

use std::array::from_fn;

use crate::error::Result;
use crate::schema::Variable;

/// The most dimensions that a dataset has within one snapshot.
pub const AXES: usize = 3;

/// A number for each dimension of a snapshot's dataset. Those that the dataset lacks get 0.
pub type Coordinates = [usize; AXES];

/// The coordinates of the value that has this `index` along the first dimension, and 0 along the rest.
pub fn along_first_axis(index: usize) -> Coordinates {
    from_fn(|axis| if axis == 0 { index } else { 0 })
}

/// Which chunk of a snapshot is meant.
#[derive(Clone, Copy)]
pub struct ChunkAddress {
    /// The index of its dataset among the variables of [`crate::schema::snapshots`].
    pub variable: usize,
    /// The coordinates of its first value.
    pub offset: Coordinates,
}

impl Variable {
    /// The shape of a chunk, without a dimension for the steps.
    pub fn chunk_shape(&self) -> Vec<usize> {
        self.dimensions.iter().map(|dimension| dimension.chunk).collect()
    }

    /// The size of a chunk before it is encoded. A chunk at the far edge is padded with zeros.
    pub fn chunk_bytes(&self) -> usize {
        let values: usize = self.dimensions.iter().map(|dimension| dimension.chunk).product();
        values * self.element.bytes()
    }

    /// The number of chunks along each dimension. It is 1 for a dimension that the dataset lacks.
    pub fn chunk_grid(&self) -> [usize; AXES] {
        let dimension = |axis: usize| self.dimensions.get(axis);
        from_fn(|axis| dimension(axis).map_or(1, |along| along.length.div_ceil(along.chunk)))
    }

    /// The number of chunks in one snapshot.
    pub fn chunks(&self) -> usize {
        self.chunk_grid().iter().product()
    }

    /// The position in the grid of the chunk at this `offset`. All the datasets of a world's
    /// snapshots give the same answer.
    pub fn chunk_at(&self, offset: Coordinates) -> Coordinates {
        from_fn(|axis| self.dimensions.get(axis).map_or(0, |along| offset[axis] / along.chunk))
    }

    /// The number of the chunk at this `offset`. Chunks are numbered in row-major order.
    pub fn chunk_number(&self, offset: Coordinates) -> usize {
        let axes = self.chunk_grid().into_iter().zip(self.chunk_at(offset));
        axes.fold(0, |number, (count, position)| number * count + position)
    }

    /// The inverse of [`Variable::chunk_number`].
    pub fn chunk_offset(&self, mut number: usize) -> Coordinates {
        let (grid, mut offset) = (self.chunk_grid(), [0; AXES]);
        for (axis, dimension) in self.dimensions.iter().enumerate().rev() {
            offset[axis] = number % grid[axis] * dimension.chunk;
            number /= grid[axis];
        }
        offset
    }
}

/// Turns a chunk's plain bytes into the bytes that are stored.
pub trait Encode {
    /// Appends the encoded chunk to `stored`.
    fn encode(&mut self, address: ChunkAddress, plain: &[u8], stored: &mut Vec<u8>);
}

/// Reads a stored chunk into a buffer of [`Variable::chunk_bytes`], or says why it cannot.
pub type Fetch<'a> = &'a mut dyn FnMut(ChunkAddress, &mut [u8]) -> Result<()>;
