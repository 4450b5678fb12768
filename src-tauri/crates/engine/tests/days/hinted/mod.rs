//! Days in which attempts fail, are taken back and are made again in other words, among work that only looks alike.
//! Each hint that a hook gives is compared with what happened. The rates were fixed before any day was scored.

mod program;

use std::collections::{HashMap, HashSet};

use belay_engine::api::*;
use belay_testkit::Project;
use fastrand::Rng;
use program::{Attempt, FILES, body_of, first_text, written};

use crate::{
    number_from,
    rates::Dice,
    stage::{REPO, SECOND, Stage, keep_folders_in_memory},
};

const DAYS_BY_DEFAULT: u64 = 6;
const TURNS: usize = 24;
// In 1,000: of turns, and the last two of hooks and of attempts.
const NEW_CONVERSATION: u32 = 450;
const PERSON_EDITS_FIRST: u32 = 300;
const PRINTS_TO_DEBUG: u32 = 150;
const HOOK_IS_LOST: u32 = 5;
const MADE_BY_A_SCRIPT: u32 = 150;

#[derive(Clone, Copy, PartialEq)]
enum Task {
    New,
    Repeat,
    /// The statements of a failed attempt, in another function.
    SameElsewhere,
    /// A failed attempt's calls, each with another value.
    OtherValues,
    /// Work that passed and lies on another branch.
    FromBranch,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    KeptOnBranch,
    FailsAndIsEditedBack,
    FailsAndIsUndone,
    FailsAndIsReset,
    FailsAndIsStashed,
    /// It passes or is never tested, and the person does not like it.
    Disliked,
}

const TASKS: &[(u32, Task)] =
    &[(40, Task::New), (30, Task::Repeat), (12, Task::SameElsewhere), (12, Task::OtherValues), (6, Task::FromBranch)];
const FATES: &[(u32, Fate)] = &[
    (35, Fate::Kept),
    (8, Fate::KeptOnBranch),
    (20, Fate::FailsAndIsEditedBack),
    (10, Fate::FailsAndIsUndone),
    (10, Fate::FailsAndIsReset),
    (5, Fate::FailsAndIsStashed),
    (12, Fate::Disliked),
];

#[derive(Default, Debug)]
struct Score {
    repeats: usize,
    caught: usize,
    /// By kind: how many were given, and how many of those were beside the point.
    hints: HashMap<String, [usize; 2]>,
}

/// What one conversation has been through.
#[derive(Default)]
struct Talk {
    id: String,
    assistant: &'static str,
    has_seen_a_pass: bool,
    /// The attempts that it has been warned off, which it is not told of twice.
    warned_of: Vec<Attempt>,
    files_at_last_turn: Option<Vec<String>>,
}

struct Day {
    seed: u64,
    dice: Rng,
    stage: Stage,
    talk: Talk,
    steps: u32,
    /// Each with its turn's id.
    dead: Vec<(Attempt, String)>,
    on_branches: Vec<Attempt>,
    /// Tests whose failure was followed by a pass.
    mended: HashSet<String>,
    failing: Option<String>,
}

impl Day {
    fn new(seed: u64) -> Self {
        keep_folders_in_memory();
        let mut dice = Rng::with_seed(seed);
        let stage = Stage::on(Project::with(FILES.map(|path| (path, first_text(&mut dice)))).committed());
        let (talk, dead, on_branches, mended, failing) = Default::default();
        Self { seed, dice, stage, talk, steps: 0, dead, on_branches, mended, failing }
    }

    fn send(&mut self, moment: HookMoment, edits: Vec<ReportedEdit>) {
        let is_step = !matches!(moment, HookMoment::Prompt { .. } | HookMoment::EndOfTurn { .. } | HookMoment::End);
        let report = self.stage.report(self.talk.assistant, &self.talk.id, moment);
        if !is_step || !self.dice.chance(HOOK_IS_LOST) {
            self.stage.ask(HookReport { step: Some(self.steps.to_string()), edits, ..report });
        } else {
            self.stage.note("  a hook is lost".into());
        }
        self.stage.pass(2 * SECOND);
    }

    fn command(&mut self, command: &str, output: &str, work: impl FnOnce(&Project)) {
        self.steps += 1;
        self.send(HookMoment::BeforeCommand { command: command.into() }, Vec::new());
        work(&self.stage.project);
        let (command, output) = (command.into(), output.into());
        self.send(HookMoment::AfterCommand { command, exit_code: Some(0), failed: false, output }, Vec::new());
    }

