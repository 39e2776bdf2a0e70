//! Scaling to 4096 ranks, projected from this machine's cost a cell and its counted messages.

#[path = "../job/mod.rs"]
mod job;
mod tiles;

use std::fs;
use std::path::Path;
use std::process::Command;

use self::tiles::{BOTS_AN_AREA, CELLS_A_BYTE, Halo, MODELS, Model, Tile, Traffic};

/// The network: 100 Gb/s for a node of 64 ranks, with no message staying on its node.
const LATENCY: f64 = 2e-6;
const RANKS_A_NODE: f64 = 64.0;
const BYTES_A_SECOND: f64 = 12.5e9 / RANKS_A_NODE;
/// What a writing rank gets from the file system.
const WRITTEN_A_SECOND: f64 = 1e9;

/// For a snapshot, a bot goes to the rank that encodes it. Among 4096, that takes 3.5 hops on average.
const GATHERED_BYTES_A_BOT: f64 = 3.5 * 40.0;

/// What the check over TCP adds to each write to a socket.
const DELAY: f64 = 500e-6;

/// The variables that load `count_mpi.c`.
fn counting(counter: &Path) -> [String; 3] {
    let file = counter.with_extension("txt");
    [
        "env".to_owned(),
        format!("LD_PRELOAD={}", counter.display()),
        format!("COUNT_FILE={}", file.display()),
    ]
}

impl Model {
    /// Also returns the cells of a halo's first two messages: its ghost columns, and the ghost rows of one side.
    fn count(&self, ranks: u32, counter: &Path) -> (Traffic, [f64; 2]) {
        let ((side, steps), file) = (self.counted, counter.with_extension("txt"));
        let sent = |steps: u32| {
            fs::write(&file, "").expect("a scratch file");
            let flags = self.command(side, steps) + " --no-output";
            job::run(ranks as usize, &counting(counter).each_ref().map(String::as_str), &flags)
                .expect("it is accepted");
            let text = fs::read_to_string(&file).expect("the ranks have counted");
            let numbers = |line: &str| {
                Vec::from_iter(line.split(' ').map(|n| n.parse::<u64>().expect("a count")))
            };
            let mut lines = Vec::from_iter(text.lines().map(numbers));
            lines.sort();
            lines
        };
        let (start, end) = (sent(1), sent(1 + steps));
        let [messages, bytes] = [1, 2].map(|field| {
            let most = start.iter().zip(&end).map(|(start, end)| end[field] - start[field]).max();
            most.unwrap_or(0) as f64 / f64::from(steps)
        });
        (Traffic { messages, bytes }, [3, 4].map(|field| CELLS_A_BYTE * end[0][field] as f64))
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

    /// The best of three steps of two ranks over TCP with the [`DELAY`].
    fn delayed_step(&self, counter: &Path) -> f64 {
        let ((side, steps), delay) = (self.counted, format!("DELAY_US={}", DELAY * 1e6));
        let (counting, steps) = (counting(counter), steps.max(50));
        let mut wrapper = Vec::from_iter(counting.iter().map(String::as_str));
        wrapper.extend(["OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo", &delay]);
        let once = |_| {
            let summary = job::run(2, &wrapper, &(self.command(side, steps) + " --no-output"))?;
            ["compute", "exchange"]
                .iter()
                .map(|&clock| summary["seconds"][clock].as_f64())
                .sum::<Option<f64>>()
        };
        (0..3).filter_map(once).fold(f64::MAX, f64::min) / f64::from(steps)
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

    let (mut checks, mut projections) = (String::new(), String::new());
    for model in &MODELS {
        let ([playing, storing], side) = (model.costs(), model.counted.0);
        let (yardstick, (counted, _)) = (model.tile(side, 4), model.count(4, &counter));
        let traffic = |tile: &Tile| model.traffic(tile, (&yardstick, counted));
        // The reduction after each step takes a message for each doubling of the ranks.
        let step = |tile: &Tile, ranks: u32, latency: f64| {
            let Traffic { messages, bytes } = traffic(tile);
            playing * tile.work
                + latency * (messages + f64::from(ranks.ilog2()))
                + bytes / BYTES_A_SECOND
        };

        let (tile, (measured, [columns, rows])) = (model.tile(side, 64), model.count(64, &counter));
        let ghosts = model.halo.map(|Halo { overlap, depth, .. }| {
            let predicted = overlap * tile.height + 2.0 * depth * tile.window;
            format!("{:.1}, {:.1}", predicted / 1e3, (columns + 2.0 * rows) / 1e3)
        });
        checks += &format!(
            "| {} {side} | {:.3} ns | {:.1}, {:.1} | {:.1}, {:.1} | {} | {:.2}, {:.2} |\n",
            model.name,
            playing * 1e9,
            traffic(&tile).messages,
            measured.messages,
            traffic(&tile).bytes / 1e3,
            measured.bytes / 1e3,
            ghosts.unwrap_or_default(),
            1e3 * step(&model.tile(side, 2), 2, DELAY),
            1e3 * model.delayed_step(&counter),
        );

        for is_weak in [true, false] {
            let tile = |ranks: u32| {
                model.tile(
                    if is_weak {
                        model.weak_side * f64::from(ranks).sqrt()
                    } else {
                        model.strong_side
                    },
                    ranks,
                )
            };
            let step = |ranks: u32| step(&tile(ranks), ranks, LATENCY);
            let efficiency = |ranks| {
                format!(
                    "{:.0}%",
                    100.0 * step(1) / tile(1).owned() * tile(ranks).owned() / step(ranks)
                )
            };
            let gathered =
                if model.halo.is_some() { 0.0 } else { GATHERED_BYTES_A_BOT * BOTS_AN_AREA };
            let snapshot = |ranks_a_writer: f64| {
                let written = ranks_a_writer * model.stored_bytes / WRITTEN_A_SECOND;
                tile(4096).owned() * (storing + gathered / BYTES_A_SECOND + written) / step(4096)
            };
            projections += &format!(
                "| {}, {} | {} | {:.2} ms | {:.0} | {:.0} |\n",
                model.name,
                match is_weak {
                    true => format!("weak: {} a side for each rank", model.weak_side),
                    false => format!("strong: {} a side", model.strong_side),
                },
                [64, 256, 1024, 4096].map(efficiency).join(" | "),
                1e3 * step(4096),
                snapshot(4096.0),
                snapshot(RANKS_A_NODE),
            );
        }
    }
    println!(
        "| Predicted, measured | A step's cost for a unit of area | Messages at 64 ranks | kB | Thousands of ghost cells | \
         Two ranks over delayed TCP, ms |\n|---|---|---|---|---|---|\n{checks}"
    );
    print!(
        "| Projected efficiency | 64 ranks | 256 | 1024 | 4096 | A step at 4096 | A snapshot there in steps, with one writer | \
         With one on each node |\n|---|---|---|---|---|---|---|---|\n{projections}"
    );
}
