//! Named expressions as measures: their values at all sites, and a sum that no order of addition changes.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Range};
use std::sync::{Arc, OnceLock};

use super::bytes::{ByteIndexer, ByteLevels, CHUNK, Indices};
use super::evaluate::Evaluator;
use super::plan::{EFFORT, with_tables};
use super::rule_set::{Rule, RuleSet, Update};
use super::site_table::{self, SiteTable};
use super::sites::{Kinds, Sites, WALL_KIND};
use crate::error::{Result, refuse};
use crate::geometry::Geometry;
use crate::kinetics::Transition;
use crate::kinetics::formula::{Binary, Comparison, Expression, Fold};
use crate::simd::{Isa, Vector, Vectorized};

/// A sum of numbers that are each cut to a multiple of 2^-52.
#[derive(Debug, Clone, Copy, Default)]
pub struct FixedSum {
    units: i128,
    /// The number of terms that were NaN, or beyond [`FixedSum::LARGEST`].
    invalid: u64,
}

impl FixedSum {
    const UNITS: f64 = (1u64 << 52) as f64;
    /// With terms of up to this size, there is room for 2^40 of them.
    const LARGEST: f64 = 1e10;

    #[inline]
    fn of(value: f64) -> Self {
        if value.is_nan() || value.abs() > Self::LARGEST {
            return Self { units: 0, invalid: 1 };
        }
        // Two conversions to 64 bits are much faster than one to 128.
        let whole = value as i64;
        let fraction = ((value - whole as f64) * Self::UNITS) as i64;
        Self { units: (i128::from(whole) << 52) + i128::from(fraction), invalid: 0 }
    }

    /// The sum as words that can be added up over the ranks: four digits of 32 bits, and the count.
    pub fn words(self) -> [u64; 5] {
        let digit = |place: usize| u64::from((self.units >> (32 * place)) as u32);
        [digit(0), digit(1), digit(2), digit(3), self.invalid]
    }

    pub fn of_words([digits @ .., invalid]: [u64; 5]) -> Self {
        let append = |higher: i128, &digit: &u64| (higher << 32).wrapping_add(digit.into());
        Self { units: digits.iter().rfold(0, append), invalid }
    }

    /// It is NaN if any term was invalid.
    pub fn value(self) -> f64 {
        if self.invalid > 0 { f64::NAN } else { self.units as f64 / Self::UNITS }
    }
}

impl AddAssign for FixedSum {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = Self { units: self.units + other.units, invalid: self.invalid + other.invalid };
    }
}

/// An expression that is ready to be evaluated at every site.
#[derive(Debug)]
pub struct Observable {
    /// The expression as the rate of a single rule. It has only one class unless it reads the habitat.
    pub rules: Arc<RuleSet>,
    method: Method,
}

#[derive(Debug)]
enum Method {
    /// A table of the whole expression, its value at each index, and its levels if they suit vectors.
    Table(SiteTable, Vec<FixedSum>, Option<ByteLevels>),
    /// The expression is evaluated, but some of its parts are inputs that have tables.
    Walk(Expression, Vec<SiteTable>),
}

impl Observable {
    fn new(rules: RuleSet) -> Self {
        let whole = std::slice::from_ref(&rules.rules[0].rate);
        // A table holds only up to a known highest degree.
        let has_tables =
            rules.reach > 0 && rules.geometry.graph.is_none_or(|degrees| degrees.are_known);
        let table = has_tables.then(|| SiteTable::of(whole, &rules, &mut { EFFORT })).flatten();
        let method = match table {
            Some(table) => {
                let term =
                    |entry: Option<&[f64]>| FixedSum::of(entry.map_or(0.0, |values| values[0]));
                let terms = table.entries().map(term).collect();
                let byte_levels = ByteLevels::of(&table.levels, &rules);
                Method::Table(table, terms, byte_levels)
            }
            None if has_tables => {
                let (mut walked, parts) = with_tables(whole, &rules);
                Method::Walk(walked.remove(0), parts.into_iter().map(|(_, table)| table).collect())
            }
            None => Method::Walk(whole[0].clone(), Vec::new()),
        };
        Self { rules: Arc::new(rules), method }
    }

    /// Whether its mean needs more of the world than the populations.
    pub fn reads_sites(&self) -> bool {
        self.rules.reach > 0 || self.rules.classes > 1
    }

    /// For each kind in a world of any number of classes, the kind that this expression sees.
    pub fn own_kinds(&self) -> [u8; 256] {
        std::array::from_fn(|kind| (kind % self.rules.kinds()) as u8)
    }

