//! The values of `FROM:TO:POINTS` and `FROM:TO:POINTS:log`.

use crate::settings::values;
use crate::text;

/// The limit on the points of a whole sweep, and so of any range.
pub const MOST_POINTS: u64 = 100_000;

/// Evenly spaced values on a linear or a logarithmic scale, with both ends included.
pub struct ValueRange<'a> {
    /// The first and the last value, as the user typed them.
    pub ends: [&'a str; 2],
    from: f64,
    to: f64,
    pub points: u64,
    is_log: bool,
}

impl<'a> ValueRange<'a> {
    pub fn parse(text: &'a str, may_be_negative: bool) -> Result<Self, String> {
        let parts = Vec::from_iter(text.split(':').map(str::trim));
        let (first, last, points, is_log) = match parts[..] {
            [first, last, points] => (first, last, points, false),
            [first, last, points, log] if log.eq_ignore_ascii_case("log") => {
                (first, last, points, true)
            }
            _ => return Err("write a range as FROM:TO:POINTS or FROM:TO:POINTS:log".to_owned()),
        };
        let end = |text: &str| {
            let magnitude = text.strip_prefix('-').filter(|_| may_be_negative);
            let sign = if magnitude.is_some() { -1.0 } else { 1.0 };
            let end = values::fraction(magnitude.unwrap_or(text)).map(|number| sign * number);
            end.ok_or("write its ends as numbers from 0 up, such as 0.5")
        };
        let (from, to) = (end(first)?, end(last)?);
        let points = match values::whole(points) {
            Ok(0) => return Err("the range is empty; give it at least 2 points".to_owned()),
            Ok(1) if from != to => {
                return Err("one point cannot be both ends; give at least 2, or a value".to_owned());
            }
            Ok(points @ ..=MOST_POINTS) => points,
            Ok(_) => return Err(format!("the limit is {} points", text::grouped(MOST_POINTS))),
            Err(_) => {
                return Err("end the range with its number of points, such as 0.5:2:4".to_owned());
            }
        };
        if is_log && points > 1 && from.min(to) < 1e-100 {
            return Err("a logarithmic range needs ends above 0".to_owned());
        }
        Ok(Self { ends: [first, if points > 1 { last } else { first }], from, to, points, is_log })
    }

    /// The values as texts. Those between the ends are rounded to 12 digits, so that 0.2 is not
    /// 0.20000000000000004.
    pub fn values(&self) -> Vec<String> {
        let Self { ends: [first, last], from, to, points, is_log } = *self;
        let gaps @ 1.. = points - 1 else { return vec![first.to_owned()] };
        let ratio = if is_log { root(to / from, gaps) } else { 1.0 };
        let between = (1..gaps).map(|n| match is_log {
            true => from * power(ratio, n),
            false => (from * (gaps - n) as f64 + to * n as f64) / gaps as f64,
        });
        let between = between.map(|value| values::canonical(&format!("{value:.11e}")));
        [first.to_owned()].into_iter().chain(between).chain([last.to_owned()]).collect()
    }
}

/// Exponentiation by squaring. The values decide the seeds, so they must not depend on a system's
/// `pow`.
fn power(base: f64, exponent: u64) -> f64 {
    let square = |half: f64| half * half * if exponent % 2 == 1 { base } else { 1.0 };
    if exponent == 0 { 1.0 } else { square(power(base, exponent / 2)) }
}

/// The root of this `degree`, by bisection on the bits of a double, which sort like the positive
/// numbers.
fn root(value: f64, degree: u64) -> f64 {
    let (mut low, mut high) = (0, f64::MAX.to_bits());
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if power(f64::from_bits(middle), degree) <= value { &mut low } else { &mut high }) =
            middle;
    }
    f64::from_bits(low)
}
