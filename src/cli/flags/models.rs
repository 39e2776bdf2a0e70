//! The flags of the models' parameters, and of a run's start, end and measures.

use clap::{Arg, ArgAction};

use super::declare::{choice, file, flag, section};
use crate::measure;
use crate::models::Kind;
use crate::simd::Kernel;

/// A flag for each key of the model's `Schema::of`.
#[rustfmt::skip]
pub fn of(kind: Kind) -> Vec<Arg> {
    let parameters = match kind {
        Kind::Grid => grid(),
        Kind::Bots => bots(),
        Kind::Ecology => ecology(),
        Kind::Rules => rules(),
    };
    let end = section("The run", [
        flag("steps", "N", "The most steps to run"),
        stop("When to stop before the step limit [default: as soon as the outcome and all measures are settled]"),
        flag("stream-version", "N", "The stream version for which the seed was recorded. The run warns if that seed now gives another run"),
    ]);
    let measures = section("Measures", [
        flag("measure", "NAME,...", format!("What to measure during the run: {}, or a name of --let, whose mean over the sites is taken. unlike is the interface density. Bots have only density and spectrum", measure::names())),
        flag("measure-every", "N|log", "Measure at steps 0, N, 2N... and at the last step. With log, measure at ten steps per decade [default: a hundredth of --steps]"),
        flag("sample-every", "N", "How time averages are sampled: densities at every step, and other measures at one random step in every N. With 0, all use only the measured steps [default: about the square root of a tenth of --steps, or 0 with --measure-every]"),
        flag("average-from", "N", "The first step that time averages use [default: half of --steps]"),
        flag("correlation-range", "N", "The longest distance at which the correlation and the covariance are stored, in cells [default: 32]"),
        flag("spectrum-window", "N", "The number of steps in a segment of the spectrum. Longer ones give finer frequencies and more noise [default: a power of two up to a quarter of the averaged steps, and at most 4096]"),
    ].into_iter().chain((kind != Kind::Bots && kind != Kind::Rules).then(|| {
        file("let", "NAME=EXPRESSION", "A name for an expression of the cells, such as 'alliance=is(rock) + is(paper)', which --measure and other names may use. Repeat the flag for each name").action(ArgAction::Append)
    })));
    [parameters, start(), end, measures].concat()
}

/// The line that describes a model's command in the help.
pub fn about(kind: Kind) -> &'static str {
    match kind {
        Kind::Grid => "Play the war game: gestures move on a table and challenge their neighbours",
        Kind::Bots => {
            "Play the bots' game: bots wander in continuous space and convert the prey that they meet"
        }
        Kind::Ecology => {
            "Simulate species on a lattice that prey on each other, reproduce and move"
        }
        Kind::Rules => {
            "Simulate a lattice model that you write yourself, with one line for each rule"
        }
    }
}

#[rustfmt::skip]
fn grid() -> Vec<Arg> {
    section("The game", [
        flag("size", "L|WxH", "The number of cells along each side, or WIDTHxHEIGHT"),
        flag("counts", "R,P,S", "The exact numbers of rock, paper and scissors at the start. A single number gives that many of each. The word rest, as in 1,rest,0, fills all the other cells"),
        density(),
        boundary(),
        schedule("The order of the turns in a round", &[]),
        flag("accuracy", "N", "Split each round of the parallel schedule into N parts. That comes closer to the exact order, and is N times slower"),
        kernel(),
    ])
}

#[rustfmt::skip]
fn bots() -> Vec<Arg> {
    section("The game", [
        flag("size", "L|WxH", "The length of each side, or WIDTHxHEIGHT"),
        flag("counts", "R,P,S", "The numbers of rock, paper and scissors at the start. A single number gives that many of each"),
        boundary(),
        flag("speed", "LENGTH", "How far a bot moves in one step. It may be 0"),
        flag("range", "LENGTH", "A predator converts a bot at this distance or closer"),
        flag("turn", "DEGREES", "The most that a bot turns in one step, to either side"),
        choice("encounter", "Which of the rivals in range can convert a bot", &[
            ("any", "Any predator in range converts a bot"),
            ("closest", "Only the closest rival in range counts. In a tie, the one with the lower id does"),
        ]),
        kernel(),
    ])
}

