//! What really happened. The folder is read after every write, so the truth owes nothing to Belay's own diffs.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, fs,
};

use belay_engine::api::{SessionInfo, TurnInfo};
use belay_testkit::Project;

use crate::code::formatted;

/// A place in [`Truth::turns`].
pub type TurnNumber = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Actor {
    Person,
    Turn(TurnNumber),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// An editor, an edit tool, `sed`, `rm` or a formatter.
    Written,
    /// `git reset --hard` or `git checkout .`
    Discarded,
    Stashed,
    /// A switch, a rebase or a pop: git moves lines that others wrote.
    Moved,
    /// Belay's undo, applied by the person.
    Undone,
}

/// For each line, how many more of it there are.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Delta(pub BTreeMap<String, i64>);

impl FromIterator<(String, i64)> for Delta {
    fn from_iter<I: IntoIterator<Item = (String, i64)>>(counts: I) -> Self {
        let mut sums = BTreeMap::new();
        for (line, count) in counts {
            *sums.entry(line).or_default() += count;
        }
        Self(sums.into_iter().filter(|(_, sum)| *sum != 0).collect())
    }
}

impl Delta {
    pub fn of(&self, line: &str) -> i64 {
        self.0.get(line).copied().unwrap_or(0)
    }

    pub fn added(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, count)| **count > 0).map(|(line, _)| line.as_str())
    }

    pub fn removed(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, count)| **count < 0).map(|(line, _)| line.as_str())
    }

    /// Without what only changed a line's spacing.
    pub fn in_substance(&self) -> Self {
        self.0.iter().map(|(line, count)| (formatted(line), *count)).collect()
    }
}

impl fmt::Display for Delta {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(line, count)| write!(to, "\n{:20}{count:+} {line:?}", ""))
    }
}

/// What one write did to one file.
#[derive(Clone)]
pub struct Change {
    pub actor: Actor,
    pub way: Way,
    pub path: String,
    pub delta: Delta,
    /// The lines of the text that an edit tool was given. It may write a blank line in one place and drop another.
    pub typed: Delta,
    pub time: i64,
    /// The turns whose commands were running.
    pub during: Vec<TurnNumber>,
}

impl Change {
    /// Whether an undo of these turns is meant to take it back.
    pub fn belongs_to(&self, turns: &[TurnNumber]) -> bool {
        self.way != Way::Moved && matches!(self.actor, Actor::Turn(turn) if turns.contains(&turn))
    }

    /// Whether the person made it while a command of these turns was running.
    pub fn is_persons_during(&self, turns: &[TurnNumber]) -> bool {
        self.actor == Actor::Person && self.during.iter().any(|turn| turns.contains(turn))
    }
}

pub struct Turn {
    pub assistant: &'static str,
    pub conversation: String,
    pub prompt: String,
    pub closing_words: String,
    /// Its prompt's hook was neither late nor lost.
    pub announced: bool,
}

pub struct TestRun {
    pub turn: TurnNumber,
    pub command: String,
    pub passed: bool,
    /// The hook with its output arrived, on time or late.
    pub reported: bool,
}

#[derive(Default)]
pub struct Truth {
    /// As they are on disk.
    pub files: BTreeMap<String, String>,
    /// The lines that have stood twice in a file, which a merge that keeps both sides can bring about.
    pub repeated: BTreeSet<String>,
    pub changes: Vec<Change>,
    pub turns: Vec<Turn>,
    pub runs: Vec<TestRun>,
}

impl Truth {
    /// Reads the folder again, and gives how each file has changed.
    pub fn look(&mut self, project: &Project) -> BTreeMap<String, Delta> {
        let names = fs::read_dir(project.path("src")).unwrap().map(|it| it.unwrap().file_name());
        let paths = names.map(|name| format!("src/{}", name.display()));
        let before = std::mem::replace(&mut self.files, paths.map(|it| (it.clone(), project.read(it))).collect());
        let mut seen = BTreeSet::new();
        let lines = self.files.values().flat_map(|text| text.lines().map(formatted));
        self.repeated.extend(lines.filter(|line| !seen.insert(line.clone())));
        let paths: BTreeSet<_> = before.keys().chain(self.files.keys()).collect();
        let delta = |path: &String| {
            let sides = [(before.get(path), -1), (self.files.get(path), 1)].into_iter();
            let lines = sides
                .flat_map(|(text, step)| text.into_iter().flat_map(|it| it.lines()).zip([step].into_iter().cycle()));
            (path.clone(), lines.map(|(line, step)| (line.to_owned(), step)).collect())
        };
        paths.into_iter().filter(|path| before.get(*path) != self.files.get(*path)).map(delta).collect()
    }

    pub fn lines_of(&self, path: &str) -> Vec<String> {
        self.files.get(path).map_or_else(Vec::new, |text| text.lines().map(String::from).collect())
    }

    pub fn count_on_disk(&self, line: &str) -> usize {
        self.files.values().flat_map(|text| text.lines()).filter(|it| *it == line).count()
    }

    pub fn changes_in_substance(&self) -> Vec<Change> {
        self.changes.iter().map(|change| Change { delta: change.delta.in_substance(), ..change.clone() }).collect()
    }

    /// Which turn Belay means, going by its words.
    pub fn turn_meant(&self, told: &TurnInfo) -> Option<TurnNumber> {
        self.turns.iter().position(|turn| match &told.prompt {
            Some(prompt) => *prompt == turn.prompt,
            None => told.closing_words.as_ref() == Some(&turn.closing_words),
        })
    }

    /// The turns of the conversation that Belay means. If it heard none of its words, all those of its assistant.
    pub fn turns_meant(&self, told: &SessionInfo) -> Vec<TurnNumber> {
        let known = told.turns.iter().find_map(|turn| self.turn_meant(turn));
        let is_meant = |turn: &Turn| match known {
            Some(known) => turn.conversation == self.turns[known].conversation,
            None => turn.assistant == told.client,
        };
        (0..self.turns.len()).filter(|turn| is_meant(&self.turns[*turn])).collect()
    }

    pub fn all_announced(&self, turns: &[TurnNumber]) -> bool {
        turns.iter().all(|turn| self.turns[*turn].announced)
    }
}
