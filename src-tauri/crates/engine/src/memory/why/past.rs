//! A history as `why` reads it: a few versions of a few files, each of them once.

use std::{cell::RefCell, collections::HashMap, hash::Hash, rc::Rc};

use belay_history::{BlobId, Hidden, RepoPath, Snapshot, SnapshotId, Store};

use super::lines::Text;
use crate::{
    Result,
    index::{Index, IndexedChange},
    reads::Reads,
    repos::Repo,
    sessions::{Author, Share},
};

/// Past these, what is remembered is dropped, so that many versions of a large file cannot fill the memory.
const MOST_REMEMBERED: usize = 128;
/// To read so few changes is quicker than to ask the text index about them.
const FEW_CHANGES: usize = 8;
/// Of a line's possible changes, the newest are looked at one by one. Only a common line, such as `return None`, has
/// more, and those are crossed in growing strides.
const ONE_BY_ONE: usize = 24;

pub struct Memo<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some(known) = self.0.borrow().get(&key) {
            return Ok(known.clone());
        }
        let value = make()?;
        let mut known = self.0.borrow_mut();
        if known.len() >= MOST_REMEMBERED {
            known.clear();
        }
        known.insert(key, value.clone());
        Ok(value)
    }
}

/// A line of a file in one snapshot.
#[derive(Clone)]
pub struct Spot {
    pub seq: i64,
    pub path: RepoPath,
    pub text: Rc<Text>,
    /// From 0.
    pub index: usize,
}

impl Spot {
    pub fn line(&self) -> &str {
        &self.text.lines[self.index]
    }
}

pub struct Past<'a> {
    pub reads: &'a Reads,
    pub repo: &'a Repo,
    pub store: Store,
    pub index: Index<'a>,
    /// None for the owner.
    hidden: Option<Hidden>,
    read_up_to: i64,
    snapshots: Memo<i64, Rc<Snapshot>>,
    blobs: Memo<(SnapshotId, RepoPath), Option<BlobId>>,
    texts: Memo<Option<BlobId>, Rc<Text>>,
    changes: Memo<RepoPath, Rc<[IndexedChange]>>,
    holding: Memo<(RepoPath, String), Rc<[i64]>>,
    shares: Memo<(i64, RepoPath), Rc<[Share]>>,
}

impl<'a> Past<'a> {
    pub fn new(reads: &'a Reads, repo: &'a Repo, hidden: Option<Hidden>) -> Result<Self> {
        let index = reads.indexes.of(repo);
        Ok(Self {
            store: repo.store()?,
            read_up_to: index.read_up_to()?,
            reads,
            repo,
            index,
            hidden,
            snapshots: Memo::default(),
            blobs: Memo::default(),
            texts: Memo::default(),
            changes: Memo::default(),
            holding: Memo::default(),
            shares: Memo::default(),
        })
    }

    pub fn is_for_owner(&self) -> bool {
        self.hidden.is_none()
    }

    pub fn is_open(&self, path: &RepoPath) -> bool {
        self.hidden.as_ref().is_none_or(|hidden| hidden.reason(path.as_bytes(), false).is_none())
    }

    pub fn snapshot(&self, seq: i64) -> Result<Rc<Snapshot>> {
        self.snapshots.get(seq, || Ok(self.store.snapshot(self.index.place(seq)?.id)?.into()))
    }

    /// Before the first snapshot, at 0, every file is empty.
    pub fn text(&self, seq: i64, path: &RepoPath) -> Result<Rc<Text>> {
        self.text_of(if seq == 0 { None } else { self.blob_in(self.index.place(seq)?.id, path)? })
    }

    pub fn blob_in(&self, snapshot: SnapshotId, path: &RepoPath) -> Result<Option<BlobId>> {
        self.blobs.get((snapshot, path.clone()), || Ok(self.store.entry(snapshot, path)?.map(|entry| entry.blob)))
    }

