//! Replaces a file so that a crash leaves the old content or the new, and the new once the call has returned.
//!
//! The steps are: write a temporary file, [`flush`] it, [`rename`] it, and [`flush_name`]. They are public for the
//! history's store, which flushes many files together.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

/// How long a step waits for a file that another program has open. Virus scanners let go well within it.
const LONGEST_WAIT_FOR_READERS: Duration = Duration::from_secs(2);

/// Gives `path` this content. The new file is private to the user, and a link at `path` is replaced, not followed.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    replace_with(stage(path, content)?, path)
}

/// Puts a finished temporary file in the place of `path`, which must be on the same file system. The file keeps its
/// permissions. If it cannot be put there it is removed, and `path` is as it was.
pub fn replace_with(file: NamedTempFile, path: &Path) -> io::Result<()> {
    file.as_file().sync_all()?;
    rename_temporary(file, path)?;
    flush_name(path)
}

/// A temporary file beside `path` that holds `content`, ready for [`replace_with`].
pub fn stage(path: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = temporary_beside(path)?;
    file.write_all(content)?;
    Ok(file)
}

/// An empty private file in the folder of `path`, removed when dropped. History never records a name like its own.
pub fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".belay-").suffix(".tmp").tempfile_in(folder_of(path))
}

/// Moves a temporary file into place, and flushes nothing. Unlike `persist`, it replaces a file that is open on Windows.
pub fn rename_temporary(file: NamedTempFile, path: &Path) -> io::Result<()> {
    let (_, temporary) = file.keep()?;
    rename(&temporary, path).inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// A rename that waits, as [`when_free`] does.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    when_free(|| fs::rename(from, to))
}

/// Windows may refuse to rename or remove a file that a reader, such as git or a virus scanner, has open. This tries
/// `step` until the reader has let go.
pub fn when_free<T>(step: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    retry(step, |error| cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)))
}

fn retry<T>(mut step: impl FnMut() -> io::Result<T>, is_in_use: impl Fn(&io::Error) -> bool) -> io::Result<T> {
    let start = Instant::now();
    loop {
        match step() {
            Err(error) if is_in_use(&error) && start.elapsed() < LONGEST_WAIT_FOR_READERS => {
                std::thread::sleep(Duration::from_millis(2))
            }
            outcome => return outcome,
        }
    }
}

/// Makes it durable that a file which was just created or renamed is found at `path`.
pub fn flush_name(path: &Path) -> io::Result<()> {
    // Windows cannot flush a folder; flushing the file commits the rename in NTFS's log.
    match flush(if cfg!(windows) { path } else { folder_of(path) }) {
        // Some network file systems cannot flush a folder, and have no need to.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        outcome => outcome,
    }
}

/// Flushes a file, or the names in a folder, through the drive's own cache.
pub fn flush(path: &Path) -> io::Result<()> {
    with_open(path, File::sync_all)
}

/// Like [`flush`], but on macOS it leaves the data in the drive's cache, which one later [`flush`] empties for all files.
pub fn flush_to_drive(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return with_open(path, |file| Ok(rustix::fs::fsync(file)?));
    #[cfg(not(unix))]
    flush(path)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_tried_again_only_while_its_file_is_in_use() {
        let mut errors = [ErrorKind::ResourceBusy, ErrorKind::NotFound, ErrorKind::Other].into_iter();
        let step = || errors.next().map_or(Ok(()), |kind| Err(kind.into()));
        let outcome = retry(step, |error| error.kind() == ErrorKind::ResourceBusy);
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::NotFound);
    }
}
