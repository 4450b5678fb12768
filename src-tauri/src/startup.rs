//! Starts the backend, and connects it to the windows and the tray.

use belay_engine::Result;
use tauri::{AppHandle, Manager};

use crate::{backend::Backend, relay, tray};

/// Does nothing if the engine already runs.
pub fn start_engine(app: &AppHandle) -> Result<()> {
    app.state::<Backend>().open_engine(|engine| relay::start(app, engine))
}

/// Starts the engine too, if need be. Does nothing if the server already runs.
pub fn start_server(app: &AppHandle) -> Result<()> {
    let started = start_engine(app).and_then(|()| app.state::<Backend>().serve());
    tray::refresh(app);
    started
}
