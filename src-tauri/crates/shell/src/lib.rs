//! Reads a shell line and its output, and says which tests, builds and linters it ran and whether they passed.
//!
//! It runs nothing, and reads neither the disk nor the environment. Each module uses only those listed after it.
//!
//! | module | job |
//! |---|---|
//! | `verdict` | [`judge`]: weighs the exit code against the output |
//! | `failure` | [`failure_line`]: the line that says what went wrong |
//! | `check`, `tools` | [`checks`]: which programs are checks, and the key that names each |
//! | `git` | [`git_commands`] |
//! | `runners`, `output` | What each runner prints, and output as plain lines to match that against |
//! | `calls`, `wrappers`, `view` | Each program that a line runs, what the exit code says of it, and what shows of its output |
//! | [`parse`] | The commands of a line, and how they are joined |

mod calls;
mod check;
mod failure;
mod git;
mod output;
pub mod parse;
mod runners;
mod tools;
mod verdict;
mod view;
mod wrappers;

pub use check::{Check, checks, checks_in};
pub use failure::failure_line;
pub use git::git_commands;
pub use runners::CheckKind;
pub use verdict::{Judgement, Ran, Verdict, judge, judge_in};
