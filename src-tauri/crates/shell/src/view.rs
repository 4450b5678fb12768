//! How much of a program's output gets through the pipes and redirections behind it.

use crate::{
    output::Output,
    parse::{Redirect, unquoted},
    wrappers::{after_options, has_letter, is_among, program_name},
};

/// Clients trim blank lines from both ends of an output, so one that looks a little short may still have been cut.
const TRIMMED_LINES: usize = 4;

#[derive(Clone)]
pub struct View {
    /// In the order in which the output passes them.
    pub filters: Vec<Filter>,
    pub stderr: Stderr,
    /// The file that takes the output after the filters, in place of the client.
    pub file: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stderr {
    /// It goes to the client directly, which may or may not report it.
    Apart,
    Merged,
    Dropped,
}

#[derive(Clone)]
pub enum Filter {
    Head(usize),
    Tail(usize),
    Grep {
        alternatives: Vec<String>,
        ignore_case: bool,
    },
    /// It may drop any line, as `grep -v` does.
    Sieve,
    /// It may drop or rewrite any line.
    Other,
}

impl View {
    pub const DIRECT: Self = Self { filters: Vec::new(), stderr: Stderr::Apart, file: None };

    /// The view of a command that has these redirections, and writes into this view.
    pub fn redirected(mut self, redirects: &[Redirect]) -> Self {
        for Redirect { operator, target } in redirects {
            match (operator.as_str(), target.as_str()) {
                ("2>&", "1") => self.stderr = Stderr::Merged,
                ("2>" | "2>>", _) => self.stderr = Stderr::Dropped,
                (">&" | "1>&", "2") => {}
                (">" | "1>" | ">|" | "&>" | ">&" | ">>" | "1>>" | "&>>", _) => {
                    let stderr = if operator.contains('&') { Stderr::Merged } else { Stderr::Apart };
                    // A file that is added to also holds earlier runs.
                    let filters = if operator.ends_with(">>") { vec![Filter::Other] } else { Vec::new() };
                    self = Self { filters, stderr, file: Some(unquoted(target)) };
                }
                _ => {}
            }
        }
        self
    }

    /// The view of what is piped into this filter, which writes into this view.
    pub fn behind(mut self, filter: Option<Filter>) -> Self {
        self.filters.splice(..0, filter);
        self
    }

    /// Whether this line would be in the output, had the program printed it at its end.
    /// With no line given, whether any line would.
    pub fn shows_at_end(&self, line: Option<&str>, output: &Output) -> bool {
        let passes = |filter: &Filter| match filter {
            Filter::Tail(_) => true,
            Filter::Grep { alternatives, ignore_case } => line.is_some_and(|line| {
                let fold = |text: &str| if *ignore_case { text.to_lowercase() } else { text.to_owned() };
                // A pattern is taken literally, so one that means more than its letters is held to match nothing.
                alternatives.iter().any(|pattern| format!("^{}", fold(line)).contains(&fold(pattern)))
            }),
            Filter::Head(_) | Filter::Sieve | Filter::Other => false,
        };
        self.file.is_none() && !output.lacks_end && self.cutting(output).iter().all(passes)
    }

    /// Whether the output has all that the program printed.
    pub fn is_whole(&self, output: &Output) -> bool {
        self.file.is_none() && !output.has_gap && self.cutting(output).is_empty()
    }

    /// Whether a line that shows is one that the program printed.
    pub fn keeps_lines_intact(&self) -> bool {
        self.file.is_none() && !self.filters.iter().any(|filter| matches!(filter, Filter::Other))
    }

    /// The filters, less a last `head` or `tail` that had room to spare.
    fn cutting(&self, output: &Output) -> &[Filter] {
        let fits = |room: usize| !output.has_gap && output.lines.len() + TRIMMED_LINES < room;
        match self.filters.split_last() {
            Some((Filter::Head(room) | Filter::Tail(room), before)) if fits(*room) => before,
            _ => &self.filters,
        }
    }
}

impl Filter {
    /// What a command does to the text that it reads; nothing, for `cat` and `tee`.
    pub fn of(words: &[String]) -> Option<Self> {
        let Some((first, arguments)) = words.split_first() else { return Some(Self::Other) };
        let number = |word: &String| word.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok();
        let count = arguments.iter().filter(|word| !word.contains('.')).find_map(number).unwrap_or(10);
        let by_bytes = has_letter(arguments, 'c') || arguments.iter().any(|word| word.starts_with("--bytes"));
        let is_plain = |word: &String| word != "-" && !word.starts_with('+');
        let has = |option: &str| arguments.iter().any(|word| word.eq_ignore_ascii_case(option));
        let from_end = arguments.windows(2).any(|pair| pair[0] == "-n" && pair[1].starts_with('-'));
        Some(match program_name(first).to_lowercase().as_str() {
            "cat" | "tee" | "tee-object" | "out-string" | "out-host" => return None,
            // So few bytes can begin in the middle of the summary.
            "tail" if by_bytes && count < 200 => Self::Other,
            "tail" if by_bytes || !arguments.iter().all(is_plain) => Self::Tail(0),
            "tail" => Self::Tail(count),
            "head" if !by_bytes && !from_end => Self::Head(count),
            "select-object" | "select" if has("-last") => Self::Tail(count),
            "select-object" | "select" if has("-first") => Self::Head(count),
            "grep" | "egrep" | "rg" if has_letter(arguments, 'o') => Self::Other,
            program @ ("grep" | "egrep" | "rg") => Self::grep(arguments, program != "grep").unwrap_or(Self::Sieve),
            _ => Self::Other,
        })
    }

    fn grep(arguments: &[String], is_extended: bool) -> Option<Self> {
        let only_adds_lines = |option: &String| {
            option[1..].chars().all(|letter| "EiaABC".contains(letter) || letter.is_ascii_digit())
                || is_among(option, "--line-buffered --color=never")
        };
        arguments.iter().filter(|word| word.starts_with('-')).all(only_adds_lines).then_some(())?;
        let pattern = after_options(arguments, "-A -B -C").first()?;
        let pattern = pattern.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(pattern);
        let separator = if is_extended || has_letter(arguments, 'E') { "|" } else { "\\|" };
        let alternatives = pattern.split(separator).map(String::from).collect();
        (!pattern.contains('(')).then(|| Self::Grep { alternatives, ignore_case: has_letter(arguments, 'i') })
    }
}
