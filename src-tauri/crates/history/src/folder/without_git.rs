//! A project's rules, read from its files, for when git refuses it or is not there to ask. Nothing here runs a program
//! or follows a setting to one, so it is safe in a repository that git does not trust.

use std::path::{Path, PathBuf};

use super::project::GitDirs;
use super::spelling::Spelling;
use super::tracked::Tracked;
use crate::worktrees::{common_dir_of, git_dir_of};

/// A key of git's settings, in lower case, and its value.
pub(super) type Setting = (Vec<u8>, Vec<u8>);

/// The repository that `folder` lies in, and the way from its top down to `folder`, with a closing `/` unless empty.
pub(super) fn find_repository(folder: &Path) -> Option<(GitDirs, Vec<u8>)> {
    let (top, own) = folder.ancestors().find_map(|top| Some((top, git_dir_of(top)?)))?;
    let prefix = folder.strip_prefix(top).ok()?.iter().flat_map(|name| [name.as_encoded_bytes(), b"/"]);
    let dirs = GitDirs { common: common_dir_of(top).unwrap_or_else(|| own.clone()), own };
    Some((dirs, prefix.collect::<Vec<_>>().concat()))
}

/// The values of the keys that match `pattern`, in the order of `files`.
pub(super) fn settings(files: &[PathBuf], pattern: &str) -> Result<Vec<Setting>, git2::Error> {
    let mut found = Vec::new();
    for file in files.iter().filter(|file| file.is_file()) {
        git2::Config::open(file)?.entries(Some(pattern))?.for_each(|entry| {
            let value = if entry.has_value() { entry.value_bytes() } else { b"true" };
            found.push((entry.name_bytes().to_vec(), value.to_vec()));
        })?;
    }
    Ok(found)
}

/// What the index has beneath `prefix`. The library reads neither a sparse index nor a split one.
pub(super) fn tracked(index: &Path, prefix: &[u8], spelling: Spelling) -> Result<Tracked, git2::Error> {
    let index = git2::Index::open(index)?;
    Ok(Tracked::new(index.iter().filter_map(|entry| entry.path.strip_prefix(prefix).map(<[u8]>::to_vec)), spelling))
}
