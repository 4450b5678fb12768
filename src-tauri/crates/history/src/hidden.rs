use bstr::ByteSlice;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::Reason;
use crate::path::{is_dot_git, os_path};

const SECRET_NAMES: &[&str] = &[
    ".env",
    ".envrc",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".pypirc",
    ".git-credentials",
    ".htpasswd",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
];
const SECRET_ENDINGS: &[&str] = &[".env", ".pem", ".key", ".p12", ".pfx", ".p8", ".ppk", ".jks", ".keystore"];
const SECRET_FOLDERS: &[&str] = &[".ssh", ".gnupg", ".aws"];
/// `.env.example` and its like document the variables, and hold no values.
const TEMPLATE_WORDS: &[&str] = &["example", "sample", "template", "dist", "defaults"];

/// The one definition of what is closed to assistants.
#[derive(Clone, Debug)]
pub struct Hidden {
    exclude: Gitignore,
}

impl Hidden {
    /// `exclude` is in gitignore syntax. As in git, a malformed pattern matches nothing.
    pub fn new(exclude: &[String]) -> Self {
        Self { exclude: patterns(exclude) }
    }

    /// Why `path` (relative to the root, separated by `/`) or a folder above it is closed, if it is.
    pub fn reason(&self, path: &[u8], is_dir: bool) -> Option<Reason> {
        from_the_top(path, is_dir).find_map(|(path, is_dir)| {
            let name = crate::path::split(path).1;
            if is_git_data(name) {
                Some(Reason::GitData)
            } else if self.excludes(path, is_dir) {
                Some(Reason::Excluded)
            } else {
                is_secret(name, is_dir).then_some(Reason::Secret)
            }
        })
    }

    /// Whether `exclude` matches `path` or a folder above it.
    pub fn is_excluded(&self, path: &[u8], is_dir: bool) -> bool {
        !self.exclude.is_empty() && from_the_top(path, is_dir).any(|(path, is_dir)| self.excludes(path, is_dir))
    }

    /// Whether the file at `path`, or a folder above it, is named like a secret.
    pub fn is_secret(path: &[u8]) -> bool {
        from_the_top(path, false).any(|(path, is_dir)| is_secret(crate::path::split(path).1, is_dir))
    }

    /// Whether `exclude` matches `path` itself, whatever the folders above it.
    pub(crate) fn excludes(&self, path: &[u8], is_dir: bool) -> bool {
        !self.exclude.is_empty() && self.exclude.matched(os_path(path), is_dir).is_ignore()
    }
}

/// Each folder above `path`, and then `path`, with whether it is a folder.
fn from_the_top(path: &[u8], is_dir: bool) -> impl Iterator<Item = (&[u8], bool)> {
    path.find_iter("/").map(|end| (&path[..end], true)).chain([(path, is_dir)])
}

/// Compiles settings in gitignore syntax, for paths relative to the root.
pub(crate) fn patterns(lines: &[String]) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    // Where the file system folds case, another spelling would reach the same file.
    builder.case_insensitive(cfg!(any(windows, target_os = "macos"))).ok();
    for line in lines {
        builder.add_line(None, line).ok();
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

pub(crate) fn is_git_data(name: &[u8]) -> bool {
    is_dot_git(name) || name.eq_ignore_ascii_case(b".shadowgit.git")
}

pub(crate) fn is_secret(name: &[u8], is_dir: bool) -> bool {
    let name = name.to_str_lossy().to_ascii_lowercase();
    if is_dir {
        return SECRET_FOLDERS.contains(&name.as_str());
    }
    // An editor's backup of a secret is as secret.
    let name = name.trim_end_matches('~');
    let name = [".bak", ".orig", ".old"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
    if name.starts_with(".env.") || name.ends_with(".env") {
        return !name.split('.').any(|word| TEMPLATE_WORDS.contains(&word));
    }
    SECRET_NAMES.contains(&name) || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
