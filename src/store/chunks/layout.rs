//! The datasets that hold a snapshot, and how each is cut into chunks.

use crate::error::Result;

/// A chunk's position: the index of its frame, and its offset along the frame's axes.
#[derive(Clone, Copy)]
pub struct Address {
    pub frame: usize,
    pub offset: [usize; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    /// A byte: 0 for nothing, or a species from 1.
    Species,
    Real,
}

pub struct Axis {
    /// The name of its dimension scale.
    pub name: &'static str,
    pub length: usize,
    pub chunk: usize,
    /// Without them, it is labelled with the numbers from 0.
    pub labels: Option<&'static [&'static str]>,
}

/// What one snapshot adds to one dataset.
pub struct Frame {
    pub name: &'static str,
    pub element: Element,
    /// One or two.
    pub axes: Vec<Axis>,
}

impl Axis {
    /// HDF5 allows no chunk larger than the dataset.
    pub fn numbered(name: &'static str, length: usize, chunk: usize) -> Self {
        Self { name, length, chunk: chunk.min(length), labels: None }
    }

    fn chunks(&self) -> usize {
        self.length.div_ceil(self.chunk)
    }
}

impl Frame {
    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.length).collect()
    }

    /// A chunk's shape in the dataset, whose first axis is that of the snapshots.
    pub fn stored_chunk(&self) -> Vec<usize> {
        [1].into_iter().chain(self.axes.iter().map(|axis| axis.chunk)).collect()
    }

    /// The size before encoding. A chunk at the far edge is filled up with zeros.
    pub fn chunk_bytes(&self) -> usize {
        let element = if self.element == Element::Real { size_of::<f64>() } else { 1 };
        self.axes.iter().map(|axis| axis.chunk).product::<usize>() * element
    }

    pub fn chunks(&self) -> usize {
        self.axes.iter().map(Axis::chunks).product()
    }

    /// How many chunks it has along its first two axes.
    pub fn chunk_grid(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.axes.get(axis).map_or(1, Axis::chunks))
    }

    /// The place there of the chunk that has this `offset` in it. It is the same in all frames of a world.
    pub fn chunk_at(&self, offset: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|axis| self.axes.get(axis).map_or(0, |own| offset[axis] / own.chunk))
    }

    /// Chunks are numbered row by row.
    pub fn number_of(&self, offset: [usize; 2]) -> usize {
        let axes = self.axes.iter().zip(offset);
        axes.fold(0, |number, (axis, start)| number * axis.chunks() + start / axis.chunk)
    }

    pub fn offset_of(&self, number: usize) -> [usize; 2] {
        let (across, width) = self.axes.get(1).map_or((1, 0), |axis| (axis.chunks(), axis.chunk));
        [number / across * self.axes[0].chunk, number % across * width]
    }
}

/// Turns a chunk's plain bytes into those that are stored.
pub trait Encode {
    /// Appends them to `stored`.
    fn encode(&mut self, address: Address, plain: &[u8], stored: &mut Vec<u8>);
}

/// Fills a buffer of [`Frame::chunk_bytes`] with a stored chunk, or says why it cannot.
pub type Fetch<'a> = &'a mut dyn FnMut(Address, &mut [u8]) -> Result<()>;
