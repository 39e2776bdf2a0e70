//! The files that flags name. The root reads each once, for all ranks and all points of a sweep.

use crate::error::Result;
use crate::input::Dominance;
use crate::parallel::Team;

pub struct Files<'team> {
    team: &'team Team,
    dominance: Option<Dominance>,
}

impl<'team> Files<'team> {
    pub fn new(team: &'team Team) -> Self {
        Self { team, dominance: None }
    }

    /// # Collective
    /// The first time.
    pub fn dominance(&mut self, source: &str) -> Result<Dominance> {
        let web = match self.dominance.take() {
            Some(web) => web,
            None => self.team.ask_root(|| Dominance::read(source))?,
        };
        Ok(self.dominance.insert(web).clone())
    }
}