    /// A `tally` of the kinds in a world of any number of classes, as this expression sees it.
    pub fn in_own_classes(&self, tally: &[u64]) -> Vec<u64> {
        let kinds = self.rules.kinds();
        (0..kinds).map(|kind| tally[kind..].iter().step_by(kinds).sum()).collect()
    }

    /// The mean over all sites, from the `tally` of their kinds, for an expression whose reach is 0.
    pub fn mean_by_kinds(&self, tally: &[u64]) -> f64 {
        let (rules, expression) = (&*self.rules, &self.rules.rules[0].rate);
        let evaluator = Evaluator { rules, sites: &Kinds, tally, tables: &[] };
        let present = tally.iter().enumerate().filter(|&(_, &sites)| sites > 0);
        let mut terms =
            present.map(|(kind, &sites)| (evaluator.value(expression, [kind; 2]), sites));
        // Relative to the first value, an expression that is the same at all sites is exact.
        let (first, _) = terms.next().expect("a world has a site");
        let excess: f64 = terms.map(|(value, sites)| (value - first) * sites as f64).sum();
        let mean = first + excess / rules.geometry.sites() as f64;
        if mean.is_finite() { mean } else { f64::NAN }
    }

    /// The sum over a `range` of the `sites`. Cells with no data add nothing.
    #[inline]
    pub fn sum<S: Sites>(&self, sites: &S, range: Range<usize>, tally: &[u64]) -> FixedSum {
        let mut sum = FixedSum::default();
        match &self.method {
            Method::Table(table, terms, _) => {
                range.for_each(|site| sum += terms[site_table::index(&table.levels, sites, site)])
            }
            Method::Walk(expression, tables) => {
                let evaluator = Evaluator { rules: &self.rules, sites, tally, tables };
                for site in range.filter(|&site| sites.kind(site) != WALL_KIND) {
                    sum += FixedSum::of(evaluator.value(expression, [site; 2]));
                }
            }
        }
        sum
    }

    /// The sum over some `rows` of a lattice, if vectors can find it. The array of its `kinds` has margins,
    /// and these `steps` lead to a site's neighbours in it.
    pub fn sum_in_vectors(
        &self,
        (kinds, steps): (&[u8], &[isize]),
        rows: &[Range<usize>],
    ) -> Option<FixedSum> {
        let Method::Table(_, terms, Some(levels)) = &self.method else { return None };
        Some(Isa::widest().run(RowSums { observable: self, levels, terms, kinds, steps, rows }))
    }
}

/// The work of [`Observable::sum_in_vectors`]. It takes a band of rows at a time, so that its arrays stay small.
struct RowSums<'a> {
    observable: &'a Observable,
    levels: &'a ByteLevels,
    terms: &'a [FixedSum],
    kinds: &'a [u8],
    steps: &'a [isize],
    rows: &'a [Range<usize>],
}

impl Vectorized<FixedSum> for RowSums<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) -> FixedSum {
        const SHORTEST_BAND: usize = 1 << 15;
        let Self { observable, levels, terms, kinds, steps, mut rows } = self;
        let farthest = steps.iter().map(|step| step.unsigned_abs()).fold(0, usize::max);
        let (margin, own_kinds) = (observable.rules.reach * farthest, observable.own_kinds());
        // The kinds may tell classes of the habitat apart that this expression does not.
        let highest_kind = kinds.iter().copied().fold(0, u8::max);
        let are_own_kinds = usize::from(highest_kind) < observable.rules.kinds();
        let band_length = SHORTEST_BAND.max(4 * margin).max(rows.first().map_or(0, Range::len));
        // The last chunk of a band may reach beyond its margin.
        let mut indexer = ByteIndexer::new(band_length.min(kinds.len()) + 2 * margin + 2 * CHUNK);
        let mut sum = FixedSum::default();
        while let Some(&Range { start, .. }) = rows.first() {
            let band;
            (band, rows) =
                rows.split_at(rows.partition_point(|row| row.end <= start + band_length));
            let length = band[band.len() - 1].end - start;
            let copy = &mut indexer.kinds[..length + 2 * margin];
            copy.copy_from_slice(&kinds[start - margin..start + length + margin]);
            if !are_own_kinds {
                copy.iter_mut().for_each(|kind| *kind = own_kinds[usize::from(*kind)]);
            }
            indexer.find::<V, _>(levels, steps, |distance| {
                (margin - distance * farthest..margin + length + distance * farthest).step_by(CHUNK)
            });
            for row in band {
                let mut add = |index: usize| sum += terms[index];
                match indexer.indices_from(margin + row.start - start) {
                    Indices::Narrow(all) => all[..row.len()].iter().for_each(|&at| add(at.into())),
                    Indices::Wide(all) => all[..row.len()].iter().for_each(|&at| add(at.into())),
                }
            }
        }
        sum
    }
}

