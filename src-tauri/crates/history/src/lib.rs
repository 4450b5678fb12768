//! Records a folder's saves in a private git repository. Nothing here writes into the folder.
//!
//! - A [`Recorder`] follows one folder: events name paths, a scan compares those paths with the index of known files,
//!   and the ledger commits the difference. It also plans restores, and packs, thins and repairs its history.
//! - A [`Store`] reads what was recorded: each [`Snapshot`], its files, and the [`Change`]s between two.
//! - One [`Watcher`] serves all recorders with the system's file events, and with a few threads that they share.
//! - [`Hidden`] is the one definition of the paths that are closed to assistants.
//!
//! A recorder's locks are taken in this order: `upkeep` (one long job at a time), then `writer` (one snapshot at a
//! time), then any one of the brief ones: `controls`, `status`, the inbox, the store's, the watcher's and
//! the crew's. The watcher's thread takes only its routes, an inbox and the crew's, so it never waits for a recorder.

mod allocator;
mod copy;
mod crew;
mod error;
mod folder;
mod hidden;
mod id;
mod import;
mod ledger;
mod parallel;
mod path;
mod project_git;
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

pub use allocator::{give_back_memory, tune_allocator};
pub use copy::{Copied, HistoryCopy, Scrutiny};
pub use error::{Error, Result};
pub use folder::read::is_binary;
pub use folder::rules::is_dependency_folder;
pub use folder::scan::MOST_FILES;
pub use hidden::Hidden;
pub use id::{BlobId, InvalidId, SnapshotId};
pub use ledger::{Checkpoint, Checkpointed, Clock};
pub use path::{InvalidPath, RepoPath};
pub use reason::Reason;
pub use recorder::status::{Event, RecordingState, Status};
pub use recorder::{LeftOutEdition, Note, Recorder, Setup, WriteGuard};
pub use restore::{LeftAlone, RestorePlan};
pub use settings::Settings;
pub use store::Store;
pub use store::commit::{Credit, Kind, Since, Snapshot};
pub use store::diff::Change;
pub use store::guests::{GuestFile, GuestState};
pub use store::permissions::PrivateFiles;
pub use store::refs::Tips;
pub use store::tree::{Entry, Mode, Version};
pub use upkeep::purge::EarlierName;
pub use upkeep::thin::{Kept, Thinned};
pub use watch::{InvalidWatchMode, WatchMode, Watcher};

// The name under which it was released.
pub use recorder::status::RecordingState as State;
