//! A k-d tree of the bots of one species, for patches that are too crowded for cell lists.
//!
//! Each node splits its bots in half across the longer side of their bounding box. Node n has the
//! children 2n + 1 and 2n + 2, and its bots are a run of one array. A search skips every node whose
//! box is further away than the closest bot so far.

use crate::particles::metric::Metric;
use crate::world::Particles;

/// The most bots in a leaf.
const LEAF: usize = 16;

/// The most bots in a node that is built without calling `must_stop`.
const UNPOLLED: usize = 1 << 10;

/// A squared distance and an id. The bot with the lesser pair counts as the closer.
pub type Closeness = (f64, u32);

#[derive(Clone, Copy)]
struct Point {
    position: [f64; 2],
    id: u32,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// The least and the greatest coordinate on each axis.
    bounds: [[f64; 2]; 2],
    /// The lowest id in the node, so that a search need not compare all the bots on one spot.
    lowest_id: u32,
}

pub struct KdTree {
    points: Vec<Point>,
    nodes: Vec<Node>,
}

impl KdTree {
    pub const BYTES_PER_BOT: usize = size_of::<Point>() + 4 * size_of::<Node>() / LEAF;

    /// Builds the tree of one `species`. Returns `None` if `must_stop` returns true meanwhile.
    pub fn new(
        particles: &Particles,
        species: u8,
        must_stop: &mut dyn FnMut() -> bool,
    ) -> Option<Self> {
        let members = || (0..particles.len()).filter(|&bot| particles.species[bot] == species);
        let mut points = Vec::with_capacity(members().count());
        let point = |bot| Point { position: particles.position(bot), id: particles.id[bot] };
        points.extend(members().map(point));
        let mut nodes = vec![Node::default(); 2 * points.len().div_ceil(LEAF).next_power_of_two()];
        build(&mut nodes, 0, &mut points, must_stop)?;
        Some(Self { points, nodes })
    }

    /// The closest bot, if any is closer than `limit`.
    pub fn closest(&self, metric: Metric, from: [f64; 2], limit: Closeness) -> Option<Closeness> {
        let mut query = Query::<false> { nodes: &self.nodes, metric, from, best: limit };
        query.visit(0, &self.points);
        Some(query.best).filter(|&best| best < limit)
    }

    /// Whether any bot is closer than `limit`.
    pub fn has_closer(&self, metric: Metric, from: [f64; 2], limit: Closeness) -> bool {
        Query::<true> { nodes: &self.nodes, metric, from, best: limit }.visit(0, &self.points)
    }
}

/// Fills in `node` and its descendants, and orders their `points` to match.
fn build(
    nodes: &mut [Node],
    node: usize,
    points: &mut [Point],
    must_stop: &mut dyn FnMut() -> bool,
) -> Option<()> {
    if points.len() > UNPOLLED && must_stop() {
        return None;
    }
    let current = &mut nodes[node];
    *current = Node { bounds: [[f64::INFINITY, f64::NEG_INFINITY]; 2], lowest_id: u32::MAX };
    for point in &*points {
        for ([low, high], coordinate) in current.bounds.iter_mut().zip(point.position) {
            *low = if coordinate < *low { coordinate } else { *low };
            *high = if coordinate > *high { coordinate } else { *high };
        }
        current.lowest_id = current.lowest_id.min(point.id);
    }
    if points.len() > LEAF {
        let [width, height] = current.bounds.map(|[low, high]| high - low);
        let (axis, half) = (usize::from(height > width), points.len() / 2);
        // No coordinate is negative, so their bit patterns sort as they do.
        points.select_nth_unstable_by_key(half, |point| point.position[axis].to_bits());
        let (first, second) = points.split_at_mut(half);
        build(nodes, 2 * node + 1, first, must_stop)?;
        build(nodes, 2 * node + 2, second, must_stop)?;
    }
    Some(())
}

/// A search for the closest bot, or with `ANY_WILL_DO` for any bot closer than `best`.
struct Query<'a, const ANY_WILL_DO: bool> {
    nodes: &'a [Node],
    metric: Metric,
    from: [f64; 2],
    best: Closeness,
}

impl<const ANY_WILL_DO: bool> Query<'_, ANY_WILL_DO> {
    /// Returns whether the search can stop.
    fn visit(&mut self, node: usize, points: &[Point]) -> bool {
        if points.len() <= LEAF {
            for point in points {
                let found = (self.metric.distance_squared(self.from, point.position), point.id);
                if found < self.best {
                    if ANY_WILL_DO {
                        return true;
                    }
                    self.best = found;
                }
            }
            return false;
        }
        let child = |node: usize, points| {
            let Node { bounds, lowest_id } = self.nodes[node];
            ((self.metric.least_distance_squared(self.from, bounds), lowest_id), node, points)
        };
        let (first, second) = points.split_at(points.len() / 2);
        let (first, second) = (child(2 * node + 1, first), child(2 * node + 2, second));
        let (near, far) = if second.0 < first.0 { (second, first) } else { (first, second) };
        (near.0 < self.best && self.visit(near.1, near.2))
            || (far.0 < self.best && self.visit(far.1, far.2))
    }
}
