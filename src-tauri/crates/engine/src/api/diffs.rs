use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Compares two snapshots, each in any form of `at`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct GetDiff {
    pub repo: String,
    /// By default the snapshot before `to`, along first parents.
    pub from: Option<String>,
    /// By default `now`.
    pub to: Option<String>,
    /// A file or a folder, under its earlier names too. Naming one file gives its hunks whatever their size.
    pub path: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Diff {
    pub from: Option<String>,
    pub to: String,
    pub files: Vec<FileDiff>,
    /// How many more files changed than are listed.
    pub more_files: u64,
    /// Every file that `to` no longer has, listed in `files` or not.
    #[serde(default)]
    pub deleted: Vec<String>,
    /// Likewise every file that had content, and has none in `to`.
    #[serde(default)]
    pub emptied: Vec<String>,
    /// Why `now` may be behind the folder, if that is what `to` named.
    #[serde(default)]
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct FileDiff {
    pub path: String,
    /// Where a renamed file was.
    pub old_path: Option<String>,
    pub change: FileChange,
    pub body: DiffBody,
    pub added: u64,
    pub removed: u64,
    pub hunks: Vec<Hunk>,
    /// What the lines do not show, such as a changed mode, or that history does not hold the old content.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FileChange {
    Added,
    Modified,
    Deleted,
    Renamed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DiffBody {
    Text,
    /// [`GetFile`] gives its bytes.
    Binary,
    /// Not compared, to keep the answer small. Ask again with this file as `path`.
    Deferred,
    /// It comes from a spare, whose content is never shown.
    Spare,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Hunk {
    /// Counted from 1.
    pub old_start: u64,
    pub new_start: u64,
    /// Each starts with a space, `-` or `+`, and has no line feed; a carriage return stays.
    /// A line that starts with `\` says that the one before it ends the file without a line feed.
    pub lines: Vec<String>,
}

impl Hunk {
    /// As in `@@ -3,7 +3,8 @@`.
    pub fn header(&self) -> String {
        let range = |start: u64, sign: char| match self.lines.iter().filter(|it| it.starts_with([' ', sign])).count() {
            0 => format!("{sign}{},0", start.saturating_sub(1)),
            lines => format!("{sign}{start},{lines}"),
        };
        format!("@@ {} {} @@", range(self.old_start, '-'), range(self.new_start, '+'))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
pub struct GetFile {
    pub repo: String,
    pub at: String,
    pub path: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct FileContent {
    pub base64: String,
}
