//! The live view, which draws the world in the terminal at every step.
//!
//! A frame overwrites the one before, and no terminal setting is ever changed: no hidden cursor,
//! no second screen, no colour past the end of a line. So the terminal is as it was however the
//! run ends, even when a launcher kills it.

use std::time::Duration;

use ndarray::{Array2, Axis};

use super::sparklines::Sparklines;
use super::terminal::{self, Channel};
use crate::error::Result;
use crate::geometry::Size;
use crate::models::Description;
use crate::parallel::Comm;
use crate::simulation::{Interrupt, Observer, RunState};
use crate::text;
use crate::world::{Canvas, EMPTY, Model, NO_DATA_COLOUR, Snapshot, Species, World};

const RESET: &str = "\x1b[0m";
const EMPTY_COLOUR: [u8; 3] = [0, 0, 0];

pub struct Watch<'a> {
    description: &'a Description,
    comm: &'a Comm,
    channel: Channel,
    delay: Duration,
    interrupt: Interrupt,
    /// Shown for bots, whose populations rise and fall as a whole, and for a graph, which has no picture.
    sparklines: Option<Sparklines>,
    /// The height of the frame on the screen.
    lines_drawn: usize,
}

/// The root's screen. It is measured for every frame, since the user may resize it.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Screen {
    columns: usize,
    rows: usize,
    is_terminal: bool,
    has_colour: bool,
}

impl<'a> Watch<'a> {
    pub fn new(
        description: &'a Description,
        comm: &'a Comm,
        channel: Channel,
        delay: Duration,
        interrupt: Interrupt,
    ) -> Self {
        let sparklines = (description.world.size().is_none() || description.world.is_graph())
            .then(Sparklines::default);
        Self { description, comm, channel, delay, interrupt, sparklines, lines_drawn: 0 }
    }

    /// # Collective
    fn screen(&self) -> Screen {
        let window = self.channel.window();
        let Size { width: columns, height: rows, .. } =
            window.unwrap_or_else(terminal::assumed_window);
        let is_terminal = window.is_some();
        let has_colour = is_terminal && terminal::allows_colour();
        self.comm.broadcast(Screen { columns, rows, is_terminal, has_colour })
    }

    /// The lines of one frame: a heading, the counts and the world.
    ///
    /// # Collective
    fn frame(&self, state: &RunState, model: &dyn Model, screen: Screen) -> Vec<String> {
        let Description { species, world, step_noun, .. } = self.description;
        let digits = text::grouped(state.counts.iter().sum()).len();
        let name_width =
            species.iter().map(|species| species.name.chars().count()).max().unwrap_or(0);
        let entry_width = name_width + digits + 6;
        let entries_a_line =
            if self.sparklines.is_some() { 1 } else { (screen.columns / entry_width).max(1) };
        // A heading and the counts go above the world, and the cursor below it.
        let rows = screen.rows.saturating_sub(species.len().div_ceil(entries_a_line) + 2).max(1);

        let cells_a_pixel = |canvas: Canvas| {
            (matches!(world, World::Lattice { .. }) && !world.is_graph())
                .then_some(canvas.scale() as usize)
        };
        let for_emoji = Canvas::fit(*world, Size::new((screen.columns / 2).max(1), rows));
        let in_colour = screen.has_colour && cells_a_pixel(for_emoji) != Some(1);
        let canvas = if in_colour {
            Canvas::fit(*world, Size::new(screen.columns, 2 * rows))
        } else {
            for_emoji
        };
        let pixels = if world.is_graph() {
            Array2::zeros((0, 0))
        } else {
            self.paint(canvas, model.snapshot())
        };
        let mut heading = match cells_a_pixel(canvas) {
            Some(scale @ 2..) => {
                format!("{step_noun} {}, scale 1:{scale}", text::grouped(state.step))
            }
            _ => format!("{step_noun} {}", text::grouped(state.step)),
        };
        if world.size().is_some_and(Size::is_cubic) {
            heading += &format!(", z = {}", canvas.layer);
        }
        let entry = |(index, species): (usize, &Species)| {
            let tinted = |text: &str| match in_colour {
                true => format!("\x1b[38;{}m{text}{RESET}", colour_code(species.colour)),
                false => text.to_owned(),
            };
            let symbol = match in_colour {
                true => tinted("██"),
                false => {
                    two_columns_wide(species.emoji, 0, screen.is_terminal && entries_a_line == 1)
                }
            };
            let (name, count) = (&species.name, text::grouped(state.counts[index]));
            match &self.sparklines {
                None => format!("{symbol} {name} {count:<digits$}"),
                Some(sparklines) => {
                    let bars =
                        tinted(&sparklines.line(index, screen.columns.saturating_sub(entry_width)));
                    format!("{symbol} {name:<name_width$} {count:>digits$} {bars}")
                }
            }
        };
        let entries: Vec<String> = species.iter().enumerate().map(entry).collect();
        let mut lines = vec![heading];
        lines.extend(entries.chunks(entries_a_line).map(|entries| entries.join("  ")));
        lines.extend(match in_colour {
            true => colour_lines(&pixels, species),
            false => emoji_lines(&pixels, species, screen.is_terminal),
        });
        lines
    }

