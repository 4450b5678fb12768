use crate::store::batch::Batch;
use crate::store::commit::escape;
use crate::store::lists::PURGED;
use crate::{Kind, Recorder, RepoPath, Result, Snapshot, Store};

impl Recorder {
    /// Removes a file or a folder from every snapshot and from the disk, and stops recording it. Gives the number of
    /// snapshots that held it. The same content under another path stays.
    pub fn purge(&self, path: &RepoPath) -> Result<u64> {
        let (_job, store) = (self.begin_upkeep(), self.store());
        let Some(tips) = self.amend(|ledger| Ok(ledger.tips()))? else { return Ok(0) };
        let mut holding = store.back_from(tips.now).map(|snapshot| store.node(snapshot?.tree, path.as_bytes()));
        if holding.find_map(Result::transpose).transpose()?.is_none() {
            // Its content may still lie in a pack shared with a worktree, or be left over from a purge that was cut short.
            return self.prune().map(|()| 0);
        }
        self.note_purged(path)?;
        let mut held = 0;
        self.rewrite(|batch, snapshot| {
            let revised = without(&store, batch, &snapshot, path)?;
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

fn without(store: &Store, batch: &Batch, old: &Snapshot, path: &RepoPath) -> Result<Snapshot> {
    let mut new = old.clone();
    for paths in [&mut new.certain, &mut new.left_out, &mut new.taken_in, &mut new.swept] {
        paths.retain(|other| !other.starts_with(path));
    }
    let node = store.node(old.tree, path.as_bytes())?;
    if node.is_some() {
        new.tree = store.patch(batch, Some(old.tree), vec![(path.as_bytes(), None)])?;
    }
    let Some(parent) = old.parents.first().map(|parent| store.commit(*parent)).transpose()? else { return Ok(new) };
    if store.node(parent.tree, path.as_bytes())? != node {
        let mut changes = store.diff(Some(parent.tree), old.tree)?;
        changes.retain(|change| !change.path.starts_with(path));
        (new.added, new.removed) = (0, 0);
        if matches!(old.kind, Kind::Save | Kind::Group) {
            new.subject = if changes.is_empty() { "Change a purged path" } else { "" }.to_owned();
        }
        new.summarize(store, changes)?;
    }
    Ok(new)
}
