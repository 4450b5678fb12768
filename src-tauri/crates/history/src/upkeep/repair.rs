//! Finding damage, and making a sound history of all that survives. Nothing is deleted here.
//!
//! An object counts as lost only if the disk can be read and does not have it. Any other error ends the repair,
//! so that a shortage of memory or of file handles is never mistaken for damage.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use git2::{ObjectType, Oid};
use jiff::Timestamp;

use super::rewrite::Rewrite;
use crate::error::During;
use crate::folder::cache;
use crate::folder::index::Index;
use crate::folder::read::read;
use crate::path::{join, os_path};
use crate::store::batch::Batch;
use crate::store::durable;
use crate::store::layout::SHARED_UNTIL;
use crate::store::pack::{Packed, is_intact};
use crate::store::tree::{Node, parse};
use crate::{Error, Kind, RepoPath, Result, Snapshot, SnapshotId, Store, parallel};

/// How many of the newest snapshot's files are read back at each start.
const CHECKED_AT_START: usize = 32;

impl Store {
    /// The quick check at each start: the refs, and what the newest snapshot added.
    pub(crate) fn check_tip(&self) -> Result<()> {
        let Some(tips) = self.tips()? else {
            // The cache is written only once there is a snapshot.
            let had_refs = self.own_file(cache::FILE).exists() || self.own_commits(&self.inventory()?)?.len() > 1;
            return if had_refs { Err(Error::Damaged("the refs are missing".to_owned())) } else { Ok(()) };
        };
        let now = self.commit(tips.now)?;
        self.tree_bytes(Some(self.commit(tips.head)?.tree))?;
        let Some(parent) = now.parents.first() else { return Ok(()) };
        let changes = self.diff(Some(self.commit(*parent)?.tree), now.tree)?;
        changes
            .iter()
            .filter_map(|change| change.new)
            .take(CHECKED_AT_START)
            .try_for_each(|new| self.blob(new.blob).map(drop))
    }

    /// Reads the whole history and says what is wrong with it, changing nothing.
    pub(crate) fn find_damage(&self) -> Result<Vec<String>> {
        let tips = match self.check_tip().and_then(|()| self.tips()) {
            Err(Error::Damaged(problem)) => return Ok(vec![problem]),
            other => other?,
        };
        let files = self.damaged_files()?;
        let (true, Some(tips)) = (files.is_empty(), tips) else {
            return Ok(files.iter().map(|file| format!("{} is damaged", file.display())).collect());
        };
        let mut salvage = Salvage { store: self, present: self.inventory()?, lost: HashMap::new(), folder: None };
        let mut incomplete = 0;
        for snapshot in self.back_from(tips.now) {
            match snapshot {
                Err(Error::Damaged(problem)) => return Ok(vec![problem]),
                snapshot => {
                    incomplete += usize::from(salvage.lost_in(snapshot?.tree, b"")?.is_none_or(|lost| !lost.is_empty()))
                }
            }
        }
        Ok((incomplete > 0).then(|| format!("{incomplete} snapshots lack some of their files")).into_iter().collect())
    }

    fn damaged_files(&self) -> Result<Vec<PathBuf>> {
        self.close_files();
        let check = |(id, path): &(Oid, PathBuf)| match self.any_object(*id) {
            Err(Error::Damaged(_)) => fs::read(path).during("read", path).map(|_| Some(path.clone())),
            other => other.map(|_| None),
        };
        let loose = parallel::map(&self.loose_objects()?, check).into_iter();
        let packed = self.packs()?.into_iter().flat_map(|pack| [pack.with_extension("idx"), pack]);
        loose.chain(packed.map(|path| Ok((!is_intact(&path)?).then_some(path)))).filter_map(Result::transpose).collect()
    }

    fn inventory(&self) -> Result<HashSet<Oid>> {
        let mut present: HashSet<_> = self.loose_objects()?.into_iter().map(|(id, _)| id).collect();
        for pack in self.packs()? {
            present.extend(self.objects_in(&pack)?);
        }
        Ok(present)
    }

    /// Every commit on the disk that belongs to this history, and that no rewrite has replaced.
    fn own_commits(&self, present: &HashSet<Oid>) -> Result<Vec<Snapshot>> {
        let shared_until: Option<Timestamp> = self.read_list(SHARED_UNTIL)?.first().and_then(|time| time.parse().ok());
        let mut commits = Vec::new();
        for id in present.iter().copied().map(SnapshotId) {
            let header = self.with_repository(|git| Ok(git.odb()?.read_header(id.0).ok()))?;
            if header.is_some_and(|(_, kind)| kind == ObjectType::Commit) && self.follow(id).is_ok_and(|new| new == id)
            {
                commits.extend(
                    Some(self.commit(id)?).filter(|commit| shared_until.is_none_or(|until| commit.time > until)),
                );
            }
        }
        Ok(commits)
    }

