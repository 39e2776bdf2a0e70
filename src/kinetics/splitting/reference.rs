//! The reference implementation of a pass: one pair at a time, on the kernel's random bits.

use super::pass::{DrawAddress, Pairing, Pass, word_address};
use super::scheme::Scheme;
use crate::lattice::{PAIR_SPAN, Tile, Window};

/// The bytes of the list of columns, including the spare room of a growing vector.
pub fn bytes(window: &Window<2>) -> u64 {
    (2 * window.size.width * size_of::<(usize, usize)>()) as u64
}

pub fn apply(tile: &mut Tile<2>, habitat: Option<&Tile<2>>, scheme: &Scheme, pass: &Pass) {
    let class = |x, y| habitat.map_or(0, |classes| classes.get(x, y));
    let (window, Pairing { parity, dx, dy }) = (tile.window, pass.pairing);
    // Each column that is in use, by its number in the window and its number in the lattice.
    let words = (0..).step_by(PAIR_SPAN).zip(window.columns());
    let columns: Vec<(usize, usize)> =
        words.flat_map(|(first, shown)| (first..).zip(shown)).collect();
    for y in 0..window.size.height {
        let global_y = window.global_y(y);
        for &(x, global_x) in columns.iter().filter(|_| scheme.updates_unpaired(pass)) {
            if pass.pairing.leaves_unpaired(window.lattice, global_x, global_y) {
                let address = word_address(global_x, global_y);
                let site = DrawAddress::unpaired(address, global_x, global_y);
                tile.set(x, y, scheme.update_unpaired(pass, site, class(x, y), tile.get(x, y)));
            }
        }
        let Some(to_y) = y.checked_add_signed(dy).filter(|&to_y| to_y < window.size.height) else {
            continue;
        };
        for (index, &(x, global_x)) in columns.iter().enumerate() {
            let (to_x, partner) = columns[(index + dx) % columns.len()];
            let beside = window.lattice.neighbour(global_x, global_y, (dx as isize, 0));
            if [global_y, global_x][dx] % 2 != parity || beside != Some((partner, global_y)) {
                continue;
            }
            let pair = [tile.get(x, y), tile.get(to_x, to_y)];
            let site = DrawAddress {
                address: word_address(global_x, global_y),
                half: pass.pairing.half(global_x, global_y),
                bit: global_x / 2 % 64,
            };
            let classes = [class(x, y), class(to_x, to_y)];
            let [first, second] = scheme.update_pair(pass, site, classes, pair);
            tile.set(x, y, first);
            tile.set(to_x, to_y, second);
        }
    }
}
