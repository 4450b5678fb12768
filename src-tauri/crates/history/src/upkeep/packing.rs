//! Gathering objects into packs with deltas, which libgit2 does poorly. The system's git only ever adds a pack;
//! Belay deletes what it replaces, so a git that outlives a crash can do no harm.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use git2::Oid;

use crate::error::During;
use crate::store::layout::{links, size};
use crate::store::{durable, pack};
use crate::system_git::{Git, id_of};
use crate::{Error, Recorder, Result, SnapshotId, Store};

/// Present from a rewrite until the objects that it orphaned are gone.
pub(super) const PRUNE_MARK: &str = "prune-pending";
/// A loose object takes a whole disk block, some twenty times its packed size.
const WORTH_PACKING: usize = 256;
/// Each version of a file is stored whole until it is packed, so a few large ones are worth it too.
const WORTH_PACKING_BYTES: u64 = 4 << 20;
/// Packs hold no deltas against each other. This much beside the largest is often another copy of a large file.
const WORTH_MERGING_BYTES: u64 = 256 << 10;
/// Every lookup of a new object tries each pack, and each that is read takes a file descriptor.
const MANY_PACKS: usize = 12;
/// Rewriting a large pack that a worktree shares doubles it, so that is done only when there are this many.
const MOST_WITH_SHARED: usize = 32;
/// Packs up to this size are always merged.
const SMALL_PACK: u64 = 1 << 20;
const SMALL_PACK_WHEN_ASKED: u64 = 64 << 20;
/// How many files are deleted in one turn with the writer.
const DELETIONS_AT_ONCE: usize = 128;

impl Store {
    /// Whether enough has piled up for [`Recorder::pack`] to be worth its while.
    pub fn needs_packing(&self) -> bool {
        let loose = self.loose_objects().unwrap_or_default();
        if self.own_file(PRUNE_MARK).exists() || loose.len() >= WORTH_PACKING {
            return true;
        }
        let loose_bytes = loose.iter().map(|(_, file)| size(file)).sum();
        let packs = self.packs_to_merge(SMALL_PACK, loose_bytes).unwrap_or_default();
        let beside_largest: u64 = packs.iter().rev().skip(1).map(|(bytes, _)| bytes).sum();
        loose_bytes >= WORTH_PACKING_BYTES || packs.len() >= MANY_PACKS || beside_largest >= WORTH_MERGING_BYTES
    }

    /// Whether packs have piled up so that packing should not wait until the folder is idle.
    pub fn has_many_packs(&self) -> bool {
        self.packs_to_merge(SMALL_PACK, 0).is_ok_and(|packs| packs.len() >= MANY_PACKS)
    }

    /// Smallest first, with their sizes. Each pack that stays is over twice as large as all smaller ones together. So
    /// packs are few, and the work of packing follows what is new.
    fn packs_to_merge(&self, small: u64, loose_bytes: u64) -> Result<Vec<(u64, PathBuf)>> {
        let (all, mut packs) = (self.packs()?, Vec::new());
        for pack in &all {
            let Ok(metadata) = pack.metadata() else { continue };
            if links(&metadata) == 1 || metadata.len() <= SMALL_PACK || all.len() > MOST_WITH_SHARED {
                packs.push((metadata.len(), pack.clone()));
            }
        }
        packs.sort();
        let (mut total, mut merged) = (loose_bytes, 0);
        for (at, (bytes, _)) in packs.iter().enumerate() {
            if *bytes <= small.max(2 * total) {
                merged = at + 1;
            }
            total += bytes;
        }
        packs.truncate(merged);
        Ok(packs)
    }

    pub(super) fn objects_in(&self, pack: &Path) -> Result<Vec<Oid>> {
        let index = pack.with_extension("idx");
        pack::listed(&fs::read(&index).during("read", &index)?)
            .ok_or_else(|| Error::Damaged(format!("{} is not a pack index", index.display())))
    }

    /// The objects that `now` reaches and `known` does not, newest first.
    fn list(&self, now: SnapshotId, known: Option<SnapshotId>, filter: &[&str]) -> Result<Vec<u8>> {
        let range = known.map_or(now.to_string(), |known| format!("{known}..{now}"));
        self.git().run(&[&["rev-list", "--objects", &range], filter].concat())
    }

