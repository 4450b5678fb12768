//! A real engine on a temporary home, watching one real folder.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use belay_engine::{
    Client, Engine, Error, Home, Options,
    api::*,
    connect::Machine,
    tools::{self, Stop, ToolAnswer},
};
use belay_testkit::Project;
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use serde_json::{Value, json};

pub const REPO: &str = "api-service";

pub struct World {
    pub engine: Engine,
    pub options: Options,
    /// Named `assistant`, in `chat` mode.
    pub client: Client,
    /// Seconds by which the engine's clock is ahead.
    ahead: Arc<AtomicI64>,
    pub project: Project,
}

impl World {
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::on(Project::with(files.iter().copied()))
    }

    pub fn on(project: Project) -> Self {
        Self::unwatched(project, Front::Headless).watching()
    }

    /// The engine runs, and has no repository yet.
    pub fn unwatched(project: Project, front: Front) -> Self {
        let ahead = Arc::new(AtomicI64::new(0));
        let offset = ahead.clone();
        let inherited = std::env::vars_os().filter(|(name, _)| name != "SHELL");
        let options = Options {
            home: Home::at(project.beside("belay")),
            front,
            machine: Machine::under(&project.home()),
            environment: inherited.chain(project.git_env()).collect(),
            clock: Arc::new(move || Timestamp::now() + SignedDuration::from_secs(offset.load(Ordering::SeqCst))),
            zone: TimeZone::UTC,
            logs: false,
        };
        let engine = Engine::open(options.clone()).unwrap();
        let client = add_client(&engine, "assistant", Access { mode: Mode::Chat, ..Access::default() });
        Self { engine, options, client, ahead, project }
    }

    pub fn watching(self) -> Self {
        self.owner(AddRepo { path: self.project.root().into(), name: Some(REPO.into()) });
        self.owner(WaitUntilRead { repo: REPO.into() });
        self
    }

    pub fn configure(&self, settings: &str) {
        fs::write(self.engine.home().config_file(), settings).unwrap();
        assert_eq!(self.owner(GetSettings {}).problem, None);
    }

    /// Stops the engine, does something, and starts it again.
    pub fn restart(&mut self, meanwhile: impl FnOnce(&Self)) {
        self.engine.stop();
        meanwhile(self);
        self.engine = Engine::open(self.options.clone()).unwrap();
    }

    pub fn advance(&self, seconds: i64) {
        self.ahead.fetch_add(seconds, Ordering::SeqCst);
    }

    pub fn now(&self) -> Timestamp {
        (self.options.clock)()
    }

    #[track_caller]
    pub fn owner<C: Call>(&self, request: C) -> C::Answer {
        self.engine.call(Caller::Window, request).unwrap()
    }

    /// Why an owner's call fails.
    #[track_caller]
    pub fn refused<C: Call>(&self, request: C) -> Error {
        self.engine.call(Caller::CommandLine, request).err().expect("the call should fail")
    }

    pub fn status(&self) -> RepoStatus {
        self.owner(GetRepo { repo: REPO.into() })
    }

    pub fn add_client(&self, name: &str, access: Access) -> Client {
        add_client(&self.engine, name, access)
    }

    /// Adds `repo` where the tool takes one and none is given.
    pub fn call_as(&self, client: &Client, tool: &str, arguments: Value) -> ToolAnswer {
        let (tool, mut arguments) = (tools::named(tool).unwrap(), arguments.as_object().unwrap().clone());
        if tool.parameters.iter().any(|parameter| parameter.name == "repo") {
            arguments.entry("repo").or_insert(REPO.into());
        }
        self.engine.call_tool(client, tool, arguments, &Stop::default())
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn text(&self, tool: &str, arguments: Value) -> String {
        let answer = self.call_as(&self.client, tool, arguments);
        assert!(!answer.is_error, "{}", answer.text);
        answer.text
    }

    /// The text of a call that must fail.
    #[track_caller]
    pub fn failure(&self, tool: &str, arguments: Value) -> String {
        let answer = self.call_as(&self.client, tool, arguments);
        assert!(answer.is_error, "{}", answer.text);
        answer.text
    }

    /// One string of the structured content of a call that must succeed.
    #[track_caller]
    pub fn fact(&self, tool: &str, arguments: Value, name: &str) -> String {
        let answer = self.call_as(&self.client, tool, arguments);
        assert!(!answer.is_error, "{}", answer.text);
        answer.structured.unwrap()[name].as_str().unwrap().into()
    }

    /// Writes a file and has it recorded. Gives the snapshot's id.
    pub fn save(&self, path: &str, content: &str) -> String {
        self.project.write(path, content);
        self.snapshot()
    }

    /// The id of the present.
    pub fn snapshot(&self) -> String {
        self.owner(GetEntry { repo: REPO.into(), at: "now".into() }).id
    }

    pub fn start(&self, goal: &str) -> String {
        self.fact("start_session", json!({ "description": goal }), "sessionId")
    }

    pub fn end(&self, session: &str) {
        self.text("end_session", json!({ "sessionId": session }));
    }

    /// Newest first.
    pub fn sessions(&self) -> Vec<SessionInfo> {
        self.owner(GetSessions { repo: REPO.into(), limit: None }).sessions
    }

    pub fn main_line(&self) -> Vec<String> {
        self.history(&["log", "--first-parent", "--format=%s"]).lines().map(String::from).collect()
    }

    pub fn recall(&self, query: &str) -> String {
        self.text("recall", json!({ "query": query }))
    }

    /// Stock git, on the history.
    pub fn history(&self, args: &[&str]) -> String {
        self.project.git_in(self.status().git_dir.as_ref(), args)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.engine.stop();
    }
}

fn add_client(engine: &Engine, name: &str, access: Access) -> Client {
    let token = engine.call(Caller::Window, AddClient { name: name.into(), access }).unwrap().token;
    engine.authenticate(&token).unwrap().unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
