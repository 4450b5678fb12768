//! What Belay asks of the operating system, with each system's differences kept in one place.
//!
//! - [`replace`] and [`replace_with`] put a new file in an old one's place, so that a crash leaves one or the other.
//! - [`Process`] runs a program in an [`Environment`], until it ends, its time is up or a [`Stop`] is asked for.
//! - [`SystemGit`] finds git, and a [`GitJob`] runs it under one set of rules for its environment and a time limit.
//! - [`make_private_dir`] and [`private_file`] create what only this user can open.
//! - [`is_shortage`] tells an error that will pass, and [`is_placeholder`] a file that reading would download.
//!
//! This crate knows nothing else of Belay, and holds no lock.

mod durable;
mod git;
mod limits;
mod placeholder;
mod private;
mod process;

pub use durable::{
    flush, flush_name, flush_to_drive, rename, rename_temporary, replace, replace_with, stage, temporary_beside,
    when_free,
};
pub use git::{GitFailure, GitJob, NOWHERE, SystemGit};
pub use limits::{is_shortage, raise_open_files_limit};
pub use placeholder::{is_placeholder, is_placeholder_at};
pub use private::{make_private_dir, private_file};
pub use process::{Captured, Ending, Environment, Excerpt, Finished, Process, ProcessError, Stop};

/// What SQLite adds to a database's name for the files that hold its newest data: the log, and the journal.
pub const DATABASE_LOG_ENDINGS: [&str; 2] = ["-wal", "-journal"];
