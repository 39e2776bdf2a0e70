//! The worlds of the projection, the tiles that the program would cut them into, and their messages.

pub const BOTS_AN_AREA: f64 = 0.03;
const CELLS_A_BYTE: f64 = 4.0;

/// The side of a patch of bots, and the sides of a block of the exact schedule.
const PATCH: f64 = 500.0;
const BLOCK: [f64; 2] = [256.0, 128.0];

/// The worlds are square tori. Lengths are cells, or the bots' units.
pub struct Model {
    pub name: &'static str,
    pub flags: fn(f64) -> String,
    /// The side of a rank's square under weak scaling, and that of the world under strong scaling.
    pub weak_side: f64,
    pub strong_side: f64,
    /// The side and the steps of the world whose messages are counted, and of the one that is timed.
    pub counted: (f64, u32),
    pub timed: (f64, u32),
    pub ghosts: Ghosts,
    /// The bytes of a snapshot, for each unit of area.
    pub stored_bytes: f64,
}

#[derive(Clone, Copy)]
pub enum Ghosts {
    Planes(Halo),
    /// The cells and deferred ticks of the exact schedule, which are sent in each slice.
    Ticks,
    /// Their work is in a bot's cost.
    Bots,
}

/// The ghosts of a lattice of bit planes, in cells.
#[derive(Clone, Copy)]
pub struct Halo {
    /// The columns that a word spans, and how many of those are ghosts.
    word: f64,
    overlap: f64,
    /// The ghost rows on each side.
    depth: f64,
    /// The tile's own rows on each side that wait for the ghost rows, on average over the passes.
    rim: f64,
    /// Whether the columns that are sent span the ghost rows.
    has_corners: bool,
    /// The columns, and the rows on each side, that the program counts for the ghosts when it cuts the world.
    cost: [f64; 2],
}

pub const MODELS: [Model; 4] = [
    Model {
        name: "grid",
        flags: |side| format!("grid --size {side}"),
        weak_side: 4096.0,
        strong_side: 65536.0,
        counted: (2048.0, 100),
        timed: (4096.0, 200),
        ghosts: Ghosts::Planes(Halo {
            word: 256.0,
            overlap: 64.0,
            depth: 32.0,
            rim: 40.0,
            has_corners: false,
            cost: [320.0, 48.0],
        }),
        stored_bytes: 0.28,
    },
    Model {
        name: "ecology, parallel",
        flags: |side| format!("ecology --exchange 60 --size {side}"),
        weak_side: 2048.0,
        strong_side: 16384.0,
        counted: (2048.0, 20),
        timed: (2048.0, 40),
        ghosts: Ghosts::Planes(Halo {
            word: 128.0,
            overlap: 128.0,
            depth: 16.0,
            rim: 10.0,
            has_corners: true,
            cost: [160.0, 24.0],
        }),
        stored_bytes: 0.27,
    },
    Model {
        name: "ecology, exact",
        flags: |side| format!("ecology --exchange 1 --schedule exact --size {side}"),
        weak_side: 2048.0,
        strong_side: 16384.0,
        counted: (2048.0, 4),
        timed: (2048.0, 10),
        ghosts: Ghosts::Ticks,
        stored_bytes: 0.27,
    },
    Model {
        name: "bots",
        flags: |side| format!("bots --size {side} --counts {:.0}", side * side / 100.0),
        weak_side: 5000.0,
        strong_side: 50000.0,
        counted: (5000.0, 8),
        timed: (5000.0, 60),
        ghosts: Ghosts::Bots,
        stored_bytes: 25.0 * BOTS_AN_AREA,
    },
];

/// A rank's part of a world.
pub struct Tile {
    /// How many tiles there are across and down.
    cut: [f64; 2],
    width: f64,
    height: f64,
    /// The width with any word of ghosts.
    window: f64,
    /// The area that it simulates, or that would cost as much.
    pub work: f64,
}

/// What the busiest rank sends in a step.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub messages: f64,
    pub bytes: f64,
}

/// The rounds of messages of one kind in a step. The messages of a round travel at the same time.
pub struct Rounds {
    pub count: f64,
    /// What they send together. A reduction sends nothing that counts.
    pub traffic: Traffic,
    /// The share of the step's work that is done while they travel.
    pub cover: f64,
}

impl Rounds {
    fn reductions(count: f64, cover: f64) -> Self {
        Self { count, traffic: Traffic::default(), cover }
    }
}

impl Tile {
    pub fn owned(&self) -> f64 {
        self.width * self.height
    }

