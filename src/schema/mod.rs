//! The datasets and attributes of a run file.
