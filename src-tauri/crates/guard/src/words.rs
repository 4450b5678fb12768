//! Expands a word of bash, which the parser gives as it was written: braces, `~`, variables, substitutions and patterns.

use glob::Pattern;

use crate::{
    disk::{Matching, matches},
    rehearsal::{LONGEST_WORD, Rehearsal, UNKNOWN, or_unknown, text_of},
};

/// Braces multiply: ten pairs make a thousand words.
const MOST_ALTERNATIVES: usize = 1000;
/// Trimming by a pattern tries every length, so it is done only for what could be a path.
const LONGEST_PATH: usize = 4096;

/// One argument in the making.
#[derive(Default)]
struct Field {
    text: String,
    /// The text, with what was quoted escaped.
    pattern: String,
    has_wildcard: bool,
    /// It counts even if it is empty.
    is_quoted: bool,
}

impl Field {
    fn push(&mut self, text: &str, is_quoted: bool) {
        let text = if self.text.len() + text.len() > LONGEST_WORD { UNKNOWN } else { text };
        self.text += text;
        self.pattern += &if is_quoted { Pattern::escape(text) } else { text.into() };
        self.has_wildcard |= !is_quoted && text.contains(['*', '?', '[']);
        self.is_quoted |= is_quoted;
    }
}

impl Rehearsal<'_> {
    /// The arguments that these words become.
    pub fn expand(&mut self, words: &[String]) -> Vec<String> {
        let mut arguments = Vec::new();
        for word in words.iter().flat_map(|word| alternatives(word)) {
            for field in self.fields(&word, true) {
                if field.has_wildcard {
                    arguments.extend(self.glob(&field.text, &field.pattern, Matching::Visible));
                } else if field.is_quoted || !field.text.is_empty() {
                    arguments.push(field.text);
                }
            }
        }
        arguments
    }

    /// A word that is not split or matched, as in an assignment.
    pub fn expand_whole(&mut self, word: &str) -> String {
        self.fields(word, false).into_iter().map(|field| field.text).collect::<Vec<_>>().join(" ")
    }

    fn fields(&mut self, word: &str, splits: bool) -> Vec<Field> {
        let (mut done, mut field, mut is_quoted) = (Vec::new(), Field::default(), false);
        let mut rest = word;
        let name_end = word.find("=~").filter(|&at| is_name(&word[..at])).map_or(0, |at| at + 1);
        if let Some(after) = word[name_end..].strip_prefix('~') {
            let home = text_of(&self.surroundings.user_home);
            field.push(&word[..name_end], true);
            field.push(if after.is_empty() || after.starts_with('/') { &home } else { UNKNOWN }, true);
            rest = after;
        }
        while let Some(first) = rest.chars().next() {
            let letter;
            (letter, rest) = rest.split_at(first.len_utf8());
            match first {
                '"' => {
                    is_quoted = !is_quoted;
                    field.is_quoted = true;
                }
                '\'' if !is_quoted => {
                    let inside;
                    (inside, rest) = rest.split_once('\'').unwrap_or((rest, ""));
                    field.push(inside, true);
                }
                '\\' if !is_quoted || rest.starts_with(['"', '$', '`', '\\', '\n']) => {
                    let escaped;
                    (escaped, rest) = rest.split_at(rest.ceil_char_boundary(1));
                    field.push(escaped.trim_matches('\n'), true);
                }
                '$' if !is_quoted && rest.starts_with('\'') => {}
                '$' | '`' => {
                    let values;
                    (values, rest) = self.substitute(first, rest);
                    let pieces: Vec<_> = match splits && !is_quoted {
                        true => values.iter().flat_map(|value| value.split_whitespace()).collect(),
                        false => values.iter().map(String::as_str).collect(),
                    };
                    for (index, piece) in pieces.into_iter().enumerate() {
                        done.extend((index > 0).then(|| std::mem::take(&mut field)));
                        field.push(piece, is_quoted);
                    }
                }
                _ => field.push(letter, is_quoted),
            }
        }
        done.push(field);
        done
    }

    /// The values of what follows a `$` or a backquote, and the text after it.
    fn substitute<'w>(&mut self, mark: char, text: &'w str) -> (Vec<String>, &'w str) {
        let mut printed_by = |line: &str| vec![or_unknown(self.in_subshell(|it| it.bash(line, None))).join("\n")];
        if mark == '`' {
            let (line, rest) = text.split_once('`').unwrap_or((text, ""));
            return (printed_by(line), rest);
        }
        if text.starts_with('(') {
            let (line, rest) = bracketed(text, '(', ')');
            return (if line.starts_with('(') { vec![UNKNOWN.into()] } else { printed_by(line) }, rest);
        }
        let (inside, rest) = match text.starts_with('{') {
            true => bracketed(text, '{', '}'),
            false => text.split_at(name_length(text)),
        };
        if inside.is_empty() {
            (vec!["$".into()], rest)
        } else {
            (or_unknown(self.nested(|it| it.parameter(inside))), rest)
        }
    }

    /// What stands between `${` and `}`.
    fn parameter(&mut self, inside: &str) -> Option<Vec<String>> {
        let (name, operation) = inside.split_at(name_length(inside));
        let values = match name {
            "PWD" => Some(vec![self.cwd_text()]),
            _ => self.scope.variables.get(name).cloned(),
        };
        if let Some(default) = operation.trim_start_matches(':').strip_prefix(['-', '=']) {
            return values
                .filter(|values| !values.concat().is_empty())
                .or_else(|| Some(vec![self.expand_whole(default)]));
        }
        if matches!(operation, "" | "[@]" | "[*]") || operation.trim_start_matches(':').starts_with('?') {
            return values;
        }
        let value = values?.into_iter().next().filter(|value| value.len() <= LONGEST_PATH)?;
        let side = operation.chars().next().filter(|side| matches!(side, '%' | '#'))?;
        let pattern = self.expand_whole(operation.trim_start_matches(side));
        let mut cuts: Vec<_> = (0..=value.len()).filter_map(|at| value.split_at_checked(at)).collect();
        if (side == '%') != operation[1..].starts_with(side) {
            cuts.reverse();
        }
        let mut cuts = cuts.into_iter().map(|(start, end)| if side == '%' { (start, end) } else { (end, start) });
        let kept = cuts.find(|(_, dropped)| matches(&pattern, dropped, Matching::Exact)).map(|(kept, _)| kept);
        Some(vec![kept.unwrap_or(&value).into()])
    }
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn name_length(text: &str) -> usize {
    match text.starts_with(|first: char| first.is_ascii_digit() || "@*#?$!".contains(first)) {
        true => 1,
        false => text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(text.len()),
    }
}

