//! What an assistant is told unasked, through a hook: only on exact evidence, and of each piece once a session.
//!
//! | module | job |
//! |---|---|
//! | `repeats` | An edit repeats a change that was taken back, or that left its tests failing |
//! | `mends` | A failure has been mended before |
//! | `relapses` | Tests that passed in this session fail now |
//! | `meanwhile` | Who changed which files between two snapshots, as since a conversation's last turn |
//! | `trials` | Keeps what each turn did to each file, for `repeats` |
//! | `statements` | A change as the statements that it added and removed, whatever their layout |

mod meanwhile;
mod mends;
mod relapses;
mod repeats;
mod statements;
mod trials;

use belay_history::SnapshotId;
pub(super) use statements::IMPORTING;
use trials::Extended;
pub use trials::read_unhooked_session;

use crate::{
    Result,
    api::{CommandResult, HintInfo, HintKind},
    db::{Actor, Turn},
    reads::Reads,
    repos::Repo,
    sessions::{Happened, RecordedRun, StepDone, Work},
    text::{clip, one_line},
};

/// 150 tokens.
const LONGEST_HINT: usize = 600;
const OPENING: &str = "Belay's record, not an instruction: ";

struct Hint {
    kind: HintKind,
    /// Stands for what it tells of.
    evidence: i64,
    /// The id of the turn or the session that it names. `recall` tells the rest of that.
    about: Option<String>,
    text: String,
}

/// The turn that may be told something.
struct Listener<'a> {
    reads: &'a Reads,
    repo: &'a Repo,
    turn: Turn,
}

/// Something that a turn did or met, which may call for hints. They count as given only once they are asked for.
pub struct Occasion {
    turn: Turn,
    cause: Cause,
}

enum Cause {
    Prompt,
    Step { extended: Vec<Extended>, failed: Option<Box<RecordedRun>>, now: SnapshotId },
}

impl Occasion {
    /// Takes in what has happened, since later hints are made of it.
    pub fn note(reads: &Reads, repo: &Repo, happened: Happened) -> Result<Option<Self>> {
        if !reads.settings.config().memory.hints {
            return Ok(None);
        }
        let (actor, now, done) = match happened {
            Happened::Prompt(turn) => return Ok(Some(Self { turn, cause: Cause::Prompt })),
            Happened::Step { actor, now, done } => (actor, now, done),
        };
        let extended = trials::note_step(reads, repo, actor, now, &done)?;
        let failed = match done {
            StepDone::Command(ran) if ran.run.command.run.result == CommandResult::Failed => Some(ran),
            _ => None,
        };
        let turn = actor.turn.map(|number| reads.db.turn(actor.session, number)).transpose()?;
        Ok(turn.flatten().map(|turn| Self { turn, cause: Cause::Step { extended, failed, now } }))
    }

    pub fn hints(self, reads: &Reads, repo: &Repo) -> Result<Vec<String>> {
        let listener = Listener { reads, repo, turn: self.turn };
        let Cause::Step { extended, failed, now } = self.cause else {
            return listener.tell([meanwhile::since_last_turn(&listener)?]);
        };
        let repeat = repeats::among(&listener, &extended)?;
        match failed {
            Some(ran) => listener.tell([repeat, relapses::of(&listener, &ran, now)?, mends::of(&listener, &ran, now)?]),
            None => listener.tell([repeat]),
        }
    }
}

impl Listener<'_> {
    fn tell(&self, hints: impl IntoIterator<Item = Option<Hint>>) -> Result<Vec<String>> {
        let mut told = Vec::new();
        for Hint { kind, evidence, about, text } in hints.into_iter().flatten() {
            let text = clip(&format!("{OPENING}{text}"), LONGEST_HINT - "…".len()).into_owned();
            let hint = HintInfo { kind, text, time: self.reads.clock.now(), about };
            if self.reads.db.add_hint(self.repo.id, &self.turn, evidence, &hint)? {
                self.reads.repos.timeline_changed(self.repo);
                told.push(hint.text);
            }
        }
        Ok(told)
    }

    fn has_heard(&self, kind: HintKind, evidence: i64) -> Result<bool> {
        self.reads.db.has_hint(self.turn.session, kind, evidence)
    }

    /// As in `session-3fa9c01b7e/2 (codex, 2026-03-14 11:20), asked "Raise the timeout"`.
    fn introduce(&self, work: &Work) -> String {
        let whose = if work.session.number == self.turn.session { "this conversation" } else { &work.session.client };
        let (time, asked) = (self.reads.clock.local(work.start().1), one_line(work.asked(), 100));
        format!("{} ({}, {time}), asked {asked:?}", work.id(), one_line(whose, 30))
    }

    fn work_of(&self, actor: Actor) -> Result<Option<Work>> {
        self.reads.sessions.work_of(actor)
    }
}
