//! An assistant's tool calls, each between its two hooks.

use belay_engine::api::{HookMoment, HookReport, ReportedEdit};

use crate::{
    code::{Stroke, is_once_in, name_in},
    commands::{Command, Printed},
    day::{Day, Delivery},
    rates::*,
    stage::SETTLING,
    truth::{Actor, TestRun, TurnNumber},
};

#[derive(Clone, Copy)]
pub enum Tool {
    Replace,
    /// Replaces a part of one line.
    Rename,
    Insert,
    Delete,
    WholeFile,
    NewFile,
    Shell,
}

struct Edit {
    path: String,
    /// None when the whole file is written.
    old_text: Option<String>,
    new_text: String,
    /// The new lines in it.
    typed: Vec<String>,
    /// The file as the model last read it.
    read: Option<String>,
    succeeded: bool,
}

enum Work {
    Edit(Edit),
    Command(Command, Printed),
}

struct Step {
    turn: TurnNumber,
    id: String,
    work: Work,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Announce,
    Act,
    Report,
}

impl Day {
    /// One step for each of these turns, all begun before any has ended.
    pub fn take_steps(&mut self, turns: &[TurnNumber]) {
        let mut steps: Vec<_> = turns.iter().map(|turn| self.compose(*turn)).collect();
        let mut order: Vec<_> = (0..steps.len()).flat_map(|step| [step; 2]).collect();
        self.dice.shuffle(&mut order);
        let mut phases: Vec<_> = (0..steps.len()).map(|step| (step, Phase::Announce)).collect();
        for step in order {
            let has_acted = phases.contains(&(step, Phase::Act));
            phases.push((step, if has_acted { Phase::Report } else { Phase::Act }));
        }
        let person_cuts_in =
            self.dice.chance(PERSON_SAVES_IN_THE_SAME_INSTANT).then(|| self.dice.usize(..phases.len()));
        for (place, (step, phase)) in phases.into_iter().enumerate() {
            let step = &mut steps[step];
            if person_cuts_in == Some(place) {
                self.person_saves(if let Work::Edit(edit) = &step.work { Some(&edit.path) } else { None });
                self.stage.pass(30);
            }
            match phase {
                Phase::Announce => self.announce(step),
                Phase::Act => self.act(step),
                Phase::Report => self.conclude(step),
            }
        }
    }

    /// The person says no at the assistant's own question, so the step does nothing and has no second hook.
    pub fn begin_refused_step(&mut self, turn: TurnNumber) {
        let step = self.compose(turn);
        self.announce(&step);
        self.running.retain(|it| *it != turn);
    }

    fn compose(&mut self, turn: TurnNumber) -> Step {
        self.steps_begun += 1;
        let tool = self.dice.weighted(TOOLS);
        let work = self.compose_edit(tool).map(Work::Edit).unwrap_or_else(|| {
            let errand = self.dice.weighted(ERRANDS);
            Work::Command(self.command_for(errand), Printed::default())
        });
        Step { turn, id: format!("call-{}", self.steps_begun), work }
    }

    /// None for the shell, and where the file has no text to quote.
    fn compose_edit(&mut self, tool: Tool) -> Option<Edit> {
        let mut path = self.some_file();
        let lines = self.truth.lines_of(&path);
        let at = self.dice.usize(..lines.len().max(1));
        let mut typed = Vec::new();
        let mut quoted = |stroke| {
            let splice = self.pen.splice(stroke, &lines, at);
            let (old, new) = splice.quoted(&lines, self.dice.usize(..3))?;
            typed = splice.lines;
            Some((Some(old), new))
        };
        let (old_text, new_text) = match tool {
            Tool::Shell => return None,
            Tool::Replace => quoted(Stroke::Replace)?,
            Tool::Insert => quoted(Stroke::Insert)?,
            Tool::Delete => quoted(Stroke::Delete)?,
            Tool::Rename => {
                let name = self.dice.choice(lines.iter().filter_map(|line| name_in(line)).collect::<Vec<_>>())?;
                (Some(name.into()), self.pen.name())
            }
            Tool::WholeFile => {
                let (splice, ending) = (self.pen.splice(Stroke::Replace, &lines, at), self.pen.file(1));
                typed = splice.lines.iter().cloned().chain(ending.lines().map(String::from)).collect();
                (None, splice.applied_to(&lines) + &ending)
            }
            Tool::NewFile => {
                let text;
                (path, text) = self.new_file();
                (None, text)
            }
        };
        Some(Edit { read: self.truth.files.get(&path).cloned(), path, old_text, new_text, typed, succeeded: false })
    }

