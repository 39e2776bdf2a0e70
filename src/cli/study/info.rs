//! The `info` command: what a run file or a sweep holds, and whether its job is still running.

use std::collections::HashSet;

use serde_json::{Map, json};

use crate::error::Result;
use crate::render::sweep_title;
use crate::schema::Series;
use crate::settings::header::SAVED;
use crate::simulation::Stop;
use crate::store::StoredRun;
use crate::sweep::{Outcomes, Sidecar};
use crate::world::World;
use crate::{store, text};

#[derive(clap::Args)]
pub struct InfoFlags {
    /// A run file, or a sweep's CSV
    file: String,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Liveness {
    Finished,
    Stopped,
    Running,
    Killed,
}

struct Info {
    stored: StoredRun,
    state: Liveness,
    step: Option<u64>,
    counts: Vec<u64>,
    checkpoint: Option<u64>,
}

pub fn info(flags: &InfoFlags) -> Result<()> {
    // The lock is checked before the file is read, or a job that ends in between would look killed.
    let is_being_written = store::is_being_written(&store::RunPaths::of(&flags.file));
    if let Some(sweep) = Outcomes::read(&flags.file)? {
        return super::print(&describe_sweep(&sweep, is_being_written, flags.json));
    }
    let stored = super::open(&flags.file)?;
    let metadata = &stored.metadata;
    let is_status = |stop: &Stop| Some(stop.name()) == metadata.status.as_deref();
    let state = match metadata.is_unclosed() {
        true if is_being_written => Liveness::Running,
        true => Liveness::Killed,
        false if Stop::FINAL.iter().any(is_status) => Liveness::Finished,
        false => Liveness::Stopped,
    };
    let (step, counts) = stored.last_row()?.unzip();
    let checkpoint = store::checkpoint_step(&stored.paths, &metadata.header);
    let info = Info { state, step, counts: counts.unwrap_or_default(), checkpoint, stored };
    super::print(&if flags.json { info.json() } else { info.text() })
}

fn describe_sweep(sweep: &Outcomes, is_being_written: bool, as_json: bool) -> String {
    let total = sweep.design().map(|design| design.total() as u64);
    let sidecar =
        sweep.design().and_then(|_| Sidecar::read(&store::RunPaths::of(&sweep.name)).ok());
    let (state, words) = match total {
        _ if is_being_written => (Some(Liveness::Running), "running"),
        Some(total) if sweep.rows() >= total => (Some(Liveness::Finished), "finished"),
        Some(_) => (Some(Liveness::Stopped), "stopped; its own command resumes it"),
        None => (None, "unknown, since the .toml file of its settings is not beside it"),
    };
    if as_json {
        let entries = sidecar.iter().flat_map(Sidecar::entries);
        let mut object = sweep.json();
        object.as_object_mut().map(|fields| fields.shift_remove("points"));
        object["state"] = json!(state);
        object["config"] =
            Map::from_iter(entries.map(|(key, value)| (key.into(), json!(value)))).into();
        return format!("{object}\n");
    }
    let settings = indented(&sidecar.as_ref().map_or("unknown".to_owned(), Sidecar::text));
    format!("{}\n  state       {words}\n  settings    {settings}\n", sweep_title(sweep))
}

/// Lines up the further lines of `settings` with the column of values.
fn indented(settings: &str) -> String {
    Vec::from_iter(settings.lines().map(text::printable)).join(&format!("\n{:14}", ""))
}

impl Info {
    /// How many files its snapshots lie in, if it has parts.
    fn parts(&self) -> Option<usize> {
        let spans = self.stored.metadata.parts.as_ref()?.spans.iter();
        Some(HashSet::<&String>::from_iter(spans.flat_map(|span| &span.set.files)).len())
    }

    fn counts(&self) -> impl Iterator<Item = (&str, u64)> {
        self.stored.species.iter().map(|species| &*species.name).zip(self.counts.iter().copied())
    }

    fn winner(&self) -> Option<&str> {
        let mut alive = self.counts().filter(|&(_, count)| count > 0);
        alive.next().filter(|_| alive.next().is_none()).map(|(name, _)| name)
    }

