//! [`Dither::pick`] as a circuit. It counts the available neighbours, computes
//! `index = (random * count + offset) / 256`, and finds the available neighbour with that index.
//!
//! Numbers are bit-sliced: a number is an array of vectors, one for each of its bits, the lowest
//! first.

use crate::models::war_game::plan::Dither;
use crate::simd::Vector;

/// [`Dither::offset`] for each count that does not divide 256, with each bit spread over a word.
/// For the other counts, the offset cannot change the pick.
pub struct Offsets {
    three: [u64; 3],
    five: [u64; 3],
    six: [u64; 3],
    seven: [u64; 3],
}

impl Offsets {
    #[inline(always)]
    pub fn new(dither: Dither) -> Self {
        let bits =
            |count| [0, 1, 2].map(|bit| (dither.offset(count) as u64 >> bit & 1).wrapping_neg());
        Self { three: bits(3), five: bits(5), six: bits(6), seven: bits(7) }
    }

    /// One `bit` of each gesture's offset, given the low three bits of its count.
    #[inline(always)]
    fn bit<V: Vector>(&self, bit: usize, [ones, twos, fours]: [V; 3]) -> V {
        let six_or_seven = ones.select(V::splat(self.seven[bit]), V::splat(self.six[bit]));
        let from_four = twos.select(six_or_seven, ones & V::splat(self.five[bit]));
        fours.select(from_four, ones & twos & V::splat(self.three[bit]))
    }
}

/// The direction that each gesture has chosen, as three binary decisions: which half of the eight
/// directions, which pair of that half, and which direction of that pair.
#[derive(Clone, Copy)]
pub struct NeighbourChoice<V> {
    /// The gestures that have an available neighbour. For the others, the decisions mean nothing.
    pub possible: V,
    first_half: V,
    first_pair: V,
    first_of_pair: V,
}

impl<V: Vector> NeighbourChoice<V> {
    #[inline(always)]
    pub fn new(available: &[V; 8], random: &[V; 8], offsets: &Offsets) -> Self {
        let [a, b, c, d, e, f, g, h] = *available;
        let pairs = [[a ^ b, a & b], [c ^ d, c & d], [e ^ f, e & f], [g ^ h, g & h]];
        let (front, back) = (add_pairs(pairs[0], pairs[1]), add_pairs(pairs[2], pairs[3]));
        let (twos, carry) = V::full_add(front[1], back[1], front[0] & back[0]);
        let count = [front[0] ^ back[0], twos, front[2] ^ back[2] ^ carry];
        let eight = front[2] & back[2];
        let index = scale(random, count, eight, offsets);

        // At each decision, the first branch is taken if the index is below its count of available
        // neighbours. Otherwise that count is subtracted from the index.
        let (twos, borrow) = V::full_add(!index[1], front[1], !index[0] & front[0]);
        let (_, first_half) = V::full_add(!index[2], front[2], borrow);
        let index = [index[0] ^ (front[0] & !first_half), first_half.select(index[1], !twos)];

        let pair = [
            first_half.select(pairs[0][0], pairs[2][0]),
            first_half.select(pairs[0][1], pairs[2][1]),
        ];
        let (_, first_pair) = V::full_add(!index[1], pair[1], !index[0] & pair[0]);
        let index = index[0] ^ (pair[0] & !first_pair);

        let first = first_half.select(first_pair.select(a, c), first_pair.select(e, g));
        let possible = count[0] | count[1] | count[2] | eight;
        Self { possible, first_half, first_pair, first_of_pair: first & !index }
    }

    /// Returns the gestures that move, and whether the low and the high bit flip in the chosen cell and
    /// in the gesture's own. `lows` and `highs` say which bits of the eight neighbours differ from its own.
    #[inline(always)]
    pub fn outcome(&self, [low, high]: [V; 2], lows: &[V; 8], highs: &[V; 8]) -> (V, [[V; 2]; 2]) {
        let differs = [self.of(lows), self.of(highs)];
        let moved = self.possible & !((differs[0] ^ low) | (differs[1] ^ high));
        // The predator of (low, high) is (high, low ^ high).
        let lost = self.possible & !((differs[0] ^ low ^ high) | (differs[1] ^ low));
        // A loser takes the other's bits, and so does a gesture that moves, since it leaves an empty cell.
        let takes = lost | moved;
        (
            moved,
            [[differs[0] & !lost, differs[1] & !lost], [differs[0] & takes, differs[1] & takes]],
        )
    }

