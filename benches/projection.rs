//! Scaling to 4096 ranks, projected from this machine's cost a cell and its counted messages.

mod job;

use std::fs;
use std::path::Path;
use std::process::Command;

/// The network: 100 Gb/s for a node of 64 ranks, with no message staying on its node.
const LATENCY: f64 = 2e-6;
const BYTES_A_SECOND: f64 = 12.5e9 / 64.0;
/// What the one writing rank gets from the file system.
const WRITTEN_A_SECOND: f64 = 1e9;

/// The worlds are square tori. Lengths are cells, or the bots' units.
struct Model {
    name: &'static str,
    flags: fn(f64) -> String,
    /// Of a rank's square under weak scaling, and of the world under strong scaling.
    weak_side: f64,
    strong_side: f64,
    /// Of the worlds whose messages are counted, and whose cost is measured, with their steps.
    counted: (f64, u32),
    timed: (f64, u32),
    /// The columns and rows that a tile plays beyond its own. Bots' ghosts are in their cost.
    replayed: [f64; 2],
    /// How deep, across and down, the rim that a tile sends is.
    rim: [f64; 2],
    /// Of a snapshot, for each unit of area.
    stored_bytes: f64,
}

const MODELS: [Model; 3] = [
    Model {
        name: "grid",
        flags: |side| format!("grid --size {side}"),
        weak_side: 4096.0,
        strong_side: 65536.0,
        counted: (2048.0, 100),
        timed: (4096.0, 200),
        replayed: [512.0, 32.0],
        rim: [32.0, 28.0],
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
        stored_bytes: 23.0 * 0.03,
    },
];

/// A rank's part of a world.
struct Tile {
    /// The area that it plays.
    work: f64,
    /// The area that it sends to other ranks in an exchange, and in how many messages.
    rim: f64,
    messages: f64,
}

impl Model {
    /// As the program cuts the world: for the least work on a lattice, and else the shortest edges.
    fn tile(&self, side: f64, ranks: u32) -> Tile {
        let is_lattice = self.replayed[0] > 0.0;
        let cuts = (0..=ranks.ilog2()).map(|power| [1 << power, ranks >> power].map(f64::from));
        // A tile is whole chunks of the run file.
        let chunks = if side > 16384.0 { [128.0; 2] } else { [side / 256.0, side / 64.0] };
        let cuts = cuts.filter(|cut| !is_lattice || (cut[0] <= chunks[0] && cut[1] <= chunks[1]));
        let tiles = cuts.map(|[columns, rows]| {
            let (width, height, cut) =
                (side / columns, side / rows, [columns, rows].map(|n| f64::from(n > 1.0)));
            // The ecology joins an uncut row's ends without ghosts, and its columns span the ghost rows.
            let (window, column) = match self.name {
                "ecology" => (width + self.replayed[0] * cut[0], height + 2.0 * self.rim[1]),
                _ => (width + self.replayed[0], height),
            };
            let messages = match is_lattice {
                true => 2.0 * (cut[0] + cut[1]),
                false => columns.min(3.0) * rows.min(3.0) - 1.0,
            };
            let rim = 2.0 * (cut[0] * self.rim[0] * column + cut[1] * self.rim[1] * window);
            let cost = if is_lattice { (width + 512.0) * (height + 32.0) } else { width + height };
            (cost, Tile { work: window * (height + self.replayed[1]), rim, messages })
        });
        tiles.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a cut").1
    }

    fn command(&self, side: f64, steps: u32) -> String {
        format!("{} --boundary periodic --steps {steps}", (self.flags)(side))
    }

    /// The messages and the bytes that the busiest rank sends in a step.
    fn count(&self, ranks: u32, counter: &Path) -> [f64; 2] {
        let ((side, steps), file) = (self.counted, counter.with_extension("txt"));
        let sent = |steps: u32| {
            fs::write(&file, "").expect("a scratch file");
            let settings = [("LD_PRELOAD", counter), ("COUNT_FILE", &file)];
            let [preload, output] =
                settings.map(|(name, path)| format!("{name}={}", path.display()));
            let flags = self.command(side, steps) + " --no-output";
            job::run(ranks as usize, &["env", &preload, &output], &flags).expect("it is accepted");
            let text = fs::read_to_string(&file).expect("the ranks have counted");
            let numbers = |line: &str| {
                Vec::from_iter(line.split(' ').map(|n| n.parse::<u64>().expect("a count")))
            };
            let mut lines = Vec::from_iter(text.lines().map(numbers));
            lines.sort();
            lines
        };
        let (start, end) = (sent(0), sent(steps));
        [1, 2].map(|field| {
            let most = start.iter().zip(&end).map(|(start, end)| end[field] - start[field]).max();
            most.unwrap_or(0) as f64 / f64::from(steps)
        })
    }

