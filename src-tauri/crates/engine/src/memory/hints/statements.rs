//! A change as the statements that it added and removed.
//!
//! Two changes are the same in substance if these are: whatever their spacing, line breaks, quotes and comments, and
//! whatever they call the names that they bring in. No language is parsed, so this goes by brackets and indentation.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use belay_history::{Change, Store};

use crate::{
    Result,
    db::TrialStatement,
    sessions::{Lines, text_of},
    text::fingerprint,
};

/// A larger file is generated or data, and a hook must not wait while it is read.
const LARGEST_FILE: u64 = 300_000;
/// More than this in one file is a rewrite, which nobody repeats.
const MOST_STATEMENTS: usize = 300;
/// A bracket that stays open for longer holds a list or a block, whose lines stand for themselves.
const LONGEST_STATEMENT: usize = 12;

const HASH_COMMENTS: &[&str] = &["py", "rb", "sh", "bash", "yml", "yaml", "toml", "ini", "cfg", "ex", "exs", "r", "pl"];
const DECLARING: &[&str] = &["let", "mut", "const", "var", "val", "for", "as", "def", "fn", "func", "function"];
const MODIFIERS: &[&str] = &[
    "pub",
    "crate",
    "async",
    "export",
    "default",
    "static",
    "public",
    "private",
    "protected",
    "final",
    "class",
    "impl",
    "struct",
    "enum",
    "interface",
    "type",
];
const CONTROL: &[&str] = &[
    "if", "elif", "else", "for", "while", "loop", "do", "match", "switch", "case", "try", "catch", "except", "finally",
    "with", "end",
];
pub const IMPORTING: &[&str] = &["import", "from", "use", "using", "include", "require"];
const PRINTING: &[&str] = &["console", "print", "printf", "println", "eprintln", "dbg", "puts", "fmt", "debugger"];
/// Stands for any name that a change brings in.
const NEW_NAME: &str = "\0";

struct Statement<'a> {
    /// Words, signs and the insides of strings, each of which follows a `"`.
    tokens: Vec<&'a str>,
    /// The name of the definition that holds it.
    place: &'a str,
    lines: Range<usize>,
}

/// What `change` did to its file, as far as that is among `own` lines.
pub fn changed_in(store: &Store, change: &Change, own: &Lines) -> Result<Vec<TrialStatement>> {
    for version in [change.old, change.new].into_iter().flatten() {
        if store.blob_size(version.blob)? > LARGEST_FILE {
            return Ok(Vec::new());
        }
    }
    Ok(between(&change.path.to_string(), &text_of(store, change.old)?, &text_of(store, change.new)?, own))
}

fn between(path: &str, old: &str, new: &str, own: &Lines) -> Vec<TrialStatement> {
    let has_hash_comments = path.rsplit_once('.').is_none_or(|(_, ending)| HASH_COMMENTS.contains(&ending));
    let lines = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let [old, new] = [0, 1].map(|side| statements(&lines[side], if has_hash_comments { "#" } else { "//" }));
    let mut net = HashMap::<i64, (i64, TrialStatement)>::new();
    for (is_added, these, others) in [(false, &old, &new), (true, &new, &old)] {
        let is_own =
            |it: &&Statement| lines[usize::from(is_added)][it.lines.clone()].iter().any(|it| own.has(it, is_added));
        let changed: Vec<_> = only_in(these, others).into_iter().filter(is_own).collect();
        if changed.len() > MOST_STATEMENTS {
            return Vec::new();
        }
        let mut new_names: HashSet<_> =
            changed.iter().flat_map(|statement| declared(statement, path.ends_with(".py"))).collect();
        if !new_names.is_empty() {
            others.iter().flat_map(|other| &other.tokens).for_each(|token| _ = new_names.remove(token));
        }
        let plain = |token| if new_names.contains(token) { NEW_NAME } else { token };
        for Statement { tokens, place, .. } in changed {
            let print = fingerprint([path, plain(place)].into_iter().chain(tokens.iter().map(|token| plain(token))));
            let first = words(tokens).next().unwrap_or_default();
            let is_incidental = IMPORTING.contains(&first) || PRINTING.contains(&first);
            let place = fingerprint([plain(place)]);
            let statement = TrialStatement { print, place, is_added, is_incidental, undoes: false };
            net.entry(print).or_insert((0, statement)).0 += if is_added { 1 } else { -1 };
        }
    }
    net.into_values()
        .filter(|(count, _)| *count != 0)
        .map(|(count, it)| TrialStatement { is_added: count > 0, ..it })
        .collect()
}

