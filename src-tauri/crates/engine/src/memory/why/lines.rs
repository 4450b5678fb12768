//! Finding a line again in another version of a file: unchanged, moved, or laid out anew.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    ops::Range,
    rc::Rc,
    time::{Duration, Instant},
};

use belay_history::BlobId;
use bstr::ByteSlice;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::{memory::hints::IMPORTING, reads::encodings::spelt, text};

/// How many letters and digits must agree, in a line and around it, for it to have moved within a file and between
/// files. Less agrees by chance. These are the figures of `git blame`.
pub const MOVED_WITHIN: usize = 20;
pub const MOVED_BETWEEN: usize = 40;
/// How far two versions are compared on each side of a line, in bytes. A longer statement is not seen as reformatted.
const REACH: usize = 4000;
/// Past this a comparison is still right, only not the closest.
const PATIENCE: Duration = Duration::from_secs(1);

/// One version of a file. An absent or binary one has no lines.
pub struct Text {
    id: BlobId,
    /// As the index has them.
    pub lines: Vec<String>,
    /// As they are shown, if it is not UTF-8.
    pub spelt: Option<Vec<String>>,
    wording: OnceCell<Wording>,
    diffs: RefCell<HashMap<BlobId, Rc<[DiffOp]>>>,
}

/// A text without what formatters change: spacing, line breaks, commas, semicolons, round and curly brackets, and the
/// kind of quotes.
struct Wording {
    tokens: String,
    /// Where each line starts in `tokens`, and then where the last one ends.
    starts: Vec<usize>,
}

impl Text {
    pub fn new(id: BlobId, bytes: &[u8]) -> Self {
        let lines = text::decode(bytes).unwrap_or_default().lines().map(String::from).collect();
        let spelt = (!bytes.is_utf8()).then(|| spelt(bytes)).filter(|(_, is_spelt)| *is_spelt);
        let spelt = spelt.map(|(shown, _)| shown.lines().map(String::from).collect());
        Self { id, lines, spelt, wording: OnceCell::new(), diffs: RefCell::default() }
    }

    /// Its lines with every byte told apart, as they are compared and shown.
    pub fn shown(&self) -> &[String] {
        self.spelt.as_ref().unwrap_or(&self.lines)
    }

    /// The lines of `old` and of this version that make up the stretch, equal or changed, in which a line lies.
    fn stretch(&self, index: usize, old: &Self) -> (DiffTag, Range<usize>, Range<usize>) {
        let diff = self.diff_from(old);
        diff[diff.partition_point(|step| step.new_range().end <= index)].as_tag_tuple()
    }

    fn diff_from(&self, old: &Self) -> Rc<[DiffOp]> {
        let deadline = Some(Instant::now() + PATIENCE);
        let compare =
            || similar::capture_diff_slices_deadline(Algorithm::Patience, old.shown(), self.shown(), deadline);
        self.diffs.borrow_mut().entry(old.id).or_insert_with(|| in_order(&compare()).into()).clone()
    }

    /// Whether a line of `old` is no longer in its place in this version.
    pub fn lacks(&self, old: &Self, index: usize) -> bool {
        let diff = self.diff_from(old);
        diff[diff.partition_point(|step| step.old_range().end <= index)].tag() != DiffTag::Equal
    }

    /// The lines of `old` in whose place a line stands.
    pub fn replaced(&self, index: usize, old: &Self) -> Range<usize> {
        match self.stretch(index, old) {
            (_, was, is) if was.len() == is.len() => was.start + index - is.start..was.start + index - is.start + 1,
            (_, was, _) => was,
        }
    }

    /// Where `old` has this very line, in the same place or in another.
    pub fn same_in(&self, index: usize, old: &Self) -> Option<usize> {
        let line = &self.shown()[index];
        let copies = |text: &Self| (0..text.lines.len()).filter(|at| text.shown()[*at] == *line).collect::<Vec<_>>();
        match copies(old)[..] {
            _ if self.id == old.id => return Some(index),
            [] => return None,
            [only] if (weight(line.as_bytes()) >= MOVED_WITHIN || is_import(line)) && copies(self).len() == 1 => {
                return Some(only);
            }
            _ => {}
        }
        match self.stretch(index, old) {
            (DiffTag::Equal, was, is) => Some(was.start + index - is.start),
            _ => Some(self.find(index, old, |at| old.shown()[at] == *line && self.lacks(old, at), MOVED_WITHIN)?[0]),
        }
    }

