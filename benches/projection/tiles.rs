//! The worlds of the projection, and the tiles that the program would cut them into.

pub const BOTS_AN_AREA: f64 = 0.03;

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
    /// The columns and rows that a tile plays beyond its own. Bots' ghosts are in their cost.
    pub replayed: [f64; 2],
    /// How deep, across and down, the rim that a tile sends is.
    pub rim: [f64; 2],
    /// Of a snapshot, for each unit of area.
    pub stored_bytes: f64,
}

pub const MODELS: [Model; 3] = [
    Model {
        name: "grid",
        flags: |side| format!("grid --size {side}"),
        weak_side: 4096.0,
        strong_side: 65536.0,
        counted: (2048.0, 100),
        timed: (4096.0, 200),
        replayed: [512.0, 32.0],
        rim: [32.0, 32.0],
        stored_bytes: 0.28,
    },
    Model {
        name: "ecology",
        flags: |side| format!("ecology --exchange 60 --size {side}"),
        weak_side: 2048.0,
        strong_side: 16384.0,
        counted: (2048.0, 20),
        timed: (2048.0, 40),
        replayed: [256.0, 32.0],
        rim: [128.0, 32.0],
        stored_bytes: 0.27,
    },
    Model {
        name: "bots",
        flags: |side| format!("bots --size {side} --counts {:.0}", side * side / 100.0),
        weak_side: 5000.0,
        strong_side: 50000.0,
        counted: (5000.0, 8),
        timed: (5000.0, 60),
        replayed: [0.0, 0.0],
        rim: [1.0, 1.0],
        stored_bytes: 25.0 * BOTS_AN_AREA,
    },
];

/// A rank's part of a world.
pub struct Tile {
    pub height: f64,
    /// The area that it owns, that it holds with its ghosts, and that it plays.
    pub owned: f64,
    pub held: f64,
    pub work: f64,
    /// The area that it sends to other ranks in an exchange, and in how many messages.
    pub rim: f64,
    pub messages: f64,
}

impl Model {
    pub fn is_lattice(&self) -> bool {
        self.replayed[0] > 0.0
    }

    /// As the program cuts the world: for the least work on a lattice, and else the shortest edges.
    pub fn tile(&self, side: f64, ranks: u32) -> Tile {
        let cuts = (0..=ranks.ilog2()).map(|power| [1 << power, ranks >> power].map(f64::from));
        // A tile is whole chunks of the run file.
        let chunks = if side > 16384.0 { [128.0; 2] } else { [side / 256.0, side / 64.0] };
        let cuts =
            cuts.filter(|cut| !self.is_lattice() || (cut[0] <= chunks[0] && cut[1] <= chunks[1]));
        let tiles = cuts.map(|[columns, rows]| {
            let (width, height, cut) =
                (side / columns, side / rows, [columns, rows].map(|n| f64::from(n > 1.0)));
            // An uncut row's ends are joined without ghosts, unless it is a wide grid's.
            let has_ghosts = columns > 1.0 || (self.name == "grid" && side > 2048.0);
            let window = width + self.replayed[0] * f64::from(has_ghosts);
            let messages = match self.is_lattice() {
                true => 2.0 * (cut[0] + cut[1]),
                false => columns.min(3.0) * rows.min(3.0) - 1.0,
            };
            let rim =
                2.0 * (cut[0] * self.rim[0] * self.column(height) + cut[1] * self.rim[1] * window);
            let (held, work) =
                (window * (height + 2.0 * self.replayed[1]), window * (height + self.replayed[1]));
            (
                if self.is_lattice() { work } else { width + height },
                Tile { height, owned: width * height, held, work, rim, messages },
            )
        });
        tiles.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a cut").1
    }

    /// The rows of the ghost columns of a tile of this `height`. The ecology's span its ghost rows.
    pub fn column(&self, height: f64) -> f64 {
        height + if self.name == "ecology" { 2.0 * self.rim[1] } else { 0.0 }
    }

    pub fn command(&self, side: f64, steps: u32) -> String {
        format!("{} --boundary periodic --steps {steps}", (self.flags)(side))
    }
}
