//! Reads a shell line and its output, and says which tests, builds and linters it ran and whether they passed.
//!
//! It runs nothing, and reads neither the disk nor the environment. Each module uses only those listed after it.
//!
//! | module | job |
//! |---|---|
//! | `verdict`, `evidence`, `exit` | [`judge`]: weighs the exit code against the output |
//! | `identity` | [`failure_identity`]: what tells a failure from others, and stays when it comes again |
//! | `failure` | [`failure_line`]: the line that says what went wrong |
//! | `check`, `spelling`, `tools` | [`checks`]: which commands are checks, and the key that names each |
//! | `git`, `writes` | [`git_commands`], [`checks_under_stash`], [`written_files`] |
//! | `calls`, `folder`, `view`, `wrappers` | Each program that a line runs, and what shows of its code and output |
//! | `runners`, `output` | What each runner prints, and output as plain lines to match that against |
//! | [`parse`] | The commands of a line, and how they are joined |

mod calls;
mod check;
mod evidence;
mod exit;
mod failure;
mod folder;
mod git;
mod identity;
mod output;
pub mod parse;
mod runners;
mod spelling;
mod tools;
mod verdict;
mod view;
pub mod wrappers;
mod writes;

pub use check::{Check, checks, checks_in};
pub use exit::Verdict;
pub use failure::failure_line;
pub use git::{Stashing, checks_under_stash, git_commands};
pub use identity::{FailureIdentity, failure_identity};
pub use runners::CheckKind;
pub use verdict::{Judgement, Ran, judge, judge_in};
pub use writes::{writes_then_checks, written_files};
