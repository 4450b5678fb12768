//! Keeps a hunk's header true where a budget has cut the hunk short.

use std::sync::LazyLock;

use regex::Regex;

static HEADER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^@@ -(\d+),(\d+) \+(\d+),(\d+) @@").expect("the pattern is valid"));

/// `patch` ends in one line that says it was cut.
pub fn recounted(mut patch: String) -> String {
    let Some(header) = HEADER.captures_iter(&patch).last() else { return patch };
    let (place, (_, [old, old_count, new, new_count])) = (header.get_match().range(), header.extract());
    let mut lines: Vec<_> = patch[place.start..].lines().skip(1).collect();
    lines.pop();
    if !lines.iter().all(|line| line.starts_with([' ', '-', '+', '\\'])) {
        return patch;
    }
    let side = |sign: char, start: &str, count: &str| {
        let shown = lines.iter().filter(|line| line.starts_with([' ', sign])).count();
        // A side with no lines is named by the line before it.
        let back = usize::from(shown == 0 && count != "0");
        format!("{sign}{},{shown}", start.parse::<usize>().unwrap_or(0).saturating_sub(back))
    };
    let counted = format!("@@ {} {} @@", side('-', old, old_count), side('+', new, new_count));
    patch.replace_range(place, &counted);
    patch
}
