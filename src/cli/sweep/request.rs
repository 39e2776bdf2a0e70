//! The flags of `sweep`, from its command line and its config file.

use clap::{Arg, ArgMatches, Command};

use crate::cli::flags::options::{self, SweepSettings};
use crate::cli::flags::{self, models};
use crate::error::{Result, refuse};
use crate::input::Files;
use crate::input::config::Config;
use crate::models::Kind;
use crate::parallel::{Comm, launch};
use crate::settings::{Schema, Settings, Variation, entries, overrides, values};
use crate::store::RunPaths;
use crate::sweep::sidecar;

const ABOUT: &str =
    "Do many runs of a model, spread over the ranks, and save a row of CSV for each";
const USAGE: &str =
    "rps-hpc sweep --runs N [--vary FLAG=VALUES]... --output RUNS.csv MODEL [MODEL'S FLAGS]";
const EXAMPLES: &str = "Examples:\n  \
    rps-hpc sweep --runs 3000 --vary counts=50,50,50/100,25,25 -o wins.csv grid --size 15\n  \
    mpirun -n 4 rps-hpc sweep --runs 500 --vary mobility=7e-5:6e-4:7:log -o runs.csv \\\n    \
    ecology --size 40 --generations 1600";

/// The command with the sweep's flags, and with those of a `kind` of model if that is known.
fn with_flags(name: &'static str, kind: Option<Kind>) -> Command {
    let command = Command::new(name).about(ABOUT).override_usage(USAGE).after_help(EXAMPLES);
    let all = [kind.map(models::of).unwrap_or_default(), options::of_sweep()].concat();
    flags::with_flags(command, options::sweep_schema(kind), all)
}

/// The command as it is first parsed. A config file may name the model, so the model's flags are not
/// known yet. They are parsed later, together with any flags of the sweep that follow them.
pub fn command() -> Command {
    let help = format!("{}, then its flags: see sweep MODEL --help", model_names());
    let rest = Arg::new("rest").value_name("MODEL").num_args(1..).help(help);
    with_flags("sweep", None).arg(rest.trailing_var_arg(true).allow_hyphen_values(true))
}

/// The command for shell completion, with each model as a subcommand.
pub fn command_to_complete() -> Command {
    let model = |kind: Kind| with_flags(kind.name(), Some(kind)).about(models::about(kind));
    with_flags("sweep", None).subcommands(Kind::ALL.map(model))
}

fn model_names() -> String {
    Kind::ALL.map(Kind::name).join(", ")
}

/// A command line of `sweep`.
pub struct Request {
    kind: Option<Kind>,
    /// The flags before the model's name.
    leading: Settings,
    /// The words that are parsed once the model is known.
    rest: Vec<String>,
    /// The command line in a job script, which the user's command line overrides.
    defaults: Option<Box<Request>>,
}

impl Request {
    /// Fails with the help, or with what is wrong, as far as that shows without reading a file.
    pub fn new(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut rest: Vec<String> = matches.get_many("rest").unwrap_or_default().cloned().collect();
        let is_value = |place: usize| place > 0 && awaits_value(&rest[place - 1]);
        let place =
            (0..rest.len()).find(|&place| Kind::named(&rest[place]).is_some() && !is_value(place));
        let kind = place.and_then(|place| Kind::named(&rest.remove(place)));
        let request = Self { kind, leading: flags::given(matches), rest, defaults: None };
        kind.map(|kind| request.parse(kind)).transpose()?;
        Ok(request)
    }

    pub fn with_defaults(self, defaults: Self) -> Self {
        Self { defaults: Some(Box::new(defaults)), ..self }
    }

    /// The model, all the given settings, and the sweep's options among them. Flags override a config
    /// file, and both override a job script's defaults.
    ///
    /// # Collective
    pub fn settings(&self, world: &Comm) -> Result<(Kind, Settings, SweepSettings)> {
        let defaults =
            self.defaults.as_ref().map(|script| script.read_config(world)).transpose()?;
        let (named, config) = self.read_config(world)?;
        let Some(kind) = named.or_else(|| defaults.as_ref()?.0) else {
            refuse!("name the model to sweep, which is one of {}; see sweep --help", model_names());
        };
        let mut given = self.over_config(kind, config, world)?;
        if let Some((request, (script_kind, config))) = self.defaults.as_ref().zip(defaults) {
            let script_kind = script_kind.unwrap_or(kind);
            let mut defaults = request.over_config(script_kind, config, world)?;
            if script_kind != kind {
                let sweep = options::sweep_schema(None);
                defaults.retain(|key, _| key != "vary" && sweep.key_named(key).is_some());
            }
            // A script's axes are kept beside the user's axes of other keys. A config file's are not.
            let defaults = not_overridden(&given, defaults, kind);
            let axes = [axes(&defaults), axes(&given)].concat();
            given = given.over(defaults, kind);
            given.set("vary", axes);
        }
        // A requeued job repeats its `--force`, and must not discard its own work.
        if let Some(name) = given.text("output").filter(|_| given.has("force")) {
            let begun_by = || sidecar::slurm_job_of(&RunPaths::of(&name));
            if world.on_root(|| launch::has_begun_before(begun_by))? {
                given.remove("force");
            }
        }
        given.fill().map(|sweep| (kind, given, sweep))
    }

