//! Getting bytes onto the disk itself.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use crate::error::During;
use crate::{Result, parallel};

/// Every unfinished file starts with this, as git's own do, so that one sweep finds them all.
pub(crate) const TEMPORARY: &str = "tmp_";
/// Flushes that wait at the same time share one commit of the file system's journal.
const FLUSHES_AT_ONCE: usize = 8;
/// How long a rename waits for a file that another program has open.
const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) fn temporary_in(folder: &Path) -> Result<NamedTempFile> {
    tempfile::Builder::new().prefix(TEMPORARY).tempfile_in(folder).during("create a file in", folder)
}

/// Replaces a file so that a crash leaves the old content or the new, and the new once this returns.
pub(crate) fn replace(path: &Path, content: &[u8]) -> Result<()> {
    replace_after(&[], path, content, || Ok(()))
}

/// Like [`replace`], but `earlier` files and folders reach the disk first, and then `between` runs.
pub(crate) fn replace_after(
    earlier: &[PathBuf],
    path: &Path,
    content: &[u8],
    between: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let folder = path.parent().expect("a file has a folder");
    let mut file = temporary_in(folder)?;
    file.write_all(content).during("write", path)?;
    let mut paths: Vec<&Path> = earlier.iter().map(PathBuf::as_path).collect();
    paths.push(file.path());
    parallel::map_on(paths.len().min(FLUSHES_AT_ONCE), &paths, |path| hand_to_drive(path).during("flush", path))
        .into_iter()
        .collect::<Result<()>>()?;
    if cfg!(target_os = "macos") {
        file.as_file().sync_all().during("flush", path)?;
    }
    between()?;
    rename(file, path)?;
    // Windows cannot flush a folder; flushing the file commits the rename in NTFS's log.
    flush(if cfg!(windows) { path } else { folder })
}

/// Moves a temporary file into place. Unlike `persist`, this replaces a file that is open on Windows.
pub(crate) fn rename(file: NamedTempFile, path: &Path) -> Result<()> {
    let (_, temporary) = file.keep().map_err(|failure| failure.error).during("write", path)?;
    move_file(&temporary, path).inspect_err(|_| drop(fs::remove_file(&temporary))).during("write", path)
}

/// Windows may refuse a rename while a reader, such as git or a virus scanner, has either file open.
pub(crate) fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let is_in_use =
        |error: &io::Error| cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION));
    let start = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(error) if is_in_use(&error) && start.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(2))
            }
            outcome => return outcome,
        }
    }
}

/// Flushes a file, or the names in a folder, through the drive's own cache.
pub(crate) fn flush(path: &Path) -> Result<()> {
    with_open(path, File::sync_all).during("flush", path)
}

/// On macOS this leaves the data in the drive's cache, which one later [`flush`] empties for all files.
fn hand_to_drive(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return with_open(path, |file| Ok(rustix::fs::fsync(file)?));
    #[cfg(not(unix))]
    with_open(path, File::sync_all)
}

fn with_open(path: &Path, flush: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    if cfg!(windows) && path.is_dir() {
        return Ok(());
    }
    // Windows flushes only through a handle that may write, and git's objects are read-only.
    #[cfg(windows)]
    make_writable(path)?;
    flush(&File::options().read(true).write(cfg!(windows)).open(path)?)
}

#[cfg(windows)]
#[expect(clippy::permissions_set_readonly_false, reason = "on Windows this clears one attribute, and grants nothing")]
fn make_writable(path: &Path) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(false);
    fs::set_permissions(path, permissions)
}

/// A file's content, or `None` if there is no such file.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).during("read", path),
    }
}

pub(crate) fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.during("remove", path),
    }
}

/// What a folder holds; nothing if it is gone.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listing => listing.and_then(|listing| listing.map(|entry| Ok(entry?.path())).collect()).during("list", folder),
    }
}

/// What a folder holds; nothing if it cannot be listed.
pub(crate) fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
