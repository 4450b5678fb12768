//! The git commands in a line.

use crate::{calls::calls, parse::parse, wrappers::after_options};

/// The git subcommands that a line runs, each with its arguments, looking through `sh -c`, wrappers and
/// `git -C x -c k=v`. Those that it may not reach, as after a `||`, are included.
pub fn git_commands(line: &str) -> Vec<Vec<String>> {
    let valued = "-C -c --git-dir --work-tree --namespace --config-env";
    calls(&parse(line))
        .iter()
        .filter(|call| call.program == "git")
        .map(|call| after_options(call.arguments(), valued).to_vec())
        .filter(|command| !command.is_empty())
        .collect()
}
