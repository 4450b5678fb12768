//! Choosing what goes when a history outgrows its limit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use git2::Oid;
use jiff::{SignedDuration, Timestamp};

use crate::store::lists::PINS;
use crate::store::text::as_text;
use crate::store::tree::Node;
use crate::system_git::id_of;
use crate::{BlobId, Change, Kind, Recorder, RepoPath, Result, Snapshot, SnapshotId, Store, Tips};

/// No text save younger than this is ever thinned.
const TEXT_KEPT_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);
const LARGE_FILE: u64 = 64 << 10;
/// A file churns once it has had this many versions.
const CHURNING: usize = 3;
/// What a drop frees is an estimate, since other versions may be deltas against it. Each round measures again.
const MOST_ROUNDS: usize = 4;
const MOST_NAMED: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Thinned {
    pub snapshots_dropped: u64,
    /// Old versions of large files that were taken out.
    pub versions_dropped: u64,
    /// If the limit could not be met, the paths that take most room, with their bytes. Otherwise empty.
    pub largest: Vec<(RepoPath, u64)>,
}

/// States that thinning must respect. A time names the last snapshot that is dated at or before it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kept {
    /// Kept with all their files, as checkpoints are.
    pub whole: BTreeSet<Timestamp>,
    /// Never dropped, so that what changed before one stays apart from what changed after it. They may lose old
    /// versions of large files.
    pub apart: BTreeSet<Timestamp>,
}

/// One snapshot, as far as thinning cares.
struct Step {
    id: SnapshotId,
    is_protected: bool,
    /// A single save behind a main-line commit that is old enough, or changed no text.
    is_spare: bool,
    may_vanish: bool,
    changes: usize,
    bytes: u64,
}

/// A version of a large file, and the steps from `from` up to `to` that hold it.
struct Span {
    path: RepoPath,
    from: usize,
    to: usize,
    bytes: u64,
}

#[derive(Default)]
struct Survey {
    steps: Vec<Step>,
    spans: Vec<Span>,
    /// The number of versions and their bytes.
    paths: HashMap<RepoPath, (usize, u64)>,
}

impl Recorder {
    /// Brings the history under `limit` bytes if it is not: by packing, then by dropping old versions of large files
    /// that churn, then single saves behind the main line, oldest first. Checkpoints, pinned states and the text saves
    /// of the last 14 days always stay.
    pub fn thin(&self, limit: u64) -> Result<Thinned> {
        self.thin_keeping(limit, &Kept::default())
    }

    /// Like [`Self::thin`], and respects the states in `kept`.
    pub fn thin_keeping(&self, limit: u64, kept: &Kept) -> Result<Thinned> {
        let (_job, store, mut thinned) = (self.begin_upkeep(), self.store(), Thinned::default());
        if store.disk_bytes() > limit {
            self.merge_thoroughly()?;
        }
        for round in 0.. {
            let size = store.disk_bytes();
            let Some(tips) = store.tips()?.filter(|_| size > limit) else { break };
            let survey = Survey::take(&store, tips, self.time() - TEXT_KEPT_FOR, kept)?;
            // Going a tenth below the limit keeps the next save from starting all this again.
            let (spans, mut dropped) = survey.choose(size - limit + limit / 10);
            if round == MOST_ROUNDS || (spans.is_empty() && dropped.is_empty()) {
                thinned.largest = survey.largest();
                break;
            }
            thinned.versions_dropped += spans.len() as u64;
            let (mut spans, mut lacking, mut at) = (spans.into_iter().peekable(), Vec::<&Span>::new(), 0);
            let (mut pinned, mut last_left_out) = (HashSet::new(), Vec::new());
            self.rewrite(|batch, mut snapshot| {
                lacking.retain(|span| span.to > at);
                lacking.extend(std::iter::from_fn(|| spans.next_if(|span| span.from == at)));
                if at == 0 {
                    pinned = pins(&store)?;
                }
                at += 1;
                if dropped.remove(&snapshot.id) && !pinned.contains(&snapshot.id) {
                    thinned.snapshots_dropped += 1;
                    return Ok(None);
                }
                snapshot.left_out.extend(lacking.iter().map(|span| span.path.clone()));
                let left_out_before = std::mem::replace(&mut last_left_out, snapshot.left_out.clone());
                mark_returns(&store, left_out_before, &mut snapshot)?;
                if !lacking.is_empty() {
                    let edits = lacking.iter().map(|span| (span.path.as_bytes(), None)).collect();
                    snapshot.tree = store.patch(batch, Some(snapshot.tree), edits)?;
                }
                Ok(Some(snapshot))
            })?;
        }
        Ok(thinned)
    }
}

