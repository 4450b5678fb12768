//! Shell lines. Git is the real one; `sed`, the formatter and the test runner are played.

use crate::{
    code::{formatted, name_in},
    day::{Day, FIRST_FILES},
    rates::{Dice, PIPED_THROUGH_TAIL},
    runs::{RUNNERS, Recording},
    truth::{Actor, Way},
};

#[derive(Clone, Copy)]
pub enum Errand {
    Test,
    Look,
    Sed,
    RemoveFile,
    Format,
    Commit,
    Branch,
    BranchSedCommit,
    Switch,
    Stash,
    Pop,
    /// Stashes, tests and pops, to see whether a failure was there before.
    TestWithoutChanges,
    Rebase,
    Discard,
}

enum Part {
    /// The arguments, and the way in which it may change files.
    Git(String, Way),
    Sed {
        path: String,
        old: String,
        new: String,
    },
    Remove(String),
    Format,
    /// `number` sets each run's line apart, so that Belay's account of it can be found.
    Test {
        number: usize,
        run: &'static Recording,
        tail: Option<usize>,
    },
}

/// Parts joined by `&&`, but that a pop runs whatever the tests before it gave.
pub struct Command {
    pub line: String,
    parts: Vec<Part>,
}

#[derive(Default)]
pub struct Printed {
    pub exit_code: i64,
    pub output: String,
    /// None if it ran no tests.
    pub tests_passed: Option<bool>,
}

#[derive(Default)]
pub struct Branches {
    /// Those made during the day.
    pub topics: Vec<String>,
    /// None on `main`.
    current: Option<String>,
    is_pop_unsettled: bool,
}

const POP: &str = "stash pop";

impl Part {
    fn git(args: &str) -> Self {
        Self::Git(args.into(), Way::Moved)
    }

    fn is_pop(&self) -> bool {
        matches!(self, Self::Git(args, _) if args == POP)
    }

    fn line(&self) -> String {
        match self {
            Self::Git(args, _) => format!("git {args}"),
            Self::Sed { path, old, new } => format!("sed -i 's/{old}/{new}/' {path}"),
            Self::Remove(path) => format!("rm -f {path}"),
            Self::Format => "cargo fmt".into(),
            Self::Test { number, run, tail: None } => format!("RUN={number} {}", run.line),
            Self::Test { number, run, tail: Some(count) } => format!("RUN={number} {} 2>&1 | tail -{count}", run.line),
        }
    }
}

impl Day {
    /// An errand that makes no sense just now becomes the one that would come before it.
    pub fn command_for(&mut self, errand: Errand) -> Command {
        let parts = self.parts_for(errand);
        let mut line = parts[0].line();
        for part in &parts[1..] {
            line += if part.is_pop() { "; " } else { " && " };
            line += &part.line();
        }
        Command { line, parts }
    }

    fn parts_for(&mut self, errand: Errand) -> Vec<Part> {
        let commit = || vec![Part::git("add -A"), Part::git("commit -q --allow-empty -m Progress")];
        let stash = || Part::Git("stash".into(), Way::Stashed);
        let after_commit = |args: &str| commit().into_iter().chain([Part::git(args)]).collect();
        match errand {
            Errand::Test => vec![self.test()],
            Errand::Look => vec![Part::git("status --short")],
            Errand::Sed => (0..self.dice.usize(1..=2)).map(|_| self.sed()).collect(),
            Errand::RemoveFile => match self.truth.files.keys().find(|path| !FIRST_FILES.contains(&path.as_str())) {
                Some(path) => vec![Part::Remove(path.clone())],
                None => vec![self.sed()],
            },
            Errand::Format => vec![Part::Format],
            Errand::Commit => commit(),
            Errand::Branch => vec![Part::git(&format!("switch -c {}", self.pen.name().replace('_', "-")))],
            Errand::BranchSedCommit => {
                let rest = [self.sed(), Part::git("commit -qam Rename")];
                self.parts_for(Errand::Branch).into_iter().chain(rest).collect()
            }
            Errand::Switch if self.branches.current.is_some() => after_commit("switch main"),
            Errand::Switch => match self.dice.choice(&self.branches.topics) {
                Some(topic) => after_commit(&format!("switch {topic}")),
                None => self.parts_for(Errand::Branch),
            },
            Errand::Pop if self.stage.project.exists(".git/refs/stash") => vec![Part::git(POP)],
            Errand::Stash | Errand::Pop => vec![stash()],
            Errand::TestWithoutChanges => vec![stash(), self.test(), Part::git(POP)],
            Errand::Rebase if self.branches.current.is_some() => after_commit("rebase main"),
            Errand::Rebase => match self.dice.choice(&self.branches.topics) {
                Some(topic) => after_commit(&format!("rebase {topic}")),
                None => self.parts_for(Errand::Branch),
            },
            Errand::Discard => {
                let args = self.dice.weighted(&[(2, "reset --hard"), (1, "checkout .")]);
                vec![Part::Git(args.into(), Way::Discarded)]
            }
        }
    }

