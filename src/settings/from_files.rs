//! What a model must know of the files that its settings name.

#[derive(Debug, Clone, Copy, Default)]
pub struct FromFiles {
    /// The highest class of the habitat, if there is one.
    pub classes: Option<usize>,
    /// Whether the world starts from a file.
    pub has_start: bool,
}