/// Marks the files that the snapshot before left out and this one has, so that a return does not read as a creation.
fn mark_returns(store: &Store, left_out_before: Vec<RepoPath>, snapshot: &mut Snapshot) -> Result<()> {
    for path in left_out_before {
        if snapshot.left_out.contains(&path) {
            snapshot.taken_in.retain(|other| *other != path);
        } else if !snapshot.taken_in.iter().any(|other| path.starts_with(other))
            && matches!(store.node(snapshot.tree, path.as_bytes())?, Some(Node::File(_)))
        {
            snapshot.taken_in.push(path);
        }
    }
    Ok(())
}

/// Whether a snapshot of this kind must hold its own changes and no others, since they are nobody's edits.
fn stands_alone(kind: Kind) -> bool {
    kind.is_from_git() || kind == Kind::Restore
}

fn pins(store: &Store) -> Result<HashSet<SnapshotId>> {
    store.read_list(PINS)?.iter().filter_map(|pin| pin.parse().ok()).map(|pin| store.follow_or_nearest(pin)).collect()
}

/// What each object takes on disk, as a delta if it is one.
fn packed_sizes(store: &Store) -> Result<HashMap<Oid, u64>> {
    let query = ["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname) %(objectsize:disk)"];
    let size = |line: &[u8]| Some((id_of(line)?, line.get(41..)?.to_str().ok()?.parse().ok()?));
    Ok(store.git().run(&query)?.lines().filter_map(size).collect())
}

