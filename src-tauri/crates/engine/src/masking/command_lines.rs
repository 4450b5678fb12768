//! Finds the passwords that the programs of [`super::programs`] are given, and any `-u NAME -p PASSWORD`.
//!
//! A command is seldom a whole text: it stands in prose, in a log, or in quotes after `ssh` or `sh -c`. So no shell's
//! grammar is applied. The words after a known name are read up to whatever would end a command.

use std::ops::Range;

use super::programs::{Way, has_other_use_for_p, rules_of};

/// A command is read no further, so that a text full of programs' names takes no longer than any other.
const LONGEST_COMMAND: usize = 4000;

/// A word as it is typed, quotes included.
#[derive(Clone, Copy)]
struct Word<'a> {
    start: usize,
    text: &'a str,
}

impl<'a> Word<'a> {
    fn skip(self, bytes: usize) -> Self {
        Self { start: self.start + bytes, text: &self.text[bytes..] }
    }

    fn after(self, prefix: &str) -> Option<Self> {
        self.text.starts_with(prefix).then(|| self.skip(prefix.len()))
    }

    fn unquoted(self) -> Self {
        let inner = |quote| self.text.strip_prefix(quote)?.strip_suffix(quote);
        ['"', '\''].into_iter().find_map(inner).map_or(self, |text| Self { start: self.start + 1, text })
    }

    fn is_option(&self) -> bool {
        self.text.starts_with('-')
    }

    fn is_among(&self, words: &str) -> bool {
        words.split(' ').any(|word| word == self.text)
    }

    /// What follows the first `separator`, inside the quotes if there are any.
    fn past(self, separator: char) -> Option<Self> {
        let word = self.unquoted();
        word.text.find(separator).map(|at| word.skip(at + 1))
    }
}

/// Where the passwords are, in no order. They may overlap.
pub(super) fn passwords(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut start, mut other_use_until) = (Vec::new(), 0, 0);
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    for name in text.as_bytes().split(|byte| !is_in_name(byte)) {
        let (at, end) = (start, start + name.len());
        start = end + 1;
        // A program's path may be in quotes.
        let rest = end + usize::from(matches!(text.as_bytes().get(end), Some(b'"' | b'\'')));
        if name.is_empty() || !matches!(text.as_bytes().get(rest), Some(b' ' | b'\t')) {
            continue;
        }
        let name = &text[at..end];
        let (rules, has_other_use) = (rules_of(name), has_other_use_for_p(name));
        let names_user = matches!(name, "-u" | "-U" | "-l" | "--user" | "--username") && at >= other_use_until;
        if rules.is_empty() && !has_other_use && !names_user {
            continue;
        }
        let words = [vec![Word { start: at, text: name }], words_from(text, rest)].concat();
        if let Some(last) = words.last().filter(|_| has_other_use) {
            other_use_until = last.start + last.text.len();
        }
        let mut values = Vec::from_iter(after_user(&words).filter(|_| names_user));
        for rule in rules {
            let first = words.iter().position(|word| rule.subcommand.is_empty() || word.text == rule.subcommand);
            values.extend(rule.ways.iter().flat_map(|way| given(*way, &words[first.unwrap_or(words.len())..])));
        }
        let secrets = values.into_iter().filter(|value| !super::is_stand_in(value.text)).map(Word::unquoted);
        found.extend(secrets.map(|secret| secret.start..secret.start + secret.text.len()));
    }
    found
}

/// The last word of `-u NAME -p PASSWORD`, unless it is more like a port or a path.
fn after_user<'a>(words: &[Word<'a>]) -> Option<Word<'a>> {
    let [_, user, option, value, ..] = *words else { return None };
    let bare = value.unquoted().text;
    let is_port = bare.trim_end_matches("/tcp").trim_end_matches("/udp").rsplit(':').next()?.parse::<u16>().is_ok();
    let is_other = value.is_option() || is_port || bare.starts_with(['/', '.', '~']);
    (!user.is_option() && option.is_among("-p -P") && !is_other).then_some(value)
}

