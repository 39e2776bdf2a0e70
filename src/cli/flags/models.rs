//! The flags of the models' parameters, and of a run's start and end.

use clap::{Arg, ArgAction};

use super::declare::{choice, file, flag, section};
use crate::models::Kind;
use crate::simd::Kernel;

/// One for each key of `Schema::of`.
pub fn of(kind: Kind) -> Vec<Arg> {
    let own = match kind {
        Kind::Grid => grid(),
        Kind::Bots => bots(),
        Kind::Ecology => ecology(),
        Kind::Rules => rules(),
    };
    let stream_version = "Which random bits go where. 1 replays a seed of the first release, whose parallel schedules have wrong fluctuations";
    let end = [
        flag("steps", "N", "The most steps to play"),
        stop(
            "When to stop before that [default: as soon as the outcome and all measures are settled]",
        ),
        flag("stream-version", "N", stream_version),
    ];
    let measures = [
        flag(
            "measure",
            "NAME,...",
            "What to measure as it goes: density, unlike, pairs, correlation, clusters",
        ),
        flag(
            "measure-every",
            "N|log",
            "Measure at steps 0, N, 2N... and the last, or at ten steps a decade [default: a hundredth of --steps]",
        ),
        flag(
            "sample-every",
            "N",
            "Time averages take densities at every step, and other measures at one random step in every N; with 0, all at the measured steps [default: about the root of a tenth of --steps, or 0 with --measure-every]",
        ),
        flag(
            "average-from",
            "N",
            "The first step that time averages use [default: half of --steps]",
        ),
        flag(
            "correlation-range",
            "N",
            "The longest distance at which the correlation is stored, in cells [default: 32]",
        ),
    ];
    [own, start(), section("The run", end), section("Measures", measures)].concat()
}

pub fn about(kind: Kind) -> &'static str {
    match kind {
        Kind::Grid => "Play the war game: gestures on a table move, and challenge their neighbours",
        Kind::Bots => "Let bots wander in continuous space, and convert the prey that they meet",
        Kind::Ecology => {
            "Run the ecologists' lattice: species that prey on each other, reproduce and move"
        }
        Kind::Rules => "Run a lattice model of your own, with a line for each rule",
    }
}

#[rustfmt::skip]
fn grid() -> Vec<Arg> {
    section("The game", [
        flag("size", "L|WxH", "Cells a side, or WIDTHxHEIGHT"),
        flag("counts", "R,P,S", "Exact numbers of rock, paper and scissors at the start; a single number gives that many of each, and rest, as in 1,rest,0, all other cells"),
        density(),
        boundary(),
        schedule("The order of the turns in a round", &[]),
        flag("accuracy", "N", "Cuts the parallel schedule's round into this many parts: closer to the exact order, and as many times slower"),
        kernel(),
    ])
}

#[rustfmt::skip]
fn bots() -> Vec<Arg> {
    section("The game", [
        flag("size", "L|WxH", "The length of a side, or WIDTHxHEIGHT"),
        flag("counts", "R,P,S", "Numbers of rock, paper and scissors at the start; a single number gives that many of each"),
        boundary(),
        flag("speed", "LENGTH", "How far a bot moves in a step; may be 0"),
        flag("range", "LENGTH", "How close a predator must be to convert a bot, this distance included"),
        flag("turn", "DEGREES", "The widest turn in a step, to either side"),
        choice("encounter", "Which of the rivals in range count", &[
            ("any", "Any predator in range converts a bot"),
            ("closest", "Only the closest rival in range counts; of equally close ones, the lower id"),
        ]),
        kernel(),
    ])
}

#[rustfmt::skip]
fn lattice() -> Vec<Arg> {
    section("The lattice", [
        flag("size", "L|WxH", "Cells a side, or WIDTHxHEIGHT"),
        flag("counts", "N,N,...", "Exact numbers of each species at the start; a single number gives that many of each, and rest, as in 1,rest, all other cells"),
        density(),
        boundary(),
        choice("neighbours", "The sites that a site picks from", &[
            ("2", "Left and right: --size 10000x1 is a ring"),
            ("4", "The nearest"),
            ("8", "The diagonal ones too"),
            ("all", "All other sites: well mixed, on one rank, and exact unless the schedule is ensemble"),
        ]),
        schedule("The order of the events in a generation", &[("ensemble", "The exact process too, and a sweep plays 64 runs at once: the fastest for many small lattices")]),
        flag("accuracy", "N", "Shortens the parallel schedule's time step: 2 leaves about a quarter of the error, for 2 to 4 times the work"),
        kernel(),
    ])
}

