//! Reads a command line against the allow-list.
//!
//! Git is never handed the words as typed. It gets each option spelled out, with its value attached, so it cannot
//! read the line differently from how it was checked.

use super::table::{EVERYWHERE, Group, NEVER, Role, SUBCOMMANDS, Subcommand};
use crate::error::{GitError, Result, refuse};

/// Far more than any real call; Windows cannot start a program with a line much longer.
const LONGEST_LINE: usize = 16 * 1024;
const SHELL_OPERATORS: &[&str] = &["|", "||", "&&", "&", ";", ">", ">>", "<", "2>&1", "2>/dev/null"];
/// Turns the meaning of the revisions that follow it, so it keeps its place among them.
pub(super) const NOT: &str = "--not";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Flag {
    pub name: &'static str,
    pub value: Option<String>,
    pub role: Role,
}

impl Flag {
    pub fn word(&self) -> String {
        match &self.value {
            Some(value) if self.name.starts_with("--") => format!("{}={value}", self.name),
            value => format!("{}{}", self.name, value.as_deref().unwrap_or_default()),
        }
    }
}

/// A git command whose subcommand and options only read. Its operands are checked when it is run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    pub(super) name: &'static str,
    pub(super) subcommand: Subcommand,
    pub(super) flags: Vec<Flag>,
    /// The operands before `--`: revisions, then perhaps paths.
    pub(super) operands: Vec<String>,
    /// The operands after `--`, if there is one.
    pub(super) paths: Option<Vec<String>>,
}

impl Command {
    /// The words that may name a revision, also as one end of a range or before `:PATH`.
    pub fn revisions(&self) -> impl Iterator<Item = &str> {
        let before_path = self.operands.iter().filter_map(|operand| operand.split(':').next());
        before_path.flat_map(|range| range.split("..")).map(|end| end.trim_start_matches(['.', '^']))
    }

    /// Splits `line` as a shell would, without expanding anything. A leading `git` is optional.
    pub fn parse(line: &str) -> Result<Self> {
        let words = shell_words::split(line)
            .map_err(|_| GitError::Refused("the command has a quote that is never closed".into()))?;
        Self::from_words(&words)
    }

    pub fn from_words(words: &[String]) -> Result<Self> {
        if words.iter().map(|word| word.len() + 1).sum::<usize>() > LONGEST_LINE {
            return refuse(format!("the command is longer than {LONGEST_LINE} bytes"));
        }
        if words.iter().any(|word| word.contains('\0')) {
            return refuse("the command contains a NUL character");
        }
        let mut words = words.iter().map(String::as_str).skip_while(|word| ["git", "--no-pager", "-P"].contains(word));
        let typed = words.next().unwrap_or_default();
        let Some(&(name, subcommand, groups)) = SUBCOMMANDS.iter().find(|(name, ..)| *name == typed) else {
            let known = SUBCOMMANDS.iter().map(|(name, ..)| *name).collect::<Vec<_>>().join(", ");
            let what = if typed.is_empty() { "an empty command".into() } else { format!("`{typed}`") };
            return refuse(format!("{what} is not allowed; start with one of these read-only subcommands: {known}"));
        };
        let specs = Spec::all(groups);
        let mut command = Self { name, subcommand, flags: Vec::new(), operands: Vec::new(), paths: None };
        while let Some(word) = words.next() {
            if SHELL_OPERATORS.contains(&word) {
                return refuse(format!("`{word}` needs a shell, and there is none; use git's own options, such as -n"));
            } else if let Some(paths) = &mut command.paths {
                paths.push(word.into());
            } else if word == "--" {
                command.paths = Some(Vec::new());
            } else if word.starts_with("--") {
                command.long(word, &specs, &mut words)?;
            } else if word.starts_with('-') {
                command.short(word, &specs, &mut words)?;
            } else if subcommand == Subcommand::Grep && matches!(word, "(" | ")") {
                let name = if word == "(" { "(" } else { ")" };
                command.flags.push(Flag { name, value: None, role: Role::Searches });
            } else {
                command.operands.push(word.into());
            }
        }
        if subcommand == Subcommand::Grep && !command.has(&["-e"]) && !command.operands.is_empty() {
            let pattern = command.operands.remove(0);
            command.push(Spec { name: "-e", takes: Takes::Value, role: Role::Searches }, Some(&pattern))?;
        }
        Ok(command)
    }

