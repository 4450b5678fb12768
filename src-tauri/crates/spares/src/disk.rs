//! What the other modules ask of the file system.

use std::{
    fs::{self, Metadata},
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use crate::{Result, error::During};

/// A write within one tick of the file system's clock leaves the times as they were.
pub(crate) const TICK: Duration = Duration::from_millis(40);

/// A digest of a file's size, times and mode. A build that hashes otherwise only reads each file once more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp(u64);

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self::of_all(&(metadata.len(), metadata.modified().ok(), changed_at(metadata), mode(metadata)))
    }

    pub fn of_all(parts: &impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        parts.hash(&mut hasher);
        Self(hasher.finish())
    }

    /// Nothing if the file is so fresh that another write could go unseen.
    pub fn if_settled(metadata: &Metadata) -> Option<Self> {
        (age(metadata) > TICK).then(|| Self::of(metadata))
    }
}

pub(crate) fn age(metadata: &Metadata) -> Duration {
    changed_at(metadata).elapsed().unwrap_or_else(|ahead| ahead.duration())
}

fn changed_at(metadata: &Metadata) -> SystemTime {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32)
    }
    #[cfg(not(unix))]
    metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
}

/// Windows knows only whether a file is read-only.
pub(crate) fn mode(metadata: &Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777;
    #[cfg(not(unix))]
    if metadata.permissions().readonly() { 0o444 } else { 0o666 }
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    #[cfg(unix)]
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(mode);
    #[cfg(not(unix))]
    let permissions = {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        permissions
    };
    fs::set_permissions(path, permissions)
}

/// Which drive `path` is on, or else the nearest folder above it that exists.
pub(crate) fn device(path: &Path) -> Option<u64> {
    let metadata = path.ancestors().find_map(|folder| folder.metadata().ok());
    #[cfg(unix)]
    return metadata.map(|metadata| std::os::unix::fs::MetadataExt::dev(&metadata));
    #[cfg(not(unix))]
    metadata.map(|_| 0)
}

/// What tells a folder from any other, whatever its name. An inode alone would not, since those are used again.
pub(crate) fn identity(folder: &Path) -> Option<(u64, SystemTime)> {
    let metadata = folder.metadata().ok().filter(Metadata::is_dir)?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some((inode, metadata.created().ok().filter(|created| *created > SystemTime::UNIX_EPOCH)?))
}

/// What stands at `path`, without following a link there. Not being able to look is an error, and not absence.
pub(crate) fn standing(path: &Path) -> io::Result<Option<Metadata>> {
    match path.symlink_metadata() {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        found => found.map(Some),
    }
}

/// For before a copy, which would download it.
pub(crate) fn refuse_placeholder(metadata: &Metadata) -> io::Result<()> {
    if belay_system::is_placeholder(metadata) { Err(io::Error::other(crate::Lack::Placeholder)) } else { Ok(()) }
}

/// `path` with the links among the folders above it followed, as far as those exist.
pub(crate) fn with_links_resolved(path: &Path) -> PathBuf {
    let resolve = |above: &Path| Some(dunce::canonicalize(above).ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().skip(1).find_map(resolve).unwrap_or_else(|| path.to_owned())
}

pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

pub(crate) fn is_folder(entry: &fs::DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir())
}

pub(crate) fn remove_all(path: &Path) -> Result<()> {
    match standing(path).during("find", path)? {
        Some(metadata) if metadata.is_dir() => fs::remove_dir_all(path).during("delete", path),
        Some(_) => fs::remove_file(path).during("delete", path),
        None => Ok(()),
    }
}

pub(crate) fn make_link(target: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    // A link there leads nowhere unless its target has backslashes.
    #[cfg(windows)]
    std::os::windows::fs::symlink_file(target.to_string_lossy().replace('/', "\\"), path)
}

/// Copies a folder into a new one. A file that `may_share` becomes a hard link, where the file system allows it.
pub(crate) fn copy_tree(from: &Path, to: &Path, may_share: &dyn Fn(&Path) -> bool) -> Result<()> {
    fs::create_dir_all(to).during("create", to)?;
    for entry in fs::read_dir(from).during("list", from)? {
        let entry = entry.during("list", from)?;
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        let kind = entry.file_type().during("read", &source)?;
        if kind.is_dir() {
            copy_tree(&source, &target, may_share)?;
        } else if kind.is_symlink() {
            fs::read_link(&source).and_then(|leads_to| make_link(&leads_to, &target)).during("copy", &source)?;
        } else if kind.is_file() && !(may_share(&source) && fs::hard_link(&source, &target).is_ok()) {
            fs::copy(&source, &target).during("copy", &source)?;
        }
    }
    Ok(())
}
