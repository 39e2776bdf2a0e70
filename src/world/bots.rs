//! Bots, singly and as arrays.

/// The angle of one unit of a heading, in radians.
pub const HEADING_UNIT: f64 = std::f64::consts::TAU / (1u64 << 32) as f64;

/// A bot, as a run file stores it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct BotState {
    /// The bot's x and y, from the top left corner.
    pub position: [f64; 2],
    /// The direction in radians, from +x towards +y.
    pub heading: f64,
    /// 1 for rock, 2 for paper and 3 for scissors.
    pub species: u8,
}

/// A bot, as the model holds it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bot {
    pub id: u32,
    pub x: f64,
    pub y: f64,
    /// The direction in [`HEADING_UNIT`]s, from +x towards +y.
    pub heading: u32,
    pub species: u8,
}

/// A bot as words, to be sent or hashed: x, y, the id with the heading, and the species. The
/// species takes only the lowest byte of its word, and the other bytes are free.
pub type BotRecord = [u64; 4];

impl Bot {
    pub fn state(self) -> BotState {
        let heading = f64::from(self.heading) * HEADING_UNIT;
        BotState { position: [self.x, self.y], heading, species: self.species }
    }

    pub fn record(self) -> BotRecord {
        let id_and_heading = u64::from(self.id) << 32 | u64::from(self.heading);
        [self.x.to_bits(), self.y.to_bits(), id_and_heading, self.species.into()]
    }

    pub fn from_record([x, y, id_and_heading, species]: BotRecord) -> Self {
        let (x, y) = (f64::from_bits(x), f64::from_bits(y));
        let (id, heading) = ((id_and_heading >> 32) as u32, id_and_heading as u32);
        Self { id, x, y, heading, species: species as u8 }
    }
}

/// Bots as a structure of arrays. Their order never affects a result.
#[derive(Clone, Default)]
pub struct Particles {
    pub id: Vec<u32>,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub heading: Vec<u32>,
    pub species: Vec<u8>,
}

impl Particles {
    pub fn len(&self) -> usize {
        self.id.len()
    }

    pub fn get(&self, index: usize) -> Bot {
        let [x, y] = self.position(index);
        Bot { id: self.id[index], x, y, heading: self.heading[index], species: self.species[index] }
    }

    #[inline(always)]
    pub fn position(&self, index: usize) -> [f64; 2] {
        [self.x[index], self.y[index]]
    }

    pub fn bots(&self) -> impl Iterator<Item = Bot> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn push(&mut self, bot: Bot) {
        self.id.push(bot.id);
        self.x.push(bot.x);
        self.y.push(bot.y);
        self.heading.push(bot.heading);
        self.species.push(bot.species);
    }

    pub fn swap_remove(&mut self, index: usize) {
        self.id.swap_remove(index);
        self.x.swap_remove(index);
        self.y.swap_remove(index);
        self.heading.swap_remove(index);
        self.species.swap_remove(index);
    }

    pub fn truncate(&mut self, length: usize) {
        self.id.truncate(length);
        self.x.truncate(length);
        self.y.truncate(length);
        self.heading.truncate(length);
        self.species.truncate(length);
    }
}
