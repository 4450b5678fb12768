//! `restore`. History makes the plan, which replaces only what it holds.

use std::collections::HashMap;

use belay_history::{Change, RestorePlan};

use super::{
    action::{Effect, Planned, WriteTool},
    changes::{FileChanges, from_history, unlisted},
    wording::{files, named},
    workspace::Workspace,
};
use crate::{
    api::{LeftOut, Moment, Preview},
    losses::described,
    reads::{
        Edge,
        diffs::{MOST_BYTES, MOST_FILES, change_diff},
    },
    requests::{Answer, OrAnswer},
    schema::tool,
    text::counted,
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
        let RestorePlan { target, changes, left_alone, branch_warning, .. } =
            workspace.recorder.plan_restore(target, &paths)?;
        let mut left_alone: Vec<_> =
            left_alone.iter().map(|(path, why)| LeftOut { path: path.to_string(), reason: why.to_string() }).collect();
        let why_closed = |change: &Change| workspace.closed(change.path.as_bytes(), false);
        let (changes, closed): (Vec<_>, Vec<_>) = changes.into_iter().partition(|change| why_closed(change).is_none());
        left_alone.extend(
            closed.iter().filter_map(|it| Some(LeftOut { path: it.path.to_string(), reason: why_closed(it)? })),
        );
        let snapshot = format!("snapshot {} of {}", target.id.short(), reads.clock.local(target.time));
        // The owner's preview may be empty: it still shows what is left alone.
        if changes.is_empty() && workspace.client.is_some() {
            let open = left_alone.iter().filter(|it| workspace.closed(it.path.as_bytes(), false).is_none());
            let open: Vec<_> = open.map(|it| format!("{} ({})", it.path, it.reason)).collect();
            let but = if open.is_empty() {
                String::new()
            } else {
                format!(", but for these, which are left alone: {}", named(&open))
            };
            return Err(Answer::refused(format!("There is nothing to restore: the files are as in {snapshot}{but}."))
                .next("what_changed shows when the files were different."));
        }

        let (store, mut budget) = (workspace.recorder.store(), MOST_BYTES);
        let diffs = changes.iter().take(MOST_FILES).map(|change| change_diff(&store, change, &mut budget));
        let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        let deleting = match changes.iter().filter(|change| change.new.is_none()).count() {
            0 => String::new(),
            count => format!(", which deletes {}", counted(count, "file")),
        };
        let lost =
            workspace.actions.losses.matching(repo, |loss| !loss.is_quiet && Moment(loss.time) >= target.time.into());
        let lost = lost.ok().filter(|lost| !lost.is_empty()).map(|lost| {
            let what = described(lost.iter().flat_map(|loss| &loss.items), workspace.client.map(|_| &workspace.hidden));
            format!("Destroyed since then, and not in history: {what}. `belay rescue` brings that back.")
        });
        let preview = Preview {
            summary: format!("Restore {} in {} to {snapshot}{deleting}.", files(&paths), repo.name),
            files: diffs.collect::<Result<_, _>>()?,
            warnings: branch_warning.into_iter().chain(lost).chain(unlisted(changes.len())).collect(),
            left_alone,
            choosable: true,
            ..Preview::default()
        };
        let action = FileChanges {
            changes: changes.iter().map(from_history).collect::<OrAnswer<_>>()?,
            contents: HashMap::new(),
            paths,
            done: format!("Restored {{files}} to {snapshot}."),
        };
        Ok(action.planned(Effect::Restore, preview, &[]))
    }
}
