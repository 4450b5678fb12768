//! Which of a project's commits brought a line.

use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use belay_history::RepoPath;
use belay_system::{GitFailure, GitJob};
use bstr::ByteSlice;

use super::{READING, ignored_revisions};
use crate::error::Result;
use crate::program::Git;
use crate::project::Project;

/// Reads a project's commits. Paths are relative to the watched folder, and the caller decides which may be shown.
pub struct Origins {
    job: GitJob,
    project: Project,
}

/// One line, as `git blame` tells it.
#[derive(Clone, Debug, Default)]
pub struct Blamed {
    pub commit: String,
    pub author: String,
    /// When the author made the commit, in seconds since 1970.
    pub time: i64,
    pub subject: String,
    /// Where the line stood in that commit, unless that is outside the watched folder.
    pub path: Option<RepoPath>,
    /// Counted from 0.
    pub index: usize,
    /// The commit before, and the file's path there. None if the file was new.
    pub previous: Option<(String, RepoPath)>,
    /// The commit has no parent here, which in a shallow clone does not mean that it had none.
    pub is_root: bool,
}

impl Git {
    /// All that is asked of the answer must be done within `limit`.
    pub fn origins(&self, root: &Path, limit: Duration) -> Result<Origins> {
        let project = Project::open(self, root, limit)?;
        Ok(Origins { job: project.inert()?.config(READING.iter().copied()), project })
    }
}

impl Origins {
    /// None if there is no such commit, or no such file in it.
    pub fn file(&self, commit: &str, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        let mut name = OsString::from(format!("{commit}:./"));
        name.push(path.as_bytes().to_os_str_lossy());
        match self.job.output(&["cat-file".into(), "blob".into(), name]) {
            Err(GitFailure::Failed { .. }) => Ok(None),
            content => Ok(Some(content?)),
        }
    }

    /// One answer for each of `lines`, which are counted from 0. It looks past spacing, renames and moves.
    pub fn blame(&self, commit: &str, path: &RepoPath, lines: Range<usize>) -> Result<Vec<Blamed>> {
        let range = format!("-L{},{}", lines.start + 1, lines.end);
        let words = ["blame", "--line-porcelain", "--no-textconv", "--no-root", "-w", "-M", "-C", &range];
        let mut args: Vec<OsString> = words.map(Into::into).into();
        args.extend(ignored_revisions::options(&self.project)?.into_iter().map(Into::into));
        args.extend([commit.into(), "--".into(), path.as_bytes().to_os_str_lossy().into_owned()]);
        let blame = self.job.output(&args).map_err(|error| self.project.explain(error.into()))?;
        let (mut answers, mut next) = (Vec::new(), Blamed::default());
        for line in blame.split_str("\n") {
            let (name, value) = line.split_once_str(" ").unwrap_or((line, b""));
            let text = value.to_str_lossy();
            match name {
                [b'\t', ..] => answers.push(std::mem::take(&mut next)),
                _ if next.commit.is_empty() => {
                    next.commit = name.to_str_lossy().into_owned();
                    next.index = text.split(' ').next().and_then(|it| it.parse().ok()).unwrap_or(1_usize) - 1;
                }
                b"author" => next.author = text.into_owned(),
                b"author-time" => next.time = text.parse().unwrap_or_default(),
                b"summary" => next.subject = text.into_owned(),
                b"boundary" => next.is_root = true,
                b"filename" => next.path = self.inside(value),
                b"previous" => {
                    let (commit, path) = value.split_once_str(" ").unwrap_or_default();
                    next.previous = self.inside(path).map(|path| (commit.to_str_lossy().into_owned(), path));
                }
                _ => {}
            }
        }
        Ok(answers)
    }

    /// A commit's message, after its subject.
    pub fn body(&self, commit: &str) -> Result<String> {
        Ok(self.job.line(&["log", "-1", "--format=%b", commit, "--"])?)
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(self.job.line(&["rev-parse", "--is-shallow-repository"])? == "true")
    }

    /// A name that git had to quote is not followed.
    fn inside(&self, from_top: &[u8]) -> Option<RepoPath> {
        RepoPath::new(from_top.strip_prefix(&self.project.prefix[..]).filter(|_| !from_top.starts_with(b"\""))?).ok()
    }
}