#[rustfmt::skip]
fn lattice() -> Vec<Arg> {
    section("The world", [
        flag("size", "L|WxH|WxHxD", "The number of cells along each side, or WIDTHxHEIGHT, or WIDTHxHEIGHTxDEPTH for a cubic lattice"),
        flag("counts", "N,N,...", "The exact number of each species at the start. A single number gives that many of each. The word rest, as in 1,rest, fills all the other cells"),
        density(),
        boundary(),
        choice("neighbours", "The neighbours that a site can interact with", &[
            ("2", "The sites to the left and right, so --size 10000x1 is a ring"),
            ("4", "The four nearest sites. On a cubic lattice, the six nearest"),
            ("6", "The triangular lattice. On a cubic lattice, the six nearest sites"),
            ("8", "The four nearest and the four diagonal sites"),
            ("26", "On a cubic lattice, the nearest and all diagonal sites"),
            ("all", "All other sites: a well-mixed world. It runs on one rank"),
        ]),
        flag("radius", "R", "Make all sites within R steps neighbours: a diamond with --neighbours 4, a square with 8, and so on"),
        file("habitat", "FILE", "A map that gives each cell a class from 1 to 15, in any format that --init reads. Where it has no data there is no site. The parameters of rules may have a value for each class"),
        file("graph", "FILE|GENERATOR", "Simulate on a graph instead: a file with two nodes on each line, or regular:N,K, random:N,K, small-world:N,K,P or scale-free:N,M. N is the number of nodes, K the mean degree, P the chance of rewiring, and M the edges of each new node"),
        flag("graph-seed", "N", "The seed of a generated graph [default: each run draws a graph from its own seed]"),
        file("habitat-checksum", "HEX", "Refuse the habitat unless it has this checksum, which a run file records"),
        file("graph-checksum", "HEX", "Refuse the graph's file unless it has this checksum, which a run file records"),
        flag("sites", "N", "Refuse the habitat or the graph's file unless it has this many sites, which a run file records"),
        schedule("The order of the events in a generation", &[
            ("ensemble", "The exact process, with 64 runs of a sweep simulated at once: the fastest for many small worlds"),
            ("gillespie", "The exact process without rejected attempts: the fastest where rates differ by orders of magnitude, or few sites are active. It runs on one rank"),
        ]),
        flag("accuracy", "N", "A higher N shortens the parallel schedule's time step. 2 leaves about a quarter of the error, and takes 2 to 4 times the work"),
        kernel(),
    ])
}

#[rustfmt::skip]
fn motion() -> [Arg; 2] {
    [
        flag("exchange", "RATE", "X Y -> Y X: two neighbours swap places, and either may be an empty cell"),
        flag("mobility", "M", "Set the exchange rate to 2 x M x the number of cells, or on a cubic lattice of side L to 3 x M x L x L"),
    ]
}

#[rustfmt::skip]
fn rules() -> Vec<Arg> {
    let rules = section("The rules (a rate counts attempts per site and generation)", [
        file("rule", "RULE", "A rule: 'A -> B @ RATE' for one site, or 'A B -> C D @ RATE' for a site and a random neighbour. 0 is an empty site, and * is any state. A rate may use parameters, the time t, and the cells: n(A), is(A), share(A), sum(x), most(x), least(x) and other(x). Repeat the flag for each rule").action(ArgAction::Append),
        file("param", "NAME=VALUE", "The value of a parameter in the rates. With --habitat, it may have one value for each class. Repeat the flag for each parameter").action(ArgAction::Append),
        file("let", "NAME=EXPRESSION", "A name for an expression, such as 'payoff=b * n(C)', which rates, --measure and other names may use. Repeat the flag for each name").action(ArgAction::Append),
        choice("update", "When the sites act", &[
            ("random", "Each at random moments of continuous time, at its rates"),
            ("synchronous", "All at once in each step, on the old state. A rate is then a probability, and only the site that acts may change"),
        ]),
        file("names", "A,B,...", "The species, in the order that counts and files use [default: the order in which the rules first name them]"),
        
    ].into_iter().chain(motion()));
    [rules, lattice()].concat()
}

