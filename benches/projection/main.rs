//! Scaling to 4096 ranks, projected from this machine's cost a cell and its counted messages.

#[path = "../job/mod.rs"]
mod job;
mod tiles;

use std::fs;
use std::path::Path;

use self::tiles::{BOTS_AN_AREA, Ghosts, MODELS, Model, Rounds, Tile, Traffic};

/// The network: 100 Gb/s for a node of 64 ranks, with no message staying on its node.
const LATENCY: f64 = 2e-6;
const RANKS_A_NODE: f64 = 64.0;
const BYTES_A_SECOND: f64 = 12.5e9 / RANKS_A_NODE;
/// What a writing rank gets from the file system.
const WRITTEN_A_SECOND: f64 = 1e9;

/// For a snapshot, a bot goes to the rank that encodes it. Among 4096, that takes 3.5 hops on average.
const GATHERED_BYTES_A_BOT: f64 = 3.5 * 40.0;

/// A longer message waits for its receiver's answer, and so takes three latencies. This is Open MPI's
/// limit over TCP.
const EAGER_BYTES: f64 = 65536.0;

/// The seconds of a step with this `work`, on `ranks` ranks whose network has this `latency` and this
/// many `bytes_a_second`. Only the part of a round that outlasts its cover adds to the work.
fn step_seconds(
    work: f64,
    rounds: &[Rounds],
    ranks: u32,
    [latency, bytes_a_second]: [f64; 2],
) -> f64 {
    let exposed = |&Rounds { count, traffic: Traffic { messages, bytes }, cover }: &Rounds| {
        let trips = match messages > 0.0 {
            true if bytes / messages > EAGER_BYTES => 3.0,
            true => 1.0,
            // A nonblocking reduction goes up a binary tree, and down again.
            false => 2.0 * f64::from(ranks.ilog2()),
        };
        (count * trips * latency + bytes / bytes_a_second - cover * work).max(0.0)
    };
    work + rounds.iter().map(exposed).sum::<f64>()
}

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
    /// What the busiest of this many real `ranks` sends in a step.
    fn count(&self, ranks: u32, counter: &Path) -> Traffic {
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
        Traffic { messages, bytes }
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

    /// The best of three steps of two ranks over TCP, without the delay and with it.
    fn steps_over_tcp(&self, delay: &Path) -> [f64; 2] {
        let flags = self.command(self.counted.0, 5 * self.counted.1);
        [None, Some(delay)]
            .map(|delay| (0..3).map(|_| job::step_over_tcp(&flags, delay)).fold(f64::MAX, f64::min))
    }
}

fn main() {
    let [counter, delay] = ["count_mpi", "delay_tcp"].map(job::library);
    let (mut checks, mut projections) = (String::new(), String::new());
    for model in &MODELS {
        let ([playing, storing], side) = (model.costs(), model.counted.0);
        let (yardstick, counted) = (model.tile(side, 4), model.count(4, &counter));
        let rounds = |tile: &Tile| model.rounds(tile, (&yardstick, counted));
        let step = |tile: &Tile, ranks, network| {
            step_seconds(playing * tile.work, &rounds(tile), ranks, network)
        };

        let (predicted, measured) = (rounds(&model.tile(side, 64)), model.count(64, &counter));
        let total = |part: fn(Traffic) -> f64| {
            predicted.iter().map(|rounds| part(rounds.traffic)).sum::<f64>()
        };
        let over_tcp = model.steps_over_tcp(&delay);
        let on_two = |latency| 1e3 * step(&model.tile(side, 2), 2, [latency, f64::INFINITY]);
        checks += &format!(
            "| {} {side} | {:.3} ns | {:.1}, {:.1} | {:.1}, {:.1} | {:.2}, {:.2} | {:.2}, {:.2} |\n",
            model.name,
            playing * 1e9,
            total(|traffic| traffic.messages),
            measured.messages,
            total(|traffic| traffic.bytes) / 1e3,
            measured.bytes / 1e3,
            on_two(0.0),
            1e3 * over_tcp[0],
            on_two(job::DELAY),
            1e3 * over_tcp[1],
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
            let step = |ranks: u32| step(&tile(ranks), ranks, [LATENCY, BYTES_A_SECOND]);
            let efficiency = |ranks| {
                format!(
                    "{:.0}%",
                    100.0 * step(1) / tile(1).owned() * tile(ranks).owned() / step(ranks)
                )
            };
            let gathered = if matches!(model.ghosts, Ghosts::Bots) {
                GATHERED_BYTES_A_BOT * BOTS_AN_AREA
            } else {
                0.0
            };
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
        "| Predicted, measured | A step's cost for a unit of area | Messages at 64 ranks | kB | \
         Two ranks over TCP, ms | With the delay |\n|---|---|---|---|---|---|\n{checks}"
    );
    print!(
        "| Projected efficiency | 64 ranks | 256 | 1024 | 4096 | A step at 4096 | A snapshot there in steps, with one writer | \
         With one on each node |\n|---|---|---|---|---|---|---|---|\n{projections}"
    );
}
