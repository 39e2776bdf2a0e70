//! Where a model happens: the sites of a lattice or of a graph and their neighbours, and the sizes
//! and the parts of a world.
//!
//! Sites are numbered row by row and then layer by layer, and row 0 is at the top. The nodes of a
//! graph count as one row. Axis 0 is x, axis 1 is y and axis 2 is z.

mod adjacency;
mod graph;
mod lattice;
mod neighbours;
mod region;
mod shapes;

pub use self::adjacency::{Adjacency, below};
pub use self::graph::{Degrees, Edge, Graph, MOST_EDGES, MOST_NODES, NodeLabels};
pub use self::lattice::{Geometry, Lattice};
pub use self::neighbours::{DIRECTIONS, LONGEST_RADIUS, MOST_NEIGHBOURS, Neighbours, Offset};
pub use self::region::Region;
pub use self::shapes::{Boundary, Extent, Rectangle, Size};