    /// The lines of `old`, the version just before, that a formatter made this line of.
    pub fn reformatted_from(&self, index: usize, old: &Self) -> Option<Vec<usize>> {
        let index = self.with_words(index, old)?;
        let in_place = self.find(index, old, |at| self.stretch(index, old).1.contains(&at), 0);
        in_place.or_else(|| self.find(index, old, |at| self.lacks(old, at), MOVED_WITHIN))
    }

    /// The line itself; or for a blank line or a lone bracket, the nearest with words that came with it since `old`.
    pub fn with_words(&self, index: usize, old: &Self) -> Option<usize> {
        let has_words = |at: &usize| !self.wording().of(*at).is_empty();
        if has_words(&index) {
            return Some(index);
        }
        let (_, _, new) = self.stretch(index, old);
        (new.start..index).rev().chain(index..new.end).find(has_words)
    }

    /// The lines of `other` that have this line's wording, however they are broken. They must be among those that
    /// `may_be`, and `least` letters and digits must agree. Of several places, the one where most agree is taken.
    pub fn find(&self, index: usize, other: &Self, may_be: impl Fn(usize) -> bool, least: usize) -> Option<Vec<usize>> {
        let (ours, theirs) = (self.wording(), other.wording());
        let (wanted, start) = (ours.of(index), ours.starts[index]);
        if wanted.is_empty() {
            return None;
        }
        let (a, b) = (ours.tokens.as_bytes(), theirs.tokens.as_bytes());
        let place = |(found, _): (usize, &str)| {
            let (end, found_end) = (start + wanted.len(), found + wanted.len());
            let first = theirs.starts.partition_point(|it| *it <= found) - 1;
            let lines = (first..other.lines.len()).take_while(|at| theirs.starts[*at] < found_end);
            let lines: Vec<_> = lines.filter(|at| !theirs.of(*at).is_empty()).collect();
            if !lines.iter().all(|at| may_be(*at))
                || (theirs.of(lines[0]) == wanted && is_regrouped(&self.lines[index], &other.lines[lines[0]]))
            {
                return None;
            }
            // What agrees must begin and end at a line break in both, or a part of a statement would pass for all of it.
            let back = a[..start].iter().rev().zip(b[..found].iter().rev()).take(REACH).take_while(|(a, b)| a == b);
            let back = (0..=back.count()).rfind(|by| ours.breaks_at(start - by) && theirs.breaks_at(found - by))?;
            let on = a[end..].iter().zip(&b[found_end..]).take(REACH).take_while(|(a, b)| a == b);
            let on = (0..=on.count()).rfind(|by| ours.breaks_at(end + by) && theirs.breaks_at(found_end + by))?;
            let agreeing = weight(&a[start - back..end + on]);
            (agreeing >= least || a == b).then_some((agreeing, lines))
        };
        let places = theirs.tokens.match_indices(wanted).filter_map(place);
        places.min_by_key(|(agreeing, lines)| (usize::MAX - agreeing, lines[0].abs_diff(index))).map(|(_, lines)| lines)
    }

    /// A line's longest words, which any layout of it has too.
    pub fn words(&self, index: usize) -> Vec<&str> {
        let mut words: Vec<_> = tokens(&self.lines[index]).filter(|word| word.chars().count() >= 3).collect();
        words.sort_by_key(|word| usize::MAX - word.len());
        words.truncate(3);
        words
    }

    fn wording(&self) -> &Wording {
        self.wording.get_or_init(|| {
            let mut wording = Wording { tokens: String::new(), starts: vec![0] };
            for line in self.shown() {
                wording.tokens.extend(tokens(line).filter(|token| !is_bracket(token)).flat_map(|token| [token, " "]));
                wording.starts.push(wording.tokens.len());
            }
            wording
        })
    }
}

impl Wording {
    fn of(&self, line: usize) -> &str {
        &self.tokens[self.starts[line]..self.starts[line + 1]]
    }

