mod accuracy;
mod figures;
mod kernels;
mod rule;

use clap::Parser;
use ndarray::Array2;

use super::*;
use crate::settings::{EcologyFlags, Files, StartFlags};
use crate::snapshot::Piece;

const SCHEDULES: [&str; 2] = ["--schedule parallel", "--schedule exact"];

fn ecology(flags: &str) -> Ecology {
    #[derive(Parser)]
    #[command(no_binary_name = true, args_override_self = true)]
    struct Flags {
        #[command(flatten)]
        game: EcologyFlags,
        #[command(flatten)]
        start: StartFlags,
    }
    let Flags { game, start } = Flags::try_parse_from(flags.split_whitespace()).unwrap();
    game.resolve(&start, &mut Files::new(&Team::solo())).unwrap()
}

/// The lattice that `ecology` leaves after some generations from `start`.
fn played(ecology: &Ecology, seed: u64, start: &Array2<u8>, generations: u64) -> Array2<u8> {
    let team = Team::solo();
    let mut habitat = ecology.empty(seed, &team);
    habitat.place(Piece::Cells { x: 0, y: 0, cells: start.view() });
    (1..=generations).for_each(|generation| habitat.advance(generation));
    crate::testing::cells_of(&*habitat)
}
