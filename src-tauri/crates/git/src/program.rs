//! The system's git, as this crate's reads and commits use it.

use std::path::Path;
use std::time::Duration;

use belay_history::RepoPath;
use belay_system::{Environment, GitJob, SystemGit};
use bstr::ByteSlice;

use crate::error::{GitError, Result};

/// Room for a listing of several hundred thousand files; a longer one is refused rather than held in memory.
pub(crate) const LISTING_BYTES: usize = 64 << 20;

/// Reads a project or a history, previews a commit, and makes one that was approved.
#[derive(Clone, Debug)]
pub struct Git(SystemGit);

impl Git {
    /// Finds git on the PATH of `environment`, which hooks and signing programs will see too.
    #[expect(clippy::disallowed_methods, reason = "only `commit` changes a project, and it takes a permit")]
    pub fn find(environment: &Environment) -> Result<Self> {
        SystemGit::find(environment).map(Self).ok_or(GitError::NotInstalled)
    }

    pub(crate) fn job(&self, folder: &Path, limit: Duration) -> GitJob {
        self.0.job(folder, limit).most_bytes(LISTING_BYTES).may_say_no()
    }
}

/// The records of a listing made with `-z`.
pub(crate) fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split_str("\0").filter(|record| !record.is_empty())
}

/// Paths as `-z --stdin` takes them.
pub(crate) fn listing<'a>(paths: impl IntoIterator<Item = &'a RepoPath>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_bytes(), b"\0"]).flatten().copied().collect()
}
