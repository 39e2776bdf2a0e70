//! The values of some expressions for every neighbourhood of a site.
//!
//! A neighbourhood is given by an *index*. If the expressions have no fold, that is the site's kind.
//! Else the operands of the outermost folds get a table first, and a [`Level`] makes the site's index
//! from those that its neighbours have there:
//!
//! ```text
//! index = kind * per_kind + the sum of the neighbours' weights, which tells all sums   weights.rs
//!                         + for each most or least, the highest of the neighbours' ranks
//! ```
//!
//! The ranks are scaled, so that these are the digits of a number. A table holds every combination
//! of its digits, so it may hold some that no cells give.

use std::cmp::Ordering;

use super::rule_set::RuleSet;
use super::sites::{MOST_TABULATED, Sites};
use super::weights::Weights;

use crate::kinetics::formula::{Expression, Fold};

/// The most entries that a table has, so that an index has 16 bits.
const MOST_ENTRIES: usize = 1 << 16;

/// The most outermost folds that the expressions of one table have.
const MOST_FOLDS: usize = 64;

/// One digit of an index.
#[derive(Debug)]
pub struct Digit {
    /// For each index of the level below, what a neighbour gives, times the `scale`.
    pub parts: Vec<u16>,
    pub scale: usize,
    /// The number of values that the digit has.
    pub range: usize,
}

#[derive(Debug)]
pub struct Level {
    /// The number of entries for each kind.
    pub per_kind: usize,
    pub key: Digit,
    pub extremes: Vec<Digit>,
}

impl Level {
    /// The index of a `site`, where `below` gives a neighbour's in the level below.
    #[inline(always)]
    fn index<S: Sites>(&self, sites: &S, site: usize, below: impl Fn(usize) -> usize) -> usize {
        if self.extremes.is_empty() {
            let weights = sites.sum_around(site, |place| self.key.parts[below(place)].into());
            return sites.kind(site) * self.per_kind + weights;
        }
        self.index_with_extremes(sites, site, &below)
    }

    #[inline(never)]
    fn index_with_extremes<S: Sites>(
        &self,
        sites: &S,
        site: usize,
        below: &dyn Fn(usize) -> usize,
    ) -> usize {
        let mut indices = [0; MOST_TABULATED];
        let indices = &mut indices[..sites.directions()];
        (0..)
            .zip(&mut *indices)
            .for_each(|(way, index)| *index = below(sites.neighbour(site, way)));
        let part = |digit: &Digit, index: &usize| usize::from(digit.parts[*index]);
        let highest = |digit| indices.iter().map(|index| part(digit, index)).max().unwrap_or(0);
        sites.kind(site) * self.per_kind
            + indices.iter().map(|index| part(&self.key, index)).sum::<usize>()
            + self.extremes.iter().map(highest).sum::<usize>()
    }
}

/// The index of a `site` in the last of the `levels`.
#[inline(always)]
pub fn index<S: Sites>(levels: &[Level], sites: &S, site: usize) -> usize {
    match levels {
        [] => sites.kind(site),
        [only] => only.index(sites, site, |site| sites.kind(site)),
        _ => deep_index(levels, sites, site),
    }
}

#[inline(never)]
fn deep_index<S: Sites>(levels: &[Level], sites: &S, site: usize) -> usize {
    match levels {
        [first, second] => {
            second.index(sites, site, |site| first.index(sites, site, |site| sites.kind(site)))
        }
        [below @ .., last] => last.index(sites, site, |site| deep_index(below, sites, site)),
        [] => unreachable!("there are two levels or more"),
    }
}

#[derive(Debug)]
pub struct SiteTable {
    /// From the farthest neighbours inwards.
    pub levels: Vec<Level>,
    /// The number of entries for each kind.
    pub per_kind: usize,
    /// The number of expressions.
    width: usize,
    /// For each index, the value of each expression.
    values: Vec<f64>,
    /// For each index, whether cells may give it to a site. Those of walls are not.
    is_used: Vec<bool>,
}

/// An order in which NaN is the highest, since it is the result wherever it takes part. Under
/// [`Fold::Least`], the lower of two numbers is the higher.
fn by_rank(fold: Fold, a: &f64, b: &f64) -> Ordering {
    match (a.is_nan(), b.is_nan(), fold) {
        (false, false, Fold::Least) => b.total_cmp(a),
        (false, false, _) => a.total_cmp(b),
        (a, b, _) => a.cmp(&b),
    }
}

