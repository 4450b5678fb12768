//! The permissions of private files, for which git's trees have no room.
//!
//! One file is only ever appended to. Each line has a digest of a path and its content, and the permissions with which
//! they were last seen together. A history that has never met a private file has no such file.

use std::collections::HashMap;
use std::io::Write;

use super::{Store, durable};
use crate::error::During;
use crate::{BlobId, RepoPath, Result};

const FILE: &str = "permissions";

/// Whether some users may not read a file with these permissions.
pub(crate) fn is_private(permissions: u32) -> bool {
    permissions & 0o044 != 0o044
}

/// The permissions of the versions that were private.
#[derive(Debug, Default)]
pub struct PrivateFiles(HashMap<String, u32>);

impl PrivateFiles {
    pub fn permissions(&self, path: &[u8], blob: BlobId) -> Option<u32> {
        self.0.get(&key(path, blob)).copied()
    }

    pub(crate) fn of(&self, path: &RepoPath, blob: BlobId) -> Option<u32> {
        self.permissions(path.as_bytes(), blob)
    }
}

/// It names no path, so a purge has nothing to remove here.
fn key(path: &[u8], blob: BlobId) -> String {
    hex::encode(&BlobId::of(&[path, blob.as_bytes()].concat()).as_bytes()[..10])
}

impl Store {
    pub(crate) fn note_permissions(&self, seen: &[(Vec<u8>, BlobId, u32)]) -> Result<()> {
        let path = self.own_file(FILE);
        if seen.is_empty() || !(seen.iter().any(|(.., permissions)| is_private(*permissions)) || path.exists()) {
            return Ok(());
        }
        // Each line begins with its separator, so that one which a crash cut short spoils no other.
        let lines = seen.iter().map(|(path, blob, permissions)| format!("\n{} {permissions:03o}", key(path, *blob)));
        let file = belay_system::private_file().append(true).create(true).open(&path);
        file.and_then(|mut file| file.write_all(lines.collect::<String>().as_bytes())).during("write", &path)
    }

    pub fn private_files(&self) -> Result<PrivateFiles> {
        let (bytes, mut private) =
            (durable::read_if_present(&self.own_file(FILE))?.unwrap_or_default(), HashMap::new());
        for (key, digits) in String::from_utf8_lossy(&bytes).lines().filter_map(|line| line.split_once(' ')) {
            match u32::from_str_radix(digits, 8).ok().filter(|_| digits.len() == 3) {
                Some(permissions) if is_private(permissions) => drop(private.insert(key.to_owned(), permissions)),
                Some(_) => drop(private.remove(key)),
                None => {}
            }
        }
        Ok(PrivateFiles(private))
    }
}
