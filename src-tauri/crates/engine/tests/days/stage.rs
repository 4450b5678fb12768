//! A real engine on a clock that moves only when told. The watcher's own timer is off: a change is stored when the
//! simulated time has let it settle, so a seed plays the same on any machine.

use std::{
    fs,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use belay_engine::{Engine, Home, Options, api::*, connect::Machine};
use belay_testkit::{Project, wait_for_some};
use jiff::{Timestamp, tz::TimeZone};

pub const REPO: &str = "shop";
pub const SECOND: i64 = 1000;
/// The default of `settle_ms`.
pub const SETTLING: i64 = 250;

pub struct Stage {
    pub engine: Engine,
    pub project: Project,
    /// In ms since 1970, like every time here.
    clock: Arc<AtomicI64>,
    began: i64,
    settles_at: Option<i64>,
    /// Hooks on their way, each with the time at which it arrives.
    late: Vec<(i64, HookReport)>,
    log: Vec<String>,
}

/// From now on temporary folders are in memory, where the system has such a place, so that flushing costs nothing.
pub fn keep_folders_in_memory() {
    let memory = Path::new("/dev/shm");
    if tempfile::tempdir_in(memory).is_ok() {
        // It is an error only to do this a second time.
        let _ = tempfile::env::override_temp_dir(memory);
    }
}

impl Stage {
    pub fn on(project: Project) -> Self {
        let began = (Timestamp::now().as_second() + 1) * SECOND;
        let clock = Arc::new(AtomicI64::new(began));
        let (hands, home) = (clock.clone(), Home::at(project.beside("belay")));
        fs::create_dir_all(home.config_file().parent().unwrap()).unwrap();
        let settings = "[history]\nsettle_ms = 30000000\nmax_wait_seconds = 30000\nmin_free_mb = 0\n";
        fs::write(home.config_file(), settings).unwrap();
        let engine = Engine::open(Options {
            clock: Arc::new(move || Moment(hands.load(Ordering::SeqCst)).timestamp()),
            environment: std::env::vars_os().filter(|(name, _)| name != "SHELL").chain(project.git_env()).collect(),
            machine: Machine::under(&project.home()),
            home,
            front: Front::Headless,
            zone: TimeZone::UTC,
            logs: false,
        });
        let (engine, late, log) = (engine.unwrap(), Vec::new(), Vec::new());
        let stage = Self { engine, project, clock, began, settles_at: None, late, log };
        assert_eq!(stage.ask(GetSettings {}).problem, None);
        stage.ask(AddRepo { path: stage.project.root().into(), name: Some(REPO.into()) });
        stage.ask(WaitUntilRead { repo: REPO.into() });
        stage
    }

    #[track_caller]
    pub fn ask<C: Call>(&self, request: C) -> C::Answer {
        self.engine.call(Caller::Window, request).unwrap()
    }

    /// Where a text came and went, oldest first. Waits until the index has caught up.
    pub fn sightings(&self, text: &str) -> Vec<Sighting> {
        let search = Search { repo: REPO.into(), text: text.into(), ..Search::default() };
        let whole = || Some(self.ask(search.clone())).filter(|found| found.note.is_none());
        let mut sightings = wait_for_some("a search with nothing left out", whole).code;
        sightings.sort_by_key(|sighting| sighting.appeared.time);
        sightings
    }

    pub fn sessions(&self) -> Vec<SessionInfo> {
        self.ask(GetSessions { repo: REPO.into(), limit: None }).sessions
    }

    pub fn report(&self, assistant: &str, conversation: &str, moment: HookMoment) -> HookReport {
        let (assistant, conversation) = (assistant.into(), conversation.into());
        let event = HookEvent { assistant, conversation, folders: vec![self.project.root().into()], moment };
        HookReport { sent: Some(self.now()), ..event.into() }
    }

    pub fn deliver_after(&mut self, delay: i64, report: HookReport) {
        self.late.push((self.now() + delay, report));
        self.late.sort_by_key(|(arrives, _)| *arrives);
    }

    pub fn now(&self) -> i64 {
        self.clock.load(Ordering::SeqCst)
    }

    pub fn files_changed(&mut self) {
        self.settles_at = Some(self.now() + SETTLING);
    }

    /// Lets time go by, in which changes settle and late hooks arrive.
    pub fn pass(&mut self, milliseconds: i64) {
        let until = self.now() + milliseconds;
        loop {
            let arrives = self.late.first().map(|(arrives, _)| *arrives);
            let next = [self.settles_at, arrives].into_iter().flatten().fold(until, i64::min);
            self.clock.store(next, Ordering::SeqCst);
            if self.settles_at == Some(next) {
                self.settles_at = None;
                let entry = self.ask(GetEntry { repo: REPO.into(), at: "now".into() });
                self.note(format!("    the watcher looks ({} {})", entry.kind, &entry.id[..7]));
            } else if arrives == Some(next) {
                let (_, report) = self.late.remove(0);
                self.note(format!("    the late hook of {} arrives", self.time_of_day(report.sent.unwrap())));
                self.ask(report);
            } else {
                return;
            }
        }
    }

    /// Answers whether git succeeded, and what it printed.
    pub fn git(&self, args: &[&str]) -> (bool, String) {
        let date = format!("{} +0000", self.now() / SECOND);
        let dates = [("GIT_AUTHOR_DATE", &date), ("GIT_COMMITTER_DATE", &date)];
        let output = self.project.git_command().envs(dates).args(args).output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    pub fn time_of_day(&self, time: i64) -> String {
        Moment(time - self.began).timestamp().strftime("%H:%M:%S%.3f").to_string()
    }

    pub fn note(&mut self, what: String) {
        self.log.push(format!("{} {what}", self.time_of_day(self.now())));
    }

    pub fn log(&self) -> String {
        self.log.join("\n")
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.engine.stop();
    }
}