    /// The best of three, for each unit of area played and of area stored.
    fn costs(&self) -> [f64; 2] {
        let (side, steps) = self.timed;
        let best = |flags: &str, clock| {
            (0..3).filter_map(|_| job::seconds(1, flags, &[clock])).fold(f64::MAX, f64::min)
        };
        let playing = best(&self.command(side, steps), "compute") / f64::from(steps);
        let storing = best(&(self.command(side, 3) + " --snapshot-every 1"), "output") / 4.0;
        [playing / self.tile(side, 1).work, storing / (side * side)]
    }
}

fn main() {
    let counter = Path::new(env!("CARGO_TARGET_TMPDIR")).join("count_mpi.so");
    let mut compiler = Command::new(std::env::var("MPICC").unwrap_or("mpicc".to_owned()));
    compiler.args([
        "-shared",
        "-fPIC",
        concat!(env!("CARGO_MANIFEST_DIR"), "/benches/count_mpi.c"),
        "-o",
    ]);
    assert!(compiler.arg(&counter).status().expect("mpicc runs").success());

    let (mut counts, mut projections) = (String::new(), String::new());
    for model in &MODELS {
        let ([playing, storing], counted) =
            (model.costs(), [4, 16, 64].map(|ranks| (ranks, model.count(ranks, &counter))));
        // The count at 64 ranks is scaled by the tile's rim. Those at 4 and 16 check that.
        let (yardstick, [messages, bytes]) = (model.tile(model.counted.0, 64), counted[2].1);
        let traffic = |tile: &Tile| {
            [messages * tile.messages / yardstick.messages, bytes * tile.rim / yardstick.rim]
        };
        let cells = counted.map(|(ranks, [messages, bytes])| {
            let expected = traffic(&model.tile(model.counted.0, ranks))[1];
            format!(
                "{messages:.1}, {:.1} kB ({:+.0}%)",
                bytes / 1e3,
                100.0 * (expected / bytes - 1.0)
            )
        });
        counts += &format!(
            "| {} {} | {:.3} ns | {} |\n",
            model.name,
            model.counted.0,
            playing * 1e9,
            cells.join(" | ")
        );

        for is_weak in [true, false] {
            let side = |ranks: u32| {
                if is_weak { model.weak_side * f64::from(ranks).sqrt() } else { model.strong_side }
            };
            let step = |ranks: u32| {
                let tile = model.tile(side(ranks), ranks);
                let [messages, bytes] = traffic(&tile);
                // The reduction after each step takes a message for each doubling of the ranks.
                playing * tile.work
                    + LATENCY * (messages + f64::from(ranks.ilog2()))
                    + bytes / BYTES_A_SECOND
            };
            let area = |ranks: u32| side(ranks).powi(2) / f64::from(ranks);
            let efficiency =
                |ranks| format!("{:.0}%", 100.0 * step(1) / area(1) * area(ranks) / step(ranks));
            let snapshot = area(4096) * (storing + 4096.0 * model.stored_bytes / WRITTEN_A_SECOND);
            projections += &format!(
                "| {}, {} | {} | {:.2} ms | {snapshot:.2} s, or {:.0} steps |\n",
                model.name,
                if is_weak {
                    format!("weak: {} a side for each rank", model.weak_side)
                } else {
                    format!("strong: {} a side", model.strong_side)
                },
                [64, 256, 1024, 4096].map(efficiency).join(" | "),
                1e3 * step(4096),
                snapshot / step(4096)
            );
        }
    }
    println!(
        "| Measured on a torus | A step's cost for a unit of area | 4 ranks | 16 | 64 |\n|---|---|---|---|---|\n{counts}"
    );
    print!(
        "| Projected efficiency | 64 ranks | 256 | 1024 | 4096 | A step at 4096 | A snapshot at 4096 |\n|---|---|---|---|---|---|---|\n{projections}"
    );
}
