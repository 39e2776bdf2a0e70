//! Starting worlds, and plain measurements of them.

use rps_hpc::{Parameters, RulesParameters, Simulation};
use serde::de::DeserializeOwned;

use crate::statistics::Sample;

pub const SCHEDULES: [&str; 2] = ["schedule=parallel", "schedule=exact"];

/// Reads parameters from words such as `size=8`. A later word overrides an earlier one, and
/// `example=NAME` stands for the model in that file of `examples/`.
pub fn read<T: DeserializeOwned>(settings: &str) -> T {
    let pairs = settings.split_whitespace().map(|word| word.split_once('=').unwrap());
    let pairs = pairs.map(|(key, text)| (key.to_owned(), text.parse().unwrap_or(text.into())));
    let (mut table, mut all) = (toml::Table::from_iter(pairs), toml::Table::new());
    if let Some(toml::Value::String(name)) = table.remove("example") {
        let path = format!("{}/examples/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        all = std::fs::read_to_string(path).unwrap().parse().unwrap();
        all.retain(|key, _| {
            !["model", "generations", "steps", "stop", "snapshot-every"].contains(&key)
        });
    }
    all.extend(table);
    all.try_into().unwrap()
}

/// The schedules of the ecology and of rules.
pub const ALL_SCHEDULES: [&str; 3] = [SCHEDULES[0], SCHEDULES[1], "schedule=ensemble"];

/// The result of `measure` for the world of each of the first `seeds` seeds, worked out on all
/// cores.
pub fn runs<P: DeserializeOwned + Into<Parameters>, T: Send>(
    settings: &str,
    seeds: u64,
    measure: impl Fn(Simulation) -> T + Sync,
) -> Vec<T> {
    let parameters: Parameters = read::<P>(settings).into();
    // Runs of one group are not independent, so each is put in a different group.
    let stride = if settings.contains("schedule=ensemble") { 65 } else { 1 };
    let measure = &|seed| measure(Simulation::new(parameters.clone(), stride * seed).unwrap());
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    std::thread::scope(|scope| {
        let share = |n: u64| seeds * n / threads..seeds * (n + 1) / threads;
        let spawn =
            |seeds: std::ops::Range<u64>| scope.spawn(move || Vec::from_iter(seeds.map(measure)));
        let threads = Vec::from_iter((0..threads).map(share).map(spawn));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

/// Advances until one species is left, or to the `limit`. Returns the steps, and any winner.
pub fn to_winner(mut world: Simulation, limit: u64) -> (u64, Option<usize>) {
    loop {
        let counts = world.counts();
        let mut alive = (0..counts.len()).filter(|&species| counts[species] > 0);
        let winner = alive.next().filter(|_| alive.next().is_none());
        if winner.is_some() || world.step() == limit {
            return (world.step(), winner);
        }
        world.advance(1);
    }
}

/// The share of the `items` that pass the `test`.
pub fn share<T>(items: &[T], test: impl Fn(&T) -> bool) -> Sample {
    Sample::of(items.iter().map(|item| f64::from(u8::from(test(item)))))
}

/// For each of the `times`, the mean of a `measure` over `count` runs of a model of rules.
pub fn at_times<const N: usize>(
    settings: &str,
    count: u64,
    times: [u64; N],
    measure: impl Fn(&Simulation) -> f64 + Sync,
) -> [Sample; N] {
    let all = runs::<RulesParameters, _>(settings, count, |mut world| {
        times.map(|time| {
            world.advance(time - world.step());
            measure(&world)
        })
    });
    std::array::from_fn(|index| Sample::of(all.iter().map(|run| run[index])))
}

/// The share of the cells that the first species holds.
pub fn density(world: &Simulation) -> f64 {
    world.counts()[0] as f64 / world.cells().unwrap().len() as f64
}

pub fn empty_share(cells: &[u8]) -> f64 {
    cells.iter().filter(|&&cell| cell == 0).count() as f64 / cells.len() as f64
}

/// The interface density: the share of pairs of occupied cells, `gap` apart in a row of a square
/// lattice, that differ in species.
pub fn unlike(cells: &[u8], gap: usize) -> f64 {
    let (mut occupied, mut differing) = (0u32, 0u32);
    for row in cells.chunks(cells.len().isqrt()) {
        for (&a, &b) in row.iter().zip(&row[gap..]) {
            occupied += u32::from((a != 0) & (b != 0));
            differing += u32::from((a != 0) & (b != 0) & (a != b));
        }
    }
    f64::from(differing) / f64::from(occupied)
}

/// The relative amount by which `found` exceeds the `reference`.
pub fn excess(found: Sample, reference: Sample) -> Sample {
    let ratio = found.mean / reference.mean;
    Sample {
        mean: ratio - 1.0,
        error: found.error.hypot(ratio * reference.error) / reference.mean.abs(),
    }
}

/// The [`excess`] of the square roots of two mean squares.
pub fn root_excess(found: Sample, reference: Sample) -> Sample {
    let Sample { mean, error } = excess(found, reference);
    let root = (1.0 + mean).sqrt();
    Sample { mean: root - 1.0, error: error / 2.0 / root }
}

/// Named deviations with their tolerances. All are printed before any is judged, since they take
/// long to measure.
pub struct Comparison(Vec<(String, Sample, f64)>);

impl Comparison {
    pub fn new(title: &str) -> Self {
        println!("{title}");
        Self(Vec::new())
    }

    pub fn add(&mut self, name: &str, deviation: Sample, tolerance: f64) {
        println!("  {name}: {:+.2} ± {:.2}%", 100.0 * deviation.mean, 100.0 * deviation.error);
        self.0.push((name.to_owned(), deviation, tolerance));
    }

    /// The names of the deviations that exceed their tolerances by more than three standard errors.
    pub fn clear_failures(&self) -> Vec<&str> {
        let failures = self.0.iter().filter(|(_, deviation, tolerance)| {
            deviation.mean.abs() - 3.0 * deviation.error > *tolerance
        });
        failures.map(|(name, ..)| name.as_str()).collect()
    }

    #[track_caller]
    pub fn assert(self) {
        for (name, deviation, tolerance) in self.0 {
            deviation.assert_near(&name, 0.0, tolerance);
        }
    }
}
