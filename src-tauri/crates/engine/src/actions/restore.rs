//! `restore`. History makes the plan, which replaces only what it holds.

use std::collections::HashMap;

use belay_history::RestorePlan;
use serde::Deserialize;

use super::{
    Answer,
    action::{Effect, Planned, Site, Step},
    changes::{FileChanges, from_history, unlisted},
    wording::{files, named},
};
use crate::{
    api::{LeftOut, Moment, Preview},
    diffs::{MOST_BYTES, MOST_FILES, change_diff},
    reads::{self, Edge},
    text::counted,
};

#[derive(Deserialize)]
pub struct Restore {
    at: String,
    #[serde(default)]
    paths: Vec<String>,
}

pub fn plan(site: &Site, Restore { at, paths }: Restore) -> Step<Planned> {
    let (engine, repo) = (site.engine, site.repo);
    let paths = site.selection(&paths)?;
    let target = reads::resolve(engine, repo, &at, Edge::End)?.snapshot;
    let RestorePlan { target, mut changes, left_alone, branch_warning, .. } =
        site.recorder.plan_restore(target, &paths)?;
    let mut left_alone: Vec<_> =
        left_alone.iter().map(|(path, why)| LeftOut { path: path.to_string(), reason: why.to_string() }).collect();
    changes.retain(|change| {
        let closed = site.closed(change.path.as_bytes(), false);
        closed.map(|reason| left_alone.push(LeftOut { path: change.path.to_string(), reason })).is_none()
    });
    let snapshot =
        format!("snapshot {} of {}", target.id.short(), Moment::from(target.time).local(&engine.options.zone));
    // The owner's preview may be empty: it still shows what is left alone.
    if changes.is_empty() && site.client.is_some() {
        let open = left_alone.iter().filter(|it| site.closed(it.path.as_bytes(), false).is_none());
        let open: Vec<_> = open.map(|it| format!("{} ({})", it.path, it.reason)).collect();
        let but = if open.is_empty() {
            String::new()
        } else {
            format!(", but for these, which are left alone: {}", named(&open))
        };
        return Err(Answer::refused(format!("There is nothing to restore: the files are as in {snapshot}{but}."))
            .next("what_changed shows when the files were different."));
    }

    let (store, mut budget) = (site.recorder.store(), MOST_BYTES);
    let diffs = changes.iter().take(MOST_FILES).map(|change| change_diff(&store, change, &mut budget));
    let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
    let deleting = match changes.iter().filter(|change| change.new.is_none()).count() {
        0 => String::new(),
        count => format!(", which deletes {}", counted(count, "file")),
    };
    let preview = Preview {
        summary: format!("Restore {} in {} to {snapshot}{deleting}.", files(&paths), repo.name),
        files: diffs.collect::<Result<_, _>>()?,
        warnings: branch_warning.into_iter().chain(unlisted(changes.len())).collect(),
        left_alone,
        choosable: true,
        ..Preview::default()
    };
    let action = FileChanges {
        changes: changes.iter().map(from_history).collect::<Step<_>>()?,
        contents: HashMap::new(),
        paths,
        done: format!("Restored {{files}} to {snapshot}."),
    };
    Ok(action.planned(Effect::Restore, preview, &[]))
}
