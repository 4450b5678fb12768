//! Holds the engine and its server. Either may fail to start, and the window can then try again.
//! Recording does not depend on the server: with the port taken, saves are still kept.

use std::{sync::OnceLock, thread};

use belay_engine::{
    Engine, Error, Options, Result,
    api::{Call, Caller, Front},
};
use belay_server::Server;
use parking_lot::Mutex;
use tauri::{AppHandle, Manager};

#[derive(Default)]
pub struct Backend {
    engine: OnceLock<Engine>,
    /// Held while either starts or stops, so that those never overlap.
    phase: Mutex<Phase>,
}

#[derive(Default)]
enum Phase {
    #[default]
    NotServing,
    Serving(Box<Server>),
    Stopped,
}

impl Backend {
    /// Opens the engine and hands it to `on_open`, unless it is open already.
    pub fn open_engine(&self, on_open: impl FnOnce(&Engine)) -> Result<()> {
        let phase = self.phase.lock();
        if self.engine.get().is_none() && matches!(*phase, Phase::NotServing) {
            let opened = Engine::open(Options::from_environment(Front::Desktop)?)?;
            on_open(self.engine.get_or_init(|| opened));
        }
        Ok(())
    }

    /// Starts the server, unless it runs already.
    pub fn serve(&self) -> Result<()> {
        let mut phase = self.phase.lock();
        if matches!(*phase, Phase::NotServing) {
            *phase = Phase::Serving(Box::new(Server::start(self.engine()?.clone(), None)?));
        }
        Ok(())
    }

    fn engine(&self) -> Result<&Engine> {
        self.engine.get().ok_or_else(|| Error::new("Belay has not started"))
    }

    /// Stores what is pending.
    pub fn stop(&self) {
        let mut phase = self.phase.lock();
        match std::mem::replace(&mut *phase, Phase::Stopped) {
            Phase::Stopped => return,
            Phase::Serving(server) => server.stop(),
            Phase::NotServing => {}
        }
        if let Some(engine) = self.engine.get() {
            engine.stop();
        }
    }
}

pub fn engine(app: &AppHandle) -> Result<&Engine> {
    app.state::<Backend>().inner().engine()
}

/// Blocks, so it is not for the main thread.
pub fn call<C: Call>(app: &AppHandle, request: C) -> Result<C::Answer> {
    engine(app)?.call(Caller::Window, request)
}

/// Storing what is pending can take a moment, and the main thread has to go on drawing meanwhile.
pub fn quit(app: &AppHandle) {
    let app = app.clone();
    thread::spawn(move || {
        app.state::<Backend>().stop();
        app.exit(0);
    });
}
