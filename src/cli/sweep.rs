//! The `sweep` command.

use std::time::{Duration, Instant};

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgMatches, Args, Command};
use serde_json::json;

use super::job::Lifetime;
use super::tallies;
use crate::error::{Error, Result, refuse, status};
use crate::parallel::{Doorbell, Team};
use crate::random::{self, STREAM_VERSION};
use crate::run::{Alarms, Stop};
use crate::settings::config::{Config, ConfigFlag};
use crate::settings::typed::{self, Typed, as_typed};
use crate::settings::{KINDS, Kind, flags_in, times, values};
use crate::store::Home;
use crate::sweep::outcomes::Outcomes;
use crate::sweep::sidecar::Sidecar;
use crate::sweep::{self, Design, Desk, Foreman, Ledger, Points, Worker};
use crate::text;
use crate::view::Meter;
use crate::view::terminal::{Channel, notice, warn};

const ABOUT: &str = "Play many runs of a model, spread over the ranks, into one CSV file";
const USAGE: &str =
    "rps-hpc sweep --runs N [--vary FLAG=VALUES]... --output RUNS.csv MODEL [MODEL'S FLAGS]";
const EXAMPLES: &str = "Examples:\n  \
    rps-hpc sweep --runs 3000 --vary counts=50,50,50/100,25,25 -o wins.csv grid --size 15\n  \
    mpirun -n 4 rps-hpc sweep --runs 500 --vary mobility=7e-5:6e-4:7:log -o runs.csv \\\n    \
    ecology --size 40 --generations 1600";

const SWITCHES: [&str; 4] = ["--force", "-q", "--quiet", "--json"];

#[derive(Args)]
#[command(next_help_heading = "The sweep")]
struct SweepFlags {
    /// The runs of each point, each with a seed of its own
    #[arg(long, value_name = "N", value_parser = values::positive)]
    runs: Option<u64>,

    /// A flag of the model and its values: A,B,C, or A/B/C if they hold commas, or N points as A:B:N or A:B:N:log. Several make a product
    #[arg(long, value_name = "FLAG=VALUES", allow_hyphen_values = true)]
    vary: Vec<String>,

    /// The seed that those of the runs come from [default: the file's, or drawn afresh]
    #[arg(long, value_name = "N", value_parser = values::whole)]
    seed: Option<u64>,

    /// Give each run a group of so many ranks, for large worlds
    #[arg(long, value_name = "N", default_value = "1", value_parser = values::positive)]
    ranks_per_run: u64,

    /// Stop after this long, such as 1h30m or 01:30:00. The same command carries on
    #[arg(long, value_name = "TIME", value_parser = times::duration, allow_hyphen_values = true)]
    time_limit: Option<Duration>,

    /// The CSV file, with a row for each run. If it holds this sweep, that is carried on
    #[arg(short, long, value_name = "RUNS.csv", value_parser = NonEmptyStringValueParser::new())]
    output: Option<String>,

    /// Begin afresh, and replace the file if it exists
    #[arg(long)]
    force: bool,

    /// Show no progress
    #[arg(short, long)]
    quiet: bool,

    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    config: ConfigFlag,
}

fn with_flags(command: Command) -> Command {
    (SweepFlags::augment_args(command).allow_negative_numbers(true).args_override_self(true))
        .mut_arg("config", |config| config.help_heading("The sweep"))
        .about(ABOUT)
        .override_usage(USAGE)
        .after_help(EXAMPLES)
}

/// The model's flags are not known before the model is, which a config file may name. So they
/// are parsed later, together with any of the sweep's own that follow.
pub fn command() -> Command {
    let help = format!("{}, then its flags: see sweep MODEL --help", models());
    let rest = Arg::new("rest").value_name("MODEL").num_args(1..).help(help);
    with_flags(Command::new("sweep").arg(rest.trailing_var_arg(true).allow_hyphen_values(true)))
}

/// The same as a shell can follow it.
pub fn command_to_complete() -> Command {
    let models = KINDS.iter().map(|kind| with_flags(kind.command()).about(kind.about));
    with_flags(Command::new("sweep")).subcommands(models)
}

fn models() -> String {
    Vec::from_iter(KINDS.iter().map(|kind| kind.name)).join(", ")
}

/// A command line of `sweep`, without the model's name.
pub struct Request {
    kind: Option<&'static Kind>,
    words: Vec<String>,
}

impl Request {
    /// Fails with the help, or with what is wrong, as far as that shows without reading a file.
    pub fn new(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut rest: Vec<String> =
            Vec::from_iter(matches.get_many("rest").into_iter().flatten().cloned());
        let is_value = |place: usize| {
            let before = place.checked_sub(1).map_or("", |before| &rest[before]);
            before.starts_with('-') && !before.contains('=') && !SWITCHES.contains(&before)
        };
        let place =
            (0..rest.len()).find(|&place| Kind::named(&rest[place]).is_some() && !is_value(place));
        let kind = place.and_then(|place| Kind::named(&rest.remove(place)));
        let own = Typed::given(&command(), matches);
        let words = ["rps-hpc sweep".to_owned()].into_iter().chain(own.words()).chain(rest);
        let request = Self { kind, words: words.collect() };
        if let Some(kind) = kind {
            super::plain(with_flags(kind.command())).try_get_matches_from(&request.words)?;
        }
        Ok(request)
    }

