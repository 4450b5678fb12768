//! Telling a branch switch, a stash, a pull or a reset from someone's edits.

use std::collections::HashSet;
use std::path::Path;
use std::time::SystemTime;

use bstr::ByteSlice;

use super::project::{Env, GitDirs, Sources};
use super::stamp::changed_at;
use crate::system_git::Git;
use crate::{Change, Kind};

/// Where the project's own repository stands.
#[derive(Clone, Default)]
pub(crate) struct Position {
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// `None` until git has been asked, as for the position that an old snapshot noted.
    marks: Option<Marks>,
    dirs: Option<GitDirs>,
    sources: Sources,
}

#[derive(Clone, PartialEq)]
struct Marks {
    /// The time and the message of the newest entry in HEAD's reflog.
    last_move: String,
    reflog_bytes: u64,
    stash: String,
}

/// Something that git did to the working files.
pub(crate) struct Operation {
    pub kind: Kind,
    pub subject: String,
    /// The files that it can have touched; `None` for any.
    paths: Option<HashSet<Vec<u8>>>,
    finished: SystemTime,
}

impl Position {
    pub fn noted(branch: Option<String>, commit: Option<String>) -> Self {
        Self { branch, commit, ..Self::default() }
    }

    /// Catches up with the repository, and says what git did since the last call, if that changes working files.
    pub fn refresh(&mut self, root: &Path, dirs: Option<&GitDirs>, env: &Env) -> Option<Operation> {
        let Some(dirs) = dirs else {
            *self = Self::default();
            return None;
        };
        if self.dirs.as_ref() == Some(dirs) && !self.sources.have_changed() {
            return None;
        }
        let before = std::mem::replace(self, Self::read(root, dirs, env));
        let marks = self.marks.as_ref()?;
        let has_moved = before.marks.as_ref().map_or(before.commit != self.commit, |old| {
            (&old.last_move, old.reflog_bytes) != (&marks.last_move, marks.reflog_bytes)
        });
        let verb = marks.last_move.split([' ', ':']).nth(1).filter(|_| has_moved);
        let place = self.branch.clone().or_else(|| Some(format!("{:.10}", self.commit.as_ref()?)))?;
        let (kind, subject) = match verb {
            Some("checkout") => (Kind::BranchSwitch, format!("Switch to {place}")),
            Some("pull") => (Kind::Pull, format!("Pull into {place}")),
            Some("merge") => (Kind::Pull, format!("Merge into {place}")),
            Some("rebase") => (Kind::Pull, format!("Rebase {place}")),
            _ if before.branch != self.branch && before.commit != self.commit => {
                (Kind::BranchSwitch, format!("Switch to {place}"))
            }
            _ if before.marks.is_some_and(|old| old.stash != marks.stash) => {
                (Kind::Stash, if verb == Some("reset") { "Stash changes" } else { "Apply a stash" }.to_owned())
            }
            Some("reset") => (Kind::Reset, format!("Reset {place}")),
            _ => return None,
        };
        let mut paths = None;
        if matches!(kind, Kind::BranchSwitch | Kind::Pull) {
            let query =
                ["diff-tree", "-r", "-z", "--name-only", "--relative", before.commit.as_ref()?, self.commit.as_ref()?];
            paths = Some(Git::in_project(root, env).run(&query).ok()?.split_str("\0").map(<[u8]>::to_vec).collect());
        }
        let log = dirs.own.join("logs/HEAD").metadata().ok().filter(|_| has_moved);
        Some(Operation { kind, subject, paths, finished: log.map_or_else(SystemTime::now, |log| changed_at(&log)) })
    }

    fn read(root: &Path, dirs: &GitDirs, env: &Env) -> Self {
        let mut sources = Sources::default();
        for name in ["HEAD", "logs/HEAD", "reftable/tables.list"] {
            sources.add(dirs.own.join(name));
        }
        for name in ["refs/stash", "reftable/tables.list"] {
            sources.add(dirs.common.join(name));
        }
        let ask = |query: &[&str]| Git::in_project(root, env).line(query).ok().filter(|answer| !answer.is_empty());
        let name = ask(&["symbolic-ref", "-q", "HEAD"]);
        if let Some(name) = &name {
            sources.add(dirs.common.join(name));
        }
        let marks = Marks {
            last_move: ask(&["log", "-g", "-1", "--date=unix", "--format=%gd %gs", "HEAD", "--"]).unwrap_or_default(),
            reflog_bytes: dirs.own.join("logs/HEAD").metadata().map_or(0, |log| log.len()),
            stash: ask(&["rev-parse", "-q", "--verify", "refs/stash"]).unwrap_or_default(),
        };
        Self {
            branch: name.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned()),
            commit: ask(&["rev-parse", "-q", "--verify", "HEAD"]),
            marks: Some(marks),
            dirs: Some(dirs.clone()),
            sources,
        }
    }
}

impl Operation {
    /// Whether git made this change. A file written after git finished is someone's edit.
    pub fn explains(&self, root: &Path, change: &Change) -> bool {
        let written = root.join(change.path.to_path()).symlink_metadata().map(|metadata| changed_at(&metadata));
        self.paths.as_ref().is_none_or(|paths| paths.contains(change.path.as_bytes()))
            && !written.is_ok_and(|written| change.new.is_some() && written > self.finished)
    }
}
