//! Each `passed` and `reverted`, compared with what happened.

use belay_engine::api::{CommandResult, CommandRun, SessionInfo};

use crate::{
    code::{formatted, name_in},
    day::Day,
    score::{Count, Fault},
    truth::{Change, Delta, TurnNumber, Way},
};

/// How much of a session's work has been taken back.
struct Remains {
    changed_anything: bool,
    /// For each line that it added, whether that has been taken out.
    added: Vec<bool>,
    /// For each line that it removed, whether that has been put back.
    removed: Vec<bool>,
}

impl Remains {
    /// The manual's rule is four lines in five.
    fn may_read_reverted(&self) -> bool {
        let lines = if self.added.is_empty() { &self.removed } else { &self.added };
        self.changed_anything && lines.iter().filter(|taken_back| **taken_back).count() * 5 >= lines.len() * 4
    }

    fn is_wholly_reverted(&self) -> bool {
        let mut lines = self.added.iter().chain(&self.removed).peekable();
        lines.peek().is_some() && lines.all(|taken_back| *taken_back)
    }
}

impl Day {
    pub fn check_results(&mut self) {
        for run in self.truth.runs.iter().filter(|run| run.reported) {
            self.score.count(if run.passed { Count::RunsPassed } else { Count::RunsNotPassed }, 1);
        }
        for session in self.stage.sessions() {
            for told in &session.commands {
                let truth = self.truth.runs.iter().find(|run| run.command == told.command).map(|run| run.passed);
                match (truth, told.result) {
                    (Some(true), CommandResult::Passed) => self.score.count(Count::PassesFound, 1),
                    (Some(false), CommandResult::Failed) => self.score.count(Count::FailuresFound, 1),
                    (Some(false), CommandResult::Passed) => self.fault(Fault::FalsePassed, told.command.clone()),
                    (Some(true), CommandResult::Failed) => self.fault(Fault::FalseFailed, told.command.clone()),
                    _ => {}
                }
            }
            let conversation = self.truth.turns_meant(&session);
            self.check_result(session.result.as_ref(), &conversation);
            for told in &session.turns {
                let turn = self.truth.turn_meant(told).filter(|_| self.truth.all_announced(&conversation));
                self.check_result(told.result.as_ref(), turn.as_slice());
            }
        }
    }

    /// A session or a turn may read `passed` only by a test run that passed, and only if its last reported one did.
    /// A run with the work stashed away says nothing about that work.
    fn check_result(&mut self, told: Option<&CommandRun>, turns: &[TurnNumber]) {
        let Some(told) = told.filter(|told| told.result == CommandResult::Passed) else { return };
        let runs = &self.truth.runs;
        let last = runs.iter().rfind(|run| run.reported && turns.contains(&run.turn) && !run.command.contains("stash"));
        if !runs.iter().any(|run| run.command == told.command && run.passed) || last.is_some_and(|run| !run.passed) {
            self.fault(Fault::FalsePassed, format!("the result of turns {turns:?} is {}", told.command));
        }
    }

    pub fn check_reverted(&mut self) {
        // The verdict comes from the index, and a search waits for that.
        self.stage.sightings("nowhere");
        for session in self.stage.sessions().iter().filter(|session| session.reverted) {
            // What the person saves during a command cannot be told from that command's work.
            if ![false, true].iter().any(|with_saves| self.remains_of(session, *with_saves).may_read_reverted()) {
                let turns = self.truth.turns_meant(session);
                self.fault(Fault::FalseReverted, format!("the session of turns {turns:?}"));
            }
        }
    }

    /// An open session never reads `reverted`, since it may only be between two attempts.
    pub fn count_reverted(&mut self) {
        for session in self.stage.sessions() {
            self.score.count(Count::Sessions, 1);
            if session.ended.is_some() && self.remains_of(&session, false).is_wholly_reverted() {
                self.score.count(Count::SessionsReverted, 1);
                self.score.count(Count::RevertedFound, usize::from(session.reverted));
                if !session.reverted {
                    let turns = self.truth.turns_meant(&session);
                    self.stage.note(format!("MISSED that the session of turns {turns:?} was reverted"));
                }
            }
        }
    }

    /// A switch, a stash or a rebase takes nothing back, and neither does discarding what a branch or a stash holds.
    fn remains_of(&self, session: &SessionInfo, with_saves_during_commands: bool) -> Remains {
        let (turns, changes) = (self.truth.turns_meant(session), self.truth.changes_in_substance());
        let belongs = |change: &Change| {
            change.belongs_to(&turns) || (with_saves_during_commands && change.is_persons_during(&turns))
        };
        let is_own = |change: &Change| belongs(change) && change.way == Way::Written;
        let work: Delta = changes.iter().filter(|it| is_own(it)).flat_map(|change| change.delta.0.clone()).collect();
        let on_disk = formatted(&self.truth.files.values().cloned().collect::<String>());
        let ways = |line: &str, sign: i64| -> Vec<Way> {
            let later = changes.iter().skip_while(|change| !is_own(change) || change.delta.of(line) == 0);
            later.filter(|change| change.delta.of(line) * sign > 0).map(|change| change.way).collect()
        };
        let is_taken_out = |line: &str| {
            let is_final = |way: &Way| match way {
                Way::Written | Way::Undone => true,
                Way::Discarded => !self.git_holds(line),
                Way::Stashed | Way::Moved => false,
            };
            !on_disk.contains(line) && ways(line, -1).iter().any(is_final)
        };
        let is_put_back = |line: &str| {
            on_disk.contains(line) && ways(line, 1).iter().any(|way| !matches!(way, Way::Stashed | Way::Moved))
        };
        Remains {
            changed_anything: changes.iter().any(belongs),
            added: work.added().filter(|line| name_in(line).is_some()).map(is_taken_out).collect(),
            removed: work.removed().filter(|line| name_in(line).is_some()).map(is_put_back).collect(),
        }
    }

    /// Whether the tip of a branch, or a stash, has this line.
    fn git_holds(&self, line: &str) -> bool {
        let (_, stashes) = self.stage.git(&["stash", "list", "--format=%H"]);
        let mut args = vec!["grep", "-qF", name_in(line).unwrap(), "main"];
        args.extend(self.branches.topics.iter().map(String::as_str).chain(stashes.lines()));
        self.stage.git(&args).0
    }
}
