//! How an idle rank tells the root, which is busy with other ranks, that the job should stop.

use std::cell::Cell;

use mpi::traits::*;

use super::{Tag, Team};

const TAG: i32 = Tag::Doorbell as i32;

pub struct Doorbell<'a> {
    world: &'a Team,
    was_pressed: Cell<bool>,
}

impl<'a> Doorbell<'a> {
    pub fn new(world: &'a Team) -> Self {
        Self { world, was_pressed: Cell::new(false) }
    }

    /// Only the first time counts. So short a message is sent without waiting for the root.
    pub fn press_if(&self, is_signalled: bool) {
        if let Some(communicator) = self.world.communicator()
            && is_signalled
            && !self.world.is_root()
            && !self.was_pressed.replace(true)
        {
            communicator.process_at_rank(0).send_with_tag(&0u8, TAG);
        }
    }

    /// Only the root hears it.
    pub fn has_rung(&self) -> bool {
        let communicator = self.world.communicator().filter(|_| self.world.is_root());
        communicator.is_some_and(|all| all.any_process().immediate_probe_with_tag(TAG).is_some())
    }

    /// Receives the messages, as MPI demands before it ends.
    ///
    /// # Collective
    pub fn answer(self) {
        let mut presses = [self.was_pressed.get().into()];
        self.world.sum(&mut presses);
        if let Some(communicator) = self.world.communicator().filter(|_| self.world.is_root()) {
            for _ in 0..presses[0] {
                communicator.any_process().receive_with_tag::<u8>(TAG);
            }
        }
    }
}
