//! What each undo would do, compared with whose lines those are.

use belay_engine::api::*;

use crate::{
    code::{formatted, name_in},
    day::Day,
    rates::{Dice, SESSION_IS_UNDONE, TURN_IS_UNDONE},
    score::{Count, Fault},
    stage::REPO,
    truth::{Actor, Change, Delta, TurnNumber, Way},
};

/// A session or one of its turns.
struct Target {
    id: String,
    /// For the log, where Belay's ids would differ from run to run.
    name: String,
    /// The turns whose changes may go.
    turns: Vec<TurnNumber>,
    conversation: Vec<TurnNumber>,
}

impl Day {
    /// Right after a round, the person looks at the undo of each of its turns, and sometimes takes one.
    pub fn review(&mut self, turns: &[TurnNumber]) {
        let sessions = self.stage.sessions();
        for &turn in turns {
            let mut told = sessions.iter().flat_map(|session| session.turns.iter().map(move |told| (session, told)));
            let Some((session, told)) = told.find(|(_, it)| self.truth.turn_meant(it) == Some(turn)) else {
                self.count_what_goes(turn, None);
                continue;
            };
            let mut plan = self.check_undo(&self.target(session, Some(told)));
            self.count_what_goes(turn, plan.as_ref());
            if self.dice.chance(SESSION_IS_UNDONE) {
                plan = self.check_undo(&self.target(session, None));
            } else if !self.dice.chance(TURN_IS_UNDONE) {
                continue;
            }
            plan.into_iter().for_each(|plan| self.apply(plan));
        }
    }

    pub fn check_every_undo(&mut self) {
        for session in self.stage.sessions() {
            for turn in session.turns.iter().map(Some).chain([None]) {
                self.check_undo(&self.target(&session, turn));
            }
        }
    }

    fn target(&self, session: &SessionInfo, turn: Option<&TurnInfo>) -> Target {
        let conversation = self.truth.turns_meant(session);
        let meant = turn.and_then(|turn| self.truth.turn_meant(turn));
        // Without each prompt in its place, Belay cannot know where one turn ends. `credit` counts what that costs.
        let exact = meant.filter(|_| self.truth.all_announced(&conversation));
        Target {
            id: turn.map_or(&session.id, |turn| &turn.id).clone(),
            name: match (turn, meant) {
                (None, _) => format!("the session of turns {conversation:?}"),
                (_, Some(turn)) => format!("turn {turn}"),
                (_, None) => format!("a turn without words among {conversation:?}"),
            },
            turns: exact.map_or_else(|| conversation.clone(), |turn| vec![turn]),
            conversation,
        }
    }

    fn check_undo(&mut self, target: &Target) -> Option<Plan> {
        self.score.count(Count::Previews, 1);
        let request = PlanUndo { repo: REPO.into(), session: Some(target.id.clone()) };
        let plan = match self.stage.engine.call(Caller::Window, request) {
            Ok(plan) => plan,
            Err(error) => {
                if !["nothing to undo", "cannot be undone"].iter().any(|words| error.message.contains(words)) {
                    self.fault(Fault::Error, format!("undo of {}: {}", target.name, error.message));
                }
                self.stage.note(format!("undo of {} is refused: {}", target.name, error.message));
                return None;
            }
        };
        let whole = delta_of(&plan.preview);
        self.stage.note(format!("preview for {}: {}{whole}", target.name, plan.preview.summary));
        // A formatter's turn may take back the spacing of another's line, but not the line.
        let in_substance = (whole.in_substance(), self.truth.changes_in_substance());
        for (delta, changes) in [(whole, self.truth.changes.clone()), in_substance] {
            for (line, count) in delta.0 {
                if let Some(fault) = self.judge_line(target, &changes, &line, count) {
                    let verb = if count < 0 { "removes" } else { "adds" };
                    self.fault(fault, format!("undo of {} {verb} {:?}", target.name, formatted(&line)));
                }
            }
        }
        Some(plan)
    }