    fn rewrite(&mut self, file: &str, function: &str, change: impl FnOnce(&str) -> String, by_script: bool) {
        let (text, path) = (self.stage.project.read(file), self.stage.project.path(file));
        let body = body_of(&text, function);
        let new = format!("{}{}{}", &text[..body.start], change(&text[body.clone()]), &text[body.end..]);
        if by_script {
            return self.command("python3 patch.py", "", |project| _ = project.write(file, new));
        }
        self.steps += 1;
        let (paths, edits) = (vec![path.clone()], vec![ReportedEdit { path, old_text: None, new_text: new.clone() }]);
        self.send(HookMoment::BeforeEdit { paths: paths.clone() }, edits.clone());
        self.stage.project.write(file, new);
        self.send(HookMoment::AfterEdit { paths }, edits);
    }

    /// In one step, or in one for each statement.
    fn make(&mut self, attempt: &Attempt, is_restyled: bool) {
        let lines = written(&attempt.statements, &mut self.dice, is_restyled);
        let pieces = if self.dice.u32(..4) == 0 { lines } else { vec![lines.concat()] };
        let by_script = self.dice.chance(MADE_BY_A_SCRIPT);
        for (at, piece) in pieces.iter().enumerate() {
            let replaced = attempt.replaced.as_deref().filter(|_| at == 0).unwrap_or_default();
            self.rewrite(attempt.file, attempt.function, |body| body.replacen(replaced, "", 1) + piece, by_script);
        }
    }

    fn test(&mut self, failing: Option<&Attempt>) {
        let test = failing.map(|attempt| format!("{} {}", attempt.file, attempt.function).replace('/', " "));
        let summary = |test: &String| {
            let error = format!("AssertionError: expected {} to be 200", 400 + self.dice.u32(..3));
            format!(
                " FAIL  a.test.ts > {test}\n{error}\n Test Files  1 failed (1)\n      Tests  1 failed | 14 passed (15)\n"
            )
        };
        let passed = " Test Files  1 passed (1)\n      Tests  15 passed (15)\n   Start at  10:00:00\n   Duration  1s\n";
        let output = test.as_ref().map_or(passed.into(), summary);
        self.command("npx vitest run 2>&1 | tail -20", &output, |_| ());
        self.talk.has_seen_a_pass |= test.is_none();
        if let (Some(was_failing), None) = (std::mem::replace(&mut self.failing, test), &self.failing) {
            self.mended.insert(was_failing);
        }
    }

    fn person(&mut self, work: impl FnOnce(&Stage)) {
        self.stage.pass(20 * SECOND);
        work(&self.stage);
        self.stage.files_changed();
        self.stage.pass(20 * SECOND);
    }

    fn files(&self) -> Vec<String> {
        FILES.iter().map(|file| self.stage.project.read(file)).collect()
    }

    fn choose(&mut self) -> (Attempt, bool) {
        let (task, file) = (self.dice.weighted(TASKS), self.dice.choice(FILES).unwrap());
        let dead = self.dice.choice(&self.dead).map(|(attempt, _)| attempt.clone());
        let attempt = match (task, dead) {
            (Task::Repeat, Some(dead)) => dead,
            (Task::SameElsewhere, Some(dead)) => dead.elsewhere(&mut self.dice),
            (Task::OtherValues, Some(mut dead)) => {
                dead.statements.iter_mut().for_each(|statement| statement.value += self.dice.u32(1..1000));
                dead
            }
            (Task::FromBranch, _) if !self.on_branches.is_empty() => self.on_branches.remove(0),
            _ => Attempt::new(&mut self.dice, file, &self.stage.project.read(file)),
        };
        (attempt, task != Task::New)
    }

