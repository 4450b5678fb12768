//! A program's arguments, as options and operands.

use belay_shell::wrappers::is_among;

pub struct Arguments<'a> {
    /// `-rf` is `-r` and `-f`. An option that takes no value has an empty one.
    options: Vec<(String, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// `valued` lists the options that take a value.
    pub fn of(words: &'a [String], valued: &str) -> Self {
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if word == "--" {
                operands.extend(words.by_ref());
            } else if word.starts_with("--") {
                let mut value = || words.by_ref().take(is_among(word, valued).into()).next().unwrap_or_default();
                let (name, value) = word.split_once('=').unwrap_or_else(|| (word, value()));
                options.push((name.into(), value));
            } else if word.starts_with('-') && word != "-" {
                for (at, letter) in word.char_indices().skip(1) {
                    let (name, rest) = (format!("-{letter}"), &word[at + letter.len_utf8()..]);
                    if is_among(&name, valued) {
                        options.push((name, if rest.is_empty() { words.next().unwrap_or_default() } else { rest }));
                        break;
                    }
                    options.push((name, ""));
                }
            } else {
                operands.push(word);
            }
        }
        Self { options, operands }
    }

    /// The values given under any of these names.
    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(|(name, _)| is_among(name, names)).map(|(_, value)| *value)
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    pub fn has(&self, names: &str) -> bool {
        self.value(names).is_some()
    }
}
