use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Moment;

/// What Belay told an assistant, unasked, through a hook.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct HintInfo {
    pub kind: HintKind,
    /// As the model got it, unless it has been deleted since.
    pub text: String,
    pub time: Moment,
    /// The id of the turn that it names.
    pub about: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum HintKind {
    /// An edit repeats a change that was taken back, or that left its tests failing.
    RepeatedAttempt,
    /// A failure has been seen and mended before.
    MendedBefore,
    /// The person or another assistant changed files since the conversation's last turn.
    ChangedMeanwhile,
    /// Tests that passed earlier in the session fail now.
    PassedEarlier,
}
