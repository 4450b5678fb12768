//! `undo_session`: takes back the lines of one session or one turn, and keeps everyone else's.

mod edits;
mod latest;
mod lines;
mod merge;
mod patch;
mod redone;
mod reversal;
mod shares;

use std::collections::{HashMap, HashSet};

use belay_gate::Digest;
use belay_history::{Change, RepoPath, Store};
use edits::{Edited, Edits};
pub use latest::{last_session, last_turn};
pub use merge::apply;
pub use patch::{Part, Patch};
use reversal::Reversal;

use super::{
    action::{Effect, Planned, WriteTool},
    changes::{FileChanges, from_history},
    wording::{files, named},
    workspace::Workspace,
};
use crate::{
    Result,
    api::{FileDiff, LeftOut, Preview},
    reads::{
        Reads,
        diffs::{MOST_BYTES, change_diff, file_diff},
    },
    repos::Repo,
    requests::{Answer, OrAnswer},
    schema::tool,
    sessions::Work,
    text::one_line,
};

tool! {
    /// Take back one session's changes, or one turn's (SESSION/N), and keep later work. A conflict overwrites nothing. Two calls, with
    /// confirm_token.
    #[tool("undo_session", Rewind)]
    pub struct UndoSession {
        session as "sessionId": String,
    }
}

impl WriteTool for UndoSession {
    fn plan(self, workspace: &Workspace) -> OrAnswer<Planned> {
        super::rescue::offered_with(self.plan_for_recorded_files(workspace, None), workspace, &self.session)
    }
}

impl UndoSession {
    /// With a `part`, only that is taken back.
    pub fn plan_for_recorded_files(&self, workspace: &Workspace, part: Option<&Part>) -> OrAnswer<Planned> {
        let (reads, repo, store) = (workspace.reads, workspace.repo, workspace.recorder.store());
        let work = work_in(reads, repo, &self.session)?;
        let end = work.end().map_or(Ok(workspace.now), |(end, _)| store.follow_or_nearest(end))?;
        let mut edits = Edits::of(workspace, &work, end)?;
        edits.unknown.retain(|path| workspace.closed(path.as_bytes(), false).is_none());
        edits.redone.retain(|path| workspace.closed(path.as_bytes(), false).is_none());
        let merged = part.map_or(Ok(HashMap::new()), |part| part.narrow(workspace, &work, &mut edits))?;
        let reversal = Reversal::new(workspace, &edits.files, end, merged)?;
        let what = format!("{}{}", if part.is_some() { "a part of " } else { "" }, work.id());
        let (name, left) = (format!("{what} ('{}')", one_line(work.asked(), 80)), left_alone_told(&reversal, &edits));
        if reversal.changes.is_empty() {
            let refusal = match &conflicts(&reversal)[..] {
                [] if left.is_empty() && !edits.redone.is_empty() => format!(
                    "There is nothing to undo: what {name} changed in {} was taken back, and someone else made the same \
                     change later. Undo leaves that to them.",
                    files(&Vec::from_iter(edits.redone.iter().cloned()))
                ),
                [] if left.is_empty() => {
                    return Err(Answer::refused(format!(
                        "There is nothing to undo: {name} changed nothing that still stands."
                    )));
                }
                [] => format!("There is nothing to undo that {name} certainly changed.{left}"),
                conflicts => format!("{name} cannot be undone, because of a conflict in {}.", named(conflicts)),
            };
            let next =
                "Nothing was overwritten. what_changed with since and until set to the session shows what to edit.";
            return Err(Answer::refused(refusal).next(next));
        }

        let paths: Vec<_> = reversal.changes.iter().map(|change| change.path.clone()).collect();
        let those = |is_so: fn(&Edited) -> bool| -> Vec<String> {
            let edited = |path: &RepoPath| edits.files.get(reversal.known_as.get(path).unwrap_or(path));
            paths.iter().filter(|path| edited(path).is_some_and(is_so)).map(ToString::to_string).collect()
        };
        let (uncertain, by_command) =
            (those(|it| it.is_uncertain), those(|it| !it.is_uncertain && !it.is_reported && !it.is_swept()));
        let not_certainly = format!("Changed during the session, but not certainly by {}", work.session.client);
        let summary = [
            format!("Undo {name} in {}, which changes {}.", repo.name, files(&paths)),
            sentence("Brings back uncommitted work that it swept away", &those(Edited::is_swept)),
            sentence("Changed by its command", &by_command),
            sentence(&not_certainly, &uncertain),
            left.clone(),
        ];
        let mut warnings = Vec::new();
        let noun = if work.turn.is_some() { "turn" } else { "session" };
        if let (Some(then), Some(now)) = (store.snapshot(end)?.branch, repo.branch())
            && then != now
        {
            warnings.push(format!("The {noun} ended on the branch {then}, and the project is now on {now}."));
        }
        if work.end().is_none() {
            warnings.push(format!("The {noun} is still open, so its assistant may go on editing."));
        }
        let mut budget = MOST_BYTES;
        let diffs = reversal.changes.iter().map(|change| diff(&store, &reversal, change, &mut budget));
        let diffs = diffs.collect::<Result<Vec<_>>>()?;
        warnings.extend(super::databases::may_be_split(repo, &diffs));
        let in_conflict = reversal.conflicts.iter().map(|(path, why)| (path, format!("conflict: {why}")));
        let unknown =
            edits.unknown.iter().map(|path| (path, format!("a change during the {noun}, by whom is unknown")));
        let preview = Preview {
            summary: summary.concat(),
            files: diffs,
            left_alone: in_conflict
                .chain(unknown)
                .map(|(path, reason)| LeftOut { path: path.to_string(), reason })
                .collect(),
            warnings,
            uncertain,
            by_command,
            choosable: true,
            ..Preview::default()
        };
        let written: HashSet<_> = reversal.changes.iter().filter_map(|change| Some(change.new?.blob)).collect();
        let merged = reversal.merged.into_iter().filter(|(blob, _)| written.contains(blob));
        let action = FileChanges {
            changes: reversal.changes.iter().map(from_history).collect::<OrAnswer<_>>()?,
            contents: merged.map(|(_, bytes)| (Digest::of(&bytes), bytes)).collect(),
            paths,
            done: format!("Undid {what} in {{files}}.{left}"),
        };
        Ok(action.planned(Effect::Restore, preview, &[]))
    }
}