#[rustfmt::skip]
fn ecology() -> Vec<Arg> {
    let species = section("The species", [
        flag("species", "N", "The number of species in the cycle, from 2 to 15 [default: 3]"),
        flag("beats", "N,N,...", "Each species beats the species that are N places before it in the cycle [default: 1]"),
        file("dominance", "FILE", "A matrix that replaces the cycle: row i, column j is the weight of the attacks of species i on species j. Give a CSV file, or the matrix itself, as in [[0,1],[1,0]]"),
        file("names", "A,B,...", "The names of the species [default: the names in the matrix, or else rock, paper and scissors, or numbered names]"),
    ]);
    let rates = section("Rates (attempts per site and generation)", [
        flag("selection", "RATE", "A B -> A 0: a predator A kills its prey B. Give one rate, or one for each predator"),
        flag("replacement", "RATE", "A B -> A A: a predator A replaces its prey B. Give one rate, or one for each predator"),
        flag("reproduction", "RATE", "A 0 -> A A: offspring fills an empty cell. Give one rate, or one for each species"),
        flag("death", "RATE", "A -> 0: an individual dies. Give one rate, or one for each species"),
        flag("mutation", "RATE", "A -> B: an individual becomes another species, at this rate for each B. Give one rate, or one for each A"),
    ].into_iter().chain(motion()));
    [lattice(), species, rates].concat()
}

#[rustfmt::skip]
fn start() -> Vec<Arg> {
    section("The start", [
        choice("start", "How the species are arranged at the start", &[
            ("random", "All the species, mixed at random"),
            ("stripes", "A vertical stripe of each species, from left to right"),
            ("sectors", "A sector of each species, all meeting in the middle"),
            ("invader", "One predator in the middle of a sea of its prey"),
        ]).value_name("PATTERN"),
        file("init", "FILE", "Start from a file: a run file's snapshot, cells as a table, a PNG or a .npy, or bots as a CSV"),
        flag("init-step", "N", "The step of the snapshot that --init takes from a run file, or first or last [default: last]"),
        file("init-checksum", "HEX", "Refuse the start from --init unless it has this checksum, which a run file records"),
    ])
}

fn density() -> Arg {
    let help = "The share of the cells that are occupied at the start, instead of --counts. It is split equally among the species and rounded down, but 1 fills every cell";
    flag("density", "D", help)
}

fn boundary() -> Arg {
    let (walls, periodic) = ("Nothing crosses the edges", "A torus: opposite edges are joined");
    choice("boundary", "What lies beyond the edges", &[("walls", walls), ("periodic", periodic)])
}

fn schedule(help: &'static str, more: &[(&'static str, &'static str)]) -> Arg {
    let auto = "Parallel for a war game of 4096 cells or more, and for an ecology with sides of 128 or more, three species with equal rates, and no death or mutation. Exact for all else, and so for all rules";
    let parallel =
        "Cells that cannot affect each other change together: the fastest, and an approximation";
    let exact = "The process itself, one event at a time";
    choice(
        "schedule",
        help,
        &[&[("auto", auto), ("parallel", parallel), ("exact", exact)], more].concat(),
    )
}

pub fn stop(help: &'static str) -> Arg {
    let choices = [
        ("winner", "When one species is left, and no other can come back"),
        ("extinction", "When the first species is lost"),
        ("absorbed", "When the counts show that no count can change any more"),
        ("frozen", "When the counts show that no cell can change any more"),
        ("never", "Only at the step limit"),
    ];
    choice("stop", help, &choices).value_name("WHEN")
}

pub fn kernel() -> Arg {
    let help = "The implementation that computes the steps. All give the same results, and auto picks the fastest";
    choice("kernel", help, &Kernel::NAMES.map(|name| (name, "")))
}
