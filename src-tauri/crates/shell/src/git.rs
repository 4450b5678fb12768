//! The git commands in a line.

use crate::{
    calls::{Call, calls},
    parse::parse,
    spelling::usual_spelling,
    tools::tool,
    wrappers::after_options,
};

/// The git subcommands that a line runs, each with its arguments, looking through `sh -c`, wrappers and
/// `git -C x -c k=v`. Those that it may not reach, as after a `||`, are included.
pub fn git_commands(line: &str) -> Vec<Vec<String>> {
    calls(&parse(line)).iter().map(subcommand).filter(|command| !command.is_empty()).map(<[_]>::to_vec).collect()
}

fn subcommand(call: &Call) -> &[String] {
    let valued = "-C -c --git-dir --work-tree --namespace --config-env";
    if call.program == "git" { after_options(call.arguments(), valued) } else { &[] }
}

/// What a `git stash` command does with the work.
#[derive(Clone, Copy, PartialEq)]
pub enum Stashing {
    PutAside,
    BringBack,
    Drop,
}

impl Stashing {
    /// For one of [`git_commands`].
    pub fn of(words: &[String]) -> Option<Self> {
        let (_, rest) = words.split_first().filter(|(subcommand, _)| *subcommand == "stash")?;
        match rest.first().filter(|word| !word.starts_with('-')).map_or("push", String::as_str) {
            "push" | "save" => Some(Self::PutAside),
            "pop" | "apply" => Some(Self::BringBack),
            "drop" => Some(Self::Drop),
            _ => None,
        }
    }
}

/// Whether a line runs a check while work is stashed, as `git stash && npm test; git stash pop` does.
pub fn checks_under_stash(line: &str) -> bool {
    let (mut is_stashed, mut has_checked) = (false, false);
    for call in calls(&parse(line)) {
        match Stashing::of(subcommand(&call)) {
            Some(Stashing::PutAside) => (is_stashed, has_checked) = (true, false),
            Some(Stashing::BringBack) if has_checked => return true,
            Some(Stashing::BringBack) => is_stashed = false,
            _ => has_checked |= tool(&usual_spelling(&call.words)).is_some(),
        }
    }
    is_stashed && has_checked
}
