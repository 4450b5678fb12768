//! Records a folder's saves in a private git repository.

mod hidden;
mod id;
mod path;
mod reason;

pub use hidden::Hidden;
pub use id::{BlobId, InvalidId, SnapshotId};
pub use path::{InvalidPath, RepoPath};
pub use reason::Reason;
