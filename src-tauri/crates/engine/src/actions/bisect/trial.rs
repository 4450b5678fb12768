//! Runs the setup and the test on one snapshot.

use std::path::Path;

use belay_gate::{AllowedCommand, CommandPolicy, Ending, Environment};
use belay_history::{Snapshot, Store};

use super::{copy::Copy, label, leaks, search::Verdict};
use crate::{Error, actions::action::Execution, requests::OrAnswer};

/// Enough for a test runner's summary, and leaves room in the answer for the diff.
const OUTPUT_BYTES: usize = 3000;
/// As in `git bisect run`.
const CANNOT_BE_TESTED: i32 = 125;

pub(super) struct Trial {
    pub verdict: Verdict,
    pub timed_out: bool,
    /// The snapshot, and how the run ended there.
    pub account: String,
    pub output: String,
}

pub(super) struct Trials<'a> {
    work: &'a Execution<'a>,
    commands: &'a [AllowedCommand],
    environment: Environment,
    pub copy: Copy<'a>,
    pub hanging_is_bad: bool,
    pub count: usize,
}

impl<'a> Trials<'a> {
    pub fn new(
        work: &'a Execution<'a>,
        store: &'a Store,
        commands: &'a [AllowedCommand],
        folder: &Path,
    ) -> OrAnswer<Self> {
        let (workspace, live) = (&work.workspace, work.workspace.sandbox.root());
        // Tools such as Docker Compose and Go's tests make use of the folder's name.
        let root = folder.join(live.file_name().unwrap_or("project".as_ref()));
        let root = std::fs::create_dir(&root)
            .and_then(|()| dunce::canonicalize(&root))
            .map_err(Error::file("create", &root))?;
        let environment = leaks::environment(workspace.actions.environment(), live, &root);
        let mut copy = Copy::new(root, live, store, &workspace.hidden, work.stop);
        work.show(b"Copying dependencies and other ignored files.\n");
        copy.bring_unrecorded(workspace.now)?;
        Ok(Self { work, commands, environment, copy, hanging_is_bad: false, count: 0 })
    }

    pub fn run(&mut self, snapshot: &Snapshot, progress: &str) -> OrAnswer<Trial> {
        let name = label(&self.work.workspace, snapshot);
        self.count += 1;
        self.work.show(format!("Run {}, {progress}: {name}", self.count).as_bytes());
        self.copy.check_out(snapshot.id)?;
        let (verdict, ending, output) = self.judge()?;
        self.work.show(format!(" {ending}\n").as_bytes());
        Ok(Trial { verdict, timed_out: ending == "timed out", account: format!("{name} {ending}"), output })
    }

    fn judge(&self) -> OrAnswer<(Verdict, String, String)> {
        let (work, mut output) = (self.work, String::new());
        for (at, command) in self.commands.iter().enumerate() {
            let Some(command) = self.in_copy(command) else {
                return Ok((Verdict::Skip, format!("has no {}", command.words()[0]), output));
            };
            let process = command.process(&work.permit, &self.environment).cwd(&self.copy.root);
            let finished =
                process.timeout(work.workspace.command_timeout()).stop_on(work.stop).run(OUTPUT_BYTES, |_| {})?;
            output = finished.output.text();
            let (verdict, ending) = match finished.ending {
                Ending::Stopped => return Err(work.stopped()),
                Ending::Exited(0) => continue,
                _ if at + 1 < self.commands.len() => (Verdict::Skip, "fails in setup".into()),
                Ending::Exited(CANNOT_BE_TESTED) => {
                    (Verdict::Skip, format!("is skipped (exit code {CANNOT_BE_TESTED})"))
                }
                Ending::Exited(code) => (Verdict::Bad, format!("fails (exit code {code})")),
                _ => (if self.hanging_is_bad { Verdict::Bad } else { Verdict::Skip }, "timed out".into()),
            };
            return Ok((verdict, ending, output));
        }
        Ok((Verdict::Good, "passes".into(), output))
    }

    /// A program of the project's own, such as `./gradlew`, is taken from the copy, if this snapshot has it.
    fn in_copy(&self, command: &AllowedCommand) -> Option<AllowedCommand> {
        if !command.program().starts_with(self.work.workspace.sandbox.root()) {
            return Some(command.clone());
        }
        let (config, root) = (self.work.workspace.reads.settings.config(), &self.copy.root);
        let policy = CommandPolicy { allowed: &config.projects.allowed_commands, environment: &self.environment, root };
        policy.check(&command.line(), root).ok()
    }
}
