//! The main window and the approval prompt. A webview costs more memory than all the rest of Belay,
//! so each is made when it is needed and destroyed when it is closed.

use std::{thread, time::Duration};

use belay_engine::api::GetPending;
use parking_lot::Mutex;
use serde_json::json;
use tauri::{
    AppHandle, LogicalSize, Manager, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder, Window, WindowEvent, Wry,
};

use crate::{backend, log_failure, tray_host};

const MAIN: &str = "main";
const PROMPT: &str = "prompt";

const PROMPT_WIDTH: f64 = 440.0;
const PROMPT_HEIGHTS: std::ops::RangeInclusive<f64> = 120.0..=560.0;
const PROMPT_MARGIN: f64 = 16.0;
/// WebKit is still taking a webview apart when its window is reported gone.
const TEARDOWN: Duration = Duration::from_secs(1);

/// Makes "is it open? then open it" one step.
static OPENING: Mutex<()> = Mutex::new(());

/// Where the main window should go.
#[derive(Clone)]
pub enum Place {
    Unchanged,
    Approvals,
    Repo(String),
    Loss { repo: String, id: String },
}

impl Place {
    /// The page keeps its route in the address's fragment.
    fn script(&self) -> String {
        match self {
            Self::Unchanged => String::new(),
            Self::Approvals => "location.hash = 'approvals'".into(),
            Self::Repo(name) => format!("location.hash = 'repo/' + encodeURIComponent({})", json!(name)),
            Self::Loss { repo, id } => format!("{} + '/' + {}", Self::Repo(repo.clone()).script(), json!(id)),
        }
    }
}

pub fn open_main(app: &AppHandle, place: Place) {
    open(app, move |app| {
        show_in_dock(app, true);
        if let Some(window) = app.get_webview_window(MAIN) {
            window.eval(place.script())?;
            window.show()?;
            window.unminimize()?;
            return window.set_focus();
        }
        page(app, MAIN, "index.html")
            .title("Belay")
            .inner_size(1180.0, 780.0)
            .min_inner_size(800.0, 600.0)
            .prevent_overflow()
            .center()
            .zoom_hotkeys_enabled(cfg!(windows))
            .initialization_script(place.script())
            .build()
            .map(drop)
    });
}

/// Opens above other windows, and leaves the keyboard where it is.
/// Its place is the middle of the right edge, since notifications take the corners.
pub fn open_prompt(app: &AppHandle) {
    open(app, |app| {
        if app.get_webview_window(PROMPT).is_some() {
            return Ok(());
        }
        let mut prompt = page(app, PROMPT, "prompt.html")
            .title("Belay: a request")
            .inner_size(PROMPT_WIDTH, 320.0)
            .decorations(false)
            .always_on_top(true)
            .visible_on_all_workspaces(true)
            .accept_first_mouse(true)
            .focused(false);
        if let Some(monitor) = app.primary_monitor()?.or(app.available_monitors()?.pop()) {
            let (area, scale) = (monitor.work_area(), monitor.scale_factor());
            let (corner, size) = (area.position.to_logical::<f64>(scale), area.size.to_logical::<f64>(scale));
            let above = ((size.height - PROMPT_HEIGHTS.end()) / 2.0).max(0.0);
            prompt = prompt.position(corner.x + size.width - PROMPT_WIDTH - PROMPT_MARGIN, corner.y + above);
        }
        prompt.build().map(drop)
    });
}

/// For when the person asks to see the prompt, so it may take the keyboard.
pub fn focus_prompt_or_approvals(app: &AppHandle) {
    match app.get_webview_window(PROMPT) {
        Some(prompt) => log_failure("focus the prompt", prompt.set_focus()),
        None => open_main(app, Place::Approvals),
    }
}

pub fn fit_prompt(prompt: &WebviewWindow, height: f64) {
    let height = height.clamp(*PROMPT_HEIGHTS.start(), *PROMPT_HEIGHTS.end());
    log_failure("resize the prompt", prompt.set_size(LogicalSize::new(PROMPT_WIDTH, height)));
}

/// Stays open if a request has come that the page had not `seen` when it chose to close.
pub fn close_prompt(app: &AppHandle, seen: &[String]) -> belay_engine::Result<()> {
    let _opening = OPENING.lock();
    let waiting = backend::call(app, GetPending {})?.pending;
    if let Some(prompt) = app.get_webview_window(PROMPT)
        && waiting.iter().all(|request| seen.contains(&request.confirm_token))
    {
        let (gone, wait) = std::sync::mpsc::channel();
        prompt.on_window_event(move |event| {
            if matches!(event, WindowEvent::Destroyed) {
                gone.send(()).ok();
            }
        });
        log_failure("close the prompt", prompt.destroy());
        // Until it is gone, the next request would take it for an open prompt.
        wait.recv_timeout(Duration::from_secs(5)).ok();
    }
    Ok(())
}

/// On Windows, making a webview from an event handler deadlocks, so it is done on a thread.
fn open(app: &AppHandle, make: impl FnOnce(&AppHandle) -> tauri::Result<()> + Send + 'static) {
    let app = app.clone();
    thread::spawn(move || {
        let _opening = OPENING.lock();
        log_failure("open a window", make(&app));
    });
}

fn page<'a>(app: &'a AppHandle, label: &str, file: &str) -> WebviewWindowBuilder<'a, Wry, AppHandle> {
    let dev_server = app.config().build.dev_url.as_ref().map(Url::origin);
    let page = WebviewWindowBuilder::new(app, label, WebviewUrl::App(file.into())).on_navigation(move |url| {
        url.scheme() == "tauri" || url.host_str() == Some("tauri.localhost") || Some(url.origin()) == dev_server
    });
    #[cfg(target_os = "linux")]
    let page = page.visible(false).on_page_load(|window, load| {
        if load.event() == tauri::webview::PageLoadEvent::Finished {
            log_failure("show a window", show_loaded(&window));
        }
    });
    page
}

/// Asked to draw a page that is still loading, WebKitGTK waits for up to 500 ms on the thread that serves its files.
/// So a window stays hidden until its page has loaded.
#[cfg(target_os = "linux")]
fn show_loaded(window: &WebviewWindow) -> tauri::Result<()> {
    use gtk::prelude::GtkWindowExt;
    // `focused(false)` refuses the keyboard only until the first draw, and a busy window manager may look after that.
    window.gtk_window()?.set_focus_on_map(window.label() != PROMPT);
    window.show()
}

pub fn on_event(window: &Window, event: &WindowEvent) {
    match event {
        // With no tray, the taskbar is the only way back.
        WindowEvent::CloseRequested { api, .. } if window.label() == MAIN && !tray_host::is_present() => {
            api.prevent_close();
            log_failure("minimise the window", window.minimize());
        }
        WindowEvent::Destroyed => {
            if window.label() == MAIN {
                show_in_dock(window.app_handle(), false);
            }
            thread::spawn(|| {
                thread::sleep(TEARDOWN);
                belay_engine::give_back_memory();
            });
        }
        _ => {}
    }
}

#[cfg(target_os = "macos")]
pub fn show_in_dock(app: &AppHandle, shown: bool) {
    use tauri::ActivationPolicy::{Accessory, Regular};
    log_failure("change the Dock icon", app.set_activation_policy(if shown { Regular } else { Accessory }));
}

#[cfg(not(target_os = "macos"))]
pub fn show_in_dock(_: &AppHandle, _shown: bool) {}
