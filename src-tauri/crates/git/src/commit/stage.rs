//! Builds the index of a commit in a private copy, so that the user's own staging is neither used up nor swept in.

use std::collections::HashSet;

use belay_history::{Hidden, RepoPath};
use belay_system::GitJob;
use bstr::ByteSlice;

use super::entries::set_entries;
use crate::error::{Result, refuse};
use crate::program::{listing, records};
use crate::project::Project;
use crate::raw::{Change, Version, changes};

/// What a commit is asked to cover.
pub(super) struct Selection<'a> {
    pub project: &'a Project,
    /// Empty for everything.
    pub paths: &'a [RepoPath],
    pub hidden: &'a Hidden,
    /// The parent commit, or the empty tree before the first.
    pub base: &'a str,
    /// In a merge or the like, what git has staged belongs to the commit, hidden or not.
    pub keeps_staged: bool,
}

pub(super) struct Staged {
    pub changes: Vec<Change>,
    /// Staged in the user's index, but on disk as in the base, whose version this is.
    pub unchanged: Vec<(Vec<u8>, Version)>,
    /// Changed, but hidden or a repository of its own.
    pub left_out: Vec<RepoPath>,
}

impl Selection<'_> {
    /// A path of git's as a path in the watched folder.
    pub fn inside(&self, path: &[u8]) -> Option<RepoPath> {
        RepoPath::new(path.strip_prefix(&self.project.prefix[..])?).ok()
    }

    pub fn is_hidden(&self, path: &RepoPath) -> bool {
        self.hidden.reason(path.as_bytes(), false).is_some()
    }

    /// Stages the files in scope, and unstages all else. `job` has a private index.
    pub fn stage(&self, job: &GitJob) -> Result<Staged> {
        let mut left_out = Vec::new();
        let mut admit = |path: &[u8]| {
            let asked = |path: &RepoPath| self.paths.is_empty() || self.paths.iter().any(|it| path.starts_with(it));
            let inside = self.inside(path).filter(asked)?;
            if self.is_hidden(&inside) || path.ends_with(b"/") {
                left_out.push(inside);
                return None;
            }
            Some(inside)
        };

        let against_base = ["diff-index", "-z", "--cached", "--ignore-submodules=none", self.base, "--"];
        let mut unchanged = changes(&job.output(&against_base)?);
        let (mut gone, mut present) = (Vec::new(), Vec::new());
        for change in changes(&job.output(&["diff-files", "-z", "--ignore-submodules=dirty", "--", "."])?) {
            let list = if change.status == b'D' { &mut gone } else { &mut present };
            list.extend(admit(&change.path));
        }
        update(job, &["--force-remove"], &gone)?;
        let untracked = job.output(&["ls-files", "-z", "--others", "--exclude-standard", "--full-name"])?;
        present.extend(records(&untracked).filter_map(&mut admit));
        update(job, &["--add", "--remove", "--replace"], &present)?;

        let staged = changes(&job.output(&against_base)?);
        let differing: HashSet<_> = staged.iter().map(|change| &change.path).collect();
        unchanged.retain(|change| !differing.contains(&change.path));
        let unchanged = unchanged.into_iter().map(|change| (change.path, change.old)).collect();
        let (changes, others): (Vec<_>, Vec<_>) =
            staged.into_iter().partition(|change| self.keeps_staged || admit(&change.path).is_some());
        if let Some(conflict) = changes.iter().find(|change| change.status == b'U') {
            return refuse(format!("{} has a conflict that is not resolved yet", conflict.path.as_bstr()));
        }
        set_entries(job, others.iter().map(|change| (&change.path[..], &change.old)))?;
        left_out.sort();
        left_out.dedup();
        left_out.retain(|path| !changes.iter().any(|change| self.inside(&change.path).as_ref() == Some(path)));
        Ok(Staged { changes, unchanged, left_out })
    }
}

fn update(job: &GitJob, how: &[&str], paths: &[RepoPath]) -> Result<()> {
    if !paths.is_empty() {
        job.feed(&[&["update-index"], how, &["-z", "--stdin"]].concat(), &listing(paths))?;
    }
    Ok(())
}