    /// # Collective
    fn settings(&self, world: &Team) -> Result<(&'static Kind, Typed, SweepFlags)> {
        let mut config = self.config_name().map(|name| Config::read(name, world)).transpose()?;
        let named = |config: &mut Config| Kind::named(&as_typed(&config.take("model")?.value));
        let Some(kind) = self.kind.or_else(|| config.as_mut().and_then(named)) else {
            refuse!("name the model to sweep, which is one of {}; see sweep --help", models());
        };
        let command = &mut with_flags(kind.command());
        let matches = command.try_get_matches_from_mut(&self.words).map_err(typed::refusal)?;
        let mut given = Typed::given(command, &matches);
        if let Some(mut config) = config {
            config.check_model(kind.name)?;
            // So that a run file's settings can be swept.
            ["snapshot-every", "count-every"].iter().for_each(|key| drop(config.take(key)));
            given = over(kind, &given, config.flags(command)?, command);
        }
        // A requeued job repeats its command, and must not throw away what it has done.
        if std::env::var("SLURM_RESTART_COUNT").is_ok_and(|count| count != "0") {
            given.remove("force");
        }
        let flags = flags_in(&given.parse(command)?);
        Ok((kind, given, flags))
    }

    fn config_name(&self) -> Option<&str> {
        let mut pairs = self.words.iter().zip(&self.words[1..]).rev();
        pairs.find_map(|(before, word)| match &**before {
            "--config" => Some(&**word),
            _ => word.strip_prefix("--config="),
        })
    }
}

/// A varied flag displaces a key as a plain one does, and a plain one displaces its variation.
fn over(kind: &Kind, flags: &Typed, mut keys: Typed, command: &Command) -> Typed {
    let subject = |(name, value): &(String, Option<String>)| {
        let varied =
            value.as_ref().filter(|_| name == "vary").and_then(|text| text.split_once('='));
        let varied = varied.and_then(|(flag, _)| typed::flag_named(command, flag));
        varied.map_or(name.clone(), |(flag, _)| flag.to_owned())
    };
    keys.0.retain(|key| !flags.0.iter().any(|own| typed::displaces(&subject(own), &subject(key))));
    kind.merge(flags, keys)
}

/// For a command that needs a run file.
pub fn refuse_sweep(name: &str, advice: &str) -> Result<()> {
    if Outcomes::is_sweep(name) {
        refuse!("{name} is a sweep, not a run file; {advice}");
    }
    Ok(())
}

/// # Collective
pub fn sweep(request: &Request, lifetime: &Lifetime, world: &Team) -> Result<u8> {
    let (kind, given, flags) = request.settings(world)?;
    let Some(runs) = flags.runs else {
        refuse!("say how many runs each point gets, with --runs N")
    };
    let Some(output) = &flags.output else {
        refuse!("name the file for the runs, with --output RUNS.csv");
    };
    let (home, group_size) = (Home::of(output), flags.ranks_per_run as usize);
    if group_size > world.size() {
        refuse!(
            "--ranks-per-run {group_size} needs that many ranks, and the job has {}; lower it, or \
             start more with mpirun -n {group_size}",
            world.size()
        );
    }
    let stored_seed = || Sidecar::read(&home).ok().filter(|_| home.file.exists() && !flags.force);
    let seed = world.ask_root(|| {
        flags.seed.or_else(|| Some(stored_seed()?.design.seed)).unwrap_or_else(random::fresh_seed)
    });
    let mut points = Points::new(Design::new(kind, &given, &flags.vary, runs, seed)?, world)?;
    let roster = points.check(group_size, world)?;
    let ledger = world.is_root().then(|| {
        super::spatial::check_sources(&given, output)?;
        let ledger = Ledger::open(&home, &points.design, roster, flags.force)?;
        points.files.notes().for_each(|note| notice(&note));
        Ok::<_, Error>(ledger)
    });
    let mut ledger = world.agree(ledger.transpose())?;
    ledger.iter().for_each(|ledger| announce(ledger, &flags, world));

    let (began, inherited) = (Instant::now(), ledger.as_ref().map_or(0, |ledger| ledger.done));
    let stop = play(&mut points, ledger.as_mut(), &flags, lifetime, world)?;
    let summary = ledger.map(|ledger| {
        let job = Job { stop, played: ledger.done - inherited, time: began.elapsed() };
        summarise(output, &ledger.sidecar.design, job, &flags, world)
    });
    world.agree(summary.transpose())?;
    Ok(world.share(if stop.is_some() { status::INTERRUPTED } else { status::DONE }))
}

