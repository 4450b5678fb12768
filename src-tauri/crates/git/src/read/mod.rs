//! Read-only git, on a history or on a project's own repository.
//!
//! Three checks stand between a command and its answer. `parse` admits only listed options. `operands` finds out what
//! each operand names, and refuses hidden files and anything outside. `conceal` keeps hidden files out of what the
//! command reaches by itself.

mod checkout;
mod conceal;
mod ignored_revisions;
mod listings;
mod log;
mod operands;
mod origins;
mod parse;
mod paths;
mod subcommands;
mod table;

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use belay_gate::Ending;
use belay_history::Hidden;
use belay_system::GitJob;
pub use checkout::Checkout;
pub use log::{LoggedCommit, LoggedFile, ProjectLog};
pub use origins::{Blamed, Origins};
pub use parse::Command;
use table::Subcommand;

use crate::error::Result;
use crate::filters::pass_over_unchanged;
use crate::program::Git;
use crate::project::Project;

/// The newest snapshot of a history. Its short name would lose to a tag of the same name.
const NOW: &str = "refs/heads/now";

/// Settings that would make a read run a program, enter a submodule, complain of line ends, or print paths in another form.
const READING: &[(&str, &str)] = &[
    ("color.ui", "false"),
    ("color.branch", "false"),
    ("color.diff", "false"),
    ("color.grep", "false"),
    ("color.status", "false"),
    ("core.quotePath", "false"),
    ("core.safecrlf", "false"),
    ("diff.mnemonicPrefix", "false"),
    ("diff.noprefix", "false"),
    ("diff.srcPrefix", "a/"),
    ("diff.dstPrefix", "b/"),
    ("diff.relative", "false"),
    ("diff.submodule", "short"),
    ("gpg.program", ""),
    ("gpg.ssh.program", ""),
    ("gpg.x509.program", ""),
    ("grep.fullName", "false"),
    ("log.diffMerges", "separate"),
    ("log.follow", "false"),
    ("log.showSignature", "false"),
    ("status.relativePaths", "true"),
    ("status.submoduleSummary", "false"),
    ("submodule.recurse", "false"),
];

/// Given what may be a snapshot's id, a session's id or `HEAD@{TIME}`: the snapshot's present id, `None` to leave the
/// name to git, or why there is no such snapshot.
pub type IdMap<'a> = &'a dyn Fn(&str) -> std::result::Result<Option<String>, String>;

#[derive(Clone, Copy)]
pub enum Source<'a> {
    History {
        git_dir: &'a Path,
        ids: IdMap<'a>,
    },
    /// The watched folder, which may be one part of a larger repository. The rest of that stays closed.
    Project {
        root: &'a Path,
    },
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub source: Source<'a>,
    /// `None` for the owner, who sees everything.
    pub hidden: Option<&'a Hidden>,
    /// Git is ended once it has printed this much.
    pub max_bytes: usize,
    pub timeout: Duration,
}

#[derive(Debug, Default)]
pub struct Output {
    pub stdout: Vec<u8>,
    /// There was more than `max_bytes`.
    pub cut: bool,
    /// Git exited with 1 and no complaint, as `grep` does when nothing matches.
    pub said_no: bool,
    /// The files of the whole diff, cut or not. The owner's reads do not list them.
    pub files: Vec<String>,
    /// What the reader should know beside git's own words, a sentence each.
    pub notes: Vec<String>,
    /// The file that a `blame` was about.
    pub blamed: Option<String>,
}

impl Git {
    /// Runs `command`. It writes nothing, in a history, a project or its `.git`.
    pub fn read(&self, reader: Reader<'_>, command: &Command) -> Result<Output> {
        let (job, project) = match reader.source {
            Source::History { git_dir, .. } => {
                let job = self.job(git_dir, reader.timeout).own_repository(Path::new("."));
                (job.config([("core.abbrev", "10")]), None)
            }
            Source::Project { root } => {
                let project = Project::open(self, root, reader.timeout)?;
                (project.inert()?, Some(project))
            }
        };
        let read = Read { job: job.config(READING.iter().copied()), project, reader, command };
        match &read.project {
            Some(project) => read.answer_on(project).map_err(|error| project.explain(error)),
            None => read.answer(),
        }
    }
}

/// One command on its way to an answer.
struct Read<'a> {
    job: GitJob,
    /// `None` on a history.
    project: Option<Project>,
    reader: Reader<'a>,
    command: &'a Command,
}

impl Read<'_> {
    fn answer_on(&self, project: &Project) -> Result<Output> {
        let compares_files = match self.command.subcommand {
            Subcommand::Status => true,
            Subcommand::Diff => !self.command.has(&["--cached", "--staged"]),
            Subcommand::LsFiles => self.command.has(&["-m", "--modified"]),
            _ => self.command.has(&["--dirty"]),
        };
        let doubtful = if compares_files { pass_over_unchanged(project, &self.job)? } else { Vec::new() };
        let mut output = self.answer()?;
        if doubtful.iter().any(|path| !self.is_hidden(path.as_bytes(), false)) {
            output.notes.push("No filter is run, so a file that has one may count as changed when it is not.".into());
        }
        Ok(output)
    }

    fn on_history(&self) -> bool {
        self.project.is_none()
    }

    /// Where the watched folder lies in its repository: empty, or ending in `/`.
    fn prefix(&self) -> &[u8] {
        self.project.as_ref().map_or(&[], |project| &project.prefix)
    }

    fn run(&self, args: &[impl AsRef<std::ffi::OsStr>]) -> Result<Output> {
        let captured = self.job.capture(args, b"", self.reader.max_bytes)?;
        let (cut, said_no) = (captured.ending == Ending::Overflowed, captured.ending == Ending::Exited(1));
        let mut output = Output { stdout: captured.stdout, cut, said_no, ..Output::default() };
        if self.command.has(&["--quiet"]) && self.command.name == "diff" {
            output.notes.push(if said_no { "There are differences." } else { "There are no differences." }.into());
        } else if self.command.has(&["--is-ancestor"]) || (self.command.name == "cat-file" && self.command.has(&["-e"]))
        {
            output.notes.push(if said_no { "No." } else { "Yes." }.into());
        }
        Ok(output)
    }
}

/// The words that git is started with.
#[derive(Clone, Default)]
struct Call {
    /// The subcommand, then its options.
    options: Vec<String>,
    revisions: Vec<String>,
    paths: Vec<String>,
}

impl Call {
    fn with(mut self, options: &[&str]) -> Self {
        self.options.extend(options.iter().map(|&option| option.to_owned()));
        self
    }

    /// The closing `--` keeps git from taking a revision for a path, or the reverse.
    fn args(&self) -> Vec<OsString> {
        let words = self.options.iter().chain(&self.revisions).map(OsString::from);
        words.chain(["--".into()]).chain(self.paths.iter().map(OsString::from)).collect()
    }
}