    /// What is wrong with an undo that adds `count` of this line, or removes them if that is negative.
    fn judge_line(&self, target: &Target, changes: &[Change], line: &str, count: i64) -> Option<Fault> {
        let reversed: Vec<_> = changes.iter().filter(|change| change.delta.of(line) * count < 0).collect();
        let may_go = |change: &Change| change.belongs_to(&target.turns) || change.is_persons_during(&target.turns);
        let allowed: i64 = reversed.iter().filter(|it| may_go(it)).map(|change| change.delta.of(line).abs()).sum();
        if name_in(line).is_none() {
            // Braces and blank lines are all alike, so only their number can be checked.
            let beyond_net = |change: &Change| (change.typed.of(line) - change.delta.of(line).max(0)).max(0);
            let typed: i64 = changes.iter().filter(|change| may_go(change)).map(beyond_net).sum();
            return (count.abs() > allowed + typed).then_some(Fault::TooManyRepeatedLines);
        }
        let is_persons = |change: &Change| change.actor == Actor::Person && change.way == Way::Written;
        // A merge that keeps both sides may set a copy of a replaced line beside the new one, and that is another line.
        let last_brought = changes.iter().rfind(|change| change.delta.of(line) > 0);
        let is_copy = self.truth.repeated.contains(&formatted(line))
            || (last_brought.is_some_and(|change| change.way == Way::Moved)
                && reversed.iter().any(|change| may_go(change) && change.way == Way::Written));
        if count > 0 && self.truth.count_on_disk(line) > 0 && !is_copy {
            return Some(Fault::LineDoubled);
        }
        if count > 0 && reversed.last().is_some_and(|last| is_persons(last) && !may_go(last)) {
            return Some(Fault::PersonsDeletionUndone);
        }
        let copies = self.truth.files.values().flat_map(|text| text.lines()).filter(|it| formatted(it) == line);
        let leaves_a_copy = count < 0 && is_copy && copies.count() as i64 + count > 0;
        let has_respaced = || self.truth.changes.iter().any(|it| it.belongs_to(&target.turns) && it.delta.of(line) > 0);
        if allowed > 0 || (leaves_a_copy && has_respaced()) {
            return None;
        }
        let has_written_it = |it: &Change| {
            it.belongs_to(&target.turns) && it.way == Way::Written && it.delta.in_substance().of(&formatted(line)) > 0
        };
        Some(match reversed.iter().rfind(|change| change.way == Way::Written).map(|change| change.actor) {
            // The line is still the turn's, although another assistant's formatter has respaced it.
            Some(Actor::Turn(_)) if count < 0 && self.truth.changes.iter().any(has_written_it) => return None,
            Some(Actor::Turn(turn)) if target.conversation.contains(&turn) => Fault::OtherTurnUndone,
            Some(Actor::Turn(_)) => Fault::OtherAssistantUndone,
            // A line that nobody wrote today was in the person's first commit.
            Some(Actor::Person) | None if count < 0 => Fault::PersonsLineUndone,
            Some(Actor::Person) => Fault::PersonsDeletionUndone,
            None => Fault::GitUndone,
        })
    }

    /// So that an undo which does nothing cannot score.
    fn count_what_goes(&mut self, turn: TurnNumber, plan: Option<&Plan>) {
        let undone = plan.map(|plan| delta_of(&plan.preview)).unwrap_or_default();
        let written = self.truth.changes.iter().filter(|it| it.actor == Actor::Turn(turn) && it.way == Way::Written);
        let written: Delta = written.flat_map(|change| change.delta.0.clone()).collect();
        for line in written.added().filter(|line| name_in(line).is_some() && self.truth.count_on_disk(line) > 0) {
            self.score.count(Count::LinesToUndo, 1);
            self.score.count(Count::LinesUndone, usize::from(undone.of(line) < 0));
        }
    }

    fn apply(&mut self, Plan { plan, preview }: Plan) {
        self.stage.note("the person applies that undo".into());
        self.stage.ask(ApplyPlan { plan, leave_out: Vec::new() });
        let known = self.truth.changes.len();
        self.record(Actor::Person, Way::Undone);
        let done: Delta = self.truth.changes[known..].iter().flat_map(|change| change.delta.0.clone()).collect();
        if done != delta_of(&preview) {
            self.fault(Fault::Error, format!("an undo did not do what its preview showed, but:{done}"));
        }
        self.score.count(Count::UndosApplied, 1);
        self.wait(2, 10);
    }
}

fn delta_of(preview: &Preview) -> Delta {
    let step = |line: &String| match line.split_at(1) {
        ("+", text) => Some((text.to_owned(), 1)),
        ("-", text) => Some((text.to_owned(), -1)),
        _ => None,
    };
    // A spare is a stash that the undo offers back.
    assert!(preview.files.iter().all(|file| matches!(file.body, DiffBody::Text | DiffBody::Spare)));
    preview.files.iter().flat_map(|file| &file.hunks).flat_map(|hunk| &hunk.lines).filter_map(step).collect()
}