    pub fn text_of(&self, blob: Option<BlobId>) -> Result<Rc<Text>> {
        self.texts.get(blob, || {
            let bytes = blob.map(|blob| self.store.blob(blob)).transpose()?.unwrap_or_default();
            Ok(Text::new(blob.unwrap_or_else(|| BlobId::of(b"")), &bytes).into())
        })
    }

    /// Who added this line to a file in one snapshot, or removed it.
    pub fn author(&self, seq: i64, path: &RepoPath, line: &str, is_added: bool) -> Result<Author> {
        let shares = self.shares.get((seq, path.clone()), || {
            let snapshot = self.snapshot(seq)?;
            let authors = self.reads.sessions.authors(self.repo, std::slice::from_ref(&*snapshot))?;
            Ok(authors.of(&snapshot).shares(path).into())
        })?;
        let share = shares.iter().find(|share| share.lines.has(line, is_added));
        Ok(share.map_or(Author::Unknown(Vec::new()), |share| share.author.clone()))
    }

    /// Newest first.
    pub fn changes_to(&self, path: &RepoPath) -> Result<Rc<[IndexedChange]>> {
        self.changes.get(path.clone(), || Ok(self.index.changes_to(path)?.into()))
    }

    /// The `seq` of each change to a file that may have added or removed all of `texts`, newest first.
    pub fn changes_holding(&self, path: &RepoPath, texts: &[&str]) -> Result<Rc<[i64]>> {
        self.holding.get((path.clone(), texts.join("\n")), || {
            let mut changes = self.changes_to(path)?.to_vec();
            let is_indexed = self.reads.settings.hidden().reason(path.as_bytes(), false).is_none();
            if changes.len() > FEW_CHANGES && !texts.is_empty() && is_indexed {
                let ids = self.index.changes_holding(texts, changes[changes.len() - 1].id..=changes[0].id)?;
                changes.retain(|change| ids.binary_search(&change.id).is_ok());
            }
            Ok(changes.iter().map(|change| change.seq).collect())
        })
    }

    /// The same line, in the snapshot since which it has been in its file without a break.
    pub fn arrival(&self, spot: &Spot) -> Result<Spot> {
        // Each snapshot that may have changed the file, newest first. The first one may be too large to be indexed.
        let changes = self.changes_to(&spot.path)?;
        let indexed = changes.iter().map(|change| change.seq).filter(|seq| *seq <= spot.seq.min(self.read_up_to));
        let mut seqs: Vec<_> = (self.read_up_to + 1..=spot.seq).rev().chain(indexed).chain([1, 0]).collect();
        seqs.dedup();

        // The line can have gone missing only across a change that holds its text, so the rest need no look.
        let line = Some(spot.line().trim()).filter(|line| line.chars().count() >= 3);
        let suspects = self.changes_holding(&spot.path, line.as_slice())?;
        let places = suspects.iter().filter_map(|suspect| seqs.binary_search_by(|seq| suspect.cmp(seq)).ok());
        let mut stops: Vec<_> = places.flat_map(|at| [at, at + 1]).collect();
        stops.dedup();
        let strides = std::iter::successors(Some(0), |at| Some(if *at < ONE_BY_ONE { at + 1 } else { at * 2 }));

        let (mut found, mut present, mut absent) = (Spot { seq: seqs[0], ..spot.clone() }, 0, seqs.len() - 1);
        let mut stops = strides.map_while(|at| stops.get(at).copied());
        while absent - present > 1 {
            let next = stops.find(|stop| *stop > present).filter(|stop| *stop < absent);
            let next = next.unwrap_or(present.midpoint(absent));
            let text = self.text(seqs[next], &spot.path)?;
            match found.text.same_in(found.index, &text) {
                Some(index) => (found, present) = (Spot { seq: seqs[next], text, index, ..found }, next),
                None => absent = next,
            }
        }
        Ok(found)
    }
}
