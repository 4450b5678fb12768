//! The merge, rebase, cherry-pick or revert that waits for a commit.

use std::fs;

use crate::error::Result;
use crate::project::Project;

/// These are files or folders in `.git`, however the repository stores its refs.
const FILES: &[(&str, &str)] = &[("MERGE_HEAD", "merge"), ("rebase-merge", "rebase"), ("rebase-apply", "rebase")];
/// These are refs, which a reftable repository keeps in no file of their own.
const REFS: &[(&str, &str)] = &[("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")];

#[derive(Debug)]
pub(super) struct Operation {
    pub name: &'static str,
    /// The commits that it brings in or takes back.
    pub commits: String,
}

pub(super) fn operation_in(project: &Project) -> Result<Option<Operation>> {
    if let Some((file, name)) = FILES.iter().find(|(file, _)| project.git_dir.join(file).exists()) {
        let commits = fs::read_to_string(project.git_dir.join(file)).unwrap_or_default();
        return Ok(Some(Operation { name, commits }));
    }
    for (reference, name) in REFS {
        let commits = project.plain.line(&["rev-parse", "-q", "--verify", reference])?;
        if !commits.is_empty() {
            return Ok(Some(Operation { name, commits }));
        }
    }
    Ok(None)
}
