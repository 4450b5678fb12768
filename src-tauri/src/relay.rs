//! Passes the engine's events on to the windows, the tray and the notifications.

use std::{thread, time::Duration};

use belay_engine::{Engine, api::Event};
use tauri::{AppHandle, Emitter};

use crate::{log_failure, notifications, tray, windows};

/// A command's output or a scan's progress can come in floods, and a window needs no more than this.
const PAUSE_BETWEEN_BATCHES: Duration = Duration::from_millis(40);

pub fn start(app: &AppHandle, engine: &Engine) {
    let (app, events) = (app.clone(), engine.subscribe());
    thread::spawn(move || {
        log_failure("tell of spares", notifications::disclose_spares(&app));
        while let Ok(first) = events.recv() {
            let mut batch = vec![first];
            for event in events.try_iter() {
                if !batch.contains(&event) {
                    batch.push(event);
                }
            }
            pass_on(&app, &batch);
            thread::sleep(PAUSE_BETWEEN_BATCHES);
        }
    });
}

fn pass_on(app: &AppHandle, batch: &[Event]) {
    log_failure("update the windows", app.emit("engine", batch));
    let asked = batch.iter().any(|event| matches!(event, Event::Request { .. }));
    if asked {
        windows::open_prompt(app);
    }
    let requests_changed = asked || batch.contains(&Event::Requests);
    if requests_changed {
        log_failure("announce requests", notifications::follow_requests(app));
    }
    if requests_changed || batch.contains(&Event::Status) {
        tray::refresh(app);
    }
    for event in batch {
        match event {
            Event::RecordingFailed { repo, problem } => notifications::recording_failed(app, repo, problem),
            Event::Loss { loss } => notifications::loss(app, loss),
            _ => {}
        }
    }
}
