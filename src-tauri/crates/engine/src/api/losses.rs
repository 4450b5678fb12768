use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Moment;

/// Looks for what was destroyed, and lists what can come back: in one repository, or in all.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct GetLosses {
    pub repo: Option<String>,
    /// Also what ordinary work replaced, such as a secret's versions before the person's own edits.
    pub earlier: Option<bool>,
}

/// Newest first.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct LossList {
    pub losses: Vec<LossInfo>,
}

/// What one command destroyed, or what was found gone at one look. It names things, and never holds their content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct LossInfo {
    pub id: String,
    pub repo: String,
    pub what: String,
    pub time: Moment,
    /// The assistant whose tool call did it, `a rescue`, or `unknown`.
    pub by: String,
    /// `SESSION/N`, or the session where it has no turns.
    pub turn: Option<String>,
    /// When its spares are deleted.
    pub expires: Moment,
}

/// Previews bringing losses back. No `ids` means all that [`GetLosses`] lists by default.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct PlanRescue {
    pub repo: String,
    pub ids: Vec<String>,
}

/// Stops telling of losses that were meant. They can still come back until they expire.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct DismissLosses {
    pub repo: String,
    pub ids: Vec<String>,
}
