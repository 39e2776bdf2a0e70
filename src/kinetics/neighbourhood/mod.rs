//! Rates that read the cells around a site, and what a tick does under them.
//!
//! A tick has a site, the neighbour that it picks, and a uniform number below the clock's rate R:
//!
//! ```text
//! for each event that fits the states of the two cells:          rule_set.rs
//!     evaluate its rate on the cells, as they are now            evaluate.rs
//!     give it the next interval of that length                   tick.rs
//! the event whose interval holds the number happens              plan.rs
//! ```
//!
//! That is the reference. Most rates take only a few values, so a [`Plan`] works them out before:
//!
//! ```text
//! number the neighbourhoods of a site that the rates tell apart  site_table.rs, weights.rs
//! list the intervals for each two of those numbers               outcomes.rs, guide.rs
//! ```
//!
//! Both give the same bits. `bytes.rs` finds those numbers for many sites at once. Where the tables
//! would be too large, only parts of the rates get one, and interval arithmetic gives R
//! (`bounds.rs`). With whole tables, R is the highest total that they hold. So the limits on the
//! tables' sizes decide bits, and a change of them needs a new stream version.
//!
//! A rate may be invalid only in neighbourhoods that never arise. So a job is refused only if a
//! probe finds a real one (`probes.rs`), and else stops if it meets one (`fault.rs`).
//!
//! `observable.rs` evaluates an expression at every site, for a user's own measures.

mod bounds;
mod bytes;
mod evaluate;
mod fault;
mod guide;
mod observable;
mod outcomes;
mod plan;
mod possible;
mod probes;
mod rule_set;
mod site_table;
mod sites;
mod tick;
mod weights;

pub use self::bytes::{ByteIndexer, ByteLevels, ByteTable, CHUNK, Indices};
pub use self::guide::UNDECIDED;
pub use self::observable::{FixedSum, NamedExpressions, Observable};
pub use self::plan::Plan;
pub use self::probes::Course;
pub use self::rule_set::{Change, Event, Rule, RuleSet, Update};
pub use self::sites::{Grid, MOST_TABULATED, Numbered, Sites, WALL_KIND};
pub use self::tick::{FAULT, NO_CHANGE};
