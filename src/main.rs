//! Rock-paper-scissors at scale. `docs/architecture.md` maps the modules.

mod analysis;
mod buckets;
mod cli;
mod error;
mod geometry;
mod herd;
mod init;
mod input;
mod lattice;
mod model;
mod models;
mod parallel;
mod pattern;
mod picture;
mod random;
mod render;
mod run;
mod settings;
mod simd;
mod snapshot;
mod species;
mod store;
mod sweep;
#[cfg(test)]
mod testing;
mod text;
mod view;

fn main() -> std::process::ExitCode {
    store::probe::serve();
    parallel::launch::prepare_environment();
    cli::main().into()
}
