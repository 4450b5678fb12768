//! Everything that goes through the system's git: allow-listed reads, and commits in a project.

mod commit;
mod error;
mod program;
mod project;
mod read;

pub use commit::{CommitFile, CommitPreview, Committed, Content};
pub use error::GitError;
pub use program::Git;
pub use read::{Command, IdMap, Output, Reader, Source};
