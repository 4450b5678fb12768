//! The files of a history's folder: creating, locking, sweeping and measuring them.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use git2::Oid;
use jiff::Timestamp;

use super::Store;
use super::durable::{self, TEMPORARY, children, list};
use crate::error::During;
use crate::{Error, Result};

/// Raised when an older Belay could no longer write to a history safely.
const FORMAT: u32 = 1;
const HEAD: &str = "ref: refs/heads/main\n";
/// Git's own upkeep stays off: it does not know which objects a snapshot in progress counts on.
const CONFIG: &str = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n\tlongpaths = true\n\
                      [gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n\
                      [pack]\n\twindowMemory = 64m\n\twriteReverseIndex = false\n";
/// When a worktree's history linked its packs. Commits from before then are another history's.
pub(crate) const SHARED_UNTIL: &str = "shared-until";

/// The right to write to a history. The operating system takes it back when the process dies.
pub(crate) struct WriteLock(File);

impl Drop for WriteLock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is just starting shares the descriptor.
        self.0.unlock().ok();
    }
}

impl Store {
    /// A file of Belay's own, beside git's.
    pub(crate) fn own_file(&self, name: &str) -> PathBuf {
        self.git_dir().join("belay").join(name)
    }

    pub(crate) fn check_format(&self) -> Result<()> {
        let stated = durable::read_if_present(&self.own_file("format"))?.unwrap_or_default();
        match stated.to_str_lossy().trim().parse() {
            Ok(found) if found > FORMAT => Err(Error::NewerFormat { git_dir: self.git_dir().to_owned(), found }),
            _ => Ok(()),
        }
    }

    /// Takes the lock, creates whatever is missing, and clears what a crash left behind.
    pub(crate) fn prepare(&self) -> Result<WriteLock> {
        self.check_format()?;
        let git_dir = self.git_dir();
        let is_new = !git_dir.join("HEAD").exists();
        let mut folders = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        for folder in ["belay", "objects/pack", "refs/heads"].map(|name| git_dir.join(name)) {
            folders.recursive(true).create(&folder).during("create", &folder)?;
        }
        let path = self.own_file("lock");
        let file = File::options().create(true).write(true).truncate(false).open(&path).during("open", &path)?;
        let lock = match file.try_lock() {
            Ok(()) => WriteLock(file),
            Err(TryLockError::WouldBlock) => return Err(Error::Locked(git_dir.to_owned())),
            Err(TryLockError::Error(cause)) => return Err(cause).during("lock", &path),
        };
        for (name, content) in [("belay/format", format!("{FORMAT}\n").as_str()), ("config", CONFIG), ("HEAD", HEAD)] {
            let path = git_dir.join(name);
            if durable::read_if_present(&path)?.as_deref() != Some(content.as_bytes()) {
                durable::replace(&path, content.as_bytes())?;
            }
        }
        if is_new {
            let folders = [git_dir.join("objects"), git_dir.join("refs"), git_dir.join("..")];
            folders.iter().try_for_each(|folder| durable::flush(folder))?;
        }
        self.sweep()?;
        self.close_files();
        Ok(lock)
    }

    /// Removes unfinished files and stale locks, and sets aside the empty objects that a power cut leaves.
    fn sweep(&self) -> Result<()> {
        let folders = ["", "belay", "objects", "objects/pack", "refs/heads"];
        for path in folders.iter().flat_map(|folder| children(&self.git_dir().join(folder))) {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            let lacks_pack =
                (name.ends_with(b".idx") || name.ends_with(b".rev")) && !path.with_extension("pack").exists();
            if name.starts_with(TEMPORARY.as_bytes())
                || name.starts_with(b".tmp-")
                || name.ends_with(b".lock")
                || lacks_pack
            {
                // On Windows, a git that outlived the crash may still hold its file. The next sweep gets it.
                fs::remove_file(&path).ok();
            } else if name.ends_with(b".pack") && !path.with_extension("idx").exists() {
                self.index_again(&path)?;
            }
        }
        let mut empty =
            self.loose_objects()?.into_iter().filter(|(_, path)| path.metadata().is_ok_and(|it| it.len() == 0));
        empty.try_for_each(|(_, path)| self.set_aside(&path))
    }