    /// For each axis, 1 if the tile has other ranks at its ends, and else 0.
    fn is_cut(&self) -> [f64; 2] {
        self.cut.map(|parts| f64::from(parts > 1.0))
    }

    fn neighbours(&self) -> f64 {
        self.cut[0].min(3.0) * self.cut[1].min(3.0) - 1.0
    }

    /// Half the length of its edges with other ranks.
    fn edge(&self) -> f64 {
        self.is_cut()[0] * self.height + self.is_cut()[1] * self.width
    }

    /// The share of its area that is left without these `margins` at both ends of each axis.
    fn share_within(&self, margins: [f64; 2]) -> f64 {
        let left = |side: f64, margin: f64| (1.0 - 2.0 * margin / side).max(0.0);
        left(self.width, margins[0]) * left(self.height, margins[1])
    }
}

impl Model {
    /// As the program cuts the world: for the least cost on a lattice, and else the shortest edges.
    pub fn tile(&self, side: f64, ranks: u32) -> Tile {
        let cuts = (0..=ranks.ilog2()).map(|power| [1 << power, ranks >> power].map(f64::from));
        // A lattice's tile is whole chunks of the run file, and whole blocks.
        let most = match self.ghosts {
            Ghosts::Bots => [f64::INFINITY; 2],
            _ if side > 16384.0 => [128.0; 2],
            Ghosts::Ticks => BLOCK.map(|block| side / block),
            Ghosts::Planes(_) => [side / 256.0, side / 64.0],
        };
        let tiles = cuts.filter(|cut| cut[0] <= most[0] && cut[1] <= most[1]).map(|cut| {
            let [width, height] = cut.map(|parts| side / parts);
            let plain = Tile { cut, width, height, window: width, work: width * height };
            let Halo { word, depth, cost, .. } = match self.ghosts {
                Ghosts::Planes(halo) => halo,
                Ghosts::Bots => return (width + height, plain),
                Ghosts::Ticks => {
                    let work = (width + 32.0) * (height + 32.0);
                    return (work, Tile { work, ..plain });
                }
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

    /// The rounds of a `tile`, from what was `counted` of a `yardstick`. That gives only how often it
    /// exchanges, and, unless it has bit planes, the bytes for a length of edge.
    pub fn rounds(&self, tile: &Tile, (yardstick, counted): (&Tile, Traffic)) -> Vec<Rounds> {
        if tile.neighbours() == 0.0 {
            return Vec::new();
        }
        let [across, down] = tile.is_cut();
        let to_neighbours = |cover| Rounds {
            count: counted.messages / yardstick.neighbours(),
            traffic: Traffic {
                messages: counted.messages * tile.neighbours() / yardstick.neighbours(),
                bytes: counted.bytes * tile.edge() / yardstick.edge(),
            },
            cover,
        };
        let mut rounds = match self.ghosts {
            Ghosts::Bots => vec![to_neighbours(tile.share_within([across * PATCH, down * PATCH]))],
            Ghosts::Ticks => {
                let core = tile.share_within(BLOCK);
                let unsent = tile.share_within([across * BLOCK[0], down * BLOCK[1]]);
                let halos = to_neighbours(if core > 0.0 { unsent - core / 2.0 } else { 0.0 });
                vec![Rounds::reductions(halos.count, core / 2.0), halos]
            }
            Ghosts::Planes(Halo { overlap, depth, rim, has_corners, .. }) => {
                // The yardstick is cut into rows alone. As many columns go stale in a step as rows.
                let stale = counted.messages / 2.0 * depth;
                let both_ways = |count: f64, cells: f64, cover| Rounds {
                    count,
                    traffic: Traffic { messages: 2.0 * count, bytes: 2.0 * cells / CELLS_A_BYTE },
                    cover,
                };
                let column = tile.height + f64::from(has_corners) * 2.0 * depth;
                let interior = tile.window * (tile.height - 2.0 * rim).max(0.0) / tile.work;
                vec![
                    both_ways(down * stale / depth, down * stale * tile.window, interior),
                    // Columns are sent in multiples of 16.
                    both_ways(
                        across * (2.0 * stale / overlap).ceil(),
                        across * (stale / 16.0).ceil() * 16.0 * column,
                        0.0,
                    ),
                ]
            }
        };
        rounds.push(Rounds::reductions(1.0, 1.0));
        rounds
    }

    pub fn command(&self, side: f64, steps: u32) -> String {
        format!("{} --boundary periodic --steps {steps}", (self.flags)(side))
    }
}
