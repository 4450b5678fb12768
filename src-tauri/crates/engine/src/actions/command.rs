//! `run_command`.

use belay_gate::{AllowedCommand, Ending, GrantCover, Last, SafePath};
use belay_history::RepoPath;

use super::{
    action::{Action, Effect, Execution, Planned, WriteTool, fingerprint},
    wording::named,
    workspace::Workspace,
};
use crate::{
    api::Preview,
    requests::{Answer, AnswerStatus, OUTPUT_BYTES, OrAnswer},
    schema::tool,
    sessions::Ran,
    text::clip,
};

/// A summary is one sentence; the preview has the whole command.
const LONGEST_IN_SUMMARY: usize = 500;

tool! {
    /// Run an allowed program, such as `npm test`. There is no shell: no pipes, && or redirection. Two calls, with
    /// confirm_token; while the status is running, call again.
    #[tool("run_command", Write, runs_programs)]
    pub struct RunCommand {
        command: String,
        /// Folder in the repository
        cwd: Option<String>,
    }
}

struct Run {
    line: String,
    command: AllowedCommand,
    cwd: SafePath,
}

impl WriteTool for RunCommand {
    fn plan(self, workspace: &Workspace) -> OrAnswer<Planned> {
        let Self { command: line, cwd } = self;
        let cwd = workspace.resolve(&cwd.unwrap_or_default(), Last::Follow)?;
        let (command, preview) = workspace.command(&line, &cwd)?;
        let shown = clip(&preview.command, LONGEST_IN_SUMMARY);
        let place = if cwd.is_root() { workspace.repo.name.clone() } else { format!("{}/{cwd}", workspace.repo.name) };
        Ok(Planned {
            preview: Preview {
                summary: format!("Run `{shown}` in {place}."),
                heading: Some(format!("Run this command in {place}.")),
                commands: vec![preview],
                warnings: Vec::from_iter(unprotected(workspace, command.words())),
                ..Preview::default()
            },
            effect: Effect::Command,
            fingerprint: fingerprint(&(&command, &cwd)),
            can_undo: false,
            grantable: Some(GrantCover::Command { words: command.words().to_vec(), cwd: cwd.clone() }),
            action: Box::new(Run { line, command, cwd }),
        })
    }
}

/// A plain `git clean` is allowed because it can be undone, which is not so for a file that has no spare.
fn unprotected(workspace: &Workspace, words: &[String]) -> Option<String> {
    (words[0] == "git" && words.iter().any(|word| word == "clean")).then_some(())?;
    let (losses, repo) = (&workspace.actions.losses, workspace.repo);
    losses.refresh(repo).ok();
    let at_risk = losses.at_risk(repo, &repo.root);
    let left_out = at_risk.iter().filter_map(|it| RepoPath::from_path(it.path.strip_prefix(&repo.root).ok()?).ok());
    let (open, closed): (Vec<_>, Vec<_>) =
        left_out.partition(|path| workspace.closed(path.as_bytes(), false).is_none());
    let closed = (!closed.is_empty()).then(|| "secret or excluded files".to_owned());
    let names: Vec<_> = closed.into_iter().chain(open.iter().map(RepoPath::to_string)).collect();
    (!names.is_empty()).then(|| format!("Belay could not bring these back, should git remove them: {}.", named(&names)))
}

impl Action for Run {
    fn command_line(&self) -> Option<&str> {
        Some(&self.line)
    }

    fn apply(&self, work: &Execution) -> OrAnswer<Answer> {
        let workspace = &work.workspace;
        let stale = |what| Answer::new(AnswerStatus::Stale, format!("{what} changed since the preview."));
        let folder = workspace.sandbox.folder_path(&self.cwd).map_err(|_| stale("The folder to run it in"))?;
        if workspace.command(&self.line, &self.cwd)?.0 != self.command {
            return Err(stale("The program that the command names"));
        }
        let (process, timeout) =
            (self.command.process(&work.permit, workspace.actions.environment()), workspace.command_timeout());
        let finished =
            process.cwd(&folder).timeout(timeout).stop_on(work.stop).run(OUTPUT_BYTES, |bytes| work.show(bytes))?;
        let output = finished.output.text();
        if finished.ending != Ending::Stopped {
            let exit_code = if let Ending::Exited(code) = finished.ending { Some(code.into()) } else { None };
            let (command, failed) = (&self.command.line(), !finished.ending.success());
            let ran = Ran {
                actor: work.actor,
                command,
                folder: &folder,
                exit_code,
                failed,
                output: &output,
                snapshot: work.before,
            };
            if let Err(error) = workspace.reads.sessions.record_command(workspace.repo, ran) {
                tracing::warn!(%error, "could not remember a command's result");
            }
        }
        let answer = match finished.ending {
            Ending::Exited(code) => {
                Answer::new(AnswerStatus::Done, format!("The command ended with exit code {code}."))
                    .with("exit_code", code)
            }
            Ending::TimedOut | Ending::Overflowed => {
                let limit = format!("{} s (command_timeout_seconds)", timeout.as_secs());
                Answer::new(AnswerStatus::Failed, format!("The command timed out after {limit}, and was ended with all that it started."))
                    .next("Run a smaller part of it, or ask the person to raise the timeout. A server cannot be left running.")
            }
            Ending::Stopped => work.stopped(),
        };
        Ok(answer.with("output", output))
    }
}
