//! Text as the search index holds it: each run of three characters, in lower case, is one token.
//!
//! FTS5's own trigram tokenizer cannot find fewer than three characters, which in Chinese or Japanese is a whole word.
//! Here a line is padded at its end, so a shorter text is always the prefix of some token.

use std::collections::HashSet;

/// Of a longer text, this many trigrams narrow the search enough.
const MOST_IN_QUERY: usize = 24;
const PADDING: char = '\u{100}';

/// FTS5's `ascii` tokenizer splits at ASCII punctuation only, so that moves out of ASCII. It may collide with a letter
/// there, which costs a false candidate and no more.
fn token_characters(line: &str) -> impl Iterator<Item = char> {
    line.chars().flat_map(char::to_lowercase).map(|c| match c {
        'ς' => 'σ',
        c if c.is_ascii() && !c.is_ascii_alphanumeric() => char::from_u32(PADDING as u32 + c as u32).unwrap_or(c),
        c => c,
    })
}

/// The distinct tokens of these lines, separated by spaces.
pub fn of_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let mut seen = HashSet::new();
    let mut tokens = String::new();
    for line in lines {
        let mut window = [PADDING; 3];
        for (at, c) in token_characters(line).chain([PADDING; 2]).enumerate() {
            window = [window[1], window[2], c];
            if at >= 2 && seen.insert(window) {
                tokens.extend(window.into_iter().chain([' ']));
            }
        }
    }
    tokens
}

/// An FTS5 query that matches every change to a line which holds this text, and some others.
pub fn query(text: &str) -> String {
    let characters: Vec<char> = token_characters(text).collect();
    if characters.len() < 3 {
        return format!("\"{}\"*", String::from_iter(characters));
    }
    let step = (characters.len() - 2).div_ceil(MOST_IN_QUERY);
    let tokens: Vec<_> =
        characters.windows(3).step_by(step).map(|it| format!("\"{}\"", String::from_iter(it))).collect();
    tokens.join(" ")
}
