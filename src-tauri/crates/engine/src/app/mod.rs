//! The top room: it builds the others, hands each what it uses, and is the only one that knows [`Engine`].

mod approvals;
mod backup;
mod clients;
pub mod connect;
mod dispatch;
mod guard;
mod hints;
mod hooks;
mod import;
mod losses;
mod moves;
mod recall;
mod repos;
mod settings;
mod stats;
pub mod tools;
mod upkeep;

use std::{
    fs::File,
    io,
    sync::{Arc, OnceLock},
    time::Duration,
};

use belay_git::Git;
use crossbeam_channel::Receiver;
use parking_lot::Mutex;

use crate::{
    Error, Home, Options, Result,
    actions::{Actions, ReadyAction},
    api::Event,
    clock::WallClock,
    config::Config,
    db::Database,
    events::Events,
    index::{CommitIndexes, Indexes},
    logs,
    losses::Losses,
    reads::Reads,
    repos::Repos,
    requests::Requests,
    sessions::SessionStore,
    settings::SettingsInForce,
    threads::{Bell, Threads},
};

/// How often settings are looked at and sessions expired when no call does it.
const TICK: Duration = Duration::from_secs(1);

/// A handle on the one engine of a home. Its methods block, and any thread may call them.
#[derive(Clone)]
pub struct Engine {
    options: Arc<Options>,
    clock: WallClock,
    events: Events,
    threads: Arc<Threads>,
    db: Arc<Database>,
    settings: Arc<SettingsInForce>,
    repos: Arc<Repos>,
    sessions: Arc<SessionStore>,
    reads: Arc<Reads>,
    losses: Arc<Losses>,
    requests: Arc<Requests<ReadyAction>>,
    actions: Arc<Actions>,
    hooks: Arc<hooks::Hooks>,
    waiting_hints: Arc<hints::WaitingHints>,
    asked_tools: Arc<guard::AskedTools>,
    chores: Arc<upkeep::Chores>,
    moves: Arc<moves::Moves>,
    backups: Arc<backup::Backups>,
    log_problem: Option<String>,
    url: Arc<OnceLock<String>>,
    /// The lock on the home, until the engine stops.
    home_lock: Arc<Mutex<Option<File>>>,
}