    fn json(&self) -> String {
        let StoredRun { metadata, .. } = &self.stored;
        let counts = Map::from_iter(self.counts().map(|(name, n)| (name.to_owned(), n.into())));
        let object = json!({
            "file": self.stored.paths.name,
            "model": metadata.header.model,
            "seed": metadata.header.seed,
            "state": self.state,
            "status": metadata.status,
            "steps": self.step,
            "winner": self.winner(),
            "first_extinction": metadata.first_extinction,
            "counts": counts,
            "species": Vec::from_iter(self.stored.species.iter().map(|species| &species.name)),
            "config": metadata.header.settings(),
            "rows": self.stored.rows,
            "snapshot_steps": self.stored.snapshot_steps,
            "checkpoint_step": self.checkpoint,
            "bytes": self.stored.bytes,
            "format_version": metadata.header.format_version,
            "stream_version": metadata.header.stream_version,
            "program_version": metadata.header.program_version,
        });
        format!("{object}\n")
    }

    fn text(&self) -> String {
        let StoredRun { metadata, snapshot_steps, bytes, paths, .. } = &self.stored;
        let (header, noun) = (&metadata.header, super::step_noun(&self.stored));
        let at = |step: u64| format!("{noun} {}", text::grouped(step));
        let limit = header.step_limit().map(|limit| format!(" of {}", text::grouped(limit)));
        let progress = self.step.map(|step| at(step) + &limit.unwrap_or_default());
        let state = match (self.state, metadata.status.as_deref().unwrap_or_default()) {
            (Liveness::Finished, "winner") => "finished, with a winner",
            (Liveness::Finished, "extinction") => "finished, at the first extinction",
            (Liveness::Finished, "absorbed") => "finished, since no count can change any more",
            (Liveness::Finished, "frozen") => "finished, since no cell can change any more",
            (Liveness::Stopped, "bad-rate") => {
                "stopped before a rate that is negative or not finite"
            }
            (Liveness::Finished, _) => "finished, at its limit",
            (Liveness::Stopped, "time-limit") => "stopped at its time limit; resume continues it",
            (Liveness::Stopped, SAVED) => "saved from Python; resume continues it",
            (Liveness::Stopped, _) => "stopped by a signal; resume continues it",
            (Liveness::Running, _) => "running",
            (Liveness::Killed, _) => "killed: no job is writing it; resume continues it",
        };
        let each = match self.stored.world {
            World::Lattice { is_graph: true, sites, .. } => text::counted(sites as u64, "node"),
            World::Lattice { size, sites, .. } if sites < size.cells() => {
                format!("{size} cells ({} with data)", text::grouped(sites as u64))
            }
            World::Lattice { size, .. } => format!("{size} cells"),
            World::Bots { count, .. } => text::counted(count as u64, "bot"),
        };
        let snapshots = match snapshot_steps.len() {
            0 => "none".to_owned(),
            count => format!("{count} of {each}, at {}", text::numbers(snapshot_steps)),
        };
        let counts =
            Vec::from_iter(self.counts().map(|(name, n)| format!("{name} {}", text::grouped(n))));
        let extinction = metadata.first_extinction.map(|step| format!("the first in {}", at(step)));
        let file = format!(
            "{}, format {}, streams {}, from rps-hpc {}",
            text::bytes(*bytes),
            header.format_version,
            header.stream_version,
            text::printable(&header.program_version)
        );
        let rows_of = |series| text::counted(self.stored.row_count(series) as u64, "row");
        let lines = [
            ("state", Some(state.to_owned())),
            ("progress", Some(progress.unwrap_or("none yet".to_owned()))),
            ("counts", self.step.map(|_| counts.join("   "))),
            ("winner", self.winner().map(str::to_owned)),
            ("extinction", extinction),
            ("series", Some(text::counted(self.stored.rows as u64, "row"))),
            ("measures", self.stored.measures().map(|_| rows_of(Series::Measures))),
            ("snapshots", Some(snapshots)),
            ("parts", self.parts().map(|files| text::counted(files as u64, "file"))),
            ("checkpoint", self.checkpoint.map(at)),
            ("file", Some(file)),
            ("settings", Some(indented(&header.config))),
        ];
        let lines =
            lines.into_iter().filter_map(|(name, value)| Some(format!("  {name:<12}{}\n", value?)));
        format!("{}: {}\n{}", paths.name, super::title(&self.stored), String::from_iter(lines))
    }
}
