pub use belay_assistants::{GuardLevel, ShellSetting};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Connect, HookReport};

/// [`Connect`], and the guard for its hooks. With no `guard`, that stays as it is.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct ConnectWithGuard {
    #[serde(flatten)]
    pub connect: Connect,
    pub guard: Option<GuardLevel>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct SetGuard {
    /// The assistant's, which is also its client's.
    pub name: String,
    pub level: GuardLevel,
}

/// A hook asks whether a tool may run, before it reports that the tool begins.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct GuardTool {
    /// The assistant in whose settings the hook is.
    pub client: String,
    /// Its moment is before a command or an edit.
    pub report: HookReport,
    /// The assistant is asking the person about it.
    pub is_question: bool,
}

/// Waits a moment for the person. A request that its hook stops asking about leaves the queue.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct AwaitGuard {
    pub confirm_token: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum GuardAnswer {
    /// The guard has nothing to say.
    Silent,
    /// Go on with [`AwaitGuard`]. `loss` says what would be lost, if anything.
    Waiting {
        confirm_token: String,
        loss: Option<String>,
    },
    Approved,
    /// `told` holds the person's reason.
    Denied {
        told: String,
    },
    Unanswered,
}
