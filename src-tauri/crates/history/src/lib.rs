//! Records a folder's saves in a private git repository.
//!
//! A [`Recorder`] follows one folder: events name paths, a scan compares those paths with the index, and the
//! ledger commits the difference. A [`Store`] reads what was recorded. Nothing here writes into the folder.

mod allocator;
mod error;
mod folder;
mod hidden;
mod id;
mod ledger;
mod parallel;
mod path;
mod reason;
mod recorder;
mod restore;
mod settings;
mod store;
mod summary;
mod system_git;
mod upkeep;
mod watch;
pub mod worktrees;

pub use allocator::tune_allocator;
pub use error::{Error, Result};
pub use folder::read::is_binary;
pub use folder::scan::MOST_FILES;
pub use hidden::Hidden;
pub use id::{BlobId, InvalidId, SnapshotId};
pub use ledger::{Checkpoint, Checkpointed, Clock};
pub use path::{InvalidPath, RepoPath};
pub use reason::Reason;
pub use recorder::status::{Event, State, Status};
pub use recorder::{Note, Recorder, Setup, WriteGuard};
pub use restore::{LeftAlone, RestorePlan};
pub use settings::Settings;
pub use store::Store;
pub use store::commit::{Credit, Kind, Since, Snapshot};
pub use store::diff::Change;
pub use store::refs::Tips;
pub use store::tree::{Entry, Mode, Version};
pub use upkeep::thin::{Kept, Thinned};
pub use watch::Watcher;
