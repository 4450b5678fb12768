//! The course of a day: the person's pauses, and the assistants' turns.

use belay_engine::api::{HookMoment, HookReport};
use belay_testkit::Project;
use fastrand::Rng;

use crate::{
    code::{Pen, Stroke, name_in},
    commands::{Branches, Errand},
    rates::*,
    runs::RUNNERS,
    score::{Fault, Score},
    stage::{SECOND, Stage, keep_folders_in_memory},
    truth::{Actor, Change, Delta, Truth, Turn, TurnNumber, Way},
};

pub const FIRST_FILES: [&str; 3] = ["src/cart.rs", "src/orders.rs", "src/users.rs"];
/// How long an assistant waits for a hook before it goes on.
const HOOK_PATIENCE: i64 = 3 * SECOND;

#[derive(Clone, Copy)]
pub enum Chore {
    Save,
    NewFile,
    Run(Errand),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    OnTime,
    Late,
    Lost,
}

/// A terminal with an assistant in it.
struct Terminal {
    assistant: &'static str,
    conversation: Option<String>,
    is_open: bool,
}

/// A turn at work.
struct Working {
    terminal: usize,
    turn: TurnNumber,
    steps_left: usize,
}

pub struct Day {
    pub dice: Rng,
    pub pen: Pen,
    pub stage: Stage,
    pub truth: Truth,
    pub score: Score,
    pub branches: Branches,
    /// The project's way to run its tests: a place in [`RUNNERS`].
    pub runner: usize,
    /// The turns whose commands are running.
    pub running: Vec<TurnNumber>,
    pub steps_begun: usize,
    terminals: Vec<Terminal>,
}

impl Day {
    pub fn new(seed: u64) -> Self {
        keep_folders_in_memory();
        let mut dice = Rng::with_seed(seed);
        let mut pen = Pen::new(dice.fork());
        let project = Project::with(FIRST_FILES.map(|path| (path, pen.file(4)))).committed();
        // Nobody is there to resolve a conflict, so git keeps both sides.
        project.write(".git/info/attributes", "* merge=union\n");
        let mut truth = Truth::default();
        truth.look(&project);
        let second = dice.chance(SECOND_CONVERSATION_OF_ONE_ASSISTANT).then_some("claude-code");
        let assistants = ["claude-code", "codex"].into_iter().chain(second);
        Self {
            terminals: assistants.map(|assistant| Terminal { assistant, conversation: None, is_open: false }).collect(),
            runner: dice.usize(..RUNNERS.len()),
            stage: Stage::on(project),
            score: Score::default(),
            branches: Branches::default(),
            running: Vec::new(),
            steps_begun: 0,
            dice,
            pen,
            truth,
        }
    }

    pub fn play(&mut self) {
        for _ in 0..ROUNDS {
            self.pause();
            self.check_reverted();
            let turns = self.round();
            self.wait(30, 90);
            self.review(&turns);
        }
        self.pause();
        self.check_every_undo();
        self.check_credit();
        self.check_results();
        self.check_reverted();
        self.count_reverted();
    }

    fn pause(&mut self) {
        for _ in 0..self.dice.usize(CHORES_IN_A_PAUSE) {
            self.wait(5, 200);
            match self.dice.weighted(CHORES) {
                Chore::Save => self.person_saves(None),
                Chore::NewFile => {
                    let (path, text) = self.new_file();
                    self.write(Actor::Person, &path, &text);
                }
                Chore::Run(errand) => {
                    let command = self.command_for(errand);
                    self.stage.note(format!("the person runs {}", command.line));
                    self.run(Actor::Person, &command);
                }
            }
        }
        if self.dice.chance(PAUSE_OUTLASTS_SESSIONS) { self.wait(4000, 6000) } else { self.wait(2, 120) }
    }

    fn round(&mut self) -> Vec<TurnNumber> {
        let mut terminals: Vec<_> = (0..self.terminals.len()).collect();
        self.dice.shuffle(&mut terminals);
        terminals.truncate(1 + usize::from(self.dice.chance(TWO_TURNS_AT_ONCE)));
        let mut working: Vec<_> = terminals.into_iter().map(|terminal| self.begin_turn(terminal)).collect();
        let turns = working.iter().map(|it| it.turn).collect();
        while !working.is_empty() {
            self.think();
            self.dice.shuffle(&mut working);
            let at_once = if self.dice.chance(STEPS_OVERLAP) { working.len() } else { 1 };
            self.take_steps(&working[..at_once].iter().map(|it| it.turn).collect::<Vec<_>>());
            working[..at_once].iter_mut().for_each(|it| it.steps_left -= 1);
            for done in working.extract_if(.., |it| it.steps_left == 0) {
                self.think();
                self.end_turn(&done);
            }
        }
        turns
    }

    /// The time between two steps.
    fn think(&mut self) {
        self.wait(1, 8);
        if self.dice.chance(PERSON_SAVES_BETWEEN_STEPS) {
            self.person_saves(None);
            self.wait(1, 8);
        }
    }

    fn begin_turn(&mut self, terminal: usize) -> Working {
        let (turn, Terminal { assistant, conversation, is_open }) =
            (self.truth.turns.len(), &mut self.terminals[terminal]);
        let was_open = std::mem::replace(is_open, true);
        if !was_open && !self.dice.chance(RESUMED) {
            *conversation = None;
        }
        self.truth.turns.push(Turn {
            assistant,
            conversation: conversation.get_or_insert_with(|| format!("{assistant}-{turn}")).clone(),
            prompt: format!("Please do task {turn}"),
            closing_words: format!("Task {turn} is done."),
            announced: false,
        });
        if !was_open {
            self.tell(turn, HookMoment::Start);
        }
        self.wait(2, 20);
        let prompt = self.truth.turns[turn].prompt.clone();
        self.truth.turns[turn].announced = self.tell(turn, HookMoment::Prompt { prompt }) == Delivery::OnTime;
        Working { terminal, turn, steps_left: self.dice.usize(STEPS_IN_A_TURN) }
    }

