//! Whom search names for each line, compared with who wrote it.

use std::collections::{BTreeMap, BTreeSet};

use belay_engine::api::{Entry, Moment, Sighting};

use crate::{
    code::name_in,
    day::Day,
    score::{Count, Fault},
    stage::SECOND,
    truth::{Actor, Change, TurnNumber, Way},
};

/// What each of Belay's turn ids means.
type TurnsById = BTreeMap<String, Option<TurnNumber>>;

impl Day {
    /// A search costs by its words, so it is for the line's number alone, unless a formatter made two lines with that.
    fn sightings_of(&self, line: &str) -> Vec<Sighting> {
        let name = name_in(line).unwrap();
        let mut seen = self.truth.changes.iter().flat_map(|change| change.delta.0.keys());
        let is_respaced = seen.any(|other| other != line && other.contains(name));
        self.stage.sightings(if is_respaced { line } else { name.split_once('_').unwrap().1 })
    }

    pub fn check_credit(&mut self) {
        let told = self.stage.sessions().into_iter().flat_map(|session| session.turns);
        let turns: TurnsById = told.map(|turn| (turn.id.clone(), self.truth.turn_meant(&turn))).collect();
        let changes = self.truth.changes.clone();
        let written = || changes.iter().filter(|change| change.way == Way::Written);
        for change in written() {
            if let Actor::Turn(turn) = change.actor {
                self.check_change(change, turn, &turns);
            }
        }
        // This takes in the lines of the first commit, when git or an undo has brought them back.
        let mut persons: BTreeSet<_> = changes.iter().flat_map(|change| change.delta.added()).collect();
        for change in written().filter(|change| change.actor != Actor::Person || !change.during.is_empty()) {
            change.delta.added().for_each(|line| _ = persons.remove(line));
        }
        for line in persons.into_iter().filter(|line| name_in(line).is_some()) {
            self.score.count(Count::PersonsLines, 1);
            for Entry { client, session, turn, kind, time, .. } in
                self.sightings_of(line).into_iter().map(|it| it.appeared)
            {
                if client.is_some() || session.is_some() || turn.is_some() {
                    let (time, turn) = (self.stage.time_of_day(time.0), turn.and_then(|id| turns[&id]));
                    let detail = format!("{line:?} appeared at {time} ({kind}) by {client:?}, turn {turn:?}");
                    self.fault(Fault::PersonsLineCalledAnAssistants, detail);
                }
            }
        }
    }

    /// A change is credited rightly if every line that it added is. One that only removed lines goes by those.
    fn check_change(&mut self, change: &Change, turn: TurnNumber, turns: &TurnsById) {
        let named = |line: &&str| name_in(line).is_some();
        let added: Vec<_> = change.delta.added().filter(named).collect();
        let lines = if added.is_empty() { change.delta.removed().filter(named).collect() } else { added.clone() };
        let since = Moment(change.time - change.time % SECOND);
        let verdict = |line: &&str| {
            let sightings = self.sightings_of(line).into_iter();
            let mut entries = sightings.filter_map(|it| if added.is_empty() { it.vanished } else { Some(it.appeared) });
            match entries.find(|entry| entry.time >= since).and_then(|entry| turns[&entry.turn?]) {
                Some(told) if told == turn => Count::RightTurn,
                Some(_) => Count::WrongTurn,
                None => Count::NoTurn,
            }
        };
        // A change to braces and blank lines alone cannot be searched for.
        let Some(worst) = lines.iter().map(verdict).max() else { return };
        self.score.count(Count::Changes, 1);
        self.score.count(worst, 1);
        if worst != Count::RightTurn {
            let time = self.stage.time_of_day(change.time);
            self.stage.note(format!("MISSED {worst:?}: what turn {turn} did to {} at {time}", change.path));
        }
    }
}
