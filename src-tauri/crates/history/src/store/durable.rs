//! The store's own files: written durably under names that its sweep knows, with errors that name the path.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use belay_system::flush_to_drive;
use tempfile::NamedTempFile;

use crate::error::During;
use crate::{Result, parallel};

/// Every unfinished file starts with this, as git's own do, so that one sweep finds them all.
pub(crate) const TEMPORARY: &str = "tmp_";
/// Flushes that wait at the same time share one commit of the file system's journal.
const FLUSHES_AT_ONCE: usize = 8;

pub(crate) fn temporary_in(folder: &Path) -> Result<NamedTempFile> {
    tempfile::Builder::new().prefix(TEMPORARY).tempfile_in(folder).during("create a file in", folder)
}

/// Replaces a file so that a crash leaves the old content or the new, and the new once this returns.
pub(crate) fn replace(path: &Path, content: &[u8]) -> Result<()> {
    belay_system::replace_with(stage(path, content)?, path).during("write", path)
}

fn stage(path: &Path, content: &[u8]) -> Result<NamedTempFile> {
    let mut file = temporary_in(path.parent().expect("a file has a folder"))?;
    file.write_all(content).during("write", path)?;
    Ok(file)
}

/// Like [`replace`], but `earlier` files and folders reach the disk first, and then `between` runs.
pub(crate) fn replace_after(
    earlier: &[PathBuf],
    path: &Path,
    content: &[u8],
    between: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let file = stage(path, content)?;
    let mut paths: Vec<&Path> = earlier.iter().map(PathBuf::as_path).collect();
    paths.push(file.path());
    parallel::map_on(paths.len().min(FLUSHES_AT_ONCE), &paths, |path| flush_to_drive(path).during("flush", path))
        .into_iter()
        .collect::<Result<()>>()?;
    if cfg!(target_os = "macos") {
        file.as_file().sync_all().during("flush", path)?;
    }
    between()?;
    rename(file, path)?;
    belay_system::flush_name(path).during("flush", path)
}

/// Moves a temporary file into place, and flushes nothing.
pub(crate) fn rename(file: NamedTempFile, path: &Path) -> Result<()> {
    belay_system::rename_temporary(file, path).during("write", path)
}

/// Flushes a file, or the names in a folder, through the drive's own cache.
pub(crate) fn flush(path: &Path) -> Result<()> {
    belay_system::flush(path).during("flush", path)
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
