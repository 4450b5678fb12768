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
use serde::Deserialize;
use trial::Trials;

use super::{
    Answer, Status,
    action::{Action, Effect, Planned, Site, Step, Work, fingerprint},
};
use crate::{
    Engine, Error, Result,
    api::{Moment, Preview},
    reads::{self, Edge, snapshots_between},
    sessions::commands,
    text::{clip, counted},
};

/// A summary is one sentence; the preview has the whole commands.
const LONGEST_IN_SUMMARY: usize = 300;

#[derive(Deserialize)]
pub struct FindBreakingChange {
    command: String,
    good: Option<String>,
    bad: Option<String>,
    setup: Option<String>,
}

struct Bisection {
    /// The setup, if there is one, and then the test.
    commands: Vec<AllowedCommand>,
    good: SnapshotId,
    bad: SnapshotId,
}

pub fn plan(site: &Site, FindBreakingChange { command, good, bad, setup }: FindBreakingChange) -> Step<Planned> {
    let (engine, repo, store) = (site.engine, site.repo, site.recorder.store());
    let lines = setup.iter().filter(|line| !line.trim().is_empty()).chain([&command]);
    let checked = lines.map(|line| site.command(line, &SafePath::default())).collect::<Step<Vec<_>>>()?;
    let (commands, mut previews): (Vec<_>, Vec<_>) = checked.into_iter().unzip();
    for (command, preview) in commands.iter().zip(&mut previews) {
        leaks::check(command, site.sandbox.root(), engine.environment())?;
        preview.cwd = format!("a scratch copy of {}", preview.cwd);
    }
    let good = match good {
        Some(good) => reads::resolve(engine, repo, &good, Edge::Start)?.snapshot,
        None => last_passed(site, &command, &commands[commands.len() - 1])?,
    };
    let bad = bad.map_or(Ok(site.now), |bad| reads::resolve(engine, repo, &bad, Edge::End).map(|it| it.snapshot))?;
    let (states, _) = states(&store, good, bad)?;
    let [from, to] = [good, bad].map(|id| store.snapshot(id));
    let (from, to) = (from?, to?);
    if from.has_same_files(&to) {
        let (good, bad) = (good.short(), bad.short());
        return Err(Answer::refused(format!("The good snapshot {good} and the bad one {bad} hold the same files."))
            .next("Give an earlier `good`. If the command did pass on these files, the cause lies outside them."));
    }

    let shown: Vec<_> = previews.iter().map(|it| format!("`{}`", clip(&it.command, LONGEST_IN_SUMMARY))).collect();
    let runs = 2 + (states.len() - 1).next_power_of_two().ilog2();
    let summary = format!(
        "Run {} about {runs} times in a scratch copy of {}, to find which of {} between {} and {} broke it.",
        shown.join(" and then "),
        repo.name,
        counted(states.len() - 1, "save"),
        label(engine, &from),
        label(engine, &to),
    );
    let warnings = vec!["It runs the project's code as it was at each snapshot, and is not sandboxed.".into()];
    Ok(Planned {
        preview: Preview { summary, commands: previews, warnings, ..Preview::default() },
        effect: Effect::Command,
        fingerprint: fingerprint(&(&commands, good, bad)),
        can_undo: false,
        grantable: None,
        action: Box::new(Bisection { commands, good, bad }),
    })
}

fn last_passed(site: &Site, typed: &str, command: &AllowedCommand) -> Result<SnapshotId> {
    // A hook reports a command as it was typed, and `run_command` as it was understood.
    let [typed, understood] = [typed, &command.line()].map(|line| commands::last_passed(site.engine, site.repo, line));
    let run = typed?.into_iter().chain(understood?).max_by_key(|run| run.time).ok_or_else(|| {
        Error::new(format!("Belay has not seen `{}` pass", clip(&command.line(), LONGEST_IN_SUMMARY)))
            .next("Give `good`: a time, snapshot or session at which it passed, such as `yesterday 14:00`.")
    })?;
    Ok(site.recorder.store().resolve(&run.snapshot)?)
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

fn label(engine: &Engine, snapshot: &Snapshot) -> String {
    format!("{} ({})", snapshot.id.short(), Moment::from(snapshot.time).local(&engine.options.zone))
}

fn scratch(engine: &Engine) -> PathBuf {
    engine.home().data_dir().join("scratch")
}

/// Removes the copies that a crash left behind.
pub fn sweep(engine: &Engine) {
    let _ = std::fs::remove_dir_all(scratch(engine));
}

impl Action for Bisection {
    fn apply(&self, work: &Work) -> Step<Answer> {
        let (site, store) = (&work.site, work.site.recorder.store());
        for command in &self.commands {
            if site.command(&command.line(), &SafePath::default())?.0 != *command {
                return Err(Answer::new(
                    Status::Stale,
                    "The program that the command names changed since the preview.",
                ));
            }
        }
        let (states, on_main_line) = states(&store, self.good, self.bad)?;
        let mut search = Search::new(on_main_line);
        let folder = scratch(site.engine);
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
        report::found(site, &trials, &states[search.last_good..=search.first_bad], &failure)
    }
}
