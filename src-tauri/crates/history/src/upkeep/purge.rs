use std::collections::{BTreeSet, HashMap};

use crate::store::batch::Batch;
use crate::store::commit::escape;
use crate::store::lists::{PURGED, PURGED_NAMES};
use crate::{Error, Kind, Recorder, RepoPath, Result, Snapshot, SnapshotId, Store};

/// What a file was called from the snapshot `first` to the snapshot `last`.
#[derive(Clone, Debug)]
pub struct EarlierName {
    pub path: RepoPath,
    pub first: SnapshotId,
    pub last: SnapshotId,
}

impl Recorder {
    /// Removes a file or a folder from every snapshot and from the disk, and stops recording it. Gives the number of
    /// snapshots that held it. The same content under another path stays.
    pub fn purge(&self, path: &RepoPath) -> Result<u64> {
        self.purge_with(path, &[])
    }

    /// Like [`Self::purge`], and also removes the versions under `earlier` names. Those names go on being recorded,
    /// and a file that has one of them at another time stays.
    pub fn purge_with(&self, path: &RepoPath, earlier: &[EarlierName]) -> Result<u64> {
        let (_job, store) = (self.begin_upkeep(), self.store());
        let Some(tips) = self.amend(|ledger| Ok(ledger.tips()))? else { return Ok(0) };
        let mut holding = store.back_from(tips.now).map(|snapshot| store.node(snapshot?.tree, path.as_bytes()));
        if holding.find_map(Result::transpose).transpose()?.is_none() {
            // Its content may still lie in a pack shared with a worktree, or be left over from a purge that was cut short.
            return self.prune().map(|()| 0);
        }
        let order: HashMap<_, _> = store.ids_since(None)?.ids.into_iter().zip(0..).collect();
        let place_of = |id| order.get(&id).copied().unwrap_or(usize::MAX);
        let mut spans = Vec::new();
        for name in earlier {
            let (first, last) = (store.follow(name.first)?, store.follow(name.last)?);
            spans.push((&name.path, place_of(first)..=place_of(last)));
        }
        let names_in = |id| {
            let mut names = vec![path];
            for (earlier, _) in spans.iter().filter(|(_, span)| span.contains(&place_of(id))) {
                // A folder that once had the name is not that file.
                names.extend(store.entry(id, earlier)?.map(|_| *earlier));
            }
            Ok::<_, Error>(names)
        };
        self.note_purged(path)?;
        if !earlier.is_empty() {
            let names = store.read_list(PURGED_NAMES)?.into_iter().chain(earlier.iter().map(|name| escape(&name.path)));
            store.write_list(PURGED_NAMES, &Vec::from_iter(names.collect::<BTreeSet<_>>()))?;
        }
        let mut held = 0;
        self.rewrite(|batch, snapshot| {
            let in_parent = snapshot.parents.first().map(|parent| names_in(*parent)).transpose()?.unwrap_or_default();
            let revised = without(&store, batch, &snapshot, &names_in(snapshot.id)?, &in_parent)?;
            held += u64::from(revised.tree != snapshot.tree);
            Ok(Some(revised))
        })?;
        Ok(held)
    }

    /// Keeps a path out from now on.
    pub fn note_purged(&self, path: &RepoPath) -> Result<()> {
        let store = self.store();
        self.amend_rules(|| {
            let mut purged = store.read_list(PURGED)?;
            purged.retain(|other| *other != escape(path));
            purged.push(escape(path));
            store.write_list(PURGED, &purged)
        })
    }
}

/// `old` without the paths `purged`, described against a first parent that loses `purged_in_parent`.
fn without(
    store: &Store,
    batch: &Batch,
    old: &Snapshot,
    purged: &[&RepoPath],
    purged_in_parent: &[&RepoPath],
) -> Result<Snapshot> {
    let mut new = old.clone();
    let is_purged = |other: &RepoPath| purged.iter().chain(purged_in_parent).any(|path| other.starts_with(path));
    for paths in [&mut new.certain, &mut new.left_out, &mut new.taken_in, &mut new.swept] {
        paths.retain(|other| !is_purged(other));
    }
    let mut deletions = Vec::new();
    for path in purged {
        deletions.extend(store.node(old.tree, path.as_bytes())?.map(|_| (path.as_bytes(), None)));
    }
    if !deletions.is_empty() {
        new.tree = store.patch(batch, Some(old.tree), deletions)?;
    }
    let Some(parent) = old.parents.first().map(|parent| store.commit(*parent)).transpose()? else { return Ok(new) };
    let mut has_changed = false;
    for path in purged.iter().chain(purged_in_parent).collect::<BTreeSet<_>>() {
        has_changed |= store.node(parent.tree, path.as_bytes())? != store.node(old.tree, path.as_bytes())?;
    }
    if has_changed {
        let mut changes = store.diff(Some(parent.tree), old.tree)?;
        changes.retain(|change| !is_purged(&change.path));
        (new.added, new.removed) = (0, 0);
        if matches!(old.kind, Kind::Save | Kind::Group) {
            new.subject = if changes.is_empty() { "Change a purged path" } else { "" }.to_owned();
        }
        new.summarize(store, changes)?;
    }
    Ok(new)
}
