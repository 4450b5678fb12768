//! What was counted, and the goals.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

/// There must be none of any kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    PersonsLineUndone,
    PersonsDeletionUndone,
    PersonsLineCalledAnAssistants,
    OtherAssistantUndone,
    OtherTurnUndone,
    GitUndone,
    LineDoubled,
    TooManyRepeatedLines,
    FalsePassed,
    FalseFailed,
    FalseReverted,
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Count {
    /// What one step of an assistant wrote in one file.
    Changes,
    // From best to worst.
    RightTurn,
    NoTurn,
    WrongTurn,
    PersonsLines,
    Previews,
    UndosApplied,
    LinesToUndo,
    LinesUndone,
    RunsPassed,
    PassesFound,
    RunsNotPassed,
    FailuresFound,
    Sessions,
    SessionsReverted,
    RevertedFound,
}

/// A name, a part, its whole, and the least percentage that will do. Only the first is a goal; the other floors keep a
/// Belay that says nothing and undoes nothing from having no faults.
const SHARES: [(&str, Count, Count, usize); 7] = [
    ("assistants' changes credited to the right turn", Count::RightTurn, Count::Changes, 98),
    ("... to another turn", Count::WrongTurn, Count::Changes, 0),
    ("... to none", Count::NoTurn, Count::Changes, 0),
    ("a turn's lines that its undo removes, right after it", Count::LinesUndone, Count::LinesToUndo, 50),
    ("runs that passed and read `passed`", Count::PassesFound, Count::RunsPassed, 50),
    ("other runs that read `failed`", Count::FailuresFound, Count::RunsNotPassed, 50),
    ("ended sessions wholly taken back that read `reverted`", Count::RevertedFound, Count::SessionsReverted, 50),
];

#[derive(Default)]
pub struct Score {
    /// Of one day, each with its particulars.
    pub faults: BTreeSet<(Fault, String)>,
    /// Of the days that were added.
    faults_by_kind: BTreeMap<Fault, usize>,
    counts: BTreeMap<Count, usize>,
}

impl Score {
    pub fn count(&mut self, what: Count, more: usize) {
        *self.counts.entry(what).or_default() += more;
    }

    fn of(&self, what: Count) -> usize {
        self.counts.get(&what).copied().unwrap_or(0)
    }

    pub fn add(&mut self, day: Self) {
        day.counts.into_iter().for_each(|(what, more)| self.count(what, more));
        day.faults.into_iter().for_each(|(fault, _)| *self.faults_by_kind.entry(fault).or_default() += 1);
    }

    pub fn missed_goals(&self) -> Vec<String> {
        let low = SHARES.iter().filter(|(_, part, whole, least)| self.of(*part) * 100 < self.of(*whole) * least);
        let faults = self.faults_by_kind.iter().map(|(fault, count)| format!("{count} of {fault:?}"));
        faults.chain(low.map(|(name, .., least)| format!("under {least}% of {name}"))).collect()
    }
}

impl fmt::Display for Score {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(to, "faults: {} {:?}", self.faults_by_kind.values().sum::<usize>(), self.faults_by_kind)?;
        for (name, count) in [
            ("sessions", Count::Sessions),
            ("undos previewed", Count::Previews),
            ("undos applied", Count::UndosApplied),
            ("the person's lines searched for", Count::PersonsLines),
        ] {
            writeln!(to, "{name}: {}", self.of(count))?;
        }
        SHARES.iter().try_for_each(|(name, part, whole, _)| {
            let (part, whole) = (self.of(*part), self.of(*whole));
            writeln!(to, "{name}: {part} of {whole} ({:.2}%)", 100.0 * part as f64 / whole.max(1) as f64)
        })
    }
}
