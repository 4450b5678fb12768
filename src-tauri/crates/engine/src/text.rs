//! Text as Belay shows it.

use std::borrow::Cow;

/// A file's text, or none for a binary file.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    Some(encoding_rs::UTF_8.decode(bytes).0).filter(|text| !text.contains('\0'))
}

/// The start of a text, in at most about `bytes` bytes.
pub fn clip(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]).into() }
}

/// The start and the end of a text, in at most about `bytes` bytes.
pub fn clip_middle(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let (start, end) = (text.floor_char_boundary(bytes / 3), text.ceil_char_boundary(text.len() - bytes * 2 / 3));
    format!("{}\n[…]\n{}", &text[..start], &text[end..]).into()
}

/// Someone's words on one line, so that they cannot pass for another line of an answer.
pub fn one_line(text: &str, bytes: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    clip(&words.collect::<Vec<_>>().join(" "), bytes).into_owned()
}

/// Spells out line breaks, terminal escapes and marks that hide or reorder text, with which a path or a command could
/// make a prompt say something other than what will happen.
pub fn visible(text: &str) -> String {
    let misleads = |c: char| {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(c, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    let mut shown = String::with_capacity(text.len());
    text.chars().for_each(|c| if misleads(c) { shown.extend(c.escape_default()) } else { shown.push(c) });
    shown
}

/// As in "1 file" and "3 files".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
