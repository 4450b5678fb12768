//! Takes a change back line by line, so that later work on the very next line is no conflict.
//!
//! A three-way merge refuses changes that touch. Here each line that the change added is followed to where it is now,
//! and only one that has been rewritten since stands in the way.

use std::{
    collections::HashMap,
    ops::Range,
    time::{Duration, Instant},
};

use similar::{Algorithm, DiffTag};

/// Past this a diff is still right, only not the shortest, which may make for a conflict.
const PATIENCE: Duration = Duration::from_secs(2);

/// A file's lines without their line feeds, so that one is the same line whether or not it is the last.
pub(super) fn split(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\n").unwrap_or(line)).collect()
}

pub(super) fn join(lines: &[&[u8]], ends_with_line_feed: bool) -> Vec<u8> {
    let mut text = lines.join(&b'\n');
    text.extend((ends_with_line_feed && !lines.is_empty()).then_some(b'\n'));
    text
}

pub(super) fn ends_with_line_feed(text: &[u8]) -> bool {
    text.last().is_none_or(|byte| *byte == b'\n')
}

/// The last line of a file with CRLF may lack the CR too.
fn bare<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    lines.iter().map(|line| line.strip_suffix(b"\r").unwrap_or(line)).collect()
}

/// Each place where `new` differs from `old`: the lines removed, and the lines added.
pub(super) fn hunks(old: &[&[u8]], new: &[&[u8]]) -> Vec<(Range<usize>, Range<usize>)> {
    let steps = similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(Instant::now() + PATIENCE));
    let (mut hunks, mut reached) = (Vec::new(), (0, 0));
    let same = steps.iter().map(|step| step.as_tag_tuple()).filter(|(tag, ..)| *tag == DiffTag::Equal);
    for (old, new) in same.map(|(_, old, new)| (old, new)).chain([(old.len()..old.len(), new.len()..new.len())]) {
        hunks.extend(((old.start, new.start) != reached).then_some((reached.0..old.start, reached.1..new.start)));
        reached = (old.end, new.end);
    }
    hunks
}

/// For each line of `old`, where it is in `new`.
fn follow(old: &[&[u8]], new: &[&[u8]]) -> Vec<Option<usize>> {
    let (mut places, mut next) = (Vec::with_capacity(old.len()), 0);
    for (removed, added) in hunks(old, new).into_iter().chain([(old.len()..old.len(), new.len()..new.len())]) {
        places.extend((next..added.start).map(Some));
        places.resize(removed.end, None);
        next = added.end;
    }
    places
}

fn has_in_order(lines: &[&[u8]], wanted: &[&[u8]]) -> bool {
    let mut lines = lines.iter();
    wanted.iter().all(|wanted| lines.any(|line| line == wanted))
}

/// Braces and blank lines are alike everywhere, so by themselves they do not show that a change still stands.
pub(super) fn has_words(line: &[u8]) -> bool {
    line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
}

