//! How often each thing happens. These are guesses at a busy day, and were fixed before any day was scored.
//!
//! A single number is a chance in 1,000. In a table, each number is a weight among the others.

use std::ops::RangeInclusive;

use fastrand::Rng;

use crate::{commands::Errand, day::Chore, steps::Tool};

/// A round is a pause in which the person works, then one turn or two at once.
pub const ROUNDS: usize = 8;
pub const CHORES_IN_A_PAUSE: RangeInclusive<usize> = 0..=3;
pub const STEPS_IN_A_TURN: RangeInclusive<usize> = 1..=6;

/// Of days.
pub const SECOND_CONVERSATION_OF_ONE_ASSISTANT: u32 = 300;

// Of rounds.
pub const TWO_TURNS_AT_ONCE: u32 = 250;
pub const PAUSE_OUTLASTS_SESSIONS: u32 = 50;
pub const TURN_IS_UNDONE: u32 = 100;
pub const SESSION_IS_UNDONE: u32 = 60;

// Of turns.
pub const INTERRUPTED: u32 = 80;
pub const CONVERSATION_ENDS: u32 = 200;
/// Of ended conversations.
pub const RESUMED: u32 = 400;

// Of steps.
/// While two turns are at work.
pub const STEPS_OVERLAP: u32 = 100;
pub const PERSON_SAVES_BETWEEN_STEPS: u32 = 100;
/// So close to the step that the watcher has not stored it.
pub const PERSON_SAVES_IN_THE_SAME_INSTANT: u32 = 40;
pub const PERSON_SAVES_DURING_A_COMMAND: u32 = 50;
pub const WATCHER_IS_BEFORE_THE_HOOK: u32 = 300;

// Of hooks.
pub const HOOK_IS_LATE: u32 = 10;
pub const HOOK_IS_LOST: u32 = 5;

/// Of the person's saves: on or next to the line that an assistant wrote last.
pub const BESIDE_AN_ASSISTANTS_LINE: u32 = 400;
/// Of new lines: spaced so that a formatter would change them.
pub const UNTIDY: u32 = 150;
/// Of test runs.
pub const PIPED_THROUGH_TAIL: u32 = 750;

pub const TOOLS: &[(u32, Tool)] = &[
    (18, Tool::Replace),
    (6, Tool::Rename),
    (16, Tool::Insert),
    (5, Tool::Delete),
    (4, Tool::WholeFile),
    (4, Tool::NewFile),
    (47, Tool::Shell),
];

pub const ERRANDS: &[(u32, Errand)] = &[
    (30, Errand::Test),
    (14, Errand::Look),
    (14, Errand::Sed),
    (2, Errand::RemoveFile),
    (7, Errand::Format),
    (12, Errand::Commit),
    (3, Errand::Branch),
    (2, Errand::BranchSedCommit),
    (4, Errand::Switch),
    (2, Errand::Stash),
    (2, Errand::Pop),
    (3, Errand::TestWithoutChanges),
    (2, Errand::Rebase),
    (3, Errand::Discard),
];

pub const CHORES: &[(u32, Chore)] = &[
    (55, Chore::Save),
    (4, Chore::NewFile),
    (6, Chore::Run(Errand::Format)),
    (13, Chore::Run(Errand::Commit)),
    (4, Chore::Run(Errand::Branch)),
    (7, Chore::Run(Errand::Switch)),
    (3, Chore::Run(Errand::Stash)),
    (3, Chore::Run(Errand::Pop)),
    (3, Chore::Run(Errand::Rebase)),
    (2, Chore::Run(Errand::Discard)),
];

pub trait Dice {
    fn chance(&mut self, in_1000: u32) -> bool;
    fn weighted<T: Copy>(&mut self, table: &[(u32, T)]) -> T;
}

impl Dice for Rng {
    fn chance(&mut self, in_1000: u32) -> bool {
        self.u32(..1000) < in_1000
    }

    fn weighted<T: Copy>(&mut self, table: &[(u32, T)]) -> T {
        let lots: Vec<T> = table.iter().flat_map(|(weight, it)| std::iter::repeat_n(*it, *weight as usize)).collect();
        self.choice(lots).unwrap()
    }
}
