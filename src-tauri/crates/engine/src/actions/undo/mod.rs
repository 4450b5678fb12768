//! `undo_session`: a three-way revert of one session, which keeps later work.

mod edits;
mod merge;
mod reversal;

use belay_gate::Digest;
use belay_history::{Change, Store};
use reversal::Reversal;

use super::{
    action::{Effect, Planned, WriteTool},
    changes::{FileChanges, from_history, unlisted},
    wording::{files, named},
    workspace::Workspace,
};
use crate::{
    Result,
    api::{FileDiff, LeftOut, Preview},
    reads::{
        Edge,
        diffs::{MOST_BYTES, MOST_FILES, change_diff, file_diff},
    },
    requests::{Answer, OrAnswer},
    schema::tool,
    text::one_line,
};

tool! {
    /// Take back one session's changes and keep later work. A conflict overwrites nothing. Two calls, with
    /// confirm_token.
    #[tool("undo_session", Rewind)]
    pub struct UndoSession {
        session as "sessionId": String,
    }
}

impl WriteTool for UndoSession {
    fn plan(self, workspace: &Workspace) -> OrAnswer<Planned> {
        let Self { session } = self;
        let (reads, repo, store) = (workspace.reads, workspace.repo, workspace.recorder.store());
        let session = reads.sessions.named(&session)?;
        let end = reads.resolve(repo, &session.id, Edge::End)?.snapshot;
        let end = if session.ended.is_some() { end } else { workspace.now };
        let reversal = Reversal::new(workspace, &edits::of_session(&reads.sessions, &store, &session, end)?, end)?;
        let name = format!("{} ('{}')", session.id, one_line(&session.goal, 80));
        let conflicts: Vec<_> = reversal.conflicts.iter().map(|(path, why)| format!("{path} ({why})")).collect();
        if reversal.changes.is_empty() {
            return Err(match conflicts.is_empty() {
                true => Answer::refused(format!("There is nothing to undo: {name} changed nothing that still stands.")),
                false => Answer::refused(format!(
                    "{name} cannot be undone, because of a conflict in {}.",
                    named(&conflicts)
                ))
                .next(
                    "Nothing was overwritten. what_changed with since and until set to the session shows what to edit.",
                ),
            });
        }

        let paths: Vec<_> = reversal.changes.iter().map(|change| change.path.clone()).collect();
        let uncertain: Vec<_> = paths.iter().filter(|path| reversal.uncertain.contains(*path)).collect();
        let mut summary = format!("Undo {name} in {}, which changes {}.", repo.name, files(&paths));
        if !uncertain.is_empty() {
            summary += &format!(
                " Changed during the session, but not certainly by {}: {}.",
                session.client,
                named(&uncertain)
            );
        }
        let left = if conflicts.is_empty() {
            String::new()
        } else {
            format!(" Left alone, in conflict: {}.", named(&conflicts))
        };
        let mut warnings = unlisted(paths.len());
        if let (Some(then), Some(now)) = (store.snapshot(end)?.branch, store.snapshot(workspace.now)?.branch)
            && then != now
        {
            warnings.push(format!("The session ended on the branch {then}, and the project is now on {now}."));
        }
        if session.ended.is_none() {
            warnings.push("The session is still open, so its assistant may go on editing.".into());
        }
        let mut budget = MOST_BYTES;
        let diffs = reversal.changes.iter().take(MOST_FILES).map(|change| diff(&store, &reversal, change, &mut budget));
        let left_alone = reversal
            .conflicts
            .iter()
            .map(|(path, why)| LeftOut { path: path.to_string(), reason: format!("conflict: {why}") });
        let preview = Preview {
            summary: summary + &left,
            files: diffs.collect::<Result<_>>()?,
            warnings,
            left_alone: left_alone.collect(),
            uncertain: uncertain.iter().map(ToString::to_string).collect(),
            choosable: true,
            ..Preview::default()
        };
        let action = FileChanges {
            changes: reversal.changes.iter().map(from_history).collect::<OrAnswer<_>>()?,
            contents: reversal.merged.into_values().map(|bytes| (Digest::of(&bytes), bytes)).collect(),
            paths,
            done: format!("Undid {} in {{files}}.{left}", session.id),
        };
        Ok(action.planned(Effect::Restore, preview, &[]))
    }
}

fn diff(store: &Store, reversal: &Reversal, change: &Change, budget: &mut u64) -> Result<FileDiff> {
    if change.new.is_none_or(|version| !reversal.merged.contains_key(&version.blob)) {
        return change_diff(store, change, budget);
    }
    let (old, new) = (reversal.content(store, change.old)?, reversal.content(store, change.new)?);
    let note = Some("Later work in this file is kept.".into());
    Ok(FileDiff { note, ..file_diff(change.path.to_string(), old.as_deref(), new.as_deref()) })
}