    fn announce(&mut self, step: &Step) {
        match &step.work {
            Work::Edit(edit) => {
                let paths = vec![self.stage.project.path(&edit.path)];
                self.send_for(step, HookMoment::BeforeEdit { paths }, Some(edit));
            }
            Work::Command(command, _) => {
                self.running.push(step.turn);
                self.send_for(step, HookMoment::BeforeCommand { command: command.line.clone() }, None);
            }
        }
    }

    fn act(&mut self, step: &mut Step) {
        let actor = Actor::Turn(step.turn);
        match &mut step.work {
            Work::Edit(edit) => {
                let present = self.truth.files.get(&edit.path);
                // Claude Code refuses to write over a file that changed since it was read. Codex writes anyway.
                let may_overwrite = present == edit.read.as_ref() || self.truth.turns[step.turn].assistant == "codex";
                let text = match &edit.old_text {
                    Some(old) => present.filter(|it| is_once_in(old, it)).map(|it| it.replace(old, &edit.new_text)),
                    None => may_overwrite.then(|| edit.new_text.clone()),
                };
                if let Some(text) = text {
                    let known = self.truth.changes.len();
                    self.write(actor, &edit.path, &text);
                    for change in &mut self.truth.changes[known..] {
                        change.typed = edit.typed.iter().map(|line| (line.clone(), 1)).collect();
                    }
                    edit.succeeded = true;
                }
            }
            Work::Command(command, printed) => {
                if self.dice.chance(PERSON_SAVES_DURING_A_COMMAND) {
                    self.wait(0, 2);
                    self.person_saves(None);
                    self.wait(0, 2);
                }
                *printed = self.run(actor, command);
            }
        }
        self.stage.pass(if self.dice.chance(WATCHER_IS_BEFORE_THE_HOOK) { 2 * SETTLING } else { 30 });
    }

    fn conclude(&mut self, step: &Step) {
        match &step.work {
            Work::Edit(edit) => {
                let edit = Some(edit).filter(|edit| edit.succeeded);
                let paths = edit.iter().map(|edit| self.stage.project.path(&edit.path)).collect();
                self.send_for(step, HookMoment::AfterEdit { paths }, edit);
            }
            Work::Command(command, Printed { exit_code, output, tests_passed }) => {
                let moment = HookMoment::AfterCommand {
                    command: command.line.clone(),
                    exit_code: Some(*exit_code),
                    failed: *exit_code != 0,
                    output: output.clone(),
                };
                let reported = self.send_for(step, moment, None) != Delivery::Lost;
                self.running.retain(|turn| *turn != step.turn);
                let run = |passed| TestRun { turn: step.turn, command: command.line.clone(), passed, reported };
                self.truth.runs.extend(tests_passed.map(run));
            }
        }
    }

    fn send_for(&mut self, step: &Step, moment: HookMoment, edit: Option<&Edit>) -> Delivery {
        let reported = |edit: &Edit| ReportedEdit {
            path: self.stage.project.path(&edit.path),
            old_text: edit.old_text.clone(),
            new_text: edit.new_text.clone(),
        };
        let edits = edit.map(reported).into_iter().collect();
        self.send(step.turn, HookReport { step: Some(step.id.clone()), edits, ..self.report(step.turn, moment) })
    }
}
