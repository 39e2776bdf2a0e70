//! The purpose of each random word that a word of cells draws in a pass. The constants are the
//! numbers of the draws.

/// The number of binary digits of the unit with which a pair looks up its outcome.
pub const OUTCOME_DIGITS: usize = 10;

/// One bit for each pair: whether the pair is turned round.
pub const ORIENTATION: usize = 0;
/// The first of a draw for each binary digit of the pairs' units.
pub const OUTCOME: usize = 1;
/// The first of a draw for each binary digit of the numbers that decide the swaps.
pub const SWAP: usize = 64;
/// The first of a whole word for each pair, which decides if the pair has drawn a shared unit.
pub const REMAINDER: usize = 128;
/// The first of a whole word for each cell that a wall leaves without a partner.
pub const UNPAIRED: usize = 192;
