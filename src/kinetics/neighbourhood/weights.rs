//! Weights for a site's neighbours, whose total tells all that its sums need.
//!
//! Each neighbour gives a term to each of some sums. Neighbours that give the same terms are of one
//! *sort*. The sorts get their weights in turn, each the smallest with which no two neighbourhoods
//! have the same total, or *key*, unless they also have the same sums. For counts, that gives the
//! digits of a number. For sums that round, it tells all multisets of their terms apart.

use super::sites::MOST_TABULATED;
use crate::kinetics::formula::Fold;
use crate::simd::mix;

/// Whole numbers up to this size add up exactly.
const LARGEST_WHOLE: f64 = 1e10;

/// Some of a site's neighbours.
#[derive(Clone, Copy)]
struct Multiset {
    key: usize,
    /// A hash that adds up like the key, and is the same only where the sums are.
    hash: u64,
    /// The sort of each neighbour.
    sorts: [u16; MOST_TABULATED],
}

pub struct Weights {
    pub of_sort: Vec<usize>,
    /// For each key that a neighbourhood has, its sums.
    pub sums: Vec<Option<Vec<f64>>>,
}

/// The [`Multiset::hash`] of one neighbour of each of the `sorts`, which are given by their terms.
fn hashes(sorts: &[Vec<f64>]) -> Vec<u64> {
    let mut hashes = vec![0u64; sorts.len()];
    for sum in 0..sorts[0].len() {
        let is_whole = |term: f64| term.fract() == 0.0 && term.abs() <= LARGEST_WHOLE;
        let (is_exact, salt) =
            (sorts.iter().all(|terms| is_whole(terms[sum])), mix::place(sum as u64));
        for (hash, terms) in hashes.iter_mut().zip(sorts) {
            *hash = hash.wrapping_add(match terms[sum] {
                term if is_exact || term == 0.0 => (term as i64 as u64).wrapping_mul(salt),
                term => mix::place(term.to_bits() ^ salt),
            });
        }
    }
    hashes
}

impl Weights {
    /// The weights of the `sorts`, for sites with this many `neighbours`. It gives up if the keys do
    /// not stay below `limit`, or if it has used up the `effort`.
    pub fn of(
        sorts: &[Vec<f64>],
        neighbours: usize,
        limit: usize,
        effort: &mut usize,
    ) -> Option<Self> {
        // For each number of neighbours, the multisets of the sorts so far that differ in their key.
        let mut partial = vec![Vec::new(); neighbours + 1];
        partial[0].push(Multiset { key: 0, hash: 0, sorts: [0; MOST_TABULATED] });
        // For each key, the last attempt in which it came up, and its hash there. The keys of the
        // sorts so far count as of every attempt.
        let mut taken: Vec<(usize, u64)> = Vec::new();
        let (mut of_sort, mut attempt) = (Vec::new(), 0);
        for (sort, hash) in hashes(sorts).into_iter().enumerate() {
            let mut weight = 0;
            loop {
                if neighbours * weight >= limit {
                    return None;
                }
                attempt += 1;
                taken.resize(taken.len().max(neighbours * weight + 1), (0, 0));
                let mut checks = 0;
                let is_free = (1..=neighbours).all(|more| {
                    partial[neighbours - more].iter().all(|rest| {
                        checks += 1;
                        let whole = rest.hash.wrapping_add(hash.wrapping_mul(more as u64));
                        match &mut taken[rest.key + more * weight] {
                            (last, other) if *last >= attempt => *other == whole,
                            place => {
                                *place = (attempt, whole);
                                true
                            }
                        }
                    })
                });
                *effort = effort.checked_sub(checks)?;
                if is_free {
                    break;
                }
                weight += 1;
            }
            of_sort.push(weight);
            for size in 1..=neighbours {
                let grown = Vec::from_iter(partial[size - 1].iter().map(|&(mut set)| {
                    set.sorts[size - 1] = sort as u16;
                    Multiset { key: set.key + weight, hash: set.hash.wrapping_add(hash), ..set }
                }));
                partial[size].extend(grown);
                partial[size].sort_by_key(|set| set.key);
                partial[size].dedup_by_key(|set| set.key);
                *effort = effort.checked_sub(partial[size].len())?;
            }
            partial[neighbours].iter().for_each(|set| taken[set.key] = (usize::MAX, set.hash));
        }
        let mut sums = vec![None; taken.len()];
        for set in &partial[neighbours] {
            let sum = |sum: usize| {
                Fold::Sum.of(&mut set.sorts.map(|sort| sorts[usize::from(sort)][sum])[..neighbours])
            };
            sums[set.key] = Some((0..sorts[0].len()).map(sum).collect());
        }
        Some(Self { of_sort, sums })
    }
}
