//! Detects a table that holds several frames of a simulation, one below the other.

use crate::input::table;

/// Tracks the blocks into which blank lines and comments divide the rows.
#[derive(Default)]
pub struct Frames {
    /// The line number of the latest row.
    latest: usize,
    /// The number of rows in the current block.
    height: usize,
    /// The comments since the latest row.
    pub comments: Comments,
    /// The letters of the comment above the first block.
    heading: String,
    /// The first block, once a second has begun.
    blocks: Option<Blocks>,
    /// Whether a finished block differs in height from the first.
    is_uneven: bool,
}

/// The comments above a row.
#[derive(Clone, Default, PartialEq)]
pub struct Comments {
    /// The line of the first comment that names a step.
    mark: Option<usize>,
    /// The letters of the last comment.
    words: String,
}

/// A table's division into blocks of rows.
#[derive(Clone, Copy)]
pub struct Blocks {
    /// The number of rows in each block.
    pub height: usize,
    /// The line at which the second block begins.
    pub second_line: usize,
    /// Whether the comment above the second block has the same letters as the comment above the
    /// first. `None` if the second block has no comment.
    pub is_same_heading: Option<bool>,
}

pub fn second_frame(line: usize) -> String {
    format!("a second frame begins at line {line}; keep only the frame to start from")
}

impl Comments {
    /// Takes a line that is a comment, or blank.
    pub fn add(&mut self, line: usize, text: &str) {
        // A comment such as `# t = 100` marks a frame. Further values may follow it.
        if table::names_a_step(text.split([',', ';']).next().unwrap_or(text)) {
            self.mark.get_or_insert(line);
        }
        if text.contains(char::is_alphabetic) {
            self.words = text.chars().filter(|symbol| symbol.is_alphabetic()).take(200).collect();
        }
    }
}

impl Frames {
    /// Takes the line number of the next row. Refuses a row below a comment that names a step,
    /// unless it is the first.
    pub fn row(&mut self, line: usize) -> Result<(), String> {
        let Comments { mark, words } = std::mem::take(&mut self.comments);
        if self.height == 0 {
            self.heading = words;
        } else if let Some(mark) = mark {
            return Err(second_frame(mark));
        } else if line > self.latest + 1 {
            let height = std::mem::take(&mut self.height);
            let is_same_heading = (!words.is_empty()).then(|| words == self.heading);
            let first =
                self.blocks.get_or_insert(Blocks { height, second_line: line, is_same_heading });
            self.is_uneven |= height != first.height;
        }
        (self.latest, self.height) = (line, self.height + 1);
        Ok(())
    }

    /// The blocks, if there are several and all have the same height of at least 2 rows. The last
    /// block may be shorter.
    pub fn even_blocks(&self) -> Option<Blocks> {
        self.blocks.filter(|blocks| !self.is_uneven && blocks.height >= self.height.max(2))
    }
}

impl Blocks {
    pub fn note(self) -> String {
        format!(
            "its blocks of {} lines are read as one world; if they are frames, remove those from \
             line {} on",
            self.height, self.second_line
        )
    }

    pub fn refusal(self) -> String {
        format!(
            "it has blocks of {} rows, so line {} may begin a second frame; keep only the frame to \
             start from, or remove the blank lines and comments between the rows",
            self.height, self.second_line
        )
    }
}
