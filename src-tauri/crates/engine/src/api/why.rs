use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{CommandRun, Moment};

/// Who wrote some lines of a file, and what for.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct GetWhy {
    pub repo: String,
    pub path: String,
    /// From 1.
    pub line: u32,
    /// Inclusive. At most 200 lines are asked about at once.
    pub end_line: Option<u32>,
    /// The version whose lines are meant; by default `now`.
    pub at: Option<String>,
    /// What the line reads, where its number may be off, as in a diff that leaves out others' changes. The nearest line
    /// with this text is meant.
    pub text: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Why {
    /// The lines in order, in runs that have one origin.
    pub parts: Vec<WhyPart>,
    /// Why the answer may be incomplete.
    pub notes: Vec<String>,
    /// All of it in words, as the tool `why` gives it.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct WhyPart {
    /// The number of the first of `lines`.
    pub line: u32,
    pub lines: Vec<String>,
    pub writer: Writer,
    /// The writer in words, as in "by session-3fa9c01b7e/4 of codex".
    pub by: String,
    /// When they were written or committed; if that is not known, when Belay first saw them.
    pub time: Moment,
    /// The snapshot in which they first stood; none for a commit.
    pub snapshot: Option<String>,
    /// The file that they were written in, if that was another.
    pub first_path: Option<String>,
    /// The turn that wrote them, or for an `unknown` writer each that may have.
    pub turns: Vec<WhyTurn>,
    pub commit: Option<WhyCommit>,
    /// The first of the lines that they replaced.
    pub before: Vec<String>,
    /// How many more they replaced.
    pub more_before: u32,
    /// What has been done to them since, short of rewriting them, oldest first.
    pub later: Vec<LaterChange>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Writer {
    Assistant,
    Person,
    /// They were not written while Belay recorded the file, and this commit of the project's brought them.
    Commit,
    Unknown,
}

/// A turn, or a session that has no turns.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct WhyTurn {
    /// `SESSION/N`, or the session's id.
    pub id: String,
    pub client: String,
    pub prompt: String,
    pub closing_words: Option<String>,
    /// The run that says how its tests and builds stood. It says nothing of lines that were written after it.
    pub result: Option<CommandRun>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct WhyCommit {
    pub id: String,
    pub author: String,
    pub subject: String,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct LaterChange {
    /// As in "reformatted", "put back" or "moved from src/a.ts".
    pub what: String,
    pub by: String,
    pub time: Moment,
}