/// The sum of some `terms`, as a balanced tree, since thousands in a chain would overflow the stack.
fn total(mut terms: Vec<Expression>) -> Expression {
    if terms.len() < 2 {
        return terms.pop().unwrap_or(Expression::Number(0.0));
    }
    let later = terms.split_off(terms.len() / 2);
    Expression::binary(Binary::Add, total(terms), total(later))
}

/// The expressions that a model's setting `let` names. Each is compiled when it is first measured.
#[derive(Debug)]
pub struct NamedExpressions {
    geometry: Geometry,
    species: Vec<String>,
    /// By the normal Unicode form of their names.
    by_name: BTreeMap<String, NamedExpression>,
    activity: OnceLock<Option<Arc<Observable>>>,
}

#[derive(Debug)]
struct NamedExpression {
    /// How a message names it.
    title: String,
    /// Its parameters have their values.
    expression: Expression,
    compiled: OnceLock<Result<Arc<Observable>>>,
}

impl NamedExpressions {
    /// Each of the `definitions` is a name, a title and an expression.
    pub fn new(
        geometry: Geometry,
        species: Vec<String>,
        definitions: impl Iterator<Item = (String, String, Expression)>,
    ) -> Self {
        let named = |(name, title, expression)| {
            (name, NamedExpression { title, expression, compiled: OnceLock::new() })
        };
        Self {
            geometry,
            species,
            by_name: definitions.map(named).collect(),
            activity: OnceLock::new(),
        }
    }

    /// The expression with this `name` as a measure, if there is one. It fails if that has no mean.
    pub fn observable(&self, name: &str) -> Option<Result<Arc<Observable>>> {
        let named = self.by_name.get(name)?;
        Some(named.compiled.get_or_init(|| self.compile(&named.title, &named.expression)).clone())
    }

    /// A measure that is 0 only if none of the model's `rules` can happen anywhere, unless it would be too
    /// costly. A rate that depends on the time or on the neighbour that is picked counts as positive.
    pub fn activity(&self, rules: impl FnOnce() -> Vec<Rule>) -> Option<Arc<Observable>> {
        let product = |a, b| Expression::binary(Binary::Multiply, a, b);
        let fits = |transition: &Transition| match *transition {
            Transition::Site { from, .. } => Expression::Is(from),
            Transition::Pair { from: [site, other], .. } => product(
                Expression::Is(site),
                Expression::Fold(Fold::Sum, Box::new(Expression::Is(other))),
            ),
        };
        let of_rule = |Rule { transitions, rate, .. }: Rule| {
            let changes = transitions
                .iter()
                .filter(|transition| transition.sides()[0] != transition.sides()[1]);
            let places = total(changes.map(fits).collect());
            match rate.has(Expression::is_other) || rate.depends_on_time() {
                true => places,
                false => {
                    let is_positive = Expression::binary(
                        Binary::Compare(Comparison::Greater),
                        rate,
                        Expression::Number(0.0),
                    );
                    Expression::If(Box::new([places, is_positive, Expression::Number(0.0)]))
                }
            }
        };
        let compile = || self.compile("", &total(rules().into_iter().map(of_rule).collect())).ok();
        self.activity.get_or_init(compile).clone()
    }

    fn compile(&self, title: &str, expression: &Expression) -> Result<Arc<Observable>> {
        if expression.has(Expression::is_other) {
            refuse!(
                "{title}: a site picks no neighbour for a measure; write sum(x) / sum(1) for other(x)"
            );
        }
        if expression.depends_on_time() {
            refuse!("{title}: a measure is of the cells alone; leave t out of it");
        }
        let classes_of = |part: &Expression| match part {
            Expression::ByClass(values) => values.len(),
            _ => 1,
        };
        let classes = expression.parts().into_iter().map(classes_of).fold(1, usize::max);
        // Only a rule that can change a cell is held to the limit on operations.
        let transitions = vec![Transition::Site { from: 0, to: 1 }];
        let rule = Rule { title: title.to_owned(), transitions, rate: expression.clone() };
        let (species, geometry) = (self.species.clone(), self.geometry);
        let rules = RuleSet::new(vec![rule], species, classes, 0.0, geometry, Update::Random)?;
        Ok(Arc::new(Observable::new(rules)))
    }
}