    fn sed(&mut self) -> Part {
        let path = self.some_file();
        let names: Vec<_> = self.truth.files[&path].lines().filter_map(name_in).collect();
        Part::Sed { old: self.dice.choice(names).unwrap_or("absent").into(), new: self.pen.name(), path }
    }

    fn test(&mut self) -> Part {
        let runs = &RUNNERS[self.runner][usize::from(self.dice.bool())];
        let tail = self.dice.chance(PIPED_THROUGH_TAIL).then(|| self.dice.choice([3, 5, 10, 20, 30]).unwrap());
        Part::Test { number: self.steps_begun, run: self.dice.choice(runs).unwrap(), tail }
    }

    pub fn run(&mut self, actor: Actor, command: &Command) -> Printed {
        let mut printed = Printed::default();
        for part in &command.parts {
            if printed.exit_code != 0 && !part.is_pop() {
                continue;
            }
            self.stage.pass(self.dice.i64(10..100));
            let (exit_code, output) = self.run_part(part);
            printed.exit_code = exit_code;
            printed.output += &output;
            if let Part::Test { run, .. } = part {
                printed.tests_passed = Some(run.passed);
            }
            self.record(actor, if let Part::Git(_, way) = part { *way } else { Way::Written });
        }
        printed
    }

    fn run_part(&mut self, part: &Part) -> (i64, String) {
        let project = &self.stage.project;
        match part {
            Part::Git(args, _) => return self.run_git(args),
            Part::Test { run, tail, .. } => {
                self.wait(1, 40);
                return tail.map_or((run.exit_code, run.output.clone()), |count| (0, run.tail(count)));
            }
            Part::Sed { path, old, new } => match self.truth.files.get(path) {
                Some(text) => _ = project.write(path, text.replace(old, new)),
                None => return (2, format!("sed: can't read {path}: No such file or directory\n")),
            },
            Part::Remove(path) if project.exists(path) => _ = project.remove(path),
            Part::Remove(_) => {}
            Part::Format => {
                for (path, text) in self.truth.files.iter().filter(|(_, text)| formatted(text) != **text) {
                    project.write(path, formatted(text));
                }
            }
        }
        (0, String::new())
    }

    /// After a pop that met a conflict, the person keeps the files as they are.
    pub fn settle_pop(&mut self) {
        if std::mem::take(&mut self.branches.is_pop_unsettled) {
            self.stage.note("the person runs git reset && git stash drop".into());
            self.stage.git(&["reset", "-q"]);
            self.stage.git(&["stash", "drop"]);
        }
    }

    fn run_git(&mut self, args: &str) -> (i64, String) {
        let args: Vec<_> = args.split(' ').collect();
        let (succeeded, output) = self.stage.git(&args);
        match (succeeded, &args[..]) {
            (true, ["switch", "-c", topic]) => {
                self.branches.topics.push(topic.to_string());
                self.branches.current = Some(topic.to_string());
            }
            (true, ["switch", branch]) => self.branches.current = (*branch != "main").then(|| branch.to_string()),
            // One side deleted a file that the other changed.
            (false, ["rebase", _]) => _ = self.stage.git(&["rebase", "--abort"]),
            (false, ["stash", "pop"]) if output.contains("CONFLICT") => self.branches.is_pop_unsettled = true,
            _ => {}
        }
        (i64::from(!succeeded), output)
    }
}
