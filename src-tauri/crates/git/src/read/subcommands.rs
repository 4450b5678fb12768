//! Turns each subcommand into the call that answers it, on a history or on a project.

use super::operands::{Kind, Operands};
use super::parse::{Flag, NOT};
use super::paths::is_exclusion;
use super::table::{Role, Subcommand};
use super::{Call, NOW, Output, Read, ignored_revisions};
use crate::error::{Result, refuse};

/// Without these, git runs the project's diff drivers, and looks into submodules with their own settings.
const NO_DRIVERS: &[&str] = &["--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"];

impl Read<'_> {
    pub(super) fn answer(&self) -> Result<Output> {
        let operands = || self.operands(&self.command.operands);
        match self.command.subcommand {
            Subcommand::Log | Subcommand::Show => self.log(&operands()?),
            Subcommand::Diff => self.diff(&operands()?),
            Subcommand::Grep => self.grep(&operands()?),
            Subcommand::Blame => self.blame(&operands()?),
            Subcommand::Shortlog | Subcommand::RevList => {
                let operands = self.only_commits(operands()?)?;
                let mut call = self.walk(self.call(&operands, |_| true));
                if call.revisions.is_empty() && !self.command.has(&["--all", "--branches", "--tags", "--remotes"]) {
                    call.revisions.push("HEAD".into());
                }
                self.run(&call.args())
            }
            Subcommand::Describe | Subcommand::MergeBase | Subcommand::RevParse | Subcommand::ShowBranch => {
                self.about_revisions(&operands()?)
            }
            Subcommand::Branch | Subcommand::Tag => self.refs(),
            Subcommand::Status => self.status(&self.only_paths()?),
            Subcommand::LsFiles => self.ls_files(&self.only_paths()?),
            Subcommand::LsTree => self.ls_tree(self.call(&Operands::default(), |_| true), &operands()?),
            Subcommand::CatFile => self.cat_file(),
        }
    }

    /// The command as typed, with the options that `keep` picks, confined to the watched folder.
    pub(super) fn call(&self, operands: &Operands, keep: impl Fn(&Flag) -> bool) -> Call {
        let flags = self.command.flags.iter().filter(|flag| keep(flag));
        let mut options: Vec<_> = [self.command.name.to_owned()].into_iter().chain(flags.map(Flag::word)).collect();
        // The revisions carry their own `--not`, so the one among the options is turned off again.
        if self.command.subcommand != Subcommand::Grep && options.iter().filter(|word| *word == NOT).count() % 2 == 1 {
            options.push(NOT.into());
        }
        let mut paths = operands.paths.clone();
        let names_its_file = self.command.subcommand == Subcommand::Log && self.command.has(&["-L"]);
        if !self.prefix().is_empty() && paths.iter().all(|path| is_exclusion(path)) && !names_its_file {
            paths.push(".".into());
        }
        Call { options, revisions: operands.revisions.iter().map(|it| it.word.clone()).collect(), paths }
    }

    /// Builds the call twice with `complete`, once as typed and once to list names, and runs it.
    fn run_diffs(&self, operands: &Operands, complete: impl Fn(Call) -> Call) -> Result<Output> {
        let relative: &[&str] = if self.prefix().is_empty() { &[] } else { &["--relative"] };
        let build = |keep: &dyn Fn(&Flag) -> bool| {
            let applies = |flag: &Flag| !(self.on_history() && matches!(flag.name, "--cached" | "--staged"));
            complete(self.call(operands, |flag| applies(flag) && keep(flag)).with(NO_DRIVERS).with(relative))
        };
        let call = build(&|_| true);
        let reads_files = self.command.subcommand != Subcommand::Log
            || self.command.has_role(Role::Shows)
            || self.command.has_role(Role::Searches)
            || self.command.has(&["--diff-merges"]);
        if self.reader.hidden.is_none() || !reads_files {
            return self.run(&call.args());
        }
        // `--follow` cannot exclude a file, and is refused if it meets a hidden one. That must not depend on a match.
        let is_blind = self.command.has(&["--follow"]) && self.command.has_role(Role::Searches);
        let narrows = |flag: &Flag| flag.role == Role::Searches || matches!(flag.name, "-n" | "--max-count" | "--skip");
        self.run_concealed(call, self.names_only(build(&|flag| chooses(flag) && !(is_blind && narrows(flag)))))
    }

    /// On a history, the saves behind a main-line commit are left out unless they are asked for.
    fn walk(&self, call: Call) -> Call {
        let follows_saves = self.command.has(&["--all", "-L"]);
        if self.on_history() && !follows_saves { call.with(&["--first-parent"]) } else { call }
    }

    fn log(&self, operands: &Operands) -> Result<Output> {
        let ranges = self.command.flags.iter().filter(|flag| flag.name == "-L");
        ranges.filter_map(|flag| flag.value.as_deref()).try_for_each(|range| self.check_line_range(range))?;
        let kinds: Vec<_> = operands.revisions.iter().map(|revision| &revision.kind).collect();
        if kinds.iter().all(|kind| **kind == Kind::Commits) {
            return self.run_diffs(operands, |call| self.walk(call));
        }
        match kinds[..] {
            _ if self.command.subcommand == Subcommand::Log => refuse("git log takes commits; put paths after `--`"),
            [Kind::Tree(_)] => self.ls_tree(Call::default().with(&["ls-tree", "--name-only"]), operands),
            _ if kinds.iter().all(|kind| **kind == Kind::Blob) => {
                self.run(&self.call(operands, |_| false).with(NO_DRIVERS).args())
            }
            _ => refuse("git show takes commits, files or one folder; ask for each kind in a call of its own"),
        }
    }

    fn diff(&self, operands: &Operands) -> Result<Output> {
        if let [old, new] = &operands.revisions[..]
            && (&old.kind, &new.kind) == (&Kind::Blob, &Kind::Blob)
        {
            return self.run(&Call { paths: Vec::new(), ..self.call(operands, |_| true) }.with(NO_DRIVERS).args());
        }
        self.check_whole_trees(operands)?;
        self.run_diffs(operands, |mut call| {
            if self.on_history() && call.revisions.is_empty() {
                call.revisions.push("HEAD".into());
            }
            let is_range = |word: &str| ["..", "^!", "^-", "^@"].iter().any(|mark| word.contains(mark));
            if self.on_history() && matches!(&call.revisions[..], [only] if !is_range(only)) {
                call.revisions.push(NOW.into());
            }
            call
        })
    }

    fn grep(&self, operands: &Operands) -> Result<Output> {
        self.check_whole_trees(operands)?;
        if !self.command.has(&["-e"]) {
            return refuse("git grep needs a pattern");
        }
        let build = |keep: &dyn Fn(&Flag) -> bool| {
            let applies = |flag: &Flag| !(self.on_history() && matches!(flag.name, "--cached" | "--untracked"));
            let mut call = self.call(operands, |flag| applies(flag) && keep(flag)).with(&["--no-textconv"]);
            if self.on_history() && call.revisions.is_empty() {
                call.revisions.push("now".into());
            }
            call
        };
        if self.reader.hidden.is_none() {
            return self.run(&build(&|_| true).args());
        }
        let lists_the_rest = self.command.has(&["-L", "--files-without-match"]);
        let names = |flag: &Flag| matches!(flag.name, "-l" | "--files-with-matches" | "--name-only");
        let probe = build(&chooses).with(&["-z", if lists_the_rest { "-L" } else { "-l" }]);
        self.run_concealed(build(&|flag| !(lists_the_rest && names(flag))), probe)
    }

    fn blame(&self, operands: &Operands) -> Result<Output> {
        let [path] = &operands.paths[..] else { return refuse("git blame needs exactly one file") };
        self.check_path(path, false)?;
        let mut call = self.call(operands, |_| true).with(&["--no-textconv"]);
        if let Some(project) = &self.project {
            call.options.extend(ignored_revisions::options(project)?);
        }
        if call.revisions.is_empty() && self.is_behind_link(path.as_bytes()) {
            return refuse(format!("{path} lies behind a symbolic link; give a revision, as in `blame HEAD -- FILE`"));
        }
        if self.on_history() && call.revisions.is_empty() {
            call.revisions.push(NOW.into());
        }
        Ok(Output { blamed: Some(path.clone()), ..self.run(&self.walk(call).args())? })
    }

    fn about_revisions(&self, operands: &Operands) -> Result<Output> {
        if let Some(path) = operands.paths.first() {
            return refuse(format!("git {} takes revisions, and {path} is a path", self.command.name));
        }
        let mut call = self.call(operands, |flag| flag.name != "--dirty");
        if self.on_history() && self.command.subcommand == Subcommand::Describe {
            // A history has no tags to describe a commit by.
            call = call.with(&["--always"]);
        }
        let mut output = self.run(&[call.options, call.revisions].concat())?;
        // Git's own `--dirty` would look into submodules.
        if let Some(flag) = self.command.flags.iter().find(|flag| flag.name == "--dirty") {
            let mut diff = Call::default().with(&["diff", "--shortstat", "HEAD"]).with(NO_DRIVERS);
            diff.revisions.extend(self.on_history().then(|| NOW.into()));
            if !self.job.output(&diff.args())?.is_empty() {
                output.stdout.pop();
                output.stdout.extend(flag.value.as_deref().unwrap_or("-dirty").bytes().chain(*b"\n"));
            }
        }
        Ok(output)
    }

    /// `branch NAME` and `tag NAME` would create one, so both always run with `--list`.
    fn refs(&self) -> Result<Output> {
        let Call { options, .. } = self.call(&Operands::default(), |_| true);
        let patterns = [self.command.operands.clone(), self.command.paths.clone().unwrap_or_default()].concat();
        let name = self.command.name;
        if let Some(pattern) = patterns.first().filter(|_| !self.command.has_role(Role::Selects)) {
            return refuse(format!("`{name} {pattern}` would create a {name}; to list, use `{name} --list PATTERN`"));
        }
        if self.command.has(&["--show-current"]) {
            return self.run(&["branch", "--show-current"]);
        }
        self.run(&Call { options, revisions: Vec::new(), paths: patterns }.with(&["--list"]).args())
    }

    fn only_paths(&self) -> Result<Operands> {
        let paths = [self.command.operands.clone(), self.command.paths.clone().unwrap_or_default()].concat();
        paths.iter().try_for_each(|path| self.check_pathspec(path))?;
        Ok(Operands { revisions: Vec::new(), paths })
    }

    fn only_commits(&self, operands: Operands) -> Result<Operands> {
        match operands.revisions.iter().find(|revision| revision.kind != Kind::Commits) {
            Some(other) => refuse(format!("git {} takes commits, and {} is not one", self.command.name, other.word)),
            None => Ok(operands),
        }
    }

    /// Inside a folder's own tree, names lose the part of their path that may make them hidden.
    fn check_whole_trees(&self, operands: &Operands) -> Result<()> {
        let is_whole = |kind: &Kind| matches!(kind, Kind::Commits) || *kind == Kind::Tree(String::new());
        match operands.revisions.iter().find(|revision| !is_whole(&revision.kind)) {
            Some(part) => refuse(format!("write {} as `REVISION -- PATH` for git {}", part.word, self.command.name)),
            None => Ok(()),
        }
    }
}

/// Whether an option has a say in which commits and files a command covers.
pub(super) fn chooses(flag: &Flag) -> bool {
    matches!(flag.role, Role::Selects | Role::Searches)
}
