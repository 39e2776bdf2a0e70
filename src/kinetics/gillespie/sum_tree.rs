//! A tree whose leaves are rates, and whose other entries are the sums of their children.

/// The number of a node's children, which fill one cache line.
const WIDTH: usize = 8;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Node([f64; WIDTH]);

impl Node {
    #[inline(always)]
    fn sum(&self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + b) + (c + d)) + ((e + f) + (g + h))
    }

    /// The child within whose rate a `number` below the sum falls, and how far within. It is never a
    /// child whose rate is 0, even if rounding has taken the number beyond the sum.
    #[inline(always)]
    fn find(&self, number: f64) -> (usize, f64) {
        // These additions hardly wait for each other. A child of rate 0 still starts where the next one does.
        let [a, b, c, d, e, f, g, _] = self.0;
        let half = (a + b) + (c + d);
        let starts =
            [0.0, a, a + b, (a + b) + c, half, half + e, half + (e + f), half + ((e + f) + g)];
        let mut child = starts[1..].iter().map(|&start| usize::from(start <= number)).sum();
        while self.0[child % WIDTH] == 0.0 {
            child -= 1;
        }
        (child, number - starts[child % WIDTH])
    }
}

#[derive(Clone)]
pub struct SumTree {
    /// From the leaves up to the root, which is one node.
    levels: Vec<Vec<Node>>,
    /// The nodes of leaves that have changed since the last [`SumTree::refresh`].
    changed: Vec<u32>,
}

impl SumTree {
    pub const BYTES_A_LEAF: usize = 10;

    pub fn zeros(leaves: usize) -> Self {
        let above = |&nodes: &usize| (nodes > 1).then(|| nodes.div_ceil(WIDTH));
        let lengths = std::iter::successors(Some(leaves.div_ceil(WIDTH)), above);
        Self {
            levels: lengths.map(|nodes| vec![Node([0.0; WIDTH]); nodes]).collect(),
            changed: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn rate(&self, leaf: usize) -> f64 {
        self.levels[0][leaf / WIDTH].0[leaf % WIDTH]
    }

    /// Sets the `rate` of a `leaf`. The sums follow at the next [`SumTree::refresh`].
    #[inline(always)]
    pub fn set(&mut self, leaf: usize, rate: f64) {
        let node = leaf / WIDTH;
        let before = std::mem::replace(&mut self.levels[0][node].0[leaf % WIDTH], rate);
        // The node is listed and dropped again, since a branch on the rates could not be predicted.
        let is_new = (before != rate) & (self.changed.last() != Some(&(node as u32)));
        let length = self.changed.len() + usize::from(is_new);
        self.changed.push(node as u32);
        self.changed.truncate(length);
    }

    /// Works out the sums above the leaves that have changed, and returns the total.
    #[inline(always)]
    pub fn refresh(&mut self) -> f64 {
        let (mut below, above) = self.levels.split_first_mut().expect("there are leaves");
        let mut changed = &mut self.changed[..];
        for level in above {
            // Once there are fewer nodes than changes, each node is summed once.
            if below.len() <= changed.len() {
                changed = &mut changed[..below.len()];
                changed.iter_mut().zip(0..).for_each(|(node, number)| *node = number);
            }
            for node in &mut *changed {
                let child = *node as usize;
                level[child / WIDTH].0[child % WIDTH] = below[child].sum();
                *node /= WIDTH as u32;
            }
            below = level;
        }
        self.changed.clear();
        below[0].sum()
    }

    /// The leaf within whose rate a `number` below the total falls.
    #[inline(always)]
    pub fn find(&self, mut number: f64) -> usize {
        self.levels.iter().rev().fold(0, |node, level| {
            let (child, rest) = level[node].find(number);
            number = rest;
            node * WIDTH + child
        })
    }
}
