//! Whether a new version of a file destroyed the old one, or only went on from it.

use std::collections::HashSet;

use bstr::ByteSlice;

/// A format's mark fits in this many bytes, and stays while a program updates its file.
const HEADER: usize = 16;

/// How much of a text must be gone for that to be a loss.
#[derive(Clone, Copy)]
pub(super) enum Tolerance {
    /// One line of a secret may be a key that exists nowhere else.
    AnyLine,
    MostLines,
}

pub(super) fn is_destroyed(old: &[u8], new: &[u8], tolerance: Tolerance) -> bool {
    if old.contains(&0) {
        return matches!(tolerance, Tolerance::AnyLine)
            || new.len() < old.len() / 2
            || old.get(..HEADER) != new.get(..HEADER)
            || old.len() < HEADER;
    }
    let (old, new) = (lines(old), lines(new));
    let gone = old.difference(&new).count();
    match tolerance {
        Tolerance::AnyLine => gone > 0,
        Tolerance::MostLines => gone * 2 > old.len(),
    }
}

/// The lines that say something, whatever their endings and indentation.
pub(crate) fn lines(text: &[u8]) -> HashSet<&[u8]> {
    text.lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
}