    /// Has git write the listed objects as one durable pack.
    pub(crate) fn write_pack<'a>(
        &self,
        git: Git,
        lines: impl Iterator<Item = &'a [u8]>,
        options: &[&str],
    ) -> Result<Option<PathBuf>> {
        let input: Vec<u8> = lines.flat_map(|line| [line, b"\n"]).flatten().copied().collect();
        if input.is_empty() {
            return Ok(None);
        }
        self.step("write a pack")?;
        let base = self.pack_folder().join("pack");
        let base = base.to_string_lossy();
        let args = [&["pack-objects", "-q", "--delta-base-offset", &base], options].concat();
        let name = git.stop_on(self.end_of_upkeep()).feed(&args, &input)?;
        let pack = self.pack_folder().join(format!("pack-{}.pack", name.trim().as_bstr()));
        [&pack, &pack.with_extension("idx"), &self.pack_folder()]
            .into_iter()
            .try_for_each(|path| durable::flush(path))?;
        self.close_files();
        Ok(Some(pack))
    }

    fn delete(&self, files: &[PathBuf]) -> Result<()> {
        self.step("delete what was packed")?;
        self.close_files();
        // The pack goes first: an index alone is swept away, while a pack alone would be indexed again.
        let with_index = |path: &PathBuf| [Some(path.clone()), path.extension().map(|_| path.with_extension("idx"))];
        let outcome =
            files.iter().flat_map(with_index).flatten().try_for_each(|path| durable::remove_if_present(&path));
        self.close_files();
        outcome
    }

    fn remove_empty_folders(&self) {
        for folder in durable::children(&self.git_dir().join("objects")).filter(|folder| *folder != self.pack_folder())
        {
            fs::remove_dir(folder).ok();
        }
    }
}

impl Recorder {
    /// Packs what has piled up, on one core. It loses nothing and changes no id.
    pub fn pack(&self) -> Result<()> {
        let _job = self.begin_upkeep();
        self.merge(SMALL_PACK, &["--threads=1"])
    }

    /// Like [`Self::pack`], but thorough and on all cores.
    pub fn compact(&self) -> Result<()> {
        let _job = self.begin_upkeep();
        self.merge_thoroughly()
    }

    pub(super) fn merge_thoroughly(&self) -> Result<()> {
        self.merge(SMALL_PACK_WHEN_ASKED, &[])?;
        self.amend(|ledger| {
            ledger.store.remove_empty_folders();
            Ok(())
        })
    }

    fn merge(&self, small: u64, options: &[&str]) -> Result<()> {
        let store = self.store();
        let Some(tips) = self.amend(|ledger| Ok(ledger.tips()))? else { return Ok(()) };
        if store.own_file(PRUNE_MARK).exists() {
            return self.prune();
        }
        let (mut objects, mut files): (HashSet<_>, Vec<_>) = store.loose_objects()?.into_iter().unzip();
        let is_tidy = files.is_empty();
        for (_, pack) in store.packs_to_merge(small, files.iter().map(|file| size(file)).sum())? {
            objects.extend(store.objects_in(&pack)?);
            files.push(pack);
        }
        if is_tidy && files.len() <= 1 {
            return Ok(());
        }
        let mut settled = Some(tips.now);
        while let Some(id) = settled.filter(|id| objects.contains(&id.0)) {
            settled = store.commit(id)?.parents.last().copied();
        }
        let listed = store.list(tips.now, settled, &[])?;
        let named: Vec<_> = listed.lines().filter(|line| id_of(line).is_some_and(|id| objects.remove(&id))).collect();
        // What nothing reaches is kept too: a snapshot in progress may be counting on it.
        let unnamed: Vec<_> = objects.iter().map(Oid::to_string).collect();
        let lines = named.into_iter().chain(unnamed.iter().map(String::as_bytes));
        let pack = store.write_pack(store.git(), lines, options)?;
        files.retain(|file| Some(file) != pack.as_ref());
        files.chunks(DELETIONS_AT_ONCE).try_for_each(|files| self.amend(|_| store.delete(files)))
    }

    /// Repacks what `now` reaches, and deletes everything else.
    pub(super) fn prune(&self) -> Result<()> {
        let store = self.store();
        let git = || store.git();
        let (tips, loose, mut files) =
            self.amend(|ledger| Ok((ledger.tips(), store.loose_objects()?, store.packs()?)))?;
        let Some(tips) = tips else { return Ok(()) };
        files.extend(loose.into_iter().map(|(_, path)| path));
        // A rewrite leaves trees without deltas, and git looks for new ones only when told to. Blobs keep theirs.
        let structure = store.list(tips.now, None, &["--filter=blob:none"])?;
        let is_structure: HashSet<_> = structure.lines().filter_map(id_of).collect();
        let all = store.list(tips.now, None, &[])?;
        let blobs = all.lines().filter(|line| id_of(line).is_some_and(|id| !is_structure.contains(&id)));
        let packs =
            [store.write_pack(git(), structure.lines(), &["--no-reuse-delta"])?, store.write_pack(git(), blobs, &[])?];
        self.amend(|ledger| {
            // A save made meanwhile may have reused an object that nothing reached before.
            let since = store.list(ledger.tips().unwrap_or(tips).now, Some(tips.now), &[])?;
            let last = store.write_pack(git(), since.lines(), &[])?;
            files.retain(|file| !packs.iter().chain([&last]).flatten().any(|pack| pack == file));
            store.delete(&files)?;
            store.remove_empty_folders();
            durable::flush(&store.pack_folder())?;
            durable::remove_if_present(&store.own_file(PRUNE_MARK))
        })
    }
}
