//! Text as Belay shows it.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use sha2::{Digest, Sha256};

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

/// A text as it is known whatever a formatter does to its spacing.
pub fn unspaced(text: &str) -> String {
    text.trim_start_matches('\u{feff}').split_whitespace().collect()
}

/// Someone's words on one line, so that they cannot pass for another line of an answer.
pub fn one_line(text: &str, bytes: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    clip(&words.collect::<Vec<_>>().join(" "), bytes).into_owned()
}

/// Spells out line breaks, terminal escapes and marks that hide or reorder text, with which a path or a command could
/// make a prompt say something other than what will happen.
pub fn visible(text: &str) -> String {
    // The selector and the joiner that make up an emoji do show, in its shape.
    static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
        let emoji = r"\p{Extended_Pictographic}\u{fe0f}?\u{200d}?";
        let unseen = r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u{2800}]";
        Regex::new(&format!("{emoji}|({unseen})")).expect("the pattern is valid")
    });
    let shown =
        |found: &Captures| found.get(1).map_or(found[0].to_owned(), |it| it.as_str().escape_default().collect());
    UNSEEN.replace_all(text, shown).into_owned()
}

/// The system's own words for a failure say it all: "No such file or directory", without "(os error 2)".
pub fn without_error_codes(text: &str) -> Cow<'_, str> {
    static CODE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r" \(os error -?[0-9]+\)").expect("the pattern is valid"));
    CODE.replace_all(text, "")
}

/// A number that stands for these texts, in this order, and is the same in every release.
pub fn fingerprint<'a>(texts: impl IntoIterator<Item = &'a str>) -> i64 {
    let hash = texts.into_iter().fold(Sha256::new(), |hash, text| hash.chain_update(text).chain_update([0])).finalize();
    i64::from_le_bytes(hash[..8].try_into().expect("a hash has 32 bytes"))
}

/// As in "a, b, c, d and 3 more".
pub fn first_paths(paths: impl IntoIterator<Item = impl ToString, IntoIter: ExactSizeIterator>) -> String {
    let mut paths = paths.into_iter();
    let named: Vec<_> = paths.by_ref().take(4).map(|path| one_line(&path.to_string(), 200)).collect();
    named.join(", ") + &if paths.len() > 0 { format!(" and {} more", paths.len()) } else { String::new() }
}

/// As in "1 file" and "3 files".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_has_no_shape_is_spelt_out_and_an_emoji_is_kept() {
        for unseen in "\0\u{1b}\u{ad}\u{200d}\u{2028}\u{202e}\u{2066}\u{2800}\u{3164}\u{fe0f}\u{feff}\u{e0041}".chars()
        {
            assert_eq!(visible(&format!("a{unseen}b")), format!("a{}b", unseen.escape_unicode()));
        }
        let plain = "e\u{301} 仕事 C:\\it's \u{26a0}\u{fe0f} \u{1f469}\u{200d}\u{1f4bb}";
        assert_eq!(visible(plain), plain);
    }
}
