use std::io;
use std::path::{Path, PathBuf};

use crate::SnapshotId;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("recording is paused")]
    Paused,
    #[error("the folder {} is missing or cannot be read", .0.display())]
    Offline(PathBuf),
    #[error("the first snapshot is still being read")]
    Reading,
    /// Recording does not work at present. It is tried again by itself.
    #[error("recording is failing: {0}")]
    Failing(String),
    #[error("Belay ran into a bug of its own while recording")]
    Panicked,
    #[error("recording has stopped")]
    Stopped,
    #[error("only {} MB of disk are free, and min_free_mb asks for {}", free >> 20, wanted >> 20)]
    LowDisk { free: u64, wanted: u64 },
    #[error("the folder holds more than {0} files to record; exclude some, or watch a folder inside it")]
    TooManyFiles(usize),
    #[error("another process is writing to the history in {}", .0.display())]
    Locked(PathBuf),
    #[error("the history in {} has format {found}, which needs a newer Belay", git_dir.display())]
    NewerFormat { git_dir: PathBuf, found: u32 },
    #[error("the history is damaged: {0}")]
    Damaged(String),
    #[error("no snapshot is named {0:?}")]
    UnknownRevision(String),
    #[error("{0:?} is the start of several ids; give more of it")]
    AmbiguousRevision(String),
    #[error("snapshot {revision} is no longer kept; the nearest one kept is {}", nearest.short())]
    Thinned { revision: String, nearest: SnapshotId },
    #[error("{path} is neither in snapshot {} nor in the folder", snapshot.short())]
    NoSuchPath { path: crate::RepoPath, snapshot: SnapshotId },
    #[error("{} already holds files; name a new or empty folder", .0.display())]
    NotEmpty(PathBuf),
    #[error("could not {step} {}: {cause}", path.display())]
    Io { step: &'static str, path: PathBuf, cause: io::Error },
    #[error("git {command} failed: {message}")]
    Git { command: String, message: String },
    /// Unlike a refusal, this says nothing about the repository.
    #[error("git {command} gave no answer: {message}")]
    GitSilent { command: String, message: String },
    #[error("no checkpoint was made, since it might lack tracked files: {0}. Saves are still stored")]
    RulesUnread(String),
    #[error("could not use the history: {}", .0.message())]
    Library(git2::Error),
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::Library(error)
    }
}

/// Names the step and the path of a failed file operation.
pub(crate) trait During<T> {
    fn during(self, step: &'static str, path: &Path) -> Result<T>;
}

impl<T> During<T> for io::Result<T> {
    fn during(self, step: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { step, path: path.to_owned(), cause })
    }
}
