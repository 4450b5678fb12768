//! States of the folder that history never recorded, such as a project's commit, held in memory for a while so that
//! they can be read, compared and restored like snapshots. Nothing of them is written, and no snapshot leads to one.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use git2::{ObjectType, Oid};
use jiff::Timestamp;

use super::Store;
use super::batch::Batch;
use crate::{BlobId, Kind, Mode, RepoPath, Result, Snapshot, SnapshotId, Version};

/// Longer than a preview waits for its approval.
const STAY: Duration = Duration::from_secs(60 * 60);
/// Enough for a comparison of two while a restore of a third waits.
const MOST_GUESTS: usize = 4;

pub type GuestFile = (Mode, Vec<u8>);

/// How a state differs from a snapshot.
pub struct GuestState {
    /// No snapshot has it.
    pub id: SnapshotId,
    pub time: Timestamp,
    /// With nothing for a file that it lacks.
    pub files: Vec<(RepoPath, Option<GuestFile>)>,
    /// Files that it has, with a content that is not known.
    pub left_out: Vec<RepoPath>,
}

pub(super) struct Guest {
    snapshot: Snapshot,
    objects: HashMap<Oid, (ObjectType, Vec<u8>)>,
    arrived: Instant,
}

impl Store {
    /// Holds the state that differs so from `base`, and gives it as a snapshot with no parents.
    pub fn admit(&self, base: SnapshotId, state: GuestState) -> Result<Snapshot> {
        let (batch, mut edits) = (Batch::in_memory(self), Vec::new());
        for (path, file) in &state.files {
            let put = |(mode, content): &GuestFile| {
                batch.put(ObjectType::Blob, content).map(|id| Version { mode: *mode, blob: BlobId(id) })
            };
            edits.push((path.as_bytes(), file.as_ref().map(put).transpose()?));
        }
        edits.extend(state.left_out.iter().map(|path| (path.as_bytes(), None)));
        let tree = self.patch(&batch, Some(self.snapshot(base)?.tree), edits)?;
        let GuestState { id, time, left_out, .. } = state;
        let snapshot = Snapshot { id, time, left_out, ..Snapshot::draft(Kind::Imported, tree) };
        let objects = batch.into_held().into_iter().map(|(id, kind, content)| (id, (kind, content))).collect();
        let mut guests = self.0.guests.lock();
        guests.retain(|guest| guest.snapshot.id != id || guest.snapshot.tree != tree);
        guests.insert(0, Guest { snapshot: snapshot.clone(), objects, arrived: Instant::now() });
        guests.truncate(MOST_GUESTS);
        Ok(snapshot)
    }

    /// Whether this is the id of such a state, which has no place among the snapshots.
    pub fn is_guest(&self, id: SnapshotId) -> bool {
        self.0.guests.lock().iter().any(|guest| guest.snapshot.id == id)
    }

    pub(crate) fn guest(&self, id: SnapshotId) -> Option<Snapshot> {
        self.0.guests.lock().iter().find(|guest| guest.snapshot.id == id).map(|guest| guest.snapshot.clone())
    }

    pub(super) fn object_of_guest(&self, id: Oid) -> Option<(ObjectType, Vec<u8>)> {
        self.0.guests.lock().iter().find_map(|guest| guest.objects.get(&id)).cloned()
    }

    pub(crate) fn dismiss_old_guests(&self) {
        self.0.guests.lock().retain(|guest| guest.arrived.elapsed() < STAY);
    }
}
