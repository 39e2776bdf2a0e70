//! Reads a text file of any length, a line at a time.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::text;

pub const NOT_TEXT: &str = "it is not text in UTF-8 or UTF-16; save it as UTF-8 text";

/// The lines of a text in UTF-8 or in the encoding of its byte-order mark. A line may end with LF,
/// CRLF or CR.
pub struct Lines<R> {
    reader: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    longest: usize,
    number: usize,
    bytes: Vec<u8>,
    /// Whether the last line ended with CR, so that an LF after it belongs to that line end.
    follows_return: bool,
}

pub struct TextLine<'a> {
    /// The line's number in the file, from 1.
    pub number: usize,
    pub text: Cow<'a, str>,
    /// Whether a line end follows the text. The last line of a truncated file has none.
    pub is_ended: bool,
}

impl<R: Read> Lines<R> {
    /// Reads from `source`, and refuses any line of more than `longest` bytes.
    pub fn new(source: R, longest: usize) -> Self {
        let decoder =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let reader = BufReader::with_capacity(1 << 16, decoder);
        Self { reader, longest, number: 0, bytes: Vec::new(), follows_return: false }
    }

    /// Returns the next line, or `None` at the end of the file.
    pub fn next(&mut self) -> Result<Option<TextLine<'_>>, String> {
        self.bytes.clear();
        self.number += 1;
        let is_ended = loop {
            let read = self.reader.fill_buf().map_err(|error| super::unreadable(&error))?;
            if std::mem::take(&mut self.follows_return) && read.first() == Some(&b'\n') {
                self.reader.consume(1);
                continue;
            }
            let (end, length) = (memchr::memchr2(b'\n', b'\r', read), read.len());
            self.bytes.extend_from_slice(&read[..end.unwrap_or(length)]);
            self.follows_return = end.is_some_and(|end| read[end] == b'\r');
            self.reader.consume(end.map_or(length, |end| end + 1));
            if end.is_some() || length == 0 || self.bytes.len() > self.longest {
                break end.is_some();
            }
        };
        let is_too_long = self.bytes.len() > self.longest;
        // A power cut can leave zeros where the end of a file was to be.
        while !is_ended && !is_too_long && self.bytes.pop_if(|byte| *byte == 0).is_some() {}
        if memchr::memchr(0, &self.bytes).is_some() {
            return Err(NOT_TEXT.to_owned());
        }
        if is_too_long {
            let limit = text::bytes(self.longest as u64);
            return Err(format!("line {} is over the limit of {limit}", self.number));
        }
        // Invalid UTF-8 does no harm in a title, and in a cell it is refused as an unknown symbol.
        let text = String::from_utf8_lossy(&self.bytes);
        Ok((is_ended || !text.is_empty()).then_some(TextLine {
            number: self.number,
            text,
            is_ended,
        }))
    }
}
