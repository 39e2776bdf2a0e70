//! Which of a word's draws in a pass serves what.

/// The binary digits of the number with which a pair looks up its outcome.
pub const OUTCOME_DIGITS: usize = 10;

/// The numbers of the draws. From `OUTCOME` and `SWAP` on there is one for each binary digit, and
/// from `REMAINDER` and `ALONE` on a whole word for each pair, or each cell without a partner.
pub const ORIENTATION: usize = 0;
pub const OUTCOME: usize = 1;
pub const SWAP: usize = 64;
pub const REMAINDER: usize = 128;
pub const ALONE: usize = 192;