    fn breaks_at(&self, offset: usize) -> bool {
        self.starts.binary_search(&offset).is_ok()
    }
}

/// The same steps, with each one's place counted on both sides, so that they can be searched by either.
fn in_order(steps: &[DiffOp]) -> Vec<DiffOp> {
    let (mut old_index, mut new_index) = (0, 0);
    let place = |step: &DiffOp| {
        let (old_len, new_len) = (step.old_range().len(), step.new_range().len());
        let placed = match step.tag() {
            DiffTag::Equal => DiffOp::Equal { old_index, new_index, len: old_len },
            _ => DiffOp::Replace { old_index, old_len, new_index, new_len },
        };
        (old_index, new_index) = (old_index + old_len, new_index + new_len);
        placed
    };
    steps.iter().map(place).collect()
}

fn weight(text: &[u8]) -> usize {
    text.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).count()
}

/// Tools sort these, however short they are.
fn is_import(line: &str) -> bool {
    tokens(line).find(|token| *token != "#").is_some_and(|first| IMPORTING.contains(&first))
}

fn is_bracket(token: &str) -> bool {
    matches!(token, "(" | ")" | "{" | "}")
}

/// Words and single signs. An empty pair of brackets is one sign, since it makes a call.
fn tokens(line: &str) -> impl Iterator<Item = &str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut rest = line.trim_end().trim_end_matches('\\');
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',' || c == ';');
        let length = match rest.chars().next()? {
            first if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ if ["()", "\\'", "\\\""].iter().any(|pair| rest.starts_with(pair)) => 2,
            first => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        rest = after;
        Some(if token.ends_with(['\'', '"']) { "\"" } else { token })
    })
}

/// Whether two lines of one wording differ in their inner brackets, as `(a + b) * c` and `a + b * c` do. Formatters do
/// put brackets around an arrow function's parameter.
fn is_regrouped(a: &str, b: &str) -> bool {
    fn inner(line: &str) -> Vec<&str> {
        let mut tokens: Vec<_> = tokens(line).skip_while(|token| is_bracket(token)).collect();
        tokens.truncate(tokens.iter().rposition(|token| !is_bracket(token)).map_or(0, |last| last + 1));
        tokens
    }
    !a.contains("=>") && inner(a) != inner(b)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn text(content: &str) -> Text {
        Text::new(BlobId::of(content.as_bytes()), content.as_bytes())
    }

    #[test]
    fn a_layout_is_told_from_an_edit() {
        let from = |new: &str, index, old: &str| text(new).reformatted_from(index, &text(old));
        assert_eq!(from("x = \"it's\";", 0, "x='it\\'s'"), Some(vec![0]));
        assert_eq!(from("send(\n  to,\n  body,\n);", 2, "send(to, body)"), Some(vec![0]));
        assert_eq!(from("send(\n  to,\n  body,\n);", 3, "send(to, body)"), Some(vec![0]));
        assert_eq!(from("send(to, body)", 0, "send(\n  to,\n  body,\n);"), Some(vec![0, 1, 2]));
        assert_eq!(from("all.map((x) => x.id)", 0, "all.map(x => x.id)"), Some(vec![0]));
        for (new, old) in [
            ("n = (a + b) * c", "n = a + b * c"),
            ("x = 1", "x = \"1\""),
            ("run(done())", "run(done)"),
            ("send(to)", "send(to, body)"),
            ("count = 1", "discount = 1"),
            ("// send(to)", "send(to)"),
        ] {
            assert_eq!(from(new, 0, old), None, "{new} from {old}");
        }
    }

    proptest! {
        #![proptest_config(belay_testkit::seeded(300))]

        #[test]
        fn what_is_found_lies_in_the_other_text(new in "[ab(é,' \n]{1,40}", old in "[ab(é,' \n]{0,40}") {
            let (new, old) = (text(&new), text(&old));
            for index in 0..new.lines.len() {
                prop_assert!(new.same_in(index, &old).is_none_or(|at| old.lines[at] == new.lines[index]));
                prop_assert!(new.reformatted_from(index, &old).iter().flatten().all(|at| *at < old.lines.len()));
                prop_assert!(new.replaced(index, &old).end <= old.lines.len());
            }
        }
    }
}