/// The characters that are neither quoted nor escaped, with their places.
pub fn unquoted_characters(text: &str, escape: char) -> impl Iterator<Item = (usize, char)> {
    let (mut quote, mut is_escaped) = (None, false);
    text.char_indices().filter(move |&(_, letter)| {
        match (quote, letter) {
            _ if is_escaped => is_escaped = false,
            (None | Some('"'), _) if letter == escape => is_escaped = true,
            (None, '"' | '\'') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            _ => return quote.is_none(),
        }
        false
    })
}

/// For a text that starts with `open`: what lies before the bracket that closes it, and what lies after.
fn bracketed(text: &str, open: char, close: char) -> (&str, &str) {
    let mut depth = 0;
    for (at, letter) in unquoted_characters(text, '\\') {
        depth += i32::from(letter == open) - i32::from(letter == close);
        if depth == 0 {
            return (&text[1..at], &text[at + 1..]);
        }
    }
    (&text[1..], "")
}

/// `a{b,c}` is `ab` and `ac`.
fn alternatives(word: &str) -> Vec<String> {
    let (mut done, mut pending) = (Vec::new(), vec![word.to_owned()]);
    while let Some(word) = pending.pop() {
        match first_choice(&word) {
            Some(marks)
                if done.len() + pending.len() + marks.len() > MOST_ALTERNATIVES || word.len() > LONGEST_PATH =>
            {
                return vec![UNKNOWN.into()];
            }
            Some(marks) => {
                let (start, end) = (&word[..marks[0]], &word[marks[marks.len() - 1] + 1..]);
                pending.extend(marks.windows(2).rev().map(|pair| [start, &word[pair[0] + 1..pair[1]], end].concat()));
            }
            None => done.push(word),
        }
    }
    done
}

/// The places of the braces and commas of the first `{a,b}` to close.
fn first_choice(word: &str) -> Option<Vec<usize>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (at, letter) in unquoted_characters(word, '\\') {
        match letter {
            '{' => open.push(vec![at]),
            ',' => open.last_mut().into_iter().for_each(|marks| marks.push(at)),
            '}' => match open.pop() {
                Some(marks) if marks.len() > 1 && !word[..marks[0]].ends_with('$') => {
                    return Some([marks, vec![at]].concat());
                }
                _ => {}
            },
            _ => {}
        }
    }
    None
}
