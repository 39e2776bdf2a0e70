//! Which rules can still act when some states are gone. That tells when a world is absorbed, and
//! when a block may sleep.

use std::sync::Arc;

use super::bounds::Analysis;
use super::rule_set::{Rule, RuleSet};
use crate::kinetics::events::ROUNDING;
use crate::kinetics::transitions::{Conditions, Transition, set_of};

impl Conditions for RuleSet {
    /// A rate that may be negative counts too, so that it is met and reported.
    fn possible(&self, states: u16) -> Arc<[Transition]> {
        let states = states & !0 >> (16 - self.states());
        let find = || {
            let analysis =
                Analysis::new(self, states, &[]).with_degrees(self.geometry.possible_degrees());
            let may_act = |rule: &Rule, transition: &Transition| {
                let [from, to] = transition.sides();
                from != to && set_of(from) & !states == 0 && {
                    let bounds = analysis.at(&rule.rate, [from[0], from[from.len() - 1]]);
                    bounds.high > 0.0 || bounds.low < ROUNDING
                }
            };
            let mut found = Vec::new();
            for rule in &self.rules {
                found.extend(rule.transitions.iter().filter(|event| may_act(rule, event)));
            }
            found.sort_unstable();
            found.into()
        };
        let mut known = self.possible.lock().expect("no thread panics while it has the lock");
        Arc::clone(known.entry(states).or_insert_with(find))
    }
}
