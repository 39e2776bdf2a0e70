//! What starting a run and resuming one have in common: the ranks, the views and the summary.

use std::time::Instant;

use super::flags::options::JobSettings;
use super::idle_attempts::IdleAttempts;
use super::messages::{status, with_flags};
use super::process::ProcessContext;
use super::summary::Summary;
use crate::error::Result;
use crate::measure::{RowLayout, TimeAverages};
use crate::models::{Description, FASTER_SCHEDULE, Scenario};
use crate::parallel::{Comm, StopRequest, launch, memory};
use crate::settings::{RunSettings, Writers};
use crate::simulation::{Poll, Recorder, RunState, Runs, Simulation, Timings, Triggers, When};
use crate::store::{RunPaths, StoredRun, Writer, WriterGroups};
use crate::view::terminal::{Channel, notice, warn};
use crate::view::{Progress, Watch};
use crate::world::Model;
use crate::{analysis, text};

/// A run as it was asked for.
pub struct Job<'a> {
    pub scenario: &'a dyn Scenario,
    pub description: &'a Description,
    pub settings: RunSettings,
    pub output: Option<&'a str>,
    pub options: &'a JobSettings,
    pub process: &'a ProcessContext,
    /// When the job's set-up began.
    pub began: Instant,
    /// All the ranks that were started, idle ones included.
    pub world: &'a Comm,
}

/// A run that is ready for its first step.
pub struct Ready<'a> {
    pub model: Box<dyn Model>,
    pub state: RunState,
    pub recorder: Option<Recorder<'a>>,
}

impl<'a> Job<'a> {
    /// The ranks that the scenario can use `prepare` the run and simulate it, while the others
    /// wait. Returns the exit status.
    ///
    /// # Collective
    pub fn run(
        &self,
        prepare: impl for<'comm> FnOnce(&'comm Self, &'comm Comm) -> Result<Ready<'comm>>,
    ) -> Result<u8> {
        let Self { scenario, description, world, .. } = *self;
        let (stop_request, used) = (StopRequest::new(world), scenario.ranks_used(world.size()));

        let comm = world.first_ranks(used);
        let result = comm.as_ref().map_or(Ok(status::DONE), |comm| {
            let for_snapshots = description.world.snapshot_bytes() / comm.size() as u64;
            let for_file = self.output.map_or(0, |_| memory::FILE_BUFFERS + for_snapshots);
            let per_cell = self.settings.measures.map_or(0, |plan| plan.bytes_per_cell(scenario));
            let for_measures =
                per_cell.saturating_mul((description.world.entries() / comm.size()) as u64);
            let bytes = scenario.memory(comm.rank(), comm.size()).saturating_add(for_file);
            let bytes = bytes.saturating_add(for_measures);
            memory::check(comm, bytes, description.memory_settings)?;
            let ready = prepare(self, comm)?;
            // Waiting for the slowest rank's start is set-up too, not a step's exchange.
            comm.all_reduce(&mut [0]);
            self.simulate(ready, comm, (comm.size() < world.size()).then_some(&stop_request))
        });
        world.barrier_with(|| {
            stop_request.send_if(comm.is_none() && self.process.interrupt.is_raised());
        });
        stop_request.complete();
        world.agree(result).map(|status| world.broadcast(status))
    }

