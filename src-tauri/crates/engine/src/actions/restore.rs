//! `restore`. History makes the plan, which replaces only what it holds unless the disk is full.

use std::collections::HashMap;

use belay_gate::SafePath;
use belay_history::{BlobId, Change, Hidden, RecordingState, RestorePlan, Snapshot, SnapshotId, Store};

use super::{
    Actions,
    action::{Effect, Planned, WriteTool},
    changes::{FileChanges, from_history},
    databases,
    wording::{files, named},
    workspace::Workspace,
};
use crate::{
    api::{LeftOut, Moment, Preview},
    losses::described,
    reads::{
        Edge,
        diffs::{MOST_BYTES, change_diff},
    },
    repos::Repo,
    requests::{Answer, OrAnswer},
    schema::tool,
    text::{counted, without_error_codes},
};

tool! {
    /// Put files back as they were at a snapshot or time. Touches working files only, and can be undone. Two calls,
    /// with confirm_token.
    #[tool("restore", Rewind)]
    pub struct Restore {
        /// Snapshot id, git revision, session id or time
        at: String,
        /// Files or folders; default everything
        paths: Option<Vec<String>>,
    }
}

impl WriteTool for Restore {
    fn plan(self, workspace: &Workspace) -> OrAnswer<Planned> {
        let Self { at, paths } = self;
        let (reads, repo) = (workspace.reads, workspace.repo);
        let paths = workspace.selection(&paths.unwrap_or_default())?;
        let target = reads.resolve(repo, &at, Edge::End)?.snapshot;
        let mut plan = workspace.recorder.plan_restore(target, &paths)?;
        let mut closed = Vec::new();
        for change in std::mem::take(&mut plan.changes) {
            match workspace.closed(change.path.as_bytes(), false) {
                Some(reason) => closed.push(LeftOut { path: change.path.to_string(), reason }),
                None => plan.changes.push(change),
            }
        }
        let snapshot = name_of(&plan.target, workspace.actions, repo);
        let mut planned = previewed(workspace.actions, repo, plan, workspace.client.map(|_| &workspace.hidden))?;
        let Preview { files, left_alone, warnings, .. } = &mut planned.preview;
        let note = reads.note_on_point(repo, &at)?;
        warnings.extend(note.clone());
        left_alone.extend(closed);
        // The owner's preview may be empty: it still shows what is left alone.
        if files.is_empty() && workspace.client.is_some() {
            let open = left_alone.iter().filter(|it| workspace.closed(it.path.as_bytes(), false).is_none());
            let open: Vec<_> = open.map(|it| format!("{} ({})", it.path, it.reason)).collect();
            let but = if open.is_empty() {
                String::new()
            } else {
                format!(", but for these, which are left alone: {}", named(&open))
            };
            return Err(Answer::refused(format!("There is nothing to restore: the files are as in {snapshot}{but}."))
                .next(note.as_deref().unwrap_or("what_changed shows when the files were different.")));
        }
        Ok(planned)
    }
}

fn name_of(snapshot: &Snapshot, actions: &Actions, repo: &Repo) -> String {
    let is_commit = repo.store().is_ok_and(|store| store.is_guest(snapshot.id));
    let what = if is_commit { "the project's commit" } else { "snapshot" };
    format!("{what} {} of {}", snapshot.id.short(), actions.reads.clock.local(snapshot.taken_at()))
}

/// History's plan, with its preview. `hidden` is what the asker may not be told of.
pub(super) fn previewed(
    actions: &Actions,
    repo: &Repo,
    plan: RestorePlan,
    hidden: Option<&Hidden>,
) -> OrAnswer<Planned> {
    let RestorePlan { target, now, changes, left_alone, branch_warning } = plan;
    let (store, mut budget, snapshot) = (repo.store()?, MOST_BYTES, name_of(&target, actions, repo));
    let diffs = changes.iter().map(|change| change_diff(&store, change, &mut budget)).collect::<Result<Vec<_>, _>>()?;
    let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
    let deleting = match changes.iter().filter(|change| change.new.is_none()).count() {
        0 => String::new(),
        count => format!(", which deletes {}", counted(count, "file")),
    };
    let lost = actions.losses.matching(repo, |loss| !loss.is_quiet && Moment(loss.time) >= target.taken_at().into());
    let lost = lost.ok().filter(|lost| !lost.is_empty()).map(|lost| {
        let what = described(lost.iter().flat_map(|loss| &loss.items), hidden);
        format!("Destroyed since then, and not in history: {what}. A rescue brings that back.")
    });
    let left_alone = left_alone.iter().map(|(path, why)| LeftOut { path: path.to_string(), reason: why.to_string() });
    let status = repo.recorder()?.status();
    let failing = status.problem.filter(|_| status.state == RecordingState::Failing).map(|problem| {
        format!(
            "Recording is failing: {}. Files that were made since then stay as they are.",
            without_error_codes(&problem)
        )
    });
    let warnings = branch_warning.into_iter().chain(lost).chain(failing).chain(databases::may_be_open(repo, &diffs));
    let preview = Preview {
        summary: format!("Restore {} in {} to {snapshot}{deleting}.", files(&paths), repo.name),
        warnings: warnings.collect(),
        files: diffs,
        left_alone: left_alone.collect(),
        choosable: true,
        ..Preview::default()
    };
    let action = FileChanges {
        changes: changes.iter().map(from_history).collect::<OrAnswer<_>>()?,
        contents: HashMap::new(),
        paths,
        done: format!("Restored {{files}} to {snapshot}."),
    };
    Ok(action.planned(Effect::Restore, preview, &not_stored(&store, now, &changes)?))
}

/// The files whose present content `changes` would destroy, because there was no room to store it.
fn not_stored(store: &Store, now: SnapshotId, changes: &[Change]) -> OrAnswer<Vec<SafePath>> {
    if !store.is_guest(now) {
        return Ok(Vec::new());
    }
    let stored = store.versions(store.resolve("now")?, changes.iter().map(|change| &change.path))?;
    let is_lost = |change: &&Change| {
        let is_held = |blob| blob == BlobId::of(b"") || stored.get(&change.path).is_some_and(|it| it.blob == blob);
        change.old.is_some_and(|old| !is_held(old.blob))
    };
    changes.iter().filter(is_lost).map(|change| Ok(SafePath::parse(change.path.as_bytes())?)).collect()
}
