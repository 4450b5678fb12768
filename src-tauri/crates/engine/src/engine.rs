use std::{
    fs::File,
    sync::{Arc, OnceLock},
    thread::{self, JoinHandle},
    time::Duration,
};

use belay_git::Git;
use belay_history::Watcher;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use parking_lot::Mutex;

use crate::{
    Error, Home, Options, Result, actions,
    api::{Event, Moment},
    approvals::Consents,
    bell::Bell,
    database::Database,
    index, logs, memory,
    repos::{self, Registry},
    sessions,
    settings::{self, InForce},
    upkeep,
};

/// How often settings are looked at and sessions expired when no call does it.
const TICK: Duration = Duration::from_secs(1);

/// A handle on the one engine of a home. Its methods block, and any thread may call them.
#[derive(Clone)]
pub struct Engine(Arc<Parts>);

pub struct Parts {
    pub(crate) options: Options,
    pub(crate) db: Database,
    pub(crate) git: Git,
    pub(crate) hooks: memory::Hooks,
    pub(crate) settings: InForce,
    pub(crate) consents: Consents,
    pub(crate) repos: Registry,
    pub(crate) watcher: Watcher,
    pub(crate) indexer: Bell,
    pub(crate) actions: actions::State,
    pub(crate) upkeep: upkeep::State,
    /// Never sent to: it disconnects when the engine stops.
    pub(crate) stopping: Receiver<()>,
    url: OnceLock<String>,
    subscribers: Mutex<Vec<Sender<Event>>>,
    threads: Mutex<Vec<JoinHandle<()>>>,
    running: Mutex<Option<(File, Sender<()>)>>,
}

impl std::ops::Deref for Engine {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Engine {
    /// Takes the home, finishes what a crash interrupted, and starts recording.
    pub fn open(options: Options) -> Result<Self> {
        let git = Git::find(&options.environment.iter().cloned().collect()).map_err(|error| {
            Error::caused_by(&error).next("Install git (https://git-scm.com/downloads), and start Belay again.")
        })?;
        let lock = options.home.claim()?;
        if options.logs {
            logs::start(&options.home)?;
        }
        let db = Database::open(&options.home, (options.clock)().into())?;
        let (alive, stopping) = crossbeam_channel::bounded(0);
        let engine = Self(Arc::new(Parts {
            settings: InForce::load(&options, &db)?,
            consents: Consents::default(),
            repos: Registry::default(),
            hooks: memory::Hooks::default(),
            watcher: Watcher::new(&options.home.run_dir()),
            indexer: Bell::default(),
            actions: actions::State::default(),
            upkeep: upkeep::State::default(),
            stopping,
            url: OnceLock::new(),
            subscribers: Mutex::default(),
            threads: Mutex::default(),
            running: Mutex::new(Some((lock, alive))),
            options,
            db,
            git,
        }));
        engine.start().inspect_err(|_| engine.stop())?;
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "started");
        Ok(engine)
    }

    fn start(&self) -> Result<()> {
        settings::ask_for_withheld(self);
        actions::recover(self)?;
        repos::start(self)?;
        self.spawn("indexer", index::keep_up);
        self.spawn("ticker", |engine| {
            while engine.rest(TICK) {
                settings::refresh(engine);
                actions::tick(engine);
                if let Err(error) = sessions::expire(engine) {
                    tracing::debug!(%error, "could not expire sessions");
                }
            }
        });
        upkeep::start(self);
        Ok(())
    }

    /// Ends running commands, stores what is pending, and gives up the home.
    pub fn stop(&self) {
        let Some((lock, alive)) = self.running.lock().take() else { return };
        drop(alive);
        actions::shut_down(self);
        repos::stop(self);
        let threads = std::mem::take(&mut *self.threads.lock());
        for thread in threads {
            let _ = thread.join();
        }
        if let Err(error) = self.db.back_up() {
            tracing::warn!(%error, "could not back up the database");
        }
        self.subscribers.lock().clear();
        tracing::info!("stopped");
        // Closing is not enough while a child process that is just starting shares the descriptor.
        let _ = lock.unlock();
    }

    /// Events from now on. The channel ends when the engine stops.
    pub fn subscribe(&self) -> Receiver<Event> {
        let (sender, receiver) = crossbeam_channel::unbounded();
        self.subscribers.lock().push(sender);
        receiver
    }

    pub fn home(&self) -> &Home {
        &self.options.home
    }

    /// The MCP address; empty until the server listens.
    pub fn url(&self) -> String {
        self.url.get().cloned().unwrap_or_default()
    }

    pub fn listening_on(&self, url: String) {
        let _ = self.url.set(url);
        self.emit(Event::Status);
    }

    pub(crate) fn now(&self) -> Moment {
        (self.options.clock)().into()
    }

    pub(crate) fn emit(&self, event: Event) {
        self.subscribers.lock().retain(|subscriber| subscriber.send(event.clone()).is_ok());
    }

    /// Starts a thread that [`Self::stop`] waits for.
    pub(crate) fn spawn(&self, name: &str, work: impl FnOnce(&Self) + Send + 'static) {
        let engine = self.clone();
        let thread = thread::Builder::new().name(name.into()).spawn(move || work(&engine));
        let mut threads = self.threads.lock();
        threads.retain(|thread| !thread.is_finished());
        threads.push(thread.expect("the system can start a thread"));
    }

    /// Waits, and answers false as soon as the engine stops.
    pub(crate) fn rest(&self, time: Duration) -> bool {
        self.stopping.recv_timeout(time) == Err(RecvTimeoutError::Timeout)
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.running.lock().is_none()
    }
}
