//! The one writer of a history: it adds snapshots, moves the main line, and makes both durable.

use std::path::PathBuf;
use std::sync::Arc;

use git2::ObjectType;
use jiff::{SignedDuration, Timestamp};

use crate::store::batch::Batch;
use crate::store::layout::WriteLock;
use crate::store::lists::PINS;
use crate::{Change, Credit, Kind, Result, Snapshot, SnapshotId, Store, Tips};

/// The wall clock that dates snapshots.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub title: String,
    pub message: Option<String>,
    pub author: Option<String>,
    pub credit: Credit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checkpointed {
    pub id: SnapshotId,
    /// Nothing changed since the last checkpoint, and `id` is that one.
    pub unchanged: bool,
}

/// Snapshots are staged, and count only once published. After an error, drop the ledger and open it again.
pub(crate) struct Ledger {
    pub store: Store,
    clock: Clock,
    /// `now` and the end of the main line, staged snapshots included.
    ends: Option<(Snapshot, Snapshot)>,
    published: Option<Tips>,
    unflushed: Vec<PathBuf>,
    /// Lines changed by the saves that the main line has not gathered yet.
    pub lines_behind: u64,
    _lock: WriteLock,
}

impl Ledger {
    pub fn open(store: Store, lock: WriteLock, clock: Clock) -> Result<Self> {
        let mut ledger =
            Self { store, clock, ends: None, published: None, unflushed: Vec::new(), lines_behind: 0, _lock: lock };
        ledger.store.set_loose_refs_aside()?;
        ledger.reload()?;
        Ok(ledger)
    }

    /// Takes the refs on disk as the truth.
    pub fn reload(&mut self) -> Result<()> {
        self.published = self.store.tips()?;
        self.ends = None;
        if let Some(tips) = self.published {
            self.store.settle_map(tips.now)?;
            self.ends = Some((self.store.commit(tips.now)?, self.store.commit(tips.head)?));
        }
        Ok(())
    }

    pub fn now(&self) -> Option<&Snapshot> {
        self.ends.as_ref().map(|(now, _)| now)
    }

    pub fn tips(&self) -> Option<Tips> {
        self.ends.as_ref().map(|(now, head)| Tips { now: now.id, head: head.id })
    }

    /// How long the main line has stood still, if there are saves for it to gather.
    pub fn behind_for(&self) -> Option<std::time::Duration> {
        let (_, head) = self.ends.as_ref().filter(|(now, head)| now.id != head.id)?;
        // If the clock was set back, waiting for it to catch up could take for ever.
        Some((self.clock)().duration_since(head.taken_at()).try_into().unwrap_or(std::time::Duration::MAX))
    }

    pub fn write(&mut self, batch: Batch) -> Result<()> {
        self.unflushed.extend(batch.write()?);
        Ok(())
    }

    /// Adds a snapshot after `now`. The new files' blobs are already written, or in `batch`.
    pub fn save(&mut self, mut draft: Snapshot, batch: Batch, changes: Vec<Change>) -> Result<()> {
        let edits = changes.iter().map(|change| (change.path.as_bytes(), change.new)).collect();
        draft.tree = self.store.patch(&batch, self.now().map(|now| now.tree), edits)?;
        self.write(batch)?;
        if draft.kind == Kind::First {
            draft.count_files(&changes);
        } else {
            draft.summarize(&self.store, changes)?;
        }
        self.lines_behind += draft.added + draft.removed;
        draft.parents.extend(self.now().map(|now| now.id));
        let is_on_main_line = draft.kind == Kind::First;
        self.commit(draft, is_on_main_line)
    }

    /// Brings the main line up to `now`. `session` is the one that held it, if any.
    pub fn advance(&mut self, session: Option<&Credit>) -> Result<()> {
        let Some((now, head)) = self.ends.as_mut().filter(|(now, head)| now.id != head.id) else { return Ok(()) };
        if session.is_none() && now.parents == [head.id] {
            *head = now.clone();
            self.lines_behind = 0;
            return Ok(());
        }
        let mut group = self.gathering(Kind::Group)?;
        group.credit = session.cloned().unwrap_or_default();
        self.commit(group, true)
    }

