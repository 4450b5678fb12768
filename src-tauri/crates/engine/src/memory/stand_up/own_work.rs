//! What the person edited in a day, outside every assistant's steps.

use std::collections::{BTreeMap, BTreeSet};

use belay_history::{Kind, Version};

use super::{Day, is_open};
use crate::{
    Result,
    api::{Moment, WorkingDay},
    reads::Reads,
    repos::Repo,
    sessions::{Author, changes_in, snapshots_between},
    text::first_paths,
};

/// One file's day.
#[derive(Default)]
struct Story {
    first: Option<Version>,
    last: Option<Version>,
    is_edited: bool,
    /// Someone else changed it too, so equal ends do not show that the person's edits are gone.
    is_shared: bool,
}

/// `imported` are files that assistants without hooks are known to have edited.
pub fn add(reads: &Reads, repo: &Repo, day: Day, imported: &BTreeSet<String>, account: &mut WorkingDay) -> Result<()> {
    let (index, store) = (reads.indexes.of(repo), repo.store()?);
    let Some(end) = index.place_at(Moment(day.end.0 - 1))? else { return Ok(()) };
    let start = index.place_at(Moment(day.start.0 - 1))?.map_or_else(|| index.place(1), Ok)?;
    let snapshots = snapshots_between(&store, start.id, end.id)?;
    let (authors, mut stories) = (reads.sessions.authors(repo, &snapshots)?, BTreeMap::<String, Story>::new());
    for snapshot in &snapshots {
        let authors = authors.of(snapshot);
        for change in changes_in(&store, snapshot)? {
            let new = || Story { first: change.old, ..Story::default() };
            let story = stories.entry(change.path.to_string()).or_insert_with(new);
            story.last = change.new;
            for share in authors.shares(&change.path) {
                // A restore or an undo is the person's doing, and no edit.
                let is_own = share.author == Author::Person;
                story.is_edited |= is_own && snapshot.kind != Kind::Restore;
                story.is_shared |= !is_own;
            }
        }
    }
    stories.retain(|path, story| story.is_edited && !imported.contains(path) && is_open(reads, path));
    let (mut edited, mut undone) = (BTreeSet::new(), BTreeSet::new());
    for (path, story) in stories {
        match (story.first == story.last, story.first, story.is_shared) {
            // A scratch file that came and went, or an assistant's change that the person took out by hand.
            (true, None, _) | (true, _, true) => {}
            (true, Some(_), false) => drop(undone.insert(path)),
            (false, ..) => drop(edited.insert(path)),
        }
    }
    let told =
        |files: &BTreeSet<String>| (!files.is_empty()).then(|| format!("My own edits to {}", first_paths(files)));
    account.done.extend(told(&edited));
    account.taken_back.extend(told(&undone));
    Ok(())
}
