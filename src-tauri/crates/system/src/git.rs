//! The one way to run the system's git: with the user's settings, nothing that aims it elsewhere, and a time limit.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use crate::{Captured, Ending, Environment, Process, ProcessError, Stop};

/// A file that is always empty. Git for Windows understands this name too.
pub const NOWHERE: &str = "/dev/null";
/// The `GIT_*` variables that describe the user. The rest, such as the `GIT_DIR` of a hook that started Belay, would
/// redirect git or run programs.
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
/// The waits before each new attempt to start git in a shortage. Other gits end, and free what they held, within these.
const PAUSES_IN_A_SHORTAGE: [Duration; 3] =
    [Duration::from_millis(20), Duration::from_millis(80), Duration::from_millis(300)];

#[derive(Debug, thiserror::Error)]
pub enum GitFailure {
    /// `output` is what git, or a hook that it ran, printed.
    #[error("{output}")]
    Failed { subcommand: String, output: String },
    #[error("it was ended after its limit of {} s", limit.as_secs())]
    TimedOut { subcommand: String, limit: Duration },
    #[error("it was stopped")]
    Stopped { subcommand: String },
    #[error("it printed more than Belay holds in memory")]
    TooMuchOutput,
    #[error(transparent)]
    Process(#[from] ProcessError),
}

impl GitFailure {
    /// Whether git could not start because the system was out of descriptors, processes or memory.
    pub fn is_shortage(&self) -> bool {
        matches!(self, Self::Process(ProcessError::Start { source, .. }) if crate::is_shortage(source))
    }
}

type Result<T> = std::result::Result<T, GitFailure>;

/// The system's git, and the environment that it runs in.
#[derive(Clone, Debug)]
pub struct SystemGit {
    program: PathBuf,
    environment: Environment,
    /// Settings on top of git's files. A later one wins.
    settings: Vec<(OsString, OsString)>,
}

impl SystemGit {
    /// Finds git on the PATH of `environment`, which hooks and signing programs will see too.
    pub fn find(environment: &Environment) -> Option<Self> {
        // Containers often give `safe.directory` in these variables.
        let count = environment.get("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse().ok());
        let part = |part: &str, n: usize| environment.get(&format!("GIT_CONFIG_{part}_{n}")).map(OsStr::to_owned);
        Some(Self {
            program: environment.find("git")?,
            settings: (0..count.unwrap_or(0)).map_while(|n| part("KEY", n).zip(part("VALUE", n))).collect(),
            environment: environment.without(|name| name.starts_with("GIT_") && !USER_VARIABLES.contains(&name)),
        })
    }

    /// Work in `folder`, which must all be done within `limit` from now.
    pub fn job(&self, folder: &Path, limit: Duration) -> GitJob {
        let job = GitJob {
            git: self.clone(),
            folder: folder.to_owned(),
            started: Instant::now(),
            limit,
            stop: Stop::default(),
            runs_programs: true,
            most_bytes: usize::MAX,
            may_say_no: false,
        };
        job.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0")
    }
}

/// Several runs of git that share a folder, settings and a time limit.
#[derive(Clone)]
#[must_use]
pub struct GitJob {
    git: SystemGit,
    folder: PathBuf,
    started: Instant,
    limit: Duration,
    stop: Stop,
    runs_programs: bool,
    most_bytes: usize,
    may_say_no: bool,
}

impl GitJob {
    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.git.environment = self.git.environment.with(name, value);
        self
    }

    /// Overrides git's settings. They travel in the environment, since `-c` cannot name a key that contains `=`.
    pub fn config<K: Into<OsString>, V: Into<OsString>>(mut self, settings: impl IntoIterator<Item = (K, V)>) -> Self {
        self.git.settings.extend(settings.into_iter().map(|(key, value)| (key.into(), value.into())));
        self
    }

    pub fn stop_on(mut self, stop: &Stop) -> Self {
        self.stop = stop.clone();
        self
    }

