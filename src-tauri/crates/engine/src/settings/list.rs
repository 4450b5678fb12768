//! Changing a list in config.toml so that each comment stays with the entries that it is about.
//!
//! The parser files a comment at the end of a line under the next entry. So a list is taken apart into its lines here,
//! and written anew.

use toml_edit::{Array, RawString, Value};

const USUAL_INDENT: &str = "    ";

#[derive(Default)]
struct Line<'a> {
    /// The comments and blank lines before it, and then its indentation.
    above: String,
    entries: Vec<&'a Value>,
    /// What follows its last entry.
    comment: String,
}

impl Line<'_> {
    fn indent(&self) -> &str {
        self.above.rsplit('\n').next().unwrap_or_default()
    }

    /// Splits `above` after its last blank line or commented-out entry. Only the second part is about this line.
    fn split_above(&self) -> (&str, &str) {
        let (mut end, mut split) = (0, 0);
        for line in self.above.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            end += line.len();
            if line.trim().is_empty() || line.trim_start_matches([' ', '\t', '#']).starts_with(['"', '\'']) {
                split = end;
            }
        }
        self.above.split_at(split)
    }
}

/// The first line is that of the opening bracket. The text is what lies between the last line and the closing bracket.
fn lines_of(list: &Array) -> (Vec<Line<'_>>, String) {
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or_default().to_owned();
    let (mut lines, mut line, mut gap) = (Vec::new(), Line::default(), String::new());
    for entry in list {
        gap += &text(entry.decor().prefix());
        if let Some((comment, above)) = gap.split_once('\n') {
            lines.push(Line { comment: comment.into(), ..line });
            line = Line { above: above.into(), ..Line::default() };
        }
        line.entries.push(entry);
        gap = text(entry.decor().suffix());
    }
    gap += &text(Some(list.trailing()));
    let (comment, closing) = gap.split_once('\n').unwrap_or_default();
    lines.push(Line { comment: comment.into(), ..line });
    (lines, closing.into())
}

fn joined(entries: &[(Option<usize>, &Value)]) -> String {
    entries.iter().map(|(_, entry)| (*entry).clone().decorated("", "").to_string()).collect::<Vec<_>>().join(", ")
}

/// The entries of `new`, laid out as `old` is. A line's comments go only when the last of its entries does.
pub fn rewritten(old: &Array, new: &Array) -> String {
    let (lines, closing) = lines_of(old);
    let mut unused: Vec<_> =
        lines.iter().enumerate().flat_map(|(at, line)| line.entries.iter().map(move |entry| (at, *entry))).collect();
    // Each entry with the number of its old line, and in its old quotes.
    let mut entries = Vec::new();
    for entry in new {
        let kept = unused.iter().position(|(_, old)| old.as_str() == entry.as_str()).map(|at| unused.remove(at));
        entries.push(kept.map_or((None, entry), |(line, old)| (Some(line), old)));
    }
    if !Value::from(old.clone()).decorated("", "").to_string().contains('\n') {
        return format!("[{}]", joined(&entries));
    }

    let indent = lines.get(1).map_or(USUAL_INDENT, Line::indent);
    let mut text = format!("[{}", if lines[0].entries.is_empty() { &lines[0].comment[..] } else { "" });
    let mut unwritten: Vec<_> = lines.iter().map(Some).collect();
    // Takes what is left of the emptied lines before this one.
    let remains_before = |end: usize, unwritten: &mut [Option<&Line<'_>>]| -> String {
        let emptied = (0..end).filter(|at| entries.iter().all(|(line, _)| *line != Some(*at)));
        let remains = emptied.filter_map(|at| Some(unwritten[at].take()?.split_above().0));
        remains.filter(|above| above.contains('#')).collect()
    };
    for run in entries.chunk_by(|(one, _), (next, _)| one.is_some() && one == next) {
        let line = run[0].0.and_then(|at| Some((at, unwritten[at].take()?)));
        text += &match line {
            Some((0, line)) if text == "[" => format!("{},{}", joined(run), line.comment),
            Some((0, line)) => format!("\n{indent}{},{}", joined(run), line.comment),
            Some((at, line)) => {
                format!("\n{}{}{},{}", remains_before(at, &mut unwritten), line.above, joined(run), line.comment)
            }
            None => format!("\n{indent}{},", joined(run)),
        };
    }
    format!("{text}\n{}{closing}]", remains_before(lines.len(), &mut unwritten))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_becomes(old: &str, new: &[&str], expected: &str) {
        let old: Value = old.parse().unwrap();
        assert_eq!(rewritten(old.as_array().unwrap(), &new.iter().copied().collect()), expected);
    }

    #[test]
    fn a_comment_at_the_end_of_a_line_follows_its_entry() {
        for last_comma in [",", ""] {
            let old = format!("[ # all\n  'a', # A\n  \"b\",  # B\n  \"c\"{last_comma} # C\n]");
            assert_becomes(&old, &["a", "c"], "[ # all\n  'a', # A\n  \"c\", # C\n]");
            assert_becomes(&old, &["b"], "[ # all\n  \"b\",  # B\n]");
            assert_becomes(&old, &["c", "x", "a"], "[ # all\n  \"c\", # C\n  \"x\",\n  'a', # A\n]");
            assert_becomes(&old, &[], "[ # all\n]");
        }
    }

    #[test]
    fn a_line_of_several_keeps_its_comments_while_one_is_left() {
        let old = "['a', 'b', # AB\n # Snakes\n 'c', 'd', # CD\n 'e']";
        assert_becomes(old, &["a", "d"], "['a', # AB\n # Snakes\n 'd', # CD\n]");
        assert_becomes(old, &["e", "b"], "[\n 'e',\n 'b', # AB\n]");
    }

    #[test]
    fn comments_that_are_about_no_entry_stay() {
        let old = "[\n # Mine\n\n # A\n 'a',\n # 'off',\n 'b',\n 'c',\n # The end\n]";
        assert_becomes(old, &["c"], "[\n # Mine\n\n # 'off',\n 'c',\n # The end\n]");
        assert_becomes("[\n # none yet\n]", &["a"], "[\n    \"a\",\n # none yet\n]");
    }

    #[test]
    fn a_list_on_one_line_stays_on_it() {
        assert_becomes("['a', 'b#']", &["b#", "c\\d"], r"['b#', 'c\d']");
    }
}
