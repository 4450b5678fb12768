use std::io;
use std::time::Duration;

use belay_system::{GitFailure, ProcessError};

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git was not found on PATH; install it, then start Belay again")]
    NotInstalled,
    /// The request itself is at fault. Nothing was changed.
    #[error("{0}")]
    Refused(String),
    #[error("the files changed since the preview, so nothing was committed")]
    Stale,
    /// `output` is what git, or a hook that it ran, printed.
    #[error("git {subcommand} failed: {output}")]
    Failed { subcommand: String, output: String },
    #[error("git {subcommand} was ended after its limit of {} s", limit.as_secs())]
    TimedOut { subcommand: String, limit: Duration },
    #[error("git {subcommand} was stopped")]
    Stopped { subcommand: String },
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error("could not prepare git's temporary files: {0}")]
    Scratch(#[from] io::Error),
}

impl From<GitFailure> for GitError {
    fn from(failure: GitFailure) -> Self {
        match failure {
            GitFailure::Failed { subcommand, output } => Self::Failed { subcommand, output },
            GitFailure::TimedOut { subcommand, limit } => Self::TimedOut { subcommand, limit },
            GitFailure::Stopped { subcommand } => Self::Stopped { subcommand },
            GitFailure::TooMuchOutput => {
                Self::Refused("this covers too many files; narrow it to a folder or to fewer commits".into())
            }
            GitFailure::Process(error) => Self::Process(error),
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, GitError>;

pub(crate) fn refuse<T>(why: impl Into<String>) -> Result<T> {
    Err(GitError::Refused(why.into()))
}
