use std::{io, net::Ipv4Addr, time::Duration};

use belay_engine::{Engine, Error, Result};
use tokio::{net::TcpListener, runtime::Runtime};
use tokio_util::sync::CancellationToken;

use crate::{Signals, connections::Connections, owner, routes};

/// How long calls that are under way get to answer when Belay stops.
const FAREWELL: Duration = Duration::from_secs(2);

/// Serves an engine, on threads of its own, until it is stopped.
pub struct Server {
    url: String,
    runtime: Runtime,
    stopping: CancellationToken,
    owner: owner::Listener,
}

impl Server {
    /// Listens on `port`, or else on the one in the settings. Port 0 picks a free one.
    pub fn start(engine: Engine, port: Option<u16>) -> Result<Self> {
        let port = port.unwrap_or(engine.config().server.port);
        // One thread is enough for the sockets: the engine's work runs on the blocking pool.
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).thread_name("http").enable_all().build();
        let runtime = runtime.map_err(|error| Error::caused_by(&error))?;
        let cannot_listen = |error| cannot_listen(port, error);
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port))).map_err(cannot_listen)?;
        let url = format!("http://{}/mcp", listener.local_addr().map_err(cannot_listen)?);
        engine.listening_on(url.clone());
        let owner = owner::Listener::start(engine.clone())?;
        let stopping = CancellationToken::new();
        let router = routes::router(engine, stopping.clone());
        let stopped = stopping.clone().cancelled_owned();
        runtime.spawn(axum::serve(Connections::new(listener), router).with_graceful_shutdown(stopped).into_future());
        tracing::info!(url, "listening");
        Ok(Self { url, runtime, stopping, owner })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// From now on, the signals that ask a program to stop no longer end the process, and can be waited for.
    pub fn catch_signals(&self) -> Result<Signals> {
        Signals::catch(self.runtime.handle()).map_err(|error| Error::caused_by(&error))
    }

    /// Takes no more calls. An approved write that is under way goes on: the engine holds it.
    pub fn stop(self) {
        self.stopping.cancel();
        self.owner.stop();
        self.runtime.shutdown_timeout(FAREWELL);
    }
}

fn cannot_listen(port: u16, error: io::Error) -> Error {
    let step = "Or choose another port in the settings. That is `port` under [server] in config.toml, or `belay serve --port N`.";
    match error.kind() {
        io::ErrorKind::AddrInUse => Error::new(format!("port {port} is already in use")).next(format!(
            "Quit the program that holds it. ShadowGit's app uses port 45682, and so does a Belay with another home. {step}"
        )),
        _ => Error::new(format!("could not listen on port {port}: {error}")).next(step.replacen("Or c", "C", 1)),
    }
}