impl Engine {
    /// Takes the home, finishes what a crash interrupted, and starts recording.
    pub fn open(options: Options) -> Result<Self> {
        let engine = Self::wire(options.with_the_persons_environment())?;
        engine.start().inspect_err(|_| engine.stop())?;
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "started");
        Ok(engine)
    }

    /// Builds the rooms, from the lowest up.
    fn wire(options: Options) -> Result<Self> {
        let git = Git::find(&options.environment.iter().cloned().collect()).map_err(|error| {
            Error::caused_by(&error).next("Install git (https://git-scm.com/downloads), and start Belay again.")
        })?;
        let home_lock = options.home.claim()?;
        let (clock, events, indexer) =
            (WallClock::new(options.clock.clone(), options.zone.clone()), Events::default(), Bell::default());
        let threads = Threads::new(events.clone());
        // A full disk may have no room for a log, and history is still to be read.
        let log_problem = options.logs.then(|| logs::start(&options.home).err()).flatten().map(|error| error.message);
        if options.logs {
            logs::report_panics_to(&threads);
        }
        let db = Arc::new(Database::open(&options.home, clock.now())?);
        let settings = Arc::new(SettingsInForce::load(&options.home, options.front, db.clone(), threads.clone())?);
        let repos =
            Arc::new(Repos::load(options.clone(), db.clone(), settings.clone(), events.clone(), indexer.clone())?);
        let sessions =
            Arc::new(SessionStore::new(db.clone(), repos.clone(), settings.clone(), events.clone(), clock.clone()));
        let reads = Arc::new(Reads {
            indexes: Indexes::new(
                options.home.indexes(),
                sessions.clone(),
                settings.clone(),
                events.clone(),
                clock.clone(),
            ),
            commit_indexes: CommitIndexes::new(git.clone(), repos.clone()),
            db: db.clone(),
            settings: settings.clone(),
            repos: repos.clone(),
            sessions: sessions.clone(),
            clock: clock.clone(),
            git,
        });
        let losses = Arc::new(Losses::new(&options, settings.clone(), repos.clone(), events.clone(), clock.clone())?);
        let requests =
            Arc::new(Requests::new(db.clone(), settings.clone(), threads.clone(), events.clone(), clock.clone()));
        let actions = Arc::new(Actions::new(
            &options,
            reads.clone(),
            losses.clone(),
            requests.clone(),
            threads.clone(),
            events.clone(),
        ));
        Ok(Self {
            options: Arc::new(options),
            hooks: Arc::default(),
            waiting_hints: Arc::default(),
            asked_tools: Arc::default(),
            chores: Arc::new(upkeep::Chores::new(indexer)),
            moves: Arc::default(),
            backups: Arc::default(),
            url: Arc::default(),
            home_lock: Arc::new(Mutex::new(Some(home_lock))),
            log_problem,
            clock,
            events,
            threads,
            db,
            settings,
            repos,
            sessions,
            reads,
            losses,
            requests,
            actions,
        })
    }

    fn start(&self) -> Result<()> {
        settings::ask_about(self, &self.settings.withheld());
        self.actions.recover()?;
        self.sessions.judge_old_commands()?;
        for repo in self.repos.all() {
            // The index names sessions by number, and a database from a backup may give those numbers out again.
            if self.db.notice().is_some() {
                self.reads.indexes.of(&repo).discard()?;
            }
            // On a full disk this fails, and the ticker goes on trying.
            if let Err(error) = self.sessions.expire_while_stopped(&repo) {
                tracing::warn!(repo.name, %error, "could not end expired sessions");
            }
            self.repos.start(&repo);
        }
        self.keep_running("relay", |engine| engine.repos.relay_reports(&engine.threads));
        self.keep_running("ticker", |engine| {
            while engine.threads.rest(TICK) {
                engine.tick();
            }
        });
        self.keep_running("spares", |engine| engine.losses.keep_scanning(&engine.threads));
        self.keep_running("second copy", backup::keep_up_to_date);
        upkeep::start(self);
        Ok(())
    }

    /// Waits for no repository.
    fn tick(&self) {
        settings::refresh(self);
        self.requests.tick();
        if let Err(error) = self.sessions.expire_in_background(&self.threads).and_then(|()| self.db.fold_log()) {
            tracing::debug!(%error, "could not tend the database");
        }
    }

    fn keep_running(&self, name: &str, work: fn(&Self)) {
        let engine = self.clone();
        self.threads.keep_running(name, move || work(&engine));
    }

    /// Ends running commands, stores what is pending, and gives up the home.
    pub fn stop(&self) {
        let Some(lock) = self.home_lock.lock().take() else { return };
        self.threads.stop();
        self.reads.commit_indexes.stop.stop();
        self.backups.cut_short();
        self.actions.shut_down();
        self.repos.stop_all();
        self.threads.join();
        if let Err(error) = self.db.back_up() {
            tracing::warn!(%error, "could not back up the database");
        }
        self.events.close();
        tracing::info!("stopped");
        // Closing is not enough while a child process that is just starting shares the descriptor.
        let _ = lock.unlock();
    }

    /// Events from now on. The channel ends when the engine stops.
    pub fn subscribe(&self) -> Receiver<Event> {
        self.events.subscribe()
    }

    pub fn home(&self) -> &Home {
        &self.options.home
    }

    /// The settings in force.
    pub fn config(&self) -> Arc<Config> {
        self.settings.config()
    }

    /// The MCP address; empty until the server listens.
    pub fn url(&self) -> String {
        self.url.get().cloned().unwrap_or_default()
    }

    pub fn listening_on(&self, url: String) {
        let _ = self.url.set(url);
        self.events.emit(Event::Status);
    }

    /// For injecting failures: `hook` runs between each two steps of a write to a project.
    pub fn on_write_step(&self, hook: impl Fn() -> io::Result<()> + Send + Sync + 'static) {
        self.actions.on_write_step(Arc::new(hook));
    }

    /// What is wrong outside any one repository.
    fn problems(&self) -> Vec<String> {
        let own = [self.settings.problem(), self.db.notice(), self.log_problem.clone(), backup::problem(self)]
            .into_iter()
            .flatten();
        own.chain(self.chores.problems()).chain(self.threads.problems()).collect()
    }
}
