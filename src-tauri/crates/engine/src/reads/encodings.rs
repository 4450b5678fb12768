//! What answers say of text that is not UTF-8. Its encoding is never guessed.

use belay_gate::{Text, spell_bytes};

pub const NOT_UTF8: &str = r"Not UTF-8: \xNN stands for one byte.";

/// A file's text with such bytes spelt out, and whether it has any. A binary file's is empty.
pub fn spelt(bytes: &[u8]) -> (String, bool) {
    Text::decode(bytes).map(|text| (spell_bytes(text.body()).into_owned(), !text.is_unicode())).unwrap_or_default()
}

/// What a diff's lines do not show of how the two versions are stored. `None` is an absent file.
pub fn note_on_change(old: Option<&Text>, new: Option<&Text>) -> Option<String> {
    let change = old.zip(new).map(|(old, new)| (old.encoding(), new.encoding())).filter(|(old, new)| old != new);
    let change = change.map(|(old, new)| format!("It changes from {old} to {new}."));
    let legend = old.into_iter().chain(new).any(|text| !text.is_unicode()).then_some(NOT_UTF8);
    joined(change, legend)
}

/// Two notes as one.
pub fn joined(first: Option<impl Into<String>>, second: Option<impl Into<String>>) -> Option<String> {
    match (first.map(Into::into), second.map(Into::into)) {
        (Some(first), Some(second)) => Some(format!("{first} {second}")),
        (first, second) => first.or(second),
    }
}
