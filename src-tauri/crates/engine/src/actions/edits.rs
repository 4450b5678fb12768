//! `write_file` and `edit_files`.

use std::collections::HashMap;

use belay_gate::{Change, Digest, GrantCover, Kind, Last, SafePath, Text, Version, is_guarded};

use super::{
    action::{Effect, Planned, WriteTool},
    changes::{FileChanges, NOT_HELD, not_held, repo_path},
    wording::files,
    workspace::Workspace,
};
use crate::{
    api::Preview,
    reads::{diffs::file_diff, encodings::joined},
    requests::{Answer, AnswerStatus, OrAnswer},
    schema::{list_item, tool},
};

/// Old and new content stay in memory while a request waits, and a client may have twenty waiting.
const LARGEST_FILE: u64 = 16 << 20;
const LARGEST_REQUEST: usize = 32 << 20;
/// Each edit searches a whole file, and nobody reads a longer preview.
const MOST_EDITS: usize = 1000;
/// A shorter `base` could match another version by chance.
const SHORTEST_BASE: usize = 7;

tool! {
    /// Create or replace a whole file. Two calls: the first previews and gives a confirm_token; the second, with the
    /// token, acts once approved.
    #[tool("write_file", Write)]
    pub struct WriteFile {
        path: String,
        content: String,
        /// The hash from read_file; stale if the file has changed since
        base: Option<String>,
    }
}

tool! {
    /// Replace text in one or more files, all or nothing. Keeps line ends and encoding. Two calls, with confirm_token.
    #[tool("edit_files", Write)]
    pub struct EditFiles {
        edits: Vec<Edit>,
    }
}

list_item! {
    pub struct Edit {
        path: String,
        /// Literal; must occur once unless replace_all
        old_text: String,
        new_text: String,
        replace_all: Option<bool>,
    }
}

struct Rewrite {
    path: SafePath,
    old: Option<(Version, Vec<u8>)>,
    new: Vec<u8>,
}

impl WriteTool for WriteFile {
    fn plan(self, workspace: &Workspace) -> OrAnswer<Planned> {
        let Self { path: asked, content, base } = self;
        if asked.ends_with(std::path::is_separator) {
            return Err(Answer::refused(format!("{asked} names a folder, not a file")));
        } else if content.len() as u64 > LARGEST_FILE {
            return Err(Answer::refused(format!("the content is larger than {LARGEST_FILE} bytes")));
        }
        let path = workspace.resolve(&asked, Last::Follow)?;
        let old = workspace.sandbox.read(&path, LARGEST_FILE)?;
        let base = base.map(|base| base.trim().to_ascii_lowercase()).filter(|base| !base.is_empty());
        if let Some(base) = &base {
            if base.len() < SHORTEST_BASE || !base.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                return Err(Answer::refused("`base` is not a hash that read_file gave"));
            } else if !old.as_ref().is_some_and(|(version, _)| version.digest.to_string().starts_with(base)) {
                return Err(Answer::new(
                    AnswerStatus::Stale,
                    format!("{path} is no longer the version that `base` names."),
                ));
            }
        }
        let mut warnings = Vec::new();
        let new = match old.as_ref().map(|(_, bytes)| Text::decode(bytes)) {
            Some(Ok(mut text)) => {
                if !text.is_unicode() {
                    warnings.push(format!(
                        "{path} is not UTF-8 now, and would become UTF-8: each of its letters outside ASCII would be \
                         replaced. edit_files keeps them."
                    ));
                }
                text.rewrite(&content);
                text.encode()
            }
            _ => content.into_bytes(),
        };
        let (verb, done) = if old.is_some() { ("Overwrite", "Wrote") } else { ("Create", "Created") };
        let saw_it = old.is_none() || base.is_some();
        let mut planned = plan(workspace, vec![Rewrite { path, old, new }], verb, done)?;
        planned.grantable = planned.grantable.filter(|_| saw_it && warnings.is_empty());
        planned.preview.warnings.extend(warnings);
        Ok(planned)
    }
}

