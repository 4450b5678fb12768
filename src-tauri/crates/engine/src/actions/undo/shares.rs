//! Tells one author's lines from the others' in a save that several wrote.
//!
//! Two authors may both have written a brace or a blank line. So a brace goes with the words before it and a blank line
//! with those after it, and no more of either are taken than the author reported.

use std::collections::HashMap;

use super::lines::{ends_with_line_feed, has_words, hunks, join, split};
use crate::{sessions::Lines, text};

struct Marked<'a> {
    line: &'a [u8],
    hash: u32,
    is_own: bool,
    /// Its side of the hunk has a line with words, which it goes with.
    is_led: bool,
}

fn marked<'a>(lines: &[&'a [u8]], own: &Lines, is_added: bool) -> Vec<Marked<'a>> {
    let texts: Vec<_> = lines.iter().map(|line| text::decode(line).unwrap_or_default()).collect();
    let is_own = |at: usize| own.has(&texts[at], is_added);
    let worded: Vec<_> = (0..lines.len()).filter(|at| has_words(lines[*at])).collect();
    let mark = |(at, line): (usize, &&'a [u8])| {
        let (before, after) = worded.split_at(worded.partition_point(|other| *other <= at));
        let leader = if line.trim_ascii().is_empty() {
            after.first().or(before.last())
        } else {
            before.last().or(after.first())
        };
        let is_own = is_own(at) && leader.is_none_or(|leader| is_own(*leader));
        Marked { line, hash: Lines::hash(&texts[at], is_added), is_own, is_led: leader.is_some() }
    };
    lines.iter().enumerate().map(mark).collect()
}

/// Gives up the braces and blank lines past their reported number, first those that stand alone.
fn keep_to(mut copies: HashMap<u32, usize>, mut lines: Vec<&mut Marked<'_>>) {
    lines.retain(|marked| marked.is_own && !has_words(marked.line));
    lines.sort_by_key(|marked| !marked.is_led);
    for marked in lines {
        let left = copies.entry(marked.hash).or_default();
        (marked.is_own, *left) = (*left > 0, left.saturating_sub(1));
    }
}

/// `after` with only `own` of its changes from `before` taken back.
pub(super) fn without(before: &[u8], after: &[u8], own: &Lines) -> Vec<u8> {
    let [old, new] = [before, after].map(split);
    let hunks = hunks(&old, &new);
    let mut sides: Vec<_> = hunks
        .iter()
        .map(|(removed, added)| [marked(&old[removed.clone()], own, false), marked(&new[added.clone()], own, true)])
        .collect();
    if let Lines::Only(copies) = own {
        keep_to(copies.clone(), sides.iter_mut().flatten().flatten().collect());
    }
    let (mut lines, mut next) = (Vec::new(), 0);
    for ((_, range), [removed, added]) in hunks.into_iter().zip(sides) {
        lines.extend(&new[next..range.start]);
        next = range.end;
        // The removed lines go where the first added one was, or else after those that replaced their predecessors.
        let predecessors = removed.iter().take_while(|it| !it.is_own).count();
        let place = added.iter().position(|it| it.is_own).unwrap_or(predecessors.min(added.len()));
        let (back, kept) = (removed.iter().filter(|it| it.is_own), added[place..].iter().filter(|it| !it.is_own));
        lines.extend(added[..place].iter().chain(back).chain(kept).map(|it| it.line));
    }
    lines.extend(&new[next..]);
    join(&lines, ends_with_line_feed(after))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of `own` is one line of a diff.
    fn left(before: &str, after: &str, own: &[&str]) -> String {
        let own = Lines::Only(own.iter().map(|line| (Lines::hash(&line[1..], line.starts_with('+')), 1)).collect());
        String::from_utf8(without(before.as_bytes(), after.as_bytes(), &own)).unwrap()
    }

    #[test]
    fn of_two_blocks_in_one_save_each_keeps_its_brace_and_its_blank_line() {
        for between in ["", "b\n"] {
            let after = format!("a\n\nif own {{\n}}\n{between}\nif mine {{\n}}\nz\n");
            let left = left(&format!("a\n{between}z\n"), &after, &["+", "+if own {", "+}"]);
            assert_eq!(left, format!("a\n{between}\nif mine {{\n}}\nz\n"));
        }
    }

    #[test]
    fn no_more_braces_and_blank_lines_go_or_come_back_than_were_reported() {
        assert_eq!(left("a\nb\n", "\na\nown\n\nb\n", &["+own", "+"]), "\na\nb\n");
        assert_eq!(left("}\na\nold\n}\nb\n", "a\nb\n", &["-old", "-}"]), "a\nold\n}\nb\n");
    }
}