/// Tells the root, which has the `ledger`, why the sweep is unfinished if it is.
///
/// # Collective
fn play(
    points: &mut Points,
    ledger: Option<&mut Ledger>,
    flags: &SweepFlags,
    lifetime: &Lifetime,
    world: &Team,
) -> Result<Option<Stop>> {
    let (size, interrupt) = (flags.ranks_per_run as usize, &lifetime.interrupt);
    let (groups, doorbell) = (world.size() / size, Doorbell::new(world));
    let group = world.split(Some(world.rank() / size).filter(|&group| group < groups));
    let mut play = |group: &Team, foreman: Option<&mut dyn Foreman>| {
        sweep::play(points, group, foreman, interrupt, &doorbell)
    };
    let result = match (&group, ledger) {
        (Some(group), Some(ledger)) => {
            let alarms = Alarms {
                interrupt: interrupt.clone(),
                doorbell: Some(&doorbell),
                deadline: lifetime.deadline(flags.time_limit),
                checkpoints: None,
            };
            let (workers, meter) = ((1..groups).map(|n| n * size), (!flags.quiet).then(Meter::new));
            let mut desk = Desk::new(ledger, world, workers, alarms, meter);
            play(group, Some(&mut desk)).and(desk.close())
        }
        (Some(group), None) => {
            let mut worker = group.is_root().then(|| Worker::new(world, interrupt));
            play(group, worker.as_mut().map(|own| own as &mut dyn Foreman)).map(|()| None)
        }
        (None, _) => Ok(None),
    };
    world.rest_until_all_arrive_and(|| doorbell.press_if(interrupt.is_raised()));
    doorbell.answer();
    world.agree(result)
}

fn announce(ledger: &Ledger, flags: &SweepFlags, world: &Team) {
    let (Sidecar { design, stream_version, .. }, size) = (&ledger.sidecar, flags.ranks_per_run);
    let ranks = |count: usize| text::counted(count as u64, "rank");
    if !flags.quiet {
        let done = format!(", of which {} are done", text::grouped(ledger.done as u64));
        notice(&format!(
            "{} with seed {} on {}: {} of {}{}",
            design.kind.name,
            design.seed,
            ranks(world.size()),
            text::counted(design.points() as u64, "point"),
            text::counted(design.runs, "run"),
            if ledger.done > 0 { &done } else { "" }
        ));
    }
    if let left @ 1.. = world.size() % size as usize {
        notice(&format!("note: groups of {size} leave {} idle", ranks(left)));
    }
    if ledger.roster.fewest_ranks < size as usize {
        let used = ranks(ledger.roster.fewest_ranks);
        notice(&format!("note: some runs have work for only {used} of their {size}"));
    }
    if !ledger.lock.is_enforced {
        warn("this file system has no locks, so start no second job on this sweep");
    }
    if *stream_version != u64::from(STREAM_VERSION) && ledger.done < design.total() {
        warn(&format!(
            "the sweep was begun with version {stream_version} of the random streams, and this \
             release has version {STREAM_VERSION}, so the bits will differ from an unbroken one's"
        ));
    }
}

/// What this job did.
#[derive(Clone, Copy)]
struct Job {
    stop: Option<Stop>,
    played: usize,
    time: Duration,
}

/// From the file, so that it is what `analyze` shows.
fn summarise(
    name: &str,
    design: &Design,
    job: Job,
    flags: &SweepFlags,
    world: &Team,
) -> Result<()> {
    let gone = || Error::Failed(format!("{name} has been replaced while the sweep was written"));
    let outcomes = Outcomes::read(name)?.ok_or_else(gone)?;
    let (seconds, Job { stop, played, .. }) = (job.time.as_secs_f64(), job);
    if stop.is_some() && played == 0 {
        warn("no run has ended in this job, and those in flight start over; allow more time");
    }
    if flags.json {
        let mut object = tallies::json(&outcomes);
        let of_job = json!({"stop": stop.map_or("done", Stop::name), "played": played, "ranks": world.size(), "output": name, "seconds": seconds});
        of_job.as_object().into_iter().flatten().for_each(|(key, own)| object[key] = own.clone());
        return Channel::Output.write(&format!("{object}\n"));
    }
    let total = text::counted(design.total() as u64, "run");
    let verdict = match stop {
        Some(stop) => format!(
            "Stopped {} with {} of {total} saved. The same command carries on.",
            if stop == Stop::Signal { "by a signal" } else { "at the time limit" },
            text::grouped(outcomes.rows())
        ),
        None if played == 0 => format!("The file already held its {total}."),
        None => format!(
            "Played {} in {}, {} a second on {}.",
            text::counted(played as u64, "run"),
            text::duration(seconds),
            text::rate(played as f64 / seconds.max(1e-9)),
            text::counted(world.size() as u64, "rank")
        ),
    };
    Channel::Output.write(&format!("{}\n{verdict}\n", tallies::text(&outcomes)))
}
