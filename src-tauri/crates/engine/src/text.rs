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

/// As in "1 file" and "3 files".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// Random hexadecimal digits, two for each of `BYTES`.
pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system gives random numbers");
    hex::encode(bytes)
}
