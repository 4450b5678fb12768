//! Plays `script.toml` against a real engine, on a clock that is moved through the week.

use std::collections::BTreeMap;

use belay_engine::api::{GetSessions, HookEvent, HookMoment};
use belay_testkit::Project;
use jiff::{
    ToSpan,
    civil::{Date, Weekday},
    tz::TimeZone,
};
use serde::Deserialize;
use serde_json::json;

use crate::world::{REPO, World};

#[derive(Deserialize)]
struct Script {
    work: Vec<Work>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Work {
    /// What the questions call this session.
    #[serde(default)]
    key: String,
    /// The day and the hour.
    at: (i64, i8),
    by: Author,
    #[serde(default)]
    goal: String,
    steps: Vec<Step>,
    /// The outcome and the notes.
    end: Option<(String, String)>,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Author {
    Hooks,
    Tools,
    Person,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Edit(String, String, String),
    Write(String, String),
    Remove(String),
    Rename(String, String),
    Git(Vec<String>),
    /// A command as a hook reports it, with its exit code and output.
    Run(String, i64, String),
    Prompt(String),
    /// The closing words of a turn, or a checkpoint's title.
    Say(String),
}

pub struct Week {
    pub world: World,
    /// Session ids by their keys.
    pub sessions: BTreeMap<String, String>,
    monday: Date,
}

impl Week {
    /// Ends on Friday at 18:00.
    pub fn replayed() -> Self {
        let files: BTreeMap<String, String> = toml::from_str(include_str!("project.toml")).unwrap();
        let script: Script = toml::from_str(include_str!("script.toml")).unwrap();
        let world = World::on(Project::with(files).committed());
        let monday = TimeZone::UTC.to_datetime(world.now()).date().nth_weekday(1, Weekday::Monday).unwrap();
        let mut week = Self { world, sessions: BTreeMap::new(), monday };
        for work in &script.work {
            week.play(work);
        }
        week.go_to((4, 18));
        week
    }

    fn go_to(&self, (day, hour): (i64, i8)) {
        let then = TimeZone::UTC.to_timestamp((self.monday + day.days()).at(hour, 0, 0, 0)).unwrap();
        self.world.advance(then.as_second() - self.world.now().as_second());
    }

    fn play(&mut self, work: &Work) {
        self.go_to(work.at);
        self.hook(work, HookMoment::Start);
        self.hook(work, HookMoment::Prompt { prompt: work.goal.clone() });
        if work.by == Author::Tools {
            self.world.text("start_session", json!({ "description": work.goal }));
        }
        for step in &work.steps {
            self.world.advance(40);
            self.take(work, step);
            self.world.snapshot();
        }
        self.hook(work, HookMoment::End);
        if work.by != Author::Person {
            let id = self.world.owner(GetSessions { repo: REPO.into(), limit: Some(1) }).sessions.remove(0).id;
            if let Some((outcome, notes)) = &work.end {
                self.world.text("end_session", json!({ "sessionId": id, "outcome": outcome, "notes": notes }));
            }
            assert!(!self.sessions.values().any(|known| *known == id), "{} has no session of its own", work.key);
            self.sessions.insert(work.key.clone(), id);
        }
    }

    fn take(&self, work: &Work, step: &Step) {
        let project = &self.world.project;
        let write = |path: &str, content: &str| {
            project.write(path, content);
            self.hook(work, HookMoment::AfterEdit { paths: vec![project.path(path)] });
        };
        match step {
            Step::Edit(path, old, new) => {
                let text = project.read(path);
                assert_eq!(text.matches(old).count(), 1, "{old:?} in {path}");
                write(path, &text.replace(old, new));
            }
            Step::Write(path, content) => write(path, content),
            Step::Remove(path) => _ = project.remove(path),
            Step::Rename(from, to) => _ = project.rename(from, to),
            Step::Git(words) => _ = project.git(&words.iter().map(String::as_str).collect::<Vec<_>>()),
            Step::Run(command, code, output) => {
                let (command, output) = (command.clone(), output.clone());
                self.hook(work, HookMoment::BeforeCommand { command: command.clone() });
                self.hook(
                    work,
                    HookMoment::AfterCommand { command, exit_code: Some(*code), failed: *code != 0, output },
                );
            }
            Step::Prompt(prompt) => self.hook(work, HookMoment::Prompt { prompt: prompt.clone() }),
            Step::Say(title) if work.by == Author::Tools => {
                _ = self.world.text("checkpoint", json!({ "title": title }))
            }
            Step::Say(words) => self.hook(work, HookMoment::EndOfTurn { closing_words: Some(words.clone()) }),
        }
    }

    /// Only one of the authors has hooks.
    fn hook(&self, work: &Work, moment: HookMoment) {
        if work.by == Author::Hooks {
            let folders = vec![self.world.project.root().into()];
            let (assistant, conversation) = ("claude-code".into(), work.key.clone());
            self.world.owner(HookEvent { assistant, conversation, folders, moment });
        }
    }
}
