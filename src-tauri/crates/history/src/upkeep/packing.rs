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
/// Every lookup of a new object tries each pack.
const MANY_PACKS: usize = 12;
/// Packs up to this size are always merged. Larger ones only when the smaller ones add up to half of them, so that
/// the work of packing follows what is new.
const SMALL_PACK: u64 = 1 << 20;
const SMALL_PACK_WHEN_ASKED: u64 = 64 << 20;
/// How many files are deleted in one turn with the writer.
const DELETIONS_AT_ONCE: usize = 128;

impl Store {
    /// Whether enough has piled up for [`Recorder::pack`] to be worth its while.
    pub fn needs_packing(&self) -> bool {
        self.own_file(PRUNE_MARK).exists()
            || self.loose_objects().is_ok_and(|loose| loose.len() >= WORTH_PACKING)
            || self.packs().is_ok_and(|packs| packs.len() >= MANY_PACKS)
    }

    pub(super) fn objects_in(&self, pack: &Path) -> Result<Vec<Oid>> {
        let index = pack.with_extension("idx");
        pack::listed(&fs::read(&index).during("read", &index)?)
            .ok_or_else(|| Error::Damaged(format!("{} is not a pack index", index.display())))
    }

    /// The objects that `now` reaches and `known` does not, newest first.
    fn list(&self, now: SnapshotId, known: Option<SnapshotId>, filter: &[&str]) -> Result<Vec<u8>> {
        let range = known.map_or(now.to_string(), |known| format!("{known}..{now}"));
        Git::in_history(self.git_dir()).run(&[&["rev-list", "--objects", &range], filter].concat())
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
        let mut total: u64 = files.iter().map(|file| size(file)).sum();
        // Rewriting a large pack that a worktree shares would double it.
        let is_own = |pack: &PathBuf| pack.metadata().is_ok_and(|it| links(&it) == 1 || it.len() <= SMALL_PACK);
        let mut packs: Vec<_> = store.packs()?.into_iter().filter(is_own).map(|pack| (size(&pack), pack)).collect();
        packs.sort();
        let is_tidy = files.is_empty();
        for (bytes, pack) in packs {
            if bytes <= small.max(2 * total) {
                total += bytes;
                objects.extend(store.objects_in(&pack)?);
                files.push(pack);
            }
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
        let pack = store.write_pack(Git::in_history(store.git_dir()), lines, options)?;
        files.retain(|file| Some(file) != pack.as_ref());
        files.chunks(DELETIONS_AT_ONCE).try_for_each(|files| self.amend(|_| store.delete(files)))
    }

    /// Repacks what `now` reaches, and deletes everything else.
    pub(super) fn prune(&self) -> Result<()> {
        let store = self.store();
        let git = || Git::in_history(store.git_dir());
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
