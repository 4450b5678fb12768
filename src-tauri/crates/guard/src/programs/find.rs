//! `find`: which paths it would choose, and what it would do with them.

use std::fs::FileType;

use belay_shell::wrappers::{after_options, is_among};

use crate::{
    disk::{self, Matching, matches},
    rehearsal::{Printed, Rehearsal, UNKNOWN},
};

/// Tests with a value that are not worked out here. A path may pass each, and its opposite too.
const OTHER_TESTS: &str =
    "-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -size -perm -user -group -regex -iregex -links";
/// Bounds the stack.
const MOST_TERMS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    No,
    Maybe,
    Yes,
}

struct Candidate<'a> {
    path: &'a str,
    kind: FileType,
    is_empty: &'a dyn Fn() -> bool,
    /// The places in the expression of the actions that it reached.
    reached: Vec<usize>,
}

/// Reads the expression once for each candidate. An action counts only where the tests before it leave it `live`.
struct Expression<'a> {
    words: &'a [String],
    at: usize,
}

impl Expression<'_> {
    fn peek(&self) -> &str {
        self.words.get(self.at).map_or(")", String::as_str)
    }

    fn any(&mut self, candidate: &mut Candidate<'_>, live: bool) -> Truth {
        let mut truth = self.all(candidate, live);
        while is_among(self.peek(), "-o -or") {
            self.at += 1;
            truth = truth.max(self.all(candidate, live && truth != Truth::Yes));
        }
        truth
    }

    fn all(&mut self, candidate: &mut Candidate<'_>, live: bool) -> Truth {
        let mut truth = Truth::Yes;
        while !is_among(self.peek(), ") -o -or") {
            truth = truth.min(self.term(candidate, live && truth != Truth::No));
        }
        truth
    }

    fn term(&mut self, candidate: &mut Candidate<'_>, live: bool) -> Truth {
        let (start, words) = (self.at, self.words);
        let (word, value) =
            (words.get(start).map_or("", String::as_str), words.get(start + 1).map_or("", String::as_str));
        let name = candidate.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let fits =
            |text| matches(value, text, if word.starts_with("-i") { Matching::AnyCase } else { Matching::Exact });
        let known = |holds: bool| if holds { Truth::Yes } else { Truth::No };
        self.at += 1;
        let (truth, values) = match word {
            "!" | "-not" => match self.term(candidate, live) {
                Truth::Maybe => (Truth::Maybe, 0),
                truth => (known(truth == Truth::No), 0),
            },
            "(" => (self.any(candidate, live), 1),
            _ if value.contains(UNKNOWN) && word.ends_with("name") => (Truth::Maybe, 1),
            "-name" | "-iname" => (known(fits(name)), 1),
            "-path" | "-ipath" | "-wholename" => (known(fits(candidate.path)), 1),
            "-type" => {
                let kind = candidate.kind;
                (
                    known(value.contains(if kind.is_dir() {
                        'd'
                    } else if kind.is_symlink() {
                        'l'
                    } else {
                        'f'
                    })),
                    1,
                )
            }
            "-empty" => (known(live && (candidate.is_empty)()), 0),
            "-maxdepth" | "-mindepth" | "-printf" => (Truth::Yes, 1),
            _ if is_among(word, OTHER_TESTS) => (Truth::Maybe, 1),
            _ if is_action(word) || word == "-prune" => {
                candidate.reached.extend(live.then_some(start));
                (Truth::Yes, if word.starts_with("-exec") { command_at(words, start).len() + 1 } else { 0 })
            }
            _ => (Truth::Yes, 0),
        };
        self.at += values;
        truth
    }
}

fn is_action(word: &str) -> bool {
    is_among(word, "-delete -exec -execdir -print -print0")
}

fn command_at(words: &[String], at: usize) -> &[String] {
    words[at + 1..].split(|word| is_among(word, "; +")).next().unwrap_or_default()
}

impl Rehearsal<'_> {
    pub(super) fn find(&mut self, words: &[String]) -> Printed {
        let words = if words.first().is_some_and(|first| is_among(first, "-H -L -P")) {
            after_options(words, "")
        } else {
            words
        };
        let (roots, terms) = words.split_at(words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
        // A search that leads to nothing must not hold up its hook.
        if !self.may_destroy {
            return None;
        }
        let terms = match terms.iter().any(|word| is_action(word)) {
            true => terms.to_vec(),
            false => [&["(".into()], terms, &[")".into(), "-print".into()]].concat(),
        };
        let mut chosen = vec![Vec::new(); terms.len()];
        let here = [".".into()];
        for root in if roots.is_empty() { &here } else { roots } {
            if terms.len() > MOST_TERMS || !self.search(root, &terms, &mut chosen) {
                let actions = terms.iter().zip(&mut chosen).filter(|(word, _)| is_action(word));
                actions.for_each(|(_, paths)| {
                    paths.push(if root.contains(UNKNOWN) { root.clone() } else { format!("{root}/{UNKNOWN}") })
                });
            }
        }
        let mut printed = Vec::new();
        for (at, paths) in chosen.into_iter().enumerate() {
            match terms[at].as_str() {
                // It deletes a folder only once that is empty.
                "-delete" => paths.iter().for_each(|path| self.delete("find", path, false)),
                "-exec" | "-execdir" => self.run_for_each(command_at(&terms, at), "{}", &paths),
                "-print" | "-print0" => printed.extend(paths),
                _ => {}
            }
        }
        Some(printed)
    }

    /// Adds each path under `root` to the actions that it reaches. Gives false unless it saw all of them.
    fn search(&mut self, root: &str, terms: &[String], chosen: &mut [Vec<String>]) -> bool {
        let Some(folder) = self.path(root) else { return false };
        let number = |name: &str| terms.windows(2).find(|pair| pair[0] == name).and_then(|pair| pair[1].parse().ok());
        let (least, most) = (number("-mindepth").unwrap_or(0), number("-maxdepth").unwrap_or(usize::MAX));
        let mut visit = |inside: &str, kind: FileType| {
            let depth = inside.split_terminator('/').count();
            let path = if depth == 0 { root.into() } else { format!("{}/{inside}", root.trim_end_matches('/')) };
            let is_empty = || match kind.is_dir() {
                true => disk::names_in(&folder.join(inside)).is_empty(),
                false => folder.join(inside).metadata().is_ok_and(|metadata| metadata.len() == 0),
            };
            let mut candidate = Candidate { path: &path, kind, is_empty: &is_empty, reached: Vec::new() };
            Expression { words: terms, at: 0 }.any(&mut candidate, depth >= least);
            candidate.reached.iter().for_each(|&at| chosen[at].push(path.clone()));
            depth < most && !candidate.reached.iter().any(|&at| terms[at] == "-prune")
        };
        let Ok(metadata) = folder.symlink_metadata() else { return true };
        !(visit("", metadata.file_type()) && metadata.is_dir())
            || disk::walk(&folder, self.surroundings.deadline, visit)
    }
}