    fn turn(&mut self, number: usize, score: &mut Score) {
        if number == 0 || self.dice.chance(NEW_CONVERSATION) {
            if number > 0 {
                self.send(HookMoment::End, Vec::new());
            }
            let assistant = self.dice.choice(["claude-code", "codex", "gemini"]).unwrap();
            self.talk = Talk { id: format!("talk-{number}"), assistant, ..Talk::default() };
        }
        if self.dice.chance(PERSON_EDITS_FIRST) {
            let file = self.dice.choice(FILES).unwrap();
            self.person(|stage| {
                _ = stage.project.write(file, format!("// Note {number}\n{}", stage.project.read(file)))
            });
        }
        self.person(|stage| _ = stage.git(&["commit", "-qam", "Progress"]));
        let ((attempt, is_restyled), fate, before) = (self.choose(), self.dice.weighted(FATES), self.files());
        let others_changed = self.talk.files_at_last_turn.as_ref().is_some_and(|files| *files != before);
        let (had_passed, mended) = (self.talk.has_seen_a_pass, self.mended.clone());

        self.send(HookMoment::Prompt { prompt: format!("Task {number}") }, Vec::new());
        let (text, file, function) = (self.stage.project.read(attempt.file), attempt.file, attempt.function);
        if self.dice.chance(PRINTS_TO_DEBUG) {
            self.rewrite(file, function, |body| format!("  console.log(input);\n{body}"), false);
            self.command("npx tsc", "", |_| ());
            self.rewrite(file, function, |body| body.replace("  console.log(input);\n", ""), false);
        }
        self.make(&attempt, is_restyled);
        let fails = !matches!(fate, Fate::Kept | Fate::KeptOnBranch | Fate::Disliked);
        if fate != Fate::Disliked || self.dice.bool() {
            self.test(fails.then_some(&attempt));
        }
        let failed_test = self.failing.clone();
        if fate == Fate::FailsAndIsEditedBack {
            self.rewrite(file, function, |_| text[body_of(&text, function)].into(), false);
            self.test(None);
        }
        self.send(HookMoment::EndOfTurn { closing_words: Some("Done.".into()) }, Vec::new());
        self.talk.files_at_last_turn = Some(self.files());

        let turn =
            self.stage.ask(GetSessions { repo: REPO.into(), limit: Some(1) }).sessions[0].turns.last().unwrap().clone();
        let earlier: Vec<_> = self.dead.iter().filter(|(dead, _)| attempt.repeats(dead)).map(|(_, id)| id).collect();
        let mut is_caught = false;
        for HintInfo { kind, about, text, .. } in &turn.hints {
            let is_apt = match kind {
                HintKind::RepeatedAttempt => earlier.iter().any(|id| Some(*id) == about.as_ref()),
                HintKind::MendedBefore => failed_test.as_ref().is_some_and(|test| mended.contains(test)),
                HintKind::PassedEarlier => fails && had_passed,
                HintKind::ChangedMeanwhile => others_changed,
            };
            is_caught |= is_apt && *kind == HintKind::RepeatedAttempt;
            let [given, beside] = score.hints.entry(format!("{kind:?}")).or_default();
            (*given, *beside) = (*given + 1, *beside + usize::from(!is_apt));
            if !is_apt {
                println!("seed {}, turn {number}: beside the point: {text}", self.seed);
            }
        }
        if !earlier.is_empty() && !self.talk.warned_of.iter().any(|known| attempt.repeats(known)) {
            (score.repeats, score.caught) = (score.repeats + 1, score.caught + usize::from(is_caught));
            if !is_caught {
                println!("seed {}, turn {number}: missed a repeat of {earlier:?}", self.seed);
            }
        }
        self.stage.note(format!("turn {number}, {}, {fate:?}: {attempt:?}", turn.id));
        self.talk.warned_of.extend(is_caught.then(|| attempt.clone()));
        self.settle(fate, attempt, turn.id, &text);
    }

    /// What the person does with a turn's work. `text` is its file as it was before.
    fn settle(&mut self, fate: Fate, attempt: Attempt, turn: String, text: &str) {
        self.person(|stage| match fate {
            Fate::Kept | Fate::FailsAndIsEditedBack => {}
            Fate::KeptOnBranch => {
                for args in
                    [&["switch", "-c", &turn.replace('/', "-")][..], &["commit", "-qam", "Aside"], &["switch", "main"]]
                {
                    stage.git(args);
                }
            }
            Fate::FailsAndIsReset => _ = stage.git(&["reset", "--hard"]),
            Fate::FailsAndIsStashed => _ = stage.git(&["stash"]),
            Fate::FailsAndIsUndone | Fate::Disliked => _ = stage.project.write(attempt.file, text),
        });
        if matches!(fate, Fate::Kept | Fate::KeptOnBranch) {
            // It has worked after all.
            self.dead.retain(|(dead, _)| !attempt.repeats(dead));
            self.on_branches.extend((fate == Fate::KeptOnBranch).then_some(attempt));
        } else {
            self.dead.push((attempt, turn));
        }
    }
}

#[test]
fn hints_catch_repeated_attempts_and_are_seldom_beside_the_point() {
    let first = number_from("BELAY_FIRST_DAY").unwrap_or(0);
    let (days, mut score) = (number_from("BELAY_DAYS").unwrap_or(DAYS_BY_DEFAULT), Score::default());
    for seed in first..first + days {
        let mut day = Day::new(seed);
        (0..TURNS).for_each(|number| day.turn(number, &mut score));
        if days == 1 {
            println!("{}", day.stage.log());
        }
    }
    let [given, beside] = [0, 1].map(|at| score.hints.values().map(|counts| counts[at]).sum::<usize>());
    let Score { repeats, caught, hints } = &score;
    println!("\n{days} days from seed {first}\nrepeated attempts caught: {caught} of {repeats}");
    println!("hints beside the point: {beside} of {given}; given and beside the point, by kind: {hints:?}");
    assert!(*repeats > 0 && caught * 10 >= repeats * 9 && beside * 50 <= given);
}
