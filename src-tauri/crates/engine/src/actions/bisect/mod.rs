//! `find_breaking_change`: a bisection over snapshots, in a scratch copy of the project.

mod copy;
mod leaks;
mod report;
mod search;
mod trial;

use std::collections::HashSet;
use std::path::PathBuf;

use belay_gate::{AllowedCommand, SafePath};
use belay_history::{Snapshot, SnapshotId, Store};
use search::{Search, Verdict};
use trial::Trials;

use super::{
    action::{Action, Effect, Execution, Planned, WriteTool, fingerprint},
    workspace::Workspace,
};
use crate::{
    Error, Home, Result,
    api::Preview,
    reads::Edge,
    requests::{Answer, AnswerStatus, OrAnswer},
    schema::tool,
    sessions::snapshots_between,
    text::{clip, counted},
};

/// A summary is one sentence; the preview has the whole commands.
const LONGEST_IN_SUMMARY: usize = 300;

tool! {
    /// Find the save that made a command fail, by bisecting history in a scratch copy. Gives its diff and session.
    /// Exit code 125 skips a snapshot. Two calls, with confirm_token.
    #[tool("find_breaking_change", Rewind, runs_programs)]
    pub struct FindBreakingChange {
        /// Passes when good, such as: npm test
        command: String,
        /// Snapshot or time; default when it last passed
        good: Option<String>,
        /// Default now
        bad: Option<String>,
        /// Command to run first at each snapshot
        setup: Option<String>,
    }
}

struct Bisection {
    /// The setup, if there is one, and then the test.
    commands: Vec<AllowedCommand>,
    good: SnapshotId,
    bad: SnapshotId,
}

impl WriteTool for FindBreakingChange {
    fn plan(self, workspace: &Workspace) -> OrAnswer<Planned> {
        let Self { command, good, bad, setup } = self;
        let (reads, repo, store) = (workspace.reads, workspace.repo, workspace.recorder.store());
        let lines = setup.iter().filter(|line| !line.trim().is_empty()).chain([&command]);
        let checked = lines.map(|line| workspace.command(line, &SafePath::default())).collect::<OrAnswer<Vec<_>>>()?;
        let (commands, mut previews): (Vec<_>, Vec<_>) = checked.into_iter().unzip();
        for (command, preview) in commands.iter().zip(&mut previews) {
            leaks::check(command, workspace.sandbox.root(), workspace.actions.environment())?;
            preview.cwd = format!("a scratch copy of {}", preview.cwd);
        }
        let note = good.iter().chain(&bad).find_map(|text| reads.note_on_main(repo, text));
        let recorded = |text: &str, edge| reads.recorded_exactly(repo, reads.resolve(repo, text, edge)?);
        let good = match good {
            Some(good) => recorded(&good, Edge::Start)?,
            None => last_passed(workspace, &command, &commands[commands.len() - 1])?,
        };
        let bad = bad.map_or(Ok(workspace.now), |bad| recorded(&bad, Edge::End))?;
        let (states, _) = states(&store, good, bad)?;
        let [from, to] = [good, bad].map(|id| store.snapshot(id));
        let (from, to) = (from?, to?);
        if from.has_same_files(&to) {
            let (good, bad) = (good.short(), bad.short());
            return Err(Answer::refused(format!(
                "The good snapshot {good} and the bad one {bad} hold the same files."
            ))
            .next(note.as_deref().unwrap_or(
                "Give an earlier `good`. If the command did pass on these files, the cause lies outside them.",
            )));
        }

        let shown: Vec<_> = previews.iter().map(|it| format!("`{}`", clip(&it.command, LONGEST_IN_SUMMARY))).collect();
        let runs = 2 + (states.len() - 1).next_power_of_two().ilog2();
        let how = format!(
            "about {runs} times in a scratch copy of {}, to find which of {} between {} and {} broke it.",
            repo.name,
            counted(states.len() - 1, "save"),
            label(workspace, &from),
            label(workspace, &to),
        );
        let (summary, heading) = (format!("Run {} {how}", shown.join(" and then ")), Some(format!("Run this {how}")));
        let mut warnings = vec!["It runs the project's code as it was at each snapshot, and is not sandboxed.".into()];
        warnings.extend(note);
        Ok(Planned {
            preview: Preview { summary, heading, commands: previews, warnings, ..Preview::default() },
            effect: Effect::Command,
            fingerprint: fingerprint(&(&commands, good, bad)),
            can_undo: false,
            grantable: None,
            action: Box::new(Bisection { commands, good, bad }),
        })
    }
}