/// `present` without the change from `before` to `after`, or the conflict that stands in the way.
pub(super) fn revert(before: &[u8], after: &[u8], present: &[u8]) -> Result<Vec<u8>, String> {
    let [old, new, now] = [before, after, present].map(split);
    let (new_bare, now_bare) = (bare(&new), bare(&now));
    let places = follow(&new_bare, &now_bare);
    let (mut is_dropped, mut inserted) = (vec![false; now.len()], vec![Vec::<&[u8]>::new(); now.len() + 1]);
    let mut had_words = false;
    for (removed, added) in hunks(&old, &new) {
        let adds_words = new[added.clone()].iter().any(|line| has_words(line));
        had_words |= adds_words || old[removed.clone()].iter().any(|line| has_words(line));
        // Where the hunk lies now: between the nearest lines around it that are still there.
        let start = places[..added.start].iter().rev().flatten().next().map_or(0, |place| place + 1);
        let end = places[added.end..].iter().flatten().next().copied().unwrap_or(now.len());
        let mut standing: Vec<usize> = places[added.clone()].iter().flatten().copied().collect();
        // A diff may take a brace of a later neighbour's for one of the hunk's own.
        if let Some(at) =
            (start..end).find(|at| !added.is_empty() && now_bare[*at..end].starts_with(&new_bare[added.clone()]))
        {
            standing = (at..at + added.len()).collect();
        }
        let is_gone = adds_words && standing.len() == end - start && !standing.iter().any(|at| has_words(now[*at]));
        if is_gone && removed.is_empty() {
            continue;
        }
        let others: Vec<_> =
            (start..end).filter(|at| standing.binary_search(at).is_err()).map(|at| now_bare[at]).collect();
        let (is_whole, removed) = (standing.len() == added.len(), &old[removed]);
        let is_back = !removed.is_empty() && has_in_order(&others, &bare(removed));
        let is_partly_back = bare(removed).iter().any(|line| has_words(line) && others.contains(line));
        let has_line_before = added.start == 0 || places[added.start - 1].is_some();
        let has_line_after = places.get(added.end).is_none_or(Option::is_some);
        let place = match standing.first() {
            _ if is_back && (is_whole || standing.is_empty()) => None,
            // Someone only deleted lines that the change had added.
            _ if removed.is_empty() && (is_whole || others.is_empty()) => None,
            Some(first) if is_whole && !is_partly_back => Some(*first),
            None if is_whole && !is_partly_back && has_line_before => Some(start),
            None if is_whole && !is_partly_back && has_line_after => Some(end),
            _ => return Err(format!("later work changed the same lines, at line {}", start + 1)),
        };
        standing.into_iter().for_each(|at| is_dropped[at] = true);
        place.inspect(|place| inserted[*place].extend(removed));
    }
    if let Some(at) = already_back(&bare(&inserted.concat()), [&bare(&old), &new_bare], &now_bare) {
        return Err(format!("later work has brought back what it removed, at line {}", at + 1));
    }
    let dropped: Vec<_> =
        now.iter().zip(&is_dropped).filter_map(|(line, is_dropped)| is_dropped.then_some(*line)).collect();
    leave_deleted(&mut inserted, [&old, &new, &dropped]);
    if had_words && !dropped.iter().chain(inserted.iter().flatten()).any(|line| has_words(line)) {
        return Ok(present.into());
    }
    let mut lines = Vec::with_capacity(now.len());
    for (at, inserted) in inserted.into_iter().enumerate() {
        lines.extend(inserted.into_iter().chain(now.get(at).copied().filter(|_| !is_dropped[at])));
    }
    let end_of = if ends_with_line_feed(present) == ends_with_line_feed(after) { before } else { present };
    Ok(join(&lines, ends_with_line_feed(end_of)))
}

