//! The tray application: the engine and its server, with windows that are made when they are needed.
//!
//! - `backend` holds the engine and the server, and `startup` starts them.
//! - `commands` is what the pages may ask, and `relay` passes the engine's events on.
//! - `tray`, `windows` and `notifications` are what the person sees.
//!
//! Each of those three has one lock, and takes no other's while it holds it. Nor is any taken under the backend's.
#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod backend;
mod commands;
mod notifications;
mod relay;
mod startup;
mod tray;
mod tray_host;
mod windows;

use std::{env, process::ExitCode, thread};

use tauri::{AppHandle, Manager, RunEvent};

use crate::{backend::Backend, windows::Place};

/// Login starts the app with this.
const HIDDEN: &str = "--hidden";

const USAGE: &str = "Usage: belay-app [--hidden]

Runs Belay in the tray. With --hidden, it opens no window.
The command line is a program of its own: see `belay --help`.";

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let hidden = match arguments.iter().map(|argument| argument.to_str()).collect::<Vec<_>>()[..] {
        [] => false,
        [Some(HIDDEN)] => true,
        [Some("--help" | "-h")] => return say(USAGE),
        [Some("--version" | "-V")] => return say(concat!("belay-app ", env!("CARGO_PKG_VERSION"))),
        _ => {
            eprintln!("belay-app: unexpected arguments {arguments:?}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    };
    if cfg!(target_os = "linux") && ["DISPLAY", "WAYLAND_DISPLAY"].iter().all(|name| env::var_os(name).is_none()) {
        eprintln!("belay-app: there is no desktop to show the app on.\nRun `belay serve`, which needs none.");
        return ExitCode::FAILURE;
    }
    #[cfg(target_os = "linux")]
    draw_plainly_without_a_gpu();
    belay_engine::tune_allocator();
    match build(hidden) {
        Ok(app) => app.run(on_run_event),
        Err(error) => {
            eprintln!("belay-app: could not start: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

/// With no graphics device, as in many virtual machines, WebKit would emulate one, which is far slower than not using any.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "WebKit reads this before a webview exists to be told, and only from the environment")]
fn draw_plainly_without_a_gpu() {
    const SWITCHES: [&str; 2] = ["WEBKIT_DISABLE_COMPOSITING_MODE", "WEBKIT_DISABLE_DMABUF_RENDERER"];
    let has_gpu = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"].iter().any(|device| std::path::Path::new(device).exists());
    if !has_gpu && SWITCHES.iter().all(|name| env::var_os(name).is_none()) {
        for name in SWITCHES {
            // SAFETY: no other thread has been started.
            unsafe { env::set_var(name, "1") };
        }
    }
}

fn say(text: &str) -> ExitCode {
    println!("{text}");
    ExitCode::SUCCESS
}

fn build(hidden: bool) -> tauri::Result<tauri::App> {
    tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(|app, arguments, _folder| {
            if !arguments.iter().any(|argument| argument == HIDDEN) {
                windows::open_main(app, Place::Unchanged);
            }
        }))
        .plugin(tauri_plugin_autostart::Builder::new().arg(HIDDEN).build())
        .plugin(tauri_plugin_clipboard_manager::init())
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .manage(Backend::default())
        .invoke_handler(commands::handler())
        .on_window_event(windows::on_event)
        .setup(move |app| {
            let app = app.handle().clone();
            notifications::install(&app)?;
            tray::install(&app)?;
            if hidden {
                windows::show_in_dock(&app, false);
            } else {
                windows::open_main(&app, Place::Unchanged);
            }
            #[cfg(unix)]
            quit_on_signals(&app);
            thread::spawn(move || start(&app, hidden));
            Ok(())
        })
        .build(tauri::generate_context!())
}

/// A hidden start stays hidden only if all is well, and there is a tray to find Belay in.
fn start(app: &AppHandle, hidden: bool) {
    if let Err(error) = startup::start_server(app) {
        eprintln!("belay-app: {error}");
        windows::open_main(app, Place::Unchanged);
    } else if hidden && !tray_host::appears() {
        windows::open_main(app, Place::Unchanged);
    }
}

/// Logging out ends programs with a signal, and what is pending must be stored then too.
#[cfg(unix)]
fn quit_on_signals(app: &AppHandle) {
    use tokio::signal::unix::{SignalKind, signal};

    for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
        let app = app.clone();
        tauri::async_runtime::spawn(async move {
            if let Ok(mut signals) = signal(kind) {
                signals.recv().await;
                backend::quit(&app);
            }
        });
    }
}

fn on_run_event(app: &AppHandle, event: RunEvent) {
    match event {
        // The last window was closed; Belay lives on in the tray.
        RunEvent::ExitRequested { code: None, api, .. } => api.prevent_exit(),
        // The system's own ways to quit, such as Cmd-Q, come straight here.
        RunEvent::Exit => app.state::<Backend>().stop(),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => windows::open_main(app, Place::Unchanged),
        _ => {}
    }
}

/// For what the shell does on its own account, where nobody waits for an answer.
fn log_failure<T>(step: &str, result: Result<T, impl std::fmt::Display>) {
    if let Err(error) = result {
        tracing::warn!("could not {step}: {error}");
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    /// Cargo would take such a path for changed after the first build, and link both programs again.
    #[test]
    fn the_build_script_watches_nothing_that_a_build_makes_or_that_is_missing() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let printed = fs::read_to_string(Path::new(env!("OUT_DIR")).with_file_name("output")).unwrap();
        let watched: Vec<_> = printed.lines().filter_map(|line| line.split_once(":rerun-if-changed=")).collect();
        assert!(!watched.is_empty());
        let ignored = fs::read_to_string(root.join(".gitignore")).unwrap();
        let made: Vec<_> = ignored.lines().map(|line| root.join(line.trim_start_matches('/'))).collect();
        for path in watched.iter().map(|(_, path)| root.join(path)) {
            let overlap = made.iter().find(|made| path.starts_with(made) || made.starts_with(&path));
            assert_eq!((path.exists(), overlap), (true, None), "{}", path.display());
        }
    }
}