impl SiteTable {
    /// The table of the `wanted` expressions, which have no `other`. It gives up if the table would
    /// be too large, if they depend on the whole world, or if it has used up the `effort`.
    pub fn of(wanted: &[Expression], rules: &RuleSet, effort: &mut usize) -> Option<Self> {
        let mut folds = Vec::new();
        let formulas = Vec::from_iter(wanted.iter().map(|expression| {
            expression.replaced(&mut |part| part.is_fold().then(|| part.input_among(&mut folds)))
        }));
        let has_share = formulas.iter().any(|formula| formula.has(Expression::is_share));
        let has_few_neighbours = (1..=MOST_TABULATED).contains(&rules.directions());
        if has_share || folds.len() > if has_few_neighbours { MOST_FOLDS } else { 0 } {
            return None;
        }
        let (levels, results) = match folds[..] {
            [] => (Vec::new(), vec![Some(Vec::new())]),
            _ => levels_of(&folds, rules, effort)?,
        };
        let parts: usize = formulas.iter().map(|formula| formula.parts().len()).sum();
        *effort = effort.checked_sub(rules.kinds() * results.iter().flatten().count() * parts)?;
        let (mut values, mut is_used) = (Vec::new(), Vec::new());
        for (kind, results) in
            (0..rules.kinds()).flat_map(|kind| (results.iter()).map(move |results| (kind, results)))
        {
            let entry = rules.state(kind).zip(results.as_ref());
            is_used.push(entry.is_some());
            values.extend(formulas.iter().map(|formula| {
                let Some((here, results)) = entry else { return 0.0 };
                formula.value(&|term| match term {
                    Expression::Input(fold) => results[*fold],
                    Expression::Is(state) => (*state == here).into(),
                    Expression::ByClass(values) => values[kind / rules.kinds_in_class()],
                    _ => unreachable!("a site's expression has no other term"),
                })
            }));
        }
        Some(Self { levels, per_kind: results.len(), width: wanted.len(), values, is_used })
    }

    /// The values at each index, if cells may give it.
    pub fn entries(&self) -> impl Iterator<Item = Option<&[f64]>> + Clone {
        let entry = |index: usize| &self.values[index * self.width..][..self.width];
        self.is_used.iter().enumerate().map(move |(index, is_used)| is_used.then(|| entry(index)))
    }

    /// The value of the first expression at a `site`.
    #[inline]
    pub fn first_value<S: Sites>(&self, sites: &S, site: usize) -> f64 {
        self.values[index(&self.levels, sites, site) * self.width]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.values[..]) + self.is_used.len()
    }
}

/// For each entry of one kind, the results of some folds, if cells may give that entry.
type FoldResults = Vec<Option<Vec<f64>>>;

/// The levels of a table whose expressions have these outermost `folds`.
fn levels_of(
    folds: &[Expression],
    rules: &RuleSet,
    effort: &mut usize,
) -> Option<(Vec<Level>, FoldResults)> {
    let (folds, operands): (Vec<Fold>, Vec<Expression>) = (folds.iter())
        .filter_map(|part| match part {
            Expression::Fold(fold, operand) => Some((*fold, (**operand).clone())),
            _ => None,
        })
        .unzip();
    let below = SiteTable::of(&operands, rules, effort)?;
    let has_walls = rules.geometry.has_walls();
    let limit = MOST_ENTRIES / rules.kinds();

    // A wall gives 0 to every sum. Entries that no cells give may count as anything.
    let sums = Vec::from_iter((0..folds.len()).filter(|&place| folds[place] == Fold::Sum));
    let terms = |entry: Option<&[f64]>| {
        Vec::from_iter(sums.iter().map(|&sum| entry.map_or(0.0, |values| values[sum] + 0.0)))
    };
    let by_terms = |a: &Vec<f64>, b: &Vec<f64>| {
        let orders = a.iter().zip(b).map(|(a, b)| by_rank(Fold::Most, a, b));
        orders.fold(Ordering::Equal, Ordering::then)
    };
    let real = below.entries().filter(|entry| has_walls || entry.is_some());
    let mut sorts = Vec::from_iter(real.map(terms));
    sorts.sort_by(by_terms);
    sorts.dedup_by(|a, b| by_terms(a, b).is_eq());
    let weights = Weights::of(&sorts, rules.directions(), limit, effort)?;
    let weight = |entry| {
        let (terms, sorts) = (terms(entry), &sorts);
        let sort = sorts.binary_search_by(|sort| by_terms(sort, &terms));
        sort.map_or(0, |sort| weights.of_sort[sort] as u16)
    };
    let parts = below.entries().map(weight).collect();
    let key = Digit { parts, scale: 1, range: weights.sums.len() };
    let mut results = Vec::from_iter(weights.sums.into_iter().map(|found| {
        let mut results = vec![0.0; folds.len()];
        sums.iter().zip(found?).for_each(|(&place, sum)| results[place] = sum);
        Some(results)
    }));

    let mut extremes = Vec::new();
    for (place, &fold) in folds.iter().enumerate().filter(|(_, fold)| **fold != Fold::Sum) {
        let mut ranked = Vec::from_iter(below.entries().flatten().map(|values| values[place]));
        ranked.sort_by(|a, b| by_rank(fold, a, b));
        ranked.dedup_by(|a, b| by_rank(fold, a, b).is_eq());
        // A wall has the lowest rank of all, which is the result if there is no neighbour.
        let (walls, scale) = (usize::from(has_walls), results.len());
        let range = Some(walls + ranked.len()).filter(|range| range * scale <= limit)?;
        let rank = |values: &[f64]| {
            walls + ranked.partition_point(|value| by_rank(fold, value, &values[place]).is_lt())
        };
        let parts = below.entries().map(|entry| (entry.map_or(0, rank) * scale) as u16).collect();
        extremes.push(Digit { parts, scale, range });
        let with = |value: f64| {
            results.iter().cloned().map(move |mut results| {
                results.iter_mut().for_each(|results| results[place] = value);
                results
            })
        };
        results = std::iter::repeat_n(0.0, walls).chain(ranked).flat_map(with).collect();
    }
    let mut levels = below.levels;
    levels.push(Level { per_kind: results.len(), key, extremes });
    Some((levels, results))
}