/// A line that the change only moved, and that has been deleted since, is not put back in its old place.
fn leave_deleted<'a>(inserted: &mut [Vec<&'a [u8]>], [old, new, dropped]: [&[&'a [u8]]; 3]) {
    let mut owed: HashMap<&[u8], i64> = bare(&inserted.concat()).into_iter().map(|line| (line, 0)).collect();
    for (lines, step) in [(old, 1), (new, -1), (dropped, 1)] {
        bare(lines).into_iter().for_each(|line| _ = owed.entry(line).and_modify(|owed| *owed += step));
    }
    for lines in inserted {
        let mut kept = Vec::new();
        for (line, bare) in lines.iter().zip(bare(lines)) {
            let owed = owed.entry(bare).or_default();
            kept.extend((*owed > 0 || !has_words(line)).then_some(*line));
            *owed -= 1;
        }
        *lines = kept;
    }
}

/// The place in `now` of a line that is to be put back, if the file had only one such and has one again already.
fn already_back<'a>(wanted: &[&'a [u8]], [old, new]: [&[&'a [u8]]; 2], now: &[&'a [u8]]) -> Option<usize> {
    let mut copies: HashMap<&[u8], [usize; 2]> =
        wanted.iter().filter(|line| has_words(line)).map(|line| (*line, [0, 0])).collect();
    for (side, lines) in [old, new].into_iter().enumerate() {
        for line in lines {
            copies.entry(line).and_modify(|copies| copies[side] += 1);
        }
    }
    now.iter().position(|line| copies.get(line) == Some(&[1, 0]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each word is a line.
    fn reverted(before: &str, after: &str, present: &str) -> Result<String, String> {
        let [before, after, present] = [before, after, present].map(|text| text.replace(' ', "\n"));
        revert(before.as_bytes(), after.as_bytes(), present.as_bytes())
            .map(|text| String::from_utf8(text).unwrap().replace('\n', " "))
    }

    #[test]
    fn work_on_the_next_line_stays() {
        for (before, after, present, wanted) in [
            ("a b c ", "a B c ", "a B C ", "a b C "),
            ("a b c ", "a B c ", "A B C ", "A b C "),
            ("a b c ", "a c ", "a C ", "a b C "),
            ("a b c ", "a c ", "A c ", "A b c "),
            ("a c ", "a x y c ", "a x mine y c ", "a mine c "),
            ("a c ", "a x y c ", "a y c ", "a c "),
            ("a b", "a B", "a B mine", "a b mine"),
            ("a", "a x", "A x", "A"),
            ("a } z ", "a } f } z ", "A } f } mine } Z ", "A } mine } Z "),
            ("a b c ", "a B c ", "A b c ", "A b c "),
            ("a z ", "a f } z ", "A a } z ", "A a } z "),
            ("a m z ", "a f m } z ", "a m } z mine ", "a m } z mine "),
        ] {
            assert_eq!(reverted(before, after, present).as_deref(), Ok(wanted), "{before}| {after}| {present}");
        }
    }

    #[test]
    fn a_line_that_was_rewritten_since_is_a_conflict() {
        for (before, after, present) in
            [("a b c ", "a B c ", "a X c "), ("a c ", "a x c ", "a X c "), ("a b c ", "a c ", "A C ")]
        {
            assert!(reverted(before, after, present).is_err(), "{before}| {after}| {present}");
        }
    }

    #[test]
    fn a_line_that_was_only_moved_and_has_been_deleted_since_stays_deleted() {
        assert_eq!(reverted("m a b c ", "a b c m ", "a b c ").as_deref(), Ok("a b c "));
        assert_eq!(reverted("m a b c ", "a b c m ", "a b c m z ").as_deref(), Ok("m a b c z "));
    }

    #[test]
    fn a_line_that_is_back_in_another_place_is_not_doubled() {
        for (before, after, present) in [("a b c d ", "a c d ", "a c d b "), ("a b c d ", "a B c d ", "a B c d b ")] {
            assert!(reverted(before, after, present).unwrap_err().contains("brought back"), "{after}");
        }
        assert_eq!(reverted("a b c b ", "a c b ", "a c b b ").as_deref(), Ok("a b c b b "));
    }

    proptest! {
        #![proptest_config(belay_testkit::seeded(500))]

        /// Each line is kept, replaced, deleted or followed by a new one, by the assistant or else by the person.
        #[test]
        fn only_the_changes_own_lines_go_whatever_lies_beside_them(fates in prop::collection::vec((0..4, any::<bool>()), 1..10)) {
            let text = |with_assistant: bool, with_person: bool| -> String {
                let line = |(at, (fate, is_assistants)): (usize, &(i32, bool))| match *fate {
                    _ if !(if *is_assistants { with_assistant } else { with_person }) => format!("o{at} "),
                    0 => format!("o{at} "),
                    1 => format!("n{at} "),
                    2 => String::new(),
                    _ => format!("o{at} n{at} "),
                };
                fates.iter().enumerate().map(line).collect()
            };
            let sorted = |text: &str| text.split(' ').map(String::from).collect::<std::collections::BTreeSet<_>>();
            match reverted(&text(false, false), &text(true, false), &text(true, true)) {
                Ok(result) => prop_assert_eq!(sorted(&result), sorted(&text(false, true))),
                // With the lines on both sides of a deletion gone, nothing says where it was.
                Err(_) => prop_assert!(fates.contains(&(2, true))),
            }
        }
    }
}
