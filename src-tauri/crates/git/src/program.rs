//! Starts git in a known folder, with known settings and one deadline for a whole job.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use belay_gate::{Captured, Ending, Environment, Process, Stop};
use bstr::ByteSlice;

use crate::error::{GitError, Result, refuse};

/// Git for Windows understands this name too.
pub(crate) const NOWHERE: &str = "/dev/null";
/// Room for a listing of several hundred thousand files; a longer one is refused rather than held in memory.
pub(crate) const LISTING_BYTES: usize = 64 << 20;
/// The `GIT_*` variables that describe the user. The rest, such as `GIT_DIR`, would redirect git or run programs.
const USER_VARIABLES: &[&str] = &[
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
    "GIT_CEILING_DIRECTORIES",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "GIT_EXEC_PATH",
];

/// The system's git.
#[derive(Clone, Debug)]
pub struct Git {
    program: PathBuf,
    environment: Environment,
}

impl Git {
    /// Finds git on the PATH of `environment`, which hooks and signing programs will see too.
    pub fn find(environment: &Environment) -> Result<Self> {
        let program = environment.find("git").ok_or(GitError::NotInstalled)?;
        let environment = environment.without(|name| name.starts_with("GIT_") && !USER_VARIABLES.contains(&name));
        Ok(Self { program, environment })
    }

    pub(crate) fn job(&self, folder: &Path, limit: Duration) -> Job {
        Job {
            git: self.clone(),
            folder: folder.to_owned(),
            settings: Vec::new(),
            started: Instant::now(),
            limit,
            stop: Stop::default(),
            may_prompt: true,
        }
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_TERMINAL_PROMPT", "0")
    }
}

/// Several runs of git that share a folder, settings and a time limit.
#[derive(Clone)]
pub(crate) struct Job {
    git: Git,
    folder: PathBuf,
    settings: Vec<(OsString, &'static str)>,
    started: Instant,
    limit: Duration,
    stop: Stop,
    may_prompt: bool,
}

impl Job {
    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.git.environment = self.git.environment.with(name, value);
        self
    }

    /// Overrides git's settings. They travel in the environment, since `-c` cannot name a key that contains `=`.
    pub fn config<K: Into<OsString>>(mut self, settings: impl IntoIterator<Item = (K, &'static str)>) -> Self {
        self.settings.extend(settings.into_iter().map(|(key, value)| (key.into(), value)));
        self
    }

    pub fn stop_on(mut self, stop: &Stop) -> Self {
        self.stop = stop.clone();
        self
    }

    /// For a repository whose settings are Belay's own, where git runs no other program.
    pub fn never_prompts(mut self) -> Self {
        self.may_prompt = false;
        self
    }

    pub fn process(&self, args: &[impl AsRef<OsStr>]) -> Process {
        let process = Process::new(&self.git.program, &self.git.environment)
            .arg("--no-pager")
            .args(args)
            .cwd(&self.folder)
            .timeout(self.limit.saturating_sub(self.started.elapsed()))
            .stop_on(&self.stop)
            .may_prompt(self.may_prompt)
            .env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        self.settings.iter().enumerate().fold(process, |process, (n, (key, value))| {
            process.env(format!("GIT_CONFIG_KEY_{n}"), key).env(format!("GIT_CONFIG_VALUE_{n}"), value)
        })
    }

    /// Runs git, keeping the first `cap` bytes. Git's silent "no" (no match, no such setting) is not a failure.
    pub fn capture(&self, args: &[impl AsRef<OsStr>], input: &[u8], cap: usize) -> Result<Captured> {
        let process = self.process(args);
        let captured = if input.is_empty() { process } else { process.stdin(input) }.capture(cap)?;
        if captured.ending != Ending::Exited(1) || !captured.stderr.is_empty() {
            self.check(args[0].as_ref(), captured.ending, &captured.stderr)?;
        }
        Ok(captured)
    }

    /// All that git prints, given `input`.
    pub fn feed(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
        let captured = self.capture(args, input, LISTING_BYTES)?;
        if captured.ending == Ending::Overflowed {
            return refuse("this covers too many files; narrow it to a folder or to fewer commits");
        }
        Ok(captured.stdout)
    }

    pub fn output(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        self.feed(args, b"")
    }

    pub fn line(&self, args: &[&str]) -> Result<String> {
        Ok(self.output(args)?.trim_ascii_end().to_str_lossy().into_owned())
    }

    pub fn check(&self, subcommand: &OsStr, ending: Ending, output: &str) -> Result<()> {
        let subcommand = subcommand.to_string_lossy().into_owned();
        match ending {
            Ending::Exited(0) | Ending::Overflowed => Ok(()),
            Ending::Exited(code) => {
                let output = if output.trim().is_empty() { format!("exit code {code}") } else { output.trim().into() };
                Err(GitError::Failed { subcommand, output })
            }
            Ending::TimedOut => Err(GitError::TimedOut { subcommand, limit: self.limit }),
            Ending::Stopped => Err(GitError::Stopped { subcommand }),
        }
    }
}

/// The records of a listing made with `-z`.
pub(crate) fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split_str("\0").filter(|record| !record.is_empty())
}