    /// Parses all the flags, before and after the model's name.
    fn parse(&self, kind: Kind) -> Result<Settings, clap::Error> {
        let command = flags::plain(with_flags("rps-hpc sweep", Some(kind))).no_binary_name(true);
        let rest = flags::given(&command.try_get_matches_from(&self.rest)?);
        let (axes, mut all) = ([axes(&self.leading), axes(&rest)].concat(), self.leading.clone());
        all.extend(rest.0);
        all.extend((!axes.is_empty()).then(|| ("vary".to_owned(), axes.into())));
        Ok(all)
    }

    /// Reads any config file. Returns the model that the command line or that file names, and the file.
    ///
    /// # Collective
    fn read_config(&self, world: &Comm) -> Result<(Option<Kind>, Option<Config>)> {
        let mut config = self.config_name().map(|name| Config::read(&name, world)).transpose()?;
        let named =
            |config: &mut Config| Kind::named(&values::to_text(&config.take("model")?.value));
        Ok((self.kind.or_else(|| config.as_mut().and_then(named)), config))
    }

    /// The flags, laid over the settings of a `config` file.
    ///
    /// # Collective
    fn over_config(&self, kind: Kind, config: Option<Config>, world: &Comm) -> Result<Settings> {
        let given = self.parse(kind).map_err(flags::refusal)?;
        let Some(mut config) = config else { return Ok(given) };
        config.check_model(kind.name())?;
        // These keys are dropped so that a run file's settings can be swept.
        ["snapshot-every", "count-every"].iter().for_each(|key| drop(config.take(key)));
        let keys = config.settings(kind, &options::sweep_schema(Some(kind)))?;
        given.check_order(&keys, &self.config_name().unwrap_or_default(), || {
            Files::species_of(kind, &keys, world)
        })?;
        Ok(given.over(not_overridden(&given, keys, kind), kind))
    }

    fn config_name(&self) -> Option<String> {
        let name = |(place, word): (usize, &String)| match word.strip_prefix("--config")? {
            "" => self.rest.get(place + 1).cloned(),
            joined => joined.strip_prefix('=').map(str::to_owned),
        };
        self.rest.iter().enumerate().rev().find_map(name).or_else(|| self.leading.text("config"))
    }
}

/// Whether the next word is this flag's value.
fn awaits_value(word: &str) -> bool {
    match (word.strip_prefix("--"), word.strip_prefix('-')) {
        (Some(long), _) => !long.contains('=') && !options::sweep_schema(None).is_switch(long),
        (_, Some(letters)) => letters.trim_start_matches('q') == "o",
        _ => false,
    }
}

fn axes(settings: &Settings) -> Vec<Variation> {
    settings.get("vary").and_then(|axes| axes.clone().try_into().ok()).unwrap_or_default()
}

/// The `lower` settings that the `given` ones do not override. An axis overrides a key as a fixed value
/// does, and a fixed value overrides an axis.
fn not_overridden(given: &Settings, mut lower: Settings, kind: Kind) -> Settings {
    let schema = Schema::beside_parameters(kind, &given.over(lower.clone(), kind));
    // A parameter may be named like a setting, and must not override that.
    let of_entry = |name: String| format!("entry {name}");
    let key_of = |axis: &Variation| {
        let name = axis.name();
        let key = schema.key_named(name).map(str::to_owned);
        key.or_else(|| entries::key_named(kind, name).map(of_entry)).unwrap_or("vary".to_owned())
    };
    let is_whole = |key: &&String| !["vary", "param", "let"].contains(&key.as_str());
    let fixed = given.keys().filter(is_whole).cloned();
    let fixed = fixed.chain(given.parameters().into_iter().map(|(name, _)| of_entry(name)));
    let keys = Vec::from_iter(fixed.chain(axes(given).iter().map(key_of)));
    let stays = |other: &str| !keys.iter().any(|key| overrides(key, other));
    let axes = Vec::from_iter(axes(&lower).into_iter().filter(|axis| stays(&key_of(axis))));
    lower.retain(|key, _| stays(key));
    lower.set("vary", axes);
    lower
}
