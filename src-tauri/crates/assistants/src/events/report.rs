//! What `belay hook` sends to the engine, and gets back.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ShellSetting;

/// What an assistant's hook reported, in terms common to all assistants.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct HookEvent {
    /// The name of the one that really sent it, whoever's hook it ran.
    pub assistant: String,
    pub conversation: String,
    /// Absolute. Each that lies in a watched repository gets the event.
    pub folders: Vec<PathBuf>,
    pub moment: HookMoment,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum HookMoment {
    Start,
    Prompt {
        prompt: String,
    },
    /// The assistant's own program has woken it, as at the end of a background task, and its last turn goes on.
    Woken,
    BeforeCommand {
        command: String,
    },
    /// `failed` without an `exit_code` is a failure whose code was not given.
    AfterCommand {
        command: String,
        exit_code: Option<i64>,
        failed: bool,
        output: String,
    },
    /// Absolute paths. Some assistants send nothing after an edit that failed or was refused.
    BeforeEdit {
        paths: Vec<PathBuf>,
    },
    /// Absolute paths; none if the edit failed or was refused.
    AfterEdit {
        paths: Vec<PathBuf>,
    },
    /// A tool call of which there is nothing to record has ended. The answer can bring hints that had to wait.
    AfterOtherTool,
    EndOfTurn {
        closing_words: Option<String>,
    },
    End,
}

/// The longest that a hook holds up its assistant. After that the assistant goes on, answered or not.
pub const HOOK_PATIENCE: Duration = Duration::from_secs(3);

/// An event, with what the assistant said of the tool call that it is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct HookReport {
    #[serde(flatten)]
    pub event: HookEvent,
    /// The assistant's id for the tool call, the same before and after it. Not every assistant gives one.
    #[serde(default)]
    pub step: Option<String>,
    /// The assistant's id for the prompt that it is answering. Few give one, and a subagent's is left out.
    #[serde(default)]
    pub prompt_id: Option<String>,
    /// What an edit tool replaced and wrote, in order. Empty where the assistant does not say, or says too much.
    #[serde(default)]
    pub edits: Vec<ReportedEdit>,
    /// When the hook began, in milliseconds since 1970. By it the engine tells that it has come to the event late.
    #[serde(default)]
    pub sent: Option<i64>,
    /// Before a command.
    #[serde(default)]
    pub shell: Option<ShellSetting>,
    /// The assistant does not pass this hook's answer on to its model, so a hint must wait for a later one.
    #[serde(default)]
    pub is_answer_dropped: bool,
}

impl From<HookEvent> for HookReport {
    fn from(event: HookEvent) -> Self {
        Self {
            event,
            step: None,
            prompt_id: None,
            edits: Vec::new(),
            sent: None,
            shell: None,
            is_answer_dropped: false,
        }
    }
}

/// As the model asked for it. A tool may match loosely, or replace the text more than once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ReportedEdit {
    /// Absolute.
    pub path: PathBuf,
    /// `None` when the whole file is written, and empty when lines are only added.
    pub old_text: Option<String>,
    pub new_text: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct HookAnswer {
    /// For the model: at the start of a conversation, or after a tool call that destroyed something.
    pub briefing: Option<String>,
}
