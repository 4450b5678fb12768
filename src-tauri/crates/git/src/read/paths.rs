//! Which paths a read may name.

use belay_history::RepoPath;
use bstr::ByteSlice;

use super::Read;
use crate::error::{GitError, Result, refuse};

impl Read<'_> {
    pub(super) fn is_hidden(&self, path: &[u8], is_dir: bool) -> bool {
        let (path, is_dir) = path.strip_suffix(b"/").map_or((path, is_dir), |folder| (folder, true));
        !path.is_empty() && self.reader.hidden.is_some_and(|hidden| hidden.reason(path, is_dir).is_some())
    }

    /// Git reads a tracked file through a folder that has since become a link, wherever that leads.
    pub(super) fn is_behind_link(&self, path: &[u8]) -> bool {
        self.project.as_ref().is_some_and(|project| {
            path.find_iter("/").any(|end| project.root.join(path[..end].to_path_lossy()).is_symlink())
        })
    }

    /// Refuses a path, relative to the watched folder, that leaves it or is hidden.
    pub(super) fn check_path(&self, path: &str, is_dir: bool) -> Result<()> {
        if !path.starts_with('/') && path.split('/').all(|part| matches!(part, "" | ".")) {
            return Ok(());
        }
        let checked = RepoPath::new(path).map_err(|error| GitError::Refused(error.to_string()))?;
        if self.is_hidden(checked.as_bytes(), is_dir || path.ends_with('/')) {
            return refuse(format!("{path} is closed to assistants: it is named like a secret, or excluded"));
        }
        Ok(())
    }

    /// As [`Self::check_path`], for a pathspec. What a wildcard matches is dealt with later.
    pub(super) fn check_pathspec(&self, pathspec: &str) -> Result<()> {
        let (magic, pattern) = split_magic(pathspec);
        let harmless = |word| matches!(word, "" | "!" | "^" | "exclude" | "glob" | "icase" | "literal");
        if !magic.split(',').all(harmless) || pattern.starts_with(':') {
            return refuse(format!("the pathspec {pathspec} is not allowed; give a path relative to the repository"));
        }
        if is_exclusion(pathspec) { Ok(()) } else { self.check_path(pattern, false) }
    }

    /// Checks the file of a `log -L` value, which follows the first `:` that is not part of the range.
    pub(super) fn check_line_range(&self, value: &str) -> Result<()> {
        let function = value.trim_start_matches('^').strip_prefix(':');
        let range = function.unwrap_or(value);
        let mut in_pattern = false;
        let mut letters = range.char_indices();
        while let Some((at, letter)) = letters.next() {
            match letter {
                '\\' => drop(letters.next()),
                '/' if function.is_none() => in_pattern = !in_pattern,
                ':' if !in_pattern => return self.check_path(&range[at + 1..], false),
                _ => {}
            }
        }
        refuse(format!("the option -L{value} names no file; write -L START,END:FILE or -L :FUNCTION:FILE"))
    }
}

pub(super) fn is_exclusion(pathspec: &str) -> bool {
    split_magic(pathspec).0.split(',').any(|word| matches!(word, "!" | "^" | "exclude"))
}

/// A pathspec's magic words, and its pattern.
fn split_magic(pathspec: &str) -> (&str, &str) {
    match pathspec.strip_prefix(':') {
        Some(rest) if rest.starts_with('(') => rest[1..].split_once(')').unwrap_or((rest, "")),
        Some(rest) if rest.starts_with(['!', '^']) => rest.split_at(1),
        _ => ("", pathspec),
    }
}