    /// The state that each pixel shows, from the votes of all ranks.
    ///
    /// # Collective
    fn paint(&self, canvas: Canvas, snapshot: Snapshot) -> Array2<u8> {
        let mut votes = canvas.votes(snapshot, self.description.species.len());
        let mut sums = Vec::from_iter(votes.0.iter().copied().map(u64::from));
        self.comm.all_reduce(&mut sums);
        votes.0.iter_mut().zip(sums).for_each(|(vote, sum)| *vote = sum as u32);
        votes.winners()
    }

    fn show(&mut self, lines: &[String], screen: Screen) -> Result<()> {
        let text = match std::mem::replace(&mut self.lines_drawn, lines.len()) {
            _ if !screen.is_terminal => format!("{}\n\n", lines.join("\n")),
            drawn => {
                let up = if drawn > 0 { format!("\x1b[{drawn}A") } else { String::new() };
                format!("\r{up}\x1b[2K{}\x1b[J\n", lines.join("\n\x1b[2K"))
            }
        };
        // If the reader has gone, the run stops as on SIGPIPE, but with a checkpoint.
        if !self.channel.draw(&text)? {
            self.interrupt.raise();
        }
        Ok(())
    }
}

impl Observer for Watch<'_> {
    fn observe(&mut self, state: &RunState, model: &dyn Model) -> Result<()> {
        if let Some(sparklines) = &mut self.sparklines {
            sparklines.note(state);
        }
        let screen = self.screen();
        let lines = self.frame(state, model, screen);
        if self.comm.is_root() {
            self.show(&lines, screen)?;
        }
        // Every rank sleeps, or the others would spin while they wait for the root.
        if state.stop.is_none() {
            self.interrupt.sleep(self.delay);
        }
        Ok(())
    }
}

/// Terminals disagree on the width of an emoji that needs a variation selector, so the cursor is
/// put in place after such an emoji, which starts at `column`.
fn two_columns_wide(emoji: &str, column: usize, place_cursor: bool) -> String {
    match place_cursor && emoji.ends_with('\u{fe0f}') {
        true => format!("{emoji}\x1b[{}G", column + 3),
        false => emoji.to_owned(),
    }
}

fn emoji_lines(pixels: &Array2<u8>, species: &[Species], is_terminal: bool) -> Vec<String> {
    let cell = |(column, &pixel): (usize, &u8)| match pixel {
        EMPTY => "· ".to_owned(),
        _ if usize::from(pixel) > species.len() => "  ".to_owned(),
        _ => two_columns_wide(species[usize::from(pixel) - 1].emoji, 2 * column, is_terminal),
    };
    pixels.rows().into_iter().map(|row| row.iter().enumerate().map(cell).collect()).collect()
}

/// Draws two pixels with each character: the upper one as a half block, and the lower one as its
/// background.
fn colour_lines(pixels: &Array2<u8>, species: &[Species]) -> Vec<String> {
    let colours = [EMPTY_COLOUR].into_iter().chain(species.iter().map(|species| species.colour));
    let codes: Vec<String> = colours.chain([NO_DATA_COLOUR]).map(colour_code).collect();
    let code = |&pixel: &u8| &codes[usize::from(pixel)];
    let lines = pixels.axis_chunks_iter(Axis(0), 2).map(|pair| {
        let characters = pair.columns().into_iter().map(|column| match column.get(1) {
            Some(lower) => format!("\x1b[38;{};48;{}m▀", code(&column[0]), code(lower)),
            None => format!("\x1b[38;{}m▀", code(&column[0])),
        });
        characters.chain([RESET.to_owned()]).collect()
    });
    lines.collect()
}

/// The nearest of the 256 colours that every terminal has, whose levels are 0, 95, 135 ... 255.
fn colour_code(colour: [u8; 3]) -> String {
    let [red, green, blue] = colour.map(|level| match level {
        0..48 => 0,
        48..115 => 1,
        _ => (level - 35) / 40,
    });
    format!("5;{}", 16 + 36 * red + 6 * green + blue)
}
