//! Keeps the mirror of `.git` up to date. Packs are hard links, which cost no room and outlive `gc`; the rest is copied.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::Tips;
use crate::{
    Lack, Look, Result, Spares,
    disk::{self, Stamp},
    error::During,
};

/// Objects that the project has dropped stay this long, in case that was the beginning of its deletion.
const SURPLUS_LIFE: Duration = Duration::from_secs(600);
/// Loose objects are linked as packs are when there are more new ones than this, or one is larger than this: copying
/// them would outlast a hook, and double the room that they take.
const MOST_COPIED: usize = 1000;
const LARGEST_COPIED: u64 = 1 << 20;
/// An index up to this size is mirrored whenever it changes, and a larger one only along with the refs.
const SMALL_INDEX: u64 = 1 << 20;
/// Large, and either fetched again or made again: LFS's and git-annex's content, and git's own accelerators.
const NOT_MIRRORED: [&str; 6] =
    ["lfs", "annex", "commit-graph", "commit-graphs", "multi-pack-index", "fsmonitor--daemon"];

/// The files and folders of a `.git`, relative to it.
#[derive(Default)]
pub(super) struct Listing {
    folders: BTreeSet<PathBuf>,
    /// Named by their content, and so never changed.
    objects: BTreeSet<PathBuf>,
    others: BTreeSet<PathBuf>,
}

impl Listing {
    /// A folder that could not be listed for want of descriptors must not pass for an empty one.
    fn of(git_dir: &Path) -> Result<Self> {
        let (mut listing, mut waiting) = (Self::default(), vec![PathBuf::new()]);
        while let Some(folder) = waiting.pop() {
            let holds_objects = holds_objects(&folder);
            let is_among_refs = folder.iter().any(|name| name == "refs");
            let entries = match fs::read_dir(git_dir.join(&folder)) {
                Err(error) if belay_system::is_shortage(&error) => return Err(error).during("list", git_dir),
                entries => entries.into_iter().flatten().flatten(),
            };
            for entry in entries {
                let (name, path) = (entry.file_name(), folder.join(entry.file_name()));
                let name = name.to_string_lossy();
                let is_passing = name.starts_with("tmp_") || name.starts_with(".tmp") || NOT_MIRRORED.contains(&&*name);
                if name.ends_with(".lock") || (is_passing && !is_among_refs) {
                    continue;
                }
                if disk::is_folder(&entry) {
                    waiting.push(path);
                } else if entry.file_type().is_ok_and(|kind| kind.is_file() || kind.is_symlink()) {
                    if holds_objects { &mut listing.objects } else { &mut listing.others }.insert(path);
                }
            }
            listing.folders.insert(folder);
        }
        Ok(listing)
    }
}

/// Whether a folder in a `.git` is `objects/pack` or one of the folders of loose objects, a submodule's too.
pub(super) fn holds_objects(folder: &Path) -> bool {
    let is_named = |path: Option<&Path>, name: &str| path.and_then(Path::file_name) == Some(OsStr::new(name));
    is_named(folder.parent(), "objects") && !is_named(Some(folder), "info") && !folder.iter().any(|name| name == "refs")
}

fn is_packed(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("pack"))
}

/// A stamp that changes when a ref, a stash, a pack or the config does, and how long ago the last of them changed.
/// Git replaces a ref by renaming, so the folders tell.
pub(super) fn stamp_of(git_dir: &Path) -> (Stamp, Duration) {
    let files = [
        "HEAD",
        "config",
        "packed-refs",
        "logs/refs/stash",
        "objects",
        "objects/pack",
        "reftable",
        "hooks",
        "info/exclude",
    ];
    let mut paths: Vec<_> = files.iter().map(|name| git_dir.join(name)).collect();
    let mut waiting = vec![git_dir.join("refs")];
    while let Some(folder) = waiting.pop() {
        waiting.extend(disk::entries(&folder).filter(disk::is_folder).map(|entry| entry.path()));
        paths.push(folder);
    }
    let index = git_dir.join("index").metadata().ok().filter(|index| index.len() <= SMALL_INDEX);
    let found: Vec<_> = paths.iter().map(|path| path.metadata().ok()).chain([index]).collect();
    let stamps: Vec<_> = found.iter().map(|metadata| metadata.as_ref().map(Stamp::of)).collect();
    (Stamp::of_all(&(stamps, git_dir.exists())), found.iter().flatten().map(disk::age).min().unwrap_or(Duration::MAX))
}

