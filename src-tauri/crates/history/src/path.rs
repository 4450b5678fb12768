use std::borrow::{Borrow, Cow};
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Relative to the repository's root, separated by `/`, not empty, with no `.`, `..` or `.git`.
/// It holds bytes, since a file's name need not be UTF-8.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoPath(Vec<u8>);

#[derive(Debug, thiserror::Error)]
#[error("the path {path:?} {problem}")]
pub struct InvalidPath {
    path: BString,
    problem: &'static str,
}

impl RepoPath {
    /// Checks `path`, and drops its `.` parts and its doubled or closing separators.
    pub fn new(path: impl AsRef<[u8]>) -> Result<Self, InvalidPath> {
        let path = path.as_ref();
        let refuse = |problem| Err(InvalidPath { path: path.into(), problem });
        let is_separator = |byte: &u8| *byte == b'/' || (cfg!(windows) && *byte == b'\\');
        let parts: Vec<_> = path.split(is_separator).filter(|part| !matches!(*part, b"" | b".")).collect();
        if path.first().is_some_and(is_separator) || (cfg!(windows) && path.contains(&b':')) {
            refuse("is not relative to the repository")
        } else if path.contains(&0) {
            refuse("contains a NUL byte")
        } else if parts.is_empty() {
            refuse("names no file or folder inside the repository")
        } else if parts.contains(&b"..".as_slice()) {
            refuse("contains `..`")
        } else if parts.iter().any(|part| is_dot_git(part)) {
            refuse("leads into `.git`")
        } else {
            Ok(Self(parts.join(&b'/')))
        }
    }

    /// For a path made of names that [`is_plain_name`] has passed.
    pub(crate) fn trusted(path: Vec<u8>) -> Self {
        Self(path)
    }

    /// From a path relative to the root, as the operating system spells it.
    pub fn from_path(path: &Path) -> Result<Self, InvalidPath> {
        Self::new(path.as_os_str().as_encoded_bytes())
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The path relative to the root, for the operating system.
    pub fn to_path(&self) -> PathBuf {
        os_path(&self.0).components().collect()
    }

    pub fn file_name(&self) -> &[u8] {
        split(&self.0).1
    }

    /// The folder that holds this path, or `None` if that is the root.
    pub fn parent(&self) -> Option<Self> {
        Some(split(&self.0).0).filter(|parent| !parent.is_empty()).map(|parent| Self(parent.to_vec()))
    }

    /// Whether this is `folder` itself or lies beneath it.
    pub fn starts_with(&self, folder: &Self) -> bool {
        is_within(&self.0, &folder.0)
    }

    /// Whether it holds the sign that is shown in place of bytes that are not UTF-8.
    pub fn may_stand_for_others(&self) -> bool {
        self.0.contains_str("\u{fffd}")
    }

    /// Like [`Self::starts_with`], for a `folder` that was read off the screen.
    pub fn is_shown_within(&self, folder: &Self) -> bool {
        self.starts_with(folder) || is_within(self.0.to_str_lossy().as_bytes(), &folder.0)
    }
}

/// Whether a file system could take `name` for `.git`.
pub(crate) fn is_dot_git(name: &[u8]) -> bool {
    let name = if cfg!(windows) { name.trim_end_with(|c| c == '.' || c == ' ') } else { name };
    name.eq_ignore_ascii_case(b".git") || (cfg!(windows) && name.eq_ignore_ascii_case(b"git~1"))
}

/// Whether `name` can be one part of a [`RepoPath`].
pub(crate) fn is_plain_name(name: &[u8]) -> bool {
    let is_special = |byte: &u8| *byte == b'/' || (cfg!(windows) && matches!(byte, b'\\' | b':'));
    !matches!(name, b"" | b"." | b"..") && !is_dot_git(name) && !name.iter().any(is_special)
}

pub(crate) fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() { name.to_vec() } else { [folder, b"/", name].concat() }
}

/// `path` and each folder above it, the root aside.
pub(crate) fn with_folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.find_iter("/").map(|end| &path[..end]).chain([path])
}

/// The entries of a map by path that are `folder` itself or lie beneath it.
pub(crate) fn within<'a, V>(
    map: &'a BTreeMap<Vec<u8>, V>,
    folder: &[u8],
) -> impl Iterator<Item = (&'a Vec<u8>, &'a V)> + use<'a, V> {
    let prefix = join(folder, b"");
    let own = map.get_key_value(folder).filter(|_| !folder.is_empty());
    own.into_iter().chain(map.range(prefix.clone()..).take_while(move |(path, _)| path.starts_with(&prefix)))
}

/// A path's folder (empty for the root) and its last name.
pub(crate) fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b"", path))
}

pub(crate) fn is_within(path: &[u8], folder: &[u8]) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
}

pub(crate) fn os_path(path: &[u8]) -> Cow<'_, Path> {
    path.to_path_lossy()
}

impl FromStr for RepoPath {
    type Err = InvalidPath;

    fn from_str(path: &str) -> Result<Self, InvalidPath> {
        Self::new(path)
    }
}

impl Borrow<[u8]> for RepoPath {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for RepoPath {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.to_str_lossy())
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_bstr().fmt(f)
    }
}

/// Text where the path is UTF-8, and otherwise its bytes, so that every path comes back exactly.
impl Serialize for RepoPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.serialize_bytes(&self.0),
        }
    }
}

impl<'de> Deserialize<'de> for RepoPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(BString::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