    /// A pack without an index is either a leftover or all that remains of real snapshots, so it is never deleted.
    pub(crate) fn index_again(&self, pack: &Path) -> Result<()> {
        match self.git().run(&["index-pack", &pack.to_string_lossy()]) {
            Err(_) if !super::pack::is_intact(pack)? => self.set_aside(pack),
            other => other.map(drop),
        }
    }

    /// The folder of what repairs have set aside, if there is any.
    pub fn damaged_data(&self) -> Option<PathBuf> {
        Some(self.own_file("damaged")).filter(|folder| folder.exists())
    }

    /// Moves a damaged file to `belay/damaged/`, where it stays until the owner deletes it.
    pub(crate) fn set_aside(&self, path: &Path) -> Result<()> {
        let folder = self.own_file("damaged");
        fs::create_dir_all(&folder).during("create", &folder)?;
        let name = path.strip_prefix(self.git_dir()).unwrap_or(path).to_string_lossy().replace(['/', '\\'], "-");
        tracing::warn!(path = %path.display(), "setting a damaged file aside");
        let place = folder.join(format!("{}-{name}", Timestamp::now().as_millisecond()));
        belay_system::rename(path, &place).during("set aside", path)
    }

    pub(crate) fn loose_objects(&self) -> Result<Vec<(Oid, PathBuf)>> {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let folders = list(&self.git_dir().join("objects"))?.into_iter().filter(|folder| name(folder).len() == 2);
        let identify =
            |path: PathBuf| Some(((name(path.parent()?) + &name(&path)).parse::<crate::BlobId>().ok()?.0, path));
        let files = folders.map(|folder| list(&folder)).collect::<Result<Vec<_>>>()?;
        Ok(files.into_iter().flatten().filter_map(identify).collect())
    }

    /// The `.pack` files that have an index.
    pub(crate) fn packs(&self) -> Result<Vec<PathBuf>> {
        let is_pack =
            |path: &PathBuf| path.extension().is_some_and(|it| it == "pack") && path.with_extension("idx").exists();
        Ok(list(&self.pack_folder())?.into_iter().filter(is_pack).collect())
    }

    /// Shares another history's packs through hard links. Neither history then depends on the other, so each can be
    /// thinned or deleted by itself. Where links cannot be made, the first snapshot stores its own copies.
    pub(crate) fn link_packs_of(&self, other: &Self) -> Result<()> {
        durable::replace(&self.own_file(SHARED_UNTIL), Timestamp::now().to_string().as_bytes())?;
        for pack in other.packs().unwrap_or_default() {
            let link = |from: &Path| fs::hard_link(from, self.pack_folder().join(from.file_name().unwrap_or_default()));
            link(&pack).and_then(|()| link(&pack.with_extension("idx"))).ok();
        }
        self.close_files();
        durable::flush(&self.pack_folder())
    }

    /// The room on the history's disk, if the system tells.
    pub(crate) fn free_bytes(&self) -> Option<u64> {
        fs4::available_space(self.git_dir()).ok()
    }

    /// The size of the history's files, without damaged ones. A pack that several histories share is split between them.
    pub fn disk_bytes(&self) -> u64 {
        size(self.git_dir()).saturating_sub(size(&self.own_file("damaged")))
    }
}

pub(crate) fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => children(path).map(|child| size(&child)).sum(),
        Ok(metadata) => metadata.len() / links(&metadata),
        Err(_) => 0,
    }
}

/// How many names a file has. Windows does not say.
pub(crate) fn links(metadata: &fs::Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(metadata).max(1);
    #[cfg(not(unix))]
    {
        let _ = metadata;
        1
    }
}