impl Survey {
    fn take(store: &Store, tips: Tips, young_since: Timestamp, kept: &Kept) -> Result<Self> {
        let (sizes, mut protected) = (packed_sizes(store)?, pins(store)?);
        let size = |id: Oid| sizes.get(&id).copied().unwrap_or(0);
        let mut snapshots =
            store.back_from(tips.now).map(|it| it.map(|it| (it.id, it.parents))).collect::<Result<Vec<_>>>()?;
        let mut main_line = HashSet::from([tips.head]);
        for (id, parents) in &snapshots {
            if main_line.contains(id) {
                main_line.extend(parents.first());
            }
        }
        // What the main line has not gathered yet is the present.
        protected.extend(snapshots.iter().map(|(id, _)| *id).take_while(|id| *id != tips.head).chain([tips.head]));
        snapshots.reverse();
        let is_binary = |blob: BlobId| store.blob(blob).map(|content| as_text(&content).is_none());
        let (mut survey, mut previous, mut large) =
            (Self::default(), None, BTreeMap::<RepoPath, (usize, BlobId)>::new());
        for (at, &(id, _)) in snapshots.iter().enumerate() {
            let snapshot = store.commit(id)?;
            let next = snapshots.get(at + 1).map(|(next, _)| store.commit(*next)).transpose()?;
            let changes = store.diff(previous.replace(snapshot.tree), snapshot.tree)?;
            let (is_old, mut bytes) = (snapshot.time < young_since, size(id.0) + size(snapshot.tree));
            let mut has_text = snapshot.added + snapshot.removed > 0;
            for Change { path, new, .. } in &changes {
                let earlier = large.remove(path);
                let Some(new) = new else {
                    has_text = true;
                    continue;
                };
                has_text = has_text || !is_binary(new.blob)?;
                bytes += size(new.blob.0);
                let (versions, total) = survey.paths.entry(path.clone()).or_default();
                (*versions, *total) = (*versions + 1, *total + size(new.blob.0));
                if let Some((from, blob)) = earlier
                    && (is_old || is_binary(blob)?)
                {
                    survey.spans.push(Span { path: path.clone(), from, to: at, bytes: size(blob.0) });
                }
                if store.blob_size(new.blob)? >= LARGE_FILE {
                    large.insert(path.clone(), (at, new.blob));
                }
            }
            let is_named_in = |times: &BTreeSet<Timestamp>| {
                let first_since = times.range(snapshot.time..).next();
                first_since.is_some_and(|time| next.as_ref().is_none_or(|next| *time < next.time))
            };
            let is_protected = snapshot.kind == Kind::Checkpoint || protected.contains(&id) || is_named_in(&kept.whole);
            // The changes of a snapshot that is dropped become part of the next one.
            let is_border =
                is_named_in(&kept.apart) || stands_alone(snapshot.kind) || next.is_some_and(|it| stands_alone(it.kind));
            // Readers need to know when a path began or ceased to be recorded.
            let is_left_out = |change: &Change| snapshot.left_out.iter().any(|path| change.path.starts_with(path));
            let is_marked =
                !snapshot.taken_in.is_empty() || changes.iter().any(|it| it.new.is_none() && is_left_out(it));
            let may_vanish = !is_protected && !is_border && !is_marked && at > 0 && snapshot.parents.len() == 1;
            let is_spare = may_vanish && !main_line.contains(&id) && (is_old || !has_text);
            survey.steps.push(Step { id, is_protected, is_spare, may_vanish, changes: changes.len(), bytes });
        }
        Ok(survey)
    }

    /// The versions to take out, oldest first, and the snapshots to drop, to free about `excess` bytes.
    fn choose(&self, mut excess: u64) -> (Vec<&Span>, HashSet<SnapshotId>) {
        let mut is_needed = |bytes: u64| {
            let is_needed = excess > 0;
            excess = excess.saturating_sub(bytes);
            is_needed
        };
        let is_free = |span: &&Span| !self.steps[span.from..span.to].iter().any(|step| step.is_protected);
        let mut spans: Vec<_> =
            self.spans.iter().filter(|span| self.paths[&span.path].0 >= CHURNING).filter(is_free).collect();
        spans.sort_by_key(|span| span.from);
        spans.retain(|span| is_needed(span.bytes));
        // Where a file comes back, a snapshot must stay to say so.
        let starts: HashSet<_> = spans.iter().map(|span| (span.from, &span.path)).collect();
        let returns = spans.iter().filter(|span| !starts.contains(&(span.to, &span.path)));
        let returns: HashSet<_> = returns.map(|span| self.steps[span.to].id).collect();
        let mut dropped = HashSet::new();
        for emptied in spans.chunk_by(|a, b| a.from == b.from) {
            let step = &self.steps[emptied[0].from];
            if step.may_vanish && step.changes == emptied.len() && !returns.contains(&step.id) {
                dropped.insert(step.id);
            }
        }
        for step in self.steps.iter().filter(|step| step.is_spare && !returns.contains(&step.id)) {
            if !dropped.contains(&step.id) && is_needed(step.bytes) {
                dropped.insert(step.id);
            }
        }
        (spans, dropped)
    }

    fn largest(&self) -> Vec<(RepoPath, u64)> {
        let mut paths: Vec<_> = self.paths.iter().map(|(path, (_, bytes))| (std::cmp::Reverse(*bytes), path)).collect();
        paths.sort_unstable();
        paths.into_iter().take(MOST_NAMED).map(|(bytes, path)| (path.clone(), bytes.0)).collect()
    }
}
