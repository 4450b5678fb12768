use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a path is not recorded, or not shown to assistants.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// A `.git` or a `.shadowgit.git`.
    GitData,
    Secret,
    /// Matches the `exclude` setting.
    Excluded,
    /// Matches one of git's ignore rules.
    Ignored,
    /// A folder of dependencies or cached results.
    Dependencies,
    /// An editor's swap or lock file.
    EditorFile,
    TooLarge,
    /// A socket, a pipe or a device.
    Special,
    /// With the operating system's explanation.
    Unreadable(String),
    /// Removed from all history by the owner.
    Purged,
    /// A linked git worktree, which is recorded by itself.
    Worktree,
    /// Its content lies only in the cloud, and reading would download it.
    Placeholder,
}

impl Reason {
    /// Whether it is only out of reach, so that the last recorded version of it, and of all in it, stays.
    pub(crate) fn is_out_of_reach(&self) -> bool {
        matches!(self, Self::Unreadable(_) | Self::Placeholder)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GitData => "git's own data",
            Self::Secret => "named like a secret",
            Self::Excluded => "excluded in the settings",
            Self::Ignored => "ignored by git",
            Self::Dependencies => "a dependency or cache folder",
            Self::EditorFile => "an editor's temporary file",
            Self::TooLarge => "larger than max_file_mb",
            Self::Special => "a special file (socket, pipe or device)",
            Self::Unreadable(cause) => return write!(f, "unreadable: {cause}"),
            Self::Purged => "purged from history",
            Self::Worktree => "a worktree, which has a timeline of its own",
            Self::Placeholder => "only in the cloud, and not downloaded",
        })
    }
}