    pub fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<Checkpointed> {
        if let Some(id) = self.checkpoint_of_now()? {
            return Ok(Checkpointed { id, unchanged: true });
        }
        let mut draft = self.gathering(Kind::Checkpoint)?;
        draft.subject = checkpoint.title;
        draft.body = checkpoint.message.unwrap_or_default();
        draft.author = checkpoint.author.unwrap_or(draft.author);
        draft.credit = checkpoint.credit;
        self.commit(draft, true)?;
        Ok(Checkpointed { id: self.tips().expect("a commit was just staged").now, unchanged: false })
    }

    /// The last checkpoint, if the main line and `now` have held the same files ever since.
    fn checkpoint_of_now(&self) -> Result<Option<SnapshotId>> {
        let Some((now, head)) = &self.ends else { return Ok(None) };
        let mut snapshot = head.clone();
        while snapshot.tree == now.tree {
            match (snapshot.kind, snapshot.parents.first()) {
                (Kind::Checkpoint, _) => return Ok(Some(snapshot.id)),
                (_, Some(parent)) => snapshot = self.store.commit(*parent)?,
                (_, None) => break,
            }
        }
        Ok(None)
    }

    /// A main-line commit with the files of `now`, and behind it the saves since the line last moved.
    fn gathering(&self, kind: Kind) -> Result<Snapshot> {
        let (now, head) = self.ends.as_ref().ok_or(crate::Error::Reading)?;
        let mut draft = Snapshot::draft(kind, now.tree);
        if now.parents == [head.id] {
            (draft.added, draft.removed, draft.files) = (now.added, now.removed, now.files);
            (draft.subject, draft.types) = (now.subject.clone(), now.types.clone());
        } else {
            draft.summarize(&self.store, self.store.diff(Some(head.tree), now.tree)?)?;
        }
        (draft.branch, draft.project_commit) = (now.branch.clone(), now.project_commit.clone());
        draft.parents = vec![head.id, now.id];
        draft.parents.dedup();
        Ok(draft)
    }

    fn commit(&mut self, mut snapshot: Snapshot, is_on_main_line: bool) -> Result<()> {
        let time = Timestamp::from_millisecond((self.clock)().as_millisecond()).unwrap_or_default();
        // Each state of the files gets a time of its own, which names it even after a rewrite has changed its id.
        let gap =
            SignedDuration::from_millis(if matches!(snapshot.kind, Kind::Group | Kind::Checkpoint) { 0 } else { 1 });
        snapshot.time = self.now().map_or(time, |now| time.max(now.time.checked_add(gap).unwrap_or(now.time)));
        snapshot.clock = (snapshot.time.duration_since(time) > Snapshot::MOST_AHEAD).then_some(time);
        let batch = Batch::new(&self.store);
        snapshot.id = SnapshotId(batch.put(ObjectType::Commit, &snapshot.encode())?);
        self.unflushed.extend(batch.write()?);
        match &mut self.ends {
            Some((now, _)) if !is_on_main_line => *now = snapshot,
            ends => {
                *ends = Some((snapshot.clone(), snapshot));
                self.lines_behind = 0;
            }
        }
        Ok(())
    }

    /// Keeps the present state from ever being thinned.
    pub fn pin(&self) -> Result<()> {
        let Some(now) = self.now() else { return Ok(()) };
        let mut pins = self.store.read_list(PINS)?;
        if !pins.contains(&now.id.to_string()) {
            pins.push(now.id.to_string());
            self.store.step("pin")?;
            self.store.write_list(PINS, &pins)?;
        }
        Ok(())
    }

    /// Objects first, then the refs. Says whether there was anything to publish.
    pub fn publish(&mut self) -> Result<bool> {
        let Some(tips) = self.tips().filter(|tips| Some(*tips) != self.published) else { return Ok(false) };
        self.unflushed.sort_unstable();
        self.unflushed.dedup();
        self.store.set_tips(tips, &std::mem::take(&mut self.unflushed))?;
        self.published = Some(tips);
        Ok(true)
    }
}
