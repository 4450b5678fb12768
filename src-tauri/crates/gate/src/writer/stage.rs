//! Puts new content on the disk, under a temporary name and with the mode that it is to have.

use std::collections::BTreeSet;
use std::io::{self, Write};

use bstr::ByteSlice;
use cap_std::fs::{File, OpenOptions};

use super::journal::Item;
use crate::sandbox::Place;
use crate::{Kind, SafePath, Sandbox};

/// Flushing files one by one takes milliseconds each; Linux can flush a whole file system at once.
pub(super) fn flushes_in_bulk(files: usize) -> bool {
    cfg!(target_os = "linux") && files > 64
}

#[cfg_attr(windows, expect(unused_variables, reason = "Windows has no such permissions"))]
pub(super) fn stage(
    staged: &Place,
    current: Option<Place>,
    item: &Item,
    content: &[u8],
    private: Option<u32>,
    sync: bool,
) -> io::Result<()> {
    let kind = item.after.map_or(Kind::File, |after| after.kind);
    if kind == Kind::Link {
        #[cfg(unix)]
        return staged.dir.symlink_contents(content.to_path_lossy(), &staged.name);
        #[cfg(windows)]
        return staged.dir.symlink_file(content.replace("/", "\\").to_path_lossy(), &staged.name);
    }
    let replaced = match (current, item.before) {
        (Some(place), Some(before)) if before.kind.is_file() => place.metadata()?.map(|it| (it, before.kind)),
        _ => None,
    };
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::mode(
        &mut options,
        match kind {
            // Private until it has the old file's mode, which may be private too.
            _ if replaced.is_some() => 0o600,
            Kind::Executable => private.unwrap_or(0o777) | 0o100,
            _ => private.unwrap_or(0o666) & !0o111,
        },
    );
    let mut file = staged.dir.open_with(&staged.name, options.write(true).create_new(true))?;
    file.write_all(content)?;
    #[cfg(unix)]
    if let Some((old, old_kind)) = replaced {
        use cap_std::fs::{MetadataExt, Permissions, PermissionsExt};
        // Only root may give a file away, and only root can be editing another's file.
        let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
        let mode = old.mode() & 0o7777;
        let mode = match kind {
            _ if kind == old_kind => mode,
            Kind::Executable => mode | 0o100 | (mode & 0o044) >> 2,
            _ => mode & !0o111,
        };
        file.set_permissions(Permissions::from_mode(private.map_or(mode, |private| mode & (private | !0o077))))?;
    }
    #[cfg(windows)]
    if let Some((old, _)) = replaced {
        file.set_permissions(old.permissions())?;
    }
    if sync { flush_to_drive(&file) } else { Ok(()) }
}

/// On macOS `sync_all` also empties the drive's own cache, which takes milliseconds. [`flush`] does that once for all.
fn flush_to_drive(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    return Ok(rustix::fs::fsync(file)?);
    #[cfg(not(unix))]
    file.sync_all()
}

/// Makes the folders' entries and the staged files durable and, `in_bulk`, all else on their file systems.
#[cfg(unix)]
pub(super) fn flush(sandbox: &Sandbox, folders: &BTreeSet<&SafePath>, in_bulk: bool) -> io::Result<()> {
    let mut drives = std::collections::BTreeMap::new();
    for folder in folders {
        let Some(dir) = sandbox.folder(folder)? else { continue };
        // The handle itself may be one that only names the folder, and cannot flush it.
        let dir = dir.open(".")?;
        if !in_bulk {
            // Some network file systems cannot flush a folder, and have no need to.
            let _ = flush_to_drive(&dir);
        }
        drives.insert(cap_std::fs::MetadataExt::dev(&dir.metadata()?), dir);
    }
    for dir in drives.values() {
        #[cfg(target_os = "linux")]
        if in_bulk {
            rustix::fs::syncfs(dir)?;
        }
        if cfg!(target_os = "macos") {
            let _ = dir.sync_all();
        }
    }
    Ok(())
}

/// NTFS logs renames by itself.
#[cfg(not(unix))]
pub(super) fn flush(_: &Sandbox, _: &BTreeSet<&SafePath>, _: bool) -> io::Result<()> {
    Ok(())
}