    /// Repairs the history, under its write lock. Gives an account for the owner, if anything was wrong.
    /// Lost content is taken from `root` where it is still there.
    pub(crate) fn repair(&self, root: &Path) -> Result<Option<String>> {
        if self.find_damage()?.is_empty() {
            return Ok(None);
        }
        self.set_damaged_files_aside()?;
        let batch = Batch::packed(self);
        if let Some((_, index)) = Index::cached(self) {
            let paths: Vec<_> = index.files().collect();
            self.patch(&batch, None, paths.iter().map(|(path, version)| (path.as_slice(), Some(*version))).collect())?;
        }
        batch.write()?;
        let (present, batch) = (self.inventory()?, Batch::packed(self));
        let tips =
            self.tips().or_else(|error| if matches!(error, Error::Damaged(_)) { Ok(None) } else { Err(error) })?;
        let chain = self.surviving_chain(tips.map(|tips| tips.now), &present)?;
        let mut salvage = Salvage { store: self, present, lost: HashMap::new(), folder: Some((root, &batch)) };
        let (mut rewrite, mut main_line, mut time) = (Rewrite::default(), None, Timestamp::UNIX_EPOCH);
        let (mut lost, mut incomplete) = (0, 0);
        for id in chain.into_iter().rev() {
            if !salvage.present.contains(&id.0) {
                rewrite.lose(id, time);
                lost += 1;
                continue;
            }
            let old = self.commit(id)?;
            let new = salvage.mend(&batch, &old)?;
            lost += usize::from(new.is_none());
            incomplete += usize::from(new.as_ref().is_some_and(|new| new.tree != old.tree));
            let is_main = matches!(old.kind, Kind::First | Kind::Group | Kind::Checkpoint | Kind::Imported);
            if tips.is_some_and(|tips| tips.head == id)
                || (is_main && main_line != tips.map(|tips| tips.head).or(Some(id)))
            {
                main_line = Some(id);
            }
            time = old.time;
            rewrite.take(&batch, &old, new)?;
        }
        batch.write()?;
        // What was found lying about may never have been flushed.
        self.loose_objects()?.iter().try_for_each(|(_, path)| {
            durable::flush(path).and_then(|()| durable::flush(path.parent().unwrap_or(path)))
        })?;
        if let Some(refs) = durable::read_if_present(&self.refs_file())? {
            let copy = self.git_dir().join("packed-refs.before-repair");
            durable::replace(&copy, &refs).and_then(|()| self.set_aside(&copy))?;
        }
        if !rewrite.publish(self, main_line.unwrap_or(SnapshotId(Oid::ZERO_SHA1)))? {
            [self.refs_file(), self.own_file(cache::FILE)]
                .iter()
                .try_for_each(|path| durable::remove_if_present(path))?;
        }
        let outcome = match (lost, incomplete) {
            (0, 0) => "Every snapshot was recovered".to_owned(),
            _ => format!("Snapshots lost: {lost}; snapshots that lack some files: {incomplete}. The rest are sound"),
        };
        Ok(Some(format!(
            "History was damaged and has been repaired. {outcome}. The damaged data is in {}.",
            self.own_file("damaged").display()
        )))
    }

    fn set_damaged_files_aside(&self) -> Result<()> {
        for path in self.damaged_files()? {
            let (index, pack) = (path.with_extension("idx"), path.with_extension("pack"));
            if !path.exists() {
                continue;
            } else if path.extension().is_none() {
                self.set_aside(&path)?;
            } else if is_intact(&pack)? {
                self.set_aside(&index)?;
                self.index_again(&pack)?;
            } else {
                self.rescue_pack(&pack)?;
            }
        }
        self.close_files();
        Ok(())
    }

