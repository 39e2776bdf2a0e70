//! The types in which the schema describes a dataset.

use std::ops::Range;

/// The type of a dataset's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Element {
    /// A state: 0 for an empty site, or else a species or a class of habitat, from 1.
    U8,
    U64,
    I64,
    F64,
}

impl Element {
    pub fn bytes(self) -> usize {
        if self == Self::U8 { 1 } else { 8 }
    }
}

/// What the dataset that labels a dimension holds.
#[derive(Clone)]
pub enum Labels {
    /// The numbers from 0. There may be billions, so they are never all held in memory.
    Indices,
    Numbers(Vec<i64>),
    Reals(Vec<f64>),
    Texts(Vec<String>),
}

/// An axis of a dataset, whose length is fixed for the whole run.
#[derive(Clone)]
pub struct Dimension {
    pub name: &'static str,
    pub length: usize,
    /// The length of an HDF5 chunk along it.
    pub chunk: usize,
    pub labels: Labels,
}

impl Dimension {
    /// A dimension that is cut into chunks. HDF5 allows no chunk that is longer than the dataset.
    pub fn indexed(name: &'static str, length: usize, chunk: usize) -> Self {
        Self { name, length, chunk: chunk.min(length), labels: Labels::Indices }
    }

    /// A short dimension, with an entry for each of the `numbers`.
    pub fn of_numbers(name: &'static str, numbers: Vec<i64>) -> Self {
        let length = numbers.len();
        Self { name, length, chunk: length, labels: Labels::Numbers(numbers) }
    }

    /// A short dimension, with an entry for each of the `texts`.
    pub fn of_texts(name: &'static str, texts: Vec<String>) -> Self {
        let length = texts.len();
        Self { name, length, chunk: length, labels: Labels::Texts(texts) }
    }
}

/// A dataset of values.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub element: Element,
    /// The slowest comes first. In a [`Timeline`], the dataset has the steps as one more dimension
    /// before these, and "an entry" means its values at one step.
    pub dimensions: Vec<Dimension>,
}

impl Variable {
    pub fn new(name: impl Into<String>, element: Element, dimensions: Vec<Dimension>) -> Self {
        Self { name: name.into(), element, dimensions }
    }

    /// The shape of an entry.
    pub fn shape(&self) -> Vec<usize> {
        self.dimensions.iter().map(|dimension| dimension.length).collect()
    }

    /// The number of values in an entry.
    pub fn values(&self) -> usize {
        self.dimensions.iter().map(|dimension| dimension.length).product()
    }

    /// The names of the dataset's dimensions. In a timeline, they begin with that of its `steps`.
    pub fn dimension_names(&self, steps: Option<&'static str>) -> Vec<&'static str> {
        steps.into_iter().chain(self.dimensions.iter().map(|dimension| dimension.name)).collect()
    }
}

/// Datasets that grow together: each gets one entry at every step in a list of steps.
pub struct Timeline {
    /// The name of that list, a dataset of u64 that labels the first dimension of the others.
    pub steps: &'static str,
    pub variables: Vec<Variable>,
}

impl Timeline {
    /// The number of values in a row, which has one entry of each variable, in their order.
    pub fn width(&self) -> usize {
        self.variables.iter().map(Variable::values).sum()
    }

    /// Each variable, with the range that its values take in a row.
    pub fn columns(&self) -> impl Iterator<Item = (&Variable, Range<usize>)> {
        self.variables.iter().scan(0, |end, variable| {
            let start = *end;
            *end += variable.values();
            Some((variable, start..*end))
        })
    }
}
