//! The tray icon.

mod menu;
mod view;

use std::thread;

use belay_engine::{
    Error, Options,
    api::{Front, GetPending, GetStatus},
};
use parking_lot::Mutex;
use tauri::{
    AppHandle, Emitter,
    image::Image,
    tray::{MouseButton, MouseButtonState, TrayIconBuilder, TrayIconEvent},
};
use tauri_plugin_autostart::ManagerExt;
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};

use self::view::{Icon, View};
use crate::{
    backend, log_failure,
    windows::{self, Place},
};

const ID: &str = "belay";

/// Never taken on the main thread, for which its holder waits.
static SHOWN: Mutex<Option<View>> = Mutex::new(None);

pub fn install(app: &AppHandle) -> tauri::Result<()> {
    let tray = TrayIconBuilder::with_id(ID)
        .icon_templated(Image::from_bytes(Icon::Watching.png())?)
        .show_menu_on_left_click(cfg!(target_os = "macos"))
        .on_tray_icon_event(|tray, event| {
            if let TrayIconEvent::Click { button: MouseButton::Left, button_state: MouseButtonState::Up, .. } = event
                && !cfg!(target_os = "macos")
            {
                windows::open_main(tray.app_handle(), Place::Unchanged);
            }
        })
        .on_menu_event(|app, event| {
            let Ok(choice) = serde_json::from_str(event.id().as_ref()) else { return };
            let app = app.clone();
            thread::spawn(move || {
                if let Err(error) = menu::perform(&app, choice) {
                    app.dialog().message(error.to_string()).title("Belay").kind(MessageDialogKind::Error).show(drop);
                }
            });
        });
    // On macOS a title is text in the menu bar; on Linux it names the icon to screen readers.
    let tray = if cfg!(target_os = "linux") { tray.title("Belay") } else { tray };
    // This fails with no session bus. Belay then runs as it does with no tray host.
    log_failure("make the tray icon", tray.build(app));
    Ok(())
}

/// Blocks, so it is not for the main thread.
pub fn refresh(app: &AppHandle) {
    let mut shown = SHOWN.lock();
    let view = View {
        waiting: backend::call(app, GetPending {}).map_or(0, |requests| requests.pending.len()),
        starts_at_login: app.autolaunch().is_enabled().unwrap_or(false),
        ..backend::call(app, GetStatus {}).map(View::of).unwrap_or_default()
    };
    if shown.as_ref() != Some(&view) {
        log_failure("update the tray", draw(app, &view));
        *shown = Some(view);
    }
}

fn draw(app: &AppHandle, view: &View) -> tauri::Result<()> {
    let Some(tray) = app.tray_by_id(ID) else { return Ok(()) };
    tray.set_icon_templated(Some(Image::from_bytes(view.icon().png())?))?;
    tray.set_tooltip(Some(view.headline()))?;
    tray.set_menu(Some(menu::build(app, view)?))
}

/// The tray and the window both show this setting, and either may change it.
pub fn set_start_at_login(app: &AppHandle, enabled: bool) -> belay_engine::Result<()> {
    let launcher = app.autolaunch();
    let changed = match (launcher.is_enabled(), enabled) {
        (_, true) => {
            Options::from_environment(Front::Desktop)?.machine.ensure_installed()?;
            launcher.enable()
        }
        // Windows calls it an error to remove what is not there.
        (Ok(false), false) => Ok(()),
        (_, false) => launcher.disable(),
    };
    // A click has already flipped the item's tick, so it is redrawn even if nothing changed.
    SHOWN.lock().take();
    refresh(app);
    log_failure("update the window", app.emit("start-at-login", ()));
    changed.map_err(|error| Error::new(format!("could not change Start at login: {error}")))
}
