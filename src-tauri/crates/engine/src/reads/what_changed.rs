//! `what_changed`: who changed what over an interval, and the net diff.

use std::collections::{BTreeSet, HashSet};

use belay_history::{Change, RepoPath};

use super::{
    Edge, Patches, ReadCall, ReadTool, Reading,
    project_point::Unknown,
    stints::{self, Stint},
    view::View,
};
use crate::{
    Error, Result,
    api::Moment,
    schema::tool,
    sessions::snapshots_between,
    text::{counted, first_paths},
};

/// Reading more saves than this, one by one, would take many seconds. The net diff always covers the whole interval.
const MOST_SAVES: usize = 5000;
const NARROWER: &str = "ask with `path`, or raise max_tokens.";

tool! {
    /// Who changed what over an interval, by session and author, with the net diff. Covers work that was never
    /// committed. Use it for 'what happened since yesterday' or 'what did that session do'.
    #[tool("what_changed", Read)]
    pub struct WhatChanged {
        /// Time (2 hours ago), snapshot, revision or session id; default a day ago
        since: Option<String>,
        /// Likewise; default now
        until: Option<String>,
        /// Only this file or folder
        path: Option<String>,
    }
}

impl ReadTool for WhatChanged {
    fn read(self, call: &ReadCall<'_>) -> Result<Reading> {
        let Self { since, until, path } = self;
        let view = View::new(call)?;
        let mut to = view.point(until.as_deref().unwrap_or("now"), Edge::End)?;
        let from = view.point(since.as_deref().unwrap_or("24 hours ago"), Edge::Start)?;
        if until.is_none() {
            to.time = to.time.max(call.reads.clock.now());
        }
        let clock = &call.reads.clock;
        let [start, end] = [from, to].map(|point| format!("{} ({})", clock.local(point.time), point.snapshot.short()));
        // Two commits can be compared whichever is older.
        let has_commit = from.snapshot != from.recorded || to.snapshot != to.recorded;
        // After a wrong clock, an earlier snapshot may have the later date.
        let is_in_order = view.store.snapshot(from.recorded)?.time < view.store.snapshot(to.recorded)?.time;
        if from.time > to.time && from.snapshot != to.snapshot && !has_commit && !is_in_order {
            return Err(Error::new(format!("`since` is {start}, which is later than `until`, {end}"))
                .next("Give an earlier `since`; it defaults to a day ago."));
        }
        let folder = view.path(path.as_deref(), to.snapshot)?;
        let wanted = |path: &RepoPath| view.is_open(path) && folder.as_ref().is_none_or(|it| path.starts_with(it));
        let snapshots = match snapshots_between(&view.store, from.recorded, to.recorded) {
            Err(_) if has_commit => Vec::new(),
            snapshots => snapshots?,
        };
        let unread = snapshots.len().saturating_sub(MOST_SAVES);
        let stints = stints::of(&view, &snapshots[unread..], &wanted)?;
        let touched = |by_git| -> HashSet<_> {
            stints.iter().filter(|it| it.is_gits() == by_git).flat_map(Stint::files).collect()
        };
        let (edited, by_git) = (touched(false), touched(true));

        let mut net = Vec::new();
        for change in view.store.changes_with_edited_moves(Some(from.snapshot), to.snapshot)? {
            net.extend(
                open_part(change, &view).filter(|it| wanted(&it.path) || it.old_path.as_ref().is_some_and(wanted)),
            );
        }
        let changed: HashSet<_> = net.iter().flat_map(|it| it.old_path.iter().chain([&it.path])).cloned().collect();
        let undone: BTreeSet<_> = edited
            .iter()
            .copied()
            .filter(|path| !has_commit && !changed.contains(*path) && !by_git.contains(*path))
            .collect();
        let unknown = Unknown::in_either(&view.store, Some(from.snapshot), to.snapshot)?;
        net.retain(|it| !unknown.covers(it));
        let all = net.len();
        net.retain(|it| {
            has_commit || unread > 0 || it.old_path.iter().chain([&it.path]).any(|path| edited.contains(path))
        });
        let mixed: BTreeSet<_> = net.iter().filter_map(|it| by_git.get(&it.path).copied()).collect();
        let unedited = all - net.len();

        let patches = Patches::new(&view.store, net)?;
        let scope = folder.as_ref().map_or(call.repo.name.clone(), RepoPath::to_string);
        let verdict = if all == unedited { "no net edits".into() } else { patches.totals() };
        let mut text = format!("{scope} from {start} to {end}: {verdict}\n");
        let began = view.store.snapshot(from.recorded)?;
        if began.parents.is_empty() && Moment::from(began.time) > from.time {
            text += &format!("History begins at {}.\n", clock.local(began.time));
        }
        if let Some(folder) = folder.as_ref().filter(|_| all == 0 && stints.is_empty())
            && view.store.files(to.snapshot, Some(folder))?.is_empty()
        {
            text += &format!("No file is recorded at {folder}.\n");
        }
        let lines = stints.iter().rev().map(|stint| stint.describe(call.reads)).collect::<Result<Vec<_>>>()?;
        text += &view.budget.after(&text).share(2).list(&lines, |shown| {
            format!("{} earlier are left out; set `until`, or raise max_tokens.", lines.len() - shown)
        });
        if unread > 0 {
            text += &format!("[The authors of the {unread} earliest saves are left out; set `until`.]\n");
        }
        if !undone.is_empty() {
            text += &format!("Changed, then changed back: {}\n", first_paths(&undone));
        }
        if unedited > 0 {
            let count = counted(unedited, "file");
            text += &format!(
                "Not edited, so not shown: {count} that git changed, or that began or ceased to be recorded.\n"
            );
        }
        text.extend(unknown.note(|path| view.is_open(path) && wanted(path)).map(|note| note + "\n"));
        if !mixed.is_empty() {
            text += &format!("The diff includes what git did to: {}\n", first_paths(&mixed));
        }
        text += &patches.render(view.budget.after(&text), NARROWER);
        Ok(view.answer(text, patches.whole_file_bytes))
    }
}

/// A change without the side of it that is hidden.
fn open_part(change: Change, view: &View<'_>) -> Option<Change> {
    match (change.old_path.as_ref().filter(|old| view.is_open(old)), view.is_open(&change.path)) {
        (None, true) if change.old_path.is_some() => Some(Change { old_path: None, old: None, ..change }),
        (_, true) => Some(change),
        (Some(old), false) => Some(Change { path: old.clone(), old_path: None, new: None, ..change }),
        (None, false) => None,
    }
}