    fn end_turn(&mut self, &Working { terminal, turn, .. }: &Working) {
        if self.dice.chance(INTERRUPTED) {
            if self.dice.bool() {
                self.begin_refused_step(turn);
            }
            self.stage.note(format!("turn {turn} is interrupted"));
        } else {
            let closing_words = Some(self.truth.turns[turn].closing_words.clone());
            self.tell(turn, HookMoment::EndOfTurn { closing_words });
        }
        if self.dice.chance(CONVERSATION_ENDS) {
            self.wait(1, 10);
            self.tell(turn, HookMoment::End);
            self.terminals[terminal].is_open = false;
        }
    }

    /// In the file at `path`, if one is given and it exists.
    pub fn person_saves(&mut self, path: Option<&str>) {
        let path = path.filter(|path| self.truth.files.contains_key(*path));
        let beside = self.dice.chance(BESIDE_AN_ASSISTANTS_LINE).then(|| self.newest_assistants_line(path)).flatten();
        let (path, at) = match beside {
            Some((path, at)) => (path, (at + self.dice.usize(..3)).saturating_sub(1)),
            None => {
                let path = path.map_or_else(|| self.some_file(), String::from);
                let at = self.dice.usize(..=self.truth.lines_of(&path).len());
                (path, at)
            }
        };
        let stroke = self.dice.weighted(&[(4, Stroke::Replace), (4, Stroke::Insert), (2, Stroke::Delete)]);
        let lines = self.truth.lines_of(&path);
        let text = self.pen.splice(stroke, &lines, at).applied_to(&lines);
        self.write(Actor::Person, &path, &text);
    }

    fn newest_assistants_line(&self, path: Option<&str>) -> Option<(String, usize)> {
        let written = self.truth.changes.iter().rev().filter(|it| it.actor != Actor::Person && it.way == Way::Written);
        written.filter(|change| path.is_none_or(|path| path == change.path)).find_map(|change| {
            let is_new = |line: &String| name_in(line).is_some() && change.delta.of(line) > 0;
            Some((change.path.clone(), self.truth.lines_of(&change.path).iter().position(is_new)?))
        })
    }

    pub fn some_file(&mut self) -> String {
        self.dice.choice(self.truth.files.keys()).unwrap().clone()
    }

    /// Its path and its text.
    pub fn new_file(&mut self) -> (String, String) {
        (format!("src/{}.rs", self.pen.name().replace('_', "")), self.pen.file(1))
    }

    pub fn write(&mut self, actor: Actor, path: &str, text: &str) {
        self.stage.project.write(path, text);
        self.record(actor, Way::Written);
    }

    /// Puts down to `actor` whatever has changed on disk.
    pub fn record(&mut self, actor: Actor, way: Way) {
        for (path, delta) in self.truth.look(&self.stage.project) {
            self.stage.note(format!("  {actor:?}, {way:?}: {path}{delta}"));
            self.stage.files_changed();
            let (time, during) = (self.stage.now(), self.running.clone());
            self.truth.changes.push(Change { actor, way, path, delta, typed: Delta::default(), time, during });
        }
    }

    pub fn report(&self, turn: TurnNumber, moment: HookMoment) -> HookReport {
        let Turn { assistant, conversation, .. } = &self.truth.turns[turn];
        // Claude Code and Codex both name the prompt in every hook of its turn.
        let prompt_id = (moment != HookMoment::Start).then(|| format!("prompt-{turn}"));
        HookReport { prompt_id, ..self.stage.report(assistant, conversation, moment) }
    }

    fn tell(&mut self, turn: TurnNumber, moment: HookMoment) -> Delivery {
        self.send(turn, self.report(turn, moment))
    }

    pub fn send(&mut self, turn: TurnNumber, report: HookReport) -> Delivery {
        let on_time = 1000 - HOOK_IS_LATE - HOOK_IS_LOST;
        let delivery = self.dice.weighted(&[
            (HOOK_IS_LATE, Delivery::Late),
            (HOOK_IS_LOST, Delivery::Lost),
            (on_time, Delivery::OnTime),
        ]);
        let root = format!("{}/", self.stage.project.root().display());
        let mut told = format!("{:?}", report.event.moment).replace(&root, "");
        told.truncate(told.floor_char_boundary(180));
        self.stage.note(format!("turn {turn} of {}, {delivery:?}: {told}", report.event.conversation));
        match delivery {
            Delivery::OnTime => drop(self.stage.ask(report)),
            Delivery::Late => self.stage.deliver_after(self.dice.i64(4 * SECOND..25 * SECOND), report),
            Delivery::Lost => {}
        }
        self.stage.pass(if delivery == Delivery::Late { HOOK_PATIENCE } else { 20 });
        delivery
    }

    /// Lets from `least` to `most` seconds go by.
    pub fn wait(&mut self, least: i64, most: i64) {
        self.stage.pass(self.dice.i64(least * SECOND..=most * SECOND));
        if self.running.is_empty() {
            self.settle_pop();
        }
    }

    pub fn fault(&mut self, fault: Fault, detail: String) {
        if self.score.faults.insert((fault, detail.clone())) {
            self.stage.note(format!("FAULT {fault:?}: {detail}"));
        }
    }
}
