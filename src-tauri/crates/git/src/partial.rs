//! A partial clone fetches old files when they are first asked for. A look at the project fetches nothing.

use bstr::ByteSlice;

use crate::error::GitError;
use crate::project::Project;

/// How git's complaints about an object that is not there go, in lower case.
const COMPLAINTS: &[&str] = &["promisor", "unable to read", "cannot read", "bad object", "bad tree", "object info"];

pub(crate) fn not_fetched() -> GitError {
    GitError::Refused(
        "this project is a partial clone that has not fetched those older files, and Belay fetches nothing. Git \
         fetches them when it is run on them itself, as by `git diff REVISION`"
            .into(),
    )
}

impl Project {
    pub fn is_partial_clone(&self) -> bool {
        let question = ["config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"];
        self.plain.output(&question).is_ok_and(|found| found.lines().any(|line| !line.ends_with(b" false")))
    }

    /// Names the cause, if `error` comes of a file that a partial clone lacks.
    pub fn explain(&self, error: GitError) -> GitError {
        let lacks_object = |output: &str| COMPLAINTS.iter().any(|words| output.to_lowercase().contains(words));
        match &error {
            GitError::Failed { output, .. } if lacks_object(output) && self.is_partial_clone() => not_fetched(),
            _ => error,
        }
    }
}