    /// Copies what can still be read out of a damaged pack, and sets the pack aside.
    fn rescue_pack(&self, pack: &Path) -> Result<()> {
        let (batch, mut rescued) = (Batch::packed(self), 0);
        for id in self.objects_in(pack).unwrap_or_default() {
            match self.any_object(id) {
                Ok((kind, content)) => rescued += batch.append(&Packed::new(id, kind, &content)).map(|()| 1)?,
                Err(Error::Damaged(_)) => {}
                Err(error) => return Err(error),
            }
        }
        // A pack that was cut short cannot be opened at all, but git can read it from the start up to the cut.
        let remains = if rescued == 0 { fs::read(pack).during("read", pack)? } else { Vec::new() };
        // The copy can have the very name of the original, which must be out of the way by then.
        self.close_files();
        self.set_aside(pack)?;
        self.set_aside(&pack.with_extension("idx"))?;
        batch.write()?;
        if !remains.is_empty() {
            self.git().feed(&["unpack-objects", "-q", "-r"], &remains).ok();
        }
        Ok(())
    }

    /// The ids from `now` back to the first snapshot, lost ones included. Where a commit is lost its parent is not
    /// known, and the newest commit that could be takes over.
    fn surviving_chain(&self, now: Option<SnapshotId>, present: &HashSet<Oid>) -> Result<Vec<SnapshotId>> {
        let (mut chain, mut seen, mut spare) = (Vec::new(), HashSet::new(), None);
        let (mut next, mut time) = (now, Timestamp::MAX);
        loop {
            while let Some(id) = next.take().filter(|id| seen.insert(*id)) {
                chain.push(id);
                if present.contains(&id.0) {
                    let commit = self.commit(id)?;
                    let Some(parent) = commit.parents.last() else { return Ok(chain) };
                    (next, time) = (Some(*parent), commit.time);
                }
            }
            let spare: &mut Vec<Snapshot> = match &mut spare {
                Some(spare) => spare,
                none => none.insert(self.own_commits(present)?),
            };
            spare.retain(|commit| !seen.contains(&commit.id) && commit.time <= time);
            let parents: HashSet<_> = spare.iter().flat_map(|commit| &commit.parents).collect();
            match spare
                .iter()
                .filter(|commit| !parents.contains(&commit.id))
                .max_by_key(|commit| (commit.time, commit.id))
            {
                Some(newest) => next = Some(newest.id),
                None => return Ok(chain),
            }
        }
    }
}

/// Paths relative to a tree whose content is lost. `None` if the tree itself is.
type Lost = Option<Rc<[Vec<u8>]>>;

struct Salvage<'a> {
    store: &'a Store,
    present: HashSet<Oid>,
    lost: HashMap<Oid, Lost>,
    /// Where lost content may still be, and where to put it.
    folder: Option<(&'a Path, &'a Batch<'a>)>,
}

impl Salvage<'_> {
    /// The snapshot without the files that are lost; `None` if all are.
    fn mend(&mut self, batch: &Batch, old: &Snapshot) -> Result<Option<Snapshot>> {
        let (Some(lost), mut new) = (self.lost_in(old.tree, b"")?, old.clone()) else { return Ok(None) };
        if !lost.is_empty() {
            new.tree =
                self.store.patch(batch, Some(old.tree), lost.iter().map(|path| (path.as_slice(), None)).collect())?;
            new.left_out.extend(lost.iter().cloned().map(RepoPath::trusted));
        }
        Ok(Some(new))
    }

    fn lost_in(&mut self, tree: Oid, folder: &[u8]) -> Result<Lost> {
        if let Some(known) = self.lost.get(&tree) {
            return Ok(known.clone());
        } else if !self.present.contains(&tree) {
            return Ok(None);
        }
        let mut lost = Vec::new();
        for (name, node) in parse(&self.store.tree_bytes(Some(tree))?)? {
            match node {
                Node::File(file)
                    if self.present.contains(&file.blob.0) || self.heal(&join(folder, name), file.blob.0)? => {}
                Node::File(_) => lost.push(name.to_vec()),
                Node::Folder(id) => match self.lost_in(id, &join(folder, name))? {
                    Some(inner) => lost.extend(inner.iter().map(|path| join(name, path))),
                    None => lost.push(name.to_vec()),
                },
            }
        }
        Ok(self.lost.entry(tree).or_insert(Some(lost.into())).clone())
    }

    /// Stores the file at `path` again, if it is the lost blob.
    fn heal(&mut self, path: &[u8], blob: Oid) -> Result<bool> {
        /// Bounds the read of a file that has grown since.
        const LARGEST: u64 = 1 << 30;
        let Some((root, batch)) = self.folder else { return Ok(false) };
        let file = read(&root.join(os_path(path)), LARGEST, None).ok().flatten();
        let Some(file) = file.filter(|file| file.version.blob.0 == blob) else { return Ok(false) };
        batch.put_hashed(blob, ObjectType::Blob, &file.bytes)?;
        Ok(self.present.insert(blob))
    }
}