    /// For each gesture, its bit in the one of the eight `values` that lies in its chosen
    /// direction.
    #[inline(always)]
    fn of(&self, values: &[V; 8]) -> V {
        let ([a, b, c, d, e, f, g, h], one) = (*values, self.first_of_pair);
        let front = self.first_pair.select(one.select(a, b), one.select(c, d));
        let back = self.first_pair.select(one.select(e, f), one.select(g, h));
        self.first_half.select(front, back)
    }

    /// For each of the three rows around a gesture, and each of the three columns, the gestures
    /// whose chosen cell lies in it. A gesture with no available neighbour is in no row.
    #[inline(always)]
    pub fn rows_and_columns(&self) -> [[V; 3]; 2] {
        let Self { possible, first_half: half, first_pair: pair, first_of_pair: one } = *self;
        let (above, below) = (half & (pair | one), !half & !(pair & one));
        let left = half.select(!(pair ^ one), pair & !one);
        let right = half.select(!pair & one, !(pair ^ one));
        [
            [above & possible, possible & !(above | below), below & possible],
            [left, !(left | right), right],
        ]
    }
}

/// Adds two numbers that are each at most 2.
#[inline(always)]
fn add_pairs<V: Vector>(a: [V; 2], b: [V; 2]) -> [V; 3] {
    [a[0] ^ b[0], (a[1] ^ b[1]) | (a[0] & b[0]), a[1] & b[1]]
}

/// Computes `(random * count + offset) / 256` by shift and add. Halving after each partial product
/// keeps the sum below `count`, and so within three bits. Where the count is `eight`, its three low
/// bits are 0, and the result is the top three random bits.
#[inline(always)]
fn scale<V: Vector>(random: &[V; 8], count: [V; 3], eight: V, offsets: &Offsets) -> [V; 3] {
    let mut sum = [offsets.bit(0, count), offsets.bit(1, count), offsets.bit(2, count)];
    for &bit in random {
        let (ones, carry) = V::full_add(sum[1], bit & count[1], sum[0] & bit & count[0]);
        let (twos, fours) = V::full_add(sum[2], bit & count[2], carry);
        sum = [ones, twos, fours];
    }
    [sum[0] | (eight & random[5]), sum[1] | (eight & random[6]), sum[2] | (eight & random[7])]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::war_game::plan::DITHERS;
    use crate::models::war_game::rule::DIRECTIONS;

    #[test]
    fn the_circuit_picks_as_the_plain_rule_does_and_exactly_uniformly() {
        let spread = |byte: u8| -> [u64; 8] { std::array::from_fn(|n| u64::from(byte >> n & 1)) };
        for mask in 1..=u8::MAX {
            let directions: Vec<usize> = (0..8).filter(|d| mask >> d & 1 == 1).collect();
            let mut picks = vec![0; directions.len()];
            for dither in (0..DITHERS).map(Dither) {
                let offsets = Offsets::new(dither);
                for random in 0..=u8::MAX {
                    let choice = NeighbourChoice::new(&spread(mask), &spread(random), &offsets);
                    let index = dither.pick(random, directions.len());
                    let (dx, dy) = DIRECTIONS[directions[index]];
                    let only = |at: isize| [-1, 0, 1].map(|step| u64::from(step == at));
                    let chosen = choice.rows_and_columns().map(|lines| lines.map(|bits| bits & 1));
                    assert_eq!(chosen, [only(dy), only(dx)]);
                    picks[index] += 1;
                }
            }
            assert_eq!(picks, vec![256 * DITHERS / directions.len(); directions.len()]);
        }
    }
}
