//! Commits in a project's own repository, with the user's identity, hooks, signing and filters.

mod entries;
mod operation;
mod patch;
mod preview;
mod stage;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use belay_gate::{Permit, Stop};
use belay_history::{Hidden, RepoPath};
use belay_system::GitJob;
use bstr::ByteSlice;
use entries::set_entries;
pub use patch::{FilePatch, FileState, Merge, PatchPreview};
pub use preview::{CommitFile, CommitPreview, Content};
use stage::Selection;

use crate::error::{GitError, Result, refuse};
use crate::program::Git;
use crate::project::Project;
use crate::raw::{Change, changes};

/// What is kept of the hooks' output: enough for a linter's complaints, and still a small answer.
const OUTPUT_BYTES: usize = 8 * 1024;
/// For tidying up after a commit, which must happen even if its hooks used up the time limit.
const TIDY_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Committed {
    pub id: String,
    /// Abbreviated as the project's git does it.
    pub short_id: String,
    /// As committed; a hook may have changed it.
    pub subject: String,
    /// What the hooks printed.
    pub output: String,
    /// What did not go as previewed, a sentence each, such as a hook that changed the commit.
    pub warnings: Vec<String>,
}

impl Git {
    /// The folder that git takes the project's hooks from, which `core.hooksPath` may put among its files.
    /// `None` for a plain folder.
    pub fn hooks_dir(&self, root: &Path) -> Option<PathBuf> {
        Project::open(self, root, TIDY_LIMIT).ok().map(|project| project.hooks)
    }

    /// What committing `paths`, or every changed and new file if there are none, would do.
    /// Writes nothing to the project or its `.git`, and runs none of its hooks or filters.
    pub fn preview_commit(
        &self,
        root: &Path,
        paths: &[RepoPath],
        hidden: &Hidden,
        timeout: Duration,
    ) -> Result<CommitPreview> {
        let project = Project::open(self, root, timeout)?;
        preview::preview(&project, paths, hidden).map_err(|error| project.explain(error))
    }

    /// Commits what `preview` showed, or fails with [`GitError::Stale`]. Other staged work stays staged, and if the
    /// commit fails the index is as it was.
    ///
    /// A hook may still change what is committed, as it may for the user. [`Committed::warnings`] then says so.
    #[expect(clippy::too_many_arguments, reason = "no two of them belong together")]
    pub fn commit(
        &self,
        _permit: &Permit,
        root: &Path,
        preview: &CommitPreview,
        message: &str,
        hidden: &Hidden,
        timeout: Duration,
        stop: &Stop,
    ) -> Result<Committed> {
        let project = self.open_for_commit(root, timeout)?;
        let CommitPreview { paths, base, .. } = preview;
        let selection = Selection { project: &project, paths, hidden, base, keeps_staged: preview.operation.is_some() };
        let shown: HashSet<_> = preview.files.iter().map(|file| &file.path).collect();
        let staged = selection.stage(&project.on_index_copy("index")?.stop_on(stop));
        // Checked after staging, so that a save during it cannot slip in.
        match preview::preview(&project, paths, hidden) {
            Ok(again) if again.fingerprint == preview.fingerprint => {}
            Ok(_) | Err(GitError::Refused(_)) => return Err(GitError::Stale),
            Err(error) => return Err(error),
        }
        let staged = staged?;
        let is_shown = |path: &[u8]| selection.inside(path).is_some_and(|path| shown.contains(&path));
        if let Some(unseen) = staged.changes.iter().find(|change| !is_shown(&change.path)) {
            return refuse(format!("a filter changes {}, which the preview did not show", unseen.path.as_bstr()));
        }

        self.commit_staged(&project, base, &staged.changes, message, stop, |job, committed| {
            let settled = committed.iter().map(|change| (&change.path[..], &change.new));
            // A file that was staged and then changed back is in no commit, and no longer staged or in conflict either.
            let reset = staged.unchanged.iter().map(|(path, version)| (&path[..], version));
            set_entries(job, reset.chain(settled)).map(|()| None)
        })
    }

    fn open_for_commit(&self, root: &Path, timeout: Duration) -> Result<Project> {
        let project = Project::open(self, root, timeout)?;
        if project.index.with_extension("lock").exists() {
            return refuse("another git process is at work in this repository (index.lock exists); try again after it");
        }
        Ok(project)
    }

    /// Commits the scratch file `index`, which holds `planned` on top of `base`. `settle` then brings the user's own
    /// index up to what was committed, and may give a warning.
    fn commit_staged(
        &self,
        project: &Project,
        base: &str,
        planned: &[Change],
        message: &str,
        stop: &Stop,
        settle: impl FnOnce(&GitJob, &[Change]) -> Result<Option<String>>,
    ) -> Result<Committed> {
        let job = project.plain.clone().env("GIT_INDEX_FILE", project.scratch("index")).stop_on(stop);
        // Left running, git's background maintenance would be ended together with the commit's process group.
        let job = job.config([("gc.auto", "0"), ("maintenance.auto", "false")]);
        let commit = job.process(&["commit", "--quiet", "--cleanup=whitespace", "--file=-"]).stdin(message);
        let finished = commit.run(OUTPUT_BYTES, |_| {})?;
        let output = finished.output.text();
        let outcome = job.check("commit".as_ref(), finished.ending, &output).map_err(GitError::from);

        let job = self.job(&project.root, TIDY_LIMIT);
        let id = job.line(&["rev-parse", "-q", "--verify", "HEAD"])?;
        let mut warnings = Vec::new();
        match outcome {
            Ok(()) => {}
            // Only a hook that runs after the commit can still be cut short once HEAD has moved.
            Err(GitError::TimedOut { .. } | GitError::Stopped { .. }) if !id.is_empty() && id != base => {
                warnings.push("The commit was made, but its post-commit hook was ended before it finished.".into());
            }
            Err(error) => return Err(error),
        }

        let committed =
            changes(&job.output(&["diff-tree", "-r", "-z", "--ignore-submodules=none", base, &id, "--"])?);
        let [planned, made] = [planned, &committed[..]]
            .map(|changes| changes.iter().map(|it| (&it.path, &it.new.mode, &it.new.id)).collect::<BTreeSet<_>>());
        let altered: BTreeSet<_> = planned.symmetric_difference(&made).map(|(path, ..)| path.to_str_lossy()).collect();
        if !altered.is_empty() {
            let altered = altered.into_iter().collect::<Vec<_>>().join(", ");
            warnings.push(format!("A hook changed what was committed, so it differs from the preview in: {altered}."));
        }
        warnings.extend(settle(&job, &committed).unwrap_or_else(|error| {
            Some(format!("The index could not be brought up to the commit; `git reset` does that ({error})."))
        }));
        // The new entries have no file times yet, so every later look would read those files again. It may fail freely.
        let _ = job.output(&["update-index", "-q", "--refresh"]);
        let description = job.line(&["log", "-1", "--no-show-signature", "--format=%h %s", &id, "--"])?;
        let (short_id, subject) = description.split_once(' ').unwrap_or((&description, ""));
        Ok(Committed { id, short_id: short_id.into(), subject: subject.into(), output, warnings })
    }
}