/// Those of which `others` have fewer copies.
fn only_in<'a, 'b>(these: &'b [Statement<'a>], others: &[Statement<'a>]) -> Vec<&'b Statement<'a>> {
    let is_same = |(one, other): &(&Statement, &Statement)| one.place == other.place && one.tokens == other.tokens;
    let start = these.iter().zip(others).take_while(is_same).count();
    let end = these[start..].iter().rev().zip(others[start..].iter().rev()).take_while(is_same).count();
    let mut copies = HashMap::<_, i64>::new();
    for other in &others[start..others.len() - end] {
        *copies.entry((other.place, &other.tokens[..])).or_default() += 1;
    }
    let mut changed = Vec::new();
    for statement in &these[start..these.len() - end] {
        let left = copies.entry((statement.place, &statement.tokens[..])).or_default();
        *left -= 1;
        changed.extend((*left < 0).then_some(statement));
    }
    changed
}

fn is_word(token: &str) -> bool {
    token.starts_with(is_letter)
}

fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn words<'a>(tokens: &[&'a str]) -> impl Iterator<Item = &'a str> {
    tokens.iter().copied().filter(|token| is_word(token))
}

/// The names that a statement gives a value or a body. A name in capitals is a setting, and means what it says.
fn declared<'a>(Statement { tokens, place, .. }: &Statement<'a>, is_python: bool) -> Vec<&'a str> {
    let after_keyword = tokens.windows(2).filter(|pair| DECLARING.contains(&pair[0])).map(|pair| pair[1]);
    let assigned = match &tokens[..] {
        [name, ":", "=", ..] => Some(*name),
        // Elsewhere that is a key in a file of settings.
        [name, "=", ..] if !place.is_empty() && is_python => Some(*name),
        _ => None,
    };
    let is_local = |name: &&str| name.starts_with(|first: char| first.is_lowercase() || first == '_');
    after_keyword.chain(assigned).filter(|name| is_local(name) && !DECLARING.contains(name)).collect()
}

fn statements<'a>(lines: &[&'a str], comment: &str) -> Vec<Statement<'a>> {
    let (mut statements, mut places, mut at) = (Vec::new(), Vec::<(usize, &str)>::new(), 0);
    while at < lines.len() {
        let (first, mut tokens) = (at, Vec::new());
        while at == first || (at < lines.len() && at - first < LONGEST_STATEMENT && goes_on(&tokens, lines[at])) {
            add_tokens(&mut tokens, lines[at], comment);
            at += 1;
        }
        if tokens.last() == Some(&",") {
            tokens.pop();
        }
        if words(&tokens).all(|word| CONTROL.contains(&word)) {
            continue;
        }
        // A section's heading holds the lines below it, although they are not indented.
        let depth =
            if lines[first].starts_with('[') { 0 } else { 1 + lines[first].len() - lines[first].trim_start().len() };
        places.retain(|(outer, _)| *outer < depth);
        let place = places.last().map_or("", |(_, name)| name);
        places.extend(name_of(&tokens).map(|name| (depth, name)));
        statements.push(Statement { tokens, place, lines: first..at });
    }
    statements
}

/// Whether the `next` line belongs to the statement that has these tokens so far.
fn goes_on(tokens: &[&str], next: &str) -> bool {
    let count = |signs: [&str; 2]| tokens.iter().filter(|token| signs.contains(token)).count();
    let is_open = count(["(", "["]) > count([")", "]"]) || tokens.last() == Some(&"=");
    !tokens.is_empty() && tokens.last() != Some(&"{") && (is_open || next.trim_start().starts_with(['.', '?']))
}