    /// For a bare repository of Belay's own, to which none of the user's settings apply. It drops earlier overrides too.
    pub fn own_repository(mut self, git_dir: &Path) -> Self {
        self.git.settings.clear();
        self.env("GIT_DIR", git_dir)
            .env("GIT_CONFIG_GLOBAL", NOWHERE)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .config([("core.attributesFile", NOWHERE)])
            .runs_no_programs()
    }

    /// For subcommands that start no hook, filter or helper. Nothing can then prompt, or keep git's output open.
    pub fn runs_no_programs(mut self) -> Self {
        self.runs_programs = false;
        self
    }

    /// Makes [`Self::feed`] and [`Self::output`] fail on an answer that is longer than this.
    pub fn most_bytes(mut self, most_bytes: usize) -> Self {
        self.most_bytes = most_bytes;
        self
    }

    /// Takes git's silent "no" (no match, no such setting) for an answer, and not for a failure.
    pub fn may_say_no(mut self) -> Self {
        self.may_say_no = true;
        self
    }

    /// For a run whose output the caller handles itself. Give its ending to [`Self::check`].
    #[expect(clippy::disallowed_methods, reason = "whoever found git answers for what it is asked to do")]
    pub fn process(&self, args: &[impl AsRef<OsStr>]) -> Process {
        let process = Process::new(&self.git.program, &self.git.environment)
            .arg("--no-pager")
            .args(args)
            .cwd(&self.folder)
            .timeout(self.limit.saturating_sub(self.started.elapsed()))
            .stop_on(&self.stop)
            .may_prompt(self.runs_programs)
            .may_leave_daemons(self.runs_programs)
            .env("GIT_CONFIG_COUNT", self.git.settings.len().to_string());
        self.git.settings.iter().enumerate().fold(process, |process, (n, (key, value))| {
            process.env(format!("GIT_CONFIG_KEY_{n}"), key).env(format!("GIT_CONFIG_VALUE_{n}"), value)
        })
    }

    /// Runs git, keeping the first `cap` bytes.
    pub fn capture(&self, args: &[impl AsRef<OsStr>], input: &[u8], cap: usize) -> Result<Captured> {
        let mut pauses = PAUSES_IN_A_SHORTAGE.into_iter();
        let captured = loop {
            let process = self.process(args);
            let outcome = if input.is_empty() { process } else { process.stdin(input) }.capture(cap);
            match (outcome.map_err(GitFailure::from), pauses.next()) {
                (Err(failure), Some(pause)) if failure.is_shortage() => std::thread::sleep(pause),
                (outcome, _) => break outcome?,
            }
        };
        let only_warns = captured.stderr.lines().all(|line| line.starts_with("warning: ") || line.starts_with("hint:"));
        let said_no = captured.ending == Ending::Exited(1) && only_warns;
        if !(said_no && self.may_say_no) {
            self.check(args[0].as_ref(), captured.ending, &captured.stderr)?;
        }
        Ok(captured)
    }

    /// All that git prints, given `input`.
    pub fn feed(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
        let captured = self.capture(args, input, self.most_bytes)?;
        if captured.ending == Ending::Overflowed { Err(GitFailure::TooMuchOutput) } else { Ok(captured.stdout) }
    }

    pub fn output(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        self.feed(args, b"")
    }

    /// An answer of one line, without its ending.
    pub fn line(&self, args: &[&str]) -> Result<String> {
        Ok(self.output(args)?.trim_ascii_end().to_str_lossy().into_owned())
    }

    pub fn check(&self, subcommand: &OsStr, ending: Ending, output: &str) -> Result<()> {
        let subcommand = subcommand.to_string_lossy().into_owned();
        match ending {
            Ending::Exited(0) | Ending::Overflowed => Ok(()),
            Ending::Exited(code) => {
                let output = if output.trim().is_empty() { format!("exit code {code}") } else { output.trim().into() };
                Err(GitFailure::Failed { subcommand, output })
            }
            Ending::TimedOut => Err(GitFailure::TimedOut { subcommand, limit: self.limit }),
            Ending::Stopped => Err(GitFailure::Stopped { subcommand }),
        }
    }
}
