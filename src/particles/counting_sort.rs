//! A counting sort that remembers where each bucket lies in the result.

use std::ops::Range;

#[derive(Clone, Default)]
pub struct CountingSort {
    /// Bucket `n` takes the places from `bounds[n]` to `bounds[n + 1]`.
    bounds: Vec<u32>,
}

impl CountingSort {
    /// Calls `put` with each of the `elements` and its place in the sorted order. `bucket_of` gives an
    /// element's bucket, which is below `buckets`.
    #[inline(always)]
    pub fn sort<T: Copy>(
        &mut self,
        elements: impl Iterator<Item = T> + Clone,
        buckets: usize,
        bucket_of: impl Fn(T) -> usize,
        mut put: impl FnMut(T, usize),
    ) {
        self.bounds.clear();
        self.bounds.resize(buckets + 2, 0);
        let bounds = &mut self.bounds[..];
        for element in elements.clone() {
            bounds[bucket_of(element) + 2] += 1;
        }
        let mut sum = 0;
        for bound in &mut *bounds {
            sum += *bound;
            *bound = sum;
        }
        // Bucket n now has its start in entry n + 1. Filling the bucket advances that to its end.
        for element in elements {
            let next = &mut bounds[bucket_of(element) + 1];
            put(element, *next as usize);
            *next += 1;
        }
    }

    /// The places that a range of `buckets` took in the last sort.
    #[inline(always)]
    pub fn places(&self, buckets: Range<usize>) -> Range<usize> {
        self.bounds[buckets.start] as usize..self.bounds[buckets.end] as usize
    }
}