fn given<'a>(way: Way, words: &[Word<'a>]) -> Vec<Word<'a>> {
    match way {
        Way::Option(options) => values(options, words).take(1 + options.matches(' ').count()).collect(),
        Way::Joined(option) => words.iter().filter_map(|word| word.unquoted().after(option)).collect(),
        Way::WithUser(options, separator) => values(options, words).filter_map(|it| it.past(separator)).collect(),
        Way::After(leads, count) => {
            let operands = words.iter().filter(|word| !word.is_option() && !word.text.starts_with('/'));
            Vec::from_iter(operands.skip_while(|word| !word.is_among(leads)).nth(count).copied())
        }
        Way::LastWith(letter) => {
            let has_option = words.iter().any(|word| word.is_option() && word.text.contains(letter));
            Vec::from_iter(words.last().copied().filter(|last| has_option && !last.is_option()))
        }
        Way::Logon => {
            let without_host =
                |word: Word<'a>| Word { text: word.text.rsplit_once('@').map_or(word.text, |it| it.0), ..word };
            let is_logon = |word: &&Word| word.unquoted().text.starts_with(char::is_alphabetic);
            Vec::from_iter(words.iter().skip(1).find(is_logon).and_then(|word| word.past('/')).map(without_host))
        }
    }
}

/// The values that any of these options is given.
fn values<'a>(options: &str, words: &[Word<'a>]) -> impl Iterator<Item = Word<'a>> {
    let value = move |at: usize, option: &str| {
        let (word, next) = (words[at], words.get(at + 1).copied().filter(|next| !next.is_option()));
        let letter = option.strip_prefix('-').filter(|letter| letter.len() == 1);
        // As in `curl -su`.
        let ends_group = |letter| {
            let group = word.text.strip_prefix('-').and_then(|group| group.strip_suffix(letter));
            group.is_some_and(|group| group.len() <= 4 && group.bytes().all(|byte| byte.is_ascii_alphabetic()))
        };
        match word.after(option) {
            Some(rest) if rest.text.is_empty() => next,
            Some(rest) => rest.after("=").or(letter.and(Some(rest))),
            None => next.filter(|_| letter.is_some_and(ends_group)),
        }
    };
    (0..words.len()).flat_map(move |at| options.split(' ').find_map(|option| value(at, option)))
}

/// The words of a command, from `start` on.
fn words_from(text: &str, start: usize) -> Vec<Word<'_>> {
    let bytes = &text.as_bytes()[..text.floor_char_boundary(start + LONGEST_COMMAND)];
    let (mut words, mut begun, mut at) = (Vec::new(), start, start);
    loop {
        let (gap, length) = match bytes[at..] {
            [b'\\', b'\r', b'\n', ..] => (true, 3),
            [b'\\', b'\n', ..] => (true, 2),
            [b' ' | b'\t', ..] => (true, 1),
            [b'\\', b'"' | b'\'' | b' ' | b';' | b'&' | b'|' | b'\\', ..] => (false, 2),
            [] | [b'\n' | b'\r' | b';' | b'|' | b'&' | b'`', ..] => break,
            [b'<' | b'>', ..] if at == begun => break,
            // A quote that is never closed ends the quotation that the command stands in.
            [quote @ (b'"' | b'\''), ref rest @ ..] => match closing(quote, rest) {
                Some(end) => (false, end + 2),
                None => break,
            },
            _ => (false, 1),
        };
        if gap {
            words.extend((begun < at).then(|| Word { start: begun, text: &text[begun..at] }));
            begun = at + length;
        }
        at += length;
    }
    words.extend((begun < at).then(|| Word { start: begun, text: &text[begun..at] }));
    words
}

fn closing(quote: u8, rest: &[u8]) -> Option<usize> {
    (0..rest.len()).find(|&at| rest[at] == quote && !(quote == b'"' && rest[..at].ends_with(b"\\")))
}
