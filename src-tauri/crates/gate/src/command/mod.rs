//! Which commands may be put to the person at all.

mod destructive;
mod split;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub use split::{join_command, split_command};

use crate::{Environment, Process};

/// Reading a setting takes milliseconds, unless the folder that the command names hangs.
const ALIAS_LIMIT: std::time::Duration = std::time::Duration::from_secs(20);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CommandError {
    #[error("the command {0}")]
    Malformed(&'static str),
    #[error("{0:?} is a shell operator, and commands are never given to a shell")]
    Operator(char),
    #[error("`{command}` is not in allowed_commands ({allowed})")]
    NotAllowed { command: String, allowed: String },
    #[error(
        "`git {0}` can destroy what history cannot bring back, and is not in allowed_commands as a prefix of its own"
    )]
    Destructive(String),
    #[error("{0} is allowed, but was not found on PATH outside the project")]
    NotOnPath(String),
    #[error("{} is allowed, but no program is there", .0.display())]
    NotThere(PathBuf),
    #[error(
        "{} is a batch file, which Windows would run in its own folder instead of a network folder or one with so long \
         a path",
        .0.display()
    )]
    WrongFolder(PathBuf),
}

pub struct CommandPolicy<'a> {
    /// Each entry is a program, or a program with its first arguments.
    pub allowed: &'a [String],
    pub environment: &'a Environment,
    /// The project's folder.
    pub root: &'a Path,
}

/// A command that passed the policy, with the program that it names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AllowedCommand {
    words: Vec<String>,
    program: PathBuf,
    root: PathBuf,
}

impl CommandPolicy<'_> {
    /// `cwd` is the full path of the folder in which the command would run.
    pub fn check(&self, line: &str, cwd: &Path) -> Result<AllowedCommand, CommandError> {
        let words = split_command(line)?;
        let (name, arguments) = (&words[0], &words[1..]);
        let entries: Vec<Vec<String>> = self
            .allowed
            .iter()
            .filter_map(|entry| split_command(entry).ok())
            .filter(|entry| program_key(&entry[0]) == program_key(name) && arguments.starts_with(&entry[1..]))
            .collect();
        if entries.is_empty() && name.contains('=') {
            return Err(CommandError::Malformed("starts by setting a variable, which takes a shell"));
        } else if entries.is_empty() {
            let command = format!("{:.100}", join_command(&words));
            let allowed = if self.allowed.is_empty() { "which is empty".into() } else { self.allowed.join(", ") };
            return Err(CommandError::NotAllowed { command, allowed });
        }
        let program = if name.contains(std::path::is_separator) {
            // From the root, not from `cwd`: or any folder's script of that name would pass for the listed one.
            let path: PathBuf = self.root.join(name).components().collect();
            which::which_in(&path, None::<&OsStr>, self.root).map_err(|_| CommandError::NotThere(path))?
        } else {
            self.environment.find_outside(name, self.root).ok_or_else(|| CommandError::NotOnPath(name.clone()))?
        };
        if Process::would_leave(&program, cwd) {
            return Err(CommandError::WrongFolder(program));
        }
        if program.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("git")) {
            let alias = |options: &[String], name: &str| {
                // Not through `SystemGit`: this must see the aliases that the command itself would.
                #[expect(clippy::disallowed_methods, reason = "it only reads a setting")]
                let git = Process::new(&program, self.environment).cwd(cwd).args(options).timeout(ALIAS_LIMIT);
                let answer = git.args(["config", "--get", &format!("alias.{name}")]).capture(1 << 16).ok()?;
                answer.ending.success().then(|| String::from_utf8_lossy(&answer.stdout).trim().to_owned())
            };
            if let Some(form) = destructive::form(arguments, &alias)
                && !entries.iter().any(|entry| destructive::form(&entry[1..], &alias).as_ref() == Some(&form))
            {
                return Err(CommandError::Destructive(form));
            }
        }
        Ok(AllowedCommand { words, program, root: self.root.to_owned() })
    }
}

impl AllowedCommand {
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// The words, quoted where they need it.
    pub fn line(&self) -> String {
        join_command(&self.words)
    }

    /// The full path of the program.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// PATH loses the project's own folders here too, or a script's `#!/usr/bin/env node` would find a `node` in them.
    #[expect(clippy::disallowed_methods, reason = "the caller holds a permit")]
    pub fn process(&self, _permit: &crate::Permit, environment: &Environment) -> Process {
        Process::new(&self.program, &environment.with_path_outside(&self.root)).args(&self.words[1..])
    }
}

/// On Windows, `NPM` and `npm.cmd` are `npm`.
fn program_key(name: &str) -> String {
    if !cfg!(windows) {
        return name.to_owned();
    }
    let name = name.to_lowercase().replace('\\', "/");
    [".exe", ".cmd", ".bat", ".com"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}