impl WriteTool for EditFiles {
    /// Edits of one file apply in order, each to the result of the one before.
    fn plan(self, workspace: &Workspace) -> OrAnswer<Planned> {
        let Self { edits } = self;
        if edits.len() > MOST_EDITS {
            return Err(Answer::refused(format!(
                "one call takes at most {MOST_EDITS} edits, and this has {}",
                edits.len()
            ))
            .next("Split them over several calls, or use replace_all."));
        }
        let mut rewrites: Vec<Rewrite> = Vec::new();
        for (number, edit) in (1..).zip(&edits) {
            let path = workspace.resolve(&edit.path, Last::Follow)?;
            let index = rewrites.iter().position(|rewrite| rewrite.path == path).unwrap_or(rewrites.len());
            if index == rewrites.len() {
                let missing = || Answer::refused(format!("{path} does not exist")).next("Create it with write_file.");
                let (version, bytes) = workspace.sandbox.read(&path, LARGEST_FILE)?.ok_or_else(missing)?;
                rewrites.push(Rewrite { path: path.clone(), new: bytes.clone(), old: Some((version, bytes)) });
            }
            let refuse = |error| {
                Answer::refused(format!("Edit {number} of {}, in {path}: {error}", edits.len()))
                    .next("No edit was made. Correct this one, and send them all again.")
            };
            let mut text = Text::decode(&rewrites[index].new).map_err(refuse)?;
            text.replace(&edit.old_text, &edit.new_text, edit.replace_all == Some(true)).map_err(refuse)?;
            rewrites[index].new = text.encode();
            if rewrites.iter().map(|rewrite| rewrite.new.len()).sum::<usize>() > LARGEST_REQUEST {
                return Err(Answer::refused(format!(
                    "the edited files are larger than {LARGEST_REQUEST} bytes together"
                )));
            }
        }
        if rewrites.is_empty() {
            return Err(Answer::refused("`edits` is empty"));
        }
        plan(workspace, rewrites, "Edit", "Edited")
    }
}

fn plan(workspace: &Workspace, rewrites: Vec<Rewrite>, verb: &str, done: &str) -> OrAnswer<Planned> {
    let hooks = super::commit::hooks_folder(workspace);
    let mut action = FileChanges {
        changes: Vec::new(),
        contents: HashMap::new(),
        paths: Vec::new(),
        done: format!("{done} {{files}} in {}.", workspace.repo.name),
    };
    let (mut preview, mut lost, mut touches_settings) = (Preview::default(), Vec::new(), false);
    for Rewrite { path, old, new } in rewrites {
        let before = old.as_ref().map(|(version, _)| *version);
        let mut diff = file_diff(path.to_string(), old.as_ref().map(|(_, bytes)| &bytes[..]), Some(&new));
        if let Some(before) = before
            && !not_held(workspace, &path, &[(path.clone(), before)])?.is_empty()
        {
            diff.note = joined(Some(NOT_HELD), diff.note);
            lost.push(path.clone());
        }
        if is_guarded(&path) || hooks.as_ref().is_some_and(|hooks| is_hook(&path, hooks)) {
            touches_settings = true;
            preview.warnings.push(format!("{path} holds settings, hooks or instructions for git or an assistant."));
        }
        let after = Version { kind: before.map_or(Kind::File, |before| before.kind), digest: Digest::of(&new) };
        preview.files.push(diff);
        action.contents.insert(after.digest, new);
        action.paths.push(repo_path(&path)?);
        action.changes.push(Change::Set { path, before, after: Some(after) });
    }
    let (added, removed) = preview.files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
    preview.summary =
        format!("{verb} {} in {} (+{added} -{removed} lines).", files(&action.paths), workspace.repo.name);
    let grantable = (lost.is_empty() && !touches_settings).then_some(GrantCover::Edits);
    Ok(Planned { grantable, ..action.planned(Effect::Edit, preview, &lost) })
}

/// The folder may not exist yet, and so may not be spelled as `path` is.
fn is_hook(path: &SafePath, hooks: &SafePath) -> bool {
    let folded = |path: &SafePath| SafePath::parse(path.as_bytes().to_ascii_lowercase()).unwrap_or_default();
    if hooks.is_root() { path.parent().is_root() } else { folded(path).starts_with(&folded(hooks)) }
}