    /// Each subcommand, with the options that it takes.
    pub fn allowed() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
        SUBCOMMANDS.iter().map(|(name, _, groups)| (*name, Spec::all(groups).iter().map(|spec| spec.name).collect()))
    }

    /// The command with every option spelled out. Parsing these words gives the same command again.
    pub fn words(&self) -> Vec<String> {
        let in_place = |flag: &&Flag| flag.name != NOT || self.subcommand == Subcommand::Grep;
        let flags = self.flags.iter().filter(in_place).map(Flag::word);
        let paths = self.paths.iter().flat_map(|paths| ["--".to_owned()].into_iter().chain(paths.clone()));
        [self.name.to_owned()].into_iter().chain(flags).chain(self.operands.clone()).chain(paths).collect()
    }

    pub(super) fn has(&self, names: &[&str]) -> bool {
        self.flags.iter().any(|flag| names.contains(&flag.name))
    }

    pub(super) fn has_role(&self, role: Role) -> bool {
        self.flags.iter().any(|flag| flag.role == role)
    }

    fn long<'a>(&mut self, word: &'a str, specs: &[Spec], rest: &mut impl Iterator<Item = &'a str>) -> Result<()> {
        let (typed, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let longer: Vec<_> = specs.iter().filter(|spec| spec.name.starts_with(typed)).collect();
        let spec = match (longer.iter().find(|spec| spec.name == typed), &longer[..]) {
            (Some(exact), _) => **exact,
            _ if NEVER.split_whitespace().any(|never| never.starts_with(typed)) => return self.not_allowed(typed),
            (None, []) => return self.not_allowed(typed),
            (None, [only]) => **only,
            (None, [first, second, ..]) => {
                return refuse(format!("the option {typed} is ambiguous: {} or {}?", first.name, second.name));
            }
        };
        let value = match (spec.takes, value) {
            (Takes::Nothing, Some(_)) => return refuse(format!("the option {} takes no value", spec.name)),
            (Takes::Value, None) => rest.next(),
            (Takes::NextWord, None) => rest.next().or(Some("HEAD")),
            (_, value) => value,
        };
        self.push(spec, value)
    }

    fn short<'a>(&mut self, word: &'a str, specs: &[Spec], rest: &mut impl Iterator<Item = &'a str>) -> Result<()> {
        let named = |name: &str| specs.iter().find(|spec| spec.name == name).copied();
        let mut letters = &word[1..];
        if letters.is_empty() {
            return self.not_allowed(word);
        }
        while let Some(letter) = letters.chars().next() {
            let digits = letters.bytes().take_while(u8::is_ascii_digit).count();
            let number = if self.subcommand == Subcommand::Grep { "--context" } else { "--max-count" };
            if let Some(spec) = named(number).filter(|_| digits > 0) {
                self.push(spec, Some(&letters[..digits]))?;
                letters = &letters[digits..];
                continue;
            }
            let Some(spec) = named(&format!("-{letter}")) else { return self.not_allowed(&format!("-{letter}")) };
            letters = &letters[letter.len_utf8()..];
            match spec.takes {
                Takes::Nothing => self.push(spec, None)?,
                Takes::Value if letters.is_empty() => return self.push(spec, rest.next()),
                _ => return self.push(spec, Some(letters).filter(|value| !value.is_empty())),
            }
        }
        Ok(())
    }

    fn push(&mut self, Spec { name, takes, role }: Spec, value: Option<&str>) -> Result<()> {
        // An empty value cannot be attached to a letter: git would take the next word for it.
        if takes == Takes::Value && value.is_none_or(|value| value.is_empty() && !name.starts_with("--")) {
            return refuse(format!("the option {name} needs a value"));
        }
        let runs_a_program = match (name, value) {
            ("--format" | "--pretty" | "--group" | "--sort", Some(format)) => checks_signatures(format),
            ("--diff-merges", Some(style)) => matches!(style, "r" | "remerge"),
            _ => false,
        };
        let flag = Flag { name, value: value.map(str::to_owned), role };
        if runs_a_program {
            return refuse(format!("the option {} is not allowed: it makes git run another program", flag.word()));
        }
        if name == NOT && self.subcommand != Subcommand::Grep {
            self.operands.push(NOT.into());
        }
        if role != Role::Redundant {
            self.flags.push(flag);
        }
        Ok(())
    }

    fn not_allowed<T>(&self, option: &str) -> Result<T> {
        refuse(format!(
            "the option {option} is not allowed with git {}, which takes only options that are known to do nothing \
             but read the repository; call again without it",
            self.name
        ))
    }
}

fn checks_signatures(format: &str) -> bool {
    format.replace("%%", "").split('%').skip(1).any(|placeholder| {
        let placeholder = placeholder.trim_start_matches(['+', '-', ' ', '(', '*']);
        placeholder.starts_with('G') || placeholder.starts_with("signature")
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    AttachedValue,
    NextWord,
}

#[derive(Clone, Copy)]
struct Spec {
    name: &'static str,
    takes: Takes,
    role: Role,
}

impl Spec {
    fn all(groups: &[&'static [Group]]) -> Vec<Self> {
        groups.iter().copied().chain([EVERYWHERE]).flatten().flat_map(Self::all_in).collect()
    }

    fn all_in(&(role, options): &Group) -> impl Iterator<Item = Self> {
        options.split_whitespace().map(move |option| {
            let takes = match option.chars().last() {
                Some('=') => Takes::Value,
                Some('?') => Takes::AttachedValue,
                Some('~') => Takes::NextWord,
                _ => Takes::Nothing,
            };
            Self { name: option.trim_end_matches(['=', '?', '~']), takes, role }
        })
    }
}
