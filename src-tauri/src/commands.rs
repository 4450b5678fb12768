//! What the pages may ask of the shell. Each window's capability file says which of these it gets.

use std::path::PathBuf;

use belay_engine::{
    Error, Result,
    api::{Approve, Call, Caller, Deny, GetPending, GetPreview, StopAction},
};
use serde_json::Value;
use tauri::{AppHandle, WebviewWindow, ipc::Invoke};
use tauri_plugin_autostart::ManagerExt;
use tauri_plugin_clipboard_manager::ClipboardExt;
use tauri_plugin_dialog::DialogExt;

use crate::{
    backend, startup, tray, tray_host,
    windows::{self, Place},
};

const CALLS_ABOUT_REQUESTS: [&str; 5] =
    [GetPending::NAME, GetPreview::NAME, Approve::NAME, Deny::NAME, StopAction::NAME];

pub fn handler() -> impl Fn(Invoke) -> bool {
    tauri::generate_handler![
        call,
        call_about_requests,
        start_engine,
        start_server,
        has_tray,
        starts_at_login,
        set_start_at_login,
        pick_path,
        copy_text,
        fit_prompt,
        close_prompt,
        review_in_window,
        quit,
    ]
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tauri::async_runtime::spawn_blocking(work).await.map_err(|error| Error::caused_by(&error))?
}

#[tauri::command]
async fn call(app: AppHandle, name: String, request: Value) -> Result<Value> {
    blocking(move || backend::engine(&app)?.call_json(Caller::Window, &name, request)).await
}

#[tauri::command]
async fn call_about_requests(app: AppHandle, name: String, request: Value) -> Result<Value> {
    if !CALLS_ABOUT_REQUESTS.contains(&name.as_str()) {
        return Err(Error::new(format!("the prompt may not call {name}")));
    }
    call(app, name, request).await
}

#[tauri::command]
async fn start_engine(app: AppHandle) -> Result<()> {
    blocking(move || startup::start_engine(&app)).await
}

#[tauri::command]
async fn start_server(app: AppHandle) -> Result<()> {
    blocking(move || startup::start_server(&app)).await
}

#[tauri::command]
async fn has_tray() -> Result<bool> {
    blocking(|| Ok(tray_host::is_present())).await
}

#[tauri::command]
async fn starts_at_login(app: AppHandle) -> Result<bool> {
    app.autolaunch().is_enabled().map_err(|error| Error::caused_by(&error))
}

#[tauri::command]
async fn set_start_at_login(app: AppHandle, enabled: bool) -> Result<()> {
    blocking(move || tray::set_start_at_login(&app, enabled)).await
}

#[tauri::command]
async fn pick_path(window: WebviewWindow, title: String, folder: bool) -> Result<Option<PathBuf>> {
    blocking(move || {
        let picker = window.dialog().file().set_parent(&window).set_title(title);
        let picked = if folder { picker.blocking_pick_folder() } else { picker.blocking_pick_file() };
        Ok(picked.and_then(|path| path.into_path().ok()))
    })
    .await
}

#[tauri::command]
async fn copy_text(app: AppHandle, text: String) -> Result<()> {
    app.clipboard().write_text(text).map_err(|error| Error::caused_by(&error))
}

#[tauri::command]
fn fit_prompt(window: WebviewWindow, height: f64) {
    windows::fit_prompt(&window, height);
}

#[tauri::command]
async fn close_prompt(app: AppHandle, seen: Vec<String>) -> Result<()> {
    blocking(move || windows::close_prompt(&app, &seen)).await
}

#[tauri::command]
fn review_in_window(app: AppHandle) {
    windows::open_main(&app, Place::Approvals);
}

#[tauri::command]
fn quit(app: AppHandle) {
    backend::quit(&app);
}