fn motion() -> [Arg; 2] {
    [
        flag("exchange", "RATE", "X Y to Y X, empty cells included"),
        flag("mobility", "M", "Sets the exchange rate to 2 x M x the number of cells"),
    ]
}

#[rustfmt::skip]
fn rules() -> Vec<Arg> {
    let rules = section("The rules, whose rates are attempts of a site in a generation", [
        file("rule", "RULE", "'A -> B @ RATE' for a site, or 'A B -> C D @ RATE' for a site and the neighbour that it picks. 0 is empty, and * any state. A rate may hold parameters and the time t. Repeat the flag for each rule").action(ArgAction::Append),
        file("param", "NAME=VALUE", "A parameter in the rates; with --habitat, it may have a value for each class. Repeat the flag for each").action(ArgAction::Append),
        file("names", "A,B,...", "The species, in their order [default: as they first appear in the rules]"),
        file("habitat", "FILE", "A class from 1 to 15 for each cell, in any form that --init reads"),
        file("habitat-checksum", "HEX", "Refuse a habitat that has another checksum, as a run file stores it"),
    ].into_iter().chain(motion()));
    [rules, lattice()].concat()
}

#[rustfmt::skip]
fn ecology() -> Vec<Arg> {
    let species = section("The species", [
        flag("species", "N", "How many species stand in a cycle, from 2 to 15 [default: 3]"),
        flag("beats", "N,N,...", "Each beats those that stand this many places before it [default: 1]"),
        file("dominance", "FILE", "A CSV matrix instead: row i, column j weights the attacks of species i on j. Or the matrix itself, as [[0,1],[1,0]]"),
        file("names", "A,B,...", "What the species are called [default: as in the matrix, or else rock, paper and scissors, or numbered]"),
    ]);
    let rates = section("Rates, as attempts of a site in a generation", [
        flag("selection", "RATE", "A B to A 0, where A beats B; one rate, or one for each predator"),
        flag("replacement", "RATE", "A B to A A, where A beats B; one rate, or one for each predator"),
        flag("reproduction", "RATE", "A 0 to A A; one rate, or one for each parent"),
        flag("death", "RATE", "A to 0; one rate, or one for each species"),
        flag("mutation", "RATE", "A to each other species; one rate, or one for each A"),
    ].into_iter().chain(motion()));
    [lattice(), species, rates].concat()
}

#[rustfmt::skip]
fn start() -> Vec<Arg> {
    section("The start", [
        choice("start", "Where the species stand at the start", &[
            ("random", "All the species, mixed"),
            ("stripes", "An upright stripe of each, from left to right"),
            ("sectors", "A sector of each, all meeting in the middle"),
            ("invader", "One predator in the middle of a sea of its prey"),
        ]).value_name("PATTERN"),
        file("init", "FILE", "Start from a run file's snapshot, or from a table, a PNG or a .npy of cells, or a CSV of bots"),
        flag("init-step", "N", "The step of that snapshot, or first or last [default: last]"),
        file("init-checksum", "HEX", "Refuse a start that has another checksum, as a run file stores it"),
    ])
}

fn density() -> Arg {
    flag(
        "density",
        "D",
        "Occupied share of the cells instead, split equally and rounded down; 1 fills them all",
    )
}

fn boundary() -> Arg {
    let (walls, periodic) = ("Nothing crosses the edges", "A torus: opposite edges are joined");
    choice("boundary", "What lies beyond the edges", &[("walls", walls), ("periodic", periodic)])
}

fn schedule(help: &'static str, more: &[(&'static str, &'static str)]) -> Arg {
    let parallel =
        "Sublattices of cells that cannot affect each other, in turn: fast, on any number of ranks";
    let exact = "Random sequential updating, one cell at a time: slow, on one rank";
    choice("schedule", help, &[&[("parallel", parallel), ("exact", exact)], more].concat())
}

pub fn stop(help: &'static str) -> Arg {
    let choices = [
        ("winner", "When one species is left, and no other can come back"),
        ("extinction", "When the first species is lost"),
        ("absorbed", "When, by the counts, no rule can change a count any more"),
        ("frozen", "When, by the counts, no cell can change any more"),
        ("never", "Only at the step limit"),
    ];
    choice("stop", help, &choices).value_name("WHEN")
}

pub fn kernel() -> Arg {
    let help = "The code that plays the steps; all give the same results, and auto is the fastest";
    choice("kernel", help, &Kernel::NAMES.map(|name| (name, "")))
}