pub fn work_in(reads: &Reads, repo: &Repo, id: &str) -> OrAnswer<Work> {
    let work = reads.sessions.work_named(id.trim())?;
    if work.session.repo != repo.id {
        return Err(Answer::refused(format!("session {} belongs to another repository than {}", work.id(), repo.name)));
    }
    Ok(work)
}

/// A sentence that goes after another, or nothing if there are no items.
fn sentence(opening: &str, items: &[impl std::fmt::Display]) -> String {
    if items.is_empty() { String::new() } else { format!(" {opening}: {}.", named(items)) }
}

fn conflicts(reversal: &Reversal) -> Vec<String> {
    reversal.conflicts.iter().map(|(path, why)| format!("{path} ({why})")).collect()
}

fn left_alone_told(reversal: &Reversal, edits: &Edits) -> String {
    let unknown: Vec<_> = edits.unknown.iter().collect();
    sentence("Left alone, in conflict", &conflicts(reversal))
        + &sentence("Left alone, since Belay cannot tell who made them, are changes in", &unknown)
}

fn diff(store: &Store, reversal: &Reversal, change: &Change, budget: &mut u64) -> Result<FileDiff> {
    if change.new.is_none_or(|version| !reversal.merged.contains_key(&version.blob)) {
        return change_diff(store, change, budget);
    }
    let (old, new) = (reversal.content(store, change.old)?, reversal.content(store, change.new)?);
    let note = Some("Later work in this file is kept.".into());
    Ok(FileDiff { note, ..file_diff(change.path.to_string(), old.as_deref(), new.as_deref()) })
}
