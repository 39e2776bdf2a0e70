//! The worlds of the projection, and the tiles that the program would cut them into.

pub const BOTS_AN_AREA: f64 = 0.03;
pub const CELLS_A_BYTE: f64 = 4.0;

/// The worlds are square tori. Lengths are cells, or the bots' units.
pub struct Model {
    pub name: &'static str,
    pub flags: fn(f64) -> String,
    /// Of a rank's square under weak scaling, and of the world under strong scaling.
    pub weak_side: f64,
    pub strong_side: f64,
    /// Of the worlds whose messages are counted, and whose cost is measured, with their steps.
    pub counted: (f64, u32),
    pub timed: (f64, u32),
    /// Bots' ghosts are in their cost.
    pub halo: Option<Halo>,
    /// Of a snapshot, for each unit of area.
    pub stored_bytes: f64,
}

/// A lattice's ghosts, in cells.
#[derive(Clone, Copy)]
pub struct Halo {
    /// The columns that a word spans, and those of it that are ghosts.
    word: f64,
    pub overlap: f64,
    /// The ghost rows on each side.
    pub depth: f64,
    /// Whether the columns that are sent span the ghost rows.
    has_corners: bool,
    /// The columns, and the rows on each side, that the program counts for the ghosts when it cuts the world.
    cost: [f64; 2],
}

pub const MODELS: [Model; 3] = [
    Model {
        name: "grid",
        flags: |side| format!("grid --size {side}"),
        weak_side: 4096.0,
        strong_side: 65536.0,
        counted: (2048.0, 100),
        timed: (4096.0, 200),
        halo: Some(Halo {
            word: 256.0,
            overlap: 64.0,
            depth: 32.0,
            has_corners: false,
            cost: [320.0, 48.0],
        }),
        stored_bytes: 0.28,
    },
    Model {
        name: "ecology",
        flags: |side| format!("ecology --exchange 60 --size {side}"),
        weak_side: 2048.0,
        strong_side: 16384.0,
        counted: (2048.0, 20),
        timed: (2048.0, 40),
        halo: Some(Halo {
            word: 128.0,
            overlap: 128.0,
            depth: 16.0,
            has_corners: true,
            cost: [160.0, 24.0],
        }),
        stored_bytes: 0.27,
    },
    Model {
        name: "bots",
        flags: |side| format!("bots --size {side} --counts {:.0}", side * side / 100.0),
        weak_side: 5000.0,
        strong_side: 50000.0,
        counted: (5000.0, 8),
        timed: (5000.0, 60),
        halo: None,
        stored_bytes: 25.0 * BOTS_AN_AREA,
    },
];

/// A rank's part of a world.
pub struct Tile {
    /// How many tiles there are across and down.
    cut: [f64; 2],
    pub width: f64,
    pub height: f64,
    /// The width with any word of ghosts.
    pub window: f64,
    /// The area that it plays.
    pub work: f64,
}

/// What the busiest rank sends in a step.
#[derive(Clone, Copy)]
pub struct Traffic {
    pub messages: f64,
    pub bytes: f64,
}

impl Tile {
    pub fn owned(&self) -> f64 {
        self.width * self.height
    }
}

impl Model {
    /// As the program cuts the world: for the least cost on a lattice, and else the shortest edges.
    pub fn tile(&self, side: f64, ranks: u32) -> Tile {
        let cuts = (0..=ranks.ilog2()).map(|power| [1 << power, ranks >> power].map(f64::from));
        // A tile is whole chunks of the run file.
        let chunks = if side > 16384.0 { [128.0; 2] } else { [side / 256.0, side / 64.0] };
        let fits = |cut: &[f64; 2]| cut[0] <= chunks[0] && cut[1] <= chunks[1];
        let tiles = cuts.filter(|cut| self.halo.is_none() || fits(cut)).map(|cut| {
            let [width, height] = cut.map(|parts| side / parts);
            let plain = Tile { cut, width, height, window: width, work: width * height };
            let Some(Halo { word, depth, cost, .. }) = self.halo else {
                return (width + height, plain);
            };
            // An uncut row's ends are joined without ghosts, unless it is a wide grid's.
            let words = f64::from(cut[0] > 1.0 || (self.name == "grid" && side > 2048.0));
            // Half of the ghost rows are played. A tile that spans the torus has 32 on each side.
            let (window, rows) = (width + words * word, if cut[1] > 1.0 { depth } else { 32.0 });
            (
                (width + words * cost[0]) * (height + 2.0 * cost[1]),
                Tile { window, work: window * (height + rows), ..plain },
            )
        });
        tiles.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a cut").1
    }

    /// From what was `counted` of a `yardstick`, whose rows alone are cut if it is a lattice's. That gives
    /// only how often rows are exchanged, or the bots' bytes for a length of edge.
    pub fn traffic(&self, tile: &Tile, (yardstick, counted): (&Tile, Traffic)) -> Traffic {
        let is_cut = |tile: &Tile| tile.cut.map(|parts| f64::from(parts > 1.0));
        let Some(Halo { overlap, depth, .. }) = self.halo else {
            let neighbours = |tile: &Tile| tile.cut[0].min(3.0) * tile.cut[1].min(3.0) - 1.0;
            let edge = |tile: &Tile| is_cut(tile)[0] * tile.height + is_cut(tile)[1] * tile.width;
            return Traffic {
                messages: counted.messages * neighbours(tile) / neighbours(yardstick),
                bytes: counted.bytes * edge(tile) / edge(yardstick),
            };
        };
        // As many columns go stale in a step as rows. They are sent in multiples of 16.
        let ([across, down], stale) = (is_cut(tile), counted.messages / 2.0 * depth);
        let columns = across * (stale / 16.0).ceil() * 16.0 * self.column(tile);
        Traffic {
            messages: 2.0 * (across * (2.0 * stale / overlap).ceil() + down * stale / depth),
            bytes: 2.0 * (columns + down * stale * tile.window) / CELLS_A_BYTE,
        }
    }

    /// The rows of the columns that a tile sends.
    fn column(&self, tile: &Tile) -> f64 {
        tile.height + self.halo.filter(|halo| halo.has_corners).map_or(0.0, |halo| 2.0 * halo.depth)
    }

    pub fn command(&self, side: f64, steps: u32) -> String {
        format!("{} --boundary periodic --steps {steps}", (self.flags)(side))
    }
}
