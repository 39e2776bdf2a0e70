//! Checking the keys of a dataset's chunk index, by reading the file's own bytes.
//!
//! The index is a B-tree without a checksum. HDF5 1.10 overlooks a key that is not a multiple of the
//! chunk's shape, and has no call that shows the key, but HDF5 2 refuses such a dataset. The
//! structures are those of the HDF5 File Format Specification: version 2 of the object header,
//! version 3 of the layout message and version 1 of the B-tree.

use std::fs::File;
use std::os::unix::fs::FileExt;

/// The types of two messages in an object header.
const LAYOUT: u8 = 0x08;
const CONTINUATION: u8 = 0x10;

/// Whether the dataset whose object header is at the offset `header` has a misaligned key. A structure
/// that cannot be parsed is skipped, since the library notices such damage itself.
pub fn has_misaligned_key(file: &File, header: u64) -> bool {
    let Some(message) = layout(file, header) else { return false };
    // Version 3 of the message, for a chunked dataset.
    let [3, 2, rank, rest @ ..] = &message[..] else { return false };
    let Some((root, sides)) = rest.split_at_checked(8) else { return false };
    let chunk = Vec::from_iter(sides.chunks(4).take(usize::from(*rank)).map(number));
    is_misaligned_below(file, number(root), &chunk, u8::MAX)
}

/// Whether the entries at `start` misstate the lengths of a dataset's `texts`. An entry has a
/// length and a place in the heap, and HDF5 1.10 overlooks a length that is too great.
pub fn has_wrong_lengths(file: &File, start: u64, texts: &[String]) -> bool {
    const ENTRY_BYTES: usize = 16;
    let entries = read(file, start, (ENTRY_BYTES * texts.len()) as u64).unwrap_or_default();
    let mut lengths = entries.chunks(ENTRY_BYTES).map(|entry| number(&entry[..4])).zip(texts);
    lengths.any(|(length, text)| length != text.len() as u64)
}

/// Checks a `node` and its subtrees. Each level must be below its parent's, which rules out a cycle.
fn is_misaligned_below(file: &File, node: u64, chunk: &[u64], parent_level: u8) -> bool {
    let Some(&[b'T', b'R', b'E', b'E', 1, level, low, high]) = read(file, node, 8).as_deref()
    else {
        return false;
    };
    // A key is a size, a mask and the offsets. Keys and children alternate, and a key comes last.
    let (key, children) = (8 + 8 * chunk.len(), usize::from(u16::from_le_bytes([low, high])));
    let entries = read(file, node + 24, (children * (key + 8) + key) as u64);
    entries.filter(|_| level < parent_level).unwrap_or_default().chunks(key + 8).any(|entry| {
        let mut offsets = entry[8..key].chunks(8).map(number).zip(chunk);
        let has_subtree = level > 0 && entry.len() > key;
        offsets.any(|(offset, &side)| !offset.is_multiple_of(side))
            || (has_subtree && is_misaligned_below(file, number(&entry[key..]), chunk, level))
    })
}

/// The layout message of an object header.
fn layout(file: &File, header: u64) -> Option<Vec<u8>> {
    let [b'O', b'H', b'D', b'R', 2, flags] = read(file, header, 6)?[..] else { return None };
    let if_flagged = |bit: u8, bytes: u64| if flags & bit == 0 { 0 } else { bytes };
    let (length_at, width) =
        (header + 6 + if_flagged(0x20, 16) + if_flagged(0x10, 4), 1 << (flags & 3));
    let prefix = 4 + if_flagged(0x04, 2) as usize;
    let mut blocks = vec![(length_at + width, number(&read(file, length_at, width)?))];
    while let Some((start, length)) = blocks.pop() {
        let mut rest = &read(file, start, length)?[..];
        while let Some((head, tail)) = rest.split_at_checked(prefix) {
            let (body, next) = tail.split_at_checked(number(&head[1..3]) as usize)?;
            match head[0] {
                LAYOUT => return Some(body.to_vec()),
                // The block is framed by a signature and a checksum.
                CONTINUATION => blocks.push((
                    number(body.get(..8)?).checked_add(4)?,
                    number(body.get(8..16)?).checked_sub(8)?,
                )),
                _ => {}
            }
            rest = next;
        }
    }
    None
}

/// Reads some bytes, unless the `length` is so great that it must come from damage.
fn read(file: &File, start: u64, length: u64) -> Option<Vec<u8>> {
    let mut bytes = (length <= 1 << 24).then(|| vec![0; length as usize])?;
    file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
}

fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}
