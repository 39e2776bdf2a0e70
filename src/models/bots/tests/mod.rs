mod growth;
mod kernels;
mod long_steps;
mod rule;

use super::*;
use crate::geometry::{Boundary, Extent};
use crate::world::{Particles, Snapshot};

const BOUNDARIES: [Boundary; 2] = [Boundary::Walls, Boundary::Periodic];
const ENCOUNTERS: [Encounter; 2] = [Encounter::Any, Encounter::Closest];

/// The default rule on a square.
fn square(side: f64) -> BotRule {
    let extent = Extent { width: side, height: side };
    let (boundary, encounter) = (Boundary::Walls, Encounter::Any);
    BotRule { extent, boundary, speed: 1.0, range: 2.0, turn: 30.0, encounter }
}

/// The bots of all ranks in the order of their ids, on every rank.
///
/// # Collective
fn bots_of(model: &dyn Model, comm: &Comm) -> Vec<Bot> {
    let Snapshot::Bots(patches) = model.snapshot() else { panic!("not bots") };
    let records: Vec<_> = patches.iter().flat_map(Particles::bots).map(Bot::record).collect();
    let for_all =
        (0..comm.size()).flat_map(|rank| records.iter().map(move |&record| (rank, record)));
    let all = comm.all_to_all(for_all.collect());
    let mut bots: Vec<Bot> = all.into_iter().map(Bot::from_record).collect();
    bots.sort_by_key(|bot| bot.id);
    assert!(bots.iter().map(|bot| bot.id).eq(0..bots.len() as u32), "an id is lost or doubled");
    bots
}

/// The bots after some steps from `start`, in a world laid out for `planned` bots.
///
/// # Collective
fn played(
    rule: BotRule,
    kernel: Kernel,
    planned: u64,
    start: &[Bot],
    steps: u64,
    comm: &Comm,
) -> Vec<Bot> {
    let mut game = BotsModel::new(rule, planned, 1, kernel, comm);
    let share: Vec<Bot> = start.iter().copied().skip(comm.rank()).step_by(comm.size()).collect();
    game.place(Piece::Bots(&share));
    (1..=steps).for_each(|step| game.advance(step));
    let bots = bots_of(&game, comm);
    assert_eq!(bots.len(), start.len());
    bots
}
