//! Who did what, in a day as people really have it: the person and several assistants in the same files.

mod authors;
mod briefing;
mod commands;
mod hints;
mod imported;
mod late;
mod naming;
mod review;
mod stand_up;
mod thinning;
mod untidy;
mod verdicts;
mod why;

use std::cell::Cell;

use belay_engine::api::{HookMoment::*, *};
use belay_testkit::Project;

use crate::world::{REPO, World};

/// Thirty numbered lines, each of them as `line` gives it.
fn numbered(line: impl Fn(usize) -> Option<&'static str>) -> String {
    (1..=30).map(|number| line(number).map_or(format!("line {number}\n"), |text| format!("{text}\n"))).collect()
}

/// A committed project in which only hooks and tests take snapshots, so that a test decides what one holds.
fn world_with(files: &[(&str, &str)]) -> World {
    let world = World::on(Project::with(files.iter().copied()).committed());
    world.configure("[history]\nsettle_ms = 600000\nmax_wait_seconds = 600");
    // New settings start a scan, which would otherwise meet the test's first write half done.
    world.snapshot();
    world
}

/// One conversation of an assistant with hooks.
struct Conversation<'a> {
    world: &'a World,
    assistant: &'a str,
    id: &'a str,
    steps: Cell<u32>,
}

impl World {
    fn conversation<'a>(&'a self, assistant: &'a str, id: &'a str) -> Conversation<'a> {
        Conversation { world: self, assistant, id, steps: Cell::new(0) }
    }

    fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.project.read(path);
        assert!(text.contains(old), "{path} lacks {old:?}");
        self.project.write(path, text.replacen(old, new, 1));
    }

    /// The person's edit, stored as the watcher would store it.
    fn type_in(&self, path: &str, old: &str, new: &str) {
        self.replace(path, old, new);
        self.snapshot();
    }

    fn undo_preview(&self, id: &str) -> Preview {
        self.owner(PlanUndo { repo: REPO.into(), session: Some(id.into()) }).preview
    }

    fn apply(&self, Plan { plan, preview }: Plan) -> Preview {
        self.owner(ApplyPlan { plan, leave_out: Vec::new() });
        preview
    }

    fn undo(&self, id: &str) -> Preview {
        self.apply(self.owner(PlanUndo { repo: REPO.into(), session: Some(id.into()) }))
    }

    fn why_not_undone(&self, id: &str) -> String {
        self.refused(PlanUndo { repo: REPO.into(), session: Some(id.into()) }).message
    }
}

impl Conversation<'_> {
    fn report(&self, moment: HookMoment) -> HookReport {
        let (assistant, conversation, folders) =
            (self.assistant.into(), self.id.into(), vec![self.world.project.root().into()]);
        let step = Some(format!("{}-{}", self.id, self.steps.get()));
        HookReport {
            shell: None,
            step,
            sent: Some(self.world.now().as_millisecond()),
            ..HookEvent { assistant, conversation, folders, moment }.into()
        }
    }

    /// On time, however slow the machine.
    fn send(&self, report: HookReport) -> &Self {
        self.world.owner(HookReport { sent: None, ..report });
        self
    }

    fn asked(&self, prompt: &str) -> &Self {
        self.send(self.report(Prompt { prompt: prompt.into() }))
    }

    fn says(&self, words: &str) -> &Self {
        self.send(self.report(EndOfTurn { closing_words: Some(words.into()) }))
    }

    fn ends(&self) -> &Self {
        self.send(self.report(End))
    }

    /// The hooks before and after an edit.
    fn edit_hooks(&self, path: &str, old: Option<&str>, new: &str) -> [HookReport; 2] {
        self.steps.set(self.steps.get() + 1);
        let (path, old_text) = (self.world.project.path(path), old.map(String::from));
        let edits = vec![ReportedEdit { path: path.clone(), old_text, new_text: new.into() }];
        [BeforeEdit { paths: vec![path.clone()] }, AfterEdit { paths: vec![path] }]
            .map(|moment| HookReport { edits: edits.clone(), ..self.report(moment) })
    }

    fn edits(&self, path: &str, old: &str, new: &str) -> &Self {
        let [before, after] = self.edit_hooks(path, Some(old), new);
        self.send(before).world.replace(path, old, new);
        self.send(after)
    }

    fn writes(&self, path: &str, content: &str) -> &Self {
        let [before, after] = self.edit_hooks(path, None, content);
        self.send(before).world.project.write(path, content);
        self.send(after)
    }

    fn command_hooks(&self, command: &str, exit_code: i64, output: &str) -> [HookReport; 2] {
        self.steps.set(self.steps.get() + 1);
        let (command, exit_code, output) = (command.to_owned(), Some(exit_code), output.into());
        [BeforeCommand { command: command.clone() }, AfterCommand { command, exit_code, failed: false, output }]
            .map(|moment| self.report(moment))
    }

    /// Reports a command whose doing is `work`.
    fn runs(&self, command: &str, work: impl FnOnce(&World)) -> &Self {
        let [before, after] = self.command_hooks(command, 0, "");
        work(self.send(before).world);
        self.send(after)
    }

    fn runs_git(&self, args: &[&str]) -> &Self {
        self.runs(&format!("git {}", args.join(" ")), |world| _ = world.project.git(args))
    }

    fn sees(&self, command: &str, exit_code: i64, output: &str) -> &Self {
        let [before, after] = self.command_hooks(command, exit_code, output);
        self.send(before).send(after)
    }

    /// Its session, known by its first prompt.
    fn session(&self, goal: &str) -> SessionInfo {
        self.world
            .sessions()
            .into_iter()
            .find(|session| session.goal == goal && session.client == self.assistant)
            .unwrap()
    }
}
