//! What assistants ask of git: allow-listed reads of a project or a history, and commits in a project.
//!
//! - [`Git`] does all of it, through the system's git.
//! - A [`Command`] is a read that the allow-list has passed. A [`Reader`] says where it runs, and what is hidden.
//! - A [`ProjectLog`] gives a project's commits as data, for an index.
//! - A [`Checkout`] is how a project's files differ from one of its commits.
//! - [`Origins`] tells which of a project's commits brought a line.
//! - A [`CommitPreview`] shows a commit, and writes nothing. [`Git::commit`] makes it, and takes the gate's permit.
//! - A [`PatchPreview`] shows a commit of given changes, whatever else the files hold. [`Git::commit_patch`] makes it.
//!
//! Only a commit changes a project, or runs its hooks and filters. This crate holds no lock; git takes its own.

mod commit;
mod error;
mod filters;
mod own_commits;
mod partial;
mod program;
mod project;
mod raw;
mod read;
mod version;

pub use commit::{CommitFile, CommitPreview, Committed, Content, FilePatch, FileState, Merge, PatchPreview};
pub use error::GitError;
pub use own_commits::OwnCommit;
pub use program::Git;
pub use read::{
    Blamed, Checkout, Command, IdMap, LoggedCommit, LoggedFile, Origins, Output, ProjectLog, Reader, Source,
};
