//! Making a new chain of snapshots from the old one, with some changed or dropped, and a map between the two.

use std::collections::HashMap;

use git2::ObjectType;
use jiff::Timestamp;

use super::packing::PRUNE_MARK;
use crate::store::batch::Batch;
use crate::store::durable;
use crate::store::revisions::Fate;
use crate::{Error, Recorder, Result, Snapshot, SnapshotId, Store, Tips};

/// Takes the old snapshots, oldest first.
#[derive(Default)]
pub(super) struct Rewrite {
    fates: HashMap<SnapshotId, Fate>,
    /// For each dropped snapshot, what takes its place as a first parent.
    stand_ins: HashMap<SnapshotId, Option<SnapshotId>>,
    /// Those dropped since the last one kept.
    waiting: Vec<(SnapshotId, Timestamp)>,
    last: Option<(SnapshotId, Timestamp)>,
}

impl Rewrite {
    /// `revised` is what `old` becomes, its parents aside; `None` drops it.
    pub fn take(&mut self, batch: &Batch, old: &Snapshot, revised: Option<Snapshot>) -> Result<()> {
        let first_parent = old.parents.first().and_then(|parent| self.in_place_of(*parent));
        let Some(mut new) = revised else {
            self.stand_ins.insert(old.id, first_parent);
            self.lose(old.id, old.time);
            return Ok(());
        };
        new.parents =
            first_parent.filter(|_| old.parents.len() > 1).into_iter().chain(self.last.map(|(id, _)| id)).collect();
        new.parents.dedup();
        let id = if new == *old { old.id } else { SnapshotId(batch.put(ObjectType::Commit, &new.encode())?) };
        self.fates.insert(old.id, Fate { id, is_kept: true });
        for (dropped, time) in self.waiting.drain(..) {
            let earlier = self.last.filter(|(_, last)| time.duration_since(*last) < new.time.duration_since(time));
            self.fates.insert(dropped, Fate { id: earlier.map_or(id, |(id, _)| id), is_kept: false });
        }
        self.last = Some((id, new.time));
        Ok(())
    }

    /// Notes a snapshot from about `time` that is not in the new chain.
    pub fn lose(&mut self, id: SnapshotId, time: Timestamp) {
        self.waiting.push((id, time));
    }

    fn in_place_of(&self, id: SnapshotId) -> Option<SnapshotId> {
        self.stand_ins.get(&id).copied().unwrap_or_else(|| self.fates.get(&id).map(|fate| fate.id))
    }

    /// Moves the refs to the new chain, whose objects are on the disk. False if no snapshot was kept.
    pub fn publish(mut self, store: &Store, old_head: SnapshotId) -> Result<bool> {
        let Some((now, _)) = self.last else { return Ok(false) };
        let tips = Tips { now, head: self.in_place_of(old_head).unwrap_or(now) };
        self.fates.extend(self.waiting.iter().map(|(dropped, _)| (*dropped, Fate { id: now, is_kept: false })));
        store.prepare_map(now, &self.fates)?;
        store.set_tips(tips, &[])?;
        store.settle_map(now)?;
        Ok(true)
    }
}

impl Recorder {
    /// Passes every snapshot through `revise`, oldest first, then deletes what the new history no longer reaches.
    /// Recording goes on until the very end, when `revise` also gets the snapshots made meanwhile.
    pub(super) fn rewrite(&self, mut revise: impl FnMut(&Batch, Snapshot) -> Result<Option<Snapshot>>) -> Result<()> {
        let (store, mut rewrite, mut last) = (self.store(), Rewrite::default(), None);
        let mut catch_up = |rewrite: &mut Rewrite| {
            let (since, batch) = (store.ids_since(last)?, Batch::packed(&store));
            if !since.found {
                return Err(Error::Failing("history was repaired meanwhile; try again".to_owned()));
            }
            for id in since.ids {
                if store.end_of_upkeep().is_stopped() {
                    return Err(Error::Stopped);
                }
                let old = store.commit(id)?;
                rewrite.take(&batch, &old, revise(&batch, old.clone())?)?;
                last = Some(id);
            }
            batch.write().map(drop)
        };
        catch_up(&mut rewrite)?;
        self.amend_ids(|ledger| {
            catch_up(&mut rewrite)?;
            durable::replace(&store.own_file(PRUNE_MARK), b"")?;
            rewrite.publish(&store, ledger.tips().ok_or(Error::Reading)?.head)?;
            ledger.reload()
        })?;
        self.prune()
    }
}