    /// The recorder of the run, with the writer that the root gets from `open`. With `in_parts`,
    /// several writers share the snapshots, which are cut along the tiles of the given model.
    ///
    /// # Collective
    pub fn recorder<'comm>(
        &'comm self,
        comm: &'comm Comm,
        in_parts: Option<(&dyn Model, Writers)>,
        open: impl FnOnce(Option<&WriterGroups>) -> Result<Writer>,
    ) -> Result<Recorder<'comm>> {
        let check = |writer: &Writer| {
            if !writer.keeps_other_jobs_out() {
                warn("this file system has no locks, so start no second job on this run");
            }
        };
        let interrupt = self.process.interrupt.clone();
        let groups = in_parts.map(|(model, writers)| {
            WriterGroups::new(writers, self.description.world, model.snapshot(), comm)
        });
        let groups = groups.zip(self.output.map(RunPaths::of));
        let open = |groups: Option<&WriterGroups>| open(groups).inspect(check);
        Recorder::new(open, groups, self.description, self.settings, interrupt, comm)
    }

    /// Simulates the run until it stops, and prints its summary. Returns the exit status.
    ///
    /// # Collective
    fn simulate(
        &self,
        ready: Ready,
        comm: &Comm,
        stop_request: Option<&StopRequest>,
    ) -> Result<u8> {
        let (Ready { mut model, state, recorder }, setup) = (ready, self.began.elapsed());
        let Self { description, settings, options, process, output, .. } = self;
        // Idle ranks that get a signal send a stop request.
        let has_request = || stop_request.is_some_and(StopRequest::has_arrived);
        let poll = |_: Poll| process.interrupt.is_raised() || has_request();
        let triggers = Triggers {
            poll: Some(&poll),
            deadline: process.deadline(options.time_limit),
            checkpoints: Some(options.checkpoint_every),
        };
        let (species, places) = (description.species.len(), description.world.places() as u64);
        let mut averages = (settings.measures.filter(|_| comm.is_root())).map(|plan| {
            TimeAverages::new(RowLayout { plan, species }, settings.steps, places, self.aliasing())
        });
        let (first_step, runs) = (state.step, Runs::single(&mut *model, state));
        let mut simulation = Simulation::new(self.scenario, runs, settings, triggers, comm);
        if let Some(averages) = &mut averages {
            simulation.add_callback(When::every_step_without_model(), |runs| {
                runs.states[0].reading().into_iter().for_each(|reading| averages.add(reading));
                Ok(())
            });
        }
        recorder.into_iter().for_each(|recorder| simulation.add_observer(recorder));
        if !options.quiet {
            simulation.add_observer(IdleAttempts::new(description, first_step, comm));
        }
        if options.watch {
            let channel = if options.json { Channel::Error } else { Channel::Output };
            let (delay, interrupt) = (options.delay, process.interrupt.clone());
            simulation.add_observer(Watch::new(description, comm, channel, delay, interrupt));
        } else if comm.is_root() && !options.quiet {
            simulation.add_observer(Progress::new(description, first_step..settings.steps));
        }
        simulation.timings = Some(Timings::start(comm));
        simulation.run()?;
        let (end, timings) = (simulation.runs.states.remove(0), simulation.timings);
        // This clears the progress bar.
        drop(simulation);

        let is_interrupted = !end.is_finished();
        let resume = output.filter(|_| is_interrupted).map(|file| self.resume_command(file));
        let digest = comm.all_reduce_wrapping(model.snapshot().digest_term());
        // A resumed job has seen only a part of the run, so its averages come from the file.
        if let Some(file) = output.filter(|_| first_step > 0 && averages.is_some()) {
            let stored = StoredRun::open(file).and_then(|run| analysis::averages(&run, None));
            averages = stored.map_err(|error| error.after_change(true))?;
        }
        let summary = Summary {
            averages: averages.as_ref(),
            description,
            transitions: &self.scenario.transitions(),
            stop_rule: settings.stop,
            seed: settings.seed,
            end: &end,
            stop: end.stop.expect("the run has stopped"),
            new_steps: end.step - first_step,
            timings: timings.expect("the steps were timed"),
            digest,
            ranks: self.world.size(),
            ranks_used: comm.size(),
            noun: self.world.noun(),
            output: *output,
            resume: resume.as_deref(),
            setup,
        };
        if comm.is_root() {
            if let Some(command) = summary.resume.filter(|_| options.json) {
                notice(&format!("note: to resume the run: {command}"));
            }
            Channel::Output.write(&if options.json { summary.json() } else { summary.text() })?;
        }
        Ok(if is_interrupted { status::INTERRUPTED } else { status::DONE })
    }

    /// Why the run's measures get no time averages, if that is so.
    fn aliasing(&self) -> Option<String> {
        self.settings.measures?.aliasing(self.scenario, self.settings.steps)
    }

    fn resume_command(&self, file: &str) -> String {
        let program = std::env::args_os().next().unwrap_or_default();
        let file = if file.starts_with('-') { format!("./{file}") } else { file.to_owned() };
        let words = shell_words::join([&program.to_string_lossy(), "resume", &file]);
        match self.world.size() {
            threads if self.world.has_threads() => {
                format!("{}{words} --threads {threads}", launch::launcher_words(1))
            }
            ranks => format!("{}{words}", launch::launcher_words(ranks)),
        }
    }

    /// Names the seed at once, so that even a job that is killed can be repeated.
    pub fn announce(&self, comm: &Comm, origin: &str) {
        if !comm.is_root() {
            return;
        }
        let Self { description, settings: RunSettings { seed, steps, .. }, .. } = *self;
        let (name, size) = (description.name, description.world);
        let (ranks, used) =
            (self.world.size(), text::counted(comm.size() as u64, self.world.noun()));
        if !self.options.quiet {
            let schedule = super::messages::named_schedules(description.schedule.as_slice());
            notice(&format!("{name} {size} with seed {seed} on {used}{schedule}{origin}"));
            description.remark.iter().for_each(|remark| notice(&with_flags(remark)));
            if description.should_suggest_parallel(steps as f64) {
                notice(&with_flags(FASTER_SCHEDULE));
            }
        }
        self.aliasing().iter().for_each(|cause| warn(&with_flags(cause)));
        if comm.size() < ranks {
            let most = self.scenario.ranks_used(i32::MAX as usize);
            let reason = match description.why_one_rank {
                Some(reason) => reason.to_owned(),
                None if most > comm.size() => {
                    format!("its blocks divide no better among them, though it can use {most}")
                }
                None => "it is too small to use more".to_owned(),
            };
            let world = if size.is_graph() { "world".to_owned() } else { format!("{size} world") };
            notice(&format!(
                "note: this {world} uses {used} of {ranks}, and the rest stay idle: {reason}"
            ));
        }
    }
}