/// What the statements that are indented under this one are known by. A branch or a loop is no place of its own.
fn name_of<'a>(tokens: &[&'a str]) -> Option<&'a str> {
    let is_name = |word: &&str| is_word(word) && !MODIFIERS.contains(word) && !DECLARING.contains(word);
    let called = tokens.windows(2).position(|pair| is_name(&pair[0]) && pair[1] == "(");
    match called.map(|at| &tokens[at..]) {
        _ if words(tokens).next().is_some_and(|word| CONTROL.contains(&word)) => None,
        Some([_, _, "\"", title, ..]) => Some(title),
        Some([name, ..]) => Some(name),
        _ => words(tokens).find(is_name),
    }
}

fn add_tokens<'a>(tokens: &mut Vec<&'a str>, line: &'a str, comment: &str) {
    let mut rest = line.trim();
    if ["/*", "* ", "*/", "<!--", "-- "].iter().any(|start| rest.starts_with(start)) {
        return;
    }
    while let Some(first) = rest.chars().next() {
        // As in `https://` and `${#list}`.
        let is_joined = line[..line.trim_end().len() - rest.len()].ends_with([':', '{', '$']);
        if rest.starts_with(comment) && !is_joined {
            break;
        }
        let closing = if matches!(first, '"' | '\'' | '`') { rest[1..].find(first) } else { None };
        let word = rest.find(|letter| !is_letter(letter)).unwrap_or(rest.len());
        let length = closing.map_or(word.max(first.len_utf8()), |inside| inside + 2);
        if matches!(first, ')' | ']' | '}') && tokens.last() == Some(&",") {
            tokens.pop();
        }
        match closing {
            Some(inside) => tokens.extend(["\"", &rest[1..1 + inside]]),
            None if first == ';' => {}
            None => tokens.push(&rest[..length]),
        }
        rest = rest[length..].trim_start();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    const BEFORE: &str = "function send(url) {\n  return get(url);\n}\nfunction load(url) {\n  return get(url);\n}\n";

    fn prints(new: &str) -> BTreeSet<(i64, bool)> {
        between("a.ts", BEFORE, new, &Lines::All).iter().map(|it| (it.print, it.is_added)).collect()
    }

    fn in_send(body: &str) -> BTreeSet<(i64, bool)> {
        prints(&BEFORE.replacen("  return get(url);", body, 1))
    }

    #[test]
    fn layout_comments_and_new_names_make_no_difference() {
        let first = in_send("  const limit = 60;\n  return get(url, 'slow', limit);");
        let again = "  // Wait longer.\n  const most=60\n  return get(\n    url,\n    \"slow\", // yes\n    most,\n  )";
        assert_eq!(first.len(), 3);
        assert_eq!(first, in_send(again));
        assert_eq!(in_send("\treturn get( url )"), BTreeSet::new());
    }

    #[test]
    fn a_comment_may_follow_a_colon_and_an_address_is_none() {
        assert_eq!(between("a.py", "if ready:\n", "if ready:  #at last\n", &Lines::All), []);
        assert_eq!(between("a.ts", "case 1:\n", "case 1: // the first\n", &Lines::All), []);
        assert_eq!(between("a.conf", "to https://a.test\n", "to https://b.test\n", &Lines::All).len(), 2);
    }

    #[test]
    fn a_value_or_a_place_makes_a_difference() {
        let first = in_send("  return get(url, 60);");
        assert_ne!(first, in_send("  return get(url, 90);"));
        let in_load = prints(&format!("{}  return get(url, 60);\n}}\n", BEFORE.rsplit_once("  return").unwrap().0));
        assert!(first.is_disjoint(&in_load));
    }

    proptest! {
        #![proptest_config(belay_testkit::seeded(300))]

        #[test]
        fn going_back_is_the_opposite_change(old in "[a-cé (){}'\"\n.;:=/#,]{0,60}", new in "[a-cé (){}'\"\n.;:=/#,]{0,60}") {
            let signed = |old, new, sign: bool| -> BTreeSet<_> {
                between("a.py", old, new, &Lines::All).iter().map(|it| (it.print, it.is_added == sign)).collect()
            };
            prop_assert_eq!(signed(&old, &new, true), signed(&new, &old, false));
        }
    }
}