fn last_passed(workspace: &Workspace, typed: &str, command: &AllowedCommand) -> Result<SnapshotId> {
    // A hook reports a command as it was typed, and `run_command` as it was understood.
    let [typed, understood] =
        [typed, &command.line()].map(|line| workspace.reads.sessions.last_passed(workspace.repo, line));
    let run = typed?.into_iter().chain(understood?).max_by_key(|run| run.time).ok_or_else(|| {
        Error::new(format!("Belay has not seen `{}` pass", clip(&command.line(), LONGEST_IN_SUMMARY)))
            .next("Give `good`: a time, snapshot or session at which it passed, such as `yesterday 14:00`.")
    })?;
    Ok(workspace.recorder.store().resolve(&run.snapshot)?)
}

/// Each state of the files from `good` to `bad`, as the snapshot that first had it, and whether the main line has it.
fn states(store: &Store, good: SnapshotId, bad: SnapshotId) -> Result<(Vec<Snapshot>, Vec<bool>)> {
    let (first, snapshots) = (store.snapshot(good)?, snapshots_between(store, good, bad)?);
    let (mut main_line, mut next) = (HashSet::new(), store.tips()?.map(|tips| tips.head));
    while let Some(commit) = next.map(|id| store.snapshot(id)).transpose()?.filter(|it| it.time >= first.time) {
        main_line.insert(commit.id);
        next = commit.parents.first().copied();
    }
    let (mut states, mut on_main_line) = (vec![first], vec![true]);
    for snapshot in snapshots {
        let is_main = main_line.contains(&snapshot.id);
        if !states[states.len() - 1].has_same_files(&snapshot) {
            states.push(snapshot);
            on_main_line.push(false);
        }
        on_main_line[states.len() - 1] |= is_main;
    }
    Ok((states, on_main_line))
}

fn label(workspace: &Workspace, snapshot: &Snapshot) -> String {
    format!("{} ({})", snapshot.id.short(), workspace.reads.clock.local(snapshot.taken_at()))
}

fn scratch(home: &Home) -> PathBuf {
    home.data_dir().join("scratch")
}

/// Removes the copies that a crash left behind.
pub fn sweep(home: &Home) {
    let _ = std::fs::remove_dir_all(scratch(home));
}

impl Action for Bisection {
    fn apply(&self, work: &Execution) -> OrAnswer<Answer> {
        let (workspace, store) = (&work.workspace, work.workspace.recorder.store());
        for command in &self.commands {
            if workspace.command(&command.line(), &SafePath::default())?.0 != *command {
                return Err(Answer::new(
                    AnswerStatus::Stale,
                    "The program that the command names changed since the preview.",
                ));
            }
        }
        let (states, on_main_line) = states(&store, self.good, self.bad)?;
        let mut search = Search::new(on_main_line);
        let folder = scratch(&workspace.actions.home);
        let temporary = std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempdir_in(&folder));
        let temporary = temporary.map_err(Error::file("create", &folder))?;
        let mut trials = Trials::new(work, &store, &self.commands, temporary.path())?;

        let mut failure = trials.run(&states[search.first_bad], "the bad end")?;
        if failure.verdict == Verdict::Good || (failure.verdict == Verdict::Skip && !failure.timed_out) {
            return Ok(report::wrong_end(&trials, "bad", failure));
        }
        // If the bad end hangs, hanging is the breakage that is looked for.
        trials.hanging_is_bad = failure.timed_out;
        let start = trials.run(&states[0], "the good end")?;
        if start.verdict != Verdict::Good {
            return Ok(report::wrong_end(&trials, "good", start));
        }
        while let Some(at) = search.next() {
            let trial = trials.run(&states[at], &format!("{} left", counted(search.suspects(), "save")))?;
            search.record(at, trial.verdict);
            if trial.verdict == Verdict::Bad {
                failure = trial;
            }
        }
        report::found(workspace, &trials, &states[search.last_good..=search.first_bad], &failure)
    }
}
