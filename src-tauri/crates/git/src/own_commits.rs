//! The commits that the person made in a project, as opposed to those that they pulled.

use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;

use crate::error::Result;
use crate::program::{Git, records};

/// Several working days' worth, even of a busy assistant.
const MOST_COMMITS: &str = "--max-count=1000";
const TIME_LIMIT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub struct OwnCommit {
    /// Abbreviated.
    pub id: String,
    /// In seconds since 1970. A rebase does not change it.
    pub authored: i64,
    pub subject: String,
}

impl Git {
    /// The latest that change anything under `root`, on any branch, newest first and without merges. The person is
    /// known by git's `user.email`, so without that, or outside a repository, there are none.
    pub fn own_commits(&self, root: &Path) -> Result<Vec<OwnCommit>> {
        let job = self.job(root, TIME_LIMIT).config([("log.showSignature", "false")]).runs_no_programs();
        let email = job.line(&["config", "user.email"])?;
        if email.is_empty() || !root.ancestors().any(|folder| folder.join(".git").exists()) {
            return Ok(Vec::new());
        }
        let author = format!("--author=<{email}>");
        let chosen =
            ["log", "--branches", "--no-merges", "--since=1.year", "--fixed-strings", "-i", &author, MOST_COMMITS];
        let shown = ["-z", "--no-use-mailmap", "--no-follow", "--encoding=UTF-8", "--format=%h %at %s", "--", "."];
        let listing = job.output(&[&chosen[..], &shown].concat())?;
        let commit = |record: &[u8]| {
            let record = record.to_str_lossy();
            let (id, rest) = record.split_once(' ')?;
            let (authored, subject) = rest.split_once(' ')?;
            Some(OwnCommit { id: id.into(), authored: authored.parse().ok()?, subject: subject.into() })
        };
        Ok(records(&listing).filter_map(commit).collect())
    }
}
