//! Everything that the owner can ask of the engine. The window and the command line make the same calls.
//!
//! Wherever a request names a `repo`, it takes a repository's name, its path, or a path inside it.

mod actions;
mod assistants;
mod backup;
mod calls;
mod diffs;
mod guard;
mod hints;
mod losses;
mod memory;
mod moment;
mod recall;
mod repos;
mod review;
mod settings;
mod timeline;
mod typescript;
mod upkeep;
mod why;

pub use actions::*;
pub use assistants::*;
pub use backup::*;
pub use calls::*;
pub use diffs::*;
pub use guard::*;
pub use hints::*;
pub use losses::*;
pub use memory::*;
pub use moment::Moment;
pub use recall::*;
pub use repos::*;
pub use review::*;
pub use settings::*;
pub use timeline::*;
pub use typescript::typescript;
pub use upkeep::*;
pub use why::*;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Which program holds the engine. While the desktop app does, approval is a click.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Front {
    Desktop,
    Headless,
}

/// Where a call comes from. An assistant with a shell can run the command line, but cannot click in the window.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Window,
    CommandLine,
}

/// The answer of a call that has nothing to report.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, TS)]
pub struct Done {}

/// Names what has changed, so that a front can ask again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    /// A repository came or went, or its state, progress or problems changed.
    Status,
    /// A repository has new snapshots, or its sessions changed.
    Timeline {
        repo: String,
    },
    /// A new request waits for the person.
    Request {
        confirm_token: String,
    },
    /// A request changed state, or a running one has more output.
    Requests,
    /// A client or a grant changed, or a client called.
    Clients,
    Audit,
    Settings,
    /// Something was destroyed that a spare can bring back. Sent once for each loss.
    Loss {
        loss: LossInfo,
    },
    /// A repository stopped recording. Sent once for each failure.
    RecordingFailed {
        repo: String,
        problem: String,
    },
}
