//! The system's git, for what libgit2 must not do (read a project) or does poorly (pack a history).

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use belay_system::{Environment, GitFailure, GitJob, ProcessError, Stop, SystemGit};
use bstr::ByteSlice;

use crate::{Error, Result};

/// Recording waits for a project's git, which answers in seconds unless its drive hangs.
const PROJECT_LIMIT: Duration = Duration::from_secs(120);
/// Packing gigabytes on a slow disk takes many minutes. The limit only frees upkeep from a git that hangs.
const HISTORY_LIMIT: Duration = Duration::from_secs(2 * 3600);

/// One run of git, aimed at one repository. It holds `None` if git is not installed, which the run then reports.
pub(crate) struct Git(Option<GitJob>);

impl Git {
    #[expect(clippy::disallowed_methods, reason = "it only reads projects, and writes to histories")]
    fn job(folder: &Path, env: &[(OsString, OsString)], limit: Duration) -> Option<GitJob> {
        let environment: Environment = std::env::vars_os().chain(env.iter().cloned()).collect();
        Some(SystemGit::find(&environment)?.job(folder, limit).env("GIT_NO_LAZY_FETCH", "1").env("LC_ALL", "C"))
    }

    /// For reading a project's own repository, with those of the user's settings that start no program.
    pub fn in_project(folder: &Path, env: &[(OsString, OsString)]) -> Self {
        let quiet = [("core.fsmonitor", "false"), ("log.showSignature", "false")];
        Self(Self::job(folder, env, PROJECT_LIMIT).map(|job| job.config(quiet).runs_no_programs()))
    }

    /// For a history, where none of the user's settings apply.
    pub fn in_history(git_dir: &Path, env: &[(OsString, OsString)]) -> Self {
        Self(Self::job(Path::new("."), env, HISTORY_LIMIT).map(|job| job.own_repository(git_dir)))
    }

    /// Also reads, and never writes, the objects of another repository.
    pub fn borrowing(self, objects: &Path) -> Self {
        // Quoted, since the variable is a list and a path may hold its separator.
        let escaped = objects.as_os_str().as_encoded_bytes().replace("\\", "\\\\").replace("\"", "\\\"");
        let quoted = crate::path::os_path(&[b"\"", &escaped[..], b"\""].concat()).into_owned();
        Self(self.0.map(|job| job.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted)))
    }

    pub fn stop_on(self, stop: &Stop) -> Self {
        Self(self.0.map(|job| job.stop_on(stop)))
    }

    /// Takes git's silent "no" (no such ref, no such setting) for an empty answer.
    pub fn may_say_no(self) -> Self {
        Self(self.0.map(GitJob::may_say_no))
    }

    pub fn run(self, args: &[&str]) -> Result<Vec<u8>> {
        self.feed(args, b"")
    }

    /// The first line of the output.
    pub fn line(self, args: &[&str]) -> Result<String> {
        Ok(self.run(args)?.lines().next().unwrap_or_default().to_str_lossy().into_owned())
    }

    pub fn feed(self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let failed = |message| Error::Git { command: args[0].to_owned(), message };
        let job = self.0.ok_or_else(|| failed("git could not be started: it is not on PATH".to_owned()))?;
        let silent = |message| Error::GitSilent { command: args[0].to_owned(), message };
        job.feed(args, input).map_err(|failure| match failure {
            GitFailure::Stopped { .. } => Error::Stopped,
            GitFailure::TimedOut { .. } | GitFailure::Process(ProcessError::Wait { .. }) => silent(failure.to_string()),
            _ if failure.is_shortage() => silent(failure.to_string()),
            _ => failed(failure.to_string()),
        })
    }
}

/// Sets git's refusal, which is an answer of a kind, apart from a failure to ask it.
pub(crate) fn answer<T>(outcome: Result<T>) -> Result<std::result::Result<T, String>> {
    match outcome {
        Err(Error::Git { message, .. }) => Ok(Err(message)),
        other => other.map(Ok),
    }
}

/// The id that starts a line of `git rev-list --objects`. The path after it tells git which objects are alike.
pub(crate) fn id_of(line: &[u8]) -> Option<git2::Oid> {
    line.get(..40)?.to_str().ok()?.parse().ok()
}
