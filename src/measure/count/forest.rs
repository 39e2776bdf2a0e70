//! A union-find forest of the parts of clusters, which keeps only the clusters that can still grow.

/// The number of bins of cluster sizes. Bin n has the sizes from 2^n to 2^(n + 1) - 1.
pub const SIZE_BINS: usize = 40;

/// The clusters of one species.
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Clusters {
    /// The number of clusters in each bin of sizes.
    pub by_size: [u64; SIZE_BINS],
    /// The size of the largest.
    pub largest: u64,
}

impl Clusters {
    pub const NONE: Self = Self { by_size: [0; SIZE_BINS], largest: 0 };

    pub fn add(&mut self, size: u64) {
        self.by_size[(size.ilog2() as usize).min(SIZE_BINS - 1)] += 1;
        self.largest = self.largest.max(size);
    }
}

/// A part of a cluster. Its number in the forest is its label.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Part {
    parent: usize,
    /// The size of the cluster so far, if this part is its root.
    sites: u64,
    /// The index of its species.
    species: usize,
}

pub struct Forest {
    parts: Vec<Part>,
    /// The clusters of each species that are complete, and have left the forest.
    pub complete: Vec<Clusters>,
}

impl Forest {
    pub fn new(species: usize) -> Self {
        Self { parts: Vec::new(), complete: vec![Clusters::NONE; species] }
    }

    pub fn labels(&self) -> usize {
        self.parts.len()
    }

    /// Adds a part with this number of `sites` in a `state` that is a species, and returns its label.
    #[inline]
    pub fn add(&mut self, state: u8, sites: u64) -> usize {
        let label = self.parts.len();
        self.parts.push(Part { parent: label, sites, species: usize::from(state) - 1 });
        label
    }

    #[inline]
    fn root(&mut self, mut label: usize) -> usize {
        while self.parts[label].parent != label {
            self.parts[label].parent = self.parts[self.parts[label].parent].parent;
            label = self.parts[label].parent;
        }
        label
    }

    #[inline]
    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        let (older, newer) = (a.min(b), a.max(b));
        self.parts[older].sites += std::mem::take(&mut self.parts[newer].sites);
        self.parts[newer].parent = older;
    }

    /// Keeps one part for each cluster that has an `open` label, and renumbers those labels. All other
    /// clusters are complete.
    pub fn close<'a>(&mut self, open: impl Iterator<Item = &'a mut usize>) {
        const DROPPED: usize = usize::MAX;
        let (mut kept, mut moved) = (Vec::new(), vec![DROPPED; self.parts.len()]);
        for label in open {
            let root = self.root(*label);
            if moved[root] == DROPPED {
                moved[root] = kept.len();
                kept.push(Part { parent: kept.len(), ..self.parts[root] });
            }
            *label = moved[root];
        }
        // Only roots have sites.
        for (part, moved) in self.parts.iter().zip(moved) {
            if part.sites > 0 && moved == DROPPED {
                self.complete[part.species].add(part.sites);
            }
        }
        self.parts = kept;
    }

    /// The forest as a message for [`Forest::take_in`].
    pub fn words(&self) -> Vec<u64> {
        [bytemuck::cast_slice(&self.complete), bytemuck::cast_slice::<_, u64>(&self.parts)].concat()
    }

    /// Adds another rank's forest. Returns what has been added to its labels.
    pub fn take_in(&mut self, words: &[u64]) -> usize {
        let (complete, parts) = words.split_at(size_of_val(&self.complete[..]) / 8);
        for (all, more) in
            self.complete.iter_mut().zip(bytemuck::cast_slice::<_, Clusters>(complete))
        {
            all.by_size.iter_mut().zip(more.by_size).for_each(|(number, more)| *number += more);
            all.largest = all.largest.max(more.largest);
        }
        let shift = self.parts.len();
        let shifted = |&part: &Part| Part { parent: part.parent + shift, ..part };
        self.parts.extend(bytemuck::cast_slice(parts).iter().map(shifted));
        shift
    }
}