impl Spares {
    /// Adds the project's objects, and changes nothing else: the mirror is still one of the repository as it was.
    pub(super) fn mirror_objects(&mut self, tips: &Tips, most_bytes: u64) -> Result<Listing> {
        let (from, to) = (self.dot_git(), self.mirror_dir());
        belay_system::make_private_dir(&self.folder).during("create", &self.folder)?;
        let (listing, held) = (Listing::of(&from)?, Listing::of(&to)?);
        belay_system::make_private_dir(&to).during("create", &to)?;
        for folder in listing.folders.difference(&held.folders).filter(|it| !it.iter().any(|name| name == "refs")) {
            fs::create_dir_all(to.join(folder)).during("create", folder)?;
        }
        let size = |path: &PathBuf| from.join(path).metadata().map_or(0, |metadata| metadata.len());
        let (new, mut unlinked): (Vec<_>, _) = (listing.objects.difference(&held.objects).collect(), Vec::new());
        for path in new.iter().copied() {
            if !is_packed(path) {
                let is_costly = new.len() > MOST_COPIED || size(path) > LARGEST_COPIED;
                if !(is_costly && fs::hard_link(from.join(path), to.join(path)).is_ok()) {
                    copy(&from.join(path), &to.join(path))?;
                }
            } else if fs::hard_link(from.join(path), to.join(path))
                .is_err_and(|it| it.kind() != io::ErrorKind::NotFound)
            {
                unlinked.push(path);
            }
        }
        let packs = || listing.objects.iter().filter(|path| is_packed(path));
        if unlinked.is_empty() || packs().map(size).sum::<u64>() <= most_bytes {
            unlinked.into_iter().try_for_each(|path| copy(&from.join(path), &to.join(path)))?;
        } else {
            self.pack_unpushed(tips, Stamp::of_all(&packs().collect::<Vec<_>>()), most_bytes)?;
            self.mirror.lack = Some(Lack::OnlyUnpushed);
        }
        if !held.objects.is_subset(&listing.objects) && self.mirror.lack.is_none() {
            self.mirror.has_surplus_since.get_or_insert_with(Instant::now);
        }
        Ok(listing)
    }

    pub(super) fn is_surplus_due(&self, look: Look) -> bool {
        look == Look::Scan && self.mirror.has_surplus_since.is_some_and(|since| since.elapsed() > SURPLUS_LIFE)
    }

    /// Makes it a mirror of the repository as it is now.
    pub(super) fn mirror_the_rest(&mut self, listing: &Listing, look: Look) -> Result<()> {
        let (from, to) = (self.dot_git(), self.mirror_dir());
        let held = Listing::of(&to)?;
        let is_own = |path: &&PathBuf| self.mirror.lack.is_some() && path.as_os_str() == super::unpushed::BOUNDARY;
        let mut surplus: Vec<_> = held.others.difference(&listing.others).filter(|path| !is_own(path)).collect();
        if self.is_surplus_due(look) {
            self.mirror.has_surplus_since = None;
            surplus.extend(held.objects.difference(&listing.objects).filter(|_| self.mirror.lack.is_none()));
        }
        // These go first, since a branch `a/b` may follow a branch `a`, or the reverse.
        for path in surplus
            .into_iter()
            .chain(held.folders.intersection(&listing.others))
            .filter(|path| path.as_os_str() != "config")
        {
            self.mirror.copied.remove(path);
            disk::remove_all(&to.join(path))?;
        }
        for folder in listing.folders.difference(&held.folders) {
            fs::create_dir_all(to.join(folder)).during("create", folder)?;
        }
        for path in &listing.others {
            let Ok(metadata) = from.join(path).symlink_metadata() else { continue };
            if self.mirror.copied.get(path) != Some(&Stamp::of(&metadata)) {
                copy(&from.join(path), &to.join(path))?;
                self.mirror.copied.remove(path);
                self.mirror.copied.extend(Stamp::if_settled(&metadata).map(|stamp| (path.clone(), stamp)));
            }
        }
        Ok(())
    }
}

/// Replaces `to`, and never writes into it. A file that git has removed meanwhile is no error.
fn copy(from: &Path, to: &Path) -> Result<()> {
    let staged = to.with_file_name(".tmp-copy");
    disk::remove_all(&staged)?;
    let copied = match fs::read_link(from) {
        Ok(target) => disk::make_link(&target, &staged),
        Err(_) => from
            .metadata()
            .and_then(|it| disk::refuse_placeholder(&it))
            .and_then(|()| fs::copy(from, &staged).map(drop)),
    };
    match copied {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        copied => copied.and_then(|()| belay_system::rename(&staged, to)).during("copy", from),
    }
}
