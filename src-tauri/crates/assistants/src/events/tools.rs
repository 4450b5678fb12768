//! What an assistant's own tools did: an edit's files and text, and how a command ended.

use std::path::PathBuf;

use serde_json::Value;

use super::{ReportedEdit, Unreadable, text};

/// How far a tool call has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Before,
    Done,
    /// Or was refused.
    Failed,
}

/// Paths are as the assistant gave them, perhaps relative.
#[derive(Debug, Default)]
pub(crate) struct Edit {
    pub paths: Vec<PathBuf>,
    pub texts: Vec<ReportedEdit>,
}

impl Edit {
    /// A change to the file that `arguments` name under `key`, of which no more is known yet.
    pub fn of(arguments: &Value, key: &'static str) -> Result<Self, Unreadable> {
        Ok(Self { paths: vec![text(arguments, key)?.into()], texts: Vec::new() })
    }

    pub fn writing(self, content: &Value) -> Self {
        self.with(None, content)
    }

    /// Every assistant's tool takes an empty old text to mean a new file.
    pub fn replacing(self, old: &Value, new: &Value) -> Self {
        match old.as_str() {
            Some(old) => self.with(Some(old).filter(|old| !old.is_empty()), new),
            None => self,
        }
    }

    /// For each member of a list, under the same two keys.
    pub fn replacing_each(self, list: &Value, old: &str, new: &str) -> Self {
        list.as_array().into_iter().flatten().fold(self, |edit, one| edit.replacing(&one[old], &one[new]))
    }

    pub fn inserting(self, lines: &Value) -> Self {
        self.with(Some(""), lines)
    }

    fn with(mut self, old: Option<&str>, new: &Value) -> Self {
        if let Some((path, new)) = self.paths.last().zip(new.as_str()) {
            self.texts.push(ReportedEdit {
                path: path.clone(),
                old_text: old.map(str::to_owned),
                new_text: new.into(),
            });
        }
        self
    }

    pub fn and(mut self, other: Self) -> Self {
        self.paths.extend(other.paths);
        self.texts.extend(other.texts);
        self
    }

    /// A patch in the format of OpenAI's models, which starts with `*** Begin Patch`. Each run of `-` and `+` lines is one text.
    pub fn of_patch(patch: &str) -> Self {
        const OTHER_HEADINGS: [&str; 3] = ["*** Update File: ", "*** Delete File: ", "*** Move to: "];
        let mut edit = Self::default();
        let mut is_in_run = false;
        for line in patch.lines() {
            let added = line.strip_prefix("*** Add File: ");
            if let Some(path) = added.or_else(|| OTHER_HEADINGS.iter().find_map(|heading| line.strip_prefix(heading))) {
                edit.paths.push(path.trim().into());
            }
            let is_change = line.starts_with(['-', '+']);
            if let Some(path) = edit.paths.last().filter(|_| added.is_some() || (is_change && !is_in_run)) {
                let old_text = added.is_none().then(String::new);
                edit.texts.push(ReportedEdit { path: path.clone(), old_text, new_text: String::new() });
            }
            is_in_run = is_change || added.is_some();
            if let Some(run) = edit.texts.last_mut().filter(|_| is_change) {
                let side = if line.starts_with('+') { Some(&mut run.new_text) } else { run.old_text.as_mut() };
                side.into_iter().for_each(|side| side.extend([&line[1..], "\n"]));
            }
        }
        edit
    }
}

/// How a shell command ended. Where the assistant does not tell, the result is unknown, not passed.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub exit_code: Option<i64>,
    pub failed: bool,
    pub output: String,
}

impl Outcome {
    pub fn ended(exit_code: Option<i64>, output: impl Into<String>) -> Self {
        Self { exit_code, failed: exit_code.is_some_and(|code| code != 0), output: output.into() }
    }

    /// It failed, whether or not its code is known.
    pub fn failed(exit_code: Option<i64>, output: impl Into<String>) -> Self {
        Self { exit_code, failed: true, output: output.into() }
    }

    /// From a result that is the output itself, or an object that holds it.
    pub fn with_streams(exit_code: Option<i64>, result: &Value) -> Self {
        let parts = [result, &result["output"], &result["stdout"], &result["stderr"]];
        let parts: Vec<_> = parts.into_iter().filter_map(Value::as_str).filter(|part| !part.is_empty()).collect();
        Self::ended(exit_code, parts.join("\n"))
    }
}
