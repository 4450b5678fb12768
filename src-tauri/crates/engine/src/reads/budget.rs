//! Keeps an answer within `max_tokens`.

use crate::{Error, Result};

pub const BYTES_PER_TOKEN: usize = 4;
const DEFAULT_TOKENS: usize = 4_000;
/// More than a model's context has room for; it bounds the memory that one call can take.
const MOST_TOKENS: usize = 1_000_000;

/// How many bytes an answer, or a part of one, may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget(usize);

impl Budget {
    pub fn new(max_tokens: Option<u64>) -> Result<Self> {
        match max_tokens.map_or(DEFAULT_TOKENS, |tokens| tokens.try_into().unwrap_or(MOST_TOKENS)) {
            0 => Err(Error::new("max_tokens is 0, which leaves no room for an answer").next("Leave it out for 4000.")),
            tokens => Ok(Self(tokens.min(MOST_TOKENS) * BYTES_PER_TOKEN)),
        }
    }

    pub fn bytes(self) -> usize {
        self.0
    }

    /// What is left beside `text`.
    pub fn after(self, text: &str) -> Self {
        Self(self.0.saturating_sub(text.len()))
    }

    /// One of `parts` equal parts.
    pub fn share(self, parts: usize) -> Self {
        Self(self.0 / parts)
    }

    pub fn thirds(self, count: usize) -> Self {
        Self(self.0 * count / 3)
    }

    /// As many whole `items` as fit, from the first on, each on its own line or lines. If that is not all of them,
    /// `rest` is given the number shown, and says what was left out and how to get it.
    pub fn list(self, items: impl IntoIterator<Item = impl AsRef<str>>, rest: impl Fn(usize) -> String) -> String {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for item in items {
            starts.push(text.len());
            text.push_str(item.as_ref());
            if !item.as_ref().ends_with('\n') {
                text.push('\n');
            }
            if text.len() > self.0 {
                break;
            }
        }
        if text.len() <= self.0 {
            return text;
        }
        while let Some(end) = starts.pop() {
            let note = format!("[{}]\n", rest(starts.len()));
            if end + note.len() <= self.0 || starts.is_empty() {
                text.truncate(end);
                return self.clip(text + &note);
            }
        }
        text
    }

    /// `text` if it fits; otherwise its start, ending at a line's end where one is near, and then `note`.
    pub fn cut(self, mut text: String, note: &str) -> String {
        if text.len() <= self.0 {
            return text;
        }
        let note = format!("\n[{note}]\n");
        let room = text.floor_char_boundary(self.after(&note).0);
        text.truncate(text[..room].rfind('\n').filter(|end| *end >= room / 2).unwrap_or(room));
        self.clip(text + &note).trim_start_matches('\n').to_owned()
    }

    /// The last resort, for a budget too small even to say what is missing.
    fn clip(self, mut text: String) -> String {
        if text.len() > self.0 {
            text = "[Cut: raise max_tokens.]".to_owned();
            text.truncate(self.0);
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_cut_list_keeps_whole_items_and_says_what_is_missing() {
        let list =
            |bytes| Budget(bytes).list(["first", "second", "the third of them"], |shown| format!("{} more", 3 - shown));
        assert_eq!(list(31), "first\nsecond\nthe third of them\n");
        assert_eq!(list(30), "first\nsecond\n[1 more]\n");
        assert_eq!(list(21), "first\n[2 more]\n");
    }

    proptest! {
        #![proptest_config(belay_testkit::seeded(500))]

        #[test]
        fn nothing_exceeds_its_budget(
            bytes in 0..120_usize,
            items in prop::collection::vec("[aé語\n]{0,12}", 0..12),
        ) {
            let budget = Budget(bytes);
            let listed = budget.list(&items, |shown| shown.to_string());
            prop_assert!(listed.len() <= bytes);
            prop_assert!(budget.cut(items.concat(), "cut").len() <= bytes);
        }
    }
}
